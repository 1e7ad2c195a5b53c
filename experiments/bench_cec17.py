"""CEC 2017 evaluation against minionpy's build of the organisers' C code."""

from collections.abc import Iterator

import numpy as np
from minionpy import CEC2017Functions
from timing import cpu_seconds, print_table

from optlearn.problems.cec17.problem import cec17
from optlearn.problems.cec17.suite import FUNCTIONS

DIMS = (10, 30, 50, 100)
SHOWN_DIM = 30
BATCH = 500


def microseconds(function: int, dim: int) -> list[float]:
    """A point's time for our value, our value with its gradient, and minionpy's value."""
    ours, theirs = cec17(function, dim), CEC2017Functions(function, dim)
    points = np.random.default_rng(0).uniform(-100, 100, (BATCH, dim))
    lists = points.tolist()  # what minionpy takes fastest
    np.testing.assert_allclose(ours.value(points), theirs(lists), rtol=1e-9)
    seconds = cpu_seconds(
        lambda: ours.value(points), lambda: ours.value_and_gradient(points), lambda: theirs(lists)
    )
    return [1e6 * each / BATCH for each in seconds]


def summary(times: dict[int, np.ndarray]) -> Iterator[tuple[object, ...]]:
    for dim, rows in times.items():
        ratios = rows[:, 2] / rows[:, 0]
        mean = float(np.exp(np.log(ratios).mean()))
        yield dim, f"{(ratios > 1).sum()} of {len(ratios)}", ratios.min(), mean, ratios.max()


def main() -> None:
    times = {dim: np.array([microseconds(each, dim) for each in FUNCTIONS]) for dim in DIMS}
    shown = zip(FUNCTIONS, times[SHOWN_DIM], strict=True)
    print_table(
        f"CEC 2017 at D = {SHOWN_DIM}: microseconds a point, in batches of {BATCH}",
        ["function", "value", "with gradient", "minionpy's value", "times as fast"],
        ((f"F{function}", *row, row[2] / row[0]) for function, row in shown),
    )
    print_table(
        "CEC 2017 values: times as fast as minionpy",
        ["D", "faster on", "least", "geometric mean", "most"],
        summary(times),
    )


if __name__ == "__main__":
    main()
