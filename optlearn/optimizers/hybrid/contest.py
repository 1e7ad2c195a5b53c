"""Moves that compete for a budget."""

from collections.abc import Callable, Sequence

import numpy as np

from optlearn.core.objective import Objective

_NEGLIGIBLE = 1e-12  # a relative gain that may be only rounding


def contest(objective: Objective, moves: Sequence[Callable[[], object]], patience: float) -> None:
    """Make moves until `patience` is spent with no record.

    A move's share of the cost is proportional to one more than the records that it has set.
    """
    spent, weights = np.zeros(len(moves)), np.ones(len(moves))
    last_record = objective.cost
    while objective.cost - last_record < patience:
        turn = int((spent / weights).argmin())
        cost, record = objective.cost, objective.best.value
        moves[turn]()
        spent[turn] += max(1, objective.cost - cost)
        if is_gain(record, objective.best.value):
            weights[turn] += 1
            last_record = objective.cost
        objective.end_iteration()


def is_gain(before: float, after: float) -> bool:
    return after + _NEGLIGIBLE * abs(after) < before
