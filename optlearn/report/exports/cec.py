"""The competitions' result files: errors at a suite's checkpoints, a column for each run."""

import numpy as np
import pandas as pd

from optlearn.base.arrays import Array
from optlearn.base.errors import InputError
from optlearn.base.safe_text import file_stem
from optlearn.core.suite import checkpoint_costs
from optlearn.report.analysis.comparison import CELL, Comparison
from optlearn.report.analysis.curves import Curves
from optlearn.report.analysis.selection import select_with
from optlearn.report.output import Output
from optlearn.store.report_options import ReportOptions
from optlearn.store.results import Results


def write(results: Results, output: Output) -> None:
    """Several suites get a folder each, as their files have the same names."""
    selection = select_with(results, ReportOptions())
    comparisons = [each for each in selection.of_kind("suite") if each.family.checkpoints]
    if not comparisons:
        raise InputError(
            f"{results.name} has no runs on a suite with checkpoints, such as CEC 2017: "
            "try --format ioh or csv"
        )
    is_mixed = len({each.family.key for each in comparisons}) > 1
    files: dict[str, Array] = {}
    for comparison in comparisons:
        folder = f"{comparison.family.key}/" if is_mixed else ""
        own = comparison.runs[~comparison.runs["imported"]]
        for (problem, optimizer), runs in own.groupby(CELL, sort=False):
            facts = comparison.facts(str(problem))
            parts = optimizer, problem if facts.function is None else facts.function, facts.dim
            # The organisers' scripts split a file's name at underscores.
            name = "_".join(file_stem(str(part), allow_underscore=False) for part in parts) + ".txt"
            if folder + name in files:  # the problems differ in a setting that the name lacks
                name = f"{file_stem(str(problem))}/{name}"
            files[folder + name] = _matrix(comparison, runs, selection.curves)
    for name, rows in files.items():
        output.text(name, "".join(" ".join(map(repr, row)) + "\n" for row in rows.tolist()))


def _matrix(comparison: Comparison, runs: pd.DataFrame, curves: Curves) -> Array:
    """A failed run is infinite throughout, and one that ended early keeps its last error."""
    family, budget = comparison.family, runs["budget"].max()
    if np.isnan(budget) and runs.index.isin(curves.traces).any():
        optimizer = runs["optimizer"].iloc[0]
        raise InputError(f"CEC files record parts of the budget, and {optimizer} ran without one")
    costs = checkpoint_costs(family.checkpoints, int(np.nan_to_num(budget, nan=1)))
    errors = curves.at(runs.index, np.array(costs)).T * comparison.sign(runs["problem"].iloc[0])
    if not family.exports_solved_at:
        return errors
    return np.vstack([errors, runs["solved_at"].fillna(budget)])
