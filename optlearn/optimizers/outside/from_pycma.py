"""Hansen's own CMA-ES, from the package cma."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

import numpy as np

from optlearn.base.arrays import Array
from optlearn.base.settings import Positive
from optlearn.core.variables import Variables
from optlearn.optimizers.outside.driver import OutsideOptimizer, Search

_RESTARTS = 9  # the most that pycma's manual advises, as each doubles the population
# It would otherwise print, write files, and take orders from a file in the current folder.
_QUIET = {"verbose": -9, "verb_disp": 0, "verb_log": 0, "signals_filename": ""}


@dataclass(frozen=True)
class Pycma(OutsideOptimizer):
    """CMA-ES from pycma: plain, with IPOP or BIPOP restarts, or with a quadratic model (lq).

    `sigma` is the first step size, as a part of the box's width.
    """

    algorithm: str = "CMA-ES"
    sigma: Positive = 0.2

    library = "pycma"
    libraries: ClassVar = {"cma": "pip install cma"}
    reserved_options = ("seed", "bounds", "maxfevals")

    def __post_init__(self) -> None:
        if (short := self.algorithm.upper()) in ("CMA", "IPOP", "BIPOP", "LQ"):
            full = "CMA-ES" if short == "CMA" else f"{short}-CMA-ES"
            object.__setattr__(self, "algorithm", full)
        super().__post_init__()

    def algorithms(self) -> Collection[str]:
        return ("CMA-ES", "IPOP-CMA-ES", "BIPOP-CMA-ES", "lq-CMA-ES")

    def check_options(self) -> None:
        import cma

        self.refuse_options_outside(cma.CMAOptions.defaults())

    def run(self, search: Search) -> None:
        import cma

        widths = search.high - search.low
        sigma = self.sigma * widths.max()
        box: dict[str, Any] = {"bounds": [search.low, search.high]}
        if widths.min() < widths.max():
            box["CMA_stds"] = widths / widths.max()
        if len(widths) == 1:
            box["maxstd_boundrange"] = np.inf  # pycma fails when it caps a lone variable's step
        callbacks = []
        if variables := search.variables:
            # pycma rounds the coordinate, which on a log scale is not the integer.
            is_whole = variables.is_discrete & ~variables.is_log
            box["integer_variables"] = np.flatnonzero(is_whole).tolist()
            if (variables.is_discrete & variables.is_log).any():
                callbacks.append(partial(_keep_log_integers_moving, variables))
        options = _QUIET | box | {"seed": search.seed} | self.given
        unused_start, rng = [search.start.copy()], np.random.default_rng(search.seed)

        def start() -> Array:
            return unused_start.pop() if unused_start else rng.uniform(search.low, search.high)

        def value(point: Array) -> float:
            return search.values(point).item()

        if search.x0 is not None:
            value(search.x0)  # pycma only samples around it
        if self.algorithm == "lq-CMA-ES":
            cma.fmin_lq_surr2(value, start, sigma, options, restarts=_RESTARTS, callback=callbacks)
            return
        cma.fmin2(
            value,
            start,
            sigma,
            options,
            parallel_objective=lambda points: search.values(points).tolist(),
            restarts=0 if self.algorithm == "CMA-ES" else _RESTARTS,
            callback=callbacks,
            bipop=self.algorithm == "BIPOP-CMA-ES",
        )


def _keep_log_integers_moving(variables: Variables, strategy: Any) -> None:
    """The floor that pycma puts under an integer's spread, for the gap between values there."""
    from cma.options_parameters import integer_std_lower_bound

    share = integer_std_lower_bound(strategy.N, strategy.sp.weights.mueff)
    floors = share * variables.least_steps(strategy.to_phenotype(strategy.mean))
    strategy.opts["minstd"] = np.where(variables.is_log, floors, strategy.opts["minstd"])
