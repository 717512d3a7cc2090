"""Rows of boxes. Each is written as it comes, so that an interrupted run keeps what it has."""

import csv
import itertools
import json
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TextIO

from sotkit import SotkitError
from sotkit.files import writing

from ..step import COLUMNS, Step
from .claims import Writer, is_own


def table_files(path: Path, targets: int) -> list[Path]:
    """The files that `path` stands for. OTB's text has no target column, so it numbers files."""
    suffix = path.suffix.lower()
    if suffix not in (".csv", ".jsonl", ".txt"):
        raise SotkitError(f"Cannot tell the format of {path}: end it in .csv, .jsonl or .txt.")
    if suffix == ".txt" and targets > 1:
        return [_numbered(path, n) for n in range(1, targets + 1)]
    return [path]


@contextmanager
def table_writer(path: Path | None, targets: int) -> Iterator[Writer]:
    """Without a path, it prints CSV."""
    suffix = path.suffix.lower() if path else ".csv"
    paths = table_files(path, targets) if path else []
    if path and suffix == ".txt":
        _remove_earlier_set(path, paths)
    with ExitStack() as stack:
        files = [stack.enter_context(lines(each)) for each in paths] or [sys.stdout]
        table = csv.writer(files[0], lineterminator="\n")

        def as_csv(step: Step) -> None:
            for *figures, lost, name in map(dict.values, step.rows()):
                # A spreadsheet would run a name that starts like a formula.
                table.writerow([*figures, str(lost).lower(), "'" * (name[:1] in "=+-@") + name])

        def as_jsonl(step: Step) -> None:
            files[0].writelines(json.dumps(row) + "\n" for row in step.rows())

        last = None

        def as_otb(step: Step) -> None:
            """A row for every frame, which is all that numbers them."""
            nonlocal last
            boxes = {
                row["target"]: ",".join(str(row[key]) for key in "xywh") for row in step.rows()
            }
            skipped, last = 0 if last is None else step.number - last - 1, step.number
            for target, file in enumerate(files, 1):
                file.write(f"{_NO_BOX}\n" * skipped + f"{boxes.get(target, _NO_BOX)}\n")

        if suffix == ".csv":
            table.writerow(COLUMNS)
        yield {".csv": as_csv, ".jsonl": as_jsonl, ".txt": as_otb}[suffix]


_NO_BOX = "nan,nan,nan,nan"


@contextmanager
def lines(path: Path) -> Iterator[TextIO]:
    file = path.open("w", buffering=1, encoding="utf-8", errors="replace", newline="")
    try:
        yield file
    finally:
        with writing(path):  # A line that could not be written is tried again here.
            file.close()


def _numbered(path: Path, number: int) -> Path:
    return path.with_suffix(f".{number}{path.suffix}")


def _remove_earlier_set(path: Path, wanted: list[Path]) -> None:
    """An earlier run with more targets left files that would pass for this run's."""
    earlier = list(
        itertools.takewhile(Path.exists, (_numbered(path, n) for n in itertools.count(1)))
    )
    dates = [each.stat().st_mtime for each in earlier]
    if earlier[1:] and max(dates) - min(dates) < 0.25 and all(map(is_own, earlier)):
        for file in set(earlier) - set(wanted):
            file.unlink()
