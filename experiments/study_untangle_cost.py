"""What does `untangle` pay for its tests of structure, on problems that have none to find?

Each problem gets 10,000 evaluations a variable, and values only.
"""

import tempfile

from timing import print_table

import optlearn

RUNS = 15
PROBLEMS = [
    {"name": "classic", "function": "rosenbrock", "dim": [10, 30, 100]},
    {"name": "cec17", "function": [4, 22], "dim": [10, 30], "instance": 101},
    {"name": "bbob", "function": [19, 21], "dim": 20, "instance": 6},
    {"name": "protein", "sequence": "1FYG"},
]


def main() -> None:
    experiment = {
        "problems": PROBLEMS,
        "optimizers": {"name": "untangle", "gradient": False},
        "stop": {"budget_per_dim": 10_000},
        "runs": RUNS,
    }
    with tempfile.TemporaryDirectory() as folder:
        runs = optlearn.run(experiment, out=folder, jobs=1, report=False)
    runs["share"] = runs["structure_cost"] / (10_000 * runs["dim"])
    print_table(
        f"The share of the budget spent on tests, over {RUNS} runs",
        ["problem", "mean", "most"],
        (
            [problem, f"{shares.mean():.2%}", f"{shares.max():.2%}"]
            for problem, shares in runs.groupby("problem", sort=False)["share"]
        ),
    )


if __name__ == "__main__":
    main()
