"""A job is one tracker on one sequence. Jobs run in other processes, here or on a cluster."""

import dataclasses
import io
import multiprocessing
import os
import queue
import signal
import tempfile
import threading
import zipfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path

from sotkit import SotkitError
from sotkit.errors import describe

from ..datasets import Sequence
from .runners import runner_for


@dataclasses.dataclass(frozen=True)
class Job:
    format: str
    tracker: str
    registry: Path | None
    sequence: Sequence


#: A job with its result files as a zip, or with why it failed.
Finished = tuple[Job, bytes | str]


def perform(job: Job) -> bytes | str:
    import cv2
    from threadpoolctl import threadpool_limits

    # Jobs are the parallelism. The variables reach the trackers that VOT launches.
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", OPENCV_FOR_THREADS_NUM="1")
    cv2.setNumThreads(1)
    packed = io.BytesIO()
    try:
        with tempfile.TemporaryDirectory() as scratch, threadpool_limits(1):
            runner_for(job.format).run(job.tracker, job.registry, job.sequence, Path(scratch))
            with zipfile.ZipFile(packed, "w") as archive:
                for file in Path(scratch, "results").rglob("*"):
                    archive.write(file, file.relative_to(scratch))
    except (Exception, SystemExit) as error:
        return describe(error)
    return packed.getvalue()


def run_here(jobs: list[Job], count: int) -> Iterator[Finished]:
    """Each process has a pool to itself, so that one which crashes takes only its own job."""
    idle: queue.SimpleQueue[ProcessPoolExecutor] = queue.SimpleQueue()
    for _ in range(count):
        idle.put(_new_process())

    def delegate(job: Job) -> Finished:
        process = idle.get()
        try:
            return job, process.submit(perform, job).result()
        except BrokenProcessPool:
            process = _new_process()
            return job, "its process crashed"
        finally:
            idle.put(process)

    threads = ThreadPoolExecutor(count)
    try:
        for future in as_completed([threads.submit(delegate, job) for job in jobs]):
            yield future.result()
    finally:
        threads.shutdown(cancel_futures=True)
        while not idle.empty():
            idle.get().shutdown(wait=False)


def _new_process() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _end_with_parent)


def _end_with_parent() -> None:
    """A worker ends at once and in silence on Ctrl-C, and does not outlive a killed parent."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_DFL)
    threading.Thread(target=watch, daemon=True).start()


def run_on_cluster(jobs: list[Job], address: str) -> Iterator[Finished]:
    from distributed import Client, KilledWorker
    from distributed import as_completed as as_delivered

    try:
        client = Client(address, timeout=10)
    except (OSError, ValueError) as error:
        raise SotkitError(f"Cannot reach a Dask scheduler at {address}: {error}") from None
    with client:
        futures = {client.submit(perform, job, pure=False): job for job in jobs}
        for future in as_delivered(futures):
            try:
                yield futures[future], future.result()
            except KilledWorker:
                yield futures[future], "its process crashed"
