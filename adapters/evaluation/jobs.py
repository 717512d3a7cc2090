"""A job is one run of one tracker on one sequence."""

import dataclasses
import faulthandler
import functools
import io
import itertools
import math
import os
import tempfile
import time
import traceback
import zipfile
from pathlib import Path
from typing import Any, NamedTuple

import sotkit
from sotkit import Box, Mask, Polygon, Region, Result, SotkitError
from sotkit.datasets import Sequence
from sotkit.errors import describe
from sotkit.provenance import LateImports
from sotkit.regions import as_region

from .protocols import benchmark_for
from .variants import Variant, key_of

#: Shifts of the first box in pixels, nearest first.
SHIFTS = sorted(itertools.product(range(-2, 3), range(-2, 3)), key=lambda s: math.hypot(*s))
LATE_IMPORTS = "imports.json"
_LOADING_TIMEOUTS = 30  # Loading may download and convert a model.


@dataclasses.dataclass(frozen=True, eq=False)
class Job:
    protocol: str
    variant: Variant
    sequence: Sequence
    run: int
    shift: tuple[int, int]
    timeout: float

    @property
    def key(self) -> str:
        return key_of(self.variant.label) + (f"_run{self.run + 1}" if self.run else "")


class Failure(NamedTuple):
    cause: str
    trace: str = ""
    hung: bool = False


class _Watchdog:
    """Ends the process, with every thread's traceback, unless it hears of progress in time."""

    def __init__(self) -> None:
        self._armed = 0.0

    def __enter__(self) -> None:
        """Nothing is armed until a tracker loads."""

    def __exit__(self, *_: Any) -> None:
        faulthandler.cancel_dump_traceback_later()

    def allow(self, seconds: float, at_once: bool = False) -> None:
        if at_once or time.monotonic() > self._armed + 0.5:  # Arming starts a thread.
            self._armed = time.monotonic()
            faulthandler.dump_traceback_later(seconds + 0.5, exit=True, file=2)


_watchdog = _Watchdog()
_late_imports = functools.cache(LateImports)


class _Watched:
    """A job's tracker. It starts on a shifted region, and keeps its confidence and `lost`."""

    def __init__(self, job: Job) -> None:
        self._job, variant = job, job.variant
        _watchdog.allow(_LOADING_TIMEOUTS * job.timeout, at_once=True)
        self._tracker = sotkit.create(variant.tracker, registry=variant.registry, **variant.options)
        _watchdog.allow(job.timeout, at_once=True)
        self.plugin, self.verdicts = self._tracker.plugin, [(1.0, False)]

    def init(self, frame: Any, region: Any) -> Result:
        return self._tracker.init(frame, _moved(as_region(region), *self._job.shift))

    def update(self, frame: Any) -> Result:
        result = self._tracker.update(frame)
        _watchdog.allow(self._job.timeout)
        self.verdicts.append((result.confidence, result.lost))
        return result


def _moved(region: Region, dx: int, dy: int) -> Region:
    if isinstance(region, Box):
        return region.moved(dx, dy)
    if isinstance(region, Mask):
        return Mask(region.patch, region.x + dx, region.y + dy)
    return Polygon((x + dx, y + dy) for x, y in region.points)


def perform(job: Job) -> bytes | Failure:
    """The job's result files as a zip, or why it failed."""
    import cv2
    from threadpoolctl import threadpool_limits

    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")  # Jobs are the parallelism.
    cv2.setNumThreads(1)
    packed, late_imports = io.BytesIO(), _late_imports()
    try:
        with tempfile.TemporaryDirectory() as scratch, threadpool_limits(1):
            folder = Path(scratch)
            with _watchdog:
                benchmark_for(job.protocol).run(
                    lambda: _Watched(job), job.key, job.sequence, folder
                )
            with zipfile.ZipFile(packed, "w") as archive:
                for file in (*folder.glob("results/**/*"), *folder.glob("confidence/**/*")):
                    archive.write(file, file.relative_to(folder))
                archive.writestr(LATE_IMPORTS, late_imports.record(job.variant.entry))
    except (SotkitError, OSError) as error:
        return Failure(describe(error))
    except (Exception, SystemExit) as error:
        return Failure(describe(error), traceback.format_exc())
    return packed.getvalue()
