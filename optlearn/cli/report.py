"""`optlearn report` and `optlearn export`: the commands that read stores."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import click

from optlearn.base.errors import InputError
from optlearn.cli import shared
from optlearn.report.stamp import Report
from optlearn.tasks.export import FORMATS

_PATH = click.Path(path_type=Path)


def _choice(flag: str, help: str, *names: str) -> Callable[[Any], Any]:
    """Without a default of its own, which would hide the experiment file's choice."""
    return click.option(flag, type=shared.choice(*names), help=f"{help}  [default: {names[0]}]")


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=_PATH)
@click.option("--out", type=_PATH, metavar="DIR", help="Write one report here, on all the PATHs.")
@click.option("--baseline", metavar="LABEL", help="The optimizer that others are tested against.")
@click.option(
    "--only", metavar="LABEL", multiple=True, help="Keep this and the baseline; repeatable."
)
@_choice("--style", "A journal's tables have a row for each function.", "default", "journal")
@_choice("--test", "The test within a problem.", "rank-sum", "signed-rank")
@_choice("--rank-by", "What ranks go by. The style journal takes the mean.", "median", "mean")
@_choice("--correction", "The correction for several tests.", "holm", "none")
@click.option("--resolution", type=float, metavar="R", help="Values this near to each other tie.")
@click.option(
    "--function", "functions", multiple=True, help="Give only this problem a panel; repeatable."
)
@_choice("--x-axis", "The scale of costs in figures.", "log", "linear")
@_choice("--y-axis", "The scale of values, where they allow it.", "log", "linear")
@click.option("--width", type=shared.choice("column", "page"), help="The width of figures.")
@click.option("--no-figures", is_flag=True, help="Write the tables only.")
def report(paths: Sequence[Path], out: Path | None, no_figures: bool, **options: Any) -> None:
    """Rebuild the tables, figures and page of experiments, or of folders of them.

    With --out, all the experiments are merged into one report.
    """
    from optlearn.report import update
    from optlearn.store.finding import experiment_folders, has_store

    chosen = {name: value for name, value in options.items() if value not in (None, ())}
    chosen |= {"figures": False} if no_figures else {}
    found = {path: experiment_folders(path) for path in paths}
    if out:
        stores = list({each.resolve(): each for part in found.values() for each in part}.values())
        if has_store(out) and [out.resolve()] != [store.resolve() for store in stores]:
            raise InputError(f"{out} holds an experiment and its report: give --out a new folder")
        click.echo(update(stores, out, **chosen).summary)
    elif errors := [error for each in found.items() for error in _report_apart(*each, chosen)]:
        raise InputError("\n".join(errors))


def _report_apart(path: Path, folders: Sequence[Path], chosen: dict[str, Any]) -> Iterator[str]:
    """A report in each experiment's folder. Yields what went wrong."""
    from optlearn.report import update

    is_collection = folders[0].parent == path
    asked = [label for label in (chosen.get("baseline"), *chosen.get("only", ())) if label]
    reports: list[Report] = []
    found: set[str] = set()

    def write(folder: Path) -> None:
        own = chosen
        if is_collection and asked:  # a label applies to the experiments that have it
            labels = _known_labels(folder, asked)
            found.update(labels)
            baseline = chosen.get("baseline") if chosen.get("baseline") in labels else None
            only = [label for label in chosen.get("only", ()) if label in labels]
            own = chosen | {"baseline": baseline, "only": only or None}
        reports.append(made := update([folder], folder, **own))
        click.echo(f"{made.name}: {made.headline}" if is_collection else made.summary)

    yield from _each(folders, write)
    if is_collection and reports:
        from optlearn.report.build import write_index

        click.echo(f"Index: {write_index(path, reports)}")
        yield from (f"no experiment has the optimizer '{x}'" for x in asked if x not in found)


def _known_labels(folder: Path, asked: Sequence[str]) -> set[str]:
    from optlearn.store.results import open_results

    known = {label.casefold() for label in open_results(folder, verify=False).optimizers}
    return {label for label in asked if label.casefold() in known}


@click.command()
@click.argument("path", type=_PATH)
@click.option(
    "--format",
    "form",
    type=shared.choice(*FORMATS),
    required=True,
    help="; ".join(f"{name}: {content}" for name, content in FORMATS.items()) + ".",
)
def export(path: Path, form: str) -> None:
    """Write results in another tool's format."""
    from optlearn.store.finding import experiment_folders
    from optlearn.store.results import open_results
    from optlearn.tasks.export import export as write_files

    def write(folder: Path) -> None:
        click.echo(f"Wrote {write_files(open_results(folder), form, folder)}")

    if errors := list(_each(experiment_folders(path), write)):
        raise InputError("\n".join(errors))


def _each(folders: Sequence[Path], act: Callable[[Path], object]) -> Iterator[str]:
    """Act on every experiment, and yield what went wrong: one bad store stops no other."""
    for folder in folders:
        try:
            act(folder)
        except InputError as error:
            yield str(error) if str(folder) in str(error) else f"{folder}: {error}"
