"""The optimizers on binary variables."""

import numpy as np
import pytest
import scipy.stats

import optlearn

NEVERGRAD = {"name": "nevergrad", "algorithm": "DiscreteOnePlusOne"}


def bits(size):
    return {"on": {"type": "binary", "size": size}}


def designs_of(method, size, budget, value=lambda on: 0.0, **arguments):
    seen = []

    def function(on):
        seen.append(on)
        return value(on)

    optlearn.minimize(function, bounds=bits(size), method=method, budget=budget, **arguments)
    return np.array(seen)


@pytest.mark.parametrize("heavy_tailed", [False, True])
def test_one_plus_one_flips_as_many_bits_as_its_law_says(heavy_tailed):
    seen = designs_of({"name": "one_plus_one", "heavy_tailed": heavy_tailed}, 40, 3000)
    flips = (seen[1:] != seen[:-1]).sum(axis=1)[:-2]  # the last may be the check for noise
    rates, counts = np.arange(1, 21 if heavy_tailed else 2)[:, None], np.arange(1, 41)
    law = scipy.stats.binom(40, rates / 40)
    chances = (rates**-1.5 * law.pmf(counts) / law.sf(0)).sum(axis=0) / (rates**-1.5).sum()
    for most in (1, 2, 3, 8):
        share = np.mean(flips[flips > 0] <= most)
        assert share == pytest.approx(chances[:most].sum(), abs=0.04)


def test_ga_flips_one_bit_of_a_child_whatever_the_size():
    method = {"name": "ga", "population": 200, "crossover_chance": 0}
    parents, children = np.split(designs_of(method, 300, 410)[:400], 2)
    flips = (children[:, None] != parents).sum(axis=2).min(axis=1)
    assert flips.mean() == pytest.approx(1, abs=0.3)


@pytest.mark.parametrize(
    ("method", "budget"),
    [
        ("one_plus_one", 2000),
        ("ga", 6000),
        ({"name": "ga", "encoding": "real"}, 6000),
        ("pbil", 6000),
        (NEVERGRAD, 900),
    ],
)
@pytest.mark.parametrize("others", [{}, {"gap": (0, 1), "ribs": {"values": [1, 2, 3]}}])
def test_hidden_bits_are_found_alone_and_beside_other_variables(method, budget, others):
    if method is NEVERGRAD:
        pytest.importorskip("nevergrad")
    hidden = np.arange(16) % 3 == 0

    def misses(on, gap=0, ribs=2):
        return np.sum(on != hidden) + 0.4 * gap + abs(ribs - 2)

    bounds = others | bits(16)
    result = optlearn.minimize(misses, bounds=bounds, method=method, budget=budget, target=0.5)
    assert result.variables["on"].tolist() == hidden.tolist()
