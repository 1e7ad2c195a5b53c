"""The instances that settings are raced and tested on: fresh ones, where a problem has others."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from optlearn.base.digest import digest, replaced
from optlearn.base.errors import InputError
from optlearn.base.seeds import derive_seed
from optlearn.base.settings import Spec
from optlearn.core.registry import PROBLEMS
from optlearn.experiment.file.experiment import Experiment
from optlearn.experiment.file.variants import Variant
from optlearn.experiment.labels import by_label
from optlearn.experiment.optimizers import PlannedOptimizer
from optlearn.experiment.problems import PlannedProblem, registered_problems
from optlearn.experiment.runs import Pair, Run
from optlearn.experiment.training import training_problems

_SETTING = "instance"
# Well above the instances that BBOB's workshops have used.
_LAST_RESERVED = 1000


@dataclass(frozen=True)
class Instance:
    """A problem and a run's number, which gives its seeds and, if it has them, its instance."""

    problem: PlannedProblem
    fold: int
    run: int

    @property
    def number(self) -> int | None:
        spec = self.problem.spec
        return spec.settings[_SETTING] + self.run - 1 if spec and _has_instances(spec) else None

    def run_of(self, optimizer: PlannedOptimizer, seed: int, keys: Mapping[str, str]) -> Run:
        """The seeds leave out the optimizer, so that every candidate gets the same."""
        problem, spec = self.problem, self.problem.folds[self.fold]
        if isinstance(spec, Spec) and self.number is not None:
            spec = Spec(spec.name, {**spec.settings, _SETTING: self.number})
        stop, stream = optimizer.stop_on(problem), digest("tuning", problem.identity, self.fold)
        key = digest(stream, seed, *replaced([problem.versions, optimizer.key_parts(stop)], keys))
        pair = Pair(key, spec, optimizer.spec, stop, optimizer.gradient_cost, seed, stream)
        return Run(pair, self.run)


class Instances:
    """Races get the odd runs, and the final test the even ones."""

    def __init__(self, experiment: Experiment) -> None:
        supervised = training_problems(experiment)
        registered = list(
            registered_problems(list(_fresh(experiment.problems)), experiment.plugins)
        )
        self.problems = registered + [each for each in supervised.problems if not each.fits_itself]
        if not self.problems:
            raise InputError("no problem is left that an optimizer runs on")
        for each in registered:
            if "trade_off" in each.facts and not each.facts["trade_off"]["ideal"]:
                raise InputError(
                    f"the fronts of {each.label} can be scored only beside each other: tune on "
                    "zdt or dtlz"
                )
        self.datasets = supervised.datasets
        self.notices = supervised.notices + list(_notices(registered))
        self._seed = experiment.seed
        self.folds = [(each, fold) for each in self.problems for fold in range(len(each.folds))]

    def for_race(self, number: int) -> Instance:
        """Each pass takes every problem once, in a new order."""
        passes, place = divmod(number, len(self.folds))
        rng = np.random.default_rng(derive_seed("tuning order", self._seed, passes))
        problem = self.folds[int(rng.permutation(len(self.folds))[place])]
        return Instance(*problem, 2 * passes + 1)

    def for_test(self, runs: int) -> list[Instance]:
        return [Instance(*each, 2 * run) for each in self.folds for run in range(1, runs + 1)]


def _has_instances(spec: Spec) -> bool:
    setting = PROBLEMS.settings(spec.name).get(_SETTING)
    return bool(setting) and type(PROBLEMS.resolved(spec).settings[_SETTING]) is int


def _fresh(variants: list[Variant]) -> Iterator[Variant]:
    """One variant for all that differ only in their instance, beyond any that the file names."""
    last = _LAST_RESERVED
    merged: dict[str, tuple[Variant, bool]] = {}
    for variant in variants:
        settings = dict(variant.spec.settings)
        if has_instances := _has_instances(variant.spec):
            last = max(last, settings.pop(_SETTING, 0))
        spec = Spec(variant.spec.name, settings)
        merged.setdefault(repr(spec), (replace(variant, spec=spec), has_instances))
    for label, variant in by_label(PROBLEMS, [each for each, _ in merged.values()]).items():
        spec = variant.spec
        if merged[repr(spec)][1]:
            spec = Spec(spec.name, {**spec.settings, _SETTING: last + 1})
        yield replace(variant, spec=spec, label=label)


def _notices(problems: list[PlannedProblem]) -> Iterator[str]:
    fixed = [each for each in problems if Instance(each, 0, 1).number is None]
    if names := list(dict.fromkeys(each.facts["name"] for each in fixed)):
        yield (
            f"There are no other instances of {' or '.join(names)}, so only the seeds are fresh. "
            "The settings are fitted to these very problems: test them on others."
        )
