"""The compiled steps of a generation of L-SRTDE or RDEx.

No random choice depends on what happens within the generation, so all are drawn first, as a plan.
Then trials are built and accepted.
"""

from typing import NamedTuple

import numpy as np

from optlearn.base.arrays import Array, IntArray, Mask
from optlearn.machine.jit import jit, part
from optlearn.machine.ledger import Ledger, evaluate_value, rows_left
from optlearn.optimizers.population.adaptation import largest_finite
from optlearn.optimizers.population.draws import (
    Stream,
    cauchy,
    exponential_rank,
    index_below,
    linear_rank,
    normal,
    uniform,
)

TARGET, ELITE, NEWER, OLDER = range(4)  # the columns of a plan's slots
_ORDERED_SPREAD = 0.1  # of F and CR around their memory, in RDEx's ordered branch
_FIXED_CONTROL = 0.9  # what that branch's extra memory slot holds

FREE_ROW, OLDEST = range(2)  # the counters: of the top points, and the ring's write position


class Odds(NamedTuple):
    """What a generation's choices are drawn from. The defaults turn off RDEx's additions."""

    mean_f: float
    f_spread: float
    cr_spread: float
    elite_count: int
    rank_pressure: float
    shake_chance: float = 0.0
    first_ordered: int = 0  # the first trial that may take the ordered branch
    ordered_chance: float = 0.0
    ordered_elite_count: int = 2


class Plan(NamedTuple):
    """A row for each trial."""

    slots: IntArray  # TARGET and NEWER are of the newest points, ELITE and OLDER of the top
    f: Array
    cr: Array  # as realised: the part of the coordinates that are taken
    is_ordered: Mask
    taken: Mask  # the coordinates that come from the mutant
    # For a taken coordinate, where in the box it goes if the mutant is outside, from 0 to 1.
    # For any other, how far it is shaken.
    spare: Array

    @classmethod
    def empty(cls, size: int, dim: int) -> "Plan":
        slots, is_ordered = np.empty((size, 4), np.int64), np.empty(size, bool)
        taken, spare = np.empty((size, dim), bool), np.empty((size, dim))
        return cls(slots, np.empty(size), np.empty(size), is_ordered, taken, spare)


@jit(_nrt=False)
def draw_plan(
    plan: Plan, stream: Stream, odds: Odds, memory: Array, newest_order: IntArray, shake: Array
) -> None:
    """Steps 1 to 5, and the coins of step 7. `memory` has a row of (F, CR) for each slot."""
    dim = len(shake)
    for n in range(len(newest_order)):
        ordered = n >= odds.first_ordered and uniform(stream) < odds.ordered_chance
        _draw_slots(plan.slots[n], stream, odds, newest_order, ordered)
        f, cr = _draw_controls(stream, odds, memory, ordered)
        forced, count = index_below(stream, dim), 0
        for j in range(dim):
            taken = (uniform(stream) < cr) | (j == forced)
            plan.taken[n, j], plan.spare[n, j] = taken, taken * uniform(stream)
            count += taken
        if uniform(stream) < odds.shake_chance:
            for j in range(dim):
                if not plan.taken[n, j]:
                    plan.spare[n, j] = shake[j] * cauchy(stream)
        plan.f[n], plan.cr[n], plan.is_ordered[n] = f, count / dim, ordered


@part
def _draw_slots(
    slots: IntArray, stream: Stream, odds: Odds, newest_order: IntArray, ordered: bool
) -> None:
    """Clashes compare bare slot numbers across the two populations, as in the authors' program."""
    size = len(newest_order)
    target = elite = index_below(stream, size)
    while elite == target:
        if ordered:
            elite = linear_rank(stream, odds.ordered_elite_count, size)
        else:
            elite = index_below(stream, odds.elite_count)
    newer = older = elite
    while newer == elite:
        if ordered:
            newer = newest_order[linear_rank(stream, size, size)]
        else:
            newer = newest_order[exponential_rank(stream, odds.rank_pressure, size)]
    while (older == elite) | (older == newer):
        older = linear_rank(stream, size, size) if ordered else index_below(stream, size)
    slots[TARGET], slots[ELITE], slots[NEWER], slots[OLDER] = target, elite, newer, older


@part
def _draw_controls(stream: Stream, odds: Odds, memory: Array, ordered: bool) -> tuple[float, float]:
    f, slot = -1.0, index_below(stream, len(memory) + ordered)
    if not ordered:
        while not 0 <= f <= 1:
            f = odds.mean_f + odds.f_spread * normal(stream)
        return f, memory[slot, 1] + odds.cr_spread * normal(stream)
    mean_f = memory[slot, 0] if slot < len(memory) else _FIXED_CONTROL
    mean_cr = memory[slot, 1] if slot < len(memory) else _FIXED_CONTROL
    while f < 0:
        f = min(mean_f + _ORDERED_SPREAD * cauchy(stream), 1.0)
    return f, mean_cr + _ORDERED_SPREAD * normal(stream)


