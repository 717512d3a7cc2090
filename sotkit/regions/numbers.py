"""Rows of numbers as people, spreadsheets and other languages write them."""

import csv
import math
import re
from collections.abc import Iterable

NO_VALUE = {"", "nan", "-nan", "na", "n/a", "#n/a", "null", "none"}
_NUMBER = re.compile(r"[-+]?[\d.,']*\d[.,]?(e[-+]?\d+)?", re.IGNORECASE)
_GROUPED = {mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+") for mark in ".,"}
_GROUPING_SPACE = re.compile(r"(?<=\d)[\xa0\u202f](?=\d{3}\b)")
_PAIR = re.compile(r"[^,\s]+,[^,\s]+")


def cells(line: str) -> list[str]:
    """A row's cells, with empty ones in their places. It may be a list or tuple from Python."""
    line = re.sub(r"[()\[\]]", "", line).replace("\N{MINUS SIGN}", "-").strip(" ")
    line = _GROUPING_SPACE.sub("", line)
    bare = re.sub(r'"[^"]*"', "0", line)
    separator = next((each for each in ";\t" if each in bare.strip()), None)
    words = bare.split()
    spaced = (
        len(words) >= 3 and not re.search(r",\s|\s,|,$", bare) and bare.count(",") <= len(words)
    )
    if separator is None and "," in bare and not spaced:
        separator = ","
    if separator is None:
        return line.split("\t") if "\t" in line and not words else line.replace('"', "").split()
    found = [each.strip() for each in next(csv.reader([line], delimiter=separator))]
    found = [each.strip('"').removesuffix(",") for each in found]
    # Hand-edited files mix separators within a row.
    return [word for each in found for word in (_words(each) or [each])]


def _words(cell: str) -> list[str]:
    words = [word.removesuffix(",") for word in cell.split()]
    return words if len(words) > 1 and all(map(is_number, words)) else []


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def unpaired(rows: list[list[str]]) -> list[list[str]]:
    """Rows such as `10,20 50,20 50,80 10,80` are points. `1,5 2,5 30,0 40,0` has decimal commas."""
    filled = [row for row in rows if len(row) > 1 and all(map(is_number, row))]
    if not filled or not all(_PAIR.fullmatch(cell) for row in filled for cell in row):
        return rows
    split = [[part for cell in row for part in cell.split(",")] for row in rows]
    dotted = any("." in cell for row in filled for cell in row)
    if dotted or len(filled[0]) != 4 or all(map(_is_rectangle, filled)):
        return split
    fractions = [cell.partition(",")[2] for row in filled for cell in row]
    if any(each.startswith("0") and len(each) > 1 for each in fractions):
        return rows  # No coordinate is written 05.
    if max(map(len, fractions)) in (1, *range(5, 20)):
        return rows
    raise ValueError(
        "these may be points, or numbers with decimal commas. Separate all numbers with commas, "
        "and write decimal points"
    )


def _is_rectangle(row: list[str]) -> bool:
    a, b, c, d = (complex(*map(float, cell.split(","))) for cell in row)
    side, diagonal = min(abs(b - a), abs(d - a)), abs(c - a)
    return side > 2 and max(abs(a + c - b - d), abs(diagonal - abs(d - b))) <= 0.1 * side


def decimal_mark(texts: Iterable[str]) -> str | None:
    """The mark that some number proves to be the decimal one, as 1,046 alone does not."""
    marks = set()
    for text in filter(is_number, texts):
        last = text[max(text.rfind("."), text.rfind(","), 0)]
        if last in _GROUPED and not _GROUPED[last].fullmatch(text):
            marks.add(last)
    return marks.pop() if len(marks) == 1 else None


def number(cell: str, mark: str | None) -> float:
    """A cell's value in a file with this decimal `mark`. An empty cell is NaN."""
    if cell.lower() in NO_VALUE:
        return math.nan
    if not is_number(cell):
        raise ValueError("not a row of numbers")
    own = decimal_mark([cell]) or mark
    if own is None and "," in cell:
        raise ValueError(
            f"{cell} may have a thousands separator or a decimal comma. Write it with neither"
        )
    plain = cell.replace("'", "").replace("." if own == "," else ",", "").replace(",", ".")
    try:
        return float(plain)
    except ValueError:
        raise ValueError("not a row of numbers") from None
