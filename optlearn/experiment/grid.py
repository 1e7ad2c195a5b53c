"""An experiment as cells, each with the key under which its runs are stored."""

from collections import Counter
from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from optlearn.base.digest import digest
from optlearn.base.errors import InputError, unknown
from optlearn.base.private_paths import concealed_facts
from optlearn.base.settings import Spec
from optlearn.core.optimizer import without_gradient
from optlearn.core.registry import OPTIMIZERS, PROBLEMS
from optlearn.experiment.cells import Cell, Method, RunId
from optlearn.experiment.file.document import located
from optlearn.experiment.file.experiment import Experiment
from optlearn.experiment.file.variants import Variant, refuse_large_grid
from optlearn.experiment.labels import by_label, setting_columns
from optlearn.experiment.manifest import optimizer_entry, problem_entry, stand_in_entry
from optlearn.experiment.optimizers import PlannedOptimizer, check_optimizer, refuse_ranges
from optlearn.experiment.plugins.loading import Plugins
from optlearn.experiment.problems import PlannedProblem, registered_subjects
from optlearn.experiment.provenance import Provenance
from optlearn.experiment.sources import stored_cells
from optlearn.experiment.training import supervised_subjects


class Slot(NamedTuple):
    """A cell's place in the tables."""

    cell: Cell
    problem: str
    optimizer: str
    fold: int | None
    effort: float  # a guess at a run's time, in no unit
    runs: int


