"""`memetic` and `graduated` beside jSO, on freshly shifted and rotated instances at D = 30.

Their constants were chosen on instances like these, and never on the official data.
"""

import sys

import numpy as np
from timing import print_table

import optlearn
from optlearn.problems.cec.cec17 import CEC17
from optlearn.problems.cec.problem import CecFunction

OPTIMIZERS = ("jso", "memetic", "graduated")


def median_gap(optimizer: str, function: int, instances: int) -> float:
    def gap(seed: int) -> float:
        problem = CecFunction(CEC17, function, 30, seed)
        result = optlearn.minimize(problem, optimizer, budget=300_000, gap=1e-8, seed=seed)
        return result.fun - problem.optimum

    return float(np.median([gap(seed) for seed in range(instances)]))


def main(instances: int) -> None:
    print_table(
        f"Median gaps over {instances} fresh instances",
        ["function", *OPTIMIZERS],
        (
            [f"F{f}", *(median_gap(name, f, instances) for name in OPTIMIZERS)]
            for f in CEC17.recipes
        ),
    )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 3)
