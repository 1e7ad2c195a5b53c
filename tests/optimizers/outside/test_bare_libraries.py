"""Each adapter against its library, called as its manual says, with the same seed and budget."""

import cma
import minionpy
import numpy as np
import optuna
import pymoo.optimize
import pytest
import scipy.optimize
from pymoo.algorithms.soo.nonconvex.de import DE
from pymoo.algorithms.soo.nonconvex.ga import GA
from pymoo.algorithms.soo.nonconvex.nelder import NelderMead
from pymoo.algorithms.soo.nonconvex.pso import PSO
from pymoo.problems.functional import FunctionalProblem
from scipy.optimize import rosen, rosen_der

import optlearn.optimizers  # noqa: F401
from optlearn.core.registry import OPTIMIZERS
from optlearn.core.run import Solver
from optlearn.core.stop import Stop
from optlearn.problems.function.problem import from_function

LOW, HIGH, X0 = -1.0, 2.0, np.array([1.5, -0.25, 0.5])
BOX = [(LOW, HIGH)] * 3
SEED = int(np.random.default_rng(0).integers(1, 2**30))  # what a run of seed 0 gives a library
MIXED = {"x": (LOW, HIGH), "n": {"low": 0, "high": 9, "type": "integer"}, "c": {"choices": [0, 1]}}
with_and_without_x0 = pytest.mark.parametrize("x0", [None, X0], ids=["box", "x0"])

pytestmark = pytest.mark.filterwarnings("ignore")


class Recorded:
    def __init__(self, function=rosen):
        self.function, self.points = function, []

    def __call__(self, x):
        self.points.append(np.array(x, dtype=float))
        return self.function(self.points[-1])


def assert_same_points(bare, budget, name, algorithm, x0=None, bounds=BOX):
    ours = Recorded(bare.function)
    function = ours if bounds is BOX else lambda **design: ours(list(design.values()))
    optimizer = OPTIMIZERS.create(name, algorithm=algorithm)
    Solver(optimizer, Stop(budget=budget)).solve(from_function(function, bounds, start=x0))
    np.testing.assert_allclose(ours.points, bare.points[:budget], rtol=1e-9, atol=1e-12)


@pytest.fixture
def nevergrad():
    """`make test` installs it. It is in no extra, as one of its requirements is under the GPL."""
    return pytest.importorskip("nevergrad")


@with_and_without_x0
@pytest.mark.parametrize("algorithm", ["RandomSearch", "DE", "PSO", "OnePlusOne", "LHSSearch"])
def test_nevergrad(nevergrad, algorithm, x0):
    space, bare = nevergrad.p.Array(shape=(3,), lower=LOW, upper=HIGH), Recorded()
    space.random_state = np.random.RandomState(SEED)
    if x0 is not None:
        space.value = x0
    optimizer = nevergrad.optimizers.registry[algorithm](space, budget=60)
    if x0 is not None:
        optimizer.suggest(x0)
    optimizer.minimize(bare)
    assert_same_points(bare, 60, "nevergrad", algorithm, x0)


def test_nevergrad_on_integers_and_choices(nevergrad):
    p, bare = nevergrad.p, Recorded()
    integer = p.Scalar(lower=-0.5, upper=9.5).set_integer_casting()
    space = p.Tuple(p.Scalar(lower=LOW, upper=HIGH), integer, p.Choice([0, 1]))
    space.random_state = np.random.RandomState(SEED)
    nevergrad.optimizers.TwoPointsDE(space, budget=50).minimize(bare)
    assert_same_points(bare, 50, "nevergrad", "TwoPointsDE", bounds=MIXED)


@pytest.mark.parametrize("integers", [[], [0, 2]])
def test_pycma(integers):
    whole = {"low": 0, "high": 9, "type": "integer"}
    variables = {f"x{i}": whole if i in integers else (-0.5, 9.5) for i in range(3)}
    bare, x0 = Recorded(), np.array([4.0, 5.0, 6.0])
    bare(x0)
    options = {"bounds": [-0.5, 9.5], "integer_variables": integers, "maxfevals": 150}
    cma.fmin2(bare, x0, 2.0, options | {"seed": SEED, "verbose": -9, "verb_log": 0})
    assert_same_points(bare, 150, "pycma", "CMA-ES", x0, variables)


