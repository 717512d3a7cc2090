"""An evaluation from start to end: find sequences, run what is missing, score and report."""

import dataclasses
import fnmatch
import math
import os
import shutil
import sys
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from tqdm import tqdm

from sotkit import SotkitError
from sotkit.datasets import Dataset, find_dataset
from sotkit.errors import unknown
from sotkit.files import printable, write_text
from sotkit.registry import registry_file

from ..vot.session import channels_to_ask
from ..vot.state import WorkspaceState
from ..vot.tracker_lists import write_tracker_lists
from .attributes import read_attributes
from .contest import Contest, Imported, import_results
from .jobs import SHIFTS, Failure, Job
from .outputs import summary, write_outputs
from .processes import run_here, run_on_cluster
from .protocols import VOT_PROTOCOLS, choose_protocol
from .scores import Outcome
from .store import Store, default_output
from .variants import Variant, key_of, variants_of

PathLike = str | os.PathLike[str]
_RANDOM_RUNS = 3


def evaluate(
    dataset: PathLike, trackers: Iterable[str] | str = (), **options: Any
) -> dict[str, Any]:
    """Do what `sotkit eval` does, and return what it writes to scores.json.

    The options are those of `run_evaluation`. What could not be evaluated is under "problems".
    """
    return summary(
        run_evaluation(dataset, [trackers] if isinstance(trackers, str) else trackers, **options)
    )


def run_evaluation(
    root: PathLike,
    trackers: Iterable[str],
    *,
    results: Mapping[str, PathLike] | None = None,
    settings: Mapping[str, Any] | None = None,
    sweep: Mapping[str, Iterable[Any]] | None = None,
    sequences: Iterable[str] = (),
    starts: int = 1,
    format: str | None = None,
    protocol: str | None = None,
    attributes: PathLike | None = None,
    output: PathLike | None = None,
    force: bool = False,
    jobs: int = 1,
    dask: str | None = None,
    timeout: float = 60,
    registry: PathLike | None = None,
) -> Outcome:
    if not 1 <= starts <= len(SHIFTS):
        raise SotkitError(f"The number of starts must be 1 to {len(SHIFTS)}.")
    results = {printable(name): Path(path) for name, path in (results or {}).items()}
    variants = variants_of(trackers, registry_file(registry), settings or {}, sweep or {})
    _check_names([*(each.label for each in variants), *results])
    dataset = _chosen_sequences(Path(root), format, list(sequences), need_frames=bool(variants))
    protocol = choose_protocol(dataset, protocol)
    groups = _groups(dataset, attributes)
    work = [
        Job(protocol, variant, sequence, run, SHIFTS[run] if starts > 1 else (0, 0), timeout)
        for variant in variants
        for run in range(_runs(variant, dataset, protocol, starts))
        for sequence in dataset.sequences
    ]
    folder = Path(output) if output else default_output(dataset)
    with tempfile.TemporaryDirectory() as scratch:  # The toolkits trip over brackets in paths.
        contest = Contest(protocol, Path(scratch, "toolkit"))
        imported = import_results(results, dataset, contest, Path(scratch))
        store = Store(folder, dataset.root)
        try:
            with FileLock(folder / "runs/.lock", timeout=0):
                missing = [job for job in work if force or not store.has(job)]
                failures = _run(missing, store, jobs, dask, folder)
                outcome = _score(dataset, work, failures, imported, store, contest)
                scored = {each.name for each in outcome.dataset.sequences}
                outcome.groups = {
                    k: v for k in groups if (v := [s for s in groups[k] if s in scored])
                }
                outcome.reused = len(work) - len(missing)
                _keep(contest.folder, folder / "toolkit", variants)
                outcome.files = sorted((folder / "toolkit").glob("results/*.zip"))
                write_outputs(outcome, folder)
        except Timeout:
            raise SotkitError(f"Another evaluation is writing to {folder}.") from None
    return outcome


def _check_names(names: list[str]) -> None:
    if not names:
        raise SotkitError("Name at least one tracker, or others' results with --results NAME=PATH.")
    keys = [key_of(name).lower() for name in names]
    if clash := next(
        (name for name, key in zip(names, keys, strict=True) if keys.count(key) > 1), None
    ):
        raise SotkitError(f"Two contestants are named {clash}. Give the results another name.")


