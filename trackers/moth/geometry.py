"""The window that the network sees, and the cells in which it answers."""

import math

import numpy as np

from sotkit import Box

SIDE, STRIDE = 128, 8  # Pixels of a crop, and of one of its cells.
CELLS = SIDE // STRIDE
CHANNELS = 64
POINTS = 5  # A template is the features at this many points along each side of a box.
CENTRES = (np.arange(CELLS, dtype=np.float32) + 0.5) * STRIDE
_CONTEXT, _LONGEST = 1.65, 3.0
_SPOTS = (np.arange(POINTS, dtype=np.float32) + 0.5) / POINTS


def window_around(box: Box, stretch: float = 1.0) -> Box:
    """3.3 target sizes, and a little more for a long target. It is `stretch` times as wide as it
    is high, so that its square crop squeezes the target."""
    w = box.w / stretch
    margin = (w + box.h) / 2
    side = _CONTEXT * math.sqrt((w + margin) * (box.h + margin))
    return Box.around(*box.centre, side * stretch, side)


def stretch_for(box: Box) -> float:
    """In a square window, a thin target would be narrower than a cell."""
    aspect = box.w / box.h
    return aspect / min(max(aspect, 1 / _LONGEST), _LONGEST)


def in_crop(box: Box, window: Box) -> Box:
    across, down = SIDE / window.w, SIDE / window.h
    return Box((box.x - window.x) * across, (box.y - window.y) * down, box.w * across, box.h * down)


def template_weights(box: Box) -> np.ndarray:
    """Points x cells: the matrix that reads a template off a crop's features, bilinearly."""
    across, down = (
        np.maximum(1 - np.abs((start + span * _SPOTS)[:, None] - CENTRES) / STRIDE, 0)
        for start, span in ((box.x, box.w), (box.y, box.h))
    )
    return (down[:, None, :, None] * across[:, None]).reshape(POINTS**2, CELLS**2)
