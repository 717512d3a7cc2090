"""GOT-10k: train/, val/ and test/, each with NAME/groundtruth.txt beside the frames."""

import dataclasses
import functools
from collections.abc import Iterator
from pathlib import Path

from ..errors import SotkitError
from ..images import image_files
from .folders import entry
from .labels import Labels, read_flags
from .layout import Entry, Layout, official
from .sequence import Sequence, sequence_of
from .vot import sequence_folders

_RATE = 10


def _read(folder: Path, withheld: bool) -> Sequence:
    labels = Labels.read(entry(folder, "groundtruth.txt"))
    if withheld:
        labels = dataclasses.replace(labels.cut(0, 1), first_only=True)
    else:
        if (file := folder / "absence.label").exists():
            labels = labels.hidden(read_flags(file, len(labels)))
        if (file := folder / "cover.label").exists():  # How much of the target shows.
            covered = ~read_flags(file, len(labels))
            covered[0] = False  # A run starts there all the same.
            labels = labels.hidden(covered)
    return sequence_of(folder.name, image_files(folder), labels, rate=_RATE)


def _folders(root: Path, split: str) -> list[Path]:
    return sequence_folders(root / split) or sequence_folders(root)


def _index(root: Path, split: str) -> Iterator[Entry]:
    for folder in _folders(root, split):
        yield folder.name, functools.partial(_read, folder, split == "test")


def _has_its_files(folders: list[Path]) -> bool:
    names = ("meta_info.ini", "absence.label")
    return any(entry(folder, name).exists() for folder in folders for name in names)


def _is_test(root: Path) -> bool:
    folders = _folders(root, "test")
    return any(each.parent.name == "test" or "GOT-10k_Test" in each.name for each in folders[:1])


def _training(root: Path) -> Iterator[Entry]:
    if root.name in ("val", "test"):
        raise SotkitError(f"{root} is an evaluation split; train on the training split.")
    if sequence_folders(root / "train") or _has_its_files(sequence_folders(root)):
        yield from _index(root, "train")


VALIDATION = Layout(
    official("GOT-10k validation", 180),
    "got10k",
    functools.partial(_index, split="val"),
    recognises=lambda root: _has_its_files(_folders(root, "val")),
    training=_training,
)
TEST = Layout(
    official("GOT-10k test", 180),
    "got10k",
    functools.partial(_index, split="test"),
    recognises=_is_test,
)
