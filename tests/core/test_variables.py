import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import optlearn
from optlearn.core.variables import Variables

BEAM = {
    "width": {"low": 0.1, "high": 2},
    "ribs": {"low": 2, "high": 12, "type": "integer"},
    "length": 3,
    "stiffness": {"low": "1e-4", "high": 1e-1, "Scale": "Log"},
    "alloy": {"choices": ["steel", "aluminium", "brass"]},
    "turns": {"low": 1, "high": 1000, "type": "integer", "scale": "log"},
}
shares = st.lists(st.floats(0, 1), min_size=5, max_size=5).map(np.array)


def test_the_corners_of_the_box_are_exactly_the_ends():
    variables = Variables(BEAM)
    assert list(variables.design_at(np.zeros(5)).values()) == [0.1, 2, 3, 1e-4, "steel", 1]
    assert list(variables.design_at(np.ones(5)).values()) == [2, 12, 3, 0.1, "brass", 1000]


def test_each_value_has_an_equal_share_of_the_box():
    variables = Variables(BEAM)
    designs = [variables.design_at(np.full(5, (k + 0.5) / 330)) for k in range(330)]
    for name, count in [("ribs", 11), ("alloy", 3)]:
        _, counts = np.unique([each[name] for each in designs], return_counts=True)
        assert list(counts) == [330 // count] * count
    assert sum(each["stiffness"] < 1e-3 for each in designs) == 110


@given(shares)
def test_a_design_survives_encoding_and_the_store(share):
    variables = Variables(BEAM)
    design = variables.design_at(share)
    stored = Variables(json.loads(json.dumps(variables.facts())))
    x = stored.decode(variables.encode(design))
    assert stored.design(x) == pytest.approx(design)
    assert variables.encode(x) == pytest.approx(variables.encode(design))
    assert [type(design[name]) for name in ("width", "ribs", "turns")] == [float, int, int]


@given(shares)
def test_the_least_step_changes_each_discrete_value(share):
    variables = Variables(BEAM)
    point = variables.bounds[:, 0] + share * np.ptp(variables.bounds, axis=1)
    ahead, behind = (variables.decode(point + k * variables.least_steps(point)) for k in (1, -1))
    assert list(ahead > behind) == [False, True, False, False, True, True]
    assert np.array_equal(variables.decode(variables.snap(point)), variables.decode(point))


@pytest.mark.parametrize(
    ("variable", "message"),
    [
        ({"low": 2, "high": 1}, "above 'high'"),
        ({"low": 0, "high": 1, "scale": "log"}, "log scale"),
        ({"low": 0.5, "high": 3, "type": "integer"}, "whole"),
        ({"low": 0, "hihg": 1}, "Did you mean 'high'"),
        ({"low": 0}, "needs 'low' and 'high'"),
        ({"low": 0, "high": float("inf")}, "finite"),
        ({"choices": []}, "empty"),
        ({"choices": ["a", "a"]}, "twice"),
        ({"choices": ["a"], "low": 0}, "alone"),
        ([1, 2, 3], "pair"),
    ],
)
def test_a_bad_variable_is_named(variable, message):
    with pytest.raises(optlearn.InputError, match=f"variable 'depth'.*{message}"):
        optlearn.from_function(lambda depth: 0, {"depth": variable})


def mass(width, ribs, length, stiffness, alloy, turns):
    misfit = (width - 1) ** 2 + (ribs - 5) ** 2 + np.log(stiffness / 2e-3) ** 2
    return length + misfit + (alloy != "aluminium") + np.log(turns / 7) ** 2


@pytest.mark.parametrize("batch", [False, True])
def test_the_best_design_comes_back_by_name(batch):
    problem = optlearn.from_function(mass, BEAM, batch=batch)
    result = optlearn.minimize(problem, "lshade", budget=4000)
    assert result.x == pytest.approx([1, 5, 3, 2e-3, 1, 7], rel=0.01)
    assert result.variables["alloy"] == "aluminium"
    assert result.fun == pytest.approx(mass(**result.variables), rel=1e-12)


def test_a_start_is_given_by_name():
    start = {"width": 2, "ribs": 3, "stiffness": 0.1, "alloy": "brass", "turns": 1}
    problem = optlearn.from_function(mass, BEAM)
    result = optlearn.minimize(problem, "lbfgs", x0=start, budget=1)
    assert result.variables == start | {"length": 3}
    with pytest.raises(optlearn.InputError, match=r"'alloy'.*Did you mean 'brass'"):
        optlearn.minimize(problem, "lbfgs", x0=start | {"alloy": "bras"})


def test_a_gradient_by_name_follows_the_log_scale():
    problem = optlearn.from_function(
        lambda a, b: a * b**2,
        {"a": (0, 3), "b": {"low": 0.1, "high": 10, "scale": "log"}},
        gradient=lambda a, b: {"b": 2 * a * b, "a": b**2},
    )
    point, steps = np.array([2.0, 0.7]), 1e-6 * np.eye(2)
    differences = (problem.value(point + steps) - problem.value(point - steps)) / 2e-6
    assert problem.value_and_gradient(point)[1][0] == pytest.approx(differences)


@pytest.mark.parametrize("how", ["plain", "batch", "journal"])
@pytest.mark.parametrize("choices", [[1, 0.5, 1.0, True], ["auto", False, 0, None, "0"]])
def test_each_choice_arrives_as_the_object_that_was_given(tmp_path, how, choices):
    seen = set()

    def one(pick):
        seen.add(repr(pick))
        return float(repr(pick) != repr(choices[2]))

    function = (lambda pick: [one(each) for each in pick]) if how == "batch" else one
    options = {"batch": how == "batch", "journal": how == "journal" and tmp_path / "calls"}
    problem = optlearn.from_function(function, {"pick": {"choices": choices}}, **options)
    result = optlearn.minimize(problem, "random", budget=150)
    assert seen == set(map(repr, choices))
    assert repr(result.variables["pick"]) == repr(choices[2])
    for choice in choices:
        point = problem.space.encode({"pick": choice})
        assert repr(problem.space.variables.design(problem.space.decode(point))["pick"]) == repr(
            choice
        )
