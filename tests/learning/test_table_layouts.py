import openpyxl
import pytest

import optlearn.learning  # noqa: F401
from optlearn.base.tables.reading import read_table
from optlearn.core.registry import DATASETS


def cells(path, known_name="y"):
    return {column.name: column.cells.tolist() for column in read_table(path, known_name).columns}


def workbook(folder, rows, merged=()):
    book = openpyxl.Workbook()
    book.active.merge_cells("A1:C9")  # another sheet's ranges do not count
    sheet = book.create_sheet()
    for row in rows:
        sheet.append(row)
    for each in merged:
        sheet.merge_cells(each)
    book.save(folder / "table.xlsx")
    return folder / "table.xlsx"


@pytest.mark.parametrize(
    ("rows", "merged"),
    [
        ([["a", "b", "y"], [1, None, 5], [None, None, 6]], ["A2:B3"]),
        ([["Title"], ["a", "b", "y"], [1, 1, 5], [None, 1, 6]], ["A1:C1", "A3:A4"]),
        ([["Both", None, "y"], ["a", "b"], [1, 1, 5], [1, None, 6]], ["A1:B1", "C1:C2", "B3:B4"]),
        ([["a", "Both"], [None, "b", "y"], [1, 1, 5], [1, 1, 6]], ["A1:A2", "B1:C1"]),
        (
            [["a", None, "b", "y"], [1, None, 1, 5], [], [1, None, 1, 6]],
            ["A1:B1", "A2:B3", "C2:C3", "D2:D3", "A4:B4"],
        ),
    ],
    ids=["a block", "a title", "two header rows", "the target below", "only for the look"],
)
def test_each_merged_cell_has_its_value(tmp_path, rows, merged):
    expected = {"a": ["1", "1"], "b": ["1", "1"], "y": ["5", "6"]}
    assert cells(workbook(tmp_path, rows, merged)) == expected


def test_a_note_merged_across_the_table_is_no_row_of_values(tmp_path):
    rows = [["a", "y"], ["red", "yes"], ["Source: a survey"]]
    assert cells(workbook(tmp_path, rows, ["A3:B3"]))["y"] == ["yes", ""]


def test_a_workbook_s_numbers_are_numbers_beside_text_with_decimal_commas(tmp_path):
    rows = [["a", "b", "y"], [1.125, "1.250", "p"], [2.375, "2,5", "q"], [7.5, "3", "q"]]
    dataset = DATASETS.create("csv", path=workbook(tmp_path, rows), target="y", decimal=",")
    assert dataset.inputs.tolist() == [[1.125, 1250], [2.375, 2.5], [7.5, 3]]


@pytest.mark.parametrize(
    "text",
    [
        "```csv\na,y\n1,p\n2,q\n```",
        "Here, at last, is y:\r\n\r\n~~~\r\na;y\r\n1;p\r\n2;q\r\n~~~\r\nMore, if you like.\r\n",
        "| a | y |\n|---|:-:|\n| 1 | p |\n| 2 | q |\n",
        "```markdown\na | y\n--- | ---\n1 | p\n2 | q\n```\n",
    ],
)
def test_a_table_pasted_from_markdown_is_read(tmp_path, text):
    (tmp_path / "table.csv").write_bytes(text.encode())
    assert cells(tmp_path / "table.csv") == {"a": ["1", "2"], "y": ["p", "q"]}


def test_a_fence_in_a_quoted_cell_is_text(tmp_path):
    (tmp_path / "table.csv").write_text('a,y\n"see\n```\ncode\n```\n",p\nnone,q\n')
    assert cells(tmp_path / "table.csv") == {"a": ["see\n```\ncode\n```", "none"], "y": ["p", "q"]}
