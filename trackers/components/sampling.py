"""Cutting a window out of a frame at a fixed size, at a cost that the frame's size leaves alone."""

import cv2
import numpy as np

from sotkit import Box, Frame
from sotkit.frames import TO_BGR, PilFrame

Fill = tuple[float, ...] | None
_GREY_FIRST_BELOW = 6  # Converting this many pixels costs what sampling one in grey saves.


def sample(frame: Frame, window: Box, size: tuple[int, int], fill: Fill = None) -> Frame:
    """`window` as BGR of `size` (width, height). Outside the frame: `fill`, or its edge."""
    patch = resampled(frame, window, size, fill)
    if (
        patch.ndim == 2
        and fill
        and window.share_in(Box(1, 1, *np.subtract(frame.shape[1::-1], 2))) < 0.99999
    ):
        return cv2.merge([resampled(frame, window, size, (level,)) for level in fill])
    channels = patch.shape[2] if patch.ndim == 3 else 1
    return patch if channels == 3 else cv2.cvtColor(patch, TO_BGR[channels])


def sample_grey(frame: Frame, window: Box, size: tuple[int, int]) -> np.ndarray:
    return to_grey(resampled(frame, window, size, grey=True))


def to_grey(image: Frame) -> np.ndarray:
    return cv2.cvtColor(image, cv2.COLOR_BGR2GRAY) if image.shape[2:] > (1,) else image


def resampled(
    image: Frame, window: Box, size: tuple[int, int], fill: Fill = None, grey: bool = False
) -> Frame:
    """The same, in the image's own channels, or with `grey` in one if that is quicker."""
    x, y, w, h = window
    width, height = size
    # Bilinear sampling alone would skip most pixels, and fine texture would flicker.
    if halved := w * h > 4 * width * height:
        width, height = 2 * width, 2 * height
    rows, columns = image.shape[:2]
    left, top = min(max(int(x) - 2, 0), columns - 1), min(max(int(y) - 2, 0), rows - 1)
    right, bottom = min(max(int(x + w) + 3, 1), columns), min(max(int(y + h) + 3, 1), rows)
    lazy = isinstance(image, PilFrame)
    part = image.part(left, top, right, bottom) if lazy else image[top:bottom, left:right]  # type: ignore[attr-defined]
    if grey and w * h < _GREY_FIRST_BELOW * width * height:
        part = to_grey(part)
    step_x, step_y = w / width, h / height
    patch = cv2.warpAffine(
        part,
        np.array(
            [[step_x, 0, x - left + (step_x - 1) / 2], [0, step_y, y - top + (step_y - 1) / 2]]
        ),
        (width, height),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE if fill is None else cv2.BORDER_CONSTANT,
        borderValue=fill or (0,),
    )
    return cv2.resize(patch, size, interpolation=cv2.INTER_AREA) if halved else patch
