"""MFOKCF's adaptive threshold: responses are judged as a share of their running means."""

from collections import deque
from collections.abc import Iterable

import numpy as np

_MEAN_RATE, _EARLY_RATE = 0.01, 0.7
_FIRST_MEAN = 0.8  # Of the second frame's responses, which are nearly the first frame's own.
_RIVAL_DECAY = 0.8
_COLOUR_VETO, _COLOURS_KEPT, _WORSE = 0.06, 0.6, 0.55
_SUDDEN_FALL, _FALLEN_BELOW = 0.6, 0.55
# What a place that the search found must reach: a confidence, a lead over the local answer, and
# a multiple of the best look-alike's match. After a jump, the first is a share of the last ones.
_BARS = (0.6, 0.25, 1.3)
_BARS_AFTER_JUMP = (0.55, 0.12, 0.75)


class Judge:
    """Responses come as the memory's, the filter's and the colours', and then any others."""

    def __init__(self, count: int) -> None:
        self._means = np.empty(0)
        self._recent = deque([np.zeros(count)], maxlen=3)
        self._lessons = 0
        self._rival = 0.0

    def weigh(self, *votes: float) -> None:
        self._votes = np.divide(votes, sum(votes))

    def shares(self, responses: np.ndarray) -> np.ndarray:
        if not self._means.size:
            self._means = _FIRST_MEAN * np.maximum(responses, 0.1)
        return responses / self._means

    def confidence(self, responses: np.ndarray) -> float:
        return float(self._votes @ self.shares(responses))

    def note(self, responses: np.ndarray) -> None:
        """Every frame's final responses, lost or not."""
        self._recent.append(responses)

    def learn(self, responses: np.ndarray) -> None:
        # Early on, an average of what there is beats a slow departure from one frame.
        self._lessons += 1
        rate = max(_MEAN_RATE, _EARLY_RATE / (self._lessons + 3))
        self._means = np.maximum(self._means + rate * (responses - self._means), 0.01)

    def meet_rivals(self, matches: Iterable[float]) -> None:
        """A look-alike that was there beside the target will not be the target come back."""
        self._rival = max([_RIVAL_DECAY * self._rival, *matches])

    def fell_at_once(self, responses: np.ndarray) -> bool:
        """An occluder takes a target by degrees. A jump takes it at once, and leaves it in view."""
        fallen = responses < _SUDDEN_FALL * np.max(self._recent, axis=0)
        return bool(fallen[:2].all()) and self.confidence(responses) < _FALLEN_BELOW

    def may_match(self, match: float) -> bool:
        """Whether a place is worth a look. It will match better once the filter has centred it."""
        return match > 0.5 * self._rival

    def prefers(self, other: np.ndarray, local: np.ndarray) -> bool:
        """Whether the responses at another place are clearly better than the local ones."""
        least, lead, over_rival = _BARS
        if self.fell_at_once(local):
            share, lead, over_rival = _BARS_AFTER_JUMP
            least = min(least, share * max(map(self.confidence, self._recent)))
        # A target that only turned or blurred has kept its colours.
        colours_stayed = self._votes[2] > _COLOUR_VETO and local[2] > _COLOURS_KEPT * self._means[2]
        worse_colours = colours_stayed and other[2] < _WORSE * local[2]
        return bool(
            self.confidence(other) > max(least, self.confidence(local) + lead)
            and other[0] > over_rival * self._rival
            and not worse_colours
        )
