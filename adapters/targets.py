"""The one loop over several targets, which serves `track`, TraX and users' own programs."""

import os
from collections.abc import Callable, Hashable, Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any

import sotkit
from sotkit import Result, SotkitError
from sotkit.errors import unknown
from sotkit.frames import FrameConverter, LazyFrame

_MOST_PARTS = 4  # For more targets, converting a frame whole is quicker.


class Targets:
    """Targets by name, each with a tracker of its own. All share one model and one frame.

    `tracker` is a name, with `options` for `sotkit.create`, or a function that creates one.
    """

    def __init__(self, tracker: str | Callable[[], Any] = "moth", **options: Any) -> None:
        self._create = tracker if callable(tracker) else lambda: sotkit.create(tracker, **options)
        # One is made now: a mistake shows early, and the model loads before the first frame.
        self._spare = [self._create()]
        self.channels: tuple[str, ...] = self._spare[0].plugin.channels
        self.gives_masks: bool = self._spare[0].plugin.gives_masks
        self.samples_frames: bool = self._spare[0].plugin.samples_frames
        self._most_cores = min(self._spare[0].plugin.most_in_parallel, os.cpu_count() or 1)
        self._helpers, self._cores = ThreadPoolExecutor(self._most_cores), 1  # None start yet.
        self._trackers: dict[Hashable, Any] = {}
        self._frame, self._convert = None, FrameConverter(self.channels)

    def step(self, frame: Any, given: Mapping[Any, Any] | None = None) -> dict[Any, Result]:
        """Every target's result in the next frame. Regions in `given` add or correct targets."""
        if isinstance(self._frame, LazyFrame):
            self._frame.forget()  # The caller may still hold it.
        self._frame, given = self._convert(frame), given or {}
        names = [name for name in self._trackers if name not in given]

        if isinstance(self._frame, LazyFrame) and len(self) + len(given) > _MOST_PARTS:
            self._frame.part(0, 0, *self._frame.shape[1::-1])

        def update(first: int) -> dict[Any, Result]:
            share = names[first :: self._cores]
            return {name: self._trackers[name].update(self._frame) for name in share}

        helpers = [self._helpers.submit(update, n) for n in range(1, min(self._cores, len(names)))]
        try:
            results = update(0)
        finally:
            wait(helpers)
        for helper in helpers:
            results |= helper.result()
        results |= {name: self._show(name, region) for name, region in given.items()}
        return {name: results[name] for name in self._trackers}

    def use_all_cores(self) -> None:
        """Update the targets in parallel, if their tracker gains from that."""
        self._cores = self._most_cores

    def add(self, name: Hashable, region: Any) -> Result:
        """Start a target in the frame of the last step."""
        if name in self._trackers:
            raise SotkitError(f"There is a target {name!r} already. Use `correct` to put it right.")
        return self._show(name, region)

    def correct(self, name: Hashable, region: Any) -> Result:
        """Put a target right in the frame of the last step."""
        self._require(name)
        return self._show(name, region)

    def remove(self, name: Hashable) -> None:
        self._require(name)
        self._spare = [self._trackers.pop(name)]

    def clear(self) -> None:
        """Remove all targets, ready for another video."""
        for name in list(self._trackers):
            self.remove(name)
        self._frame, self._convert = None, FrameConverter(self.channels)

    def __contains__(self, name: Hashable) -> bool:
        return name in self._trackers

    def __len__(self) -> int:
        return len(self._trackers)

    def _show(self, name: Hashable, region: Any) -> Result:
        if self._frame is None:
            raise SotkitError("Call step(frame) before adding a target.")
        if name in self._trackers:
            return self._trackers[name].correct(self._frame, region)
        tracker = self._spare.pop() if self._spare else self._create()
        result = tracker.init(self._frame, region)
        self._trackers[name] = tracker
        return result

    def _require(self, name: Hashable) -> None:
        if name not in self._trackers:
            raise unknown("target", str(name), map(str, self._trackers))
