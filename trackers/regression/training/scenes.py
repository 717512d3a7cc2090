"""Two-frame scenes composed from masked stills: a target, its background and other objects.

A scene's coordinates are the pixels of the target's own photo.
"""

import math
from collections.abc import Callable

import cv2
import numpy as np
from numpy.random import Generator

from sotkit import Box, Frame

from ...training import layers
from ...training.layers import Cutout, Layer, apply, bounds
from ...training.motion import jittered, random_motion, random_squeeze
from ..architecture import Architecture
from ..crops import CONTEXT, to_corners
from .pairs import Pair

_SHIFT_SCALES = (0.025, 0.06, 0.06, 0.16)


def compose(draw: Callable[[], Cutout], architecture: Architecture, rng: Generator) -> Pair:
    target = draw()
    points, has_edges = layers.choose_target(target, rng)
    squeeze = random_squeeze(has_edges, rng)
    points = apply(squeeze, points)
    box = bounds(points)
    motion = random_motion(box, rng.choice(_SHIFT_SCALES), rng)
    pasted = rng.random() < 0.75
    camera = random_motion(box, rng.choice((0.0, 0.04, 0.12, 0.35)), rng) if pasted else motion

    def bystander(
        cutout: Cutout, size: float, distance: tuple[float, float]
    ) -> tuple[Layer, np.ndarray]:
        layer, spot = layers.beside(cutout, size, box, distance, rng)
        return layer, camera @ random_motion(spot, rng.choice((0.0, 0.1)), rng)

    own = Layer(target.pixels, squeeze, cv2.BORDER_CONSTANT if pasted else cv2.BORDER_REFLECT)
    moving = [(own, motion)]
    if pasted:
        span = CONTEXT * max(box[2:])
        moving.insert(0, (layers.backdrop(draw(), box.centre, span, rng), camera))
    if rng.random() < 0.3:
        twin = rng.random() < 0.4
        size = max(target.box[2:]) if twin else max(box[2:]) * rng.uniform(0.7, 1.5)
        moving.insert(1, bystander(target if twin else draw(), size, (0.7, 1.3)))
    if rng.random() < 0.2:
        size = math.sqrt(box.w * box.h) * rng.uniform(0.6, 1.5)
        moving.append(bystander(draw(), size, (0.25, 0.8)))

    # A tracker's last box is a little off. Only a target with edges shows how to undo that.
    around = jittered(box, rng) if has_edges else box
    side = architecture.side
    view = layers.view_of(around.scaled(CONTEXT), side)
    bend = layers.random_bend(side, min(rng.exponential(0.015), 0.04), rng)
    before = [layer for layer, _ in moving]
    after = [
        layer.moved(step)._replace(bend=bend if layer is own else None) for layer, step in moving
    ]
    crops = [layers.render(each, view, side) for each in (before, after)]
    if rng.random() < 0.15:
        _add_frame_edge(crops, architecture.mean, rng)

    moved = bounds(apply(np.linalg.inv(view), layers.bent(apply(view @ motion, points), bend)))
    if not has_edges:  # A turned patch's bounding box grows, but the patch does not.
        stretch = np.linalg.norm(motion[:2, :2], axis=0)
        moved = Box.around(*moved.centre, box.w * stretch[0], box.h * stretch[1])
    return Pair(crops[0], crops[1], to_corners(moved, around))


def _add_frame_edge(crops: list[Frame], fill: tuple[float, ...], rng: Generator) -> None:
    turns, depth = int(rng.integers(4)), int(rng.uniform(0, 0.28) * len(crops[0]))
    for crop in crops:
        np.rot90(crop, turns)[:depth] = fill
