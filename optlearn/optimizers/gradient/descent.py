"""The one compiled descent: a direction, a first trial and a line search, again and again."""

import math
from typing import Any, NamedTuple

import numpy as np

from optlearn.base.arrays import Array
from optlearn.machine.calls import call_address
from optlearn.machine.jit import jit, part
from optlearn.machine.ledger import Ledger, rows_left
from optlearn.machine.references import by_reference
from optlearn.optimizers.gradient import directions
from optlearn.optimizers.gradient.descent_settings import BACKTRACKING, FIXED, Settings
from optlearn.optimizers.gradient.directions import History
from optlearn.optimizers.gradient.geometry import (
    CompiledBox,
    Ray,
    Sample,
    assign,
    dot,
    norm,
    precondition,
    slope_at,
    value_at,
    zero_where_blocked,
)
from optlearn.optimizers.gradient.line_search import Trial, backtracking, first_trial, fixed, wolfe

_WINDOW = 4  # iterations over which progress is measured
_OPTIMISM = 25  # how many more such windows a descent is believed to have in it


class Aim(NamedTuple):
    """When a descent may end before it has converged. By default, never."""

    ceiling: float = math.inf  # give up once the value seems unlikely to get below this
    tolerance: float = 0.0  # below the ceiling, stop once progress is less than this


@by_reference
class Watch(NamedTuple):
    """Python's part in a descent. An address of 0 is never called."""

    # Takes the iterations since its last call, the value, the gradient's norm and the last step.
    # The descent ends unless it returns 0.
    address: int = 0
    every: int = 1  # iterations
    target: float = -math.inf  # it is also called at a value this low
    least_norm: float = 0.0  # and at a gradient shorter than this
    fetch_gradient: int = 0  # see `Ray`


@by_reference
class Workspace(NamedTuple):
    settings: Settings
    watch: Watch
    gradient: Array
    direction: Array
    s: Array
    y: Array
    spare: Array
    latest: Sample
    kept: Sample
    history: History  # empty but for L-BFGS
    inverse: Array  # empty but for BFGS
    recent: Array  # values of the last iterations
    unreported: Array  # one number: the iterations since the watch was last called

    @classmethod
    def of(cls, dim: int, settings: Settings, watch: Watch = Watch()) -> "Workspace":  # noqa: B008
        gradient, direction, s, y, spare = np.zeros((5, dim))
        vectors = gradient, direction, s, y, spare, Sample.of(dim), Sample.of(dim)
        history = History.of(dim, settings.memory)
        inverse = np.zeros((dim, dim) if settings.reset else (0, 0))
        return cls(settings, watch, *vectors, history, inverse, np.zeros(_WINDOW), np.zeros(1))


@jit(_nrt=False)
def minimise(
    ledger: Ledger, box: CompiledBox, work: Workspace, x: Array, aim: Aim, rows: int
) -> float:
    """Move x downhill in place, for about `rows` evaluations at most, and return its value."""
    settings, gradient, kept = work.settings, work.gradient, work.kept
    ray = Ray(ledger, box, x, work.direction, work.latest, kept, work.watch.fetch_gradient)
    last_row = max(0, rows_left(ledger) - rows)
    for i in range(x.size):
        work.direction[i] = 0.0
    value = value_at(ray, 0.0)
    if value == math.inf or math.isnan(slope_at(ray)):
        return value
    assign(x, 1.0, kept.point)
    assign(gradient, 1.0, kept.gradient)

    zero: Any = np.int64(0)  # for a literal 0, numba would compile each callee twice
    iteration = pairs = age = zero
    scale = step = 0.0  # a scale of 0 stands for knowing nothing of the function
    before = Trial(0.0, value, math.nan)
    while rows_left(ledger) > last_row:
        is_fresh = scale == 0
        scale = _choose_direction(box, work, x, pairs, scale)
        origin = Trial(0.0, value, dot(gradient, work.direction))
        if is_fresh and not origin.slope < 0:
            break
        first = settings.step if is_fresh else first_trial(settings, step, before, origin)
        step = _search(ray, settings, origin, first / (1 + settings.decay * iteration))
        if not step:
            if is_fresh:
                break
            pairs, age, scale = 0, 0, 0.0  # forget, and try the steepest way before giving up
            continue

        before = origin
        if not pairs and not settings.natural and settings.search != FIXED:
            # A direction of arbitrary length: keep what the search learnt of that in the scale.
            stretch = step / settings.step
            scale, step = scale * stretch, settings.step
            before = Trial(0.0, origin.value, origin.slope * stretch)
        age += 1
        if age == settings.reset:
            pairs = age = 0
        elif settings.memory or settings.reset:
            pairs, scale = _learn(box, work, x, pairs, scale)
        assign(x, 1.0, kept.point)
        assign(gradient, 1.0, kept.gradient)
        work.recent[iteration % _WINDOW] = value
        value, iteration = kept.value[0], iteration + 1

        if work.watch.address and _is_stopped_by_watch(box, work, x, value):
            break
        if iteration >= _WINDOW and settings.search != FIXED:
            progress = work.recent[iteration % _WINDOW] - value
            needed = (value - aim.ceiling) / _OPTIMISM if value > aim.ceiling else aim.tolerance
            if progress < needed:
                break
    return value


