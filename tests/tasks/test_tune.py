"""`optlearn tune`, from the file to the entry."""

import pandas as pd
import pytest
import yaml

from optlearn.base.settings import Tune
from optlearn.core.ranges import setting_of
from optlearn.runner.worker import serving as worker
from optlearn.store.results import open_results
from optlearn.tasks.tune.tuner import score
from tests.lab import invoke
from tests.report.samples import tables

PLUGIN = """
import numpy as np

@optlearn.register_problem("moved")
def moved(instance: int = 0, maximize: bool = False):
    centre, sign = np.random.default_rng(instance).uniform(-2, 2, 3), -1 if maximize else 1
    return optlearn.from_function(
        lambda x: sign * (1 + (x - centre) @ (x - centre)), [(-5, 5)] * 3, maximize=maximize
    )

@optlearn.register_optimizer("walker")
@dataclass(frozen=True)
class Walker:
    step: float = 1e-3
    fails_above: float = 1e9

    def minimize(self, objective, rng):
        assert self.step <= self.fails_above, "too far"
        while True:
            centre = objective.best.point
            objective.value(centre + self.step * rng.normal(size=(10, objective.dim)))
"""
TUNE = """\
plugins: [toy_plugin.py]
problems: [{name: moved, instance: [0, 2000]}]
optimizers: [blind, {name: walker, label: W, step: {tune: [1e-5, 100]}, stop: {budget: 100}}]
tuning: {max_runs: 100, test_runs: 15}
"""


@pytest.fixture
def lab(lab, no_workers):
    lab.plugin.write_text(lab.plugin.read_text() + PLUGIN)
    lab.config.write_text(TUNE)
    return lab


@pytest.fixture
def made(monkeypatch):
    """The runs that are run. Ctrl-C arrives when there are `made.limit` of them."""

    class Made(list):
        limit = None

    runs, solve = Made(), worker._solve

    def noting(run, *others):
        if len(runs) == runs.limit:
            raise KeyboardInterrupt
        runs.append(run)
        return solve(run, *others)

    monkeypatch.setattr(worker, "_solve", noting)
    return runs


def tune(lab, *overrides, flags=()):
    return invoke("tune", *lab.arguments(*overrides, flags=flags)[1:])


def test_it_beats_the_defaults_on_unseen_instances_with_an_entry_that_runs(lab, made):
    output = tune(lab).output
    assert "Against the defaults: significantly better (won 15, tied 0, lost 0;" in output
    assert "3.1e-5)" in output  # 0.5 ** 15
    text = (lab.folder / "tuning/tuned.yaml").read_text()
    [entry] = yaml.safe_load(text)["optimizers"]
    assert text.splitlines()[1] in output
    assert entry | {"step": 1} == {
        "name": "walker",
        "label": "W",
        "step": 1,
        "stop": {"budget": 100},
    }
    assert 0.1 < entry["step"] < 5

    unseen = pd.read_csv(lab.folder / "tuning/tables/unseen.csv")
    instances = [run.pair.problem.settings["instance"] for run in made]
    raced = pd.read_csv(lab.folder / "tuning/tables/candidates.csv")["runs"].sum()
    assert min(instances) > 2000
    assert raced <= 100
    assert not set(instances[:raced]) & set(unseen["instance"])
    assert (unseen.groupby("instance")["seed"].nunique() == 1).all()  # paired

    lab.config.write_text(TUNE.partition("optimizers")[0] + text)
    assert lab.run().exit_code == 0

    # The key `tuned` gives the same runs, and tells the report where the setting came from.
    made.clear()
    walkers = "optimizers: [{name: walker, stop: {budget: 100}}]\ntuned: %s\n"
    lab.config.write_text(TUNE.partition("optimizers")[0] + walkers % lab.folder)
    assert (lab.run().exit_code, made) == (0, [])
    step, limit = tables(open_results(lab.folder))["settings"].data.to_dict("records")
    assert (step["optimizer"], float(step["value"])) == ("walker", entry["step"])
    assert (step["origin"], step["range"], limit["origin"]) == ("tuned", "[1e-05, 100]", "default")
    assert "100 runs of 100 evaluations, on fresh instances" in step["tuning"]
    assert lab.run("optimizers.walker.step=9").exit_code == 0
    assert tables(open_results(lab.folder))["settings"].data["origin"].iloc[0] == "given"
    assert "holds no finished tuning" in lab.run("tuned=elsewhere").output


