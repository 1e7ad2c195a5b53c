"""The oracles are the published best designs, which SLSQP must be unable to improve."""

import numpy as np
import pytest
from scipy.optimize import minimize

from optlearn.problems import PROBLEMS
from optlearn.problems.engineering.catalog import VARIANTS

BEST_DESIGNS = {
    ("spring", 0.012665): [0.0516891, 0.3567177, 11.28897],
    ("pressure_vessel", 6059.71): [13, 7, 42.0984456, 176.6365958],
    ("pressure_vessel", 5885.33): [0.7781686, 0.3846492, 40.3196187, 200],
    ("welded_beam", 1.670218): [0.1988323, 3.3373653, 9.1920243, 0.1988323],
    ("welded_beam", 1.724852): [0.2057296, 3.4704887, 9.0366239, 0.2057296],
    ("welded_beam", 1.695247): [0.2057296, 3.2531200, 9.0366239, 0.2057296],
    ("speed_reducer", 2994.42): [3.5, 0.7, 17, 7.3, 7.7153199, 3.3505409, 5.2866545],
    ("three_bar_truss", 263.896): [0.7886751, 0.4082483],
}


def engineering(function, variant=None):
    return PROBLEMS.create("engineering", function=function, variant=variant)


@pytest.mark.parametrize(("function", "variant"), BEST_DESIGNS)
def test_the_best_known_value_is_a_constrained_minimum(function, variant):
    problem, best = engineering(function, variant), np.array(BEST_DESIGNS[function, variant])

    def at(ratios):
        return problem.evaluate((ratios * best)[None])

    ones = np.ones(problem.dim)
    assert at(ones).values[0] == pytest.approx(problem.optimum, rel=2e-6)
    assert at(ones).violations[0] < 1e-5
    polished = minimize(
        lambda ratios: at(ratios).values[0] / problem.optimum,
        ones,
        method="SLSQP",
        bounds=problem.bounds / best[:, None],
        constraints={"type": "ineq", "fun": lambda ratios: -at(ratios).inequalities[0]},
        options={"ftol": 1e-13},
    )
    assert polished.fun == pytest.approx(1, abs=2e-8)


def test_no_gear_train_beats_the_best_known():
    problem, teeth = engineering("gear_train"), np.arange(12, 61)
    products = np.unique(np.outer(teeth, teeth))
    least = ((1 / 6.931 - products[:, None] / products) ** 2).min()
    assert (
        least == problem.value([16.4, 18.6, 43, 49])[0] == pytest.approx(problem.optimum, 1e-9, 0)
    )
    assert not problem.is_constrained


def test_the_kernel_rounds_integers_as_the_design_shows_them():
    problem = engineering("gear_train")
    points = np.vstack([problem.bounds.T, [12.5, 13.5, 59.49, 60.5]])
    expected = engineering("gear_train", "continuous").value(problem.space.decode(points))
    assert problem.value(points).tolist() == expected.tolist()


@pytest.mark.parametrize("function", VARIANTS)
def test_a_variant_is_found_by_its_label_its_word_or_three_digits(function):
    assert engineering(function).variant == VARIANTS[function][0]
    for each in VARIANTS[function]:
        for typed in (each.label, each.word.upper(), float(f"{each.best:.3g}")):
            assert engineering(function, typed).variant == each
