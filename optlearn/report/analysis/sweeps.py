"""Grids over an optimizer's settings, and the effect of each setting."""

import math
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from optlearn.base.settings import show
from optlearn.report.analysis.comparison import Comparison


@dataclass
class Sweep:
    """The variants of one optimizer."""

    name: str
    levels: pd.DataFrame  # by label, each setting that varies, as an ordered category of texts
    ranks: pd.Series  # by label, the mean rank among the variants
    problems: int

    @cached_property
    def effects(self) -> pd.DataFrame:
        """A row for each value of each setting. `effect` is its distance from the middle rank."""
        parts = [
            self.ranks.groupby(self.levels[setting], observed=True)
            .agg(variants="size", mean_rank="mean")
            .rename(index=str)
            for setting in self.levels
        ]
        frame = pd.concat(parts, keys=list(self.levels), names=["setting", "value"]).reset_index()
        return frame.assign(effect=frame["mean_rank"] - (len(self.ranks) + 1) / 2)

    @property
    def spreads(self) -> pd.Series:
        """By setting, the mean rank of its worst value less that of its best. Largest first."""
        ranks = self.effects.groupby("setting", sort=False)["mean_rank"]
        return (ranks.max() - ranks.min()).sort_values(ascending=False, kind="stable")


def sweeps_of(comparison: Comparison) -> list[Sweep]:
    sweeps = []
    for name, settings in variants_by_name(comparison).items():
        levels = {
            key: _levels([own.get(key) for own in settings.values()]) for key in varying(settings)
        }
        if levels and len(comparison.order):
            ranks = comparison.order[list(settings)].rank(axis=1).mean()
            sweeps.append(
                Sweep(name, pd.DataFrame(levels, ranks.index), ranks, len(comparison.order))
            )
    return sweeps


def variants_by_name(comparison: Comparison) -> dict[str, dict[str, dict[str, Any]]]:
    """For each optimizer that we ran, the settings of each of its labels."""
    variants: dict[str, dict[str, dict[str, Any]]] = defaultdict(dict)
    for label in comparison.optimizers:
        facts = comparison.results.optimizers[label]
        if not facts.imported:
            variants[facts.name][label] = _flat(facts.settings)
    return variants


def varying(variants: dict[str, dict[str, Any]]) -> list[str]:
    keys = dict.fromkeys(key for settings in variants.values() for key in settings)
    return [key for key in keys if len({show(own.get(key)) for own in variants.values()}) > 1]


def is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _flat(settings: dict[str, Any]) -> dict[str, Any]:
    """`options: {sigma: 1}` is the setting `options.sigma`."""
    flat: dict[str, Any] = {}
    for key, value in settings.items():
        is_nested = isinstance(value, dict)
        flat |= {f"{key}.{k}": v for k, v in value.items()} if is_nested else {key: value}
    return flat


def _levels(values: list[Any]) -> pd.Categorical:
    """Numbers in their order, and then the others in the grid's."""
    ordered = sorted(values, key=lambda value: value if is_number(value) else math.inf)
    return pd.Categorical(list(map(show, values)), list(dict.fromkeys(map(show, ordered))), True)
