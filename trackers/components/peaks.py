"""Reading the peak of a response."""

from typing import NamedTuple

import numpy as np

from ..runtime.jit import brief, inner


class Peak(NamedTuple):
    dx: float
    dy: float
    height: float


def find_peak(response: np.ndarray, subcell: bool) -> Peak:
    """The best shift in cells, between cells too if `subcell`. A flat response gives none."""
    return Peak(*_peak(response, subcell))


@brief
def _peak(response: np.ndarray, subcell: bool) -> tuple[float, float, float]:
    rows, columns = response.shape
    row = column = 0
    for y in range(rows):
        for x in range(columns):
            if response[y, x] > response[row, column]:
                row, column = y, x
    height = float(response[row, column])
    if height - response[0, 0] <= 1e-5 * abs(height):
        row = column = 0
    dx = float(column - columns if 2 * (column + 1) > columns > 2 else column)
    dy = float(row - rows if 2 * (row + 1) > rows > 2 else row)
    if subcell:
        dx += _vertex(response[row, column - 1], height, response[row, (column + 1) % columns])
        dy += _vertex(response[row - 1, column], height, response[(row + 1) % rows, column])
    return dx, dy, height


@inner
def _vertex(before: float, top: float, after: float) -> float:
    curvature = 2 * top - before - after
    return 0.5 * (after - before) / curvature if curvature > 1e-4 * abs(top) + 1e-12 else 0.0
