"""Where frames come from: files, folders, cameras, streams and Python's iterables."""

import os
import re
from pathlib import Path
from typing import Any

from sotkit import SotkitError

from .base import Frames, Source, VideoFrame
from .container import Container
from .images import PAGED_SUFFIXES, Arrays, Folder, Pages
from .live import Camera, open_url
from .read_ahead import read_ahead

__all__ = ["Frames", "Source", "VideoFrame", "open_source", "read_ahead"]


def open_source(source: Any, fps: float | None = None) -> Source:
    """`fps` takes the place of the source's own rate."""
    if not isinstance(source, str | int | os.PathLike):
        return Arrays(source, fps)
    path = Path(text := str(source))
    if re.match(r"[A-Za-z][\w+]+://", text):
        return open_url(text, fps)
    if text == "-":
        return Container("pipe:0", "standard input", fps)
    if isinstance(source, int) or (text.isdecimal() and not path.exists()):
        return Camera(int(text), fps)
    if not path.exists():
        # It may be a mistyped URL with a password.
        raise SotkitError(f"There is no file or folder {re.sub(r'[^/]*:.*@', '***@', text)}.")
    if path.is_dir():
        return Folder(path, fps)
    if path.suffix.lower() in PAGED_SUFFIXES:
        return Pages(path, fps)
    # An absolute path cannot be mistaken for one of FFmpeg's protocols.
    return Container(str(path.absolute()), text, fps, path)
