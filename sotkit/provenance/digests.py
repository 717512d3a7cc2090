"""Short digests of values, files and folders."""

import functools
import hashlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ..errors import SotkitError


def digest(parts: Iterable[Any]) -> str:
    """Eight hex digits for some values. A file or folder counts by its content, wherever it is."""
    total = hashlib.sha256()
    for part in parts:
        total.update(f"{_content(part)!r}\n".encode())
    return total.hexdigest()[:8]


def _content(part: Any) -> Any:
    if isinstance(part, set | frozenset):
        return sorted(map(_content, part), key=repr)
    if type(part) in (list, tuple):
        return type(part)(map(_content, part))
    if isinstance(part, dict):
        return {key: _content(value) for key, value in part.items()}
    if not isinstance(part, Path):
        return part
    try:
        if part.is_dir():
            return {
                each.name: _content(each)
                for each in sorted(part.iterdir())
                if not each.name.startswith((".", "__pycache__"))
            }
        return _file_digest(part, *file_state(part)) if part.is_file() else part
    except OSError as error:
        raise SotkitError(f"Cannot read {error.filename}: {error.strerror}.") from None


def file_state(file: Path) -> tuple[int, ...]:
    """Changes whenever the file is written, even by a copy that keeps the date."""
    state = file.stat()
    return state.st_size, state.st_mtime_ns, state.st_ctime_ns


@functools.lru_cache(1024)
def _file_digest(file: Path, *_state: int) -> str:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()
