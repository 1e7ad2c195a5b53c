"""`minimize`, as scipy's users type it."""

import threading

import numpy as np
import pytest
import scipy.optimize
import scipy.sparse
from scipy.optimize import Bounds, LinearConstraint, NonlinearConstraint, rosen, rosen_der

import optlearn
from optlearn import InputError, minimize
from optlearn.base import clock
from optlearn.problems.costly.evaluator import Reply
from optlearn.problems.function.caller import FunctionCaller

BOX = [(-2, 3)] * 2


def bowl(x, centre=1.0):
    return float(((x - centre) ** 2).sum())


@pytest.mark.parametrize(
    ("given", "named"),
    [
        ((rosen,), {"bounds": BOX}),
        ((rosen, [-1.2, 1]), {}),
        ((), {"fun": rosen, "x0": np.array([0, 0]), "jac": rosen_der, "hess": None}),
        ((lambda x: (rosen(x), rosen_der(x)), [0, 0]), {"jac": True, "method": "L-BFGS-B"}),
        ((rosen, [0, 0], (), "nelder-mead"), {"tol": 1e-9, "options": {"maxiter": 500}}),
        ((rosen, [0, 0]), {"method": "Nelder-Mead", "options": {"xatol": 1e-9, "adaptive": True}}),
        ((rosen, [0, 0]), {"method": "BFGS", "jac": "3-point", "options": {"gtol": 1e-7}}),
        ((rosen, [9, -9]), {"bounds": Bounds(0, 2), "method": "lbfgs", "tol": 1e-9}),
        ((bowl, 5.0), {"args": 1.0, "bounds": [(0, None)]}),
        ((bowl, [0, 0]), {"bounds": [(0, 2)], "method": "TNC"}),
        ((lambda x: bowl(x.round(5)), [0, 0]), {"method": "CG", "options": {"eps": 1e-4}}),
        ((bowl, [0, 0], (1.0,)), {"jac": lambda x, centre: 2 * (x - centre)}),
        ((bowl, "de"), {"bounds": BOX, "options": {"population": 10, "maxfev": 1500}}),
    ],
)
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_scipy_s_calls_find_the_minimum(given, named):
    result = minimize(*given, **named)
    assert result.x == pytest.approx(1, abs=1e-3)
    assert (result.success, result.status) == (True, 0)


@pytest.mark.parametrize(
    "constraints",
    [
        {"type": "ineq", "fun": lambda x, most: most - x.sum(), "args": (1,)},
        [{"type": "eq", "fun": lambda x: x[0] - 2 * x[1]}, {"type": "ineq", "fun": np.negative}],
        LinearConstraint([[1, 1], [1, -1]], [-np.inf, 0.5], [1, 0.5]),
        LinearConstraint(scipy.sparse.csr_array([[1.0, 2.0]]), 4, 5),
        (NonlinearConstraint(lambda x: x @ x, 3, 4),),
    ],
)
@pytest.mark.parametrize("method", [None, "SLSQP"])
def test_constraints_have_scipy_s_signs(constraints, method):
    terms = {"x0": [0.3, 0.1], "bounds": BOX, "constraints": constraints}
    expected = scipy.optimize.minimize(bowl, **terms, method="SLSQP", tol=1e-12)
    result = minimize(bowl, **terms, method=method, budget=600)
    assert (result.fun, result.violation) == (pytest.approx(expected.fun, abs=2e-3), 0)


def test_a_misspelt_option_is_named_and_trust_constr_s_callback_gets_the_state():
    with pytest.warns(scipy.optimize.OptimizeWarning, match="gtoll"):
        minimize(bowl, [0, 0], method="CG", options={"gtoll": 1})
    seen = []
    minimize(bowl, [0, 0], method="trust-constr", callback=lambda x, s: seen.append((x, s)))
    assert {state.fun - bowl(x) for x, state in seen} == {0}


def test_scipy_s_own_limit_and_tolerance_give_scipy_s_result():
    terms = {"method": "Nelder-Mead", "tol": 1e-3}
    assert (
        minimize(rosen, [0, 0], **terms).fun == scipy.optimize.minimize(rosen, [0, 0], **terms).fun
    )
    result = minimize(rosen, [0, 0], method="Nelder-Mead", options={"maxiter": 7})
    assert (result.nit, result.success) == (7, False)


def test_named_variables_and_the_keywords_of_from_function():
    bounds = {"width": (0, 1), "ribs": {"low": 2, "high": 12, "type": "integer"}}
    result = minimize(
        lambda width, ribs: -((width - 0.3) ** 2) - abs(ribs - 5),
        bounds=bounds,
        maximize=True,
        budget=200,
    )
    assert result.variables == {"width": pytest.approx(0.3, abs=1e-2), "ribs": 5}
    assert result.method.endswith(".")


def test_a_problem_is_called_as_before_or_with_the_default():
    problem = optlearn.from_function(bowl, BOX)
    forms = (
        minimize(problem, "de", x0=[0, 0], budget=50),
        minimize(problem=problem, method="de", x0=[0, 0], budget=50),
    )
    assert forms[0].fun == forms[1].fun
    assert minimize(problem, budget=100).fun == minimize(problem, "portfolio", budget=100).fun


