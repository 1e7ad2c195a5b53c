import numpy as np
import pandas as pd
import pytest

from optlearn.report.tables.published.cec17 import FUNCTIONS, score
from tests.report.made_up_results import cec_problem, made_up
from tests.report.samples import on_cec, tables


def test_the_score_on_a_worked_example():
    means = {
        10: pd.DataFrame({"a": [0, 10], "b": [1e-13, 30]}),
        30: pd.DataFrame({"a": [5, 5], "b": [1, 4]}),
    }
    # SE: a 1 + 2, b 3 + 1. SR: a 0.25 + 0.8, b 0.35 + 0.4.
    expected = {"b": 50 * 3 / 4 + 50, "a": 50 + 50 * 0.75 / 1.05}
    assert score(means)["score"].to_dict() == pytest.approx(expected)


def test_solving_everything_scores_100():
    assert list(score({10: pd.DataFrame({"a": [0.0], "b": [0.0]})})["score"]) == [100, 100]


def test_the_score_needs_every_function():
    samples = {"a": [1], "b": [2]}
    table = tables(on_cec(samples, FUNCTIONS))["cec_score"]
    assert list(table.data["score"]) == pytest.approx([100, 50])
    assert "needs all four dimensions" in table.panels[0].caption
    assert "cec_score" not in tables(on_cec(samples, FUNCTIONS[1:]))


def test_winners_stand_beside_ours():
    data = tables(on_cec({"mine": [1, 3]}))["cec_published"].data.set_index("optimizer")
    assert data.at["mine", "mean"] == 2
    assert data.at["jSO", "mean"] == pytest.approx(8.56, abs=0.005)  # Brest et al.'s F5, D = 30


@pytest.mark.parametrize("change", [{"budget": 1000}, {"source_cost": 5.0}])
def test_another_protocol_is_not_compared(change):
    results = on_cec({"jso": [1, 3]})
    results.runs = results.runs.assign(**change)
    assert not {"cec_published", "jso_agreement"} & set(tables(results))


@pytest.mark.parametrize(("errors", "agrees"), [(2.9, True), (3.1, False), (-3.1, False)])
def test_jso_agrees_within_three_standard_errors(errors, agrees):
    (row,) = [row for row in cec_problem(5, 30)["suite"]["published"] if row["algorithm"] == "jSO"]
    mean, std = float(row["mean"]), float(row["std"])
    error = np.sqrt(1 / 3 + std**2 / 51)
    results = on_cec({"jso": mean + errors * error + np.array([-1, 0, 1])})
    assert tables(results)["jso_agreement"].data["agrees"].item() is agrees


def test_a_figure_that_was_published_to_six_digits_ties_with_ours():
    problem = cec_problem(5, 30)
    entry = {"algorithm": "jSO", "runs": "30", "mean": "229.284", "std": "0", "source": "a paper"}
    problem["suite"] = problem["suite"] | {"published": [entry]}
    made = tables(made_up({"p": problem | {"optimum": 0}}, {("p", "jso"): [229.28438] * 2}))
    assert made["jso_agreement"].data["agrees"].item()
    [ranks] = made["cec_published"].panels[0].footer
    assert [cell.text for cell in ranks[1:]] == ["1.50", "1.50"]
