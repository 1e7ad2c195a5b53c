"""The settings that an optimizer's entry leaves open, and random draws of them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import ndtr, ndtri

from optlearn.base.arrays import Array
from optlearn.base.settings import REQUIRED, Spec, Tune
from optlearn.core.ranges import setting_of, variable_of
from optlearn.core.registry import OPTIMIZERS
from optlearn.core.variables import Variables


@dataclass(frozen=True)
class Draw:
    """A place in the unit cube, with the distribution that its offspring are drawn from."""

    shares: Array
    spread: float  # the standard deviation of each number
    chances: Mapping[int, Array]  # of each option, for each coordinate that is a choice


class SettingSpace:
    def __init__(self, spec: Spec) -> None:
        self._spec = spec
        self._known = OPTIMIZERS.settings(spec.name)
        self.open = {
            name: _as_reals(value) if isinstance(self._known[name].default, float) else value
            for name, value in spec.settings.items()
            if isinstance(value, Tune)
        }
        self._variables = Variables({name: variable_of(each) for name, each in self.open.items()})
        self.dim = len(self.open)

    def spec_at(self, shares: Array) -> Spec:
        design = self._variables.design_at(shares)
        return self._with({name: setting_of(self.open[name], design[name]) for name in design})

    def shares_by_name(self, draw: Draw) -> dict[str, float]:
        return dict(zip(self.open, draw.shares.tolist(), strict=True))

    @property
    def midpoint(self) -> Spec:
        return self.spec_at(np.full(self.dim, 0.5))

    @property
    def defaults(self) -> Spec | None:
        """The entry with the defaults for its open settings, if they all have one."""
        values = {name: self._known[name].default for name in self.open}
        return None if any(each is REQUIRED for each in values.values()) else self._with(values)

    def _with(self, values: Mapping[str, Any]) -> Spec:
        return Spec(self._spec.name, {**self._spec.settings, **values})

    def default_draw(self) -> Draw | None:
        """The defaults, if the ranges hold them."""
        design = {}
        for name, tune in self.open.items():
            default = self._known[name].default
            if not _holds(tune, default):
                return None
            design[name] = default if tune.is_range else tune.options.index(default)
        low, high = self._variables.bounds.T
        return self._first((self._variables.encode(design) - low) / (high - low))

    def uniform(self, rng: np.random.Generator) -> Draw:
        return self._first(rng.random(self.dim))

    def _first(self, shares: Array) -> Draw:
        choices = np.flatnonzero(self._variables.is_choice).tolist()
        levels = self._variables.levels
        return Draw(shares, 0.5, {at: np.full(levels[at], 1 / levels[at]) for at in choices})

    def near(
        self, parent: Draw, narrowing: float, loyalty: float, rng: np.random.Generator
    ) -> Draw:
        """irace's sampling (Lopez-Ibanez et al. 2016): a truncated normal for each number, and for
        each choice, chances that move towards the parent's option by the share `loyalty`."""
        spread = parent.spread * narrowing
        ends = ndtr(-parent.shares / spread), ndtr((1 - parent.shares) / spread)
        shares = (parent.shares + spread * ndtri(rng.uniform(*ends))).clip(0, 1)
        chances = {}
        for at, earlier in parent.chances.items():
            count = len(earlier)
            chances[at] = (1 - loyalty) * earlier
            chances[at][min(int(parent.shares[at] * count), count - 1)] += loyalty
            shares[at] = (rng.choice(count, p=chances[at]) + 0.5) / count
        return Draw(shares, spread, chances)


def _as_reals(tune: Tune) -> Tune:
    """A setting without an annotation leaves [0, 1] as integers, though its default is 0.5."""
    return Tune(tuple(map(float, tune.options))) if tune.is_range else tune


def _holds(tune: Tune, value: Any) -> bool:
    if not tune.is_range:
        return value in tune.options
    return isinstance(value, int | float) and tune.options[0] <= value <= tune.options[1]
