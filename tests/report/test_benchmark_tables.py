import numpy as np
import pytest
from scipy import stats

from optlearn.base.errors import InputError
from optlearn.report.analysis.selection import select
from optlearn.report.digits import scientific, significant
from optlearn.report.prose.protocol import paragraphs
from optlearn.report.table import Number, contest
from tests.report.made_up_results import made_up
from tests.report.samples import on_cec, own_problem, protein, tables

SPREAD = np.arange(10.0)
THREE = {"base": SPREAD + 20, "better": SPREAD, "same": SPREAD + 21, "worse": SPREAD + 40}


def summary(samples, **options):
    table = tables(on_cec(samples), **options)["cec_summary"]
    return table.data.set_index("optimizer"), table.panels[0]


def test_cec_summary_has_its_columns_and_sample_statistics():
    data = tables(on_cec({"a": [1, 2, 6]}))["cec_summary"].data
    assert data.to_dict("records") == [
        {
            **{"function": 5, "dim": 30, "optimizer": "a", "runs": 3, "best": 1, "worst": 6},
            **{"median": 2, "mean": 3, "std": pytest.approx(7**0.5), "mark": ""},
        }
    ]


def test_marks_tallies_and_ranks():
    found = tables(on_cec(THREE, functions=(1, 3)))
    panel = found["cec_summary"].panels[0]
    assert list(found["cec_summary"].data["mark"]) == ["", "+", "=", "-"] * 2
    tally, ranks = ([cell.text for cell in row[2:]] for row in panel.footer)
    assert tally == ["baseline", "2/0/0", "0/2/0", "0/0/2"]
    assert ranks == ["2.00", "1.00", "3.00", "4.00"]
    assert "Holm's correction (Holm 1979) over the 3 comparisons on each problem" in panel.caption
    assert panel.groups[0][0][0] == "F1 Rastrigin"


def test_holm_can_take_a_mark_away():
    close = {"base": SPREAD + 3.5, "close": SPREAD}
    assert 0.025 < stats.mannwhitneyu(*close.values()).pvalue < 0.05
    assert summary(close)[0].at["close", "mark"] == "+"
    assert summary({**close, "other": SPREAD + 4})[0].at["close", "mark"] == "="


def test_signed_rank_pairs_runs_by_number():
    results = on_cec({"base": SPREAD + 0.1, "steady": SPREAD})
    results.runs = results.runs.drop(index=0)
    for test, mark in {"rank-sum": "=", "signed-rank": "+"}.items():
        table = tables(results, test=test)["cec_summary"]
        assert table.data["mark"].iloc[1] == mark
        assert test in table.panels[0].caption


def test_the_baseline_comes_from_the_flag_or_the_experiment():
    results = on_cec(THREE)
    results.experiment = {"baseline": "Worse"}
    assert list(tables(results)["cec_summary"].data["mark"]) == ["+", "+", "+", ""]
    assert list(tables(results, baseline="BETTER")["cec_summary"].data["mark"]) == [
        "-",
        "",
        "-",
        "-",
    ]


def test_only_narrows_and_keeps_the_baseline():
    assert list(summary(THREE, only=["WORSE", "same"])[0]["mark"]) == ["", "=", "-"]
    assert list(summary(THREE, only=["worse"], baseline="base")[0].index) == [
        "base",
        "worse",
    ]


@pytest.mark.parametrize("options", [{"baseline": "beter"}, {"only": ["base", "beter"]}])
def test_an_unknown_label_names_the_nearest(options):
    with pytest.raises(InputError, match="Did you mean 'better'"):
        summary(THREE, **options)


@pytest.mark.parametrize(
    "gaps", [(0, 0), (1e-14, 3e-13), (2e-9, 9e-9), (100 + 1e-13, 100 + 5e-13)], ids=str
)
def test_noise_is_a_tie(gaps):
    data, panel = summary({"a": [gaps[0]] * 15, "b": [gaps[1]] * 15})
    assert list(data["mark"]) == ["", "="]
    assert not data.isna().any(axis=None)
    assert all(cell.bold for cell in panel.groups[0][1][2:])


def test_failures_are_counted_marked_and_ranked_last():
    samples = {"slow": SPREAD + 5, "shaky": [0, 0] + [np.nan] * 8, "broken": [np.nan] * 10}
    found = tables(on_cec(samples, functions=(1, 3)))
    _, median, mean, _ = found["cec_summary"].panels[0].groups[0]
    assert mean[2:] == [
        Number("9.50e0"),
        Number("0", False, "†"),
        Number("failed", False, "†"),
    ]
    assert median[3:] == [Number("failed", mark="-")] * 2
    assert list(found["cec_summary"].data["runs"]) == [10] * 6
    assert list(found["statistics"].data["failed"]) == [0, 8, 10] * 2
    assert list(found["mean_ranks"].data["mean_rank"]) == [1, 2.5, 2.5]
    assert "† Leaves out runs that failed." in found["cec_summary"].panels[0].caption
    assert "†" not in found["mean_ranks"].panels[0].caption


