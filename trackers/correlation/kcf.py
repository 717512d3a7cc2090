"""KCF, from Henriques et al., "High-Speed Tracking with Kernelized Correlation Filters"."""

import math
from typing import Literal

import sotkit
from sotkit import Box, Field, Frame, Result

from .compiled import warm_up
from .features import Features, Grey, Hog
from .filter import KernelFilter
from .follower import Follower, Window
from .scale import ScaleFilter

_SETTINGS = {"hog": (Hog, 0.5, 0.02), "grey": (Grey, 0.2, 0.075)}  # Kernel sigma, learning rate.
_PADDING = 1.5
LABEL_SIGMA = 0.1
_HALVE_FROM = 100
_LOST_BELOW = 0.2


class KCF(sotkit.Tracker):
    borrows_frames = True

    class Options(sotkit.Options):
        features: Literal["hog", "grey"] = Field(
            "hog", description="31-channel HOG, or raw grey pixels, which are far less robust."
        )
        kernel: Literal["gaussian", "linear"] = Field(
            "gaussian", description="The linear kernel (DCF) is a little faster and weaker."
        )
        scale: bool = Field(False, description="Follow the target's size with a scale filter.")
        padding: float = Field(
            _PADDING,
            ge=0,
            le=4,
            description="Context around the target; more allows faster motion.",
        )
        learning_rate: float | None = Field(
            None, ge=0, le=1, description="How fast it forgets. Default: 0.02, or 0.075 on grey."
        )

    options: Options

    def __init__(self, options: Options | None = None) -> None:
        super().__init__(options)
        warm_up(self)

    def init(self, frame: Frame, box: Box) -> None:
        options = self.options
        features, sigma, rate = _SETTINGS[options.features]
        self._follower = henriques_follower(
            frame,
            box,
            features(),
            options.padding,
            sigma if options.kernel == "gaussian" else None,
            rate if options.learning_rate is None else options.learning_rate,
            subcell=options.scale,  # A scale filter needs a well-centred patch.
        )
        self._scale = ScaleFilter(frame, box) if options.scale else None
        self._box = box

    def update(self, frame: Frame) -> Result:
        sighting = self._follower.locate(frame, self._box)
        self._follower.learn(frame, sighting)
        self._box = self._scale.update(frame, sighting.box) if self._scale else sighting.box
        return Result(self._box, sighting.peak.height, sighting.peak.height < _LOST_BELOW)


def henriques_follower(
    frame: Frame,
    box: Box,
    features: Features,
    padding: float = _PADDING,
    kernel_sigma: float | None = _SETTINGS["hog"][1],
    rate: float = _SETTINGS["hog"][2],
    subcell: bool = False,
) -> Follower:
    # Henriques halves a large target once. Halving on keeps the cost bounded for any size.
    step = 1
    while math.sqrt(box.w * box.h) / step >= _HALVE_FROM:
        step *= 2
    window = Window.of(box, box.scaled(1 + padding)[2:], step, features.cell)
    label_sigma = LABEL_SIGMA * window.target_side
    return Follower(
        frame,
        box,
        window,
        features,
        lambda fourier, channels: KernelFilter(fourier, label_sigma, kernel_sigma, channels),
        rate,
        subcell,
    )
