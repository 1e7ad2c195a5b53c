"""What a source's runs found, carried to another problem.

It is one run's result (section 3.2, Tables 6 and 7), or an ensemble of networks (Tables 8 and 9),
which may seed a population (Fig. 9).
"""

from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal

import numpy as np
from pydantic import Field

import optlearn.optimizers  # noqa: F401 - it offers what `Seeded` hands over to
from optlearn.base.errors import InputError
from optlearn.base.settings import Count
from optlearn.core.objective import Objective
from optlearn.core.registry import OPTIMIZERS
from optlearn.machine.part import part_of
from optlearn.nas.engines import EngineName, choose_engine
from optlearn.nas.engines.network import Chunk
from optlearn.nas.frozen import STRIDE, Averaged, Body, Head, Separate, Stacked
from optlearn.nas.plan import stored_plan
from optlearn.nas.schedule import PROBES
from optlearn.nas.sources import FromNetworks, FromPoint, best_run, draw_members
from optlearn.nas.training import RATE, draw_inputs, fresh_weights
from optlearn.optimizers.population.base import first_population
from optlearn.optimizers.population.shade import JSO

_ROWS_A_CALL, _ROWS_A_RATE = 1000, 10
# Of the box's width. Differential evolution cannot move a coordinate that all its points share.
_JITTER = 0.01

MAX_MEMBERS = 200

Members = Annotated[int, Field(ge=1, le=MAX_MEMBERS)]
Scheme = Literal["bagging", "stacking", "hybrid"]
_MODELS: dict[str, type[Separate]] = {"bagging": Averaged, "stacking": Stacked, "hybrid": Separate}


class _FromFrozen(FromNetworks):
    head: Head
    body: Body

    def __post_init__(self) -> None:
        if (self.head, self.body) == ("extend", "untrained"):
            raise InputError(
                "an old head fits only its own body: 'head: extend' needs 'body: trained'"
            )


@dataclass(frozen=True)
class FrozenBody(_FromFrozen):
    """NAS-1: the source's best network, with its body frozen and a new head trained."""

    head: Head = "new"
    engine: EngineName = "auto"
    body: Body = "trained"

    label = "NAS-1"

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
            chunk = Chunk(_ROWS_A_CALL, 1, RATE)
            if self.schedule == "nas1":
                length = np.abs(network.features(inputs[:PROBES])).sum(axis=1).mean() + 1
                chunk = Chunk(_ROWS_A_RATE, 1, STRIDE * objective.remaining / budget / length)
            network.train(objective, chunk)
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
        held = np.append(known, objective.start[len(known) :])
        tail = np.arange(len(known), objective.dim)
        with part_of(objective, tail, objective.remaining, held) as part:
            JSO().minimize(part, rng)


@dataclass(frozen=True)
class _Ensemble(_FromFrozen):
    members: Members | None = None
    head: Head = "new"
    engine: EngineName = "auto"
    body: Body = "trained"

    label: ClassVar[str]

    def minimize(self, objective: Objective, rng: np.random.Generator) -> None:
        runs = draw_members(objective, self.members, rng)
        model = _MODELS[self.label.lower()](objective, runs, self.head, self.engine, rng, self.body)
        model.train()


@dataclass(frozen=True)
class Bagging(_Ensemble):
    """The source's networks, frozen, each with a new head. The mean of their points is trained."""

    label = "Bagging"


@dataclass(frozen=True)
class Stacking(_Ensemble):
    """The source's networks, frozen, each with a new head, under one more Dense layer."""

    label = "Stacking"


@dataclass(frozen=True)
class Hybrid(_Ensemble):
    """The source's networks, frozen, each with a new head. Every member's point is evaluated."""

    label = "Hybrid"


@dataclass(frozen=True)
class Seeded(_FromFrozen):
    """A population method whose first points come from a briefly retrained ensemble."""

    optimizer: Literal["sgde", "ifabc", "lshade", "jso"] = "sgde"
    ensemble: Scheme = "bagging"
    steps: Count = 100
    starts: Count = 6  # the rest stay random: an ensemble's points are often one tight cloud
    members: Members | None = None
    head: Head = "new"
    engine: EngineName = "auto"
    body: Body = "trained"

    labelled: ClassVar[tuple[str, ...]] = ("optimizer", "ensemble")

    @property
    def label(self) -> str:
        return f"{OPTIMIZERS.create(self.optimizer).label}+{self.ensemble.title()}"

    def minimize(self, objective: Objective, rng: np.random.Generator) -> str | None:
        runs = draw_members(objective, self.members, rng)
        model = _MODELS[self.ensemble](objective, runs, self.head, self.engine, rng, self.body)
        price = self.steps * model.points_a_step * objective.account.row_cost
        steps = model.steps(min(price, objective.remaining / 2))
        points, values = map(np.concatenate, zip(*steps, strict=True))
        objective.begin_at(points[values.argsort(kind="stable")[: self.starts]])
        return OPTIMIZERS.create(self.optimizer).minimize(objective, rng)
