import numpy as np
import pytest

from optlearn.report.figures import ensembles, progress, ranks, solutions, style
from optlearn.report.figures.curves import read_curves
from optlearn.report.selection import select
from tests.report.made_up_results import made_up
from tests.report.samples import on_cec, own_problem, protein

QUARTERS = np.array([1.0, 10, 100, 1000, 10_000])


def drawn(results, maker):
    selection = select(results)
    with style.house_style():
        (plate,) = maker(selection.suites[0], read_curves(selection))
    return plate


def test_convergence_is_the_median_in_a_band_of_quartiles(tmp_path):
    (axes,) = drawn(on_cec(tmp_path, {"a": QUARTERS}), progress.convergence).figure.axes
    costs, medians = 10 ** axes.lines[0].get_xydata().T
    assert medians == pytest.approx(100 + 300_000 / costs - 1)
    assert costs[-1] == pytest.approx(300_000)
    band = 10 ** axes.collections[0].get_paths()[0].vertices
    assert set(band[np.isclose(band[:, 0], 300_000), 1].round()) == {10, 1000}


def test_a_knotted_start_does_not_flatten_the_energies(tmp_path):
    results = made_up(tmp_path, {"p": protein()}, {("p", "a"): [-3, -2, -1, np.nan]})
    low, high = drawn(results, progress.convergence).figure.axes[0].get_ylim()
    assert low < -2.25
    assert -1.5 < high < 100


def test_the_ecdf_counts_targets_and_a_failure_meets_none(tmp_path):
    samples = {"solves": [0, 0], "half": [0, np.nan], "stalls": [0.011, 0.011]}
    (axes,) = drawn(on_cec(tmp_path, samples), progress.ecdf).figure.axes
    # Of 51 targets from 1e-8 to 1e2, 20 lie above 0.011.
    assert [line.get_ydata()[-1] for line in axes.lines] == pytest.approx([1, 0.5, 20 / 51])


def test_without_an_optimum_targets_start_at_the_best_found(tmp_path):
    results = made_up(tmp_path, {"p": own_problem()}, {("p", "a"): [-50], ("p", "b"): [-30]})
    (axes,) = drawn(results, progress.ecdf).figure.axes
    assert [line.get_ydata()[-1] for line in axes.lines] == [1, 0]


def test_sixteen_series_differ_without_colour():
    looks = [style.line_style(index) for index in range(style.MAX_SERIES)]
    markers = {(look["marker"], look["markerfacecolor"] == "white") for look in looks}
    assert len(markers) == len({(look["marker"], look["linestyle"]) for look in looks}) == 16


def test_beyond_sixteen_the_best_are_shown_and_the_caption_says_so(tmp_path):
    plate = drawn(on_cec(tmp_path, {f"_{gap}": [gap] for gap in range(18, 0, -1)}), progress.ecdf)
    names = [text.get_text() for text in plate.figure.legends[0].texts]
    assert names == [f"_{gap}" for gap in range(16, 0, -1)]
    assert "16 best ranked of 18" in plate.caption


def test_the_diagram_joins_those_that_do_not_differ(tmp_path):
    results = on_cec(tmp_path, {"a": [1], "b": [1], "c": [5]}, functions=range(3, 13))
    (plate,) = ranks.plates(select(results).suites[0])
    (axes,) = plate.figure.axes
    assert [text.get_text().split() for text in axes.texts[3:]] == [
        ["a", "1.50"], ["b", "1.50"], ["3.00", "c"],
    ]  # fmt: skip
    (bar,) = [line for line in axes.lines if line.get_linewidth() > 2]
    assert np.ptp(bar.get_xdata()) < 0.1


def test_ensemble_size_has_a_line_for_each_method(tmp_path):
    grid = {f"{name}(members={size})": (name, size) for name in ("bag", "stack") for size in (1, 4)}
    results = on_cec(tmp_path, {label: QUARTERS / size for label, (_, size) in grid.items()})
    for label, (name, size) in grid.items():
        results.optimizers[label].update(name=name, settings={"members": size})
    (plate,) = ensembles.plates(select(results).suites[0])
    assert [text.get_text() for text in plate.figure.legends[0].texts] == ["bag", "stack"]
    sizes, medians = plate.figure.axes[0].containers[0].lines[0].get_data()
    assert (list(sizes), list(10 ** medians.astype(float))) == ([1, 4], pytest.approx([100, 25]))


def test_the_radar_and_the_cell_are_the_best_runs(tmp_path):
    results = on_cec(tmp_path, {"search": [3, 2], "other": [1, 5]})
    results.runs["candidates"] = [7, 9, None, None]
    suite = select(results).suites[0]
    (radar,) = solutions.radar(suite, {2: np.linspace(-100, 100, 30)})
    radii = np.hypot(*radar.figure.axes[0].patches[0].get_xy().T)
    assert radii[:30] == pytest.approx(np.linspace(0, 1, 30))
    (cell,) = solutions.cells(suite)
    (axes,) = cell.figure.axes
    assert axes.get_title() == "F5 Rastrigin\nsearch: 2.00"
    assert (len(axes.texts), len(axes.patches)) == (5, 5)
    assert style.as_png(cell.figure).startswith(b"\x89PNG")


def test_each_protein_has_its_lowest_conformation(tmp_path):
    results = made_up(tmp_path, {"p": protein("../F13")}, {("p", "a"): [-1, -3.25]})
    (plate,) = solutions.conformations(select(results).suites[0], {1: np.zeros(11)})
    assert plate.name.startswith("conformation_2d_F13-")
    assert plate.figure.get_suptitle() == "../F13: energy -3.2500"
