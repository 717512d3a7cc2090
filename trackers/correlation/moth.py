"""moth: a background-aware filter and a small matching network, in MFOKCF's frame.

The filter is exact on a target that keeps its shape, and tells it from look-alikes. The network
knows a target that has turned or bent, and where it ends.
"""

import dataclasses
import math
from pathlib import Path
from typing import Literal

import numpy as np

from sotkit import Box, Field, Frame, Result

from ..matching.matcher import SHIPPED, Match, Matcher
from .confined import ConfinedFilter
from .features import CentredHog, ColourHog, Features
from .follower import Follower, Sighting, Window
from .mfokcf import MFOKCF, Evidence

_WINDOW_SIDES, _WINDOW_PIXELS = 3.5, 128
_LABEL_SIGMA = 0.08
_FORGETTING = 0.04
_NETWORK_VOTE = 0.5
# Shares of the way to the network's box, at a score of one. The pull is for the filter's usual
# peak, and grows as that fades.
_PULL, _USUAL_PEAK, _RESIZE = 0.3, 0.5, 0.16
_STILL_THERE, _THERE_INSTEAD = 0.35, 0.7  # Shares of the network's mean score.
_PATIENCE = 8
_NOTHING_BELOW = 0.04


@dataclasses.dataclass(frozen=True)
class MatchedSighting(Sighting):
    match: Match


class Moth(MFOKCF):
    class Options(MFOKCF.Options):
        search: Literal["moths", "exhaustive", "off"] = Field(
            "exhaustive", description="How the whole frame is searched for a target in doubt."
        )
        colour: bool = Field(True, description="Give the filter brightness and colour beside HOG.")
        network: bool = Field(
            True, description="Use the matching network. Without it, no trained weights are used."
        )
        weights: Path = Field(SHIPPED, description="A file that `sotkit train matching` wrote.")

    options: Options

    def __init__(self, options: Options | None = None) -> None:
        options = options or self.Options.parse({})
        self._matcher = Matcher(options.weights) if options.network else None
        if self._matcher:
            self._votes = (*self._votes, _NETWORK_VOTE)
        super().__init__(options)

    def init(self, frame: Frame, box: Box) -> None:
        super().init(frame, box)
        self._lost_for = 0
        if self._matcher:
            self._matcher.start(frame, box)

    def update(self, frame: Frame) -> Result:
        last, result = self._box, super().update(frame)
        self._lost_for = self._lost_for + 1 if result.lost else 0
        if result.lost and result.confidence < _NOTHING_BELOW:  # The peak is noise.
            self._box = last
        return result._replace(box=self._box)

    def _new_features(self) -> Features:
        return ColourHog() if self.options.colour else CentredHog()

    def _new_follower(self, frame: Frame, box: Box) -> Follower:
        window = Window.padded(box, _WINDOW_SIDES, _WINDOW_PIXELS)
        sigma = _LABEL_SIGMA * window.target_side
        return Follower(
            frame,
            box,
            window,
            self._features,
            lambda fourier, _: ConfinedFilter(fourier, window.target, sigma),
            _FORGETTING,
        )

    def _locate(
        self, frame: Frame, around: Box, hint: np.ndarray | None = None
    ) -> tuple[Sighting, list[float]]:
        """The network helps to choose the peak, and then draws it toward its own box."""
        if not self._matcher:
            return super()._locate(frame, around, hint)
        window, answers = self._follower.window, self._matcher.look(frame, around)
        hint = answers.by_shift(window.grid, window.cell(around))
        sighting, responses = super()._locate(frame, around, hint)
        match = self._matcher.match(answers, sighting.box)
        doubt = _USUAL_PEAK / max(sighting.peak.height, _USUAL_PEAK / 5)
        pull = min(_PULL * math.sqrt(match.score) * doubt**2, 1)
        dx, dy = (
            pull * (b - a) for a, b in zip(sighting.box.centre, match.box.centre, strict=True)
        )
        pulled = self._follower.moved(frame, sighting, dx, dy)
        return MatchedSighting(**vars(pulled), match=match), [*responses, match.score]

    def _in_doubt(self, local: Evidence) -> bool:
        """HOG gives up on a target that bends, and the search would then find a look-alike.
        The network can be fooled too, so its word holds only for a while."""
        still_there = self._matcher and self._judge.shares(local.responses)[-1] > _STILL_THERE
        return super()._in_doubt(local) and not (still_there and self._lost_for < _PATIENCE)

    def _survey(self, frame: Frame, local: Evidence) -> None:
        """The network tells a hidden target from a changed one, so look-alikes need no survey."""
        if not self._matcher:
            super()._survey(frame, local)

    def _prefers(self, other: Evidence, local: Evidence) -> bool:
        there = not self._matcher or self._judge.shares(other.responses)[-1] > _THERE_INSTEAD
        return there and super()._prefers(other, local)

    def _learn(self, frame: Frame, found: Evidence, sure: bool) -> None:
        super()._learn(frame, found, sure)
        if self._matcher and isinstance(found.sighting, MatchedSighting):
            match = found.sighting.match
            rate = _RESIZE * match.score
            w, h = (a * (b / a) ** rate for a, b in zip(self._box[2:], match.box[2:], strict=True))
            self._box = Box.around(*self._box.centre, w, h).bounded(*frame.shape[1::-1])
            self._matcher.learn(match, self._box)
