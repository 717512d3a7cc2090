"""Felzenszwalb's 31-channel HOG, as Dollár's toolbox computes it for KCF."""

import numpy as np

from ..runtime.jit import inner, jit
from ..runtime.lanes import LANES, load, spread, store, total
from ..runtime.turns import await_turn, leave_python

CELL = 4
CHANNELS = LANES  # The last is zero.
_BINS = 18
_f32 = np.float32
_BIN_EDGES = tuple(np.tan(np.radians([10, 30, 50, 70])).astype(np.float32))
_CLIP = _f32(0.2)
_EPSILON = _f32(1e-4 / (4 * CELL**4))
_BORDER_GAIN = _f32(8 / 7)  # A cell at the border misses an eighth of its triangle.
# Channels are 18 signed orientations, 9 unsigned ones, and 4 textures.
_SIGNED = (np.arange(LANES) < _BINS).astype(np.float32)
_TEXTURES = _f32(0.2357) * np.eye(LANES, dtype=_f32)[27:31]


def fhog(grey: np.ndarray) -> np.ndarray:
    """Rows x columns x channels for a uint8 image whose sides are two cells or more."""
    rows, columns = grey.shape[0] // CELL, grey.shape[1] // CELL
    cells = np.empty((rows, columns, CHANNELS), np.float32)
    # Pooling goes down first, into a histogram for each column of pixels in two rows of cells:
    # neighbouring pixels then never add to the same slot. Loads reach into the margins.
    upper, lower = np.zeros((2, ((columns + 1) * CELL * _BINS // LANES + 2) * LANES), np.float32)
    _fhog(np.ascontiguousarray(grey), cells, upper, lower, np.empty(columns * CELL, np.uint32))
    return cells


@jit
def _fhog(
    grey: np.ndarray, cells: np.ndarray, upper: np.ndarray, lower: np.ndarray, slots: np.ndarray
) -> None:
    leave_python()
    rows, columns, _ = cells.shape
    width = columns * CELL
    dx, magnitudes = np.empty(grey.shape[1], np.float32), np.empty(width, np.float32)
    energies = np.empty(rows * columns, np.float32)
    for y in range(rows * CELL + CELL // 2):
        phase = (y + CELL // 2) % CELL
        if y < rows * CELL:
            _orient(grey, y, dx, magnitudes, slots)
            below = _f32((phase + 0.5) / CELL)
            for x in range(width):
                slot, share = slots[x], magnitudes[x] * below
                upper[slot] += magnitudes[x] - share
                lower[slot] += share
        if phase == CELL - 1:
            if y >= CELL:
                _pool_across(upper, cells, energies, y // CELL - 1)
            for at in range(0, len(upper), LANES):
                store(upper, at, spread(0))
            upper, lower = lower, upper
    _normalise(cells, energies)
    await_turn()


@inner
def _orient(
    grey: np.ndarray, y: int, dx: np.ndarray, magnitudes: np.ndarray, slots: np.ndarray
) -> None:
    """One line's gradients: their lengths, and their bins in the columns' histograms."""
    top, bottom = y - (y > 0), y + (y < len(grey) - 1)
    last, unit = len(dx) - 1, _f32(1 / (255 * CELL**2))
    for x in range(last - 1):
        dx[x + 1] = (_f32(grey[y, x + 2]) - _f32(grey[y, x])) * (unit * _f32(0.5))
    dx[0] = (_f32(grey[y, 1]) - _f32(grey[y, 0])) * unit
    dx[last] = (_f32(grey[y, last]) - _f32(grey[y, last - 1])) * unit
    unit /= _f32(bottom - top)
    for x in range(len(slots)):
        across, down = dx[x], (_f32(grey[bottom, x]) - _f32(grey[top, x])) * unit
        magnitudes[x] = np.sqrt(across * across + down * down)
        steep = _f32(0)
        for edge in _BIN_EDGES:
            steep += _f32(abs(down) > edge * abs(across))
        leftward = (across < 0) | ((across == 0) & (down > 0))
        nearest = _f32(9) - steep if leftward else steep
        nearest = _f32(_BINS) - nearest if (down < 0) & (nearest > 0) else nearest
        slots[x] = np.int32(nearest) + np.int32((x + CELL // 2) * _BINS)


@inner
def _pool_across(pixels: np.ndarray, cells: np.ndarray, energies: np.ndarray, row: int) -> None:
    """A row of cells, each of the eight columns around its centre under a triangle."""
    rows, columns, _ = cells.shape
    gain = _BORDER_GAIN if row == 0 or row == rows - 1 else _f32(1)
    for column in range(columns):
        pooled = spread(0)
        for x in range(2 * CELL):
            weight = 1 - abs(x + 0.5 - CELL) / CELL
            pooled += load(pixels, (column * CELL + x) * _BINS) * weight
        own = gain * _BORDER_GAIN if column == 0 or column == columns - 1 else gain
        store(cells, (row * columns + column) * LANES, pooled * load(_SIGNED, 0) * own)
    for column in range(columns):
        energy = _f32(0)
        for n in range(_BINS // 2):
            unsigned = cells[row, column, n] + cells[row, column, n + _BINS // 2]
            cells[row, column, _BINS + n] = unsigned
            energy += unsigned * unsigned
        energies[row * columns + column] = energy


@inner
def _normalise(cells: np.ndarray, blocks: np.ndarray) -> None:
    """By each cell's 2x2 blocks: down-right, up-right, down-left, up-left. `blocks` comes with
    the cells' energies."""
    rows, columns, _ = cells.shape
    for n in range((rows - 1) * columns - 1):
        energy = blocks[n] + blocks[n + 1] + blocks[n + columns] + blocks[n + columns + 1]
        blocks[n] = _f32(1) / np.sqrt(energy + _EPSILON)
    for row in range(rows):
        for column in range(columns):
            at = (row * columns + column) * LANES
            histogram, features = load(cells, at), spread(0)
            for block in range(4):
                y = row - (row > 0 if block % 2 else row == rows - 1)
                x = column - (column > 0 if block // 2 else column == columns - 1)
                clipped = min(histogram * blocks[y * columns + x], _CLIP)
                texture = total(clipped * load(_SIGNED, 0))
                features += clipped * 0.5 + load(_TEXTURES, block * LANES) * texture
            store(cells, at, features)
