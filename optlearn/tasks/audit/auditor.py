"""The audit's runs: the same functions and seeds under conditions that should not matter."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass
from itertools import chain, cycle, islice, product
from typing import NamedTuple

from optlearn.base.digest import digest
from optlearn.base.errors import InputError
from optlearn.base.settings import Spec
from optlearn.core.outline import Outline
from optlearn.core.registry import OPTIMIZERS
from optlearn.core.stop import Stop
from optlearn.experiment.file.document import located
from optlearn.experiment.file.experiment import Experiment
from optlearn.experiment.labels import by_label
from optlearn.experiment.optimizers import (
    PlannedOptimizer,
    is_made_elsewhere,
    plan_optimizer,
    refuse_ranges,
)
from optlearn.experiment.runs import Pair, Run
from optlearn.runner.execution import Runner
from optlearn.tasks.audit.probes import DIM, FUNCTIONS, PROBE, WATCHED, registered
from optlearn.tasks.trials import Trial, Trials

SEEDS = 8
# A slow optimizer gets the largest of these budgets that it spends in `_SECONDS_A_RUN`.
_BUDGETS = (2500, 1000, 500, 250, 100, 50)
_SECONDS_A_RUN = 0.4
_KILL_AFTER = 30.0  # seconds, unless the budget is the user's


class Condition(NamedTuple):
    seeds: int = SEEDS
    centred: bool = False
    rotated: bool = False
    # A power of 4 changes no digit of a value or of its square root.
    factor: float = 1.0


CONDITIONS = {
    "plain": Condition(),
    "centred": Condition(centred=True),
    "rotated": Condition(rotated=True),
    "small": Condition(1, factor=2.0**-40),
    "large": Condition(1, factor=2.0**40),
    "again": Condition(1),
    "random": Condition(),  # random search in the optimizer's place
}
RUNS = len(FUNCTIONS) * sum(each.seeds for each in CONDITIONS.values())


@dataclass(frozen=True)
class Audited:
    label: str
    budget: int
    # By condition, and then by function and seed. Empty if the optimizer cannot run at all.
    trials: Mapping[str, Mapping[tuple[str, int], Trial]]
    failure: str | None = None


class Auditor:
    """Everything is checked here, before any run."""

    def __init__(self, experiment: Experiment, runner: Runner, budget: int | None = None) -> None:
        self._experiment, self._runner, self._budget = experiment, runner, budget
        self.notices: list[str] = []
        self.optimizers = list(self._checked(experiment))
        self.notices += experiment.plugins.notices
        if not self.optimizers:
            raise InputError(" ".join(["the file has no optimizer to audit.", *self.notices]))

    def _checked(self, experiment: Experiment) -> Iterator[PlannedOptimizer]:
        for variant in experiment.optimizers:
            refuse_ranges(variant)
        for label, variant in by_label(OPTIMIZERS, experiment.optimizers).items():
            if is_made_elsewhere(variant):
                self.notices.append(f"Left out {label}: its results were made elsewhere.")
                continue
            optimizer = plan_optimizer(label, variant, experiment.plugins)
            if optimizer.needs.draws_on:
                self.notices.append(f"Left out {label}: it builds on earlier runs.")
                continue
            with located(variant.place, label):
                optimizer.needs.check_problem(Outline(DIM))
            yield optimizer

    def run(self, name: str) -> list[Audited]:
        watcher, total = self._runner.watcher, RUNS * len(self.optimizers)
        watcher.notices(self.notices)
        with registered(), closing(self._runner.pool(self._experiment.plugins, [], {}, {})) as pool:
            trials = Trials(self._runner, pool)
            watcher.started(name, total, total)
            return [self._audit(optimizer, trials) for optimizer in self.optimizers]

    def _audit(self, optimizer: PlannedOptimizer, trials: Trials) -> Audited:
        pilots = self._pilots(optimizer, trials)
        if failure := _first_failure(pilots):
            self._runner.watcher.advanced(RUNS)
            return Audited(optimizer.label, _BUDGETS[0], {}, failure)
        budget = self._budget or _affordable(pilots)
        stop = Stop(budget=budget, kill_after=None if self._budget else _KILL_AFTER)
        places = [
            (condition, function, run)
            for condition, function in product(CONDITIONS, FUNCTIONS)
            for run in range(1, CONDITIONS[condition].seeds + 1)
        ]
        runs = [self._run(optimizer, stop, *place) for place in places]
        found: dict[str, dict[tuple[str, int], Trial]] = {name: {} for name in CONDITIONS}
        for (condition, function, run), trial in zip(places, trials.make(runs), strict=True):
            found[condition][function, run] = trial
        # To fail in other units of the value is a finding. Any other failure leaves none.
        needed = [runs.values() for name, runs in found.items() if CONDITIONS[name].factor == 1]
        failure = _first_failure(chain(*needed))
        return Audited(optimizer.label, budget, found, failure)

    def _pilots(self, optimizer: PlannedOptimizer, trials: Trials) -> list[Trial]:
        """More of them than workers, so that one finds its libraries loaded."""
        if self._budget:
            return []
        stop = Stop(budget=_BUDGETS[0], seconds=_SECONDS_A_RUN, kill_after=_KILL_AFTER)
        functions = islice(cycle(FUNCTIONS), max(len(FUNCTIONS), trials.pool.capacity() + 1))
        runs = [
            self._run(optimizer, stop, "plain", name, run) for run, name in enumerate(functions, 1)
        ]
        return trials.make(runs, counted=False)

    def _run(
        self, optimizer: PlannedOptimizer, stop: Stop, condition: str, function: str, run: int
    ) -> Run:
        _, centred, rotated, factor = CONDITIONS[condition]
        settings = {"centred": centred, "rotated": rotated, "factor": factor}
        problem = Spec(PROBE, {"function": function, "draw": run, **settings})
        key = digest(optimizer.label, repr(stop), condition, function)
        is_random = condition == "random"
        if is_random:
            key = digest(repr(stop), function)  # one set of runs serves every optimizer
        watched = Spec(WATCHED, {"optimizer": None if is_random else optimizer.spec})
        seed, stream = self._experiment.seed, digest("audit", function)
        return Run(Pair(key, problem, watched, stop, optimizer.gradient_cost, seed, stream), run)


def _first_failure(trials: Iterable[Trial]) -> str | None:
    return next((each["failure"] for each in trials if "failure" in each), None)


def _affordable(pilots: list[Trial]) -> int:
    spent = max(each["cost"] if each["stop"] == "seconds" else _BUDGETS[0] for each in pilots)
    return next((budget for budget in _BUDGETS if budget <= spent), _BUDGETS[-1])
