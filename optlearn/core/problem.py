"""A problem is a function to minimise, evaluated on a batch of points."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, Self

from numpy.typing import ArrayLike

from optlearn.base import clock
from optlearn.base.arrays import Array
from optlearn.base.errors import InputError
from optlearn.core.differences import Differences
from optlearn.core.equalities import EqualityUnits
from optlearn.core.evaluations import NO_COLUMNS, Evaluations, joined
from optlearn.core.shortcuts import Shortcuts
from optlearn.core.space import Space
from optlearn.core.suite import Suite
from optlearn.core.trade_off import TradeOff


class Problem(Shortcuts, ABC):
    """A function on a box. `value` and `value_and_gradient` take one point a row."""

    optimum: float | None = None
    has_gradient: bool = False
    has_residuals: bool = False
    suite: Suite | None = None
    # True where `evaluate` gives constraints. It then has no gradient.
    is_constrained: bool = False
    # For a user's equalities. A benchmark's are taken in the units that it defines.
    equality_units: EqualityUnits | None = None
    # True where the user's function is maximised. Values and `optimum` are then its negatives.
    maximize: bool = False
    # Set where `evaluate` gives the vectors of several objectives. It then has no gradient.
    trade_off: TradeOff | None = None
    # True for a formula that repeats exactly and has no side effect.
    is_pure: bool = False
    # True where the user has said that a point's value differs from call to call.
    noisy: bool = False
    # True where even one evaluation for the record would be too dear.
    costly: bool = False
    # JSON values that enter the key of its runs, and leave its paid calls valid.
    run_versions: Sequence[Any] = ()
    # Evaluations made before any run, in the sign of `evaluate`. A failed one has the value NaN.
    known: Evaluations = Evaluations.unevaluated(NO_COLUMNS[:0])
    # What its user should be told before a run.
    notices: Sequence[str] = ()
    # How many points of a batch are evaluated at the same time.
    parallel: int = 1
    # How many rows to evaluate between looks at the clock. None is a whole batch.
    rows_at_once: int | None = None

    def __init__(self, space: Space | ArrayLike) -> None:
        self.space = space if isinstance(space, Space) else Space(space)

    @abstractmethod
    def evaluate(self, points: Array, gradient: bool = False) -> Evaluations:
        """At contiguous rows. Gradients are asked only of a problem that `has_gradient`."""

    def gradients_at(self, points: Array) -> Array:
        """At points whose values were the last to be asked for."""
        return self.evaluate(points, gradient=True).gradients

    def jacobian_at(self, point: Array) -> Array:
        """Of the residuals, where it has those and a gradient."""
        raise NotImplementedError

    def rows_before_interrupt(self) -> list[Evaluations]:
        """Those of an interrupted `evaluate` that had ended, as some of its parallel calls may."""
        return []

    def evaluate_until(self, deadline: float, points: Array, gradient: bool = False) -> Evaluations:
        """A few rows at a time: all of them, unless the deadline passes."""
        size, parts = self.rows_at_once or len(points), []
        for first in range(0, len(points), size):
            parts.append(self.evaluate(points[first : first + size], gradient))
            if clock.now() > deadline:
                break
        return joined(parts)

    @property
    def dim(self) -> int:
        return self.space.dim

    @property
    def bounds(self) -> Array:
        return self.space.bounds

    def value(self, points: ArrayLike) -> Array:
        """(n, dim) -> (n,), or (n, objectives) if there are several."""
        found = self.evaluate(self.space.points_of(points))
        return found.vectors if self.trade_off else found.values

    def value_and_gradient(self, points: ArrayLike) -> tuple[Array, Array]:
        """(n, dim) -> (n,), (n, dim)"""
        found = self.evaluate(self.space.points_of(points), self.has_gradient)
        if self.has_gradient:
            return found.values, found.gradients
        return found.values, Differences(self.space).gradients(self.value, found.points)

    def aim_at(self, optimum: float | None, maximize: bool) -> None:
        """In the user's sign."""
        self.maximize = bool(maximize)
        if optimum is not None:
            self.optimum = -float(optimum) if maximize else float(optimum)

    def aim_at_front(self, trade_off: TradeOff) -> None:
        """After its other attributes have been set."""
        if self.optimum is not None or self.has_residuals:
            raise InputError("'optimum' and 'residuals' are for one objective, not 'objectives'")
        trade_off.check_names(self.space.variables)
        self.trade_off, self.maximize, self.has_gradient = trade_off, False, False

    def started_at(self, x0: Any) -> Self:
        """A twin whose runs start at the user's `x0`."""
        twin = copy.copy(self)
        twin.space = self.space.started_at(x0)
        return twin

    def describe(self) -> Mapping[str, Any]:
        """Facts for reports, as JSON values. Those named like a column of runs.csv fill it."""
        return {}

    def prepare(self) -> None:
        """Load and compile what evaluations need. It is called before a run's clock starts."""

    def finish(self) -> None:
        """It is called when a run has ended, in whatever way."""

    def measuring_again(self) -> AbstractContextManager[None]:
        """Inside it, no point is answered from memory."""
        return nullcontext()

    def stand_in(self, best: Array) -> Array | None:
        """A point known beforehand to report in place of a run's best, if that is no solution."""
        return None

    def why_invalid(self) -> str:
        """What the latest invalid value was, if that is known."""
        return ""
