"""Several objectives: their names and directions, and the geometry of their vectors.

Outside `TradeOff`, every vector here is to be minimised.
"""

import math
import re
import reprlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from optlearn.base.arrays import Array, IntArray, Mask
from optlearn.base.errors import InputError, unknown
from optlearn.base.settings import Setting
from optlearn.core.evaluations import NO_COLUMNS, Evaluations
from optlearn.core.variables import Variables

if TYPE_CHECKING:
    import pandas as pd

MOST_OBJECTIVES = 5  # beyond, nearly every point is on the front, and a hypervolume takes too long
_MARGIN = 0.1  # of a front's range: the reference lies beyond it, so that its ends count too
_DIRECTIONS = {"min": False, "max": True}


@dataclass(frozen=True)
class TradeOff:
    """A problem's objectives, in the user's own signs and units."""

    names: Sequence[str]
    maximised: Sequence[bool]
    # The worst value of interest, and the best there is, for those names that have one.
    reference: Mapping[str, float]
    ideal: Mapping[str, float]

    @classmethod
    def read(
        cls, objectives: Any, maximize: Any = False, reference: Any = None, ideal: Any = None
    ) -> "TradeOff | None":
        """`objectives` is None, a count, a list of names, or a mapping of names to min or max."""
        if objectives is None:
            if reference is not None or np.ndim(maximize):
                raise InputError("'reference' and a list for 'maximize' go with 'objectives'")
            return None
        names = _names(objectives)
        if isinstance(objectives, Mapping):
            if maximize is not False:
                raise InputError("'objectives' says which are maximised: leave 'maximize' out")
            for name, word in objectives.items():
                if not isinstance(word, str) or word not in _DIRECTIONS:
                    raise InputError(f"the objective '{name}' must be min or max, not {word!r}")
            maximize = [_DIRECTIONS[word] for word in objectives.values()]
        maximize = maximize if np.ndim(maximize) else [maximize] * len(names)
        maximised = _by_name(maximize, names, Setting("maximize", bool))
        return cls(
            names,
            list(maximised.values()),
            _by_name(reference, names, Setting("reference", float)),
            _by_name(ideal, names, Setting("ideal", float)),
        )

    @property
    def signs(self) -> Array:
        """The factors that turn its vectors into ones to be minimised, and back."""
        return np.where(self.maximised, -1.0, 1.0)

    def row(self, values: Array) -> Evaluations:
        """From one design's values in the user's signs. It has no point."""
        return Evaluations.of_vectors(NO_COLUMNS, self.signs * values[None])

    def frame(self, x: Array, vectors: Array, variables: Variables | None) -> "pd.DataFrame":
        """The variables and the objectives by name."""
        import pandas as pd

        x, values = x + 0.0, vectors * self.signs + 0.0
        numbered = ((f"x{number}", column) for number, column in enumerate(x.T, start=1))
        columns = variables.written_columns(x) if variables else dict(numbered)
        return pd.DataFrame(columns | dict(zip(self.names, values.T, strict=True)))

    def result(self, x: Array, vectors: Array, variables: Variables | None) -> dict[str, Any]:
        """A front as `minimize` and a study give it."""
        return {
            "x": x,
            "fun": vectors * self.signs + 0.0,
            "variables": list(map(variables.design, x)) if variables else None,
            "front": self.frame(x, vectors, variables),
            "knee": knee(vectors) if len(x) else None,
        }

    def check_names(self, variables: Variables | None) -> None:
        """Variables without names are x1, x2 and so on."""
        for name in self.names:
            if name in variables.by_name if variables else re.fullmatch(r"x\d+", name):
                raise InputError(f"'{name}' names a variable: give the objective another name")

    def scale(self, vectors: Array) -> "Scale":
        """What it does not state comes from the front of these vectors."""
        ideal, reference = (
            self.signs * [stated.get(name, math.nan) for name in self.names]
            for stated in (self.ideal, self.reference)
        )
        usual = Scale.around(vectors if len(vectors) else np.zeros((1, len(self.names))))
        reference = np.where(np.isnan(reference), usual.reference, reference)
        # No value may have reached a stated reference.
        lowest = np.where(usual.ideal < reference, usual.ideal, reference - usual.widths)
        return Scale(np.where(np.isnan(ideal), lowest, ideal), reference)


