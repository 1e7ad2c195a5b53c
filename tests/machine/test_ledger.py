import sys

import numba
import numpy as np
import pytest

from optlearn.core.objective import Objective
from optlearn.core.problem import Problem
from optlearn.core.shortcuts import Kernel
from optlearn.core.stop import EndOfRun, Stop
from optlearn.machine.calls import kernel_function
from optlearn.machine.ledger import evaluate, open_ledger
from optlearn.problems.function.problem import from_function


@kernel_function
def square(x, gradient, reals, integers):
    gradient[0] = 2 * reals[0] * x[0]
    return reals[0] * x[0] ** 2


class CompiledSquare(Problem):
    has_gradient = True

    def evaluate(self, points, gradient=False):
        raise AssertionError("the loop went through Python")

    def kernel(self):
        return Kernel(square.address, np.array([1.0]), np.array([1]))


@numba.njit
def halve(ledger, steps):
    x, gradient = np.array([8.0]), np.empty(1)
    for _ in range(steps):
        evaluate(ledger, x, gradient)
        x[0] -= gradient[0] / 4


def objective_for(problem, budget):
    return Objective(problem, Stop(budget=budget), np.zeros(1))


@pytest.mark.parametrize(
    "problem",
    [
        CompiledSquare([(-9, 9)]),
        from_function(lambda x: x @ x, [(-9, 9)], gradient=lambda x: 2 * x),
    ],
)
def test_a_loop_cannot_overspend(problem):
    objective = objective_for(problem, 7)
    with open_ledger(objective, 100) as ledger:
        halve(ledger, 50)
    assert (objective.account.values, objective.account.gradients, objective.cost) == (3, 3, 6)
    assert (objective.best.value, objective.best.point[0]) == (4, 2)
    with pytest.raises(EndOfRun), open_ledger(objective, 1):
        pass


def test_a_call_keeps_no_hold_on_the_ledger_s_arrays():
    with open_ledger(objective_for(CompiledSquare([(-9, 9)]), 100), 10) as ledger:
        arrays = ledger.values, ledger.kernel.reals
        halve(ledger, 1)
        before = list(map(sys.getrefcount, arrays))
        halve(ledger, 2)
        assert list(map(sys.getrefcount, arrays)) == before


def test_an_error_in_a_python_function_is_raised_after_the_loop():
    objective = objective_for(from_function(lambda x: 1 // 0, [(-9, 9)]), 100)
    with pytest.raises(ZeroDivisionError), open_ledger(objective, 10) as ledger:
        halve(ledger, 5)
