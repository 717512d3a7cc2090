"""How the inner loops are compiled."""

import pickle
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

import numba
import numpy as np
from numba.core.caching import FunctionCache, IndexDataCacheFile

from sotkit import Box, Tracker
from sotkit.fingerprint import digest

Function = TypeVar("Function", bound=Callable)
_UNUSABLE = (OSError, EOFError, pickle.UnpicklingError)


class _Cache(FunctionCache):
    """numba's cache, which must never stop a tracker or hand it the wrong code.

    numba numbers a function's files as they come, and writes its index first. After a race, a
    full disk or a kill, that index can name the code of another signature or an older release.
    Here each has files of its own.
    """

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        stamp = self._impl.locator.get_source_stamp()
        key = digest([numba.__version__, stamp, self._index_key(sig, target_context.codegen())])
        name = f"{self._impl.filename_base}-{key}"
        self._cache_file = IndexDataCacheFile(self.cache_path, name, stamp)
        try:
            return super().load_overload(sig, target_context)
        except _UNUSABLE:
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(*_UNUSABLE):
            super().save_overload(sig, data)


def kernel(function: Function) -> Function:
    """Compile on first use, cached on disk, and free of the GIL so that threads run in parallel."""
    compiled: Any = numba.njit(function, nogil=True, fastmath=True, error_model="numpy")
    with suppress(RuntimeError):  # Raised if neither the package nor the home folder is writable.
        compiled._cache = _Cache(function)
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
