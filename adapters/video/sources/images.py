"""Frames that are images: a folder of them, the pages of one file, or arrays from Python."""

import itertools
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from sotkit import SotkitError
from sotkit.frames import from_pil
from sotkit.images import IMAGE_SUFFIXES, image_files, image_header, read_frame

from .base import DEFAULT_FPS, Frames, Source, VideoFrame, spans_text

PAGED_SUFFIXES = (".gif", ".tif", ".tiff", ".webp", ".png", ".apng")


class Folder(Source):
    rewinds = True

    def __init__(self, path: Path, fps: float | None) -> None:
        self._files = image_files(path)
        self.name, self.length, self.fps = str(path), len(self._files), fps or DEFAULT_FPS
        if not self._files:
            raise SotkitError(f"{path} holds no images.")
        with image_header(self._files[0]) as first:
            if first.format == "TIFF" and first.is_animated:
                raise SotkitError(f"{self._files[0]} is a stack of frames. Name it as the source.")

    def frames(self, start: int, stop: int | None) -> Frames:
        skipped, cause = [], None
        for number in range(len(self._files))[start:stop]:
            try:
                with image_header(self._files[number]):  # It refuses a huge image before decoding.
                    frame = read_frame(self._files[number])
            except SotkitError as error:
                if number == start:
                    raise
                skipped.append((number, number))
                cause = cause or error
            else:
                yield VideoFrame(number, number / self.fps, frame)
        if skipped:
            raise SotkitError(f"Frames {spans_text(skipped)} were skipped. {cause}")

    def holds(self, file: Path) -> bool:
        inside = file.resolve().parent == self._files.folder.resolve()
        return inside and file.suffix[1:].lower() in IMAGE_SUFFIXES

    def image_name(self, number: int) -> str:
        return self._files.names[number]


class Pages(Source):
    """A stack of TIFF pages, or an animated GIF, WebP or PNG."""

    rewinds = True

    def __init__(self, path: Path, fps: float | None) -> None:
        self._path, self.name = path, str(path)
        with image_header(path) as image:
            image.load()
            self.length, milliseconds = getattr(image, "n_frames", 1), _duration(image)
        self._timed = bool(milliseconds) and not fps
        self.fps = fps or (1000 / milliseconds if milliseconds else DEFAULT_FPS)

    def frames(self, start: int, stop: int | None) -> Frames:
        from PIL import ImageOps

        with image_header(self._path) as image:
            time = 0.0
            for number in range(self.length or 0)[0 if self._timed else start : stop]:
                image.seek(number)
                frame = from_pil(ImageOps.exif_transpose(image))
                if number >= start:
                    yield VideoFrame(number, time if self._timed else number / self.fps, frame)
                time += _duration(image) / 1000

    def holds(self, file: Path) -> bool:
        return file.exists() and file.samefile(self._path)


def _duration(image: Any) -> float:
    """In milliseconds. Browsers show a GIF's frames without one for a tenth of a second."""
    return image.info.get("duration") or 100 * (image.format == "GIF")


class Arrays(Source):
    def __init__(self, frames: Iterable[Any], fps: float | None) -> None:
        if not isinstance(frames, Iterable):
            raise SotkitError(f"A source must be a name or an iterable of frames, not {frames!r}.")
        self._frames: Any = frames
        self.fps, self.rewinds = (
            fps or DEFAULT_FPS,
            hasattr(frames, "__getitem__") and hasattr(frames, "__len__"),
        )

    def frames(self, start: int, stop: int | None) -> Frames:
        if self.rewinds:
            numbered: Any = ((n, self._frames[n]) for n in range(len(self._frames))[start:stop])
        else:
            numbered = itertools.islice(enumerate(self._frames), start, stop)
        for number, frame in numbered:
            yield VideoFrame(number, number / self.fps, frame)
