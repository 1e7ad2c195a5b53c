"""`optlearn.Study`, as someone who does the experiments uses it."""

import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from optlearn import InputError, Study

MIXED = {
    "temp": {"low": 20, "high": 90, "step": 1},
    "dose": {"low": 1e-3, "high": 1, "scale": "log"},
    "solvent": {"choices": ["water", "-O2", None]},
    "rig": "B",
}
SMALL = {"size": {"low": 1, "high": 3, "type": "integer"}, "metal": {"choices": ["tin", "zinc"]}}


def titre(temp, dose, solvent, rig):
    return 80 - (temp - 60) ** 2 / 50 - 2 * math.log(dose / 0.05) ** 2 - 15 * (solvent != "water")


def bowl(rows, seed=0, noise=0.05):
    """Its minimum is 0, at (0.3, 0.3)."""
    rng = np.random.default_rng(seed)
    points = rng.random((rows, 2))
    values = ((points - 0.3) ** 2).sum(axis=1) + rng.normal(0, noise, rows)
    return pd.DataFrame(points, columns=["x1", "x2"]).assign(value=values)


def carry_on(study, measure, rounds, count=4):
    for _ in range(rounds):
        for design in study.ask(count):
            study.tell(design, measure(design))
    return study


def test_from_nothing_it_finds_the_best_of_mixed_variables_and_reports_the_measured_row():
    study = Study(MIXED, maximize=True)
    assert study.best is None
    assert study.effects().empty
    best = carry_on(study, lambda design: titre(**design), 8).best
    assert best.fun == titre(**best.variables) == study.evaluations["value"].max() > 79
    assert (best.fun_se, best.success, best.nfev) == (0, True, 32)
    assert list(best.x) == [best.variables["temp"], best.variables["dose"], 0, 0]
    assert not study.evaluations.duplicated().any()


def test_under_noise_the_estimate_is_honest_where_the_best_row_is_not():
    misses, errors, lucky = [], [], []
    for seed in range(20):
        best = Study([(0, 1)] * 2, known=(rows := bowl(50, seed)), noisy=True).best
        misses.append(best.fun - ((best.x - 0.3) ** 2).sum())
        errors.append(best.fun_se)
        lucky.append(rows["value"].min())
    assert np.mean(np.abs(misses) < 2 * np.array(errors)) >= 0.8
    assert abs(np.mean(misses)) < np.mean(errors) < 0.04 < -np.mean(lucky)


def test_a_saved_study_goes_on_alike_in_any_order_of_its_rows(tmp_path):
    study = carry_on(Study(MIXED, noisy=True, seed=3), lambda design: titre(**design), 2)
    failed, waiting = study.ask(2)
    study.tell(failed, math.nan)
    assert list(study.evaluations["status"]) == ["ok"] * 8 + ["failed", "under way"]
    study.evaluations[::-1].to_csv(tmp_path / "saved.csv", index=False)
    twins = [
        Study(MIXED, noisy=True, seed=3, known=known)
        for known in (study.evaluations, tmp_path / "saved.csv")
    ]
    other = Study(MIXED, noisy=True, seed=4, known=study.evaluations)
    designs = study.ask(3)
    assert twins[0].ask(3) == twins[1].ask(3) == designs != other.ask(3)
    assert waiting not in designs


def test_a_variable_may_be_called_value_or_status():
    variables = {"value": (0, 1), "status": {"choices": ["ok", "failed"]}}
    study = carry_on(Study(variables), lambda design: design["value"] + 1, 1)
    again = Study(variables, known=study.evaluations)
    pd.testing.assert_frame_equal(again.evaluations, study.evaluations)


@settings(max_examples=12, deadline=None, derandomize=True)
@given(
    results=st.lists(st.sampled_from([0.0, 1.0, 2.5, -1e12, math.nan]), min_size=6, max_size=6),
    told=st.integers(0, 6),
)
def test_a_finite_space_gives_each_design_once_and_runs_out(results, told):
    study, designs = Study(SMALL), []
    for result in results[:told]:
        designs += study.ask()
        study.tell(designs[-1], result)
    designs += study.ask(10)
    assert len({tuple(each.values()) for each in designs}) == len(designs) == 6
    assert study.ask() == []


def test_under_noise_a_design_is_repeated_but_not_while_it_is_under_way():
    rng = np.random.default_rng(0)
    study = carry_on(Study(SMALL, noisy=True), lambda each: each["size"] + rng.normal(0, 0.2), 6)
    assert study.best.variables["size"] == 1
    assert study.best.fun == pytest.approx(1, abs=0.3)
    assert len({tuple(each.values()) for each in study.ask(10)}) == 6


def test_repeats_that_differ_show_noise_that_was_not_declared():
    rows = bowl(30)
    assert Study([(0, 1)] * 2, known=rows).best.fun == rows["value"].min()
    repeated = pd.concat([rows, rows[:1].assign(value=rows["value"][0] + 0.05)])
    assert Study([(0, 1)] * 2, known=repeated).best.fun_se > 0


@pytest.mark.parametrize("noisy", [False, True])
def test_a_constant_result_spreads_the_designs_out(noisy):
    study = carry_on(Study([(0, 1)], noisy=noisy), lambda _: 0.1, 4)
    assert np.diff(np.sort(study.evaluations["x1"])).max() < 0.15
    assert (study.best.fun, study.best.fun_se) == (0.1, 0)


