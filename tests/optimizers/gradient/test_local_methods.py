import numpy as np
import pytest
import scipy.optimize
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import rosen, rosen_der

from optlearn.base.errors import InputError
from optlearn.core.registry import OPTIMIZERS
from optlearn.core.run import Solver
from optlearn.core.stop import Stop
from optlearn.optimizers.gradient.line_search import MOST_TRIALS
from optlearn.optimizers.gradient.scipy_function import Mirror
from optlearn.problems.function.problem import from_function

RULES = ["increment", "first_order", "quadratic", "constant"]
SEARCHES = [{"line_search": "backtracking"}, *({"initial_step": rule} for rule in RULES)]
QUASI_NEWTON = [(name, search) for name in ("bfgs", "lbfgs") for search in SEARCHES]
FAST = [*QUASI_NEWTON, ("auto", {}), ("trust_region", {})]
OURS = [*FAST, *(("steepest_descent", search) for search in SEARCHES)]
SCIPY = [("scipy", {"method": m}) for m in OPTIMIZERS.settings("scipy")["method"].choices]
OTHERS = [("adam", {"learning_rate": 0.05}), ("lbfgs", {"line_search": "fixed", "step": 0.1})]


def label(name, settings):
    return OPTIMIZERS.label(OPTIMIZERS.spec(name, settings))


def each(methods):
    return pytest.mark.parametrize("method", methods, ids=[label(*m) for m in methods])


def solve(method, problem, start=None, **stop):
    if start is not None:
        first, draw = [np.array(start, dtype=float)], problem.space.draw_start
        problem.space.draw_start = lambda rng: first.pop() if first else draw(rng)
    optimizer = OPTIMIZERS.create(method[0], **method[1])
    return Solver(optimizer, Stop(**{"budget": 4000, **stop})).solve(problem)


def least_squares(matrix, target, bounds, seen=None):
    def value(x):
        if seen is not None:
            seen.append(x)
        return 0.5 * np.sum((matrix @ x - target) ** 2)

    return from_function(value, bounds, gradient=lambda x: matrix.T @ (matrix @ x - target))


def bowl(dim=3, seen=None):
    return least_squares(np.diag(np.arange(1.0, dim + 1)), np.ones(dim), [(-5, 5)] * dim, seen)


@each(FAST)
def test_rosenbrock_is_solved(method):
    """Rounding steers the path, so only the end and the usual cost are certain. Over 100 starts
    each method converged, at a median cost of 96 to 270 and at worst 2,182."""
    problem = from_function(rosen, [(-5, 5)] * 2, gradient=rosen_der)
    starts = np.random.default_rng(0).normal([-1.2, 1], 0.3, (7, 2))
    outcomes = [solve(method, problem, x, gradient_norm=1e-7, budget=50_000) for x in starts]
    assert {outcome.stop for outcome in outcomes} == {"gradient_norm"}
    # The Hessian's least eigenvalue is 0.4, so this gradient is within 2.5e-7 of the minimum.
    np.testing.assert_allclose([outcome.point for outcome in outcomes], 1, atol=1e-6)
    assert np.median([outcome.cost for outcome in outcomes]) < 600


@each(OURS + SCIPY + OTHERS)
def test_a_minimum_on_the_walls_matches_bounded_least_squares(method):
    # The coordinates are coupled, so clipping the free minimum gives the wrong answer.
    matrix, target = np.array([[2, 1, 0], [1, 2, 1], [0, 0.5, 1]]), np.array([6, 0, -1])
    exact = scipy.optimize.lsq_linear(matrix, target, (-1, 1), method="bvls")
    assert 0 < np.count_nonzero(exact.active_mask) < 3
    outcome = solve(method, least_squares(matrix, target, [(-1, 1)] * 3), [0.5, 0.2, -0.3])
    assert outcome.best == pytest.approx(exact.cost, abs=2e-3 if method in SCIPY else 1e-8)


@given(st.integers(0, 10_000), st.sampled_from(FAST))
def test_any_active_set_is_found(seed, method):
    rng = np.random.default_rng(seed)
    matrix, target = rng.normal(size=(12, 8)), 6 * rng.normal(size=12)
    exact = scipy.optimize.lsq_linear(matrix, target, (-1, 1), method="bvls")
    outcome = solve(method, least_squares(matrix, target, [(-1, 1)] * 8), budget=1000)
    assert outcome.best == pytest.approx(exact.cost, rel=1e-9)


