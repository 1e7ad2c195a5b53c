"""Optuna's samplers."""

import inspect
import math
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from optlearn.base.arrays import Array
from optlearn.base.errors import InputError
from optlearn.base.settings import name_key
from optlearn.core.traits import library_versions
from optlearn.core.variables import Variable, Variables
from optlearn.optimizers.outside.driver import OutsideOptimizer, Search

_SAMPLERS = ("TPE", "GP", "CmaEs", "NSGAII", "QMC", "Random")  # without the word "Sampler"
_FURTHER_PACKAGES = {"GP": "torch", "CmaEs": "cmaes"}
_KNOW_CONSTRAINTS = ("TPE", "GP", "NSGAII")


@dataclass(frozen=True)
class Optuna(OutsideOptimizer):
    """A sampler of Optuna. It is told of integers, log scales, choices and constraints.

    All but CmaEs take several objectives.
    """

    algorithm: str = "TPE"

    library = "Optuna"
    libraries: ClassVar = {"optuna": "pip install 'optuna>=5'"}
    reserved_options = ("seed", "constraints_func")
    for_fronts = tuple(name for name in _SAMPLERS if name != "CmaEs")
    failure = math.inf  # its Gaussian process clips infinity, but is flattened by a huge number

    def __post_init__(self) -> None:
        if name_key(self.algorithm).endswith("sampler"):
            object.__setattr__(self, "algorithm", self.algorithm[: -len("sampler")])
        super().__post_init__()

    def algorithms(self) -> Collection[str]:
        return _SAMPLERS

    def check_options(self) -> None:
        import optuna

        if not hasattr(optuna.Trial, "set_constraint"):
            raise InputError(f"Optuna {optuna.__version__} is too old: {self.libraries['optuna']}")
        if package := _FURTHER_PACKAGES.get(self.algorithm):
            library_versions({package: f"pip install {package}"}, self.label)
        self.refuse_options_outside(inspect.signature(self._sampler_class).parameters)
        self._sampler_class(**self.given)

    def run(self, search: Search) -> None:
        import optuna

        verbosity = optuna.logging.get_verbosity()
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        try:
            self._run_study(search)
        finally:
            optuna.logging.set_verbosity(verbosity)

    @property
    def _sampler_class(self) -> Any:
        import optuna

        return getattr(optuna.samplers, f"{self.algorithm}Sampler")

    def _run_study(self, search: Search) -> None:
        import optuna

        options = self.given
        if self.algorithm == "QMC":
            options.setdefault("scramble", True)  # or every seed gives the same run
        has_constraints = search.is_constrained and self.algorithm in _KNOW_CONSTRAINTS
        variables = _scalars(search)
        space = {name: _distribution(each) for name, each in variables.by_name.items()}
        first = None if search.x0 is None else _parameters(variables, search.x0)
        if first and "x0" in inspect.signature(self._sampler_class).parameters:
            options.setdefault("x0", first)  # CmaEs takes no notice of a queued trial
        sampler = self._sampler_class(seed=search.seed, **options)
        study = optuna.create_study(sampler=sampler, directions=["minimize"] * search.objectives)
        for point, value, row in zip(*search.earlier(has_constraints), strict=True):
            earlier = optuna.trial.create_trial(
                params=_parameters(variables, point),
                distributions=space,
                values=np.atleast_1d(value).tolist(),
                constraints={str(index): excess for index, excess in enumerate(row.tolist())}
                or None,
            )
            study.add_trial(earlier)
        if first and math.isnan(search.known.values[0]):
            study.enqueue_trial(first)
        while True:
            trials = [study.ask(space) for _ in range(search.parallel)]
            numbers = np.array([[trial.params[name] for name in space] for trial in trials])
            points = [variables.encode(x) for x in variables.x_of(numbers)]
            if has_constraints:
                values, excesses = search.values_and_excesses(points)
                for trial, row in zip(trials, excesses.tolist(), strict=True):
                    for index, excess in enumerate(row):
                        trial.set_constraint(str(index), excess)
            else:
                values = search.values(points)
            for trial, value in zip(trials, values.tolist(), strict=True):
                study.tell(trial, value)


def _scalars(search: Search) -> Variables:
    """Optuna has no arrays, so each bit is a choice."""
    if not search.variables:
        pairs = enumerate(zip(search.low, search.high, strict=True))
        return Variables({f"x{i}": ends for i, ends in pairs})
    bit = Variable(choices=(0, 1))
    return Variables({k: bit if v.is_binary else v for k, v in search.variables.labels()})


def _parameters(variables: Variables, point: Array) -> dict[str, float]:
    pairs = zip(variables.by_name.items(), variables.numbers(point).tolist(), strict=True)
    return {name: int(number) if each.is_discrete else number for (name, each), number in pairs}


def _distribution(variable: Variable) -> Any:
    from optuna import distributions

    (low, high), log = variable.ends, variable.is_log
    if variable.choices is not None:
        return distributions.CategoricalDistribution(range(len(variable.choices)))
    if variable.is_discrete:
        return distributions.IntDistribution(int(low), int(high), log=log)
    return distributions.FloatDistribution(low, high, log=log)
