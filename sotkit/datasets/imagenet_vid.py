"""ImageNet-VID: Data/VID/SPLIT/ beside Annotations/VID/SPLIT/, an XML file per frame."""

import functools
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from ..errors import SotkitError
from ..images import ImageFiles, image_files
from ..regions import Box
from .labels import Labels
from .layout import Entry, Layout
from .sequence import Sequence, sequence_of

_SHORTEST = 10


def _videos(root: Path, split: str) -> Iterator[tuple[Path, Path]]:
    """Each video's folder of frames and folder of annotations."""
    frames, annotations = root / "Data/VID" / split, root / "Annotations/VID" / split
    for folder in sorted(annotations.glob("*/")):
        # The training split has one more level of folders than the validation split.
        for video in [folder] if any(folder.glob("*.xml")) else sorted(folder.glob("*/")):
            yield frames / video.relative_to(annotations), video


def _targets(file: Path) -> dict[int, Box]:
    found = {}
    try:
        for target in ElementTree.parse(file).iter("object"):
            x1, y1, x2, y2 = (
                float(target.findtext(f"bndbox/{edge}", ""))
                for edge in ("xmin", "ymin", "xmax", "ymax")
            )
            found[int(target.findtext("trackid", ""))] = Box(x1, y1, x2 - x1, y2 - y1)
    except (OSError, ElementTree.ParseError, ValueError) as error:
        raise SotkitError(f"{file} is not an ImageNet-VID annotation: {error}.") from None
    return {number: box for number, box in found.items() if min(box.w, box.h) >= 1}


def _objects(frames: ImageFiles, annotations: Path) -> dict[str, Labels]:
    targets = [_targets(annotations / f"{frame.stem}.xml") for frame in frames]
    return {
        str(number): Labels.of(annotations, (each.get(number) for each in targets))
        for number in sorted(set().union(*targets))
    }


def _read(folder: Path, annotations: Path) -> Sequence:
    frames = image_files(folder)
    if not (objects := _objects(frames, annotations)):
        raise SotkitError(f"{annotations} marks no target.")
    return sequence_of(folder.name, frames, objects)


def _validation(root: Path) -> Iterator[Entry]:
    """A sequence for each target, for as long as it stays in view after it first appears."""
    for folder, annotations in _videos(root, "val"):
        frames = image_files(folder)
        for number, labels in _objects(frames, annotations).items():
            start, name = labels.start, f"{folder.name}-{number}"
            stop = [*labels.visible.tolist(), False].index(False, start)
            if stop - start >= _SHORTEST:
                part = frames[start:stop], labels.cut(start, stop)
                yield name, functools.partial(sequence_of, name, *part)


VID = Layout(
    lambda names: f"ImageNet-VID validation, {len(names)} targets",
    "vot",
    _validation,
    recognises=lambda root: (root / "Annotations/VID/val").is_dir(),
    training=lambda root: (
        (each[0].name, functools.partial(_read, *each)) for each in _videos(root, "train")
    ),
)
