"""VOT's protocols: the toolkit's own experiments and analyses, in a workspace made for them."""

import contextlib
import io
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from cachetools import LRUCache
from vot.analysis import AnalysisProcessor, accuracy, longterm, supervised
from vot.region import Rectangle, RegionType, Special, calculate_overlaps
from vot.tracker import Trajectory
from vot.utilities import ThreadPoolExecutor
from vot.workspace import Workspace

from sotkit.datasets import Sequence
from sotkit.files import write_text

from ..vot.sequences import stage_sequences
from ..vot.stacks import local_stack, mended
from ..vot.tracker_lists import LISTS
from .box_protocols import box_curves, stacked
from .scores import SPEED, Curve, Metric, Pass, Scores
from .vot_runtime import InProcess

_OVERLAP = Metric("overlap", "Average overlap")


class _Run:
    """One key's results of one experiment."""

    def __init__(self, workspace: Any, experiment: str, key: str) -> None:
        self.experiment, self.tracker = workspace.stack[experiment], InProcess(key)
        self.sequences = self.experiment.transform(list(workspace.dataset))

    def __bool__(self) -> bool:
        return all(self.experiment.scan(self.tracker, each)[0] for each in self.sequences)

    def analyse(self, analysis: Any) -> list[tuple]:
        """A row for each sequence, or one for them all."""
        executor = ThreadPoolExecutor(1)
        with (
            executor,
            AnalysisProcessor(executor, LRUCache(10_000)),
            contextlib.redirect_stdout(progress := io.StringIO()),
            contextlib.redirect_stderr(progress),
        ):
            return list(analysis.run(self.experiment, [self.tracker], self.sequences))

    def trajectories(self, sequence: Any, *objects: str) -> list[Any]:
        return self.experiment.gather(self.tracker, sequence, objects or None)


class _Vot:
    name: str
    title: str
    metrics: list[Metric]

    def run(self, create: Callable[[], Any], key: str, sequence: Sequence, folder: Path) -> None:
        self.prepare([sequence], folder)
        tracker = InProcess(key, create, self.name == "vots")
        for experiment in self._workspace.stack:
            for each in experiment.transform(list(self._workspace.dataset)):
                experiment.execute(tracker, each)

    def prepare(self, sequences: list[Sequence], folder: Path) -> None:
        several = self.name == "vots"
        stage_sequences(sequences, folder / "sequences", scores_absence=several)
        stack = yaml.safe_dump(local_stack(sequences, self.name), sort_keys=False)
        write_text(folder / "stack.yaml", mended(stack, sequences, several))
        config = {"registry": [f"./{name}" for name in LISTS], "stack": "stack.yaml"}
        write_text(folder / "config.yaml", yaml.safe_dump(config))
        self._workspace = Workspace.load(str(folder))
        if any(each.labels.shapes and not hasattr(each.labels[0], "points") for each in sequences):
            self.title += "; overlaps are with masks where the labels are masks"

    def score(
        self, key: str, sequences: list[Sequence], folder: Path, given: dict[str, Pass] | None
    ) -> Scores:
        run = _Run(self._workspace, "unsupervised", key)
        pairs = list(zip(sequences, run.sequences, strict=True))
        for ours, theirs in pairs if given else ():
            _write(given[ours.name], run.experiment.results(run.tracker, theirs), theirs.name)  # type: ignore[index]
        blank = dict.fromkeys((each.key for each in self.metrics), np.nan)
        scores = Scores(blank, {each.name: {_OVERLAP.key: np.nan} for each in sequences}, {})
        if run:
            for ours, theirs in pairs:
                found = _read(run.trajectories(theirs, next(iter(ours.targets)))[0])
                scores.passes[ours.name] = given[ours.name] if given else found
                scores.sequences[ours.name][SPEED.key] = scores.passes[ours.name].speed
            scores.curves = stacked([box_curves(scores.passes[s.name], s) for s in sequences])
            scores.overall[SPEED.key] = float(np.mean([p.speed for p in scores.passes.values()]))
            self._overlaps(run, scores)
        self._analyse(run, key, scores)
        return scores

    def _overlaps(self, run: _Run, scores: Scores) -> None:
        """The mean over sequences, of every frame after the first that shows the target."""
        each = [row[0] for row in run.analyse(accuracy.SequenceAccuracy(burnin=1))]
        _fill(scores, _OVERLAP.key, each)
        scores.overall[_OVERLAP.key] = float(np.mean(each))

    def _analyse(self, run: _Run, key: str, scores: Scores) -> None:
        raise NotImplementedError


class ShortTerm(_Vot):
    name, title = "short-term", "VOT's short-term protocol: a tracker is reset after each failure"
    metrics = [  # noqa: RUF012
        Metric("eao", "EAO"),
        Metric("accuracy", "Accuracy"),
        Metric("failures", "Failures", min),
        _OVERLAP,
        SPEED,
    ]

    def _analyse(self, run: _Run, key: str, scores: Scores) -> None:
        if not (resets := _Run(self._workspace, "supervised", key)):  # Others' plain results.
            for figure in ("accuracy", "failures"):
                _fill(scores, figure, [np.nan] * len(scores.sequences))
            return
        averages, eao, by_sequence = resets.experiment.analyses
        rows, (average,) = resets.analyse(by_sequence), resets.analyse(averages)
        _fill(scores, "accuracy", [row[0] for row in rows])
        _fill(scores, "failures", [row[1] for row in rows])
        scores.overall |= {"accuracy": average[0], "failures": average[1]}
        scores.overall |= {"eao": resets.analyse(eao)[0][0], "reliability": average[2][0]}
        parts = np.array([_eao_terms(resets, each, eao.high + 1) for each in resets.sequences])
        total, runs = parts.sum(axis=0)
        scores.curves["eao"] = Curve(np.arange(1, eao.high + 1), (total / runs.clip(1))[None, 1:])
        scores.parts = parts[..., eao.low :]

    def combine(self, parts: np.ndarray) -> np.ndarray:
        reached = parts[:, 1] > 0
        return (parts[:, 0] / parts[:, 1].clip(1)).sum(axis=1) / reached.sum(axis=1).clip(1)