class Pools(NamedTuple):
    """The two populations. Each array keeps its first length, and only leading rows are live."""

    top: Array  # the best points so far in order, followed by this generation's successes
    top_values: Array
    newest: Array  # a ring of the latest successes
    newest_values: Array


class Results(NamedTuple):
    """A row for each trial, and the counters of step 8."""

    trials: Array
    values: Array
    gains: Array  # -1 for a failure
    counters: IntArray

    @classmethod
    def empty(cls, size: int, dim: int) -> "Results":
        return cls(np.empty((size, dim)), np.empty(size), np.empty(size), np.zeros(2, np.int64))


@jit(_nrt=False)
def run_in_turn(
    ledger: Ledger, results: Results, pools: Pools, plan: Plan, size: int, walls: Array
) -> None:
    """Each trial is built from the ring as the trial before has left it."""
    for n in range(rows_left(ledger)):
        _build(results.trials[n], pools, plan, walls, n)
        results.values[n] = evaluate_value(ledger, results.trials[n])
        _accept(results, pools, plan, size, n)


@jit(_nrt=False)
def build_all(trials: Array, pools: Pools, plan: Plan, walls: Array) -> None:
    for n in range(len(trials)):
        _build(trials[n], pools, plan, walls, n)


@jit(_nrt=False)
def accept_all(results: Results, pools: Pools, plan: Plan, size: int) -> None:
    for n in range(size):
        _accept(results, pools, plan, size, n)


@part
def _build(trial: Array, pools: Pools, plan: Plan, walls: Array, n: int) -> None:
    """Steps 6 and 7."""
    slots, f = plan.slots[n], plan.f[n]
    own, a = pools.newest[slots[TARGET]], pools.top[slots[ELITE]]
    b, c = pools.newest[slots[NEWER]], pools.top[slots[OLDER]]
    if plan.is_ordered[n]:  # a becomes the best of the three, and c the worst
        value_a, value_b = pools.top_values[slots[ELITE]], pools.newest_values[slots[NEWER]]
        value_c = pools.top_values[slots[OLDER]]
        if value_b < value_a:
            a, b, value_a, value_b = b, a, value_b, value_a
        if value_c < value_a:
            a, b, c = c, a, b
        elif value_c < value_b:
            b, c = c, b
    for j in range(trial.size):
        low, high, spare = walls[0, j], walls[1, j], plan.spare[n, j]
        mutant = own[j] + f * (a[j] - own[j]) + f * (b[j] - c[j])
        mutant = low + spare * (high - low) if (mutant < low) | (mutant > high) else mutant
        shaken = own[j] + spare
        trial[j] = min(max(mutant if plan.taken[n, j] else shaken, low), high)


@part
def _accept(results: Results, pools: Pools, plan: Plan, size: int, n: int) -> None:
    """Step 8: a success overwrites the oldest of the newest points, and not its own target."""
    value, target = results.values[n], plan.slots[n, TARGET]
    results.gains[n] = -1.0
    # An invalid value ties with another, but must not push a valid point out of the ring.
    if value <= pools.newest_values[target] and value < np.inf:
        free, oldest = results.counters[FREE_ROW], results.counters[OLDEST]
        for j in range(results.trials.shape[1]):
            pools.top[free, j] = pools.newest[oldest, j] = results.trials[n, j]
        pools.top_values[free] = pools.newest_values[oldest] = value
        results.gains[n] = pools.newest_values[target] - value  # 0 if just overwritten
        results.counters[FREE_ROW], results.counters[OLDEST] = free + 1, (oldest + 1) % size


@jit(_nrt=False)
def lehmer_mean(samples: Array, gains: Array) -> float:
    """Of the successes' samples, weighted by their gains. It is 1 if they say nothing."""
    largest = largest_finite(gains)
    total = plain = squares = 0.0
    for n in range(len(gains)):
        weight = gains[n] / largest
        if 0 < weight <= 1:
            total += weight
            plain += weight * samples[n]
            squares += weight * samples[n] * samples[n]
    return squares / plain if plain > 1e-8 * total else 1.0


@jit(_nrt=False)
def ordered_share(
    before: Array, last_values: Array, was_ordered: IntArray, values: Array, plan: Plan
) -> float:
    """RDEx: the ordered branch's part of the gains, or 0 unless both branches have some.

    A slot's gain is that of the latest trial that had it as its target, in whichever generation.
    """
    for n in range(len(before)):
        last_values[plan.slots[n, TARGET]] = values[n]
        was_ordered[plan.slots[n, TARGET]] = plan.is_ordered[n]
    plain = ordered = 0.0
    for i in range(len(before)):
        gain = (before[i] - last_values[i]) / len(before)
        if 0 < gain < np.inf:
            ordered += gain * was_ordered[i]
            plain += gain * (1 - was_ordered[i])
    return ordered / (plain + ordered) if plain else 0.0
