"""How should a search share its budget between screening, slow training and polishing?

Each setting runs MAC at D = 30 with 300,000 evaluations, on freshly shifted and rotated instances.
The figures are median gaps, and each setting's rank averaged over all instances.
"""

import sys
from dataclasses import replace

import numpy as np
from scipy.stats import rankdata
from timing import print_table

import optlearn
from optlearn.nas.schedule import Schedule
from optlearn.nas.search import NAS
from optlearn.problems.cec.cec17 import CEC17
from optlearn.problems.cec.problem import CecFunction

FUNCTIONS = (1, 5, 7, 9, 10)
# Screening, the longest slow training, polishing. Slow trainings fill what the others leave.
SHARES = [(0.8, 0.1, 0.1), (0.4, 0.4, 0.2), (0.25, 0.65, 0.1), (0.25, 0.33, 0.1), (0.1, 0.8, 0.1)]


def gaps(schedule: Schedule, seeds: range) -> list[list[float]]:
    search = type("Variant", (NAS,), {"schedule": schedule})(screening=schedule.screening_share)

    def gap(function: int, seed: int) -> float:
        problem = CecFunction(CEC17, function, 30, seed)
        result = optlearn.minimize(problem, search, budget=300_000, gradient_cost=0, seed=seed)
        return result.fun - problem.optimum

    return [[gap(function, seed) for seed in seeds] for function in FUNCTIONS]


def main(instances: int) -> None:
    schedules = [
        replace(NAS.schedule, screening_share=screening, slow_share=slow, polish_share=polish)
        for screening, slow, polish in SHARES
    ]
    found = np.array([gaps(schedule, range(instances)) for schedule in schedules])
    ranks = rankdata(found, axis=0).mean(axis=(1, 2))
    print_table(
        f"Median gaps over {instances} fresh instances",
        ["screening", "slow", "polish", *(f"F{function}" for function in FUNCTIONS), "mean rank"],
        (
            [*shares, *np.median(each, axis=1), rank]
            for shares, each, rank in zip(SHARES, found, ranks, strict=True)
        ),
    )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 8)
