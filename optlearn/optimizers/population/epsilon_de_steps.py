"""The compiled generations of epsilon-DE, and the ledger through which they evaluate batches.

A problem without a kernel gets each batch in one call, so it can evaluate the rows in parallel.
"""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from optlearn.base.arrays import Array, IntArray
from optlearn.core.evaluations import EQUALITY_TOLERANCE, Evaluations
from optlearn.core.objective import Objective
from optlearn.core.shortcuts import Kernel
from optlearn.machine.callbacks import Callbacks
from optlearn.machine.calls import call_address
from optlearn.machine.jit import jit, part
from optlearn.machine.memory import at

# The columns of a row of results. The inequalities come first among the constraints.
VALUE, VIOLATION, CONSTRAINTS = range(3)
USED, ALLOWED = range(2)

_REALS = ctypes.POINTER(ctypes.c_double)

_DIFFERENCE_STEP = 1e-8  # in widths of the box
# A constraint whose gradient lies within this angle of those before it adds no direction.
_DEPENDENT = 1e-7
_COLLAPSED = 1e-13


class BatchLedger(NamedTuple):
    """Evaluations lent to a compiled loop, and the log of those it has made."""

    kernel: Kernel
    is_python: bool  # the address then takes (points, count, results), and charges by itself
    inequalities: int
    rows: IntArray  # USED, ALLOWED
    log: Array  # VALUE, VIOLATION
    best: Array  # likewise
    best_point: Array


def as_results(found: Evaluations) -> Array:
    return np.insert(found.outputs, VIOLATION, found.violations, axis=1)


@contextmanager
def open_batches(objective: Objective, rows: int, like: Evaluations) -> Iterator[BatchLedger]:
    """Up to `rows` evaluations, charged when the block ends. `like` has the problem's columns."""
    allowed = objective.account.reserve(rows, gradient=False)
    inequalities = like.inequalities.shape[1]
    counts, log, best_point = np.array([0, allowed]), np.empty((allowed, 2)), objective.start.copy()
    accounts = inequalities, counts, log, np.full(2, np.inf), best_point
    if kernel := objective.shortcuts.constraint_kernel():
        yield BatchLedger(kernel, False, *accounts)
        values, violations = log[: counts[USED]].T
        objective.report_constrained(values, violations, best_point)
        return

    def call_python(points: Any, count: int, results: Any) -> None:
        width = CONSTRAINTS + inequalities + like.equalities.shape[1]
        out = np.ctypeslib.as_array(results, (count, width))
        out[:] = np.inf
        batch = np.ctypeslib.as_array(points, (count, objective.dim)).copy()
        found = as_results(objective.evaluate(batch))
        out[:, : found.shape[1]] = found  # calls that all failed may have no constraints

    callbacks = Callbacks(counts[ALLOWED:])
    address = callbacks.address_of(call_python, _REALS, ctypes.c_int64, _REALS)
    with callbacks.raising_afterwards():
        yield BatchLedger(Kernel(address, np.empty(0), np.empty(0, np.int64)), True, *accounts)


@part
def evaluate_batch(ledger: BatchLedger, points: Array, results: Array) -> None:
    """A row that fails, or lies past the allowance, gets an infinite value and violation."""
    count = max(0, min(len(points), ledger.rows[ALLOWED] - ledger.rows[USED]))
    for row in range(count, len(points)):
        results[row, VALUE] = results[row, VIOLATION] = np.inf
    if not ledger.is_python:
        for row in range(count):
            _evaluate_row(ledger, points[row], results[row], ledger.rows[USED] + row)
    elif count:
        call_address(ledger.kernel.address, points, count, results)
    ledger.rows[USED] += count


