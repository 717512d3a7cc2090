"""Sources that do not wait: cameras and streams."""

import itertools
import logging
import re
import time
from contextlib import closing

import cv2

from sotkit import SotkitError

from .base import DEFAULT_FPS, Frames, Source, VideoFrame
from .container import Container

_SCHEMES = ("rtsp", "rtsps", "rtmp", "rtmps", "http", "https", "udp", "tcp", "srt")
_RETRY_DELAYS = (0.2, 0.5, 1, 2, 4)
_log = logging.getLogger("sotkit")


def open_url(url: str, fps: float | None) -> Source:
    scheme, _, rest = url.partition("://")
    # A password stands before an @, or among the parameters that end a camera's path.
    name = f"{scheme}://{re.split(r'[?#&;=]', rest.rpartition('@')[2])[0]}"
    if scheme.lower() not in _SCHEMES:
        raise SotkitError(f"Cannot open {name}. A URL must start with {', '.join(_SCHEMES)}.")
    first = Container(url := f"{scheme.lower()}://{rest}", name, fps)
    return first if first.is_finite else Stream(url, first, fps)


class Stream(Source):
    """After a break it connects again. Numbers and times then go on by the clock."""

    live = True

    def __init__(self, url: str, first: Container, fps: float | None) -> None:
        self._url, self._first, self._given_fps = url, first, fps
        self.name, self.fps = first.name, first.fps

    def frames(self, start: int, stop: int | None) -> Frames:
        connection: Container | None = self._first
        last, seen, size = VideoFrame(-1, -1 / self.fps, None), time.monotonic(), None
        delays, trouble = iter(_RETRY_DELAYS), None
        while True:
            base = None
            try:
                connection = connection or Container(self._url, self.name, self._given_fps)
                with closing(connection.frames(0, None)) as frames:
                    for number, moment, frame in frames:
                        if base is None:
                            missed = (
                                max(round((time.monotonic() - seen) * self.fps), 1) if size else 1
                            )
                            base = last.number + missed, last.time + missed / self.fps
                            delays, size = iter(_RETRY_DELAYS), size or frame.shape[:2]
                        last, seen = (
                            VideoFrame(base[0] + number, base[1] + moment, frame),
                            time.monotonic(),
                        )
                        if stop is not None and last.number >= stop:
                            return
                        if last.number >= start:
                            yield last
                trouble = None
            except SotkitError as error:
                trouble = error if connection else trouble
            if (delay := next(delays, None)) is None:
                break
            if connection:
                _log.warning(
                    "%s broke off after frame %d. Connecting again.", self.name, last.number
                )
            connection = None
            time.sleep(delay)
        if trouble:  # Without any, the server ended the stream in good order.
            raise SotkitError(f"{trouble} It did not come back.")


class Camera(Source):
    live = True

    def __init__(self, number: int, fps: float | None) -> None:
        self.name, self._capture = f"camera {number}", cv2.VideoCapture(number)
        if not self._capture.isOpened():
            raise SotkitError(f"Cannot open camera {number}.")
        self.fps = fps or max(self._capture.get(cv2.CAP_PROP_FPS), 0) or DEFAULT_FPS

    def frames(self, start: int, stop: int | None) -> Frames:
        opened = time.monotonic()
        try:
            for number in itertools.islice(itertools.count(), stop):
                alive, frame = self._capture.read()
                if not alive:
                    raise SotkitError(f"The {self.name} stopped at frame {number}.")
                if number >= start:
                    yield VideoFrame(number, time.monotonic() - opened, frame)
        finally:
            self._capture.release()
