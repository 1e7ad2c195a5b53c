"""An experiment as cells, each with the key under which its runs are stored."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any, NamedTuple

from optlearn.core.errors import InputError, unknown
from optlearn.core.needs import needs_of
from optlearn.core.registry import OPTIMIZERS, PROBLEMS
from optlearn.core.seeds import digest
from optlearn.core.settings import Spec
from optlearn.core.stop import BUDGET_STOP, Stop, with_hard_limit
from optlearn.learning.training import THESIS_STOP
from optlearn.runner.cells import Cell, Method, RunId, Training
from optlearn.runner.columns import setting_columns
from optlearn.runner.document import located
from optlearn.runner.entries import Choice, by_label, refuse_large_grid
from optlearn.runner.experiment import Experiment
from optlearn.runner.plugins import Plugins
from optlearn.runner.subjects import Subject, describe, gather_subjects, version

SELF_FITTING = "none"


class Slot(NamedTuple):
    """A cell's place in the tables."""

    cell: Cell
    problem: str
    optimizer: str
    fold: int | None
    effort: float  # a guess at a run's time, in no unit


@dataclass
class _Contender:
    label: str
    method: Method | None
    optimizer: Any
    place: str
    identity: Any
    # Named, so that a dry run can say which of them changed.
    parts: dict[str, Any]


