"""Problems of the user's own: their units, their sign, their constraints and their faults."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from optlearn.base.errors import InputError
from optlearn.report import write
from optlearn.report.analysis.selection import select
from optlearn.report.analysis.ties import Ties
from optlearn.report.figures import convergence, targets
from optlearn.report.prose.cautions import notes
from tests.report.made_up_results import made_up, traced
from tests.report.samples import on_cec, own_problem, tables
from tests.report.test_figures import drawn

SPREAD = np.arange(1.0, 9)


def own(samples, **facts):
    return made_up({"p": own_problem() | facts}, {("p", label): x for label, x in samples.items()})


def marks(results, **options):
    return list(tables(results, **options)["problem_summary"].data["mark"])


@pytest.mark.parametrize("optimum", [None, 0.0])
@pytest.mark.parametrize("unit", [1e-200, 1e-12, 1e12])
def test_a_lead_does_not_depend_on_the_units(unit, optimum):
    results = own({"a": unit * SPREAD, "b": unit * SPREAD / 100}, optimum=optimum)
    table = tables(results)["problem_summary"]
    assert list(table.data["mark"]) == ["", "+"]
    assert list(table.data["best"] / unit) == pytest.approx([1, 0.01])
    assert float(table.panels[0].rows[0][2].text) / unit == pytest.approx(1)


@settings(max_examples=50)
@given(st.lists(st.integers(-5, 5), min_size=1), st.integers(-300, 300))
def test_only_rounding_noise_is_levelled(steps, power):
    values = np.array(steps) * 10.0**power
    noisy = values * (1 + np.arange(len(steps)) % 3 * 2e-16)
    assert len(set(Ties().levelled(noisy))) == len(set(steps))


def test_a_resolution_makes_ties_in_the_file_or_on_the_command_line():
    results = own({"a": 5 + SPREAD * 1e-4, "b": 5 + SPREAD * 1e-6})
    assert marks(results, resolution=0.01) == ["", "="]
    results.experiment = {"report": {"Resolution": 0.01}}
    assert (marks(results), marks(results, resolution=0)) == (["", "="], ["", "+"])


def test_the_targets_of_figures_follow_the_units():
    def shares(unit):
        path = [(1, 5 * unit), (10, 2e-3 * unit), (100, 3e-6 * unit)]
        results = traced(own_problem(0.0), {"a": [path, path]})
        results.problems["q"], results.runs["problem"] = results.problems["p"], ["p", "q"]
        return list(drawn(results, targets)[0].axes[0].lines[0].get_ydata())

    assert shares(1e-12) == shares(1) == pytest.approx([1 / 41, 17 / 41, 32 / 41])


def test_a_maximised_problem_keeps_its_sign():
    results = own({"low": SPREAD, "high": SPREAD + 10}, maximize=True)
    table = tables(results)["problem_summary"]
    assert table.data[["best", "worst", "mark"]].to_numpy().tolist() == [[8, 1, ""], [18, 11, "+"]]
    assert "Higher is better" in table.panels[0].caption
    assert [cell.bold for cell in table.panels[0].rows[1][2:]] == [False, True]
    rising = traced(own_problem(0.0), {"a": [[(1, -5), (10, 2), (100, 3)]]})
    rising.problems["p"].optimum, rising.problems["p"].maximize = None, True
    rising.runs["gap"] = np.nan
    assert list(drawn(rising, convergence)[0].axes[0].lines[0].get_ydata()) == [-5, 2, 3]


@pytest.mark.parametrize(
    ("change", "note"),
    [
        ({"gap": [-0.2, 1]}, "1 run ended below the stated optimum of p, by up to 0.2"),
        ({"invalid": [3, 4]}, "7 evaluations in 2 runs failed or gave NaN or infinity"),
    ],
)
def test_doubtful_values_get_a_note(change, note):
    results = own({"a": [1, 2]}, optimum=0.0)
    assert not list(notes(select(results)))
    results.runs = results.runs.assign(**change)
    assert note in next(notes(select(results)))


def test_an_infeasible_run_is_no_solution_and_ranks_below_every_feasible_one(tmp_path):
    samples = {"safe": SPREAD + 100, "near": SPREAD, "far": -SPREAD, "broken": [np.nan] * 8}
    results = own(samples, constrained=True)
    results.runs["violation"] = np.repeat([0, 0.1, 5, np.nan], 8)
    found = tables(results)
    summary = found["problem_summary"]
    assert list(summary.data["best"]) == [101, np.inf, np.inf, np.inf]
    assert list(summary.data["mark"]) == ["", "-", "-", "-"]
    assert [c.text for c in summary.panels[0].rows[0][3:]] == ["infeasible"] * 2 + ["failed"]
    assert list(select(results).comparisons[0].mean_ranks.index) == list(samples)
    assert list(found["feasibility"].data["feasible_share"]) == [1, 0, 0, 0]
    assert list(found["feasibility"].data["mean_violation"][:3]) == pytest.approx([0, 0.1, 5])
    report = write(results, tmp_path, figures=False)
    assert "Its median is 104.50, against an infeasible one for near" in report.verdicts[-1]


def test_only_keeps_the_default_baseline():
    results = on_cec({"first": SPREAD, "second": SPREAD, "third": SPREAD})
    data = tables(results, only=["third"])["cec_summary"].data
    assert list(data["optimizer"]) == ["first", "third"]


def test_an_optimizer_may_be_called_none_and_a_function_may_have_a_name():
    results = own({"none": SPREAD, "b": SPREAD}, function="sphere")
    assert list(tables(results)["problem_summary"].data["optimizer"]) == ["none", "b"]


def test_a_long_label_leaves_room_for_the_plot():
    figure, _ = drawn(on_cec({"x" * 400: [1], "_b": [2]}), convergence, width="column")
    figure.draw_without_rendering()
    names = [text for text in figure.texts if text.get_text().startswith(("xx", "_b"))]
    assert len(names) == 2
    for box in (name.get_window_extent() for name in names):
        assert 0 <= box.x0 < box.x1 <= figure.bbox.x1
        assert box.y1 < figure.axes[0].bbox.y0


def test_ranks_by_mean_and_uncorrected_marks_on_request():
    results = on_cec({"steady": [5, 5, 5], "wild": [1, 1, 90]}, functions=(1, 3))
    firsts = [tables(results, rank_by=by)["mean_ranks"].data.iat[0, 1] for by in ("median", "mean")]
    assert firsts == ["wild", "steady"]
    ten = np.arange(10.0)
    results = own({"base": ten + 3.5, "close": ten, "other": ten + 4})
    assert (marks(results)[1], marks(results, correction="none")[1]) == ("=", "+")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"functions": [6]}, "unknown problem '6'"),
        ({"resolution": -1}, "resolution"),
        ({"stile": "journal"}, "Did you mean 'style'"),
    ],
)
def test_a_bad_option_is_named(options, message):
    with pytest.raises(InputError, match=message):
        select(on_cec({"a": [1]}), **options)
