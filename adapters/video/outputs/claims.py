"""Making sure that an output costs no file of the user's, and belongs to one run."""

import os
import re
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from sotkit import SotkitError
from sotkit.files import replacing
from sotkit.provenance import digest

from ..step import Step

Writer = Callable[[Step], None]
FOLDER_MARK = ".sotkit"
_LABELS = re.compile(r"ground_?truth|(^|[_.-])gt($|[_.-])", re.IGNORECASE)
_NUMBER = r"(?:-?\d+\.(?:0|\d{0,2}[1-9])|nan)"
# How the files that sotkit writes begin.
_OWN = re.compile(
    rf'frame,time,target,x|\{{"frame": |(?:{_NUMBER},){{3}}{_NUMBER}\n|(?:[^,]+,){{7}}-1,-1,-1\n'
    r'|\{"info": \{"description": "sotkit"|<\?xml[^>]*>\n<!-- sotkit -->'
)


def is_own(path: Path) -> bool:
    """Whether sotkit wrote it, as far as a file can tell."""
    if path.is_dir():
        return (path / FOLDER_MARK).exists() or not any(path.iterdir())
    if not path.is_file() or not path.stat().st_size:
        return True
    with path.open(errors="replace") as file:
        return bool(_OWN.match(file.read(500))) and not _LABELS.search(path.stem)


@contextmanager
def claimed(path: Path, is_input: Callable[[Path], bool], replace_any: bool) -> Iterator[None]:
    if is_input(path):
        raise SotkitError(f"{path} is an input; choose another name for the output.")
    if not replace_any and not is_own(path):
        way_out = "" if path.is_dir() else ", or pass --force to replace it"
        raise SotkitError(
            f"{path} is not an earlier output of sotkit. Choose another name{way_out}."
        )
    path.parent.mkdir(parents=True, exist_ok=True)
    if not os.access(path if path.exists() else path.parent, os.W_OK):
        raise SotkitError(f"Cannot write {path}: permission denied.")
    name = f"sotkit-{digest([str(Path.home()), str(path.resolve())])}.lock"
    lock = FileLock(Path(tempfile.gettempdir(), name), timeout=0)
    try:
        lock.acquire()
    except Timeout:
        raise SotkitError(f"{path} is being written already, by this run or another.") from None
    try:
        for draft in path.parent.glob(".*.part"):  # A killed run's.
            if draft.name.rsplit(".", 2)[0] == f".{path.name}":
                draft.unlink()
        yield
    finally:
        lock.release()


@contextmanager
def kept(path: Path, writer: Callable[[Path], Any]) -> Iterator[Writer]:
    """For a file that is of no use until it is closed. It replaces an older one only then, and
    is kept whatever else ends the run."""
    ending = failure = None
    with replacing(path) as draft, writer(draft) as write:

        def guarded(step: Step) -> None:
            nonlocal failure
            try:
                write(step)
            except Exception as error:
                failure = error
                raise

        try:
            yield guarded
        except (Exception, KeyboardInterrupt, SystemExit) as error:
            if error is failure:
                raise
            ending = error
    if ending:
        raise ending
