"""DSST's scale filter: a one-dimensional correlation filter over a stack of resized patches."""

import math

import cv2
import numpy as np

from sotkit import Box, Frame

from .hog import CELL, fhog
from .peaks import find_peak
from .sampling import sample_grey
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
        self._size = np.array(cells_for(box, _PATCH_CELLS)[::-1]) * CELL
        # One crop holds every level; these maps cut the whole stack from it in one pass.
        crop_size = np.round(self._size * self._reach * 1.3)
        self._crop_size = int(crop_size[0]), int(crop_size[1])
        zooms = _STEP ** exponents[:, None] / self._reach * crop_size / self._size
        offsets = np.dstack(np.meshgrid(*(np.arange(n) - (n - 1) / 2 for n in self._size)))
        stack = offsets * zooms[:, None, None] + (crop_size - 1) / 2
        self._maps = stack.reshape(-1, self._size[0], 2).astype(np.float32)

        radians = -2j * np.pi * np.fft.rfftfreq(_LEVELS)
        dft = np.exp(np.outer(radians, exponents))
        tapered = dft * np.hanning(_LEVELS + 2)[1:-1]
        self._transform = np.hstack([tapered.real, tapered.imag]).astype(np.float32)
        self._label = (dft @ np.exp(-0.5 * (exponents / 0.9) ** 2)).real
        fine = np.fft.fftfreq(4 * _LEVELS, 1 / _LEVELS)
        self._to_response = np.exp(-np.outer(fine, radians))
        self._to_response[:, 1:] *= 2
        self._template = self._spectrum(frame, box)
        self._power = _power(self._template)

    def update(self, frame: Frame, box: Box) -> Box:
        """Resize `box`, and learn from the result."""
        spectrum = self._spectrum(frame, box)
        cross = cross_spectrum(spectrum, self._template).ravel().view(np.complex64)
        response = (
            self._to_response @ (self._label * cross / (self._power + _REGULARISATION))
        ).real
        levels = _TRUST * find_peak(response[None].astype(np.float32), subcell=True).dx / 4
        resized = self._resized(box, levels, frame)
        blend(self._template, moved(spectrum, _LEVELS, -levels, 0.0), _RATE)
        self._power += _RATE * (_power(spectrum) - self._power)
        return resized

    def _resized(self, box: Box, levels: float, frame: Frame) -> Box:
        resized = box.scaled(_STEP**levels)
        too_small = levels < 0 and min(resized[2:]) < _SMALLEST_SIDE
        too_large = resized.w > frame.shape[1] or resized.h > frame.shape[0]
        return box if too_small or too_large else resized

    def _spectrum(self, frame: Frame, box: Box) -> np.ndarray:
        crop = sample_grey(frame, box.scaled(self._reach), self._crop_size)
        stack = cv2.remap(crop, self._maps, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        spectrum = self._transform.reshape(-1, _LEVELS) @ fhog(stack).reshape(_LEVELS, -1)
        return spectrum.reshape(1, len(self._label), 2, -1)  # That of a map with one row.


def cells_for(box: Box, count: int) -> tuple[int, int]:
    """Rows and columns, about `count` cells in all, that roughly keep a box's shape."""
    aspect = math.sqrt(min(max(box.h / box.w, 1 / 4), 4))
    return round(math.sqrt(count) * aspect), round(math.sqrt(count) / aspect)


def _power(spectrum: np.ndarray) -> np.ndarray:
    return cross_spectrum(spectrum, spectrum)[0, :, 0, 0]
