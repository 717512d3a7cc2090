"""Need for Speed: NAME/RATE/NAME/ beside NAME/RATE/NAME.txt, whose columns 2 to 5 are corners."""

import functools
from collections.abc import Iterator
from pathlib import Path

from ..errors import SotkitError
from ..files import read_text
from ..images import image_files
from ..regions import Box
from .folders import subfolders, text_files
from .labels import Labels
from .layout import Entry, Layout, official
from .sequence import Sequence, sequence_of

_THINNING = 8


def _read(file: Path, rate: int) -> Sequence:
    try:
        corners = [[*map(float, row.split()[1:5])] for row in read_text(file).strip().splitlines()]
        boxes = [Box(x1, y1, x2 - x1, y2 - y1) for x1, y1, x2, y2 in corners]
    except ValueError:
        raise SotkitError(f"{file} does not have NfS's columns.") from None
    frames = image_files(file.with_suffix(""))
    if frames and abs(len(boxes) / len(frames) - _THINNING) < 1:  # Labels at 240 fps serve both.
        boxes = boxes[::_THINNING]
    if abs(len(boxes) - len(frames)) == 1:
        frames, boxes = frames[: len(boxes)], boxes[: len(frames)]
    return sequence_of(file.stem, frames, Labels.of(file, boxes), rate=rate, as_written=True)


def _index(root: Path, rate: int) -> Iterator[Entry]:
    for folder in subfolders(root):
        for file in text_files(folder / str(rate)):
            yield file.stem, functools.partial(_read, file, rate)


NFS = Layout(official("NfS at 240 fps", 100), "one-pass", functools.partial(_index, rate=240))
NFS_30 = Layout(official("NfS at 30 fps", 100), "one-pass", functools.partial(_index, rate=30))
