"""Fit the weights by which trackers judge `lost`, and write them into the package.

It takes training videos, never evaluation sequences, as they are and in scenarios.py's events.
What a tracker learns depends on its verdicts, so run it twice after a change.
"""

import argparse
import collections
from pathlib import Path

import common
import numpy as np
import scenarios
from scipy.optimize import minimize

import sotkit
from sotkit.datasets import training_entries
from sotkit.images import read_image
from sotkit.trackers.components import verdict_weights

TRACKERS = {"APPEARANCE": ("kcf", "flow2s-light"), "FILTER": ("mfokcf",), "MOTH": ("moth",)}
# The weight of the wrong frames. More flags more of them, and more of the right ones too.
WRONG_SHARES = {"APPEARANCE": 0.3, "FILTER": 0.3, "MOTH": 0.26}
PENALTY = 2e-4


def targets(folders):
    """Each target's longest visible start, forth and back up to a scenario's length."""
    for folder in folders:
        for name, read in training_entries(folder.resolve()):
            for labels in (sequence := read()).targets.values():
                count = min([*labels.visible, False].index(False), scenarios.LENGTH)
                if count > 10:
                    frames = [read_image(each) for each in sequence.frames[:count]]
                    order = np.pad(range(count), (0, scenarios.LENGTH - count), "reflect")
                    yield (
                        name,
                        [frames[n] for n in order],
                        [sotkit.Box(*labels.rows[n].tolist()) for n in order],
                    )


def examples(tracker, frames, truths):
    """Cues, their usual values and whether the box was on the target."""
    tracker.init(frames[0], truths[0])
    verdict = tracker.plugin.verdict
    for frame, truth in zip(frames[1:], truths[1:], strict=True):
        usual, overlap = (
            verdict.usual,
            tracker.update(frame).box.overlap(truth or sotkit.Box(0, 0, 0, 0)),
        )
        if truth is not False and not 0.1 <= overlap <= 0.5:
            yield [*verdict.last_cues, *usual, overlap > 0.5]


def fit(rows, wrong_share):
    cues, right = np.c_[np.ones(len(rows)), rows[:, :-1]], rows[:, -1]
    shares = np.where(right, (1 - wrong_share) / right.sum(), wrong_share / (1 - right).sum())

    def loss(weights):
        logits = cues @ weights
        misses = shares @ (np.logaddexp(0, logits) - right * logits)
        return misses + PENALTY * weights[1:] @ weights[1:]

    count = rows.shape[1] // 2  # More of a cue must never speak against the target.
    bounds = [(None, None), *[(0, None)] * count, *[(None, 0)] * count]
    bias, *weights = minimize(loss, np.zeros(len(bounds)), bounds=bounds).x.round(1).tolist()
    return (
        f"VerdictWeights(\n    {bias},\n    {(*weights[:count],)},\n    {(*weights[count:],)},\n)"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="+", help="folders that `sotkit train` takes")
    parser.add_argument("--only", choices=TRACKERS, nargs="+", default=list(TRACKERS))
    given, rows = parser.parse_args(), collections.defaultdict(list)
    trackers = [(key, common.create(name)) for key in given.only for name in TRACKERS[key]]
    for number, (_, case) in enumerate(scenarios.scenarios(targets(given.data), each=False)):
        for key, tracker in trackers:
            if number % len(TRACKERS[key]) == TRACKERS[key].index(tracker.name):
                rows[key] += examples(tracker, *zip(*case, strict=True))
    text = Path(verdict_weights.__file__).read_text()
    for key, own in rows.items():
        before, after = text.split(f"{key} = ")
        _, _, after = after.partition(")\n")
        text = f"{before}{key} = {fit(np.array(own, float), WRONG_SHARES[key])}\n{after}"
    Path(verdict_weights.__file__).write_text(text)


if __name__ == "__main__":
    main()
