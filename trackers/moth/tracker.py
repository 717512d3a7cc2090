"""moth: a background-aware filter and a small matching network, with a search of the whole frame.

The filter is exact on a target that keeps its shape, and tells it from look-alikes. The network
knows a target that has turned or bent, and where it ends.
"""

import math
from pathlib import Path
from typing import Literal

import sotkit
from sotkit import Box, Field, Frame, Result

from ..components.colours import ColourModel, locate_with_colours
from ..components.features import CentredHog, ColourHog
from ..components.options import LongTermOptions
from ..components.redetection import Redetector
from ..components.reliability import Candidate, Cues, Reliability, evidence_of
from ..components.scale import ScaleFilter
from ..components.template import LongTermTemplate
from ..components.translation import Detection, background_aware_translation
from ..components.verdict import GONE_BELOW, Verdict
from ..components.verdict_weights import FILTER, MOTH
from ..runtime.jit import warm_up
from .matcher import SHIPPED, Match, Matcher

_CUE_WEIGHTS = Cues(template=0.55, filter=0.45, colour=0.3, network=0.5)
# Shares of the way to the network's box, at a score of one. The pull is for the filter's usual
# peak, and grows as that fades.
_PULL, _USUAL_PEAK, _RESIZE = 0.3, 0.5, 0.16
_STILL_THERE = 0.35  # A share of the network's mean score.
_PATIENCE = 8


class Moth(sotkit.Tracker):
    borrows_frames = samples_frames = True

    class Options(LongTermOptions):
        search: Literal["moths", "exhaustive", "off"] = Field(
            "exhaustive", description="How the whole frame is searched for a target in doubt."
        )
        histogram: float = Field(
            0.0, ge=0, le=10, description="Weight of a colour histogram beside the filter's 1."
        )
        colour: bool = Field(True, description="Give the filter brightness and colour beside HOG.")
        network: bool = Field(
            True, description="Use the matching network. Without it, no trained weights are used."
        )
        weights: Path = Field(SHIPPED, description="A file that `sotkit train matching` wrote.")

    options: Options

    def __init__(self, options: Options | None = None) -> None:
        super().__init__(options)
        self._matcher = Matcher(self.options.weights) if self.options.network else None
        warm_up(self)

    def init(self, frame: Frame, box: Box) -> None:
        options, self._box, self._shown, self._lost_for = self.options, box, box, 0
        features = ColourHog() if options.colour else CentredHog()
        self._translation = background_aware_translation(frame, box, features)
        self._template = LongTermTemplate(frame, box)
        weights = _CUE_WEIGHTS if self._matcher else _CUE_WEIGHTS._replace(network=0)
        self._reliability = Reliability(weights)
        self._redetector = Redetector(self._template, self._reliability, options)
        self._scale = ScaleFilter(frame, box) if options.scale else None
        window = self._translation.window
        self._colours = (
            ColourModel(frame, box, window, options.histogram) if options.histogram else None
        )
        if self._matcher:
            self._matcher.start(frame, box)
        self.verdict = Verdict(MOTH if self._matcher else FILTER, self._locate(frame, box).evidence)

    def update(self, frame: Frame) -> Result:
        if self._colours:
            self._reliability.trust_colours(self._colours.trust)
        found = self._locate(frame, self._box)
        self.verdict.shaken |= self._reliability.collapsed(found.cues)
        if self.options.search != "off":
            found = self._redetect(frame, found)
        ruling = self._reliability.rule(found, self.verdict, self.options.lost_below)
        if ruling.moves:
            self._box = (
                self._learn(frame, found, ruling.sure) if ruling.learns else found.detection.box
            )
            # The filters need a steady size, but the network's own is nearer the truth.
            match = found.match
            self._shown = self._box.toward(match.box, 0, match.score) if match else self._box
        return Result(self._shown, ruling.confidence, ruling.lost)

    def move_to(self, box: Box) -> None:
        """Go on from `box`, keeping all that was learnt."""
        self._box = self._shown = box

    def _locate(self, frame: Frame, around: Box) -> Candidate:
        """The network's scores are a prior for the filter's peak, which it then pulls."""
        window, prior, match = self._translation.window, None, None
        if self._matcher:
            prediction = self._matcher.predict(frame, around)
            prior = prediction.by_shift(window.grid, window.cell(around))
        found, colour = locate_with_colours(self._translation, self._colours, frame, around, prior)
        if self._matcher:
            match = self._matcher.match(prediction, found.box)
            found = self._pulled(frame, found, match)
            match = match._replace(template=prediction.template(found.box))
        patch = self._template.extract(frame, found.box)
        score = match.score if match else 0
        cues = Cues(self._template.respond(patch), found.peak.height, colour, score)
        evidence = evidence_of(frame, found.box, cues, self._template, patch)
        evidence += (
            [math.sqrt(score), *self._matcher.likeness(match)] if match and self._matcher else [1]
        )
        return Candidate(found, patch, cues, evidence, match)

    def _pulled(self, frame: Frame, detection: Detection, match: Match) -> Detection:
        doubt = _USUAL_PEAK / max(detection.peak.height, _USUAL_PEAK / 5)
        pull = min(_PULL * math.sqrt(match.score) * doubt**2, 1)
        (x, y), (to_x, to_y) = detection.box.centre, match.box.centre
        return self._translation.moved(frame, detection, pull * (to_x - x), pull * (to_y - y))

    def _redetect(self, frame: Frame, local: Candidate) -> Candidate:
        reliability = self._reliability
        confidence = self.verdict.confidence(local.evidence)
        lost = confidence < self.options.lost_below
        # HOG gives up on a target that bends, and a search would then find a look-alike.
        seen = reliability.relative_responses(local.cues).network > _STILL_THERE
        self._lost_for = self._lost_for + 1 if lost else 0
        doubt = lost or reliability.confidence(local.cues) < self.options.search_below
        gone = self._lost_for > _PATIENCE or confidence < GONE_BELOW or self.verdict.shaken
        if gone or (doubt and not seen):
            return self._redetector.best_candidate(
                frame, self._box, local, self._locate, self.verdict
            )
        self._redetector.end_doubt()
        if not self._matcher:  # With one, it is the network that rules look-alikes out.
            self._redetector.scan_distractors(frame, self._box, local)
        return local

    def _learn(self, frame: Frame, found: Candidate, sure: bool) -> Box:
        """Returns the box at its new size."""
        self._translation.learn(frame, found.detection, sure)
        self._template.learn(found.patch, sure)
        self._reliability.learn(found.cues)
        box = self._scale.update(frame, found.detection.box) if self._scale else found.detection.box
        if self._colours:
            self._colours.learn(frame, box)
        if self._matcher:
            box = box.toward(found.match.box, 0, _RESIZE * found.match.score)
            box = box.bounded(*frame.shape[1::-1])
            self._matcher.learn(found.match)
        return box
