"""Rivals whose results were made elsewhere."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from optlearn.report import write
from optlearn.report.analysis.selection import select
from optlearn.report.analysis.statistics import Moments, extreme_samples
from optlearn.report.figures import boxes, convergence, ranks, targets
from optlearn.report.prose.cautions import notes
from optlearn.report.prose.protocol import paragraphs
from optlearn.store.results.imported import ImportedResults, Rival, RivalRun, RivalSummary
from optlearn.store.results.merged import merge
from tests.report.made_up_results import cec_problem, made_up
from tests.report.samples import on_cec, tables
from tests.report.test_figures import drawn, names_in

OURS = np.array([1.0, 2, 3, 4, 5, 6, 70])


def beside(rival, own=True):
    ours = on_cec({"ours": OURS}, functions=(1, 3))
    ours.runs["seed"] = 1
    imported = ImportedResults.of([rival], ours.problems)
    return merge([ours, imported], Path("both")) if own else imported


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
            assert "‡ Imported, not run here." in panel.caption
    assert "of 9 runs, are imported (their files)" in paragraphs(select(results))[1]
    for maker in (boxes, convergence, targets):
        figure, chart = drawn(results, maker)
        assert "Theirs‡" in names_in(figure)
        assert "Imported" in chart.caption
    assert list(tables(results)["cec_summary"].data["imported"]) == [False, True] * 2
    assert not list(notes(select(results)))


def test_an_imported_curve_has_only_its_checkpoints():
    line = drawn(beside(with_runs()), convergence)[0].axes[0].lines[1]
    assert 10 ** line.get_xydata() == pytest.approx(np.array([[3000, 500], [300_000, 104]]))


def test_a_summary_gets_ranks_by_mean_and_welchs_test():
    results = beside(summarised(std=30))
    found = tables(results)
    assert list(found["mean_ranks"].data["optimizer"]) == ["Theirs", "ours"]
    expected = stats.ttest_ind_from_stats(8, 30, 25, 13, OURS.std(ddof=1), 7, equal_var=False)
    assert found["statistics"].data["p_value"].iloc[1] == pytest.approx(expected.pvalue)
    caption = found["cec_summary"].panels[0].caption
    assert "mean of the runs, since only summaries" in paragraphs(select(results))[-1]
    assert "the test is Welch's" in caption
    assert "Theirs‡" in drawn(results, ranks, style="journal")[0].axes[0].texts[2].get_text()
    assert "Too little was imported of Theirs" in drawn(results, convergence)[1].caption


@pytest.mark.parametrize("spread", [0, 1e-7])
@pytest.mark.parametrize("baseline", ["ours", "Theirs"])
def test_a_summary_that_bounds_its_runs_gets_the_mark_that_they_would(spread, baseline):
    runs = np.linspace(0, 3 * spread, 25)
    found = tables(beside(summarised(runs.mean(), runs.std(ddof=1))), baseline=baseline)
    tested = found["statistics"].data.query("optimizer != @baseline").iloc[0]
    assert stats.ttest_ind(runs, OURS, equal_var=False).pvalue > 0.2
    assert tested["mark"] == ("+" if baseline == "ours" else "-")
    if not spread:
        expected = stats.mannwhitneyu(runs, OURS, method="asymptotic").pvalue
        assert tested["p_value"] == pytest.approx(expected)


@given(st.lists(st.floats(0, 1e3), min_size=2, max_size=30))
def test_no_sample_leaves_the_bounds_of_its_summary(runs):
    low, high = extreme_samples(Moments(np.mean(runs), np.std(runs), len(runs)))
    assert (low - 1e-6 <= np.sort(runs)).all()
    assert (np.sort(runs) <= high + 1e-6).all()


def test_a_mean_that_prints_like_ours_ties():
    data = tables(beside(summarised(13.04, rounding=0.05)))["mean_ranks"].data
    assert list(data["mean_rank"]) == [1.5, 1.5]


@pytest.mark.parametrize(
    ("budget", "warning"),
    [(100_000, "budget of 100,000 evaluations"), (None, "is not known")],
)
def test_another_budget_gets_a_warning(budget, warning):
    results = beside(with_runs(budget))
    assert warning in " ".join(list(notes(select(results))))
    assert warning in tables(results)["cec_summary"].panels[0].caption


def test_a_summary_on_one_suite_sets_the_rule_for_all_and_is_noted_only_where_it_appears():
    problems = {"F1": cec_problem(1, 30), "F3": cec_problem(3, 30), "F5": cec_problem(5, 10)}
    ours = made_up(problems, {(p, label): OURS for p in problems for label in "ab"})
    ours.runs["budget"] = 99
    results = merge([ours, ImportedResults.of([summarised()], ours.problems)], Path("both"))
    assert [each.average for each in select(results).comparisons] == ["mean", "mean"]
    for panel in (panel for table in tables(results).values() for panel in table.panels):
        has_rival = any("Theirs‡" in row for row in [panel.header, *panel.rows])
        assert ("budget of 300,000" in panel.caption) == has_rival, panel.title


@pytest.mark.parametrize("rival", [with_runs(), summarised()], ids=["runs", "summary"])
def test_a_rival_alone_has_a_report(rival, tmp_path):
    report = write(beside(rival, own=False), tmp_path, figures=bool(rival.summaries))
    assert "Theirs‡" in report.summary
