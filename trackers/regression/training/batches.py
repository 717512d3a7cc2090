"""Batches of examples for the regression networks."""

import itertools
from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from ...training.data import Data, video_frames
from ...training.layers import ObjectPool
from ...training.motion import jittered
from ...training.task import Batch
from ..crops import crop, to_corners
from ..flow import optical_flow
from .pairs import Pair, augment, paper_pairs
from .recipe import Recipe
from .scenes import compose

_STILLS_PER_BATCH = 12
_PAIRS_PER_DRAW = 4


class TrackingBatches:
    def __init__(self, data: Data, recipe: Recipe, size: int) -> None:
        self.data, self.recipe, self.size = data, recipe, size
        self._objects = ObjectPool(data.stills, recipe.seed, _STILLS_PER_BATCH)

    def __getitem__(self, number: int) -> Batch:
        rng = np.random.default_rng([self.recipe.seed, number])
        if self.recipe.examples == "paper":
            source = paper_pairs(self.data, self.recipe, rng)
        else:
            source = (augment(pair, rng) for pair in self._mixed_pairs(number, rng))
        pairs = list(itertools.islice(source, self.size))
        return {
            "previous": np.stack([pair.previous for pair in pairs]),
            "current": np.stack([pair.current for pair in pairs]),
            "flow": np.stack([optical_flow(*pair[:2], self.recipe) for pair in pairs]),
            "corners": np.stack([pair.corners for pair in pairs]),
        }

    def _mixed_pairs(self, number: int, rng: Generator) -> Iterator[Pair]:
        if self.data.videos:
            share = self.recipe.video_share if self.data.stills else 1
            yield from itertools.islice(self._video_pairs(rng), round(share * self.size))
        while True:
            yield compose(lambda: self._objects.draw(number, rng), self.recipe, rng)

    def _video_pairs(self, rng: Generator) -> Iterator[Pair]:
        while True:
            labelled = video_frames(self.data.videos, (0, int(rng.integers(1, 7))), rng)
            for n in range(_PAIRS_PER_DRAW):
                previous, current = labelled[:: 1 if n % 2 else -1]
                before = jittered(previous.box, rng)
                dx, dy = rng.laplace(0, rng.choice((0.04, 0.12)), 2).clip(-0.5, 0.5)
                after = jittered(current.box, rng).moved(dx * current.box.w, dy * current.box.h)
                yield Pair(
                    crop(previous.frame, before, self.recipe),
                    crop(current.frame, after, self.recipe),
                    to_corners(current.box, after),
                )