class Grid:
    def __init__(self, experiment: Experiment, plugins: Plugins) -> None:
        for variant in experiment.optimizers:
            refuse_ranges(variant)
        self.experiment = experiment
        source = experiment.source
        self.source = Grid(source, plugins) if isinstance(source, Experiment) else None
        with located(experiment.places.get("source", "")):
            self.stored_source = stored_cells(source) if isinstance(source, Path) else {}
        self.plugins = plugins
        registered = list(registered_subjects(experiment.problems, plugins))
        self._supervised = supervised_subjects(experiment, plugins)
        self.subjects = registered + self._supervised.subjects
        self.datasets = self._supervised.datasets
        self.notices = self._supervised.notices
        own = [each for each in experiment.optimizers if not _is_made_elsewhere(each)]
        self._variants = by_label(OPTIMIZERS, own)
        self._rivals = self._read_rivals()
        # What stands in the optimizer's place for a model that fits itself.
        self._stand_in = "no optimizer" if "none" in self._variants else "none"
        self._check_axes()
        self._check_baseline()
        self.slots = [slot for subject in self.subjects for slot in self._slots(subject)]
        self._check_checkpoints()
        self.notices += plugins.notices
        in_use = self.optimizers if any(slot.cell.method for slot in self.slots) else []
        self.provenance = Provenance(self.subjects, in_use, plugins, experiment)

    def file_under(self, keys: Mapping[str, str]) -> None:
        """Once the store has said which version of the user's code and programs is at hand."""
        for subject in self.subjects:
            subject.file_under(keys)
        if any(slot.cell.method for slot in self.slots):
            self.optimizers = [each.filed_under(keys) for each in self.optimizers]
        self.slots = [slot for subject in self.subjects for slot in self._slots(subject)]

    @property
    def planned(self) -> int:
        return sum(slot.runs for slot in self.slots)

    def _runs(self, subject: PlannedProblem) -> int:
        return self.experiment.runs or subject.default_runs

    @cached_property
    def optimizers(self) -> list[PlannedOptimizer]:
        return [
            check_optimizer(label, variant, self.plugins, self.experiment.record)
            for label, variant in self._variants.items()
        ]

    def _read_rivals(self) -> dict[str, dict[str, Any]]:
        """By label, as the manifest keeps them."""
        if not (variants := list(filter(_is_made_elsewhere, self.experiment.optimizers))):
            return {}
        from optlearn.experiment.rivals.rivals import read_rivals  # it loads pandas

        rivals, notices = read_rivals(variants, self.subjects, self._variants)
        self.notices += notices
        return {rival.label: rival.for_manifest() for rival in rivals}

    def _check_axes(self) -> None:
        if not self.subjects:
            raise InputError(" ".join(["nothing is left to run.", *self.notices]))
        for label, count in Counter(subject.label for subject in self.subjects).items():
            if count > 1:
                raise InputError(f"two problems have the label '{label}': give one another 'label'")
        if not self.experiment.optimizers and not all(
            subject.fits_itself for subject in self.subjects
        ):
            raise InputError("the experiment needs 'optimizers': `optlearn list` names them")
        refuse_large_grid(
            sum(
                len(each.folds)
                * (1 if each.fits_itself else len(self._variants))
                * self._runs(each)
                for each in self.subjects
            )
        )

    def _check_baseline(self) -> None:
        baseline, labels = self.experiment.baseline, [*self._variants, *self._rivals]
        if baseline and baseline.casefold() not in map(str.casefold, labels):
            self.notices.append(f"No baseline: {unknown('optimizer', baseline, labels)}")

    def _check_checkpoints(self) -> None:
        """A trace can only mark parts of a budget that it knows."""
        suites = {each.label: each.suite for each in self.subjects}
        for slot in self.slots:
            suite, method = suites[slot.problem], slot.cell.method
            if suite and suite.checkpoints and method and method.stop.budget_at(1) is None:
                self.notices.append(
                    f"{slot.optimizer} has no budget, so its runs lack the checkpoints that "
                    f"{suite.title} exports."
                )
                return

    def _slots(self, subject: PlannedProblem) -> Iterator[Slot]:
        if subject.fits_itself:
            yield from self._folds(subject, None, ())
            return
        for optimizer in self.optimizers:
            if optimizer.needs.prefers_gradient and not subject.has_gradient:
                self.plugins.note(without_gradient(optimizer.label, subject.label))
            yield from self._folds(subject, optimizer, self._sources(subject, optimizer))

    def _folds(
        self,
        subject: PlannedProblem,
        optimizer: PlannedOptimizer | None,
        sources: tuple[RunId, ...],
    ) -> Iterator[Slot]:
        seed, method, terms = self.experiment.seed, None, []
        if optimizer:
            method = optimizer.method_on(subject)
            terms = list(optimizer.key_parts(method.stop).values())
        parts = [subject.versions, terms]
        for fold, posed in enumerate(subject.folds):
            stream = digest(subject.identity, fold, optimizer.identity if optimizer else None)
            yield Slot(
                Cell(digest(stream, seed, *parts, sources), posed, method, seed, stream, sources),
                subject.label,
                optimizer.label if optimizer else self._stand_in,
                fold + 1 if len(subject.folds) > 1 else None,
                _effort(subject, method),
                self._runs(subject),
            )

    def _sources(self, subject: PlannedProblem, optimizer: PlannedOptimizer) -> tuple[RunId, ...]:
        if optimizer.needs.draws_on is None:
            return ()
        with located(optimizer.place, optimizer.label):
            if (source := self.experiment.source) is None:
                raise InputError("it builds on earlier runs: name their experiment in 'source'")
            found = {
                run
                for cell in self.stored_source.values()
                if _serves(cell.problem, cell.optimizer, cell.is_plugin, subject, optimizer)
                for run in cell.runs
            }
            found |= {
                RunId(slot.cell.key, run)
                for slot in (self.source.slots if self.source else [])
                if _slot_serves(slot.cell, subject, optimizer)
                for run in range(1, slot.runs + 1)
            }
            if not found:
                raise InputError(f"'{source.name}' has no runs that it can use on {subject.label}")
        return tuple(sorted(found))  # as positions in a grid must not decide a result

    def manifest(self, command: str) -> dict[str, Any]:
        """The grid as the store keeps it: all that a report needs beside the runs."""
        columns = setting_columns(OPTIMIZERS, self._variants)
        methods: dict[str, dict[str, Method]] = {each.label: {} for each in self.subjects}
        for slot in self.slots:
            if slot.cell.method:
                methods[slot.problem][slot.optimizer] = slot.cell.method
        last = {label: each for row in methods.values() for label, each in row.items()}
        optimizers = {
            each.label: optimizer_entry(each, last[each.label].stop, columns[each.label])
            for each in (self.optimizers if last else [])
        }
        if any(subject.fits_itself for subject in self.subjects):
            optimizers[self._stand_in] = stand_in_entry()
        runs, seed = max(map(self._runs, self.subjects)), self.experiment.seed
        problems = {}
        for subject in self.subjects:
            own = methods[subject.label].items()
            stops = {label: each.stop for label, each in own if each.stop != last[label].stop}
            own_runs = None if self._runs(subject) == runs else self._runs(subject)
            problems[subject.label] = problem_entry(subject, seed, own_runs, stops)
        manifest = {
            "experiment": self.experiment.document,
            "command": command,
            "runs": runs,
            "notices": self.notices,
            "checksums": self._supervised.checksums | self.plugins.checksums,
            "problems": problems,
            "optimizers": optimizers,
            "cells": [[s.cell.key, s.problem, s.optimizer, s.fold] for s in self.slots],
        } | ({"rivals": list(self._rivals.values())} if self._rivals else {})
        return concealed_facts(manifest, self.experiment.root)


def _is_made_elsewhere(variant: Variant) -> bool:
    return getattr(OPTIMIZERS.factory(variant.spec.name), "made_elsewhere", False)


def _slot_serves(source: Cell, subject: PlannedProblem, heir: PlannedOptimizer) -> bool:
    if not isinstance(source.subject, Spec):
        return False
    assert source.method
    optimizer = OPTIMIZERS.resolved(source.method.optimizer)
    is_plugin = not OPTIMIZERS.is_built_in(optimizer.name)
    return _serves(PROBLEMS.resolved(source.subject), optimizer, is_plugin, subject, heir)


def _serves(
    problem: Spec, optimizer: Spec, is_plugin: bool, subject: PlannedProblem, heir: PlannedOptimizer
) -> bool:
    posed, draws_on = subject.folds[0], heir.needs.draws_on
    assert draws_on
    hides = is_plugin and OPTIMIZERS.built_in.is_built_in(optimizer.name)
    if not isinstance(posed, Spec) or (hides and OPTIMIZERS.is_built_in(heir.spec.name)):
        return False  # a built-in would take the plug-in's runs for those of the name that it hides
    return draws_on(PROBLEMS.resolved(posed), problem, optimizer)


def _effort(subject: PlannedProblem, method: Method | None) -> float:
    if method is None:
        return subject.size
    return subject.size * (method.stop.budget_at(subject.size) or method.stop.iterations or 1)
