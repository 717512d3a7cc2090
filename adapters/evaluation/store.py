"""An evaluation's folder. Finished jobs are kept whole or not at all, under a digest of all that
they depend on."""

import json
import zipfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from sotkit import SotkitError
from sotkit.datasets import Dataset, Sequence
from sotkit.files import printable, read_text, replacing, write_text
from sotkit.provenance import LateImports, digest, fingerprint

from .jobs import LATE_IMPORTS, Job

_MARKER = "runs/.sotkit"  # It names the data set.


def default_output(dataset: Dataset) -> Path:
    """evaluation/ and the data set's name, with more of its path if another has that name."""
    root = dataset.root
    name = printable(root.stem if root.is_file() else root.name)
    longer = f"{printable(root.parent.name)}-{name}"
    places = [
        Path("evaluation", each) for each in (name, longer, f"{longer}-{digest([str(root)])}")
    ]
    own = (each for each in places if _owner(each) == str(root))
    return next(own, None) or next((p for p in places if _is_free(p, dataset)), places[-1])


def _owner(output: Path) -> str | None:
    return json.loads(read_text(output / _MARKER) or '""') if (output / _MARKER).exists() else None


def _is_free(output: Path, dataset: Dataset) -> bool:
    """A folder whose data set has moved, or is not recorded, is known by its sequences."""
    if (owner := _owner(output)) and Path(owner).exists():
        return False
    with suppress(SotkitError, ValueError, KeyError):
        trackers = json.loads(read_text(output / "scores.json"))["trackers"].values()
        names = {name for each in trackers for name in each["sequences"]}
        return not names or any(each.name in names for each in dataset.sequences)
    return True


class Store:
    """A changed tracker or sequence gets a new digest; its old results stay, and are not scored."""

    def __init__(self, output: Path, root: Path) -> None:
        self._runs = output / "runs"
        if output.is_dir() and any(output.iterdir()) and not self._runs.is_dir():
            raise SotkitError(f"{output} holds other files. Choose a new folder with --output.")
        if self._runs.is_dir() and any(self._runs.iterdir()) and _owner(output) is None:
            raise SotkitError(f"{output} holds other files. Choose a new folder with --output.")
        if _owner(output) != str(root):
            write_text(output / _MARKER, json.dumps(str(root)))
        self._fingerprints: dict[str, str] = {}
        self._digests: dict[Sequence, str] = {}

    def has(self, job: Job) -> bool:
        try:
            with zipfile.ZipFile(self._path(job)) as archive:
                return LateImports.unchanged(archive.read(LATE_IMPORTS).decode())
        except (OSError, KeyError, zipfile.BadZipFile):
            return False

    def put(self, job: Job, archive: bytes) -> None:
        with replacing(self._path(job)) as draft:
            draft.write_bytes(archive)

    def lay_out(self, jobs: Iterable[Job], folder: Path) -> None:
        """Give `folder` these jobs' results, as the toolkit would have written them."""
        for job in jobs:
            with zipfile.ZipFile(self._path(job)) as archive:
                archive.extractall(folder, set(archive.namelist()) - {LATE_IMPORTS})

    def _path(self, job: Job) -> Path:
        sequence, variant = job.sequence, job.variant
        if sequence not in self._digests:
            self._digests[sequence] = sequence.digest()
        if variant.label not in self._fingerprints:
            self._fingerprints[variant.label] = fingerprint(variant.entry, variant.options)
        run = digest([job.protocol, job.shift, self._digests[sequence]])
        tracker = f"{job.key}-{self._fingerprints[variant.label]}"
        return self._runs / tracker / f"{sequence.name}-{run}.zip"
