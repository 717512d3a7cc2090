"""Following a target from frame to frame with a filter over the window around it."""

import dataclasses
import math
from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np

from sotkit import Box, Frame

from .features import Features
from .filter import Peak, find_peak
from .fourier import Fourier, Grid
from .hog import CELL

_FEWEST_CELLS = 4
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

    @property
    def target_side(self) -> float:
        return math.sqrt(self.target[0] * self.target[1])

    def cell(self, box: Box) -> tuple[float, float]:
        """A cell's width and height in frame pixels, while the target has this box."""
        return box.w / self.target[0], box.h / self.target[1]

    def around(self, box: Box) -> Box:
        w, h = self.cell(box)
        return Box.around(*box.centre, w * self.grid[1], h * self.grid[0])


@dataclasses.dataclass(frozen=True)
class Sighting:
    """Where a filter puts the target, and the spectra of the window in which it looked."""

    box: Box
    peak: Peak
    spectra: list[np.ndarray]


class Follower:
    """One filter per feature map, whose responses are summed.

    With `subcell`, the peak is read between cells, and the filters learn from the window that
    they have just searched, shifted onto the target. Without, the target moves by whole cells
    and the window is cut again, as in Henriques' code.
    """

    def __init__(
        self,
        frame: Frame,
        box: Box,
        window: Window,
        features: Features,
        new_filter: Callable[[Fourier, int], Filter],
        rate: float,
        subcell: bool = True,
    ) -> None:
        self.window, self._features, self._subcell = window, features, subcell
        self._rate = rate
        self._fourier = Fourier(window.grid, hann=True)
        features.reset()
        self._filters = [new_filter(self._fourier, count) for count in features.channels]
        self.learn(frame, Sighting(box, Peak(0, 0, 1), self._spectra(frame, box)))

    def locate(self, frame: Frame, box: Box, hint: np.ndarray | None = None) -> Sighting:
        """Search around `box`. A `hint` adds to the response, but not to the peak's height."""
        spectra = self._spectra(frame, box)
        response = sum(
            weight * each.respond(spectrum)
            for weight, each, spectrum in zip(
                self._features.weights, self._filters, spectra, strict=True
            )
        )
        peak = find_peak(np.asarray(response if hint is None else response + hint), self._subcell)
        if hint is not None:
            peak = peak._replace(height=peak.height - float(hint[round(peak.dy), round(peak.dx)]))
        across, down = self.window.target
        moved = box.moved(peak.dx * box.w / across, peak.dy * box.h / down)
        return Sighting(moved.bounded(frame.shape[1], frame.shape[0]), peak, spectra)

    def moved(self, frame: Frame, sighting: Sighting, dx: float, dy: float) -> Sighting:
        """`sighting` as if its peak had been some frame pixels away."""
        peak, (w, h) = sighting.peak, self.window.cell(sighting.box)
        box = sighting.box.moved(dx, dy).bounded(frame.shape[1], frame.shape[0])
        return Sighting(
            box, Peak(peak.dx + dx / w, peak.dy + dy / h, peak.height), sighting.spectra
        )

    def learn(self, frame: Frame, sighting: Sighting, sure: bool = False) -> None:
        spectra, (dx, dy, _) = sighting.spectra, sighting.peak
        if dx or dy:
            if self._subcell and max(abs(dx), abs(dy)) < 0.3 * self.window.target_side:
                spectra = [self._fourier.moved(spectrum, -dx, -dy) for spectrum in spectra]
            else:
                spectra = self._spectra(frame, sighting.box)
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
