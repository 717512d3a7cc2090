"""Short digests that tell whether stored results still belong to a tracker."""

import hashlib
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from .errors import SotkitError
from .registry import Entry, plugin_entries


def digest(parts: Iterable[Any]) -> str:
    """Eight hex digits for some values. A file counts by its content, wherever it lies."""
    total = hashlib.sha256()
    for part in parts:
        if isinstance(part, Path) and part.is_file():
            try:
                with part.open("rb") as file:
                    part = hashlib.file_digest(file, "sha256").hexdigest()
            except OSError as error:
                raise SotkitError(f"Cannot read {part}: {error.strerror}.") from None
        total.update(f"{sorted(part) if isinstance(part, set | frozenset) else part!r}\n".encode())
    return total.hexdigest()[:8]


def _settings(entry: Entry, overrides: Mapping[str, Any] | None) -> str:
    return digest([entry.plugin, *(part for pair in entry.options(overrides) for part in pair)])


def label(entry: Entry, overrides: Mapping[str, Any] | None = None) -> str:
    """The name, with a digest of the options and their files unless all are the defaults."""
    settings = _settings(entry, overrides)
    if entry.file is None and settings == _settings(plugin_entries()[entry.plugin], None):
        return entry.name
    return f"{entry.name}-{settings}"


def fingerprint(entry: Entry, overrides: Mapping[str, Any] | None = None) -> str:
    """Changes with a tracker's options, the files that they name, and its package's code."""
    top, *rest = entry.tracker_class().__module__.split(".")
    # The built-in trackers' package is installed inside ours.
    package = sys.modules[f"{top}.{rest[0]}" if top == "sotkit" else top]
    folders = map(Path, getattr(package, "__path__", ()))
    code = sorted(file for folder in folders for file in folder.rglob("*.py"))
    return digest([_settings(entry, overrides), *(code or [Path(package.__file__ or "")])])
