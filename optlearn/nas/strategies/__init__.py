"""Search strategies. Each proposes architectures with `ask` and learns from `tell`."""

import pkgutil
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import AfterValidator

from optlearn.core import clock
from optlearn.nas.notation import CHAIN, parse
from optlearn.nas.strategies.base import Fixed, RandomCells, SearchStrategy

StrategyName = Literal["mac", "random", "rl", "pnas", "fixed"]
# Imported at first use, since two of them load TensorFlow.
_LEARNERS = {"mac": "mac:MAC", "rl": "reinforce:Reinforce", "pnas": "progressive:Progressive"}


def _checked(genotype: str) -> str:
    parse(genotype)
    return genotype


Genotype = Annotated[str, AfterValidator(_checked)]


def make_strategy(
    name: StrategyName, rng: np.random.Generator, expected: int, genotype: str = CHAIN
) -> SearchStrategy[Any]:
    """A strategy paced for about `expected` candidates. Only `fixed` reads the genotype."""
    if name == "fixed":
        return Fixed(parse(genotype))
    if name == "random":
        return RandomCells(rng)
    with clock.stopped():
        factory = pkgutil.resolve_name(f"{__name__}.{_LEARNERS[name]}")
    return factory(rng, expected)
