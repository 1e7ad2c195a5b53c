"""A binary variable, wherever variables go."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import optlearn
from optlearn import InputError
from optlearn.core.bits import bits_text, read_bits
from optlearn.core.space import Space
from optlearn.core.variables import Variables
from optlearn.problems.known import read_known
from tests.lab import Lab

BITS = {"on": {"type": "binary", "size": 4}}
MIXED = {"gap": (0, 3), **BITS, "fixed": 7, "lid": {"type": "binary"}, "r": {"values": [10, 22]}}


def weight(on, **_):
    return float(on @ [8, 4, 2, 1])


@settings(max_examples=30)
@given(st.lists(st.integers(0, 1), min_size=1, max_size=60))
def test_every_spelling_gives_the_same_bits(bits):
    array, digits = np.array(bits), "".join(map(str, bits))
    forms = [bits, array, array > 0, array * 1.0, [each > 0 for each in bits]]
    for form in [*forms, *map(str, forms), digits, f"'{digits}", f"0b{digits}", bits_text(array)]:
        assert read_bits(form, len(bits)).tolist() == bits


def test_points_x_and_designs_agree_beside_other_variables():
    space = Space(variables := Variables(MIXED))
    assert space.is_bit.tolist() == [False, *[True] * 5, False]
    x = space.decode(np.array([1.5, -0.5, 0.49, 0.5, 1.5, 0.7, 1.2]))
    assert x.tolist() == [1.5, 0, 0, 1, 1, 7, 1, 22]
    assert variables.written(x) == {"gap": 1.5, "on": "b0011", "fixed": 7, "lid": 1, "r": 22}
    assert variables.columns(np.array([x, x]))["on"].tolist() == [[0, 0, 1, 1]] * 2
    for form in (x, x.tolist(), variables.design(x), variables.written(x)):
        assert space.decode(space.encode(form)).tolist() == x.tolist()
    assert Variables(variables.facts()).facts() == variables.facts()


@pytest.mark.parametrize(
    ("variable", "x0", "cause"),
    [
        ({"type": "binary", "size": 10**12}, None, "over the limit of 100,000"),
        ({"type": "binary", "size": 0}, None, "'size' cannot be 0"),
        ({"low": 0, "high": 1, "size": 4}, None, "'type' and 'size' alone"),
        (BITS["on"], [0, 1], r"on \(4 bits\)"),
        (BITS["on"], np.array([0, 0.5, 1, 1]), "not a row of 0 and 1"),
        (BITS["on"], {"on": "001"}, "needs 4 bits, and has 3"),
    ],
)
def test_bad_bits_are_refused(variable, x0, cause):
    with pytest.raises(InputError, match=cause):
        optlearn.minimize(weight, x0, bounds={"on": variable}, budget=5)


def test_a_journal_replays_bits_and_the_function_may_write_to_them(tmp_path):
    def spoils(on, **_):
        value, on[:] = weight(on), 1
        return value

    arguments = {"bounds": MIXED, "method": "random", "budget": 30, "journal": tmp_path / "calls"}
    first, text = optlearn.minimize(spoils, **arguments), (tmp_path / "calls").read_text()
    assert first.fun == weight(**first.variables)
    assert optlearn.minimize(spoils, **arguments).x.tolist() == first.x.tolist()
    assert (tmp_path / "calls").read_text().count('"design"') == text.count('"design"') > 25


def test_bits_that_were_saved_as_numbers_get_their_zeros_back(tmp_path):
    def read(text, size=4):
        (path := tmp_path / "lab.csv").write_text(f"on,value\n{text}")
        table = read_known(path, Space(Variables({"on": {"type": "binary", "size": size}})))
        return list(map(bits_text, table.points)), " ".join(table.notices)

    assert read("0011,1\n1000,2\n") == (["b0011", "b1000"], "")
    points, notice = read("11,1\n1000,2\n0,3\n")
    assert (points, "leading zeros" in notice) == (["b0011", "b1000", "b0000"], True)
    points, notice = read("0011,1\n100,2\n")  # a slip, as another has kept its zeros
    assert (points, "needs 4 bits" in notice) == (["b0011"], True)
    points, notice = read("1.1011E+19,1\n", size=20)
    assert (points, "spreadsheet" in notice) == ([], True)


def test_a_frame_may_hold_long_arrays():
    on = np.arange(2000) % 2
    known = pd.DataFrame({"on": [on], "value": [-1.0]})
    bounds = {"on": {"type": "binary", "size": 2000}}
    result = optlearn.minimize(lambda on: 0, bounds=bounds, known=known, method="random", budget=2)
    assert result.variables["on"].tolist() == on.tolist()


@pytest.mark.usefixtures("no_workers")
def test_a_program_gets_digits_and_a_list_and_its_table_survives_pandas(tmp_path):
    lab = Lab(
        tmp_path,
        """\
problems:
  - name: command
    run: [sh, -c, 'cat >> seen; cat "$2/in.txt" >> filled; echo "1$1"', sh, "{on}", "{dir}"]
    templates: [in.txt]
    variables: {on: {type: binary, size: 4}}
    start: {on: 0011}
optimizers: [random]
stop: {budget: 6}
""",
    )
    (tmp_path / "in.txt").write_text("mask {on}\n")
    assert lab.run().exit_code == 0
    assert json.loads((tmp_path / "seen").read_text().splitlines()[0]) == {"on": [0, 0, 1, 1]}
    assert (tmp_path / "filled").read_text().startswith("mask 0011\n")
    calls = pd.read_csv(lab.folder / "evaluations.csv")
    assert calls["on"].tolist() == [f"b{str(round(value))[1:]}" for value in calls["value"]]
    known = optlearn.from_function(weight, BITS, known=calls).known
    assert list(map(bits_text, known.points)) == calls["on"].tolist()


def test_a_study_goes_on_from_its_saved_rows_and_refuses_too_many_bits(tmp_path):
    study = optlearn.Study(BITS)
    for design in study.ask(6):
        study.tell(design, weight(**design))
    study.evaluations.to_csv(path := tmp_path / "rows.csv")
    again = optlearn.Study(BITS, known=pd.read_csv(path))
    assert again.best.fun == study.best.fun == weight(**again.best.variables)
    assert again.effects()["variable"].unique().tolist() == [f"on[{bit}]" for bit in range(4)]
    with pytest.raises(InputError, match="at most 200, not 1,000"):
        optlearn.Study({"on": {"type": "binary", "size": 1000}})


def test_a_front_has_its_bits_as_text():
    def both(on):
        return weight(on), weight(1 - on)

    result = optlearn.minimize(both, bounds=BITS, objectives=2, method="random", budget=300)
    assert result.front["on"].tolist() == [f"b{number:04b}" for number in range(16)]
