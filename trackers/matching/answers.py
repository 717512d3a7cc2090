"""Reading the network's answers for one window."""

import functools
import math
from typing import NamedTuple

import numpy as np

from sotkit import Box

from .geometry import CELLS, CENTRES, SIDE, STRIDE, in_crop, template_weights

_FROM_MIDDLE = CENTRES - SIDE / 2
# Scores fade by up to 40% away from the window's middle, where the target was a frame ago.
_NEARNESS = np.exp(-0.5 * (_FROM_MIDDLE / 28) ** 2)
_PRIOR = 0.6 + 0.4 * np.outer(_NEARNESS, _NEARNESS)
_BLUR = 0.55 * STRIDE
_AGREEMENT = 0.35  # In target sizes: cells whose boxes lie this near speak of the same object.


class Answers(NamedTuple):
    """What each cell says: a score, and a box's corners in the crop's pixels."""

    window: Box
    scores: np.ndarray
    corners: np.ndarray
    features: np.ndarray

    def by_shift(self, grid: tuple[int, int], step: tuple[float, float]) -> np.ndarray:
        """The scores for shifts by `step` frame pixels, laid out like a filter's response."""
        zoom = SIDE / self.window.w
        down, across = _reader(grid[0], step[1] * zoom), _reader(grid[1], step[0] * zoom)
        # The root keeps a faint answer in play when the filter's is as faint.
        return down @ (np.sqrt(self.scores).reshape(CELLS, CELLS) * _PRIOR) @ across.T

    def near(self, box: Box) -> tuple[Box, float]:
        """The mean box and the best score of the cells that put the target about there."""
        seen = in_crop(box, self.window)
        apart = (self.corners[:, :2] + self.corners[:, 2:]) / 2 - seen.centre
        spread = 2 * _AGREEMENT**2 * seen.w * seen.h
        votes = self.scores * np.exp(np.vecdot(apart, apart) / -spread)
        weights = votes * votes + 1e-20
        x1, y1, x2, y2 = (weights @ self.corners * (self.window.w / SIDE / weights.sum())).tolist()
        return Box(self.window.x + x1, self.window.y + y1, x2 - x1, y2 - y1), float(votes.max())

    def template(self, box: Box) -> np.ndarray:
        return template_weights(in_crop(box, self.window)) @ self.features


def _reader(count: int, step: float) -> np.ndarray:
    """Shifts x cells: reads along one axis through a Gaussian, which favours no cell's centre."""
    bell = np.exp(np.square(_shifts(count) * step - _FROM_MIDDLE) / (-2 * _BLUR**2))
    return bell * (STRIDE / (_BLUR * math.sqrt(2 * math.pi)))


@functools.cache
def _shifts(count: int) -> np.ndarray:
    return np.fft.fftfreq(count, 1 / count).astype(np.float32)[:, None]
