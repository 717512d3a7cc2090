"""Boxes and ground-truth files as people and spreadsheets write them."""

import math
import re
from pathlib import Path

from .box import Box
from .errors import SotkitError
from .files import read_text

#: x, y, w, h; or a polygon's x, y pairs; or a mask in VOT's run-length text, "m10,20,...".
Region = tuple[float, ...] | str

ABSENT = (math.nan,) * 4
_MASK = re.compile(r"m-?\d+(,-?\d+){3,}")
_NO_VALUE = {"nan", "na", "n/a", "#n/a", "null", "none"}
_COLUMNS = (
    {"x", "left", "x1", "xmin"},
    {"y", "top", "y1", "ymin"},
    {"w", "width"},
    {"h", "height"},
)


def parse_box(text: str) -> Box:
    try:
        return Box(*_numbers(_fields(text)))
    except (TypeError, ValueError):
        raise SotkitError(f"A box must be four numbers x,y,w,h, not {text!r}.") from None


def read_regions(path: Path) -> list[Region]:
    """A region for each row. Blank rows, and a title or header above the rows, are passed over."""
    regions: list[Region] = []
    for number, line in enumerate(read_text(path).splitlines(), 1):
        fields = _fields(line)
        try:
            if _MASK.fullmatch(line.strip()):
                regions.append(line.strip())
            elif fields and (regions or not _is_heading(fields)):
                regions.append(_region(fields, regions))
        except ValueError as problem:
            raise SotkitError(f"{path}, line {number}: {problem}: {line[:60]!r}.") from None
    return regions


def _fields(line: str) -> list[str]:
    line = re.sub(r'"([-+]?\d+),(\d+)"', r"\1.\2", line).replace("\N{MINUS SIGN}", "-")
    line = line.strip().strip("()[]").replace('"', "").strip(",; \t")
    # Where something else separates four or more fields, a comma inside one is a decimal comma.
    fields = re.split(r"\s*;\s*|\s+", line)
    if len(fields) >= 4 and not any(field.endswith(",") or field == "," for field in fields):
        return [field.replace(",", ".") for field in fields]
    return re.split(r"\s*[,;]\s*|\s+", line) if line else []


def _numbers(fields: list[str]) -> tuple[float, ...]:
    return tuple(math.nan if field.lower() in _NO_VALUE else float(field) for field in fields)


def _is_heading(fields: list[str]) -> bool:
    numbers = sum(bool(re.fullmatch(r"[-+.\de]+", field)) for field in fields)
    if 2 * numbers > len(fields) or fields[0].lower() in _NO_VALUE:
        return False  # A row with a spoilt value must not pass for a title.
    names = [field.lower().lstrip("#") for field in fields if field != "#"]
    if any(name in column for name in names for column in _COLUMNS):
        in_order = len(names) == 4 and all(n in c for n, c in zip(names, _COLUMNS, strict=True))
        if not in_order and len(names) != 8:
            raise ValueError("the columns must be x, y, w, h, but the header is")
    return True


def _region(fields: list[str], earlier: list[Region]) -> Region:
    try:
        values = _numbers(fields)
    except ValueError:
        raise ValueError("not a row of numbers") from None
    if values == (0,) or not all(map(math.isfinite, values)):  # VOT writes 0 for an absent target.
        if not earlier:
            raise ValueError("the first row must give the target")
        return ABSENT
    if len(values) < 4 or len(values) % 2:
        raise ValueError(f"{len(values)} numbers are neither x, y, w, h nor a polygon")
    return values
