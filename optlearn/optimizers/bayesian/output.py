"""The model of one measured output, in its own units, and not misled by wild values."""

import copy
from typing import Self

import numpy as np

from optlearn.base.arrays import Array, IntArray
from optlearn.optimizers.bayesian.process import Process, likeliest_kernel

_MOST_FOR_KERNEL = 250  # rows
_FENCE = 1.5  # Tukey's, in interquartile ranges
# In deviations from what the other rows predict: with the row in the fit, and then without it.
_SUSPECT, _OUTLIER = 2.5, 4.5
_MOST_ROUNDS = 3  # of leaving outliers out
# A process's own errors take it for granted that its kernel is right. On trial problems, the
# truth at the best design was this much further off.
_ALLOWANCE = 1.3
_HUGE = 1e150  # its square is still finite
_TINY = 1e-100  # the spread of values that are all equal


class OutputModel:
    """Low values are the interesting ones. Rows come in a random order.

    Beyond a fence, values are tamed to grow as a logarithm, or a few huge ones would hide all the
    rest. A limit's fence is never below 0, so that it keeps its sign.
    """

    def __init__(
        self, features: Array, values: Array, owners: IntArray, noisy: bool, is_limit: bool
    ) -> None:
        values = values.clip(-_HUGE, _HUGE)
        lower, upper = np.quantile(values, [0.25, 0.75])
        self._width = _FENCE * (upper - lower) or 1.0
        self._fence = upper + self._width if upper > lower else np.inf
        self._fence = max(self._fence, 0.0) if is_limit else self._fence
        excess = np.maximum(values - self._fence, 0) / self._width
        values = np.minimum(values, self._fence) + self._width * np.log1p(excess)

        self._fit = _Fit(features, values, owners, noisy)
        self.is_outlier = np.zeros(len(values), bool)
        for _ in range(_MOST_ROUNDS if noisy else 0):
            kept, surprises = ~self.is_outlier, np.zeros(len(values))
            surprises[kept] = np.abs(self._fit.process.surprises())
            # An outlier makes its neighbours look odd too, so only the worst are tried.
            if not (odd := surprises > max(_SUSPECT, 0.7 * surprises.max())).any():
                break
            without = _Fit(features[kept & ~odd], values[kept & ~odd], owners, noisy)
            means, errors = without.predict(features[odd])
            if (np.abs(values[odd] - means) < _OUTLIER * np.hypot(errors, without.noise)).any():
                break
            self._fit, self.is_outlier = without, self.is_outlier | odd
        self.spread, self.noise = self._fit.spread, self._fit.noise

    def predict(self, features: Array) -> tuple[Array, Array]:
        """The mean and its error, still tamed, for a search."""
        return self._fit.predict(features)

    def estimate(self, features: Array) -> tuple[Array, Array]:
        """The mean and its standard error, for the user."""
        mean, error = self._fit.predict(features)
        growth = np.exp(np.maximum(mean - self._fence, 0) / self._width)
        untamed = np.minimum(mean, self._fence) + self._width * (growth - 1)
        return untamed, _ALLOWANCE * error * growth

    def expecting(self, features: Array) -> Self:
        twin = copy.copy(self)
        twin._fit = copy.copy(self._fit)
        twin._fit.process = self._fit.process.expecting(features)
        return twin


class _Fit:
    """A process of standardised values."""

    def __init__(self, features: Array, values: Array, owners: IntArray, noisy: bool) -> None:
        self._centre = values[0] + (values - values[0]).mean()  # exact if they are all equal
        self.spread = (values - self._centre).std() or _TINY
        standard, some = (values - self._centre) / self.spread, slice(_MOST_FOR_KERNEL)
        kernel = likeliest_kernel(features[some], standard[some], owners, noisy)
        self.process = Process(kernel, features, standard)
        self.noise = self.spread * np.sqrt(kernel.noise)  # of one measurement

    def predict(self, features: Array) -> tuple[Array, Array]:
        means, deviations = self.process.predict(features)
        return self._centre + self.spread * means, self.spread * deviations
