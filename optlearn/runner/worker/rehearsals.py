"""Workers share the compiling of a first run, where each would wait for the same kernel in turn."""

from contextlib import suppress

from optlearn.base import clock
from optlearn.core.shortcuts import Shortcuts
from optlearn.experiment.runs import Run
from optlearn.machine import CompiledElsewhere, without_waiting
from optlearn.store.columns import RunId

_ready: set[tuple[type, type]] = set()
_put_off: set[RunId] = set()


class PutOff(BaseException):
    """The run has not begun. It would wait for the compiler, and another run may not."""


def rehearse(run: Run, optimizer: object, problem: Shortcuts) -> None:
    """Compile what no other process is compiling. Raises `PutOff`, once for a run."""
    kinds = type(optimizer), type(problem)
    if kinds in _ready or not hasattr(optimizer, "rehearsals"):
        return
    with clock.stopped():
        rehearsals, done = optimizer.rehearsals(problem), 0
        for rehearsal in rehearsals:
            with suppress(CompiledElsewhere), without_waiting():
                rehearsal()
                done += 1
    if done == len(rehearsals):
        _ready.add(kinds)
    elif run.id not in _put_off:
        _put_off.add(run.id)
        raise PutOff
