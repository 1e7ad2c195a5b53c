"""The `optlearn` command. Its modules import the package only once a command runs."""

import gc
import io
import signal
import sys
from typing import Any

import click

from optlearn.base.errors import InputError
from optlearn.base.version import __version__
from optlearn.cli.catalog import init, list_names
from optlearn.cli.fold import fold
from optlearn.cli.models import fit, predict
from optlearn.cli.nas import nas
from optlearn.cli.report import export, report
from optlearn.cli.run import audit, run, tune
from optlearn.cli.suggest import suggest

BAD_INPUT, INTERRUPTED = 2, 130


class _Commands(click.Group):
    def invoke(self, context: click.Context) -> Any:
        try:
            return super().invoke(context)
        except BrokenPipeError:
            raise  # click ends quietly
        except (InputError, OSError) as error:
            click.echo(f"Error: {error}", err=True)
            context.exit(BAD_INPUT)
        except KeyboardInterrupt:
            click.echo("\nInterrupted. Finished runs are kept: the same command resumes.", err=True)
            context.exit(INTERRUPTED)


@click.group(
    cls=_Commands,
    commands=[run, suggest, tune, audit, nas, fold, report, export, fit, predict, list_names, init],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, prog_name="optlearn")
def commands() -> None:
    """Compare optimizers: a YAML grid goes in, CSV and LaTeX tables come out."""


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # as a job scheduler sends it
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    # Imports and figures make objects by the million, which the collector would walk too often.
    gc.set_threshold(200_000)
    try:
        commands(prog_name="optlearn")
    finally:
        gc.freeze()  # or it walks them all again on the way out
