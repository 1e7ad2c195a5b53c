"""Step directions (thesis section 2.1), and what each remembers of a descent.

A pair is a step s and the change y of the gradient over it. With no pair, every direction is
the steepest one (Algorithm 1), times `scale`.
"""

from typing import NamedTuple

import numpy as np

from optlearn.base.arrays import Array
from optlearn.core.shortcuts import Kernel
from optlearn.machine.jit import part
from optlearn.machine.references import by_reference
from optlearn.optimizers.gradient.geometry import add, assign, dot, norm, precondition


@by_reference
class History(NamedTuple):
    """L-BFGS's last pairs. Pair number n is in row n % memory."""

    steps: Array
    changes: Array
    reciprocals: Array  # 1 / (s . y)
    weights: Array  # the alphas of Algorithm 3

    @classmethod
    def of(cls, dim: int, memory: int) -> "History":
        steps, changes = np.zeros((2, memory, dim))
        return cls(steps, changes, np.zeros(memory), np.zeros(memory))


@part
def curvature(s: Array, y: Array) -> float:
    """s . y, or 0 where a pair would make the model indefinite and must be skipped."""
    product = dot(s, y)
    return product if product > max(1e-12 * norm(s) * norm(y), 1e-300) else 0.0


@part
def two_loop(
    history: History, pairs: int, scale: float, metric: Kernel, x: Array, vector: Array
) -> None:
    """Multiply a vector by L-BFGS's inverse Hessian (Algorithm 3).

    The backward pass subtracts alpha y, where the thesis prints alpha s.
    """
    memory = len(history.weights)
    oldest = max(0, pairs - memory)
    for pair in range(pairs - 1, oldest - 1, -1):
        row = pair % memory
        history.weights[row] = history.reciprocals[row] * dot(history.steps[row], vector)
        add(vector, -history.weights[row], history.changes[row])
    precondition(metric, x, vector)
    assign(vector, scale, vector)
    for pair in range(oldest, pairs):
        row = pair % memory
        correction = history.reciprocals[row] * dot(history.changes[row], vector)
        add(vector, history.weights[row] - correction, history.steps[row])


@part
def remember(history: History, pairs: int, s: Array, y: Array, product: float) -> None:
    """Algorithm 4's queue."""
    row = pairs % len(history.weights)
    assign(history.steps[row], 1.0, s)
    assign(history.changes[row], 1.0, y)
    history.reciprocals[row] = 1 / product


@part
def multiply(matrix: Array, vector: Array, result: Array) -> None:
    for i in range(vector.size):
        result[i] = dot(matrix[i], vector)


@part
def reset_inverse(inverse: Array, scale: float) -> None:
    for i in range(len(inverse)):
        for j in range(len(inverse)):
            inverse[i, j] = scale if i == j else 0.0


@part
def update_inverse(inverse: Array, s: Array, y: Array, product: float, spare: Array) -> None:
    """BFGS (Algorithm 2). Eq. 2.2 multiplied out is H + s v' + v s': n^2 steps and not n^3."""
    v = spare
    multiply(inverse, y, v)
    assign(v, -1 / product, v)
    add(v, 0.5 * (1 - dot(y, v)) / product, s)
    for i in range(s.size):
        add(inverse[i], s[i], v)
        add(inverse[i], v[i], s)
