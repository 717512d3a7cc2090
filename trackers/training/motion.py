"""Random changes of a box or a layer."""

import numpy as np
from numpy.random import Generator

from sotkit import Box

from . import layers


def jittered(box: Box, rng: Generator, strength: float = 0.03) -> Box:
    dx, dy = strength * rng.laplace(0, 1, 2).clip(-7, 7)
    grow_x, grow_y = np.exp(strength * (rng.laplace() + rng.laplace(0, 1, 2)).clip(-10, 10))
    return Box.around(*box.moved(dx * box.w, dy * box.h).centre, box.w * grow_x, box.h * grow_y)


def random_squeeze(has_edges: bool, rng: Generator) -> np.ndarray:
    """Photographed objects are mostly squat; tracked ones are often people, who are not."""
    return np.diag([rng.uniform(0.4, 0.8) if has_edges and rng.random() < 0.3 else 1, 1, 1])


def random_motion(box: Box, shift_scale: float, rng: Generator) -> np.ndarray:
    if not shift_scale:
        return np.eye(3)
    shift = rng.laplace(0, shift_scale, 2) * (0.7 * np.array(box[2:]) + 0.3 * min(box[2:]))
    shift = shift.clip(-0.65 * np.array(box[2:]), 0.65 * np.array(box[2:]))
    stretch = np.exp((rng.laplace(0, 0.035) + rng.laplace(0, 0.02, 2)).clip(-0.3, 0.3))
    return layers.shift(*shift) @ layers.about(box.centre, rng.laplace(0, 0.04), stretch)
