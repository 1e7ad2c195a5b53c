"""From results to tables, figures and pages.

Nothing here loads pandas or matplotlib until a report has to be made.
"""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from optlearn.base.digest import digest
from optlearn.report.output import rewriting
from optlearn.report.stamp import Report, recall, remember
from optlearn.store.finding import store_version

if TYPE_CHECKING:
    from optlearn.store.results import Results


def write(results: "Results", folder: Path | None = None, **chosen: Any) -> Report:
    """runs.csv and the report, by default beside the results.

    `chosen` are `ReportOptions`, and win over the experiment's own.
    """
    from optlearn.report.build import write_report

    return write_report(results, folder or results.folder, **chosen)


def write_runs(results: "Results") -> None:
    """Only runs.csv."""
    with rewriting(results.folder) as output:
        output.leave()
        output.csv("runs.csv", results.runs_csv())


def update(stores: Sequence[Path], folder: Path, verify: bool = True, **chosen: Any) -> Report:
    """`write` for these experiments' folders, merged, unless their report is there already."""
    origin = digest([(store.resolve().name, store_version(store)) for store in stores], chosen)
    if fields := recall(folder, origin):
        return Report(**fields | {"folder": folder})

    import pandas as pd

    from optlearn.store.results import open_results
    from optlearn.store.results.merged import merge

    # Where pyarrow is installed, pandas keeps text in it, which is slower for small frames.
    with pd.option_context("mode.string_storage", "python"):
        parts = [open_results(store, verify) for store in stores]
        report = write(parts[0] if len(parts) == 1 else merge(parts, folder), folder, **chosen)
    remember(folder, origin, report.files, asdict(report) | {"folder": None})
    return report
