"""A cheap check of whether a box still shows the target."""

import cv2
import numpy as np

from sotkit import Box, Frame

from ..sampling import sample

_SIDE = 24


def thumbnail(frame: Frame, box: Box) -> np.ndarray:
    """The box's grey pixels as a unit vector; the dot product of two is their correlation."""
    grey = cv2.cvtColor(sample(frame, box, (_SIDE, _SIDE)), cv2.COLOR_BGR2GRAY)
    centred = grey.ravel() - np.float32(cv2.mean(grey)[0])
    return unit(centred)


def unit(vector: np.ndarray) -> np.ndarray:
    return vector / (np.sqrt(vector @ vector) + np.float32(1e-3))
