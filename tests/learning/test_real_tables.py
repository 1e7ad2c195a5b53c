"""Tables as they come: with gaps, without a header, with ids, and in other formats."""

import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import optlearn.learning  # noqa: F401
from optlearn.base.errors import InputError
from optlearn.base.seeds import Instance
from optlearn.base.tables.misreadings import check_identifier
from optlearn.core.registry import DATASETS

RNG = np.random.default_rng(0)
FRAME = pd.DataFrame(
    {
        "size": RNG.normal(5, 1, 30).round(2),
        "colour": ["red", "blue", "blue"] * 10,
        "kind": np.repeat(["p", "q", "r"], 10),
    }
)
CLEAN = FRAME.to_csv(index=False)
GAPS = "size,colour,kind\n1,red,p\n,blue,q\n2,NA,p\n9,blue,q\n4,blue,\n"


@pytest.fixture
def load(tmp_path):
    def load(contents, name="mine.csv", test=None, **settings):
        path = tmp_path / name
        path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
        if test:
            settings["test_path"] = tmp_path / "test.csv"
            settings["test_path"].write_text(test)
        return DATASETS.create("csv", path=path, **{"target": "kind"} | settings)

    return load


def saved(write):
    buffer = io.BytesIO()
    write(buffer)
    return buffer.getvalue()


def two_sheets(buffer):
    with pd.ExcelWriter(buffer) as book:
        pd.DataFrame({"about": ["a survey"], "year": [2024]}).to_excel(book, sheet_name="Notes")
        FRAME.to_excel(book, sheet_name="Data", index=False, startrow=2, startcol=1)


def test_a_gap_is_refused_with_the_way_on(load):
    with pytest.raises(InputError, match=r"line 3, column 'size'.*'missing: impute'.*drop"):
        load(GAPS)


def test_rows_with_gaps_are_dropped_and_counted(load):
    dataset = load(GAPS + "3,red,p\n", missing="drop")
    assert dataset.inputs[:, 0].tolist() == [1, 9, 3]
    assert "3 of 6" in dataset.notices[0]


def test_gaps_are_filled_from_the_training_rows_alone(load):
    test = "kind,colour,size\np,red,1000\nq,red,2000\np,,3000\nq,red,\n"
    dataset = load(GAPS, missing="impute", test=test, scale="none")
    training, tested, _ = dataset.draw(0, Instance())
    assert training.inputs.tolist() == [[1, 1, 0], [2, 0, 1], [2, 0, 1], [9, 0, 1]]
    assert tested.inputs[-2:].tolist() == [[3000, 0, 1], [2, 1, 0]]
    assert "no 'kind': 1 of 5" in dataset.notices[0]


def test_a_note_below_the_table_is_not_filled_in_as_a_row(load):
    table = FRAME[["kind", "size", "colour"]].to_csv(index=False)
    dataset = load(table + "Source: our survey\n", missing="impute")
    assert dataset.digest == load(table).digest
    assert "nothing else: 1 of 31" in dataset.notices[0]


def test_a_class_of_one_row_is_named(load):
    assert "one row, perhaps misspelt: 'pp'" in load(CLEAN + "1,red,pp\n").notices[0]


def test_a_test_file_changes_the_digest_and_not_the_seeds(load):
    first, second = (load(CLEAN, test=FRAME[rows].to_csv(index=False)) for rows in np.s_[:5, 5:])
    assert first.identity == second.identity
    assert first.digest != second.digest


@pytest.mark.parametrize(
    ("test", "settings", "message"),
    [
        ("size,kind\n1,p\n", {}, r"test\.csv: it lacks the column 'colour'"),
        ("size,colour,kind\n1,green,p\n", {}, r"test\.csv: line 2.*unknown category 'green'"),
        ("size,colour,kind\n1,red,z\n", {}, "unknown category 'z'"),
        (CLEAN, {"folds": 3}, "give no 'folds'"),
    ],
)
def test_a_test_file_must_match(load, test, settings, message):
    with pytest.raises(InputError, match=message):
        load(CLEAN, test=test, **settings)


