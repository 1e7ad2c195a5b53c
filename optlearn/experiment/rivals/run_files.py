"""A rival's runs, from a file for each problem: which way the runs lie in it, and when each figure
was recorded."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from optlearn.base.arrays import Array
from optlearn.base.errors import InputError, naming, unknown
from optlearn.core.suite import checkpoint_costs
from optlearn.experiment.rivals import coverage
from optlearn.experiment.rivals.coverage import Wanted
from optlearn.experiment.rivals.entries import Imported
from optlearn.experiment.rivals.matrix import read_matrix
from optlearn.store.results.imported import RivalRun

_FIELD = re.compile(r"\{(\w+)(?::0(\d)d?)?\}")  # {function}, or {function:02} for 05


_SAMPLES = 1000  # a run, in the competitions since 2024
_OVERRUN = 1.01  # some entries finish their last generation
_PRINTING = 1e-9  # a rise by less than this part is no rise


def read_run_files(
    entry: Imported, problems: Sequence[Wanted], numbering: str | None
) -> tuple[dict[str, list[RivalRun]], list[str]]:
    """The runs by the problems' labels, and notices."""
    owners: dict[Path, str] = {}
    runs = {}
    missing: list[str] = []
    for wanted in problems:
        path = _path(entry.path, wanted)
        coverage.refuse_shared_source(
            owners.setdefault(path, wanted.label), wanted.label, str(path)
        )
        _check_numbering(entry.path, wanted, numbering)
        if not path.is_file():
            missing.append(f"{path.name if missing else path} (for {wanted.label})")
            continue
        with naming(path):
            runs[wanted.label] = _read_runs(
                read_matrix(path, entry.variable),
                wanted.facts.get("suite", {}),
                entry.runs_in,
                entry.budget_at(wanted.facts["dim"]),
                wanted.offset,
                wanted.sign,
            )
    return runs, coverage.check_gaps(missing, len(runs), entry.partial, "there is no file")


def _check_numbering(pattern: Path, wanted: Wanted, numbering: str | None) -> None:
    def has_file(number: int) -> bool:
        return _path(pattern, replace(wanted, function=number)).is_file()

    if "{function" in str(pattern):
        coverage.refuse_other_numbering(wanted, numbering, has_file)


def _path(pattern: Path, wanted: Wanted) -> Path:
    fields = wanted.facts["settings"] | {
        "problem": wanted.label,
        "function": wanted.function,
        "dim": wanted.facts["dim"],
    }

    def filled(field: re.Match[str]) -> str:
        if field[1] in fields:
            return str(fields[field[1]]).zfill(int(field[2] or 0))
        if field[0] in pattern.name:  # a folder may have braces in its name
            raise InputError(f"in 'files': {unknown('field', field[1], fields)}")
        return field[0]

    return Path(_FIELD.sub(filled, str(pattern)))


class Layout(NamedTuple):
    """A block with a row for each checkpoint and a column for each run."""

    errors: Array
    parts: Sequence[float]  # of the budget, one for each row
    counts: Array | None = None  # the evaluations after which each run stopped
    budget: int | None = None  # if the file's labels give it


def _read_runs(
    matrix: Array,
    suite: Mapping[str, Any],
    runs_in: str | None = None,
    budget: int | None = None,
    offset: float = 0.0,
    sign: int = 1,
) -> list[RivalRun]:
    """`suite` has the facts of the problem's, if any. An error is sign * (figure - offset)."""
    if np.isnan(matrix).any():
        row, column = np.argwhere(np.isnan(matrix))[0] + 1
        raise InputError(f"it has NaN in row {row}, column {column}")
    matrix = _without_numbering(_without_numbering(matrix).T).T
    if not suite.get("checkpoints"):
        if 1 not in matrix.shape:
            raise InputError(
                f"it has {_shape(matrix)}, but the problem has no checkpoints: give one row or "
                "one column, with the final result of each run"
            )
        return [RivalRun(sign * (x - offset), budget=budget) for x in matrix.ravel().tolist()]
    layout = _oriented(matrix, suite, runs_in, offset, sign)
    budget = budget or layout.budget or _budget_of(layout, suite)
    if budget is None:
        raise InputError(f"{suite['title']} has no budget at this dimension: set 'budget'")
    costs = np.array(checkpoint_costs(layout.parts, budget))
    solved = _solved_at(layout, costs, suite.get("resolution"))
    return [
        RivalRun(float(errors[-1]), _gains(costs, errors), budget, solved_at)
        for errors, solved_at in zip(layout.errors.T, solved, strict=True)
    ]


def _without_numbering(matrix: Array) -> Array:
    """Without a first row that only counts the columns, from 0 or 1."""
    first = matrix[0]
    is_numbering = len(first) > 2 and first[0] in (0, 1) and (np.diff(first) == 1).all()
    return matrix[1:] if is_numbering and len(matrix) > 1 else matrix


