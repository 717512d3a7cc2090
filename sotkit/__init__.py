"""Single-object visual trackers behind one interface."""

from pydantic import Field

from .box import Box
from .errors import SotkitError
from .hooks import hookimpl
from .options import Options
from .registry import create, names
from .tracker import Frame, Result, Tracker

__all__ = [
    "Box",
    "Field",
    "Frame",
    "Options",
    "Result",
    "SotkitError",
    "Tracker",
    "create",
    "hookimpl",
    "names",
]
