"""Finished jobs, kept whole or not at all under a digest of all that they depend on."""

import functools
import shutil
import zipfile
from collections.abc import Iterable
from pathlib import Path

from sotkit import SotkitError
from sotkit.files import replacing
from sotkit.fingerprint import digest, fingerprint
from sotkit.registry import find

from .jobs import Job


class Store:
    """A changed tracker or sequence gets a new digest; its old results stay, and are not scored."""

    def __init__(self, output: Path) -> None:
        self._root = output / "runs"
        if output.is_dir() and any(output.iterdir()) and not (self._root / ".sotkit").exists():
            raise SotkitError(f"{output} holds other files. Choose a new folder with --output.")
        self._root.mkdir(parents=True, exist_ok=True)
        (self._root / ".sotkit").touch()
        self._fingerprint = functools.cache(lambda *entry: fingerprint(find(*entry)))
        self._digests: dict[str, str] = {}

    def has(self, job: Job) -> bool:
        return zipfile.is_zipfile(self._path(job))

    def put(self, job: Job, archive: bytes) -> None:
        with replacing(self._path(job)) as draft:
            draft.write_bytes(archive)

    def lay_out(self, jobs: Iterable[Job], folder: Path) -> None:
        """Make `folder` hold just these jobs' results, as the toolkit would have written them."""
        shutil.rmtree(folder, ignore_errors=True)
        for job in jobs:
            with zipfile.ZipFile(self._path(job)) as archive:
                archive.extractall(folder)

    def _path(self, job: Job) -> Path:
        sequence = job.sequence
        if sequence.name not in self._digests:
            states = (frame.stat() for frame in sequence.frames if frame.exists())
            frames = [(state.st_size, state.st_mtime_ns) for state in states]
            self._digests[sequence.name] = digest([job.format, sequence.regions, frames])
        tracker = f"{job.tracker}-{self._fingerprint(job.tracker, job.registry)}"
        return self._root / tracker / f"{sequence.name}-{self._digests[sequence.name]}.zip"
