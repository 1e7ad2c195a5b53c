"""The CEC suites' evaluation against minionpy's build of the organisers' C code."""

from collections.abc import Iterator

import minionpy
import numpy as np
from timing import cpu_seconds, print_table

from optlearn.problems import PROBLEMS
from optlearn.problems.cec.problem import CecFunction

BATCH = 500


def microseconds(year: int, function: int, dim: int) -> list[float]:
    """A point's time for our value, our value with its gradient, and minionpy's value."""
    ours = PROBLEMS.create(f"cec{year}", function=function, dim=dim)
    theirs = getattr(minionpy, f"CEC{year}Functions")(function, dim)
    points = np.random.default_rng(0).uniform(-100, 100, (BATCH, dim))
    lists = points.tolist()  # what minionpy takes fastest
    np.testing.assert_allclose(ours.value(points), theirs(lists), rtol=1e-9)
    calls = (
        lambda: ours.value(points),
        lambda: ours.value_and_gradient(points),
        lambda: theirs(lists),
    )
    return [1e6 * each / BATCH for each in cpu_seconds(*calls, repeats=3)]


def rows() -> Iterator[tuple[object, ...]]:
    firsts = [PROBLEMS.create(name, function=1) for name in PROBLEMS if name.startswith("cec")]
    for competition in (each.competition for each in firsts if isinstance(each, CecFunction)):
        year, functions = competition.year, list(competition.recipes)
        for dim in competition.suites:
            times = np.array([microseconds(year, each, dim) for each in functions])
            ratios = times[:, 2] / times[:, 0]
            least = f"{ratios.min():.3g} (F{functions[ratios.argmin()]})"
            mean = np.exp(np.log(ratios).mean())
            yield f"CEC {year}", dim, *np.median(times, axis=0), least, mean, ratios.max()


if __name__ == "__main__":
    print_table(
        f"CEC suites in batches of {BATCH}: median microseconds a point, and times as fast",
        ["suite", "D", "value", "with gradient", "minionpy", "least", "geometric mean", "most"],
        rows(),
    )
