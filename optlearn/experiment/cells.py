"""A cell of the grid is a subject and a method. Its runs differ only in their number."""

from dataclasses import dataclass
from typing import NamedTuple

from optlearn.base.settings import Spec, Tune
from optlearn.core.run import GradientCost
from optlearn.core.stop import Stop
from optlearn.learning.training import Tuning
from optlearn.store.columns import RunId


@dataclass(frozen=True, slots=True)
class Training:
    """A supervised problem."""

    dataset: str  # its digest
    fold: int
    model: Spec
    error: Spec | Tune
    tuning: Tuning


@dataclass(frozen=True, slots=True)
class Method:
    optimizer: Spec
    stop: Stop
    gradient_cost: GradientCost
    record: bool = False  # whether its runs keep their steps


@dataclass(frozen=True, slots=True)
class Cell:
    """All that a worker is told of a run. Labels and positions are not among it."""

    key: str
    subject: Spec | Training
    method: Method | None  # None for a model that fits itself
    seed: int  # the experiment's
    stream: str  # what the optimizer's seed is derived from
    sources: tuple[RunId, ...] = ()


class Task(NamedTuple):
    cell: Cell
    run: int
