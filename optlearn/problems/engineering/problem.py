"""The design problems as a registered problem."""

import math
from collections.abc import Mapping
from typing import Any, Literal, TypeAlias

from optlearn.base.errors import InputError
from optlearn.core.space import Space
from optlearn.core.suite import Suite
from optlearn.core.traits import declare
from optlearn.core.variables import Variables
from optlearn.problems.compiled.problem import DesignProblem, Formula
from optlearn.problems.engineering.catalog import VARIANTS, Variant

_Name: TypeAlias = Literal[tuple(VARIANTS)]  # type: ignore[valid-type]

# A run has found the best known value within this share of it, or within _NEAR_ZERO of a 0.
_TOLERANCE, _NEAR_ZERO = 1e-7, 1e-20
# A typed value names a variant within this share. The nearest two differ by 1.5%.
_NAMING_TOLERANCE = 0.005


class EngineeringProblem(DesignProblem):
    formulas = f"{__package__}.formulas"

    def __init__(self, function: str, variant: Variant) -> None:
        self.function, self.variant = function, variant
        space = Space(Variables(variant.variables))
        super().__init__(Formula(variant.formula, variant.inequalities), space)
        self.optimum = variant.best
        # The values span 15 powers of ten, so no one resolution would do for all.
        resolution = _TOLERANCE * variant.best or _NEAR_ZERO
        self.suite = Suite(
            title="Design problems",
            key="engineering",
            ranked_apart=(),
            budget=100_000,
            gap=resolution,
            runs=25,
            resolution=resolution,
        )

    def describe(self) -> Mapping[str, Any]:
        name, label = self.function.replace("_", " ").capitalize(), self.variant.label
        return {"function": self.function, "variant": label, "title": f"{name} ({label})"}


def _find_variant(function: str, given: float | str | None) -> Variant:
    variants = VARIANTS[function]
    if given is None:
        return variants[0]
    try:
        value = float(given)
    except ValueError:
        value = math.nan
    for each in variants:
        is_named = str(given).strip().lower() == each.word
        if is_named or math.isclose(value, each.best, rel_tol=_NAMING_TOLERANCE):
            return each
    known = ", ".join(f"{each.label} (or {each.word})" for each in variants)
    raise InputError(f"'variant' cannot be {given!r}: {function} has {known}")


@declare(axes={"function": tuple(VARIANTS)})
def engineering(function: _Name, variant: float | str | None = None) -> EngineeringProblem:
    """Six design problems with named variables, such as a spring and a welded beam.

    Papers use one name for several problems. `variant` picks one by its best known value, as in
    5885.33 for the pressure vessel with continuous thicknesses.
    """
    return EngineeringProblem(function, _find_variant(function, variant))