@pytest.mark.parametrize("target", ["kind", "column 3", "p"])
def test_a_missing_header_is_noticed(load, target):
    bare = FRAME.to_csv(index=False, header=False)
    with pytest.raises(InputError, match=r"no header.*'header: false'.*'column 1' to 'column 3'"):
        load(bare, target=target)
    assert load(bare, target="column 3", header=False).digest == load(CLEAN).digest


def test_years_are_names(load):
    assert len(load("2020,2021,2022\n2019,2030,1\n2025,2011,0\n2,3,1\n", target="2022").inputs) == 3


FORMATS = {
    "write.table": lambda: FRAME.set_axis(range(1, 31)).to_csv(sep=" ", index_label=False),
    "named rows": lambda: FRAME.rename(index="bird{}".format).to_csv(sep="\t", index_label=False),
    "workbook": lambda: saved(lambda file: FRAME.to_excel(file, index=False)),
    "second sheet": lambda: saved(two_sheets),
    "parquet": lambda: saved(FRAME.astype({"size": "float32", "kind": "category"}).to_parquet),
}


@pytest.mark.parametrize("form", FORMATS)
def test_other_formats_give_the_same_data(load, form):
    assert load(FORMATS[form]()).digest == load(CLEAN).digest


def test_a_sheet_is_picked_by_name_or_number(load):
    book = saved(two_sheets)
    assert load(book, sheet="data").digest == load(book, sheet=2).digest == load(CLEAN).digest
    with pytest.raises(InputError, match=r"unknown sheet 'Dta'.*Notes, Data"):
        load(book, sheet="Dta")


@pytest.mark.parametrize(
    ("contents", "name"),
    [
        ("% about\n@RELATION birds\n@attribute a numeric\n@data\n1,2\n", "ARFF"),
        ("+1 1:0.5 3:2\n-1 2:1 3:4\n", "LIBSVM"),
        ('[{"kind": "p", "size": 1}]', "JSON"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1", r"\.xls workbook"),
    ],
)
def test_a_format_that_is_not_read_is_named(load, contents, name):
    with pytest.raises(InputError, match=name):
        load(contents)


COUNTERS = {
    "SampleId": np.arange(1, 31),
    "": np.delete(np.arange(1, 32), 7),
    "specimen": np.arange(30)[::-1] * 10 + 1000,
    "ring": np.cumsum(RNG.integers(1, 3, 30)),
}


@pytest.mark.parametrize("name", COUNTERS)
def test_a_counter_that_gives_the_class_away_is_refused(load, name):
    table, shown = FRAME.copy(), name or "column 1"
    table.insert(0, name, COUNTERS[name])
    for rows in (table, table.sample(frac=1, random_state=0)) if name == "SampleId" else (table,):
        with pytest.raises(InputError, match=f"'{shown}' only counts the rows"):
            load(rows.to_csv(index=False))
    assert load(table.to_csv(index=False), keep=shown).inputs.shape == (30, 4)


def test_a_year_in_order_gets_only_a_warning(load):
    table = FRAME.assign(year=range(1990, 2020), kind=["p", "q"] * 15)
    assert "'year' seems only to number" in load(table.to_csv(index=False)).notices[0]


@given(st.integers(0, 999), st.integers(20, 200), st.sampled_from([5, 50, 5000]))
def test_a_measurement_is_no_counter_even_if_it_tells_the_classes_apart(seed, rows, spread):
    classes = np.arange(rows) * 2 // rows
    values = np.random.default_rng(seed).normal(5 * spread * classes, spread).round()
    assert check_identifier("mass", values, classes) is None


def test_all_unreadable_columns_are_named_at_once(load):
    table = FRAME.assign(who=[f"bird{i}" for i in range(30)], tax="5%")
    with pytest.raises(InputError, match=r"column 'who'.*Other columns.*'tax'"):
        load(table.to_csv(index=False))
