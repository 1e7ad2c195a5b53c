"""What one run found, carried to another dimension (section 3.2, Tables 6 and 7)."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from optlearn.base.errors import InputError
from optlearn.core.objective import Objective
from optlearn.core.part import part_of
from optlearn.nas.engines import EngineName, choose_engine
from optlearn.nas.engines.network import Lesson
from optlearn.nas.frozen import STRIDE, Body, Head, Separate, refuse_untrained_extension
from optlearn.nas.schedule import PROBES
from optlearn.nas.sources import FromNetworks, FromPoint, best_run
from optlearn.nas.stored import stored_plan
from optlearn.nas.training import RATE, draw_inputs, fresh_weights
from optlearn.optimizers.population.shade import JSO
from optlearn.optimizers.population.start import first_population

_ROWS_A_CALL, _ROWS_A_RATE = 1000, 10
# Of the box's width. Differential evolution cannot move a coordinate that all its points share.
_JITTER = 0.01


@dataclass(frozen=True)
class FrozenBody(FromNetworks):
    """NAS-1: the source's best network, with its body frozen and a new head trained."""

    head: Head = "new"
    engine: EngineName = "auto"
    body: Body = "trained"

    label = "NAS-1"

    def __post_init__(self) -> None:
        refuse_untrained_extension(self.head, self.body)

    def minimize(self, objective: Objective, rng: np.random.Generator) -> None:
        Separate(objective, [best_run(objective)], self.head, self.engine, rng, self.body).train()


@dataclass(frozen=True)
class FreshWeights(FromNetworks):
    """NAS-2: the architecture of the source's best network, trained from fresh weights.

    Its rate is Adam's usual one, or with `schedule: nas1` that of NAS-1's head.
    """

    engine: EngineName = "auto"
    schedule: Literal["constant", "nas1"] = "constant"

    label = "NAS-2"

    def minimize(self, objective: Objective, rng: np.random.Generator) -> None:
        found = best_run(objective).artifacts
        plan = stored_plan(found, objective.dim)
        inputs = draw_inputs(int(found["input_seed"]))
        weights = fresh_weights(plan, objective.space, rng)
        network = choose_engine(self.engine, objective)(plan, weights, inputs)
        objective.notes["engine_used"] = network.engine
        budget = objective.remaining
        while True:
            lesson = Lesson(_ROWS_A_CALL, 1, RATE)
            if self.schedule == "nas1":
                length = np.abs(network.features(inputs[:PROBES])).sum(axis=1).mean() + 1
                lesson = Lesson(_ROWS_A_RATE, 1, STRIDE * objective.remaining / budget / length)
            network.train(objective, lesson)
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
        objective.begin_at(starts)
        jso.minimize(objective, rng)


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
        held, tail = (
            np.append(known, objective.start[len(known) :]),
            np.arange(len(known), objective.dim),
        )
        with part_of(objective, tail, objective.remaining, held) as part:
            JSO().minimize(part, rng)
