"""sam2-window: SAM 2.1 leads, on a window that follows the target."""

import math

import numpy as np

import sotkit
from sotkit import Box, Field, Frame, Mask, Region, Result
from sotkit.regions import to_box

from ..runtime.jit import compile_once
from .box_fit import SteadyBox
from .proposal import Proposal
from .search import Search
from .segmenter import SamOptions, Segmenter, window_at, window_side
from .visibility import Visibility

_RECENT, _SPACING = 5, 4
_GROW, _SHRINK, _WIDER = 0.2, 0.1, 1.6  # Of the window: its rates of change, and its zoom in doubt.
_MOTION_WEIGHT, _SIZE_WEIGHT, _DISTANCE_WEIGHT = 0.25, 0.4, 0.25  # Beside a predicted overlap.
_LEAK, _LEAK_WHEN_SURE = 1.5, 2.2  # Multiples of the usual area.
_AREA_RATE = 0.15
# Predicted overlaps.
_KEPT, _FOUND, _REMEMBERED, _DOUBT, _FOUND_FAR, _SURE = 0.35, 0.5, 0.5, 0.55, 0.7, 0.8
# Logits of presence.
_GONE, _LIKELY, _CERTAIN = -1.0, 2.0, 4.0
_SOME_EVIDENCE, _CLEAR_EVIDENCE, _DOUBTS_A_SEARCH = -0.3, 1.0, 3
_FAR = 2.0  # In target sizes.
_PATIENCE = 6  # Frames to wait for a target that may only be blurred, before looking elsewhere.


