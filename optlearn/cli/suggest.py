"""`optlearn suggest`: the next experiments to do by hand."""

import warnings
from pathlib import Path

import click

from optlearn.base.errors import InputError
from optlearn.cli.shared import out_option

_SUGGESTIONS = "suggestions.csv"


@click.command()
@click.argument("config", type=click.Path(path_type=Path))
@click.option(
    "--count",
    type=click.IntRange(0, 1000),
    default=1,
    show_default=True,
    help="Designs to suggest.",
)
@click.option(
    "--set", "overrides", multiple=True, metavar="KEY=VALUE", help="Change the file, as in seed=1."
)
@out_option
@click.option("--name", help="This experiment's folder.  [default: from the file]")
def suggest(
    config: Path, count: int, overrides: tuple[str, ...], out: Path, name: str | None
) -> None:
    """Say which experiments to do next by hand, and which design is best so far.

    The file has the problem `manual`, whose table of results is read and never changed.
    """
    from optlearn.base.files import checked_output
    from optlearn.core.registry import PROBLEMS
    from optlearn.experiment.file.document import located
    from optlearn.experiment.file.experiment import open_experiment
    from optlearn.experiment.folder_name import Input
    from optlearn.problems.manual import as_written
    from optlearn.report.output import rewriting
    from optlearn.store.finding import has_store
    from optlearn.tasks.study.report import draw_effects, suggestions
    from optlearn.tasks.study.study import Study

    with open_experiment(config, overrides) as experiment:
        problems = experiment.problems
        if [each.spec.name for each in problems] != ["manual"] or not PROBLEMS.is_built_in(
            "manual"
        ):
            raise InputError(f"{config}: suggest needs one problem, with 'name: manual'")
        settings = {key: each for key, each in problems[0].spec.settings.items() if key != "root"}
    tables = []
    if known := settings.pop("known", None):
        tables.append(config.parent / Path(known).expanduser())
    with (
        located(str(config)),
        located(problems[0].place),
        warnings.catch_warnings(record=True, action="always", category=UserWarning) as notices,
    ):
        variables = as_written(settings.pop("variables"))
        study = Study(variables, known=next(iter(tables), None), seed=experiment.seed, **settings)
    for notice in notices:
        click.echo(notice.message, err=True)
    text, rows = suggestions(study, count)
    click.echo(text)
    folder = Input(config.stem, [config]).folder(out, name, click.echo, is_dry=bool(name))
    checked_output(folder / _SUGGESTIONS, tables, "", lambda _: True)
    with rewriting(folder) as output:
        if has_store(folder):  # the report of another experiment
            output.leave()
        output.csv(_SUGGESTIONS, rows)
        names = [_SUGGESTIONS, *draw_effects(study, output)]
    click.echo(f"\nWrote {', '.join(str(folder / each) for each in names)}")
