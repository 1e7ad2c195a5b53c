"""The instances that settings are raced and tested on. None is a suite's official one."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from optlearn.base.digest import digest
from optlearn.base.errors import InputError
from optlearn.base.seeds import derive_seed
from optlearn.base.settings import Spec
from optlearn.core.registry import PROBLEMS
from optlearn.experiment.cells import Cell, Task
from optlearn.experiment.file.experiment import Experiment
from optlearn.experiment.file.variants import Variant
from optlearn.experiment.labels import by_label
from optlearn.experiment.optimizers import PlannedOptimizer
from optlearn.experiment.plugins.loading import Plugins
from optlearn.experiment.problems import PlannedProblem, registered_subjects
from optlearn.experiment.training import supervised_subjects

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
        posed = self.problem.folds[self.fold]
        if isinstance(posed, Spec) and _has_instances(posed):
            return posed.settings[_SETTING] + self.run - 1
        return None

    def task(self, optimizer: PlannedOptimizer, seed: int) -> Task:
        """The seeds leave out the optimizer, so that every candidate gets the same."""
        subject, posed = self.problem, self.problem.folds[self.fold]
        if isinstance(posed, Spec) and self.number is not None:
            posed = Spec(posed.name, {**posed.settings, _SETTING: self.number})
        method = optimizer.method_on(subject)
        stream = digest("tuning", subject.identity, self.fold)
        key = digest(stream, seed, subject.versions, optimizer.key_parts(method.stop))
        return Task(Cell(key, posed, method, seed, stream), self.run)


class Instances:
    """Races get the odd runs, and the final test the even ones."""

    def __init__(self, experiment: Experiment, plugins: Plugins) -> None:
        supervised = supervised_subjects(experiment, plugins)
        registered = list(registered_subjects(list(_fresh(experiment.problems)), plugins))
        self.subjects = registered + [each for each in supervised.subjects if not each.fits_itself]
        if not self.subjects:
            raise InputError("no problem is left that an optimizer runs on")
        self.datasets = supervised.datasets
        journalled = [each.folds[0] for each in registered if "journal" in each.facts]
        self.costly = [each for each in journalled if isinstance(each, Spec)]
        self.notices = supervised.notices + list(_notices(registered))
        self._seed = experiment.seed
        self.problems = [(each, fold) for each in self.subjects for fold in range(len(each.folds))]

    def for_race(self, number: int) -> Instance:
        """Each pass takes every problem once, in a new order."""
        passes, place = divmod(number, len(self.problems))
        rng = np.random.default_rng(derive_seed("tuning order", self._seed, passes))
        problem = self.problems[int(rng.permutation(len(self.problems))[place])]
        return Instance(*problem, 2 * passes + 1)

    def for_test(self, runs: int) -> list[Instance]:
        return [Instance(*each, 2 * run) for each in self.problems for run in range(1, runs + 1)]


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


def _notices(subjects: list[PlannedProblem]) -> Iterator[str]:
    fixed = [each for each in subjects if Instance(each, 0, 1).number is None]
    if names := list(dict.fromkeys(each.facts["name"] for each in fixed)):
        yield (
            f"There are no other instances of {' or '.join(names)}, so only the seeds are fresh. "
            "The settings are fitted to these very problems: test them on others."
        )
