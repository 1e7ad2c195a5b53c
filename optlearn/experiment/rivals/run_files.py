"""A rival's runs, from a file for each problem."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from optlearn.base.errors import InputError, unknown
from optlearn.experiment.rivals import coverage
from optlearn.experiment.rivals.checkpoints import read_runs
from optlearn.experiment.rivals.coverage import Wanted
from optlearn.experiment.rivals.entries import Imported
from optlearn.experiment.rivals.matrix import read_matrix
from optlearn.learning.datasets.table import naming
from optlearn.store.results.imported import RivalRun

_FIELD = re.compile(r"\{(\w+)(?::0(\d)d?)?\}")  # {function}, or {function:02} for 05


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
            runs[wanted.label] = read_runs(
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
