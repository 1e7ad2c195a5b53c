"""A costly run in a worker, whose calls go to the journal in the parent's store."""

import math
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from optlearn.base.errors import InputError
from optlearn.base.seeds import seeded_globals
from optlearn.base.settings import Spec
from optlearn.core.journal import Call, Journal, Progress
from optlearn.core.problem import Problem
from optlearn.experiment.plugins.loading import PluginBundle, Plugins
from optlearn.experiment.problems import build_problem
from optlearn.experiment.runs import Run
from optlearn.problems.costly.problem import CostlyProblem
from optlearn.problems.function.caller import FunctionCaller
from optlearn.problems.function.user_calls import UserCalls
from optlearn.runner.messages import Parent, RunInputs
from optlearn.store.columns import RunId

_SHOW_SECONDS = 0.2


@contextmanager
def journalled(problem: Problem, run: Run, inputs: RunInputs, parent: Parent) -> Iterator[None]:
    if not isinstance(problem, CostlyProblem):
        yield
        return
    problem.journal = journal = _ParentJournal(run.id, parent, inputs)
    if isinstance(problem.caller, FunctionCaller):
        problem.caller.recorder = inputs.recorder
        problem.caller.recipe = partial(_load_function, inputs.plugins, run)
    try:
        yield
    except InputError:  # as when the budget ends with no valid value: the cause is more use
        problem.require_success()
        raise
    finally:
        problem.caller.cancel()
        journal.flush()


def _load_function(plugins: PluginBundle, run: Run) -> UserCalls:
    """A plug-in cannot be imported, so another process builds the problem as the worker did."""
    Plugins().unpack(plugins)
    assert isinstance(run.pair.problem, Spec)
    with seeded_globals(run.instance_seed):
        problem = build_problem(run.pair.problem)
    assert isinstance(problem, CostlyProblem)
    assert isinstance(problem.caller, FunctionCaller)
    return problem.caller.calls


class _ParentJournal(Journal):
    def __init__(self, run: RunId, parent: Parent, inputs: RunInputs) -> None:
        self._run, self._parent, self._inputs = run, parent, inputs
        self._unshown: Progress | None = None
        self._shown_at = -math.inf

    def read(self) -> list[Call]:
        return self._parent.read_calls(self._run)

    def write(self, calls: Sequence[Call]) -> list[Call]:
        self._shown_at = -math.inf
        self._inputs.tell_accesses(self._parent)
        return self._parent.write_calls(self._run, calls)

    def give_up(self) -> None:
        self._parent.give_up(self._run)

    def show(self, progress: Progress) -> None:
        """A replay makes thousands of evaluations a second."""
        self._unshown = progress
        if time.monotonic() > self._shown_at + _SHOW_SECONDS:
            self.flush()

    def flush(self) -> None:
        if self._unshown:
            self._parent.evaluated(self._run, self._unshown)
        self._unshown, self._shown_at = None, time.monotonic()
