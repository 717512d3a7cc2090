"""moth-mask: moth locates the target, and SAM 2.1 draws its mask and puts moth right."""

import cv2
import numpy as np

import sotkit
from sotkit import Box, Field, Frame, Mask, Region, Result
from sotkit.regions import to_box

from ..moth.tracker import Moth
from .box_fit import BoxFit
from .proposal import Proposal
from .segmenter import SamOptions, Segmenter, window_at, window_side

_RECENT, _SPACING = 3, 3
_CONTEXT, _CONTEXT_WHEN_LOST = 3.2, 4.2
_PULL, _RESIZE = 0.6, 0.5  # Shares of the way from moth's box to SAM's.
_AGREEMENT_WEIGHT = 0.6  # Of a mask's overlap with moth's box, beside its predicted overlap.
_SEEN, _REMEMBERED, _SURE = 0.45, 0.5, 0.65  # Predicted overlaps.
_GONE, _CERTAIN = -1.0, 3.5  # Logits of presence.


class MothMask(sotkit.Tracker):
    borrows_frames = samples_frames = takes_masks = gives_masks = True
    most_in_parallel = 16

    class Options(SamOptions):
        every: int = Field(
            3,
            ge=1,
            le=100,
            description="SAM runs on one frame in this many, and when moth jumps or loses it. "
            "Between them, the mask moves and stretches with moth's box.",
        )

    options: Options

    def __init__(self, options: Options | None = None) -> None:
        super().__init__(options)
        self._model, self._moth = self.options.load_model(), Moth()

    def init(self, frame: Frame, box: Region) -> Mask:
        self._segmenter = Segmenter(self._model, _RECENT, _SPACING)
        self._moth.init(frame, to_box(box).bounded(*frame.shape[1::-1]))
        return self.correct(frame, box)

    def correct(self, frame: Frame, box: Region) -> Mask:
        given = to_box(box).bounded(*frame.shape[1::-1])
        self._moth.move_to(given)
        window = window_at(given.centre, window_side(given, _CONTEXT), frame)
        self._mask = self._segmenter.anchor(frame, box, window)
        self._mask_at = self._box = self._shown = given
        self._fit = BoxFit(given, self._mask.box)
        self._wait, self._seen, self._denials = self.options.every, True, 0
        self._moth_lost, self._certain = False, True
        return self._mask

    def update(self, frame: Frame) -> Result:
        box, confidence, lost = self._moth.update(frame)
        jumped = self._seen and box.overlap(self._box) < 0.1
        self._wait -= 1
        turned, self._moth_lost = lost != self._moth_lost, lost
        if self._wait <= 0 or jumped or (turned and lost == self._seen):
            self._wait = self.options.every
            # moth may have jumped to a look-alike, so SAM first looks where the target was.
            drawn = self._draw(frame, self._box if jumped else box, lost)
            if jumped and not _shows_target(drawn):
                drawn = self._draw(frame, box, lost)
            self._seen = _shows_target(drawn)
            self._certain = self._seen and drawn.presence > _CERTAIN
            self._denials = 0 if self._seen else self._denials + (drawn.presence < _GONE)
            if self._seen:
                box = self._learn(frame, drawn, box, lost)
        self._box = box
        confidence = (confidence + self._seen) / 2
        if (lost and not self._seen) or self._denials > 1:
            return Result(self._shown, confidence / 2, True, Mask())
        self._shown = box
        if lost and not self._certain:
            return Result(box, confidence / 2, True, Mask())
        return Result(box, confidence, False, carried(self._mask, self._mask_at, box))

    def _draw(self, frame: Frame, box: Box, lost: bool) -> Proposal:
        """SAM's memory finds the target by itself. `box` is a prompt only if the two disagree."""
        side = window_side(box, _CONTEXT_WHEN_LOST if lost else _CONTEXT)
        view = self._segmenter.view(frame, window_at(box.centre, side, frame))

        def rating(each: Proposal) -> float:
            agreement = self._fit(each.box).overlap(box)
            return each.overlap + _AGREEMENT_WEIGHT * (0.3 if lost else 1) * agreement

        best = max(self._segmenter.propose(view, box), key=rating)
        agrees = self._fit(best.box).overlap(box) > 0.5 and best.overlap > _REMEMBERED
        if lost or agrees or best.presence < _GONE:
            return best
        prompted = self._segmenter.propose(view, box, prompt=box)
        for each in prompted:  # SAM is sure of anything that it is pointed at.
            each.overlap, each.presence = 0.85 * each.overlap, best.presence
        return max([best, *prompted], key=rating)

    def _learn(self, frame: Frame, drawn: Proposal, box: Box, lost: bool) -> Box:
        """Returns moth's box, moved toward SAM's as far as SAM can be trusted."""
        size, own = frame.shape[1::-1], self._fit(drawn.box)
        growth = own.w * own.h / (box.w * box.h)
        trust = drawn.trust * (1 if 0.45 < growth < 2.2 else 0.5 if lost else 0.15)
        astray = lost or (own.overlap(box) < 0.2 and drawn.overlap > _SURE and drawn.presence > 1)
        pull = 1 if astray and 0.3 < growth < 3 else _PULL * trust
        centre = box.centre + pull * np.subtract(own.centre, box.centre)
        sides = box[2:] * np.divide(own[2:], box[2:]).clip(0.5, 2) ** (_RESIZE * trust)
        box = Box.around(*centre.tolist(), *sides.tolist()).bounded(*size)
        self._moth.move_to(box)
        if drawn.overlap > _REMEMBERED and 0.3 < growth < 2.5:
            self._segmenter.remember(drawn)
        if mask := drawn.mask(*size):
            self._mask, self._mask_at = mask, box
        return box


def _shows_target(drawn: Proposal) -> bool:
    return bool(drawn.area) and drawn.presence > 0 and drawn.overlap > _SEEN


def carried(mask: Mask, source: Box, target: Box) -> Mask:
    """`mask` moved and stretched as its target's box was."""
    if source == target:
        return mask
    zoom = np.divide(target[2:], source[2:])
    x, y = np.round(target[:2] + np.subtract(mask.box[:2], source[:2]) * zoom).astype(int)
    size = np.maximum(np.round(zoom * mask.box[2:]), 1).astype(int).tolist()
    return Mask(cv2.resize(mask.patch * np.uint8(255), size) > 127, x, y)
