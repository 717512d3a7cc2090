"""A user's table of which sequences have which attributes."""

import csv
import re
from pathlib import Path

from sotkit import SotkitError
from sotkit.files import read_text

_YES = re.compile(r"[1\uff11]([.,]0*)?(e\+?0+)?|true|yes|y|x|t|✓|✔", re.IGNORECASE)
_NO = re.compile(r"[0\uff10]([.,]0*)?(e\+?0+)?|false|no|n|f|-|", re.IGNORECASE)
_NUMBER = re.compile(r"[-+]?[\d.,]+")
_LIST_TITLES = ("attributes", "attribute", "tags", "challenges")


def read_attributes(path: Path, sequences: list[str]) -> dict[str, list[str]]:
    """Each attribute's sequences.

    A row is a sequence's name and then either its attributes, or a flag under each attribute of a
    header. `Jogging` stands for `Jogging.1` and `Jogging.2`, and other rows are passed over.
    """
    known: dict[str, list[str]] = {}
    for sequence in sequences:
        for spelling in _spellings(sequence):
            known.setdefault(spelling, []).append(sequence)
    table = _rows(text := read_text(path))
    for line, row in enumerate(text.splitlines(), 1):
        if row.count('"') % 2:
            raise SotkitError(f"{path}, line {line}: a quote is not closed on its line.")
    column = max(
        range(max(map(len, table.values()), default=1)),
        key=lambda n: sum("".join(row[n : n + 1]).lower() in known for row in table.values()),
    )
    names = {line: "".join(row[column : column + 1]).lower() for line, row in table.items()}
    rows = {line: row[:column] + row[column + 1 :] for line, row in table.items()}
    own = {line: row for line, row in rows.items() if names[line] in known}
    listed = {sequence for line in own for sequence in known[names[line]]}
    if missing := [each for each in sequences if each not in listed]:
        raise SotkitError(
            f"{path} has no row for {', '.join(missing[:8])}. Give every sequence one, "
            "with just its name if it has no attributes."
        )
    above = [row for line, row in rows.items() if line < min(own) and any(row)]
    flagged = any(
        _YES.fullmatch(cell) or _NO.fullmatch(cell or "?") for r in own.values() for cell in r
    )
    headers = [row for row in above if not any(cell and _is_flag(cell) for cell in row)]
    lists = any(cell.lower() in _LIST_TITLES for row in headers for cell in row)
    if flagged and not lists:
        found = _from_flags(
            path, max(reversed(headers), key=lambda r: sum(map(bool, r)), default=[]), own
        )
    else:
        found = _from_lists(headers, own)
    members: dict[str, set[str]] = {}
    for line, attributes in found.items():
        for attribute in attributes:
            members.setdefault(attribute, set()).update(known[names[line]])
    if not members:
        raise SotkitError(f"{path} gives no attribute for any sequence, such as {sequences[0]}.")
    return {attribute: sorted(members[attribute]) for attribute in sorted(members)}


def _rows(text: str) -> dict[int, list[str]]:
    lines = {n: line for n, line in enumerate(text.splitlines(), 1) if line.strip(' \t,;"')}
    bare = [re.sub(r'"[^"]*"', "", line) for line in lines.values()]
    mark = next((m for m in "\t;,|" if 2 * sum(m in line for line in bare) >= len(bare)), None)
    if mark is None:
        return {n: line.replace('"', "").replace(",", " ").split() for n, line in lines.items()}
    return {
        n: [
            cell.strip() for cell in next(csv.reader([line], delimiter=mark, skipinitialspace=True))
        ]
        for n, line in lines.items()
    }


def _is_flag(cell: str) -> bool:
    return bool(_YES.fullmatch(cell) or _NO.fullmatch(cell))


def _from_flags(path: Path, header: list[str], rows: dict[int, list[str]]) -> dict[int, list[str]]:
    """A column without any flag, such as a count of frames, is no attribute."""
    found: dict[int, list[str]] = {line: [] for line in rows}
    for n in range(max(map(len, rows.values()))):
        cells = {line: "".join(row[n : n + 1]) for line, row in rows.items()}
        title = "".join(header[n : n + 1])
        counts = all(_NUMBER.fullmatch(c) for c in cells.values()) and not all(
            map(_is_flag, cells.values())
        )
        if not any(cell and _is_flag(cell) for cell in cells.values()) or (
            counts and _is_index(cells)
        ):
            continue
        for line, cell in cells.items():
            if not title:
                raise SotkitError(f"{path}, line {line}: no header names these columns.")
            if not _is_flag(cell):
                raise SotkitError(f"{path}, line {line}: {title} is {cell!r}, not 0 or 1.")
            found[line] += [title] * bool(_YES.fullmatch(cell))
    return found


def _is_index(cells: dict[int, str]) -> bool:
    return len(set(cells.values())) == len(cells) > 2


def _from_lists(headers: list[list[str]], rows: dict[int, list[str]]) -> dict[int, list[str]]:
    titled = [
        (n, row) for row in headers for n, cell in enumerate(row) if cell.lower() in _LIST_TITLES
    ]
    span = slice(None)
    for n, header in titled[-1:]:  # A last column may run on, if its commas are not quoted.
        span = slice(n, n + 1 if any(header[n + 1 :]) else None)
    found = {}
    for line, row in rows.items():
        parts = [part.strip() for cell in row[span] for part in re.split(r"[,;]", cell)]
        # "IV OCC" is two attributes, and "fast motion" is one.
        words = [word for part in parts for word in (part.split() if part.isupper() else [part])]
        found[line] = [each for each in words if each.strip("-") and not _NUMBER.fullmatch(each)]
    return found


def _spellings(sequence: str) -> set[str]:
    name = sequence.lower()
    return {name, re.sub(r"\.\d+$", "", name), name.replace(".", "-"), name.replace(".", "_")}