def _eao_terms(run: _Run, sequence: Any, length: int) -> np.ndarray:
    """For each length, the sum of the fragments' mean overlaps, and how many fragments count.
    As in the toolkit, a failed fragment goes on with zeros, and one that reaches the end stops."""
    terms = np.zeros((2, length))
    for trajectory in run.trajectories(sequence):
        regions = trajectory.regions()
        overlaps = calculate_overlaps(regions, sequence.groundtruth(), sequence.size)
        failures, starts = supervised.locate_failures_inits(regions)
        for start, end in zip(starts, [*failures, None], strict=False):
            fragment = np.r_[0, overlaps[start:end][1:], np.zeros(0 if end is None else length)][
                :length
            ]
            terms[0, : len(fragment)] += fragment.cumsum() / np.arange(len(fragment)).clip(1)
            terms[1, : len(fragment)] += 1
    return terms


class LongTerm(_Vot):
    name, title = "long-term", "VOT's long-term protocol: one pass, in which absence is scored"
    metrics = [  # noqa: RUF012
        Metric("f_score", "F-score"),
        Metric("precision", "Precision"),
        Metric("recall", "Recall"),
        _OVERLAP,
        SPEED,
    ]

    def _analyse(self, run: _Run, key: str, scores: Scores) -> None:
        (best,) = run.analyse(longterm.PrecisionRecall())
        scores.overall |= dict(zip(("precision", "recall", "f_score"), best, strict=True))
        curves = np.array([row[0] for row in run.analyse(longterm.PrecisionRecallCurves())])
        scores.parts = np.dstack([curves, np.ones(curves.shape[:2])])
        precision, recall = curves.mean(axis=0).T
        scores.curves["long-term"] = Curve(recall, precision[None])

    def combine(self, parts: np.ndarray) -> np.ndarray:
        precision, recall = (parts[..., n] / parts[..., 2] for n in (0, 1))
        return (2 * precision * recall / (precision + recall).clip(1e-9)).max(axis=1)


class Vots(_Vot):
    name, title = "vots", "VOTS's protocol: all objects in one pass, in which absence is scored"
    metrics = [  # noqa: RUF012
        Metric("quality", "Quality"),
        Metric("accuracy", "Accuracy"),
        Metric("robustness", "Robustness"),
        Metric("absence_detection", "Absence detection"),
        SPEED,
    ]

    def _overlaps(self, run: _Run, scores: Scores) -> None:
        each = [row[0] for row in run.analyse(run.experiment.analyses[0].analysis)]
        _fill(scores, "quality", each)
        for row in scores.sequences.values():
            del row[_OVERLAP.key]
        scores.parts = np.c_[each, np.ones(len(each))]

    def _analyse(self, run: _Run, key: str, scores: Scores) -> None:
        (quality,), (ar,), (auxiliary,) = map(run.analyse, run.experiment.analyses)
        figures = (quality[0], ar[0], ar[1], auxiliary[2])
        for metric, figure in zip(self.metrics, figures, strict=False):
            scores.overall[metric.key] = np.nan if figure is None else figure

    def combine(self, parts: np.ndarray) -> np.ndarray:
        return parts[:, 0] / parts[:, 1]


def _fill(scores: Scores, key: str, figures: list[float]) -> None:
    for row, figure in zip(scores.sequences.values(), figures, strict=True):
        row[key] = float(figure)


def _read(trajectory: Any) -> Pass:
    boxes = np.full((len(trajectory), 4), np.nan)
    for n, region in enumerate(trajectory.regions()):
        if not region.is_empty():
            box = region.convert(RegionType.RECTANGLE)
            boxes[n] = box.x, box.y, box.width, box.height
    rows = [trajectory.properties(n) for n in range(len(trajectory))]
    seconds = sum(row.get("time", 0) for row in rows)
    confidence, lost = (
        np.array([row.get(name, first) for row in rows]) if name in rows[-1] else None
        for name, first in (("confidence", 1.0), ("lost", False))
    )
    speed = len(rows) / seconds if seconds else np.nan
    return Pass(boxes, speed, confidence, None if lost is None else lost > 0)


def _write(run: Pass, results: Any, name: str) -> None:
    trajectory = Trajectory(len(run.boxes))
    trajectory.set(0, Special(Trajectory.INITIALIZATION))
    for n, box in enumerate(np.nan_to_num(run.boxes[1:]).tolist(), 1):
        trajectory.set(n, Rectangle(*box), {"confidence": float(box[2] > 0)})
    trajectory.write(results, f"{name}_001")


BY_NAME: dict[str, Any] = {each.name: each for each in (ShortTerm, LongTerm, Vots)}
