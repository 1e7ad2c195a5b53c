"""The settings of `imported` and `published`."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Literal

from optlearn.base.errors import InputError
from optlearn.base.settings import Count

_ONLY_WITH = {"files": ("runs_in", "variable"), "table": ("column", "sheet", "dim", "runs")}


class _MadeElsewhere:
    made_elsewhere: ClassVar[bool] = True

    def minimize(self, *_: object) -> None:
        raise InputError("results made elsewhere cannot be run: list them in an experiment file")


@dataclass(frozen=True, kw_only=True)
class Imported(_MadeElsewhere):
    """Results made elsewhere: a competition's `files` of runs, or a `table` of means.

    In `files`, {function}, {dim} and any other setting in braces stand for those of each problem.
    """

    files: Path | None = None
    table: Path | None = None
    numbering: Literal["code", "report"] = "code"
    holds: Literal["errors", "values"] | None = None  # errors, if they cannot be values
    budget: Count | None = None
    budget_per_dim: Count | None = None
    problem: str | None = None
    partial: bool = False
    runs_in: Literal["columns", "rows"] | None = None
    variable: str | None = None
    column: str | None = None
    sheet: str | None = None
    dim: Count | None = None
    runs: Count | None = None

    def __post_init__(self) -> None:
        if (self.files is None) == (self.table is None):
            raise InputError("imported needs either 'files' or 'table'")
        if self.budget and self.budget_per_dim:
            raise InputError("give 'budget' or 'budget_per_dim', not both")
        for source, names in _ONLY_WITH.items():
            for name in names:
                if getattr(self, name) is not None and getattr(self, source) is None:
                    raise InputError(f"'{name}' applies only to '{source}'")

    @property
    def path(self) -> Path:
        path = self.files or self.table
        assert path
        return path

    @property
    def default_label(self) -> str:
        """EA4eig for EA4eig_{function}_{dim}.txt."""
        start = re.split(r"(?:[-_ ][FD]#?|[-_ ])?\{", self.path.stem)[0]
        return self.column or start or "imported"

    def budget_at(self, dim: int) -> int | None:
        return self.budget_per_dim * dim if self.budget_per_dim else self.budget


@dataclass(frozen=True, kw_only=True)
class Published(_MadeElsewhere):
    """The means and deviations that a competition's entry published, as bundled with its suite."""

    algorithm: str
