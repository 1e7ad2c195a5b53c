"""Fronts against pymoo's NSGA-II and SMS-EMOA, by hypervolume. Every point of a run is scored.

Name the parts to run: biobj, designs or baselines. The runs are kept in results/, so it resumes.
A difference counts if the rank-sum test gives p < 0.05. RUNS=15 in the environment makes more.
"""

import os
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import pandas as pd
from scipy.stats import mannwhitneyu
from timing import print_table

import optlearn

RUNS = int(os.environ.get("RUNS", 7))
POPULATIONS = {200: 20, 500: 20, 3000: 50, 5000: 50}  # by the budget
RIVALS = {"nsga2": "NSGA2", "sms_emoa": "SMSEMOA"}
DESIGNS = [
    {"name": "pymoo_design", "function": ["welded_beam", "truss2d", "carside", "osy"]},
    *("disc_brake", "i_beam"),
]


def scores(name: str, problems: list, ours: list[str], budget: int) -> Iterator[tuple[str, dict]]:
    """For each problem, each optimizer's hypervolumes. A run with no feasible point is last."""
    options = {"pop_size": POPULATIONS.get(budget, 100)}
    rivals = [
        {"name": "pymoo", "algorithm": each, "options": options, "label": each}
        for each in RIVALS.values()
    ]
    experiment = {
        "plugins": [str(Path(__file__).with_name("front_designs.py"))],
        "problems": problems,
        "optimizers": [*rivals, *({"name": each, "label": f"our {each}"} for each in ours)],
        "stop": {"budget": budget},
        "runs": RUNS,
    }
    runs = optlearn.run(experiment, name=f"fronts_{name}_{budget}", jobs=1, report=False)
    runs["best"] = runs["best"].where(runs["front_size"] > 0, -float("inf"))
    for problem, own in runs.groupby("problem", sort=False):
        yield problem, dict(iter(own.groupby("optimizer")["best"]))


def verdict(ours: pd.Series, theirs: pd.Series) -> str:
    test = mannwhitneyu(ours, theirs)
    is_higher = test.statistic > len(ours) * len(theirs) / 2
    return "level" if not test.pvalue < 0.05 else "better" if is_higher else "worse"


def biobj() -> None:
    rows, problems = [], [{"name": "bbob_biobj", "dim": 5, "instance": 1}]
    for budget in (500, 5000):
        found = [
            {verdict(each["our portfolio"], each[rival]) for rival in RIVALS.values()}
            for _, each in scores("biobj", problems, ["portfolio"], budget)
        ]
        counts = Counter("worse" if "worse" in f else max(f) for f in found)
        rows.append([budget, counts["better"], counts["level"], counts["worse"]])
    header = ["evaluations", "better than both", "neither", "worse than either"]
    print_table("portfolio on the 55 functions of bbob-biobj, at D = 5", header, rows)


def designs() -> None:
    rows = []
    for budget in (200, 3000):
        for problem, each in scores("designs", DESIGNS, ["portfolio"], budget):
            ours, theirs = each["our portfolio"], [each[rival] for rival in RIVALS.values()]
            best = max(theirs, key=pd.Series.median)
            medians = f"{ours.median():.4f}", f"{best.median():.4f}"
            rows.append([problem, budget, *medians, verdict(ours, best)])
    header = ["problem", "evaluations", "portfolio", "the better of pymoo's", "verdict"]
    print_table("Median hypervolumes on design problems", header, rows)


def baselines() -> None:
    rows = []
    for problem, each in scores("baselines", ["zdt", "dtlz"], list(RIVALS), 10_000):
        for ours, theirs in RIVALS.items():
            pair = each[f"our {ours}"], each[theirs]
            rows.append([problem, ours, *(f"{p.median():.4f}" for p in pair), verdict(*pair)])
    header = ["problem", "optimizer", "ours", "pymoo's", "verdict"]
    print_table("Median hypervolumes after 10,000 evaluations", header, rows)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (biobj, designs, baselines)}
    for name in sys.argv[1:] or parts:
        parts[name]()
