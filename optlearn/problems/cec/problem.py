"""A function of a competition as a problem."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Annotated, Any

import numpy as np
from pydantic import AfterValidator, BeforeValidator

from optlearn.base.errors import InputError
from optlearn.core.traits import declare
from optlearn.problems.cec.cec14 import CEC14
from optlearn.problems.cec.cec17 import CEC17
from optlearn.problems.cec.cec22 import CEC22
from optlearn.problems.cec.components import Component, assemble, redraw
from optlearn.problems.cec.definitions import Competition
from optlearn.problems.compiled.problem import KernelPair, KernelProblem

_BOX = (-100.0, 100.0)


def _checked_instance(instance: int) -> int:
    if instance < 0:
        raise InputError("choose 0 for the official data, or 1, 2 and so on for fresh data")
    return instance


class CecFunction(KernelProblem):
    """With a `seed`, the same formula on random shifts, rotations and shuffles."""

    optimum: float

    def __init__(
        self, competition: Competition, function: int, dim: int, seed: int | None = None
    ) -> None:
        self.function = competition.numbering.function(function)
        super().__init__([_BOX] * competition.numbering.dim(dim))
        self.competition, self._seed = competition, seed
        self.optimum = float(competition.recipes[self.function].optimum)
        official = competition.suites[dim]
        self.suite = official if seed is None else replace(official, published=None)

    @property
    def components(self) -> tuple[Component, ...]:
        return _components(self.competition, self.function, self.dim, self._seed)

    def _compile(self) -> KernelPair:
        return _kernels(self.competition, self.function, self.dim, self._seed)

    def tensorflow_form(self) -> Callable[[Any], Any]:
        from optlearn.problems.cec.tensorflow_form import tensorflow_form

        return tensorflow_form(self.components, self.optimum)

    def describe(self) -> Mapping[str, Any]:
        title = self.competition.recipes[self.function].title
        facts = {"function": self.function, "dim": self.dim, "title": title}
        return facts | {"optimum": self.optimum} | ({"instance": self._seed} if self._seed else {})


# Each run builds its problem anew, so a process keeps the data apart from the problem.
@lru_cache(maxsize=128)
def _components(
    competition: Competition, function: int, dim: int, seed: int | None
) -> tuple[Component, ...]:
    frames = competition.official_frames(function, dim)
    if seed is not None:
        rng = np.random.default_rng([function, dim, seed, competition.stream])
        frames = [redraw(frame, rng) for frame in frames]
    return tuple(map(assemble, competition.recipes[function].ingredients, frames))


@lru_cache(maxsize=128)
def _kernels(competition: Competition, function: int, dim: int, seed: int | None) -> KernelPair:
    from optlearn.problems.cec.compiled import kernels_of

    components = _components(competition, function, dim, seed)
    return kernels_of(components, competition.recipes[function].optimum)


def _factory(competition: Competition, usual_dim: int, summary: str) -> Callable[..., CecFunction]:
    @declare(axes={"function": tuple(competition.recipes)})
    def factory(
        function: Annotated[int, BeforeValidator(competition.numbering.function)],
        dim: Annotated[int, AfterValidator(competition.numbering.dim)] = usual_dim,
        instance: Annotated[int, AfterValidator(_checked_instance)] = 0,
    ) -> CecFunction:
        return CecFunction(competition, function, dim, instance or None)

    factory.__doc__ = (
        f"The CEC {competition.year} suite: {summary}.\n\n"
        "Instance 0 is the official data. Any other has fresh shifts and rotations, for tuning."
    )
    return factory


cec14 = _factory(CEC14, 30, "F1 to F30, in 10, 30, 50 or 100 variables")
cec17 = _factory(CEC17, 30, "F1 and F3 to F30, in 10, 30, 50 or 100 variables")
cec22 = _factory(CEC22, 20, "F1 to F12, in 10 or 20 variables")
