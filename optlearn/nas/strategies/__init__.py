"""Search strategies by name. Each starts a search, which is asked for cells and told scores."""

import pkgutil
from typing import Annotated, Any, ClassVar

from pydantic import AfterValidator

from optlearn.base import clock
from optlearn.base.errors import InputError
from optlearn.core.registry import STRATEGIES
from optlearn.nas.notation import parse
from optlearn.nas.strategies.base import Proposed, SearchStrategy, SearchTask

StrategyName = Annotated[str, STRATEGIES]


def _checked(genotype: str) -> str:
    parse(genotype)
    return genotype


Genotype = Annotated[str, AfterValidator(_checked)]


class _BuiltIn:
    """Its search is imported at first use, since two of them load TensorFlow."""

    search: ClassVar[str]

    @clock.stopped()
    def start(self, task: SearchTask) -> SearchStrategy[Any]:
        return pkgutil.resolve_name(f"{__name__}.{self.search}")(task)


class Mac(_BuiltIn):
    """Random cells for half of the search, then mutants of the best, ranked by a surrogate."""

    label, search = "MAC", "mac:MAC"


class Random(_BuiltIn):
    """Cells drawn uniformly from those that can be trained."""

    label, search = "NAS-random", "base:RandomCells"


class Rl(_BuiltIn):
    """An LSTM controller emits the genes, and REINFORCE trains it."""

    label, search = "RL", "reinforce:Reinforce"


class Pnas(_BuiltIn):
    """The best cells grow by one block at a time, ranked by an LSTM predictor."""

    label, search = "PNAS", "progressive:Progressive"


class OneCell(_BuiltIn):
    """Only the setting `genotype`: the control for what a search adds."""

    label, search = "NAS-fixed", "base:Fixed"


def strategy_label(name: str) -> str:
    return STRATEGIES.create(name).label if STRATEGIES.is_built_in(name) else f"NAS-{name}"


def start_strategy(name: str, task: SearchTask) -> SearchStrategy[Any]:
    strategy = STRATEGIES.create(name)
    if STRATEGIES.is_built_in(name):
        return strategy.start(task)
    if not callable(getattr(strategy, "propose", None)):
        raise InputError(f"the strategy '{name}' needs a method propose(self, space, scores, rng)")
    return Proposed(task, strategy.propose, name)
