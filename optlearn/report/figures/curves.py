"""Every run's best value so far, on one grid of costs."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from optlearn.core.arrays import Array
from optlearn.report.selection import Selection

# Traces have these marks too, so every figure read here is exact.
_MARKS_PER_DECADE = 20


@dataclass
class Curves:
    """A row of `values` is a gap or a value, as in the tables; a failed run's is all infinite."""

    costs: Array
    values: Array
    ids: pd.Index

    def of(self, runs: pd.DataFrame) -> Array:
        return self.values[self.ids.get_indexer(runs.index)]


def read_curves(selection: Selection) -> Curves:
    runs = selection.runs
    longest = max(1.0, np.nan_to_num(runs["cost"].max()))
    steps = np.arange(np.ceil(_MARKS_PER_DECADE * np.log10(longest)) + 1)
    costs = np.unique(np.round(10 ** (steps / _MARKS_PER_DECADE)))
    values = np.full((len(runs), len(costs)), np.inf)
    rows = {run: row for row, run in enumerate(runs.index)}
    for run, trace in selection.results.traces():
        if run in rows and len(trace):
            passed = np.searchsorted(trace[:, 0], costs, side="right")
            values[rows[run]] = np.concatenate([[np.inf], trace[:, 1]])[passed]
    optima = {
        label: facts.get("optimum") or 0 for label, facts in selection.results.problems.items()
    }
    values -= runs["problem"].map(optima).to_numpy(dtype=float)[:, None]
    return Curves(costs, values, runs.index)
