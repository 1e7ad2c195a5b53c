"""The architecture search on fronts and on bits, beside the usual baselines.

Its constants were chosen on other problems: bbob-biobj F8 and F20 on instance 3, three made-up
fronts, and a cut, a knapsack, a 3-SAT formula and a hidden prefix on 80 bits.
The runs are kept in results/, so it resumes. Name optimizers to run only those beside nas.
"""

import sys

from study_fronts import verdict
from timing import print_table

import optlearn

RUNS, BUDGET = 15, 10_000
FRONTS = [
    {"name": "zdt", "function": [1, 2, 4]},
    {"name": "dtlz", "function": 2},
    {"name": "bbob_biobj", "function": [2, 46], "dim": 10, "instance": 1},
]
BITS = [{"name": "pbo", "function": [1, 2, 18, 19, 22, 25], "dim": 100}]


def compare(name: str, title: str, problems: list, baseline: str) -> None:
    rivals = ["random", baseline, "portfolio"]
    rivals = [each for each in rivals if each in (sys.argv[1:] or rivals)]
    experiment = {
        "problems": problems,
        "optimizers": [{"name": each, "label": each} for each in ["nas", *rivals]],
        "stop": {"budget": BUDGET},
        "runs": RUNS,
    }
    runs, rows = optlearn.run(experiment, name=f"nas_{name}", jobs=1, report=False), []
    for problem, own in runs.groupby("problem", sort=False):
        best = dict(iter(own.groupby("optimizer")["best"]))
        cells = (f"{best[r].median():.4g} ({verdict(best['nas'], best[r])})" for r in rivals)
        rows.append([problem, f"{best['nas'].median():.4g}", *cells])
    print_table(title, ["problem", "nas", *rivals], rows)


if __name__ == "__main__":
    print(
        f"\nMedians of {RUNS} runs of {BUDGET:,} evaluations. Higher is better. In brackets is how "
        "nas fares against that optimizer, by the rank-sum test at 5%, without correction."
    )
    compare("fronts", "Hypervolumes", FRONTS, "nsga2")
    compare("bits", "PBO at 100 bits", BITS, "one_plus_one")