@part
def _evaluate_row(ledger: BatchLedger, x: Array, result: Array, place: int) -> None:
    kernel, violation = ledger.kernel, 0.0
    value = call_address(kernel.address, x, at(result, CONSTRAINTS), kernel.reals, kernel.integers)
    for k in range(len(result) - CONSTRAINTS):
        level = result[CONSTRAINTS + k]
        excess = level if k < ledger.inequalities else abs(level) - EQUALITY_TOLERANCE
        violation += 0.0 if excess <= 0 else excess  # so that NaN carries
    if not np.isfinite(value + violation):
        value = violation = np.inf
    result[VALUE] = ledger.log[place, VALUE] = value
    result[VIOLATION] = ledger.log[place, VIOLATION] = violation
    best = ledger.best
    if violation < best[VIOLATION] or (violation == best[VIOLATION] and value < best[VALUE]):
        best[VALUE], best[VIOLATION] = value, violation
        for i in range(len(x)):
            ledger.best_point[i] = x[i]


class Rules(NamedTuple):
    f: float
    cr: float
    repair_rate: float
    repair_steps: int
    first_epsilon: float
    power: float
    span: float  # the evaluations over which epsilon falls to 0
    walls: Array
    widths: Array
    real: IntArray  # the coordinates that have a slope


class Group(NamedTuple):
    points: Array
    results: Array

    @classmethod
    def empty(cls, size: int, like: "Group") -> "Group":
        return cls(*(np.empty((size, each.shape[1])) for each in like))


class Workspace(NamedTuple):
    trials: Group
    probes: Group  # a row for each real coordinate
    jacobian: Array  # a row for each constraint
    misses: Array
    step: Array


@jit(_nrt=False)
def evolve(
    ledger: BatchLedger,
    pool: Group,
    work: Workspace,
    rules: Rules,
    spent: float,
    rows: int,
    rng: np.random.Generator,
) -> tuple[int, bool]:
    """Whole generations until `rows` are used. The pool is the population, and then the elites.

    It returns their count, and whether the population has collapsed.
    """
    trials, size, generations = work.trials, len(work.trials.points), 0
    while ledger.rows[USED] < min(rows, ledger.rows[ALLOWED]):
        left = max(0.0, 1 - (spent + ledger.rows[USED]) / rules.span)
        epsilon = rules.first_epsilon * left**rules.power
        for n in range(size):
            donors = len(pool.points) if epsilon > 0 else size
            _build(trials.points[n], pool.points, n, donors, rules, rng)
        evaluate_batch(ledger, trials.points, trials.results)
        for n in range(size):
            if pool.results[n, VIOLATION] > epsilon and rng.random() < rules.repair_rate:
                _repair(ledger, work, n, epsilon, rules)
            if not is_better(pool.results[n], trials.results[n], epsilon):
                _copy(trials, n, pool, n)
            if epsilon > 0:
                _offer_as_elite(trials, n, pool)
        generations += 1
        if _is_level(pool.results, size, VALUE) and _is_level(pool.results, size, VIOLATION):
            return generations, True
    return generations, False


@part
def is_better(one: Array, other: Array, epsilon: float) -> bool:
    """The epsilon comparison: violations up to epsilon count as none."""
    if max(one[VIOLATION], epsilon) == max(other[VIOLATION], epsilon):
        return one[VALUE] < other[VALUE]
    return one[VIOLATION] < other[VIOLATION]


@part
def _build(
    trial: Array, points: Array, n: int, donors: int, rules: Rules, rng: np.random.Generator
) -> None:
    """DE/rand/1/exp. A coordinate past a wall goes halfway from its parent's to that wall."""
    base = plus = minus = n
    while base == n:
        base = int(rng.random() * donors)
    while plus == n or plus == base:  # noqa: SIM109 - numba compiles `in` slowly
        plus = int(rng.random() * donors)
    while minus == n or minus == base or minus == plus:  # noqa: SIM109
        minus = int(rng.random() * donors)
    dim = len(trial)
    for i in range(dim):
        trial[i] = points[n, i]
    i = int(rng.random() * dim)
    for _ in range(dim):
        mutant = points[base, i] + rules.f * (points[plus, i] - points[minus, i])
        nearest = min(max(mutant, rules.walls[0, i]), rules.walls[1, i])
        trial[i] = mutant if mutant == nearest else (nearest + trial[i]) / 2
        i = i + 1 if i + 1 < dim else 0
        if rng.random() >= rules.cr:
            break


