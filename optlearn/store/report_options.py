"""How a report is made: the `report` mapping of an experiment file, and the command's flags."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from optlearn.base.errors import InputError
from optlearn.base.settings import NonNegative, check_settings, settings_of

TestName = Literal["rank-sum", "signed-rank"]
Scale = Literal["log", "linear"]


@dataclass(frozen=True)
class ReportOptions:
    style: Literal["default", "journal"] = "default"
    baseline: str | None = None
    only: tuple[str, ...] = ()
    test: TestName = "rank-sum"
    # By default the median, but the mean in a journal's tables, whose readers expect mean ± std.
    rank_by: Literal["median", "mean"] | None = None
    correction: Literal["holm", "none"] = "holm"
    # Values this near are a tie. By default it is the suite's, or else only rounding noise is.
    resolution: NonNegative | None = None
    figures: bool = True
    # The problems that get a panel in figures: their functions' numbers or names, or their labels.
    functions: tuple[int | str, ...] = ()
    x_axis: Scale = "log"
    y_axis: Scale | None = None  # by default, log where the values allow it
    width: Literal["column", "page"] | None = None  # by default, a column for a journal's one panel

    @property
    def is_two_column(self) -> bool:
        return self.style == "journal"


def check_report_options(section: object) -> dict[str, Any]:
    """The options that a `report` mapping sets, under their own names and in their own types."""
    if not isinstance(section, Mapping | None):
        raise InputError("'report' is a mapping of options, as in {style: journal}")
    given = {key: value for key, value in (section or {}).items() if value is not None}
    return check_settings(settings_of(ReportOptions), given, "report")
