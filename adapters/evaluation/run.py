"""An evaluation from start to end: find sequences, run what is missing, score and report."""

import dataclasses
import json
import math
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from tqdm import tqdm

from sotkit import SotkitError
from sotkit.files import write_text
from sotkit.registry import find, registry_file

from ..datasets import Dataset, find_dataset
from .attributes import read_attributes
from .jobs import Job, run_here, run_on_cluster
from .report import attribute_scores, render_report
from .runners import runner_for
from .scores import Outcome
from .store import Store


def evaluate(
    root: Path,
    trackers: Iterable[str],
    layout: str | None = None,
    output: Path | None = None,
    jobs: int = 1,
    dask: str | None = None,
    attributes: Path | None = None,
    registry: Path | None = None,
) -> Outcome:
    registry, names = registry_file(registry), list(dict.fromkeys(trackers))
    for name in names:
        find(name, registry)
    dataset = find_dataset(root, layout)
    everything = [*(sequence.name for sequence in dataset.sequences), *dataset.broken]
    groups = read_attributes(attributes, everything) if attributes else {}
    output = output or Path("evaluation", root.resolve().name)
    store = Store(output)
    try:
        with FileLock(output / "runs/.lock", timeout=0):
            work = [Job(dataset.format, n, registry, s) for n in names for s in dataset.sequences]
            failures = _run([job for job in work if not store.has(job)], store, jobs, dask)
            outcome = _score(dataset, work, failures, store, output / "toolkit")
            _write(outcome, groups, output)
    except Timeout:
        raise SotkitError(f"Another evaluation is writing to {output}.") from None
    return outcome


def _run(work: list[Job], store: Store, jobs: int, dask: str | None) -> dict[tuple[str, str], str]:
    """Why jobs failed, by tracker and sequence."""
    work.sort(key=lambda job: -len(job.sequence.frames))  # No long job is left to run alone.
    finished = run_on_cluster(work, dask) if dask else run_here(work, min(jobs, len(work) or 1))
    failures = {}
    for job, result in tqdm(finished, total=len(work), unit="run", disable=not work):
        if isinstance(result, str):
            failures[job.tracker, job.sequence.name] = result
        else:
            store.put(job, result)
    return failures


def _score(
    dataset: Dataset,
    work: list[Job],
    failures: dict[tuple[str, str], str],
    store: Store,
    folder: Path,
) -> Outcome:
    """Rank on equal terms: a sequence that none finished is out, then a tracker with a gap."""
    problems = [f"{name}: {why}" for name, why in dataset.broken.items()]
    problems += [f"{tracker} on {name}: {why}" for (tracker, name), why in sorted(failures.items())]
    usable = {job.sequence.name for job in work if store.has(job)}
    unranked = {tracker for tracker, name in failures if name in usable}
    if not (done := [j for j in work if j.sequence.name in usable and j.tracker not in unranked]):
        raise SotkitError("\n  ".join(["No tracker finished:", *problems]))
    sequences = [sequence for sequence in dataset.sequences if sequence.name in usable]
    store.lay_out(done, folder)
    runner = runner_for(dataset.format)
    names = list(dict.fromkeys(job.tracker for job in done))
    scores = runner.score(names, done[0].registry, sequences, folder)
    for measure in runner.measures[:1]:
        names.sort(key=lambda name: -_finite(scores[name].overall[measure.key], -1))
    scored = dataclasses.replace(dataset, sequences=sequences)
    submissions = sorted(folder.glob("results/*.zip"))
    return Outcome(scored, runner.measures, {n: scores[n] for n in names}, problems, submissions)


def _write(outcome: Outcome, groups: dict[str, list[str]], output: Path) -> None:
    by_attribute = attribute_scores(outcome, groups)
    summary = {
        "dataset": outcome.dataset.title,
        "trackers": {
            name: {
                "overall": _without_nan(scores.overall),
                "sequences": {each: _without_nan(row) for each, row in scores.sequences.items()},
                "attributes": {each: row[name] for each, row in by_attribute.items()},
            }
            for name, scores in outcome.trackers.items()
        },
        "problems": outcome.problems,
    }
    write_text(output / "scores.json", json.dumps(summary, indent=1) + "\n")
    write_text(output / "report.html", render_report(outcome, by_attribute))
    outcome.files += [output / "scores.json", output / "report.html"]


def _without_nan(figures: dict[str, float]) -> dict[str, float | None]:
    return {key: _finite(value, None) for key, value in figures.items()}


def _finite(value: float, otherwise: Any) -> Any:
    return float(value) if math.isfinite(value) else otherwise
