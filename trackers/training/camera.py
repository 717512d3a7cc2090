"""What real cameras do to crops: few pixels, blur, changing light and noise."""

import functools
import math
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from sotkit import Frame


class Camera(NamedTuple):
    native: tuple[int, int]  # The pixels that a crop had before it was enlarged.
    colours: np.ndarray
    level: float
    noise: float
    flicker: float

    @classmethod
    def random(cls, side: int, zoom: float, rng: Generator) -> "Camera":
        """For crops of `side` pixels that span `zoom` times two target sizes."""
        pixels = zoom * math.exp(rng.uniform(math.log(40), math.log(260)))
        aspect = math.exp(rng.normal(0.1, 0.2))
        native = (min(round(pixels / aspect), side), min(round(pixels * aspect), side))
        colours, level = _colour_matrix(rng), rng.normal(-5, 15)
        return cls(native, colours, level, rng.exponential(2.0), rng.choice((0.02, 0.05, 0.2)))

    def later(self, rng: Generator) -> "Camera":
        """The same camera, once the light and the target's distance have changed."""
        nearer = math.exp(rng.normal(0, 0.35))
        width, height = (max(round(n * nearer), 24) for n in self.native)
        tint = rng.laplace(0, 0.05, (3, 1)) * (np.ptp(self.colours, axis=0).max() > 0)
        colours = self.colours * np.exp(tint + np.clip(rng.laplace(0, 0.2), -0.7, 0.5))
        level = self.level + rng.laplace(0, 8)
        return self._replace(native=(width, height), colours=colours, level=level)

    def augment(self, crop: Frame, rng: Generator) -> Frame:
        side = len(crop)
        width, height = (min(n, side) for n in self.native)
        if rng.random() < 0.15:
            crop = _motion_blur(crop, rng)
        crop = cv2.resize(crop, (width, height))
        light = np.c_[self.colours * math.exp(rng.normal(0, self.flicker)), [self.level] * 3]
        crop = cv2.transform(crop, light)
        top, left = rng.integers(side, size=2)
        grain = _grain(side)[top : top + height, left : left + width]
        crop = cv2.addWeighted(crop, 1, grain, self.noise / 32, -4 * self.noise)
        return cv2.resize(crop, (side, side))


def _colour_matrix(rng: Generator) -> np.ndarray:
    saturation = 0.0 if rng.random() < 0.15 else rng.uniform(0.4, 1.2)
    matrix = saturation * np.eye(3) + (1 - saturation) * np.array([[0.114, 0.587, 0.299]])
    tint = np.exp(rng.normal(0, 0.06 * saturation, (3, 1)))
    return matrix * tint * min(math.exp(rng.normal(-0.1, 0.3)), 1.3)


def _motion_blur(crop: Frame, rng: Generator) -> Frame:
    reach, angle = int(rng.integers(1, 2 + len(crop) // 16)), rng.uniform(0, math.pi)
    dx, dy = round(reach * math.cos(angle)), round(reach * math.sin(angle))
    streak = np.zeros((2 * abs(dy) + 1, 2 * abs(dx) + 1), np.float32)
    cv2.line(streak, (abs(dx) - dx, abs(dy) - dy), (abs(dx) + dx, abs(dy) + dy), (1,))
    return cv2.filter2D(crop, -1, streak / streak.sum())


@functools.cache
def _grain(side: int) -> Frame:
    """Noise of deviation 32 about 128. Cutting from one sheet is far cheaper than drawing."""
    grey = np.random.default_rng(0).normal(128, 32, (2 * side, 2 * side, 1))
    return grey.clip(0, 255).astype(np.uint8).repeat(3, axis=2)
