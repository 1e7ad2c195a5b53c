import shutil

import pytest
from pandas.testing import assert_frame_equal

import optlearn
from tests.lab import TOY, Lab

TWO = "optimizers=[blind, {name: blind, batch: 5}]"


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """Shared, so tests only look at it."""
    lab = Lab(tmp_path_factory.mktemp("finished"))
    optlearn.run(lab.config, lab.out, overrides=[TWO], jobs=1, report=False)
    return lab


def test_runs_differ_from_each_other_but_not_with_the_number_of_jobs(finished, lab):
    lab.run(TWO, flags=["--jobs", "4"])
    assert_frame_equal(lab.runs(), finished.runs())
    assert lab.runs()["best"].nunique() == 6
    assert set(lab.runs()["threads"]) == {1}
    assert list(lab.runs()["batch"]) == [10] * 3 + [5] * 3


@pytest.mark.usefixtures("no_workers")
def test_a_larger_grid_keeps_its_old_runs(lab):
    lab.run(TWO)
    before = optlearn.load(lab.folder)
    output = lab.run("optimizers=[{name: blind, batch: [5, 7]}, blind]", "runs=4").output
    assert "6 of 12 runs are stored" in output
    after = optlearn.load(lab.folder).merge(before[["optimizer", "run"]])
    for column in ("seed", "best", "seconds"):
        assert set(after[column]) == set(before[column])


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ("optimizers.blind.label=", "6 stored, 0 to run"),
        ("problems.sphere.label=ball", "6 stored, 0 to run"),
        ("problems.sphere.dim=3", "6 stored, 0 to run"),
        ("stop.budget=31", "3  blind: the stop changed"),
        ("gradient_cost=0", "3  blind: the gradient's cost changed"),
        ("seed=1", "3  blind: the seed changed"),
        ("runs=5", "2  blind: new"),
    ],
)
def test_a_dry_run_says_what_is_due_and_why(finished, change, expected):
    assert expected in finished.forecast(TWO, change)


def test_a_plug_in_counts_as_changed_for_code_but_not_for_comments(finished, lab):
    shutil.copytree(finished.out, lab.out)
    source = lab.plugin.read_text()
    lab.plugin.write_text("# note\n" + source.replace("misbehave", "fail").replace(" = ", "  =  "))
    assert "0 to run" in lab.forecast(TWO)
    lab.plugin.write_text(source.replace("(-5, 5)", "(-6, 6)"))
    assert "blind: the problem's code or files changed" in lab.forecast(TWO)
    lab.plugin.write_text(source.replace("pause: float = 0.0", "pause: float = 0.0 * 2"))
    assert "blind: the optimizer's code changed" in lab.forecast(TWO)


def test_edited_data_is_redone_and_moved_data_is_not(lab):
    rows = "x,y\n" + "".join(f"{n},{n * n / 7}\n" for n in range(30))
    for name, text in (("a.csv", rows), ("b.csv", rows)):
        (lab.root / name).write_text(text)
    lab.config.write_text("datasets: {name: csv, path: a.csv, target: y}\nmodels: linear")
    lab.run("optimizers=bfgs")
    assert "0 to run" in lab.forecast("optimizers=bfgs", "datasets.csv.path=b.csv")
    (lab.root / "a.csv").write_text(rows + "3,4\n")
    assert "the data changed" in lab.forecast("optimizers=bfgs")


@pytest.mark.usefixtures("no_workers")
def test_stale_runs_leave_the_tables_and_stay_in_the_store(lab):
    lab.run()
    first = lab.runs()
    assert "replaces the larger tables" in lab.run("stop.budget=10", "runs=2").output
    assert list(lab.runs()["budget"]) == [10, 10]
    assert "nothing to run" in lab.run().output
    assert_frame_equal(lab.runs(), first)

    assert "earlier/1" in lab.run("runs=1", flags=["--fresh"]).output
    assert lab.stored() == 1
    assert list(optlearn.load(lab.folder / "earlier" / "1")["best"]) == list(first["best"])


def test_a_source_runs_first_and_only_as_far_as_it_is_needed(lab):
    (lab.root / "first.yaml").write_text(TOY.replace("[blind]", "{name: blind, batch: [10, 5]}"))
    transfer = ("optimizers=heir", "source=first.yaml", "runs=1")
    assert lab.run(*transfer).exit_code == 0
    source = optlearn.load(lab.out / "first")
    assert list(source["batch"]) == [10] * 3
    assert lab.runs().loc[0, ["best", "source_cost"]].tolist() == [source["best"].min(), 90]
    assert "the source runs changed" in lab.forecast(*transfer, "source.runs=2")
    assert "name their experiment in 'source'" in lab.forecast("optimizers=heir")
