"""A Python function as a costly problem. With a timeout or in parallel, other processes call it."""

import gc
import os
import pickle
import sys
import time
import traceback
import weakref
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import cloudpickle
import numpy as np
from pydantic import Field

from optlearn.base.digest import digest
from optlearn.base.errors import InputError
from optlearn.base.evidence.accesses import Recorder
from optlearn.base.processes.child import Channel, Child, ChildDied
from optlearn.base.processes.generators import OwnGenerators
from optlearn.base.seeds import seeded_globals
from optlearn.base.settings import Positive, Setting
from optlearn.core.evaluations import Evaluations
from optlearn.core.journal import Call, Design, Journal
from optlearn.core.space import Space
from optlearn.problems.costly.evaluator import (
    MAX_PARALLEL,
    MESSAGE_LENGTH,
    Caller,
    Reply,
    Terms,
)
from optlearn.problems.costly.problem import CostlyProblem
from optlearn.problems.costly.recheck import recheck
from optlearn.problems.function.file_journal import FileJournal
from optlearn.problems.function.user_calls import PREFIXES, UserCalls

Parallel = Annotated[int, Field(ge=1, le=MAX_PARALLEL)]


def costly_function(
    space: Space,
    calls: UserCalls,
    maximize: bool,
    timeout: Any,
    parallel: Any,
    journal: Any,
    noisy: Any,
    harmless: Any,
) -> CostlyProblem:
    terms = Terms(
        timeout=Setting("timeout", Positive | None).check(timeout),
        parallel=Setting("parallel", Parallel).check(parallel),
        noisy=Setting("noisy", bool).check(noisy),
    )
    if calls.gradient:
        raise InputError("'timeout', 'parallel' and 'journal' are for a function with no gradient")
    place = Setting("journal", bool | Path | None).check(journal)
    caller, kept = FunctionCaller(calls), _NoFile() if place else Journal()
    if isinstance(place, Path):
        check = partial(recheck, caller=caller, terms=terms, maximize=maximize)
        token = Setting("harmless", str).check(harmless)
        ends = [space.decode(each).tolist() for each in space.bounds.T]
        question = digest(space.variables.facts() if space.variables else ends, maximize)
        kept = FileJournal(place, caller.functions, caller.recorder, check, [token], question)
    return CostlyProblem(space, caller, terms, kept)


class _NoFile(Journal):
    def read(self) -> list[Call]:
        raise InputError('outside an experiment a journal needs a file: journal="calls.jsonl"')


class FunctionCaller(Caller):
    def __init__(self, calls: UserCalls) -> None:
        self.calls, self.recorder = calls, Recorder()
        # Gives `calls` in another process. By default they are pickled.
        self.recipe: Callable[[], UserCalls] | None = None
        self._is_apart = self._is_noisy = False
        self._idle: list[Child] = []
        self._children: list[Child] = []
        weakref.finalize(self, _kill, self._children)

    def __reduce__(self) -> tuple[Any, ...]:
        return FunctionCaller, (self.calls,)

    @property
    def functions(self) -> dict[str, Any]:
        """By their role, with the names of several objectives, under which calls are kept."""
        roles, several = ("function", "inequalities", "equalities"), self.calls.trade_off
        names = {"objectives": tuple(several.names)} if several else {}
        return {role: each for role in roles if (each := getattr(self.calls, role))} | names

    def prepare(self, terms: Terms) -> None:
        self._is_noisy = terms.noisy
        self._is_apart = terms.timeout is not None or terms.parallel > 1
        if self._is_apart:
            self._idle = [child for child in self._idle if not child.is_killed]
            self._idle += self._start(terms.parallel - len(self._idle))

    def can_call(self, design: Design) -> bool:
        try:
            return bool(len(_x(self.calls, design)))
        except (InputError, KeyError):
            return False

    def call(self, design: Design, seed: int, timeout: float | None) -> Reply:
        if not self._is_apart:
            with self.recorder.recording():
                return _reply(self.calls, design, seed)
        child = self._take_child()
        start, reply = time.perf_counter(), None
        try:
            child.send((design, seed))
            reply = child.receive(timeout or np.inf)
        except ChildDied as death:
            return Reply("failed", {}, time.perf_counter() - start, f"its process {death}")
        finally:
            if reply is None:
                child.kill()
        if reply is None:
            assert timeout
            return Reply("timeout", {}, timeout, f"it was killed after {timeout:g} s")
        self._idle.append(child)
        reply, accesses = reply
        self.recorder.add(accesses)
        return reply

    def measure(self, outputs: Mapping[str, Any]) -> Evaluations:
        return self.calls.measure(outputs)

    def cancel(self) -> None:
        _kill(self._children)

    def _take_child(self) -> Child:
        try:
            return self._idle.pop()
        except IndexError:  # in place of one that was killed
            return self._start(1)[0]

    def _start(self, count: int) -> list[Child]:
        """They are ready when it returns, so that loading counts against no timeout."""
        recipe = self.recipe or partial(pickle.loads, _pickled(self.calls))
        children = [Child(partial(_serve, self._is_noisy)) for _ in range(count)]
        self._children += children
        try:
            for child in children:
                child.send(recipe)
            for child in children:
                if cause := child.receive():
                    raise InputError(f"another process cannot load the function: {cause}")
        except ChildDied as death:
            raise InputError(f"the process that loaded the function {death}") from None
        return children


