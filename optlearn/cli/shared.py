"""What the commands that make runs share: their options, and an experiment in a terminal."""

import re
import shlex
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

if TYPE_CHECKING:
    from optlearn.runner.execution import Forecast, Runner

SOME_FAILED = 1

Command = TypeVar("Command", bound=Callable[..., Any])

out_option = click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    default="results",
    show_default=True,
    help="The folder that holds experiments' folders.",
)


class WholeNumber(click.IntRange):
    """An integer that can be typed as 1e5, as in an experiment file."""

    def convert(self, value: Any, param: Any, context: Any) -> Any:
        if not str(value).isdigit():
            number = click.FLOAT.convert(value, param, context)
            value = int(number) if number.is_integer() else value
        return super().convert(value, param, context)


def choice(*names: str) -> click.Choice[str]:
    return click.Choice(names, case_sensitive=False)


def runner_options(command: Command) -> Command:
    """Adds the options that `run_due` takes by keyword."""
    options = [
        click.option(
            "--set",
            "overrides",
            multiple=True,
            metavar="KEY=VALUE",
            help="Change the experiment, as in runs=5 or optimizers.ga.population=50.",
        ),
        click.option("--dry-run", is_flag=True, help="Only check, and say what is due and why."),
        click.option("--fresh", is_flag=True, help="Set earlier results aside and start again."),
        click.option(
            "--harmless",
            multiple=True,
            metavar="WORD",
            help="Keep stored results across a change. The notice of the change gives the word.",
        ),
        out_option,
        click.option("--name", help="This experiment's folder.  [default: from the inputs]"),
        click.option("--jobs", type=click.IntRange(1), help="Workers.  [default: usable cores]"),
        click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask scheduler."),
    ]
    for option in reversed(options):
        command = option(command)
    return command


@contextmanager
def terminal_runner(**options: Any) -> Iterator["Runner"]:
    """A runner with these options that shows its progress."""
    from optlearn.cli.progress import ProgressBar
    from optlearn.runner.execution import Runner

    typed = shlex.join(["optlearn", *sys.argv[1:]])
    command = re.sub(r"(--scheduler[ =])\S+", r"\1ADDRESS", typed)  # the store names no machine
    with closing(ProgressBar()) as bar:
        yield Runner(bar, command=command, **options)


def _forecast_lines(forecast: "Forecast") -> Iterator[str]:
    due = forecast.due.total()
    stored = forecast.planned - due
    yield f"{forecast.folder}: {forecast.planned:,} runs, {stored:,} stored, {due:,} to run"
    for (optimizer, reason), count in forecast.due.items():
        yield f"{count:>9,}  {optimizer}: {reason}"
    yield from forecast.notices


def run_due(
    config: Path | Mapping[str, Any],
    name: str | None,
    overrides: Sequence[str] = (),
    dry_run: bool = False,
    stem: str | None = None,
    files: Sequence[Path] = (),
    **options: Any,
) -> Path:
    """Returns the experiment's folder. A dry run only says what is due.

    For a mapping, `stem` is the folder's default name, and `files` are what it was made from.
    """
    from optlearn.experiment.folder_name import Input
    from optlearn.experiment.grid import plan

    with plan(config, overrides) as grid, terminal_runner(**options) as runner:
        own = Input(stem, files, grid) if stem else Input.of(grid)
        folder = own.folder(
            runner.out, name, click.echo if dry_run else runner.watcher.notice, dry_run
        )
        if dry_run:
            for forecast in runner.forecast(grid, folder):
                click.echo("\n".join(_forecast_lines(forecast)))
        else:
            runner.complete(grid, folder)
    return folder


def show_report(folder: Path) -> bool:
    """Brings the report up to date, and says whether any run has failed."""
    from optlearn.report import update

    report = update([folder], folder, verify=False)
    click.echo(report.summary)
    return say_failed(report.failed, report.planned, folder)


def say_failed(failed: int, planned: int, folder: Path) -> bool:
    if failed:
        click.echo(
            f"{failed:,} of {planned:,} runs failed, and the same command tries them "
            f"again. Tracebacks are in {folder / 'report.html'}.",
            err=True,
        )
    return bool(failed)
