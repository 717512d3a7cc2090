"""ImageNet-VID's layout, which both training and evaluation read."""

from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from .box import Box
from .errors import SotkitError


def vid_folders(root: Path, split: str) -> Iterator[tuple[Path, Path]]:
    """Each video's folder of frames and folder of annotations."""
    frames, annotations = root / "Data/VID" / split, root / "Annotations/VID" / split
    for folder in sorted(annotations.glob("*/")):
        # The training split has one more level of folders than the validation split.
        for video in [folder] if any(folder.glob("*.xml")) else sorted(folder.glob("*/")):
            yield frames / video.relative_to(annotations), video


def read_vid_targets(file: Path) -> dict[int, Box]:
    """The targets in one frame's annotation, by their track numbers."""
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
