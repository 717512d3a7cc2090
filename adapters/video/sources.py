"""Where frames come from. Every source streams them, upright and in order."""

import itertools
import os
import queue
import threading
import time
from collections.abc import Generator
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import av
import cv2
from av.video.reformatter import VideoReformatter

from sotkit import Frame, SotkitError
from sotkit.images import image_files, read_image

_READ_AHEAD = 4
# Before version 19, PyAV refuses a file whose title is not UTF-8 unless it is told otherwise.
_ANY_METADATA: dict[str, Any] = (
    {"metadata_errors": "ignore"} if int(av.__version__.partition(".")[0]) < 19 else {}
)
_TURNS = {90: cv2.ROTATE_90_COUNTERCLOCKWISE, 180: cv2.ROTATE_180, 270: cv2.ROTATE_90_CLOCKWISE}


class Shot(NamedTuple):
    number: int
    time: float
    frame: Frame


Shots = Generator[Shot, None, None]


class Source(Protocol):
    files: list[Path]
    length: int | None
    fps: float

    def shots(self, start: int, stop: int | None) -> Shots: ...


def open_source(source: str | int | os.PathLike[str], fps: float) -> Source:
    path = Path(str(source))
    if isinstance(source, int) or (str(source).isdecimal() and not path.exists()):
        return Camera(int(str(source)), fps)
    if not path.exists():
        raise SotkitError(f"There is no file or folder {path}.")
    return Folder(path, fps) if path.is_dir() else VideoFile(path)


class Folder:
    def __init__(self, path: Path, fps: float) -> None:
        self.files = image_files(path)
        self.length: int | None = len(self.files)
        self.fps = fps
        if not self.files:
            raise SotkitError(f"{path} holds no images.")

    def shots(self, start: int, stop: int | None) -> Shots:
        for number, file in enumerate(self.files[start:stop], start):
            # Unlike a benchmark's frames, a user's photos are meant upright.
            yield Shot(number, number / self.fps, read_image(file, cv2.IMREAD_COLOR))


class Camera:
    def __init__(self, number: int, fps: float) -> None:
        self.files: list[Path] = []
        self.length: int | None = None
        self._number, self._capture = number, cv2.VideoCapture(number)
        if not self._capture.isOpened():
            raise SotkitError(f"Cannot open camera {number}.")
        self.fps = max(self._capture.get(cv2.CAP_PROP_FPS), 0) or fps

    def shots(self, start: int, stop: int | None) -> Shots:
        opened = time.monotonic()
        try:
            for number in itertools.islice(itertools.count(), stop):
                alive, frame = self._capture.read()
                if not alive:
                    raise SotkitError(f"Camera {self._number} stopped at frame {number}.")
                if number >= start:
                    yield Shot(number, time.monotonic() - opened, frame)
        finally:
            self._capture.release()


class VideoFile:
    def __init__(self, path: Path) -> None:
        self.files = [path]
        with self._open() as container:
            stream = container.streams.video[0]
            self.length = stream.frames or None
            self.fps = float(stream.average_rate or stream.guessed_rate or 30)
            # PyAV 14 gives the last frames, which drain from the decoder, no time base.
            self._tick = float(stream.time_base or 0)

    def _open(self) -> av.container.InputContainer:
        path = self.files[0]
        try:
            # An absolute path cannot be mistaken for one of FFmpeg's protocols.
            container = av.open(str(path.absolute()), **_ANY_METADATA)
        except av.FFmpegError as error:
            raise SotkitError(f"Cannot open {path} as a video: {error.strerror}.") from None
        if not container.streams.video:
            container.close()
            raise SotkitError(f"{path} has no video stream.")
        return container

    def shots(self, start: int, stop: int | None) -> Shots:
        converter, origin = VideoReformatter(), None
        for number, picture in enumerate(itertools.islice(self._pictures(), stop)):
            moment = number / self.fps if picture.pts is None else picture.pts * self._tick
            origin = moment if origin is None else origin
            if number >= start:
                frame: Frame = converter.reformat(picture, format="bgr24").to_ndarray()
                if (turn := _TURNS.get(picture.rotation % 360)) is not None:
                    frame = cv2.rotate(frame, turn)
                yield Shot(number, moment - origin, frame)

    def _pictures(self) -> Generator[av.VideoFrame, None, None]:
        """Every frame that can be decoded, and then an error if the file promised more."""
        with self._open() as container:
            stream = container.streams.video[0]
            stream.codec_context.thread_type = "AUTO"
            decoded = packets = 0
            reached, damage = 0.0, None
            try:
                for packet in container.demux():
                    if packet.pts is not None and packet.time_base:
                        end = (packet.pts + (packet.duration or 0)) * packet.time_base
                        reached = max(reached, float(end))
                    if packet.stream is not stream or not packet.size:
                        continue
                    if packet.is_corrupt:
                        damage = "is cut off or damaged"
                        break
                    packets += 1
                    for picture in stream.decode(packet):
                        decoded += 1
                        yield picture
            except av.FFmpegError as error:
                damage = f"is damaged ({error.strerror})"
            try:
                for picture in stream.decode(None):
                    decoded += 1
                    yield picture
            except av.FFmpegError as error:
                damage = f"is damaged ({error.strerror})"
            if stream.frames:  # AVI counts dropped frames too, so the time has to agree.
                short = packets < stream.frames and reached < (stream.frames - 0.5) / self.fps
            else:
                short = reached < (container.duration or 0) / av.time_base - max(0.25, 2 / self.fps)
            if damage or short:
                cause = damage or "is shorter than its header says"
                raise SotkitError(
                    f"{self.files[0]} ends early, after {decoded} frames: it {cause}."
                )


def read_ahead(shots: Shots) -> Shots:
    """The same shots, decoded on another thread while the last ones are tracked."""
    ready: queue.Queue[Shot | Exception | None] = queue.Queue(_READ_AHEAD)
    unwanted = threading.Event()

    def decode() -> None:
        try:
            for shot in shots:
                ready.put(shot)
                if unwanted.is_set():
                    return shots.close()
            ready.put(None)
        except Exception as error:
            ready.put(error)

    decoder = threading.Thread(target=decode, daemon=True)
    decoder.start()
    try:
        while (item := ready.get()) is not None:
            if isinstance(item, Exception):
                raise item
            yield item
    finally:
        unwanted.set()
        while not ready.empty():
            ready.get()
        decoder.join()
