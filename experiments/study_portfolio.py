"""`portfolio` beside its rivals, on instances that it was not tuned on. It takes five hours.

    python experiments/study_portfolio.py [bbob instances fits designs cec time] [--keep FOLDER]

`--keep` saves each run, so that a stopped study resumes. `bbob` draws docs/pictures/portfolio.png.
"""

import argparse
import tempfile
import time
import warnings
from contextlib import suppress
from pathlib import Path

import numpy as np
import scipy.optimize
import scipy.stats
from applied_problems import rough_problems, smooth_fits
from timing import print_table

import optlearn
from optlearn.problems.engineering.catalog import VARIANTS

ROOT = Path(__file__).parents[1]
TARGETS = np.logspace(2, -8, 51)
SEEDS, INSTANCES, MORE_INSTANCES = range(1, 16), range(6, 11), range(6, 21)
BUDGETS = (10, 100, 1000, 10_000)  # evaluations a variable
PLANS_BY_BUDGET = ("portfolio", "untangle")  # the others' short runs are the starts of long ones


class Restarted:
    """A rival in a unit cube. It first starts where `portfolio` does, and then at random."""

    def __init__(self, search):
        self.search = search

    def minimize(self, objective, rng):
        low, high = objective.bounds.T

        def value(shares):
            return min(float(objective.value(low + np.asarray(shares) * (high - low))[0]), 1e100)

        start = (objective.start - low) / (high - low)
        start = start if objective.space.start is not None else 0.4 + 0.2 * start
        while objective.remaining >= 1:
            with warnings.catch_warnings(action="ignore"):
                self.search(value, start, int(objective.remaining), rng)
            start = rng.random(objective.dim)


def cobyqa(value, start, budget, rng):
    options = {"maxfev": budget, "maxiter": 10**9}
    options |= {"initial_tr_radius": 0.1, "final_tr_radius": 1e-10}
    scipy.optimize.minimize(
        value, start, method="COBYQA", bounds=[(0, 1)] * len(start), options=options
    )


def bobyqa(value, start, budget, rng):
    import nlopt

    solver = nlopt.opt(nlopt.LN_BOBYQA, len(start))
    solver.set_lower_bounds(0.0)
    solver.set_upper_bounds(1.0)
    solver.set_initial_step(0.1)
    solver.set_xtol_abs(1e-10)
    solver.set_maxeval(budget)
    solver.set_min_objective(lambda shares, _: value(shares))
    with suppress(nlopt.RoundoffLimited):
        solver.optimize(start)


def lq_cmaes(value, start, budget, rng):
    import cma

    options = {"verbose": -9, "seed": int(rng.integers(1, 2**31)), "tolfun": 1e-10, "tolx": 1e-12}
    cma.fmin_lq_surr2(
        lambda x: value(x.clip(0, 1)) + 1e4 * np.sum((x - x.clip(0, 1)) ** 2),
        start,
        0.2,
        options,
        restarts=9,
    )


def dual_annealing(value, start, budget, rng):
    scipy.optimize.dual_annealing(value, [(0, 1)] * len(start), x0=start, rng=rng)


OUTSIDE = {
    "lq-CMA-ES": lq_cmaes,
    "COBYQA": cobyqa,
    "BOBYQA": bobyqa,
    "dual_annealing": dual_annealing,
}
# The largest budget at which each makes all its runs, by dimension.
BBOB_BUDGETS = {
    "portfolio": {5: 10_000, 10: 10_000, 20: 10_000},
    "untangle": {5: 10_000, 10: 1000, 20: 1000},
    "cmaes": {5: 10_000, 10: 1000, 20: 1000},
    "dual_annealing": {5: 10_000, 10: 100, 20: 100},
    "lq-CMA-ES": {5: 1000},
    "COBYQA": {5: 100, 10: 10},
    "surrogate": {5: 100},
}
BBOB_RUNS = [(function, instance) for function in range(1, 25) for instance in INSTANCES]
LEAD = 2  # points: no rival should be further ahead of `portfolio`


def kept(folder, key, compute, *arguments):
    if not (path := Path(folder, f"{key}.npy")).exists():
        np.save(path, compute(*arguments))
    return np.load(path)


