"""Tuning each entry of an experiment that leaves settings open."""

import math
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from optlearn.base.errors import InputError
from optlearn.base.seeds import derive_seed
from optlearn.base.settings import Spec, Tune
from optlearn.core.registry import OPTIMIZERS
from optlearn.experiment.file.document import located
from optlearn.experiment.file.experiment import Experiment
from optlearn.experiment.file.variants import Variant, refuse_large_grid
from optlearn.experiment.optimizers import PlannedOptimizer, plan_optimizer
from optlearn.experiment.provenance import Provenance
from optlearn.runner.execution import Runner
from optlearn.tasks.trials import StoredTrials, Trial, Trials
from optlearn.tasks.tune.friedman import Score
from optlearn.tasks.tune.instances import Instance, Instances
from optlearn.tasks.tune.racing import Racing
from optlearn.tasks.tune.space import SettingSpace

TUNED = "tuned"
_TEST_INSTANCES, _FEWEST_TEST_RUNS = 50, 3
_CONTESTANTS = 3  # the winner, the defaults and the ranges' midpoint


@dataclass(frozen=True)
class Tuned:
    variant: Variant  # with the winning settings
    racing: Racing
    unseen: list[Instance]
    trials: dict[str, list[Trial]]  # on `unseen`, of the winner and of each that it is set against
    max_runs: int
    budgets: list[int | None]  # of a run on each problem


def score(trial: Trial) -> Score:
    """Feasible before infeasible. Of two runs that reach the optimum, the sooner is the better."""
    if "failure" in trial:
        return math.inf, math.inf, math.inf
    solved_at = trial.get("solved_at") or (
        trial["cost"] if trial["stop"] in ("gap", "target") else None
    )
    violation = trial.get("violation", 0.0)
    return (violation, -math.inf, solved_at) if solved_at else (violation, trial["best"], 0.0)


class Tuner:
    """Everything is checked here, before any run."""

    def __init__(self, experiment: Experiment, runner: Runner) -> None:
        self._experiment, self._runner = experiment, runner
        self.variants = [each for each in experiment.optimizers if _is_open(each.spec)]
        if not self.variants:
            raise InputError(
                "no optimizer has a setting to tune: write one as in "
                "{name: de, f: {tune: [0.1, 1]}}. `optlearn run` tunes a model's settings"
            )
        self._instances = Instances(experiment)
        runner.require_programs(self._instances.problems)
        self._checked: dict[tuple[int, str], PlannedOptimizer] = {}
        self._any_succeeded = False
        self.limits, self.problems = experiment.race_limits, len(self._instances.folds)
        runs = self.limits.test_runs or max(_FEWEST_TEST_RUNS, -(-_TEST_INSTANCES // self.problems))
        self.most_runs = len(self.variants) * (
            self.limits.max_runs + _CONTESTANTS * runs * self.problems
        )
        refuse_large_grid(self.most_runs)
        self._unseen = self._instances.for_test(runs)
        self._racings = [self._racing(variant) for variant in self.variants]
        in_use = list(self._checked.values())
        self._provenance = Provenance(self._instances.problems, in_use, experiment)

    @property
    def notices(self) -> list[str]:
        return self._instances.notices + self._experiment.plugins.notices

    def run(self, folder: Path) -> list[Tuned]:
        """The races are decided by their runs alone, so stored runs replay them."""
        runner, provenance, instances = self._runner, self._provenance, self._instances
        runner.watcher.notices(self.notices)
        inputs = self._experiment.plugins, instances.problems, instances.datasets
        with runner.claimed_store(folder) as store, closing(runner.pool(*inputs, {})) as pool:
            provenance.choose_versions(store, runner.out, runner.harmless)
            runner.watcher.notices(provenance.notices)
            trials = StoredTrials(runner, pool, store, provenance)
            runner.watcher.started(folder.parent.name, self.most_runs, self.most_runs)
            with provenance.observing(store):
                races = zip(self.variants, self._racings, strict=True)
                found = [self._tune(variant, racing, trials) for variant, racing in races]
        if trials.reused:
            runner.watcher.notice(f"{trials.reused:,} of the runs were already stored.")
        return found

    def _racing(self, variant: Variant) -> Racing:
        rng = np.random.default_rng(derive_seed("racing", self._experiment.seed))
        with located(variant.place):
            space, check = SettingSpace(variant.spec), partial(self._check, variant)
            return Racing(space, self.problems, self.limits.max_runs, rng, check)

    def _tune(self, variant: Variant, racing: Racing, trials: Trials) -> Tuned:
        def evaluate(pairs: Sequence[tuple[Spec, int]]) -> list[Score]:
            asked = [(spec, self._instances.for_race(number)) for spec, number in pairs]
            return list(map(score, self._run(variant, asked, trials)))

        self._any_succeeded = False
        winner, space = racing.winner(evaluate).spec, racing.space
        rivals = {"defaults": space.defaults, "midpoint": space.midpoint}
        contestants = {TUNED: winner} | {
            role: spec for role, spec in rivals.items() if spec and self._can_run(variant, spec)
        }
        tested = {
            role: self._run(variant, [(spec, each) for each in self._unseen], trials)
            for role, spec in contestants.items()
        }
        stop_on, problems = self._check(variant, winner).stop_on, self._instances.problems
        budgets = [
            stop_on(p).budget_at(dim) if (dim := p.outline.dim) else stop_on(p).budget
            for p in problems
        ]
        won = replace(variant, spec=winner)
        return Tuned(won, racing, self._unseen, tested, self.limits.max_runs, budgets)

    def _run(
        self, variant: Variant, asked: Sequence[tuple[Spec, Instance]], trials: Trials
    ) -> list[Trial]:
        seed, keys = self._experiment.seed, self._provenance.keys
        found = trials.make(
            [each.run_of(self._check(variant, spec), seed, keys) for spec, each in asked]
        )
        failures = [trial["failure"] for trial in found if "failure" in trial]
        self._any_succeeded |= len(failures) < len(found)
        if failures and not self._any_succeeded:
            raise InputError(f"the first {len(found)} runs all failed, as in: {failures[0]}")
        for (spec, instance), trial in zip(asked, found, strict=True):
            if "failure" in trial:
                run = f"{OPTIMIZERS.label(spec)} on {instance.problem.label}"
                self._runner.watcher.failed(run, trial["failure"])
        return found

    def _check(self, variant: Variant, spec: Spec) -> PlannedOptimizer:
        if (key := (id(variant), repr(spec))) not in self._checked:
            label = variant.label or spec.name
            optimizer = plan_optimizer(label, replace(variant, spec=spec), self._experiment.plugins)
            if optimizer.needs.draws_on:
                raise InputError(f"{label} builds on earlier runs, which fresh instances lack")
            for problem in self._instances.problems:
                optimizer.stop_on(problem)
            self._checked[key] = optimizer
        return self._checked[key]

    def _can_run(self, variant: Variant, spec: Spec) -> bool:
        try:
            self._check(variant, spec)
        except InputError:
            return False
        return True


def _is_open(spec: Spec) -> bool:
    return any(isinstance(value, Tune) for value in spec.settings.values())
