"""The one answer to "are these results still this tracker's, on this data?"

A fingerprint covers a tracker's options, the files and folders that they name, its modules and the
files that those name, and the versions of the libraries that they import.
"""

import json
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from ..registry import Entry
from .digests import digest
from .modules import code_of, loaded_sources

__all__ = ["LateImports", "digest", "files_digest", "fingerprint"]

# Every frame and result passes through these.
_CORE = ("sotkit.checks", "sotkit.images")


def fingerprint(entry: Entry, overrides: Mapping[str, Any] | None = None) -> str:
    modules = [each.__module__ for each in entry.tracker_class().__mro__]
    return digest([entry.plugin, dict(entry.options(overrides)), code_of([*modules, *_CORE])])


def files_digest(folder: Path, names: Iterable[str], dated: bool = True) -> str:
    """For frames, which are too many to read: their sizes, and their dates if `dated`."""
    states, prefix = [], f"{folder}{os.sep}"
    for name in names:
        try:
            state = os.stat(prefix + name)  # noqa: PTH116  A Path would double the time.
        except OSError:  # Reading the frame names what is wrong with it.
            continue
        states.append(state.st_size + dated * state.st_mtime_ns)
    return digest([repr(states)])


class LateImports:
    """Source files that trackers import by name as they run, which no reading of code reveals.

    Make one before a process creates a tracker, and store its `record` beside the results.
    """

    def __init__(self) -> None:
        self._before = loaded_sources()
        self._files: set[str] = set()

    def record(self, entry: Entry) -> str:
        known = code_of([entry.tracker_class().__module__]).values()
        now = loaded_sources()
        self._files |= now - self._before - set(map(str, known))
        self._before = now
        return json.dumps({file: digest([Path(file)]) for file in sorted(self._files)})

    @staticmethod
    def unchanged(record: str) -> bool:
        stored = json.loads(record or "{}")
        return all(digest([Path(file)]) == value for file, value in stored.items())
