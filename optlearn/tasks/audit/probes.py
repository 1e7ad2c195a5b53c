"""The audit's functions, and a wrapper that sees which points an optimizer asks for."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from optlearn.base.arrays import Array
from optlearn.base.seeds import derive_seed
from optlearn.base.settings import Spec
from optlearn.core.needs import Needs, needs_of
from optlearn.core.objective import Objective
from optlearn.core.optimizer import Optimizer
from optlearn.core.problem import Problem, as_batch
from optlearn.core.registry import OPTIMIZERS, PROBLEMS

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


class Probe(Problem):
    is_pure = True

    def __init__(
        self, function: str, draw: int, centred: bool, rotated: bool, factor: float
    ) -> None:
        super().__init__([(-_HALF_WIDTH, _HALF_WIDTH)] * DIM)
        self.optimum = 0.0
        self._function, self._factor = FUNCTIONS[function], factor
        rng = np.random.default_rng(derive_seed("audit", function, draw))
        shift = rng.choice([-1, 1], DIM) * rng.uniform(*_SHIFTS, DIM)
        self.minimizer = np.zeros(DIM) if centred else shift
        self._rotation = np.linalg.qr(rng.normal(size=(DIM, DIM)))[0] if rotated else np.eye(DIM)

    def _value(self, points: Array) -> Array:
        return self._factor * self._function((points - self.minimizer) @ self._rotation)[0]

    def _value_and_gradient(self, points: Array) -> tuple[Array, Array]:
        values, slopes = self._function((points - self.minimizer) @ self._rotation)
        return self._factor * values, self._factor * slopes @ self._rotation.T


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
        counts = {"proposed": 0, "outside": 0}
        try:
            return self._built.minimize(_watch(objective, counts), rng)
        finally:
            objective.notes.update(counts)


def _watch(objective: Objective, counts: dict[str, int]) -> Objective:
    """The objective moves a point into the box before the problem sees it, so count here."""

    def counting(evaluate: Callable[[Array], Any]) -> Callable[[Any], Any]:
        def counted(points: Any) -> Any:
            batch = as_batch(points, DIM)
            counts["proposed"] += len(batch)
            counts["outside"] += len(batch) - int((np.abs(batch) <= _HALF_WIDTH).all(1).sum())
            return evaluate(batch)

        return counted

    @contextmanager
    def watched_share(budget: float, hides_gradient: bool = False) -> Iterator[Objective]:
        with Objective.share(objective, budget, hides_gradient) as part:
            yield _watch(part, counts)

    for name in ("value", "value_and_gradient", "value_and_constraints"):
        setattr(objective, name, counting(getattr(objective, name)))
    objective.share = watched_share  # type: ignore[method-assign]
    return objective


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
