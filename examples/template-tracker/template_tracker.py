"""A whole sotkit plugin: normalised cross-correlation with the target's first appearance."""

from typing import Any

import cv2

import sotkit
from sotkit import Box, Frame, Result


class TemplateTracker(sotkit.Tracker):
    """Matches the first frame's patch near the last position"""

    class Options(sotkit.Options):
        reach: int = sotkit.Field(16, ge=1, le=500, description="Fastest motion, px per frame.")

    options: Options

    def init(self, frame: Frame, box: Box) -> None:
        self.box = box
        self.template = self.patch(frame, margin=0)

    def update(self, frame: Frame) -> Result:
        reach = self.options.reach
        scores = cv2.matchTemplate(self.patch(frame, reach), self.template, cv2.TM_CCOEFF_NORMED)
        _, best, _, (x, y) = cv2.minMaxLoc(scores)
        lost = best < 0.5
        if not lost:
            self.box = self.box.moved(x - reach, y - reach)
        return Result(self.box, confidence=best, lost=lost)

    def patch(self, frame: Frame, margin: int) -> Frame:
        size = (round(self.box.w) + 2 * margin, round(self.box.h) + 2 * margin)
        return cv2.getRectSubPix(frame, size, self.box.centre)


@sotkit.hookimpl
def register_trackers(register: Any) -> None:
    register("template", TemplateTracker)
    register("template-wide", TemplateTracker, summary="The same, searching farther", reach=48)