def _names(objectives: Any) -> list[str]:
    is_listed = isinstance(objectives, Mapping | list | tuple)
    count = len(objectives) if is_listed else Setting("objectives", int).check(objectives)
    if not 2 <= count <= MOST_OBJECTIVES:
        advice = "for one, leave 'objectives' out" if count < 2 else "make the others constraints"
        raise InputError(f"a front takes 2 to {MOST_OBJECTIVES} objectives, not {count}: {advice}")
    names = list(objectives) if is_listed else [f"f{number}" for number in range(1, count + 1)]
    if not all(isinstance(name, str) and name for name in names) or len(set(names)) < count:
        raise InputError(f"the objectives need different names, not {reprlib.repr(names)}")
    return names


def _by_name(given: Any, names: Sequence[str], setting: Setting) -> dict[str, Any]:
    if given is None:
        return {}
    if not isinstance(given, Mapping):
        if np.shape(given) != (len(names),):
            raise InputError(f"'{setting.name}' needs a value for each of {', '.join(names)}")
        given = dict(zip(names, np.asarray(given, dtype=object).tolist(), strict=True))
    for name in given.keys() - set(names):
        raise InputError(f"'{setting.name}': {unknown('objective', name, names)}")
    return {name: setting.check(value) for name, value in given.items()}


class Scale(NamedTuple):
    """The box in which fronts are scored. With it, no score depends on units."""

    ideal: Array
    reference: Array

    @classmethod
    def around(cls, vectors: Array) -> "Scale":
        front = vectors[is_on_front(vectors)]
        ideal, widths = front.min(axis=0), np.ptp(front, axis=0)
        for other in (np.ptp(vectors, axis=0), np.abs(ideal), 1.0):  # for a front of one point
            widths = np.where(widths > 0, widths, other)
        return cls(ideal, ideal + (1 + _MARGIN) * widths)

    @property
    def widths(self) -> Array:
        return self.reference - self.ideal

    def applied(self, vectors: Array) -> Array:
        return (vectors - self.ideal) / self.widths

    def hypervolume(self, vectors: Array) -> float:
        """The share of the box that they dominate. If none is inside, it is minus the distance of
        the nearest, as in COCO, so that poor runs do not all tie."""
        import moocore

        scaled = self.applied(vectors)
        if len(inside := scaled[(scaled < 1).all(axis=1)]):
            return float(moocore.hypervolume(inside, ref=1.0))
        return 0.0 - float(np.linalg.norm(np.maximum(scaled - 1, 0), axis=1).min(initial=np.inf))


def is_on_front(vectors: Array) -> Mask:
    """Whether no other is as good in every objective. Of equal vectors, the first is on it."""
    import moocore  # a run with one objective need not load it

    return moocore.is_nondominated(vectors) if len(vectors) else np.zeros(0, bool)


def front_ranks(vectors: Array) -> IntArray:
    """0 for the front, 1 for the front of the rest, and so on."""
    import moocore

    if vectors.shape[1] == 1:
        return np.unique(vectors[:, 0], return_inverse=True)[1]
    return moocore.pareto_rank(vectors.clip(max=np.finfo(float).max))


def leads(vectors: Array, rivals: Array) -> Array:
    """How far each is from being dominated by a rival. It is negative for one that is."""
    return (rivals.T[:, None, :] - vectors.T[:, :, None]).max(axis=0).min(axis=1)


def thinned(front: Array, most: int) -> IntArray:
    """The extremes, and then again and again the point that those kept are furthest from
    dominating. The rows keep their order."""
    if len(front) <= most:
        return np.arange(len(front))
    spreads = front.std(axis=0)
    columns = np.ascontiguousarray((front / np.where(spreads > 0, spreads, 1.0)).T)
    extremes, kept = columns.argmin(axis=1), np.empty(most, np.int64)
    ahead = np.full(len(front), np.inf)  # of each point, over the nearest that is kept
    for place in range(most):
        kept[place] = row = extremes[place] if place < len(extremes) else ahead.argmax()
        np.minimum(ahead, np.maximum.reduce(columns[:, row, None] - columns), out=ahead)
    return np.unique(kept)


def knee(front: Array) -> int:
    """The most balanced row: in units of the front's ranges, its worst objective is least bad."""
    return int(Scale.around(front).applied(front).max(axis=1).argmin())