def gaps(name, problem, budgets, gap, seed):
    """What is left above the optimum at each of these evaluations a variable."""
    optimizer, left = Restarted(OUTSIDE[name]) if name in OUTSIDE else name, []
    for budget in budgets[::-1]:
        if not left or name in PLANS_BY_BUDGET:
            limits = {"budget_per_dim": budget, "gap": gap}
            costs, values = optlearn.minimize(problem, optimizer, seed=seed, **limits).trace.T
        left.append(values[costs <= budget * problem.dim].min(initial=np.inf) - problem.optimum)
    return np.array(left[::-1])


def bbob_run(name, dim, function, instance, most):
    """The percent of targets reached at each budget up to the `most`."""
    given = optlearn.problem("bbob", function=function, dim=dim, instance=instance)
    # In batches only because it is quicker.
    problem = optlearn.from_function(given.value, given.bounds, optimum=given.optimum, batch=True)
    budgets = [each for each in BUDGETS if each <= most]
    left = gaps(name, problem, budgets, TARGETS[-1], 100 * instance + function)
    return 100 * (left[:, None] <= TARGETS).mean(axis=1)


def bbob_kept(folder, *run):
    return kept(folder, " ".join(map(str, ["bbob", *run])), bbob_run, *run)


def bbob_shares(folder, name, dim):
    return np.array(
        [bbob_kept(folder, name, dim, *run, BBOB_BUDGETS[name][dim]) for run in BBOB_RUNS]
    )


def ceiling(folder, name, dim, budget):
    """An upper bound on the share of a rival that would take many hours to make all its runs.

    A run not made counts as reaching every target. Runs are made, the least promising first,
    until the bound decides whether the rival leads.
    """
    ours = bbob_shares(folder, "portfolio", dim).mean(axis=0)[BUDGETS.index(budget)]
    others = bbob_shares(folder, "dual_annealing", dim)[:, -1]
    order = np.argsort(bbob_shares(folder, name, dim)[:, -1] + others, kind="stable")
    bound = 100.0
    for count, row in enumerate(order, 1):
        bound -= (100 - bbob_kept(folder, name, dim, *BBOB_RUNS[row], budget)[-1]) / len(order)
        if bound <= ours + LEAD:
            return f"at most {bound:.1f}, by {count} runs"
    return f"{bound:.1f}"


def bbob(folder):
    import matplotlib.pyplot as plt

    figure, panels = plt.subplots(1, 3, figsize=(10, 3.4), sharey=True, layout="constrained")
    for dim, panel in zip((5, 10, 20), panels, strict=True):
        rows = []
        for name in (name for name in BBOB_BUDGETS if dim in BBOB_BUDGETS[name]):
            means = bbob_shares(folder, name, dim).mean(axis=0)
            colour = f"C{list(BBOB_BUDGETS).index(name)}"
            width = 3 if name == "portfolio" else 1
            panel.semilogx(BUDGETS[: len(means)], means, "o-", c=colour, lw=width, ms=4, label=name)
            rest = [ceiling(folder, name, 5, b) if dim == 5 else "" for b in BUDGETS[len(means) :]]
            rows.append([name, *(f"{each:.1f}" for each in means), *rest])
        title = f"BBOB at D = {dim}: percent of 51 targets, by evaluations a variable"
        print_table(title, ["", *(f"{each:,}" for each in BUDGETS)], rows)
        panel.set(title=f"D = {dim}", xlabel="evaluations a variable", ylim=(0, 100))
        panel.grid(alpha=0.3)
    panels[0].set_ylabel("targets reached (%)")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside right center")
    figure.savefig(ROOT / "docs/pictures/portfolio.png", dpi=100)


def instances(folder):
    def row(name):
        shares = np.array(
            [
                [bbob_kept(folder, name, 5, function, each, 10_000) for function in range(1, 25)]
                for each in MORE_INSTANCES
            ]
        ).mean(axis=1)
        means, errors = shares.mean(axis=0), scipy.stats.sem(shares)
        return [name, *map("{:.1f} ± {:.1f}".format, means, errors)]

    title = "The quickest two on 15 instances at D = 5, with standard errors"
    print_table(title, ["", *(f"{each:,}" for each in BUDGETS)], map(row, ("portfolio", "cmaes")))


