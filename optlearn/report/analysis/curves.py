"""Every run's best value so far, in the terms of `values.compared_runs`: lower is better."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from optlearn.base.arrays import Array
from optlearn.report.analysis.ties import Ties
from optlearn.store.results import Results

_NO_TRACE = np.empty((0, 2))


@dataclass
class Curves:
    """Rows of (cost, gap or value) by run. A run that failed, or came without them, has none."""

    traces: Mapping[int, Array]

    def trace(self, run: int) -> Array:
        return self.traces.get(run, _NO_TRACE)

    def marks(self, runs: Iterable[int]) -> Array:
        """The costs at which these runs were recorded, and the end of the longest."""
        traces = [self.traces[run] for run in runs if run in self.traces]
        ends = [max(trace[-1, 0] for trace in traces)] if traces else []
        return np.unique(np.concatenate([ends, *(trace[:-1, 0] for trace in traces)]))

    def at(self, runs: Sequence[int], costs: Array) -> Array:
        """A row for each run. It is infinite before the first record, and keeps the last."""
        values = np.empty((len(runs), len(costs)))
        for row, run in enumerate(runs):
            trace = self.trace(run)
            passed = trace[:, 0].searchsorted(costs, side="right")
            values[row] = np.append(np.inf, trace[:, 1])[passed]
        return values

    def first_costs(self, run: int, targets: Array) -> Array:
        """The first recorded cost at which the run had met each target, or infinity."""
        trace = self.trace(run)
        places = np.searchsorted(-np.minimum.accumulate(trace[:, 1]), -targets)
        return np.append(trace[:, 0], np.inf)[places]

    def is_exact(self, run: int, target: float) -> bool:
        """Whether the trace shows the very evaluation that met the target."""
        costs = np.append(0.0, self.trace(run)[:, 0])
        [hit] = self.first_costs(run, np.array([target]))
        return bool(hit - costs[max(0, costs.searchsorted(hit) - 1)] <= 1 + 1e-9)


def read_curves(results: Results, runs: pd.DataFrame, ties: Mapping[str, Ties]) -> Curves:
    members, traces = runs["member"].to_dict(), {}
    finals, hits = runs["value"].to_dict(), runs["solved_at"].dropna().to_dict()
    for run, trace in results.traces():
        if run in members and len(trace):
            problem = members[run]
            values = results.sign(problem) * trace[:, 1] - ties[problem].optimum
            # Subtracting the optimum again may round otherwise than the run's own gap did.
            values[values == values[-1]] = finals[run]
            if results.problems[problem].optimum is not None:
                values[np.abs(values) <= ties[problem].zero] = 0.0
            traces[run] = np.column_stack([trace[:, 0], values])
            if run in hits and finals[run] == 0:
                traces[run] = _with_hit(traces[run], hits[run])
    return Curves(traces)


def _with_hit(trace: Array, cost: float) -> Array:
    """The evaluation that solved the problem is known exactly, though it lies between marks."""
    place = int(trace[:, 0].searchsorted(cost))
    return np.insert(trace, place, [cost, 0.0], axis=0) if place < len(trace) else trace
