"""Checks of what goes into and comes out of every plugin."""

import math
from typing import Any

import cv2
import numpy as np

from .box import Box
from .errors import SotkitError
from .tracker import Frame, Result, Tracker

MAX_FRAME_SIDE = 16_384
_TO_BGR = {1: cv2.COLOR_GRAY2BGR, 4: cv2.COLOR_BGRA2BGR}


def as_frame(image: Any) -> Frame:
    """A contiguous BGR array from an OpenCV array or a PIL image. It may share their memory."""
    if image is None:
        raise SotkitError("The frame is None. Reading it probably failed: check its path.")
    if not isinstance(image, np.ndarray):
        return _from_pil(image)
    if image.dtype != np.uint8:
        raise SotkitError(f"A frame must be uint8 (0 to 255), not {image.dtype}.")
    channels = image.shape[2] if image.ndim == 3 else 1
    if image.ndim not in (2, 3) or channels not in (1, 3, 4):
        raise SotkitError(
            f"A frame must be rows x columns with 1, 3 or 4 channels last, not {image.shape}."
        )
    _check_size(image.shape[1], image.shape[0])
    if channels == 3 and image.strides[2] < 0:  # NumPy copies rgb[..., ::-1] a byte at a time.
        return cv2.cvtColor(image[..., ::-1], cv2.COLOR_RGB2BGR)
    image = np.ascontiguousarray(image)
    return image if channels == 3 else cv2.cvtColor(image, _TO_BGR[channels])


def _from_pil(image: Any) -> Frame:
    from PIL import Image

    if not isinstance(image, Image.Image):
        raise SotkitError(f"A frame must be an array or a PIL image, not {type(image).__name__}.")
    if image.mode.startswith(("I", "F")):
        raise SotkitError(f"A frame must have 8 bits per channel, not PIL mode {image.mode}.")
    _check_size(*image.size)
    rgb = image if image.mode == "RGB" else image.convert("RGB")
    return np.frombuffer(rgb.tobytes("raw", "BGR"), np.uint8).reshape(rgb.height, rgb.width, 3)


def _check_size(width: int, height: int) -> None:
    if not (0 < width <= MAX_FRAME_SIDE and 0 < height <= MAX_FRAME_SIDE):
        raise SotkitError(f"The frame is {width}x{height}; sides must be 1 to {MAX_FRAME_SIDE} px.")


def as_first_box(values: Any, frame: Frame) -> Box:
    """The user's box, if it marks something in the frame."""
    try:
        box = Box(*map(float, np.asarray(values, float).ravel()))
    except (TypeError, ValueError, OverflowError):
        raise SotkitError(f"A box must be four numbers x, y, w, h, not {values!r}.") from None
    height, width = frame.shape[:2]
    if not all(map(math.isfinite, box)):
        raise SotkitError(f"The box {tuple(box)} is not finite.")
    if box.w <= 0 or box.h <= 0:
        raise SotkitError(f"The box {tuple(box)} is empty: width and height must be positive.")
    if box.x >= width or box.y >= height or box.x + box.w <= 0 or box.y + box.h <= 0:
        raise SotkitError(f"The box {tuple(box)} lies outside the {width}x{height} frame.")
    return box.bounded(width, height)


class CheckedTracker(Tracker):
    """What `sotkit.create` returns: a plugin's tracker with its input and output checked."""

    def __init__(self, name: str, plugin: Tracker, options: Any) -> None:
        super().__init__(options)
        self.name = name
        self.plugin = plugin
        self._box: Box | None = None

    def init(self, frame: Any, box: Any) -> None:
        self._box = None
        frame = self._lend(frame)
        first = as_first_box(box, frame)
        self.plugin.init(frame, first)
        self._box, self._size = first, frame.shape[1::-1]

    def update(self, frame: Any) -> Result:
        if self._box is None:
            raise SotkitError("Call init(frame, box) before update(frame).")
        frame = self._lend(frame)
        if frame.shape[1::-1] != self._size:
            sizes = [f"{width}x{height}" for width, height in (self._size, frame.shape[1::-1])]
            raise SotkitError(f"The frame size changed from {' to '.join(sizes)}; call init again.")
        result = self.plugin.update(frame)
        if not isinstance(result, Result) or len(result.box) != 4:
            raise SotkitError(f"{self.name} returned {result!r}, not a sotkit.Result with a box.")
        box = Box(*map(float, result.box))
        if not all(map(math.isfinite, box)) or box.w <= 0 or box.h <= 0:
            return Result(self._box, 0.0, True)
        self._box = box.bounded(*self._size)
        confidence = min(float(result.confidence), 1.0) if result.confidence > 0 else 0.0
        return Result(self._box, confidence, bool(result.lost))

    def _lend(self, image: Any) -> Frame:
        frame = as_frame(image)
        if not self.plugin.borrows_frames:
            return frame.copy()
        view = frame.view()
        view.flags.writeable = False
        return view
