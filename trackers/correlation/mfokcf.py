"""MFOKCF: a correlation filter, a long-term memory that notices its failures, and a moth-flame
search of the whole frame that mends them."""

from collections import deque
from typing import Literal, NamedTuple

import numpy as np

import sotkit
from sotkit import Box, Field, Frame, Result

from . import moths
from .compiled import warm_up
from .features import CentredHog, Features, Hog
from .filter import KernelFilter
from .follower import Follower, Sighting, Window
from .kcf import LABEL_SIGMA, henriques_follower
from .memory import KernelMemory, Memory
from .scale import ScaleFilter
from .search import Landscape, Pacing

_WINDOW_SIDES, _WINDOW_PIXELS = 3.0, 128
_LEARNING_RATE = 0.012
_MEMORY_RATE = 0.01
_FIRST_MEAN = 0.8  # Of the second frame's responses, which are nearly the first frame's own.
_SURE_ABOVE = 0.6
_ACCEPT_ABOVE, _ACCEPT_LEAD = 0.6, 0.25
_SUDDEN_FALL, _SUDDEN_ACCEPT, _SUDDEN_LEAD, _SUDDEN_RIVAL = 0.55, 0.55, 0.1, 1.0
_EARLY = 0.5
_RIVAL_LEAD, _RIVAL_DECAY = 1.3, 0.8


class Evidence(NamedTuple):
    """A sighting, the memory's glimpse of it, and the responses of memory and filter."""

    sighting: Sighting
    glimpse: np.ndarray
    responses: np.ndarray


