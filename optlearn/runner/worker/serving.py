"""What a worker does: turn runs into records. It never opens the store."""

import gc
import math
import pickle
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import cast

from optlearn.base import clock
from optlearn.base.errors import InputError
from optlearn.base.processes.child import Channel
from optlearn.base.seeds import Instance, seeded_globals
from optlearn.base.shared_choices import kept_by
from optlearn.core.objective import Objective
from optlearn.core.problem import Problem
from optlearn.core.registry import OPTIMIZERS
from optlearn.core.run import Outcome, Solver
from optlearn.core.shortcuts import Shortcuts
from optlearn.experiment.plugins.loading import Plugins
from optlearn.experiment.problems import build_problem
from optlearn.experiment.runs import Run, Training
from optlearn.learning.training import train
from optlearn.machine import compile_observers
from optlearn.problems.costly.problem import CostlyProblem
from optlearn.runner.messages import Delivery, Parent, RemoteParent, RunInputs
from optlearn.runner.worker import records
from optlearn.runner.worker.journal import journalled
from optlearn.runner.worker.program_files import with_files_here
from optlearn.runner.worker.rehearsals import PutOff, rehearse
from optlearn.runner.worker.run_clock import Countdown, imports_off_the_clock, kill_limit
from optlearn.runner.worker.timing import timing
from optlearn.store.columns import Record

# A batch of tiny runs is handed back after this long, so little is ever unsaved.
_SLICE_SECONDS = 0.2


def serve(channel: Channel) -> None:
    """A worker process's whole life."""
    parent = cast(Parent, RemoteParent(channel.send, channel.receive))
    inputs = pickle.loads(channel.receive())
    compile_observers.append(parent.compiling)
    with inputs.recording():
        Plugins().unpack(inputs.plugins)
    gc.freeze()  # what is loaded by now stays, so no run need pay for walking it
    while True:
        delivery = run_batch(pickle.loads(channel.receive()), inputs, parent)
        sys.stdout.flush()
        channel.send(delivery)


def run_batch(runs: Sequence[Run], inputs: RunInputs, parent: Parent) -> Delivery:
    done: list[Record] = []
    deadline = time.monotonic() + _SLICE_SECONDS
    with imports_off_the_clock():
        for run in runs:
            if done and kill_limit(run.pair.stop) < math.inf:
                break  # killing it would lose the others
            try:
                with inputs.recording():
                    done.append(_run(run, inputs, parent))
            except PutOff:
                return Delivery(done, records.environment(), is_next_put_off=True)
            inputs.tell_accesses(parent)
            if done[-1].traceback or time.monotonic() > deadline:
                break
    return Delivery(done, records.environment())


def _run(run: Run, inputs: RunInputs, parent: Parent) -> Record:
    start, spent = clock.now(), dict[str, float]()
    try:
        with Countdown(run.pair.stop, parent) as countdown, seeded_globals(run.instance_seed):
            outcome = _solve(run, inputs, parent, countdown, spent)
        if isinstance(run.pair.problem, Training):  # with its tuning, and any fit of its own
            outcome.seconds = clock.now() - start
        if costs := [inputs.sources[source].cost for source in run.pair.sources]:
            outcome.notes["source_cost"] = sum(costs)
        return records.success(run, outcome)
    except (Exception, SystemExit) as error:
        if isinstance(error, MemoryError) or isinstance(error.__cause__, MemoryError):
            parent.out_of_memory()
        return records.failure(run, records.traceback_text(error), clock.now() - start, **spent)


@dataclass(frozen=True, kw_only=True)
class _WatchedSolver(Solver):
    countdown: Countdown

    def solve(self, problem: Problem) -> Outcome:
        timeout = problem.terms.timeout if isinstance(problem, CostlyProblem) else None
        self.countdown.restart(longest_call=timeout or 0.0)
        return super().solve(problem)


@contextmanager
def _noting(spent: dict[str, float], objective: Objective) -> Iterator[None]:
    """What a run has spent, even if it fails."""
    try:
        yield
    finally:
        counts = ("values", "gradients", "cost", "iterations")
        spent.update({name: getattr(objective.account, name) for name in counts})


def _solve(
    run: Run, inputs: RunInputs, parent: Parent, countdown: Countdown, spent: dict[str, float]
) -> Outcome:
    pair, instance, solver = run.pair, Instance(run.pair.seed, run.number), None
    if any(source not in inputs.sources for source in pair.sources):
        raise InputError("a run of the source experiment that it builds on has failed")
    if pair.optimizer:
        solver = _WatchedSolver(
            OPTIMIZERS.build(pair.optimizer),
            pair.stop,
            pair.gradient_cost,
            run.seed,
            instance,
            [inputs.sources[source] for source in pair.sources],
            records=pair.record,
            countdown=countdown,
            around=partial(_noting, spent),
        )
    if isinstance(pair.problem, Training):
        dataset, fold, model, error, tuning = pair.problem
        rehearse(run, solver and solver.optimizer, Shortcuts())
        return train(inputs.datasets[dataset], fold, model, error, solver, instance, tuning)
    assert solver
    problem = build_problem(with_files_here(pair.problem, inputs.files))
    rehearse(run, solver.optimizer, problem)
    if pair.known is not None:
        problem.known = pair.known
    with journalled(problem, run, inputs, parent), kept_by(partial(parent.choose, run.id)):
        outcome = solver.solve(problem)
    if run.number == 1:
        outcome.artifacts |= timing(problem)
    return outcome
