"""MFOKCF: a correlation filter, a long-term memory that notices its failures, and a moth-flame
search of the whole frame that mends them."""

from typing import Literal, NamedTuple

import numpy as np

import sotkit
from sotkit import Box, Field, Frame, Result

from . import moths
from .colours import Colours
from .compiled import warm_up
from .features import CentredHog, Features, Hog
from .filter import KernelFilter
from .follower import Follower, Sighting, Window
from .judge import Judge
from .kcf import LABEL_SIGMA, henriques_follower
from .memory import KernelMemory, Memory
from .scale import ScaleFilter
from .search import Landscape, Pacing

_WINDOW_SIDES, _WINDOW_PIXELS = 3.0, 128
_KERNEL_SIGMA, _LEARNING_RATE = 0.5, 0.012
_SURE_ABOVE = 0.6


class Evidence(NamedTuple):
    """A sighting, the memory's glimpse of it, and the responses that the judge weighs."""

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
            0.48, ge=0, le=1, description="Under this share the target is lost, and nothing learns."
        )
        scale: bool = Field(True, description="Follow the target's size with a scale filter.")
        histogram: float = Field(
            0.25, ge=0, le=10, description="Weight of a colour histogram beside the filter's 1."
        )
        moths: int = Field(500, ge=1, le=100_000, description="The size of the swarm.")
        flames: int = Field(500, ge=1, description="Flames at first; fewer converge sooner.")
        rounds: int = Field(10, ge=1, le=1000, description="How often the swarm moves in a search.")
        candidates: int = Field(
            3, ge=1, le=100, description="Distinct places that the filters verify after a search."
        )
        seed: int = Field(0, ge=0, description="Seeds the search.")

    options: Options
    _memory_class = Memory
    _votes: tuple[float, ...] = (0.55, 0.45, 0.3)  # Of memory, filter and colours, in confidence.

    def __init__(self, options: Options | None = None) -> None:
        super().__init__(options)
        self._features = self._new_features()
        warm_up(self)

    def init(self, frame: Frame, box: Box) -> None:
        self._box = box
        self._follower = self._new_follower(frame, box)
        self._scale = ScaleFilter(frame, box) if self.options.scale else None
        self._colours = Colours(frame, box) if self.options.histogram else None
        self._memory = self._memory_class(frame, box)
        self._judge = Judge(len(self._votes))
        self._pacing = Pacing()
        self._rng = np.random.default_rng(self.options.seed)

    def update(self, frame: Frame) -> Result:
        memory, filter_, colours, *others = self._votes
        trust = self._colours.trust if self._colours else 0
        self._judge.weigh(memory, filter_, colours * trust, *others)
        found = self._look(frame, self._box)
        if self.options.search != "off":
            found = self._second_guess(frame, found)
        confidence = self._confidence(found)
        self._judge.note(found.responses)
        self._box = found.sighting.box
        lost = confidence < self.options.lost_below
        if not lost:
            self._learn(frame, found, sure=confidence > _SURE_ABOVE)
        return Result(self._box, confidence, lost)

    def _new_features(self) -> Features:
        return CentredHog()

    def _new_follower(self, frame: Frame, box: Box) -> Follower:
        window = Window.padded(box, _WINDOW_SIDES, _WINDOW_PIXELS)
        label_sigma = LABEL_SIGMA * window.target_side
        return Follower(
            frame,
            box,
            window,
            self._features,
            lambda fourier, channels: KernelFilter(fourier, label_sigma, _KERNEL_SIGMA, channels),
            _LEARNING_RATE,
        )

    def _look(self, frame: Frame, around: Box) -> Evidence:
        sighting, responses = self._locate(frame, around)
        glimpse = self._memory.glimpse(frame, sighting.box)
        return Evidence(sighting, glimpse, np.array([self._memory.respond(glimpse), *responses]))

    def _locate(
        self, frame: Frame, around: Box, hint: np.ndarray | None = None
    ) -> tuple[Sighting, list[float]]:
        """The filter's sighting, and the responses of filter and colours there."""
        if self._colours is None:
            sighting = self._follower.locate(frame, around, hint)
            return sighting, [sighting.peak.height, 1.0]
        by_colour = self._colours.respond(frame, self._follower.window, around)
        weighted = self.options.histogram * self._colours.trust * by_colour
        sighting = self._follower.locate(
            frame, around, weighted if hint is None else weighted + hint
        )
        dx, dy, height = sighting.peak
        return sighting, [height, min(by_colour[round(dy), round(dx)], 1.0)]

    def _confidence(self, evidence: Evidence) -> float:
        return self._judge.confidence(evidence.responses)

    def _second_guess(self, frame: Frame, local: Evidence) -> Evidence:
        """The local answer, unless it is in doubt and the search finds a clearly better one."""
        if not self._in_doubt(local):
            self._pacing.end_doubt()
            self._survey(frame, local)
            return local
        lost = self._confidence(local) < self.options.lost_below
        if not self._pacing.search_due(self._judge.fell_at_once(local.responses), lost):
            return local
        places = (box for match, box in self._search(frame) if self._judge.may_match(match))
        looks = (self._look(frame, box) for box in places)
        better = (each for each in looks if self._prefers(each, local))
        return max(better, key=self._confidence, default=local)

    def _in_doubt(self, local: Evidence) -> bool:
        return self._confidence(local) < self.options.search_below

    def _prefers(self, other: Evidence, local: Evidence) -> bool:
        return self._judge.prefers(other.responses, local.responses)

    def _survey(self, frame: Frame, local: Evidence) -> None:
        if self._pacing.survey_due(self._confidence(local)):
            rivals, target = self._search(frame), local.sighting.box
            self._judge.meet_rivals(match for match, box in rivals if box.overlap(target) < 0.1)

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
        self._judge.learn(found.responses)
        self._memory.note(found.glimpse)
        if sure:
            self._memory.learn(found.glimpse)
        if self._scale:
            self._box = self._scale.update(frame, self._box)
        if self._colours:
            self._colours.learn(frame, self._box)


class PaperMFOKCF(MFOKCF):
    """The paper's own rule: Henriques' KCF, judged by the memory alone against one threshold."""

    _memory_class = KernelMemory
    _votes = (1.0, 0.0, 0.0)

    def _new_features(self) -> Features:
        return Hog()

    def _new_follower(self, frame: Frame, box: Box) -> Follower:
        return henriques_follower(frame, box, self._features, subcell=self.options.scale)

    def _second_guess(self, frame: Frame, local: Evidence) -> Evidence:
        if not self._in_doubt(local):
            return local
        looks = [self._look(frame, box) for _, box in self._search(frame)]
        best = max([local, *looks], key=self._confidence)
        return best if self._confidence(best) >= self.options.lost_below else local
