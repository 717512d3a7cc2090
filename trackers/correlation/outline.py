"""A target's width and height from the GOTURN network, which knows where objects end."""

from pathlib import Path

import numpy as np

from sotkit import Box, Frame

from ..regression.crops import crop, from_corners
from ..regression.runtime import onnx_parts
from ..regression.weights import Weights

_NETWORK = "goturn-light"
_EVERY = 3
_AGREEMENT = 0.5
_RATE = 0.1


class Outline:
    """Compares the target with its first frame, so its errors do not add up as a filter's do."""

    def __init__(self, file: Path) -> None:
        weights = Weights(file)
        self._architecture, self._parts = weights.architecture, onnx_parts(weights, _NETWORK)

    def start(self, frame: Frame, box: Box) -> None:
        self._first, self._frames = self._features(frame, box), 0

    def update(self, frame: Frame, box: Box) -> Box:
        """`box`, with its sides moved a little toward the network's on every few frames."""
        self._frames += 1
        if self._frames % _EVERY:
            return box
        corners = self._parts[_NETWORK](np.hstack([self._first, self._features(frame, box)]))[0]
        found = from_corners(corners, box)
        if found.overlap(box) < _AGREEMENT:
            return box
        w, h = (old * (new / old) ** _RATE for old, new in zip(box[2:], found[2:], strict=True))
        return Box.around(*box.centre, w, h).bounded(frame.shape[1], frame.shape[0])

    def _features(self, frame: Frame, box: Box) -> np.ndarray:
        return self._parts["image"](crop(frame, box, self._architecture)[None])
