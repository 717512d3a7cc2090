"""A run at a glance: where each target was lost, and a plot of paths and speeds."""

import math
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from ...drawing import colour_of
from ..sources.base import spans_text
from ..step import Step
from .claims import Writer

_MOST_SPANS, _MOST_POINTS = 1000, 4000


class LostSpans:
    def __init__(self) -> None:
        self._spans: dict[str, list[tuple[int, int]]] = {}
        self._counts: dict[str, list[int]] = defaultdict(lambda: [0, 0])
        self._lost: set[str] = set()

    def __call__(self, step: Step) -> None:
        for name, result in step.by_name.items():
            spans, counts = self._spans.setdefault(name, []), self._counts[name]
            counts[0], counts[1] = counts[0] + result.lost, counts[1] + 1
            if result.lost and len(spans) < _MOST_SPANS:
                spans.append((spans.pop()[0] if name in self._lost else step.number, step.number))
        self._lost = {name for name, result in step.by_name.items() if result.lost}

    def lines(self) -> list[str]:
        lost = [
            f"Target {name} was lost in {self._counts[name][0]} of {self._counts[name][1]} frames: "
            f"{spans_text(spans)}."
            for name, spans in self._spans.items()
            if spans
        ]
        return lost or ["No target was lost."] * bool(self._spans)


class _Path:
    """Time, x, y and speed. A long run is thinned evenly."""

    def __init__(self) -> None:
        self.points: list[tuple[float, float, float, float]] = []
        self._last, self._count, self._every = (math.nan,) * 3, 0, 1

    def add(self, time: float, x: float, y: float) -> None:
        speed = math.dist((x, y), self._last[1:]) / (time - self._last[0] or math.nan)
        self.points += [(time, x, y, speed)] * (self._count % self._every == 0)
        self._last, self._count = (time, x, y), self._count + 1
        if len(self.points) > _MOST_POINTS:
            self.points, self._every = self.points[::2], 2 * self._every


@contextmanager
def plot_writer(file: Path, format: str, first: Step) -> Iterator[Writer]:
    paths: dict[tuple[int, str], _Path] = defaultdict(_Path)
    background = first.frame[..., ::-1].copy()

    def write(step: Step) -> None:
        for target, name, result in step.shown():
            paths[target, name].add(
                step.time, *(math.nan,) * 2 if result.lost else result.box.centre
            )

    yield write
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    with rc_context({"text.parse_math": False}):
        figure = Figure((11, 4.2), layout="constrained")
        place, pace = figure.subplots(1, 2)
        place.imshow(background, alpha=0.45, extent=(0, background.shape[1], len(background), 0))
        lines = []
        for (target, _), path in paths.items():
            time, x, y, speed = np.array(path.points).T
            colour = np.array(colour_of(target)[::-1]) / 300
            place.plot(x, y, color=colour, marker="o", markevery=[0])
            lines += pace.plot(time, speed, color=colour)
        place.set(title="Paths, from the dot", xlabel="x, px", ylabel="y, px")
        pace.set(
            title="Speed, with gaps where lost", xlabel="Time, s", ylabel="px/s", ylim=(0, None)
        )
        pace.legend(lines, [f" {name}" for _, name in paths], ncols=len(paths) // 12 + 1)
        figure.savefig(file, format=format, dpi=130)
