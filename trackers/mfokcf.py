"""MFOKCF: a correlation filter, a long-term template that notices its failures, and a moth-flame
search of the whole frame that mends them."""

import sotkit
from sotkit import Box, Frame, Result

from .components.colours import ColourModel, locate_with_colours
from .components.features import CentredHog, Features
from .components.options import LongTermOptions
from .components.redetection import Redetector
from .components.reliability import Candidate, Cues, Reliability, evidence_of
from .components.scale import ScaleFilter
from .components.template import LongTermTemplate
from .components.translation import TranslationFilter, Window, kernel_filters
from .components.verdict import Verdict
from .components.verdict_weights import FILTER
from .runtime.jit import MOST_IN_PARALLEL, warm_up

_WINDOW_SIDES, _WINDOW_PIXELS = 3.0, 128
_KERNEL_SIGMA, _LEARNING_RATE = 0.5, 0.012
_CUE_WEIGHTS = Cues(template=0.55, filter=0.45, colour=0.3)


class MFOKCF(sotkit.Tracker):
    borrows_frames = samples_frames = True
    most_in_parallel = MOST_IN_PARALLEL
    Options = LongTermOptions
    options: LongTermOptions

    def __init__(
        self,
        options: LongTermOptions | None = None,
        features: Features | None = None,
        cue_weights: Cues = _CUE_WEIGHTS,
    ) -> None:
        super().__init__(options)
        self._features, self._cue_weights = features or CentredHog(), cue_weights
        warm_up(self)

    def init(self, frame: Frame, box: Box) -> None:
        options, window = self.options, Window.padded(box, _WINDOW_SIDES, _WINDOW_PIXELS)
        self._translation = TranslationFilter(
            frame, box, window, self._features, kernel_filters(_KERNEL_SIGMA), _LEARNING_RATE
        )
        self._box, self._template = box, LongTermTemplate(frame, box)
        self._scale = ScaleFilter(frame, box) if options.scale else None
        self._colours = (
            ColourModel(frame, box, window, options.histogram) if options.histogram else None
        )
        self._reliability = Reliability(self._cue_weights)
        self._redetector = Redetector(self._template, self._reliability, options)
        self.verdict = Verdict(FILTER, self._examine(frame, box).evidence)

    def update(self, frame: Frame) -> Result:
        if self._colours:
            self._reliability.trust_colours(self._colours.trust)
        found = self._examine(frame, self._box)
        self.verdict.shaken |= self._reliability.collapsed(found.cues)
        if self.options.search != "off":
            found = self._redetect(frame, found)
        ruling = self._reliability.rule(found, self.verdict, self.options.lost_below)
        if ruling.moves:
            self._box = (
                self._learn(frame, found, ruling.sure) if ruling.learns else found.detection.box
            )
        return Result(self._box, ruling.confidence, ruling.lost)

    def _examine(self, frame: Frame, around: Box) -> Candidate:
        detection, colour = locate_with_colours(self._translation, self._colours, frame, around)
        patch = self._template.extract(frame, detection.box)
        cues = Cues(self._template.respond(patch), detection.peak.height, colour)
        evidence = evidence_of(frame, detection.box, cues, self._template, patch)
        trust = self._colours.trust if self._colours else 0
        return Candidate(detection, patch, cues, [*evidence, 1 - trust * (1 - colour)])

    def _redetect(self, frame: Frame, local: Candidate) -> Candidate:
        lost = self.verdict.confidence(local.evidence) < self.options.lost_below
        faded = self._reliability.confidence(local.cues) < self.options.search_below
        if lost or faded or self.verdict.shaken:
            return self._redetector.best_candidate(
                frame, self._box, local, self._examine, self.verdict
            )
        self._redetector.end_doubt()
        self._redetector.scan_distractors(frame, self._box, local)
        return local

    def _learn(self, frame: Frame, found: Candidate, sure: bool) -> Box:
        """Returns the box at its new size."""
        self._translation.learn(frame, found.detection)
        self._reliability.learn(found.cues)
        self._template.learn(found.patch, sure)
        box = found.detection.box
        box = self._scale.update(frame, box) if self._scale else box
        if self._colours:
            self._colours.learn(frame, box)
        return box
