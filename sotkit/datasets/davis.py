"""DAVIS 2016 and 2017: JPEGImages/480p/NAME/ beside Annotations/480p/NAME/, a PNG per frame."""

import dataclasses
import functools
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from ..errors import SotkitError
from ..images import image_files, image_header
from ..regions import Mask
from .folders import listed_names, subfolders
from .labels import Labels
from .layout import Entry, Layout
from .sequence import Sequence, sequence_of

_SIZES = ("480p", "1080p", "Full-Resolution")
_VOID, _RATE = 255, 24


def read_masks(file: Path) -> dict[int, Mask]:
    """By object number. An image without a palette holds one object."""
    with image_header(file) as image:
        numbered = image.mode == "P"
        pixels = np.asarray(image if numbered else image.convert("L"))
    if not numbered:
        return {1: Mask(pixels > pixels.max() // 2)} if pixels.any() else {}
    present = np.flatnonzero(cv2.calcHist([pixels], [0], None, [256], [0, 256])).tolist()
    return {number: Mask(pixels == number) for number in present if number not in (0, _VOID)}


def _read(images: Path, annotations: Path) -> Sequence:
    frames = image_files(images)
    first_only = len(image_files(annotations)) == 1 < len(frames)
    labelled = frames[:1] if first_only else frames or image_files(annotations)
    masks = [read_masks(annotations / f"{frame.stem}.png") for frame in labelled]
    objects = {
        str(number): dataclasses.replace(
            Labels.of(annotations, (each.get(number) for each in masks)), first_only=first_only
        )
        for number in sorted(set().union(*masks))
    }
    if not objects:
        raise SotkitError(f"{annotations} marks no object.")
    return sequence_of(annotations.name, frames, objects, rate=_RATE)


def _size(root: Path) -> str | None:
    return next((each for each in _SIZES if (root / "Annotations" / each).is_dir()), None)


def _index(root: Path, split: str) -> Iterator[Entry]:
    """Without a list of the split, every sequence."""
    if not (size := _size(root)):
        return
    lists = [root / "ImageSets" / each / f"{split}.txt" for each in ("2017", "2016", size)]
    rows = next((listed_names(each) for each in lists if each.exists()), None)
    # The lists of 2016 have the paths of every frame.
    names = rows and {Path(row.split()[0]).parent.name or row for row in rows}
    for folder in subfolders(root / "Annotations" / size):
        if not names or folder.name in names:
            images = root / "JPEGImages" / size / folder.name
            yield folder.name, functools.partial(_read, images, folder)


DAVIS = Layout(
    lambda names: f"DAVIS, {len(names)} sequences",
    "vots",
    functools.partial(_index, split="val"),
    recognises=lambda root: bool(_size(root)),
    training=functools.partial(_index, split="train"),
)
