"""nevergrad's optimizers."""

import difflib
import importlib
import inspect
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar
from unittest.mock import patch

import numpy as np

from optlearn.core.optimizer import Needs
from optlearn.optimizers.outside.driver import OutsideOptimizer, Search


@contextmanager
def _mended() -> Iterator[None]:
    """Two faults of nevergrad 1.0.12 that NGOpt meets."""
    from cma.options_parameters import cma_default_options
    from nevergrad.optimization import metamodel

    with (
        # It calls float() on arrays of one number, which NumPy 2.4 refuses.
        patch.object(metamodel, "float", lambda array: np.asarray(array).item(), create=True),
        # It lets pycma seed numpy from the clock. NaN keeps the stream that the run has seeded.
        patch.dict(cma_default_options, seed=np.nan),
    ):
        yield


@dataclass(frozen=True)
class Nevergrad(OutsideOptimizer):
    """An optimizer of nevergrad. `options` change the configuration of one that has any."""

    algorithm: str = "NGOpt"

    library = "nevergrad"
    libraries: ClassVar = {"nevergrad": "pip install nevergrad"}
    reserved_options = ("parametrization", "budget", "num_workers")
    needs = Needs(budget=True)

    def algorithms(self) -> Collection[str]:
        import nevergrad

        return nevergrad.optimizers.registry

    def unknown_algorithm(self) -> str:
        """There are hundreds, too many to list."""
        nearest = difflib.get_close_matches(self.algorithm, self.algorithms(), n=5, cutoff=0)
        return (
            f"unknown algorithm '{self.algorithm}'. The nearest are {', '.join(nearest)}; "
            "nevergrad.optimizers.registry has all."
        )

    def check_options(self) -> None:
        self._configured()
        # It would import these within a run, which draws from the random stream of that run.
        for module in ("cma", "sklearn.linear_model"):
            importlib.import_module(module)

    @_mended()
    def run(self, search: Search) -> None:
        import nevergrad

        space = _space(search)
        space.random_state = np.random.RandomState(search.seed)
        create = self._configured()
        workers = 1 if self._registered.no_parallelization else search.parallel
        optimizer = create(parametrization=space, budget=search.budget, num_workers=workers)
        if search.variables and search.variables.is_bit.any():
            optimizer.arity_for_discrete_mutation = 2  # or half of its mutations change nothing
        if search.x0 is not None:
            optimizer.suggest(space.value)
        with suppress(nevergrad.errors.NevergradEarlyStopping):
            while search.budget:  # a sampler has no point beyond it
                candidates = [optimizer.ask() for _ in range(min(workers, search.budget))]
                values = search.values([_point(each.value, search) for each in candidates])
                for candidate, value in zip(candidates, values.tolist(), strict=True):
                    # Wrappers of other libraries refuse a suggestion, and start from it anyway.
                    with suppress(nevergrad.errors.TellNotAskedNotSupportedError):
                        optimizer.tell(candidate, value)

    @property
    def _registered(self) -> Any:
        import nevergrad

        return nevergrad.optimizers.registry[self.algorithm]

    def _configured(self) -> Any:
        """The registry holds classes, and configured instances of families of classes."""
        registered = self._registered
        if inspect.isclass(registered):
            self.refuse_options_outside(inspect.signature(registered).parameters)
            return partial(registered, **self.given)
        if not self.options:
            return registered
        self.refuse_options_outside(registered.config())
        return type(registered)(**registered.config() | self.given)


def _space(search: Search) -> Any:
    """Given no `init`, it samples over the whole box, and mutates about the box's centre."""
    from nevergrad import ops, p

    variables, is_placed = search.variables, search.is_restart or search.x0 is not None
    if variables is None or not variables.is_discrete.any():
        space = p.Array(shape=search.low.shape, lower=search.low, upper=search.high)
        if is_placed:
            space.value = search.start.copy()
        return space
    parts, point = [], variables.snap(search.start)
    for i in np.flatnonzero(~variables.is_bit).tolist():
        start = point[i].item()
        if variables.is_choice[i]:
            part, start = p.Choice(int(variables.levels[i])), int(start)
        else:
            part = p.Scalar(lower=search.low[i], upper=search.high[i])
            if variables.is_discrete[i] and not variables.is_log[i]:
                part.set_integer_casting()
        if is_placed:
            part.value = start
        parts.append(part)
    if not variables.is_bit.any():
        return p.Tuple(*parts)
    # What a TransitionChoice is made of. The whole is eight times as slow, and in 1.0.12 it makes a
    # (1+1) stall: that trusts a design which it has met twice more than any better one.
    casting = ops.Int()
    casting.arity = 2
    flips = casting(p.Array(init=np.full(variables.is_bit.sum(), 0.5)))
    return p.Tuple(flips, *parts) if parts else flips


def _point(value: Any, search: Search) -> Any:
    """From a value of `_space`. Its bits come first, and say which of the start's are flipped."""
    if search.variables is None or not (is_bit := search.variables.is_bit).any():
        return value
    flips, *others = [value] if is_bit.all() else value
    point = np.empty(len(is_bit))
    point[is_bit], point[~is_bit] = (flips > 0) != (search.start[is_bit] >= 0.5), others
    return point
