"""The one interface to the toolkits' runners."""

from pathlib import Path
from typing import Protocol

from ..datasets import Sequence
from .scores import Measure, Scores


class Runner(Protocol):
    measures: list[Measure]

    def run(self, tracker: str, registry: Path | None, sequence: Sequence, folder: Path) -> None:
        """Track one sequence, leaving the toolkit's own result files under `folder`/results."""

    def score(
        self, trackers: list[str], registry: Path | None, sequences: list[Sequence], folder: Path
    ) -> dict[str, Scores]:
        """Have the toolkit score the result files under `folder`/results."""


def runner_for(format: str) -> Runner:
    if format in ("vot", "vid"):
        from .vot_runner import VotRunner

        return VotRunner()
    from .got10k_runners import Got10kRunner, Got10kTestRunner, OtbRunner

    return {"got10k": Got10kRunner, "got10k-test": Got10kTestRunner}.get(format, OtbRunner)()
