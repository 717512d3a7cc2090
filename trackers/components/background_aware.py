"""A filter no larger than the target that learns from a wide window, as in BACF and STRCF.

Shifts of a wide window slide real background under the filter, where KCF's shifts wrap round.
"""

import numpy as np

from ..runtime.jit import jit
from .fourier import Fourier, along_both, cross_spectrum, from_hartley, hartley, to_hartley

_DAMPING = 0.15  # Per cell. Frequencies with less energy than this are corrected only in part.
_FIRST_ROUNDS = 10
_REPLAYED = 4
_REPLAY_CAPACITY, _KEEP_EVERY = 30, 4


class BackgroundAwareFilter:
    """Learns by alternating projections.

    Each frequency is corrected so that a window gives the wanted response, for the new window
    and for a few earlier ones. Then every tap outside the target is set to zero.
    """

    def __init__(self, fourier: Fourier, target: tuple[float, float], label_sigma: float) -> None:
        self._fourier = fourier
        self._label = fourier.gaussian(label_sigma)
        self._damping = np.float32(_DAMPING * fourier.size)
        # Only the target's cells are transformed, which is the cropping and most of the speed.
        self._to_taps, self._from_taps = [], []
        for side, span in zip(fourier.grid, target[::-1], strict=True):
            from_centre = np.abs(np.arange(side) - (side - 1) / 2)
            covered = (max(span, 1) / 2 - from_centre + 0.5).clip(0, 1).astype(np.float32)
            waves = hartley(side)[covered > 0]
            self._to_taps.append(waves * covered[covered > 0, None] / np.float32(side))
            self._from_taps.append(np.ascontiguousarray(waves.T))
        self._replay_samples: list[np.ndarray] = []
        self._offers = 0
        self._rng = np.random.default_rng(0)

    def learn(self, x: np.ndarray, rate: float) -> None:
        """Forget `rate` of the filter, and then fit it to `x`."""
        if not self._replay_samples:
            self._replay_samples, self._weights = [x], np.zeros_like(x)
            for _ in range(_FIRST_ROUNDS):
                _correct(self._weights, x, self._label, self._damping / 4)
                self._crop()
            return
        self._weights *= np.float32(1 - rate)
        replayed = self._rng.integers(len(self._replay_samples), size=_REPLAYED)
        for window in (x, *(self._replay_samples[n] for n in replayed)):
            _correct(self._weights, window, self._label, self._damping)
        self._crop()

    def keep(self, x: np.ndarray) -> None:
        """Offer a window that surely shows the target for replay. The first one stays."""
        self._offers += 1
        if self._offers % _KEEP_EVERY:
            return
        if len(self._replay_samples) < _REPLAY_CAPACITY:
            self._replay_samples.append(x)
        else:
            self._replay_samples[self._rng.integers(1, _REPLAY_CAPACITY)] = x

    def respond(self, z: np.ndarray) -> np.ndarray:
        return self._fourier.to_plane(cross_spectrum(z, self._weights))

    def _crop(self) -> None:
        taps = along_both(self._to_taps, to_hartley(self._weights, self._fourier.grid[1]))
        self._weights = from_hartley(along_both(self._from_taps, taps))


@jit
def _correct(w: np.ndarray, x: np.ndarray, label: np.ndarray, damping: np.float32) -> None:
    """The smallest change of w after which x responds with the label, frequency by frequency."""
    for u in range(x.shape[0]):
        for v in range(x.shape[1]):
            real = imaginary = power = np.float32(0)
            for c in range(x.shape[3]):
                real += x[u, v, 0, c] * w[u, v, 0, c] + x[u, v, 1, c] * w[u, v, 1, c]
                imaginary += x[u, v, 1, c] * w[u, v, 0, c] - x[u, v, 0, c] * w[u, v, 1, c]
                power += x[u, v, 0, c] * x[u, v, 0, c] + x[u, v, 1, c] * x[u, v, 1, c]
            real, imaginary = (
                (label[u, v] - real) / (power + damping),
                imaginary / (power + damping),
            )
            for c in range(x.shape[3]):
                w[u, v, 0, c] += x[u, v, 0, c] * real - x[u, v, 1, c] * imaginary
            for c in range(x.shape[3]):
                w[u, v, 1, c] += x[u, v, 0, c] * imaginary + x[u, v, 1, c] * real
