"""Pretraining the flow trunk for action recognition, on a folder of videos per class."""

from collections import OrderedDict
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from torch import Tensor, nn
from torch.nn import functional

from sotkit import Box, Frame, SotkitError

from ...components.sampling import sample
from ...training.task import Batch
from ..flow import optical_flow
from ..network import Trunk
from .objective import initialise
from .recipe import Recipe

_VIDEO_SUFFIXES = {".avi", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".webm"}
_HIDDEN = 4096


class Clip(NamedTuple):
    file: Path
    label: int


def find_actions(folders: list[Path]) -> tuple[list[Clip], int]:
    """The clips, and how many classes they fall into."""
    files = sorted(
        file
        for folder in folders
        for file in folder.glob("*/*")
        if file.suffix.lower() in _VIDEO_SUFFIXES and not file.name.startswith(".")
    )
    classes = sorted({file.parent.name for file in files})
    if len(classes) < 2:
        raise SotkitError(f"{folders[0]} needs a folder of videos for each of two or more classes.")
    return [Clip(file, classes.index(file.parent.name)) for file in files], len(classes)


class ActionBatches:
    """One flow per example, from a random square of a random moment."""

    def __init__(self, clips: list[Clip], recipe: Recipe, size: int) -> None:
        self._clips, self._recipe, self._size = clips, recipe, size

    def __getitem__(self, number: int) -> Batch:
        rng = np.random.default_rng([self._recipe.seed, number])
        clips = [self._clips[n] for n in rng.integers(len(self._clips), size=self._size)]
        return {
            "flow": np.stack([self._flow(clip, rng) for clip in clips]),
            "label": np.array([clip.label for clip in clips]),
        }

    def _flow(self, clip: Clip, rng: np.random.Generator) -> np.ndarray:
        frames = _two_frames(clip.file, rng.random())
        height, width = frames[0].shape[:2]
        side = min(height, width) * rng.uniform(0.75, 1)
        square = Box(rng.uniform(0, width - side), rng.uniform(0, height - side), side, side)
        first, second = (sample(frame, square, (self._recipe.side,) * 2) for frame in frames)
        return optical_flow(first, second, self._recipe)


def _two_frames(file: Path, progress: float) -> tuple[Frame, Frame]:
    video = cv2.VideoCapture(str(file.absolute()))
    wanted = int(progress * max(video.get(cv2.CAP_PROP_FRAME_COUNT) - 1, 0))
    for start in (wanted, 0):  # A header may promise more frames than there are.
        video.set(cv2.CAP_PROP_POS_FRAMES, start)
        (_, first), (read, second) = video.read(), video.read()
        if read:
            return first, second
    raise SotkitError(f"Cannot read two frames of {file}.")


class ActionObjective(nn.Module):
    """The flow trunk under CaffeNet's classifier."""

    def __init__(self, recipe: Recipe, classes: int) -> None:
        super().__init__()
        self._weight = recipe.batch if recipe.optimiser == "sgd" else 1
        self.trunk = Trunk("flow", recipe.architecture, batch_norm=False)
        layers: OrderedDict[str, nn.Module] = OrderedDict()
        width = recipe.widths[-1] * recipe.grid**2
        for n in (1, 2):
            layers[f"fc{n}"], width = nn.Linear(width, _HIDDEN), _HIDDEN
            layers[f"relu{n}"], layers[f"dropout{n}"] = nn.ReLU(), nn.Dropout(recipe.dropout)
        layers["classes"] = nn.Linear(width, classes)
        self.classifier = nn.Sequential(layers)
        initialise(self, recipe)

    def forward(self, batch: Mapping[str, Tensor]) -> tuple[Tensor, dict[str, Tensor]]:
        loss = functional.cross_entropy(self.classifier(self.trunk(batch["flow"])), batch["label"])
        return self._weight * loss, {"action": loss}
