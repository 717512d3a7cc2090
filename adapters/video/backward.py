"""Tracking back from each target's first keyframe, in bounded memory."""

import os
import pickle
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from typing import Any

from sotkit import Result, SotkitError

from ..targets import Targets
from .sources import Frames, VideoFrame

_CHUNK_BYTES = 200_000_000
_LONGEST_CHUNK = 250


class Backward:
    """Results for the frames before each target's start. They wait on a stack in a file."""

    def __init__(
        self,
        frames: Callable[[int, int], Frames],
        targets: Targets,
        starts: dict[str, tuple[int, Any]],
        start: int,
    ) -> None:
        self._stack = tempfile.TemporaryFile()  # noqa: SIM115
        waiting = {name: each for name, each in starts.items() if each[0] > start}
        end = max((number for number, _ in waiting.values()), default=start - 1)
        for number, _, frame in _in_reverse(frames, start, end + 1):
            given = {
                name: waiting.pop(name)[1] for name in [*waiting] if waiting[name][0] >= number
            }
            results = targets.step(frame, given)
            size = self._stack.write(
                pickle.dumps((number, {n: r for n, r in results.items() if n not in given}))
            )
            self._stack.write(size.to_bytes(8))
        targets.clear()

    def results(self, number: int) -> dict[str, Result]:
        """Ask for frames in rising order."""
        while (end := self._stack.tell()) > 0:
            self._stack.seek(-8, os.SEEK_CUR)
            top = self._stack.seek(end - 8 - int.from_bytes(self._stack.read(8)))
            stored, results = pickle.load(self._stack)
            self._stack.seek(end if stored > number else top)
            if stored >= number:
                return results if stored == number else {}
        return {}


def _in_reverse(
    frames: Callable[[int, int], Frames], start: int, stop: int
) -> Iterator[VideoFrame]:
    count = 1  # Until a frame's size is known.
    while stop > start:
        first, chunk = max(stop - count, start), []
        # The forward pass names any damage.
        with suppress(SotkitError), closing(frames(first, stop)) as some:
            for each in some:
                chunk.append(each)
        if chunk:
            count = min(max(_CHUNK_BYTES // chunk[0].frame.nbytes, 1), _LONGEST_CHUNK)
        elif count == 1:
            count = 16
        while chunk:
            yield chunk.pop()
        stop = first
