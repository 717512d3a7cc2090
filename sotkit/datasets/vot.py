"""VOT's layouts: frames beside groundtruth.txt, or channels that a `sequence` file names."""

import functools
import re
from collections.abc import Iterator
from pathlib import Path

from natsort import natsorted

from ..errors import SotkitError
from ..files import read_text
from ..images import ImageFiles, image_files
from .folders import entry, listed_names, subfolders
from .labels import Labels
from .layout import Entry, Layout
from .sequence import IGNORED, Sequence, sequence_of

CHANNELS = ("color", "depth", "ir")
MODEL_LABELLED = "model-labelled"
_OBJECT = re.compile(r"groundtruth_([\w-]+)\.txt")
_COPY = re.compile(r"(?:^|[_-])(?:copy|old|new|bak|backup|orig|original|rect)(?:$|[_\d-])", re.I)


def sequence_folders(root: Path) -> list[Path]:
    """A partial download lacks some that list.txt names."""
    if not root.is_dir():
        return []
    if _label_files(root):
        return [root]
    if (listing := root / "list.txt").exists():
        return [root / name for name in listed_names(listing) if (root / name).is_dir()]
    return [each for each in subfolders(root) if _label_files(each)]


def read_properties(folder: Path) -> dict[str, str]:
    file = folder / "sequence"
    pairs = (line.partition("=") for line in read_text(file).splitlines()) if file.is_file() else ()
    return {key.strip(): value.strip() for key, equals, value in pairs if equals}


def _label_files(folder: Path) -> dict[str, Path]:
    """By object. Beside a groundtruth.txt, only numbered files are objects rather than copies."""
    matches = (_OBJECT.fullmatch(each.name) for each in natsorted(folder.glob("groundtruth_*")))
    files = {m[1]: folder / m[0] for m in matches if m and not _COPY.search(m[1])}
    if not (single := entry(folder, "groundtruth.txt")).exists():
        return files if files.keys() - {IGNORED} else {}
    numbered = {name: file for name, file in files.items() if name.isdecimal()}
    ignored = {IGNORED: files[IGNORED]} if IGNORED in files else {}
    return (numbered if len(numbered) > 1 else {"object": single}) | ignored


def _channels(folder: Path, properties: dict[str, str]) -> dict[str, ImageFiles]:
    channels = {}
    for name in CHANNELS:
        if place := properties.get(f"channels.{name}", "").replace("\\", "/"):
            channels[name] = (
                _numbered(folder / place) if "%" in place else image_files(folder / place)
            )
        elif (
            not any(key.startswith("channels.") for key in properties) and (folder / name).is_dir()
        ):
            channels[name] = image_files(folder / name)
    return channels or {"color": image_files(folder)}


def _numbered(pattern: Path) -> ImageFiles:
    before, after = re.split(r"%\d*d", pattern.name + "%d")[:2]
    shape = re.compile(rf"{re.escape(before)}\d+{re.escape(after)}")
    names = [each.name for each in pattern.parent.glob("*") if shape.fullmatch(each.name)]
    return ImageFiles(pattern.parent, natsorted(names)) if names else image_files(pattern.parent)


def _read(folder: Path) -> Sequence:
    properties = read_properties(folder)
    files = _label_files(folder) or {"object": folder / "groundtruth.txt"}
    try:
        rate = float(properties.get("fps", 30))
        size = tuple(int(properties[key]) for key in ("width", "height") if key in properties)
    except ValueError as error:
        raise SotkitError(f"{folder / 'sequence'}: {error}.") from None
    return sequence_of(
        folder.name,
        _channels(folder, properties),
        {name: Labels.read(file, boxes_only=False) for name, file in files.items()},
        rate=rate,
        attributes=(MODEL_LABELLED,) * (properties.get("labels") == MODEL_LABELLED),
        size=size if len(size) == 2 else None,
        per_frame={
            file.name: read_text(file).split()
            for suffix in ("tag", "label", "value")
            for file in sorted(folder.glob(f"[!.]*.{suffix}"))
        },
    )


def _index(root: Path) -> Iterator[Entry]:
    for folder in sequence_folders(root):
        yield folder.name, functools.partial(_read, folder)


VOT = Layout(
    lambda names: f"VOT layout, local subset of {len(names)} (not an official stack)",
    "vot",
    _index,
    recognises=lambda root: bool(sequence_folders(root)),
    training=_index,
)
