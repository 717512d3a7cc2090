"""DSST's scale filter: a one-dimensional correlation filter over a stack of resized patches."""

import math

import numpy as np

from sotkit import Box, Frame

from .fourier import multiply
from .hog import CELL, fhog
from .patches import grey_patch, zoomed_patches
from .peaks import find_peak
from .spectra import blend, cross_spectrum, moved

_LEVELS, _STEP = 13, 1.04
_RATE = 0.01
_TRUST = 0.6  # Share of a change that is applied. In full, a turning target shrinks away.
_PATCH_CELLS = 36
_REGULARISATION = 1e-2
_SMALLEST_SIDE = 5.0


class ScaleFilter:
    """Finds how much a target has grown since the last frame."""

    def __init__(self, frame: Frame, box: Box) -> None:
        exponents = np.arange(_LEVELS) - _LEVELS // 2
        self._reach = _STEP ** (_LEVELS // 2)
        rows, columns = cells_for(box, _PATCH_CELLS)
        self._size, self._zooms = (columns * CELL, rows * CELL), _STEP**exponents
        # One crop holds every level, and the whole stack is cut from it.
        width, height = (round(side * self._reach * 1.3) for side in self._size)
        self._crop_size = width, height
        self._in_crop = Box(0, 0, width, height).scaled(1 / self._reach)

        radians = -2j * np.pi * np.fft.rfftfreq(_LEVELS)
        dft = np.exp(np.outer(radians, exponents))
        tapered = dft * np.hanning(_LEVELS + 2)[1:-1]
        self._transform = (
            np.hstack([tapered.real, tapered.imag]).astype(np.float32).reshape(-1, _LEVELS)
        )
        # From the spectrum's real and imaginary parts to the response, at four places a level.
        label = (dft @ np.exp(-0.5 * (exponents / 0.9) ** 2)).real
        fine = np.fft.fftfreq(4 * _LEVELS, 1 / _LEVELS)
        waves = np.exp(np.outer(fine, radians)) * label * np.where(radians, 2, 1)
        self._to_response = waves.astype(np.complex64).view(np.float32).T.copy()
        self._template = self._spectrum(frame, box)
        self._power = _power(self._template)

    def update(self, frame: Frame, box: Box) -> Box:
        """Resize `box`, and learn from the result."""
        spectrum = self._spectrum(frame, box)
        cross = cross_spectrum(spectrum, self._template) / (self._power + _REGULARISATION)
        response = cross.reshape(1, -1) @ self._to_response
        levels = _TRUST * find_peak(response, subcell=True).dx / 4
        blend(self._template, moved(spectrum, _LEVELS, -levels, 0.0), _RATE)
        self._power += _RATE * (_power(spectrum) - self._power)
        return self._resized(box, levels, frame)

    def _resized(self, box: Box, levels: float, frame: Frame) -> Box:
        resized = box.scaled(_STEP**levels)
        too_small = levels < 0 and min(resized[2:]) < _SMALLEST_SIDE
        too_large = resized.w > frame.shape[1] or resized.h > frame.shape[0]
        return box if too_small or too_large else resized

    def _spectrum(self, frame: Frame, box: Box) -> np.ndarray:
        crop = grey_patch(frame, box.scaled(self._reach), self._crop_size)
        stack = fhog(zoomed_patches(crop, self._in_crop, self._size, self._zooms))
        spectrum = multiply(self._transform, stack.reshape(1, _LEVELS, -1))
        return spectrum.reshape(1, _LEVELS // 2 + 1, 2, -1)  # That of a map with one row.


def cells_for(box: Box, count: int) -> tuple[int, int]:
    """Rows and columns, about `count` cells in all, that roughly keep a box's shape."""
    aspect = math.sqrt(min(max(box.h / box.w, 1 / 4), 4))
    return round(math.sqrt(count) * aspect), round(math.sqrt(count) / aspect)


def _power(spectrum: np.ndarray) -> np.ndarray:
    return cross_spectrum(spectrum, spectrum)[:, :, :1]
