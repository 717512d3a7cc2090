"""A user's table of which sequences have which attributes."""

import re
from pathlib import Path

from sotkit import SotkitError
from sotkit.files import read_text

_FLAGS = {"1": True, "true": True, "yes": True, "x": True}
_FLAGS |= {"0": False, "false": False, "no": False, "": False}


def read_attributes(path: Path, sequences: list[str]) -> dict[str, list[str]]:
    """Each attribute's sequences.

    A row is a sequence's name and then either its attributes, or a 0 or 1 under each attribute
    of a header. `Jogging` stands for `Jogging.1` and `Jogging.2`, and other rows are passed over.
    """
    members: dict[str, list[str]] = {}
    header: list[str] = []
    known: dict[str, list[str]] = {}
    for sequence in sequences:
        for spelling in _spellings(sequence):
            known.setdefault(spelling, []).append(sequence)
    for number, line in enumerate(read_text(path).splitlines(), 1):
        cells = [cell.strip() for cell in re.split(r"[\t,;]", line.replace('"', ""))]
        cells = cells if len(cells) > 1 else line.split() or [""]
        name = cells.pop(next((n for n, cell in enumerate(cells) if cell.lower() in known), 0))
        named = known.get(name.lower(), [])
        if not all(cell.lower() in _FLAGS for cell in cells):
            header = header if members else cells
            # "IV OCC" is two attributes, and "fast motion" is one.
            words = (cell.split() if cell.isupper() else [cell] for cell in filter(None, cells))
            attributes = [word for each in words for word in each]
        elif named and any(cells[len(header) :]):
            raise SotkitError(f"{path}, line {number}: no header names these columns.")
        else:
            flags = (_FLAGS[cell.lower()] for cell in cells)
            attributes = [title for title, flag in zip(header, flags, strict=False) if flag]
        for attribute in attributes if named else ():
            members[attribute] = sorted({*members.get(attribute, ()), *named})
    if not members:
        raise SotkitError(f"{path} gives no attribute for any sequence, such as {sequences[0]}.")
    return dict(sorted(members.items()))


def _spellings(sequence: str) -> set[str]:
    name = sequence.lower()
    return {name, re.sub(r"\.\d+$", "", name), name.replace(".", "-")}
