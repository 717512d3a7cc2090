"""How the inner loops are compiled, and where the compiled code is kept.

numba's own cache misses a constant that changes in another file, and a race, a kill or a full disk
can make its index name the wrong code. So each process gives numba a private folder, filled from
one archive that is replaced whole and is named after all the sources.
"""

import gc
import logging
import os
import shutil
import tempfile
import threading
import zipfile
import zlib
from collections.abc import Callable, Hashable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

import numba
import numpy as np
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

from sotkit import Box, SotkitError, Tracker
from sotkit.files import cache_folder, replacing
from sotkit.provenance import digest

Function = TypeVar("Function", bound=Callable)

MOST_IN_PARALLEL = 3  # Python, which threads take turns at, is up to a third of a filter's update.
_SETTINGS: dict[str, Any] = {"fastmath": True, "error_model": "numpy", "no_cfunc_wrapper": True}
# A call that stays a call is bound to whichever copy loads first, and the copies round differently.
_SETTINGS["forceinline"] = True
_ROOM_NEEDED, _LARGE_BLOCK = 4_000_000, 16_000_000
_KEPT_ARCHIVES = 8
_SOURCES = [Path(__file__).parent, Path(__file__).parent.parent / "components"]
_compiled: list[Any] = []
_warm: set[Hashable] = set()
_scratch: list[tempfile.TemporaryDirectory] = []
_lock = threading.RLock()


def jit(function: Function) -> Function:
    """Compile on first use, free of the GIL so that threads run in parallel. See turns.py."""
    _compiled.append(numba.njit(function, nogil=True, **_SETTINGS))
    return _compiled[-1]


def brief(function: Function) -> Function:
    """The same for a call of some microseconds. It keeps the GIL, which takes longer to pass on."""
    _compiled.append(numba.njit(function, **_SETTINGS))
    return _compiled[-1]


def inner(function: Function) -> Function:
    """Compiled as part of the compiled code that calls it. Python calls it as it stands."""
    return numba.extending.register_jitable(**_SETTINGS)(function)


def warm_up(tracker: Tracker) -> None:
    """Run a tracker on a toy scene, so that no real frame waits for code to compile or load.

    The toolkits time every frame, and VOT's timeout starts after a tracker is built.
    """

    def exercise() -> None:
        scene = np.random.default_rng(0).integers(256, size=(64, 64, 3), dtype=np.uint8)
        tracker.init(scene, Box(20.0, 20.0, 24.0, 24.0))
        for frame in (scene, np.roll(scene, 5, axis=0), np.zeros_like(scene)):
            tracker.update(frame)

    compile_once((type(tracker), tracker.options), exercise)


def compile_once(key: Hashable, exercise: Callable[[], None]) -> None:
    """Compile or load all that `exercise` calls, unless this process has done so for `key`."""
    with _lock:
        if key not in _warm:
            # Until glibc has freed a block this large, it hands each update's arrays back to the
            # system, and their pages fault in again. That costs a sixth of an update.
            np.empty(_LARGE_BLOCK, np.uint8)
            with _private_cache(), _without_collections():
                exercise()
            _warm.add(key)


@contextmanager
def _without_collections() -> Iterator[None]:
    """The compiler makes many objects and little garbage. Looking for it takes a sixth longer."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


@contextmanager
def _private_cache() -> Iterator[None]:
    name = f"compiled-{digest([numba.__version__, str(_SOURCES[0]), *_SOURCES])}.zip"
    archive = Path(os.environ.get("NUMBA_CACHE_DIR") or cache_folder(), name)
    with ExitStack() as stack:
        with suppress(OSError):  # Without room for a cache, code is compiled at every start.
            stack.enter_context(_unpacked(archive))
        yield


@contextmanager
def _unpacked(archive: Path) -> Iterator[None]:
    if not _scratch:  # It lasts until the exit, as numba also saves what it compiles later.
        _scratch.append(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
    folder = Path(_scratch[0].name)
    try:
        folder.mkdir(0o700, exist_ok=True)
        with tempfile.TemporaryFile(dir=folder) as probe:
            probe.write(bytes(_ROOM_NEEDED))
        try:
            shutil.unpack_archive(archive, folder)
        except (OSError, zipfile.BadZipFile, zlib.error, EOFError):
            shutil.rmtree(folder)
            if not _warm:
                logging.getLogger("sotkit").warning("Compiling the trackers' inner loops, once.")
        _cache_in(folder)
        before = _dates(folder)
        yield
        if (after := _dates(folder)) != before:
            with suppress(SotkitError), replacing(archive) as draft:
                _pack(folder, list(after), draft)
            with suppress(OSError):  # Every upgrade or edit makes an archive of its own.
                by_age = sorted(archive.parent.glob("compiled-*.zip"), key=os.path.getmtime)
                for each in by_age[:-_KEPT_ARCHIVES]:
                    each.unlink()
    finally:
        shutil.rmtree(folder, ignore_errors=True)
        with suppress(OSError):
            folder.mkdir(0o700)


class _QuickCache(FunctionCache):
    """numba would import its whole compiler, and SciPy, to load code that is compiled already."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        rtsys.initialize(target_context)
        return self._load_overload(sig, target_context)


def _cache_in(folder: Path) -> None:
    config: Any = numba.config
    usual, config.CACHE_DIR = config.CACHE_DIR, str(folder)
    try:
        for function in _compiled:
            function._cache = _QuickCache(function.py_func)
    finally:
        config.CACHE_DIR = usual


def _dates(folder: Path) -> dict[Path, int]:
    return {file: file.stat().st_mtime_ns for file in folder.rglob("*.nb?")}


def _pack(folder: Path, files: list[Path], archive: Path) -> None:
    with zipfile.ZipFile(archive, "w") as packed:
        for file in files:
            packed.write(file, file.relative_to(folder))