class Sam2Window(sotkit.Tracker):
    borrows_frames = samples_frames = takes_masks = gives_masks = True
    most_in_parallel = 16

    class Options(SamOptions):
        context: float = Field(
            3.8,
            ge=1.5,
            le=10,
            description="The window's side in target sizes. More allows faster motion, and leaves "
            "the target fewer pixels.",
        )

    options: Options

    def __init__(self, options: Options | None = None) -> None:
        super().__init__(options)
        self._model = self.options.load_model()
        compile_once(Sam2Window, _exercise)

    def init(self, frame: Frame, box: Region) -> Mask:
        self._segmenter = Segmenter(self._model, _RECENT, _SPACING)
        return self.correct(frame, box)

    def correct(self, frame: Frame, box: Region) -> Mask:
        given = to_box(box).bounded(*frame.shape[1::-1])
        self._side = window_side(given, self.options.context)
        mask = self._segmenter.anchor(frame, box, window_at(given.centre, self._side, frame))
        self._box, self._velocity, self._missed = mask.box, np.zeros(2), 0
        self._usual_area, self._usual_size = float(mask.area), np.array(mask.box[2:])
        self._search, self._shown, self._doubted = Search(frame, mask.box), given, 0
        self._steady = None if isinstance(box, Mask) else SteadyBox(frame, given, mask.box)
        self._on_trial = False  # A mask from far away, which must go on showing the target.
        self._visibility = Visibility(masks=isinstance(box, Mask))
        return mask

    def update(self, frame: Frame) -> Result:
        found = self._locate(frame)
        mask = found.mask(*frame.shape[1::-1]) if found else Mask()
        if not found or not mask:
            self._missed, self._velocity = self._missed + 1, 0.8 * self._velocity
            return Result(self._shown, 0.0, True, mask)
        self._learn(frame, found)
        self._shown = self._steady.update(frame, self._box) if self._steady else self._box
        confidence = self._visibility.update(found)
        return Result(self._shown, confidence, confidence < 0.5, mask)

    def _locate(self, frame: Frame) -> Proposal | None:
        expected = self._box.moved(*self._velocity.tolist())
        local = self._follow(frame, expected)
        if self._steady:
            self._steady.look(frame)
            if not self._missed and (place := self._steady.objection_to(local.box)):
                local = self._redrawn(frame, local, place)
        evidence = self._visibility.evidence(local)
        on_trial = self._on_trial or bool(self._missed and _distance(local.box, expected) > _FAR)
        if self._accepts(local, expected) and not (on_trial and evidence < _SOME_EVIDENCE):
            self._on_trial = on_trial and evidence < _CLEAR_EVIDENCE
            # A mask that stays doubtful may be a look-alike's.
            self._doubted = self._doubted + 1 if evidence < 0 else 0
            due = self._doubted and self._doubted % _DOUBTS_A_SEARCH == 0
            return (due and self._elsewhere(frame, local.window, _CLEAR_EVIDENCE)) or local
        if self._missed < _PATIENCE and local.presence > _GONE and not self._on_trial:
            return None
        return self._elsewhere(frame, local.window, _SOME_EVIDENCE)

    def _redrawn(self, frame: Frame, strayed: Proposal, place: Box) -> Proposal:
        """The mask at the filter's `place`, for one that has slid onto a neighbour."""
        view = self._segmenter.view(frame, window_at(place.centre, self._side, frame))
        prompted = self._segmenter.propose(view, place, prompt=place)
        best = max(prompted, key=lambda each: each.box.overlap(place))
        best.confine(place.scaled(1.15))
        best.overlap, best.presence = min(best.overlap, strayed.overlap), strayed.presence
        return best if best.area else strayed

    def _elsewhere(self, frame: Frame, seen: Box, least: float) -> Proposal | None:
        # The last mask is often the sliver of a target that was leaving or hiding.
        whole = Box.around(*self._box.centre, *self._usual_size.tolist())
        side = max(self._side, window_side(whole, self.options.context))
        if not (window := self._search.next_window(frame, whole, side, seen)):
            return None
        far = self._best(frame, window, None)
        sure = far.presence > _LIKELY and far.overlap > _FOUND_FAR
        sized = 0.3 < far.area / self._usual_area < 4
        if not (sure and sized and (evidence := self._visibility.evidence(far)) > least):
            return None
        self._on_trial = evidence < _CLEAR_EVIDENCE
        return far

    def _follow(self, frame: Frame, expected: Box) -> Proposal:
        """The best mask near `expected`, after a second look if the first leaves doubt."""
        side = self._side + 2 * float(np.hypot(*self._velocity))
        side *= _WIDER if self._missed % 2 else 1
        first = self._best(frame, window_at(expected.centre, side, frame), expected)
        strayed = first.presence < _LIKELY and first.box.overlap(expected) < 0.3
        doubt = first.overlap < _DOUBT or strayed
        if self._missed or not (doubt or first.is_cut(*frame.shape[1::-1])):
            return first
        centre, zoom = (expected.centre, _WIDER) if doubt else (first.box.centre, 1.15)
        second = self._best(frame, window_at(centre, zoom * side, frame), expected)

        def quality(each: Proposal) -> float:
            away = _DISTANCE_WEIGHT * _distance(each.box, expected)
            return each.overlap + 0.03 * min(each.presence, 6) - away

        return second if quality(second) > quality(first) - 0.1 * (not doubt) else first

    def _best(self, frame: Frame, window: Box, expected: Box | None) -> Proposal:
        """Of SAM's masks in a window, the one that best continues the target's path and size."""

        def rating(each: Proposal) -> float:
            growth = math.log((each.area + 1) / self._usual_area)
            change = max(growth - 0.25, (-growth - 0.25) / 2, 0)
            motion = each.box.overlap(expected) if expected else 0
            return each.overlap + _MOTION_WEIGHT * motion - _SIZE_WEIGHT * change

        view = self._segmenter.view(frame, window)
        near = expected or Box.around(*window.centre, *self._box[2:])
        best = max(self._segmenter.propose(view, near), key=rating)
        sure = best.overlap > _SURE and best.presence > _CERTAIN
        limit = self._usual_area * (_LEAK_WHEN_SURE if sure else _LEAK)
        if expected and best.area > limit and not self._missed:
            # The mask has spread from a part to the whole, or into a neighbour.
            place = best.densest(Box.around(*expected.centre, *self._usual_size.tolist()))
            prompted = self._segmenter.propose(view, near, prompt=place)
            for each in prompted:  # SAM is sure of anything that it is pointed at.
                each.overlap, each.presence = min(each.overlap, best.overlap), best.presence
            best = max([best, *prompted], key=rating)
            if best.area > limit:
                best.confine(place.scaled(1.15))
        return best

    def _accepts(self, local: Proposal, expected: Box) -> bool:
        """A mask just where the target should be needs less of SAM's confidence."""
        continues = local.box.overlap(expected) > 0.4
        near = _distance(local.box, expected) < 0.8 and local.presence > _LIKELY
        least = 0 if near or (continues and not self._missed) else _FOUND if self._missed else _KEPT
        present = local.presence > (_GONE if continues and local.overlap > _FOUND_FAR else 0)
        return bool(local.area) and present and local.overlap > least

    def _learn(self, frame: Frame, found: Proposal) -> None:
        expected = self._box.moved(*self._velocity.tolist())
        move = np.subtract(found.box.centre, self._box.centre)
        steady = not self._missed and np.hypot(*move) < self._side
        self._velocity = (0.4 * self._velocity + 0.45 * move) * steady
        sized = found.overlap > _KEPT or found.box.overlap(expected) > 0.4
        self._box = found.box if sized else Box.around(*found.box.centre, *self._box[2:])
        self._missed = 0
        wanted = window_side(self._box, self.options.context)
        self._side *= (wanted / self._side) ** (_GROW if wanted > self._side else _SHRINK)
        if found.overlap > _REMEMBERED and not self._on_trial:
            self._segmenter.remember(found)
            inside = found.box.share_in(Box(1, 1, frame.shape[1] - 2, frame.shape[0] - 2))
            if inside < 0.999 and found.area < self._usual_area:
                return  # The frame's edge cuts it off, and it will come back whole.
            if not self._doubted:
                self._search.learn(frame, found.box.bounded(*frame.shape[1::-1]))
            # A smaller mask is often an occlusion, so the usual size falls more slowly.
            rate = _AREA_RATE * found.trust * (1 if found.area > self._usual_area else 0.4)
            self._usual_area *= (found.area / self._usual_area) ** rate
            self._usual_size *= (found.box[2:] / self._usual_size) ** rate


def _exercise() -> None:
    """The compiled parts, without a pass of SAM."""
    scene, box = np.zeros((64, 64, 3), np.uint8), Box(20.0, 20.0, 24.0, 24.0)
    search, steady = Search(scene, box), SteadyBox(scene, box, box)
    search.learn(scene, box)
    search.next_window(scene, box, 64, box)
    noise = np.random.default_rng(0).integers(256, size=scene.shape, dtype=np.uint8)
    steady.look(noise)
    steady.update(noise, box)


def _distance(box: Box, expected: Box) -> float:
    """In target sizes."""
    return math.dist(box.centre, expected.centre) / math.sqrt(expected.w * expected.h)
