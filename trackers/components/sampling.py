"""Cutting a window out of a frame at a fixed size, at a cost that the frame's size leaves alone."""

import cv2
import numpy as np

from sotkit import Box, Frame


def sample(
    frame: Frame, window: Box, size: tuple[int, int], fill: tuple[float, ...] | None = None
) -> Frame:
    """`window` resampled to `size` (width, height). Outside the frame: `fill`, or its edge."""
    width, height = size
    if window.w * window.h > 4 * width * height:
        # Bilinear sampling alone would skip most pixels, and fine texture would flicker.
        doubled = _warp(frame, window, 2 * width, 2 * height, fill)
        return cv2.resize(doubled, size, interpolation=cv2.INTER_AREA)
    return _warp(frame, window, width, height, fill)


def _warp(
    frame: Frame, window: Box, width: int, height: int, fill: tuple[float, ...] | None
) -> Frame:
    step_x, step_y = window.w / width, window.h / height
    to_frame = np.array(
        [[step_x, 0, window.x + (step_x - 1) / 2], [0, step_y, window.y + (step_y - 1) / 2]]
    )
    return cv2.warpAffine(
        frame,
        to_frame,
        (width, height),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE if fill is None else cv2.BORDER_CONSTANT,
        borderValue=fill or (0,),
    )
