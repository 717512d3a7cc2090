"""The one interface to the benchmarks' protocols, and choosing the one that fits the labels."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from sotkit import SotkitError
from sotkit.datasets import Dataset, Sequence

from ..vot.stacks import protocol_for
from .scores import Metric, Pass, Scores

VOT_PROTOCOLS = ("short-term", "long-term", "vots")


class Benchmark(Protocol):
    """A run's results lie under `folder`/results/`key`, as the benchmark's toolkit writes them."""

    title: str
    metrics: list[Metric]

    def run(
        self, create: Callable[[], Any], key: str, sequence: Sequence, folder: Path
    ) -> None: ...

    def prepare(self, sequences: list[Sequence], folder: Path) -> None:
        """Called once before scoring."""

    def score(
        self, key: str, sequences: list[Sequence], folder: Path, given: dict[str, Pass] | None
    ) -> Scores:
        """Score what lies in the folder, or else the passes that are `given`."""

    def combine(self, parts: np.ndarray) -> np.ndarray:
        """The ranking figure for each row, which is a sum of rows of `Scores.parts`."""


def choose_protocol(dataset: Dataset, asked: str | None) -> str:
    own, sequences = dataset.layout.protocol, dataset.sequences
    boxes = not any(each.labels.shapes or len(each.targets) > 1 for each in sequences)
    if own == "vot" or (own == "one-pass" and not boxes):
        own = protocol_for(sequences)
    protocol = asked or own
    withheld = [each for each in sequences if any(t.first_only for t in each.targets.values())]
    if withheld and len(withheld) == len(sequences) and protocol in ("got10k", "trackingnet"):
        return f"{protocol}-test"
    if withheld:
        raise SotkitError(
            f"{withheld[0].labels.source} labels only the first frame, which leaves nothing to "
            "score. To make a submission, use `sotkit workspace`, `vot evaluate` and `vot pack`."
        )
    several = next((each for each in sequences if len(each.targets) > 1), None)
    if several and protocol != "vots":
        raise SotkitError(
            f"{several.name} has several objects, which only the protocol vots takes."
        )
    return protocol


def benchmark_for(protocol: str) -> Benchmark:
    if protocol in VOT_PROTOCOLS:
        from . import vot_protocols

        return vot_protocols.BY_NAME[protocol]()
    from . import box_protocols

    if protocol not in box_protocols.BY_NAME:
        known = [*box_protocols.BY_NAME, *VOT_PROTOCOLS]
        raise SotkitError(f"Unknown protocol {protocol!r}. Known: {', '.join(known)}.")
    return box_protocols.BY_NAME[protocol]()
