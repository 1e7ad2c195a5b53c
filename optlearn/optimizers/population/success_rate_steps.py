"""The compiled steps of a generation of L-SRTDE or RDEx.

No random choice depends on what happens within a generation, so all are drawn first, as a plan.
"""

import math
from typing import NamedTuple

import numpy as np

from optlearn.core.arrays import Array, IntArray, Mask
from optlearn.core.ledger import Ledger, evaluate_value, rows_left
from optlearn.core.machine.jit import jit

TARGET, ELITE, NEWER, OLDER = range(4)  # the columns of a plan's slots
_ORDERED_SPREAD = 0.1  # of F and CR around their memory, in RDEx's ordered branch
_FIXED_CONTROL = 0.9  # what that branch's extra memory slot holds


class Pools(NamedTuple):
    """The two populations. Each array keeps its first length, and only leading rows are live."""

    top: Array  # the best points so far, followed by this generation's successes
    top_values: Array
    newest: Array  # a ring of the latest successes
    newest_values: Array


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
    is_ordered: Mask
    taken: Mask  # the coordinates that come from the mutant
    # For a taken coordinate, where in the box it goes if the mutant is outside, from 0 to 1.
    # For any other, how far it is shaken, in units of the perturbation's scale.
    spare: Array

    @classmethod
    def empty(cls, size: int, dim: int) -> "Plan":
        slots, is_ordered = np.empty((size, 4), np.int64), np.empty(size, bool)
        taken, spare = np.empty((size, dim), bool), np.empty((size, dim))
        return cls(slots, np.empty(size), is_ordered, taken, spare)


@jit
def draw_plan(
    plan: Plan,
    rng: np.random.Generator,
    odds: Odds,
    memory: Array,
    top_order: IntArray,
    newest_order: IntArray,
) -> None:
    """Steps 1 to 5, and the coins of step 7. `memory` has a row of (F, CR) for each slot."""
    size, dim = plan.taken.shape
    reach = math.expm1(-odds.rank_pressure)
    for n in range(size):
        ordered = n >= odds.first_ordered and rng.random() < odds.ordered_chance
        target = elite = int(rng.random() * size)
        while elite == target:
            if ordered:
                rank = _linear_rank(rng.random(), odds.ordered_elite_count, size)
            else:
                rank = int(rng.random() * odds.elite_count)
            elite = top_order[rank]
        newer = older = elite
        while newer == elite:
            if ordered:
                rank = _linear_rank(rng.random(), size, size)
            else:  # with the weight exp(-pressure rank / size)
                rank = int(-size / odds.rank_pressure * math.log1p(reach * rng.random()))
            newer = newest_order[min(rank, size - 1)]
        while older == elite or older == newer:  # noqa: SIM109 - numba compiles this faster
            u = rng.random()
            older = top_order[_linear_rank(u, size, size)] if ordered else int(u * size)

        f = -1.0
        if ordered:
            slot = int(rng.random() * (len(memory) + 1))
            mean_f = memory[slot, 0] if slot < len(memory) else _FIXED_CONTROL
            mean_cr = memory[slot, 1] if slot < len(memory) else _FIXED_CONTROL
            while f < 0:
                f = min(mean_f + _ORDERED_SPREAD * _cauchy(rng.random()), 1.0)
            cr = mean_cr + _ORDERED_SPREAD * rng.standard_normal()
        else:
            while not 0 <= f <= 1:
                f = odds.mean_f + odds.f_spread * rng.standard_normal()
            cr = memory[int(rng.random() * len(memory)), 1] + odds.cr_spread * rng.standard_normal()

        forced, is_shaken = int(rng.random() * dim), rng.random() < odds.shake_chance
        for j in range(dim):
            taken, u = rng.random() < cr or j == forced, rng.random()
            plan.taken[n, j] = taken
            plan.spare[n, j] = u if taken else _cauchy(u) if is_shaken else 0.0
        plan.slots[n, TARGET], plan.slots[n, ELITE] = target, elite
        plan.slots[n, NEWER], plan.slots[n, OLDER] = newer, older
        plan.f[n], plan.is_ordered[n] = f, ordered


@jit
def _cauchy(uniform: float) -> float:
    return math.tan(math.pi * (uniform - 0.5))


@jit
def _linear_rank(uniform: float, count: int, size: int) -> int:
    """A rank r below `count`, with the weight size - r: their running sum, solved for r."""
    top = size + 0.5
    drawn = uniform * count * (top - count / 2)
    return min(int(top - math.sqrt(top * top - 2 * drawn)), count - 1)


class Results(NamedTuple):
    """A row for each trial, and the counters of step 8."""

    trials: Array
    values: Array
    gains: Array  # -1 for a failure
    counters: IntArray  # the next free row of the top points, and the ring's write position


@jit
def build_trials(
    results: Results, pools: Pools, plan: Plan, walls: Array, shake: Array, first: int, end: int
) -> None:
    """Steps 6 and 7, for the trials from `first` up to `end`."""
    for n in range(first, end):
        slots, f = plan.slots[n], plan.f[n]
        own, a, b = pools.newest[slots[TARGET]], pools.top[slots[ELITE]], pools.newest[slots[NEWER]]
        c = pools.top[slots[OLDER]]
        if plan.is_ordered[n]:  # a becomes the best of the three, and c the worst
            value_a, value_b = pools.top_values[slots[ELITE]], pools.newest_values[slots[NEWER]]
            value_c = pools.top_values[slots[OLDER]]
            if value_b < value_a:
                a, b, value_a, value_b = b, a, value_b, value_a
            if value_c < value_a:
                a, b, c = c, a, b
            elif value_c < value_b:
                b, c = c, b
        for j in range(own.size):
            low, high, spare = walls[0, j], walls[1, j], plan.spare[n, j]
            if plan.taken[n, j]:
                x = own[j] + f * (a[j] - own[j]) + f * (b[j] - c[j])
                if x < low or x > high:
                    x = low + spare * (high - low)
            else:
                x = own[j] + spare * shake[j]
            results.trials[n, j] = min(max(x, low), high)


@jit
def accept_trials(results: Results, pools: Pools, plan: Plan, first: int, end: int) -> None:
    """Step 8: a success overwrites the oldest of the newest points, and not its own target."""
    size, dim = plan.taken.shape
    for n in range(first, end):
        value, target = results.values[n], plan.slots[n, TARGET]
        results.gains[n] = -1.0
        # An invalid value ties with another, but must not push a valid point out of the ring.
        if value <= pools.newest_values[target] and value < np.inf:
            free, oldest = results.counters[0], results.counters[1]
            for j in range(dim):
                pools.top[free, j] = pools.newest[oldest, j] = results.trials[n, j]
            pools.top_values[free] = pools.newest_values[oldest] = value
            results.gains[n] = pools.newest_values[target] - value  # 0 if just overwritten
            results.counters[0], results.counters[1] = free + 1, (oldest + 1) % size


@jit
def run_in_turn(
    ledger: Ledger, results: Results, pools: Pools, plan: Plan, walls: Array, shake: Array
) -> None:
    """Each trial is built from the ring as the trial before has left it."""
    for n in range(rows_left(ledger)):
        build_trials(results, pools, plan, walls, shake, n, n + 1)
        results.values[n] = evaluate_value(ledger, results.trials[n])
        accept_trials(results, pools, plan, n, n + 1)
