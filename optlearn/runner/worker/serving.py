"""What a worker does: turn tasks into records. It never opens the store."""

import gc
import math
import pickle
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from optlearn.base import clock
from optlearn.base.errors import InputError
from optlearn.base.processes.child import Channel
from optlearn.base.seeds import Instance, seeded_globals
from optlearn.base.shared_choices import Choice, kept_by
from optlearn.core.objective import Objective
from optlearn.core.problem import Problem
from optlearn.core.registry import OPTIMIZERS
from optlearn.core.run import Outcome, Solver
from optlearn.core.stop import Stop
from optlearn.experiment.cells import RunId, Task, Training
from optlearn.experiment.plugins.loading import Plugins
from optlearn.experiment.problems import build_problem
from optlearn.learning.training import train
from optlearn.machine import compile_observers
from optlearn.runner.messages import (
    Compiling,
    Delivery,
    Line,
    OutOfMemory,
    Question,
    RunInputs,
    Settle,
)
from optlearn.runner.worker import costly, records
from optlearn.runner.worker.run_clock import Countdown, imports_off_the_clock, kill_limit
from optlearn.runner.worker.timing import timing
from optlearn.store.columns import Record

# A batch of tiny runs is handed back after this long, so little is ever unsaved.
_SLICE_SECONDS = 0.2


def serve(channel: Channel) -> None:
    """A worker process's whole life."""
    line, inputs = _ToParent(channel), pickle.loads(channel.receive())
    compile_observers.append(lambda: line.tell(Compiling()))
    with inputs.recording():
        Plugins().unpack(inputs.plugins)
    gc.freeze()  # what is loaded by now stays, so no run need pay for walking it
    while True:
        delivery = run_batch(pickle.loads(channel.receive()), inputs, line)
        sys.stdout.flush()
        channel.send(delivery)


class _ToParent(Line):
    def __init__(self, channel: Channel) -> None:
        self._channel = channel

    def tell(self, note: object) -> None:
        self._channel.send(note)

    def ask(self, question: Question) -> Sequence[Any]:
        self._channel.send(question)
        return self._channel.receive()


def run_batch(tasks: Sequence[Task], inputs: RunInputs, line: Line | None = None) -> Delivery:
    line = line or Line()
    done: list[Record] = []
    deadline = time.monotonic() + _SLICE_SECONDS
    with imports_off_the_clock():
        for task in tasks:
            if done and kill_limit(_limits(task)) < math.inf:
                break  # killing it would lose the others
            with inputs.recording():
                done.append(_run(task, inputs, line))
            inputs.tell_accesses(done[-1].id, line)
            if done[-1].traceback or time.monotonic() > deadline:
                break
    return Delivery(done, records.environment())


def _limits(task: Task) -> Stop:
    return task.cell.method.stop if task.cell.method else Stop()


def _run(task: Task, inputs: RunInputs, line: Line) -> Record:
    start, spent = clock.now(), dict[str, float]()
    try:
        with Countdown(_limits(task), line) as countdown, seeded_globals(records.shared_seed(task)):
            outcome = _solve(task, inputs, line, countdown, spent)
        if isinstance(task.cell.subject, Training):  # with its tuning, and any fit of its own
            outcome.seconds = clock.now() - start
        if costs := [inputs.sources[source].cost for source in task.cell.sources]:
            outcome.notes["source_cost"] = sum(costs)
        return records.success(task, outcome)
    except (Exception, SystemExit) as error:
        if _is_out_of_memory(error):
            line.tell(OutOfMemory())
        return records.failure(task, records.traceback_text(error), clock.now() - start, **spent)


def _is_out_of_memory(error: BaseException) -> bool:
    cause = error.__cause__
    return isinstance(error, MemoryError) or isinstance(cause, MemoryError)


@dataclass(frozen=True, kw_only=True)
class _WatchedSolver(Solver):
    countdown: Countdown
    spent: dict[str, float]  # filled even if the run fails

    def solve(self, problem: Problem) -> Outcome:
        self.countdown.restart(costly.longest_call(problem))
        return super().solve(problem)

    def _minimize(self, problem: Problem, objective: Objective) -> str:
        try:
            return super()._minimize(problem, objective)
        finally:
            counts = ("values", "gradients", "cost", "iterations")
            self.spent.update({name: getattr(objective.account, name) for name in counts})


def _solve(
    task: Task, inputs: RunInputs, line: Line, countdown: Countdown, spent: dict[str, float]
) -> Outcome:
    cell, solver = task.cell, None
    instance = Instance(cell.seed, task.run)
    if any(source not in inputs.sources for source in cell.sources):
        raise InputError("a run of the source experiment that it builds on has failed")
    if method := cell.method:
        solver = _WatchedSolver(
            OPTIMIZERS.build(method.optimizer),
            method.stop,
            method.gradient_cost,
            records.run_seed(task),
            instance,
            [inputs.sources[source] for source in cell.sources],
            records=method.record,
            countdown=countdown,
            spent=spent,
        )
    if isinstance(posed := cell.subject, Training):
        dataset = inputs.datasets[posed.dataset]
        return train(dataset, posed.fold, posed.model, posed.error, solver, instance, posed.tuning)
    assert solver
    problem = build_problem(costly.with_files_here(posed, inputs.files))

    def keeper(name: str, proposal: Choice | None) -> Choice | None:
        return next(iter(line.ask(Settle(RunId(cell.key, task.run), name, proposal))), None)

    with costly.journalled(problem, task, inputs, line), kept_by(keeper):
        outcome = solver.solve(problem)
    if task.run == 1:
        outcome.artifacts |= timing(problem)
    return outcome
