"""SAM's memory bank for one target: frames that the user labelled, and some recent ones."""

from collections import deque

import numpy as np

from .model import POINTER_AGES

_ANCHORS, _POINTERS = 2, 15


class MemoryBank:
    """It holds the latest memory and up to `recent` - 1 older ones, `spacing` additions apart."""

    def __init__(self, recent: int, spacing: int) -> None:
        self._anchors: list[tuple[np.ndarray, np.ndarray, int]] = []
        self._recent: deque[np.ndarray] = deque(maxlen=recent)
        self._pointers: deque[np.ndarray] = deque(maxlen=_POINTERS)
        self._spacing, self._added = spacing, 0

    def anchor(self, memory: np.ndarray, pointer: np.ndarray) -> None:
        """A frame that the user labelled. The first stays; what led up to a correction goes."""
        self._anchors = [*self._anchors[: _ANCHORS - 1], (memory, pointer, self._added)]
        self._recent.clear()
        self._pointers.clear()

    def add(self, memory: np.ndarray, pointer: np.ndarray) -> None:
        if self._recent and self._added % self._spacing:
            self._recent.popleft()
        self._recent.appendleft(memory)
        self._pointers.appendleft(pointer)
        self._added += 1

    def as_inputs(self) -> tuple[np.ndarray, ...]:
        """What memory attention takes after the features."""
        anchors, pointers, added = zip(*self._anchors, strict=True)
        pointer_ages = [min(self._added - then + 1, POINTER_AGES - 1) for then in added]
        return (
            np.stack([*anchors, *self._recent]),
            np.array([*[0] * len(anchors), *range(1, len(self._recent) + 1)]),
            np.stack([*pointers, *self._pointers]),
            np.array([*pointer_ages, *range(1, len(self._pointers) + 1)]),
        )
