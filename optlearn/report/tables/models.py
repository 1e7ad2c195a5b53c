"""The thesis's Tables 5.3 and 5.1: how well the models predict, and on what data."""

from collections.abc import Iterator

import pandas as pd

from optlearn.report.analysis.model_contest import contests, model_rows
from optlearn.report.analysis.selection import Selection
from optlearn.report.digits import percent, significant, whole
from optlearn.report.prose.verdict import model_verdict
from optlearn.report.prose.wording import sentences
from optlearn.report.table import Number, Panel, Row, Table, contest, failure_marks, group, numbers
from optlearn.report.tables.model_scores import confusion_tables, scores_table
from optlearn.store.results.facts import TrainingFacts

_COLUMNS = [
    "dataset", "model", "error", "optimizer", "runs", "metric", "training", "testing",
    "testing_median", "testing_std", "hyperparameters",
]  # fmt: skip
_DATASET_COLUMNS = {
    "type": "Type",
    "samples": "Samples",
    "training_samples": "Training samples",
    "attributes": "Attributes",
    "classes_or_outputs": "Classes or outputs",
}


def tables(selection: Selection) -> Iterator[Table]:
    rows = model_rows(selection)
    if rows.empty:
        return
    found = list(contests(selection, rows))
    comparison, test_scores = _comparison(rows), scores_table(found)
    verdicts = list(filter(None, map(model_verdict, found)))
    # The terminal shows the one table that suits the experiment.
    if rows["contenders"].max() > 1 or (rows["hyperparameters"] != "").any():
        comparison.verdicts, test_scores.brief = verdicts, []
    else:
        test_scores.verdicts, comparison.brief = verdicts, []
    if selection.is_about_trainers:
        comparison.brief = []
    yield from (comparison, test_scores, *confusion_tables(selection, found))
    yield _datasets(selection, rows)


def _columns(rows: pd.DataFrame) -> dict[str, list]:
    """Every column that one data set's rows can have."""
    is_accuracy = rows["metric"].iloc[0] == "accuracy"
    form = percent if is_accuracy else significant
    flags = failure_marks(rows["failed"])
    testing = contest(rows["testing"], form, flags, highest=is_accuracy)
    return {
        "Model": list(rows["model"]),
        "Error": list(rows["error"]),
        "Optimizer": list(rows["optimizer"]),
        "Training": contest(rows["training"], form, flags, highest=is_accuracy),
        "Testing": [
            Number("failed") if lost else cell
            for cell, lost in zip(testing, rows["failed"] == rows["runs"], strict=True)
        ],
        "Test median": contest(rows["testing_median"], form, flags, highest=is_accuracy),
        "Test std": numbers(rows["testing_std"], form),
        "Hyperparameters": list(rows["hyperparameters"]),
    }


def _comparison(rows: pd.DataFrame) -> Table:
    repeated, contested = rows["runs"].max() > 1, rows["contenders"].max() > 1
    shown = {
        "Model": True,
        "Error": not (rows["error"] == "tuned").all(),
        "Optimizer": contested,
        "Training": True,
        "Testing": True,
        "Test median": repeated,
        "Test std": repeated,
        "Hyperparameters": (rows["hyperparameters"] != "").any(),
    }
    header = [name for name, wanted in shown.items() if wanted]
    groups = []
    for dataset, part in rows.groupby("dataset", sort=False):
        columns = _columns(part)
        groups.append(group([str(dataset)], *(columns[name] for name in header)))
    about = sentences(
        "Training and Testing are means over runs." if repeated else "",
        "Each model is shown with the optimizer of lowest median training error." * int(contested),
        "Hyperparameters were tuned on training rows alone." * int(shown["Hyperparameters"]),
    )
    caption = sentences(about, "Bold: the best figure on each data set, noise or not.")
    metrics = {"accuracy": "accuracy", "mse": "mean squared error"}
    title = f"Models: {', or '.join(metrics[metric] for metric in rows['metric'].unique())}"
    keys = 2 + shown["Error"]
    panel = Panel(title, caption, ["Data set", *header], groups, keys=keys)
    brief = Panel(title, about, panel.header, groups, keys=keys)
    return Table("model_comparison", rows[_COLUMNS], [panel], [brief])


def _datasets(selection: Selection, rows: pd.DataFrame) -> Table:
    problems = selection.results.problems_of(TrainingFacts)
    sets = [problems[label].dataset for label in rows["problem"]]
    facts = {d.label: (d.type, d.rows, d.training_rows, d.attributes, d.outputs) for d in sets}
    body: list[Row] = [
        [name, kind, *numbers(sizes, whole)] for name, (kind, *sizes) in facts.items()
    ]
    data = pd.DataFrame.from_dict(facts, orient="index", columns=list(_DATASET_COLUMNS))
    panel = Panel("Data sets", "", ["Data set", *_DATASET_COLUMNS.values()], [body])
    return Table("datasets", data.rename_axis("dataset").reset_index(), [panel])
