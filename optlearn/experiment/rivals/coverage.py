"""Which of a grid's problems a rival's results are of, and by what numbers it knows them."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from optlearn.base.errors import InputError, first_few, unknown
from optlearn.core.registry import PROBLEMS
from optlearn.experiment.problems import PlannedProblem
from optlearn.experiment.rivals.entries import Imported

_MOST_NAMED = 5


@dataclass(frozen=True)
class Wanted:
    """A problem of the grid, as a rival's files or table speak of it."""

    label: str
    facts: dict[str, Any]
    function: Any  # in the rival's numbering; the label, if the problem is no suite's
    holds_values: bool

    @property
    def offset(self) -> float:
        """What to take off the rival's figures to make them errors."""
        optimum = self.facts.get("optimum") if self.holds_values else None
        return 0.0 if optimum is None else self.sign * optimum

    @property
    def sign(self) -> int:
        is_converted = self.holds_values and self.facts.get("optimum") is not None
        return -1 if is_converted and self.facts.get("maximize") else 1

    @property
    def has_two_readings(self) -> bool:
        """Whether a value differs from its error."""
        optimum = self.facts.get("optimum")
        return optimum is not None and bool(optimum or self.facts.get("maximize"))

    @property
    def margin(self) -> float:
        """No rounding, and no slip in a function's number, puts a value this far past the best."""
        return abs(self.facts["optimum"]) / 2

    def could_be_value(self, figure: float) -> bool:
        error = (figure - self.facts["optimum"]) * (-1 if self.facts.get("maximize") else 1)
        return error >= -self.margin or not math.isfinite(figure)


def wanted_problems(entry: Imported, planned: Sequence[PlannedProblem]) -> list[Wanted]:
    problems = [each for each in planned if "name" in each.facts]
    if not problems:
        raise InputError("results can be imported only for 'problems', not for data sets")
    if entry.problem:
        names = dict.fromkeys(each.facts["name"] for each in problems)
        if (name := PROBLEMS.name(entry.problem)) not in names:
            raise InputError(unknown("problem", entry.problem, names))
        problems = [each for each in problems if each.facts["name"] == name]
    return [
        Wanted(each.label, each.facts, _function(each, entry.numbering), entry.holds == "values")
        for each in problems
    ]


def _function(problem: PlannedProblem, numbering: str) -> Any:
    function, numbers = problem.facts.get("function", problem.label), _numbers(problem.facts)
    return (
        numbers.index(function) + 1 if numbering == "report" and function in numbers else function
    )


def _numbers(facts: dict[str, Any]) -> list[int]:
    functions = PROBLEMS.traits(facts["name"]).axes.get("function", ())
    return [each for each in functions if isinstance(each, int)]


def refuse_other_numbering(
    wanted: Wanted, numbering: str | None, has: Callable[[int], bool]
) -> None:
    """The final report on CEC 2017 closed the gap that F2 left, and its code did not.

    `numbering` is None if it was not given. `has` tells whether there is a result by a number.
    """
    numbers = _numbers(wanted.facts)
    gaps = sorted(set(range(1, len(numbers) + 1)) - set(numbers))
    if not gaps:
        return
    last = max(numbers)
    if numbering is None and has(gaps[0]) and has(len(numbers)) and not has(last):
        raise InputError(
            f"there are results for F{gaps[0]}, which was withdrawn, and none for F{last}. If "
            f"they are numbered 1 to {len(numbers)}, set numbering: report; if not, numbering: code"
        )
    if numbering == "report" and has(last):
        raise InputError(
            f"there are results for F{last}, but the report's numbers end at {len(numbers)}: "
            "set numbering: code"
        )


def refuse_shared_source(first: str, second: str, source: str) -> None:
    if first != second:
        raise InputError(
            f"{source} would stand for both {first} and {second}. Name the suite in 'problem', or "
            "add what tells them apart, such as dim or instance"
        )


def check_gaps(missing: Sequence[str], found: int, is_partial: bool, what: str) -> list[str]:
    """`missing` describes each absent result. Returns notices."""
    if not missing:
        return []
    listing = first_few(missing, _MOST_NAMED)
    if not found:
        raise InputError(f"{what} {listing}")
    if not is_partial:
        raise InputError(f"{what} {listing}. To compare on the others, set partial: true")
    return [f"{what} {listing}."]
