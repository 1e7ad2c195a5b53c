"""A run as a row: the columns of the store, and those of runs.csv.

A run's `notes` become columns of runs.csv by themselves. A new field needs a new store format.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from optlearn.base.settings import show

# Of the table `runs`. Most are filled from the attribute of an `Outcome` that has their name.
FIELDS = (
    *("seed", "budget", "status", "stop", "best", "gap", "values", "gradients"),
    *("cost", "iterations", "gradient_norm", "seconds"),
)
# Of runs.csv, before the settings that vary and the notes.
COLUMNS = (
    *("problem", "dataset", "model", "error", "function", "sequence", "space", "dim"),
    *("optimizer", "run", "fold", "seed", "budget", "gradient_cost", "status", "stop", "best"),
    *("gap", "values", "gradients", "cost", "iterations", "gradient_norm", "train_score"),
    *("test_score", "seconds"),
)
# Those that a problem's `describe()` fills.
DESCRIBED = ("function", "sequence", "space", "dim")


def as_cell(value: Any) -> Any:
    return value if isinstance(value, int | float | None) else show(value)


def short_names(columns: Iterable[str], taken: Iterable[str]) -> dict[str, str]:
    """`model.hidden` becomes `hidden`, unless another column would have that name too."""
    owners = defaultdict(list)
    for column in columns:
        if "." in column:
            owners[column.partition(".")[2]].append(column)
    used = set(taken)
    return {each[0]: name for name, each in owners.items() if len(each) == 1 and name not in used}


class RunId(NamedTuple):
    key: str  # the resume key, which the store's tables call `cell`
    run: int


@dataclass(frozen=True, slots=True)
class Record:
    """A finished run, ready for the store."""

    id: RunId
    fields: Mapping[str, Any]
    notes: str = "{}"  # JSON
    point: bytes | None = None
    trace: bytes | None = None
    artifacts: bytes | None = None
    traceback: str | None = None
