"""OTB and DTB70: NAME/img/ beside NAME/groundtruth_rect.txt."""

import functools
import re
from collections.abc import Iterator
from pathlib import Path

from natsort import natsorted

from ..errors import SotkitError
from ..files import read_toml
from ..images import image_files
from .folders import entry, subfolders
from .labels import Labels
from .layout import Entry, Layout, official
from .sequence import Sequence, sequence_of

_LABELS = re.compile(r"groundtruth_rect(\.\d)?\.txt", re.IGNORECASE)
# Sequences with more frames than labels, and the first frame that is labelled.
_FIRST_FRAMES = {"david": 299, "diving": 0, "football1": 0, "freeman3": 0, "freeman4": 0}


@functools.cache
def official_attributes() -> dict[str, tuple[str, ...]]:
    table = read_toml(Path(__file__).with_name("otb.toml"))
    return {name: tuple(words.split()) for name, words in table.items()}


def _label_files(folder: Path) -> list[Path]:
    return natsorted(path for path in folder.glob("*") if _LABELS.fullmatch(path.name))


def _index(root: Path) -> Iterator[Entry]:
    for folder in (root, *subfolders(root)):
        files = _label_files(folder)
        # OTB's Human4 has an empty first file; got10k numbers only the others.
        files = [file for file in files if file.read_bytes().strip()] or files[:1]
        if not files and (folder / "img").is_dir():
            files = [folder / "groundtruth_rect.txt"]  # Reading it names what is missing.
        for number, file in enumerate(files, 1):
            name = f"{folder.name}.{number}" if len(files) > 1 else folder.name
            yield name, functools.partial(_read, name, file, len(files) > 1)


def _read(name: str, file: Path, several: bool) -> Sequence:
    if several and (plain := entry(file.parent, "groundtruth_rect.txt")).exists():
        raise SotkitError(
            f"{plain} has numbered files beside it. Number every target, or keep one."
        )
    frames, labels = image_files(entry(file.parent, "img")), Labels.read(file)
    if len(frames) > len(labels) and name.lower() in _FIRST_FRAMES:
        frames = frames[_FIRST_FRAMES[name.lower()] :][: len(labels)]
    attributes = official_attributes().get(name, ())
    return sequence_of(name, frames, labels, attributes=attributes, as_written=bool(attributes))


def _title(names: list[str]) -> str:
    if all(name in official_attributes() for name in names):
        return official("OTB-2015", 100)(names)
    return f"Own sequences in OTB's layout ({len(names)})"


OTB = Layout(
    _title,
    "one-pass",
    _index,
    recognises=lambda root: any(map(_label_files, (root, *subfolders(root)))),
)
DTB70 = Layout(official("DTB70", 70), "one-pass", _index)
