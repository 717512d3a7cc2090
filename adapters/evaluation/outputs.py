"""The files that an evaluation leaves for people and programs."""

import functools
import importlib.metadata
import json
import math
import platform
import re
import shutil
from pathlib import Path
from typing import Any

import numpy as np

from sotkit.files import printable, replacing, write_text

from . import tables
from .failures import awareness
from .scores import Outcome

PASSES = "toolkit/passes.npz"
_LIBRARIES = ("sotkit", "numpy", "opencv-python", "onnxruntime", "numba", "got10k", "vot-toolkit")


@functools.cache
def machine() -> dict[str, str]:
    details = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.*)", details.read_text()) if details.exists() else None
    found = {"processor": named[1] if named else platform.processor() or platform.machine()}
    installed = {each.name: each.version for each in importlib.metadata.distributions()}
    versions = {name: installed[name] for name in _LIBRARIES if name in installed}
    return found | {"python": platform.python_version()} | versions


def summary(outcome: Outcome) -> dict[str, Any]:
    """As plain data, with None for a figure that does not exist."""
    by_attribute, dataset = outcome.by_attribute(), outcome.dataset
    trackers = {
        name: {
            "overall": each.scores.overall,
            "interval": each.interval,
            "tied_with": each.ties,
            "sequences": each.scores.sequences,
            "attributes": {attribute: row[name] for attribute, row in by_attribute.items()},
            "lost": awareness(each.scores.passes, dataset.sequences),
            "runs": [run.overall for run in each.runs],
            **{key: value for key, value in each.details.items() if key != "order"},
        }
        for name, each in outcome.standings.items()
    }
    described = {"dataset": dataset.title, "root": str(dataset.root), "format": dataset.format}
    described |= {"protocol": outcome.protocol}
    return _plain(
        described | {"trackers": trackers, "problems": outcome.problems, "machine": machine()}
    )


def write_outputs(outcome: Outcome, output: Path) -> None:
    from .figures import write_figures
    from .report import render_report

    write_text(output / "scores.json", json.dumps(summary(outcome), indent=1) + "\n")
    for folder in ("figures", "tables"):  # An earlier run's would pass for this one's.
        shutil.rmtree(output / folder, ignore_errors=True)
    figures, folders = {}, []
    if outcome.metrics:
        _write_passes(outcome, output / PASSES)
        for suffix, form in (
            ("csv", tables.as_csv),
            ("md", tables.as_markdown),
            ("tex", tables.as_latex),
        ):
            write_text(output / f"tables/ranking.{suffix}", form(outcome))
        figures = write_figures(outcome, output / "figures")
        folders = [output / "tables", output / "figures"]
    write_text(output / "report.html", render_report(outcome, figures, machine()))
    outcome.files += [output / "scores.json", output / "report.html", *folders]


def _write_passes(outcome: Outcome, file: Path) -> None:
    """For `sotkit render`: boxes and `lost`, by the contestant's rank and the sequence's name."""
    arrays: dict[str, Any] = {
        f"{rank}/{name}": np.c_[
            run.boxes, np.zeros(len(run.boxes)) if run.lost is None else run.lost
        ].astype("f")
        for rank, each in enumerate(outcome.standings.values())
        for name, run in each.scores.passes.items()
    }
    with replacing(file) as draft, draft.open("wb") as content:
        np.savez(content, **arrays)


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [*map(_plain, value)]
    if isinstance(value, float | np.floating):
        return float(value) if math.isfinite(value) else None
    return value if value is None or isinstance(value, int | str) else printable(str(value))
