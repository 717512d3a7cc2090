"""Layouts as plugins, and finding the sequences of a folder through them."""

import dataclasses
import functools
import pkgutil
from collections.abc import Callable, Iterable
from pathlib import Path

from ..errors import SotkitError, unknown
from ..files import printable
from ..hooks import plugins
from .sequence import Sequence

#: A sequence's name, and what reads it. Reading waits, so that one fault spoils only one sequence.
Entry = tuple[str, Callable[[], Sequence]]
Index = Callable[[Path], Iterable[Entry]]


@dataclasses.dataclass(frozen=True)
class Layout:
    """`sequences` lists those of a folder that are for evaluation, and `training` the others.

    `protocol` is the benchmark's own: one-pass, got10k, lasot, trackingnet or vot. `title` takes
    the names of the sequences that are there. Without `recognises`, users name the layout.
    """

    title: Callable[[list[str]], str]
    protocol: str
    sequences: Index
    recognises: Callable[[Path], bool] = lambda _: False
    training: Index = lambda _: ()


def official(name: str, total: int) -> Callable[[list[str]], str]:
    """A title that does not pass part of a benchmark off as the whole."""
    return lambda names: (
        name if len(names) == total else f"{name}, subset of {len(names)} of {total}"
    )


@dataclasses.dataclass(frozen=True)
class Dataset:
    root: Path
    format: str
    sequences: list[Sequence]
    broken: dict[str, str]  # Why a sequence cannot be read, by its name.
    left_out: tuple[str, ...] = ()  # The names that were not asked for.

    @property
    def layout(self) -> Layout:
        return layouts()[self.format]

    @property
    def title(self) -> str:
        return self.layout.title([each.name for each in self.sequences])


@functools.cache
def layouts() -> dict[str, Layout]:
    found: dict[str, Layout] = {}

    def register(name: str, layout: Layout | str) -> None:
        if name in found:
            raise SotkitError(f"The layout name {name!r} is taken; choose another.")
        found[name] = pkgutil.resolve_name(layout) if isinstance(layout, str) else layout

    plugins().call("register_datasets", register=register)
    return found


def find_dataset(
    root: Path,
    format: str | None = None,
    wanted: Callable[[str], bool] = bool,
    need_frames: bool = True,
) -> Dataset:
    """The sequences in `root`, which may be a single one. `format` is recognised if None."""
    root = root.resolve()
    if not root.exists():
        raise SotkitError(f"There is no folder {root}.")
    format = format.lower() if format else _recognise(root)
    if format not in layouts():
        raise unknown("format", format, layouts())
    sequences, broken, left_out = [], {}, []
    for name, read in layouts()[format].sequences(root):
        if not wanted(name := printable(name)):
            left_out.append(name)
            continue
        try:
            sequence = read()
            if need_frames and not sequence.channels:
                raise SotkitError(f"{sequence.labels.source} has no frames beside it.")
            sequences.append(sequence)
        except (SotkitError, OSError) as error:
            broken[name] = str(error)
    if not sequences and (broken or not left_out):
        causes = "".join(f"\n{name}: {why}" for name, why in broken.items())
        raise SotkitError(f"{root} has no usable sequence in the {format} layout.{causes}")
    return Dataset(root, format, sequences, broken, tuple(left_out))


def training_entries(root: Path) -> list[Entry]:
    for layout in layouts().values():
        if entries := list(layout.training(root)):
            return entries
    return []


def _recognise(root: Path) -> str:
    for name, layout in layouts().items():
        if layout.recognises(root):
            return name
    raise SotkitError(
        f"{root} has no sequences. OTB has NAME/groundtruth_rect.txt beside NAME/img/; VOT and "
        f"GOT-10k have NAME/groundtruth.txt. --format names any of {', '.join(layouts())}."
    )
