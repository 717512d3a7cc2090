"""Running trackers over a source's frames."""

import collections.abc
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from typing import Any

import cv2

from sotkit import Frame, Result, SotkitError
from sotkit.frames import FrameConverter

from ..targets import Targets
from .backward import Backward
from .keyframes import Keyframe, parse_keyframe
from .sources import Frames, Source, open_source, read_ahead
from .sources.images import Arrays
from .step import Step


def track(
    source: Any,
    *boxes: Any,
    tracker: str = "moth",
    start: int = 0,
    stop: int | None = None,
    fps: float | None = None,
    both_ways: bool = False,
    **options: Any,
) -> "Tracking":
    """Follow targets through a video file, a folder of frames, a camera, a URL or some arrays.

    Each of `boxes` is a region in frame `start`, a `Keyframe`, or text as `--box` takes it. A
    step holds a keyframe's region as given. Damage raises `SotkitError` after the last good frame.
    `fps` takes the place of the source's own rate, and `options` go to `sotkit.create`.
    """
    keyframes = [
        parse_keyframe(each)
        if isinstance(each, str)
        else each
        if isinstance(each, Keyframe)
        else Keyframe(None, each)
        for each in boxes
    ]
    opened = open_source(source, fps)
    return Tracking(opened, Targets(tracker, **options), keyframes, start, stop, both_ways)


class Tracking(collections.abc.Generator):
    """Yields a `Step` for each frame. Between steps, targets can be added, corrected and removed.

    `draw` is asked for the regions of the first frame if there are no keyframes.
    """

    def __init__(
        self,
        source: Source,
        targets: Targets,
        keyframes: Iterable[Keyframe],
        start: int = 0,
        stop: int | None = None,
        both_ways: bool = False,
        draw: Callable[[Frame], list] | None = None,
    ) -> None:
        if start < 0 or (stop is not None and stop <= start):
            raise SotkitError(f"There are no frames from start {start} to before stop {stop}.")
        if both_ways and not source.rewinds:
            raise SotkitError(f"Tracking both ways needs a file or a folder, not {source.name}.")
        self._source, self._targets, self._start, self._stop = source, targets, start, stop
        self.numbers: dict[str, int] = {}  # Each target's, from 1, by its name.
        self._pending = deque(self._scheduled(list(keyframes)))
        self._convert, self._size = FrameConverter(("color",)), None
        targets.use_all_cores()
        self._steps = self._run(both_ways, draw)

    def add(self, name: str, region: Any) -> Result:
        """Start a target in the frame of the last step."""
        result = self._targets.add(name, region)
        self.numbers.setdefault(name, len(self.numbers) + 1)
        return result

    def correct(self, name: str, region: Any) -> Result:
        """Put a target right in the frame of the last step."""
        return self._targets.correct(name, region)

    def remove(self, name: str) -> None:
        self._targets.remove(name)

    def rows(self) -> Iterator[dict[str, Any]]:
        """Track to the end, giving the rows of `sotkit track`. `pandas.DataFrame` takes them."""
        for step in self:
            yield from step.rows()

    def send(self, value: None) -> Step:
        return self._steps.send(value)

    def throw(self, *error: Any) -> Step:
        return self._steps.throw(*error)

    def _scheduled(self, keyframes: list[Keyframe]) -> list[tuple[int, str, Any]]:
        """Frame, name and region, in order of frame."""
        taken, found = {each.name for each in keyframes}, []
        for name, region, frame, time in keyframes:
            if name is None:
                name = str(len(self.numbers) + 1)
                while name in taken:
                    name += "'"
            self.numbers.setdefault(name, len(self.numbers) + 1)
            if frame is None:
                frame = self._start if time is None else self._source.number_at(time)
            if frame < self._start:
                raise SotkitError(
                    f"{name}'s keyframe {frame} lies before the start, {self._start}."
                )
            found.append((frame, name, region))
        found.sort(key=lambda each: each[0])
        last: dict[str, tuple[int, bool]] = {}
        for frame, name, region in found:
            before, active = last.get(name, (-1, False))
            if before == frame:
                raise SotkitError(f"{name} has two keyframes on frame {frame}.")
            if region is None and not active:
                raise SotkitError(f"{name} ends on frame {frame}, where it is not being tracked.")
            last[name] = frame, region is not None
        return found

    def _frames(self, start: int, stop: int | None) -> Frames:
        """As 8-bit BGR of one size. Video calls change theirs midway."""
        with closing(self._source.frames(start, stop)) as frames:
            for each in frames:
                frame = self._convert(each.frame)
                self._size = size = self._size or frame.shape[1::-1]
                if frame.shape[1::-1] != size:
                    if abs(frame.shape[1] * size[1] / frame.shape[0] / size[0] - 1) > 0.02:
                        raise SotkitError(
                            f"Frame {each.number} is {frame.shape[1]}x{frame.shape[0]}, which is "
                            f"another shape than the {size[0]}x{size[1]} before it."
                        )
                    frame = cv2.resize(frame, size)
                yield each._replace(frame=frame)

    def _run(
        self, both_ways: bool, draw: Callable[[Frame], list] | None
    ) -> Generator[Step, None, None]:
        backward, last = None, None
        if both_ways:
            starts = {name: (frame, region) for frame, name, region in reversed(self._pending)}
            with closing(self._frames(self._start, self._start + 1)) as first:
                next(first, None)  # It sets the size, and the scale of deep frames.
            backward = Backward(self._frames, self._targets, starts, self._start)
        frames = self._frames(self._start, self._stop)
        # A caller's iterable may reuse its array, or belong to the caller's thread.
        frames = (
            frames if isinstance(self._source, Arrays) else read_ahead(frames, self._source.live)
        )
        with closing(frames):
            for last, time, frame in frames:
                if draw and not self.numbers:
                    self._pending.extend(self._scheduled([Keyframe(None, b) for b in draw(frame)]))
                results = self._targets.step(frame, self._due(last))
                results |= backward.results(last) if backward else {}
                names = sorted(results, key=self.numbers.__getitem__)
                step = Step(last, time, frame, [results[name] for name in names])
                step.names, step.targets = names, [self.numbers[name] for name in names]
                yield step
        if last is None:
            raise SotkitError(f"The source ends before frame {self._start}.")
        for number, name, region in self._pending:
            if region is not None and (self._stop is None or number < self._stop):
                raise SotkitError(
                    f"The source ends at frame {last}, before {name}'s keyframe {number}."
                )

    def _due(self, number: int) -> dict[str, Any]:
        """The keyframe of a frame that was lost or dropped applies to the next."""
        given = {}
        while self._pending and self._pending[0][0] <= number:
            _, name, region = self._pending.popleft()
            given[name] = region
            if region is None:
                del given[name]
                if name in self._targets:
                    self._targets.remove(name)
        return given
