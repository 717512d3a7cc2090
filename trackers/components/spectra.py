"""Arithmetic on the spectra of maps, as fourier.py lays them out."""

import math

import numpy as np

from ..runtime.jit import brief, inner, jit
from ..runtime.turns import await_turn, leave_python


@jit
def moved(spectrum: np.ndarray, columns: int, dx: float, dy: float) -> np.ndarray:
    """A map's spectrum after moving it by any fraction of cells, wrapping round."""
    leave_python()
    rows, half, _, channels = spectrum.shape
    result = np.empty((rows, half, 2, channels), np.float32)
    angle = -2 * math.pi * dx / columns
    step_cos, step_sin = math.cos(angle), math.sin(angle)
    for u in range(rows):
        angle = -2 * math.pi * dy * (u - rows if 2 * u >= rows else u) / rows
        cos, sin = math.cos(angle), math.sin(angle)
        for v in range(half):
            for channel in range(channels):
                real, imaginary = spectrum[u, v, 0, channel], spectrum[u, v, 1, channel]
                result[u, v, 0, channel] = real * np.float32(cos) - imaginary * np.float32(sin)
                result[u, v, 1, channel] = real * np.float32(sin) + imaginary * np.float32(cos)
            cos, sin = cos * step_cos - sin * step_sin, sin * step_cos + cos * step_sin
    await_turn()
    return result


@brief
def cross_spectrum(z: np.ndarray, x: np.ndarray) -> np.ndarray:
    """The plane spectrum of z correlated with x, summed over their channels."""
    cross = np.empty((z.shape[0], z.shape[1], 2, 1), np.float32)
    for u in range(z.shape[0]):
        for v in range(z.shape[1]):
            real = imaginary = np.float32(0)
            for c in range(z.shape[3]):
                real += z[u, v, 0, c] * x[u, v, 0, c] + z[u, v, 1, c] * x[u, v, 1, c]
                imaginary += z[u, v, 1, c] * x[u, v, 0, c] - z[u, v, 0, c] * x[u, v, 1, c]
            cross[u, v, 0, 0], cross[u, v, 1, 0] = real, imaginary
    return cross


@brief
def energy(spectrum: np.ndarray, columns: int) -> float:
    """A map's sum of squares, by Parseval."""
    total = 0.0
    for u in range(len(spectrum)):
        row = spectrum[u].ravel()
        cell = len(row) // spectrum.shape[1]
        # Columns other than the first, and the last of an even grid, stand for their mirror too.
        total += 2 * _squares(row) - _squares(row[:cell])
        total -= _squares(row[-cell:]) if columns % 2 == 0 else 0
    return total / (len(spectrum) * columns)


@inner
def _squares(values: np.ndarray) -> float:
    total = np.float32(0)
    for n in range(len(values)):
        total += values[n] * values[n]
    return float(total)


def blend(model: np.ndarray, sample: np.ndarray, rate: float) -> None:
    """Move `model` toward `sample` in place. Both are contiguous."""
    _blend(model.ravel(), sample.ravel(), rate)


@brief
def _blend(old: np.ndarray, new: np.ndarray, rate: float) -> None:
    for n in range(len(old)):
        old[n] += np.float32(rate) * (new[n] - old[n])
