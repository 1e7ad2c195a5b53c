"""The PBO suite, against ioh and against enumeration."""

import itertools
import pickle

import numpy as np
import pytest

import optlearn
from optlearn import InputError

ioh = pytest.importorskip("ioh")


@pytest.mark.parametrize("instance", [1, 2, 51])
def test_values_are_iohs(instance):
    rows = np.random.default_rng(instance).integers(2, size=(5, 100))
    for function in range(1, 26):
        ours = optlearn.problem("pbo", function=function, instance=instance)
        theirs = ioh.get_problem(function, instance, 100, ioh.ProblemClass.PBO)
        ours = pickle.loads(pickle.dumps(ours))
        assert (-ours.value(rows)).tolist() == [theirs(row.tolist()) for row in rows]


@pytest.mark.parametrize("function", range(1, 26))
def test_a_stated_optimum_is_the_best_of_all_designs(function):
    dim = {20: 9, 21: 9, 23: 16}.get(function, 10)
    rows = np.array(list(itertools.product([0.0, 1.0], repeat=dim)))
    if function == 23:  # only four queens can be optimal
        rows = rows[rows.sum(axis=1) == 4]
    for instance in (1, 60) if function == 23 else (1, 3, 60):
        problem = optlearn.problem("pbo", function=function, dim=dim, instance=instance)
        assert (problem.optimum is None) == (function in (18, 25))
        assert problem.optimum in (None, pytest.approx(problem.value(rows).min(), abs=1e-9))


@pytest.mark.parametrize(
    ("function", "dim", "cause"), [(20, 50, "square"), (24, 16, "of 5"), (1, 100_001, "dim")]
)
def test_an_impossible_size_is_refused(function, dim, cause):
    with pytest.raises(InputError, match=cause):
        optlearn.problem("pbo", function=function, dim=dim)
