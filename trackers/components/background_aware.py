"""A filter no larger than the target that learns from a wide window, as in BACF and STRCF.

Shifts of a wide window slide real background under the filter, where KCF's shifts wrap round.
"""

import numpy as np

from ..runtime.jit import brief
from ..runtime.lanes import LANES, load, store, total
from .fourier import Fourier, along_both, hartley, spectrum_of, to_hartley, to_plane
from .spectra import cross_spectrum

_DAMPING = 0.15  # Per cell. Frequencies with less energy than this are corrected only in part.
_FIRST_ROUNDS = 10
_REPLAYED = 4
_REPLAY_CAPACITY, _KEEP_EVERY = 8, 4


class BackgroundAwareFilter:
    """Learns by alternating projections.

    Each frequency is corrected so that a window gives the wanted response, for the new window
    and for a few earlier ones. Then every tap outside the target is set to zero. A map has
    up to 32 channels.
    """

    def __init__(self, fourier: Fourier, target: tuple[float, float], label_sigma: float) -> None:
        self._fourier = fourier
        self._label = fourier.gaussian(label_sigma)
        self._damping = _DAMPING * fourier.size
        # Only the target's cells are transformed, which is the cropping and most of the speed.
        self._to_taps, self._from_taps = [], []
        for side, span in zip(fourier.grid, target[::-1], strict=True):
            from_centre = np.abs(np.arange(side) - (side - 1) / 2)
            covered = (max(span, 1) / 2 - from_centre + 0.5).clip(0, 1).astype(np.float32)
            waves = hartley(side)[covered > 0]
            self._to_taps.append(waves * covered[covered > 0, None] / np.float32(side))
            self._from_taps.append(np.ascontiguousarray(waves.T))
        # Bytes, and each frequency's unit. They are most of a target's memory, and are allotted
        # once: blocks that come and go among an update's own would leave gaps as large again.
        self._replay = np.empty((_REPLAY_CAPACITY, *self._label.shape, 2, LANES), np.int8)
        self._units, self._kept = np.empty(self._replay.shape[:3], np.float32), 0
        self._spectrum: np.ndarray | None = np.zeros(self._replay.shape[1:], np.float32)
        self._ones = np.ones_like(self._label)
        self._offers = 0
        self._rng = np.random.default_rng(0)

    def learn(self, x: np.ndarray, rate: float) -> None:
        """Forget `rate` of the filter, and then fit it to `x`."""
        if not self._kept:
            self._store(x)
            for _ in range(_FIRST_ROUNDS):
                _correct(self._weights, x, self._ones, self._label, self._damping / 4, 1.0)
                self._crop()
            return
        _correct(self._weights, x, self._ones, self._label, self._damping, 1.0 - rate)
        replayed = self._rng.integers(self._kept, size=_REPLAYED)
        for n in replayed.tolist():
            _correct(
                self._weights, self._replay[n], self._units[n], self._label, self._damping, 1.0
            )
        self._crop()

    def keep(self, x: np.ndarray) -> None:
        """Offer a window that surely shows the target for replay. The first one stays."""
        self._offers += 1
        if not self._offers % _KEEP_EVERY:
            self._store(x)

    def respond(self, z: np.ndarray) -> np.ndarray:
        return to_plane(cross_spectrum(z, self._weights), self._fourier.sides)

    def _crop(self) -> None:
        self._taps = along_both(self._to_taps, to_hartley(self._weights, self._fourier.grid[1]))
        self._spectrum = None  # It is ten times the taps' size, so it is not kept between frames.

    @property
    def _weights(self) -> np.ndarray:
        if self._spectrum is None:
            self._spectrum = spectrum_of(tuple(self._from_taps), self._taps)
        return self._spectrum

    def _store(self, x: np.ndarray) -> None:
        assert x.shape == self._replay.shape[1:]
        full = self._kept == _REPLAY_CAPACITY
        n = self._rng.integers(1, _REPLAY_CAPACITY) if full else self._kept
        self._kept += not full
        cells = x.reshape(*x.shape[:2], -1)
        self._units[n] = np.sqrt(np.vecdot(cells, cells)) / np.float32(127) + np.float32(1e-12)
        self._replay[n] = np.rint(x / self._units[n, ..., None, None])


@brief
def _correct(
    w: np.ndarray, x: np.ndarray, units: np.ndarray, label: np.ndarray, damping: float, kept: float
) -> None:
    """The smallest change of `kept` times w after which x gives the label, at each frequency."""
    for u in range(label.shape[0]):
        for v in range(label.shape[1]):
            at = 2 * LANES * (u * label.shape[1] + v)
            x_real, x_imaginary = load(x, at) * units[u, v], load(x, at + LANES) * units[u, v]
            w_real, w_imaginary = load(w, at) * kept, load(w, at + LANES) * kept
            power = total(x_real * x_real + x_imaginary * x_imaginary) + np.float32(damping)
            real = (label[u, v] - total(x_real * w_real + x_imaginary * w_imaginary)) / power
            imaginary = total(x_imaginary * w_real - x_real * w_imaginary) / power
            store(w, at, w_real + x_real * real - x_imaginary * imaginary)
            store(w, at + LANES, w_imaginary + x_real * imaginary + x_imaginary * real)