@each(OURS)
def test_values_near_1e30_come_down(method):
    weights = np.array([1.0, 2.0, 3.0])
    problem = from_function(
        lambda x: (weights @ x**2) ** 7 + x @ x,
        [(-100, 100)] * 3,
        gradient=lambda x: 14 * (weights @ x**2) ** 6 * weights * x + 2 * x,
    )
    assert problem.value([90, -70, 50]) > 1e30
    assert solve(method, problem, [90, -70, 50], gradient_norm=1e-6).best < 1e-10


@each(OURS)
def test_a_kink_gives_the_best_point_and_an_honest_reason(method):
    seen = []
    problem = from_function(
        lambda x: seen.append(abs(x[0])) or seen[-1], [(-5, 5)], gradient=np.sign
    )
    outcome = solve(method, problem, [1.1], budget=300, gradient_norm=1e-4)
    assert outcome.best == min(seen) < 1e-6
    assert outcome.stop in ({"gradient_norm"} if outcome.best == 0 else {"stalled", "budget"})


@each(OURS)
def test_a_wrong_gradient_stalls_at_once(method):
    outcome = solve(method, from_function(lambda x: x @ x, [(-5, 5)] * 2, gradient=lambda x: -x))
    assert (outcome.stop, outcome.iterations) == ("stalled", 0)
    assert outcome.values <= 2 * MOST_TRIALS  # one search, and a look at where it failed


@each(OURS + SCIPY + OTHERS)
@pytest.mark.parametrize("start", [[-3, 1], [4, 4]], ids=["from_nan", "towards_nan"])
def test_nan_on_half_the_box_is_survived(method, start):
    problem = from_function(
        lambda x: np.sum((x - 0.5) ** 2) if x[0] > 0 else np.nan,
        [(-5, 5)] * 2,
        gradient=lambda x: 2 * (x - 0.5) if x[0] > 0 else x * np.nan,
    )
    assert solve(method, problem, start, budget=600).best < 1e-3


@each([("bfgs", {}), ("lbfgs", {"line_search": "backtracking"}), ("trust_region", {})])
def test_a_problem_without_a_gradient_is_differenced(method):
    outcome = solve(method, from_function(rosen, [(-5, 5)] * 2), [-1.2, 1], budget=1000)
    assert outcome.best < 1e-10
    assert outcome.gradients == 0


@each([("bfgs", {}), ("lbfgs", {}), ("trust_region", {})])
@pytest.mark.parametrize("dim", [2, 3])
@pytest.mark.parametrize(
    "function",
    [lambda x: np.float32(rosen(x)), lambda x: rosen(x.astype(np.float32))],
    ids=["rounded", "computed"],
)
def test_a_minimum_in_float32_is_converged(method, dim, function):
    outcome = solve(method, from_function(function, [(-2, 2)] * dim), [-0.7] * dim)
    assert outcome.stop == "converged"
    assert outcome.point == pytest.approx(1, abs=1e-3)


def test_a_kink_in_float32_is_not_converged():
    def ridge(x):
        return np.float32(100 * abs(x[1] - x[0] ** 2) + (1 - x[0]) ** 2)

    outcome = solve(("lbfgs", {}), from_function(ridge, [(-2, 2)] * 2), [-1.2, 1])
    assert outcome.stop != "converged" or outcome.best < 1e-6


def test_wolfe_evaluates_no_point_twice():
    seen = []
    outcome = solve(("bfgs", {}), bowl(seen=seen), gradient_norm=1e-6)
    assert len({x.tobytes() for x in seen}) == outcome.values == outcome.gradients


def test_backtracking_pays_for_one_gradient_an_iteration():
    outcome = solve(("steepest_descent", {"line_search": "backtracking"}), bowl(), iterations=9)
    assert outcome.values > outcome.gradients == 10


def test_a_fixed_step_follows_the_closed_form():
    method = "steepest_descent", {"line_search": "fixed", "step": 0.1}
    outcome, scales = solve(method, bowl(), [0, 0, 0], iterations=7), np.arange(1, 4)
    assert outcome.point == pytest.approx((1 - (1 - 0.1 * scales**2) ** 7) / scales)


