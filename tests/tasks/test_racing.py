"""The races alone, on made-up scores."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from optlearn.base.errors import InputError
from optlearn.base.settings import Tune
from optlearn.core.registry import OPTIMIZERS
from optlearn.tasks.tune.friedman import beaten, friedman_p, ranks_of
from optlearn.tasks.tune.racing import Racing
from optlearn.tasks.tune.space import SettingSpace

RANGES = {
    "f": Tune((0.001, 2)),
    "cr": Tune((0, 1)),
    "population": Tune((10, 200)),
    "mutation": Tune(("rand1", "best1", "rand2")),
}


def space(*names):
    return SettingSpace(OPTIMIZERS.spec("de", {name: RANGES[name] for name in names or RANGES}))


def race(space, loss, seed=0, max_runs=600, problems=2, check=repr):
    asked = []

    def evaluate(pairs):
        asked.extend((repr(spec), instance) for spec, instance in pairs)
        return [(loss(spec.settings, instance),) for spec, instance in pairs]

    racing = Racing(space, problems, max_runs, np.random.default_rng(seed), check)
    return racing.winner(evaluate).spec.settings, racing, asked


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 2**32), st.integers(3, 8))
def test_ranks_and_friedmans_test_equal_scipys(seed, count):
    values = np.random.default_rng(seed).integers(4, size=(9, count)).astype(float)
    ranks = np.array([ranks_of([(0.0, value) for value in row]) for row in values])
    np.testing.assert_array_equal(ranks, stats.rankdata(values, axis=1))
    assert friedman_p(ranks) == pytest.approx(stats.friedmanchisquare(*values.T).pvalue)


def test_conovers_comparison_equals_a_count_by_hand():
    # The rank sums are 7, 11 and 18. The margin is t(10) * sqrt(2 * (6 * 84 - 494) / 10) = 3.15.
    ranks = np.array([[1, 2, 3]] * 5 + [[2, 1, 3]], dtype=float)
    assert list(beaten(ranks)) == [False, True, True]
    # 8, 10 and 18, with a margin of 3.99.
    ranks[0] = [2, 1, 3]
    assert list(beaten(ranks)) == [False, False, True]
    assert not beaten(np.full((9, 3), 2.0)).any()


def test_racing_finds_the_best_settings_through_noise_and_unequal_scales():
    def distance(settings):
        errors = np.log10(settings["f"] / 0.02) / 3.3, settings["cr"] - 0.2
        return np.hypot(*errors) + 0.2 * (settings["mutation"] != "rand2")

    found = []
    for seed in range(7):
        noise = np.random.default_rng(seed)

        def loss(settings, instance, noise=noise):
            return (distance(settings) + 0.05 * noise.normal()) * 1e6 ** (instance % 2)

        winner, racing, _ = race(space("f", "cr", "mutation"), loss, seed)
        found.append(distance(winner))
        lengths = [len(each.scores) for each in racing.candidates]
        assert min(lengths) == 6 < max(lengths) / 2  # losers leave at the first test
    assert np.median(found) < 0.08  # the nearest of as many uniform draws lies at about 0.12


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    st.integers(0, 99),
    st.integers(16, 400),
    st.integers(1, 12),
    st.sets(st.sampled_from(sorted(RANGES)), min_size=1),
)
def test_a_race_keeps_to_its_budget_and_its_ranges_and_repeats_no_run(
    seed, max_runs, problems, names
):
    noise = np.random.default_rng(seed)
    _, racing, asked = race(
        space(*sorted(names)), lambda *_: noise.random(), seed, max_runs, problems
    )
    assert len(set(asked)) == len(asked) == racing.runs <= max_runs
    for candidate in racing.candidates:
        for name, value in candidate.spec.settings.items():
            options = RANGES[name].options
            assert value in options or options[0] < value < options[1]
            assert OPTIMIZERS.settings("de")[name].check(value) == value


def test_a_few_options_are_raced_until_one_is_left():
    winner, racing, _ = race(space("mutation"), lambda settings, _: settings["mutation"] != "best1")
    assert (winner["mutation"], len(racing.candidates), racing.runs) == ("best1", 3, 18)


def test_the_defaults_start_if_the_ranges_hold_them():
    first = race(space("f", "cr"), lambda *_: 0.0, max_runs=20)[1].candidates[0]
    assert first.spec.settings == {"f": 0.5, "cr": 0.9}
    assert space("population").default_draw() is None
    assert space().midpoint.settings == {
        "population": 105,
        "f": 0.04472,  # a range this wide goes by its logarithm
        "cr": 0.5,
        "mutation": "best1",
    }


def test_settings_that_cannot_run_are_passed_over():
    def check(spec, most=0.3):
        if spec.settings["cr"] > most:
            raise InputError("too high")

    winner, _, _ = race(space("cr"), lambda settings, _: -settings["cr"], check=check)
    assert 0.25 < winner["cr"] <= 0.3
    with pytest.raises(InputError, match="too high"):
        race(space("cr"), lambda *_: 0.0, check=lambda spec: check(spec, -1))
