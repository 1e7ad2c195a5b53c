"""The parent's side of runs that are under way: it keeps their calls, and says how they go."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from optlearn.base.evidence.accesses import Access
from optlearn.base.shared_choices import Choice
from optlearn.core.evaluations import Evaluations, Standing
from optlearn.core.journal import Call, Progress
from optlearn.experiment.grid import Grid
from optlearn.experiment.runs import Run
from optlearn.runner.messages import Parent
from optlearn.runner.missing import Missing
from optlearn.store.call_table import Maker
from optlearn.store.columns import Record, RunId
from optlearn.store.database import Store
from optlearn.store.kept_choices import KeptChoices
from optlearn.store.paid_calls import Question


@dataclass
class CallCount:
    """Of the missing runs on costly problems."""

    planned: int | None  # None if a run has no budget
    done: int = 0
    failed: int = 0
    # On the problem that was heard of last, in the user's sign.
    best: float | None = None
    violation: float = 0.0


class Watcher:
    """Hears how an experiment is going. This one ignores it all."""

    def notice(self, text: str) -> None:
        pass

    def notices(self, texts: Iterable[str]) -> None:
        for text in texts:
            self.notice(text)

    def started(self, name: str, planned: int, due: int, calls: CallCount | None = None) -> None:
        pass

    def compiling(self) -> None:
        """Each time that a worker starts on a kernel."""

    def advanced(self, runs: int) -> None:
        """These have ended, and the count of calls may have changed."""

    def failed(self, run: str, message: str) -> None:
        pass

    def close(self) -> None:
        pass


class Supervisor(Parent):
    def __init__(self, grid: Grid, missing: Missing, store: Store, watcher: Watcher) -> None:
        self._pairs, self._provenance = missing.pairs, grid.provenance
        self._table, self._watcher = store.calls, watcher
        self._choices = KeptChoices(store.folder, watcher.notice)
        costly = [each for each in missing.problems if each.costly]
        self._problems = {each.label: each.costly for each in costly if each.costly}
        self._questions = {each.label: Question(each.facts) for each in costly}
        self._last_sent: dict[RunId, int] = {}
        self._progress: dict[RunId, Progress] = {}
        self._standings = {each.label: _best_known(each.known) for each in costly}
        self._budgets = {
            run.id: run.pair.stop.budget_at(run.pair.size) or 0
            for run in (missing.runs() if costly else ())
            if run.pair.problem_label in self._problems
        }
        budgets = self._budgets.values()
        self.calls = CallCount(sum(budgets) if all(budgets) else None) if costly else None

    def compiling(self) -> None:
        self._watcher.compiling()

    def accessed(self, accesses: Mapping[Access, str]) -> None:
        self._provenance.note_accesses(accesses)

    def choose(self, run: RunId, name: str, proposal: Choice | None) -> Choice | None:
        return self._choices.settle(self._pairs[run.key].optimizer_label, name, proposal)

    def read_calls(self, run: RunId) -> list[Call]:
        self._table.begin()
        self._last_sent[run] = 0
        return self._unsent(run)

    def write_calls(self, run: RunId, calls: Sequence[Call]) -> list[Call]:
        self._table.add(self._maker(run), calls)
        self._note_ending(run)
        return self._unsent(run)

    def give_up(self, run: RunId) -> None:
        self._table.give_up(self._maker(run))

    def evaluated(self, run: RunId, progress: Progress) -> None:
        assert self.calls
        label, worst = self._pairs[run.key].problem_label, Standing()
        before, self._progress[run] = self._progress.get(run, Progress(0, 0, worst)), progress
        self._standings[label] = min(self._standings[label], progress.standing)
        self.calls.violation, best = self._standings[label]
        sign = -1 if self._problems[label].maximize else 1
        has_best = best < math.inf and not (progress.is_noisy or self._problems[label].trade_off)
        self.calls.best = sign * best if has_best else None
        self.calls.done += progress.evaluations - before.evaluations
        self.calls.failed += progress.failed - before.failed
        self._watcher.advanced(0)

    def finished(self, records: Sequence[Record]) -> None:
        if records:
            self._note_ending(records[0].id)
        for run in (record.id for record in records if record.id in self._budgets):
            if self.calls and self.calls.planned:  # what it left of its budget is not planned
                made = self._progress[run].evaluations if run in self._progress else 0
                self.calls.planned -= self._budgets[run] - made
        self._watcher.advanced(len(records))
        for record in records:
            if record.traceback:
                pair = self._pairs[record.id.key]
                name = f"{pair.optimizer_label} on {pair.problem_label}, run {record.id.run}"
                self._watcher.failed(name, record.traceback.splitlines()[-1])

    def _note_ending(self, run: RunId) -> None:
        pair = self._pairs[run.key]
        self._provenance.note_ending(pair.problem_label, pair.optimizer_label)

    def _maker(self, run: RunId) -> Maker:
        pair = self._pairs[run.key]
        journal, seed = self._questions[pair.problem_label].journal, Run(pair, run.run).seed
        return Maker(journal, seed, run.key, pair.optimizer_label, run.run)

    def _unsent(self, run: RunId) -> list[Call]:
        """A run on a noisy problem may use only its own calls."""
        label, ours, calls = self._pairs[run.key].problem_label, self._maker(run), []
        is_noisy = self._problems[label].terms.noisy
        for row in self._questions[label].calls(self._table, self._last_sent[run]):
            self._last_sent[run] = row.id
            is_own = (row.maker.journal, row.maker.seed) == (ours.journal, ours.seed)
            calls += [row.call] if row.is_reusable and (is_own or not is_noisy) else []
        return calls


def _best_known(known: Evaluations | None) -> Standing:
    if known is None or not len((ranked := known.ranked()).values):
        return Standing()
    return Standing(float(ranked.violations[0]), float(ranked.values[0]))