def test_adam_takes_the_published_steps():
    # From x = 1 on x^2 / 2 the gradients are 1 and 0.9; Algorithm 1 of the paper, by hand.
    mean, square = (0.09 + 0.09) / 0.19, (0.000999 + 0.00081) / 0.001999
    problem = least_squares(np.eye(1), np.zeros(1), [(-5, 5)])
    outcome = solve(("adam", {"learning_rate": 0.1}), problem, [1], iterations=3)
    assert outcome.point == pytest.approx([0.9 - 0.1 * mean / square**0.5], abs=1e-8)


def test_the_first_trust_region_step_has_the_given_radius():
    outcome = solve(("trust_region", {"radius": 0.25}), bowl(), [4, 4, 4], iterations=1)
    assert np.linalg.norm(outcome.point - 4) == pytest.approx(0.25)


@pytest.mark.parametrize("name", ["lbfgs", "trust_region", "scipy"])
def test_restarts_spend_the_budget_and_leave_a_local_minimum(name):
    def tilted_wells():
        return from_function(
            lambda x: (x[0] ** 2 - 9) ** 2 + x[0],
            [(-5, 5)],
            gradient=lambda x: 4 * x**3 - 36 * x + 1,
        )

    assert solve((name, {}), tilted_wells(), [3]).point[0] > 0
    outcome = solve((name, {"restarts": True}), tilted_wells(), [3], budget=301, gradient_norm=1e-3)
    assert (outcome.stop, outcome.cost) == ("budget", 300)
    assert outcome.point[0] < 0


def test_restarts_need_a_budget():
    with pytest.raises(InputError, match="budget"):
        solve(("bfgs", {"restarts": True}), bowl(), budget=None, iterations=5)


@each([("bfgs", {}), ("trust_region", {}), ("scipy", {"method": "bfgs"})])
def test_a_dense_method_refuses_100_000_parameters(method):
    with pytest.raises(InputError, match="lbfgs"):
        solve(method, from_function(np.sum, [(0, 1)] * 100_000, gradient=np.ones_like))


@pytest.mark.parametrize(("dim", "name"), [(500, "bfgs"), (501, "lbfgs")])
def test_auto_switches_above_500_parameters(dim, name):
    problem = from_function(rosen, [(-2, 2)] * dim, gradient=rosen_der)
    chosen = solve((name, {"initial_step": "increment"}), problem, iterations=4)
    assert solve(("auto", {}), problem, iterations=4).best == chosen.best


def test_scipys_hessians_are_charged():
    seen = []
    outcome = solve(("scipy", {"method": "TRUST-EXACT"}), bowl(10, seen), iterations=2)
    assert outcome.gradients == len(seen) > 20


@given(st.floats(-40, 40))
def test_the_mirror_is_smooth_and_covers_the_box(z):
    mirror, z = Mirror(np.array([-1.0]), np.array([3.0]), np.array([0.04])), np.array([z])
    point, slope = mirror.point(z)
    assert -1 - 1e-12 <= point <= 3 + 1e-12
    rise = mirror.point(z + 1e-7)[0] - mirror.point(z - 1e-7)[0]
    assert slope == pytest.approx(rise / 2e-7, abs=1e-5)
    for inside in (point, np.array([2.99]), np.array([-1.0])):
        assert mirror.point(mirror.locate(inside))[0] == pytest.approx(inside)


@pytest.mark.parametrize(
    ("name", "settings", "expected"),
    [
        ("steepest_descent", {"line_search": "backtracking"}, "SD(B(I))"),
        ("bfgs", {"line_search": "wolfe", "initial_step": "quadratic"}, "BFGS(W(Q))"),
        ("L-BFGS", {"initial_step": "first_order"}, "L-BFGS(W(F))"),
        ("steepest_descent", {"line_search": "fixed", "step": 0.1}, "SD(step=0.1)"),
        ("scipy", {"method": "nelder-mead"}, "scipy(method=Nelder-Mead)"),
    ],
)
def test_labels(name, settings, expected):
    assert label(name, settings) == expected
