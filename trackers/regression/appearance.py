"""A cheap check of whether a box still shows the target."""

import cv2
import numpy as np

from sotkit import Box, Frame

from ..components.sampling import sample

_SIDE = 24
_RATE = 0.1


def thumbnail(frame: Frame, box: Box) -> np.ndarray:
    """The box's grey pixels as a unit vector; the dot product of two is their correlation."""
    grey = cv2.cvtColor(sample(frame, box, (_SIDE, _SIDE)), cv2.COLOR_BGR2GRAY)
    centred = grey.ravel() - np.float32(cv2.mean(grey)[0])
    return _unit(centred)


def _unit(vector: np.ndarray) -> np.ndarray:
    return vector / (np.sqrt(vector @ vector) + np.float32(1e-3))


class Appearance:
    """A slowly moving average of the target's thumbnails."""

    def __init__(self, first: np.ndarray) -> None:
        self._average = first

    def rate(self, seen: np.ndarray) -> float:
        """Correlation with the average, which learns from `seen` in step with it."""
        similarity = max(float(seen @ self._average), 0.0)
        self._average = _unit(self._average + np.float32(_RATE * similarity) * seen)
        return similarity
