"""Training data: masked stills and labelled videos. Files are read as they are drawn."""

import dataclasses
import functools
import math
import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from sotkit import Box, Frame, SotkitError
from sotkit.datasets import Sequence, training_entries
from sotkit.images import image_files, read_image
from sotkit.provenance import digest, files_digest

_STILL_LAYOUTS = [
    ("images", "masks"),
    ("images", "ground_truth_mask"),  # ECSSD
    ("DUTS-TR-Image", "DUTS-TR-Mask"),
    ("DUTS-TE-Image", "DUTS-TE-Mask"),
]
_HOLD_BACK_EVERY = 16
_OPEN_VIDEOS = 512
ATTEMPTS = 200

Video = Callable[[], Sequence]


@dataclasses.dataclass(frozen=True)
class Still:
    image: Path
    mask: Path

    def read(self) -> tuple[Frame, np.ndarray]:
        image, mask = read_image(self.image), read_image(self.mask, cv2.IMREAD_GRAYSCALE)
        if image.shape[:2] != mask.shape:  # Some masks were drawn before EXIF's turn.
            image = read_image(self.image, cv2.IMREAD_COLOR | cv2.IMREAD_IGNORE_ORIENTATION)
        if image.shape[:2] != mask.shape:
            raise SotkitError(f"{self.mask} does not have the size of {self.image}.")
        return image, (mask > mask.max() // 2).astype(np.uint8)


@dataclasses.dataclass(frozen=True)
class Data:
    stills: list[Still]
    videos: list[Video]

    def __bool__(self) -> bool:
        return bool(self.stills or self.videos)

    def split(self) -> tuple["Data", "Data"]:
        """What to train on, and what is held back."""
        stills, held_stills = hold_back(self.stills)
        videos, held_videos = hold_back(self.videos)
        return Data(stills, videos), Data(held_stills, held_videos)


def hold_back(items: list) -> tuple[list, list]:
    """Every sixteenth item, or the last of fewer. A single item is needed for training."""
    every = max(min(_HOLD_BACK_EVERY, len(items)), 2)
    return [item for n, item in enumerate(items, 1) if n % every], items[every - 1 :: every]


def find_data(folders: Iterable[Path]) -> Data:
    data = Data([], [])
    for folder in folders:
        stills, videos = _stills(folder), [read for _, read in training_entries(folder.resolve())]
        if not stills and not videos:
            raise SotkitError(
                f"{folder} is not ImageNet-VID (Data/VID/train), GOT-10k (train/), LaSOT, "
                "TrackingNet, DAVIS, VOT, DUTS, ECSSD or a pair of folders images/ and masks/."
            )
        data.stills.extend(stills)
        data.videos.extend(videos)
    return data


def data_digest(folders: Iterable[Path], outputs: Iterable[Path]) -> str:
    """Changes with the files in `folders`, but not with their place or with any run's `outputs`."""
    parts, skipped = [], {each.resolve() for each in outputs}
    for root in folders:
        for place, children, names in os.walk(root, followlinks=True):
            folder, names = Path(place), sorted(name for name in names if name[0] != ".")
            children[:] = sorted(
                name
                for name in children
                if name[0] != "."
                and (folder / name).resolve() not in skipped
                and not (folder / name / "checkpoint.pt").exists()
            )
            labels = [folder / name for name in names if name.endswith((".txt", ".label"))]
            parts += [digest([names, files_digest(folder, names, dated=False), *labels])] * bool(
                names
            )
    return digest(parts)


def _stills(root: Path) -> list[Still]:
    for images, masks in _STILL_LAYOUTS:
        if (root / images).is_dir() and (root / masks).is_dir():
            mask_of = {mask.stem: mask for mask in image_files(root / masks)}
            files = list(image_files(root / images))
            for image in files:
                if image.stem not in mask_of:
                    raise SotkitError(f"{image} has no mask in {root / masks}.")
            return [Still(image, mask_of[image.stem]) for image in files]
    return []


class LabelledFrame(NamedTuple):
    frame: Frame
    box: Box


def video_frames(
    videos: list[Video], offsets: tuple[int, ...], rng: Generator
) -> list[LabelledFrame]:
    """A random target in the frames at rising `offsets` from a random one. They count frames at
    30 a second, and a video that is too short for them has them squeezed."""
    for _ in range(ATTEMPTS):
        video = _opened(videos[int(rng.integers(len(videos)))])
        span = min(math.ceil(offsets[-1] * video.rate / 30), len(video) - 1)
        start = int(rng.integers(len(video) - span))
        indices = [start + math.ceil(offset * span / max(offsets[-1], 1)) for offset in offsets]
        tracks = (each.boxes[indices] for each in video.targets.values())
        if visible := [boxes for boxes in tracks if (boxes[:, 2:] >= 1).all()]:
            boxes = visible[rng.integers(len(visible))].tolist()
            return [
                LabelledFrame(read_image(video.frames[index]), Box(*box))
                for index, box in zip(indices, boxes, strict=True)
            ]
    raise SotkitError(f"No target is visible in frames {offsets[-1]} apart, as in {video.name}.")


@functools.lru_cache(_OPEN_VIDEOS)
def _opened(video: Video) -> Sequence:
    """Without its masks, which would fill the memory."""
    sequence = video()
    if not sequence.channels:
        raise SotkitError(f"{sequence.labels.source} has no frames beside it.")
    objects = {key: dataclasses.replace(each, shapes={}) for key, each in sequence.objects.items()}
    return dataclasses.replace(sequence, objects=objects)
