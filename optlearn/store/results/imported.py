"""Results that were made elsewhere: whole runs, or only their statistics.

Their figures are errors where the problem has a known optimum, and values where it has none.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from optlearn.base.arrays import Array
from optlearn.store.columns import COLUMNS, DESCRIBED
from optlearn.store.results.facts import OptimizerFacts, ProblemFacts
from optlearn.store.results.interface import SUMMARY_COLUMNS, Results
from optlearn.store.results.runs_table import with_types


@dataclass
class RivalRun:
    final: float
    # Rows of (cost, best so far), in order of cost. A row that brings no gain may be left out.
    checkpoints: Sequence[Sequence[float]] = ()
    budget: int | None = None  # None if it is not known
    solved_at: float | None = None  # the cost at which it met the suite's resolution


@dataclass
class RivalSummary:
    runs: int
    mean: float
    std: float | None = None
    best: float | None = None
    worst: float | None = None
    median: float | None = None
    budget: int | None = None
    # How far printing may have moved the mean: 0.5 for 1.23E+02. A mean this near to it ties.
    rounding: float = 0.0


@dataclass
class Rival:
    """An optimizer that we did not run. Both mappings go by the labels of the grid's problems."""

    label: str
    source: str  # for captions: the files' pattern, or a citation
    runs: dict[str, list[RivalRun]] = field(default_factory=dict)
    summaries: dict[str, RivalSummary] = field(default_factory=dict)

    def for_manifest(self) -> dict[str, Any]:
        """An item of the manifest's list `rivals`."""
        return asdict(self)


def read_rivals(manifest: Mapping[str, Any]) -> list[Rival]:
    return [
        Rival(
            each["label"],
            each["source"],
            {problem: [RivalRun(**run) for run in runs] for problem, runs in each["runs"].items()},
            {problem: RivalSummary(**row) for problem, row in each["summaries"].items()},
        )
        for each in manifest.get("rivals", ())
    ]


@dataclass(kw_only=True)
class ImportedResults(Results):
    _checkpoints: dict[int, Sequence[Sequence[float]]]

    @classmethod
    def of(
        cls, rivals: Sequence[Rival], problems: dict[str, ProblemFacts], first_id: int = 0
    ) -> "ImportedResults":
        rows, checkpoints = [], []
        for rival in rivals:
            for problem, runs in rival.runs.items():
                for number, run in enumerate(runs, start=1):
                    place = {"problem": problem, "optimizer": rival.label, "run": number}
                    rows.append(place | _row(run, problems[problem]))
                    checkpoints.append(run.checkpoints)
        ids = range(first_id, first_id + len(rows))
        table = pd.DataFrame(rows, ids, columns=[*COLUMNS, "imported", "solved_at"])
        summaries = [
            {"problem": problem, "optimizer": rival.label, **asdict(summary)}
            for rival in rivals
            for problem, summary in rival.summaries.items()
        ]
        terms: dict[str, Any] = {"name": "imported", "settings": {}, "stop": {}, "gradient_cost": 1}
        return cls(
            name="imported",
            runs=with_types(table).astype({"solved_at": float}),
            planned=len(rows),
            problems=problems,
            optimizers={
                r.label: OptimizerFacts.read(terms | {"imported": r.source}) for r in rivals
            },
            summaries=pd.DataFrame(summaries, columns=list(SUMMARY_COLUMNS)),
            _checkpoints=dict(zip(ids, checkpoints, strict=True)),
        )

    def traces(self) -> Iterator[tuple[int, Array]]:
        for run in self.runs[self.runs["status"] == "ok"].itertuples():
            trace = np.array(self._checkpoints[run.Index], dtype=float).reshape(-1, 2)
            if len(trace):
                trace[:, 1] = _value(trace[:, 1], self.problems[run.problem])
                end = [[run.cost, run.best]] if trace[-1, 0] < run.cost else np.empty((0, 2))
                yield run.Index, np.concatenate([trace, end])


def _row(run: RivalRun, facts: ProblemFacts) -> dict[str, Any]:
    row = {name: facts.stored[name] for name in DESCRIBED if name in facts.stored}
    row |= {"budget": run.budget, "imported": True}
    if not math.isfinite(run.final):
        return row | {"status": "failed"}
    cost = run.budget or (run.checkpoints[-1][0] if len(run.checkpoints) else None)
    return row | {
        "status": "ok",
        "best": _value(run.final, facts),
        "gap": None if facts.optimum is None else run.final,
        "cost": cost,
        "solved_at": run.solved_at,
    }


def _value(figures: Any, facts: ProblemFacts) -> Any:
    return figures if facts.optimum is None else facts.optimum + facts.sign * figures
