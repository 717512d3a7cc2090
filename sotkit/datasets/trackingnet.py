"""TrackingNet: TEST/ and TRAIN_0/ to TRAIN_11/, each with frames/NAME/ and anno/NAME.txt."""

import functools
from collections.abc import Iterable, Iterator
from pathlib import Path

from natsort import natsorted

from ..images import image_files
from .folders import text_files
from .labels import Labels
from .layout import Entry, Layout
from .sequence import Sequence, sequence_of

_TEST_SEQUENCES = 511


def _is_chunk(folder: Path) -> bool:
    return (folder / "anno").is_dir() and (folder / "frames").is_dir()


def _read(chunk: Path, file: Path) -> Sequence:
    return sequence_of(file.stem, image_files(chunk / "frames" / file.stem), Labels.read(file))


def _index(chunks: Iterable[Path]) -> Iterator[Entry]:
    for chunk in filter(_is_chunk, chunks):
        for file in text_files(chunk / "anno"):
            if (chunk / "frames" / file.stem).is_dir():  # Labels come whole, frames in parts.
                yield file.stem, functools.partial(_read, chunk, file)


def _training(root: Path) -> Iterator[Entry]:
    return _index(natsorted(root.glob("TRAIN_*")) or [root] * (root.name != "TEST"))


TRACKINGNET = Layout(
    lambda names: f"TrackingNet, {len(names)} sequences (its test split has {_TEST_SEQUENCES})",
    "trackingnet",
    lambda root: _index([root, root / "TEST"]),
    recognises=lambda root: _is_chunk(root) or _is_chunk(root / "TEST"),
    training=_training,
)
