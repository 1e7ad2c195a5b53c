"""Search strategies. Each proposes architectures with `ask` and learns from `tell`."""

from typing import Annotated, Literal

import numpy as np
from pydantic import AfterValidator

from optlearn.nas.notation import CHAIN, parse
from optlearn.nas.strategies.base import Fixed, RandomCells, Strategy

StrategyName = Literal["mac", "random", "rl", "pnas", "fixed"]


def _checked(genotype: str) -> str:
    parse(genotype)
    return genotype


Genotype = Annotated[str, AfterValidator(_checked)]


def make_strategy(
    name: StrategyName, rng: np.random.Generator, expected: int, genotype: str = CHAIN
) -> Strategy:
    """A strategy paced for about `expected` candidates. Only `fixed` reads the genotype."""
    if name == "fixed":
        return Fixed(parse(genotype))
    return RandomCells(rng)
