"""Small two-dimensional DFTs as real matrix products.

On a few dozen cells a side these beat an FFT, whatever the side's prime factors. Each axis takes
a Hartley transform, which is real; the DFT is then a sum of mirrored entries.

A map is rows x columns x channels. Its spectrum is rows x (columns // 2 + 1) x 2 x channels,
with real parts before imaginary ones. A plane has no channel axis, and a complex64 spectrum.
"""

import numpy as np

from ..runtime.jit import inner, jit

Grid = tuple[int, int]


class Fourier:
    """Transforms on one grid. With `hann`, maps are tapered on the way in at no cost."""

    def __init__(self, grid: Grid, hann: bool = False) -> None:
        self.grid = grid
        self.size = grid[0] * grid[1]
        self._forward = [hartley(side) for side in grid]
        self._inverse = [matrix / np.float32(len(matrix)) for matrix in self._forward]
        tapers = [np.hanning(side) if hann else np.ones(side) for side in grid]
        self._tapered = [
            m * t.astype(np.float32) for m, t in zip(self._forward, tapers, strict=True)
        ]
        self._radians = [
            -2j * np.pi * np.fft.fftfreq(grid[0])[:, None],
            -2j * np.pi * np.fft.rfftfreq(grid[1]),
        ]

    def of_map(self, features: np.ndarray) -> np.ndarray:
        return from_hartley(along_both(self._tapered, features))

    def of_plane(self, plane: np.ndarray) -> np.ndarray:
        return _plane_from_hartley(self._forward[0] @ plane @ self._forward[1])

    def to_plane(self, spectrum: np.ndarray) -> np.ndarray:
        return self._inverse[0] @ _plane_to_hartley(spectrum, self.grid[1]) @ self._inverse[1]

    def moved(self, spectrum: np.ndarray, dx: float, dy: float) -> np.ndarray:
        """A map's spectrum after moving it by any fraction of cells, wrapping round."""
        turns = np.exp(self._radians[0] * dy) * np.exp(self._radians[1] * dx)
        return turned(spectrum, turns.astype(np.complex64))

    def gaussian(self, sigma: float) -> np.ndarray:
        """The spectrum of a bump at cell (0, 0). It is real, as the bump is symmetric."""
        down, across = (np.fft.fftfreq(side, 1 / side) for side in self.grid)
        bump = np.exp(-(down[:, None] ** 2 + across**2) / (2 * sigma**2))
        return np.ascontiguousarray(self.of_plane(bump.astype(np.float32)).real)


def hartley(side: int) -> np.ndarray:
    angles = 2 * np.pi / side * np.outer(np.arange(side), np.arange(side))
    return (np.cos(angles) + np.sin(angles)).astype(np.float32)


def along_both(matrices: list[np.ndarray], features: np.ndarray) -> np.ndarray:
    """Multiply a map's two axes by a matrix each."""
    down, across = matrices
    if features.shape[2] == 1:
        return (down @ features[..., 0] @ across.T)[..., None]
    # Many small products, so that BLAS stays on this thread and skips its packing.
    half = across @ features
    whole = np.empty((len(down), *half.shape[1:]), np.float32)
    np.matmul(down, half.swapaxes(0, 1), out=whole.swapaxes(0, 1))
    return whole


@jit
def from_hartley(waves: np.ndarray) -> np.ndarray:
    rows, columns, channels = waves.shape
    spectrum = np.empty((rows, columns // 2 + 1, 2, channels), np.float32)
    for u in range(rows):
        for v in range(columns // 2 + 1):
            for channel in range(channels):
                real = waves[-u, v, channel] + waves[u, -v, channel]
                spectrum[u, v, 0, channel] = np.float32(0.5) * real
            for channel in range(channels):
                imaginary = waves[-u, -v, channel] - waves[u, v, channel]
                spectrum[u, v, 1, channel] = np.float32(0.5) * imaginary
    return spectrum


@jit
def to_hartley(spectrum: np.ndarray, columns: int) -> np.ndarray:
    rows, half, _, channels = spectrum.shape
    waves = np.empty((rows, columns, channels), np.float32)
    for u in range(rows):
        for v in range(half):
            for channel in range(channels):
                waves[u, v, channel] = spectrum[-u, v, 0, channel] - spectrum[u, v, 1, channel]
            for channel in range(channels):
                waves[u, -v, channel] = spectrum[u, v, 0, channel] + spectrum[-u, v, 1, channel]
    return waves


def _plane_from_hartley(waves: np.ndarray) -> np.ndarray:
    spectrum = from_hartley(waves.reshape(waves.shape[0], waves.shape[1], 1))
    return spectrum.reshape(len(waves), -1).view(np.complex64)


def _plane_to_hartley(spectrum: np.ndarray, columns: int) -> np.ndarray:
    parts = spectrum.view(np.float32).reshape(len(spectrum), -1, 2, 1)
    return to_hartley(parts, columns).reshape(len(spectrum), columns)


@jit
def turned(spectrum: np.ndarray, turns: np.ndarray) -> np.ndarray:
    """A map's spectrum times a plane's."""
    result = np.empty_like(spectrum)
    for u in range(turns.shape[0]):
        for v in range(turns.shape[1]):
            cos, sin = turns[u, v].real, turns[u, v].imag
            for channel in range(spectrum.shape[3]):
                real, imaginary = spectrum[u, v, 0, channel], spectrum[u, v, 1, channel]
                result[u, v, 0, channel] = real * cos - imaginary * sin
                result[u, v, 1, channel] = real * sin + imaginary * cos
    return result


@jit
def cross_spectrum(z: np.ndarray, x: np.ndarray) -> np.ndarray:
    """The plane spectrum of z correlated with x, summed over their channels."""
    cross = np.empty(z.shape[:2], np.complex64)
    for u in range(z.shape[0]):
        for v in range(z.shape[1]):
            real = imaginary = np.float32(0)
            for c in range(z.shape[3]):
                real += z[u, v, 0, c] * x[u, v, 0, c] + z[u, v, 1, c] * x[u, v, 1, c]
                imaginary += z[u, v, 1, c] * x[u, v, 0, c] - z[u, v, 0, c] * x[u, v, 1, c]
            cross[u, v] = complex(real, imaginary)
    return cross


@jit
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


@jit
def blend(model: np.ndarray, sample: np.ndarray, rate: float) -> None:
    """Move `model` toward `sample` in place."""
    old, new, share = model.ravel(), sample.ravel(), np.float32(rate)
    for n in range(len(old)):
        old[n] += share * (new[n] - old[n])
