"""From a mask's tight box to a box as the user draws them."""

import numpy as np

from sotkit import Box, Frame

from ..components.features import ColourHog
from ..components.scale import ScaleFilter
from ..components.translation import background_aware_translation

_TRUST = 0.6  # Share of the first frame's difference that is kept.
_FAINT, _CLEAR, _STRONG = 0.2, 0.45, 0.6  # Peaks of the filter.
_PLACE_SHARE, _SIZE_SHARE = 0.3, 0.5  # The filter's, at a strong peak.
_FIRST_SHAPE_SHARE = 0.15
_STRAYED, _DISPUTED, _AGREED = 0.25, 0.35, 0.5  # Overlaps.
_AGREEMENT_RATE = 0.1


class BoxFit:
    """People leave a margin around a target, or leave out its limbs, and keep to their way."""

    def __init__(self, given: Box, tight: Box) -> None:
        self._zoom = np.divide(given[2:], tight[2:]).clip(0.6, 1.6) ** _TRUST
        self._shift = _TRUST * np.subtract(given.centre, tight.centre) / tight[2:]

    def __call__(self, tight: Box) -> Box:
        centre, size = tight.centre + self._shift * tight[2:], self._zoom * tight[2:]
        return Box.around(*centre.tolist(), *size.tolist())


class SteadyBox:
    """A tight box shrinks behind an occluder, and jumps with every limb. A correlation filter on
    the user's own box does neither, so it steadies the answer while it sees the target."""

    def __init__(self, frame: Frame, given: Box, tight: Box) -> None:
        self._fit, self._box, self._aspect = BoxFit(given, tight), given, given.w / given.h
        self._translation = background_aware_translation(frame, given, ColourHog())
        self._scale, self._agreement = ScaleFilter(frame, given), given.overlap(tight)

    def look(self, frame: Frame) -> None:
        """Call it first on each frame."""
        self._found = self._translation.locate(frame, self._box)

    def objection_to(self, tight: Box) -> Box | None:
        """Where it clearly sees the target, if a mask that it has agreed with is now elsewhere."""
        overlap, agreed = self._found.box.overlap(tight), self._agreement > _AGREED
        self._agreement += _AGREEMENT_RATE * (overlap - self._agreement)
        sure = agreed and self._found.peak.height > _CLEAR
        return self._found.box if sure and overlap < _DISPUTED else None

    def update(self, frame: Frame, tight: Box) -> Box:
        found, peak = self._found, self._found.peak.height
        if found.box.overlap(tight) < _STRAYED:
            found, peak = self._translation.locate(frame, found.box.toward(tight, 1, 0.5)), 0
        self._translation.learn(frame, found, sure=True)
        own = self._scale.update(frame, found.box)
        pull = 0.18 if peak < 0.3 else 0.03
        self._box = own.toward(tight, pull, pull).bounded(*frame.shape[1::-1])
        trust = min(max((peak - _FAINT) / (_STRONG - _FAINT), 0), 1)
        box = self._fit(tight).toward(own, _PLACE_SHARE * trust, _SIZE_SHARE * (0.4 + 0.6 * trust))
        widening = (self._aspect * box.h / box.w) ** (_FIRST_SHAPE_SHARE / 2)
        return Box.around(*box.centre, box.w * widening, box.h / widening)
