"""The suites' settings, and the rules and figures that they hand to reports."""

import json
import subprocess
import sys

import pytest

from optlearn.base.errors import InputError
from optlearn.core.suite import checkpoint_costs
from optlearn.problems import PROBLEMS


def facts_of(name, **settings):
    problem = PROBLEMS.create(name, **settings)
    return problem.suite.facts(problem.function, problem.dim)


@pytest.mark.parametrize("typed", [5, 5.0, "5", "F5", "f5", " F05 "])
def test_a_function_has_several_spellings(typed):
    assert PROBLEMS.spec("cec17", {"function": typed}).settings == {"function": 5}
    facts = PROBLEMS.create("CEC 2017", function=typed).describe()
    assert facts == {"function": 5, "dim": 30, "title": "Rastrigin", "optimum": 500}


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("cec17", {"function": 2}, "withdrawn.*1, or 3 to 30"),
        ("cec17", {"function": "F2"}, "withdrawn"),
        ("cec17", {"function": 31}, "31.*1, or 3 to 30"),
        ("cec17", {"function": 5.5}, "1, or 3 to 30"),
        ("cec17", {"function": "rastrigin"}, "1, or 3 to 30"),
        ("cec17", {"function": 5, "dim": 7}, "7.*10, 30, 50 and 100"),
        ("cec17", {"function": 5, "instance": -1}, "0 for the official data"),
        ("cec14", {"function": 31}, "31.*1 to 30"),
        ("cec22", {"function": 13}, "13.*1 to 12"),
        ("cec22", {"function": 1, "dim": 30}, "10 and 20"),
        ("cec06", {"function": "g25"}, "1 to 24"),
        ("engineering", {"function": "welded_bean"}, "welded_beam"),
        ("engineering", {"function": "pressure_vessel", "variant": 6000}, "6059.714.*5885.333"),
        ("bbob", {"function": 0}, "1 to 24"),
        ("bbob", {"function": 1, "dim": 100}, "2, 3, 5, 10, 20 and 40"),
        ("bbob", {"function": 1, "instance": 0}, "1 to 100,000"),
        ("classic", {"function": "rosenbrok"}, "Did you mean 'rosenbrock'"),
        ("classic", {"function": "rosenbrock", "dim": 1}, "2 to 1,000,000"),
        ("classic", {"function": "sphere", "dim": 10**12}, "1 to 1,000,000"),
        ("classic", {"function": "himmelblau", "dim": 3}, "only 2"),
        ("classic", {"function": "rosenbrock", "shift": 20}, "-6 to 9"),
        ("classic", {"function": "sphere", "start": [0, 9]}, r"start\[1\] is 9"),
        ("classic", {"function": "sphere", "dim": 3, "start": [0, 1]}, "each of the 3"),
    ],
)
def test_bad_settings_name_the_valid_ones(name, settings, message):
    with pytest.raises(InputError, match=message):
        PROBLEMS.create(name, **settings)


def test_checking_settings_loads_neither_numba_nor_tensorflow():
    script = """
import sys
from optlearn.problems import PROBLEMS
from optlearn.core.traits import traits_of
for name in PROBLEMS:
    if functions := traits_of(PROBLEMS.factory(name)).axes.get("function"):
        PROBLEMS.create(name, function=functions[0]).describe()
print({"numba", "tensorflow"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


@pytest.mark.parametrize(
    ("name", "dim", "algorithm", "mean"),
    [("cec17", 30, "jSO", 58.67), ("cec22", 10, "EA4eig", 1.26)],
)
def test_published_results_belong_to_the_official_data(name, dim, algorithm, mean):
    rows = facts_of(name, function=4, dim=dim)["published"]
    means = {row["algorithm"]: float(row["mean"]) for row in rows}
    assert means[algorithm] == pytest.approx(mean, abs=0.01)
    assert not facts_of(name, function=4, dim=dim, instance=1)["published"]


@pytest.mark.parametrize(
    ("dim", "first", "last"), [(10, [200, 316, 502], 200_000), (20, [125, 227, 414], 1_000_000)]
)
def test_the_checkpoints_of_2022_go_by_dimension(dim, first, last):
    facts = facts_of("cec22", function=1, dim=dim)
    costs = checkpoint_costs(facts["checkpoints"], facts["budget"])
    assert (len(costs), costs[:3], costs[-1]) == (16, first, last)


def test_running_times_of_2009_are_json():
    described = [PROBLEMS.create("bbob", function=k, dim=40).describe() for k in range(1, 25)]
    times = [json.loads(json.dumps(each["reference_ert"], allow_nan=False)) for each in described]
    assert all(len(each["targets"]) == len(each["evaluations"]) == 8 for each in times)
    assert times[0]["evaluations"][-1] == 83
