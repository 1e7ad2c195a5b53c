import sys

import numpy as np
import pandas as pd
import pytest

import optlearn
from optlearn.core.known import known_key
from optlearn.core.space import Space
from optlearn.core.variables import Variables
from optlearn.problems.known import read_known

LAB = {
    "temp": {"low": 20, "high": 90, "step": 0.5},
    "dose": {"low": 1e-4, "high": 1, "scale": "log"},
    "flag": {"choices": ["water", "-O2", None]},
    "size": 3,
}
CLEAN = "temp,dose,flag,value\n20.5,0.001,water,1.5\n90,0.25,-O2,-2\n33,1,null,7\n"
BOX = [(-3, 5)] * 3


def bowl(x):
    return float(np.sum((x - 1) ** 2))


def table(points, function=bowl):
    frame = pd.DataFrame(points, columns=["x1", "x2", "x3"])
    return frame.assign(value=[function(np.array(each)) for each in points])


def scattered(count=30):
    return np.random.default_rng(99).uniform(-3, 5, (count, 3))


def calls_of(optimizer, known, budget, x0=None, function=bowl, **settings):
    calls = []

    def counted(x):
        calls.append(x.copy())
        return function(x)

    problem = optlearn.from_function(counted, BOX, known=known, **settings)
    return optlearn.minimize(problem, optimizer, budget=budget, x0=x0), np.array(calls)


def read(tmp_path, text, outputs=("value",)):
    (path := tmp_path / "lab.csv").write_text(text)
    return read_known(path, Space(Variables(LAB)), outputs)


def test_every_saved_form_has_the_same_key(tmp_path):
    (clean := tmp_path / "clean.csv").write_text(CLEAN)
    (german := tmp_path / "german.txt").write_bytes(
        "Größen\r\nValue;Temp;Dose;Flag;size;note\r\n7;33;1;;3;a\r\n-2,0;90,0;2,5E-01;'-O2;3;\r\n"
        "1,5;20,5;0,001;Water ;3;b\r\n".encode("cp1252")
    )
    frame = pd.read_csv(clean)
    frame.to_excel(book := tmp_path / "book.xlsx")
    changed = frame.assign(value=[1.5, -2, 7.001])
    forms = clean, german, book, frame, frame.set_index("temp")
    problems = [optlearn.from_function(min, LAB, known=k) for k in forms]
    assert len(set(map(known_key, problems))) == 1
    assert known_key(optlearn.from_function(min, LAB, known=changed)) != known_key(problems[0])
    x = problems[0].space.decode(problems[0].known.points)
    assert x.tolist() == [[20.5, 0.001, 0, 3], [90, 0.25, 1, 3], [33, 1, 2, 3]]


def test_each_row_is_used_under_way_or_named(tmp_path):
    rows = [
        *("20,1,water,3,1,2", "95,1,water,3,1,2", ",1,water,3,1,2", "20,1,oil,3,1,2"),
        *("20.2,1,water,3,1,2", "20,1,water,4,1,2", "21,1,water,3,,", "22,1,water,3,failed,"),
        "20,1,water,3,1,NA",
    ]
    known = read(tmp_path, "\n".join(["temp,dose,flag,size,a,b", *rows]), ["a", "b"])
    assert known.outputs == [{"a": 1, "b": 2}, {}]
    assert [point[0] for point in [*known.points, *known.under_way]] == [0, 4, 2]
    assert known.under_way_notice == "lab.csv: there is no result yet in line 8."
    [notice] = known.notices
    for part in ("6 of its 9 rows", "Line 3: 'temp': it is 95", "Line 4: 'temp' is missing"):
        assert part in notice
    assert notice.endswith("Also lines 6-7, 10.")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("dose", "dosis"), "no column for the variable 'dose'. It has 'temp'"),
        (CLEAN.replace("value", "yield"), "no column for the output 'value'"),
        (CLEAN.replace("-2\n", "2 mg\n"), "line 3, column 'value': '2 mg'"),
        ("problem,evaluation,temp,dose,flag,value\na,1,20,1,water,1\nb,1,20,1,water,2", "'a', 'b'"),
    ],
)
def test_what_could_be_misread_is_refused(tmp_path, text, message):
    with pytest.raises(optlearn.InputError, match=message):
        read(tmp_path, text)


def test_a_choice_of_sheet_is_told(tmp_path):
    with pd.ExcelWriter(book := tmp_path / "lab.xlsx") as writer:
        for name in ("May", "June"):
            table(scattered(2)).to_excel(writer, sheet_name=name)
    with pytest.warns(UserWarning, match="lab.xlsx: The sheet 'May' was read, of May, June."):
        calls_of("de", book, 2)


def test_a_header_alone_is_no_rows(tmp_path):
    assert read(tmp_path, "temp,dose,flag,value\n").points == []


@pytest.mark.parametrize("optimizer", ["portfolio", "de", "ga", "cmaes", "surrogate", "optuna"])
def test_known_rows_are_free_and_the_best_of_all_is_reported(optimizer, tmp_path):
    known = table([*scattered(), [1, 1, 1]], lambda x: -bowl(x))
    settings = {"maximize": True, "journal": tmp_path / "calls.jsonl"}
    result, calls = calls_of(optimizer, known, 12, function=lambda x: -bowl(x), **settings)
    assert (result.fun, result.x.tolist()) == (0, [1, 1, 1])
    assert (result.trace[:, 1] == 0).all()
    assert len(calls) <= result.nfev <= 12
    assert not set(map(tuple, calls)) & set(map(tuple, known.to_numpy()[:, :3]))


