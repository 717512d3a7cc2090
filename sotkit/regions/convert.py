"""Between kinds of region. Every adapter converts here, so that all start a tracker alike."""

import math
from typing import Any, TypeAlias

from ..errors import SotkitError
from .box import Box
from .mask import Mask
from .polygon import Polygon

Region: TypeAlias = Box | Polygon | Mask


def as_region(value: Any) -> Region:
    """A region as it is, or the one that x, y, w, h or a polygon's x, y pairs stand for."""
    import numpy as np

    if isinstance(value, Polygon | Mask):
        return value
    try:
        numbers = np.asarray(value, float).ravel().tolist()
    except (TypeError, ValueError, OverflowError):
        numbers = []
    if len(numbers) == 4:
        return Box(*numbers)
    if len(numbers) == 8 and all(map(math.isfinite, numbers)):
        return Polygon(zip(numbers[::2], numbers[1::2], strict=True))
    shown = f"an array of shape {np.shape(value)}" if len(numbers) > 8 else repr(value)
    raise SotkitError(
        f"A region must be four numbers x, y, w, h, a sotkit.Polygon or a sotkit.Mask, not {shown}."
    )


def to_box(region: Region) -> Box:
    return region if isinstance(region, Box) else region.box
