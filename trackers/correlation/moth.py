"""moth: MFOKCF's memory and search around a background-aware filter on HOG and colour."""

from typing import Literal

from sotkit import Box, Field, Frame

from .colours import Colours
from .confined import ConfinedFilter
from .features import CentredHog, ColourHog, Features
from .follower import Follower, Sighting, Window
from .mfokcf import MFOKCF, Evidence

_WINDOW_SIDES, _WINDOW_PIXELS = 3.5, 144
_LABEL_SIGMA = 0.08
_FORGETTING = 0.04


class Moth(MFOKCF):
    class Options(MFOKCF.Options):
        search: Literal["moths", "exhaustive", "off"] = Field(
            "exhaustive", description="How the whole frame is searched for a target in doubt."
        )
        colour: bool = Field(True, description="Give the filter brightness and colour beside HOG.")
        histogram: float = Field(
            0.25, ge=0, le=10, description="Weight of a colour histogram beside the filter's 1."
        )

    options: Options

    def init(self, frame: Frame, box: Box) -> None:
        super().init(frame, box)
        self._colours = Colours(frame, box) if self.options.histogram else None

    def _new_features(self) -> Features:
        return ColourHog() if self.options.colour else CentredHog()

    def _new_follower(self, frame: Frame, box: Box) -> Follower:
        window = Window.padded(box, _WINDOW_SIDES, _WINDOW_PIXELS)
        sigma = _LABEL_SIGMA * window.target_side
        return Follower(
            frame,
            box,
            window,
            self._features,
            lambda fourier, _: ConfinedFilter(fourier, window.target, sigma),
            _FORGETTING,
        )

    def _locate(self, frame: Frame, around: Box) -> Sighting:
        if self._colours is None:
            return super()._locate(frame, around)
        by_colour = self._colours.respond(frame, self._follower.window, around)
        return self._follower.locate(frame, around, self.options.histogram * by_colour)

    def _learn(self, frame: Frame, found: Evidence, sure: bool) -> None:
        super()._learn(frame, found, sure)
        if self._colours:
            self._colours.learn(frame, self._box)
