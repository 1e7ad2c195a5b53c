import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.text import Text

from optlearn.report.analysis.selection import select
from optlearn.report.figures import (
    boxes,
    conformations,
    convergence,
    gallery,
    radar,
    ranks,
    searches,
    sensitivity,
    style,
    targets,
)
from optlearn.report.figures.frame import Frame, plain_ticks, powers_of_ten
from optlearn.report.figures.shown import MAX_SERIES
from optlearn.store.results.facts import OptimizerFacts, read_problem
from tests.report.made_up_results import made_up, traced
from tests.report.samples import cec_problem, on_cec, own_problem, protein

QUARTERS = np.array([1.0, 10, 100, 1000, 10_000])


def drawn(results, maker, name="", **options):
    """The first of a maker's figures whose name starts so, and its chart."""
    charts = maker.charts(select(results, **options))
    chart = next(chart for chart in charts if chart.name.startswith(name))
    with style.house_style():
        return chart.draw(), chart


def names_in(figure):
    """Those in its legend, and on its rows."""
    rows = [name for frame in figure.findobj(Frame) for name in frame.y.values()]
    return [*(text.get_text() for text in figure.texts), *rows]


def test_convergence_is_the_median_in_a_band_of_quartiles():
    (axes,) = drawn(on_cec({"a": QUARTERS}), convergence)[0].axes
    costs, medians = 10 ** axes.lines[0].get_xydata().T
    assert medians == pytest.approx(100 + 300_000 / costs - 1)
    assert costs[-1] == pytest.approx(300_000)
    band = 10 ** axes.patches[0].get_xy()
    assert set(band[np.isclose(band[:, 0], 300_000), 1].round()) == {10, 1000}


def test_a_knotted_start_does_not_flatten_the_energies():
    results = made_up({"p": protein()}, {("p", "a"): [-3, -2, -1, np.nan]})
    low, high = drawn(results, convergence)[0].axes[0].get_ylim()
    assert low < -2.25
    assert -1.5 < high < 100


def test_the_ecdf_counts_targets_and_a_failure_meets_none():
    samples = {"solves": [0, 0], "half": [0, np.nan], "stalls": [0.011, 0.011]}
    (axes,) = drawn(on_cec(samples, (5, 6)), targets)[0].axes
    # Of 51 targets from 1e-8 to 1e2, 20 lie above 0.011.
    assert [line.get_ydata()[-1] for line in axes.lines] == pytest.approx([1, 0.5, 20 / 51])


def test_without_an_optimum_targets_start_at_the_best_found():
    finals = {(p, label): [value] for p in "pq" for label, value in {"a": -50, "b": -30}.items()}
    results = made_up(dict.fromkeys("pq", own_problem()), finals)
    (axes,) = drawn(results, targets)[0].axes
    # Both start about 20,009 above -50. Of 21 targets from 1e-4 to 1 of that, 16 lie above -30.
    assert [line.get_ydata()[-1] for line in axes.lines] == pytest.approx([1, 16 / 21])


def test_a_lone_optimizer_gets_no_targets_of_its_own_making():
    def charts(facts):
        results = made_up(dict.fromkeys("pq", facts), {(p, "a"): [1.0] for p in "pq"})
        return list(targets.charts(select(results)))

    assert charts(own_problem(0.0))
    assert not charts(own_problem())


def test_letters_that_the_small_font_lacks_come_from_the_whole_one():
    figure, _ = drawn(on_cec({"Σίγμα Сеть é": [1]}), convergence)
    with style.house_style(), warnings.catch_warnings(action="error"):  # a missing glyph warns
        assert b"DejaVuSans" in style.as_pdf(figure)


def test_sixteen_series_differ_without_colour():
    looks = [style.line_style(index) for index in range(MAX_SERIES)]
    markers = {(look["marker"], look["markerfacecolor"] == "white") for look in looks}
    assert len(markers) == len({(look["marker"], look["linestyle"]) for look in looks}) == 16


def test_beyond_sixteen_the_best_are_shown_and_the_caption_says_so():
    figure, chart = drawn(on_cec({f"_{gap}": [gap] for gap in range(18, 0, -1)}), convergence)
    names = [text.get_text() for text in figure.texts[3:]]
    assert names == [f"_{gap}" for gap in range(16, 0, -1)]
    assert "16 best ranked of 18" in chart.caption


def test_the_diagram_joins_those_that_do_not_differ():
    results = on_cec({"a": [1], "b": [1], "c": [5]}, functions=range(3, 13))
    figure, _ = drawn(results, ranks)
    (axes,) = figure.axes
    assert [text.get_text().split() for text in axes.texts[3:]] == [
        ["a", "1.50"], ["b", "1.50"], ["3.00", "c"],
    ]  # fmt: skip
    (bar,) = [line for line in axes.lines if line.get_linewidth() > 2]
    assert np.ptp(bar.get_xdata()) < 0.1


