"""The kernelised correlation filter of Henriques et al."""

import numpy as np

from ..runtime.jit import brief, inner, jit
from ..runtime.turns import await_turn, leave_python
from .fourier import Fourier, Sides, of_plane, to_plane
from .spectra import blend, cross_spectrum, energy

REGULARISATION = 1e-4
_f32 = np.float32


class KernelFilter:
    """Ridge regression from every cyclic shift of a map to a Gaussian bump.

    Methods take a map's spectrum. `kernel_sigma` of None gives the linear kernel.
    """

    def __init__(
        self, fourier: Fourier, label_sigma: float, kernel_sigma: float | None, channels: int
    ) -> None:
        self._label = fourier.gaussian(label_sigma)
        self._sides, self._sigma = fourier.sides, float(kernel_sigma or 0)
        self._elements = fourier.size * channels
        self._x, self._alpha = np.empty(0, np.float32), np.zeros_like(self._label)

    def learn(self, x: np.ndarray, rate: float) -> None:
        if not self._x.size:
            self._x, rate = np.zeros_like(x), 1
        kxx = _kernel(x, x, self._sides, self._sigma, self._elements)
        _solve(self._alpha, kxx, self._label, float(rate))
        blend(self._x, x, float(rate))

    def keep(self, x: np.ndarray) -> None:
        """A running average has no use for single windows."""

    def respond(self, z: np.ndarray) -> np.ndarray:
        """A score for every cyclic shift of z; no shift is at [0, 0]."""
        kzx = _kernel(z, self._x, self._sides, self._sigma, self._elements)
        return _response(self._alpha, kzx, self._sides)


@brief
def _solve(alpha: np.ndarray, kxx: np.ndarray, label: np.ndarray, rate: float) -> None:
    """A map's kernel with itself is symmetric, so its spectrum, and with it alpha's, is real."""
    for u in range(alpha.shape[0]):
        for v in range(alpha.shape[1]):
            solved = label[u, v] / (max(kxx[u, v, 0, 0], _f32(0)) + _f32(REGULARISATION))
            alpha[u, v] += _f32(rate) * (solved - alpha[u, v])


@jit
def _response(alpha: np.ndarray, kzx: np.ndarray, sides: Sides) -> np.ndarray:
    leave_python()
    for u in range(alpha.shape[0]):
        for v in range(alpha.shape[1]):
            kzx[u, v, 0, 0] *= alpha[u, v]
            kzx[u, v, 1, 0] *= alpha[u, v]
    response = to_plane(kzx, sides)
    await_turn()
    return response


@jit
def _kernel(z: np.ndarray, x: np.ndarray, sides: Sides, sigma: float, elements: int) -> np.ndarray:
    leave_python()
    cross = cross_spectrum(z, x)
    if not sigma:
        values = cross.ravel()
        for n in range(len(values)):
            values[n] /= _f32(elements)
        await_turn()
        return cross
    plane = to_plane(cross, sides)
    values, gain = plane.ravel(), _f32(-1 / (sigma**2 * elements))
    energies = 2 * plane[0, 0] if z is x else energy(z, plane.shape[1]) + energy(x, plane.shape[1])
    # The kernel is close to one everywhere. Transforming only its difference from one keeps
    # float32's rounding well under the regularisation.
    for n in range(len(values)):
        values[n] = _expm1(gain * max(_f32(energies) - _f32(2) * values[n], _f32(0)))
    kernel = of_plane(plane, sides)
    kernel[0, 0, 0, 0] += len(values)
    await_turn()
    return kernel


@inner
def _expm1(x: np.float32) -> np.float32:
    """exp(x) - 1 for x from -100 to 0, by squaring. Unlike the C library's, it vectorises."""
    small = x * _f32(1 / 256)
    less_one = small * (_f32(1) + small * (_f32(1 / 2) + small * _f32(1 / 6)))
    for _ in range(8):
        less_one *= less_one + _f32(2)
    return less_one
