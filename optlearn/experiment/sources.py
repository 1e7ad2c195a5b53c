"""The earlier runs that an optimizer builds on: those of a results folder, or of another grid."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from optlearn.base.errors import InputError
from optlearn.base.settings import Spec
from optlearn.core.registry import OPTIMIZERS, PROBLEMS, Registry
from optlearn.experiment.optimizers import PlannedOptimizer
from optlearn.experiment.problems import PlannedProblem
from optlearn.experiment.runs import Pair
from optlearn.store.columns import RunId
from optlearn.store.database import open_store
from optlearn.store.manifest import PAIRS, runs_of


class SourcePair(NamedTuple):
    """With the defaults of its settings written out."""

    problem: Spec
    optimizer: Spec
    is_plugin: bool  # of the optimizer
    runs: list[RunId]

    def serves(self, problem: PlannedProblem, optimizer: PlannedOptimizer) -> bool:
        hides = self.is_plugin and OPTIMIZERS.built_in.is_built_in(self.optimizer.name)
        if hides and OPTIMIZERS.is_built_in(optimizer.spec.name):
            return False  # it would take the plug-in's runs for those of the name that it hides
        if not (problem.spec and (draws_on := optimizer.needs.draws_on)):
            return False
        return draws_on(PROBLEMS.resolved(problem.spec), self.problem, self.optimizer)


def planned_sources(pairs: Iterable[Pair]) -> dict[str, SourcePair]:
    """By their keys. Models' trainings are left out."""
    return {
        pair.key: SourcePair(
            PROBLEMS.resolved(pair.problem),
            OPTIMIZERS.resolved(pair.optimizer),
            not OPTIMIZERS.is_built_in(pair.optimizer.name),
            [RunId(pair.key, run) for run in range(1, pair.runs + 1)],
        )
        for pair in pairs
        if isinstance(pair.problem, Spec) and pair.optimizer
    }


def stored_sources(folder: Path) -> dict[str, SourcePair]:
    """The same for the runs of a folder's current grid that succeeded. No other will be made."""
    with open_store(folder) as store:
        manifest, statuses = store.manifest(), store.statuses()
    if manifest is None:
        raise InputError(f"there are no results in {folder} yet")
    found = {}
    for key, problem_label, optimizer_label, _ in manifest[PAIRS]:
        problem = manifest["problems"][problem_label]["facts"]
        optimizer = manifest["optimizers"][optimizer_label]["facts"]
        last = runs_of(manifest, problem_label)
        runs = [RunId(key, n) for n, is_ok in statuses.get(key, {}).items() if is_ok and n <= last]
        if runs and "dataset" not in problem:
            specs = _spec(PROBLEMS, problem), _spec(OPTIMIZERS, optimizer)
            found[key] = SourcePair(*specs, bool(optimizer.get("plugin")), runs)
    return found


def _spec(registry: Registry, facts: Mapping[str, Any]) -> Spec:
    """With the defaults of any settings that are newer than the store."""
    spec = Spec(facts["name"], facts["settings"])
    with suppress(InputError):  # a plug-in that is not loaded
        return registry.resolved(spec)
    return spec
