"""Two-frame scenes composed from masked stills: a target, its background and other objects.

A scene's coordinates are the pixels of the target's own photo. Matrices are 3x3 and act on
continuous coordinates, in which pixel i covers [i, i + 1).
"""

import functools
import math
from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from sotkit import Box, Frame

from ..architecture import Architecture
from ..crops import CONTEXT, to_corners
from .datasets import Still
from .pairs import Pair

_LONGEST_SIDE = 320
_SHIFT_SCALES = (0.025, 0.06, 0.06, 0.16)
_HALF_PIXEL = np.array([[1, 0, 0.5], [0, 1, 0.5], [0, 0, 1]])


class Cutout(NamedTuple):
    """A photo whose fourth channel marks its largest object, and that object's outline."""

    pixels: Frame
    outline: np.ndarray

    @property
    def box(self) -> Box:
        return _bounds(self.outline)


class _Layer(NamedTuple):
    pixels: Frame
    placements: tuple[np.ndarray, np.ndarray]  # From the photo to the scene, in either frame.
    opaque: bool = False
    bends: bool = False


def cut_out(still: Still) -> Cutout | None:
    image, mask = still.read()
    if (shrink := _LONGEST_SIDE / max(mask.shape)) < 1:
        image = cv2.resize(image, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
        mask = cv2.resize(mask, image.shape[1::-1], interpolation=cv2.INTER_NEAREST)
    outlines, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    outline = max(outlines, key=cv2.contourArea, default=None)
    if outline is None or min(cv2.boundingRect(outline)[2:]) < 12:
        return None
    alpha = cv2.fillPoly(np.zeros_like(mask), [outline], (255,)) * mask
    return Cutout(np.dstack([image, cv2.blur(alpha, (3, 3))]), outline[::3, 0] + 0.5)


def compose(draw: Callable[[], Cutout], architecture: Architecture, rng: Generator) -> Pair:
    target = draw()
    points, has_edges = _choose_target(target, rng)
    # Photographed objects are mostly squat; tracked ones are often people, who are not.
    squeeze = np.diag([rng.uniform(0.4, 0.8) if has_edges and rng.random() < 0.3 else 1, 1, 1])
    points = _apply(squeeze, points)
    box = _bounds(points)
    motion = _motion(box, rng.choice(_SHIFT_SCALES), rng)
    pasted = rng.random() < 0.75
    camera = _motion(box, rng.choice((0.0, 0.04, 0.12, 0.35)), rng) if pasted else motion
    layers = [_Layer(target.pixels, (squeeze, motion @ squeeze), opaque=not pasted, bends=True)]
    if pasted:
        layers.insert(0, _background(draw(), box, camera, rng))
    if rng.random() < 0.3:
        twin = rng.random() < 0.4
        size = max(target.box[2:]) if twin else max(box[2:]) * rng.uniform(0.7, 1.5)
        distractor = _bystander(target if twin else draw(), size, box, (0.7, 1.3), camera, rng)
        layers.insert(1, distractor)
    if rng.random() < 0.2:
        size = math.sqrt(box.w * box.h) * rng.uniform(0.6, 1.5)
        layers.append(_bystander(draw(), size, box, (0.25, 0.8), camera, rng))

    # A tracker's last box is a little off. Only a target with edges shows how to undo that.
    around = jittered(box, rng) if has_edges else box
    side = architecture.side
    window = around.scaled(CONTEXT)
    view = np.diag([side / window.w, side / window.h, 1]) @ _shift(-window.x, -window.y)
    bend = _bend(side, rng)
    crops = [_render(layers, 0, view, side, None), _render(layers, 1, view, side, bend)]
    if rng.random() < 0.15:
        _add_frame_edge(crops, architecture.mean, rng)

    seen = _apply(view @ motion, points)
    columns, rows = seen.astype(int).clip(0, side - 1).T
    moved = _bounds(_apply(np.linalg.inv(view), seen - bend[rows, columns]))
    if not has_edges:  # A turned patch's bounding box grows, but the patch does not.
        stretch = np.linalg.norm(motion[:2, :2], axis=0)
        moved = Box.around(*moved.centre, box.w * stretch[0], box.h * stretch[1])
    return Pair(crops[0], crops[1], to_corners(moved, around))


def jittered(box: Box, rng: Generator) -> Box:
    dx, dy = rng.laplace(0, 0.03, 2).clip(-0.2, 0.2)
    grow_x, grow_y = np.exp((rng.laplace(0, 0.03) + rng.laplace(0, 0.03, 2)).clip(-0.3, 0.3))
    return Box.around(*box.moved(dx * box.w, dy * box.h).centre, box.w * grow_x, box.h * grow_y)


def _choose_target(cutout: Cutout, rng: Generator) -> tuple[np.ndarray, bool]:
    """Points that span the target: the object, its top (often a head), or a patch of it."""
    box, kind = cutout.box, rng.random()
    if kind < 0.6:
        return cutout.outline, True
    size = max(math.sqrt(box.w * box.h) * rng.uniform(0.2, 0.55), 14)
    if kind < 0.85:
        top = cutout.outline[cutout.outline[:, 1] < box.y + size]
        if 0.5 < _bounds(top).w / size < 1.4 and _bounds(top).h > size / 2:
            return top, False
    inside = np.argwhere(cutout.pixels[::4, ::4, 3] > 127)
    y, x = inside[rng.integers(len(inside))] * 4 if len(inside) else box.centre[::-1]
    aspect = math.exp(rng.normal(0.08, 0.15))
    half = np.array([size / aspect, size * aspect]) / 2
    return (x, y) + half * np.array([[-1, 0], [1, 0], [0, -1], [0, 1]]), False


def _motion(box: Box, shift_scale: float, rng: Generator) -> np.ndarray:
    if not shift_scale:
        return np.eye(3)
    shift = rng.laplace(0, shift_scale, 2) * (0.7 * np.array(box[2:]) + 0.3 * min(box[2:]))
    shift = shift.clip(-0.65 * np.array(box[2:]), 0.65 * np.array(box[2:]))
    stretch = np.exp((rng.laplace(0, 0.035) + rng.laplace(0, 0.02, 2)).clip(-0.3, 0.3))
    turn = rng.laplace(0, 0.04)
    cos, sin = math.cos(turn), math.sin(turn)
    linear = np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]]) @ np.diag([*stretch, 1])
    centre = np.array(box.centre)
    return _shift(*(centre + shift)) @ linear @ _shift(*-centre)


