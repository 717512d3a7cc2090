"""The kernelised correlation filter of Henriques et al."""

import numpy as np

from .fourier import Fourier, blend, cross_spectrum, energy

REGULARISATION = 1e-4


class KernelFilter:
    """Ridge regression from every cyclic shift of a map to a Gaussian bump.

    Methods take a map's spectrum. `kernel_sigma` of None gives the linear kernel.
    """

    def __init__(
        self, fourier: Fourier, label_sigma: float, kernel_sigma: float | None, channels: int
    ) -> None:
        self._fourier = fourier
        self._label = fourier.gaussian(label_sigma)
        self._kernel_sigma = kernel_sigma
        self._elements = fourier.size * channels
        self._x = self._alpha = np.empty(0, np.float32)

    def learn(self, x: np.ndarray, rate: float) -> None:
        # A map's kernel with itself is symmetric, so its spectrum, and with it alpha's, is real.
        kxx = self._kernel(x, x, self._energy(x)).real
        alpha = self._label / (np.maximum(kxx, 0) + np.float32(REGULARISATION))
        if self._x.size:
            blend(self._x, x, rate)
            blend(self._alpha, alpha, rate)
        else:
            self._x, self._alpha = x.copy(), alpha
        self._x_energy = self._energy(self._x)

    def keep(self, x: np.ndarray) -> None:
        """A running average has no use for single windows."""

    def respond(self, z: np.ndarray) -> np.ndarray:
        """A score for every cyclic shift of z; no shift is at [0, 0]."""
        return self._fourier.to_plane(self._alpha * self._kernel(z, self._x, self._x_energy))

    def _kernel(self, z: np.ndarray, x: np.ndarray, x_energy: float) -> np.ndarray:
        cross = cross_spectrum(z, x)
        if self._kernel_sigma is None:
            return cross / np.float32(self._elements)
        energies = x_energy + (x_energy if z is x else self._energy(z))
        distances = np.maximum(energies - 2 * self._fourier.to_plane(cross), 0)
        # The kernel is close to one everywhere. Transforming only its difference from one keeps
        # float32's rounding well under the regularisation.
        k = self._fourier.of_plane(np.expm1(distances / -(self._kernel_sigma**2 * self._elements)))
        k[0, 0] += self._fourier.size
        return k

    def _energy(self, spectrum: np.ndarray) -> float:
        return energy(spectrum, self._fourier.grid[1]) if self._kernel_sigma else 0.0
