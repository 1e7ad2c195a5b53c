"""Rivals whose results were made elsewhere."""

import numpy as np
import pytest
from scipy import stats

from optlearn.report.build import write_report
from optlearn.report.figures import boxes, convergence, ranks, targets
from optlearn.report.selection import select
from optlearn.runner.results.imported import ImportedResults, Rival, RivalRun, RivalSummary
from optlearn.runner.results.merged import merge
from tests.report.samples import on_cec, tables
from tests.report.test_figures import drawn

OURS = np.array([1.0, 2, 3, 4, 5, 6, 70])


def beside(rival, own=True):
    ours = on_cec({"ours": OURS}, functions=(1, 3))
    ours.runs["seed"] = 1
    imported = ImportedResults.of([rival], ours.problems)
    return merge([ours, imported], "both") if own else imported


def with_runs(budget=300_000):
    runs = [RivalRun(gap, [(3000, 500), (300_000, gap)], budget) for gap in range(100, 109)]
    return Rival("Theirs", "their files", runs={"F1": runs, "F3": runs})


def summarised(mean=8.0, std=0.5, **more):
    summary = RivalSummary(25, mean, std, budget=300_000, **more)
    return Rival("Theirs", "their paper", summaries={"F1": summary, "F3": summary})


def test_imported_runs_are_marked_wherever_they_appear():
    results = beside(with_runs())
    for table in tables(results).values():
        for panel in table.panels:
            texts = {cell for row in [panel.header, *panel.rows] for cell in row}
            assert "Theirs‡" in texts, table.name
            assert "Imported, not run here: Theirs (their files; 9 runs)" in panel.caption
    for maker in (boxes, convergence, targets):
        figure, chart = drawn(results, maker)
        assert figure.legends[0].texts[1].get_text().endswith("Theirs‡")
        assert "Imported" in chart.caption
    assert list(tables(results)["cec_summary"].data["imported"]) == [False, True] * 2
    assert not select(results).notes


def test_an_imported_curve_has_only_its_checkpoints():
    line = drawn(beside(with_runs()), convergence)[0].axes[0].lines[1]
    assert 10 ** line.get_xydata() == pytest.approx(np.array([[3000, 500], [300_000, 104]]))


def test_a_summary_gets_ranks_by_mean_and_welchs_test():
    results = beside(summarised())
    found = tables(results)
    assert list(found["mean_ranks"].data["optimizer"]) == ["Theirs", "ours"]
    expected = stats.ttest_ind_from_stats(8, 0.5, 25, 13, OURS.std(ddof=1), 7, equal_var=False)
    assert found["statistics"].data["p_value"].iloc[1] == pytest.approx(expected.pvalue)
    caption = found["cec_summary"].panels[0].caption
    assert "Ranks are by mean" in caption
    assert "the test is Welch's" in caption
    assert "Theirs‡" in drawn(results, ranks)[0].axes[0].texts[2].get_text()
    assert "Too little was imported of Theirs" in drawn(results, convergence)[1].caption


def test_a_mean_that_prints_like_ours_ties():
    data = tables(beside(summarised(13.04, rounding=0.05)))["mean_ranks"].data
    assert list(data["mean_rank"]) == [1.5, 1.5]


@pytest.mark.parametrize(
    ("budget", "warning"),
    [(100_000, "a budget of 100,000 evaluations, and ours had 300,000"), (None, "is not known")],
)
def test_another_budget_gets_a_warning(budget, warning):
    results = beside(with_runs(budget))
    assert warning in " ".join(select(results).notes)
    assert warning in tables(results)["cec_summary"].panels[0].caption


@pytest.mark.parametrize("rival", [with_runs(), summarised()], ids=["runs", "summary"])
def test_a_rival_alone_has_a_report(rival, tmp_path):
    report = write_report(beside(rival, own=False), tmp_path, figures=bool(rival.summaries))
    assert "Theirs‡" in report.summary
