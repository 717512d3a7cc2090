"""The VOT toolkit's own experiments and analyses, on a workspace made for the purpose."""

import contextlib
import io
import math
from pathlib import Path
from typing import Any

import numpy as np
from cachetools import LRUCache
from vot.analysis import AnalysisProcessor, process_stack_analyses
from vot.tracker import TrackerException
from vot.utilities import ThreadPoolExecutor
from vot.workspace import Workspace

from sotkit import SotkitError

from ..datasets import Sequence
from ..vot.workspace import create_workspace, write_tracker_lists
from .scores import Measure, Scores


class VotRunner:
    measures = [  # noqa: RUF012
        Measure("eao", "EAO"),
        Measure("accuracy", "Accuracy"),
        Measure("failures", "Failures"),
        Measure("speed_fps", "Frames/s"),
    ]

    def run(self, tracker: str, registry: Path | None, sequence: Sequence, folder: Path) -> None:
        workspace = _workspace(folder, [sequence], registry)
        for experiment in workspace.stack:
            for each in experiment.transform(list(workspace.dataset)):
                try:
                    experiment.execute(workspace.registry[tracker], each)
                except TrackerException as error:
                    raise SotkitError(str(error)) from None

    def score(
        self, trackers: list[str], registry: Path | None, sequences: list[Sequence], folder: Path
    ) -> dict[str, Scores]:
        (folder / "sotkit.json").touch()  # The results that are here already are ours.
        workspace = _workspace(folder, sequences, registry)
        chosen = workspace.registry.resolve(*trackers)
        executor = ThreadPoolExecutor(1)
        with (
            executor,
            AnalysisProcessor(executor, LRUCache(1000)),
            contextlib.redirect_stdout(progress := io.StringIO()),
            contextlib.redirect_stderr(progress),
        ):
            analysed = process_stack_analyses(workspace, chosen)
        if analysed is None:
            raise SotkitError(f"The toolkit could not analyse the results in {folder}.")
        averages, eaos, by_sequence = analysed[workspace.stack["supervised"]].values()
        scores = {}
        for row, tracker in enumerate(chosen):
            rows, boxes = {}, {}
            for column, sequence in enumerate(workspace.dataset):
                (trajectory,) = workspace.stack["unsupervised"].gather(tracker, sequence)
                boxes[sequence.name], speed = _read(trajectory)
                accuracy, failures = by_sequence[row, column][:2]
                rows[sequence.name] = {
                    "accuracy": accuracy,
                    "failures": failures,
                    "speed_fps": speed,
                }
            overall = {
                "eao": eaos[row, 0][0],
                "accuracy": averages[row, 0][0],
                "failures": averages[row, 0][1],
                "speed_fps": float(np.mean([each["speed_fps"] for each in rows.values()])),
            }
            scores[tracker.identifier] = Scores(overall, rows, boxes)
        return scores


def _workspace(folder: Path, sequences: list[Sequence], registry: Path | None) -> Any:
    create_workspace(folder, sequences=sequences, registry=registry)
    write_tracker_lists(folder)
    return Workspace.load(str(folder.absolute()))


def _read(trajectory: Any) -> tuple[np.ndarray, float]:
    """A pass's boxes, of which the first is only a marker, and its frames per second."""
    boxes = [(each.x, each.y, each.width, each.height) for each in trajectory.regions()[1:]]
    seconds = sum(trajectory.properties(n)["time"] for n in range(len(trajectory)))
    return np.array([(math.nan,) * 4, *boxes]), len(trajectory) / max(seconds, 1e-9)