def _chosen_sequences(
    root: Path, format: str | None, patterns: list[str], need_frames: bool
) -> Dataset:
    def matches(name: str, pattern: str) -> bool:
        name, pattern = name.lower(), pattern.lower()
        return pattern in (name, name.rpartition(".")[0]) or fnmatch.fnmatchcase(name, pattern)

    def wanted(name: str) -> bool:
        return not patterns or any(matches(name, each) for each in patterns)

    dataset = find_dataset(root, format, wanted, need_frames)
    names = [*(each.name for each in dataset.sequences), *dataset.broken]
    for pattern in patterns:
        if not any(matches(name, pattern) for name in names):
            raise unknown("sequence", pattern, dataset.left_out)
    return dataset


def _groups(dataset: Dataset, table: PathLike | None) -> dict[str, list[str]]:
    if table:
        return read_attributes(Path(table), [each.name for each in dataset.sequences])
    attributes = sorted({name for each in dataset.sequences for name in each.attributes})
    return {
        key: [each.name for each in dataset.sequences if key in each.attributes]
        for key in attributes
    }


def _runs(variant: Variant, dataset: Dataset, protocol: str, starts: int) -> int:
    """How often to run a tracker, once it is known to suit the data."""
    tracker = variant.entry.tracker_class()
    for sequence in dataset.sequences:
        given = tuple(sequence.channels)[: None if protocol in VOT_PROTOCOLS else 1]
        try:
            channels_to_ask(tracker.channels, given)
        except SotkitError as error:
            raise SotkitError(f"{variant.label} on {sequence.name}: {error}") from None
    if protocol.endswith("-test"):
        return 1
    return starts if starts > 1 or tracker.deterministic else _RANDOM_RUNS


def _run(
    work: list[Job], store: Store, jobs: int, dask: str | None, folder: Path
) -> dict[Job, str]:
    """Why jobs failed. Each tracker's first traceback is printed, and all are logged."""
    work = sorted(work, key=lambda job: -len(job.sequence))  # No long job is left to run alone.
    finished = run_on_cluster(work, dask) if dask and work else run_here(work, jobs)
    failures, traced = {}, set()
    for job, result in tqdm(finished, total=len(work), unit="run", disable=not work):
        if not isinstance(result, Failure):
            store.put(job, result)
            continue
        failures[job] = result.cause
        if result.trace.strip():
            write_text(log := folder / "logs" / f"{job.key}-{job.sequence.name}.log", result.trace)
            failures[job] += f" (see {log})"
            if job.key not in traced:
                traced.add(job.key)
                tqdm.write(
                    f"{job.variant.label} on {job.sequence.name}:\n{result.trace}", sys.stderr
                )
    return failures


def _score(
    dataset: Dataset,
    work: list[Job],
    failures: dict[Job, str],
    imported: dict[str, Imported | str],
    store: Store,
    contest: Contest,
) -> Outcome:
    """Rank on equal terms: a sequence that none finished is out, then a tracker with a gap."""
    problems = [f"{name}: {why}" for name, why in dataset.broken.items()]
    problems += [f"{name}: {why}" for name, why in imported.items() if isinstance(why, str)]
    failed = {f"{job.variant.label} on {job.sequence.name}: {why}" for job, why in failures.items()}
    problems += sorted(failed)
    usable = {job.sequence for job in work if job not in failures} or set(dataset.sequences)
    unranked = {job.variant.label for job in failures if job.sequence in usable}
    done = [job for job in work if job.sequence in usable and job.variant.label not in unranked]
    others = {name: each for name, each in imported.items() if not isinstance(each, str)}
    if not done and not others:
        raise SotkitError("\n  ".join(["No tracker finished:", *problems]))
    scored = dataclasses.replace(dataset, sequences=[s for s in dataset.sequences if s in usable])
    store.lay_out(done, contest.folder)
    standings = contest.standings(scored.sequences, done, others)
    metrics = contest.benchmark.metrics

    def rank(name: str) -> list[float]:
        figures = (standings[name].scores.overall[each.key] for each in metrics if each.best is max)
        return [-each if math.isfinite(each) else 1 for each in figures]

    ranked = {name: standings[name] for name in sorted(standings, key=rank)}
    return Outcome(scored, contest.benchmark.title, metrics, ranked, {}, problems, [])


def _keep(scratch: Path, folder: Path, variants: list[Variant]) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    scratch.mkdir(exist_ok=True)
    shutil.move(scratch, folder)
    if (state := WorkspaceState(folder)).config_file.exists():  # `vot report` works there.
        state.update(registry=variants[0].registry if variants else None, source=None)
        write_tracker_lists(state)
