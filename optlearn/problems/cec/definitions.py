"""The terms in which a competition's functions are written down."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from optlearn.base.arrays import Array, IntArray
from optlearn.core.suite import Suite
from optlearn.problems.numbering import Numbering

# The parts of the budget at which CEC 2014 and 2017 record a run.
FOURTEEN_CHECKPOINTS = (0.01, 0.02, 0.03, 0.05, *(tenths / 10 for tenths in range(1, 11)))

# A component's weight at its own centre, and the least anywhere: far outside the box, where all
# weights underflow, the official code makes them equal.
CENTRE_WEIGHT, LEAST_WEIGHT = 1e99, 1e-300

# Basic functions in order, each with its tenths of the shuffled coordinates.
Hybrid = Mapping[str, int]


class Frame(NamedTuple):
    """Where one component lies. Most rotations also stretch: they are not orthogonal."""

    shift: Array
    rotation: Array
    shuffle: IntArray  # from 0; the identity for all but hybrids


class Ingredient(NamedTuple):
    """One component of a function. Only compositions have more than one."""

    formula: str | Hybrid  # the name of a basic function, or a hybrid of them
    width: float = 1.0  # the reports' sigma
    height: float = 1.0  # the reports' lambda
    bias: float = 0.0
    rotated: bool = True


class Recipe(NamedTuple):
    title: str
    optimum: float
    ingredients: Sequence[Ingredient]


def numbered_recipes(
    simple: Mapping[int, tuple[str, Ingredient]],
    hybrids: Mapping[int, Hybrid],
    compositions: Mapping[int, Sequence[Ingredient]],
) -> dict[int, Recipe]:
    """The layout of 2014 and 2017, where the optimum of function k is 100 k."""
    recipes = {k: Recipe(title, 100 * k, [only]) for k, (title, only) in simple.items()}
    for place, (k, hybrid) in enumerate(hybrids.items(), 1):
        recipes[k] = Recipe(f"Hybrid {place}", 100 * k, [Ingredient(hybrid)])
    for place, (k, ingredients) in enumerate(compositions.items(), 1):
        # Each component's minimum lies 100 above that of the one before.
        biased = [each._replace(bias=100.0 * index) for index, each in enumerate(ingredients)]
        recipes[k] = Recipe(f"Composition {place}", 100 * k, biased)
    return recipes


@dataclass(frozen=True)
class Competition:
    """One year's functions, data and rules."""

    year: int
    recipes: Mapping[int, Recipe] = field(compare=False)
    # The rules at each dimension for which there is data.
    suites: Mapping[int, Suite] = field(compare=False)
    # Given a function and a dimension, a frame for each ingredient.
    official_frames: Callable[[int, int], list[Frame]] = field(compare=False)
    withdrawn: tuple[int, ...] = ()
    # Keeps the fresh instances of different years apart.
    stream: int = 0

    @property
    def numbering(self) -> Numbering:
        title = f"CEC {self.year}"
        return Numbering(title, tuple(self.recipes), tuple(self.suites), self.withdrawn)
