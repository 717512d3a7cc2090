"""The pixel mask. NumPy and OpenCV load at first use, so that `import sotkit` stays quick."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from ..errors import SotkitError
from .box import Box
from .polygon import Polygon

if TYPE_CHECKING:
    from numpy import ndarray

MAX_SIDE = 16_384


class Mask:
    """A target's pixels. It stores only `patch`, their tight box, which starts at `x`, `y`."""

    __slots__ = ("patch", "x", "y")
    patch: "ndarray"
    x: int
    y: int

    def __init__(self, pixels: Any = ((),), x: int = 0, y: int = 0) -> None:
        """The non-zero `pixels`, whose top-left one lies at `x`, `y`. By default, an empty mask."""
        import cv2
        import numpy as np

        array = np.asarray(pixels)
        array = array[..., 0] if array.shape[2:] == (1,) else array
        if array.ndim != 2 or array.dtype.kind not in "buif":
            raise SotkitError(f"A mask must be rows x columns of numbers, not {array.shape}.")
        if array.dtype.kind == "f" and (array % 1).any():
            raise SotkitError("A mask must be true or false per pixel. Threshold its scores first.")
        inside = np.ascontiguousarray(array, bool)
        left, top, w, h = cv2.boundingRect(inside.view(np.uint8)) if inside.size else (0,) * 4
        self.patch = inside[top : top + h, left : left + w].copy()
        self.patch.flags.writeable = False
        self.x, self.y = (int(x) + left, int(y) + top) if w else (0, 0)

    @classmethod
    def from_array(cls, pixels: Any) -> "Mask":
        """The non-zero pixels of an array of the frame's size."""
        return cls(pixels)

    @classmethod
    def from_polygon(cls, polygon: Polygon, height: int, width: int) -> "Mask":
        import cv2
        import numpy as np

        corners = np.round(polygon.points).clip(-MAX_SIDE, 2 * MAX_SIDE).astype(np.int32)
        return cls(cv2.fillPoly(np.zeros((height, width), np.uint8), [corners], (1,)))

    @classmethod
    def from_runs(cls, numbers: Sequence[int]) -> "Mask":
        """VOT's code: x, y, width, height, then the lengths of background and target in turn."""
        import numpy as np

        x, y, w, h, *runs = numbers
        sized = 0 <= min(w, h) <= max(w, h, abs(x), abs(y)) <= MAX_SIDE
        if not sized or min(runs, default=0) < 0 or sum(runs[: len(runs) // 2 * 2]) > w * h:
            raise ValueError("the mask's runs do not fit its size")
        runs = runs[: len(runs) // 2 * 2]
        runs.append(w * h - sum(runs))
        return cls((np.arange(len(runs)) % 2 == 1).repeat(runs).reshape(h, w), x, y)

    def to_runs(self) -> list[int]:
        import numpy as np

        flat = self.patch.ravel()
        changes = np.flatnonzero(np.diff(flat, prepend=False))
        runs = np.diff(changes, prepend=0, append=flat.size).tolist()
        return [self.x, self.y, *self.patch.shape[::-1], *runs]

    def to_array(self, height: int, width: int) -> "ndarray":
        """A bool array of a frame's size."""
        return self.within(0, 0, width, height)

    def within(self, x: int, y: int, width: int, height: int) -> "ndarray":
        """A bool array of some rectangle of the frame."""
        import numpy as np

        pixels = np.zeros((height, width), bool)
        dx, dy = self.x - x, self.y - y
        shown = self.patch[max(-dy, 0) : max(height - dy, 0), max(-dx, 0) : max(width - dx, 0)]
        pixels[max(dy, 0) :, max(dx, 0) :][: len(shown), : shown.shape[1]] = shown
        return pixels

    def bounded(self, width: int, height: int) -> "Mask":
        """The part that lies in the frame."""
        if min(self.x, self.y, width - self.x - self.box.w, height - self.y - self.box.h) >= 0:
            return self
        x, y = max(self.x, 0), max(self.y, 0)
        inside = self.patch[: max(height - self.y, 0), : max(width - self.x, 0)]
        return Mask(inside[y - self.y :, x - self.x :], x, y)

    @property
    def area(self) -> int:
        return int(self.patch.sum())

    @property
    def box(self) -> Box:
        return Box(*map(float, (self.x, self.y, *self.patch.shape[::-1])))

    @property
    def polygon(self) -> Polygon | None:
        """The smallest rotated box around it, unless it is empty."""
        import cv2

        if not self:
            return None
        outline = cv2.findNonZero(self.patch.view("uint8"))
        return Polygon(cv2.boxPoints(cv2.minAreaRect(outline)) + (self.x, self.y))  # noqa: RUF005

    def overlap(self, other: "Mask") -> float:
        """Intersection over union."""
        shared = int((self.patch & other.within(self.x, self.y, *self.patch.shape[::-1])).sum())
        return shared / (self.area + other.area - shared) if shared else 0.0

    def __bool__(self) -> bool:
        return self.patch.size > 0

    def __eq__(self, other: object) -> bool:
        same_place = isinstance(other, Mask) and self.box == other.box
        return same_place and bool((self.patch == other.patch).all())  # type: ignore[attr-defined]

    def __hash__(self) -> int:
        return hash((self.box, self.patch.tobytes()))

    def __repr__(self) -> str:
        return f"<Mask of {self.area} px in {self.box}>"
