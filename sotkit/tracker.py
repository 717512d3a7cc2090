"""The interface that every tracker implements."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, TypeAlias

from . import options as _options
from .box import Box

if TYPE_CHECKING:
    import numpy

    Frame: TypeAlias = numpy.ndarray
else:
    Frame = Any  # Listing trackers should not wait for NumPy.


class Result(NamedTuple):
    """Where the target is, how sure the tracker is (0 to 1), and whether it has lost it."""

    box: Box
    confidence: float = 1.0
    lost: bool = False


class Tracker(ABC):
    """Subclass this to write a tracker; call `sotkit.create` to use one.

    Both methods get a contiguous uint8 BGR array. Slow set-up belongs in `__init__`.
    """

    Options: ClassVar[type[_options.Options]] = _options.Options

    #: Set this if the tracker keeps no frame after a call. It then gets a read-only view of
    #: the caller's frame instead of a copy.
    borrows_frames: ClassVar[bool] = False

    def __init__(self, options: Any = None) -> None:
        self.options = self.Options() if options is None else options

    @abstractmethod
    def init(self, frame: Frame, box: Box) -> None:
        """Start on the target in `box`, forgetting any earlier one."""

    @abstractmethod
    def update(self, frame: Frame) -> Result:
        """Find the target in the next frame."""
