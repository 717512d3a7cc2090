"""The stored matching network, with the templates of one target."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from sotkit import Box, Frame, SotkitError

from ..inference import Session
from ..sampling import sample
from .answers import Answers
from .geometry import CHANNELS, POINTS, SIDE, window_around

FORMAT, FORMAT_NOTE = 1, "sotkit matcher format"
SHIPPED = Path(__file__).with_name("shipped.onnx")
_RECENT_RATE, _LEARN_ABOVE = 0.05, 0.3
_FIT_TRUST = 0.5  # One frame tells only roughly.


class Match(NamedTuple):
    box: Box
    score: float
    answers: Answers


class Matcher:
    """Keeps two templates: the first frame's, which no drift can spoil, and a running mean."""

    def __init__(self, file: Path) -> None:
        self._network = _load(file)
        self._templates = np.zeros((2, POINTS**2, CHANNELS), np.float32)

    def start(self, frame: Frame, box: Box) -> None:
        self._templates[:] = self.look(frame, box).template(box)
        # People draw boxes more tightly or loosely than the network does, and keep to their way.
        own, _ = self.look(frame, box).near(box)
        self._fit = (np.divide(box[2:], own[2:]).clip(0.5, 2) ** _FIT_TRUST).tolist()

    def look(self, frame: Frame, around: Box) -> Answers:
        window = window_around(around)
        crop = sample(frame, window, (SIDE, SIDE))
        outputs = self._network(crop[None], self._templates.reshape(1, -1, CHANNELS))
        return Answers(window, *(each[0] for each in outputs))

    def match(self, answers: Answers, near: Box) -> Match:
        box, score = answers.near(near)
        fitted = Box.around(*box.centre, box.w * self._fit[0], box.h * self._fit[1])
        return Match(fitted, score, answers)

    def learn(self, match: Match, box: Box) -> None:
        if match.score > _LEARN_ABOVE:
            recent = self._templates[1]
            recent += _RECENT_RATE * (match.answers.template(box) - recent)


def _load(file: Path) -> Session:
    try:
        graph = file.read_bytes()
    except OSError as error:
        raise SotkitError(f"Cannot read the weights {file}: {error.strerror}.") from None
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
