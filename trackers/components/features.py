"""What a correlation filter sees of a window: one or more maps on a grid of cells."""

import math
from abc import ABC, abstractmethod

import cv2
import numpy as np

from sotkit import Box, Frame

from ..runtime.jit import brief
from ..runtime.lanes import LANES, load, spread, store
from .fourier import Grid
from .hog import CELL, fhog
from .patches import bgr_patch, grey_patch
from .sampling import to_grey


class Features(ABC):
    cell: int = CELL  # Working pixels per cell.
    channels: tuple[int, ...]  # Of each map.
    weights: tuple[float, ...] = (1.0,)  # Of each map's filter in the joint response.

    @abstractmethod
    def __call__(self, frame: Frame, window: Box, grid: Grid) -> list[np.ndarray]: ...

    def reset(self) -> None:  # noqa: B027
        """Forget whatever was fitted to the last target."""


class Hog(Features):
    channels = (31,)

    def __call__(self, frame: Frame, window: Box, grid: Grid) -> list[np.ndarray]:
        return [hog_of(frame, window, grid)]


class CentredHog(Hog):
    """Each channel's mean is taken off. It says nothing of position, and favours staying put."""

    def __call__(self, frame: Frame, window: Box, grid: Grid) -> list[np.ndarray]:
        return [centred(hog_of(frame, window, grid))]


class ColourHog(Features):
    """Centred HOG whose last three channels give way to brightness and two opponent colours."""

    channels = (32,)
    _OPPONENTS = np.array([[0.33, 0.33, 0.33], [0, -0.7, 0.7], [0.8, -0.4, -0.4]], np.float32)
    _GAINS = (0.2, 0.35)

    def __call__(self, frame: Frame, window: Box, grid: Grid) -> list[np.ndarray]:
        patch = bgr_patch(frame, window, (grid[1] * CELL, grid[0] * CELL))
        features = fhog(to_grey(patch))
        for _ in range(2):  # Halving has a fast path that quartering lacks.
            patch = cv2.resize(patch, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        opponents = cv2.transform(patch.astype(np.float32), self._OPPONENTS)
        light, *chroma = cv2.meanStdDev(opponents)[1].ravel().tolist()
        # The floors keep the noise of a flat or grey window from being scaled up.
        chroma_gain = self._GAINS[1] / (math.hypot(*chroma) / math.sqrt(2) + 3)
        gains = np.array([self._GAINS[0] / (light + 8), chroma_gain, chroma_gain], np.float32)
        features[..., -3:] = opponents * gains
        return [centred(features)]


class Grey(Features):
    cell = 1
    channels = (1,)

    def __call__(self, frame: Frame, window: Box, grid: Grid) -> list[np.ndarray]:
        grey = grey_patch(frame, window, grid[::-1])
        return [(grey[..., None] - np.float32(cv2.mean(grey)[0])) / np.float32(255)]


def hog_of(frame: Frame, window: Box, grid: Grid) -> np.ndarray:
    return fhog(grey_patch(frame, window, (grid[1] * CELL, grid[0] * CELL)))


@brief
def centred(features: np.ndarray) -> np.ndarray:
    """Subtract each channel's mean, in place. The channels fill whole lanes."""
    channels = features.shape[2]
    for lane in range(0, channels, LANES):
        mean = spread(0)
        for at in range(lane, features.size, channels):
            mean += load(features, at)
        for at in range(lane, features.size, channels):
            store(features, at, load(features, at) - mean * (channels / features.size))
    return features
