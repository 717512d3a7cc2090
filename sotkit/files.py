"""Reading the text that users write, and writing files that are whole or absent."""

import os
import re
import tomllib
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from .errors import SotkitError

VIDEO_SUFFIXES: tuple[str, ...] = (".avi", ".m4v", ".mkv", ".mov", ".mp4", ".webm", ".wmv")
VIDEO_SUFFIXES += (".mpeg", ".mpg", ".mts", ".ts")
WINDOWS_PATHS = "Write Windows paths with / or in 'single quotes'."


def cache_folder() -> Path:
    import platformdirs

    return platformdirs.user_cache_path("sotkit")


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object[: error.start].count(b"\n") + 1
        raise SotkitError(f"{path}, line {line}: not UTF-8 text. Save it as UTF-8.") from None
    except OSError as error:
        raise SotkitError(f"Cannot read {path}: {error.strerror}.") from None


def read_toml(path: Path) -> dict[str, Any]:
    text = read_text(path)
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        hint = f" {WINDOWS_PATHS}" if "\\" in text else ""
        raise SotkitError(f"{path}: {error}.{hint}") from None


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """A failed write does not say which file it was; this does."""
    try:
        yield
    except OSError as error:
        raise SotkitError(f"Cannot write {path}: {error.strerror or error}.") from error


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a path to write, which takes the place of `path` only once it is complete."""
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.part")
    try:
        with writing(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            yield draft
            with draft.open("rb+") as written:
                os.fsync(written.fileno())
            draft.replace(path)
    finally:
        if draft.exists():
            draft.unlink()


def write_text(path: Path, text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8", errors="replace")


def printable(name: str) -> str:
    """A file's name as valid text. Bytes of another encoding become escapes such as xE9."""
    return re.sub("[\udc80-\udcff]", lambda byte: f"x{ord(byte[0]) & 255:02X}", name)
