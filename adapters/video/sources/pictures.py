"""From a decoder's pictures to arrays as a player would show them."""

import threading
from typing import Any

import av
import cv2
import numpy as np
from av.sidedata.sidedata import Type
from av.video.reformatter import VideoReformatter

from sotkit.frames import LazyFrame, Part, check_size

_BLOCK = 64
_NARROW = 100  # Levels of 255. A deep picture that spans fewer is a sensor's raw readings.


class PictureConverter:
    """All pictures get the size and the turn of the `first`."""

    def __init__(self, first: av.VideoFrame) -> None:
        check_size(first.width, first.height)
        self._size, self._reformatter = (first.width, first.height), VideoReformatter()
        self._format, self.sideways, self._flip = "bgr24", False, None
        self._lock = threading.Lock()
        if first.format.components[0].bits > 8:
            if len(first.format.components) == 1:
                self._format = "grayf32le" if "f32" in first.format.name else "gray16le"
            elif np.ptp(self(first)) < _NARROW:
                self._format = "bgr48le"
        # The display matrix takes (x, y) to (a x + c y, b x + d y). It can mirror as well as turn.
        if matrix := first.side_data.get(Type.DISPLAYMATRIX):
            a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
            self.sideways = abs(b) > abs(a)
            mirrored = (c < 0, b < 0) if self.sideways else (a < 0, d < 0)
            self._flip = {(True, False): 1, (False, True): 0, (True, True): -1}.get(mirrored)

    def __call__(self, picture: av.VideoFrame) -> np.ndarray:
        frame: np.ndarray = self._reformatter.reformat(
            picture, *self._size, self._format
        ).to_ndarray()
        frame = cv2.transpose(frame) if self.sideways else frame
        return frame if self._flip is None else cv2.flip(frame, self._flip)

    def lazily(self, picture: av.VideoFrame) -> "np.ndarray | LazyFrame":
        """Converting a large picture whole takes longer than tracking a target in it."""
        width, height = size = picture.width, picture.height
        upright = (
            picture.planes[0].line_size > 0
            and size == self._size
            and not self.sideways
            and self._flip is None
        )
        usual = picture.format.name in ("yuv420p", "yuvj420p") and not (width % 2 or height % 2)
        if upright and usual and self._format == "bgr24" and not picture.interlaced_frame:
            return _YuvFrame(picture, self._reformatter, self._lock)
        with self._lock:
            return self(picture)


class _YuvFrame(LazyFrame):
    """A decoded picture whose colour has half the resolution each way."""

    def __init__(self, picture: av.VideoFrame, reformatter: VideoReformatter, lock: Any) -> None:
        super().__init__(picture.width, picture.height)
        self._picture, self._reformatter, self._lock = picture, reformatter, lock

    def _cut(self, left: int, top: int, right: int, bottom: int) -> Part:
        whole = part = self._picture
        (left, width), (top, height) = (
            _span(left, right, whole.width),
            _span(top, bottom, whole.height),
        )
        if (width, height) != (whole.width, whole.height):
            part = av.VideoFrame(width, height, whole.format.name)
            part.colorspace, part.color_range = whole.colorspace, whole.color_range
            for source, plane, step in zip(whole.planes, part.planes, (1, 2, 2), strict=True):
                x, y = left // step, top // step
                _pixels(plane)[:] = _pixels(source)[y : y + plane.height, x : x + plane.width]
        with self._lock:
            return self._reformatter.reformat(part, format="bgr24").to_ndarray(), left, top


def _span(start: int, stop: int, limit: int) -> tuple[int, int]:
    """An even start, and a length in whole blocks: each new size makes FFmpeg set itself up."""
    length = min(-((start // 2 * 2 - stop) // _BLOCK) * _BLOCK, limit)
    return min(start // 2 * 2, limit - length), length


def _pixels(plane: Any) -> np.ndarray:
    return np.frombuffer(plane, np.uint8).reshape(plane.height, -1)[:, : plane.width]
