"""`optlearn fit` and `optlearn predict`: from a finished experiment to a model in use."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from optlearn.base.errors import InputError
from optlearn.base.files import checked_output
from optlearn.cli import shared

if TYPE_CHECKING:
    from optlearn.report.analysis.model_choice import ChosenModel

_FILE = click.Path(dir_okay=False, path_type=Path)
_plugin_option = click.option(
    "--plugin",
    "plugins",
    type=_FILE,
    multiple=True,
    help="A Python file that the model needs; repeatable.",
)


@click.command()
@click.argument("path", metavar="RESULTS", type=click.Path(path_type=Path))
@click.option("--model", metavar="LABEL", help="The model.  [default: the simplest of the best]")
@click.option(
    "--optimizer", metavar="LABEL", help="Its optimizer.  [default: lowest training error]"
)
@click.option("--dataset", metavar="LABEL", help="The data set, if the experiment has several.")
@click.option("--data", type=_FILE, help="The data set's file, if it has moved.")
@_plugin_option
@click.option("--output", type=_FILE, default="model.npz", show_default=True, help="Where to save.")
@click.option(
    "--with-rows", is_flag=True, help="Save a model even if its file holds training rows."
)
def fit(
    path: Path,
    model: str | None,
    optimizer: str | None,
    dataset: str | None,
    data: Path | None,
    plugins: Sequence[Path],
    output: Path,
    with_rows: bool,
) -> None:
    """Fit an experiment's best model on all its rows, and save it."""
    from optlearn.experiment.plugins.loading import loaded_plugins
    from optlearn.learning.model_file import is_model_file, save_model
    from optlearn.report.analysis.model_choice import choose_model
    from optlearn.store.finding import experiment_folders
    from optlearn.store.results import open_results
    from optlearn.tasks.fit import refit

    folder, *others = experiment_folders(path)
    if others:
        names = ", ".join(str(each) for each in (folder, *others))
        raise InputError(f"{path} holds several experiments. Give one of: {names}")
    results = open_results(folder)
    chosen = choose_model(results, dataset, model, optimizer)
    destination = checked_output(output, (), "a model that `fit` saved", is_model_file)
    with loaded_plugins(plugins):
        fitted, notices = refit(results, chosen, data)
        save_model(fitted, destination, with_rows)
    for notice in notices:
        click.echo(notice, err=True)
    label = fitted.origin["label"]
    click.echo(
        _why(chosen, label + (f" by {chosen.optimizer}" if fitted.origin["optimizer"] else ""))
    )
    if tuned := fitted.origin["tuned"]:
        click.echo(f"Tuned again: {tuned}.")
    click.echo(f"Fitted on {fitted.origin['rows']:,} rows and saved to {output}.")


@click.command()
@click.argument("model_path", metavar="MODEL", type=_FILE)
@click.argument("path", metavar="TABLE", type=_FILE)
@click.option("--output", type=_FILE, default="predictions.csv", show_default=True, help="A CSV.")
@click.option("--sheet", help="A workbook's sheet.")
@click.option(
    "--decimal", type=shared.choice(".", ","), help="[default: from the file, or as in training]"
)
@click.option("--encoding", help="[default: UTF-8, UTF-16, or as in training]")
@_plugin_option
def predict(
    model_path: Path,
    path: Path,
    output: Path,
    sheet: str | None,
    decimal: Any,
    encoding: str | None,
    plugins: Sequence[Path],
) -> None:
    """Predict each row of a table with a saved model. The columns may come in any order."""
    from optlearn.base.errors import naming
    from optlearn.base.safe_text import write_csv
    from optlearn.experiment.plugins.loading import loaded_plugins
    from optlearn.learning.datasets.new_rows import read_like
    from optlearn.learning.model_file import load_model
    from optlearn.learning.predictions_file import is_predictions, with_unused_columns

    if output.suffix.lower() in (".xlsx", ".xls", ".parquet"):
        raise InputError(f"the predictions are written as CSV: give --output {output.stem}.csv")
    with loaded_plugins(plugins):
        model = load_model(model_path)
        kind, is_of_kind = "a table that `predict` wrote", partial(is_predictions, model.schema)
        destination = checked_output(output, [path], kind, is_of_kind)
        with naming(path):
            table = read_like(model.schema, path, encoding, sheet)
            predictions, notices = model.predict_table(table, decimal)
    write_csv(with_unused_columns(predictions, table, model.schema), destination)
    for notice in notices:
        click.echo(notice, err=True)
    rows = "1 row" if len(predictions) == 1 else f"{len(predictions):,} rows"
    click.echo(f"Predicted '{model.schema.target}' for {rows}: {output}")


def _why(chosen: "ChosenModel", label: str) -> str:
    measure = chosen.measure
    best = f"the best of {chosen.models}"
    rank = f"the simplest of {chosen.tied} that tie for {best}" if chosen.tied > 1 else best
    if chosen.score is None:
        text = f"{label}: {rank}. The test rows chose it, so they give no fair score: use 'folds'."
    elif chosen.models > 1:
        score = f"{measure.name} {measure.shown(chosen.score)}"
        text = f"{label}: {rank}. With each fold left out of the choice in turn: {score}."
    else:
        text = f"{label}: mean test {measure.name} {measure.shown(chosen.score)}."
    if chosen.baseline is None or (chosen.score is None and chosen.beats_baseline):
        return text
    guess = "the commonest class" if measure.sign > 0 else "the mean"
    text += f" Always giving {guess} scores {measure.shown(chosen.baseline)}"
    return text + ("." if chosen.beats_baseline else ", and the model may be no better than that.")
