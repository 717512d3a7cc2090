"""All that relies on private names of got10k, whose version is pinned."""

import contextlib
import io
from pathlib import Path
from typing import Any

import got10k.experiments
import numpy as np
from got10k.utils.metrics import poly_iou

from sotkit import SotkitError
from sotkit.datasets import Sequence
from sotkit.regions import as_region, to_box


class ExperimentVOT(got10k.experiments.ExperimentVOT):
    """got10k's VOT runner, mended for NumPy 2. It reads only VOT's flat layout, and has no EAO."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        np.NaN = np.nan  # type: ignore[attr-defined]  # The runner has no hook for this.
        super().__init__(*args, **kwargs)
        for folder in map(Path, self.dataset.seq_dirs):
            if (folder / "color").is_dir():
                raise SotkitError(
                    f"got10k reads only VOT's flat layout, and {folder} has its frames in color/. "
                    "Use `sotkit eval`, or the VOT toolkit."
                )
        self.dataset._corner2rect = lambda rows: np.array([to_box(as_region(r)) for r in rows])

    def _calc_iou(self, boxes: list, anno: np.ndarray, bound: Any, burnin: bool = False) -> Any:
        # The original stacks arrays and NaNs into a ragged array, which NumPy refuses.
        overlaps = np.full(len(boxes), np.nan)
        for n, box in enumerate(boxes):
            if len(box) > 1:
                overlaps[n] = poly_iou(np.array(box), anno[n], bound).item()
        for n, box in enumerate(boxes):
            if burnin and box == [1]:
                overlaps[n : n + self.burnin] = np.nan
        return overlaps


class _OneSequence(list):
    """What got10k's runners ask of a data set."""

    def __init__(self, sequence: Sequence) -> None:
        super().__init__([(sequence.frames, sequence.labels.rows)])
        self.seq_names = [sequence.name]


def _bare(stock: type, **settings: Any) -> Any:
    """The stock constructors only find files, and may download."""
    experiment: Any = object.__new__(stock)
    vars(experiment).update(settings)
    return experiment


# ExperimentOTB, as got10k extends it to leave frames without a box out of the scores.
_ONE_PASS = _bare(got10k.experiments.ExperimentUAV123, nbins_iou=21, nbins_ce=51)


def run_stock(tracker: Any, sequence: Sequence, results: Path, as_got10k: bool) -> None:
    """GOT-10k's test split runs as its validation does, which spares a two-second notice."""
    stock = got10k.experiments.ExperimentGOT10k if as_got10k else got10k.experiments.ExperimentOTB
    settings = {"dataset": _OneSequence(sequence), "result_dir": str(results)}
    with contextlib.redirect_stdout(io.StringIO()):
        _bare(stock, subset="val", repetitions=1, **settings).run(tracker)


def one_pass_curves(boxes: np.ndarray, truth: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """OTB's success and precision curves, over the frames whose truth is not NaN."""
    return _ONE_PASS._calc_curves(*_ONE_PASS._calc_metrics(boxes, truth))


def got10k_scores(overlaps: np.ndarray) -> tuple[float, float]:
    """Average overlap and success rate."""
    return _bare(got10k.experiments.ExperimentGOT10k)._evaluate(overlaps, [])[:2]