@part
def _choose_direction(
    box: CompiledBox, work: Workspace, x: Array, pairs: int, scale: float
) -> float:
    """Writes the direction, and returns the scale, which it sets if there is none."""
    settings, direction = work.settings, work.direction
    assign(direction, -1.0, work.gradient)
    zero_where_blocked(box, x, work.gradient, -1.0, direction)
    if not pairs:
        precondition(box.metric, x, direction)
        if settings.natural and not (scale and settings.memory):
            scale = min(1.0, settings.first_move / norm(direction))
        elif not scale:
            scale = settings.first_move / _longest(direction)
        assign(direction, scale, direction)
    elif settings.memory:
        directions.two_loop(work.history, pairs, scale, box.metric, x, direction)
    else:
        directions.multiply(work.inverse, direction, work.spare)
        assign(direction, 1.0, work.spare)
    zero_where_blocked(box, x, work.gradient, -1.0, direction)
    zero_where_blocked(box, x, direction, 1.0, direction)
    return scale


@part
def _search(ray: Ray, settings: Settings, origin: Trial, step: float) -> float:
    """The step that was found, whose point is then `ray.kept`; or 0."""
    if settings.longest_move < math.inf:
        step = min(step, settings.longest_move / _longest(ray.direction))
    if settings.search == FIXED:
        step = fixed(ray, value_at, step) if origin.slope else 0.0
    elif settings.search == BACKTRACKING:
        step = backtracking(ray, value_at, origin, step, settings)
    else:
        return wolfe(ray, value_at, slope_at, origin, step, settings)
    return step if step and not math.isnan(slope_at(ray)) else 0.0


@part
def _learn(
    box: CompiledBox, work: Workspace, x: Array, pairs: int, scale: float
) -> tuple[int, float]:
    """Take in the step from x to the kept point. Returns the count of pairs, and the scale."""
    settings, kept, s, y = work.settings, work.kept, work.s, work.y
    for i in range(x.size):
        moved = (kept.point[i] - x[i]) / box.unit[i]
        s[i] = kept.step[0] * work.direction[i] if box.periodic else moved
        # On a wall, learn the curvature along it and not across it.
        is_held = s[i] == 0 and (x[i] == box.low[i] or x[i] == box.high[i])
        y[i] = 0.0 if is_held else kept.gradient[i] - work.gradient[i]
    product = directions.curvature(s, y)
    if not product:  # the line curves downward, so longer steps will do
        return pairs, scale if settings.natural else 2 * scale
    if settings.memory or not settings.natural:  # the thesis's BFGS starts from the identity
        length = norm(y)
        assign(work.spare, 1 / length, y)
        precondition(box.metric, x, work.spare)
        scale = product / length / dot(y, work.spare)  # Nocedal and Wright, eqs. 6.20 and 7.20
    if settings.memory:
        directions.remember(work.history, pairs, s, y, product)
    else:
        if not pairs:
            directions.reset_inverse(work.inverse, scale)
        directions.update_inverse(work.inverse, s, y, product, work.spare)
    return pairs + 1, scale


@part
def _is_stopped_by_watch(box: CompiledBox, work: Workspace, x: Array, value: float) -> bool:
    watch, free = work.watch, work.spare
    for i in range(x.size):
        free[i] = work.gradient[i] / box.unit[i]
    zero_where_blocked(box, x, work.gradient, -1.0, free)
    length, count = norm(free), work.unreported[0] + 1
    if count < watch.every and value > watch.target and length >= watch.least_norm:
        work.unreported[0] = count
        return False
    work.unreported[0] = 0
    return call_address(watch.address, count, value, length, work.kept.step[0]) != 0


@part
def _longest(vector: Array) -> float:
    longest = 0.0
    for i in range(vector.size):
        longest = max(longest, abs(vector[i]))
    return longest
