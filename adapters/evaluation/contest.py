"""Scoring live trackers' runs and others' results side by side."""

from pathlib import Path
from typing import Any, NamedTuple

from sotkit import SotkitError
from sotkit.datasets import Dataset, Sequence

from .imported import copy_vot_results, read_runs, unpacked
from .jobs import Job
from .protocols import VOT_PROTOCOLS, benchmark_for
from .scores import Pass, Standing
from .statistics import add_intervals
from .variants import Variant, key_of


class Imported(NamedTuple):
    source: Path
    runs: list[dict[str, Pass] | None]  # None for results that lie in the toolkit's folder.


class Contest:
    """`folder` gets every result, in the layout of the protocol's toolkit."""

    def __init__(self, protocol: str, folder: Path) -> None:
        self.protocol, self.benchmark, self.folder = protocol, benchmark_for(protocol), folder

    def standings(
        self, sequences: list[Sequence], done: list[Job], imported: dict[str, Imported]
    ) -> dict[str, Standing]:
        self.benchmark.prepare(sequences, self.folder)

        def score(key: str, given: dict[str, Pass] | None = None) -> Any:
            return self.benchmark.score(key, sequences, self.folder, given)

        found = {}
        for order, (label, variant) in enumerate(
            {j.variant.label: j.variant for j in done}.items()
        ):
            keys = dict.fromkeys(job.key for job in done if job.variant is variant)
            found[label] = Standing.of([*map(score, keys)], _described(variant) | {"order": order})
        for name, (source, runs) in imported.items():
            scores = [
                score(key_of(name) + f"_run{n + 1}" * bool(n), run) for n, run in enumerate(runs)
            ]
            found[name] = Standing.of(scores, {"results": source.name})
        if self.benchmark.metrics:
            add_intervals(found, self.benchmark.combine)
        return found


def import_results(
    results: dict[str, Path], dataset: Dataset, contest: Contest, scratch: Path
) -> dict[str, Imported | str]:
    """Each set of results, or why it cannot be ranked."""
    if results and not contest.benchmark.metrics:
        raise SotkitError(f"{contest.benchmark.title}, so others' results cannot be ranked.")
    found: dict[str, Imported | str] = {}
    sequences, protocol = dataset.sequences, contest.protocol
    for name, path in results.items():
        root, target = (
            unpacked(path, scratch / f"zip-{key_of(name)}"),
            contest.folder / "results" / key_of(name),
        )
        try:
            if protocol in VOT_PROTOCOLS and copy_vot_results(
                root, sequences, target, protocol == "short-term"
            ):
                found[name] = Imported(path, [None])
            elif any(len(each.targets) > 1 for each in sequences):
                raise SotkitError("results for several objects must be a VOT workspace's.")
            else:
                found[name] = Imported(
                    path, [*read_runs(name, root, sequences, protocol == "lasot")]
                )
        except SotkitError as error:
            found[name] = str(error)
    return found


def _described(variant: Variant) -> dict[str, Any]:
    """A report gets passed around, and its maker's folders should not."""
    options = dict(variant.entry.options(variant.options))
    options |= {key: value.name for key, value in options.items() if isinstance(value, Path)}
    swept = {name: variant.options[name] for name in variant.swept}
    return {"tracker": variant.tracker, "options": options, "swept": swept}
