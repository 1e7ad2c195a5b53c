import numpy as np
import pytest
from scipy import stats

from optlearn.report.analysis.model_choice import corrected_t_test
from optlearn.report.analysis.selection import select
from optlearn.report.figures import model_scores
from tests.report.samples import tables, trained, training_problem

WOBBLE = np.array([0.02, -0.03, 0.0, 0.04, -0.03])


def folded(scores, baseline=0.5, splits_vary=True, task="classification", **columns):
    """`scores` are each model's test scores on five folds. NaN is a failed run."""
    problems = {model: training_problem("mine", model, task=task) for model in scores}
    for facts in problems.values():
        facts["dataset"] |= {"splits_vary": splits_vary, "test_rows": 20, "training_rows": 80}
        facts["dataset"]["class_names"] = ["no", "yes"]
    results = trained(problems, {(model, "lbfgs"): each for model, each in scores.items()})
    found = results.runs["best"]
    columns = {"balanced_accuracy": found, "baseline_balanced_accuracy": 0.5} | columns
    results.runs = results.runs.assign(test_score=found, baseline_score=baseline, **columns)
    return results


def verdict(*arguments, **options):
    [text] = tables(folded(*arguments, **options))["model_scores"].verdicts
    return text


def test_the_corrected_test_is_student_s_with_a_wider_variance():
    leads = WOBBLE + 0.05
    plain = stats.ttest_1samp(leads, 0)
    assert corrected_t_test(leads, 0) == pytest.approx(plain.pvalue)
    assert corrected_t_test(leads, 0.25) == pytest.approx(2 * stats.t.sf(plain.statistic / 1.5, 4))


def test_a_steady_lead_wins_and_is_bold():
    results = folded({"a": 0.8 + WOBBLE, "b": 0.85 + 1.1 * WOBBLE})
    table = tables(results)["model_scores"]
    assert table.verdicts == [
        "mine: b tests best, with accuracy 85.00% against 80.00% for a. The lead is significant."
    ]
    assert [row[2].bold for row in table.panels[0].rows] == [False, True, False]
    assert list(table.data["accuracy"]) == pytest.approx([0.8, 0.85, 0.5])
    assert table.data["accuracy_std"][0] == pytest.approx(WOBBLE.std(ddof=1))


def test_a_lead_within_the_noise_has_no_winner():
    text = verdict({"a": 0.8 + WOBBLE, "b": 0.82 - WOBBLE, "c": 0.7 + WOBBLE})
    assert text.startswith("mine: no winner among b, a, with accuracy 80.00% to 82.00%.")


def test_repeats_on_one_split_prove_no_lead():
    assert "untested" in verdict({"a": [0.8] * 5, "b": [0.81] * 5}, splits_vary=False)


def test_always_saying_no_is_shown_for_what_it_is():
    text = verdict({"a": [0.9847] * 5}, baseline=0.9847, balanced_accuracy=0.5)
    assert "right on 98.47% of rows" in text
    assert "a does not beat the baseline" in text


def test_a_regression_goes_by_its_rmse():
    errors = np.r_[900 + 100 * WOBBLE, 1200 + 100 * WOBBLE]
    scores = {"a": [1] * 5, "b": [1] * 5}
    text = verdict(scores, task="regression", rmse=errors, baseline_rmse=1000.0)
    assert "a tests best, with RMSE 900.0 against 1,200 for b" in text
    assert "b does not beat the baseline of always giving the mean (RMSE 1,000)." in text


def test_a_model_with_a_failed_fold_cannot_win():
    results = folded({"a": 0.8 + WOBBLE, "b": 0.7 + WOBBLE, "lucky": [1, 1, 1, 1, np.nan]})
    assert "a tests best" in tables(results)["model_scores"].verdicts[0]


def test_confusions_are_summed_over_the_folds():
    results = folded({"a": 0.8 + WOBBLE})
    results.artifacts = lambda run: {"confusion": np.array([[9, 0], [run, 7]])}
    table = tables(results)["confusion"]
    rows = table.data[["true", "predicted", "rows"]].to_numpy().tolist()
    assert rows == [["no", "no", 45], ["yes", "no", 10], ["yes", "yes", 35]]
    assert [cell.text for cell in table.panels[0].rows[1][1:]] == ["10", "35"]


def test_the_figure_shows_each_fold_the_mean_and_the_baseline():
    [chart] = model_scores.charts(select(folded({"a": 0.8 + WOBBLE}, baseline=0.6)))
    folds, mean, baseline = (line.get_xdata() for line in chart.draw().axes[0].lines)
    np.testing.assert_allclose([*folds, mean[0], baseline[0]], [*(0.8 + WOBBLE), 0.8, 0.6])
