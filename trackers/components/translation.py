"""Locating a target with a correlation filter over the window around it."""

import math
import operator
from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np

from sotkit import Box, Frame

from .background_aware import BackgroundAwareFilter
from .features import Features
from .fourier import Fourier, Grid
from .hog import CELL
from .kernel_filter import KernelFilter
from .peaks import Peak, find_peak
from .spectra import moved

_FEWEST_CELLS = 4
_HALVE_FROM = 100
_LABEL_SIGMA = 0.1
_MOST_PIXELS = 512  # Along a window's side, whatever the target's shape.


class Filter(Protocol):
    def learn(self, x: np.ndarray, rate: float) -> None: ...

    def keep(self, x: np.ndarray) -> None: ...

    def respond(self, z: np.ndarray) -> np.ndarray: ...


class Window(NamedTuple):
    """The region that a filter sees: its grid of cells, and how many cells the target spans."""

    grid: Grid
    target: tuple[float, float]  # Across and down.

    @classmethod
    def of(cls, box: Box, size: tuple[float, float], step: float, cell: int) -> "Window":
        """A window of `size` frame pixels, with `step` of them to a working pixel."""
        steps = [max(step, side / _MOST_PIXELS) * cell for side in size]
        columns, rows = (
            max(int(side / each), _FEWEST_CELLS) for side, each in zip(size, steps, strict=True)
        )
        return cls((rows, columns), (box.w / steps[0], box.h / steps[1]))

    @classmethod
    def padded(cls, box: Box, sides: float, pixels: int) -> "Window":
        """An equal margin all round, at a working size of `pixels` squared for any target."""
        margin = (sides - 1) * math.sqrt(box.w * box.h)
        size = box.w + margin, box.h + margin
        return cls.of(box, size, math.sqrt(size[0] * size[1]) / pixels, CELL)

    @classmethod
    def henriques(cls, box: Box, padding: float, cell: int) -> "Window":
        """Henriques halves a large target once. Halving on keeps the cost bounded for any size."""
        step = 1
        while math.sqrt(box.w * box.h) / step >= _HALVE_FROM:
            step *= 2
        return cls.of(box, box.scaled(1 + padding)[2:], step, cell)

    @property
    def target_side(self) -> float:
        return math.sqrt(self.target[0] * self.target[1])

    def cell(self, box: Box) -> tuple[float, float]:
        """A cell's width and height in frame pixels, while the target has this box."""
        return box.w / self.target[0], box.h / self.target[1]

    def around(self, box: Box) -> Box:
        w, h = self.cell(box)
        return Box.around(*box.centre, w * self.grid[1], h * self.grid[0])


NewFilter = Callable[[Fourier, Window, int], Filter]  # The last is the count of channels.


def kernel_filters(kernel_sigma: float | None) -> NewFilter:
    """KCF's filters, with Henriques' label."""
    return lambda fourier, window, channels: KernelFilter(
        fourier, _LABEL_SIGMA * window.target_side, kernel_sigma, channels
    )


class Detection(NamedTuple):
    """Where a filter puts the target, and the spectra of the window in which it looked."""

    box: Box
    peak: Peak
    spectra: list[np.ndarray]


class TranslationFilter:
    """One filter per feature map, whose responses are summed.

    With `subcell`, the peak is read between cells. Without, the target moves by whole cells, as in
    Henriques' code. After a small move, the filters learn from the window that they have just
    searched, shifted onto the target.
    """

    def __init__(
        self,
        frame: Frame,
        box: Box,
        window: Window,
        features: Features,
        new_filter: NewFilter,
        rate: float,
        subcell: bool = True,
    ) -> None:
        self.window, self._features, self._subcell = window, features, subcell
        self._rate = rate
        self._fourier = Fourier(window.grid, hann=True)
        features.reset()
        self._filters = [new_filter(self._fourier, window, count) for count in features.channels]
        self.learn(frame, Detection(box, Peak(0, 0, 1), self._spectra(frame, box)))

    def locate(self, frame: Frame, box: Box, prior: np.ndarray | None = None) -> Detection:
        """Search around `box`. A `prior` adds to the response, but not to the peak's height."""
        spectra = self._spectra(frame, box)
        responses = [each.respond(z) for each, z in zip(self._filters, spectra, strict=True)]
        weights = self._features.weights
        response = responses[0] if len(weights) == 1 else sum(map(operator.mul, weights, responses))
        if prior is not None:
            response += prior
        peak = find_peak(np.asarray(response), self._subcell)
        if prior is not None:
            peak = peak._replace(height=peak.height - float(prior[round(peak.dy), round(peak.dx)]))
        across, down = self.window.target
        found = box.moved(peak.dx * box.w / across, peak.dy * box.h / down)
        return Detection(found.bounded(frame.shape[1], frame.shape[0]), peak, spectra)

    def moved(self, frame: Frame, detection: Detection, dx: float, dy: float) -> Detection:
        """`detection` as if its peak had been some frame pixels away."""
        peak, (w, h) = detection.peak, self.window.cell(detection.box)
        box = detection.box.moved(dx, dy).bounded(frame.shape[1], frame.shape[0])
        return Detection(
            box, Peak(peak.dx + dx / w, peak.dy + dy / h, peak.height), detection.spectra
        )

    def learn(self, frame: Frame, detection: Detection, sure: bool = False) -> None:
        spectra, (dx, dy, _) = detection.spectra, detection.peak
        if dx or dy:
            if max(abs(dx), abs(dy)) < 0.3 * self.window.target_side:
                spectra = [moved(each, self.window.grid[1], -dx, -dy) for each in spectra]
            else:
                spectra = self._spectra(frame, detection.box)
        for each, spectrum in zip(self._filters, spectra, strict=True):
            each.learn(spectrum, self._rate)
            if sure:
                each.keep(spectrum)

    def _spectra(self, frame: Frame, box: Box) -> list[np.ndarray]:
        region = self.window.around(box)
        if not self._subcell:  # On whole pixels, cutting the window blurs nothing.
            region = Box(math.floor(region.x + 1e-6), math.floor(region.y + 1e-6), *region[2:])
        return [
            self._fourier.of_map(each) for each in self._features(frame, region, self.window.grid)
        ]


def background_aware_translation(frame: Frame, box: Box, features: Features) -> TranslationFilter:
    def new_filter(fourier: Fourier, window: Window, _channels: int) -> Filter:
        return BackgroundAwareFilter(fourier, window.target, 0.08 * window.target_side)

    window = Window.padded(box, sides=3.5, pixels=128)
    return TranslationFilter(frame, box, window, features, new_filter, rate=0.04)
