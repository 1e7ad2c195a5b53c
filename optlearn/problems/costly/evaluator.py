"""One run's evaluations of a costly problem: from the journal where it can, and else by a call."""

import json
import math
import random
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

from optlearn.base import clock
from optlearn.base.errors import InputError
from optlearn.base.seeds import derive_seed
from optlearn.core.equalities import EqualityUnits
from optlearn.core.evaluations import NO_COLUMNS, Evaluations, Standing, joined
from optlearn.core.journal import Call, Design, Journal, Progress, Status

MAX_PARALLEL = 1024
GIVE_UP_AFTER = 10
MESSAGE_LENGTH = 2000

_FAILED = Evaluations.unevaluated(NO_COLUMNS)


@dataclass(frozen=True, kw_only=True)
class Terms:
    """How a problem's calls are made."""

    timeout: float | None = None
    parallel: int = 1
    noisy: bool = False  # a design is then called again whenever it is asked for
    give_up_after: int = GIVE_UP_AFTER  # failures in a row


class Reply(NamedTuple):
    status: Status
    outputs: dict[str, Any]
    seconds: float
    message: str = ""
    missing: Mapping[str, str] = {}  # the outputs that were not found, each with a message


class Caller(ABC):
    """Makes the calls, from several threads at once."""

    def prepare(self, terms: Terms) -> None:  # noqa: B027 - a program may need nothing
        """Before the first call of a run."""

    @abstractmethod
    def can_call(self, design: Design) -> bool:
        """Of a design that was stored when the variables may have been others."""

    @abstractmethod
    def call(self, design: Design, seed: int, timeout: float | None) -> Reply:
        """The outputs of an `ok` reply can be measured. `seed` is for the draws of the call."""

    @abstractmethod
    def measure(self, outputs: Mapping[str, Any]) -> Evaluations:
        """As one row without its point, with the value in the user's sign."""

    @abstractmethod
    def cancel(self) -> None:
        """Kill the calls in flight."""


class _Wanted(NamedTuple):
    number: int
    design: str


