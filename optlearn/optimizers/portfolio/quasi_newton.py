"""BFGS that saves evaluations, by forward differences and a first guess that errs on the long side.

BFGS soon shortens steps that are too long, but is slow to lengthen those that are too short. So
the usual scaling, by the first step's curvature, would cost it dear on an ill-conditioned function.
"""

import math
from collections import deque
from collections.abc import Callable

import numpy as np
from scipy.linalg.lapack import dposv

from optlearn.base.arrays import Array
from optlearn.core.objective import Objective
from optlearn.optimizers.hybrid.untangle.descent import forward_slopes

_BOLDNESS = 1e4  # the first guess's step, in widths of the box
_MOST_BOLD = 40  # variables. Correcting the guess takes a step for each
_WINDOW, _OPTIMISM = 4, 20  # a descent may yet gain this many times what its last steps gained
_TRIALS, _ENOUGH = 10, 0.1  # a trial must gain this part of what the slope promised
_DAMPING = 0.2
_SHORTER = 1e-3  # the last resort's differences, as a part of the usual


def quasi_newton(
    objective: Objective, point: Array, value: float, reach: float = 0.5, rival: float = math.inf
) -> None:
    """Until line searches fail with each kind of slope, or the value seems unlikely to get below
    `rival`. `reach` is the longest first step, in widths of the box."""
    widths, recent = np.ptp(objective.bounds, axis=1), deque([math.inf] * _WINDOW, _WINDOW)
    hessian, is_first = np.eye(objective.dim), True
    for measure in _measures(objective) if value < math.inf else ():
        slopes = np.nan_to_num(measure(point, value) * widths, posinf=0, neginf=0)
        if is_first:
            hessian = np.eye(objective.dim) * np.abs(slopes).max() / _BOLDNESS
        while found := _step(objective, point, value, slopes, hessian, reach):
            if _OPTIMISM * (recent[0] - found[1]) < found[1] - rival:
                return
            step, before, (point, value) = (found[0] - point) / widths, slopes, found
            recent.append(value)
            slopes = np.nan_to_num(measure(point, value) * widths, posinf=0, neginf=0)
            if is_first and objective.dim > _MOST_BOLD and (bend := step @ (slopes - before)) > 0:
                hessian = np.eye(objective.dim) * bend / (step @ step)
            _update(hessian, step, slopes - before)
            reach, is_first = max(4 * float(np.linalg.norm(step)), reach / 2), False
            objective.end_iteration()


def _measures(objective: Objective) -> list[Callable[[Array, float], Array]]:
    """Ways to the gradient at a point of known value, the cheapest first."""

    def close_slopes(point: Array, _: float) -> Array:
        moves = np.diag(_SHORTER * objective.differences.steps_at(point))
        ahead, behind = ((point + each).clip(*objective.space.walls) for each in (moves, -moves))
        return (objective.value(ahead) - objective.value(behind)) / (ahead - behind).diagonal()

    return [
        lambda point, value: forward_slopes(objective, point, value),
        lambda point, _: objective.differences.gradients(objective.value, point[None])[0],
        close_slopes,
    ]


def _step(
    objective: Objective, point: Array, value: float, slopes: Array, hessian: Array, reach: float
) -> tuple[Array, float] | None:
    """A better point, by backtracking. Calls that would be idle beside it try shorter steps."""
    walls, widths = objective.space.walls, np.ptp(objective.bounds, axis=1)
    free, move = point != np.where(slopes > 0, *walls), np.zeros(len(point))
    if not slopes[free].any():
        return None
    _, move[free], failed = dposv(hessian[np.ix_(free, free)], -slopes[free])
    move *= min(1.0, reach / np.linalg.norm(move)) * widths
    halvings = 0.5 ** np.arange(objective.parallel)[:, None]
    for _ in range(_TRIALS if not failed and np.isfinite(move).all() else 0):
        trials = (point + halvings * move).clip(*walls)
        best = (values := objective.value(trials)).argmin()
        promise, gain = slopes @ ((point - trials[best]) / widths), value - values[best]
        if gain > max(_ENOUGH * abs(promise), 4 * math.ulp(value)):
            return trials[best], values[best]
        parabola = promise / (2 * (promise - gain)) if promise > max(0, gain) else 0.3
        move *= halvings[best] * min(0.5, max(0.1, parabola))
    return None


def _update(hessian: Array, step: Array, change: Array) -> None:
    """With Powell's damping, which keeps it positive definite."""
    expected = hessian @ step
    bend = step @ expected
    if step @ change < _DAMPING * bend:
        change = expected + (change - expected) * (1 - _DAMPING) * bend / (bend - step @ change)
    hessian += np.outer(change, change / (step @ change))
    hessian -= np.outer(expected, expected / bend)
