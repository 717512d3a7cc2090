"""How the inner loops are compiled."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

import numba
import numpy as np

from sotkit import Box, Tracker

Function = TypeVar("Function", bound=Callable)


def kernel(function: Function) -> Function:
    """Compile on first use, cached on disk, and free of the GIL so that threads run in parallel."""
    compiled: Any = numba.njit(function, nogil=True, fastmath=True, error_model="numpy")
    with suppress(RuntimeError):  # Raised if neither the package nor the home folder is writable.
        compiled.enable_caching()
    return compiled


def warm_up(tracker: Tracker) -> None:
    """Run a tracker on a toy scene, so that no real frame waits for a kernel to compile or load.

    The toolkits time every frame, and VOT's timeout starts after a tracker is built.
    """
    rng = np.random.default_rng(0)
    scene = rng.integers(256, size=(64, 64, 3), dtype=np.uint8)
    tracker.init(scene, Box(20.0, 20.0, 24.0, 24.0))
    for frame in (scene, np.roll(scene, 5, axis=0), np.zeros_like(scene)):
        tracker.update(frame)
