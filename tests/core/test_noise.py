"""Under noise, a result is a mean that the user will see again."""

import json
import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import optlearn
from optlearn.base import clock
from optlearn.report import write
from optlearn.store.results import open_results
from tests.lab import Lab

BOX = [(-3, 3)] * 2
DECLARED = pytest.mark.parametrize("noisy", [True, False], ids=["declared", "noticed"])


class Bowl:
    """It logs its calls. Each takes `seconds` on the run's clock."""

    def __init__(self, deviation=1.0, seed=0, seconds=0.0, failures=0.0):
        self.deviation, self.seconds, self.failures = deviation, seconds, failures
        self.rng, self.points, self.values = np.random.default_rng(seed), [], []

    def __call__(self, x):
        clock.advance(self.seconds)
        value = truth(x) + self.deviation * self.rng.normal()
        self.points.append(tuple(x))
        self.values.append(math.nan if self.rng.random() < self.failures else value)
        return self.values[-1]

    def last_draws(self, result):
        """The calls at the end of the run whose mean is its value. There must be some."""
        count = next(n for n in range(2, 999) if math.isclose(result.fun, self._mean(n)))
        assert set(self.points[-count:]) == {tuple(result.x)}
        return self.values[-count:]

    def _mean(self, count):
        return np.mean(self.values[-count:])


def truth(x):
    return 10 + x @ x


def solve(function, optimizer="de", noisy=False, settings=None, **limits):
    problem = optlearn.from_function(function, BOX, noisy=noisy, **settings or {})
    return optlearn.minimize(problem, optimizer, **limits)


@dataclass(frozen=True)
class OneBatch:
    """It spends all that it is given at once, in a share."""

    def minimize(self, objective, rng):
        with objective.share(objective.budget) as part:
            part.value(rng.uniform(-3, 3, (part.budget, objective.dim)))


@pytest.mark.parametrize(
    ("optimizer", "budget", "noisy"),
    [("surrogate", 15, True), ("cmaes", 100, False), ("de", 200, True), ("de", 200, False)],
)
def test_the_value_of_a_noisy_bowl_has_no_bias(optimizer, budget, noisy):
    results = [solve(Bowl(seed=s), optimizer, noisy, budget=budget, seed=s) for s in range(20)]
    errors = [result.fun - truth(result.x) for result in results]
    assert abs(np.mean(errors)) < 5 * stats.sem(errors)  # the luckiest draw is off by 1 to 2.5
    assert 0.5 < np.std(errors) / np.mean([result.fun_se for result in results]) < 2


@DECLARED
@pytest.mark.parametrize(
    ("optimizer", "limits", "reason"),
    [
        ("de", {"budget": 150}, "budget"),
        ("jso", {"budget": 150}, "budget"),
        (OneBatch(), {"budget": 150}, "budget"),
        ("de", {"iterations": 3}, "iterations"),
        ("de", {"seconds": 1000}, "seconds"),
        ("de", {"seconds": 100}, "seconds"),  # within its first generation
        ("de", {"budget": 150, "gap": 1}, "budget"),
        ("de", {"callback": lambda x: True}, "callback"),
        ("lbfgs", {}, None),
    ],
)
def test_every_kind_of_end_gives_a_mean_of_the_last_draws(optimizer, limits, reason, noisy):
    bowl = Bowl(seconds=10)
    result = solve(bowl, optimizer, noisy, {"optimum": 10}, **limits)
    assert result.fun_se == pytest.approx(stats.sem(bowl.last_draws(result)))
    assert result.message == reason or not reason
    assert result.nfev == len(bowl.values) == limits.get("budget", result.nfev)
    assert 10 * result.nfev <= limits.get("seconds", math.inf) + 10
    costs, values = result.trace.T
    assert (costs[-1], values[-1]) == (result.nfev, result.fun)
    assert (values[1:] <= values[:-1]).all()


@DECLARED
def test_a_delay_at_the_end_of_the_time_still_leaves_a_mean(noisy):
    bowl = Bowl(seconds=1)

    def delayed(x):
        clock.advance(100 * (len(bowl.values) == 400))
        return bowl(x)

    result = solve(delayed, "de", noisy, seconds=500)
    assert len(bowl.last_draws(result)) >= 5
    assert result.nfev + 100 <= 550


@given(
    budget=st.integers(1, 60),
    optimizer=st.sampled_from(["de", "random", OneBatch()]),
    deviation=st.sampled_from([0, 1]),
    failures=st.sampled_from([0, 0.3]),
    noisy=st.booleans(),
)
def test_every_call_is_charged_to_the_budget(budget, optimizer, deviation, failures, noisy):
    bowl = Bowl(deviation, seed=1, failures=failures)  # its first call succeeds
    result = solve(bowl, optimizer, noisy, budget=budget)
    assert result.nfev == len(bowl.values) == budget
    assert deviation or result.fun == truth(result.x)


def test_a_function_that_repeats_pays_one_evaluation_and_a_pure_one_none():
    plain, pure = Bowl(0), Bowl(0)
    result = solve(plain, budget=200)
    problem = optlearn.from_function(pure, BOX)
    problem.is_pure = True
    optlearn.minimize(problem, "de", budget=200)
    assert (result.fun, result.fun_se) == (min(plain.values), 0)
    assert list(dict.fromkeys(plain.points)) == pure.points[:199]