def test_a_costly_function_is_never_called_for_a_known_design(tmp_path):
    (log := tmp_path / "log").touch()

    def logged(n):
        with log.open("a") as file:
            file.write(f"{n} ")
        return n

    known = pd.DataFrame({"n": [1, 2, 2, 5], "value": [1, 1.5, 2.5, np.inf]})
    variables, journal = {"n": {"values": [1, 2, 3, 5]}}, tmp_path / "calls.jsonl"
    problem = optlearn.from_function(logged, variables, known=known, journal=journal)
    assert optlearn.minimize(problem, "de", budget=100).variables == {"n": 1}
    assert set(log.read_text().split()) == {"3"}


def test_a_local_method_starts_from_the_best_row_unless_x0_is_given():
    known = table(scattered())
    best = known.to_numpy()[known["value"].argmin(), :3]
    assert np.allclose(calls_of("bfgs", known, 10)[1][0], best, atol=1e-3)
    assert calls_of("bfgs", known, 10, x0=[4, 4, 4])[1][0].tolist() == [4, 4, 4]


def test_a_population_is_half_known_rows_and_half_new():
    first = []

    class Spy:
        def minimize(self, objective, rng):
            from optlearn.optimizers.population.base import first_population

            first.extend(objective.value(first_population(objective, rng, 10)))

    known = table(scattered())
    result, calls = calls_of(Spy(), known, 100)
    assert first[:5] == sorted(known["value"])[:5]
    assert first[5:] == list(map(bowl, calls[:5]))
    assert result.nfev == 6  # with the repeat that tests for noise


def test_the_default_models_the_rows_from_its_first_call():
    known = table(scattered())
    result = optlearn.minimize(bowl, bounds=BOX, known=known, budget=4)
    assert result.fun < known["value"].min() / 100


def test_the_surrogate_skips_its_design_only_where_the_rows_are_spread():
    assert bowl(calls_of("surrogate", table(scattered(60)), 3)[1][0]) < 0.01
    huddled = 4 + scattered() / 1000
    _, calls = calls_of("surrogate", table(huddled), 8)
    assert (np.ptp(calls[:7], axis=0) > 5).all()  # as in any Latin hypercube of 7


@pytest.mark.parametrize("is_declared", [True, False])
def test_under_noise_a_known_design_may_win_but_its_value_is_drawn_afresh(is_declared):
    rng, known = np.random.default_rng(0), table([[1, 1, 1], [4, 4, 4]]).assign(value=[-5, -9])

    def noisy(x):
        return bowl(x) + 0.01 * rng.normal()

    result, _ = calls_of("random", known, 60, function=noisy, noisy=is_declared)
    assert result.x.tolist() == [1, 1, 1]
    assert abs(result.fun) < 0.05


@pytest.mark.parametrize("optimizer", ["epsilon_de", "surrogate", "optuna"])
def test_known_constraints_rank_the_rows(optimizer):
    known = table([[1, 1, 1], [2, 1, 1], [3, 1, 1]]).assign(g1=[1, 0, -1])
    result, _ = calls_of(optimizer, known, 4, inequalities=lambda x: 2 - x[0])
    assert (result.x.tolist(), result.fun, result.violation) == ([2, 1, 1], 1, 0)


def test_constraints_that_the_table_lacks_are_named():
    with pytest.raises(optlearn.InputError, match="no column for the output 'g1'"):
        calls_of("de", table(scattered()), 5, inequalities=lambda x: x)
    with pytest.raises(optlearn.InputError, match=r"has 1 inequalities.*problem has 3"):
        calls_of("de", table(scattered()).assign(g1=0), 5, inequalities=lambda x: x)


PROGRAM = """
import json, sys
status, flag = float(sys.argv[1]), sys.argv[2]
open("calls.log", "a").write(f"{status} {flag}\\n")
assert status != 4
print(json.dumps({"mass": status + (flag == "-O2"), "seconds": 9 - status}))
"""


@pytest.mark.usefixtures("no_workers")
def test_one_experiments_evaluations_are_anothers_known_rows(tmp_path):
    (tmp_path / "sim.py").write_text(PROGRAM)
    problem = {
        "name": "command",
        "run": [sys.executable, "-S", "sim.py", "{status}", "{flag}"],
        "folder": str(tmp_path),
        "variables": {"status": {"values": [1, 2.5, 4]}, "flag": {"choices": ["-O2", "-O3"]}},
        "constraints": {"seconds": {"max": 7}},
    }

    def run(name, **settings):
        config = {"problems": [problem | settings], "optimizers": "random", "stop": {"budget": 80}}
        return optlearn.run(config, tmp_path / "out", name=name, jobs=1).iloc[0]

    run("first")
    log, calls = (tmp_path / "calls.log").read_text(), tmp_path / "out/first/evaluations.csv"
    second = run("second", known=str(calls))
    assert (second["best"], second["best_was_known"]) == (2.5, 1)
    assert "It was known before" in (tmp_path / "out/second/report.html").read_text()
    pd.read_csv(calls)[::-1].to_excel(book := tmp_path / "calls.xlsx")
    assert run("second", known=str(book))["seconds"] == second["seconds"]  # the stored run
    assert (tmp_path / "calls.log").read_text() == log


def test_the_progress_shown_counts_known_rows(tmp_path, monkeypatch):
    shown = []
    monkeypatch.setattr("optlearn.core.journal.Journal.show", lambda _, each: shown.append(each))
    calls_of("random", table([[1, 1, 1.5]]), 3, journal=tmp_path / "calls.jsonl")
    assert shown[0].standing == (0, 0.25)
