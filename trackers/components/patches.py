"""The pixels of sampling.py from a compiled loop, for the trackers that load numba anyway.

An upright window can be read down and then across, which is quicker than OpenCV's warp, and
halved in the same pass.
"""

import math

import numpy as np

from sotkit import Box, Frame

from ..runtime.jit import jit
from ..runtime.lanes import LANES, PIXEL, load, load_pixel, store
from ..runtime.turns import await_turn, leave_python
from .sampling import is_halved, part_under, to_bgr, to_grey

_AS_IT_IS = np.ones(1)


def bgr_patch(frame: Frame, window: Box, size: tuple[int, int]) -> np.ndarray:
    """`window` in `size` (width, height). Outside the frame, its edge goes on."""
    return to_bgr(_patch(frame, window, size))


def grey_patch(frame: Frame, window: Box, size: tuple[int, int]) -> np.ndarray:
    return to_grey(_patch(frame, window, size))


def zoomed_patches(
    grey: np.ndarray, window: Box, size: tuple[int, int], zooms: np.ndarray
) -> np.ndarray:
    """A patch for each of `zooms` of `window` about its centre, one below the other."""
    return _patch(grey, window, size, zooms)


def _patch(
    frame: Frame, window: Box, size: tuple[int, int], zooms: np.ndarray = _AS_IT_IS
) -> np.ndarray:
    pixels, left, top = part_under(frame, window)
    pixels = np.ascontiguousarray(pixels.reshape(len(pixels), pixels.shape[1], -1))
    if pixels.shape[1] < LANES:
        pixels = np.pad(pixels, ((0, 0), (0, LANES), (0, 0)), "edge")
    pixels.setflags(write=False)  # Each type of array would be compiled apart.
    (width, height), (x, y, w, h), depth = size, window, 3 if pixels.shape[2] > 1 else 1
    result = np.empty(len(zooms) * height * width * depth + PIXEL, np.uint8)
    grid = x + w / 2 - left, y + h / 2 - top, w / width, h / height
    assert math.isfinite(sum(grid))  # The loop checks no bounds.
    taps = np.empty((width + height, 4), np.uint32)
    _resample(pixels, grid, size, zooms, is_halved(window, size), result, taps)
    return result[:-PIXEL].reshape((-1, width, 3) if depth == 3 else (-1, width))


@jit
def _resample(
    pixels: np.ndarray,
    grid: tuple[float, float, float, float],
    size: tuple[int, int],
    zooms: np.ndarray,
    halved: bool,
    result: np.ndarray,
    at: np.ndarray,
) -> None:
    """Each way, a pixel is the mean of two linear samples, which coincide unless `halved`."""
    leave_python()
    (rows, columns, channels), (width, height) = pixels.shape, size
    line, share = np.empty(columns * channels + PIXEL, np.float32), np.empty(at.size, np.float32)
    written, final = 0, columns * channels - LANES
    for level in range(len(zooms)):
        for n in range(2 * (width + height)):  # Two samples for each column, and then each row.
            if n < 2 * width:
                centre, step, order = grid[0], grid[2], n // 2 - width / 2
                last, stride = columns - 1, channels
            else:
                centre, step, order = grid[1], grid[3], n // 2 - width - height / 2
                last, stride = rows - 1, columns * channels
            offset = order + 0.5 + (n % 2 - 0.5) * 0.5 * halved
            place = centre - 0.5 + offset * step * zooms[level]
            place = last if place > last else place if place > 0 else 0
            before = np.int64(place)
            at[n // 2, n % 2 * 2] = before * stride
            at[n // 2, n % 2 * 2 + 1] = (before + (before < last)) * stride
            share[2 * n], share[2 * n + 1] = (before + 1 - place) / 2, (place - before) / 2
        for y in range(width, width + height):
            a, b, c, d = at[y, 0], at[y, 1], at[y, 2], at[y, 3]
            of_a, of_b = share[4 * y], share[4 * y + 1]
            of_c, of_d = share[4 * y + 2], share[4 * y + 3]
            for x in range(at[0, 0], at[width - 1, 3] + channels, LANES):
                x = final if x > final else x
                upper = load(pixels, a + x) * of_a + load(pixels, b + x) * of_b
                mean = upper + load(pixels, c + x) * of_c + load(pixels, d + x) * of_d
                store(line, x, mean + 0.5)  # Bytes are stored rounded down.
            for x in range(width):
                pixel = load_pixel(line, at[x, 0]) * share[4 * x]
                pixel += load_pixel(line, at[x, 1]) * share[4 * x + 1]
                if halved:
                    pixel += load_pixel(line, at[x, 2]) * share[4 * x + 2]
                    pixel += load_pixel(line, at[x, 3]) * share[4 * x + 3]
                else:
                    pixel += pixel
                store(result, written, pixel)  # The next pixel overwrites its spare lanes.
                written += 3 if channels > 1 else 1
    await_turn()
