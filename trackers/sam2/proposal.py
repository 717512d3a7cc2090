"""One of SAM's answers for a window, and how it maps onto the frame."""

import functools
import math

import cv2
import numpy as np

from sotkit import Box, Mask

_SMALLEST_PART = 0.1  # Of the largest. Smaller parts are specks on other objects.
_PART_COST = 0.8  # A further part may cost a fifth of the likeness to the expected box.
_ABSENT = np.float32(-10)


class Proposal:
    """A mask as `logits` over `window`, with SAM's estimate of its `overlap` with the truth, and
    its logit of the target's `presence`."""

    def __init__(
        self,
        window: Box,
        features: np.ndarray,
        logits: np.ndarray,
        pointer: np.ndarray,
        overlap: float,
        presence: float,
    ) -> None:
        self.window, self.features, self.pointer = window, features, pointer
        self.overlap, self.presence = overlap, presence
        self._step = window.w / len(logits)
        inside = (logits > 0).view(np.uint8)
        _, parts, sizes, _ = cv2.connectedComponentsWithStats(inside)
        areas = sizes[1:, cv2.CC_STAT_AREA]
        specks = np.r_[False, areas < _SMALLEST_PART * areas.max(initial=0)]
        self.logits = np.where(specks[parts], _ABSENT, logits)
        self.area = float(areas[~specks[1:]].sum()) * self._step**2

    @functools.cached_property
    def box(self) -> Box:
        """To a fraction of a cell. Where there is no mask, it has no size."""
        (x, w), (y, h) = (_span(self.logits.max(axis)) for axis in (0, 1))
        return Box(x * self._step, y * self._step, w * self._step, h * self._step).moved(
            *self.window[:2]
        )

    @property
    def trust(self) -> float:
        """From 0 for a poor predicted overlap to 1 for a good one."""
        return min(max((self.overlap - 0.4) / 0.4, 0), 1)

    def is_cut(self, width: int, height: int) -> bool:
        """Whether it reaches an edge of its window that is not the frame's edge too."""
        window, slack = self.window, 0.02 * self.window.w
        return any(
            (edge > 1 and start < edge + slack)
            or (edge + window.w < limit - 1 and start + span > edge + window.w - slack)
            for edge, start, span, limit in zip(
                window[:2], self.box[:2], self.box[2:], (width, height), strict=True
            )
        )

    def keep_parts_near(self, expected: Box) -> None:
        """A look-alike that comes close often joins the mask as a part of its own."""
        count, parts, sizes, _ = cv2.connectedComponentsWithStats((self.logits > 0).view(np.uint8))
        if count <= 2:
            return
        boxes = [Box(*(row[:4] * self._step).tolist()).moved(*self.window[:2]) for row in sizes[1:]]
        order = sorted(range(count - 1), key=lambda n: math.dist(boxes[n].centre, expected.centre))
        dropped, hull = np.zeros(count, bool), boxes[order[0]]
        for n in order[1:]:
            wider = _hull(hull, boxes[n])
            if _likeness(wider, expected) > _PART_COST * _likeness(hull, expected):
                hull = wider
            else:
                dropped[n + 1] = True
        self._set(np.where(dropped.take(parts.astype(int)), _ABSENT, self.logits))

    def densest(self, expected: Box) -> Box:
        """The place near `expected`, and of its size, that holds most of the mask."""
        size = [max(round(side / self._step), 1) | 1 for side in expected[2:]]
        mass = cv2.blur(self.logits.clip(0, 8), size, borderType=cv2.BORDER_CONSTANT)
        xs, ys = (start + self._centres for start in self.window[:2])
        across, down = (
            np.exp(-0.5 * ((axis - middle) / side) ** 2)
            for axis, middle, side in zip((xs, ys), expected.centre, expected[2:], strict=True)
        )
        row, column = divmod(int((mass * np.outer(down, across)).argmax()), len(mass))
        return Box.around(float(xs[column]), float(ys[row]), *expected[2:])

    @property
    def _centres(self) -> np.ndarray:
        return (np.arange(len(self.logits), dtype=np.float32) + 0.5) * self._step

    def confine(self, box: Box) -> None:
        """Drop what lies outside `box`."""
        across, down = (
            size / 2 - np.abs(start + self._centres - middle)
            for start, middle, size in zip(self.window[:2], box.centre, box[2:], strict=True)
        )
        depth = np.minimum.outer(down, across) * np.float32(-_ABSENT / self._step)
        self._set(np.minimum(self.logits, np.maximum(depth, _ABSENT)))

    def _set(self, logits: np.ndarray) -> None:
        self.logits = logits.astype(np.float32)
        self.area = float((self.logits > 0).sum()) * self._step**2
        self.__dict__.pop("box", None)

    def probabilities(self, side: int) -> np.ndarray:
        return 0.5 + 0.5 * np.tanh(0.5 * cv2.resize(self.logits, (side, side)))

    def mask(self, width: int, height: int) -> Mask:
        """At the resolution of a frame of this size."""
        box, step = self.box, self._step
        left, top = (max(math.floor(start - step), 0) for start in box[:2])
        right = min(math.ceil(box.x + box.w + step), width)
        bottom = min(math.ceil(box.y + box.h + step), height)
        if not self.area or right <= left or bottom <= top:
            return Mask()
        x, y = (left + 0.5 - self.window.x) / step - 0.5, (top + 0.5 - self.window.y) / step - 0.5
        logits = cv2.warpAffine(
            self.logits,
            np.array([[1 / step, 0, x], [0, 1 / step, y]]),
            (right - left, bottom - top),
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE,
        )
        return Mask(logits > 0, left, top)


def _hull(a: Box, b: Box) -> Box:
    x, y = min(a.x, b.x), min(a.y, b.y)
    return Box(x, y, max(a.x + a.w, b.x + b.w) - x, max(a.y + a.h, b.y + b.h) - y)


def _likeness(a: Box, b: Box) -> float:
    """Their overlap if they had one centre."""
    return Box.around(*b.centre, a.w, a.h).overlap(b)


def _span(profile: np.ndarray) -> tuple[float, float]:
    """Start and length between the first and the last crossing of zero."""
    if not len(inside := np.flatnonzero(profile > 0)):
        return len(profile) / 2, 0.0
    first, last = inside[0], inside[-1]
    before = profile[first] / (profile[first] - profile[first - 1]) if first else 0.5
    after = profile[last] / (profile[last] - profile[last + 1]) if last < len(profile) - 1 else 0.5
    return float(first + 0.5 - before), float(last - first + before + after)
