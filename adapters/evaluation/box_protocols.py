"""Benchmarks of one pass with one box. got10k's stock runners run them all.

got10k also scores OTB's and GOT-10k's. LaSOT's and TrackingNet's scores follow their toolkits.
"""

import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

import got10k.trackers
import numpy as np
from got10k.utils.metrics import rect_iou

from sotkit.datasets import Sequence

from ..got10k import Got10kTracker
from ..got10k.toolkit import got10k_scores, one_pass_curves, run_stock
from .scores import SPEED, Curve, Metric, Pass, Scores

_OVERLAPS, _PIXELS, _SHARES = np.linspace(0, 1, 21), np.arange(51.0), np.linspace(0, 0.5, 51)
_AT_20 = 20  # The place of 20 px, and of 0.2 target sizes, among those thresholds.


class _Created(Got10kTracker):
    def __init__(self, tracker: Any, key: str) -> None:
        got10k.trackers.Tracker.__init__(self, key, is_deterministic=True)
        self.tracker = tracker


def box_curves(run: Pass, sequence: Sequence) -> dict[str, Curve]:
    """OTB's curves, and LaSOT's of normalised precision."""
    labels = sequence.labels
    truth = (labels.rows if sequence.as_written else labels.boxes)[max(run.start, labels.start) :]
    boxes = np.vstack([truth[:1], run.boxes[len(labels) - len(truth) + 1 :]])
    success, precision = one_pass_curves(boxes, truth.copy())
    offsets = _distances(boxes, truth, normalised=True)[~np.isnan(truth[:, 0])]
    return {
        "success": Curve(_OVERLAPS, success),
        "precision": Curve(_PIXELS, precision),
        "normalised": Curve(_SHARES, (offsets[:, None] <= _SHARES).mean(axis=0)),
    }


def stacked(curves: list[dict[str, Curve]]) -> dict[str, Curve]:
    return {
        key: Curve(x, np.array([each[key].y for each in curves]))
        for key, (x, _) in curves[0].items()
    }


def _distances(boxes: np.ndarray, truth: np.ndarray, normalised: bool) -> np.ndarray:
    offsets = boxes[:, :2] - truth[:, :2] + (boxes[:, 2:] - truth[:, 2:]) / 2
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.hypot(*(offsets / truth[:, 2:] if normalised else offsets).T)


class OnePass:
    title = "OTB's protocol: one pass"
    metrics = [  # noqa: RUF012
        Metric("success_score", "Success AUC"),
        Metric("precision_score", "Precision"),
        Metric("normalised_precision", "Normalised precision"),
        SPEED,
    ]
    _as_got10k = False

    def run(self, create: Callable[[], Any], key: str, sequence: Sequence, folder: Path) -> None:
        run_stock(_Created(tracker := create(), key), sequence, folder / "results", self._as_got10k)
        (folder / "confidence" / key).mkdir(parents=True)
        np.save(folder / "confidence" / key / f"{sequence.name}.npy", np.array(tracker.verdicts))

    def prepare(self, sequences: list[Sequence], folder: Path) -> None:
        """got10k needs nothing but the results."""

    def score(
        self, key: str, sequences: list[Sequence], folder: Path, given: dict[str, Pass] | None
    ) -> Scores:
        passes = given or {each.name: self._read(key, each.name, folder) for each in sequences}
        curves = [self._curves(passes[each.name], each) for each in sequences]
        rows = {
            sequence.name: self._figures(passes[sequence.name], sequence, own)
            | {SPEED.key: passes[sequence.name].speed}
            for sequence, own in zip(sequences, curves, strict=True)
        }
        weights = np.array([self._weight(each) for each in sequences], float)
        table = {m.key: np.array([row[m.key] for row in rows.values()]) for m in self.metrics}
        overall = {name: float(np.average(each, weights=weights)) for name, each in table.items()}
        parts = np.c_[weights * table[self.metrics[0].key], weights]
        return Scores(overall, rows, passes, stacked(curves), parts)

    def combine(self, parts: np.ndarray) -> np.ndarray:
        return parts[:, 0] / np.maximum(parts[:, 1], 1e-9)

    def _read(self, key: str, name: str, folder: Path) -> Pass:
        files = (
            (f"{name}/{name}_001", f"{name}/{name}_time")
            if self._as_got10k
            else (name, f"times/{name}_time")
        )
        boxes, times = (
            np.loadtxt(folder / "results" / key / f"{f}.txt", delimiter=",") for f in files
        )
        confidence, lost = np.load(folder / "confidence" / key / f"{name}.npy").T
        return Pass(boxes, float(np.mean(1 / times[times > 0])), confidence, lost > 0)

    def _curves(self, run: Pass, sequence: Sequence) -> dict[str, Curve]:
        return box_curves(run, sequence)

    def _figures(self, run: Pass, sequence: Sequence, curves: dict[str, Curve]) -> dict[str, float]:
        return {
            "success_score": float(curves["success"].y.mean()),
            "precision_score": float(curves["precision"].y[_AT_20]),
            "normalised_precision": float(curves["normalised"].y[_AT_20]),
        }

    def _weight(self, sequence: Sequence) -> int:
        return 1