@pytest.mark.parametrize("samples", [{"a": [1], "b": [2]}, {"a": [1, 1, 1], "b": [2, 2, 2]}])
def test_tests_that_cannot_be_made_are_left_out_with_a_note(samples):
    data, panel = summary(samples)
    assert set(data["mark"]) == {""}
    assert "Too few runs" in panel.caption


def test_a_half_finished_experiment_ranks_only_what_all_have_met():
    results = on_cec({"a": SPREAD, "b": SPREAD + 20}, functions=(1, 3, 4))
    results.runs = results.runs.iloc[:-13]
    found = tables(results)
    assert list(found["cec_summary"].data["runs"]) == [10, 10, 10, 10, 7]
    assert "unfinished" in found["cec_summary"].panels[0].caption
    assert list(found["mean_ranks"].data["problems"]) == [2, 2]


def test_the_protocol_states_runs_budgets_gradients_and_sources():
    results = on_cec({"a": SPREAD, "b": SPREAD, "c": SPREAD})
    results.experiment = {"note": "Runs were cut."}
    accounts = {"budget": 1000, "values": 10, "gradients": 10, "cost": 310, "source_cost": 4.5e6}
    results.runs.loc[results.runs["optimizer"] == "b", list(accounts)] = list(accounts.values())
    panel = tables(results)["cec_summary"].panels[0]
    assert panel.header[2:] == ["a", "b*", "c"]
    assert "* Used gradients, each at a cost of 30 evaluations." in panel.caption
    for part in [
        "10 runs of each",
        "1,000 evaluations for b; otherwise 300,000 evaluations",
        "A gradient cost 30 evaluations",
        "4,500,000 for b",
        "Runs were cut.",
    ]:
        assert part in paragraphs(select(results))[0]
        assert part not in panel.caption


@pytest.mark.parametrize(
    ("options", "rule", "first"),
    [
        ({}, "median", "wild"),
        ({"rank_by": "mean"}, "mean", "steady"),
        ({"style": "journal"}, "mean", "steady"),
        ({"style": "journal", "rank_by": "median"}, "median", "wild"),
    ],
)
def test_bold_and_ranks_follow_the_one_rule_that_the_protocol_states(options, rule, first):
    results = on_cec({"steady": [5, 5, 5], "wild": [1, 3, 90]}, functions=(1, 3))
    [panel] = tables(results, **options)["cec_summary"].panels
    cells = [pair for row in panel.rows for pair in zip(panel.header, row, strict=True)]
    assert [label for label, cell in cells if getattr(cell, "bold", False)] == [first] * 3
    assert f"go by the {rule} of the runs" in paragraphs(select(results, **options))[-1]
    if "style" in options:
        spread = (
            stats.median_abs_deviation([1, 3, 90])
            if rule == "median"
            else np.std([1, 3, 90], ddof=1)
        )
        assert panel.rows[0][2].spread == scientific(spread)


def test_pairs_are_tested_across_problems():
    problems = {f"p{at}": own_problem() for at in range(12)}
    values = np.random.default_rng(3).normal([0, 0.1, 9], 1, (12, 3))
    samples = {(p, o): [values[i, j]] for i, p in enumerate(problems) for j, o in enumerate("abc")}
    found = tables(made_up(problems, samples))
    pairs = found["pairwise_tests"].data
    assert list(pairs["differ"]) == [False, True, True]
    assert pairs["p_value"].iloc[0] == pytest.approx(stats.wilcoxon(*values.T[:2]).pvalue)
    assert pairs["holm_p_value"].iloc[1] == pytest.approx(3 * 2 / 2**12)
    expected = stats.friedmanchisquare(*values.T).pvalue
    assert found["mean_ranks"].data["friedman_p"].iloc[0] == pytest.approx(expected)


def test_proteins_and_own_problems_have_their_tables():
    problems = {"chain": protein(), "known": own_problem(optimum=7.0)}
    found = tables(made_up(problems, {("chain", "a"): [-3.29, -1], ("known", "a"): [2]}))
    data = found["protein_summary"].data
    assert ",".join(data) == "sequence,optimizer,runs,best,worst,mean,std,mark"
    assert list(data.iloc[0][:5]) == ["F13", "a", 2, -3.29, -1]
    assert found["protein_published"].data["difference"].item() == pytest.approx(0.0041)
    assert found["problem_summary"].data["best"].item() == 2


def test_figures_have_even_significant_digits():
    values = [3.2e-8, 1.2e10, -0.0, -3.29, 9.996]
    expected = ["3.20e-8", "1.20e10", "0", "-3.29e0", "1.00e1"]
    assert [cell.text for cell in contest(values, scientific)] == expected
    assert list(map(significant, [0.0625, 0.25, 9.996, 474])) == ["0.0625", "0.250", "10.0", "474"]
    assert [cell.bold for cell in contest([9.996, 10.0, 10.1], scientific)] == [True, False, False]
