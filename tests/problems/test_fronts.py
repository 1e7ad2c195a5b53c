import pickle

import numpy as np
import pytest

import optlearn

CASES = [("zdt", f, {}) for f in (1, 2, 3, 4, 6)]
CASES += [("dtlz", f, {"objectives": count}) for f in range(1, 8) for count in (2, 3, 5)]


@pytest.mark.parametrize(("suite", "function", "settings"), CASES)
def test_values_and_boxes_are_pymoos(suite, function, settings):
    ours = optlearn.problem(suite, function=function, **settings)
    sizes = {"n_var": ours.dim, "n_obj": settings["objectives"]} if settings else {}
    theirs = pytest.importorskip("pymoo.problems").get_problem(f"{suite}{function}", **sizes)
    points = ours.space.uniform_points(np.random.default_rng(function), 20)
    assert np.array_equal(ours.bounds.T, theirs.bounds())
    assert np.allclose(ours.value(points), theirs.evaluate(points), rtol=1e-10)


@pytest.mark.parametrize(("suite", "function"), [("zdt", 3), ("zdt", 6), ("dtlz", 1), ("dtlz", 7)])
def test_the_scale_spans_the_true_front_and_a_tenth(suite, function):
    problem = optlearn.problem(suite, function=function)
    points = np.full((20_000, problem.dim), 0.5 if function == 1 else 0.0)
    free = len(problem.trade_off.names) - 1
    points[:, :free] = np.random.default_rng(0).uniform(-0.1, 1.1, (20_000, free)).clip(0, 1)
    vectors = problem.value(points)
    stated = problem.trade_off.scale(vectors)
    assert np.allclose(stated, stated.around(vectors), atol=0.04)  # a sample overshoots


@pytest.mark.parametrize(("dim", "instance"), [(2, 1), (5, 15)])
def test_bbob_biobj_is_cocos(dim, instance):
    cocoex = pytest.importorskip("cocoex")
    suite = cocoex.Suite("bbob-biobj", f"instances: {instance}", f"dimensions: {dim}")
    points = np.random.default_rng(dim).uniform(-5, 5, (3, dim))
    for function, theirs in enumerate(suite, start=1):
        ours = optlearn.problem("bbob_biobj", function=function, dim=dim, instance=instance)
        vectors = pickle.loads(pickle.dumps(ours)).value(points)
        ideal, reference = ours.trade_off.scale(vectors)
        assert np.allclose(vectors, [theirs(point) for point in points], rtol=1e-12)
        assert np.array_equal(reference, theirs.largest_fvalues_of_interest)
        assert (ideal < np.minimum(reference, vectors.min(axis=0))).all()
    assert function == 55
