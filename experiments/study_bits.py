"""`portfolio` on bits, beside the baselines. It takes 12 minutes.

    python experiments/study_bits.py [applied pbo] [--keep FOLDER]

`--keep` saves each cell, so that a stopped study resumes.

`portfolio` was tuned on 14 of PBO's functions at 48 to 84 bits, and on other applied problems:
knapsacks, a cut, facility location, set cover, 3-SAT, a dense quadratic, a deconvolution, a dense
subgraph and a partition.
"""

import numpy as np
import scipy.stats
from bit_problems import FAMILIES, N
from paired import tallied
from study_portfolio import kept, main
from timing import print_table

import optlearn


class DiscreteOnePlusOne:
    """nevergrad's method and random stream, without the bookkeeping that makes it slow.

    `check` shows that it makes the same run as the optimizer `nevergrad`.
    """

    def minimize(self, objective, rng):
        stream = np.random.RandomState(int(rng.integers(1, 2**30)))
        start, record = objective.start >= 0.5, np.inf
        child = parent = np.zeros(objective.dim, bool)
        while True:
            if (value := objective.value(start ^ child)[0]) <= record:
                parent, record = child, value
            while not (mutates := stream.rand(objective.dim) <= 1 / objective.dim).any():
                pass
            child = parent ^ mutates
            for bit in child[mutates]:  # it draws a normal number until its sign is the new bit
                while (stream.normal() > 0) != bit:
                    pass

    def check(self, problem):
        whole = {"name": "nevergrad", "algorithm": "DiscreteOnePlusOne"}
        ours, theirs = (optlearn.minimize(problem, each, budget=1000) for each in (self, whole))
        assert np.array_equal(ours.trace, theirs.trace)
        assert np.array_equal(ours.x, theirs.x)


FUNCTIONS = range(1, 26)
# A run on each. These instances invert bits at random, so no method gains by liking zeros or ones.
INSTANCES = range(2, 17)
ON_PBO = {name: name for name in ("portfolio", "one_plus_one", "ga", "pbil")}
ON_PBO["nevergrad"] = DiscreteOnePlusOne()
ON_APPLIED = {"portfolio": "portfolio", "heavy": {"name": "one_plus_one", "heavy_tailed": True}}


def pbo_runs(name, function):
    """Rows of the best value, in the units of instance 1, and the evaluations."""
    rows = []
    for instance in INSTANCES:
        problem = optlearn.problem("pbo", function=function, dim=N, instance=instance)
        run = optlearn.minimize(problem, ON_PBO[name], budget=10_000, gap=1e-8, seed=instance)
        # An instance scales and shifts every function alike, and OneMax's optimum is its size.
        five, six = (
            -optlearn.problem("pbo", function=1, dim=dim, instance=instance).optimum
            for dim in (5, 6)
        )
        rows.append([round(5 + (run.fun - five) / (six - five), 6), run.nfev])
    if name == "nevergrad":
        ON_PBO[name].check(problem)
    return rows


def pbo(folder):
    runs = np.array(
        [[kept(folder, f"pbo {n} {f}", pbo_runs, n, f) for n in ON_PBO] for f in FUNCTIONS]
    )
    values, costs = np.moveaxis(runs.mean(axis=2).round(6), -1, 0)
    rows = [
        [f"F{f} {optlearn.problem('pbo', function=f).describe()['title']}"]
        + [f"{v:.4g} ({c:,.0f})" for v, c in zip(values[f - 1], costs[f - 1], strict=True)]
        for f in FUNCTIONS
    ]
    ranks = scipy.stats.rankdata(-values, axis=1)
    by_speed = scipy.stats.rankdata(ranks + costs / 1e5, axis=1)
    for label, table in [("mean rank", ranks), ("with ties broken by evaluations", by_speed)]:
        rows.append([label, *(f"{each:.2f}" for each in table.mean(axis=0))])
    title = "PBO at 100 bits, 10,000 evaluations: the mean best of 15 runs (mean evaluations used)"
    print_table(title, ["", *ON_PBO], rows)


def applied_runs(name, family):
    bounds, found = {"x": {"type": "binary", "size": N}}, []
    for instance in INSTANCES:
        problem = optlearn.from_function(bounds=bounds, **family(np.random.default_rng(instance)))
        run = optlearn.minimize(problem, ON_APPLIED[name], budget=5000, seed=instance)
        found.append(np.inf if run.violation else run.fun)
    return found


def applied(folder):
    def row(family):
        ours, theirs = (
            kept(folder, f"{family.__name__} {name}", applied_runs, name, family)
            for name in ON_APPLIED
        )
        is_level = np.isclose(ours, theirs, rtol=1e-12)
        return [family.__name__, *tallied(ours, theirs, is_level, ".5g")]

    print_table(
        "Applied problems at 100 bits, 5,000 evaluations: the mean best on 15 instances, where "
        "lower is better",
        ["", "portfolio", "heavy-tailed (1+1) EA", "wins / ties / losses", "Wilcoxon's p"],
        map(row, FAMILIES),
    )


if __name__ == "__main__":
    main(__doc__, applied=applied, pbo=pbo)
