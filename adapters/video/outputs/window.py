"""The window in which a user draws the first box and watches the tracking."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

import cv2

from sotkit import Box, Frame, SotkitError

from ...drawing import GREEN, draw_box
from ..step import Step
from .claims import Writer
from .movie import Painter

_TITLE = "sotkit"
_LARGEST = (1280, 800)
_ENTER, _ESCAPE = (10, 13, 32), (27, ord("q"))


def require_display(advice: str) -> None:
    # Without a working display OpenCV aborts the whole process, so another one tries first.
    probe = [sys.executable, "-c", "import cv2; cv2.namedWindow('sotkit')"]
    unset = sys.platform == "linux" and not os.environ.get("DISPLAY")
    if unset or subprocess.run(probe, capture_output=True, check=False).returncode:
        raise SotkitError(f"There is no display to open a window on. {advice}")


def draw_first_box(frame: Frame) -> list[Box]:
    print("Drag a box around the target, then press Enter. Esc cancels.", file=sys.stderr)
    corners = [0, 0, 0, 0]

    def drag(event: int, x: int, y: int, flags: int, _: object) -> None:
        if event == cv2.EVENT_LBUTTONDOWN:
            corners[:] = x, y, x, y
        elif event == cv2.EVENT_LBUTTONUP or flags & cv2.EVENT_FLAG_LBUTTON:
            corners[2:] = x, y

    with _window(frame):
        cv2.setMouseCallback(_TITLE, drag)
        while True:
            x1, y1, x2, y2 = corners
            box, shown = Box(min(x1, x2), min(y1, y2), abs(x2 - x1), abs(y2 - y1)), frame.copy()
            draw_box(shown, box, GREEN)
            key = _display(shown, 0.02)
            if key in _ESCAPE:
                raise SotkitError("No box was drawn. Draw one, or pass --box x,y,w,h.")
            if key in _ENTER and box.w and box.h:
                return [box]


class Dismissed(Exception):
    """The user closed the player."""


@contextmanager
def player(first: Step, paint: Painter) -> Iterator[Writer]:
    """Show steps no faster than they were filmed."""
    began = time.monotonic() - first.time

    def show(step: Step) -> None:
        early = began + step.time - time.monotonic()
        if _display(paint(step), early) in _ESCAPE:
            raise Dismissed

    with _window(first.frame):
        yield show


@contextmanager
def _window(frame: Frame) -> Iterator[None]:
    height, width = frame.shape[:2]
    zoom = min(_LARGEST[0] / width, _LARGEST[1] / height, 1)
    cv2.namedWindow(_TITLE, cv2.WINDOW_NORMAL | cv2.WINDOW_KEEPRATIO | cv2.WINDOW_GUI_NORMAL)
    cv2.resizeWindow(_TITLE, round(width * zoom), round(height * zoom))
    try:
        yield
    finally:
        cv2.destroyAllWindows()


def _display(frame: Frame, seconds: float) -> int:
    """The key pressed meanwhile. Closing the window counts as Escape."""
    cv2.imshow(_TITLE, frame)
    key = cv2.waitKey(max(round(seconds * 1000), 1))
    return key if cv2.getWindowProperty(_TITLE, cv2.WND_PROP_VISIBLE) else _ESCAPE[0]
