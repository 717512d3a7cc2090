"""One frame's results."""

from collections.abc import Iterator
from typing import Any, NamedTuple, Self

import cv2

from sotkit import Frame, Result

from ..drawing import Shown, annotated

COLUMNS = ("frame", "time", "target", "x", "y", "w", "h", "confidence", "lost", "name")


class _Fields(NamedTuple):
    number: int
    time: float
    frame: Frame
    results: list[Result]


class Step(_Fields):
    """A frame's number from 0, its time in seconds, its pixels, and a result for each target that
    is in play. `targets` has those targets' numbers from 1, and `names` their names."""

    targets: list[int]
    names: list[str]

    def __new__(cls, number: int, time: float, frame: Frame, results: list[Result]) -> Self:
        step = tuple.__new__(cls, (number, time, frame, results))
        step.targets = list(range(1, len(results) + 1))
        step.names = [*map(str, step.targets)]
        return step

    @property
    def by_name(self) -> dict[str, Result]:
        return dict(zip(self.names, self.results, strict=True))

    def shown(self) -> list[Shown]:
        return [*map(Shown, self.targets, self.names, self.results)]

    def rows(self) -> Iterator[dict[str, Any]]:
        """As in the table that `sotkit track` writes."""
        for target, name, result in self.shown():
            box = (round(value, 3) for value in result.box)
            values = (self.number, round(self.time, 4), target, *box, round(result.confidence, 4))
            yield dict(zip(COLUMNS, (*values, result.lost, name), strict=True))

    def picture(self) -> Frame:
        """The frame with its results drawn."""
        return annotated(self.frame, self.shown(), self.number)

    def _repr_png_(self) -> bytes:
        """For notebooks."""
        return cv2.imencode(".png", self.picture())[1].tobytes()
