"""The functions, data and rules of CEC 2022, as the organisers' C code has them.

cec22_data.npz holds the organisers' numbers (Kumar, Price, Mohamed, Hadi and Suganthan, 2021).
experiments/build_cec22_data.py rebuilds it.
"""

from pathlib import Path

import numpy as np

from optlearn.core.suite import Suite
from optlearn.problems.cec.definitions import Competition, Frame, Ingredient, Recipe

DATA = Path(__file__).with_name("cec22_data.npz")
_BUDGET_PER_DIM = {10: 20_000, 20: 50_000}

_HYBRID_1 = {"cigar": 4, "hgbat": 4, "rastrigin": 2}
_HYBRID_2 = {"hgbat": 1, "katsuura": 2, "ackley": 2, "rastrigin": 2, "schwefel": 1, "schaffer7": 2}
_HYBRID_3 = {"katsuura": 3, "happycat": 2, "grierosen": 2, "schwefel": 1, "ackley": 2}

_COMPOSITION_1 = [
    Ingredient("rosenbrock", 10),
    Ingredient("elliptic", 20, 1e-6, bias=200),
    Ingredient("cigar", 30, 1e-26, bias=300),
    Ingredient("discus", 40, 1e-6, bias=100),
    Ingredient("elliptic", 50, 1e-6, bias=400, rotated=False),
]
_COMPOSITION_2 = [
    Ingredient("schwefel", 20, rotated=False),
    Ingredient("rastrigin", 10, bias=200),
    Ingredient("hgbat", 10, bias=100),
]
_COMPOSITION_3 = [
    Ingredient("schaffer6", 20, 5e-4),
    Ingredient("schwefel", 20, bias=200),
    Ingredient("griewank", 30, 10, bias=300),
    Ingredient("rosenbrock", 30, bias=400),
    Ingredient("rastrigin", 20, 10, bias=200),
]
_COMPOSITION_4 = [
    Ingredient("hgbat", 10, 10),
    Ingredient("rastrigin", 20, 10, bias=300),
    Ingredient("schwefel", 30, 2.5, bias=500),
    Ingredient("cigar", 40, 1e-26, bias=100),
    Ingredient("elliptic", 50, 1e-6, bias=400),
    Ingredient("schaffer6", 60, 5e-4, bias=200),
]

_RECIPES = {
    1: Recipe("Zakharov", 300, [Ingredient("zakharov")]),
    2: Recipe("Rosenbrock", 400, [Ingredient("rosenbrock")]),
    # As in 2017, the official code discards F3's rotation and F4's rounding.
    3: Recipe("Schaffer F7", 600, [Ingredient("schaffer7", rotated=False)]),
    4: Recipe("Non-continuous Rastrigin", 800, [Ingredient("rastrigin")]),
    5: Recipe("Levy", 900, [Ingredient("centred_levy")]),
    6: Recipe("Hybrid 1", 1800, [Ingredient(_HYBRID_1)]),
    7: Recipe("Hybrid 2", 2000, [Ingredient(_HYBRID_2)]),
    8: Recipe("Hybrid 3", 2200, [Ingredient(_HYBRID_3)]),
    9: Recipe("Composition 1", 2300, _COMPOSITION_1),
    10: Recipe("Composition 2", 2400, _COMPOSITION_2),
    11: Recipe("Composition 3", 2600, _COMPOSITION_3),
    12: Recipe("Composition 4", 2700, _COMPOSITION_4),
}


def _official_frames(function: int, dim: int) -> list[Frame]:
    with np.load(DATA) as arrays:
        stacks = [arrays[f"{field}_{function}_{dim}"] for field in Frame._fields]
    return list(map(Frame, *stacks))


def _rules(dim: int) -> Suite:
    return Suite(
        title="CEC 2022",
        key="cec22",
        budget_per_dim=_BUDGET_PER_DIM,
        gap=1e-8,
        runs=30,
        checkpoints=tuple(dim ** (k / 5 - 3) for k in range(16)),
        exports_solved_at=True,
        resolution=1e-8,
        timed_function=1,
        published=Path(__file__).with_name("cec22_published.csv"),
    )


_SUITES = {dim: _rules(dim) for dim in _BUDGET_PER_DIM}
CEC22 = Competition(2022, _RECIPES, _SUITES, _official_frames, stream=2022)