@pytest.mark.parametrize("slips", [[-50], [1e9], [-50, -40, 30]])
def test_wild_results_are_left_out_and_a_good_one_is_measured_again(slips):
    rows = bowl(40)
    rows.loc[: len(slips) - 1, "value"] = slips
    study = Study([(0, 1)] * 2, known=rows, noisy=True)
    assert study.best.outliers == list(range(len(slips)))
    assert study.best.x == pytest.approx([0.3, 0.3], abs=0.15)
    assert study.best.fun == pytest.approx(0, abs=0.08)
    repeats = [each == pytest.approx(rows.iloc[0, :2].tolist(), abs=1e-4) for each in study.ask(4)]
    assert sum(repeats) == (slips[0] < 0)


def test_a_surprise_that_repeats_is_believed():
    rows = bowl(40)
    rows.loc[0, "value"] = -3
    study = Study([(0, 1)] * 2, known=rows, noisy=True)
    study.tell(*study.ask(), -3.05)
    assert study.best.outliers == []
    assert study.best.fun == pytest.approx(-3, abs=0.3)


def test_it_keeps_away_from_where_experiments_fail():
    study = carry_on(Study([(0, 1)] * 2), lambda x: x[0] + x[1] if x[0] > 0.4 else math.nan, 14, 2)
    assert study.best.fun < 0.55
    assert (study.evaluations["status"][8:] == "ok").mean() > 0.3


@pytest.mark.parametrize("noise", [0, 0.01])
@pytest.mark.parametrize("limits", [{"min": 1}, {"min": 1, "max": 1.2}, {"equals": 1}])
def test_the_best_design_meets_its_limits(limits, noise):
    rng = np.random.default_rng(0)

    def measure(x):
        outputs = np.array([x[0] ** 2 + x[1] ** 2, x[0] + x[1]]) + rng.normal(0, noise, 2)
        return dict(zip(["mass", "reach"], outputs, strict=True))

    study = Study([(0, 1)] * 2, constraints={"reach": limits}, noisy=bool(noise))
    best = carry_on(study, measure, 6).best
    assert best.x.sum() == pytest.approx(1, abs=0.05)
    assert best.fun == pytest.approx(0.5, abs=0.08)
    assert best.success or "equals" in limits
    assert list(study.evaluations) == ["x1", "x2", "mass", "reach", "status"]


def test_where_nothing_is_feasible_the_best_says_by_how_much():
    known = bowl(20).assign(reach=lambda rows: rows["x1"])
    best = Study([(0, 1)] * 2, known=known, constraints={"reach": {"min": 3}}, noisy=True).best
    assert not best.success
    assert best.violation == pytest.approx(2, abs=0.1)


def test_of_very_many_rows_it_models_some():
    best = Study([(0, 1)] * 2, known=bowl(900), noisy=True).best
    assert best.x == pytest.approx([0.3, 0.3], abs=0.08)
    assert best.fun == pytest.approx(0, abs=0.02)


def test_a_row_outside_the_space_is_named():
    with pytest.warns(UserWarning, match="1 of its 2 rows cannot be used. Row 2: 'x1'"):
        Study([(0, 1)], known=pd.DataFrame({"x1": [0.5, 7], "value": 1}))


@pytest.mark.parametrize(
    ("design", "result", "cause"),
    [
        ({"a": 2}, {"mass": 1, "load": 1}, "outside its range"),
        ({"A": 1}, {"mass": 1, "load": 1}, "Did you mean 'a'"),
        ({"a": 1}, 3.0, "a mapping with mass, load"),
        ({"a": 1}, {"mass": 1, "lode": 1}, "unknown output 'load'"),
        ({"a": 1}, {"mass": "heavy", "load": 1}, "'mass' must be a number"),
        ({"a": 1}, None, "or NaN for a failure"),
    ],
)
def test_a_bad_report_names_its_cause_and_changes_nothing(design, result, cause):
    study = Study({"a": (0, 1)}, objective="mass", constraints={"load": {"max": 2}})
    with pytest.raises(InputError, match=cause):
        study.tell(design, result)
    assert study.evaluations.empty


def test_a_study_with_two_objectives_spreads_along_the_front_and_continues_from_its_rows():
    terms = {"objectives": {"cost": "min", "gain": "max"}, "constraints": {"cost": {"max": 0.8}}}
    study = Study(box := {"a": (0, 1), "b": (0, 1)}, **terms)
    assert study.best is None
    for _ in range(4):
        for design in study.ask(4):
            study.tell(design, [design["a"], design["a"] ** 0.5 - (design["b"] - 0.3) ** 2])
    front = study.best.front
    rows = study.evaluations.query("cost <= 0.8").sort_values("cost")
    assert front["a"].tolist() == rows["a"][rows["gain"] == rows["gain"].cummax()].tolist()
    assert (front["cost"] ** 0.5 - front["gain"]).median() < 0.03  # 0.06 for a random b
    assert np.diff([0, *front["cost"], 0.8]).max() < 0.3
    pd.testing.assert_frame_equal(Study(box, known=study.evaluations, **terms).best.front, front)
    with pytest.raises(InputError, match="each of cost, gain"):
        study.tell(design, [1, 2, 3])


def test_a_noisy_front_is_not_the_luckiest_draws():
    rng = np.random.default_rng(0)
    x = rng.random(60)
    known = pd.DataFrame(np.c_[x, np.c_[x, 1 - x] + rng.normal(0, 0.1, (60, 2))])
    best = Study(
        [(0, 1)], known=known.set_axis(["x1", "f1", "f2"], axis=1), objectives=2, noisy=True
    ).best
    assert abs(best.fun.sum(axis=1).mean() - 1) < 0.06  # the measured front's mean is about 0.8
    assert (abs(best.fun - np.c_[best.x, 1 - best.x]) < 4 * best.fun_se).all()
