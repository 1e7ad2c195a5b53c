import itertools
from pathlib import Path

import numpy as np
import pytest

from optlearn.experiment.manifest import manifest_of
from optlearn.report.table import Number
from tests.report.samples import tables, trained, training_problem


@pytest.fixture
def three_models():
    problems = {model: training_problem(model=model) for model in ("LinReg", "m2", "m3")}
    errors = {"steady": [0.2, 0.3, 0.4], "wild": [0.1, 0.2, 900]}
    samples = {(p, o): [e[i]] for i, p in enumerate(problems) for o, e in errors.items()}
    return trained(problems, samples)


def test_details_have_the_columns_of_table_b1(three_models):
    data = tables(three_models)["optimizer_details"].data
    assert ",".join(data) == "dataset,error,model,optimizer,evaluations,error_value,gradient_norm"
    assert list(data.iloc[-1]) == ["iris", "MSE", "m3", "wild", 20_000, 900, 90]


def test_medians_and_ranks_stand_beside_a_mean_that_one_row_decides(three_models):
    found = tables(three_models)
    means, medians = found["optimizer_summary"].data, found["optimizer_medians"].data
    assert ",".join(means) == "error,optimizer,mean_evaluations,mean_error_value,mean_gradient_norm"
    assert list(means["mean_error_value"]) == pytest.approx([0.3, 300.1])
    assert list(medians["median_error_value"]) == [0.3, 0.2]
    assert list(medians["mean_rank"]) == pytest.approx([5 / 3, 4 / 3])


def test_means_cover_the_same_problems_for_every_optimizer(three_models):
    three_models.runs = three_models.runs.iloc[:-1]
    means = tables(three_models)["optimizer_summary"].data
    assert list(means["mean_error_value"]) == pytest.approx([0.25, 0.15])


def test_a_failure_keeps_its_row():
    samples = {("p", "a"): [0.1], ("p", "b"): [np.nan]}
    details = tables(trained({"p": training_problem()}, samples))["optimizer_details"]
    assert list(details.data["optimizer"]) == ["a", "b"]
    assert details.panels[0].rows[1][5].text == "failed"


def test_a_models_optimizer_is_not_picked_on_the_test_rows(three_models):
    three_models.runs["test_score"] = [0.9, 0.5, 0.9, 0.6, 0.7, 1.0]
    table = tables(three_models)["model_comparison"]
    assert list(table.data["optimizer"]) == ["wild", "wild", "steady"]
    assert list(table.data["testing"]) == [0.5, 0.6, 0.7]
    assert table.verdicts[0].startswith("iris: m3 has accuracy 70.00% and m2 60.00%.")


def test_trees_tuning_and_regression():
    problems = {m: training_problem("houses", m, "tuned", "regression") for m in ("MLP", "Tree")}
    samples = {("MLP", "auto"): [0.1, 0.1, 0.1], ("Tree", "none"): [0.2, 0.2, 0.2]}
    results = trained(problems, samples)
    results.optimizers["none"].gradient_cost = None
    results.runs["tuned"] = ["hidden=3", "hidden=9", "hidden=9", None, None, None]
    found = tables(results)
    assert next(iter(found)) == "model_comparison"
    assert list(found["model_comparison"].data["hyperparameters"]) == ["hidden=9 (2 of 3)", ""]
    testing = [row[3] for row in found["model_comparison"].panels[0].rows]
    assert testing == [Number("0.800"), Number("0.600", bold=True)]
    assert list(found["optimizer_summary"].data["optimizer"]) == ["auto"]
    assert list(found["datasets"].data.iloc[0]) == ["houses", "Regression", 150, 90, 4, 3]


@pytest.fixture
def hinge_grid():
    """Under labels of its own, and from before the setting `min_cluster`."""
    sets = ["and", "xor", "iris", "cancer", "haberman", "yeast"]
    models = {"line": ("linear", {}), "curve": ("logistic", {})}
    for size in (2, 4, 8):
        models[f"net{size}"] = "mlp", {"hidden": size, "softmax": False}
        models[f"soft{size}"] = "mlp", {"hidden": size, "softmax": True}
        models[f"rbf{size}"] = "rbf", {"clusters": size}
    problems = {}
    for dataset, (label, (name, settings)) in itertools.product(sets, models.items()):
        problems[f"{dataset}/{label}"] = facts = training_problem(dataset, label, "HL")
        facts["model"] |= {"name": name, "settings": dict(settings)}
    results = trained(problems, {(p, o): [0.3] for p in problems for o in ("GA", "mine")})
    for facts in results.optimizers.values():
        facts.stop = {"gradient_norm": 4e-4, "iterations": 10_000, "patience": 200}
    return results


def test_table_5_2_is_set_beside_ours(hinge_grid):
    data = tables(hinge_grid)["optimizer_published"].data
    assert list(data.iloc[0]) == ["HL", "GA", 20_000, 28847.23, pytest.approx(0.3), 0.794]
    assert len(data) == 1


def test_the_shipped_comparison_has_the_problems_of_table_5_2(lab):
    lab.config = Path(__file__).parents[2] / "configs/optimizer_compare.yaml"
    planned = manifest_of(lab.grid("optimizers=ga"))["problems"]
    problems = {label: each["facts"] for label, each in planned.items()}
    results = trained(problems, {(label, "GA"): [0.3] for label in problems})
    assert list(tables(results)["optimizer_published"].data["error"]) == ["MSE", "MAE", "HL"]


@pytest.mark.parametrize(
    "change",
    [
        lambda results: results.optimizers["GA"].stop.update(iterations=100),
        lambda results: results.problems["iris/line"].dataset.settings.update(split="random"),
        lambda results: results.problems["iris/rbf2"].model.settings.update(min_cluster=3),
        lambda results: results.problems["iris/net2"].model.settings.update(hidden=[2, 2]),
        lambda results: setattr(results, "runs", results.runs.drop(index=0)),
    ],
    ids=["stop", "split", "model's setting", "model's size", "grid"],
)
def test_table_5_2_needs_its_protocol(hinge_grid, change):
    change(hinge_grid)
    assert "optimizer_published" not in tables(hinge_grid)


def test_table_5_3_is_set_beside_tuned_models_and_those_with_its_values():
    problems = {error: training_problem(error=error) for error in ("MSE", "HL", "tuned")}
    results = trained(problems, {(p, "auto"): [0.01 * len(p)] for p in problems})
    data = tables(results)["model_published"].data
    assert list(data["testing"]) == [0.96, 0.9]
    assert list(data["thesis_testing"]) == [0.9667] * 2
