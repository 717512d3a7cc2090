"""Regions as text: one on its own, and ground-truth files."""

import math
import re
from collections.abc import Sequence
from pathlib import Path

from ..errors import SotkitError
from ..files import read_text
from . import numbers
from .box import Box
from .convert import Region
from .headers import Header
from .mask import Mask
from .polygon import Polygon

_MASK = re.compile(r"m(?:ask:)?(-?\d+(?:,-?\d+){3,}),?")
_PLAIN_NUMBER = r"-?\d++(?:\.\d++)?+(?:e[-+]\d\d)?+"
_PLAIN_BOXES = re.compile(r"(?:N,N,N,N\n|N\tN\tN\tN\n|N N N N\n)++".replace("N", _PLAIN_NUMBER))


def parse_box(text: str) -> Box:
    try:
        (row,) = numbers.unpaired([numbers.cells(text)])
        return Box(*(numbers.number(cell, numbers.decimal_mark(row)) for cell in row))
    except (TypeError, ValueError):
        raise SotkitError(f"A box must be four numbers x,y,w,h, not {text!r}.") from None


def parse_region(text: str) -> Region | None:
    """A region as the VOT toolkit and TraX write it. None is their code for no region."""
    try:
        return _mask(text) if text.startswith("m") else _region([*map(float, text.split(","))])
    except ValueError as problem:
        raise SotkitError(f"{text[:60]!r} is no region: {problem}.") from None


def region_text(region: Region) -> str:
    """A row as both toolkits read it."""
    if isinstance(region, Mask):
        return "m" + ",".join(map(str, region.to_runs()))
    values = region if isinstance(region, Box) else (n for point in region.points for n in point)
    return ",".join(map(repr, values))


def read_regions(path: Path) -> list[Region | None]:
    """A region for each row, or None for a row without numbers. A header says what the columns
    hold; blank lines, comments and titles are passed over."""
    return _Table(path, read_text(path)).regions()


def is_plain(text: str) -> bool:
    """Whether every line is four bare numbers, which need no more thought."""
    return bool(_PLAIN_BOXES.fullmatch(text.rstrip() + "\n"))


class _Table:
    def __init__(self, path: Path, text: str) -> None:
        self._path, self._lines = path, text.splitlines()
        self._header: Header | None = None
        self._line = 0
        self._frame: float | None = None

    def regions(self) -> list[Region | None]:
        try:
            rows = self._rows()
            self._line = next(iter(rows), 0)
            cells = numbers.unpaired([row for row in rows.values() if isinstance(row, list)])
            mark = numbers.decimal_mark(cell for row in cells for cell in row)
            split, found = iter(cells), []
            for self._line, row in rows.items():
                found.append(row if isinstance(row, Mask) else self._read(next(split), mark))
        except ValueError as problem:
            where = f"{self._path}, line {self._line + 1}"
            raise SotkitError(f"{where}: {problem}: {self._lines[self._line][:60]!r}.") from None
        return found

    def _rows(self) -> dict[int, list[str] | Mask]:
        rows: dict[int, list[str] | Mask] = {}
        for number, line in enumerate(self._lines):
            self._line = number
            if _MASK.fullmatch(line.strip()):
                rows[self._line] = _mask(line.strip())
            elif not (row := numbers.cells(line)) or (rows and line.lstrip().startswith("# ")):
                continue
            elif rows or not _is_heading(row):
                rows[self._line] = row
            elif (header := Header(row)).names_columns:
                self._header = None if header.is_polygon else header
        return rows

    def _read(self, row: list[str], mark: str | None) -> Region | None:
        header = self._header
        if header is None or len(row) == 1 or not any(row):
            while len(row) > 1 and not row[-1] and any(row):  # A separator may end a row.
                row = row[:-1]
            return _region([numbers.number(cell, mark) for cell in row])
        if len(row) <= max(header.used) or any(row[header.width :]):
            raise ValueError(f"the header names {header.width} columns, and the row has {len(row)}")
        if header.index is not None and numbers.is_number(index := row[header.index]):
            last, self._frame = self._frame, numbers.number(index, mark)
            if last is not None and self._frame != last + 1:
                raise ValueError("every frame needs one row, in order")
        values = [numbers.number(c, mark) if n in header.used else 0 for n, c in enumerate(row)]
        return _region(header.box(values))


def _is_heading(row: list[str]) -> bool:
    words = [cell for cell in row if cell]
    if not words:
        return True  # A spreadsheet's empty row under its title.
    if all(word.lower() in numbers.NO_VALUE for word in words):
        return False
    # A row with a spoilt value must not pass for a title.
    return 2 * sum(map(numbers.is_number, words)) <= len(words)


def _mask(text: str) -> Mask:
    if not (match := _MASK.fullmatch(text)):
        raise ValueError("not a run-length mask")
    return Mask.from_runs([*map(int, match[1].split(","))])


def _region(values: Sequence[float]) -> Region | None:
    # VOT writes 0 for a frame without a label, and 1 for a hidden target.
    if list(values) in ([0], [1]) or all(map(math.isnan, values)):
        return None
    if not all(map(math.isfinite, values)):
        raise ValueError("some of the row's numbers are missing")
    if len(values) < 4 or len(values) % 2:
        raise ValueError(f"{len(values)} numbers are neither x, y, w, h nor a polygon")
    if len(values) == 4:
        return Box(*values)
    return Polygon(zip(values[::2], values[1::2], strict=True))
