"""Step directions (thesis section 2.1), each with what it remembers of a descent.

BLAS is called directly: on the short vectors of small models, numpy's overhead is most of the time.
"""

from collections import deque

import numpy as np
from scipy.linalg.blas import daxpy, ddot, dnrm2, dsymv, dsyr2

from optlearn.core.arrays import Array
from optlearn.core.errors import refuse_large_state


def curvature(s: Array, y: Array) -> float:
    """s . y, or 0 where a pair would make the model indefinite and must be skipped."""
    product = ddot(s, y)
    return product if product > max(1e-12 * dnrm2(s) * dnrm2(y), 1e-150) else 0.0


class Steepest:
    """Algorithm 1. It is also where the quasi-Newton directions begin.

    A gradient longer than `reach` is shortened to it, so that a step of 1 stays a sane trial.
    """

    def __init__(self, reach: float) -> None:
        self._reach = reach
        self._scale = 1.0

    def at(self, gradient: Array, norm: float) -> Array:
        self._scale = min(1.0, self._reach / norm)
        return -self._scale * gradient

    def learn(self, s: Array, y: Array) -> None:
        """Take in a step s, and the change y of the gradient over it."""

    def forget(self) -> None:
        pass


class InverseHessian(Steepest):
    """Algorithm 2."""

    def __init__(self, reach: float, dim: int, reset: int) -> None:
        super().__init__(reach)
        refuse_large_state(dim * dim, f"BFGS on {dim:,} parameters", "Use lbfgs.")
        self._reset = reset
        self._age = 0
        self._matrix: Array | None = None  # only its upper triangle is kept

    def at(self, gradient: Array, norm: float) -> Array:
        if self._matrix is None:
            return super().at(gradient, norm)
        return dsymv(-1.0, self._matrix, gradient)

    def learn(self, s: Array, y: Array) -> None:
        self._age += 1
        if self._age == self._reset:
            self.forget()
        elif product := curvature(s, y):
            if self._matrix is None:
                self._matrix = np.zeros((len(s), len(s)), order="F")
                np.fill_diagonal(self._matrix, self._scale)
            # Eq. 2.2 multiplied out is H + s v' + v s', which takes n^2 steps and not n^3.
            hy = dsymv(1 / product, self._matrix, y)
            v = (0.5 * (1 + ddot(y, hy)) / product) * s - hy
            self._matrix = dsyr2(1.0, s, v, a=self._matrix, overwrite_a=True)

    def forget(self) -> None:
        self._matrix, self._age = None, 0


class TwoLoop(Steepest):
    """Algorithms 3 and 4. The backward pass subtracts alpha y, where the thesis prints alpha s."""

    def __init__(self, reach: float, dim: int, memory: int) -> None:
        super().__init__(reach)
        what = f"L-BFGS with {memory:,} pairs of {dim:,} parameters"
        refuse_large_state(2 * memory * dim, what, "Lower 'memory'.")
        self._pairs: deque[tuple[Array, Array, float]] = deque(maxlen=memory)

    def at(self, gradient: Array, norm: float) -> Array:
        if not self._pairs:
            return super().at(gradient, norm)
        r, n, alphas = -gradient, len(gradient), []
        for s, y, rho in reversed(self._pairs):
            alphas.append(rho * ddot(s, r))
            r = daxpy(y, r, n, -alphas[-1])
        r *= self._scale
        for s, y, rho in self._pairs:
            r = daxpy(s, r, n, alphas.pop() - rho * ddot(y, r))
        return r

    def learn(self, s: Array, y: Array) -> None:
        if product := curvature(s, y):
            self._pairs.append((s, y, 1 / product))
            length = dnrm2(y)
            self._scale = product / length / length

    def forget(self) -> None:
        self._pairs.clear()
