"""Searching a whole frame for a template, on one HOG map."""

import math

import numpy as np

from sotkit import Box, Frame

from ..runtime.jit import jit
from ..runtime.lanes import LANES, load, spread, total
from ..runtime.turns import await_turn, leave_python
from .features import hog_of
from .template import LongTermTemplate

# It bounds the time of an update. Past it, searches cover the frame's parts in turn.
_MOST_CELLS = 40_000
_UNSEEN = np.float32(-2)


class ScoreMap:
    """How well the template correlates at each place, worked out only where it is asked for."""

    def __init__(
        self,
        frame: Frame,
        box: Box,
        template: LongTermTemplate,
        rng: np.random.Generator,
        turn: int,
    ) -> None:
        self._box = box
        query = template.query
        rows, columns = self._span = query.shape[:2]
        patch = template.region(box)
        self._step = patch.w / columns, patch.h / rows
        # The margin finds a target at the frame's edge.
        wanted = [
            max(math.ceil(frame.shape[1] / self._step[0]) + 2, columns),
            max(math.ceil(frame.shape[0] / self._step[1]) + 2, rows),
        ]
        share = min(math.sqrt(_MOST_CELLS / math.prod(wanted)), 1)
        size = [
            max(int(n * share), least) for n, least in zip(wanted, (columns, rows), strict=True)
        ]
        middle = np.divide(box.centre, self._step) + 1
        corners = _parts(np.array(wanted), np.array(size), np.array([columns, rows]), middle)
        self.parts = len(corners)
        # A random start varies how cells fall on the target from one search to the next.
        start = (corners[turn % self.parts] - 0.5 - rng.random(2)) * self._step
        left, top = start.tolist()
        self._region = Box(left, top, size[0] * self._step[0], size[1] * self._step[1])
        self._hog = hog_of(frame, self._region, (size[1], size[0]))
        self._mean = query.mean(axis=(0, 1))
        self._template = query - self._mean
        self._scores = np.full((size[1] - rows + 1, size[0] - columns + 1), _UNSEEN)

    @property
    def last_place(self) -> np.ndarray:
        """Places are (row, column) of the template's corner, from zero up to this."""
        return np.subtract(self._scores.shape, 1)

    def score(self, places: np.ndarray) -> np.ndarray:
        return _score(self._hog, self._template, self._mean, self._scores, places)

    def score_everywhere(self) -> None:
        self.score(np.indices(self._scores.shape, np.float32).reshape(2, -1))

    def best_boxes(self, count: int) -> list[Box]:
        """The best places that were scored, at least half a target apart."""
        scores, boxes = self._scores.copy(), []
        rows, columns = self._span
        for _ in range(count):
            row, column = divmod(int(scores.argmax()), scores.shape[1])
            if scores[row, column] <= 0:
                break
            cx = self._region.x + (column + columns / 2) * self._step[0]
            cy = self._region.y + (row + rows / 2) * self._step[1]
            boxes.append(Box.around(cx, cy, self._box.w, self._box.h))
            top, left = max(row - rows // 2, 0), max(column - columns // 2, 0)
            scores[top : row + rows // 2 + 1, left : column + columns // 2 + 1] = _UNSEEN
        return boxes


def _parts(whole: np.ndarray, size: np.ndarray, span: np.ndarray, middle: np.ndarray) -> np.ndarray:
    """Corners of parts of `size` that overlap by `span`: around `middle`, then nearest first."""
    slack = whole - size
    if not slack.any():
        return np.zeros((1, 2))
    counts = np.ceil(slack / np.maximum(size - span, 1)).astype(int) + 1
    grid = np.dstack(np.meshgrid(*map(np.linspace, (0, 0), slack, counts))).reshape(-1, 2)
    near = (middle - size / 2).clip(0, slack)
    return np.vstack([near, grid[np.argsort(np.hypot(*(grid - near).T))]])


@jit
def _score(
    hog: np.ndarray, template: np.ndarray, mean: np.ndarray, known: np.ndarray, places: np.ndarray
) -> np.ndarray:
    leave_python()
    scores, (rows, columns, _) = np.empty(places.shape[1], np.float32), template.shape
    for n in range(len(scores)):
        row, column = np.int64(places[0, n] + 0.5), np.int64(places[1, n] + 0.5)
        if known[row, column] == _UNSEEN:
            product = squares = spread(0)
            usual = load(mean, 0)
            for y in range(rows):
                for x in range(columns):
                    centred = load(hog, ((row + y) * hog.shape[1] + column + x) * LANES) - usual
                    product += centred * load(template, (y * columns + x) * LANES)
                    squares += centred * centred
            score = total(product) / math.sqrt(total(squares) + 1e-6)
            known[row, column] = score if score > -1 else -1
        scores[n] = known[row, column]
    await_turn()
    return scores
