"""Error functions (thesis sections 4.4 and 4.5).

An error is the mean of `loss(outputs, targets)`, which works element by element. `slope` is the
loss's derivative by the outputs. Class targets are one-hot, 0 or 1.
"""

from dataclasses import dataclass
from typing import Any, ClassVar, Protocol

import numpy as np

from optlearn.base.arrays import Array
from optlearn.base.settings import NonNegative
from optlearn.learning.transfers import TransferName, logistic, softmax, softplus


class Error(Protocol):
    def loss(self, outputs: Array, targets: Array) -> Array: ...
    def slope(self, outputs: Array, targets: Array) -> Array: ...


@dataclass(frozen=True)
class SquaredError:
    """Mean squared error (thesis eq. 4.19)."""

    label: ClassVar = "MSE"
    labelled: ClassVar = ()

    def loss(self, outputs: Array, targets: Array) -> Array:
        residuals = outputs - targets
        return np.square(residuals, out=residuals)

    def slope(self, outputs: Array, targets: Array) -> Array:
        return 2.0 * (outputs - targets)


@dataclass(frozen=True)
class AbsoluteError:
    """Mean absolute error (thesis eq. 4.21)."""

    label: ClassVar = "MAE"
    labelled: ClassVar = ()

    def loss(self, outputs: Array, targets: Array) -> Array:
        residuals = outputs - targets
        return np.abs(residuals, out=residuals)

    def slope(self, outputs: Array, targets: Array) -> Array:
        return np.sign(outputs - targets)


@dataclass(frozen=True)
class Hinge:
    """Hinge loss (thesis eq. 4.26), which makes any model a support vector classifier.

    Outputs p and targets y are mapped to -1 and 1 first, and for y of 0 or 1,
    1 - (2p - 1)(2y - 1) = (p - y)(2 - 4y).
    """

    label: ClassVar = "HL"
    labelled: ClassVar = ()
    classification_only: ClassVar = True

    def loss(self, outputs: Array, targets: Array) -> Array:
        shortfall = outputs - targets
        shortfall *= 2.0 - 4.0 * targets
        return np.maximum(shortfall, 0.0, out=shortfall)

    def slope(self, outputs: Array, targets: Array) -> Array:
        rise = 2.0 - 4.0 * targets
        return rise * ((outputs - targets) * rise > 0.0)


@dataclass(frozen=True)
class EpsilonInsensitive:
    """Absolute error beyond `epsilon`, which makes any model a support vector regression."""

    epsilon: NonNegative = 0.1

    def loss(self, outputs: Array, targets: Array) -> Array:
        return np.maximum(np.abs(outputs - targets) - self.epsilon, 0.0)

    def slope(self, outputs: Array, targets: Array) -> Array:
        residuals = outputs - targets
        return np.sign(residuals) * (np.abs(residuals) > self.epsilon)


@dataclass(frozen=True)
class CrossEntropy:
    """Cross-entropy of the softmax of a model's outputs, or class by class for `logistic`."""

    classification_only: ClassVar = True

    def loss(self, outputs: Array, targets: Array) -> Array:
        shifted = outputs - outputs.max(axis=-2, keepdims=True)
        surprise = np.log(np.exp(shifted).sum(axis=-2, keepdims=True)) - shifted
        # Times the number of classes, so that the mean over elements is one over rows.
        return surprise * (targets * outputs.shape[-2])

    def slope(self, outputs: Array, targets: Array) -> Array:
        return (softmax(outputs.copy()) - targets) * outputs.shape[-2]


@dataclass(frozen=True)
class UsualError:
    """Cross-entropy for classes, and mean squared error for a quantity."""


def for_task(error: Any, is_classification: bool) -> Any:
    if not isinstance(error, UsualError):
        return error
    return CrossEntropy() if is_classification else SquaredError()


class _BinaryCrossEntropy:
    def loss(self, outputs: Array, targets: Array) -> Array:
        return softplus(outputs * (1.0 - 2.0 * targets))

    def slope(self, outputs: Array, targets: Array) -> Array:
        return logistic(outputs.copy()) - targets


def fuse(output: TransferName, error: Any) -> tuple[TransferName, Error]:
    """The last transfer and the error to train with. Cross-entropy takes the transfer's place,
    as the logarithm of a probability that has rounded to 0 has neither value nor slope."""
    if not isinstance(error, CrossEntropy):
        return output, error
    return "linear", _BinaryCrossEntropy() if output == "logistic" else error
