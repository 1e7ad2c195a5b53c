"""Results without runs behind them, for testing reports."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

import optlearn
from optlearn.base.arrays import Array
from optlearn.core.suite import checkpoint_costs
from optlearn.core.trace import USUAL_CHECKPOINTS
from optlearn.store.columns import COLUMNS
from optlearn.store.results import Results
from optlearn.store.results.facts import OptimizerFacts, read_problem

Samples = Mapping[tuple[str, str], Sequence[float]]


class MadeUpResults(Results):
    """A run's value falls as 1 / cost: at cost c it lies budget / c - 1 above its last."""

    def traces(self) -> Iterator[tuple[int, Array]]:
        for run in self.runs[self.runs["status"] == "ok"].itertuples():
            grid = np.round(10 ** np.arange(0, math.log10(run.cost), 0.05))
            costs = np.union1d(grid, checkpoint_costs(USUAL_CHECKPOINTS, int(run.cost)))
            yield run.Index, np.column_stack([costs, run.best + (run.cost / costs - 1)])

    def points(self) -> Iterator[tuple[int, Array]]:
        for run in self.runs[self.runs["status"] == "ok"].itertuples():
            yield run.Index, np.random.default_rng(run.Index).uniform(-1, 1, int(run.dim))

    def artifacts(self, run: int) -> dict[str, Any]:
        nodes = ["input", "conv", "max pool", "conv", "output"]
        return {"cell": {"nodes": nodes, "edges": [[0, 1], [0, 2], [1, 3], [2, 4], [3, 4]]}}

    def failures(self) -> Iterator[tuple[int, str]]:
        for run in self.runs.index[self.runs["status"] != "ok"]:
            yield run, "Traceback (most recent call last):\nValueError: <i>broken</i>\n"


def cec_problem(function: int, dim: int) -> dict[str, Any]:
    facts = {"function": function, "dim": dim, "title": "Rastrigin", "optimum": 100.0 * function}
    return {
        "name": "cec17",
        "settings": {"function": function, "dim": dim},
        "suite": optlearn.problem("cec17", function=function, dim=dim).suite.facts(function, dim),
        **facts,
    }


def made_up(problems: dict[str, dict[str, Any]], samples: Samples) -> Results:
    """`samples` holds the final gaps or values by problem and optimizer. NaN is a failed run."""
    rows = [
        _row(problem, problems[problem], optimizer, run, value)
        for (problem, optimizer), values in samples.items()
        for run, value in enumerate(values, start=1)
    ]
    optimizers = {label: OptimizerFacts.read({"name": label}) for _, label in samples}
    runs = pd.DataFrame(rows).reindex(columns=COLUMNS)
    machine = {"python": "3.11", "processor": "made up"}
    return MadeUpResults(
        name="made up",
        runs=runs,
        planned=len(runs),
        problems={label: read_problem(facts) for label, facts in problems.items()},
        optimizers=optimizers,
        command="optlearn run",
        environments=[machine],
    )


def _row(problem: str, facts: dict[str, Any], optimizer: str, run: int, value: float) -> dict:
    row = {"problem": problem, "optimizer": optimizer, "run": run, "dim": facts.get("dim", 2)}
    if math.isnan(value):
        return {**row, "status": "failed"}
    optimum, budget = facts.get("optimum"), 10_000 * facts.get("dim", 2)
    counts = dict.fromkeys(["budget", "values", "cost"], budget) | {"gradients": 0}
    found = {"best": value + (optimum or 0), "gap": None if optimum is None else value}
    return {**row, "status": "ok", "seconds": 1.0, **counts, **found}


def traced(facts: dict[str, Any], paths: Mapping[str, Sequence[Any]]) -> Results:
    """Runs on one problem, by optimizer. Each is its rows of (cost, gap)."""
    traces = [np.array(path, dtype=float) for own in paths.values() for path in own]
    finals = {("p", label): [path[-1][1] for path in own] for label, own in paths.items()}
    results = made_up({"p": facts}, finals)
    results.runs["cost"] = [trace[-1, 0] for trace in traces]
    offset = np.array([0, facts["optimum"] or 0])
    results.traces = lambda: enumerate(trace + offset for trace in traces)
    return results
