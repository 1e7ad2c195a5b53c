"""Choosing hyperparameters with PBIL on a validation third (thesis section 5.3.1)."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from optlearn.base.arrays import Array
from optlearn.base.seeds import Instance
from optlearn.base.settings import Count, Spec, Tune, show
from optlearn.core.evaluations import Evaluations
from optlearn.core.problem import Problem
from optlearn.core.ranges import setting_of, variable_of
from optlearn.core.registry import ERRORS, MODELS, Registry
from optlearn.core.run import Solver
from optlearn.core.stop import Stop
from optlearn.core.variables import Variables
from optlearn.learning.datasets.dataset import Rows
from optlearn.learning.fitting import InvalidPrediction, fit
from optlearn.learning.models.kinds import Weighted
from optlearn.learning.models.plugin import is_for_classes_only
from optlearn.learning.models.rbf import RBF

_TRAINING_WEIGHT = 0.05
_LEARNING_RATE = 0.2
_DIGITS = 4


@dataclass(frozen=True)
class Tuning:
    """How long PBIL searches. It trains at most iterations x population models."""

    iterations: Count = 10
    population: Count = 10


class TunedSettings(NamedTuple):
    model: Spec
    error: Spec
    text: str  # the tuned settings, as "error=mse, hidden=32"


def corners(spec: Spec) -> Iterator[Spec]:
    """The spec with every combination of its options, and of the ends of its ranges."""
    options = (v.options if isinstance(v, Tune) else (v,) for v in spec.settings.values())
    for values in product(*options):
        yield Spec(spec.name, dict(zip(spec.settings, values, strict=True)))


def suited(registry: Registry, spec: Spec, is_classification: bool) -> Spec | None:
    """The spec without the options that make no sense for the task, if any are left."""
    viable = [
        corner.settings
        for corner in corners(spec)
        if is_classification or not is_for_classes_only(registry.build(corner))
    ]
    settings = dict(spec.settings)
    for key, value in settings.items():
        if isinstance(value, Tune) and not value.is_range:
            kept = (o for o in value.options if any(corner[key] == o for corner in viable))
            settings[key] = Tune(tuple(kept))
    return Spec(spec.name, settings) if viable else None


@dataclass(frozen=True)
class OpenSettings:
    """What is left to decide. Each open setting is one coordinate of the unit cube."""

    model: Spec
    error: Spec | Tune

    @property
    def dim(self) -> int:
        errors = self.error.options if isinstance(self.error, Tune) else (self.error,)
        return (
            len(_open(self.model))
            + isinstance(self.error, Tune)
            + max(len(_open(error)) for error in errors)
        )

    def decode(self, point: Array) -> TunedSettings:
        coordinates = iter(point.tolist())
        error, shown = self.error, dict[str, Any]()
        if isinstance(error, Tune):
            error = _pick(error, next(coordinates))
            shown = {"error": error.name, **error.settings}
        assert isinstance(error, Spec)
        specs = []
        for spec in (error, self.model):
            picked = {key: _pick(tune, next(coordinates)) for key, tune in _open(spec).items()}
            specs.append(Spec(spec.name, {**spec.settings, **picked}))
            shown |= picked
        return TunedSettings(
            specs[1], specs[0], ", ".join(f"{k}={show(v)}" for k, v in shown.items())
        )


def choose(
    space: OpenSettings, training: Rows, solver: Solver | None, instance: Instance, tuning: Tuning
) -> TunedSettings:
    """The best settings found. It is given the training rows only."""
    from optlearn.optimizers.population.pbil import PBIL  # loads numba, which few runs here need

    inner, validation = training.divide(2 / 3, instance.rng("validation"))
    # Plain accuracy would tune away what class weights are for.
    is_balanced = training.is_classification and any(
        isinstance(model, Weighted) and model.class_weights == "balanced"
        for model in map(MODELS.build, corners(space.model))
    )

    def assess(choice: TunedSettings) -> float:
        model, error = MODELS.build(choice.model), ERRORS.build(choice.error)
        try:
            fitted = fit(inner, model, error, solver, instance)
            held, seen = (r.score(fitted.predict(r), is_balanced) for r in (validation, inner))
        except InvalidPrediction:
            return math.inf
        merit = held + _TRAINING_WEIGHT * seen
        return -merit if training.is_classification else merit

    pbil = PBIL(population=tuning.population, rate=_LEARNING_RATE, mutation_chance=0)
    # Seeded by the instance, so that every optimizer is offered the same first settings.
    seed = int(instance.rng("tuning").integers(2**48))
    search = Solver(pbil, Stop(budget=tuning.iterations * tuning.population), seed=seed)
    best = space.decode(search.solve(_Validation(space, assess)).point)
    return _with_variance(best, training.attributes)


class _Validation(Problem):
    is_pure = True

    def __init__(self, space: OpenSettings, assess: Callable[[TunedSettings], float]) -> None:
        super().__init__([(0.0, 1.0)] * space.dim)
        self._space, self._assess = space, assess
        self._known: dict[str, float] = {}

    def evaluate(self, points: Array, gradient: bool = False) -> Evaluations:
        choices = [self._space.decode(point) for point in points]
        for choice in choices:
            if choice.text not in self._known:
                self._known[choice.text] = self._assess(choice)
        return Evaluations(points, np.array([self._known[choice.text] for choice in choices]))


def _open(spec: Spec) -> dict[str, Tune]:
    return {key: value for key, value in spec.settings.items() if isinstance(value, Tune)}


def _pick(tune: Tune, share: float) -> Any:
    variables = Variables({"setting": variable_of(tune)})
    return setting_of(tune, variables.design_at(np.array([share]))["setting"])


def _with_variance(choice: TunedSettings, attributes: int) -> TunedSettings:
    """The thesis's table gives the variance that a spread stands for."""
    model = MODELS.build(choice.model)
    if isinstance(model, RBF) and model.spread:
        variance = model.variance_for(attributes)
        return choice._replace(text=f"{choice.text}, variance={variance:.{_DIGITS}g}")
    return choice
