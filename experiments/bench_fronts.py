"""NSGA-II against pymoo's, and the memory of a long run whose every point is on the front."""

from functools import partial

from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.optimize import minimize
from pymoo.problems import get_problem
from timing import cpu_seconds, print_table, usage_of

import optlearn

BUDGET = 25_000
LINE = """
import optlearn
result = optlearn.minimize(
    lambda x: (x[:, 0], 1 - x[:, 0]), bounds=[(0, 1)] * 10, objectives=2, batch=True,
    method="nsga2", budget={budget},
)
assert len(result.x) == 2000
"""


def times(suite: str, function: int) -> list[object]:
    """Ours also keeps the front of all points, which pymoo is not asked for."""
    ours = optlearn.problem(suite, function=function)
    theirs = get_problem(f"{suite}{function}", n_var=ours.dim)
    our, their = cpu_seconds(
        partial(optlearn.minimize, ours, "nsga2", budget=BUDGET),
        lambda: minimize(theirs, NSGA2(pop_size=100), ("n_eval", BUDGET), seed=0),
        repeats=2,
    )
    return [f"{suite}{function}", our, their, our / their]


if __name__ == "__main__":
    print_table(
        f"NSGA-II with 100 points, for {BUDGET:,} evaluations",
        ["problem", "ours (s)", "pymoo (s)", "ratio"],
        (times(*each) for each in [("zdt", 1), ("zdt", 4), ("dtlz", 2)]),
    )
    print_table(
        "A front of 2,000 points",
        ["evaluations", "peak memory (MB)"],
        (
            [f"{budget:,}", round(usage_of("-c", LINE.format(budget=budget)).megabytes)]
            for budget in (10_000, 1_000_000)
        ),
    )
