"""The parent's side of runs that are under way: it keeps their calls, and says how they go."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from optlearn.core.evaluations import Standing
from optlearn.core.journal import Call, Progress
from optlearn.experiment.cells import RunId, Task
from optlearn.experiment.grid import Grid
from optlearn.runner.messages import (
    Accessed,
    Compiling,
    Evaluated,
    GiveUp,
    ReadCalls,
    Settle,
    WriteCalls,
)
from optlearn.runner.missing import Due
from optlearn.runner.worker.records import run_seed
from optlearn.store.call_table import Maker
from optlearn.store.columns import Record
from optlearn.store.database import Store
from optlearn.store.kept_choices import KeptChoices


class Evaluations(NamedTuple):
    """Of the costly runs that are due."""

    done: int
    planned: int | None  # None if a run has no budget
    failed: int = 0
    # On the problem that was heard of last, in the user's sign.
    best: float | None = None
    violation: float = 0.0


class Watcher:
    """Hears how an experiment is going. This one ignores it all."""

    def notice(self, text: str) -> None:
        pass

    def started(
        self, name: str, planned: int, due: int, evaluations: Evaluations | None = None
    ) -> None:
        pass

    def compiling(self) -> None:
        """Each time that a worker starts on a kernel."""

    def evaluated(self, so_far: Evaluations) -> None:
        pass

    def advanced(self, runs: int) -> None:
        pass

    def failed(self, run: str, message: str) -> None:
        pass


class Correspondent:
    """Answers the workers' messages."""

    def __init__(self, grid: Grid, due: Due, store: Store, watcher: Watcher) -> None:
        self._store, self._provenance = store, grid.provenance
        self._due, self._calls, self._watcher = due, store.calls, watcher
        self._subjects = {each.label: each for each in grid.subjects if "journal" in each.facts}
        self._choices = KeptChoices(store.folder, watcher.notice)
        self._last_sent: dict[RunId, int] = {}
        self._progress: dict[RunId, Progress] = {}
        self._standings: dict[str, Standing] = {}
        tasks = due.tasks() if self._subjects else ()
        budgets = [self._budget(task.cell.key) for task in tasks if self._is_costly(task.cell.key)]
        self._so_far = Evaluations(0, sum(budgets) if all(budgets) else None)
        self.expected = self._so_far if budgets else None

    def answer(self, message: Any) -> list[Any]:
        match message:
            case Compiling():
                self._watcher.compiling()
            case Evaluated(run, progress):
                self._hear(run, progress)
            case ReadCalls(run):
                self._calls.begin()
                self._last_sent[run] = 0
                return self._unsent(run)
            case WriteCalls(run, calls):
                self._calls.add(self._maker(run), calls)
                self._advance(run)
                return self._unsent(run)
            case Accessed(_, accesses):
                self._provenance.hear(accesses, self._store)
            case Settle(run, name, proposal):
                return self._choices.settle(self._due.slots[run.cell].optimizer, name, proposal)
            case GiveUp(run):
                self._calls.give_up(self._maker(run))
        return []

    def finished(self, records: Sequence[Record]) -> None:
        """What a run left of its budget is no longer planned."""
        if records:
            self._advance(records[0].id)
        for run in (record.id for record in records if self._is_costly(record.id.cell)):
            if planned := self._so_far.planned:
                made = self._progress[run].evaluations if run in self._progress else 0
                self._show(planned=planned - self._budget(run.cell) + made)

    def _advance(self, run: RunId) -> None:
        slot = self._due.slots[run.cell]
        self._provenance.advance([slot.problem, slot.optimizer], self._store)

    def _is_costly(self, cell: str) -> bool:
        return self._due.slots[cell].problem in self._subjects

    def _budget(self, cell: str) -> int:
        slot = self._due.slots[cell]
        assert slot.cell.method
        return slot.cell.method.stop.budget_at(self._subjects[slot.problem].size) or 0

    def _maker(self, run: RunId) -> Maker:
        slot = self._due.slots[run.cell]
        journal = self._subjects[slot.problem].facts["journal"]
        return Maker(journal, run_seed(Task(slot.cell, run.run)), run.cell, slot.optimizer, run.run)

    def _unsent(self, run: RunId) -> list[Call]:
        """A run on a noisy problem may use only its own calls."""
        maker, calls = self._maker(run), []
        is_noisy = self._subjects[self._due.slots[run.cell].problem].facts.get("noisy")
        for number, seed, call in self._calls.reusable(maker.journal, self._last_sent[run]):
            self._last_sent[run] = number
            calls += [call] if seed == maker.seed or not is_noisy else []
        return calls

    def _hear(self, run: RunId, progress: Progress) -> None:
        label, worst = self._due.slots[run.cell].problem, Standing()
        before, self._progress[run] = self._progress.get(run, Progress(0, 0, worst)), progress
        self._standings[label] = min(self._standings.get(label, worst), progress.standing)
        violation, best = self._standings[label]
        sign = -1 if self._subjects[label].facts.get("maximize") else 1
        self._show(
            done=self._so_far.done + progress.evaluations - before.evaluations,
            failed=self._so_far.failed + progress.failed - before.failed,
            best=sign * best if best < math.inf and not progress.is_noisy else None,
            violation=violation,
        )

    def _show(self, **changes: Any) -> None:
        self._so_far = self._so_far._replace(**changes)
        self._watcher.evaluated(self._so_far)
