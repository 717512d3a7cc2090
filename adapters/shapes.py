"""Polygons and masks as boxes. Every adapter converts here, so that all start a tracker alike."""

from collections.abc import Sequence

import numpy as np

from sotkit import Box, SotkitError


def to_box(region: Sequence[float] | np.ndarray | str) -> Box:
    """A box for x, y, w, h, for a polygon's x, y pairs, or for VOT's run-length mask text."""
    if isinstance(region, str):
        return _mask_box([int(number) for number in region.lstrip("mask:").split(",")])
    try:
        values = np.asarray(region, float).ravel()
    except (TypeError, ValueError):
        values = np.empty(0)
    if len(values) == 4:
        return Box(*values.tolist())
    if len(values) < 6 or len(values) % 2:
        raise SotkitError(f"{region!r} is neither x, y, w, h nor a polygon.")
    return _polygon_box(values[::2], values[1::2])


def _polygon_box(xs: np.ndarray, ys: np.ndarray) -> Box:
    """The upright box of equal area, as got10k makes it. The enclosing one can be twice as big."""
    area = abs(xs @ np.roll(ys, 1) - ys @ np.roll(xs, 1)) / 2
    w, h = np.ptp(xs), np.ptp(ys)
    shrink = np.sqrt(area / (w * h)) if area else 1.0
    return Box.around(*map(float, (xs.mean(), ys.mean(), shrink * w + 1, shrink * h + 1)))


def _mask_box(numbers: list[int]) -> Box:
    """The tight box of a mask: its own rectangle, then runs of background and target in turn."""
    left, top, width, _, *runs = numbers
    ends = np.cumsum(runs)
    spans = [(ends[n - 1], ends[n] - 1) for n in range(1, len(runs), 2) if runs[n]]
    if not spans or width < 1:
        return Box(left, top, 0, 0)
    rows, columns = np.divmod(spans, width)
    wraps = (rows[:, 0] != rows[:, 1]).any()
    first, last = (0, width - 1) if wraps else (columns.min(), columns.max())
    return Box(*map(float, (left + first, top + rows.min(), last - first + 1, np.ptp(rows) + 1)))