def solved_shares(name, family):
    shares, parts = [], np.array([1e-1, 1e-3, 1e-6])
    for seed in SEEDS:
        for case in family(seed):
            problem = optlearn.from_function(
                case.function, case.bounds, start=case.start, optimum=case.lowest
            )
            first = case.function(case.start) - case.lowest
            left = gaps(name, problem, (20, 100, 1000), parts[-1] * first, seed)
            shares.append(100 * (left[:, None] <= parts * first).mean(axis=1))
    return np.array(shares)


def fits(folder):
    for title, family, names in [
        ("Smooth fits", smooth_fits, ("portfolio", "BOBYQA", "COBYQA")),
        ("Kinks, plateaus and holes", rough_problems, ("portfolio", "BOBYQA", "cmaes")),
    ]:
        print_table(
            f"{title}: percent solved, by evaluations a variable",
            ["", "20", "100", "1,000"],
            (
                [
                    name,
                    *kept(folder, f"{title} {name}", solved_shares, name, family).mean(axis=0),
                ]
                for name in names
            ),
        )


def design_gaps(name, function, budget):
    problem = optlearn.problem("engineering", function=function)
    gap = problem.suite.resolution
    runs = [optlearn.minimize(problem, name, budget=budget, gap=gap, seed=seed) for seed in SEEDS]
    return [np.inf if run.violation else (run.fun - problem.optimum) / gap for run in runs]


def designs(folder):
    def row(function):
        found = [
            kept(folder, f"{function} {name} {budget}", design_gaps, name, function, budget)
            for name, budget in (("surrogate", 200), ("portfolio", 200), ("portfolio", 100_000))
        ]
        return [function, *(max(1.0, np.median(each)) for each in found[:2]), (found[2] <= 1).sum()]

    header = ["", "surrogate at 200", "portfolio at 200", "runs of 15 solved within 100,000"]
    print_table("Design problems: the median gap, where 1 is solved", header, map(row, VARIANTS))


def cec_gaps(name, function, gradient_cost):
    problem = optlearn.problem("cec17", function=function, dim=30)
    limits = {"budget": 300_000, "gap": 1e-8, "gradient_cost": gradient_cost}
    runs = (optlearn.minimize(problem, name, seed=seed, **limits) for seed in SEEDS)
    # Differences below the suite's resolution are ties.
    return [
        round(run.fun - problem.optimum, 8) * (run.fun - problem.optimum > 1e-8) for run in runs
    ]


def cec(folder):
    def cells(function, cost):
        ours, theirs = (
            kept(folder, f"cec {name} {function} {cost}", cec_gaps, name, function, cost)
            for name in PLANS_BY_BUDGET
        )
        test = scipy.stats.mannwhitneyu(ours, theirs)
        verdict = "worse" if test.statistic > len(ours) * len(theirs) / 2 else "better"
        return [np.median(ours), np.median(theirs), verdict if test.pvalue < 0.05 else "="]

    print_table(
        "CEC 2017 at D = 30: median gaps of 15 runs; the rank-sum test at 0.05, uncorrected",
        ["", *PLANS_BY_BUDGET, "with gradients", *PLANS_BY_BUDGET, "values only"],
        # At a price of 1,000 evaluations, neither takes a gradient.
        ([f"F{n}", *cells(n, 1), *cells(n, 1000)] for n in (1, *range(3, 31))),
    )


def own_time(_):
    def row(function):
        given, cells = optlearn.problem("bbob", function=function, dim=10), []
        for budget in (100, 100, 10_000):  # the first is for compiling
            inside = 0.0

            def value(x):
                nonlocal inside
                inside -= time.thread_time()
                found = given.value(x)[0]
                inside += time.thread_time()
                return found

            problem, began = optlearn.from_function(value, given.bounds), time.thread_time()
            calls = optlearn.minimize(problem, "portfolio", budget_per_dim=budget).nfev
            cells.append(1e3 * (time.thread_time() - began - inside) / calls)
        return [f"F{function}", *cells[1:]]

    title = "Own time at D = 10, in ms an evaluation, by evaluations a variable"
    print_table(title, ["BBOB", "100", "10,000"], map(row, (1, 8, 15, 21)))


def main(description, **studies):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("studies", nargs="*", default=list(studies))
    parser.add_argument("--keep")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        Path(folder := arguments.keep or scratch).mkdir(parents=True, exist_ok=True)
        for name in arguments.studies:
            studies[name](folder)


if __name__ == "__main__":
    main(
        __doc__, bbob=bbob, instances=instances, fits=fits, designs=designs, cec=cec, time=own_time
    )