def test_the_radar_and_the_cell_are_the_best_runs():
    results = on_cec({"search": [3, 2], "other": [1, 5]})
    results.runs["candidates"] = [7, 9, None, None]
    radii = np.hypot(*drawn(results, radar)[0].axes[0].patches[0].get_xy().T)
    assert radii[:30] == pytest.approx((dict(results.points())[2] + 1) / 2)
    figure, _ = drawn(results, searches, "cell")
    (axes,) = figure.axes
    assert axes.get_title() == "F5 Rastrigin\nsearch: 2.00"
    assert (len(axes.texts), len(axes.patches)) == (5, 5)
    assert style.as_png(figure).startswith(b"\x89PNG")


def test_each_protein_has_its_lowest_conformation():
    results = made_up({"p": protein("../F13")}, {("p", "a"): [-1, -3.25]})
    figure, chart = drawn(results, conformations)
    assert chart.name.startswith("conformation_2d_F13-")
    assert figure.get_suptitle() == "../F13: energy -3.2500"


def test_ensemble_size_has_a_line_for_each_method():
    grid = {f"{name} of {size}": (name, size) for name in ("bag", "stack") for size in (1, 4)}
    results = on_cec({label: QUARTERS / size for label, (_, size) in grid.items()})
    for label, (name, size) in grid.items():
        results.optimizers[label] = OptimizerFacts(name=name, settings={"members": size})
    figure, _ = drawn(results, sensitivity, "ensemble_size_cec_d30")
    assert [text.get_text() for text in figure.texts[3:]] == ["bag", "stack"]
    assert list(10 ** figure.axes[0].lines[0].get_ydata()) == pytest.approx([100, 25])


def test_two_settings_get_a_heat_map():
    grid = {f"{f} {cr}": {"f": f, "cr": cr} for f in (2, 1) for cr in (1, 2, 3)}
    results = on_cec({label: [10 * each["cr"] + each["f"]] for label, each in grid.items()})
    for label, own in grid.items():
        results.optimizers[label] = OptimizerFacts(name="de", settings=own)
    (axes,) = drawn(results, sensitivity, "sensitivity_de_cec_d30_map")[0].axes
    assert axes.collections[0].get_array().tolist() == [[1, 3, 5], [2, 4, 6]]
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("cr", "f")


def test_a_box_spans_the_quartiles_beside_its_name():
    results = on_cec({"mine": [*QUARTERS, np.nan], "other": [np.nan]})
    (axes,) = drawn(results, boxes, y_axis="linear")[0].axes
    assert axes.findobj(Frame)[0].y == {0: "mine", 1: "other"}
    assert set(axes.collections[0].get_paths()[0].vertices[:, 0]) == {10, 1000}
    assert {x for stroke in axes.collections[1].get_segments() for x in stroke[:, 0]} == {*QUARTERS}


def test_a_data_profile_counts_runs_in_units_of_the_dimension():
    paths = {"a": [[(1, 100), (22, 5), (110, 0.01)], [(1, 100), (22, 50), (110, 5)]]}
    results = traced(cec_problem(5, 10), paths)
    results.problems["q"] = read_problem(cec_problem(7, 10) | {"optimum": 500.0})
    results.runs["problem"] = ["p", "q"]
    loose, tight, *_ = drawn(results, targets, "data_profile", x_axis="linear")[0].axes
    assert loose.lines[0].get_xydata().tolist() == [[1 / 11, 0], [2, 0.5], [10, 1]]
    assert list(tight.lines[0].get_ydata()) == [0, 0, 0.5]


@pytest.mark.parametrize("maker", [boxes, convergence, ranks, targets])
def test_a_journals_figure_has_its_width_no_title_and_no_small_text(maker):
    results = on_cec({"a": QUARTERS, "b": 2 * QUARTERS}, functions=(1, 3, 4))
    figure, _ = drawn(results, maker, style="journal", functions=["F3"])
    assert (figure.get_figwidth(), len(figure.axes), figure.get_suptitle()) == (3.45, 1, "")
    assert min(text.get_fontsize() for text in figure.findobj(Text) if text.get_text()) >= 7


@pytest.mark.parametrize(
    ("samples", "functions", "kinds"),
    [
        ({"a": [1]}, [1], "convergence"),
        ({"a": [0] * 5, "b": [0] * 5}, [1], "convergence"),
        (dict.fromkeys("abc", QUARTERS), [1, 3, 4], "boxes convergence data ecdf"),
        (dict.fromkeys("ab", 1e7 + QUARTERS), range(3, 9), "boxes convergence critical ecdf"),
    ],
    ids=["one run", "all solved", "too few to test", "no tolerance met"],
)
def test_a_figure_with_nothing_to_show_is_left_out(samples, functions, kinds):
    charts = gallery.charts(select(on_cec(samples, functions)))
    assert sorted(chart.name.partition("_")[0] for chart in charts) == kinds.split()


@given(st.floats(-20, 20), st.floats(1e-6, 40))
def test_an_axis_has_ticks_that_say_where_they_are(low, length):
    digits = str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "-0123456789")
    plain, logs = plain_ticks(low, low + length), powers_of_ten(low, low + length)
    assert min(len(plain), len(logs)) >= 2
    assert list(map(float, plain.values())) == pytest.approx([*plain], abs=length / 100)
    read = [
        np.log10(float(x)) if x.isascii() else int(x[2:].translate(digits)) for x in logs.values()
    ]
    assert read == pytest.approx([*logs], abs=length / 100)
