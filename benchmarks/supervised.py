"""VOT's supervised experiment on several folders at once, with bootstrap intervals over sequences.

Scores are the toolkit's, recomputed by it for every resample. The results stay in WORKSPACE, where
`vot analysis` gives the same figures.
"""

import argparse
import contextlib
import io
import subprocess
import sys
from pathlib import Path

import common
import numpy as np
import yaml
from cachetools import LRUCache
from vot.analysis import AnalysisProcessor
from vot.utilities import ThreadPoolExecutor
from vot.workspace import Workspace

from sotkit.adapters.vot.sequences import stage_sequences
from sotkit.adapters.vot.stacks import local_stack
from sotkit.adapters.vot.state import WorkspaceState
from sotkit.adapters.vot.tracker_lists import write_tracker_lists
from sotkit.adapters.vot.workspace import create_workspace
from sotkit.datasets import find_dataset
from sotkit.trackers.regression.architecture import NETWORKS

OFFLINE_VOT = Path(__file__).parent.parent / "ci/offline_vot.py"
RESAMPLES = 200


def prepare(folder, roots):
    if not (state := WorkspaceState(folder)).config_file.exists():
        sequences = [each for root in roots for each in find_dataset(root).sequences]
        create_workspace(folder)
        stage_sequences(sequences, state.sequences, scores_absence=False)
        stack = local_stack(sequences, "short-term")
        del stack["experiments"]["unsupervised"]
        stack["experiments"]["supervised"]["analyses"][1].update(low=108, high=371)  # VOT2015's.
        (folder / "stack.yaml").write_text(yaml.safe_dump(stack))
    write_tracker_lists(state)


def resampled_scores(workspace, name):
    """Rows of EAO, accuracy and failures: all sequences first, then each resample."""
    from vot.analysis import supervised

    experiment, tracker = workspace.stack["supervised"], workspace.registry[name]
    _, eao, per_sequence = experiment.analyses
    sequences = list(workspace.dataset)
    executor = ThreadPoolExecutor(1)
    with (
        executor,
        AnalysisProcessor(executor, LRUCache(1000)),
        contextlib.redirect_stdout(io.StringIO()),
    ):
        official = eao.run(experiment, [tracker], sequences)[0, 0][0]
        grid = per_sequence.run(experiment, [tracker], sequences)
    figures = np.array([grid[0, n][:2] for n in range(len(sequences))])
    lengths = np.array([len(sequence) for sequence in sequences])
    fragments = [fragments_of(experiment, tracker, sequence) for sequence in sequences]
    rng, rows = np.random.default_rng(0), []
    for picks in [
        np.arange(len(sequences)),
        *rng.integers(len(sequences), size=(RESAMPLES, len(sequences))),
    ]:
        overlaps, successes = zip(*(each for n in picks for each in fragments[n]), strict=True)
        curve = supervised.compute_eao_curve(overlaps, [1] * len(overlaps), successes)
        rows.append(
            [np.mean(curve[eao.low : eao.high + 1]), *np.average(figures[picks], 0, lengths[picks])]
        )
    assert np.isclose(rows[0][0], official), "the bootstrap must start from the toolkit's own EAO"
    return np.array(rows), figures[:, 1].sum()


def fragments_of(experiment, tracker, sequence):
    """Overlaps from each start to its failure or the end, and whether it reached the end."""
    from vot.analysis.supervised import locate_failures_inits
    from vot.region import calculate_overlaps

    (trajectory,) = experiment.gather(tracker, sequence)
    overlaps = calculate_overlaps(trajectory.regions(), sequence.groundtruth(), sequence.size)
    failures, starts = locate_failures_inits(trajectory.regions())
    ends = [*failures, None][: len(starts)]
    return [(overlaps[start:end], end is None) for start, end in zip(starts, ends, strict=True)]


def interval(values, digits):
    low, high = np.percentile(values[1:], [2.5, 97.5])
    return f"{values[0]:.{digits}f} ({low:.{digits}f} to {high:.{digits}f})"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workspace", type=Path)
    parser.add_argument("data", type=Path, nargs="+")
    parser.add_argument("--trackers", nargs="+", default=NETWORKS)
    parser.add_argument("--against", help="also give each tracker's paired difference in EAO")
    given = parser.parse_args()
    prepare(given.workspace, given.data)
    evaluate = [sys.executable, OFFLINE_VOT, "evaluate", "--workspace", given.workspace]
    subprocess.run([*evaluate, *given.trackers], check=True, stdout=sys.stderr)
    workspace = Workspace.load(str(given.workspace))
    scores = {name: resampled_scores(workspace, name) for name in given.trackers}
    reference = scores[given.against or given.trackers[0]][0][:, 0]
    rows = [
        [
            name,
            interval(each[:, 0], 3),
            interval(each[:, 1], 2),
            interval(each[:, 2], 2),
            f"{total:.0f}",
            interval(each[:, 0] - reference, 3),
        ]
        for name, (each, total) in scores.items()
    ]
    header = ["Tracker", "EAO", "Accuracy", "Failures", "All failures", "EAO difference"]
    common.print_table(header, rows)


if __name__ == "__main__":
    main()
