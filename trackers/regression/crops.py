"""GOTURN's crops, and the coordinates in which its networks answer."""

import numpy as np

from sotkit import Box, Frame

from ..components.sampling import sample
from .architecture import Architecture

CONTEXT = 2.0
CROP_SPAN = 10.0  # A crop's side in the network's units.
MOTIONLESS = (2.5, 2.5, 7.5, 7.5)


def crop(frame: Frame, around: Box, architecture: Architecture) -> Frame:
    side = architecture.side
    return sample(frame, around.scaled(CONTEXT), (side, side), architecture.mean)


def to_corners(box: Box, around: Box) -> np.ndarray:
    """`box` as x1, y1, x2, y2 in the crop that was taken around another box."""
    window = around.scaled(CONTEXT)
    x, y = box.x - window.x, box.y - window.y
    corners = [x / window.w, y / window.h, (x + box.w) / window.w, (y + box.h) / window.h]
    return CROP_SPAN * np.array(corners, np.float32)


def from_corners(corners: np.ndarray, around: Box) -> Box:
    window = around.scaled(CONTEXT)
    x1, y1, x2, y2 = (value / CROP_SPAN for value in corners.tolist())
    return Box(
        window.x + min(x1, x2) * window.w,
        window.y + min(y1, y2) * window.h,
        abs(x2 - x1) * window.w,
        abs(y2 - y1) * window.h,
    )
