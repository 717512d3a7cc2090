"""Felzenszwalb's 31-channel HOG, as Dollár's toolbox computes it for KCF."""

import numpy as np

from ..runtime.jit import inner, jit

CELL = 4
CHANNELS = 32  # The last is zero. It makes a cell a whole number of SIMD registers.
_BINS = 18
_f32 = np.float32
_BIN_EDGES = tuple(np.tan(np.radians([10, 30, 50, 70])).astype(np.float32))
_CLIP = _f32(0.2)
_EPSILON = _f32(1e-4 / (4 * CELL**4))
# A cell pools the eight pixels around its centre under this triangle.
_NEAR, _FAR = (_f32(0.875), _f32(0.625)), (_f32(0.375), _f32(0.125))


def fhog(grey: np.ndarray) -> np.ndarray:
    """Rows x columns x channels for a uint8 image whose sides are two cells or more."""
    return _normalise(_histograms(np.ascontiguousarray(grey)))


@jit
def _histograms(grey: np.ndarray) -> np.ndarray:
    """Gradient magnitudes by orientation, pooled into cells: bins x rows x columns."""
    rows, columns = grey.shape[0] // CELL, grey.shape[1] // CELL
    width = columns * CELL
    cells = np.empty((_BINS, rows, columns), np.float32)
    dx, dy = np.empty(grey.shape[1], np.float32), np.empty(grey.shape[1], np.float32)
    magnitudes, slots = np.empty(width, np.float32), np.empty(width, np.uint32)
    # Pooling goes down first, into two rows of cells at a time: neighbouring pixels then never
    # add to the same slot. The margin lets the pooling across run over all bins in one loop.
    stride = width + CELL
    upper = np.zeros(_BINS * stride + CELL, np.float32)
    lower, pooled = upper.copy(), np.empty(_BINS * (columns + 1), np.float32)
    for y in range(rows * CELL + CELL // 2):
        phase = (y + CELL // 2) % CELL
        if y < rows * CELL:
            _gradients(grey, y, dx, dy)
            _orient(dx, dy, stride, magnitudes, slots)
            below = _f32((phase + 0.5) / CELL)
            for x in range(width):
                slot, share = slots[x], magnitudes[x] * below
                upper[slot] += magnitudes[x] - share
                lower[slot] += share
        if phase == CELL - 1:
            if y >= CELL:
                _pool_across(upper, pooled)
                _store_row(pooled, cells, y // CELL - 1)
            upper[:] = 0
            upper, lower = lower, upper
    return cells


@inner
def _gradients(grey: np.ndarray, y: int, dx: np.ndarray, dy: np.ndarray) -> None:
    top, bottom = max(y - 1, 0), min(y + 1, len(grey) - 1)
    above, line, below = grey[top], grey[y], grey[bottom]
    unit = _f32(1 / (255 * CELL**2))
    down = unit / _f32(bottom - top)
    for x in range(len(line)):
        dy[x] = (_f32(below[x]) - _f32(above[x])) * down
    for x in range(len(line) - 2):
        dx[x + 1] = (_f32(line[x + 2]) - _f32(line[x])) * (unit * _f32(0.5))
    dx[0] = (_f32(line[1]) - _f32(line[0])) * unit
    dx[-1] = (_f32(line[-1]) - _f32(line[-2])) * unit


@inner
def _orient(
    dx: np.ndarray, dy: np.ndarray, stride: int, magnitudes: np.ndarray, slots: np.ndarray
) -> None:
    for x in range(len(slots)):
        across, down = dx[x], dy[x]
        magnitudes[x] = np.sqrt(across * across + down * down)
        steep = _f32(0)
        for edge in _BIN_EDGES:
            steep += _f32(abs(down) > edge * abs(across))
        leftward = (across < 0) | ((across == 0) & (down > 0))
        nearest = _f32(9) - steep if leftward else steep
        nearest = _f32(_BINS) - nearest if (down < 0) & (nearest > 0) else nearest
        slots[x] = np.int32(nearest) * np.int32(stride) + np.int32(x + CELL // 2)


@inner
def _pool_across(pixels: np.ndarray, pooled: np.ndarray) -> None:
    for cell in range(len(pooled)):
        x = cell * CELL
        pooled[cell] = (
            _NEAR[0] * (pixels[x + 3] + pixels[x + 4])
            + _NEAR[1] * (pixels[x + 2] + pixels[x + 5])
            + _FAR[0] * (pixels[x + 1] + pixels[x + 6])
            + _FAR[1] * (pixels[x] + pixels[x + 7])
        )


@inner
def _store_row(pooled: np.ndarray, cells: np.ndarray, row: int) -> None:
    _, rows, columns = cells.shape
    border = _f32(8 / 7)  # A cell at the border misses an eighth of its triangle.
    gain = border if row == 0 or row == rows - 1 else _f32(1)
    for orientation in range(_BINS):
        source, target = pooled[orientation * (columns + 1) :], cells[orientation, row]
        for column in range(columns):
            target[column] = source[column] * gain
        target[0] *= border
        target[-1] *= border


@inner
def _block_factors(cells: np.ndarray) -> np.ndarray:
    """For each cell, 1 / norm of its four 2x2 blocks: down-right, up-right, down-left, up-left."""
    _, rows, columns = cells.shape
    count = rows * columns
    flat = cells.reshape(_BINS, count)
    energy = np.zeros(count + columns + 1, np.float32)
    for orientation in range(_BINS // 2):
        one, opposite = flat[orientation], flat[orientation + _BINS // 2]
        for cell in range(count):
            energy[cell] += (one[cell] + opposite[cell]) * (one[cell] + opposite[cell])
    blocks, next_row = np.empty(count, np.float32), energy[columns:]
    for cell in range(count):
        total = energy[cell] + energy[cell + 1] + next_row[cell] + next_row[cell + 1]
        blocks[cell] = _f32(1) / np.sqrt(total + _EPSILON)
    factors = np.empty((4, rows, columns), np.float32)
    for block in range(4):
        up, left = block % 2, block // 2
        for row in range(rows):
            source = blocks[min(max(row - up, 0), rows - 2) * columns :]
            target = factors[block, row, left:]
            for column in range(columns - 1):
                target[column] = source[column]
            factors[block, row, 0 if left else -1] = source[0 if left else columns - 2]
    return factors.reshape(4, count)


@jit
def _normalise(cells: np.ndarray) -> np.ndarray:
    _, rows, columns = cells.shape
    count, run = rows * columns, 128  # A run's channels stay in the first-level cache.
    flat, factors = cells.reshape(_BINS, count), _block_factors(cells)
    features = np.empty((count, CHANNELS), np.float32)
    planes, unsigned = np.zeros((CHANNELS, run), np.float32), np.empty(run, np.float32)
    for start in range(0, count, run):
        length = min(run, count - start)
        planes[:] = 0
        for block in range(4):
            factor, texture = factors[block, start:], planes[27 + block]
            for orientation in range(_BINS):
                signed, plane = flat[orientation, start:], planes[orientation]
                for cell in range(length):
                    clipped = min(signed[cell] * factor[cell], _CLIP)
                    plane[cell] += _f32(0.5) * clipped
                    texture[cell] += _f32(0.2357) * clipped
        for orientation in range(_BINS // 2):
            one, opposite = flat[orientation, start:], flat[orientation + _BINS // 2, start:]
            for cell in range(length):
                unsigned[cell] = one[cell] + opposite[cell]
            for block in range(4):
                factor, plane = factors[block, start:], planes[_BINS + orientation]
                for cell in range(length):
                    plane[cell] += _f32(0.5) * min(unsigned[cell] * factor[cell], _CLIP)
        target = features[start:]
        for cell in range(length):
            for channel in range(CHANNELS):
                target[cell, channel] = planes[channel, cell]
    return features.reshape(rows, columns, CHANNELS)