def _kill(children: list[Child]) -> None:
    while children:
        children.pop().kill()


def _pickled(calls: UserCalls) -> bytes:
    try:
        return cloudpickle.dumps(calls)
    except Exception as error:
        raise InputError(
            f"'timeout' and 'parallel' send the function to other processes, and it cannot be "
            f"pickled ({error}). Define it at the top of a module that can be imported"
        ) from None


def _serve(is_noisy: bool, channel: Channel) -> None:
    if sys.platform != "win32":
        os.setsid()  # whatever the function starts can then be killed with it
    recipe, recorder = channel.receive(), Recorder()
    try:
        with recorder.recording():
            calls = recipe()
    except Exception as error:
        channel.send(f"{type(error).__name__}: {error}")
        return
    generators = OwnGenerators(is_noisy, among=gc.get_objects())
    channel.send("")
    while True:
        design, seed = channel.receive()
        generators.reseed(seed)
        with recorder.recording():
            reply = _reply(calls, design, seed)
        sys.stdout.flush()
        channel.send((reply, recorder.take_news()))


def _reply(calls: UserCalls, design: Design, seed: int) -> Reply:
    start = time.perf_counter()
    try:
        with seeded_globals(seed):
            outputs = _outputs(calls, design)
    except (Exception, SystemExit) as error:
        return Reply("failed", {}, time.perf_counter() - start, _describe(error))
    seconds = time.perf_counter() - start
    for name, number in outputs.items():
        if not np.isfinite(number):
            cause, calls.not_a_number = calls.not_a_number or f"'{name}' is {number}", ""
            return Reply("failed", outputs, seconds, cause)
    return Reply("ok", outputs, seconds)


def _x(calls: UserCalls, design: Design) -> np.ndarray:
    return calls.variables.x_from(design) if calls.variables else np.array(list(design.values()))


def _outputs(calls: UserCalls, design: Design) -> dict[str, float]:
    x = _x(calls, design)[None].astype(float)
    rows = {"residuals": calls.several(x, "residuals")[0]} if calls.gives_residuals else {}
    if calls.trade_off:
        values = calls.vectors(x)[0]
    else:
        values = np.square(rows["residuals"]).sum(keepdims=True) if rows else calls.values(x)[0]
    rows |= {role: calls.several(x, role)[0] for role in ("inequalities", "equalities")}
    outputs = dict(zip(calls.value_names, values.tolist(), strict=True))
    for role, row in rows.items():
        outputs |= {f"{PREFIXES[role]}{at}": number for at, number in enumerate(row.tolist(), 1)}
    return outputs


def _describe(error: BaseException) -> str:
    if isinstance(error, InputError):
        return str(error)
    cause = traceback.format_exception_only(error)[0].strip()
    place = traceback.extract_tb(error.__traceback__)[-1]
    return f"{cause[:MESSAGE_LENGTH]} ({Path(place.filename).name}, line {place.lineno})"
