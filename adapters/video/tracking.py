"""Running trackers over a source's frames."""

import os
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from typing import Any, NamedTuple

import sotkit
from sotkit import Frame, Result, SotkitError
from sotkit.checks import as_first_box

from .sources import Source, open_source, read_ahead


class Step(NamedTuple):
    """One frame: its number from 0, its time in seconds, its pixels and a result per target."""

    number: int
    time: float
    frame: Frame
    results: list[Result]


def track(
    source: str | int | os.PathLike[str],
    *boxes: Sequence[float],
    tracker: str = "moth",
    start: int = 0,
    stop: int | None = None,
    fps: float = 30.0,
    **options: Any,
) -> Generator[Step, None, None]:
    """Follow each box from frame `start` of a video file, a folder of frames or a camera.

    The first step holds the boxes as given. A video that ends early raises `SotkitError` after
    its last good frame. `fps` dates a folder's frames, and `options` go to `sotkit.create`.
    """
    if not boxes:
        raise SotkitError("Give at least one box to track.")
    opened = open_source(source, fps)
    return follow(opened, lambda _: boxes, lambda: sotkit.create(tracker, **options), start, stop)


def follow(
    source: Source,
    choose_boxes: Callable[[Frame], Sequence[Sequence[float]]],
    new_tracker: Callable[[], sotkit.Tracker],
    start: int,
    stop: int | None,
) -> Generator[Step, None, None]:
    if start < 0 or (stop is not None and stop <= start):
        raise SotkitError(f"There are no frames from start {start} to before stop {stop}.")
    trackers = [new_tracker()]  # A mistyped name or option should not wait for a drawn box.
    with closing(read_ahead(source.shots(start, stop))) as shots:
        first = next(shots, None)
        if first is None:
            raise SotkitError(f"The source ends before frame {start}.")
        boxes = [as_first_box(box, first.frame) for box in choose_boxes(first.frame)]
        trackers += [new_tracker() for _ in boxes[1:]]
        for tracker, box in zip(trackers, boxes, strict=True):
            tracker.init(first.frame, box)
        yield Step(*first, [Result(box) for box in boxes])
        for shot in shots:
            yield Step(*shot, [tracker.update(shot.frame) for tracker in trackers])
