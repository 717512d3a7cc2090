"""Finding the labelled sequences in a folder. The user's files are only ever read."""

import dataclasses
import functools
import math
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from natsort import natsorted

from sotkit import SotkitError
from sotkit.files import read_text
from sotkit.imagenet_vid import read_vid_targets, vid_folders
from sotkit.images import image_files
from sotkit.regions import ABSENT, Region, read_regions

# OTB sequences with more frames than labels, and the first frame that is labelled.
_OTB_FIRST_FRAMES = {"david": 299, "diving": 0, "football1": 0, "freeman3": 0, "freeman4": 0}
_SHORTEST_VID_SEQUENCE = 10
_OFFICIAL = {
    "otb": ("OTB-2015", 100),
    "got10k": ("GOT-10k validation", 180),
    "got10k-test": ("GOT-10k test", 180),
    "uav123": ("UAV123", 123),
    "nfs": ("NfS at 240 fps", 100),
    "nfs30": ("NfS at 30 fps", 100),
    "dtb70": ("DTB70", 70),
    "tcolor128": ("TColor-128", 129),
}


@dataclasses.dataclass(frozen=True)
class Sequence:
    name: str
    folder: Path
    frames: list[Path]
    regions: list[Region]


@dataclasses.dataclass(frozen=True)
class Dataset:
    format: str
    sequences: list[Sequence]
    broken: dict[str, str]  # Why a sequence cannot be read, by its name.

    @property
    def title(self) -> str:
        count = len(self.sequences)
        if self.format == "vot":
            return f"VOT layout, local subset of {count} (not an official stack)"
        if self.format == "vid":
            return f"ImageNet-VID validation, {count} targets"
        if self.format == "otb" and not all(map(_in_otb, self.sequences)):
            return f"Own sequences in OTB's layout ({count})"
        name, total = _OFFICIAL[self.format]
        return name if count == total else f"{name}, subset of {count} of {total}"


Readers = Iterator[tuple[str, Callable[[], Sequence]]]


def find_dataset(root: Path, format: str | None = None) -> Dataset:
    """The sequences in `root`, which may be a single one. `format` is recognised if None."""
    root = root.resolve()
    if not root.is_dir():
        raise SotkitError(f"{root} is not a folder.")
    if format in (None, "got10k", "got10k-test"):
        splits = {None: ("val", "test"), "got10k": ("val",), "got10k-test": ("test",)}[format]
        root = next((root / each for each in splits if _listed_folders(root / each)), root)
    format = format or _recognise(root)
    if format in ("otb", "dtb70"):
        readers = _otb_readers(root)
    elif format in ("vot", "got10k", "got10k-test"):
        readers = (
            (f.name, functools.partial(_read_flat, f, format)) for f in _listed_folders(root)
        )
    elif format == "vid":
        readers = _vid_readers(root)
    else:
        readers = _stock_readers(root, format)
    dataset = Dataset(format, [], {})
    for name, read in readers:
        try:
            dataset.sequences.append(read())
        except (SotkitError, OSError) as error:
            dataset.broken[name] = str(error)
    if not dataset.sequences:
        causes = "".join(f"\n{name}: {why}" for name, why in dataset.broken.items())
        raise SotkitError(f"{root} has no usable sequence in the {format} layout.{causes}")
    return dataset


def _recognise(root: Path) -> str:
    if (root / "Annotations/VID/val").is_dir():
        return "vid"
    if any(_otb_readers(root)):
        return "otb"
    folders = _listed_folders(root)
    if not folders:
        raise SotkitError(
            f"{root} has no sequences. OTB has NAME/groundtruth_rect.txt beside NAME/img/; VOT "
            "and GOT-10k have NAME/groundtruth.txt. Other benchmarks need --format."
        )
    if any(_entry(folder, "meta_info.ini").exists() for folder in folders):
        return "got10k"
    return "got10k-test" if root.name == "test" or "GOT-10k_Test" in folders[0].name else "vot"


def _entry(folder: Path, name: str) -> Path:
    """A file in any letter case."""
    matches = (path for path in folder.iterdir() if path.name.lower() == name)
    return folder / name if (folder / name).exists() else next(matches, folder / name)


def _subfolders(root: Path) -> list[Path]:
    return natsorted(path for path in root.glob("*/") if not path.name.startswith((".", "__")))


def _listed_folders(root: Path) -> list[Path]:
    """Folders with VOT's or GOT-10k's files. A partial download lacks some that are listed."""
    if not root.is_dir():
        return []
    if _entry(root, "groundtruth.txt").exists():
        return [root]
    if (listing := root / "list.txt").exists():
        names = dict.fromkeys(line.strip() for line in read_text(listing).splitlines())
        return [root / name for name in names if name and (root / name).is_dir()]
    return [each for each in _subfolders(root) if _entry(each, "groundtruth.txt").exists()]


def _read_flat(folder: Path, format: str) -> Sequence:
    labels = _entry(folder, "groundtruth.txt")
    frames = image_files(folder / "color" if (folder / "color").is_dir() else folder)
    regions = read_regions(labels)
    if format == "got10k-test":
        regions = regions[:1] + [ABSENT] * (len(frames) - 1)
    return _checked(Sequence(folder.name, folder, frames, regions), labels, format != "vot")


