"""The audit's functions, and a wrapper that sees which points an optimizer asks for."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from optlearn.base.arrays import Array
from optlearn.base.seeds import derive_seed
from optlearn.base.settings import Spec
from optlearn.core.evaluations import Evaluations
from optlearn.core.objective import Objective
from optlearn.core.optimizer import Needs, Optimizer, needs_of
from optlearn.core.problem import Problem
from optlearn.core.registry import OPTIMIZERS, PROBLEMS
from optlearn.core.space import Space, as_batch

DIM = 5
PROBE, WATCHED = "optlearn audit probe", "optlearn audit watched"

_HALF_WIDTH = 100.0
# Of each coordinate. A shift right to a corner would hurt fair methods too.
_SHIFTS = (20.0, 40.0)
_WEIGHTS = np.logspace(0, 6, DIM)
_RASTRIGIN_UNIT = 5.12 / _HALF_WIDTH


def _ellipsoid(z: Array) -> tuple[Array, Array]:
    return z**2 @ _WEIGHTS, 2 * _WEIGHTS * z


def _absolute(z: Array) -> tuple[Array, Array]:
    return np.abs(z).sum(axis=1), np.sign(z)


def _rastrigin(z: Array) -> tuple[Array, Array]:
    u = _RASTRIGIN_UNIT * z
    slopes = 2 * u + 20 * np.pi * np.sin(2 * np.pi * u)
    return (u**2 + 20 * np.sin(np.pi * u) ** 2).sum(axis=1), _RASTRIGIN_UNIT * slopes


# Each is a sum over the variables, so a rotation changes what is hard, and is 0 at 0.
FUNCTIONS = {"ellipsoid": _ellipsoid, "absolute": _absolute, "rastrigin": _rastrigin}


class _CountingBox(Space):
    """The objective moves a point into the box before the problem sees it, so count here."""

    proposed = outside = 0

    def inside(self, points: ArrayLike) -> Array:
        batch = as_batch(points, DIM)
        self.proposed += len(batch)
        self.outside += len(batch) - int((np.abs(batch) <= _HALF_WIDTH).all(axis=1).sum())
        return super().inside(batch)


class Probe(Problem):
    is_pure = has_gradient = True

    def __init__(
        self, function: str, draw: int, centred: bool, rotated: bool, factor: float
    ) -> None:
        super().__init__(_CountingBox([(-_HALF_WIDTH, _HALF_WIDTH)] * DIM))
        self.optimum = 0.0
        self._function, self._factor = FUNCTIONS[function], factor
        rng = np.random.default_rng(derive_seed("audit", function, draw))
        shift = rng.choice([-1, 1], DIM) * rng.uniform(*_SHIFTS, DIM)
        self.minimizer = np.zeros(DIM) if centred else shift
        self._rotation = np.linalg.qr(rng.normal(size=(DIM, DIM)))[0] if rotated else np.eye(DIM)

    def evaluate(self, points: Array, gradient: bool = False) -> Evaluations:
        values, slopes = self._function((points - self.minimizer) @ self._rotation)
        gradients = self._factor * slopes @ self._rotation.T
        return Evaluations(points, self._factor * values, gradients=gradients)


@dataclass(frozen=True)
class Watched:
    """An optimizer whose run notes how many points it proposed, and how many outside the box."""

    optimizer: Spec | None  # None is the built-in random search, whatever a plug-in is called

    @cached_property
    def _built(self) -> Optimizer:
        if self.optimizer is None:
            return OPTIMIZERS.built_in.create("random")
        return OPTIMIZERS.build(self.optimizer)

    @property
    def needs(self) -> Needs:
        return needs_of(self._built)

    def minimize(self, objective: Objective, rng: np.random.Generator) -> str | None:
        box = objective.space
        assert isinstance(box, _CountingBox)
        try:
            return self._built.minimize(objective, rng)
        finally:
            objective.notes.update(proposed=box.proposed, outside=box.outside)


@contextmanager
def registered() -> Iterator[None]:
    """They travel to the workers as a calling program's own names do."""
    PROBLEMS.register(PROBE)(Probe)
    OPTIMIZERS.register(WATCHED)(Watched)
    try:
        yield
    finally:
        PROBLEMS.remove(PROBE)
        OPTIMIZERS.remove(WATCHED)
