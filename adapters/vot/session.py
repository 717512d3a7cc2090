"""What a tracker answers to TraX's requests, in version 4 and in the single-object version 3."""

from collections.abc import Callable
from typing import Any

from sotkit import Box, Mask, Polygon, Region, Result, SotkitError
from sotkit.datasets.vot import CHANNELS
from sotkit.images import read_frame
from sotkit.regions import parse_region

from ..targets import Targets
from .protocol import Message, trax_region

_EMPTY = Box(0, 0, 0, 0)


def hello(name: str, channels: tuple[str, ...] = CHANNELS[:1]) -> Message:
    # Declaring a region type gets it as it is. Without a "vot" key, one process serves every reset.
    declared = {"version": "4", "multiobject": "1", "name": name, "image": "path;"}
    declared |= {"region": "rectangle;polygon;mask;", "channels": ";".join(channels) + ";"}
    return Message("hello", (), {f"trax.{key}": value for key, value in declared.items()})


def channels_to_ask(wanted: tuple[str, ...], available: tuple[str, ...] | None) -> tuple[str, ...]:
    """A tracker that reads one channel takes any other in its place."""
    available = available or wanted
    if len(wanted) == 1:
        return wanted if wanted[0] in available else available[:1]
    if missing := [each for each in wanted if each not in available]:
        raise SotkitError(
            f"The tracker reads {' and '.join(wanted)}, and the sequences have no {missing[0]}."
        )
    return tuple(each for each in CHANNELS if each in wanted)  # The order of a request's images.


class Session:
    """`targets_for` gives the trackers for a request's options. With `reports_absence`, a lost
    target is an empty region, which most experiments would count as a failure."""

    def __init__(
        self,
        targets_for: Callable[[dict[str, str]], Targets],
        channels: tuple[str, ...],
        reports_absence: bool,
    ) -> None:
        self._targets_for, self._channels = targets_for, channels
        self._reports_absence = reports_absence
        self._targets: Targets | None = None
        self._first: list[Region] = []

    def answer(self, request: Message) -> list[Message]:
        images = request.arguments
        if request.kind == "initialize":
            if len(request.arguments) != 1:
                self._targets, self._first = None, []
            if request.arguments:
                self._first.append(_given(request.arguments[-1]))
            if not (images := request.arguments[:-1]):
                return []
        elif request.kind != "frame":
            return []
        if len(images) != len(self._channels) or not self._first:
            raise SotkitError(
                f"A TraX frame needs {len(self._channels)} images, and an object before it."
            )
        if self._targets is None:
            options = {key: value for key, value in request.properties.items() if "." not in key}
            self._targets = self._targets_for(options)
            self._targets.clear()
        files = (each.removeprefix("file://") for each in images)
        frame = dict(zip(self._channels, map(read_frame, files), strict=True))
        new = {n: self._first[n] for n in range(len(self._targets), len(self._first))}
        results = self._targets.step(frame, new)
        return [
            _state(new[n] if n in new else self._region(result, self._first[n]), result)
            for n, result in results.items()
        ]

    def _region(self, result: Result, first: Region) -> Region:
        """Labels are of one kind throughout, and the answer scores best in that kind."""
        if result.lost and self._reports_absence:
            return _EMPTY
        if result.mask and isinstance(first, Mask):
            return result.mask
        if isinstance(first, Polygon) and not first.is_upright:
            return result.polygon or result.box
        return result.box


def _given(text: str) -> Region:
    if (region := parse_region(text)) is None:
        raise SotkitError("A run cannot start on a frame that shows no target.")
    return region


def _state(region: Region, result: Result) -> Message:
    figures: dict[str, Any] = {"confidence": f"{result.confidence:.6f}", "lost": f"{result.lost:d}"}
    return Message("state", (trax_region(region),), figures)
