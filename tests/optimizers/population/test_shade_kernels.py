import itertools
from collections import Counter

import numpy as np
import pytest
from scipy import stats

from optlearn.optimizers.population import shade as steps

OPEN = np.array([[-np.inf], [np.inf]])


def draw_controls(memory, least_cr=0.0, most_f=1.0, count=20_000):
    rng = np.random.default_rng(0)
    draws = rng.random((count, steps.DRAWS))
    return steps.draw_controls(np.array(memory), draws, rng.normal(size=count), least_cr, most_f).T


def build(rng, points, archive, f, cr, walls=OPEN, pull=1.0, elite_is_other=False):
    size, dim = points.shape
    return steps.build_trials(
        points,
        archive,
        np.array([1, 0]),
        np.tile([f, cr], (size, 1)),
        rng.random((size, steps.DRAWS)),
        rng.integers(2**32, size=(size, dim), dtype=np.uint32),
        np.repeat(walls, dim, axis=1),
        pull,
        elite_is_other,
    )


def test_f_and_cr_are_distributed_as_when_redrawn_and_clipped():
    f, cr = draw_controls([[0.1, 0.5], [0.6, 0.9]], least_cr=0.4, most_f=0.7)
    cauchy = [stats.cauchy(centre, 0.1).rvs(20_000, random_state=1) for centre in (0.1, 0.6)]
    redrawn = np.concatenate([each[each > 0][:10_000] for each in cauchy])
    normal = stats.norm([0.5, 0.9], 0.1).rvs((10_000, 2), random_state=2).ravel()
    assert stats.ks_2samp(f, redrawn.clip(max=0.7)).pvalue > 0.01
    assert stats.ks_2samp(cr, normal.clip(0.4, 1)).pvalue > 0.01
    assert f.min() > 0


def test_a_negative_memory_gives_a_cr_of_zero():
    assert not draw_controls([[0.5, -0.01]], count=100)[1].any()


@pytest.mark.parametrize("elite_is_other", [False, True])
def test_mutants_use_every_allowed_choice_of_partners_equally_often(elite_is_other):
    rng = np.random.default_rng(0)
    pool, f, pull = rng.random((6, 1)), 0.5, 1.2
    x = pool.ravel()
    allowed = {
        (i, round(x[i] + pull * f * (x[best] - x[i]) + f * (x[first] - x[second]), 10))
        for i, best, first, second in itertools.product(range(4), range(2), range(4), range(6))
        if len({i, first, second}) == 3 and not (elite_is_other and best == i)
    }
    seen = Counter(
        (i, round(trial, 10))
        for _ in range(1000)
        for i, (trial,) in enumerate(
            build(rng, pool[:4], pool[4:], f, 1, OPEN, pull, elite_is_other)
        )
    )
    assert set(seen) == allowed
    for individual in range(4):
        counts = [count for (i, _), count in seen.items() if i == individual]
        assert stats.chisquare(counts).pvalue > 0.001


@pytest.mark.parametrize("cr", [0.0, 0.3, 1.0])
def test_crossover_takes_one_coordinate_and_each_other_with_probability_cr(cr):
    rng = np.random.default_rng(0)
    points = rng.random((2000, 11))
    changed = build(rng, points, points[:0], 0.5, cr) != points
    assert changed.any(axis=1).all()
    np.testing.assert_allclose(changed.mean(axis=0), (1 + 10 * cr) / 11, atol=0.04)


def test_a_coordinate_past_a_wall_lands_halfway_from_its_parent():
    points = np.random.default_rng(0).random((50, 3))
    free, walled = (
        build(np.random.default_rng(1), points, points[:0], 1.0, 1.0, walls)
        for walls in (OPEN, np.array([[0.0], [1.0]]))
    )
    assert free.min() < 0 < 1 < free.max()
    expected = np.select([free < 0, free > 1], [points / 2, (points + 1) / 2], free)
    np.testing.assert_array_equal(walled, expected)


def test_means_are_lehmer_means_weighted_by_finite_gains():
    controls = np.array([[0.2, 0.5], [0.6, 1.0], [0.9, 0.1], [0.9, 0.1], [0.9, 0.1]])
    old, new = np.array([5, 5, 5, 5, np.inf]), np.array([4.0, 2, 5, 6, 0])
    expected = (0.04 + 3 * 0.36) / (0.2 + 3 * 0.6), (0.25 + 3) / (0.5 + 3)
    assert steps.successful_means(controls, old, new) == pytest.approx(expected)
    assert steps.successful_means(controls * [1, 0], old, new)[1] == -1
    assert np.isnan(steps.successful_means(controls, old, old)[0])


def test_equal_trials_replace_and_only_beaten_parents_are_archived():
    points, values = np.array([[1.0], [2], [3], [4], [5]]), np.ones(5)
    archive, draws = np.zeros((2, 1)), np.full((5, steps.DRAWS), 0.9)
    used = steps.select(points, values, -points, np.array([0.0, 1, 2, 0, 0]), archive, 0, draws)
    assert points.ravel().tolist() == [-1, -2, 3, -4, -5]
    assert values.tolist() == [0, 1, 1, 0, 0]
    assert (used, archive.ravel().tolist()) == (2, [1, 5])