def _background(photo: Cutout, target: Box, camera: np.ndarray, rng: Generator) -> _Layer:
    size = np.array(photo.pixels.shape[1::-1])
    zoom = CONTEXT * max(target[2:]) / (size.min() * rng.uniform(0.35, 1.1))
    placed = _shift(*target.centre) @ np.diag([zoom, zoom, 1]) @ _shift(*-size * rng.random(2))
    return _Layer(photo.pixels, (placed, camera @ placed), opaque=True)


def _bystander(
    cutout: Cutout,
    size: float,
    target: Box,
    distance: tuple[float, float],
    camera: np.ndarray,
    rng: Generator,
) -> _Layer:
    zoom = size / max(cutout.box[2:])
    angle, reach = rng.uniform(0, 2 * math.pi), rng.uniform(*distance)
    spot = target.moved(reach * target.w * math.cos(angle), reach * target.h * math.sin(angle))
    mirrored = np.diag([zoom * rng.choice((-1, 1)), zoom, 1])
    placed = _shift(*spot.centre) @ mirrored @ _shift(*-np.array(cutout.box.centre))
    motion = camera @ _motion(spot, rng.choice((0.0, 0.1)), rng)
    return _Layer(cutout.pixels, (placed, motion @ placed))


def _bend(side: int, rng: Generator) -> np.ndarray:
    """A smooth displacement per crop pixel, for targets that are not rigid."""
    strength = min(rng.exponential(0.015), 0.04) * side
    knots = int(rng.integers(4, 9))
    coarse = rng.normal(0, strength, (knots, knots, 2)).astype(np.float32)
    return cv2.resize(coarse, (side, side))


def _render(
    layers: list[_Layer], frame: int, view: np.ndarray, side: int, bend: np.ndarray | None
) -> Frame:
    canvas: Frame = np.empty(0)
    for layer in layers:
        to_photo = np.linalg.inv(view @ layer.placements[frame] @ _HALF_PIXEL) @ _HALF_PIXEL
        grid = _grid(side) + bend if layer.bends and bend is not None else _grid(side)
        border = cv2.BORDER_REFLECT if layer.opaque else cv2.BORDER_CONSTANT
        where = cv2.transform(grid, to_photo[:2])
        drawn = cv2.remap(layer.pixels, where, None, cv2.INTER_LINEAR, borderMode=border)
        if not layer.opaque:
            alpha = drawn[..., 3] * np.float32(1 / 255)
            drawn = cv2.blendLinear(drawn, canvas, alpha, 1 - alpha)
        canvas = drawn
    return cv2.cvtColor(canvas, cv2.COLOR_BGRA2BGR)


def _add_frame_edge(crops: list[Frame], fill: tuple[float, ...], rng: Generator) -> None:
    turns, depth = int(rng.integers(4)), int(rng.uniform(0, 0.28) * len(crops[0]))
    for crop in crops:
        np.rot90(crop, turns)[:depth] = fill


@functools.cache
def _grid(side: int) -> np.ndarray:
    return np.dstack(np.meshgrid(*[np.arange(side, dtype=np.float32)] * 2))


def _shift(x: float, y: float) -> np.ndarray:
    return np.array([[1, 0, x], [0, 1, y], [0, 0, 1]])


def _apply(matrix: np.ndarray, points: np.ndarray) -> np.ndarray:
    return points @ matrix[:2, :2].T + matrix[:2, 2]


def _bounds(points: np.ndarray) -> Box:
    xs, ys = points.T
    x, y = float(xs.min()), float(ys.min())
    return Box(x, y, float(xs.max()) - x, float(ys.max()) - y)
