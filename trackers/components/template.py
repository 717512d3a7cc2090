"""The long-term template: what the target looks like, learnt slowly and only while it is seen."""

import math

import numpy as np

from sotkit import Box, Frame

from ..runtime.jit import brief
from ..runtime.lanes import LANES, load, spread, total
from .features import hog_of
from .fourier import Fourier
from .kernel_filter import KernelFilter
from .scale import cells_for
from .spectra import blend

_CELLS = 64
_MARGIN = 1.15
_RATE, _LATEST_RATE = 0.01, 0.4
_ANCHORING = 0.003  # Toward the first frame's patch, against drift.


class LongTermTemplate:
    """A matched filter on the HOG of a patch barely larger than the target.

    Its response is the correlation with a template, once each channel's mean is taken off. That
    mean is much the same for any patch, and would make all of them look alike.
    """

    def __init__(self, frame: Frame, box: Box) -> None:
        self._grid = cells_for(box, _CELLS)
        self._first = self.extract(frame, box)
        self.template, self._latest = self._first.copy(), self._first.copy()

    def region(self, box: Box) -> Box:
        return box.scaled(_MARGIN)

    def extract(self, frame: Frame, box: Box) -> np.ndarray:
        return hog_of(frame, self.region(box), self._grid)

    def respond(self, patch: np.ndarray) -> float:
        return _correlation(patch, self.template)

    def respond_as_at_first(self, patch: np.ndarray) -> float:
        return _correlation(patch, self._first)

    @property
    def query(self) -> np.ndarray:
        """What a search looks for. After a jump the target looks as it just did, not as usual."""
        return (self.template + self._latest) / 2

    def learn(self, patch: np.ndarray, sure: bool) -> None:
        blend(self._latest, patch, _LATEST_RATE)
        if sure:
            blend(self.template, patch, _RATE)
            blend(self.template, self._first, _ANCHORING)


@brief
def _correlation(patch: np.ndarray, template: np.ndarray) -> float:
    sum_a = sum_b = ab = aa = bb = spread(0)
    for at in range(0, patch.size, LANES):
        # Less the first cell, a uniform patch gives zeros rather than rounding errors.
        a, b = load(patch, at) - load(patch, 0), load(template, at) - load(template, 0)
        sum_a, sum_b, ab, aa, bb = sum_a + a, sum_b + b, ab + a * b, aa + a * a, bb + b * b
    share = LANES / patch.size
    squares = total(aa - sum_a * sum_a * share) * total(bb - sum_b * sum_b * share)
    return total(ab - sum_a * sum_b * share) / math.sqrt(abs(squares) + 1e-9)


class KernelTemplate(LongTermTemplate):
    """The paper's memory: a second KCF on that patch, without a window."""

    def __init__(self, frame: Frame, box: Box) -> None:
        super().__init__(frame, box)
        self._fourier = Fourier(self._grid)
        self._filter = KernelFilter(self._fourier, 0.1 * _CELLS**0.5, kernel_sigma=1, channels=31)
        self._filter.learn(self._fourier.of_map(self.template), rate=1)

    def respond(self, patch: np.ndarray) -> float:
        return float(self._filter.respond(self._fourier.of_map(patch)).max())

    def learn(self, patch: np.ndarray, sure: bool) -> None:
        super().learn(patch, sure)
        if sure:
            self._filter.learn(self._fourier.of_map(patch), _RATE)