class Lasot(OnePass):
    title = "LaSOT's protocol: one pass, in which frames without the target count as misses"

    def _curves(self, run: Pass, sequence: Sequence) -> dict[str, Curve]:
        truth, boxes = sequence.labels.rows, np.vstack([sequence.labels.rows[:1], run.boxes[1:]])
        valid = np.isfinite(boxes).all(axis=1) & (boxes[:, 2:] > 0).all(axis=1)
        boxes = boxes[np.maximum.accumulate(np.arange(len(boxes)) * valid)]  # The last valid one.
        flags = sequence.per_frame.get("absent.tag")
        shown = np.array(flags[: len(truth)]) == "0" if flags else sequence.labels.visible
        boxes, truth = boxes[shown], truth[shown]
        # A label with a value of 0 or less fails every overlap and passes every distance.
        sound = (truth > 0).all(axis=1)
        passed = {"success": np.where(sound, rect_iou(boxes, truth), -1)[:, None] > _OVERLAPS}
        for key, limits in ("precision", _PIXELS), ("normalised", _SHARES):
            distances = np.where(sound, _distances(boxes, truth, key == "normalised"), -1)
            passed[key] = distances[:, None] <= limits
        axes = zip(passed.items(), (_OVERLAPS, _PIXELS, _SHARES), strict=True)
        return {key: Curve(x, each.sum(axis=0) / len(sequence)) for (key, each), x in axes}


class TrackingNet(OnePass):
    title = "TrackingNet's protocol: one pass on whole pixels, each score an area under its curve"

    def _curves(self, run: Pass, sequence: Sequence) -> dict[str, Curve]:
        truth, boxes = (
            each[sequence.labels.visible].round() for each in (sequence.labels.rows, run.boxes)
        )
        boxes[0] = truth[0]
        curves = {
            "success": Curve(_OVERLAPS, (rect_iou(boxes, truth)[:, None] > _OVERLAPS).mean(0))
        }
        for key, limits in ("precision", 50 * _OVERLAPS), ("normalised", _OVERLAPS / 2):
            distances = _distances(boxes, truth, key == "normalised")
            curves[key] = Curve(limits, (distances[:, None] <= limits).mean(axis=0))
        return curves

    def _figures(self, run: Pass, sequence: Sequence, curves: dict[str, Curve]) -> dict[str, float]:
        areas = (float(np.trapezoid(each.y, _OVERLAPS)) for each in curves.values())
        return dict(zip((each.key for each in self.metrics), areas, strict=False))


class Got10k(OnePass):
    title = "GOT-10k's protocol: one pass, over the frames that show the target"
    metrics = [Metric("ao", "Average overlap"), Metric("sr", "Success rate"), SPEED]  # noqa: RUF012
    _as_got10k = True

    def _figures(self, run: Pass, sequence: Sequence, curves: dict[str, Curve]) -> dict[str, float]:
        shown = np.flatnonzero(sequence.labels.visible)[1:]
        overlaps = rect_iou(run.boxes[shown], sequence.labels.rows[shown], sequence.size)
        scores = got10k_scores(np.nan_to_num(overlaps)) if len(shown) else (0, 0)
        return dict(zip(("ao", "sr"), map(float, scores), strict=True))

    def _weight(self, sequence: Sequence) -> int:
        return int(sequence.labels.visible.sum()) - 1


class Got10kTest(Got10k):
    """A test split's labels are withheld, so the outcome is a zip to submit for each tracker."""

    title = "Only GOT-10k's server can score the test split"
    metrics = []  # noqa: RUF012

    def score(
        self, key: str, sequences: list[Sequence], folder: Path, given: dict[str, Pass] | None
    ) -> Scores:
        results = folder / "results" / key
        shutil.rmtree(results / "times", ignore_errors=True)  # TrackingNet takes boxes alone.
        shutil.make_archive(str(results), "zip", results)
        return Scores({}, {}, {})


class TrackingNetTest(Got10kTest):
    title = "Only TrackingNet's server can score the test split"
    _as_got10k = False


BY_NAME: dict[str, type[OnePass]] = {
    "one-pass": OnePass,
    "lasot": Lasot,
    "trackingnet": TrackingNet,
    "trackingnet-test": TrackingNetTest,
    "got10k": Got10k,
    "got10k-test": Got10kTest,
}
