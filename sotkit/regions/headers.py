"""What a header says that the columns of a table of boxes hold."""

import re
from collections.abc import Sequence

# Each role's names, with {0} for an axis.
_ROLES = {
    "start": "{0} {0}0 {0}1 {0}min min{0} {0}tl tl{0} topleft{0} {0}topleft {0}start start{0}",
    "end": "{0}2 {0}max max{0} {0}br br{0} bottomright{0} {0}bottomright {0}end end{0}",
    "centre": "c{0} {0}c {0}center {0}centre center{0} centre{0} {0}mid mid{0} centroid{0}",
}
_WORDS = {
    "x": {"start": "left xleft", "end": "right xright", "size": "w width"},
    "y": {"start": "top ytop", "end": "bottom ybottom", "size": "h height"},
}
_NAMES = {
    name: (axis, role)
    for axis, words in _WORDS.items()
    for role in (*_ROLES, "size")
    for name in f"{_ROLES.get(role, '').format(axis)} {words.get(role, '')}".split()
}
_INDEX = {"frame", "frames", "frameid", "framenumber", "frameno", "index", "n", "no", ""}


class Header:
    """The columns that a line names, if it is a header. Any other line is a title."""

    def __init__(self, cells: list[str]) -> None:
        names = [_plain(cell) for cell in cells if cell != "#"]
        while names and not names[-1]:
            names.pop()
        if {"x0", "x1", "y0", "y1"} <= set(names) and "x2" not in names:
            names = [{"x1": "x2", "y1": "y2"}.get(name, name) for name in names]
        self.width = len(names)
        self.is_polygon = len(names) >= 6 and all(re.fullmatch(r"[xy]\d+", n) for n in names)
        self._columns = {_NAMES[name]: n for n, name in enumerate(names) if name in _NAMES}
        self.names_columns = len(self._columns) >= max(2, min(len(names) / 2, 3))
        self.index = next((n for n, name in enumerate(names) if name in _INDEX), None)
        named = sum(name in _NAMES for name in names)
        if self.names_columns and not self.is_polygon:
            axes = [sum(axis == each for axis, _ in self._columns) for each in "xy"]
            if min(axes) < 2 or named > len(self._columns):
                raise ValueError("the header must name a position and a size, once for each axis")

    def box(self, values: Sequence[float]) -> list[float]:
        (x, w), (y, h) = (
            _span({role: values[n] for (axis, role), n in self._columns.items() if axis == each})
            for each in "xy"
        )
        return [x, y, w, h]

    @property
    def used(self) -> set[int]:
        return set(self._columns.values())


def _plain(name: str) -> str:
    plain = re.sub(r"[^a-z0-9]", "", name.lower())
    return re.sub(r"^(bbox|box|bb|gt|rect)(?=.)|(?<=.)(px|pixels)$", "", plain)


def _span(given: dict[str, float]) -> tuple[float, float]:
    """Start and length, from any two of start, end, centre and size."""
    shares = {"start": 0.0, "centre": 0.5, "end": 1.0}
    (first, at), *others = ((given[role], n) for role, n in shares.items() if role in given)
    size = given["size"] if "size" in given else (others[-1][0] - first) / (others[-1][1] - at)
    return first - at * size, size
