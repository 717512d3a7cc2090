"""Success AUC and precision under got10k's stock ExperimentOTB, over starts shifted by a pixel."""

import contextlib
import io
import tempfile
from pathlib import Path

import common
import numpy as np
from got10k.datasets import OTB
from got10k.experiments import ExperimentOTB

from sotkit.adapters.got10k import Got10kTracker

SHIFTS = [(0, 0), (1, 0), (0, 1), (-1, 0), (0, -1)]


class Shifted(Got10kTracker):
    shift = (0, 0)

    def init(self, image, box):
        super().init(image, np.add(box, (*self.shift, 0, 0)))


def stock_experiment(data, scratch):
    """The runner downloads any of OTB's folders that is missing, so it is given empty ones."""
    root = scratch / "otb"
    root.mkdir()
    for name in set(OTB._OTB__version_dict[2015]):
        (root / name).symlink_to(data.resolve() / name) if (data / name).exists() else (
            root / name
        ).mkdir()
    return ExperimentOTB(str(root), 2015, str(scratch / "results"), str(scratch / "reports"))


def measure(data, text, starts=1):
    """The stock report for each start."""
    name, options = common.parse_tracker(text)
    tracker, reports = Shifted(name, **options), []
    with tempfile.TemporaryDirectory() as scratch, contextlib.redirect_stdout(io.StringIO()):
        experiment = stock_experiment(data, Path(scratch))
        for number, shift in enumerate(SHIFTS[:starts]):
            tracker.name, tracker.shift = f"start{number}", shift
            experiment.run(tracker)
            reports.append(experiment.report([tracker.name])[tracker.name])
    return reports


def row(data, text, starts):
    overall = [report["overall"] for report in measure(data, text, starts)]
    auc, precision = np.array(
        [[each["success_score"], each["precision_score"]] for each in overall]
    ).T
    return (
        text,
        f"{auc.mean():.3f}",
        f"{precision.mean():.3f}",
        f"{auc.min():.3f} to {auc.max():.3f}",
    )


if __name__ == "__main__":
    parser = common.parser(__doc__, ["kcf", "mfokcf", "moth", "flow2s"])
    parser.add_argument("--starts", type=int, choices=range(1, 6), default=5)
    given = parser.parse_args()
    common.print_table(["Tracker", "Success AUC", "Precision", "AUC over starts"], [])
    for text in given.trackers:
        common.print_row(row(given.data, text, given.starts))
