"""A cheap check of whether a box still shows the target, on a thumbnail of it."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from sotkit import Box, Frame

from .sampling import sample, sample_grey
from .verdict import SURE_ABOVE, Verdict
from .verdict_weights import APPEARANCE

_SIDE, _COLOUR_SIDE = 24, 3
_RATE, _SLOW_RATE = 0.1, 0.03
_REACH, _SEARCH_SIDE = 8, 12  # In target sizes each way, and in pixels a target.
_PLACES, _MATCH_ABOVE, _FOUND_ABOVE = 6, 0.77, 0.65


class Thumbnail(NamedTuple):
    pattern: np.ndarray  # Grey pixels as a unit vector: a dot product is a correlation.
    colours: np.ndarray
    contrast: float
    inside: float  # The share of its box that is in the frame.


def thumbnail(frame: Frame, box: Box) -> Thumbnail:
    patch = sample(frame, box, (_SIDE, _SIDE))
    grey = cv2.cvtColor(patch, cv2.COLOR_BGR2GRAY)
    mean, spread = (each.item() for each in cv2.meanStdDev(grey))
    pattern = (grey.ravel() - np.float32(mean)) / np.float32(_SIDE * spread + 1e-3)
    colours = cv2.resize(patch, (_COLOUR_SIDE,) * 2, interpolation=cv2.INTER_AREA)
    whole = Box(0, 0, frame.shape[1], frame.shape[0])
    return Thumbnail(pattern, colours.astype(np.float32), spread, box.share_in(whole))


def follow(average: np.ndarray, seen: Thumbnail, least: float = 0.0) -> float:
    """Its correlation with an `average` pattern, which learns from it in step with that."""
    correlation = max(float(average @ seen.pattern), least)
    average += np.float32(_RATE * correlation) * seen.pattern
    average /= math.sqrt(average @ average) + 1e-3
    return correlation


class Appearance:
    """Moving averages of the target's thumbnails, and the first of them."""

    def __init__(self, first: Thumbnail) -> None:
        self._patterns = np.stack([first.pattern] * 2)  # The average, and the first.
        self._colours, self._contrast = first.colours.copy(), first.contrast
        self.verdict = Verdict(APPEARANCE, self._cues(first))

    def judge(self, seen: Thumbnail) -> float:
        """A confidence. A thumbnail that surely shows the target is learnt."""
        if (confidence := self.verdict.judge(self._cues(seen))) > SURE_ABOVE:
            self._learn(seen)
        return confidence

    def search(self, frame: Frame, last: Box) -> Box | None:
        """A place around `last`, and of its size, that surely shows the target."""
        x, y, w, h = last.scaled(2 * _REACH)
        left, top, (height, width) = max(x, 0), max(y, 0), frame.shape[:2]
        area = Box(left, top, min(x + w, width) - left, min(y + h, height) - top)
        size = [
            max(round(_SEARCH_SIDE * a / b), _SEARCH_SIDE)
            for a, b in zip(area[2:], last[2:], strict=True)
        ]
        grey = sample_grey(frame, area, (size[0], size[1])).astype(np.float32)
        pattern = cv2.resize(self._patterns[0].reshape(_SIDE, _SIDE), (_SEARCH_SIDE,) * 2)
        scores = cv2.matchTemplate(grey, pattern, cv2.TM_CCOEFF_NORMED)
        best, least = None, _FOUND_ABOVE
        for _ in range(_PLACES):  # The best match often has other colours, or is faint.
            _, match, _, (x, y) = cv2.minMaxLoc(scores)
            if match < _MATCH_ABOVE:
                break
            cv2.circle(scores, (x, y), _SEARCH_SIDE // 2, -1, cv2.FILLED)
            box = Box(area.x + x * area.w / size[0], area.y + y * area.h / size[1], last.w, last.h)
            if (confidence := self.verdict.confidence(self._cues(thumbnail(frame, box)))) > least:
                best, least = box, confidence
        return best

    def _cues(self, seen: Thumbnail) -> list[float]:
        """Correlations with the average and with the first, then likeness in colour and in
        contrast, and the share in the frame."""
        usual = self._contrast + 10
        apart = cv2.norm(seen.colours, self._colours, cv2.NORM_L1) / (seen.colours.size * usual)
        contrast = min((seen.contrast + 3) / (self._contrast + 3), 1)
        return [*(self._patterns @ seen.pattern).tolist(), math.exp(-apart), contrast, seen.inside]

    def _learn(self, seen: Thumbnail) -> None:
        follow(self._patterns[0], seen, least=0.2)
        cv2.accumulateWeighted(seen.colours, self._colours, _SLOW_RATE)
        self._contrast += _SLOW_RATE * (seen.contrast - self._contrast)
