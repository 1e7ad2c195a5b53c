"""A line search's first trial, guessed from the iteration before (thesis section 2.2.3)."""

from typing import Literal

from optlearn.optimizers.gradient.line_search import BACKTRACKING_RATE, Trial

InitialStep = Literal["increment", "first_order", "quadratic", "constant"]


def increment(step: float, backtracks: bool, quasi_newton: bool) -> float:
    """Eq. 2.7. A step of 1 is the natural one for quasi-Newton directions."""
    if backtracks:
        grown = (2 / BACKTRACKING_RATE - 1) * step
        return max(1.0, grown) if quasi_newton else grown
    return min(1.0, 1.05 * step) if quasi_newton else 1.05 * step


def first_order(step: float, before: Trial, now: Trial) -> float:
    """Eq. 2.8: expect the same first-order change as last time."""
    return step * before.slope / now.slope


def quadratic(before: Trial, now: Trial) -> float:
    """Eq. 2.9: expect the same decrease as last time, at the bottom of a parabola."""
    return 2 * (now.value - before.value) / now.slope
