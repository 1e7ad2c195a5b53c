import gzip

import numpy as np
import pytest

import optlearn.learning  # noqa: F401
from optlearn.base.errors import InputError
from optlearn.base.tables import table
from optlearn.core.registry import DATASETS

CLEAN = """\
length,weight,colour,Größe
5.1,1200,red,small
4.9,30,grün,small
-6.25,4500,red,large
7,12,blue,large
5.5,7,blue,small
0.5,99,red,large
"""
INPUTS = [
    [5.1, 1200, 1, 0, 0],
    [4.9, 30, 0, 1, 0],
    [-6.25, 4500, 1, 0, 0],
    [7, 12, 0, 0, 1],
    [5.5, 7, 0, 0, 1],
    [0.5, 99, 1, 0, 0],
]
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


@pytest.fixture
def load(tmp_path):
    def load(contents, name="mine.csv", target="Größe", **settings):
        path = tmp_path / name
        path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return DATASETS.create("csv", path=path, target=target, **settings)

    return load


SAVED = {
    "clean": CLEAN,
    "decimal commas": EUROPEAN,
    "thousands with points": EUROPEAN.replace("1200", "1.200"),
    "thousands with commas": CLEAN.replace("1200", '"1,200"'),
    "tabs": CLEAN.replace(",", "\t"),
    "bom": CLEAN.encode("utf-8-sig"),
    "windows": EUROPEAN.replace("\n", "\r\n").encode("cp1252"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "old mac lines": CLEAN.replace("\n", "\r"),
    "blank rows": "\n" + CLEAN.replace("\n", "\n\n,,,\n"),
    "title": "Survey of Größe, 2024\nExported;today\n\n" + CLEAN,
    "padded title": "Größe;;;\n;;;\n" + EUROPEAN,
    "padded names": CLEAN.replace(",", " , ").replace("Größe", " GRÖSSE "),
    "empty columns": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "quotes": "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.splitlines()),
    "line break in a cell": CLEAN.replace("grün", '"dark,\ngreen"'),
    "decomposed accents": CLEAN.replace("ö", "o\u0308")
    .replace("red", "ré", 1)
    .replace("red", "re\u0301"),
    "minus sign": CLEAN.replace("-", "\u2212"),
}


@pytest.mark.parametrize("form", SAVED)
def test_files_as_people_save_them(load, form):
    dataset = load(SAVED[form])
    np.testing.assert_array_equal(dataset.inputs, INPUTS)
    assert dataset.targets.tolist() == [0, 0, 1, 1, 0, 1]


def test_gzip(load):
    dataset = load(gzip.compress(CLEAN.encode()), "mine.csv.gz")
    assert (dataset.digest, dataset.label) == (load(CLEAN).digest, "mine")


def test_a_stated_encoding(load):
    contents = CLEAN.replace("Größe", "размер").replace("ü", "u").encode("cp1251")
    assert load(contents, target="размер", encoding="windows-1251").digest == load(CLEAN).digest


def test_drop_categorical_and_regression(load):
    dataset = load(CLEAN, target="length", drop=["Colour", "größe"], categorical="weight")
    np.testing.assert_array_equal(dataset.inputs, np.eye(6))
    np.testing.assert_array_equal(dataset.targets, np.array(INPUTS)[:, :1])


def test_a_stated_decimal_mark_settles_thousands(load):
    contents = "x;y\n1,200;a\n3,400;a\n5;b\n"
    with pytest.raises(InputError, match=r"line 2, column 'x': '1,200' .* set decimal"):
        load(contents, target="y")
    assert load(contents, target="y", decimal=",").inputs[0, 0] == 1.2
    assert load(contents, target="y", decimal=".").inputs[0, 0] == 1200


def test_a_dropped_column_may_hold_anything(load):
    assert load(CLEAN.replace("4500", "").replace("99", '"9,9"'), drop="weight").outputs == 2


def with_first_column(name, cells):
    return "".join(f"{a},{b}\n" for a, b in zip([name, *cells], CLEAN.splitlines(), strict=True))


@pytest.mark.parametrize(
    ("contents", "settings", "message"),
    [
        ("Title\n\n" + CLEAN.replace("4500", ""), {}, "line 6, column 'weight': .* missing"),
        (CLEAN.replace("4500", "NaN"), {}, r"line 4, column 'weight': .* missing \('NaN'\)"),
        (CLEAN.replace("grün", "N/A"), {}, "line 3, column 'colour': .* 'categorical'"),
        (CLEAN.replace(",blue,large", ",blue"), {}, "line 5, column 'Größe': .* missing"),
        (CLEAN.replace("4500", "heavy"), {}, "line 4, column 'weight': 'heavy' .* 'drop'"),
        (CLEAN.replace("4500", "inf"), {}, "line 4, column 'weight': 'inf'"),
        (CLEAN.replace("4500", "4_5"), {}, "line 4, column 'weight': '4_5'"),
        (with_first_column("tax", ["5%", "7%"] * 3), {}, "line 2, column 'tax': '5%'"),
        (CLEAN.replace("4500", '"4,5"'), {}, "decimal marks differ .*line 4"),
        (CLEAN.replace("4500", "4,5"), {}, "line 4 has 5 values, but the header has 4"),
        (CLEAN.replace("grün", '"grün'), {}, "line 3: .* unclosed quote"),
        (CLEAN.replace("grün", "Red"), {}, "line 3, column 'colour': 'Red' is 'red' elsewhere"),
        (CLEAN.replace("grün", "red."), {}, "'red.' is 'red' elsewhere"),
        (with_first_column("who", "abcdef"), {}, "column 'who' .* like an id.* 'drop'"),
        (with_first_column("", range(6)), {}, "column 'column 1' only counts the rows"),
        (with_first_column("Größe", range(6)), {}, "2 columns are called 'Größe'"),
        (CLEAN.replace("large", "small"), {}, "'small' in every row"),
        (CLEAN, {"target": "color"}, "unknown column 'color'. Did you mean 'colour'"),
        (EUROPEAN, {"target": "kind"}, "Choose from: length, weight, colour, Größe"),
        (CLEAN, {"target": "large"}, "unknown column 'large'"),
        (CLEAN, {"target": 7}, "unknown column '7'"),
        (CLEAN, {"drop": "wieght"}, "Did you mean 'weight'"),
        (CLEAN, {"drop": "Größe"}, "also under 'drop'"),
        (CLEAN, {"drop": ["length", "weight", "colour"]}, "no column is left"),
        (CLEAN, {"task": "regression"}, "line 2, column 'Größe': 'small' is a category"),
        (CLEAN, {"encoding": "klingon"}, "not text in klingon"),
        (CLEAN, {"name": "mine.gz"}, "cannot read it"),
        (CLEAN.splitlines()[0], {}, "no rows"),
        ("", {}, "needs a header"),
        (b"PK\x03\x04", {}, "cannot read it as an .xlsx workbook"),
    ],
)
def test_what_could_be_misread_is_refused(load, contents, settings, message):
    with pytest.raises(InputError, match=rf"mine\.\w+: .*{message}"):
        load(contents, **settings)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"none\.csv: cannot read it: No such file"):
        DATASETS.create("csv", path=tmp_path / "none.csv", target="y")


def test_the_limits_apply_after_decompression(load, monkeypatch):
    monkeypatch.setattr(table, "MAX_CELLS", 20)
    with pytest.raises(InputError, match="limit of 20 cells"):
        load(CLEAN)
    monkeypatch.setattr(table, "MAX_BYTES", 10**6)
    with pytest.raises(InputError, match="limit of 1 MB"):
        load(gzip.compress(b"1,2\n" * 10**6), "mine.csv.gz")
