"""Cutting a window out of a frame at a fixed size, at a cost that the frame's size leaves alone."""

import cv2
import numpy as np

from sotkit import Box, Frame
from sotkit.frames import TO_BGR, LazyFrame

Fill = tuple[float, ...] | None


def sample(frame: Frame, window: Box, size: tuple[int, int], fill: Fill = None) -> Frame:
    """`window` as BGR of `size` (width, height). Outside the frame: `fill`, or its edge."""
    patch = resampled(frame, window, size, fill)
    if (
        patch.ndim == 2
        and fill
        and window.share_in(Box(1, 1, *np.subtract(frame.shape[1::-1], 2))) < 0.99999
    ):
        return cv2.merge([resampled(frame, window, size, (level,)) for level in fill])
    return to_bgr(patch)


def sample_grey(frame: Frame, window: Box, size: tuple[int, int]) -> np.ndarray:
    return to_grey(resampled(frame, window, size))


def to_bgr(image: Frame) -> np.ndarray:
    channels = image.shape[2] if image.ndim == 3 else 1
    return image if channels == 3 else cv2.cvtColor(image, TO_BGR[channels])


def to_grey(image: Frame) -> np.ndarray:
    return cv2.cvtColor(image, cv2.COLOR_BGR2GRAY) if image.shape[2:] > (1,) else image


def is_halved(window: Box, size: tuple[int, int]) -> bool:
    """Whether to sample at twice the size. Else most pixels are skipped, and texture flickers."""
    return window.w * window.h > 4 * size[0] * size[1]


def part_under(frame: Frame, window: Box) -> tuple[np.ndarray, int, int]:
    """An array with all that `window` reads, and the column and row at which it starts."""
    if not isinstance(frame, LazyFrame):
        return frame, 0, 0
    (x, y, w, h), (rows, columns) = window, frame.shape[:2]
    left, top = min(max(int(x) - 2, 0), columns - 1), min(max(int(y) - 2, 0), rows - 1)
    right, bottom = min(max(int(x + w) + 3, 1), columns), min(max(int(y + h) + 3, 1), rows)
    return frame.part(left, top, right, bottom)


def resampled(image: Frame, window: Box, size: tuple[int, int], fill: Fill = None) -> Frame:
    """The same as `sample`, in the image's own channels."""
    (x, y, w, h), (width, height) = window, size
    if halved := is_halved(window, size):
        width, height = 2 * width, 2 * height
    pixels, left, top = part_under(image, window)
    step_x, step_y = w / width, h / height
    patch = cv2.warpAffine(
        pixels,
        np.array(
            [[step_x, 0, x - left + (step_x - 1) / 2], [0, step_y, y - top + (step_y - 1) / 2]]
        ),
        (width, height),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE if fill is None else cv2.BORDER_CONSTANT,
        borderValue=fill or (0,),
    )
    return cv2.resize(patch, size, interpolation=cv2.INTER_AREA) if halved else patch
