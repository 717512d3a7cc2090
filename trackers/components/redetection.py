"""Searching the whole frame for a target in doubt, and choosing the frames worth that."""

from collections.abc import Callable

import numpy as np

from sotkit import Box, Frame

from . import moth_flame
from .options import LongTermOptions
from .reliability import Candidate, Reliability
from .score_map import ScoreMap
from .template import LongTermTemplate
from .verdict import Verdict

_LONGEST_WAIT, _LONGEST_WAIT_LOST = 10, 3
_FOUND_ABOVE, _CERTAIN_ABOVE, _CLEAR_LEAD = 0.62, 0.7, 0.25
_TRIED_ABOVE, _TRIED_LEAD = 0.45, 0.2
_SCAN_EVERY, _SCAN_ABOVE = 30, 0.8


class RedetectionSchedule:
    """A search costs as much as several ordinary updates, so not every frame gets one."""

    def __init__(self) -> None:
        self._fruitless = self._wait = self._until_scan = 0
        self.parts = 1  # How many searches cover the frame.

    def search_due(self, jumped: bool, lost: bool) -> bool:
        """Search at once after a jump, and ever more rarely while the doubt lasts."""
        if jumped:
            self.end_doubt()
        self._wait -= 1
        if self._wait > 0:
            return False
        self._fruitless += 1
        longest = _LONGEST_WAIT if not lost else _LONGEST_WAIT_LOST if self.parts == 1 else 0
        self._wait = min(self._fruitless - 1 - self.parts, longest)
        return True

    def end_doubt(self) -> None:
        self._fruitless = self._wait = 0

    def scan_due(self, confidence: float) -> bool:
        """Now and then while all is well, to learn how well distractors match."""
        self._until_scan -= 1
        if self._until_scan > 0 or confidence < _SCAN_ABOVE:
            return False
        self._until_scan = _SCAN_EVERY
        return True


class Redetector:
    """Boxes that are passed as `last` give the size to search for."""

    def __init__(
        self, template: LongTermTemplate, reliability: Reliability, options: LongTermOptions
    ) -> None:
        self._template, self._reliability, self._options = template, reliability, options
        self._schedule, self._turn = RedetectionSchedule(), 0
        self._rng = np.random.default_rng(options.seed)

    def search(self, frame: Frame, last: Box) -> list[tuple[float, Box]]:
        """The frame's best places, and the template's response to each."""
        options, template = self._options, self._template
        scores = ScoreMap(frame, last, template, self._rng, self._turn)
        self._turn, self._schedule.parts = self._turn + 1, scores.parts
        if options.search == "exhaustive":
            scores.score_everywhere()
        else:
            bounds, flames = (np.zeros(2), scores.last_place), min(options.flames, options.moths)
            moth_flame.maximise(
                scores.score, *bounds, self._rng, options.moths, flames, options.rounds
            )
        boxes = scores.best_boxes(options.candidates)
        return [(template.respond(template.extract(frame, box)), box) for box in boxes]

    def best_candidate(
        self,
        frame: Frame,
        last: Box,
        local: Candidate,
        examine: Callable[[Frame, Box], Candidate],
        verdict: Verdict,
    ) -> Candidate:
        """A place that clearly beats a `local` candidate in doubt, if a search is due."""
        reliability, own = self._reliability, verdict.confidence(local.evidence)
        lost = own < self._options.lost_below or verdict.shaken
        if not self._schedule.search_due(jumped := reliability.fell_at_once(local.cues), lost):
            return local

        def confidence(candidate: Candidate) -> float:
            return verdict.confidence(candidate.evidence)

        def wins(other: Candidate) -> bool:
            if reliability.prefers(other.cues, local.cues):
                return confidence(other) > max(_FOUND_ABOVE, own)
            certain = confidence(other) > max(_CERTAIN_ABOVE, own + _CLEAR_LEAD)
            return lost and certain and reliability.beats_distractors(other.cues)

        places = (box for match, box in self.search(frame, last) if reliability.may_match(match))
        others = sorted((examine(frame, box) for box in places), key=confidence, reverse=True)
        if winner := next(filter(wins, others), None):
            return winner
        if jumped and others and confidence(others[0]) > max(_TRIED_ABOVE, own + _TRIED_LEAD):
            verdict.shaken = True  # It is neither learnt nor believed until it matches well.
            return others[0]
        return local

    def end_doubt(self) -> None:
        self._schedule.end_doubt()
        self._turn = 0

    def scan_distractors(self, frame: Frame, last: Box, target: Candidate) -> None:
        if self._schedule.scan_due(self._reliability.confidence(target.cues)):
            places, box = self.search(frame, last), target.detection.box
            self._reliability.record_distractors(m for m, at in places if at.overlap(box) < 0.1)
