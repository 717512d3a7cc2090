"""Masked stills as layers that can be moved, bent and stacked into a picture.

Matrices are 3x3 and act on continuous coordinates, in which pixel i covers [i, i + 1).
"""

import functools
import math
from collections import OrderedDict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from sotkit import Box, Frame, SotkitError

from .data import Still

_LONGEST_SIDE = 320
_HALF_PIXEL = np.array([[1, 0, 0.5], [0, 1, 0.5], [0, 0, 1]])
_WINDOW = 1024


class Cutout(NamedTuple):
    """A photo whose fourth channel marks its largest object, and that object's outline."""

    pixels: Frame
    outline: np.ndarray

    @property
    def box(self) -> Box:
        return bounds(self.outline)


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


class ObjectPool:
    """Decoding a still costs more than composing a scene, so batches draw from a window of
    decoded stills that slides over the shuffled set, by `step` stills a batch."""

    def __init__(self, stills: Sequence[Still], seed: int, step: int) -> None:
        self._stills, self._step = stills, step
        self._order = np.random.default_rng(seed).permutation(len(stills))
        self._decoded: OrderedDict[int, Cutout | None] = OrderedDict()

    def draw(self, batch: int, rng: Generator) -> Cutout:
        for _ in range(_WINDOW):
            place = batch * self._step + rng.integers(_WINDOW)
            index = int(self._order[place % len(self._order)])
            if index not in self._decoded:
                self._decoded[index] = cut_out(self._stills[index])
                if len(self._decoded) > 2 * _WINDOW:
                    self._decoded.popitem(last=False)
            if (cutout := self._decoded[index]) is not None:
                return cutout
        raise SotkitError(f"The masks mark no objects, as in {self._stills[index].mask}.")


class Layer(NamedTuple):
    pixels: Frame
    placement: np.ndarray  # From the photo to the scene.
    border: int = cv2.BORDER_CONSTANT  # Any other fills the picture, and ignores the mask.
    bend: np.ndarray | None = None

    def moved(self, motion: np.ndarray) -> "Layer":
        return self._replace(placement=motion @ self.placement)


def choose_target(cutout: Cutout, rng: Generator) -> tuple[np.ndarray, bool]:
    """Points that span the target: the object, its top (often a head), or a patch of it."""
    box, kind = cutout.box, rng.random()
    if kind < 0.6:
        return cutout.outline, True
    size = max(math.sqrt(box.w * box.h) * rng.uniform(0.2, 0.55), 14)
    if kind < 0.85:
        top = cutout.outline[cutout.outline[:, 1] < box.y + size]
        if 0.5 < bounds(top).w / size < 1.4 and bounds(top).h > size / 2:
            return top, False
    inside = np.argwhere(cutout.pixels[::4, ::4, 3] > 127)
    y, x = inside[rng.integers(len(inside))] * 4 if len(inside) else box.centre[::-1]
    aspect = math.exp(rng.normal(0.08, 0.15))
    half = np.array([size / aspect, size * aspect]) / 2
    return (x, y) + half * np.array([[-1, 0], [1, 0], [0, -1], [0, 1]]), False


def backdrop(photo: Cutout, centre: tuple[float, float], span: float, rng: Generator) -> Layer:
    """Some part of a photo, enlarged to cover `span` pixels of the scene."""
    size = np.array(photo.pixels.shape[1::-1])
    zoom = span / (size.min() * rng.uniform(0.35, 1.1))
    placed = shift(*centre) @ np.diag([zoom, zoom, 1]) @ shift(*-size * rng.random(2))
    return Layer(photo.pixels, placed, cv2.BORDER_REFLECT)


def beside(
    cutout: Cutout, size: float, target: Box, distance: tuple[float, float], rng: Generator
) -> tuple[Layer, Box]:
    """An object of some `size` at a `distance` in target sizes, and the target's box there."""
    zoom = size / max(cutout.box[2:])
    angle, reach = rng.uniform(0, 2 * math.pi), rng.uniform(*distance)
    spot = target.moved(reach * target.w * math.cos(angle), reach * target.h * math.sin(angle))
    mirrored = np.diag([zoom * rng.choice((-1, 1)), zoom, 1])
    placed = shift(*spot.centre) @ mirrored @ shift(*-np.array(cutout.box.centre))
    return Layer(cutout.pixels, placed), spot


def random_bend(side: int, strength: float, rng: Generator) -> np.ndarray:
    """A smooth displacement per pixel of the picture, for targets that are not rigid."""
    knots = int(rng.integers(4, 9))
    coarse = rng.normal(0, strength * side, (knots, knots, 2)).astype(np.float32)
    return cv2.resize(coarse, (side, side))


def bent(points: np.ndarray, bend: np.ndarray) -> np.ndarray:
    """Where a bend puts points of the picture, to first order."""
    columns, rows = points.astype(int).clip(0, len(bend) - 1).T
    return points - bend[rows, columns]


def render(layers: Iterable[Layer], view: np.ndarray, side: int) -> Frame:
    """The layers from back to front, as `view` maps their scene onto a square picture."""
    canvas: Frame = np.empty(0)
    for layer in layers:
        to_photo = np.linalg.inv(view @ layer.placement @ _HALF_PIXEL) @ _HALF_PIXEL
        grid = _grid(side) if layer.bend is None else _grid(side) + layer.bend
        where = cv2.transform(grid, to_photo[:2])
        drawn = cv2.remap(layer.pixels, where, None, cv2.INTER_LINEAR, borderMode=layer.border)
        if layer.border != cv2.BORDER_CONSTANT:
            canvas = drawn
            continue
        x, y, w, h = cv2.boundingRect(mask := cv2.extractChannel(drawn, 3))
        if w:
            part = np.s_[y : y + h, x : x + w]
            alpha = mask[part] * np.float32(1 / 255)
            canvas[part] = cv2.blendLinear(drawn[part], canvas[part], alpha, 1 - alpha)
    return cv2.cvtColor(canvas, cv2.COLOR_BGRA2BGR)


@functools.cache
def _grid(side: int) -> np.ndarray:
    return np.dstack(np.meshgrid(*[np.arange(side, dtype=np.float32)] * 2))


def view_of(window: Box, side: int) -> np.ndarray:
    return np.diag([side / window.w, side / window.h, 1]) @ shift(-window.x, -window.y)


def shift(x: float, y: float) -> np.ndarray:
    return np.array([[1, 0, x], [0, 1, y], [0, 0, 1]])


def about(centre: tuple[float, float], turn: float, stretch: np.ndarray) -> np.ndarray:
    """Stretch along the two axes and then turn, leaving `centre` where it is."""
    cos, sin = math.cos(turn), math.sin(turn)
    linear = np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]]) @ np.diag([*stretch, 1])
    return shift(*centre) @ linear @ shift(-centre[0], -centre[1])


def apply(matrix: np.ndarray, points: np.ndarray) -> np.ndarray:
    return points @ matrix[:2, :2].T + matrix[:2, 2]


def bounds(points: np.ndarray) -> Box:
    xs, ys = points.T
    x, y = float(xs.min()), float(ys.min())
    return Box(x, y, float(xs.max()) - x, float(ys.max()) - y)
