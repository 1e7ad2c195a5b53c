"""A suite: the rules under which a family of problems is run, ranked and exported."""

import csv
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from optlearn.base.errors import InputError
from optlearn.core.stop import Stop


@dataclass(frozen=True)
class Suite:
    """A problem names its suite. All of this goes into the store, so a report needs no code."""

    title: str
    # In file names: "cec22" gives cec22_summary.csv. By default it is made from the title.
    key: str = ""
    # Problems that differ in these settings or facts are ranked apart.
    ranked_apart: Sequence[str] = ("dim",)
    # Problems that differ only in these settings are repeats of one problem.
    pooled: Sequence[str] = ("instance",)
    # The limits and the runs of an experiment that gives none. A mapping goes by dimension.
    budget_per_dim: int | Mapping[int, int] = 10_000
    budget: int | None = None  # the same at every dimension, in place of `budget_per_dim`
    gap: float | None = None
    runs: int = 1
    # The parts of the budget at which each run's best value is recorded and exported.
    checkpoints: Sequence[float] = ()
    # The best value is also recorded at this many evenly spaced costs, for scores of speed.
    samples: int = 0
    # Whether a CEC file ends with a row of the evaluations at which each run met `resolution`.
    exports_solved_at: bool = False
    # A gap this small counts as 0, and values this near to each other as a tie.
    resolution: float | None = None
    # A CSV file: algorithm, function, dim, runs, mean, std and source.
    published: Path | None = None
    # The function on which the competition times an algorithm (its T1 and T2).
    timed_function: int | None = None

    def stop_at(self, dim: int) -> Stop:
        if self.budget:
            return Stop(budget=self.budget, gap=self.gap)
        return Stop(budget_per_dim=self.budget_per_dim_at(dim), gap=self.gap)

    def budget_per_dim_at(self, dim: int) -> int:
        if not isinstance(self.budget_per_dim, Mapping):
            return self.budget_per_dim
        if dim not in self.budget_per_dim:
            raise InputError(f"{self.title} has no budget at dimension {dim}: give 'stop' one")
        return self.budget_per_dim[dim]

    def facts(self, function: object, dim: int) -> dict[str, Any]:
        """What the store keeps of the suite beside one of its problems, as JSON values."""
        budgets = self.budget_per_dim
        per_dim = budgets.get(dim) if isinstance(budgets, Mapping) else budgets
        rows = _published_rows(Path(self.published)) if self.published else ()
        return {
            "title": self.title,
            "key": self.key or re.sub(r"\W+", "_", self.title.lower()).strip("_"),
            "ranked_apart": list(self.ranked_apart),
            "pooled": list(self.pooled),
            "budget": self.budget or (per_dim and per_dim * dim),
            "gap": self.gap,
            "runs": self.runs,
            "checkpoints": list(self.checkpoints),
            "samples": self.samples,
            "exports_solved_at": self.exports_solved_at,
            "resolution": self.resolution,
            "timed_function": self.timed_function,
            "published": [
                row for row in rows if (row["function"], row["dim"]) == (str(function), str(dim))
            ],
        }


@cache
def _published_rows(path: Path) -> tuple[dict[str, str], ...]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        return tuple(csv.DictReader(file))


def checkpoint_costs(checkpoints: Sequence[float], budget: int) -> list[int]:
    # The margin keeps 0.29 * 100 from falling to 28.
    return [max(1, math.floor(part * budget * (1 + 1e-12))) for part in checkpoints]
