"""An entry of an experiment stands for one variant at each point of its axes."""

import itertools
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from optlearn.base.errors import InputError
from optlearn.base.settings import Spec
from optlearn.core.registry import Registry
from optlearn.experiment.file.document import located

MAX_RUNS = 1_000_000
MAX_VARIANTS = 100_000

Axes = dict[str, list[Any]]


@dataclass(frozen=True)
class Variant:
    """One point of an entry's axes."""

    spec: Spec
    place: str
    entry: int = 0  # its entry's position in the list
    label: str | None = None
    # An optimizer's limits and the price of a gradient, by their keys in the file.
    terms: Mapping[str, Any] = field(default_factory=dict)
    # Where the key `tuned` gave it settings: what it was before, and what a report says of that.
    as_written: Spec | None = None
    tuning: Mapping[str, Any] = field(default_factory=dict)


def refuse_large_grid(runs: int) -> None:
    if runs > MAX_RUNS:
        raise InputError(f"the grid has {runs:,} runs, over the limit of {MAX_RUNS:,}: split it")


@dataclass
class Entry:
    """An entry with one name, checked but not yet multiplied out."""

    registry: Registry
    name: str
    place: str
    position: int
    label: str | None
    settings: Axes
    terms: Axes

    @property
    def size(self) -> int:
        return math.prod(map(len, [*self.settings.values(), *self.terms.values()]))

    def variants(self) -> Iterable[Variant]:
        for settings, terms in itertools.product(_points(self.settings), _points(self.terms)):
            with located(self.place):
                spec = self.registry.spec(self.name, settings)
            yield Variant(spec, self.place, self.position, self.label, terms)


def _points(axes: Axes) -> list[dict[str, Any]]:
    return [dict(zip(axes, point, strict=True)) for point in itertools.product(*axes.values())]


def expand(entries: Sequence[Entry]) -> list[Variant]:
    if (size := sum(entry.size for entry in entries)) > MAX_VARIANTS:
        kind = entries[0].registry.kind
        raise InputError(f"the grid has {size:,} {kind}s, over the limit of {MAX_VARIANTS:,}")
    return [variant for entry in entries for variant in entry.variants()]