def _oriented(
    matrix: Array, suite: Mapping[str, Any], runs_in: str | None, offset: float, sign: int
) -> Layout:
    blocks = {"columns": matrix, "rows": matrix.T}
    found = {
        way: _layout(blocks[way], suite, offset, sign) for way in blocks if runs_in in (way, None)
    }
    fitting = {way: layout for way, layout in found.items() if layout}
    if not fitting:
        raise InputError(
            f"it has {_shape(matrix)}. A run on {suite['title']} has {len(suite['checkpoints'])} "
            f"checkpoints or {_SAMPLES:,} samples, and then perhaps a count of evaluations"
        )
    rises = {way: _first_rise(each.errors, suite) for way, each in fitting.items()}
    falling = [each for way, each in fitting.items() if not rises[way]]
    if not falling:
        raise InputError(f"a best value cannot rise, but {next(iter(rises.values()))}")
    if len(falling) > 1 and not np.array_equal(falling[0].errors, falling[1].errors):
        raise InputError("its runs could be its columns or its rows: set 'runs_in' to one of those")
    return falling[0]


def _layout(block: Array, suite: Mapping[str, Any], offset: float, sign: int) -> Layout | None:
    """With runs in the columns, if the number of rows allows it."""
    samples = [k / _SAMPLES for k in range(1, _SAMPLES + 1)]
    for parts in (suite["checkpoints"], samples):
        if len(block) not in (len(parts), len(parts) + 1):
            continue
        budget = None
        if sign > 0 and block.shape[1] > 1 and (np.diff(block[: len(parts), 0]) > 0).all():
            last_label, block = block[:, 0].max(), block[:, 1:]  # the checkpoints' own column
            budget = int(last_label) if last_label > len(block) and last_label % 1 == 0 else None
        errors = sign * (block - offset)
        if len(block) == len(parts):
            return Layout(errors, parts, None, budget)
        if _ends_with_counts(block, expected=parts is not samples and suite["exports_solved_at"]):
            return Layout(errors[:-1], parts, block[-1], budget)
        if parts is samples:  # the first row is then the first population, at an unknown cost
            return Layout(errors[1:], parts, None, budget)
    return None


def _ends_with_counts(block: Array, expected: bool) -> bool:
    """Whole numbers, and where the rules ask for none, such as no best value could be."""
    last = block[-1]
    if not (np.isfinite(last).all() and (last % 1 == 0).all() and (last >= 0).all()):
        return False
    return expected or bool((last > block[-2]).any() and (last >= 1).all())


def _first_rise(errors: Array, suite: Mapping[str, Any]) -> str | None:
    """Entries write different numbers for a solved run, so those within the resolution tie."""
    before, after = errors[:-1], errors[1:]
    with np.errstate(invalid="ignore"):
        rises = after - before > _PRINTING * np.abs(before)
    rises &= np.abs(after) > (suite.get("resolution") or 0)
    for step, run in np.argwhere(rises)[:1]:
        return (
            f"run {run + 1} goes from {before[step, run]:g} to {after[step, run]:g} at "
            f"checkpoint {step + 2}"
        )
    return None


def _budget_of(layout: Layout, suite: Mapping[str, Any]) -> int | None:
    """The suite's, unless the runs that did not solve the problem all stopped at another."""
    usual = suite["budget"]
    if layout.counts is not None:
        unsolved = layout.errors[-1] > 10 * (suite.get("resolution") or 0)
        ends = set(layout.counts[unsolved].tolist())
        if len(ends) == 1 and (end := ends.pop()) > len(layout.parts) + 1:
            return usual if usual and usual / _OVERRUN <= end <= usual * _OVERRUN else int(end)
    return usual


def _solved_at(layout: Layout, costs: Array, resolution: float | None) -> list[float | None]:
    """A run's count if it fits the run's own checkpoints, and else its first solved checkpoint.

    Some entries count to a looser threshold, and some write the budget or a row's number.
    """
    found: list[float | None] = []
    for run, errors in enumerate(layout.errors.T):
        if resolution is None or errors[-1] > resolution:
            found.append(None)
            continue
        first = int(np.argmax(errors <= resolution))
        earliest, latest = costs[first - 1] if first else 0, costs[first]
        count = latest if layout.counts is None else layout.counts[run]
        found.append(float(count if earliest < count <= latest else latest))
    return found


def _gains(costs: Array, errors: Array) -> list[list[float]]:
    kept = errors < np.minimum.accumulate(np.append(np.inf, errors[:-1]))
    return np.column_stack([costs, errors])[kept].tolist()


def _shape(matrix: Array) -> str:
    return f"{matrix.shape[0]:,} by {matrix.shape[1]:,} numbers"
