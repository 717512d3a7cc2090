"""Training pairs cut from annotated videos, and the paper's way of multiplying them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from sotkit import Box, Frame, SotkitError
from sotkit.images import image_files, read_image

from ..regression.architecture import Architecture
from ..regression.crops import crop, to_corners
from .datasets import Data, Video

PAPER_FRAME_GAP = 5
PAPER_SYNTHETIC_EXAMPLES = 10
_LARGEST_STILL_TARGET = 0.66
_ATTEMPTS = 200


class Pair(NamedTuple):
    """Two crops, and the target's corners in the second."""

    previous: Frame
    current: Frame
    corners: np.ndarray


class Sighting(NamedTuple):
    frame: Frame
    box: Box


def video_sightings(
    videos: Sequence[Video], offsets: Sequence[int], rng: Generator
) -> list[Sighting]:
    """A random target in the frames at rising `offsets` from a random one. A video that is too
    short for them has them squeezed."""
    for _ in range(_ATTEMPTS):
        video = videos[int(rng.integers(len(videos)))]
        frames = image_files(video.frames)
        if len(frames) <= min(offsets[-1], 1):
            continue
        span = min(offsets[-1], len(frames) - 1)
        start = int(rng.integers(len(frames) - span))
        indices = [start + offset * span // max(offsets[-1], 1) for offset in offsets]
        targets = [video.targets(frames[index], index) for index in indices]
        if visible := sorted(set.intersection(*map(set, targets))):
            target = visible[rng.integers(len(visible))]
            return [
                Sighting(read_image(frames[index]), boxes[target])
                for index, boxes in zip(indices, targets, strict=True)
            ]
    raise SotkitError(f"No target is visible in frames {offsets[-1]} apart, as in {video.frames}.")


def paper_pairs(data: Data, architecture: Architecture, rng: Generator) -> Iterator[Pair]:
    """Video pairs and stills in turn, each as one real example and ten with Laplace motion."""
    from_video = bool(rng.integers(2))
    while True:
        if from_video and data.videos:
            previous, current = video_sightings(data.videos, (0, PAPER_FRAME_GAP), rng)
        else:
            previous = current = _still_sighting(data, rng)
        from_video = not from_video
        reference = crop(previous.frame, previous.box, architecture)
        for n in range(1 + PAPER_SYNTHETIC_EXAMPLES):
            around = laplace_box(current, rng) if n else previous.box
            searched = crop(current.frame, around, architecture)
            yield Pair(reference, searched, to_corners(current.box, around))


def _still_sighting(data: Data, rng: Generator) -> Sighting:
    for _ in range(_ATTEMPTS):
        if data.stills:
            frame, mask = data.stills[rng.integers(len(data.stills))].read()
            box = Box(*map(float, cv2.boundingRect(mask)))
        else:
            frame, box = video_sightings(data.videos, (0,), rng)[0]
        if 0 < max(box.w / frame.shape[1], box.h / frame.shape[0]) <= _LARGEST_STILL_TARGET:
            return Sighting(frame, box)
    raise SotkitError("The stills have no target that spans under two thirds of its image.")


def laplace_box(sighting: Sighting, rng: Generator) -> Box:
    """GOTURN's motion model: where the target might have been a frame ago."""
    height, width = sighting.frame.shape[:2]
    cx, w = _laplace_axis(sighting.box.centre[0], sighting.box.w, width, rng)
    cy, h = _laplace_axis(sighting.box.centre[1], sighting.box.h, height, rng)
    return Box.around(cx, cy, w, h)


def _laplace_axis(centre: float, size: float, limit: int, rng: Generator) -> tuple[float, float]:
    growth = min(max(rng.laplace(0, 1 / 15), -0.4), 0.4)
    resized = min(max(size * (1 + growth), 1), limit - 1)
    for _ in range(10):
        moved = min(max(centre + size * rng.laplace(0, 1 / 5), resized / 2), limit - resized / 2)
        if abs(moved - centre) <= size:
            break
    return moved, resized
