"""A report knows a suite only by what the store keeps of it."""

import json

import numpy as np
import pytest

import optlearn
from optlearn.tasks.export import export
from tests.report.made_up_results import cec_problem, made_up
from tests.report.samples import tables

MINE = optlearn.Suite("My suite", checkpoints=(0.5, 1), resolution=1e-3, exports_solved_at=True)


def mine(function, dim, instance=1):
    settings = {"function": function, "dim": dim, "instance": instance}
    facts = {"optimum": 10.0 * instance, "suite": MINE.facts(function, dim)}
    return {"name": "mine", "settings": settings, "function": function, "dim": dim, **facts}


@pytest.fixture
def two_suites():
    makers = {"cec": cec_problem, "mine": mine}
    grid = [(name, function, dim) for name in makers for function in (1, 3) for dim in (10, 30)]
    problems = {str(each): makers[each[0]](*each[1:]) for each in grid}
    # a wins on one dimension of each suite, and b on the other.
    wins = {str(each): (each[0] == "cec") == (each[2] == 10) for each in grid}
    samples = {(p, x): [1 if won == (x == "a") else 2] for p, won in wins.items() for x in "ab"}
    return made_up(problems, samples)


@pytest.fixture
def instances():
    problems = {f"i{number}": mine(4, 2, number) for number in (1, 2, 71)}
    return made_up(problems, {(p, "a"): [at + 1] for at, p in enumerate(problems)})


def test_two_suites_at_two_dimensions_are_ranked_apart(two_suites):
    found = tables(two_suites)
    firsts = found["mean_ranks"].data.groupby("suite", sort=False)["optimizer"].first()
    assert firsts.to_dict() == {
        **{"CEC 2017, D = 10": "a", "CEC 2017, D = 30": "b"},
        **{"My suite, D = 10": "b", "My suite, D = 30": "a"},
    }
    assert len(found["cec_summary"].data) == len(found["my_suite_summary"].data) == 8


def test_instances_are_repeats_of_one_problem(instances):
    data = tables(instances)["my_suite_summary"].data
    assert data[["function", "runs", "median"]].to_numpy().tolist() == [[4, 3, 2]]


def test_the_ioh_export_has_each_instances_number_and_its_own_gap(instances, tmp_path):
    (path,) = export(instances, "ioh", tmp_path).glob("a/*.json")
    description = json.loads(path.read_text())
    runs = description["scenarios"][0]["runs"]
    assert (description["suite"], description["function_id"]) == ("Mysuite", 4)
    assert [(run["instance"], run["best"]["y"]) for run in runs] == [(1, 1), (2, 2), (71, 3)]


def test_two_suites_share_no_file_and_no_id(two_suites, tmp_path):
    two_suites.runs["solved_at"] = np.nan
    two_suites.runs.loc[8, "solved_at"] = 77
    folder = export(two_suites, "cec", tmp_path)
    assert len(np.loadtxt(folder / "cec/a_1_10.txt")) == 14
    assert list(np.loadtxt(folder / "my_suite/a_1_10.txt")) == [3, 2, 77]
    assert list(np.loadtxt(folder / "my_suite/b_1_10.txt")) == [2, 1, 100_000]
    described = export(two_suites, "ioh", tmp_path).glob("a/*.json")
    assert {json.loads(path.read_text())["function_id"] for path in described} == {1, 3, 101, 103}
