"""The one driver of other libraries' optimizers: they get our seed, box and budget."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from optlearn.base.arrays import Array
from optlearn.base.errors import InputError, unknown
from optlearn.base.settings import name_key
from optlearn.core.evaluations import EQUALITY_TOLERANCE, Evaluations, merits
from optlearn.core.objective import Objective
from optlearn.core.optimizer import Needs

_LARGE = 1e15
_FAILURE = 1000 * _LARGE  # above the image of any float64, and below nevergrad's limit of 5e20


class Search:
    """The objective as a library gets it, from one start until it stops by itself."""

    def __init__(
        self, objective: Objective, start: Array, seed: int, is_restart: bool, failure: float
    ) -> None:
        self._objective, self._failure = objective, failure
        self.start, self.seed, self.variables = start, seed, objective.space.variables
        self.parallel, self.is_constrained = objective.parallel, objective.is_constrained
        self.is_restart, self.objectives = is_restart, objective.objectives
        # The start, if it is the user's own or the best known. It is to be evaluated first, and
        # the library told.
        self.known = objective.known.rows(slice(0 if is_restart else None))
        self.x0 = next(iter(self.known.points), None)
        self.low, self.high = objective.bounds.T.copy()

    @property
    def budget(self) -> int:
        return int(self._objective.remaining)

    def values(self, points: ArrayLike) -> Array:
        """Each call is an iteration. With constraints, these put any feasible point first.

        With several objectives, a point has a row of values.
        """
        values = self._plain(self._objective.evaluate(self._inside(points)))
        self._objective.end_iteration()
        return moderated(values, self._failure)

    def values_and_excesses(self, points: ArrayLike) -> tuple[Array, Array]:
        """For a library that knows constraints: a column for each, which is met at 0 or below."""
        found = self._objective.evaluate(self._inside(points))
        self._objective.end_iteration()
        values = self._plain(Evaluations(found.points, found.values, vectors=found.vectors))
        return moderated(values, self._failure), moderated(_excesses(found), self._failure)

    def earlier(self, knows_constraints: bool) -> tuple[Array, Array, Array]:
        """The known points that have values, as `values` or `values_and_excesses` gives them."""
        known = self.known.valid()
        if not (knows_constraints and len(known.values)):
            values = moderated(self._plain(known))
            return known.points, values, np.empty((len(values), 0))
        values = known.vectors if self.objectives > 1 else known.values
        return known.points, moderated(values), moderated(_excesses(known))

    def _plain(self, found: Evaluations) -> Array:
        if self.objectives > 1:
            return self._objective.vectors_of(found)
        return merits(found.values, found.violations) if self.is_constrained else found.values

    def _inside(self, points: ArrayLike) -> Array:
        """A library that has broken down may ask for NaN."""
        batch = np.array(points, dtype=float).reshape(-1, len(self.start))
        return np.where(np.isnan(batch), self.start, batch).clip(self.low, self.high)


def _excesses(found: Evaluations) -> Array:
    blocks = found.inequalities, found.equalities
    g, h = (each if each.size else np.empty((len(found.values), 0)) for each in blocks)
    return np.hstack([g, np.abs(h) - EQUALITY_TOLERANCE])


def moderated(values: Array, failure: float = _FAILURE) -> Array:
    """The same order in finite numbers, as few libraries cope with infinity.

    Only values past 1e15 change. One that is not finite becomes `failure`.
    """
    sizes = np.abs(values)
    if (sizes <= _LARGE).all():
        return values
    shrunk = np.copysign(_LARGE * (1 + np.log(np.maximum(sizes, _LARGE) / _LARGE)), values)
    return np.where(np.isfinite(values), np.where(sizes <= _LARGE, values, shrunk), failure)


@dataclass(frozen=True)
class OutsideOptimizer(ABC):
    """A library's `algorithm`, with `options` that go to the library as they are."""

    algorithm: str
    options: dict[str, Any] | None = None
    restarts: bool = True

    library: ClassVar[str]  # as labels and messages spell it
    libraries: ClassVar[Mapping[str, str]]
    reserved_options: ClassVar[Collection[str]] = ()  # those that the experiment decides
    labelled: ClassVar[tuple[str, ...]] = ("algorithm",)
    for_fronts: ClassVar[Collection[str]] = ()  # the algorithms that take several objectives
    failure: ClassVar[float] = _FAILURE  # what the library is told of an invalid value
    revision: ClassVar[int] = 2

    def __post_init__(self) -> None:
        """All that can be wrong is found here, before any run."""
        with warnings.catch_warnings(action="ignore"):
            object.__setattr__(self, "algorithm", self._library_spelling())
            for option in self.given.keys() & set(self.reserved_options):
                raise InputError(f"the option '{option}' is the experiment's to set: remove it")
            try:
                self.check_options()
            except InputError:
                raise
            except Exception as error:
                raise InputError(f"{self.label} refuses its options: {error}") from error

    @property
    def label(self) -> str:
        return f"{self.algorithm} ({self.library})"

    @property
    def needs(self) -> Needs:
        return Needs(several_objectives=self.algorithm in self.for_fronts)

    @property
    def given(self) -> dict[str, Any]:
        return dict(self.options or {})

    @abstractmethod
    def algorithms(self) -> Collection[str]: ...

    @abstractmethod
    def check_options(self) -> None: ...

    @abstractmethod
    def run(self, search: Search) -> None:
        """Evaluate until the objective ends the run, or the library stops."""

    def minimize(self, objective: Objective, rng: np.random.Generator) -> str:
        start, is_restart = objective.start, False
        with warnings.catch_warnings(action="ignore"):
            while True:
                values_before = objective.account.values
                # pycma takes a seed of 0 from the clock, and minionpy's is a signed 32-bit number.
                seed = int(rng.integers(1, 2**30))
                self.run(Search(objective, start, seed, is_restart, self.failure))
                objective.account.reserve(1, gradient=False)  # ends the run if the budget is spent
                if not self.restarts or objective.account.values == values_before:
                    return "finished"
                start, is_restart = objective.space.uniform_points(rng, 1)[0], True

    def refuse_options_outside(self, known: Collection[str]) -> None:
        for option in self.given:
            if option not in known:
                offered = sorted(set(known) - set(self.reserved_options))
                raise InputError(f"{self.label}: {unknown('option', option, offered)}")

    def _library_spelling(self) -> str:
        names = self.algorithms()
        if self.algorithm in names:
            return self.algorithm
        alike = [name for name in names if name_key(name) == name_key(self.algorithm)]
        if len(alike) != 1:
            raise InputError(f"{self.library}: {self.unknown_algorithm()}")
        return alike[0]

    def unknown_algorithm(self) -> str:
        return unknown("algorithm", self.algorithm, self.algorithms())
