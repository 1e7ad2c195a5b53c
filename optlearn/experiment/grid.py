"""An experiment as a grid of pairs, each with the key under which its runs are stored."""

import itertools
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from optlearn.base.digest import replaced
from optlearn.base.errors import InputError, unknown
from optlearn.core.optimizer import without_gradient
from optlearn.core.registry import OPTIMIZERS
from optlearn.core.stop import Stop
from optlearn.experiment.earlier_calls import start_search
from optlearn.experiment.file.document import located
from optlearn.experiment.file.experiment import Experiment, open_experiment
from optlearn.experiment.file.variants import Variant, refuse_large_grid
from optlearn.experiment.keys import resume_key, stream_of
from optlearn.experiment.labels import by_label
from optlearn.experiment.optimizers import (
    PlannedOptimizer,
    is_made_elsewhere,
    plan_optimizer,
    refuse_ranges,
)
from optlearn.experiment.problems import PlannedProblem, registered_problems
from optlearn.experiment.provenance import Provenance
from optlearn.experiment.runs import Pair
from optlearn.experiment.sources import planned_sources, stored_sources
from optlearn.experiment.training import training_problems
from optlearn.store.columns import RunId
from optlearn.store.database import Store


@contextmanager
def plan(config: Path | Mapping[str, Any], overrides: Sequence[str] = ()) -> Iterator["Grid"]:
    """The grid of an experiment file or mapping, whose plug-ins are loaded meanwhile."""
    with open_experiment(config, overrides) as experiment:
        yield Grid(experiment)


