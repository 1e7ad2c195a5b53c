"""`optlearn report` and `optlearn export`: the commands that read stores."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from optlearn.cli import shared
from optlearn.core.errors import InputError

if TYPE_CHECKING:
    from optlearn.runner.results import Results


@click.command()
@click.argument("path", type=click.Path(path_type=Path))
@click.option("--baseline", metavar="LABEL", help="The optimizer that others are tested against.")
@click.option("--only", metavar="LABEL", multiple=True, help="Keep this optimizer; repeatable.")
@click.option(
    "--test",
    type=shared.choice("rank-sum", "signed-rank"),
    default="rank-sum",
    show_default=True,
    help="The test within a problem.",
)
@click.option("--no-figures", is_flag=True, help="Write the tables only.")
def report(
    path: Path, baseline: str | None, only: Sequence[str], test: Any, no_figures: bool
) -> None:
    """Rebuild the tables, figures and page of an experiment, or of a folder of them."""
    from optlearn.report.build import write_index, write_report
    from optlearn.runner.results import experiment_folders

    folders, reports = experiment_folders(path), []
    is_collection = folders[0].parent == path
    asked, found = [label for label in (baseline, *only) if label], set()

    def write(results: "Results") -> None:
        # In a collection, a label applies to the experiments that have it.
        known = {label.casefold() for label in results.optimizers}
        labels = {label for label in asked if label.casefold() in known or not is_collection}
        found.update(labels)
        against = baseline if baseline in labels else None
        kept = [label for label in only if label in labels]
        results.write_runs()
        reports.append(write_report(results, against, kept, test, not no_figures))
        click.echo(reports[-1].summary + "\n")

    errors = list(_each(folders, write))
    if is_collection and reports:
        click.echo(f"Index: {write_index(path, reports)}")
        errors += [f"no experiment has the optimizer '{x}'" for x in asked if x not in found]
    if errors:
        raise InputError("\n".join(errors))


@click.command()
@click.argument("path", type=click.Path(path_type=Path))
@click.option(
    "--format",
    "form",
    type=shared.choice("cec", "ioh", "csv"),
    required=True,
    help="The competition's result files, IOHprofiler's, or best points and traces as CSV.",
)
def export(path: Path, form: Any) -> None:
    """Write results in another tool's format."""
    from optlearn.report.export import export as write
    from optlearn.runner.results import experiment_folders

    folders = experiment_folders(path)
    if errors := list(_each(folders, lambda results: click.echo(f"Wrote {write(results, form)}"))):
        raise InputError("\n".join(errors))


def _each(folders: Sequence[Path], act: Callable[["Results"], object]) -> Iterator[str]:
    """Act on every experiment, and yield what went wrong: one bad store stops no other."""
    from optlearn.runner.results import open_results

    for folder in folders:
        try:
            act(open_results(folder))
        except InputError as error:
            yield str(error) if str(folder) in str(error) else f"{folder}: {error}"
