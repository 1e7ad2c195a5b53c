"""One experiment's stored results, as reports and exports read them."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from optlearn.core.arrays import Array


@dataclass
class Results:
    """The finished runs of an experiment's current grid.

    `runs` is runs.csv, in the order of the grid. Its index is the id that `traces`, `points`
    and `artifacts` speak of. `problem` and `optimizer` hold labels, which are the keys of
    `problems` and `optimizers`. A problem has:

    - `name` and `settings`, for a registered problem, with the facts of its `describe()` and
      `optimum`; or
    - `dataset`, `model` and `error`, each with `name`, `label` and `settings`. The data set also
      has the facts of its `describe()`.

    An optimizer has `name`, `settings` (defaults included), `stop` and `gradient_cost`.
    """

    folder: Path
    runs: pd.DataFrame
    planned: int
    problems: dict[str, dict[str, Any]]
    optimizers: dict[str, dict[str, Any]]
    experiment: dict[str, Any]  # the file, after --set
    command: str
    notices: list[str]  # what the grid left out, and why
    environments: list[dict[str, str]]  # versions and hardware, one for each kind of worker
    checksums: dict[str, str]  # of data sets and plug-ins

    @property
    def name(self) -> str:
        return self.folder.resolve().name

    def traces(self) -> Iterator[tuple[int, Array]]:
        """Rows of (cost, best value so far) for each successful run, read one at a time."""
        raise NotImplementedError

    def points(self) -> Iterator[tuple[int, Array]]:
        """The best point of each successful run, read one at a time."""
        raise NotImplementedError

    def artifacts(self, run: int) -> dict[str, Any]:
        raise NotImplementedError

    def failures(self) -> Iterator[tuple[int, str]]:
        """The traceback of each failed run; its last line is the message."""
        raise NotImplementedError
