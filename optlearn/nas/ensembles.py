"""Ensembles of a source's networks (Tables 8 and 9), alone or to seed a population (Fig. 9)."""

from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal

import numpy as np
from pydantic import Field

import optlearn.optimizers  # noqa: F401 - it offers what `Seeded` hands over to
from optlearn.base.settings import Count
from optlearn.core.objective import Objective
from optlearn.core.registry import OPTIMIZERS
from optlearn.nas.engines import EngineName
from optlearn.nas.frozen import Averaged, Body, Head, Separate, Stacked, refuse_untrained_extension
from optlearn.nas.sources import FromNetworks, draw_members

MAX_MEMBERS = 200

Members = Annotated[int, Field(ge=1, le=MAX_MEMBERS)]
Scheme = Literal["bagging", "stacking", "hybrid"]
_MODELS: dict[str, type[Separate]] = {"bagging": Averaged, "stacking": Stacked, "hybrid": Separate}


@dataclass(frozen=True)
class _Ensemble(FromNetworks):
    members: Members | None = None
    head: Head = "new"
    engine: EngineName = "auto"
    body: Body = "trained"

    label: ClassVar[str]

    def __post_init__(self) -> None:
        refuse_untrained_extension(self.head, self.body)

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
class Seeded(FromNetworks):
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

    def __post_init__(self) -> None:
        refuse_untrained_extension(self.head, self.body)

    def minimize(self, objective: Objective, rng: np.random.Generator) -> str | None:
        runs = draw_members(objective, self.members, rng)
        model = _MODELS[self.ensemble](objective, runs, self.head, self.engine, rng, self.body)
        price = self.steps * model.points_a_step * objective.account.row_cost
        steps = model.steps(min(price, objective.remaining / 2))
        points, values = map(np.concatenate, zip(*steps, strict=True))
        objective.begin_at(points[values.argsort(kind="stable")[: self.starts]])
        return OPTIMIZERS.create(self.optimizer).minimize(objective, rng)
