"""Planned runs: all that a worker is told of them."""

from dataclasses import dataclass, field
from typing import NamedTuple

from optlearn.base.settings import Spec, Tune
from optlearn.core.evaluations import Evaluations
from optlearn.core.run import GradientCost
from optlearn.core.stop import Stop
from optlearn.experiment.keys import instance_seed, optimizer_seed
from optlearn.learning.training import Tuning
from optlearn.store.columns import RunId


class Training(NamedTuple):
    """A model to be fitted to one fold of a data set."""

    dataset: str  # its digest
    fold: int
    model: Spec
    error: Spec | Tune
    tuning: Tuning


@dataclass(frozen=True, slots=True)
class Pair:
    """An optimizer on a problem. Its runs differ only in their number."""

    key: str  # the resume key
    problem: Spec | Training
    optimizer: Spec | None  # None for a model that fits itself
    stop: Stop
    gradient_cost: GradientCost
    seed: int  # the experiment's
    stream: str
    record: bool = False  # whether its runs keep their steps
    sources: tuple[RunId, ...] = ()
    # As they were when the key was made, whatever has been typed into their table since.
    known: Evaluations | None = field(default=None, compare=False)
    # Its place in a grid, on which no result depends.
    problem_label: str = ""
    optimizer_label: str = ""
    fold: int | None = None
    runs: int = 1
    size: int = 1  # of the problem


class Run(NamedTuple):
    pair: Pair
    number: int  # from 1

    @property
    def id(self) -> RunId:
        return RunId(self.pair.key, self.number)

    @property
    def seed(self) -> int:
        return optimizer_seed(self.pair.seed, self.number, self.pair.stream)

    @property
    def instance_seed(self) -> int:
        return instance_seed(self.pair.seed, self.number)
