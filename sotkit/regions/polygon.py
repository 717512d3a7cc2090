"""The polygon, such as VOT's rotated box."""

import dataclasses
import math
from collections.abc import Iterable

from ..errors import SotkitError
from .box import Box


@dataclasses.dataclass(frozen=True, init=False)
class Polygon:
    """Three or more (x, y) corners. As in VOT, they name the outermost pixels that it covers."""

    points: tuple[tuple[float, float], ...]

    def __init__(self, points: Iterable[Iterable[float]]) -> None:
        try:
            corners = tuple((float(x), float(y)) for x, y in points)
        except (TypeError, ValueError):
            corners = ()
        if len(corners) < 3 or not all(abs(x) + abs(y) < 1e12 for x, y in corners):
            raise SotkitError(f"A polygon needs three or more finite points, not {points!r}.")
        object.__setattr__(self, "points", corners)

    @property
    def area(self) -> float:
        edges = zip(self.points, self.points[1:] + self.points[:1], strict=True)
        return abs(sum(x1 * y2 - x2 * y1 for (x1, y1), (x2, y2) in edges)) / 2

    @property
    def is_upright(self) -> bool:
        """Whether it is a box written as corners."""
        return all(len(set(axis)) <= 2 for axis in zip(*self.points, strict=True))

    @property
    def box(self) -> Box:
        """The upright box of equal area, as got10k has it. The enclosing one can be twice that."""
        xs, ys = zip(*self.points, strict=True)
        w, h = max(xs) - min(xs), max(ys) - min(ys)
        shrink = math.sqrt(self.area / (w * h)) if w * h else 1.0
        return Box.around(sum(xs) / len(xs), sum(ys) / len(ys), shrink * w + 1, shrink * h + 1)
