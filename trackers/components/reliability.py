"""MFOKCF's adaptive threshold: responses are judged as a share of their running means."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from operator import mul, truediv
from typing import Any, NamedTuple

import numpy as np

from sotkit import Box, Frame

from .template import LongTermTemplate
from .translation import Detection
from .verdict import GONE_BELOW, Verdict

_MEAN_RATE, _EARLY_RATE = 0.01, 0.7
_FIRST_MEAN = 0.8  # Of the second frame's responses, which are nearly the first frame's own.
_DISTRACTOR_DECAY, _OVER_DISTRACTOR = 0.8, 1.1
_COLOUR_VETO, _COLOURS_KEPT, _WORSE = 0.06, 0.6, 0.55
_SUDDEN_FALL, _FALLEN_BELOW, _COLLAPSE = 0.6, 0.55, 0.1
_FAINT = 0.08  # A product of responses that has nothing left to collapse.
_CONTINUES_ABOVE, _SURE_ABOVE, _SURE_VERDICT = 0.48, 0.6, 0.3


class Cues(NamedTuple):
    """A value for each source of evidence: its response, or its weight."""

    template: float
    filter: float
    colour: float
    network: float = 0.0


# A target that is hidden in the second frame must not set the standard.
_LEAST_AT_FIRST = Cues(template=0.6, filter=0.4, colour=0.4, network=0.3)


# What a second frame would usually give, to judge its fall against.
_SECOND_FRAME = Cues(template=0.85, filter=0.7, colour=0.9, network=0.6)


class Candidate(NamedTuple):
    """A place where the target may be, the long-term template's patch of it, and its cues."""

    detection: Detection
    patch: np.ndarray
    cues: Cues
    evidence: Sequence[float] = ()  # The cues for the tracker's verdict.
    match: Any = None  # From a tracker's own network.


def evidence_of(
    frame: Frame, box: Box, cues: Cues, template: LongTermTemplate, patch: np.ndarray
) -> list[float]:
    """What any filter with a long-term template can tell its verdict."""
    inside = box.share_in(Box(0, 0, frame.shape[1], frame.shape[0]))
    return [inside, min(cues.filter, 1), cues.template, template.respond_as_at_first(patch)]


class Ruling(NamedTuple):
    confidence: float
    lost: bool
    moves: bool  # The box goes to the candidate.
    learns: bool  # The filter learns from it.
    sure: bool  # The long-term models do too.


class _Bar(NamedTuple):
    """What a place that the search found must reach."""

    confidence: float  # After a jump, as a share of the last frames' confidence.
    lead: float  # Over the local candidate.
    over_distractor: float


_BAR, _BAR_AFTER_JUMP = _Bar(0.6, 0.25, 1.3), _Bar(0.55, 0.12, 0.75)


class Reliability:
    def __init__(self, cue_weights: Cues, least: Cues = _LEAST_AT_FIRST) -> None:
        self._cue_weights, self._least = cue_weights, least
        self._means: list[float] = []
        self._recent = deque([_SECOND_FRAME], maxlen=3)
        self._updates = 0
        self._distractor = 0.0
        self.trust_colours(0)

    def trust_colours(self, trust: float) -> None:
        weights = self._cue_weights._replace(colour=self._cue_weights.colour * trust)
        total = sum(weights)
        self._weights = [each / total for each in weights]

    def relative_responses(self, cues: Cues) -> Cues:
        return Cues(*self._relative(cues))

    def confidence(self, cues: Cues) -> float:
        return sum(map(mul, self._weights, self._relative(cues)))

    def rule(self, found: Candidate, verdict: Verdict, lost_below: float) -> Ruling:
        """What follows from a frame's final candidate."""
        self.record(found.cues)
        confidence, response = verdict.judge(found.evidence), self.confidence(found.cues)
        lost, there = confidence < lost_below, confidence > GONE_BELOW
        # A target in doubt may only have changed, and the filter must keep up with it.
        learns = not lost or (there and not verdict.shaken and response > _CONTINUES_ABOVE)
        sure = confidence > _SURE_VERDICT and response > _SURE_ABOVE
        return Ruling(*verdict.announce(confidence, lost_below), there or learns, learns, sure)

    def record(self, cues: Cues) -> None:
        """Every frame's final cues, lost or not."""
        self._recent.append(cues)

    def learn(self, cues: Cues) -> None:
        # The rate starts high, so that the means do not rest on one frame.
        self._updates += 1
        rate = max(_MEAN_RATE, _EARLY_RATE / (self._updates + 3))
        means = self._means_for(cues)
        self._means = [max(m + rate * (cue - m), 0.01) for m, cue in zip(means, cues, strict=True)]

    def record_distractors(self, matches: Iterable[float]) -> None:
        """The template's responses to other objects, seen while the target was in view."""
        self._distractor = max([_DISTRACTOR_DECAY * self._distractor, *matches])

    def collapsed(self, cues: Cues) -> bool:
        """Whether the target's pattern is gone from one frame to the next."""
        last = self._recent[-1]
        before = last.template * last.filter
        return before > _FAINT and cues.template * cues.filter < _COLLAPSE * before

    def fell_at_once(self, cues: Cues) -> bool:
        """Whether the target probably jumped. Under an occluder, responses fall by degrees."""
        return (
            cues.template < _SUDDEN_FALL * max(each.template for each in self._recent)
            and cues.filter < _SUDDEN_FALL * max(each.filter for each in self._recent)
            and self.confidence(cues) < _FALLEN_BELOW
        )

    def may_match(self, match: float) -> bool:
        """Whether to verify a place. It will match better once the filter has centred it."""
        return match > 0.5 * self._distractor

    def beats_distractors(self, cues: Cues) -> bool:
        return cues.template > _OVER_DISTRACTOR * self._distractor

    def prefers(self, other: Cues, local: Cues) -> bool:
        """Whether the cues at another place are clearly better than the local ones."""
        bar = _BAR
        if self.fell_at_once(local):
            least = _BAR_AFTER_JUMP.confidence * max(map(self.confidence, self._recent))
            bar = _BAR_AFTER_JUMP._replace(confidence=min(bar.confidence, least))
        # A target that only turned or blurred has kept its colours.
        colours_stayed = (
            Cues(*self._weights).colour > _COLOUR_VETO
            and self.relative_responses(local).colour > _COLOURS_KEPT
        )
        return bool(
            self.confidence(other) > max(bar.confidence, self.confidence(local) + bar.lead)
            and other.template > bar.over_distractor * self._distractor
            and not (colours_stayed and other.colour < _WORSE * local.colour)
        )

    def _relative(self, cues: Cues) -> Iterator[float]:
        return map(truediv, cues, self._means_for(cues))

    def _means_for(self, cues: Cues) -> list[float]:
        if not self._means:
            self._means = [_FIRST_MEAN * each for each in map(max, cues, self._least)]
        return self._means
