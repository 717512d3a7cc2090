"""What an evaluation found, in the same shape whichever toolkit scored it."""

import dataclasses
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..datasets import Dataset


class Measure(NamedTuple):
    key: str
    title: str


@dataclasses.dataclass
class Scores:
    """One tracker's. Scores are keyed by `Measure.key`, and the first measure ranks."""

    overall: dict[str, float]
    sequences: dict[str, dict[str, float]]
    boxes: dict[str, np.ndarray]  # Of one pass without resets, by sequence.


@dataclasses.dataclass
class Outcome:
    dataset: Dataset
    measures: list[Measure]
    trackers: dict[str, Scores]  # Best first.
    problems: list[str]
    files: list[Path]
