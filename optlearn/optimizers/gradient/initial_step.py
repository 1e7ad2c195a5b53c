"""A line search's first trial, guessed from the iteration before (thesis section 2.2.3)."""

from optlearn.machine.jit import part
from optlearn.optimizers.gradient.line_search import Trial


@part
def increment(step: float, rate: float, backtracks: bool, quasi_newton: bool) -> float:
    """Eq. 2.7. A quasi-Newton direction's natural step is 1: backtracking, which can only shorten
    a step, starts no lower, and Wolfe's search starts no higher."""
    if not quasi_newton:
        return rate * step
    return max(1.0, rate * step) if backtracks else min(1.0, rate * step)


@part
def first_order(step: float, before: Trial, now: Trial) -> float:
    """Eq. 2.8: expect the same first-order change as last time."""
    return step * before.slope / now.slope


@part
def quadratic(before: Trial, now: Trial) -> float:
    """Eq. 2.9: expect the same decrease as last time, at the bottom of a parabola."""
    return 2 * (now.value - before.value) / now.slope
