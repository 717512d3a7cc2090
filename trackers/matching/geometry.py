"""The window that the network sees, and the cells in which it answers."""

import math

import numpy as np

from sotkit import Box

SIDE, STRIDE = 128, 8  # Pixels of a crop, and of one of its cells.
CELLS = SIDE // STRIDE
CHANNELS = 64
POINTS = 5  # A template is the features at this many points along each side of a box.
CENTRES = (np.arange(CELLS, dtype=np.float32) + 0.5) * STRIDE
_CONTEXT = 1.65
_SPOTS = (np.arange(POINTS, dtype=np.float32) + 0.5) / POINTS


def window_around(box: Box) -> Box:
    """A square of 3.3 target sizes, and a little more for a long target."""
    margin = (box.w + box.h) / 2
    side = _CONTEXT * math.sqrt((box.w + margin) * (box.h + margin))
    return Box.around(*box.centre, side, side)


def in_crop(box: Box, window: Box) -> Box:
    zoom = SIDE / window.w
    return Box((box.x - window.x) * zoom, (box.y - window.y) * zoom, box.w * zoom, box.h * zoom)


def template_weights(box: Box) -> np.ndarray:
    """Points x cells: the matrix that reads a template off a crop's features, bilinearly."""
    across, down = (
        np.maximum(1 - np.abs((start + span * _SPOTS)[:, None] - CENTRES) / STRIDE, 0)
        for start, span in ((box.x, box.w), (box.y, box.h))
    )
    return (down[:, None, :, None] * across[:, None]).reshape(POINTS**2, CELLS**2)
