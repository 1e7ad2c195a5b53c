"""Fronts against pymoo's NSGA-II and SMS-EMOA, by hypervolume. Every point of a run is scored.

Name the parts to run: biobj, designs, baselines or dtlz1. The runs are kept in results/, so it
resumes. A difference counts if the rank-sum test gives p < 0.05. All take 40 minutes of one core.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import pandas as pd
from scipy.stats import mannwhitneyu
from timing import print_table

import optlearn

RUNS = 15
POPULATIONS = {200: 20, 500: 20, 3000: 50, 5000: 50}  # by the budget
RIVALS = {"nsga2": "NSGA2", "sms_emoa": "SMSEMOA"}
DESIGNS = [
    {"name": "pymoo_design", "function": ["welded_beam", "truss2d", "carside", "osy"]},
    *("disc_brake", "i_beam"),
]


def scores(
    name: str, problems: list, ours: list[str], budget: int, **terms: int
) -> Iterator[tuple[str, dict]]:
    """For each problem, each optimizer's hypervolumes. A run with no feasible point is last."""
    options = {"pop_size": POPULATIONS.get(budget, 100)}
    rivals = [
        {"name": "pymoo", "algorithm": each, "options": options, "label": each}
        for counterpart, each in RIVALS.items()
        if counterpart in ours or "portfolio" in ours
    ]
    experiment = {
        "plugins": [str(Path(__file__).with_name("front_designs.py"))],
        "problems": problems,
        "optimizers": [*rivals, *({"name": each, "label": f"our {each}"} for each in ours)],
        "stop": {"budget": budget},
        "runs": RUNS,
        **terms,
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
        verdicts = pd.Series(["worse" if "worse" in f else max(f) for f in found])
        level, worse = (verdicts.index[verdicts == each] + 1 for each in ("level", "worse"))
        listed = (
            f"{len(each)} (F{', F'.join(map(str, each))})" if len(each) else 0
            for each in (level, worse)
        )
        rows.append([budget, (verdicts == "better").sum(), *listed])
    header = ["evaluations", "better than both", "neither", "worse than either"]
    print_table(
        f"portfolio on the 55 functions of bbob-biobj, at D = 5, in {RUNS} runs", header, rows
    )


def designs() -> None:
    rows = []
    for budget in (200, 3000):
        for problem, each in scores("designs", DESIGNS, ["portfolio"], budget):
            ours, theirs = each["our portfolio"], [each[rival] for rival in RIVALS.values()]
            best = max(theirs, key=pd.Series.median)
            medians = f"{ours.median():.4f}", f"{best.median():.4f}"
            rows.append([problem, budget, *medians, verdict(ours, best)])
    header = ["problem", "evaluations", "portfolio", "the better of pymoo's", "verdict"]
    print_table(f"Median hypervolumes on design problems, in {RUNS} runs", header, rows)


def baselines() -> None:
    _compare("baselines", ["zdt", "dtlz"], list(RIVALS), runs=RUNS)


def dtlz1() -> None:
    """Its runs differ widely, as many end on a local front. So it gets more, of other seeds."""
    _compare("dtlz1", [{"name": "dtlz", "function": 1}], ["sms_emoa"], runs=100, seed=1)


def _compare(name: str, problems: list, methods: list[str], **terms: int) -> None:
    rows = []
    for problem, each in scores(name, problems, methods, 10_000, **terms):
        for ours in methods:
            pair = each[f"our {ours}"], each[RIVALS[ours]]
            medians = (f"{p.median():.4f}" for p in pair)
            rows.append([problem, ours, *medians, mannwhitneyu(*pair).pvalue, verdict(*pair)])
    header = ["problem", "optimizer", "ours", "pymoo's", "p", "verdict"]
    print_table(
        f"Median hypervolumes after 10,000 evaluations, in {terms['runs']} runs", header, rows
    )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (biobj, designs, baselines, dtlz1)}
    for name in sys.argv[1:] or parts:
        parts[name]()