class MFOKCF(sotkit.Tracker):
    borrows_frames = True

    class Options(sotkit.Options):
        search: Literal["moths", "exhaustive", "off"] = Field(
            "moths", description="How the whole frame is searched for a target in doubt."
        )
        search_below: float = Field(
            0.7,
            ge=0,
            le=1,
            description="Search when responses fall under this share of their mean.",
        )
        lost_below: float = Field(
            0.45, ge=0, le=1, description="Under this share the target is lost, and nothing learns."
        )
        scale: bool = Field(True, description="Follow the target's size with a scale filter.")
        moths: int = Field(500, ge=1, le=100_000, description="The size of the swarm.")
        flames: int = Field(500, ge=1, description="Flames at first; fewer converge sooner.")
        rounds: int = Field(10, ge=1, le=1000, description="How often the swarm moves in a search.")
        candidates: int = Field(
            3, ge=1, le=100, description="Distinct places that the filters verify after a search."
        )
        seed: int = Field(0, ge=0, description="Seeds the search.")

    options: Options
    _memory_class = Memory
    _memory_share = 0.55  # Of the confidence; the filter's peak has the rest.

    def __init__(self, options: Options | None = None) -> None:
        super().__init__(options)
        self._features = self._new_features()
        warm_up(self)

    def init(self, frame: Frame, box: Box) -> None:
        self._box = box
        self._follower = self._new_follower(frame, box)
        self._scale = ScaleFilter(frame, box) if self.options.scale else None
        self._memory = self._memory_class(frame, box)
        self._means: np.ndarray | None = None
        self._rival = 0.0
        self._recent = deque([1.0], maxlen=3)
        self._lessons = 0
        self._pacing = Pacing()
        self._rng = np.random.default_rng(self.options.seed)

    def update(self, frame: Frame) -> Result:
        found = self._look(frame, self._box)
        if self._means is None:
            self._means = _FIRST_MEAN * np.maximum(found.responses, 0.1)
        if self.options.search != "off":
            found = self._second_guess(frame, found)
        confidence = self._confidence(found)
        self._recent.append(confidence)
        if confidence < self.options.lost_below:
            self._box = found.sighting.box
            return Result(self._box, confidence, lost=True)
        self._learn(frame, found, sure=confidence > _SURE_ABOVE)
        return Result(self._box, confidence)

    def _new_features(self) -> Features:
        return CentredHog()

    def _new_follower(self, frame: Frame, box: Box) -> Follower:
        window = Window.padded(box, _WINDOW_SIDES, _WINDOW_PIXELS)
        sigma = LABEL_SIGMA * window.target_side
        return Follower(
            frame,
            box,
            window,
            self._features,
            lambda fourier, channels: KernelFilter(fourier, sigma, 0.5, channels),
            _LEARNING_RATE,
        )

    def _locate(self, frame: Frame, around: Box) -> Sighting:
        return self._follower.locate(frame, around)

    def _look(self, frame: Frame, around: Box) -> Evidence:
        sighting = self._locate(frame, around)
        glimpse = self._memory.glimpse(frame, sighting.box)
        return Evidence(
            sighting, glimpse, np.array([self._memory.respond(glimpse), sighting.peak.height])
        )

    def _confidence(self, evidence: Evidence) -> float:
        """The responses as a share of their running means: the paper's adaptive threshold."""
        memory, peak = (evidence.responses / self._means).tolist()
        return self._memory_share * memory + (1 - self._memory_share) * peak

    def _second_guess(self, frame: Frame, local: Evidence) -> Evidence:
        """The local answer, unless it is in doubt and the search finds a clearly better one."""
        confidence, before = self._confidence(local), max(self._recent)
        if confidence >= self.options.search_below:
            if self._pacing.survey_due(confidence):
                self._survey_rivals(frame, local.sighting.box)
            return local
        # An occluder takes a target by degrees; a jump takes it at once, and leaves it in view.
        jumped = confidence < _SUDDEN_FALL * before
        if not self._pacing.search_due(jumped, lost=confidence < self.options.lost_below):
            return local
        needed, bar = max(_ACCEPT_ABOVE, confidence + _ACCEPT_LEAD), _RIVAL_LEAD * self._rival
        if jumped:
            needed, bar = (
                max(min(_ACCEPT_ABOVE, _SUDDEN_ACCEPT * before), confidence + _SUDDEN_LEAD),
                _SUDDEN_RIVAL * self._rival,
            )
        # A look-alike that was there beside the target is not the target come back.
        looks = (self._look(frame, box) for match, box in self._search(frame) if match > 0.75 * bar)
        best = max(
            (each for each in looks if each.responses[0] > bar), key=self._confidence, default=local
        )
        return best if self._confidence(best) > needed else local

    def _survey_rivals(self, frame: Frame, target: Box) -> None:
        others = [match for match, box in self._search(frame) if box.overlap(target) < 0.1]
        self._rival = max([_RIVAL_DECAY * self._rival, *others])

    def _search(self, frame: Frame) -> list[tuple[float, Box]]:
        """The frame's best places, and the memory's response to each."""
        options = self.options
        landscape = Landscape(frame, self._box, self._memory, self._rng)
        if options.search == "exhaustive":
            landscape.score_everywhere()
        else:
            bounds = np.zeros(2), landscape.last_place
            flames = min(options.flames, options.moths)
            moths.maximise(
                landscape.score, *bounds, self._rng, options.moths, flames, options.rounds
            )
        boxes = landscape.best_boxes(options.candidates)
        return [(self._memory.respond(self._memory.glimpse(frame, box)), box) for box in boxes]

    def _learn(self, frame: Frame, found: Evidence, sure: bool) -> None:
        self._follower.learn(frame, found.sighting, sure)
        if sure:
            # Early on, a plain average of what there is beats a slow departure from one frame.
            self._lessons += 1
            rate = max(_MEMORY_RATE, _EARLY / (self._lessons + 3))
            self._memory.learn(found.glimpse, rate)
            self._means = self._means + rate * (found.responses - self._means)
        box = found.sighting.box
        self._box = self._scale.update(frame, box) if self._scale else box


class PaperMFOKCF(MFOKCF):
    """The paper's own rule: Henriques' KCF, judged by the memory alone against one threshold."""

    _memory_class = KernelMemory

    def _new_features(self) -> Features:
        return Hog()

    def _new_follower(self, frame: Frame, box: Box) -> Follower:
        return henriques_follower(frame, box, self._features, subcell=self.options.scale)

    def _confidence(self, evidence: Evidence) -> float:
        return float((evidence.responses / self._means)[0])

    def _second_guess(self, frame: Frame, local: Evidence) -> Evidence:
        if self._confidence(local) >= self.options.search_below:
            return local
        looks = [self._look(frame, box) for _, box in self._search(frame)]
        best = max([local, *looks], key=self._confidence)
        return best if self._confidence(best) >= self.options.lost_below else local
