"""What the contract test leaves: the driver's own rules."""

import importlib.metadata

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from optlearn.base.errors import InputError
from optlearn.core import traits
from optlearn.core.registry import OPTIMIZERS
from optlearn.core.run import Solver
from optlearn.core.stop import Stop
from optlearn.experiment.grid import plan
from optlearn.experiment.manifest import manifest_of
from optlearn.optimizers.outside.driver import moderated
from optlearn.problems.function.problem import from_function
from tests.optimizers.mixed import mixed_ellipsoid

QUICK = {
    "nevergrad": "OnePlusOne",
    "pycma": "CMA-ES",
    "optuna": "Random",
    "pymoo": "PSO",
    "minion": "jSO",
}
BOX = [(-1.0, 2.0)] * 2
each_library = pytest.mark.parametrize("name", QUICK)


def create(name, **settings):
    for library in OPTIMIZERS.traits(name).libraries:
        pytest.importorskip(library)
    return OPTIMIZERS.create(name, **{"algorithm": QUICK[name], **settings})


def bowl(x):
    return float(np.sum((np.asarray(x) - 0.3) ** 2))


def points_of(optimizer, budget, function=bowl, bounds=BOX, **others):
    seen = []
    problem = from_function(lambda x: seen.append(x.copy()) or function(x), bounds, **others)
    Solver(optimizer, Stop(budget=budget)).solve(problem)
    return np.array(seen)


@each_library
@pytest.mark.parametrize("dim", [1, 3])
def test_the_budget_is_spent_to_the_evaluation(name, dim):
    assert len(points_of(create(name), 67, bounds=BOX[:1] * dim)) == 67


@pytest.mark.parametrize(
    ("name", "algorithm"), [*QUICK.items(), ("minion", "CMAES"), ("pymoo", "NelderMead")]
)
def test_the_problems_start_comes_first_and_once(name, algorithm):
    points = points_of(create(name, algorithm=algorithm), 9, start=[1.5, -0.25]).tolist()
    assert points[0] == [1.5, -0.25]
    assert points[0] not in points[1:]


@pytest.mark.parametrize("algorithm", ["HammersleySearch", "LHSSearch", "MetaRecentering"])
@pytest.mark.parametrize("parallel", [1, 3])
def test_nevergrads_samplers_are_not_asked_past_the_budget(algorithm, parallel):
    problem = from_function(bowl, BOX)
    problem.parallel = parallel
    outcome = Solver(create("nevergrad", algorithm=algorithm), Stop(budget=20)).solve(problem)
    assert (outcome.values, outcome.stop) == (20, "budget")


@pytest.mark.parametrize("algorithm", ["NelderMead", "PatternSearch"])
def test_pymoos_local_searches_go_to_the_last_digits_in_any_units(algorithm):
    optimizer = create("pymoo", algorithm=algorithm, restarts=False)
    points = points_of(optimizer, 400, lambda x: 1e-9 * bowl(x))
    assert min(map(bowl, points)) < 1e-12


@pytest.mark.parametrize("scale", ["linear", "log"])
def test_pycma_finds_the_integers_of_a_mixed_ellipsoid(scale):
    """Of ten seeds, all do on a linear scale and eight on a log scale. Taken as reals, none."""
    solvers = (Solver(create("pycma"), Stop(budget=6000, gap=1e-8), seed=s) for s in range(5))
    assert any(solver.solve(mixed_ellipsoid(scale)).best <= 1e-8 for solver in solvers)


@each_library
def test_an_error_in_the_function_comes_through(name):
    def broken(x):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        points_of(create(name), 50, broken)


