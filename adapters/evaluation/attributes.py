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
    for number, line in enumerate(read_text(path).splitlines(), 1):
        name, *cells = (cell.strip() for cell in re.split(r"[\t,;]", line.replace('"', "")))
        if not cells and name:
            name, *cells = name.split()
        named = [each for each in sequences if name.lower() in _spellings(each)]
        if not all(cell.lower() in _FLAGS for cell in cells):
            header = header if members else cells
            attributes = " ".join(cells).split()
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
