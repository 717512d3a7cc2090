"""The stored matching network, with the templates of one target."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from sotkit import Box, Frame, SotkitError
from sotkit.weights import Weights

from .. import RESEARCH_USE
from ..components.patches import bgr_patch
from ..runtime.inference import Session
from ..runtime.turns import pass_turn
from .geometry import CHANNELS, POINTS, SIDE, stretch_for, window_around
from .prediction import Prediction

FORMAT, FORMAT_NOTE = 1, "sotkit matcher format"
SHIPPED = Path(__file__).with_name("shipped.onnx")
WEIGHTS = Weights("matcher", RESEARCH_USE, SHIPPED)
_RECENT_RATE, _LEARN_ABOVE = 0.05, 0.3
_FIT_TRUST = 0.5  # Share of the first box's difference from the network's that is kept.


class Match(NamedTuple):
    box: Box
    score: float
    template: np.ndarray = np.empty(0)  # The features of the box that the tracker settles on.


class Matcher:
    """Keeps two templates: the first frame's and a running mean."""

    def __init__(self, file: Path) -> None:
        self._network = WEIGHTS.at(file).load(_session)
        self._templates = np.zeros((2, POINTS**2, CHANNELS), np.float32)

    def start(self, frame: Frame, box: Box) -> None:
        self._stretch = stretch_for(box)
        self._templates[:] = self.predict(frame, box).template(box)
        # People draw boxes more tightly or loosely than the network does, and keep to their way.
        own, _ = self.predict(frame, box).near(box)
        self._fit = (np.divide(box[2:], own[2:]).clip(0.5, 2) ** _FIT_TRUST).tolist()

    def predict(self, frame: Frame, around: Box) -> Prediction:
        window = window_around(around, self._stretch)
        crop = bgr_patch(frame, window, (SIDE, SIDE))
        pass_turn()
        outputs = self._network(crop[None], self._templates.reshape(1, -1, CHANNELS))
        return Prediction(window, *(each[0] for each in outputs))

    def match(self, prediction: Prediction, near: Box) -> Match:
        box, score = prediction.near(near)
        fitted = Box.around(*box.centre, box.w * self._fit[0], box.h * self._fit[1])
        return Match(fitted, score)

    def likeness(self, match: Match) -> list[float]:
        """Mean cosines with the first template's points, and with the recent one's."""
        return (self._templates.reshape(2, -1) @ match.template.ravel() / POINTS**2).tolist()

    def learn(self, match: Match) -> None:
        if match.score > _LEARN_ABOVE:
            recent = self._templates[1]
            recent += _RECENT_RATE * (match.template - recent)


def _session(weights: Weights) -> Session:
    graph, file = weights.read(), weights.path
    try:
        network = Session(graph, threads=1)
        version = int(network.notes[FORMAT_NOTE])
    except Exception as error:  # ONNX Runtime's errors have no common base.
        raise SotkitError(
            f"{file} is damaged, or is not the output of `sotkit train matching`."
        ) from error
    if version > FORMAT:
        raise SotkitError(f"{file} was written by a newer sotkit; upgrade to open it.")
    return network
