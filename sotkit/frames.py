"""From whatever a caller passes as a frame to what a tracker reads."""

from collections.abc import Mapping
from typing import Any

import cv2
import numpy as np

from .errors import SotkitError
from .regions.mask import MAX_SIDE
from .tracker import Frame

TO_BGR = {1: cv2.COLOR_GRAY2BGR, 4: cv2.COLOR_BGRA2BGR}
_OUTLIERS = 0.1  # Percent of pixels at each end, such as a thermal sensor's dead ones.
_HEADROOM = 0.15
Part = tuple[np.ndarray, int, int]  # Pixels, and the column and row at which they start.
_NO_PART: Part = np.empty((0, 0)), 0, 0


class LazyFrame:
    """A frame of which only the parts that are asked for become arrays."""

    _MARGIN = 8

    def __init__(self, width: int, height: int) -> None:
        check_size(width, height)
        self.shape = height, width, 3
        self._part: Part = _NO_PART

    def part(self, left: int, top: int, right: int, bottom: int) -> Part:
        """One with at least those columns and rows. A tracker's next part is often in the last."""
        pixels, x, y = part = self._part  # Another thread may replace it.
        if left < x or top < y or right > x + pixels.shape[1] or bottom > y + len(pixels):
            self._part = part = self._cut(
                max(left - self._MARGIN, 0),
                max(top - self._MARGIN, 0),
                min(right + self._MARGIN, self.shape[1]),
                min(bottom + self._MARGIN, self.shape[0]),
            )
        return part

    def forget(self) -> None:
        """Free what was converted."""
        self._part = _NO_PART

    def _cut(self, left: int, top: int, right: int, bottom: int) -> Part:
        raise NotImplementedError


class PilFrame(LazyFrame):
    MODES = ("RGB", "RGBA", "L")

    def __init__(self, image: Any) -> None:
        super().__init__(*image.size)
        self._image = image

    def _cut(self, left: int, top: int, right: int, bottom: int) -> Part:
        return from_pil(self._image, (left, top, right, bottom)), left, top


class FrameConverter:
    """Converts the frames of one sequence, for a tracker that reads `channels`.

    A deep sensor fills a narrow band of its range. The first frame's band is stretched to 8 bits
    and then kept, so that nothing flickers when something hot or near comes into view.
    """

    def __init__(self, channels: tuple[str, ...], lazily: bool = False) -> None:
        """If `lazily`, 8-bit frames keep their channels, for a tracker that converts its crops."""
        self._channels, self._lazily = channels, lazily
        self._band: tuple[float, float] | None = None

    def __call__(self, image: Any) -> Any:
        given = image if isinstance(image, Mapping) else None
        if len(self._channels) == 1:
            if given:  # A lone depth or infrared channel stands in for colour.
                image = given.get(self._channels[0], next(iter(given.values())))
            return self._bgr(image)
        if missing := [name for name in self._channels if name not in (given or ["color"])]:
            raise SotkitError(
                f"This tracker reads {' and '.join(self._channels)}, and the frame has no "
                f"{missing[0]}. In Python, pass a dictionary of arrays by channel."
            )
        return {
            name: self._bgr(image[name]) if name == "color" else _checked(image[name])
            for name in self._channels
        }

    def _bgr(self, image: Any) -> Frame:
        if isinstance(image, LazyFrame):
            return image  # type: ignore[return-value]
        if self._lazily and getattr(image, "mode", None) in PilFrame.MODES:
            return PilFrame(image)  # type: ignore[return-value]
        image = _checked(image)
        if image.dtype != np.uint8:
            image = self._eight_bit(image)
        channels = image.shape[2] if image.ndim == 3 else 1
        if channels == 3 and image.strides[2] < 0:  # NumPy copies rgb[..., ::-1] a byte at a time.
            return cv2.cvtColor(image[..., ::-1], cv2.COLOR_RGB2BGR)
        image = np.ascontiguousarray(image)
        return image if channels == 3 or self._lazily else cv2.cvtColor(image, TO_BGR[channels])

    def _eight_bit(self, image: np.ndarray) -> np.ndarray:
        if image.dtype != np.uint16:
            image = np.nan_to_num(image.astype(np.float32), posinf=0, neginf=0)
        low, high = self._band or _band_of(image)
        if high > low:  # A blank frame says nothing of the band.
            self._band = low, high
        gain = 255 / (high - low or 1)
        return cv2.addWeighted(image, gain, image, 0, -low * gain, dtype=cv2.CV_8U)


def _band_of(image: np.ndarray) -> tuple[float, float]:
    measured = image[image != 0]  # Depth sensors write 0 where they have no reading.
    if not measured.size:
        return 0, 0
    low, high = np.percentile(measured, [_OUTLIERS, 100 - _OUTLIERS]).tolist()
    if low == high:  # A small target on an even background.
        low, high = float(image.min()), float(image.max())
    margin = _HEADROOM * (high - low)
    floor = 0 if low >= 0 else -np.inf
    return max(low - margin, floor), high + margin


def _checked(image: Any) -> np.ndarray:
    if image is None:
        raise SotkitError("The frame is None. Reading it probably failed: check its path.")
    if not isinstance(image, np.ndarray):
        image = from_pil(image)
    if image.dtype.kind not in "uif":
        raise SotkitError(f"A frame must hold whole or floating-point numbers, not {image.dtype}.")
    if image.ndim not in (2, 3) or image.shape[2:] not in ((), (1,), (3,), (4,)):
        raise SotkitError(
            f"A frame must be rows x columns with 1, 3 or 4 channels last, not {image.shape}."
        )
    check_size(image.shape[1], image.shape[0])
    return image


def from_pil(image: Any, part: tuple[int, int, int, int] | None = None) -> np.ndarray:
    """The image, or the `part` between its left, top, right and bottom."""
    from PIL import Image

    if not isinstance(image, Image.Image):
        raise SotkitError(f"A frame must be an array or a PIL image, not {type(image).__name__}.")
    check_size(*image.size)
    left, top, right, bottom = part or (0, 0, *image.size)
    if image.mode[0] in "IF" or image.mode == "L":
        return np.asarray(image.crop(part) if part else image)
    rgb = image if image.mode in ("RGB", "RGBA") else image.convert("RGB")
    rgb.load()
    # Pasting into an array's memory copies once. `crop` and `tobytes` would copy three times.
    pixels = np.empty((bottom - top, right - left, 4), np.uint8)
    canvas = Image.frombuffer("RGBX", pixels.shape[1::-1], pixels, "raw", "RGBX", 0, 1)
    canvas.im.paste(rgb.im, (-left, -top, rgb.width - left, rgb.height - top))
    return cv2.cvtColor(pixels, cv2.COLOR_RGBA2BGR)


def check_size(width: int, height: int, name: str = "The frame") -> None:
    if not (0 < width <= MAX_SIDE and 0 < height <= MAX_SIDE):
        raise SotkitError(f"{name} is {width}x{height}; sides must be 1 to {MAX_SIDE} px.")


def size_of(frame: Any) -> tuple[int, int]:
    """Width and height of a converted frame."""
    return (next(iter(frame.values())) if isinstance(frame, dict) else frame).shape[1::-1]
