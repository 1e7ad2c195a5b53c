"""Search strategies by name. Each starts a search, which is asked for cells and told scores."""

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from pydantic import AfterValidator

from optlearn.base import clock
from optlearn.base.errors import InputError
from optlearn.core.registry import STRATEGIES
from optlearn.nas.notation import CHAIN, parse
from optlearn.nas.space import SearchSpace
from optlearn.nas.strategies.base import Fixed, Proposed, RandomCells, SearchStrategy

StrategyName = Annotated[str, STRATEGIES]


def _checked(genotype: str) -> str:
    parse(genotype)
    return genotype


Genotype = Annotated[str, AfterValidator(_checked)]


@dataclass(frozen=True)
class Brief:
    """What a strategy is told before its search."""

    space: SearchSpace
    rng: np.random.Generator
    expected: int  # about how many candidates the budget buys
    genotype: str = CHAIN  # only `fixed` reads it


# The learners are imported at first use, since two of them load TensorFlow.


class Mac:
    """Random cells for half of the search, then mutants of the best, ranked by a surrogate."""

    label = "MAC"

    def start(self, brief: Brief) -> SearchStrategy[Any]:
        with clock.stopped():
            from optlearn.nas.strategies.mac import MAC
        return MAC(brief.space, brief.rng, brief.expected)


class Random:
    """Cells drawn uniformly from those that can be trained."""

    label = "NAS-random"

    def start(self, brief: Brief) -> SearchStrategy[Any]:
        return RandomCells(brief.space, brief.rng)


class Rl:
    """An LSTM controller emits the genes, and REINFORCE trains it."""

    label = "RL"

    def start(self, brief: Brief) -> SearchStrategy[Any]:
        with clock.stopped():
            from optlearn.nas.strategies.reinforce import Reinforce

            return Reinforce(brief.space, brief.rng, brief.expected)


class Pnas:
    """The best cells grow by one block at a time, ranked by an LSTM predictor."""

    label = "PNAS"

    def start(self, brief: Brief) -> SearchStrategy[Any]:
        with clock.stopped():
            from optlearn.nas.strategies.progressive import Progressive
        return Progressive(brief.space, brief.rng, brief.expected)


class OneCell:
    """Only the setting `genotype`: the control for what a search adds."""

    label = "NAS-fixed"

    def start(self, brief: Brief) -> SearchStrategy[Any]:
        return Fixed(parse(brief.genotype))


def strategy_label(name: str) -> str:
    return STRATEGIES.create(name).label if STRATEGIES.is_built_in(name) else f"NAS-{name}"


def start_strategy(name: str, brief: Brief) -> SearchStrategy[Any]:
    strategy = STRATEGIES.create(name)
    if STRATEGIES.is_built_in(name):
        return strategy.start(brief)
    if not callable(getattr(strategy, "propose", None)):
        raise InputError(f"the strategy '{name}' needs a method propose(self, space, scores, rng)")
    return Proposed(brief.space, brief.rng, strategy.propose, name)
