"""Whether a mask shows the target, or only a remnant or a likeness of it."""

import math

from .proposal import Proposal

_AREA_RISE, _AREA_FALL, _PRESENCE_RATE = 0.1, 0.015, 0.02


class Visibility:
    """Where targets are boxes, one that is mostly hidden counts as absent. Where they are
    `masks`, any part of it is the target."""

    def __init__(self, masks: bool) -> None:
        self._masks = masks
        self._area = self._presence = 0.0

    def evidence(self, found: Proposal) -> float:
        """Over zero if the target shows."""
        shrinkage = min(math.log(max(found.area, 1) / self._area), 0) if self._area else 0
        usual = self._presence if self._area else found.presence
        # SAM is surer of some targets than of others.
        return found.presence - 0.6 * usual + 2 * shrinkage + 3 * found.overlap - 0.4

    def update(self, found: Proposal) -> float:
        """Learn from this frame's mask. Returns a confidence, over one half if it shows."""
        evidence = self.evidence(found)
        if not self._area:
            self._area, self._presence = found.area, found.presence
        growth = found.area / self._area
        self._area *= growth ** (_AREA_RISE if growth > 1 else _AREA_FALL)
        rate = _PRESENCE_RATE * (1 if evidence > 0 else 0.3)
        self._presence += rate * (found.presence - self._presence)
        confidence = 0.5 + 0.5 * math.tanh(evidence / 4)
        return 0.5 + confidence / 2 if self._masks else confidence
