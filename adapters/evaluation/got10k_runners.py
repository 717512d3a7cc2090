"""got10k's stock `run` and `report`, on sequences that are already read and cleaned.

The stock constructors only find files, and may download; they are the one part left out.
"""

import contextlib
import io
from pathlib import Path
from typing import Any

import numpy as np
from got10k.experiments import ExperimentGOT10k, ExperimentUAV123

from sotkit import SotkitError
from sotkit.files import read_text
from sotkit.images import read_image

from ..datasets import Sequence
from ..got10k import Got10kTracker
from .scores import Measure, Scores

_SPEED = Measure("speed_fps", "Frames/s")


class _Sequences:
    """What got10k's runners ask of a data set."""

    def __init__(self, sequences: list[Sequence]) -> None:
        self._sequences = {sequence.name: sequence for sequence in sequences}
        self.seq_names = list(self._sequences)
        self.return_meta = False

    def __len__(self) -> int:
        return len(self.seq_names)

    def __getitem__(self, key: int | str) -> tuple:
        sequence = self._sequences[key if isinstance(key, str) else self.seq_names[key]]
        item = (sequence.frames, np.array(sequence.regions, float))
        return (*item, _meta(sequence)) if self.return_meta else item


def _meta(sequence: Sequence) -> dict[str, Any]:
    cover = ~np.isnan(np.array(sequence.regions, float)[:, 0])
    if (file := sequence.folder / "cover.label").exists():
        labels = read_text(file).split()
        if len(labels) != len(cover) or not all(map(str.isdecimal, labels)):
            raise SotkitError(f"{file} must have a whole number for each of {len(cover)} frames.")
        cover = cover * np.array(labels, int)
    return {"cover": cover, "resolution": str(read_image(sequence.frames[0]).shape[1::-1])}


def one_pass_experiment() -> Any:
    """ExperimentOTB, as extended by got10k to leave unlabelled frames out of the scores."""
    return _bare(ExperimentUAV123, nbins_iou=21, nbins_ce=51)


def _bare(stock: type, **settings: Any) -> Any:
    experiment: Any = object.__new__(stock)
    vars(experiment).update(settings, plot_curves=lambda *_: None)  # Our report has the plots.
    return experiment


class OtbRunner:
    measures = [  # noqa: RUF012
        Measure("success_score", "Success AUC"),
        Measure("precision_score", "Precision"),
        _SPEED,
    ]
    _boxes_file = "{0}.txt"

    def _stock(self) -> Any:
        return one_pass_experiment()

    def _experiment(self, sequences: list[Sequence], folder: Path) -> Any:
        experiment = self._stock()
        experiment.dataset = _Sequences(sequences)
        experiment.result_dir = str(folder / "results")
        experiment.report_dir = str(folder / "reports")
        return experiment

    def run(self, tracker: str, registry: Path | None, sequence: Sequence, folder: Path) -> None:
        adapter = Got10kTracker(tracker, registry=registry)
        adapter.name = tracker  # The store tells configurations apart.
        with contextlib.redirect_stdout(io.StringIO()):
            self._experiment([sequence], folder).run(adapter)

    def score(
        self, trackers: list[str], registry: Path | None, sequences: list[Sequence], folder: Path
    ) -> dict[str, Scores]:
        with contextlib.redirect_stdout(io.StringIO()):
            report = self._experiment(sequences, folder).report(trackers)
        return {
            name: Scores(
                self._figures(report[name]["overall"]),
                {each: self._figures(row) for each, row in report[name]["seq_wise"].items()},
                {each.name: self._boxes(folder / "results" / name, each) for each in sequences},
            )
            for name in trackers
        }

    def _figures(self, row: dict[str, Any]) -> dict[str, float]:
        return {measure.key: float(row[measure.key]) for measure in self.measures}

    def _boxes(self, results: Path, sequence: Sequence) -> np.ndarray:
        return np.loadtxt(results / self._boxes_file.format(sequence.name), delimiter=",")


class Got10kRunner(OtbRunner):
    measures = [Measure("ao", "Average overlap"), Measure("sr", "Success rate"), _SPEED]  # noqa: RUF012
    _boxes_file = "{0}/{0}_001.txt"

    def _stock(self) -> Any:
        return _bare(ExperimentGOT10k, subset="val", nbins_iou=101, repetitions=3)

    def run(self, tracker: str, registry: Path | None, sequence: Sequence, folder: Path) -> None:
        _meta(sequence)  # A fault here should cost this sequence, not the whole report.
        super().run(tracker, registry, sequence, folder)


class Got10kTestRunner(Got10kRunner):
    """The test split's labels are withheld, so its report is a zip to submit for each tracker.

    It runs as the validation split does, which spares a two-second notice per sequence.
    """

    measures = []  # noqa: RUF012

    def score(
        self, trackers: list[str], registry: Path | None, sequences: list[Sequence], folder: Path
    ) -> dict[str, Scores]:
        experiment = self._experiment(sequences, folder.absolute())
        experiment.subset = "test"
        with contextlib.redirect_stdout(io.StringIO()):
            experiment.report(trackers)
        return {name: Scores({}, {}, {}) for name in trackers}
