"""Runs as a report compares them: lower is better, and what is no solution is infinite."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from optlearn.report.analysis.ties import Ties, noise_of
from optlearn.store.results import Results

CELL = ["problem", "optimizer"]  # what a cell of a table of results is about

_INFEASIBLE = 1e300


def ties_of(results: Results, resolution: float | None) -> dict[str, Ties]:
    """By the labels of the grid. A given resolution takes the place of each family's."""
    found = {label: each.to_numpy() for label, each in results.runs.groupby("problem")["best"]}
    return {
        label: Ties(
            facts.family.resolution if resolution is None else resolution,
            noise_of(found.get(label, np.empty(0))),
            facts.sign * (facts.optimum or 0.0),
        )
        for label, facts in results.problems.items()
    }


def compared_runs(
    results: Results, ties: Mapping[str, Ties], pooled: Mapping[str, str]
) -> pd.DataFrame:
    """`Results.with_notes`, with the columns by which runs are compared.

    `value` is the gap where the optimum is known, and else the best value, negated if it was
    maximised. `problem` is shared by the repeats of a problem, and `member` is the grid's label.
    """
    runs = results.with_notes()
    member = runs["problem"]
    zero = member.map({label: each.zero for label, each in ties.items()}).astype(float)
    signs = member.map({label: results.sign(label) for label in ties}).astype(float)
    value = runs["gap"].mask(runs["gap"].abs() <= zero, 0.0).fillna(runs["best"] * signs)
    constrained = [label for label, facts in results.problems.items() if facts.constrained]
    runs["violation"] = runs["violation"].where(member.isin(constrained))
    is_solution = (runs["status"] == "ok") & ~(runs["violation"] > 0)
    imported = [label for label, facts in results.optimizers.items() if facts.imported]
    return runs.assign(
        problem=member.map(pooled),
        member=member,
        value=value.where(is_solution, np.inf),
        is_solution=is_solution,
        is_maximised=signs < 0,
        imported=runs["optimizer"].isin(imported),
    )


def compared_summaries(
    results: Results, ties: Mapping[str, Ties], pooled: Mapping[str, str]
) -> pd.DataFrame:
    """The summaries in the terms of `compared_runs`."""
    rows = results.summaries
    rows = rows.astype(dict.fromkeys(rows.columns.drop(CELL), float) | {"runs": int})
    for at, label in rows["problem"].items():
        is_gap = results.problems[label].optimum is not None
        for name in ("mean", "best", "worst", "median"):
            figure = rows.at[at, name] * (1 if is_gap else results.sign(label))
            rows.at[at, name] = 0.0 if is_gap and abs(figure) <= ties[label].zero else figure
    return rows.assign(problem=rows["problem"].map(pooled)).drop_duplicates(CELL)


def standings(runs: pd.DataFrame, ties: Mapping[str, Ties]) -> pd.Series:
    """Solutions by value, then infeasible runs by violation, then failures."""
    values = runs["value"].to_numpy(copy=True)
    for problem, rows in runs.groupby("problem", sort=False).indices.items():
        values[rows] = ties[str(problem)].levelled(values[rows])
    violation = runs["violation"].where(runs["violation"] > 0)
    beyond = _INFEASIBLE * (1 + violation.groupby(runs["problem"]).rank(pct=True))
    return beyond.fillna(pd.Series(values, runs.index))
