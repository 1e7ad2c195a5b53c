"""What one run found, carried to another dimension (section 3.2, Tables 6 and 7)."""

from dataclasses import dataclass

import numpy as np

from optlearn.core.arrays import Array
from optlearn.core.errors import InputError
from optlearn.core.objective import Objective
from optlearn.core.problem import Problem
from optlearn.core.stop import Stop
from optlearn.nas.engines import EngineName, choose_engine
from optlearn.nas.frozen import Head, Separate
from optlearn.nas.notation import parse
from optlearn.nas.plan import build_plan
from optlearn.nas.sources import FromNetworks, FromPoint, best_run
from optlearn.nas.training import RATE, draw_inputs, fresh_weights
from optlearn.optimizers.population.shade import JSO
from optlearn.optimizers.population.start import first_population

_ROWS_A_CALL = 1000
# Of the box's width. Differential evolution cannot move a coordinate that all its points share.
_JITTER = 0.01


@dataclass(frozen=True)
class FrozenBody(FromNetworks):
    """NAS-1: the source's best network, with its body frozen and a new head trained."""

    head: Head = "new"
    engine: EngineName = "auto"

    label = "NAS-1"

    def minimize(self, objective: Objective, rng: np.random.Generator) -> None:
        Separate(objective, [best_run(objective)], self.head, self.engine, rng).train()


@dataclass(frozen=True)
class FreshWeights(FromNetworks):
    """NAS-2: the architecture of the source's best network, trained from fresh weights."""

    engine: EngineName = "auto"

    label = "NAS-2"

    def minimize(self, objective: Objective, rng: np.random.Generator) -> None:
        found = best_run(objective).artifacts
        plan = build_plan(parse(found["architecture"]).graph, objective.dim)
        inputs = draw_inputs(int(found["input_seed"]))
        weights = fresh_weights(plan, objective.problem, rng)
        network = choose_engine(self.engine)(plan, weights, inputs)
        objective.notes["engine_used"] = network.engine
        while True:
            network.train(objective, _ROWS_A_CALL, 1, RATE)
            objective.end_iteration()


@dataclass(frozen=True)
class WarmJSO(FromPoint):
    """jSO-2: jSO, with its first coordinates started at the source's best point and all free."""

    label = "jSO-2"

    def minimize(self, objective: Objective, rng: np.random.Generator) -> None:
        known, jso = best_run(objective).point[: objective.dim], JSO()
        starts = first_population(objective, rng, jso.first_size(objective.dim))
        widths = np.ptp(objective.bounds[: len(known)], axis=1)
        starts[:, : len(known)] = rng.normal(known, _JITTER * widths, (len(starts), len(known)))
        starts[0, : len(known)] = known
        jso.minimize(objective, rng, starts)


@dataclass(frozen=True)
class FrozenJSO(FromPoint):
    """jSO-3: jSO on the new coordinates only. The first are frozen at the source's best point."""

    label = "jSO-3"

    def minimize(self, objective: Objective, rng: np.random.Generator) -> None:
        known = best_run(objective).point
        if len(known) >= objective.dim:
            raise InputError(
                f"jSO-3 has nothing to search: it freezes the source's {len(known)} coordinates, "
                f"and the problem has {objective.dim}"
            )
        JSO().minimize(_TailObjective(objective, known), rng)


class _Tail(Problem):
    """The coordinates after the known ones. The whole objective evaluates and charges them."""

    def __init__(self, whole: Objective, known: Array) -> None:
        super().__init__(whole.bounds[len(known) :])
        self.bounded = whole.problem.bounded
        self._whole, self._known = whole, known

    def _value(self, points: Array) -> Array:
        return self._whole.value(np.hstack([np.tile(self._known, (len(points), 1)), points]))


class _TailObjective(Objective):
    def __init__(self, whole: Objective, known: Array) -> None:
        stop = Stop(budget=int(whole.remaining))
        super().__init__(_Tail(whole, known), stop, whole.start[len(known) :])
        self._whole = whole

    def end_iteration(self, gradient_norm: float = np.nan) -> None:
        self._whole.end_iteration(gradient_norm)
