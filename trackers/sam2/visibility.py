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

    def confidence(self, found: Proposal) -> float:
        """Over one half if the target shows."""
        if not self._area:
            self._area, self._presence = found.area, found.presence
        growth = math.log(found.area / self._area)
        evidence = found.presence + 2 * min(growth, 0) + 3 * (found.overlap - 0.8)
        evidence -= 1 + 0.6 * (self._presence - 5)  # SAM is surer of some targets than of others.
        self._area *= math.exp(growth * (_AREA_RISE if growth > 0 else _AREA_FALL))
        rate = _PRESENCE_RATE * (1 if evidence > 0 else 0.3)
        self._presence += rate * (found.presence - self._presence)
        confidence = 0.5 + 0.5 * math.tanh(evidence / 4)
        return 0.5 + confidence / 2 if self._masks else confidence
