"""Small two-dimensional DFTs as real matrix products.

On a few dozen cells a side these beat an FFT, whatever the side's prime factors. Each axis takes
a Hartley transform, which is real; the DFT is then a sum of mirrored entries.

A map is rows x columns x channels. Its spectrum is rows x (columns // 2 + 1) x 2 x channels,
with real parts before imaginary ones. A plane has no channel axis, and its spectrum one channel.
"""

import numpy as np

from ..runtime.jit import brief, inner, jit
from ..runtime.lanes import LANES, load, spread, store
from ..runtime.turns import await_turn, leave_python

Grid = tuple[int, int]
#: What multiplies a plane: from the left, and from the right with columns padded to whole lanes.
Sides = tuple[np.ndarray, np.ndarray]


class Fourier:
    """Transforms on one grid. With `hann`, maps are tapered on the way in at no cost."""

    def __init__(self, grid: Grid, hann: bool = False) -> None:
        self.grid = grid
        self.size = grid[0] * grid[1]
        matrices = [hartley(side) for side in grid]
        self._tapered = tuple(
            m * np.hanning(len(m)).astype(np.float32) if hann else m for m in matrices
        )
        self.sides, self._tapered_sides = sides_of(*matrices), sides_of(*self._tapered)

    def of_map(self, features: np.ndarray) -> np.ndarray:
        if features.shape[2] == 1:
            return _of_plane(np.ascontiguousarray(features[..., 0]), self._tapered_sides)
        return spectrum_of(self._tapered, _in_whole_lanes(features))

    def gaussian(self, sigma: float) -> np.ndarray:
        """The spectrum of a bump at cell (0, 0). It is real, as the bump is symmetric."""
        down, across = (np.fft.fftfreq(side, 1 / side) for side in self.grid)
        bump = np.exp(-(down[:, None] ** 2 + across**2) / (2 * sigma**2))
        return np.fft.rfft2(bump).real.astype(np.float32, order="C")


def hartley(side: int) -> np.ndarray:
    angles = 2 * np.pi / side * np.outer(np.arange(side), np.arange(side))
    return (np.cos(angles) + np.sin(angles)).astype(np.float32)


def sides_of(down: np.ndarray, across: np.ndarray) -> Sides:
    return down, _in_whole_lanes(across.T[None])


def _in_whole_lanes(stack: np.ndarray) -> np.ndarray:
    missing = -stack.shape[2] % LANES
    return np.ascontiguousarray(np.pad(stack, ((0, 0), (0, 0), (0, missing))) if missing else stack)


def along_both(matrices: list[np.ndarray], features: np.ndarray) -> np.ndarray:
    """Multiply a map's two axes by a matrix each. Zeros fill its channels up to whole lanes."""
    return multiply(matrices[0], multiply(matrices[1], _in_whole_lanes(features)))


@jit
def spectrum_of(matrices: tuple[np.ndarray, ...], features: np.ndarray) -> np.ndarray:
    """The same by Hartley matrices, as a spectrum. The channels must fill whole lanes."""
    leave_python()
    for axis in range(2):
        features = multiply(matrices[1 - axis], features)
    spectrum = _from_hartley(features)
    await_turn()
    return spectrum


@brief
def multiply(matrix: np.ndarray, stack: np.ndarray) -> np.ndarray:
    """`matrix @ stack` with the first two axes swapped. Without AVX-512, BLAS spends longer on
    packing such small matrices than on multiplying them."""
    count, depth, width = stack.shape
    last, product = len(matrix) - 1, np.empty((len(matrix), count, width), np.float32)
    for n in range(count):
        for lane in range(0, width, LANES):
            for one in range(0, len(matrix), 2):  # Two rows share each load.
                other = one + (one < last)
                first = second = spread(0)
                for k in range(depth):
                    values = load(stack, (n * depth + k) * width + lane)
                    first += values * matrix[one, k]
                    second += values * matrix[other, k]
                store(product, (one * count + n) * width + lane, first)
                store(product, (other * count + n) * width + lane, second)
    return product


@inner
def plane_product(plane: np.ndarray, sides: Sides, gain: float) -> np.ndarray:
    """Where the sides shrink a plane, columns of zeros may remain."""
    rows, columns = plane.shape
    half = multiply(plane, sides[1])
    padded = multiply(sides[0], half.reshape(1, rows, half.shape[2]))
    return np.float32(gain) * padded[:, 0, :columns]


@inner
def of_plane(plane: np.ndarray, sides: Sides) -> np.ndarray:
    return _from_hartley(plane_product(plane, sides, 1.0).reshape(len(plane), plane.shape[1], 1))


@jit
def _of_plane(plane: np.ndarray, sides: Sides) -> np.ndarray:
    """For calls from Python."""
    leave_python()
    spectrum = of_plane(plane, sides)
    await_turn()
    return spectrum


@inner
def to_plane(spectrum: np.ndarray, sides: Sides) -> np.ndarray:
    rows, columns = len(spectrum), sides[1].shape[1]
    waves = to_hartley(spectrum, columns).reshape(rows, columns)
    return plane_product(waves, sides, 1 / (rows * columns))


@inner
def _from_hartley(waves: np.ndarray) -> np.ndarray:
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


@brief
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
