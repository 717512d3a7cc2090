"""A labelled sequence, whatever layout it came in."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from ..errors import SotkitError
from ..files import printable
from ..images import ImageFiles, image_size
from ..provenance import digest, files_digest
from ..regions import region_text
from .labels import Labels

IGNORED = "_ignore"  # VOT's name for an object that marks pixels to leave out of the scores.


@dataclasses.dataclass(frozen=True, eq=False)
class Sequence:
    name: str
    channels: dict[str, ImageFiles]  # Empty for labels without frames.
    objects: dict[str, Labels]
    size: tuple[int, int] | None = None
    rate: float = 30.0
    attributes: tuple[str, ...] = ()
    per_frame: dict[str, list[str]] = dataclasses.field(default_factory=dict)  # VOT's tag files.
    as_written: bool = False  # The benchmark's own scorer counts rows that mark absence.

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def frames(self) -> ImageFiles:
        """Those in colour, if there are any."""
        return next(iter(self.channels.values()))

    @property
    def targets(self) -> dict[str, Labels]:
        return {name: each for name, each in self.objects.items() if name != IGNORED}

    @property
    def labels(self) -> Labels:
        """The first target's."""
        return next(iter(self.targets.values()))

    def digest(self) -> str:
        """Changes with any label or frame."""
        parts: list[Any] = [self.rate, self.per_frame]
        for name, each in self.objects.items():
            shapes = [*map(region_text, each.shapes.values())]
            parts += [name, each.rows.tobytes().hex(), each.visible.tobytes().hex(), repr(shapes)]
        return digest([*parts, *(files_digest(f.folder, f.names) for f in self.channels.values())])


def sequence_of(
    name: str,
    frames: ImageFiles | Mapping[str, ImageFiles],
    labels: Labels | Mapping[str, Labels],
    **details: Any,
) -> Sequence:
    """Checks that frames and labels agree, and starts where a target first shows."""
    channels = dict(frames) if isinstance(frames, Mapping) else {"color": frames}
    objects = dict(labels) if isinstance(labels, Mapping) else {"object": labels}
    counts = {len(each) for each in channels.values()}
    if len(counts) > 1:
        raise SotkitError(f"Its channels {', '.join(channels)} differ in length.")
    if count := counts.pop():
        details["size"] = image_size(next(iter(channels.values()))[0])
    else:
        channels, count = {}, max(map(len, objects.values()))
    objects = {key: _fitted(each, count, details.get("size")) for key, each in objects.items()}
    targets = [each for key, each in objects.items() if key != IGNORED]
    for each in targets:
        if not each.visible.any():
            raise SotkitError(f"{each.source} shows no target inside any frame.")
    start = min(each.start for each in targets)
    if count - start < 2:
        raise SotkitError(f"{targets[0].source} has fewer than two frames to track.")
    if start:
        channels = {key: each[start:] for key, each in channels.items()}
        objects = {key: each.cut(start, count) for key, each in objects.items()}
        details["per_frame"] = {k: rows[start:] for k, rows in details.get("per_frame", {}).items()}
    return Sequence(printable(name), channels, objects, **details)


def _fitted(labels: Labels, count: int, size: tuple[int, int] | None) -> Labels:
    first_only = labels.first_only or (len(labels) < count and len(labels) == labels.start + 1)
    if not first_only and (len(labels) < count or labels.visible[count:].any()):
        raise SotkitError(f"{labels.source} has {len(labels)} rows for {count} frames.")
    labels = dataclasses.replace(labels.cut(0, count), first_only=first_only)
    return labels.within(*size) if size else labels
