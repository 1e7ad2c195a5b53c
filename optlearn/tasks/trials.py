"""Runs that are asked for round by round, and not as a grid: those of tuning and of the audit."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from optlearn.base.evidence.accesses import Access
from optlearn.base.private_paths import concealed
from optlearn.experiment.provenance import Provenance
from optlearn.experiment.runs import Run
from optlearn.runner.execution import Runner
from optlearn.runner.messages import Delivery, Parent
from optlearn.runner.pools.dispatch import Pool, dispatch
from optlearn.store.columns import FIELDS, RunId
from optlearn.store.database import Store

# A run's fields with its notes. One that failed has the field `failure`, a message.
Trial = Mapping[str, Any]


class Trials(Parent):
    """The workers stay between rounds. A costly problem has no journal: only whole runs count."""

    def __init__(self, runner: Runner, pool: Pool) -> None:
        self.pool, self._watcher = pool, runner.watcher
        self._known: dict[RunId, Trial] = {}

    def make(self, runs: Sequence[Run], counted: bool = True) -> list[Trial]:
        """`counted` says whether they show as progress."""
        due = {run.id: run for run in runs if run.id not in self._known}
        self._watcher.advanced(counted * (len(runs) - len(due)))
        for delivery in dispatch(iter(due.values()), len(due), self.pool, self) if due else ():
            self._keep(delivery)
            self._watcher.advanced(counted * len(delivery.records))
        return [self._known[run.id] for run in runs]

    def compiling(self) -> None:
        self._watcher.compiling()

    def _keep(self, delivery: Delivery) -> None:
        for record in delivery.records:
            text = record.traceback
            failure = {"failure": concealed(text).splitlines()[-1]} if text else {}
            self._known[record.id] = _trial(record.fields, record.notes) | failure


class StoredTrials(Trials):
    """No run that succeeded is made twice."""

    def __init__(self, runner: Runner, pool: Pool, store: Store, provenance: Provenance) -> None:
        super().__init__(runner, pool)
        self._store, self._provenance = store, provenance
        self._grid = store.add_grid({"command": concealed(runner.command)}, make_current=False)
        self._stored = dict(_succeeded(store))
        self.reused = 0

    def make(self, runs: Sequence[Run], counted: bool = True) -> list[Trial]:
        for run in self._stored.keys() & {run.id for run in runs}:
            self._known[run] = self._stored.pop(run)
            self.reused += 1
        return super().make(runs, counted)

    def accessed(self, accesses: Mapping[Access, str]) -> None:
        self._provenance.note_accesses(accesses)

    def _keep(self, delivery: Delivery) -> None:
        self._store.add(delivery.records, self._grid, delivery.environment)
        self._provenance.note_ending()
        super()._keep(delivery)


def _succeeded(store: Store) -> Iterator[tuple[RunId, Trial]]:
    for page in store.rows():
        for _, key, run, _, notes, *fields in page:
            trial = _trial(dict(zip(FIELDS, fields, strict=True)), notes)
            if trial["status"] == "ok":
                yield RunId(key, run), trial


def _trial(fields: Mapping[str, Any], notes: str) -> dict[str, Any]:
    own_notes = {name: note for name, note in json.loads(notes).items() if name != "failure"}
    return own_notes | dict(fields)