def _otb_readers(root: Path) -> Readers:
    found = {folder: _otb_labels(folder) for folder in (root, *_subfolders(root))}
    if not any(found.values()):
        return
    for folder, files in found.items():
        # OTB's Human4 has an empty first file; got10k numbers only the others.
        files = [file for file in files if file.read_bytes().strip()] or files[:1]
        if not files and (folder / "img").is_dir():
            files = [folder / "groundtruth_rect.txt"]  # Reading it names what is missing.
        for number, file in enumerate(files, 1):
            name = f"{folder.name}.{number}" if len(files) > 1 else folder.name
            yield name, functools.partial(_read_otb, name, file)


def _otb_labels(folder: Path) -> list[Path]:
    return natsorted(
        path
        for path in folder.iterdir()
        if path.name.lower().startswith("groundtruth_rect") and path.suffix.lower() == ".txt"
    )


def _read_otb(name: str, labels: Path) -> Sequence:
    frames, regions = image_files(_entry(labels.parent, "img")), read_regions(labels)
    if len(frames) > len(regions) and name.lower() in _OTB_FIRST_FRAMES:
        frames = frames[_OTB_FIRST_FRAMES[name.lower()] :][: len(regions)]
    return _checked(Sequence(name, labels.parent, frames, regions), labels, boxes_only=True)


def _in_otb(sequence: Sequence) -> bool:
    from got10k.datasets import OTB

    return sequence.folder.name in OTB._OTB__version_dict[2015]


def _vid_readers(root: Path) -> Readers:
    """A sequence for each target, for as long as it stays in view after it first appears."""
    for folder, annotations in vid_folders(root, "val"):
        frames = image_files(folder)
        targets = [read_vid_targets(annotations / f"{frame.stem}.xml") for frame in frames]
        for number in sorted(set().union(*targets)):
            seen = [number in visible for visible in targets] + [False]
            span = slice(seen.index(True), seen.index(False, seen.index(True)))
            if span.stop - span.start >= _SHORTEST_VID_SEQUENCE:
                name = f"{folder.name}-{number}"
                boxes: list[Region] = [tuple(visible[number]) for visible in targets[span]]
                yield name, functools.partial(Sequence, name, folder, frames[span], boxes)


def _stock_readers(root: Path, format: str) -> Readers:
    """got10k's own index of a benchmark, which knows each sequence's range of frames."""
    from got10k import datasets

    readers: dict[str, tuple[type, dict[str, Any]]] = {
        "uav123": (datasets.UAV123, {}),
        "nfs": (datasets.NfS, {"fps": 240}),
        "nfs30": (datasets.NfS, {"fps": 30}),
        "tcolor128": (datasets.TColor128, {"download": False}),
    }
    reader, arguments = readers[format]
    partial = type(reader.__name__, (reader,), {"_check_integrity": lambda *_: None})
    try:
        index = partial(str(root), **arguments)
    except (KeyError, IndexError) as error:
        raise SotkitError(f"{root} is not laid out as {format} is ({error!r}).") from None
    for number, name in enumerate(index.seq_names):
        if Path(index.seq_dirs[number]).is_dir():
            yield name, functools.partial(_read_stock, index, number, not format.startswith("nfs"))


def _read_stock(index: Any, number: int, plain_boxes: bool) -> Sequence:
    labels = Path(index.anno_files[number])
    with tempfile.TemporaryDirectory() as staging:
        clean = index.anno_files[number] = Path(staging, labels.name)
        text = as_text(read_regions(labels)) if plain_boxes else read_text(labels)
        clean.write_text(text, encoding="utf-8")
        try:
            files, rows = index[number]
        except (AssertionError, ArithmeticError, IndexError, ValueError) as error:
            raise SotkitError(f"{labels} does not match the sequence's frames.") from error
    regions = [tuple(row) for row in rows.tolist()]
    sequence = Sequence(index.seq_names[number], labels.parent, [*map(Path, files)], [*regions])
    return _checked(sequence, labels, boxes_only=True)


def _checked(sequence: Sequence, labels: Path, boxes_only: bool) -> Sequence:
    frames, regions = sequence.frames, sequence.regions
    while len(regions) > len(frames) and regions[-1] is ABSENT:
        regions.pop()
    if len(frames) != len(regions):
        raise SotkitError(f"{labels} has {len(regions)} rows for {len(frames)} frames.")
    if len(frames) < 2:
        raise SotkitError(f"{sequence.folder} has fewer than two frames.")
    for row, region in enumerate(regions, 1):
        if boxes_only and (isinstance(region, str) or len(region) != 4):
            raise SotkitError(f"{labels}, row {row}: this benchmark takes only x, y, w, h.")
    return sequence


def as_text(regions: list[Region]) -> str:
    """Ground truth as both toolkits read it."""
    rows = (each if isinstance(each, str) else ",".join(map(repr, each)) for each in regions)
    return "".join(f"{row}\n" for row in rows)


def is_absent(region: Region) -> bool:
    return not isinstance(region, str) and math.isnan(region[0])
