"""Results on frames."""

import itertools
from collections.abc import Iterable
from typing import NamedTuple

import cv2
import numpy as np

from sotkit import Box, Frame, Mask, Result

Colour = tuple[int, int, int]

_COLOURS = [
    *((80, 220, 60), (255, 170, 0), (0, 200, 255), (220, 90, 240), (255, 255, 255)),
    *((210, 230, 60), (0, 130, 255), (255, 140, 170), (150, 240, 230), (170, 160, 255)),
]
RED, GREEN = (60, 60, 255), _COLOURS[0]
_FONT = cv2.FONT_HERSHEY_SIMPLEX


class Shown(NamedTuple):
    target: int
    name: str
    result: Result


def colour_of(target: int) -> Colour:
    return _COLOURS[(target - 1) % len(_COLOURS)]


def annotated(frame: Frame, targets: Iterable[Shown], number: int) -> Frame:
    """A copy with each target's mask, box, name and confidence. A lost target is red."""
    drawn = frame.copy()
    for target, name, result in targets:
        if result.mask:
            draw_mask(drawn, result.mask, colour_of(target))
        caption = f"{name}: {'lost' if result.lost else format(result.confidence, '.2f')}"
        draw_box(drawn, result.box, RED if result.lost else colour_of(target), caption)
    draw_label(drawn, f"frame {number}", (0, len(drawn)), (255, 255, 255))
    return drawn


def draw_box(frame: Frame, box: Box, colour: Colour, caption: str = "") -> None:
    x, y, w, h = (round(min(max(value, -1e6), 1e6)) for value in box)
    cv2.rectangle(frame, (x, y, w, h), colour, round(2 * _scale(frame)))
    if caption:
        draw_label(frame, caption, (x, y), colour)


def draw_label(frame: Frame, text: str, corner: tuple[int, int], colour: Colour) -> int:
    """Dark text on a patch of `colour` above `corner`, moved into the frame. Returns its height."""
    size, text = _scale(frame), text.encode(errors="replace").decode()
    (width, height), depth = cv2.getTextSize(text, _FONT, 0.45 * size, round(size))
    width, height = width + round(4 * size), height + depth + round(3 * size)
    x, y = max(min(corner[0], frame.shape[1] - width), 0), min(max(corner[1], height), len(frame))
    cv2.rectangle(frame, (x, y - height, width, height), colour, cv2.FILLED)
    origin = x + round(2 * size), y - depth - round(size)
    cv2.putText(frame, text, origin, _FONT, 0.45 * size, (0, 0, 0), round(size), cv2.LINE_AA)
    return height


def draw_mask(frame: Frame, mask: Mask, colour: Colour) -> None:
    part = frame[mask.y :, mask.x :][: len(mask.patch), : mask.patch.shape[1]]
    part[mask.patch] = part[mask.patch] // 2 + np.array(colour, np.uint8) // 2


def draw_trail(frame: Frame, points: Iterable[tuple[float, float] | None], target: int) -> None:
    """None breaks the line."""
    runs = (np.round(list(run)) for seen, run in itertools.groupby(points, bool) if seen)
    lines = [each.astype(np.int32) for each in runs]
    cv2.polylines(frame, lines, False, colour_of(target), round(1.5 * _scale(frame)), cv2.LINE_AA)


def with_grid(frame: Frame, number: int) -> Frame:
    """The frame's pixels stay where they are, so a viewer's coordinates hold too."""
    height, width = frame.shape[:2]
    step = next(
        n * 10**e for e in range(1, 5) for n in (1, 2, 5) if n * 10**e * 13 >= max(width, height)
    )
    ruled = frame.copy()
    for x in range(0, width, step // 2):
        ruled[:, x] = 0 if x % step else 255
    for y in range(0, height, step // 2):
        ruled[y] = 0 if y % step else 255
    drawn = cv2.addWeighted(frame, 0.55, ruled, 0.45, 0)
    for x in range(step, width - step // 3, step):
        draw_label(drawn, str(x), (x, 0), (255, 255, 255))
    for y in range(step, height - step // 3, step):
        draw_label(drawn, str(y), (0, y), (255, 255, 255))
    draw_label(drawn, f"frame {number}, {width}x{height}", (width, height), (255, 255, 255))
    return drawn


def _scale(frame: Frame) -> float:
    return max(max(frame.shape[:2]) / 640, 1)
