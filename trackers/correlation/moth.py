"""moth: MFOKCF's memory and search around a background-aware filter on HOG and colour."""

from pathlib import Path
from typing import Literal

from sotkit import Box, Field, Frame

from ..regression.weights import SHIPPED
from .confined import ConfinedFilter
from .features import CentredHog, ColourHog, Features
from .follower import Follower, Window
from .mfokcf import MFOKCF, Evidence
from .outline import Outline

_WINDOW_SIDES, _WINDOW_PIXELS = 3.5, 144
_LABEL_SIGMA = 0.08
_FORGETTING = 0.04


class Moth(MFOKCF):
    class Options(MFOKCF.Options):
        search: Literal["moths", "exhaustive", "off"] = Field(
            "exhaustive", description="How the whole frame is searched for a target in doubt."
        )
        colour: bool = Field(True, description="Give the filter brightness and colour beside HOG.")
        outline: bool = Field(
            True, description="Let the GOTURN network correct width and height every third frame."
        )
        weights: Path = Field(
            SHIPPED, description="The file that holds that network, goturn-light."
        )

    options: Options

    def __init__(self, options: Options | None = None) -> None:
        options = options or self.Options.parse({})
        self._outline = Outline(options.weights) if options.outline else None
        super().__init__(options)

    def init(self, frame: Frame, box: Box) -> None:
        super().init(frame, box)
        if self._outline:
            self._outline.start(frame, box)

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

    def _learn(self, frame: Frame, found: Evidence, sure: bool) -> None:
        super()._learn(frame, found, sure)
        if self._outline:
            self._box = self._outline.update(frame, self._box)
