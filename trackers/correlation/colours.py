"""Staple's colour model: how much more often a colour is in the target than around it."""

import cv2
import numpy as np

from sotkit import Box, Frame

from ..sampling import sample
from .follower import Window

_LEVELS = 16
_RATE = 0.04
_USELESS_AT = 0.25
_SIDE, _CONTEXT = 55, 2.2  # A lesson's patch, in pixels and in target sizes.
_TARGET, _CORE = slice(15, 40), slice(17, 38)


class Colours:
    """Colours survive the deformation and blur that HOG does not, but place a target loosely."""

    def __init__(self, frame: Frame, box: Box) -> None:
        self._shares = np.zeros((2, _LEVELS**3), np.float32)  # In the target, and around it.
        self.learn(frame, box, rate=1)

    def learn(self, frame: Frame, box: Box, rate: float = _RATE) -> None:
        bins = _bins(sample(frame, box.scaled(_CONTEXT), (_SIDE, _SIDE)))
        core, target, whole = (
            np.bincount(part.ravel(), minlength=_LEVELS**3)
            for part in (bins[_CORE, _CORE], bins[_TARGET, _TARGET], bins)
        )
        for shares, counts in zip(self._shares, (core, whole - target), strict=True):
            shares += rate * (counts / np.float32(counts.sum()) - shares)
        inside, around = self._shares
        # A colour that is as common around the target as in it says nothing. The target's own
        # mean is scaled to one, so that a thin dark fish counts as much as a solid red ball.
        excess = np.maximum(inside - around, 0) / (inside + around + np.float32(1e-4))
        self._likelihood = excess / (excess @ inside + np.float32(1e-4))
        # Grey video and camouflage leave the surroundings looking much like the target.
        self.trust = max(1 - float(self._likelihood @ around) / _USELESS_AT, 0) * bool(excess.any())

    def respond(self, frame: Frame, window: Window, box: Box) -> np.ndarray:
        """The mean likelihood under the box for every shift, laid out like a filter's response."""
        rows, columns = window.grid
        # Two pixels a cell, offset so that every second pixel is centred on a shift.
        cell_w, cell_h = box.w / window.target[0], box.h / window.target[1]
        left = box.centre[0] - (columns // 2 + 0.25) * cell_w
        top = box.centre[1] - (rows // 2 + 0.25) * cell_h
        region = Box(left, top, columns * cell_w, rows * cell_h)
        likelihood = self._likelihood.take(_bins(sample(frame, region, (2 * columns, 2 * rows))))
        under_box = cv2.blur(likelihood, [2 * int(0.85 * span) + 1 for span in window.target])
        return np.fft.ifftshift(under_box[::2, ::2])


def _bins(patch: Frame) -> np.ndarray:
    levels = (patch // (256 // _LEVELS)).astype(np.uint16)
    return (levels[..., 0] * _LEVELS + levels[..., 1]) * _LEVELS + levels[..., 2]
