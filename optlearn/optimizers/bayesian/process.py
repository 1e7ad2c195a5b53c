"""A Gaussian process with a Matérn 5/2 kernel, a length for each variable, and a noise term.

The equations' numbers are those of Rasmussen and Williams (2006).
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_solve, cholesky, lapack, solve_triangular
from scipy.optimize import minimize
from scipy.spatial.distance import cdist

from optlearn.base.arrays import Array, IntArray

# Values have a variance of 1, and variables a range of 1.
LEVEL = 1.0  # the variance of the constant that the function varies about
JITTER = 1e-8
# Log-normal priors: a median, and the deviation of the logarithm.
_LENGTH = 0.2, 1.0  # times the root of the number of variables, as distances grow so
_SIGNAL = 1.0, 1.5
_NOISE, _NO_NOISE = (0.1, 2.0), (1e-6, 2.0)
_MOST_DEVIATIONS = 5
_MOST_STEPS = 50


class Kernel(NamedTuple):
    lengths: Array  # one for each feature
    signal: float  # a variance, as is the noise
    noise: float

    def distances(self, first: Array, second: Array) -> Array:
        return np.sqrt(5) * cdist(first / self.lengths, second / self.lengths)

    def __call__(self, first: Array, second: Array) -> Array:
        r = self.distances(first, second)
        return LEVEL + self.signal * (1 + r + r * r / 3) * np.exp(-r)  # 4.17


class Process:
    """The posterior, given values at rows of features. Each has the kernel's noise, or its own."""

    def __init__(
        self, kernel: Kernel, features: Array, values: Array, noises: Array | None = None
    ) -> None:
        noises = np.full(len(values), kernel.noise) if noises is None else noises
        self.kernel, self.features, self._values, self._noises = kernel, features, values, noises
        covariance = kernel(features, features) + np.diag(noises)
        self._factor = cholesky(covariance, lower=True, check_finite=False)
        self._weights = cho_solve((self._factor, True), values, check_finite=False)

    def predict(self, features: Array) -> tuple[Array, Array]:
        """The mean and the deviation of the function itself, without noise (2.25, 2.26)."""
        cross = self.kernel(features, self.features)
        explained = solve_triangular(self._factor, cross.T, lower=True, check_finite=False)
        variances = LEVEL + self.kernel.signal - np.einsum("ij,ij->j", explained, explained)
        return cross @ self._weights, np.sqrt(np.maximum(variances, JITTER**2))

    def expecting(self, features: Array) -> "Process":
        """As if these had been measured almost exactly, and had come out as predicted."""
        return Process(
            self.kernel,
            np.vstack([self.features, features]),
            np.append(self._values, self.predict(features)[0]),
            np.append(self._noises, np.full(len(features), JITTER + self.kernel.noise / 100)),
        )

    def surprises(self) -> Array:
        """By how many deviations each value differs from what the others predict (5.12)."""
        return self._weights / np.sqrt(np.diag(self._inverse()))

    def evidence(self) -> tuple[float, Array]:
        """The log likelihood, but for a constant (5.8), and its slopes (5.9).

        They are by the logarithms of each feature's length, of the signal and of the noise.
        """
        kernel, scaled = self.kernel, self.features / self.kernel.lengths
        by_covariance = (np.outer(self._weights, self._weights) - self._inverse()) / 2
        r = kernel.distances(self.features, self.features)
        decay = by_covariance * kernel.signal * np.exp(-r)
        pulls = 5 / 3 * (1 + r) * decay  # each pair's part, for each squared difference
        by_lengths = 2 * (pulls.sum(axis=1) @ scaled**2 - (scaled * (pulls @ scaled)).sum(axis=0))
        by_signal = (decay * (1 + r + r * r / 3)).sum()
        by_noise = np.diag(by_covariance) @ (self._noises - JITTER)
        value = -self._values @ self._weights / 2 - np.log(np.diag(self._factor)).sum()
        return value, np.append(by_lengths, [by_signal, by_noise])

    def _inverse(self) -> Array:
        lower = lapack.dpotri(self._factor, lower=True)[0]
        return lower + np.tril(lower, -1).T


def likeliest_kernel(features: Array, values: Array, owners: IntArray, noisy: bool) -> Kernel:
    """`owners` has each feature's variable: the features of a choice share one length."""
    count = owners.max() + 1
    length = _LENGTH[0] * np.sqrt(count), _LENGTH[1]
    medians, widths = np.array([*[length] * count, _SIGNAL, _NOISE if noisy else _NO_NOISE]).T
    places = np.append(owners, [count, count + 1])  # of the slopes, among the settings

    def kernel_at(settings: Array) -> Kernel:
        """Each setting is in deviations from its prior's median."""
        *_, signal, noise = sizes = medians * np.exp(widths * settings)
        return Kernel(sizes[owners], signal, noise + JITTER)

    def loss(settings: Array) -> tuple[float, Array]:
        evidence, slopes = Process(kernel_at(settings), features, values).evidence()
        by_settings = np.bincount(places, slopes) * widths
        return float(settings @ settings) / 2 - evidence, settings - by_settings

    bounds = [(-_MOST_DEVIATIONS, _MOST_DEVIATIONS)] * len(medians)
    options = {"maxiter": _MOST_STEPS, "ftol": 1e-5}
    found = minimize(loss, np.zeros(len(medians)), jac=True, bounds=bounds, options=options)
    return kernel_at(found.x)
