"""What every source of frames has in common."""

from collections.abc import Generator
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

DEFAULT_FPS = 30.0


class VideoFrame(NamedTuple):
    number: int
    time: float
    frame: Any


Frames = Generator[VideoFrame, None, None]


class Source:
    """Streams its frames upright and in order. Trouble that it gets past is raised at the end."""

    name = "frames"  # Safe to show: it has no password.
    fps = DEFAULT_FPS
    length: int | None = None
    live = False  # Frames that come while the trackers are busy are dropped.
    rewinds = False
    lazy = False  # Set it if only trackers read the frames. They may then be `LazyFrame`s.

    @property
    def pixel_aspect(self) -> Fraction:
        """A pixel's width over its height. It is known once a frame has been read."""
        return Fraction(1)

    def frames(self, start: int, stop: int | None) -> Frames:
        raise NotImplementedError

    def number_at(self, seconds: float) -> int:
        return round(seconds * self.fps)

    def holds(self, file: Path) -> bool:
        """Whether writing `file` would spoil the source."""
        return False

    def image_name(self, number: int) -> str:
        return f"frame_{number:06d}.jpg"


def spans_text(spans: list[tuple[int, int]], most: int = 12) -> str:
    shown = [str(first) if first == last else f"{first} to {last}" for first, last in spans[:most]]
    return ", ".join(shown) + (f" and {len(spans) - most} more spans" if spans[most:] else "")
