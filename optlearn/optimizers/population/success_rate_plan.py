"""The random choices of a generation of L-SRTDE or RDEx.

None depends on what happens within the generation, so all are drawn first.
"""

from typing import NamedTuple

import numpy as np

from optlearn.base.arrays import Array, IntArray, Mask
from optlearn.machine.jit import jit, part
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
