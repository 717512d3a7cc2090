"""One object's labels. Every spelling of absence ends here."""

import dataclasses
import enum
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from ..errors import SotkitError
from ..files import read_text
from ..regions import Box, Mask, Polygon, Region, read_regions, to_box
from ..regions.text import is_plain


class Missing(enum.Enum):
    ABSENT = "absent"
    UNLABELLED = "unlabelled"


@dataclasses.dataclass(frozen=True, eq=False)
class Labels:
    """For each frame, a region or why there is none."""

    source: Path
    rows: np.ndarray  # Each region's box as written, also where it marks absence. Or NaN.
    visible: np.ndarray
    shapes: dict[int, Polygon | Mask] = dataclasses.field(default_factory=dict)
    first_only: bool = False  # Test splits withhold all later labels.

    @classmethod
    def of(cls, source: Path, regions: Iterable[Region | None]) -> "Labels":
        regions = list(regions)
        rows = np.array([(np.nan,) * 4 if each is None else to_box(each) for each in regions])
        rows = rows.reshape(-1, 4)
        shapes = {n: each for n, each in enumerate(regions) if isinstance(each, Polygon | Mask)}
        visible = rows[:, 2:].min(axis=1) > 0
        visible[[n for n, each in shapes.items() if not each.area]] = False
        return cls(source, rows, visible, shapes)

    @classmethod
    def read(cls, source: Path, boxes_only: bool = True) -> "Labels":
        if is_plain(text := read_text(source)):  # Benchmarks have millions of such rows.
            rows = np.fromstring(text.replace(",", " "), sep=" ").reshape(-1, 4)
            labels = cls(source, rows, rows[:, 2:].min(axis=1) > 0)
        else:
            labels = cls.of(source, read_regions(source))
        shown = [n for n in labels.shapes if labels.visible[n]]
        if boxes_only and shown:
            raise SotkitError(f"{source}, row {shown[0] + 1}: this layout takes only x, y, w, h.")
        corners = [each.points for each in labels.shapes.values() if isinstance(each, Polygon)]
        values = np.concatenate(corners) if corners else labels.rows[labels.visible]
        if values.size and np.abs(values).max() <= 1:
            raise SotkitError(f"{source} has coordinates scaled to 0..1. Write them in pixels.")
        return labels

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, frame: int) -> Region | Missing:
        if self.visible[frame]:
            return self.shapes.get(frame % len(self)) or Box(*self.rows[frame].tolist())
        return Missing.UNLABELLED if self.first_only else Missing.ABSENT

    def __iter__(self) -> Iterator[Region | Missing]:
        return map(self.__getitem__, range(len(self)))

    @property
    def boxes(self) -> np.ndarray:
        """NaN where the object is not seen."""
        return np.where(self.visible[:, None], self.rows, np.nan)

    @property
    def start(self) -> int:
        return int(self.visible.argmax())

    def hidden(self, frames: np.ndarray) -> "Labels":
        """With the frames that `frames` flags marked absent."""
        return dataclasses.replace(self, visible=self.visible & ~frames)

    def within(self, width: int, height: int) -> "Labels":
        start, end = self.rows[:, :2], self.rows[:, :2] + self.rows[:, 2:]
        return self.hidden(((start >= (width, height)) | (end <= 0)).any(axis=1))

    def cut(self, start: int, stop: int) -> "Labels":
        """Past the last row, frames have no label."""
        more = max(stop - len(self), 0)
        rows = np.vstack([self.rows[start:stop], np.full((more, 4), np.nan)])
        visible = np.r_[self.visible[start:stop], np.zeros(more, bool)]
        shapes = {n - start: each for n, each in self.shapes.items() if start <= n < stop}
        return dataclasses.replace(self, rows=rows, visible=visible, shapes=shapes)


def read_flags(file: Path, count: int) -> np.ndarray:
    """Whether each of `count` whole numbers in a file is above zero."""
    words = read_text(file).replace(",", " ").split()
    if len(words) != count or not "".join(words).isdecimal():
        raise SotkitError(f"{file} must have a whole number for each of {count} rows of labels.")
    return np.array(words) != "0"
