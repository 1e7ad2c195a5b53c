"""The two forms of the call, and the run that both end in."""

import inspect
import reprlib
import warnings
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, Literal

from optlearn.base.errors import InputError
from optlearn.base.seeds import Instance
from optlearn.base.settings import Setting, Whole, check_settings, settings_of
from optlearn.core.optimizer import DEFAULT, Optimizer, needs_of, without_gradient
from optlearn.core.outline import Outline
from optlearn.core.problem import Problem
from optlearn.core.registry import OPTIMIZERS
from optlearn.core.run import GradientCost, Solver
from optlearn.core.stop import Stop
from optlearn.problems.function.problem import from_function
from optlearn.tasks.minimize import scipy_arguments
from optlearn.tasks.minimize.progress import pause_after_interrupt, progress_bar
from optlearn.tasks.minimize.result import iteration_reporter, scipy_result

if TYPE_CHECKING:
    from scipy.optimize import OptimizeResult

_SCIPYS = ("x0", "args", "method", "jac", "hess", "hessp", "bounds", "constraints", "tol")
_IN_SCIPYS_ORDER = (*_SCIPYS, "callback", "options")


def minimize(*given: Any, **named: Any) -> "OptimizeResult":
    """Minimise a function, as `scipy.optimize.minimize` does, or a `Problem`.

        minimize(f, bounds=[(-5, 5)] * 10)
        minimize(f, x0, args=(a,), jac=g, bounds=B, constraints=[...], seconds=10)
        minimize(f, x0, method="Nelder-Mead", tol=1e-9, options={"maxiter": 500})
        minimize(residuals, x0, residuals=True)
        minimize(problem, "jso", budget=2000)

    Without a `method`, which may also be called `optimizer`, it is `portfolio`. Without a limit,
    that ends when search has stopped paying. The limits are those of an experiment: `budget`,
    `seconds`, `target`, ... A function also takes the keywords of `from_function`.

    `constraints` are scipy's dicts, `LinearConstraint` or `NonlinearConstraint`. `callback` is
    called after each iteration, and ends the run by raising `StopIteration`. In a terminal or a
    notebook, a progress bar appears after two seconds; `progress` turns it on or off anywhere.

    Beside scipy's `x`, `fun`, `success`, `status`, `nfev`, `njev`, `nit` and `message` (why the run
    ended), the result has `violation`, `variables`, `cost`, and a `trace` with rows of (cost, best
    value so far). `method` says what the default used. Under noise `fun` is a mean of fresh draws,
    and `fun_se` its standard error, which is otherwise 0. A fit adds `stderr` and `covariance`, and
    an architecture search `architecture` and `candidates`. With `objectives`, `x` and `fun` have a
    row for each point of the front, `front` is both as a DataFrame, `knee` is the most balanced
    row, and `hypervolume` is the front's score.
    """
    first, *rest = given or [named.pop("fun", None) or named.pop("problem", None)]
    is_problem = isinstance(first, Problem)
    if not (is_problem or callable(first)):
        raise InputError(f"give a function or a Problem to minimise, not {reprlib.repr(first)}")
    order = ("optimizer",) if is_problem or isinstance([*rest, 0][0], str) else _IN_SCIPYS_ORDER
    if len(rest) > len(order) or named.keys() & order[: len(rest)]:
        raise InputError(f"an argument is given twice, or out of the order {', '.join(order)}")
    named |= zip(order, rest, strict=False)
    optimizer = scipy_arguments.take_optimizer(named)
    problem = first if is_problem else _problem(first, named)
    # A script that loops over named optimizers must not fill its table with interrupted runs.
    survives_interrupt = not is_problem or optimizer is None
    return _run(problem, _optimizer(optimizer or DEFAULT), survives_interrupt, **named)


def _problem(function: Callable[..., Any], named: dict[str, Any]) -> Problem:
    """It takes its own arguments out of `named`."""
    own = named.keys() & {*inspect.signature(from_function).parameters, *_SCIPYS}
    return from_function(**scipy_arguments.translated(function, **{k: named.pop(k) for k in own}))


def _optimizer(given: Any) -> Optimizer:
    if hasattr(given, "minimize"):
        return given() if isinstance(given, type) else given
    settings = dict(given) if isinstance(given, Mapping) else {"name": given}
    if "name" not in settings:
        raise InputError("an optimizer is a name, or a mapping with its 'name' and settings")
    return OPTIMIZERS.create(settings.pop("name"), **settings)


def _run(
    problem: Problem,
    optimizer: Optimizer,
    survives_interrupt: bool,
    /,
    *,
    seed: int = 0,
    gradient_cost: float | Literal["dim"] = 1,
    x0: Any = None,
    callback: Callable[..., Any] | None = None,
    progress: bool | None = None,
    **limits: float | None,
) -> "OptimizeResult":
    stop, needs = Stop(**check_settings(settings_of(Stop), limits, "stop")), needs_of(optimizer)
    if stop.kill_after:
        raise InputError("minimize runs in your process, and kills nothing: use 'seconds'")
    seed = Setting("seed", Whole).check(seed)
    problem = problem if x0 is None else problem.started_at(x0)
    solver = Solver(
        optimizer,
        needs.limits(stop, problem.costly),
        Setting("gradient_cost", GradientCost).check(gradient_cost),
        seed,
        Instance(seed),
        on_iteration=None if callback is None else iteration_reporter(callback, problem),
        around=progress_bar(problem, Setting("progress", bool | None).check(progress)),
        survives_interrupt=survives_interrupt,
    )
    if needs.misses_gradient(Outline.of(problem)):
        warnings.warn(without_gradient("This optimizer", "the problem"), stacklevel=3)
    for notice in problem.notices:
        warnings.warn(notice, stacklevel=3)
    outcome = solver.solve(problem)
    if outcome.stop == "interrupted":
        pause_after_interrupt()
    if remark := outcome.notes.get("remark"):
        warnings.warn(str(remark), stacklevel=3)
    return scipy_result(outcome, problem, optimizer)
