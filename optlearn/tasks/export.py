"""Runs in the forms that other tools read."""

import importlib
from pathlib import Path
from typing import TYPE_CHECKING

from optlearn.base.errors import InputError, unknown
from optlearn.report.output import rewriting

if TYPE_CHECKING:
    from optlearn.store.results import Results

# Each is a module of `report.exports` or a task, which is loaded only when it is asked for.
FORMATS = {
    "cec": "the competition's result files",
    "ioh": "IOHprofiler's files",
    "csv": "best points and traces",
    "keras": "the best networks of a search",
}


def export(results: "Results", format: str, folder: Path) -> Path:
    """Writes export/<format>/ in `folder`, and returns it."""
    if format not in FORMATS:
        raise InputError(unknown("format", format, FORMATS))
    if not (results.runs["status"] == "ok").any():
        raise InputError(f"{results.name} has no successful run to export")
    with rewriting(folder / "export" / format) as output:
        module = "tasks.keras_export" if format == "keras" else f"report.exports.{format}"
        importlib.import_module(f"optlearn.{module}").write(results, output)
    return output.folder