@pytest.mark.parametrize(
    ("function", "is_noisy"),
    [
        (lambda x: truth(x) * (1 + 1e-15 * np.random.normal()), False),
        (lambda x: np.float32(truth(x) * (1 + 1e-7 * np.random.normal())), False),
        (lambda x: 1e-30 * (truth(x) + 1e-6 * np.random.normal()), True),
        (lambda x: 5_000_000 + np.random.poisson(truth(x)), True),
        (lambda x: 1e9 if x @ x > 4 else truth(x) + np.random.normal(), True),
    ],
    ids=["rounding", "float32", "small", "counts", "only near the best"],
)
def test_noise_is_told_from_rounding(function, is_noisy):
    assert (solve(function, budget=200).fun_se > 0) == is_noisy


def test_the_race_finds_a_design_that_is_good_and_not_lucky():
    def gain(kind):
        mean, deviation = {"steady": (5, 0.1), "wild": (0, 4), "poor": (0, 0.1)}[kind]
        return np.random.normal(mean, deviation)

    kinds = {"kind": {"choices": ["wild", "poor", "steady"]}}
    problem = optlearn.from_function(gain, kinds, maximize=True)
    result = optlearn.minimize(problem, "random", budget=900)
    assert result.variables == {"kind": "steady"}
    assert result.fun == pytest.approx(5, abs=0.1)


@DECLARED
def test_a_design_that_met_a_constraint_by_luck_is_not_chosen(noisy):
    settings = {"inequalities": lambda x: 1 - x[0] + 0.1 * np.random.normal()}
    results = [solve(truth, "de", noisy, settings, budget=600, seed=s) for s in range(8)]
    assert sum(r.x[0] >= 1 and r.success for r in results) >= 6
    assert np.median([r.fun for r in results]) < 11.7  # the true optimum is 11


@DECLARED
def test_an_equality_keeps_its_tolerance_beside_a_noisy_value(noisy):
    settings = {"equalities": lambda x: 1e6 * (x[0] - 1) + 0.5, "start": [1, 0]}
    result = solve(Bowl(seconds=1), "lbfgs", noisy, settings, seconds=100)
    assert (result.x[0], result.violation) == (pytest.approx(1, abs=1e-4), 0)
    assert result.fun_se > 0


@DECLARED
@pytest.mark.parametrize("kept", [60, 90, 100])
def test_a_journal_replays_the_measurement(tmp_path, noisy, kept):
    def run():
        calls = []

        def bowl(x):
            calls.append(tuple(x))
            return truth(x) + np.random.normal()

        result = solve(bowl, "de", noisy, {"journal": journal}, budget=100)
        return (result.fun, result.fun_se), calls

    journal = tmp_path / "calls.jsonl"
    expected, calls = run()
    lines = journal.read_text().splitlines(keepends=True)
    journal.write_text("".join(e for e in lines if json.loads(e).get("number", 0) <= kept))
    assert run() == (expected, calls[kept:])


PROGRAM = """\
awk -v x=$1 -v n=$(wc -l < calls) 'BEGIN { print 80 - x * x + 2 * sin(n * n) }'
echo $1 >> calls
"""
STUDY = """\
problems: {name: command, run: [sh, sim.sh, "{x}"], variables: {x: [-1, 1]}, maximize: true}
optimizers: [random]
stop: {budget: 40}
runs: 3
"""


@pytest.mark.usefixtures("no_workers")
def test_a_program_s_records_have_the_measured_design(tmp_path):
    lab = Lab(tmp_path, STUDY)
    (tmp_path / "sim.sh").write_text(PROGRAM)
    (tmp_path / "calls").touch()
    optlearn.run(lab.config, lab.out, jobs=1, report=False)
    write(open_results(lab.folder), lab.folder, figures=False)
    runs, calls = lab.runs(), pd.read_csv(lab.folder / "evaluations.csv")
    points = pd.read_csv(lab.folder / "best_points.csv")
    for point in points.itertuples():
        last = calls[calls["run"] == point.run].tail(3)  # of 8: a repeat, and 4 in the race
        assert set(last["x"]) == {point.x}
        assert [point.best, point.best_se] == pytest.approx(
            list(last["value"].agg(["mean", "sem"]))
        )
    assert runs[["best", "best_se"]].to_numpy() == pytest.approx(points[["best", "best_se"]])
    [shown] = pd.read_csv(lab.folder / "tables/best_design.csv").itertuples()
    assert shown.run == runs["run"][runs["race_mean"].idxmax()]


def test_a_method_with_a_cap_of_its_own_is_measured_again_without_a_limit():
    class Capped:
        needs = optlearn.Needs(decides_end=True)

        def minimize(self, objective, rng):
            objective.value(rng.random((20, 1)))
            return "budget"

    result = optlearn.minimize(
        lambda x: np.random.normal(), bounds=[(0, 1)], noisy=True, optimizer=Capped()
    )
    assert 20 < result.nfev <= 40
    assert 0 < result.fun_se < 2
