import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import ConvexHull

import optlearn
from optlearn.core.space import Space
from optlearn.optimizers.fronts.baselines import NSGA2, SMSEMOA
from optlearn.optimizers.fronts.variation import Variation
from optlearn.optimizers.portfolio.front_gaps import Gaps

MIXED = {
    "share": (0, 1),
    "ribs": {"low": 0, "high": 9, "type": "integer"},
    "alloy": {"choices": ["tin", "steel", "lead"]},
}


def mixed(share, ribs, alloy):
    waste = abs(ribs - 7) + (alloy != "steel")
    return share + waste, 1 - share + waste


@pytest.mark.parametrize(
    "method",
    [
        {"name": "portfolio"},
        {"name": "nsga2", "population": 20},
        {"name": "sms_emoa", "population": 20},
        {"name": "pymoo", "algorithm": "NSGA2", "options": {"pop_size": 20}},
        {"name": "optuna", "algorithm": "NSGAII", "options": {"population_size": 20}},
    ],
    ids=lambda method: method["name"],
)
def test_it_finds_the_front_under_constraints_with_mixed_variables(method):
    if "algorithm" in method:
        pytest.importorskip(method["name"])
    limit = {"inequalities": lambda share, **_: share - 0.6}
    result = optlearn.minimize(
        mixed, bounds=MIXED, objectives=2, method=method, budget=400, **limit
    )
    best = result.front.query("ribs == 7 and alloy == 'steel'")
    assert result.front["share"].max() <= 0.6
    assert len(best) >= 5
    assert np.ptp(best["share"]) > 0.3


def test_crowding_is_pymoos():
    metrics = pytest.importorskip("pymoo.operators.survival.rank_and_crowding.metrics")
    front = np.random.default_rng(1).dirichlet([1, 1, 1], 30)
    front = (front - front.min(axis=0)) / np.ptp(front, axis=0)
    rows, distances = NSGA2()._chosen(front, 30)
    assert np.allclose(distances / 3, metrics.calc_crowding_distance(front)[rows])


def test_sms_emoa_drops_the_point_that_adds_least_area():
    front = np.array([[0, 1], [0.2, 0.5], [0.25, 0.45], [0.6, 0.2], [1, 0]])
    assert SMSEMOA()._chosen(front, 4)[0].tolist() == [0, 1, 3, 4]  # 0.0175, against 0.025
    assert SMSEMOA()._chosen(front, 3)[0].tolist() == [0, 1, 4]


def test_children_are_spread_as_pymoos():
    sbx = pytest.importorskip("pymoo.operators.crossover.sbx")
    pm = pytest.importorskip("pymoo.operators.mutation.pm")
    from scipy.stats import ks_2samp

    rng, count, box = np.random.default_rng(0), 4000, (np.zeros(1), np.ones(1))
    ours, parents = Variation(Space([(0, 1)]), rng), np.full((2, count, 1), [[[0.02]], [[0.3]]])
    each = np.ones((count, 1))
    pairs = {
        "crossed": (
            ours.crossed(*parents),
            sbx.cross_sbx(parents, *box, 15 * each, each / 2, each / 2, random_state=rng),
        ),
        "mutated": (
            ours.mutated(parents[0]),
            pm.mut_pm(parents[0], *box, 20 * each[:, 0], each[:, 0], False, random_state=rng),
        ),
    }
    for samples in pairs.values():
        changed = [sample[~np.isin(sample, [0.02, 0.3])] for sample in samples]
        assert ks_2samp(*changed).statistic < 0.05


def test_gaps_are_halved_from_the_largest_and_each_once():
    front, gaps = np.array([[0, 9], [8, 0], [1, 5], [4, 1]], float), Gaps(by_hull=False)
    chosen = [gaps.points(front, 10 * front, 1).tolist() for _ in range(4)]
    assert chosen[0] == [[25, 30]]
    assert sorted(chosen[1:]) == [[], [[5, 70]], [[60, 5]]]
    assert Gaps(by_hull=True).points(front[:1], front[:1], 5).shape == (0, 2)


@given(st.integers(0, 2**32), st.integers(2, 40))
def test_points_by_the_hull_lie_on_qhulls_hull(seed, count):
    front = np.sort(np.random.default_rng(seed).random((count, 2)), axis=0) * [1, -1]
    points = Gaps(by_hull=True).points(front, front, count)
    faces = ConvexHull([*front, [2, 1]]).equations
    assert len(points) == count - 1
    assert (points @ faces[:, :2].T + faces[:, 2]).max(axis=1) == pytest.approx(0, abs=1e-9)


def two_bowls(x):
    return x @ x, (x - 1) @ (x - 1)


def test_the_default_nearly_reaches_a_known_hypervolume():
    problem = optlearn.problem("bbob_biobj", function=1, dim=3)
    assert optlearn.minimize(problem, budget=400).hypervolume > 5 / 6 - 0.01  # that of two spheres


def test_the_default_follows_a_concave_front_along_a_constraint():
    result = optlearn.minimize(
        lambda x: x, bounds=[(0, 2)] * 2, inequalities=lambda x: 1 - x @ x, objectives=2, budget=150
    )
    angles = np.sort([0, *np.arctan2(*result.x.T), np.pi / 2])
    assert np.median(np.linalg.norm(result.x, axis=1)) < 1.01
    assert np.diff(angles).max() < 0.2


def test_the_default_needs_neither_a_box_nor_a_limit():
    result = optlearn.minimize(two_bowls, [30.0, -8.0], objectives=2)
    assert result.message == "converged"
    assert np.median(np.abs(np.sqrt(result.fun).sum(axis=1) - np.sqrt(2))) < 1e-3
    assert result.fun.min(axis=0) == pytest.approx([0, 0], abs=1e-4)


@pytest.mark.parametrize("count", [3, 5])
def test_the_default_beats_chance_with_more_objectives_and_failing_calls(count):
    suite = optlearn.problem("dtlz", function=2, objectives=count, dim=count + 2)

    def failing(x):
        return np.where(x[:, -1:] < 0.3, np.nan, suite.value(x))

    terms = {"bounds": suite.bounds, "objectives": count, "batch": True, "budget": 200}
    ours, chance = (optlearn.minimize(failing, method=m, **terms) for m in ("portfolio", "random"))
    scale = suite.trade_off.scale(ours.fun)
    assert scale.hypervolume(ours.fun) > scale.hypervolume(chance.fun)
