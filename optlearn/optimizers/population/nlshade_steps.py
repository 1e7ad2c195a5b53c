"""The compiled steps of a generation of NL-SHADE-LBC, on a population sorted best first."""

from optlearn.base.arrays import Array
from optlearn.machine.jit import jit
from optlearn.optimizers.population.adaptation import largest_finite
from optlearn.optimizers.population.draws import (
    Stream,
    cauchy,
    exponential_rank,
    index_below,
    normal,
    uniform,
)

_SPREAD = 0.1  # of F and CR around their memory
_DRAWS = 25  # at most, of an index that clashes with another
_POWER_GAP = 1.5  # between the two sums of a generalised Lehmer mean
_NEUTRAL = 0.5  # the F or CR that stands in where nothing was learnt


@jit(_nrt=False)
def draw_controls(controls: Array, stream: Stream, memory: Array) -> None:
    """For each point, the mean of F in a random slot of the memory, and a CR about that slot's."""
    for i in range(len(controls)):
        slot = index_below(stream, len(memory))
        controls[i, 0] = memory[slot, 0]
        controls[i, 1] = min(max(memory[slot, 1] + _SPREAD * normal(stream), 0.0), 1.0)


@jit(_nrt=False)
def build_trials(
    trials: Array,
    controls: Array,
    stream: Stream,
    points: Array,
    archive: Array,
    walls: Array,
    elite_count: int,
    archive_chance: float,
    attempts: int,
) -> None:
    """Current-to-pbest/1 with binomial crossover, built again while it leaves the box.

    A row of `controls` arrives as (the mean of F, CR), and leaves as the (F, CR) that were used.
    """
    size, dim = points.shape
    last_mean = controls[size - 1, 0]  # the authors' program uses it for all later attempts
    for i in range(size):
        mean_f, cr = controls[i, 0], controls[i, 1]
        for attempts_left in range(attempts - 1, -1, -1):
            f, leader, first, second = 0.0, 0, 0, 0
            while f <= 0:
                f = min(mean_f + _SPREAD * cauchy(stream), 1.0)
            for _ in range(_DRAWS):
                leader = index_below(stream, elite_count)
                if leader != i:
                    break
            for _ in range(_DRAWS):
                first = index_below(stream, size)
                if first != leader:
                    break
            is_archived = uniform(stream) < archive_chance and len(archive) > 0
            if is_archived:
                second = index_below(stream, len(archive))
            else:
                for _ in range(_DRAWS):
                    second = exponential_rank(stream, 1.0, size)
                    if (second != i) & (second != leader) & (second != first):
                        break

            forced, is_inside = index_below(stream, dim), True
            for j in range(dim):
                x = v = points[i, j]
                if uniform(stream) < cr or j == forced:
                    away = archive[second, j] if is_archived else points[second, j]
                    v = x + f * (points[leader, j] - x) + f * (points[first, j] - away)
                wall = min(max(v, walls[0, j]), walls[1, j])
                if wall != v and attempts_left:
                    is_inside = False
                    break
                trials[i, j] = v if wall == v else (wall + x) / 2
            if is_inside:
                break
            mean_f = last_mean
        controls[i, 0] = f


@jit(_nrt=False)
def learn(slot: Array, controls: Array, gains: Array, f_power: float, cr_power: float) -> bool:
    """Move a memory slot halfway to the generalised Lehmer means of the controls that succeeded.

    With no success it is reset, and the result is False. An infinite gain is left out.
    """
    largest = largest_finite(gains)
    for column in range(2):
        power = cr_power if column else f_power
        total = upper = lower = 0.0
        for i in range(len(gains)):
            weight = gains[i] / largest
            if 0 < weight <= 1:
                total += weight
                upper += weight * controls[i, column] ** power
                lower += weight * controls[i, column] ** (power - _POWER_GAP)
        mean = upper / lower if lower > 1e-6 * total else _NEUTRAL
        slot[column] = (slot[column] + mean) / 2 if largest else _NEUTRAL
    return largest > 0


@jit(_nrt=False)
def select(
    stream: Stream,
    points: Array,
    values: Array,
    trials: Array,
    trial_values: Array,
    archive: Array,
    archived: int,
) -> int:
    """A trial that is no worse replaces its parent, which goes to the archive with its value.

    In a full archive it seeks out an entry that is no better. Returns how many rows are in use.
    """
    size, dim = points.shape
    for i in range(size):
        if trial_values[i] > values[i]:
            continue
        row = archived
        if archived < len(archive):
            archived += 1
        else:
            for _ in range(archived):
                row = index_below(stream, archived)
                if archive[row, dim] >= values[i]:
                    break
        if archived:
            archive[row, dim] = values[i]
            for j in range(dim):
                archive[row, j] = points[i, j]
        values[i] = trial_values[i]
        for j in range(dim):
            points[i, j] = trials[i, j]
    return archived
