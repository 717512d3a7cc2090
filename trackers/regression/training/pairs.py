"""Training pairs cut from annotated videos, and the paper's way of multiplying them."""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from sotkit import Box, Frame, SotkitError

from ...training.camera import Camera
from ...training.data import ATTEMPTS, Data, LabelledFrame, video_frames
from ..architecture import Architecture
from ..crops import CROP_SPAN, crop, to_corners

PAPER_FRAME_GAP = 5
PAPER_SYNTHETIC_EXAMPLES = 10
_LARGEST_STILL_TARGET = 0.66


class Pair(NamedTuple):
    """Two crops, and the target's corners in the second."""

    previous: Frame
    current: Frame
    corners: np.ndarray


def augment(pair: Pair, rng: Generator) -> Pair:
    camera = Camera.random(len(pair.previous), 1, rng)
    crops = [camera.augment(crop, rng) for crop in pair[:2]]
    if rng.random() < 0.5:
        return Pair(crops[0], crops[1], pair.corners)
    x1, y1, x2, y2 = pair.corners
    mirrored = np.array([CROP_SPAN - x2, y1, CROP_SPAN - x1, y2], np.float32)
    return Pair(cv2.flip(crops[0], 1), cv2.flip(crops[1], 1), mirrored)


def paper_pairs(data: Data, architecture: Architecture, rng: Generator) -> Iterator[Pair]:
    """Video pairs and stills in turn, each as one real example and ten with Laplace motion."""
    from_video = bool(rng.integers(2))
    while True:
        if from_video and data.videos:
            previous, current = video_frames(data.videos, (0, PAPER_FRAME_GAP), rng)
        else:
            previous = current = _still_frame(data, rng)
        from_video = not from_video
        reference = crop(previous.frame, previous.box, architecture)
        for n in range(1 + PAPER_SYNTHETIC_EXAMPLES):
            around = laplace_box(current, rng) if n else previous.box
            searched = crop(current.frame, around, architecture)
            yield Pair(reference, searched, to_corners(current.box, around))


def _still_frame(data: Data, rng: Generator) -> LabelledFrame:
    for _ in range(ATTEMPTS):
        if data.stills:
            frame, mask = data.stills[rng.integers(len(data.stills))].read()
            box = Box(*map(float, cv2.boundingRect(mask)))
        else:
            frame, box = video_frames(data.videos, (0,), rng)[0]
        if 0 < max(box.w / frame.shape[1], box.h / frame.shape[0]) <= _LARGEST_STILL_TARGET:
            return LabelledFrame(frame, box)
    raise SotkitError("The stills have no target that spans under two thirds of its image.")


def laplace_box(labelled: LabelledFrame, rng: Generator) -> Box:
    """GOTURN's motion model: where the target might have been a frame ago."""
    height, width = labelled.frame.shape[:2]
    cx, w = _laplace_axis(labelled.box.centre[0], labelled.box.w, width, rng)
    cy, h = _laplace_axis(labelled.box.centre[1], labelled.box.h, height, rng)
    return Box.around(cx, cy, w, h)


def _laplace_axis(centre: float, size: float, limit: int, rng: Generator) -> tuple[float, float]:
    growth = min(max(rng.laplace(0, 1 / 15), -0.4), 0.4)
    resized = min(max(size * (1 + growth), 1), limit - 1)
    for _ in range(10):
        moved = min(max(centre + size * rng.laplace(0, 1 / 5), resized / 2), limit - resized / 2)
        if abs(moved - centre) <= size:
            break
    return moved, resized
