"""The interface that every tracker implements."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self, TypeAlias

from . import options as _options
from .regions import Box, Mask, Polygon

if TYPE_CHECKING:
    import numpy

    Frame: TypeAlias = numpy.ndarray
else:
    Frame = Any  # Listing trackers should not wait for NumPy.


class _Fields(NamedTuple):
    box: Box
    confidence: float = 1.0
    lost: bool = False


class Result(_Fields):
    """Where the target is, how sure the tracker is (0 to 1), and whether it has lost it.

    It unpacks as those three. A tracker that segments adds `mask`, which is empty while lost.
    """

    mask: Mask | None = None

    def __new__(
        cls, box: Box, confidence: float = 1.0, lost: bool = False, mask: Mask | None = None
    ) -> Self:
        result = tuple.__new__(cls, (box, confidence, lost))
        result.mask = mask
        return result

    @property
    def polygon(self) -> Polygon | None:
        """The mask's rotated box."""
        return self.mask.polygon if self.mask else None

    def _replace(self, **changes: Any) -> Self:
        fields: dict[str, Any] = self._asdict() | {"mask": self.mask} | changes
        return type(self)(**fields)

    def __eq__(self, other: object) -> bool:
        return super().__eq__(other) is True and self.mask == getattr(other, "mask", None)

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = _Fields.__hash__


class Tracker(ABC):
    """Subclass this to write a tracker; call `sotkit.create` to use one.

    Its methods get a contiguous uint8 BGR array. Slow set-up belongs in `__init__`.
    """

    Options: ClassVar[type[_options.Options]] = _options.Options

    #: Set this if the tracker keeps no frame after a call. It then gets a read-only view of
    #: the caller's frame instead of a copy.
    borrows_frames: ClassVar[bool] = False

    #: Set this, with `borrows_frames`, to read frames only through `components.sampling`. Grey,
    #: BGRA and PIL frames then come as they are.
    samples_frames: ClassVar[bool] = False

    #: How many separate instances can run in parallel threads, and gain from it.
    most_in_parallel: ClassVar[int] = 1

    #: Set this to start from a `Polygon` or a `Mask` as given. Otherwise each becomes a `Box`.
    takes_masks: ClassVar[bool] = False

    #: Set this if every result has a `mask`.
    gives_masks: ClassVar[bool] = False

    #: Of "color", "depth" and "ir". With more than one, a frame is a dictionary by channel.
    channels: ClassVar[tuple[str, ...]] = ("color",)

    #: Clear this if the same input may give other results. Evaluations then repeat their runs.
    deterministic: ClassVar[bool] = True

    def __init__(self, options: Any = None) -> None:
        self.options = self.Options() if options is None else options

    @abstractmethod
    def init(self, frame: Frame, box: Any) -> Any:
        """Start on the target in `box`, forgetting any earlier one. It may return its `Mask`."""

    @abstractmethod
    def update(self, frame: Frame) -> Result:
        """Find the target in the next frame."""

    def correct(self, frame: Frame, box: Any) -> Any:
        """The same target is in `box`. Override this to keep what was learnt of it."""
        return self.init(frame, box)