@pytest.mark.parametrize("sign", [1, -1])
def test_a_target_ends_the_run_at_the_first_value_that_meets_it(sign):
    seen = []

    def f(x):
        seen.append(bowl(x))
        return sign * seen[-1]

    result = minimize(f, [3, 3], bounds=BOX, method="Powell", maximize=sign < 0, target=sign * 0.1)
    assert (result.message, result.success) == ("target", True)
    assert [value <= 0.1 for value in seen].index(True) == len(seen) - 2  # and then the repeat


@pytest.mark.parametrize("name", ["jso", "lsrtde", "untangle", "epsilon_de", "portfolio"])
def test_seconds_alone_suit_a_method_that_schedules_by_the_budget(name, monkeypatch):
    now = [0.0]
    monkeypatch.setattr(clock, "now", lambda: now[0])

    def slow(x):
        now[0] += 1
        return bowl(x)

    result = minimize(slow, bounds=BOX, method=name, seconds=2000)
    assert result.nfev <= 2002
    assert result.fun < 1e-4


def test_the_default_asks_for_a_budget_before_it_pays_for_a_call(tmp_path):
    calls = []
    with pytest.raises(InputError, match="budget"):
        minimize(calls.append, bounds=BOX, journal=tmp_path / "calls")
    assert not calls


@pytest.mark.parametrize("named", [{}, {"method": "de"}, {"method": "random", "seconds": 600}])
def test_an_interrupt_gives_the_best_so_far(capsys, named):
    seen = []

    def f(x):
        if len(seen) == 7:
            raise KeyboardInterrupt
        seen.append(rosen(x))
        return seen[-1]

    result = minimize(f, bounds=BOX, **named)
    assert (result.message, result.success) == ("interrupted", False)
    assert result.fun == rosen(result.x) == min(seen)
    assert "best so far" in capsys.readouterr().err


def test_an_interrupt_keeps_the_parallel_calls_that_have_ended(monkeypatch):
    seen, lock = [], threading.Lock()

    def call(self, design, seed, timeout):
        with lock:
            if len(seen) == 7:
                raise KeyboardInterrupt
            seen.append(bowl(np.array([*design.values()])))
            return Reply("ok", {"value": seen[-1]}, 0.0)

    monkeypatch.setattr(FunctionCaller, "prepare", lambda *_: None)
    monkeypatch.setattr(FunctionCaller, "call", call)
    result = minimize(bowl, bounds=BOX, method="de", parallel=2, budget=100)
    assert (result.message, result.nfev >= 5) == ("interrupted", True)
    assert result.fun == bowl(result.x) <= sorted(seen)[2]  # two may have been in flight


@pytest.mark.parametrize("progress", [None, True])
def test_a_bar_is_for_a_terminal_or_on_request(capsys, progress):
    minimize(bowl, bounds=BOX, budget=30, progress=progress)
    assert ("/30" in capsys.readouterr().err) == bool(progress)


def test_a_journal_knows_the_arguments_and_the_constraints(tmp_path):
    def solve(centre, least):
        constraint = {"type": "ineq", "fun": lambda x: x[0] - least}
        terms = {"bounds": BOX, "journal": tmp_path / "calls", "budget": 20, "method": "random"}
        return minimize(bowl, args=(centre,), constraints=constraint, **terms)

    solve(1.0, -1)
    for terms in [(0.0, -1), (0.0, 2)]:
        with pytest.warns(UserWarning, match="set aside"):
            result = solve(*terms)
        assert (result.fun, result.x[0] >= terms[1]) == (bowl(result.x, 0.0), True)


@pytest.mark.parametrize(
    ("given", "named", "cause"),
    [
        ((bowl,), {}, "give 'bounds'"),
        ((3,), {}, "a function or a Problem"),
        ((bowl, [0]), {"x0": [0]}, "given twice"),
        ((bowl, [0]), {"method": "de", "optimizer": "de"}, "one of them"),
        ((bowl, [0]), {"method": "Nelder-Meed"}, "Did you mean"),
        ((bowl, [0]), {"constraints": {"type": "<=", "fun": bowl}}, "a constraint is"),
        ((bowl, [0]), {"constraints": {"type": "ineq", "fun": lambda x: x > 0}}, "true or false"),
        ((bowl, [0]), {"options": {"population": 5}}, "needs a named 'method'"),
        ((bowl, [0]), {"budgett": 5}, "Did you mean 'budget'"),
    ],
)
def test_a_wrong_call_is_told_why(given, named, cause):
    with pytest.raises(InputError, match=cause):
        minimize(*given, **named)


def test_an_experiment_without_optimizers_gets_the_default(lab, no_workers):
    lab.config.write_text("plugins: [toy_plugin.py]\nproblems: [sphere]")
    assert lab.run().exit_code == 0
    [run] = lab.runs().itertuples()
    assert (run.optimizer.lower(), run.stop, run.best < 1e-10) == ("portfolio", "converged", True)
    assert "give a 'budget'" in lab.run("problems=costly_sphere").output
