"""The arguments of `scipy.optimize.minimize`, as ours."""

import reprlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from optlearn.base.arrays import Array
from optlearn.base.errors import InputError, unknown
from optlearn.base.settings import name_key
from optlearn.core.registry import OPTIMIZERS
from optlearn.problems.function.bounds import read_walls

Constraint = tuple[Callable[..., Any], Array, Array]  # met where low <= function(x) <= high

_OURS = {"maxiter": "iterations", "maxfev": "budget", "maxfun": "budget"}
# Our own methods go on to full precision, which meets any of these.
_TOLERANCES = {"xtol", "ftol", "gtol", "xatol", "fatol"}


def take_optimizer(named: dict[str, Any]) -> Any:
    """From `method` or `optimizer`, `tol` and `options`, whose limits are put into `named`."""
    method, optimizer = named.pop("method", None), named.pop("optimizer", None)
    tol, options = named.pop("tol", None), dict(named.pop("options", None) or {})
    if method is not None and optimizer is not None:
        raise InputError("'method' is scipy's word for 'optimizer': give one of them")
    for option in options.keys() & _OURS.keys():
        if (limit := options.pop(option)) is not None:
            named.setdefault(_OURS[option], limit)
    if options.pop("disp", False):
        named.setdefault("progress", True)
    optimizer = optimizer if method is None else method
    if isinstance(optimizer, str) and (scipys := _scipys_name(optimizer, method is not None)):
        return {"name": "scipy", "method": scipys, "tol": tol, "options": options}
    settings = {name: value for name, value in options.items() if name not in _TOLERANCES}
    if settings and not isinstance(optimizer, str | Mapping):
        raise InputError(
            f"the option '{next(iter(settings))}' needs a named 'method' that takes it"
        )
    if not settings:
        return optimizer
    return ({"name": optimizer} if isinstance(optimizer, str) else dict(optimizer)) | settings


def _scipys_name(name: str, is_method: bool) -> str | None:
    """Ours come first, except for scipy's own spelling: method="BFGS"."""
    is_ours = name in OPTIMIZERS
    if is_ours and not (is_method and name == "BFGS" and OPTIMIZERS.is_built_in(name)):
        return None
    from optlearn.optimizers.gradient.scipy_method import METHODS

    found = next((each for each in METHODS if name_key(each) == name_key(name)), None)
    if found is None:
        raise InputError(unknown("optimizer", name, [*OPTIMIZERS, *METHODS]))
    return found


def translated(
    function: Callable[..., Any],
    x0: Any = None,
    args: Any = (),
    jac: Any = None,
    hess: Any = None,
    hessp: Any = None,
    bounds: Any = None,
    constraints: Any = (),
    **ours: Any,
) -> dict[str, Any]:
    """As the arguments of `from_function`. No method here needs `hess` or `hessp`."""
    x0 = ours.pop("start", None) if x0 is None else x0
    args = args if isinstance(args, tuple) else (args,)
    if bounds is None and (x0 is None or isinstance(x0, Mapping)):
        raise InputError("give 'bounds', a starting point 'x0' of numbers, or both")
    if isinstance(bounds, Mapping) and args:
        raise InputError("with named variables, bind further arguments with functools.partial")
    if not isinstance(bounds, Mapping) and x0 is not None:
        bounds = [(None, None)] * np.size(x0) if bounds is None else bounds
        bounds = _pairs_of_a_fit(bounds, np.size(x0)) if ours.get("residuals") else bounds
        walls = read_walls(bounds, x0)
        if walls.shape[1] == 1:  # one pair stands for every variable
            walls = walls.repeat(np.size(x0), axis=1)
        bounds = walls.T
        if np.shape(x0) == walls[0].shape and np.asarray(x0).dtype.kind in "iuf":
            x0 = np.clip(x0, *walls)  # as scipy does
    if callable(jac) or jac is True:  # a word, such as '3-point', asks for differences
        ours["gradient"] = jac if jac is True else _bound(jac, args)
    given = constraints if isinstance(constraints, list | tuple) else [constraints]
    for role, rows in _by_role([_constraint(each) for each in given if each is not None]):
        if ours.get(role) or ours.get("batch"):
            raise InputError(f"give scipy's 'constraints' without '{role}' and 'batch'")
        ours[role] = rows
    return {"function": _bound(function, args), "bounds": bounds, "start": x0, **ours}


def _pairs_of_a_fit(bounds: Any, size: int) -> Any:
    """`least_squares` and `curve_fit` take (lows, highs), where `minimize` takes pairs."""
    if not isinstance(bounds, tuple | list) or len(bounds) != 2:
        return bounds
    if isinstance(bounds, list) and all(isinstance(each, tuple) for each in bounds):
        return bounds
    try:
        walls = np.array([np.broadcast_to(side, size) for side in bounds], dtype=float)
    except (TypeError, ValueError):
        return bounds
    if not (walls[0] < walls[1]).all():
        return bounds
    if size == 2 and (walls[:, 0] < walls[:, 1]).all() and (walls != walls.T).any():
        raise InputError(
            "these bounds may be (lows, highs) or a pair for each parameter: write "
            "Bounds(lows, highs), or a list of (low, high) tuples"
        )
    return walls.T


def _bound(function: Callable[..., Any], args: Sequence[Any]) -> Callable[..., Any]:
    return partial(_call_with, function, tuple(args)) if len(args) else function


def _call_with(function: Callable[..., Any], args: tuple[Any, ...], x: Array) -> Any:
    return function(x, *args)


def _constraint(given: Any) -> Constraint:
    if isinstance(given, Mapping) and callable(given.get("fun")):
        if (kind := str(given.get("type")).lower()) in ("eq", "ineq"):
            high = np.zeros(1) if kind == "eq" else np.full(1, np.inf)
            return _bound(given["fun"], given.get("args", ())), np.zeros(1), high
    elif hasattr(given, "lb") and (hasattr(given, "A") or hasattr(given, "fun")):
        function = partial(_times, given.A) if hasattr(given, "A") else given.fun
        low, high = np.broadcast_arrays(*np.atleast_1d(given.lb, given.ub))
        return function, low.astype(float), high.astype(float)
    raise InputError(
        "a constraint is {'type': 'eq' or 'ineq', 'fun': ...}, a LinearConstraint or a "
        f"NonlinearConstraint, not {reprlib.repr(given)}"
    )


def _times(matrix: Any, x: Array) -> Array:
    return matrix @ x


def _by_role(constraints: list[Constraint]) -> Iterator[tuple[str, Callable[..., Array]]]:
    if some := [each for each in constraints if (each[1] != each[2]).any()]:
        yield "inequalities", partial(_excesses, some, False)
    if some := [each for each in constraints if (each[1] == each[2]).any()]:
        yield "equalities", partial(_excesses, some, True)


def _excesses(
    constraints: list[Constraint], of_equalities: bool, /, *x: Array, **design: Any
) -> Array:
    """Ours are met at 0 or below, and scipy's dicts at 0 or above."""
    columns = []
    for function, *limits in constraints:
        found = np.ravel(function(*map(np.copy, x), **design))
        if found.dtype == bool:
            raise InputError("a constraint must return numbers, not true or false")
        values, low, high = np.broadcast_arrays(found, *limits)
        if of_equalities:
            columns.append((values - low)[low == high])
        else:
            columns.append((low - values)[(low != high) & np.isfinite(low)])
            columns.append((values - high)[(low != high) & np.isfinite(high)])
    return np.concatenate(columns)