@with_and_without_x0
@pytest.mark.parametrize("algorithm", ["TPE", "CmaEs"])
def test_optuna(algorithm, x0):
    first = None if x0 is None else {f"x{i}": each for i, each in enumerate(x0)}
    options = {"x0": first} if algorithm == "CmaEs" else {}
    sampler = getattr(optuna.samplers, f"{algorithm}Sampler")(seed=SEED, **options)
    study, bare = optuna.create_study(sampler=sampler), Recorded()
    if first:
        study.enqueue_trial(first)
    study.optimize(
        lambda trial: bare([trial.suggest_float(f"x{i}", LOW, HIGH) for i in range(3)]), 18
    )
    assert_same_points(bare, 18, "optuna", algorithm, x0)


def test_optuna_hears_of_a_failure_as_infinity(monkeypatch):
    """Its Gaussian process clips infinity to the worst value, but would fit a huge number."""
    study = optuna.create_study(sampler=optuna.samplers.RandomSampler(seed=0))
    monkeypatch.setattr(optuna, "create_study", lambda **_: study)
    problem = from_function(lambda x: x[0] if x[0] > 0 else np.nan, [(-1, 1)])
    Solver(OPTIMIZERS.create("optuna"), Stop(budget=30)).solve(problem)
    told = [(trial.params["x0"], trial.value) for trial in study.trials[:30]]
    assert told == [(x, x if x > 0 else np.inf) for x, _ in told]
    assert min(told)[0] < 0


@pytest.mark.parametrize("algorithm", [GA, DE, PSO, NelderMead])
def test_pymoo(algorithm):
    bare, x0 = Recorded(), X0 if algorithm is NelderMead else None
    budget = 220 if x0 is None else 60
    problem = FunctionalProblem(3, bare, xl=LOW, xu=HIGH)
    method = algorithm() if x0 is None else algorithm(x0=x0)
    pymoo.optimize.minimize(problem, method, ("n_eval", budget), seed=SEED)
    assert_same_points(bare, budget, "pymoo", algorithm.__name__, x0)


def test_pymoo_with_x0_in_its_first_population():
    def sampling(problem, size, random_state, **_):
        population = GA().initialization.sampling(problem, size, random_state=random_state)
        population[0].X = X0
        return population

    bare = Recorded(lambda x: np.sum((x - X0) ** 2))  # so that x0 is sure to breed
    problem = FunctionalProblem(3, bare, xl=LOW, xu=HIGH)
    pymoo.optimize.minimize(problem, GA(sampling=sampling), ("n_eval", 200), seed=SEED)
    assert_same_points(bare, 200, "pymoo", "GA", X0)


@with_and_without_x0
@pytest.mark.parametrize("algorithm", ["jSO", "ARRDE"])
def test_minion(algorithm, x0):
    bare, guesses = Recorded(), None if x0 is None else [x0.tolist()]
    minionpy.Minimizer(
        lambda points: list(map(bare, points)), BOX, guesses, algorithm, maxevals=300, seed=SEED
    ).optimize()
    assert_same_points(bare, 300, "minion", algorithm, x0)


@pytest.mark.parametrize("method", OPTIMIZERS.settings("scipy")["method"].choices)
def test_scipy_ends_no_higher_than_alone(method):
    """Ours is rescaled and pays for its Hessians, so the paths differ."""

    def bowl(x):
        return (x - 0.3) @ hessian @ (x - 0.3) / 2

    hessian, bare = np.array([[4.0, 1, 0], [1, 2, 1], [0, 1, 3]]), Recorded(bowl)
    derivatives = {"jac": lambda x: hessian @ (x - 0.3), "hess": lambda _: hessian}
    if method == "trust-constr":
        del derivatives["hess"]
    alone = scipy.optimize.minimize(bare, X0, method=method, bounds=BOX, **derivatives)
    problem = from_function(bowl, BOX, gradient=derivatives["jac"], start=X0, optimum=0)
    stop = Stop(budget=400, gap=max(alone.fun, 1e-14))
    assert len(bare.points) <= stop.budget
    assert Solver(OPTIMIZERS.create("scipy", method=method), stop).solve(problem).stop == "gap"


@pytest.mark.parametrize("method", ["Nelder-Mead", "Powell", "L-BFGS-B", "TNC", "SLSQP"])
def test_scipy_with_a_tolerance_takes_the_same_path(method):
    slopes = None if method in ("Nelder-Mead", "Powell") else rosen_der
    alone = scipy.optimize.minimize(rosen, X0, method=method, jac=slopes, bounds=BOX, tol=1e-3)
    optimizer = OPTIMIZERS.create("scipy", method=method, tol=1e-3)
    problem = from_function(rosen, BOX, gradient=slopes, start=X0)
    outcome = Solver(optimizer, Stop(budget=4000)).solve(problem)
    assert outcome.values == alone.nfev
    assert outcome.best == pytest.approx(alone.fun, abs=1e-3)
