"""KCF, from Henriques et al., "High-Speed Tracking with Kernelized Correlation Filters"."""

from typing import Literal

import sotkit
from sotkit import Box, Field, Frame, Result

from .components.appearance import Appearance, thumbnail
from .components.features import Grey, Hog
from .components.scale import ScaleFilter
from .components.translation import TranslationFilter, Window, kernel_filters
from .components.verdict import GONE_BELOW
from .runtime.jit import MOST_IN_PARALLEL, warm_up

_SETTINGS = {"hog": (Hog, 0.5, 0.02), "grey": (Grey, 0.2, 0.075)}  # Kernel sigma, learning rate.


class KCF(sotkit.Tracker):
    borrows_frames = samples_frames = True
    most_in_parallel = MOST_IN_PARALLEL

    class Options(sotkit.Options):
        features: Literal["hog", "grey"] = Field(
            "hog", description="31-channel HOG, or raw grey pixels, which are far less robust."
        )
        kernel: Literal["gaussian", "linear"] = Field(
            "gaussian", description="The linear kernel (DCF) is a little faster and weaker."
        )
        scale: bool = Field(False, description="Follow the target's size with a scale filter.")
        padding: float = Field(
            1.5,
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
        feature_class, sigma, rate = _SETTINGS[options.features]
        features = feature_class()
        self._translation = TranslationFilter(
            frame,
            box,
            Window.henriques(box, options.padding, features.cell),
            features,
            kernel_filters(sigma if options.kernel == "gaussian" else None),
            rate if options.learning_rate is None else options.learning_rate,
            subcell=options.scale,  # A scale filter needs a well-centred patch.
        )
        self._scale = ScaleFilter(frame, box) if options.scale else None
        self._box, self._appearance = box, Appearance(thumbnail(frame, box))
        self.verdict = self._appearance.verdict

    def update(self, frame: Frame) -> Result:
        detection = self._translation.locate(frame, self._box)
        # The filter's own peak stays high on any background that it has learnt.
        confidence = self._appearance.judge(thumbnail(frame, detection.box))
        if confidence > GONE_BELOW:
            self._translation.learn(frame, detection)
            self._box = self._scale.update(frame, detection.box) if self._scale else detection.box
        return Result(self._box, *self.verdict.announce(confidence))
