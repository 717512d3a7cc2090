"""Episodes for the matching network: one target in two shots, long apart, of two frames each.

Every frame is searched, with the other frame of its shot as the recent template, and a frame of
the other shot as the first.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from sotkit import Box, Frame

from ...components.sampling import sample
from ...training import layers
from ...training.camera import Camera
from ...training.data import Video, video_frames
from ...training.layers import Cutout, Layer, apply, bounds
from ...training.motion import jittered, random_motion, random_squeeze
from ..geometry import SIDE, in_crop, stretch_for, window_around

VIEWS = 4
_ELSEWHERE = 0.3


class View(NamedTuple):
    crop: Frame
    box: Box
    present: bool = True  # Always so in a shot's first frame.


def augment_episode(views: Sequence[View], rng: Generator) -> list[View]:
    camera, result = Camera.random(SIDE, 1.5, rng), []
    for shot in (views[:2], views[2:]):
        result += [
            each._replace(crop=camera.augment(_shaded(each.crop, rng), rng)) for each in shot
        ]
        camera = camera.later(rng)
    return result


def _shaded(crop: Frame, rng: Generator) -> Frame:
    if rng.random() > 0.25:
        return crop
    light = (128 * np.exp(rng.normal(-0.05, 0.25, (5, 5, 1)))).clip(0, 255).astype(np.uint8)
    return cv2.multiply(crop, cv2.resize(light.repeat(3, axis=2), (SIDE, SIDE)), scale=1 / 128)


def video_episode(videos: list[Video], rng: Generator) -> list[View]:
    step, leap = int(rng.integers(1, 10)), int(rng.integers(10, 120))
    labelled = video_frames(videos, (0, step, leap, leap + step), rng)
    mirrored, order, views = rng.random() < 0.5, rng.permutation(3), []
    # Some videos go through a distorting lens, and some look like a thermal camera's.
    stretch = stretch_for(labelled[0].box) * math.exp(rng.laplace(0, 0.15))
    inverted, fit = rng.random() < 0.08, np.exp(rng.normal(0.02, 0.06) + rng.normal(0, 0.05, 2))
    turned = rng.random() < 0.12
    for number, (frame, box) in enumerate(labelled[:: rng.choice((-1, 1))]):
        box = Box.around(*box.centre, *(fit * box[2:]).tolist())
        window, present = _loose_window(box, rng, stretch), True
        if number % 2 and rng.random() < _ELSEWHERE:
            window, present = _elsewhere(window, box, frame, rng)
        crop, seen = sample(frame, window, (SIDE, SIDE))[..., order], in_crop(box, window)
        if not present:
            seen = Box.around(SIDE / 2, SIDE / 2, seen.w, seen.h)
        if mirrored:
            crop, seen = crop[:, ::-1], seen._replace(x=SIDE - seen.x - seen.w)
        if turned and number > 1:
            crop, seen = np.rot90(crop), Box(seen.y, SIDE - seen.x - seen.w, seen.h, seen.w)
        views.append(View(np.ascontiguousarray(~crop if inverted else crop), seen, present))
    return views


def _elsewhere(window: Box, box: Box, frame: Frame, rng: Generator) -> tuple[Box, bool]:
    """A window on the real background, with its look-alikes, if the frame has room for one."""
    for _ in range(6):
        x, y = (rng.random(2) * frame.shape[1::-1]).tolist()
        other = Box.around(x, y, window.w, window.h)
        if not other.overlap(box.scaled(0.6)):
            return other, False
    return window, True


def composed_episode(draw: Callable[[], Cutout], rng: Generator) -> list[View]:
    target = draw()
    points, has_edges = layers.choose_target(target, rng)
    # People draw boxes loosely or tightly, and the network must keep to their way.
    fit = np.exp(rng.normal(0, 0.08) + rng.normal(0, 0.06, 2))
    turn = rng.uniform(0, 2 * math.pi) if rng.random() < 0.15 else 0
    pose = layers.about((0, 0), turn, np.array([rng.choice((-1, 1)), 1]))
    slender = np.diag([0.45 if has_edges and rng.random() < 0.1 else 1, 1, 1])
    pose = pose @ slender @ random_squeeze(has_edges, rng)
    views = []
    for _ in range(2):
        views += _shot(draw, _Target(target, points, has_edges, fit), pose, rng)
        pose = _much_later(rng) @ pose
    return views


class _Target(NamedTuple):
    cutout: Cutout
    points: np.ndarray
    has_edges: bool
    fit: np.ndarray

    def box(self, pose: np.ndarray, bend: np.ndarray | None = None) -> Box:
        points = apply(pose, self.points)
        box = bounds(points if bend is None else layers.bent(points, bend))
        size = np.array(box[2:])
        if not self.has_edges:  # A turned patch's bounding box grows, but the patch does not.
            size = np.linalg.norm(pose[:2, :2] * bounds(self.points)[2:], axis=1)
        return Box.around(*box.centre, *(np.maximum(size, 1) * self.fit).tolist())


def _much_later(rng: Generator) -> np.ndarray:
    turn = rng.uniform(0, 2 * math.pi) if rng.random() < 0.12 else rng.laplace(0, 0.17)
    stretch = np.exp(rng.laplace(0, 0.11, 2).clip(-0.5, 0.5))
    stretch[0] *= -1 if rng.random() < 0.25 else 1
    return layers.about((0, 0), turn, stretch)


def _shot(
    draw: Callable[[], Cutout], target: _Target, pose: np.ndarray, rng: Generator
) -> list[View]:
    box, photo = target.box(pose), target.cutout
    pasted = rng.random() < (0.7 if target.has_edges else 0.45)
    # A photo seldom fills the window, and a mirrored or smeared border would point to its middle.
    own = Layer(photo.pixels if pasted else cv2.max(photo.pixels, (0, 0, 0, 255)), pose)
    behind = layers.backdrop(draw(), box.centre, window_around(box).w * rng.uniform(0.4, 1), rng)
    # Without other pasted objects, the target would give itself away by its edges.
    others = [_distractor(draw(), box, rng) for _ in range(rng.integers(pasted, 3 + pasted))]
    if pasted and rng.random() < 0.2:
        others[0] = _twin(own, box, rng)
    pliancy, views = min(rng.exponential(0.016), 0.04), []
    for present in (True, not pasted or rng.random() > 0.2):
        lively = rng.choice((0.04, 0.1, 0.3))
        stretch = np.exp(rng.laplace(0, 0.02 + lively / 4, 2).clip(-0.6, 0.6))
        step = layers.about(box.centre, rng.laplace(0, lively), stretch)
        view = layers.view_of(_loose_window(target.box(step @ pose), rng), SIDE)
        bend = layers.random_bend(SIDE, pliancy, rng)
        stack = [each.moved(random_motion(box, 0.15, rng)) for each in (behind, *others)]
        if present:
            stack.insert(len(stack) if pasted else 1, own.moved(step)._replace(bend=bend))
        if rng.random() < (0.2 if present else 0.6):
            size = math.sqrt(box.w * box.h) * rng.uniform(0.6, 1.3)
            stack.append(layers.beside(draw(), size, box, (0.25, 0.8), rng)[0])
        crop = layers.render(stack, view, SIDE)
        views.append(View(crop, target.box(view @ step @ pose, bend), present))
        if rng.random() < 0.15:
            _smear_frame_edge(views[-1], rng)
    return views


def _smear_frame_edge(view: View, rng: Generator) -> None:
    """Past a frame's edge, which may cut the target, a crop repeats the last pixels."""
    axis, sign = rng.integers(2), rng.choice((-1, 1))
    lines = (view.crop if axis else view.crop.swapaxes(0, 1))[::sign]
    middle = SIDE / 2 + sign * (view.box.centre[axis] - SIDE / 2)
    edge = int(np.clip(middle - view.box[2 + axis] * rng.uniform(0.1, 1.1), 0, SIDE - 1))
    lines[:edge] = lines[edge]


def _distractor(cutout: Cutout, box: Box, rng: Generator) -> Layer:
    return layers.beside(cutout, max(box[2:]) * rng.uniform(0.7, 1.7), box, (0.8, 1.7), rng)[0]


def _twin(own: Layer, box: Box, rng: Generator) -> Layer:
    """A look-alike, which only the recent template rules out."""
    angle, reach = rng.uniform(0, 2 * math.pi), rng.uniform(0.9, 1.6)
    away = layers.shift(reach * box.w * math.cos(angle), reach * box.h * math.sin(angle))
    turned = layers.about(box.centre, rng.laplace(0, 0.4), np.array([-1, 1]))
    return own.moved(away @ turned)


def _loose_window(box: Box, rng: Generator, stretch: float = 1.0) -> Box:
    """The window of a tracker that last saw the target somewhere near, at about this size."""
    window = window_around(jittered(box, rng, rng.choice((0.04, 0.08, 0.14))), stretch)
    reach = rng.choice((0.1, 0.36)) * np.array(window[2:])
    cx, cy = (box.centre + rng.uniform(-reach, reach)).tolist()
    return Box.around(cx, cy, window.w, window.h)