class Evaluator:
    equality_units: EqualityUnits | None = None

    def __init__(self, caller: Caller, terms: Terms, journal: Journal, maximize: bool) -> None:
        self._caller, self._terms, self._journal = caller, terms, journal
        self._sign = -1.0 if maximize else 1.0
        self._known: dict[_Wanted, Call] = {}
        self._used: dict[_Wanted, Call] = {}  # by this run
        self._asked = self._seed = 0
        self._batch: list[_Wanted] = []
        self._progress = Progress(0, 0, Standing())
        self._last_failure, self._failures_in_a_row = "", 0
        self._last_success: Call | None = None
        self._is_prepared = False
        self._calls_again = terms.noisy
        self._repeats_agreed: set[bool] = set()
        self._learn(stored := journal.read())
        # An output that no call has had is probably misspelt, and worth stopping for.
        self._met = {name for call in stored for name in call.outputs}
        self._missing: dict[str, str] = {}

    def start_from(self, known: Evaluations) -> None:
        """So that the progress shown is that of the best of all."""
        valid = known.valid()
        standings = map(Standing, valid.violations.tolist(), valid.values.tolist())
        self._progress = self._progress._replace(standing=min(standings, default=Standing()))

    def evaluate(self, designs: Sequence[Design]) -> Evaluations:
        """The values to minimise. A failed call gives NaN."""
        numbered = enumerate(designs, start=self._asked + 1)
        wanted = [_Wanted(number, json.dumps(design)) for number, design in numbered]
        if not self._asked:  # by now the run has seeded the global generator
            self._seed = random.getrandbits(48)
        self._asked, self._batch = self._asked + len(wanted), wanted
        firsts = {self._key(each): each for each in reversed(wanted)}
        new = sorted(each for key, each in firsts.items() if key not in self._used)
        self._count(repeats=len(wanted) - len(new))
        with self._threads() as threads:
            self._settle(new, threads)
        found, self._batch = self.ended(), []
        return joined(list(found.values()))

    def ended(self) -> dict[int, Evaluations]:
        """Of the batch under way, by row."""
        calls = (self._used.get(self._key(each)) for each in self._batch)
        return {row: self._measure(call) for row, call in enumerate(calls) if call}

    @contextmanager
    def measuring_again(self) -> Iterator[None]:
        # Once the journal shows that the values repeat, no run pays to learn it again.
        before = self._calls_again
        self._calls_again = before or self._repeats_agreed != {True}
        try:
            yield
        finally:
            self._calls_again = before

    def require_success(self) -> None:
        self._require_outputs()
        if self._used and not self._has_succeeded:
            self._journal.give_up()
            calls = "call" if len(self._used) == 1 else f"{len(self._used)} calls all"
            raise InputError(f"the first {calls} failed. The last: {self._last_failure}")

    def _require_outputs(self) -> None:
        for message in self._misspelt():
            raise InputError(
                "the run stopped at its first result, in case a name or a pattern is wrong. If "
                f"only this design is at fault, the same command goes on. The cause: {message}"
            )

    def _misspelt(self) -> list[str]:
        return [text for name, text in self._missing.copy().items() if name not in self._met]

    @property
    def _has_succeeded(self) -> bool:
        return self._progress.failed < len(self._used)

    def _key(self, call: _Wanted | Call) -> _Wanted:
        return _Wanted(call.number if self._calls_again else 0, call.design)

    def _learn(self, calls: Sequence[Call]) -> None:
        timeout = self._terms.timeout or math.inf
        for call in calls:
            if call.status == "timeout" and timeout > call.seconds:
                continue
            # A design's first call answers for it. A later one answers for its own repeat alone.
            first = self._known.setdefault(_Wanted(0, call.design), call)
            if self._terms.noisy or first is not call:
                self._known.setdefault(_Wanted(call.number, call.design), call)
            if first.number != call.number and first.status == call.status == "ok":
                before, again = (self._measure(each).outputs.tolist() for each in (first, call))
                self._repeats_agreed.add(before == again)

    def _settle(self, new: Sequence[_Wanted], threads: ThreadPoolExecutor | None) -> None:
        terms, flying = self._terms, set[Future[Call]]()
        patience, replayed = max(terms.give_up_after, terms.parallel), [0.0]
        for each in new:
            # A crash is quicker than a success, so all in flight are awaited before giving up.
            while flying and (
                len(flying) == terms.parallel
                or (len(self._used) + len(flying) >= patience and not self._has_succeeded)
                or self._failures_in_a_row >= patience
                or self._misspelt()
            ):
                flying = self._land(flying)
            self._require_outputs()
            if len(self._used) >= patience:
                self.require_success()
            self._rule_out_outage(patience)
            if known := self._known.get(self._key(each)):
                replayed.append(known.seconds)
                self._use(known)
                continue
            self._prepare()
            if threads:
                flying.add(threads.submit(self._call, each))
            else:
                self._keep([self._call(each)])
        while flying:
            flying = self._land(flying)
        self._require_outputs()
        self._rule_out_outage(patience)
        # So that a run's time, and its `seconds`, mean the same when it is resumed.
        clock.advance(max(*replayed, sum(replayed) / terms.parallel))

    def _rule_out_outage(self, patience: int) -> None:
        """Many failures in a row are the designs' own only if one that worked still does."""
        if self._failures_in_a_row < patience or self._last_success is None:
            return
        with clock.stopped():
            again = self._call(_Wanted(0, self._last_success.design))
        if again.status != "ok":
            self._journal.give_up()
            raise InputError(
                f"{self._failures_in_a_row} calls in a row failed, and then one that had worked "
                f"before. They are tried again next time. The last: {again.message}"
            )
        self._failures_in_a_row = 0

    def _prepare(self) -> None:
        if not self._is_prepared:
            with clock.stopped():
                self._caller.prepare(self._terms)
            self._is_prepared = True

    @contextmanager
    def _threads(self) -> Iterator[ThreadPoolExecutor | None]:
        if self._terms.parallel == 1:
            yield None
            return
        with ThreadPoolExecutor(self._terms.parallel) as threads:
            try:
                yield threads
            except BaseException:
                self._caller.cancel()
                raise

    def _call(self, wanted: _Wanted) -> Call:
        seed = derive_seed(self._seed, wanted.number)
        reply = self._caller.call(json.loads(wanted.design), seed, self._terms.timeout)
        self._met |= reply.outputs.keys() - reply.missing.keys()
        self._missing |= reply.missing
        value = violation = None
        if reply.status == "ok":
            found = self._caller.measure(reply.outputs)
            value, violation = float(found.values[0]), float(found.violations[0])
            if self.equality_units:
                violation = self.equality_units.violation(found)
        message = reply.message.encode(errors="backslashreplace").decode()
        return Call(*wanted, reply.status, reply.outputs, reply.seconds, message, value, violation)

    def _land(self, flying: set[Future[Call]]) -> set[Future[Call]]:
        done, flying = wait(flying, return_when=FIRST_COMPLETED)
        self._keep([future.result() for future in done])
        return flying

    def _keep(self, calls: Sequence[Call]) -> None:
        self._learn(self._journal.write(calls))
        for call in calls:
            self._failures_in_a_row = 0 if call.status == "ok" else self._failures_in_a_row + 1
            self._use(call)

    def _use(self, call: Call) -> None:
        self._used[self._key(call)] = call
        evaluations, failed, standing, _ = self._progress
        if call.value is None or call.violation is None:
            failed, self._last_failure = failed + 1, call.message
        else:
            self._last_success = call
            standing = min(standing, Standing(call.violation, self._sign * call.value))
        is_noisy = self._terms.noisy or False in self._repeats_agreed
        self._progress = Progress(evaluations + 1, failed, standing, is_noisy)
        self._journal.show(self._progress)

    def _count(self, repeats: int) -> None:
        if repeats:
            evaluations = self._progress.evaluations + repeats
            self._progress = self._progress._replace(evaluations=evaluations)
            self._journal.show(self._progress)

    def _measure(self, call: Call) -> Evaluations:
        if call.status != "ok":
            return _FAILED
        found = self._caller.measure(call.outputs)
        return found._replace(values=self._sign * found.values)