@part
def _repair(ledger: BatchLedger, work: Workspace, n: int, epsilon: float, rules: Rules) -> None:
    """Newton's steps on all equalities and the violated inequalities, by forward differences."""
    x, result, probes, real = work.trials.points[n], work.trials.results[n], work.probes, rules.real
    for _ in range(rules.repair_steps):
        if not epsilon < result[VIOLATION] < np.inf:
            return
        for j in range(len(real)):
            for i in range(len(x)):
                probes.points[j, i] = x[i]
            i = real[j]
            step = _DIFFERENCE_STEP * rules.widths[i]
            probes.points[j, i] += step if x[i] + step <= rules.walls[1, i] else -step
        evaluate_batch(ledger, probes.points, probes.results)

        count = 0
        for column in range(len(result) - 1, CONSTRAINTS - 1, -1):  # the equalities first
            if column >= CONSTRAINTS + ledger.inequalities or result[column] > 0:
                for j in range(len(real)):
                    run = (probes.points[j, real[j]] - x[real[j]]) / rules.widths[real[j]]
                    slope = (probes.results[j, column] - result[column]) / run
                    is_known = probes.results[j, VIOLATION] < np.inf and np.isfinite(slope)
                    work.jacobian[count, j] = slope if is_known else 0.0
                work.misses[count] = result[column]
                count += 1
        if not shortest_step(work.jacobian, work.misses, count, work.step):
            return
        for j in range(len(real)):
            i = real[j]
            moved = x[i] + work.step[j] * rules.widths[i]
            x[i] = min(max(moved, rules.walls[0, i]), rules.walls[1, i])
        evaluate_batch(ledger, work.trials.points[n : n + 1], work.trials.results[n : n + 1])


@part
def shortest_step(jacobian: Array, misses: Array, count: int, step: Array) -> bool:
    """step = -pinv(jacobian) @ misses on the first rows, by Gram and Schmidt's method in place.

    A row that depends on those before it is left out. It returns whether there is a step.
    """
    dim, length = len(step), 0.0
    for j in range(dim):
        step[j] = 0.0
    for k in range(count):
        row, before = jacobian[k], _dot(jacobian[k], jacobian[k])
        for earlier in range(k):
            overlap = _dot(row, jacobian[earlier])
            misses[k] -= overlap * misses[earlier]
            for j in range(dim):
                row[j] -= overlap * jacobian[earlier, j]
        after = _dot(row, row)
        scale = 1 / np.sqrt(after) if after > _DEPENDENT**2 * before else 0.0
        misses[k] *= scale
        length += abs(misses[k])
        for j in range(dim):
            row[j] *= scale
            step[j] -= misses[k] * row[j]
    return 0 < length < np.inf


@part
def _dot(one: Array, other: Array) -> float:
    total = 0.0
    for j in range(len(one)):
        total += one[j] * other[j]
    return total


@part
def _offer_as_elite(trials: Group, n: int, pool: Group) -> None:
    worst, most = -1, trials.results[n, VIOLATION]
    for elite in range(len(trials.points), len(pool.points)):
        if pool.results[elite, VIOLATION] > most:
            worst, most = elite, pool.results[elite, VIOLATION]
    if worst >= 0:
        _copy(trials, n, pool, worst)


@part
def _copy(source: Group, row: int, target: Group, place: int) -> None:
    for i in range(source.points.shape[1]):
        target.points[place, i] = source.points[row, i]
    for column in (VALUE, VIOLATION):
        target.results[place, column] = source.results[row, column]


@part
def _is_level(results: Array, size: int, column: int) -> bool:
    first = results[0, column]
    for n in range(1, size):
        if not abs(results[n, column] - first) <= _COLLAPSED * abs(first) < np.inf:
            return False
    return True
