import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import optlearn
from optlearn.base.errors import InputError
from optlearn.core.trade_off import Scale, thinned

BOX = [(-1, 2)] * 2


def two_bowls(x):
    return x @ x, (x - 1) @ (x - 1)


def undominated(vectors):
    return {tuple(a) for a in vectors if not any((b <= a).all() and (b < a).any() for b in vectors)}


def search(function=two_bowls, **given):
    usual = {"bounds": BOX, "objectives": 2, "method": "nsga2", "budget": 250}
    return optlearn.minimize(function, **usual | given)


@pytest.mark.parametrize("method", ["nsga2", "sms_emoa", "random"])
def test_the_result_is_the_front_of_all_feasible_points_met(method):
    met = []

    def function(x):
        met.extend([np.array(two_bowls(x))] * int(0.3 <= x[0] <= 1.5))
        return (np.nan, -9.0) if x[0] > 1.5 else two_bowls(x)

    result = search(function, method=method, inequalities=lambda x: 0.3 - x[0])
    assert set(map(tuple, result.fun)) == undominated(met)
    assert np.array_equal(result.fun, list(map(two_bowls, result.x)))
    assert np.array_equal(result.front[["x1", "x2", "f1", "f2"]], np.c_[result.x, result.fun])
    assert (np.diff(result.trace[:, 1]) >= 0).all()
    assert result.trace[-1].tolist() == [250, result.hypervolume]
    assert type(result.hypervolume) is float  # tuning subtracts its comparisons


@pytest.mark.parametrize("method", ["nsga2", "sms_emoa"])
def test_signs_and_units_change_nothing(method):
    plain = search(method=method)
    other = search(
        lambda x: np.multiply(two_bowls(x), [1024, -1]), maximize=[False, True], method=method
    )
    assert np.array_equal(other.x, plain.x)
    assert np.array_equal(other.fun, plain.fun * [1024, -1])
    assert (other.hypervolume, other.knee) == (pytest.approx(plain.hypervolume), plain.knee)


def test_names_batches_and_a_journal_give_one_front(tmp_path):
    calls = []

    def by_name(a, b):
        calls.append(a)
        return {"gain": -((a - 1) ** 2) - b, "height": a * a - b, "other": "unused"}

    terms = {"bounds": {"a": (-1, 2), "b": {"values": [0, 0.5, 2]}}, "budget": 120}
    terms["objectives"] = {"height": "min", "gain": "max"}
    front = search(by_name, **terms).front
    assert list(front) == ["a", "b", "height", "gain"]
    assert np.allclose(front["gain"], -((front["a"] - 1) ** 2) - front["b"])
    pd.testing.assert_frame_equal(search(by_name, batch=True, **terms).front, front)
    for paid in (120, 0):
        calls.clear()
        kept = search(by_name, journal=tmp_path / "calls.jsonl", **terms)
        pd.testing.assert_frame_equal(kept.front, front)
        assert abs(len(calls) - paid) <= 1


def test_known_rows_are_part_of_the_front():
    known = search(budget=400).front
    result = search(known=known, budget=1)
    assert len(result.front.merge(known)) >= len(known) - 2


def test_no_feasible_point_gives_an_empty_front():
    result = search(inequalities=lambda x: 1 + x @ x)
    assert result.fun.shape == (0, 2)
    assert result.violation >= 1
    assert not result.success


def test_patience_counts_iterations_without_a_new_point_on_the_front():
    flat = search(lambda x: (1.0, 2.0), patience=3, budget=5000)
    assert (flat.message, flat.nit, len(flat.x)) == ("patience", 4, 1)
    assert search(patience=3, budget=1000).message == "budget"


def test_a_long_run_keeps_a_bounded_front_in_bounded_memory():
    search(budget=1)
    problem = optlearn.from_function(lambda x: np.c_[x, 1 - x], [(0, 1)], objectives=2, batch=True)
    problem.is_pure = True  # or up to 20,000 rows would be kept in case of noise
    tracemalloc.start()
    line = optlearn.minimize(problem, "random", budget=20_000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(line.x) == 2000
    assert np.diff(line.fun[:, 0]).max() < 3 / 2000
    assert peak < 20_000 * 5 * 8  # less than all its rows would take


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"method": "cmaes"}, "for one objective"),
        ({"objectives": 6}, "2 to 5 objectives"),
        ({"objectives": 3}, "must return 3 numbers"),
        ({"objectives": None}, "give objectives=2"),
        ({"objectives": {"a": "min", "b": "most"}}, "min or max"),
        ({"objectives": ["x1", "b"]}, "names a variable"),
        ({"maximize": [True]}, "a value for each"),
        ({"reference": {"f3": 1}}, "objective 'f3'"),
        ({"target": 0}, "no 'gap', 'target'"),
    ],
)
def test_what_cannot_give_a_front_is_refused(given, cause):
    with pytest.raises(InputError, match=cause):
        search(**given)


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.integers(2, 5), st.integers(0, 1000))
def test_the_hypervolume_is_the_share_of_cells_dominated_and_pymoos(count, seed):
    vectors = np.random.default_rng(seed).integers(0, 4, (6, count)).astype(float)
    cells = np.indices([4] * count).reshape(count, -1).T
    share = (cells[:, None] >= vectors).all(axis=2).any(axis=1).mean()
    assert Scale(np.zeros(count), np.full(count, 4.0)).hypervolume(vectors) == pytest.approx(share)
    indicator = pytest.importorskip("pymoo.indicators.hv").HV(ref_point=np.full(count, 4.0))
    assert indicator(vectors) / 4**count == pytest.approx(share)


def test_a_front_outside_the_box_scores_minus_its_distance():
    scale = Scale(np.zeros(2), np.array([1.0, 10.0]))
    assert scale.hypervolume(np.array([[4.0, 50.0], [9.0, 0.0]])) == -5


def test_thinning_keeps_the_extremes_and_even_gaps():
    first = np.random.default_rng(0).random(500) ** 3
    kept = first[thinned(np.c_[first, 1 - first], 20)]
    assert (len(kept), kept.min(), kept.max()) == (20, first.min(), first.max())
    assert np.diff(np.sort(kept)).max() < 2 / 19


def test_a_journal_does_not_answer_for_other_objectives(tmp_path):
    def outputs(x):
        return {"a": x[0], "b": -x[0], "c": 1 - x[0]}

    search(outputs, objectives=["a", "b"], journal=tmp_path / "calls.jsonl", budget=5)
    with pytest.warns(UserWarning, match="journal"):
        result = search(outputs, objectives=["a", "c"], journal=tmp_path / "calls.jsonl", budget=5)
    assert result.fun.sum(axis=1) == pytest.approx(1)
