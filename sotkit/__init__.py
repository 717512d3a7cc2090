"""Single-object visual trackers behind one interface."""

from pydantic import Field

from .errors import SotkitError
from .hooks import hookimpl
from .options import Options
from .regions import Box, Mask, Polygon, Region
from .registry import create, names
from .tracker import Frame, Result, Tracker

__all__ = [
    "Box",
    "Field",
    "Frame",
    "Mask",
    "Options",
    "Polygon",
    "Region",
    "Result",
    "SotkitError",
    "Tracker",
    "create",
    "hookimpl",
    "names",
]
