import numpy as np
import pandas as pd
import pytest

from optlearn.base.errors import InputError
from optlearn.tasks.export import export
from tests.report.made_up_results import cec_problem, made_up
from tests.report.samples import AWKWARD, on_cec, protein

FRACTIONS = np.array([0.01, 0.02, 0.03, 0.05, *np.arange(1, 11) / 10])


def test_a_cec_file_has_14_checkpoints_and_a_column_a_run(tmp_path):
    folder = export(on_cec({"jso": [2, 3e-9, np.nan]}), "cec", tmp_path)
    gaps = np.loadtxt(folder / "jso_5_30.txt")
    assert gaps[:, 0] == pytest.approx(2 + 1 / FRACTIONS - 1)
    assert list(gaps[-1]) == [2, 0, np.inf]


def test_a_run_that_ends_early_keeps_its_gap(tmp_path):
    results = on_cec({"jso": [2]})
    results.runs["cost"] = 30_000
    gaps = np.loadtxt(export(results, "cec", tmp_path) / "jso_5_30.txt")
    assert list(gaps[4:]) == [2] * 10


def test_cec_file_names_are_distinct_and_split_at_two_underscores(tmp_path):
    labels = [*AWKWARD, "l-shade", "l shade"]
    folder = export(on_cec(dict.fromkeys(labels, (1,))), "cec", tmp_path)
    names = [path.name.split("_") for path in folder.glob("*.txt")]
    assert [name[1:] for name in names] == [["5", "30.txt"]] * len(labels)


def test_what_the_cec_format_cannot_hold_is_refused(tmp_path):
    with pytest.raises(InputError, match="no runs on a suite with checkpoints"):
        export(made_up({"p": protein()}, {("p", "a"): [1]}), "cec", tmp_path)
    results = on_cec({"bfgs": [1]})
    results.runs["budget"] = np.nan
    with pytest.raises(InputError, match="bfgs ran without one"):
        export(results, "cec", tmp_path)
    assert not (tmp_path / "export").exists()


def test_iohinspector_loads_every_run(tmp_path):
    import iohinspector  # slow to import

    problems = {"a": cec_problem(5, 10), "b": cec_problem(5, 30), "c": protein()}
    samples = {(p, label): [3, 1, 2, np.nan] for p in problems for label in ("jso", "../x")}
    manager = iohinspector.DataManager()
    manager.add_folder(str(export(made_up(problems, samples), "ioh", tmp_path)))
    overview = manager.overview
    assert set(overview["algorithm_name"]) == {"jso", "../x"}
    assert set(overview.select("function_id", "dimension").rows()) == {(5, 10), (5, 30), (1003, 11)}
    assert set(overview["algorithm_info"]) == {"2 failed, left out", "1 failed, left out"}
    runs = manager.load(monotonic=False).to_pandas().groupby("data_id")
    assert sorted(runs["raw_y"].min()) == sorted(overview["best_y"]) == [1] * 6 + [2] * 6 + [3] * 6
    assert set(runs["evaluations"].min()) == {1}


def test_csv_has_points_and_traces_in_full(tmp_path):
    results = on_cec({"=a": [np.nan, 0.5]})
    folder = export(results, "csv", tmp_path)
    points, traces = (pd.read_csv(folder / f"{name}.csv") for name in ("points", "traces"))
    assert list(points["value"]) == list(dict(results.points())[1])
    assert list(points["coordinate"]) == list(range(30))
    last = traces.drop(columns="fold").iloc[-1]
    assert list(last) == ["F5", "'=a", 2, 300_000, 500.5, 0.5]
