"""A run as a user of scipy expects to see it, in their own units and sign."""

import inspect
import reprlib
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from optlearn.base.errors import InputError
from optlearn.core.front import Front, StoredFront
from optlearn.core.objective import Objective
from optlearn.core.optimizer import Optimizer, needs_of
from optlearn.core.problem import Problem
from optlearn.core.run import Outcome
from optlearn.core.stop import EndOfRun

if TYPE_CHECKING:
    from scipy.optimize import OptimizeResult

_ACHIEVED = {"converged", "gap", "target", "gradient_norm", "finished"}
_LIMITS = {"budget", "seconds", "iterations", "patience"}


def scipy_result(outcome: Outcome, problem: Problem, optimizer: Optimizer) -> "OptimizeResult":
    from scipy.optimize import OptimizeResult

    sign, violation = -1.0 if problem.maximize else 1.0, outcome.notes.get("violation", 0.0)
    # A method that never ends by itself has not failed by reaching its limit.
    is_planned = outcome.stop in _LIMITS and not needs_of(optimizer).ends_by_itself
    success = not violation and (is_planned or outcome.stop in _ACHIEVED)
    variables = problem.space.variables
    result = OptimizeResult(
        x=outcome.point,
        fun=sign * outcome.best,
        fun_se=outcome.artifacts.get("front_errors", outcome.notes.get("best_se", 0.0)),
        success=success,
        status=int(not success),
        violation=violation,
        variables=variables.design(outcome.point) if variables else None,
        nfev=outcome.values,
        njev=outcome.gradients,
        nit=outcome.iterations,
        message=outcome.stop,
        cost=outcome.cost,
        trace=outcome.trace * [1.0, sign],
        **{name: outcome.notes[name] for name in ("method", "remark") if name in outcome.notes},
        **_fit_results(outcome),
        **_search_results(outcome, -1.0 if problem.trade_off else sign),
    )
    if problem.trade_off:
        result.update(_front_results(StoredFront.of(outcome.artifacts), problem))
        result.update(hypervolume=0.0 - outcome.best, trace=outcome.trace * [1.0, -1.0])
    return result


def _front_results(front: StoredFront, problem: Problem) -> dict[str, Any]:
    assert problem.trade_off
    return problem.trade_off.result(front.front_x, front.front_vectors, problem.space.variables)


def _fit_results(outcome: Outcome) -> dict[str, Any]:
    if (covariance := outcome.artifacts.get("covariance")) is None:
        return {}
    return {"stderr": np.sqrt(covariance.diagonal()), "covariance": covariance}


def _search_results(outcome: Outcome, sign: float) -> dict[str, Any]:
    """What an architecture search chose, and what it tried."""
    if "architecture" not in outcome.notes:
        return {}
    candidates = [
        entry | {"score": None if entry["score"] is None else sign * entry["score"]}
        for entry in outcome.artifacts.get("candidates", [])
    ]
    return {"architecture": outcome.notes["architecture"], "candidates": candidates}


def iteration_reporter(
    callback: Callable[..., Any], problem: Problem
) -> Callable[[Objective], None]:
    """Calls `callback(x)`, or `callback(intermediate_result)` if its parameter has that name.
    One that needs two arguments gets both, as from scipy's trust-constr."""
    if not callable(callback):
        raise InputError(f"the callback must be callable, not {reprlib.repr(callback)}")
    try:
        parameters = dict(inspect.signature(callback).parameters)
    except ValueError:  # built in, as `list.append` may be
        parameters = {}
    needed = sum(p.default is p.empty and p.kind < p.VAR_POSITIONAL for p in parameters.values())

    def report(objective: Objective) -> None:
        so_far = _so_far(objective, problem)
        try:
            if list(parameters) == ["intermediate_result"]:
                answer = callback(intermediate_result=so_far)
            else:
                answer = callback(so_far.x, so_far) if needed == 2 else callback(so_far.x)
        except StopIteration:
            answer = True
        if isinstance(answer, bool | np.bool_) and answer:
            raise EndOfRun("callback", objective.account)

    return report


def _so_far(objective: Objective, problem: Problem) -> "OptimizeResult":
    from scipy.optimize import OptimizeResult

    violation, value = objective.best.standing
    if not problem.is_constrained:
        violation, value = 0.0, objective.best.value
    x = problem.space.decode(objective.best.point.copy())
    result = OptimizeResult(
        x=x,
        fun=-value if problem.maximize else value,
        violation=violation,
        variables=problem.space.variables.design(x) if problem.space.variables else None,
        nfev=objective.account.values,
        njev=objective.account.gradients,
        nit=objective.account.iterations,
        cost=objective.cost,
    )
    if isinstance(objective.best, Front):
        result.update(_front_results(objective.best.stored(), problem))
    return result
