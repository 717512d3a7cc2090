"""The bounding box."""

from typing import NamedTuple


class Box(NamedTuple):
    """An upright box in zero-based pixels. It covers x <= column < x + w."""

    x: float
    y: float
    w: float
    h: float

    @classmethod
    def around(cls, cx: float, cy: float, w: float, h: float) -> "Box":
        return cls(cx - w / 2, cy - h / 2, w, h)

    @property
    def centre(self) -> tuple[float, float]:
        return self.x + self.w / 2, self.y + self.h / 2

    def moved(self, dx: float, dy: float) -> "Box":
        return Box(self.x + dx, self.y + dy, self.w, self.h)

    def scaled(self, factor: float) -> "Box":
        """The box grown about its centre."""
        return Box.around(*self.centre, self.w * factor, self.h * factor)

    def toward(self, other: "Box", move: float, resize: float) -> "Box":
        """These shares of the way to the other's centre, and to its size on a logarithmic scale."""
        (x, y), (to_x, to_y) = self.centre, other.centre
        w, h = self.w * (other.w / self.w) ** resize, self.h * (other.h / self.h) ** resize
        return Box.around(x + move * (to_x - x), y + move * (to_y - y), w, h)

    def bounded(self, width: float, height: float) -> "Box":
        """The nearest box that is no larger than the frame and has a pixel inside it."""
        x, w = _bound(self.x, self.w, width)
        y, h = _bound(self.y, self.h, height)
        return Box(x, y, w, h)

    def touches(self, width: float, height: float) -> bool:
        """Whether it has an area, some of which is inside the frame."""
        return -self.w < self.x < width and -self.h < self.y < height and min(self.w, self.h) > 0

    def overlap(self, other: "Box") -> float:
        """Intersection over union."""
        shared = self._shared(other)
        return shared / (self.w * self.h + other.w * other.h - shared) if shared else 0.0

    def share_in(self, other: "Box") -> float:
        """How much of its area lies in the other."""
        return self._shared(other) / (self.w * self.h)

    def _shared(self, other: "Box") -> float:
        across = min(self.x + self.w, other.x + other.w) - max(self.x, other.x)
        down = min(self.y + self.h, other.y + other.h) - max(self.y, other.y)
        return max(across, 0.0) * max(down, 0.0)


def _bound(start: float, length: float, limit: float) -> tuple[float, float]:
    if length > limit:
        start, length = max(start, 0.0), min(start + length, limit) - max(start, 0.0)
    length = max(length, 1.0)
    return float(min(max(start, 1.0 - length), limit - 1.0)), float(length)
