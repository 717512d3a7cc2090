"""Where a target is: boxes, polygons and masks, and the text forms that people write."""

from .box import Box
from .convert import Region, as_region, to_box
from .mask import Mask
from .polygon import Polygon
from .text import parse_box, parse_region, read_regions, region_text

__all__ = [
    "Box",
    "Mask",
    "Polygon",
    "Region",
    "as_region",
    "parse_box",
    "parse_region",
    "read_regions",
    "region_text",
    "to_box",
]
