"""Boxes on frames."""

from collections.abc import Sequence

import cv2

from sotkit import Box, Frame, Result

_COLOURS = [(80, 220, 60), (255, 170, 0), (0, 200, 255), (220, 90, 240), (255, 255, 255)]
RED, GREEN = (60, 60, 255), _COLOURS[0]


def annotated(frame: Frame, results: Sequence[Result]) -> Frame:
    """A copy with each target's box, number and confidence; a lost target is red."""
    drawn = frame.copy()
    for n, (box, confidence, lost) in enumerate(results):
        caption = f"{n + 1}: {'lost' if lost else format(confidence, '.2f')}"
        draw_box(drawn, box, RED if lost else _COLOURS[n % len(_COLOURS)], caption)
    return drawn


def draw_box(frame: Frame, box: Box, colour: tuple[int, int, int], caption: str = "") -> None:
    size = max(max(frame.shape[:2]) / 640, 1)
    x, y, w, h = map(round, box)
    cv2.rectangle(frame, (x, y, w, h), colour, round(2 * size))
    corner = (max(x, 0), max(y - round(6 * size), round(14 * size)))
    font = cv2.FONT_HERSHEY_SIMPLEX
    cv2.putText(frame, caption, corner, font, 0.5 * size, colour, round(size), cv2.LINE_AA)
