"""Runs that are asked for round by round, and not as a grid: those of tuning and of the audit."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from optlearn.base.private_paths import concealed
from optlearn.experiment.cells import RunId, Task
from optlearn.experiment.provenance import Provenance
from optlearn.runner.execution import Runner
from optlearn.runner.messages import Accessed, Compiling, RunInputs
from optlearn.runner.pools.dispatch import Pool, dispatch
from optlearn.store.database import FIELDS, Store, open_store
from optlearn.store.folder import claim, set_aside

# A run's fields with its notes. One that failed has the field `failure`, a message.
Trial = Mapping[str, Any]


class Trials:
    """The workers stay between rounds. With a store, no run that succeeded is made twice."""

    def __init__(
        self,
        runner: Runner,
        pool: Pool,
        store: Store | None = None,
        provenance: Provenance | None = None,
    ) -> None:
        self._provenance = provenance
        self._watcher = runner.watcher
        self._pool = pool
        self._store = store
        self._grid = (
            store.add_grid({"command": concealed(runner.command)}, make_current=False)
            if store
            else 0
        )
        self._stored = dict(_succeeded(store)) if store else {}
        self._known: dict[RunId, Trial] = {}
        self.reused = 0

    @property
    def workers(self) -> int:
        return self._pool.capacity()

    def run(self, tasks: Sequence[Task], counted: bool = True) -> list[Trial]:
        """`counted` says whether they show as progress."""
        ids = [RunId(task.cell.key, task.run) for task in tasks]
        for run in self._stored.keys() & ids:
            self._known[run] = self._stored.pop(run)
            self.reused += 1
        due = {run: task for run, task in zip(ids, tasks, strict=True) if run not in self._known}
        self._watcher.advanced(counted * (len(tasks) - len(due)))
        deliveries = dispatch(iter(due.values()), len(due), self._pool, self._answer)
        for records, environment in deliveries if due else ():
            if self._store and self._provenance:
                self._store.add(records, self._grid, environment)
                self._provenance.advance(None, self._store)
            for record in records:
                text = record.traceback
                failure = {"failure": concealed(text).splitlines()[-1]} if text else {}
                self._known[record.id] = _trial(record.fields, record.notes) | failure
            self._watcher.advanced(counted * len(records))
        return [self._known[run] for run in ids]

    def _answer(self, message: object) -> list[Any]:
        """A costly problem gets an empty journal: only whole runs are kept."""
        if isinstance(message, Compiling):
            self._watcher.compiling()
        elif isinstance(message, Accessed) and self._provenance and self._store:
            self._provenance.hear(message.accesses, self._store)
        return []


@contextmanager
def passing_trials(runner: Runner) -> Iterator[Trials]:
    """Trials that are not stored."""
    with closing(runner.pool(RunInputs(runner.plugins.bundle(), {}, {}))) as pool:
        yield Trials(runner, pool)


@contextmanager
def stored_trials(
    runner: Runner, folder: Path, inputs: RunInputs, provenance: Provenance
) -> Iterator[Trials]:
    with claim(folder):
        if runner.fresh and (place := set_aside(folder)):
            runner.watcher.notice(f"The earlier results are now in {place}.")
        with open_store(folder, create=True) as store, closing(runner.pool(inputs)) as pool:
            provenance.settle(store, runner.out, runner.harmless)
            for notice in provenance.notices:
                runner.watcher.notice(notice)
            with provenance.observing(store):
                yield Trials(runner, pool, store, provenance)


def _succeeded(store: Store) -> Iterator[tuple[RunId, Trial]]:
    for page in store.rows():
        for _, cell, run, _, notes, *fields in page:
            trial = _trial(dict(zip(FIELDS, fields, strict=True)), notes)
            if trial["status"] == "ok":
                yield RunId(cell, run), trial


def _trial(fields: Mapping[str, Any], notes: str) -> dict[str, Any]:
    own_notes = {name: note for name, note in json.loads(notes).items() if name != "failure"}
    return own_notes | dict(fields)
