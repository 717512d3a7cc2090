"""What an evaluation found, in the same shape whichever protocol scored it."""

import dataclasses
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from got10k.utils.metrics import rect_iou

from sotkit.datasets import Dataset, Sequence


class Metric(NamedTuple):
    key: str
    title: str
    best: Callable | None = max


SPEED = Metric("speed_fps", "Frames/s")


class Pass(NamedTuple):
    """One run through a sequence without resets. A box is NaN where the tracker gave none."""

    boxes: np.ndarray
    speed: float = np.nan
    confidence: np.ndarray | None = None
    lost: np.ndarray | None = None
    start: int = 0  # Some published runs leave out the first frames.

    def overlaps(self, sequence: Sequence) -> np.ndarray:
        """With the first target's box. NaN where that is not seen, and on the first frame."""
        labels = sequence.labels
        overlaps = np.nan_to_num(rect_iou(self.boxes.copy(), labels.rows.copy()))
        overlaps[: max(self.start, labels.start) + 1] = np.nan
        return np.where(labels.visible, overlaps, np.nan)


class Curve(NamedTuple):
    """`y` has a row for each sequence, or one for them all."""

    x: np.ndarray
    y: np.ndarray


@dataclasses.dataclass
class Scores:
    """Of one run over all sequences. Figures are keyed by `Metric.key`; the first metric ranks."""

    overall: dict[str, float]
    sequences: dict[str, dict[str, float]]
    passes: dict[str, Pass]
    curves: dict[str, Curve] = dataclasses.field(default_factory=dict)
    #: A row for each sequence. The protocol gets the ranking figure from the sum of any rows.
    parts: np.ndarray | None = None


@dataclasses.dataclass
class Standing:
    """A contestant's mean over its runs."""

    scores: Scores
    runs: list[Scores]
    details: dict[str, Any]
    interval: tuple[float, float] = (np.nan, np.nan)
    ties: list[str] = dataclasses.field(default_factory=list)

    @classmethod
    def of(cls, runs: list[Scores], details: dict[str, Any]) -> "Standing":
        def mean(rows: list[dict[str, float]]) -> dict[str, float]:
            return {key: float(np.mean([row[key] for row in rows])) for key in rows[0]}

        first = runs[0]
        scores = Scores(
            mean([run.overall for run in runs]),
            {name: mean([run.sequences[name] for run in runs]) for name in first.sequences},
            first.passes,
            {
                key: Curve(*(np.mean([run.curves[key][n] for run in runs], axis=0) for n in (0, 1)))
                for key in first.curves
            },
        )
        return cls(scores, runs, details)


@dataclasses.dataclass
class Outcome:
    dataset: Dataset
    protocol: str
    metrics: list[Metric]
    standings: dict[str, Standing]  # Best first.
    groups: dict[str, list[str]]  # Each attribute's sequences.
    problems: list[str]
    files: list[Path]
    reused: int = 0

    @property
    def sequence_metric(self) -> Metric:
        """The leading metric that a single sequence has too."""
        row = next(iter(next(iter(self.standings.values())).scores.sequences.values()))
        return next(metric for metric in self.metrics if metric.key in row)

    def by_attribute(self) -> dict[str, dict[str, float]]:
        """Each contestant's mean over the sequences that have an attribute."""
        return {
            attribute: {
                name: float(
                    np.mean([each.scores.sequences[s][self.sequence_metric.key] for s in members])
                )
                for name, each in self.standings.items()
            }
            for attribute, members in self.groups.items()
            if self.metrics
        }
