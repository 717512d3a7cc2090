"""Checks of what goes into and comes out of every plugin."""

import math
from collections.abc import Callable
from typing import Any

from .errors import SotkitError
from .frames import FrameConverter, LazyFrame, size_of
from .regions import Box, Mask, Region, as_region, to_box
from .tracker import Result, Tracker


def checked_region(value: Any, width: int, height: int) -> Region:
    """The user's region, if it marks something in the frame."""
    region = as_region(value)
    box = to_box(region)
    name = f"The {type(region).__name__.lower()} {tuple(box)}"
    if not all(map(math.isfinite, box)):
        raise SotkitError(f"{name} is not finite.")
    if box.w <= 0 or box.h <= 0:
        raise SotkitError(f"{name} is empty: width and height must be positive.")
    if isinstance(region, Mask):
        region = region.bounded(width, height)
    if not region or not box.touches(width, height):
        raise SotkitError(f"{name} lies outside the {width}x{height} frame.")
    return box.bounded(width, height) if isinstance(region, Box) else region


class CheckedTracker(Tracker):
    """What `sotkit.create` returns: a plugin's tracker with its input and output checked."""

    def __init__(self, name: str, plugin: Tracker, options: Any) -> None:
        super().__init__(options)
        self.name = name
        self.plugin = plugin
        self._box: Box | None = None

    def init(self, frame: Any, box: Any) -> Result:
        """Start on the target in `box`: x, y, w, h, a `Polygon` or a `Mask`."""
        self._box = None
        self._convert = FrameConverter(self.plugin.channels, self.plugin.samples_frames)
        frame = self._convert(frame)
        self._size = size_of(frame)
        return self._show(self.plugin.init, frame, box)

    def correct(self, frame: Any, box: Any) -> Result:
        """Put the same target right, in place of an `update` on this frame or after one."""
        return self._show(self.plugin.correct, self._next(frame, "correct"), box)

    def update(self, frame: Any) -> Result:
        result = self.plugin.update(self._lend(self._next(frame, "update")))
        if not isinstance(result, Result) or len(result.box) != 4:
            raise SotkitError(f"{self.name} returned {result!r}, not a sotkit.Result with a box.")
        mask = result.mask
        if not isinstance(mask, Mask) and (mask is not None or self.plugin.gives_masks):
            raise SotkitError(f"{self.name}'s mask is a {type(mask).__name__}, not a sotkit.Mask.")
        box, confidence, lost = Box(*map(float, result.box)), result.confidence, bool(result.lost)
        if not all(map(math.isfinite, box)) or box.w <= 0 or box.h <= 0:
            confidence, lost = 0.0, True
        else:
            self._box = box.bounded(*self._size)
        if mask is not None:
            mask = Mask() if lost else mask.bounded(*self._size)
        assert self._box
        return Result(self._box, min(float(confidence), 1.0) if confidence > 0 else 0.0, lost, mask)

    def _show(self, method: Callable[[Any, Region], Any], frame: Any, value: Any) -> Result:
        region = checked_region(value, *self._size)
        box = region if isinstance(region, Box) else region.box.bounded(*self._size)
        mask = method(self._lend(frame), region if self.plugin.takes_masks else box)
        self._box, mask = box, region if isinstance(region, Mask) else mask
        return Result(
            box, mask=mask if isinstance(mask, Mask) and self.plugin.gives_masks else None
        )

    def _next(self, image: Any, method: str) -> Any:
        if self._box is None:
            raise SotkitError(f"Call init(frame, box) before {method}.")
        frame = self._convert(image)
        if size_of(frame) != self._size:
            sizes = [f"{width}x{height}" for width, height in (self._size, size_of(frame))]
            raise SotkitError(f"The frame size changed from {' to '.join(sizes)}; call init again.")
        return frame

    def _lend(self, frame: Any) -> Any:
        if isinstance(frame, dict):
            return {channel: self._lend(each) for channel, each in frame.items()}
        if isinstance(frame, LazyFrame):
            return frame
        if not self.plugin.borrows_frames:
            return frame.copy()
        view = frame.view()
        view.flags.writeable = False
        return view
