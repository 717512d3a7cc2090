"""The stored matching network, with the templates of one target."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from sotkit import Box, Frame, SotkitError

from ..inference import Session
from ..sampling import sample
from .geometry import CHANNELS, POINTS, SIDE, in_crop, template_weights, window_around

FORMAT, FORMAT_NOTE = 1, "sotkit matcher format"
SHIPPED = Path(__file__).with_name("shipped.onnx")


class Answers(NamedTuple):
    """What each cell of a window says: a score, and corners in the crop's pixels."""

    window: Box
    scores: np.ndarray
    corners: np.ndarray
    features: np.ndarray

    def template(self, box: Box) -> np.ndarray:
        return template_weights(in_crop(box, self.window)) @ self.features


class Matcher:
    def __init__(self, file: Path) -> None:
        self._network = _load(file)
        self._templates = np.zeros((2, POINTS**2, CHANNELS), np.float32)

    def start(self, frame: Frame, box: Box) -> None:
        self._templates[:] = self.look(frame, box).template(box)

    def look(self, frame: Frame, around: Box) -> Answers:
        window = window_around(around)
        crop = sample(frame, window, (SIDE, SIDE))
        outputs = self._network(crop[None], self._templates.reshape(1, -1, CHANNELS))
        return Answers(window, *(each[0] for each in outputs))

    def learn(self, answers: Answers, box: Box, rate: float) -> None:
        self._templates[1] += rate * (answers.template(box) - self._templates[1])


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
