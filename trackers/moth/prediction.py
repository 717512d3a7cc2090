"""Reading the network's prediction for one window."""

import functools
import math
from typing import NamedTuple

import numpy as np

from sotkit import Box

from .geometry import CELLS, CENTRES, SIDE, STRIDE, in_crop, template_weights

_FROM_MIDDLE = CENTRES - SIDE / 2
# Scores fade by up to 40% away from the window's middle, where the target was a frame ago.
_NEARNESS = np.exp(-0.5 * (_FROM_MIDDLE / 28) ** 2)
_CENTRE_BIAS = 0.6 + 0.4 * np.outer(_NEARNESS, _NEARNESS)
_BLUR = 0.55 * STRIDE
_AGREEMENT = 0.35  # In target sizes: cells whose boxes lie this near vote for the same object.


class Prediction(NamedTuple):
    """What each cell says: a score, and a box's corners in the crop's pixels."""

    window: Box
    scores: np.ndarray
    corners: np.ndarray
    features: np.ndarray

    def by_shift(self, grid: tuple[int, int], step: tuple[float, float]) -> np.ndarray:
        """The scores for shifts by `step` frame pixels, laid out like a filter's response."""
        down = _reader(grid[0], step[1] * SIDE / self.window.h)
        across = _reader(grid[1], step[0] * SIDE / self.window.w)
        # The root lets a weak score count where the filter's response is weak too.
        return down @ (np.sqrt(self.scores).reshape(CELLS, CELLS) * _CENTRE_BIAS) @ across.T

    def near(self, box: Box) -> tuple[Box, float]:
        """The mean box and the best score of the cells that put the target about there."""
        seen = in_crop(box, self.window)
        apart = (self.corners[:, :2] + self.corners[:, 2:]) / 2 - seen.centre
        spread = 2 * _AGREEMENT**2 * seen.w * seen.h
        votes = self.scores * np.exp(np.vecdot(apart, apart) / -spread)
        weights = votes * votes + 1e-20
        x1, y1, x2, y2 = (weights @ self.corners / (SIDE * weights.sum())).tolist()
        x, y, w, h = self.window
        return Box(x + x1 * w, y + y1 * h, (x2 - x1) * w, (y2 - y1) * h), float(votes.max())

    def template(self, box: Box) -> np.ndarray:
        return template_weights(in_crop(box, self.window)) @ self.features


def _reader(count: int, step: float) -> np.ndarray:
    """Shifts x cells: reads along one axis through a Gaussian, which favours no cell's centre."""
    bell = np.exp(np.square(_shifts(count) * step - _FROM_MIDDLE) / (-2 * _BLUR**2))
    return bell * (STRIDE / (_BLUR * math.sqrt(2 * math.pi)))


@functools.cache
def _shifts(count: int) -> np.ndarray:
    return np.fft.fftfreq(count, 1 / count).astype(np.float32)[:, None]
