"""Transfer functions (thesis figure 4.1), on arrays of shape (points, neurons, rows)."""

from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np

from optlearn.base.arrays import Array

TransferName = Literal["linear", "logistic", "tanh", "softplus", "relu", "softmax"]

# exp(-60) is 1e-26, lost in any sum that matters. Stopping there rules out overflow, and keeps
# exp off its path for extreme arguments, which is six times slower.
_SATURATION = 60.0


class Transfer(NamedTuple):
    # T -> N. It may overwrite T.
    apply: Callable[[Array], Array]
    # (N, the error's derivative by N) -> the error's derivative by T.
    pull_back: Callable[[Array, Array], Array]


def logistic(sums: Array) -> Array:
    np.negative(sums, out=sums)
    sums.clip(-_SATURATION, _SATURATION, out=sums)
    np.exp(sums, out=sums)
    sums += 1.0
    return np.reciprocal(sums, out=sums)


def softplus(sums: Array) -> Array:
    """log(1 + exp(T)), which equals T to the last digit beyond the saturation."""
    soft = sums.clip(-_SATURATION, _SATURATION)
    np.exp(soft, out=soft)
    np.log1p(soft, out=soft)
    return np.maximum(sums, soft, out=sums)


def relu(sums: Array) -> Array:
    return np.maximum(sums, 0.0, out=sums)


def softmax(sums: Array) -> Array:
    sums -= np.maximum.reduce(sums, axis=-2, keepdims=True)
    sums.clip(-_SATURATION, 0.0, out=sums)
    np.exp(sums, out=sums)
    sums /= np.add.reduce(sums, axis=-2, keepdims=True)
    return sums


def _through_softmax(outputs: Array, slope: Array) -> Array:
    """The product with the full Jacobian, diag(p) - p p'."""
    weighted = outputs * slope
    return weighted - outputs * np.add.reduce(weighted, axis=-2, keepdims=True)


TRANSFERS: dict[TransferName, Transfer] = {
    "linear": Transfer(lambda sums: sums, lambda _, slope: slope),
    # p (1 - p), as eq. 4.7 overflows in its printed form.
    "logistic": Transfer(logistic, lambda p, slope: p * (1.0 - p) * slope),
    "tanh": Transfer(np.tanh, lambda t, slope: (1.0 - t * t) * slope),
    "softplus": Transfer(softplus, lambda s, slope: (1.0 - np.exp(-s)) * slope),
    "relu": Transfer(relu, lambda r, slope: (r > 0) * slope),
    "softmax": Transfer(softmax, _through_softmax),
}
