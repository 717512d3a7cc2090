"""Reading a table of boxes by frame and target: keyframes, or the results of `track`, edited."""

import csv
import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from sotkit import Box, SotkitError
from sotkit.files import read_text
from sotkit.regions import numbers
from sotkit.regions.headers import Header

MOMENT = r"\d+|\d*\.?\d+s|(?:\d+:){1,2}\d+(?:\.\d+)?"
_COLUMNS = {
    "name": "name label object",
    "target": "target id trackid track",
    "frame": "frame frames frameno framenumber frameid frameindex",
    "time": "time times seconds timeseconds timesec t",
    "mask": "mask",
    "lost": "lost",
    "confidence": "confidence",
}
_TRUE, _FALSE = (
    ("true", "1", "yes", "y", "1.0", "wahr", "vrai"),
    ("false", "0", "no", "n", "0.0", "falsch", "faux", ""),
)


class Row(NamedTuple):
    name: str | None
    frame: int | None
    time: float | None
    box: Box | None  # None for `end`, and for empty cells.
    mask: str
    lost: bool
    confidence: float


def parse_moment(text: str) -> dict[str, Any]:
    """A frame's number, or a time such as 1.5s or 2:03.5."""
    if not re.fullmatch(MOMENT, text := text.strip()):
        raise SotkitError(f"{text!r} is neither a frame's number nor a time such as 1.5s or 2:03.")
    if text.isdecimal():
        return {"frame": int(text)}
    parts = reversed(text.removesuffix("s").split(":"))
    return {"time": sum(float(part) * 60**n for n, part in enumerate(parts))}


def read_rows(file: Path) -> Iterator[Row]:
    lines = read_text(file).splitlines()
    number = 0
    try:
        for number, line in enumerate(lines, 1):  # noqa: B007
            if found := _header(line):
                break
        else:
            raise SotkitError(f"{file} needs a header such as name,frame,x,y,w,h.")
        separator, header, columns, width = found
        first, body = number, [_cells(line, separator) for line in lines[number:]]
        numeric = header.used | {columns[key] for key in ("time", "confidence") if key in columns}
        mark = numbers.decimal_mark(
            cell for row in body for n, cell in enumerate(row) if n in numeric
        )
        for number, cells in enumerate(body, first + 1):
            if any(cells) and not cells[0].startswith("# ") and not _header(lines[number - 1]):
                if any(cells[width:]):
                    raise ValueError(f"the header has {width} columns, and this row has more")
                yield _row(cells + [""] * width, header, columns, mark)
    except (ValueError, csv.Error) as problem:
        raise SotkitError(
            f"{file}, line {number}: {problem}: {lines[number - 1][:70]!r}."
        ) from None


def _cells(line: str, separator: str) -> list[str]:
    line = " ".join(line.split()) if separator == " " else line
    return [
        each.strip()
        for each in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    ]


def _header(line: str) -> tuple[str, Header, dict[str, int], int] | None:
    if any(map(numbers.is_number, re.split(r"[,;\t |]", line))):
        return None
    separator = max("\t;,|", key=line.count) if re.search("[\t;,|]", line) else " "
    cells = _cells(line, separator)
    plain = [re.sub("[^a-z]", "", each.lower()) for each in cells]
    columns = {
        key: n
        for key, names in _COLUMNS.items()
        for n, each in enumerate(plain)
        if each in names.split()
    }
    header = Header(cells)
    if not header.names_columns and not ("mask" in columns and len(columns) > 1):
        return None
    if not columns.keys() & {"frame", "time"} and len(cells) > len(header.used) + len(columns):
        raise ValueError("no column is named frame or time")
    return separator, header, columns, len(cells)


def _row(cells: list[str], header: Header, columns: dict[str, int], mark: str | None) -> Row:
    named = {key: cells[columns[key]] if key in columns else "" for key in _COLUMNS}
    frame = time = box = None
    if named["frame"].lower() not in numbers.NO_VALUE:
        if (value := numbers.number(named["frame"], mark)) < 0 or value % 1:
            raise ValueError("a frame's number must be whole, and not negative")
        frame = int(value)
    elif ":" in named["time"] or named["time"].endswith("s"):
        time = parse_moment(named["time"].replace(",", ".").replace(" ", "")).get("time")
    elif named["time"]:
        time = numbers.number(named["time"], mark)
    elif columns.keys() & {"frame", "time"}:
        raise ValueError("the row has neither a frame nor a time")
    given = {cells[n].lower() for n in header.used}
    if not given <= numbers.NO_VALUE | {"end"}:
        box = Box(
            *header.box(
                [numbers.number(c, mark) if n in header.used else 0 for n, c in enumerate(cells)]
            )
        )
        if not all(map(math.isfinite, box)):
            raise ValueError("some of the row's numbers are missing")
    if named["lost"].lower() not in (*_TRUE, *_FALSE):
        raise ValueError("lost must be true or false")
    confidence = numbers.number(named["confidence"] or "1", mark)
    name = re.sub(r"^'(?=[=+@-])", "", named["name"]) or named["target"] or None
    if name is None and columns.keys() & {"name", "target"}:
        raise ValueError("the row names no target")
    return Row(name, frame, time, box, named["mask"], named["lost"].lower() in _TRUE, confidence)
