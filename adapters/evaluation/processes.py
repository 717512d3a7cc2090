"""Running jobs in other processes, here or on a cluster, so that a crash costs only its own job.

multiprocessing would import the caller's script again in each of them.
"""

import faulthandler
import os
import pickle
import queue
import signal
import subprocess
import sys
import tempfile
import threading
import traceback
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress

from sotkit import SotkitError

from .jobs import Failure, Job, perform

Finished = tuple[Job, bytes | Failure]
_LOG_TAIL = 6000


class _Worker:
    def __init__(self) -> None:
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", f"from {__name__} import work; work()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
        )
        self.alive = True

    def perform(self, job: Job) -> bytes | Failure:
        assert self._process.stdin and self._process.stdout
        start = self._log.seek(0, os.SEEK_END)
        with suppress(EOFError, OSError, pickle.UnpicklingError):
            self._process.stdin.write(pickle.dumps(job))
            self._process.stdin.flush()
            return pickle.load(self._process.stdout)
        self.alive, code = False, self._process.wait()
        self._log.seek(max(self._log.seek(0, os.SEEK_END) - _LOG_TAIL, start))
        said = self._log.read().decode(errors="replace")
        if "Timeout (" in said:
            cause = f"it hung for {job.timeout:g} s, which --timeout can raise"
            return Failure(cause, said[said.rindex("Timeout (") :], hung=True)
        return Failure(f"its process crashed with code {code}", said)

    def end(self) -> None:
        with suppress(OSError, subprocess.TimeoutExpired):
            self._process.stdin.close()  # type: ignore[union-attr]
            self._process.wait(5)
        self._process.kill()


def work() -> None:
    """A worker ends at once and in silence on Ctrl-C, and does not outlive a killed parent."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    faulthandler.enable()
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # What a plugin prints must not reach the replies.
    jobs: queue.SimpleQueue[Job | None] = queue.SimpleQueue()
    idle = threading.Lock()

    def listen() -> None:
        try:
            with suppress(EOFError):
                while True:
                    jobs.put(pickle.load(requests))
        except Exception:  # As when the parent dies in the middle of a request.
            traceback.print_exc()
        jobs.put(None)
        if not idle.acquire(timeout=0.2):
            os._exit(1)

    threading.Thread(target=listen, daemon=True).start()
    while job := jobs.get():
        with idle:
            replies.write(pickle.dumps(perform(job)))
            replies.flush()


def run_here(jobs: list[Job], count: int) -> Iterator[Finished]:
    own, workers, hung = threading.local(), list[_Worker](), set()

    def delegate(job: Job) -> Finished:
        if job.variant.label in hung:  # Each further sequence would cost another timeout.
            return job, Failure("not run, as the tracker hung on another sequence")
        if not getattr(own, "worker", None) or not own.worker.alive:
            own.worker = _Worker()
            workers.append(own.worker)
        if isinstance(result := own.worker.perform(job), Failure) and result.hung:
            hung.add(job.variant.label)
        return job, result

    threads = ThreadPoolExecutor(count)
    try:
        for future in as_completed([threads.submit(delegate, job) for job in jobs]):
            yield future.result()
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
        for worker in workers:
            worker.end()


def run_on_cluster(jobs: list[Job], address: str) -> Iterator[Finished]:
    from distributed import Client, KilledWorker
    from distributed import as_completed as as_delivered

    try:
        client = Client(address, timeout=10)
    except (OSError, ValueError) as error:
        raise SotkitError(f"Cannot reach a Dask scheduler at {address}: {error}") from None
    with client:
        futures = {client.submit(perform_apart, pickle.dumps(job), pure=False): job for job in jobs}
        for future in as_delivered(futures):
            try:
                yield futures[future], future.result()
            except KilledWorker:
                yield futures[future], Failure("its workers kept dying")


def perform_apart(job: bytes) -> bytes | Failure:
    """A cluster's worker lives on, with the code that it imported before a plugin was edited."""
    ((_, result),) = run_here([pickle.loads(job)], 1)
    return result
