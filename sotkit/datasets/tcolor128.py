"""Temple Color 128: NAME/img/, NAME/NAME_gt.txt, and the labelled range in NAME_frames.txt."""

import functools
import re
from collections.abc import Iterator
from pathlib import Path

from ..errors import SotkitError
from ..files import read_text
from ..images import ImageFiles
from .folders import subfolders
from .labels import Labels
from .layout import Entry, Layout, official
from .sequence import Sequence, sequence_of


def _read(file: Path) -> Sequence:
    span = file.with_name(file.name.replace("_gt.txt", "_frames.txt"))
    ends = [*map(int, re.findall(r"\d+", read_text(span)))]
    labels = Labels.read(file)
    if len(ends) != 2 or ends[1] - ends[0] + 1 != len(labels):
        raise SotkitError(f"{span} must hold the first and last of {len(labels)} frames.")
    names = [f"{n:04d}.jpg" for n in range(ends[0], ends[1] + 1) if (file.parent / "img").is_dir()]
    return sequence_of(
        file.parent.name, ImageFiles(file.parent / "img", names), labels, as_written=True
    )


def _index(root: Path) -> Iterator[Entry]:
    for folder in subfolders(root):
        for file in sorted(folder.glob("[!.]*_gt.txt"))[:1]:
            yield folder.name, functools.partial(_read, file)


TCOLOR128 = Layout(official("TColor-128", 129), "one-pass", _index)
