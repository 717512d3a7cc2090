"""Where trackers fail, and whether they know it."""

import collections
from typing import NamedTuple

import numpy as np

from sotkit.datasets import Sequence

from .scores import Metric, Outcome, Pass

_OFF, _ON = 0.1, 0.5  # Overlaps.
AWARENESS = [
    Metric("lost_when_absent", "Lost when absent"),
    Metric("lost_when_off", f"Lost at an overlap under {_OFF}"),
    Metric("lost_when_on", f"Lost at an overlap over {_ON}", min),
    Metric("confidence_auc", "Confidence AUC"),
]


class Miss(NamedTuple):
    """The longest stretch of frames in which a tracker's box is off a visible target."""

    tracker: str
    sequence: Sequence
    frame: int
    length: int


def awareness(passes: dict[str, Pass], sequences: list[Sequence]) -> dict[str, float]:
    """Shares of frames that are flagged `lost`, and the chance that a frame on the target gets
    more confidence than one that is off it or without it."""
    runs = [(passes[each.name], each) for each in sequences if each.name in passes]
    if not runs or any(run.confidence is None or run.lost is None for run, _ in runs):
        return {}
    rows = [
        np.c_[run.overlaps(each), run.confidence, run.lost][each.labels.start + 1 :]
        for run, each in runs
    ]
    overlaps, confidence, lost = np.concatenate(rows).T
    states = np.isnan(overlaps), overlaps < _OFF, overlaps > _ON
    figures = [lost[state].mean() if state.any() else np.nan for state in states]
    wrong, right = np.sort(confidence[states[0] | states[1]]), confidence[states[2]]
    ranks = [np.searchsorted(wrong, right, side) for side in ("left", "right")]
    figures.append(np.mean(ranks) / len(wrong) if len(wrong) and len(right) else np.nan)
    return {metric.key: float(figure) for metric, figure in zip(AWARENESS, figures, strict=True)}


def worst_misses(outcome: Outcome) -> list[Miss]:
    """By the share of its sequence that each lasts, largest first. At most two to a sequence."""
    misses = []
    for name, standing in outcome.standings.items():
        for sequence in outcome.dataset.sequences:
            if not (run := standing.scores.passes.get(sequence.name)):
                continue
            overlaps = run.overlaps(sequence)
            frames = np.flatnonzero(~np.isnan(overlaps))
            off = overlaps[frames] < _OFF
            starts, ends = (
                np.flatnonzero(np.diff(off, prepend=False, append=False)).reshape(-1, 2).T
            )
            if len(starts):
                n = int((ends - starts).argmax())
                misses.append(
                    Miss(name, sequence, int(frames[starts[n]]), int(ends[n] - starts[n]))
                )
    counts, worst = collections.Counter[Sequence](), []
    for miss in sorted(misses, key=lambda miss: -miss.length / len(miss.sequence)):
        counts[miss.sequence] += 1
        worst += [miss] * (counts[miss.sequence] <= 2)
    return worst
