"""How likely a box is to be on the target: a logistic model of a tracker's cues.

Each cue counts as it is, so that background cannot become normal, and beside its usual value,
as some targets never match well. benchmarks/fit_verdicts.py fits the weights.
"""

import math
from collections.abc import Sequence
from operator import mul
from typing import NamedTuple

# Confidences. Under the first, nothing like the target is there, and the box stays where it is.
GONE_BELOW, LOST_BELOW, SURE_ABOVE = 0.15, 0.48, 0.6
_USUAL_RATE, _EARLY_RATE = 0.01, 0.5
_RESTORED_ABOVE = 0.65
_ODDS_IF_SEEN, _ODDS_IF_LOST = 1.17, 0.62  # By the frame before, so that `lost` does not flicker.
_FIRST_SHARE = 0.85  # Of the first frame's cues, which are the target's match with itself.


class VerdictWeights(NamedTuple):
    bias: float
    cues: Sequence[float]
    usual: Sequence[float]


class Verdict:
    def __init__(self, weights: VerdictWeights, first: Sequence[float]) -> None:
        self._weights, self._updates = weights, 0
        self.shaken = False  # Set it after a sudden collapse: then only a good match will do.
        self._lost = False
        self.usual = [_FIRST_SHARE * each for each in first]

    def confidence(self, cues: Sequence[float]) -> float:
        bias, own, usual = self._weights
        logit = bias + sum(map(mul, own, cues)) + sum(map(mul, usual, self.usual))
        return 1 / (1 + math.exp(-logit / 2))  # Halved, so that good frames can still be ranked.

    def judge(self, cues: Sequence[float]) -> float:
        """The confidence in a frame's final cues. Only those of a sure frame become usual."""
        confidence, self.last_cues = self.confidence(cues), cues
        self.shaken &= confidence < _RESTORED_ABOVE
        if self.shaken:
            return confidence * LOST_BELOW / _RESTORED_ABOVE
        if confidence > SURE_ABOVE:
            self._updates += 1
            rate = max(_USUAL_RATE, _EARLY_RATE / (self._updates + 2))
            self.usual = [m + rate * (cue - m) for m, cue in zip(self.usual, cues, strict=True)]
        return confidence

    def announce(self, confidence: float, lost_below: float = LOST_BELOW) -> tuple[float, bool]:
        """A frame's confidence and `lost` for its result."""
        weighted = confidence * (_ODDS_IF_LOST if self._lost or self.shaken else _ODDS_IF_SEEN)
        confidence = weighted / (weighted + 1 - confidence)
        self._lost = confidence < lost_below
        return confidence, self._lost