class Grid:
    def __init__(self, experiment: Experiment) -> None:
        for variant in experiment.optimizers:
            refuse_ranges(variant)
        self.experiment, source, plugins = experiment, experiment.source, experiment.plugins
        self.source = Grid(source) if isinstance(source, Experiment) else None
        with located(experiment.places.get("source", "")):
            self.source_pairs = stored_sources(source) if isinstance(source, Path) else {}
        self.problems = list(registered_problems(experiment.problems, plugins))
        self.trainings = training_problems(experiment)
        self.problems += self.trainings.problems
        self.datasets, self.notices = self.trainings.datasets, self.trainings.notices
        own = [each for each in experiment.optimizers if not is_made_elsewhere(each)]
        self.variants = by_label(OPTIMIZERS, own)
        self.rivals = self._read_rivals()
        # What stands in the optimizer's place for a model that fits itself.
        self.stand_in = "no optimizer" if "none" in self.variants else "none"
        needs_optimizers = not all(problem.fits_itself for problem in self.problems)
        self._check_axes(needs_optimizers)
        self._check_baseline()
        self.optimizers = [
            plan_optimizer(label, variant, plugins, experiment.record)
            for label, variant in (self.variants.items() if needs_optimizers else ())
        ]
        self.provenance = Provenance(self.problems, self.optimizers, experiment)
        self.pairs: list[Pair] = []
        self.plan_pairs()
        self._check_checkpoints()
        self.notices += [*plugins.notices, *_objectives_apart(experiment.problems)]

    def choose_versions(
        self, store: Store | None, out: Path, harmless: Collection[str], is_dry: bool = False
    ) -> None:
        """The keys are final once the store has said which version of the user's code is here."""
        self.provenance.choose_versions(store, out, harmless, is_dry)
        if store and len(self.optimizers) == 1 and not self.rivals:
            asked = self.optimizers[0].identity, self.experiment.seed, self.provenance.stored_grids
            for problem in self.problems:
                if problem.costly and self.runs_on(problem) == 1:
                    self.notices += start_search(problem, store, *asked)
        if self.provenance.keys or self.source:
            self.plan_pairs()

    def plan_pairs(self) -> None:
        """With the versions and the source's keys as they are known by now."""
        if self.source:
            self.source_pairs = planned_sources(self.source.pairs)
        self.pairs = [
            pair
            for problem in self.problems
            for optimizer in ([None] if problem.fits_itself else self.optimizers)
            for pair in self._pairs(problem, optimizer)
        ]

    @property
    def planned(self) -> int:
        return sum(pair.runs for pair in self.pairs)

    def runs_on(self, problem: PlannedProblem) -> int:
        return self.experiment.runs or problem.default_runs

    def _read_rivals(self) -> dict[str, dict[str, Any]]:
        """By label, as the manifest keeps them."""
        if not (variants := list(filter(is_made_elsewhere, self.experiment.optimizers))):
            return {}
        from optlearn.experiment.rivals.rivals import read_rivals  # it loads pandas

        rivals, notices = read_rivals(variants, self.problems, self.variants)
        self.notices += notices
        return {rival.label: rival.for_manifest() for rival in rivals}

    def _check_axes(self, needs_optimizers: bool) -> None:
        if not self.problems:
            raise InputError(" ".join(["nothing is left to run.", *self.notices]))
        for label, count in Counter(problem.label for problem in self.problems).items():
            if count > 1:
                raise InputError(f"two problems have the label '{label}': give one another 'label'")
        if needs_optimizers and not self.experiment.optimizers:
            raise InputError("the experiment needs 'optimizers': `optlearn list` names them")
        runs = (
            len(each.folds) * (1 if each.fits_itself else len(self.variants)) * self.runs_on(each)
            for each in self.problems
        )
        refuse_large_grid(sum(runs))

    def _check_baseline(self) -> None:
        baseline, labels = self.experiment.baseline, [*self.variants, *self.rivals]
        if baseline and baseline.casefold() not in map(str.casefold, labels):
            self.notices.append(f"No baseline: {unknown('optimizer', baseline, labels)}")

    def _check_checkpoints(self) -> None:
        """A trace can only mark parts of a budget that it knows."""
        suites = {each.label: each.suite for each in self.problems}
        for pair in self.pairs:
            suite = suites[pair.problem_label]
            if suite and suite.checkpoints and pair.stop.budget_at(1) is None:
                self.notices.append(
                    f"{pair.optimizer_label} has no budget, so its runs lack the checkpoints that "
                    f"{suite.title} exports."
                )
                return

    def _pairs(self, problem: PlannedProblem, optimizer: PlannedOptimizer | None) -> Iterator[Pair]:
        """One for each fold."""
        if optimizer and optimizer.needs.misses_gradient(problem.outline):
            self.experiment.plugins.note(without_gradient(optimizer.label, problem.label))
        sources = self._sources(problem, optimizer) if optimizer else ()
        stop = optimizer.stop_on(problem) if optimizer else Stop()
        seed, parts = self.experiment.seed, optimizer.key_parts(stop) if optimizer else {}
        versions, parts = replaced([problem.versions, parts], self.provenance.keys)
        for fold, spec in enumerate(problem.folds):
            stream = stream_of(problem.identity, fold, optimizer and optimizer.identity)
            yield Pair(
                key=resume_key(stream, seed, versions, parts, sources),
                problem=spec,
                optimizer=optimizer.spec if optimizer else None,
                stop=stop,
                gradient_cost=optimizer.gradient_cost if optimizer else 0,
                seed=seed,
                stream=stream,
                record=self.experiment.record,
                sources=sources,
                known=problem.known,
                problem_label=problem.label,
                optimizer_label=optimizer.label if optimizer else self.stand_in,
                fold=fold + 1 if len(problem.folds) > 1 else None,
                runs=self.runs_on(problem),
                size=problem.size,
            )

    def _sources(self, problem: PlannedProblem, optimizer: PlannedOptimizer) -> tuple[RunId, ...]:
        if optimizer.needs.draws_on is None:
            return ()
        with located(optimizer.place, optimizer.label):
            if (source := self.experiment.source) is None:
                raise InputError("it builds on earlier runs: name their experiment in 'source'")
            pairs = [each for each in self.source_pairs.values() if each.serves(problem, optimizer)]
            if not pairs:
                raise InputError(f"'{source.name}' has no runs that it can use on {problem.label}")
        # Sorted, as positions in a grid must not decide a result.
        return tuple(sorted(run for pair in pairs for run in pair.runs))


def _objectives_apart(problems: Sequence[Variant]) -> Iterator[str]:
    """`objective: [a, b]` is an axis like any other, but may have been meant as a front."""
    for _, variants in itertools.groupby(problems, lambda variant: variant.entry):
        given = (each.spec.settings.get("objective") for each in variants)
        if len(names := list(dict.fromkeys(n for n in given if isinstance(n, str)))) > 1:
            yield (
                f"Each of {', '.join(names)} is optimised alone, as 'objective' is a list. For "
                f"their front, write objectives: {{{', '.join(f'{n}: min' for n in names)}}}."
            )