@pytest.mark.parametrize(
    "change",
    ["optimizers.W.step={tune: [1e-9, 1e-8]}", "tuning.test_runs=4"],
    ids=["worse", "better by what luck could explain"],
)
def test_it_keeps_the_defaults_unless_the_unseen_runs_show_a_gain(lab, change):
    output = tune(lab, "tuning.max_runs=20", "optimizers.W.fails_above=500", change).output
    assert "Keep the defaults" in output
    assert "Paste" not in output
    assert ("raise tuning.test_runs" in output) == ("test_runs" in change)
    [entry] = yaml.safe_load((lab.folder / "tuning/tuned.yaml").read_text())["optimizers"]
    assert entry == {"name": "walker", "label": "W", "fails_above": 500, "stop": {"budget": 100}}


@pytest.mark.parametrize(
    ("ends", "value", "rounded"),
    [
        ((0.9999, 0.99999), 0.999961234567, 0.99996123),
        ((-1e6 - 1, -1e6), -1e6 - 0.123456, -1000000.123),
        ((0.1, 2.0), 0.7791987, 0.7792),
        ((-1.0, 1.0), -0.123456, -0.1235),
        ((1e-9, 1.0), 1.23456e-7, 1.235e-7),
    ],
)
def test_a_setting_has_the_digits_that_its_range_needs(ends, value, rounded):
    assert setting_of(Tune(ends), value) == rounded


def test_it_resumes_to_the_same_result_and_pays_for_nothing_twice(lab, made):
    whole = tune(lab, flags=["--name", "whole"]).stdout.replace("whole", "toy")
    total = len(made)
    made.clear()
    made.limit = 70
    assert tune(lab).exit_code == 130
    made.limit = None
    assert tune(lab).stdout == whole
    assert len(made) < total + 40  # only the batch in flight is lost
    made.clear()
    assert f"{total} of the runs were already stored" in tune(lab).output
    assert made == []


def test_a_maximum_is_shown_in_its_own_sign_and_failing_settings_lose(lab):
    result = tune(lab, "problems.moved.maximize=true", "optimizers.W.fails_above=1")
    assert "too far" in result.output
    unseen = pd.read_csv(lab.folder / "tuning/tables/unseen.csv")
    medians = unseen.groupby("settings")["best"].median()
    assert medians["defaults"] < medians["tuned"] <= -1
    assert f"{medians['tuned']:.4g}" in result.output


def test_a_problem_without_instances_gets_fresh_seeds_and_a_warning(lab):
    output = tune(lab, "problems=sphere", "tuning={max_runs: 10, test_runs: 2}").output
    assert "There are no other instances of sphere" in output
    assert "2 unseen seeds" in output


def test_an_optimizer_is_tuned_for_training_a_model(lab):
    lab.config.write_text(
        "datasets: iris\nmodels: [linear, tree]\nstop: {iterations: 5}\n"
        "optimizers: {name: adam, learning_rate: {tune: [1e-4, 1]}}\n"
        "tuning: {max_runs: 15, test_runs: 2}"
    )
    assert "Tuned adam: " in tune(lab).output
    assert pd.read_csv(lab.folder / "tuning/tables/unseen.csv")["best"].notna().all()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("optimizers=blind", "no optimizer has a setting to tune"),
        ("optimizers.W.step={tune: [2, 1]}", "must go from low to high"),
        ("optimizers={name: de, cr: {tune: [0, 2]}}", "'cr' cannot be 2"),
        ("tuning.max_runs=3", "'max_runs' must be at least 10"),
        ("tuning.max_run=3", "Did you mean 'max_runs'?"),
        ("tuning.max_runs=1e9", "over the limit"),
        ("optimizers.W.fails_above=0", "all failed, as in: AssertionError: too far"),
    ],
)
def test_bad_input_is_named(lab, change, message):
    result = tune(lab, change)
    assert (result.exit_code, message in result.output) == (2, True), result.output


def test_a_dry_run_writes_nothing_and_run_points_to_tune(lab):
    assert "at most 145 runs" in tune(lab, flags=["--dry-run"]).output
    assert "`optlearn tune` on this file" in lab.run().output
    assert not lab.out.exists()


def test_runs_rank_by_feasibility_then_value_and_solved_ones_by_cost():
    run = {"stop": "budget", "cost": 99.0}
    best_first = [
        run | {"best": 1e-9, "solved_at": 10.0},
        run | {"best": 0.0, "stop": "gap", "cost": 20.0},
        run | {"best": 1.0},
        run | {"best": -5.0, "violation": 0.1},
        {"failure": "it crashed"},
    ]
    assert sorted([*reversed(best_first)], key=score) == best_first
