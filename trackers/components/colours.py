"""Staple's colour model: how much more often a colour is in the target than around it."""

import cv2
import numpy as np

from sotkit import Box, Frame

from ..runtime.jit import inner, jit
from ..runtime.turns import await_turn, leave_python
from .fourier import Sides, plane_product, sides_of
from .patches import bgr_patch
from .translation import Detection, TranslationFilter, Window

_LEVELS = 16
_RATE = 0.04
_USELESS_AT = 0.25
_SIDE, _CONTEXT = 55, 2.2  # The patch that it learns from, in pixels and in target sizes.
_TARGET, _CORE = 12, 10  # How far they reach from its central pixel.
_f32 = np.float32


class ColourModel:
    """Colours survive the deformation and blur that HOG does not, but place a target loosely."""

    def __init__(self, frame: Frame, box: Box, window: Window, weight: float) -> None:
        self._window = window
        self._means = sides_of(*map(_mean_by_shift, window.grid, window.target[::-1]))
        self.weight = weight  # Of its response, beside a filter's 1.
        self._inside, self._around, self._likelihood = np.zeros((3, _LEVELS**3), np.float32)
        self.learn(frame, box, rate=1.0)

    def learn(self, frame: Frame, box: Box, rate: float = _RATE) -> None:
        patch = bgr_patch(frame, box.scaled(_CONTEXT), (_SIDE, _SIDE))
        # Grey video and camouflage leave the surroundings looking much like the target.
        confusion = _learn(patch, self._inside, self._around, self._likelihood, rate)
        self.trust = max(1 - confusion / _USELESS_AT, 0)

    def respond(self, frame: Frame, box: Box) -> np.ndarray:
        """The mean likelihood under the box for every shift, laid out like a filter's response."""
        rows, columns = self._window.grid
        # Two pixels a cell, offset so that every second pixel is centred on a shift.
        cell_w, cell_h = self._window.cell(box)
        left = box.centre[0] - (columns // 2 + 0.25) * cell_w
        top = box.centre[1] - (rows // 2 + 0.25) * cell_h
        region = Box(left, top, columns * cell_w, rows * cell_h)
        patch = bgr_patch(frame, region, (2 * columns, 2 * rows))
        return _respond(patch, self._likelihood, self._means)[:, :columns]


def locate_with_colours(
    translation: TranslationFilter,
    colours: ColourModel | None,
    frame: Frame,
    around: Box,
    prior: np.ndarray | None = None,
) -> tuple[Detection, float]:
    """The filter's detection with the colours' response added, and that response there."""
    if colours is None:
        return translation.locate(frame, around, prior), 1.0
    response = colours.respond(frame, around)
    weighted = colours.weight * colours.trust * response
    detection = translation.locate(frame, around, weighted if prior is None else weighted + prior)
    return detection, min(response.item(round(detection.peak.dy), round(detection.peak.dx)), 1.0)


@inner
def _bin(patch: Frame, y: int, x: int) -> int:
    step = 256 // _LEVELS
    blue, green, red = patch[y, x, 0] // step, patch[y, x, 1] // step, patch[y, x, 2] // step
    return (blue * _LEVELS + green) * _LEVELS + red


@jit
def _learn(
    patch: Frame, inside: np.ndarray, around: np.ndarray, likelihood: np.ndarray, rate: float
) -> float:
    leave_python()
    _count(patch, inside, around, rate)
    confusion = _compare(inside, around, likelihood)
    await_turn()
    return confusion


@inner
def _count(patch: Frame, inside: np.ndarray, around: np.ndarray, rate: float) -> None:
    """Move each colour's share of the target, and of its surroundings, toward the patch's."""
    for shares in (inside, around):
        for colour in range(len(shares)):  # The floor stops a share short of slow denormals.
            shares[colour] = max(shares[colour] * _f32(1 - rate), _f32(1e-12))
    for y in range(_SIDE):
        for x in range(_SIDE):
            reach = max(abs(y - _SIDE // 2), abs(x - _SIDE // 2))
            if reach <= _CORE:
                inside[_bin(patch, y, x)] += _f32(rate / (2 * _CORE + 1) ** 2)
            elif reach > _TARGET:
                around[_bin(patch, y, x)] += _f32(rate / (_SIDE**2 - (2 * _TARGET + 1) ** 2))


@inner
def _compare(inside: np.ndarray, around: np.ndarray, likelihood: np.ndarray) -> float:
    """Fill `likelihood`, and return its mean over the surroundings.

    A colour that is as common around the target as in it says nothing. The target's own mean is
    scaled to one, so that a thin dark fish counts as much as a solid red ball.
    """
    own = other = _f32(0)
    for colour in range(len(inside)):
        a, b = inside[colour], around[colour]
        likelihood[colour] = max(a - b, _f32(0)) / (a + b + _f32(1e-4))
        own += likelihood[colour] * a
        other += likelihood[colour] * b
    for colour in range(len(inside)):
        likelihood[colour] /= own + _f32(1e-4)
    return float(other / (own + 1e-4)) if own > 1e-4 else 1.0


@jit
def _respond(patch: Frame, likelihood: np.ndarray, means: Sides) -> np.ndarray:
    leave_python()
    found = np.empty(patch.shape[:2], np.float32)
    for y in range(patch.shape[0]):
        for x in range(patch.shape[1]):
            found[y, x] = likelihood[_bin(patch, y, x)]
    response = plane_product(found, means, 1.0)
    await_turn()
    return response


def _mean_by_shift(cells: int, span: float) -> np.ndarray:
    """Shifts x pixels: the mean over a target of `span` cells. The centre is shift 0."""
    means = cv2.blur(np.eye(2 * cells, dtype=np.float32), (1, 2 * int(0.85 * span) + 1))
    return np.roll(means[::2], -(cells // 2), axis=0)
