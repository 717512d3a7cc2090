"""LaSOT and its extension: CLASS/NAME/img/ beside groundtruth.txt and two files of absence.

The labels of its toolkit, without frames, are NAME.txt beside absent/NAME.txt and att/NAME.txt.
"""

import functools
from collections.abc import Iterator
from pathlib import Path

from ..images import image_files
from .folders import listed_names, subfolders, text_files
from .labels import Labels, read_flags
from .layout import Entry, Layout, official
from .sequence import Sequence, sequence_of

_ATTRIBUTES = (
    *("IV", "POC", "DEF", "MB", "CM", "ROT", "BC"),
    *("VC", "SV", "FOC", "FM", "OV", "LR", "ARC"),
)
_EXTENSION_CLASSES = {
    *("atv", "badminton", "cosplay", "dancingshoe", "footbag", "frisbee", "jianzi", "lantern"),
    *("misc", "opossum", "paddle", "raccoon", "rhino", "skatingshoe", "wingsuit"),
}
_ABSENCE = ("full_occlusion.txt", "out_of_view.txt")


def _folders(root: Path, depth: int = 2) -> Iterator[Path]:
    if (root / "groundtruth.txt").exists():
        yield from [root] * (root / _ABSENCE[0]).exists()
    elif depth:
        for each in subfolders(root):
            yield from _folders(each, depth - 1)


def _read(root: Path, name: str, file: Path, absence: list[Path]) -> Sequence:
    labels = Labels.read(file)
    absent = [read_flags(each, len(labels)) for each in absence]
    flagged = functools.reduce(lambda a, b: a | b, absent)
    flagged[0] = False
    attributes: tuple[str, ...] = ()
    if (table := root / "att" / f"{name}.txt").exists():
        flags = read_flags(table, len(_ATTRIBUTES))
        attributes = tuple(each for each, flag in zip(_ATTRIBUTES, flags, strict=True) if flag)
    return sequence_of(
        name,
        image_files(file.parent / "img"),
        labels.hidden(flagged),
        attributes=attributes,
        per_frame={"absent.tag": ["01"[flag] for flag in flagged.tolist()]},
    )


def _entries(root: Path) -> Iterator[Entry]:
    for folder in _folders(root):
        files = folder / "groundtruth.txt", [folder / name for name in _ABSENCE]
        yield folder.name, functools.partial(_read, root, folder.name, *files)


def _evaluation(root: Path) -> list[Entry]:
    if (root / "absent").is_dir():
        return [
            (flags.stem, functools.partial(_read, root, flags.stem, root / flags.name, [flags]))
            for flags in text_files(root / "absent")
        ]
    return _split(root, "testing_set.txt", "training_set.txt")


def _split(root: Path, wanted: str, other: str) -> list[Entry]:
    """Without a list of either split, every sequence."""
    entries = dict(_entries(root))
    if (root / wanted).exists():
        return [(name, entries[name]) for name in listed_names(root / wanted) if name in entries]
    unwanted = set(listed_names(root / other)) if (root / other).exists() else set()
    return [(name, read) for name, read in entries.items() if name not in unwanted]


def _title(names: list[str]) -> str:
    if all(name.rpartition("-")[0] in _EXTENSION_CLASSES for name in names):
        return official("LaSOT extension", 150)(names)
    return official("LaSOT", 280 if len(names) <= 280 else 1400)(names)


LASOT = Layout(
    _title,
    "lasot",
    _evaluation,
    recognises=lambda root: any(_folders(root)) or bool(text_files(root / "absent")),
    training=lambda root: _split(root, "training_set.txt", "testing_set.txt"),
)
