"""Where to look for a lost target. SAM verifies each place."""

import itertools
import math
from collections.abc import Iterator

import numpy as np

from sotkit import Box, Frame

from ..components.score_map import ScoreMap
from ..components.template import LongTermTemplate
from .segmenter import window_at

_CANDIDATES = 3
_TILE_ZOOM, _TILE_STEP = 1.7, 0.75


class Search:
    """Offers, in turn, the best matches of a HOG template and tiles that cover the whole frame."""

    def __init__(self, frame: Frame, box: Box) -> None:
        self._template = LongTermTemplate(frame, box)
        self._rng = np.random.default_rng(0)
        self._turn = 0
        self._tiles: Iterator[Box] = iter(())

    def learn(self, frame: Frame, box: Box) -> None:
        self._template.learn(self._template.extract(frame, box), sure=True)
        self._turn, self._tiles = 0, iter(())

    def next_window(self, frame: Frame, last: Box, side: float, seen: Box) -> Box | None:
        """A window of about `side`, for a target that was in `last` and is not in `seen`."""
        self._turn += 1
        if self._turn % 3:
            scores = ScoreMap(frame, last, self._template, self._rng, self._turn - 1)
            scores.score_everywhere()
            places = [b for b in scores.best_boxes(_CANDIDATES) if not _holds(seen, b)]
            if places:  # The best place may be a look-alike that has been turned down before.
                rank = self._turn // 3 % len(places) if self._turn % 3 == 2 else 0
                return window_at(places[rank].centre, side, frame)
        if (tile := next(self._tiles, None)) is None:
            self._tiles = _tiles(frame, last, _TILE_ZOOM * side)
            tile = next(self._tiles)
        return None if _holds(seen, tile) else tile


def _tiles(frame: Frame, last: Box, side: float) -> Iterator[Box]:
    """Nearest first."""
    axes = (
        np.linspace(
            side / 2, limit - side / 2, math.ceil(max(limit / side - 1, 0) / _TILE_STEP) + 1
        )
        for limit in frame.shape[1::-1]
    )
    centres = sorted(itertools.product(*axes), key=lambda each: math.dist(each, last.centre))
    return iter([window_at(centre, side, frame) for centre in centres])


def _holds(outer: Box, inner: Box) -> bool:
    return all(
        start - 1 <= own and own + length <= start + span + 1
        for start, span, own, length in zip(outer[:2], outer[2:], inner[:2], inner[2:], strict=True)
    )