class Grid:
    def __init__(self, experiment: Experiment, plugins: Plugins) -> None:
        self.experiment = experiment
        self.source = Grid(experiment.source, plugins) if experiment.source else None
        self._plugins = plugins
        self._subjects = gather_subjects(experiment, plugins)
        self.datasets = self._subjects.datasets
        self.notices = self._subjects.notices
        self._choices = by_label(OPTIMIZERS, experiment.optimizers)
        self._contenders: dict[bool, list[_Contender]] = {}
        self._check_size()
        self._check_baseline()
        self.slots = [slot for each in self._subjects.members for slot in self._slots(each)]

    @property
    def planned(self) -> int:
        return len(self.slots) * self.experiment.runs

    def _check_size(self) -> None:
        members = self._subjects.members
        if not members:
            raise InputError(" ".join(["nothing is left to run.", *self.notices]))
        if not self._choices and not all(subject.fits_itself for subject in members):
            raise InputError("the experiment needs 'optimizers': `optlearn list` names them")
        cells = sum(len(s.folds) * (1 if s.fits_itself else len(self._choices)) for s in members)
        refuse_large_grid(cells * self.experiment.runs)

    def _check_baseline(self) -> None:
        baseline = self.experiment.baseline
        if baseline and baseline.casefold() not in map(str.casefold, self._choices):
            self.notices.append(f"No baseline: {unknown('optimizer', baseline, self._choices)}")

    def _slots(self, subject: Subject) -> Iterator[Slot]:
        seed = self.experiment.seed
        for contender in self._contenders_for(subject):
            sources = self._sources(subject, contender)
            terms = list(contender.parts.values())
            for fold, posed in enumerate(subject.folds):
                stream = digest(subject.identity, fold, contender.identity)
                key = digest(stream, seed, subject.versions, terms, sources)
                yield Slot(
                    Cell(key, posed, contender.method, seed, stream, sources),
                    subject.label,
                    contender.label,
                    fold + 1 if len(subject.folds) > 1 else None,
                    _effort(subject, contender.method),
                )

    def _contenders_for(self, subject: Subject) -> list[_Contender]:
        if subject.fits_itself:
            return [_Contender(SELF_FITTING, None, None, "", None, {})]
        is_supervised = isinstance(subject.folds[0], Training)
        if is_supervised not in self._contenders:
            default = THESIS_STOP if is_supervised else BUDGET_STOP
            self._contenders[is_supervised] = [
                self._contender(label, choice, default) for label, choice in self._choices.items()
            ]
        return self._contenders[is_supervised]

    def _contender(self, label: str, choice: Choice, default_stop: Stop) -> _Contender:
        spec, limits = choice.spec, dict(choice.terms)
        price = limits.pop("gradient_cost", 1.0)
        stop = with_hard_limit(Stop(**limits), default_stop)
        with located(choice.place, label):
            optimizer = OPTIMIZERS.build(spec)
            if not callable(getattr(optimizer, "minimize", None)):
                raise InputError("an optimizer needs the method minimize(self, objective, rng)")
            needs_of(optimizer).check_stop(stop)
        identity = OPTIMIZERS.identity(spec)
        deciding = asdict(replace(stop, kill_after=None))
        parts = {
            "the optimizer's settings": identity,
            "the optimizer's code": version(OPTIMIZERS, spec, self._plugins),
            "the stop": {name: limit for name, limit in deciding.items() if limit is not None},
            "the gradient's cost": price,
        }
        return _Contender(
            label, Method(spec, stop, price), optimizer, choice.place, identity, parts
        )

    def _sources(self, subject: Subject, contender: _Contender) -> tuple[RunId, ...]:
        draws_on = needs_of(contender.optimizer).draws_on
        if draws_on is None:
            return ()
        posed = subject.folds[0]
        with located(contender.place, contender.label):
            if self.source is None:
                raise InputError("it builds on earlier runs: name their experiment in 'source'")
            keys = [
                slot.cell.key
                for slot in self.source.slots
                if isinstance(posed, Spec)
                and _offers(slot.cell, PROBLEMS.resolved(posed), draws_on)
                and not _mistakes(contender.method, slot.cell.method)
            ]
            if not keys:
                name = self.source.experiment.name
                raise InputError(f"'{name}' has no runs that it can use on {subject.label}")
        runs = range(1, self.source.experiment.runs + 1)
        # In the order of their keys, as positions in a grid must not decide a result.
        return tuple(RunId(key, run) for key in sorted(set(keys)) for run in runs)

    def manifest(self, command: str) -> dict[str, Any]:
        """The grid as the store keeps it: all that a report needs beside the runs."""
        members, columns = self._subjects.members, setting_columns(OPTIMIZERS, self._choices)
        contenders = [each for group in self._contenders.values() for each in group]
        optimizers = {each.label: _facts(each, columns[each.label]) for each in contenders}
        if any(subject.fits_itself for subject in members):
            facts: dict[str, Any] = {"name": SELF_FITTING, "gradient_cost": None}
            facts |= {"settings": {}, "stop": {}}
            optimizers[SELF_FITTING] = {"facts": facts, "columns": {}, "parts": {}}
        return {
            "experiment": self.experiment.document,
            "command": command,
            "runs": self.experiment.runs,
            "notices": self.notices,
            "checksums": self._subjects.checksums | self._plugins.checksums,
            "problems": {each.label: self._subject_facts(each) for each in members},
            "optimizers": optimizers,
            "cells": [[s.cell.key, s.problem, s.optimizer, s.fold] for s in self.slots],
        }

    def _subject_facts(self, subject: Subject) -> dict[str, Any]:
        identity = dict(subject.identity)
        parts = {
            "the data": identity.pop("data", None) if "dataset" in subject.facts else None,
            "the problem's settings": identity,
            "the problem's code or files": subject.versions,
            "the seed": self.experiment.seed,
        }
        return {"facts": subject.facts, "columns": subject.columns, "parts": parts}


def _offers(cell: Cell, problem: Spec, draws_on: Any) -> bool:
    if not isinstance(cell.subject, Spec) or cell.method is None:
        return False
    optimizer = OPTIMIZERS.resolved(cell.method.optimizer)
    return draws_on(problem, PROBLEMS.resolved(cell.subject), optimizer)


def _mistakes(heir: Method | None, source: Method | None) -> bool:
    """Whether a built-in would take a plug-in's runs for those of the built-in of that name."""
    assert heir
    assert source
    is_ours = OPTIMIZERS.is_built_in(heir.optimizer.name)
    return is_ours and OPTIMIZERS.hides_built_in(source.optimizer.name)


def _effort(subject: Subject, method: Method | None) -> float:
    if method is None:
        return subject.size
    return subject.size * (method.stop.budget_at(subject.size) or method.stop.iterations or 1)


def _facts(contender: _Contender, columns: Mapping[str, Any]) -> dict[str, Any]:
    assert contender.method
    facts = describe(OPTIMIZERS, contender.method.optimizer) | {
        "stop": contender.parts["the stop"],
        "gradient_cost": contender.method.gradient_cost,
    }
    return {"facts": facts, "columns": columns, "parts": contender.parts}