@pytest.mark.parametrize(
    ("name", "algorithm"),
    [
        ("pycma", "bipop"),
        ("pycma", "lq-CMA-ES"),
        ("pymoo", "nelder-mead"),
        ("pymoo", "PatternSearch"),
        ("minion", "DA"),
        ("minion", "RCMAES"),
        ("nevergrad", "NGOpt"),
    ],
)
def test_other_kinds_repeat_and_leave_no_trace(name, algorithm, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    optimizer = create(name, algorithm=algorithm)
    first, again = (points_of(optimizer, 45) for _ in range(2))
    assert len(first) == 45
    np.testing.assert_array_equal(first, again)
    assert capfd.readouterr() == ("", "")
    assert not list(tmp_path.iterdir())


def test_a_library_that_stops_starts_again_unless_told_not_to():
    settings = {"options": {"maxiter": 2, "popsize": 5}}
    assert len(points_of(create("pycma", restarts=False, **settings), 100)) == 11  # and the mean
    assert len(points_of(create("pycma", **settings), 100)) == 100


def test_optuna_is_told_of_named_variables():
    variables = {
        "rate": {"low": 1e-6, "high": 1, "scale": "log"},
        "ribs": {"low": 2, "high": 4, "type": "integer"},
        "alloy": {"choices": ["steel", "tin"]},
        "fixed": 7,
    }
    seen = []
    problem = from_function(lambda **design: seen.append(design) or 0.0, variables)
    Solver(create("optuna"), Stop(budget=100)).solve(problem)
    assert {(x["ribs"], x["alloy"], x["fixed"]) for x in seen} == {
        (ribs, alloy, 7) for ribs in (2, 3, 4) for alloy in ("steel", "tin")
    }
    assert 0.25 < np.mean([x["rate"] < 1e-3 for x in seen]) < 0.75


@pytest.mark.parametrize(
    ("name", "algorithm", "budget"),
    [("optuna", "TPE", 60), ("pymoo", "PSO", 400), ("nevergrad", "OnePlusOne", 200)],
)
def test_a_search_is_drawn_to_where_the_constraints_are_met(name, algorithm, budget):
    optimizer = create(name, algorithm=algorithm)
    points = points_of(optimizer, budget, inequalities=lambda x: [1.5 - x[0]])
    assert np.median(points[budget // 2 :, 0]) > 1  # it would be 0.3 without them


@each_library
def test_an_unknown_algorithm_is_refused_with_the_nearest(name):
    with pytest.raises(InputError, match=f"unknown algorithm.*{QUICK[name]}"):
        create(name, algorithm=QUICK[name] + "x")


@pytest.mark.parametrize("name", ["nevergrad", "pycma", "optuna", "pymoo"])
def test_an_unknown_option_is_refused(name):
    with pytest.raises(InputError, match="unknown option 'members'"):
        create(name, options={"members": 5})


def test_our_seed_cannot_be_replaced():
    with pytest.raises(InputError, match="'seed' is the experiment's"):
        create("pycma", options={"seed": 5})


@pytest.mark.parametrize(
    ("name", "options"), [("pymoo", {"pop_size": 7}), ("minion", {"population_size": 7})]
)
def test_options_reach_the_library(name, options):
    sizes = []
    problem = from_function(lambda x: sizes.append(len(x)) or x.sum(axis=1), BOX, batch=True)
    Solver(create(name, options=options), Stop(budget=50)).solve(problem)
    assert sizes[0] == 7


def test_a_librarys_version_is_in_the_key_and_its_absence_is_named(monkeypatch):
    create("optuna")
    experiment = {
        "problems": [{"name": "classic", "function": "sphere", "dim": 2}],
        "optimizers": [{"name": "optuna", "algorithm": "Random"}],
        "stop": {"budget": 5},
    }

    def missing(library):
        raise importlib.metadata.PackageNotFoundError

    def key_with(version):
        monkeypatch.setattr(traits, "_installed_version", version)
        with plan(experiment) as grid:
            assert manifest_of(grid)["checksums"]["optuna"] == version("optuna")
        return grid.pairs[0].key

    assert key_with(lambda _: "5.0") != key_with(lambda _: "5.1")
    with pytest.raises(InputError, match=r"needs optuna, which is not installed: pip install"):
        key_with(missing)


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1))
def test_moderated_values_are_finite_and_keep_their_order(numbers):
    values = np.array([*sorted(numbers), np.inf])
    shown = moderated(values)
    assert (np.diff(shown) >= 0).all()
    assert shown[-2] < shown[-1] < 5e20
    ordinary = np.abs(values) <= 1e15
    assert (shown[ordinary] == values[ordinary]).all()
