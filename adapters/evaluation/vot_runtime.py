"""A tracker for the VOT toolkit's experiments that runs in their own process.

It gets the very messages that TraX would carry, and so gives the results of `vot evaluate`.
"""

import time
from collections.abc import Callable
from typing import Any

from vot.region import Mask, Rectangle
from vot.region.io import parse_region
from vot.tracker import ObjectStatus, Tracker, TrackerRuntime

from ..targets import Targets
from ..vot.protocol import Message
from ..vot.session import Session, channels_to_ask


class InProcess(Tracker):
    def __init__(self, key: str, create: Callable[[], Any] | None = None, vots: bool = False):
        """Without `create`, it only names results."""
        super().__init__(key, "", command="")
        self._targets, self._vots = create and Targets(create), vots

    def runtime(self, log: bool = False) -> "_Runtime":
        assert self._targets is not None
        return _Runtime(self, self._targets, self._vots)


class _Runtime(TrackerRuntime):
    multiobject = True

    def __init__(self, tracker: InProcess, targets: Targets, vots: bool) -> None:
        super().__init__(tracker)
        self._targets, self._vots = targets, vots

    def stop(self) -> None:
        """There is no process to end."""

    restart = stop

    def initialize(self, frame: Any, new: Any = None, properties: Any = None) -> tuple[list, float]:
        self._channels = channels_to_ask(self._targets.channels, tuple(frame.channels()))
        self._session = Session(lambda _: self._targets, self._channels, self._vots)
        return self.update(frame, new if isinstance(new, list) else [ObjectStatus(new, {})])

    def update(self, frame: Any, new: Any = None, properties: Any = None) -> tuple[list, float]:
        start = time.perf_counter()
        for each in new or ():
            self._session.answer(Message("initialize", (_text(each.region),)))
        states = self._session.answer(Message("frame", tuple(map(frame.filename, self._channels))))
        seconds = time.perf_counter() - start
        regions = (parse_region(each.arguments[0].replace("mask:", "m")) for each in states)
        return [*map(ObjectStatus, regions, (each.properties for each in states))], seconds


def _text(region: Any) -> str:
    if isinstance(region, Mask):
        return str(region)
    if isinstance(region, Rectangle):
        return ",".join(f"{n:.4f}" for n in (region.x, region.y, region.width, region.height))
    return ",".join(f"{n:.4f}" for point in region.points() for n in point)
