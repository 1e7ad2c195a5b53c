from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from scipy.io import savemat

import optlearn
from optlearn.base.errors import InputError
from optlearn.experiment.rivals.matrix import read_matrix
from optlearn.store.results import open_results
from optlearn.tasks.export import export

F5 = {"name": "cec17", "function": 5, "dim": 10}
F1_2022 = {"name": "cec22", "function": 1, "dim": 10}
ENTRY = {"name": "imported", "files": "Foo_{function}_{dim}.txt"}
COSTS = [1000, 2000, 3000, 5000, *range(10_000, 100_001, 10_000)]


def errors(rows=14, runs=5):
    drawn = np.random.default_rng(0).lognormal(0, 3, (rows, runs))
    return -np.sort(-drawn, axis=0)


def write(matrix, name="Foo_5_10.txt"):
    np.savetxt(name, matrix, fmt="%.17g")


@pytest.fixture
def runs(rivals):
    def read(problem=F5, **settings):
        [rival], _ = rivals([problem], ENTRY | settings)
        [found] = rival.runs.values()
        return found

    return read


def finals(runs):
    return [run.final for run in runs]


@given(
    separator=st.sampled_from([" ", "   ", "\t", ",", ", ", ";", " | "]),
    ending=st.sampled_from(["\n", "\r\n", "\r", "\n\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    title=st.sampled_from(["", "Results of 2024", "# 14 5"]),
    header=st.sampled_from([None, "Run {}", "r{}", "{}"]),
    labels=st.sampled_from([None, "FEs = {}", "{}"]),
    count=st.sampled_from([3, 5, 14]),
    switches=st.tuples(*[st.booleans()] * 3),
)
@settings(max_examples=50, suppress_health_check=[HealthCheck.function_scoped_fixture])
def test_every_way_to_save_runs_reads_alike(
    runs, separator, ending, encoding, title, header, labels, count, switches
):
    is_transposed, has_trailer, has_commas = switches
    matrix = errors(runs=count)
    mark = "," if has_commas and "," not in separator else "."
    cells = [[f"{x:.17E}".replace(".", mark) for x in row] for row in matrix]
    if labels:
        cells = [[labels.format(cost), *row] for cost, row in zip(COSTS, cells, strict=True)]
    if header:
        cells.insert(0, ["FEs"] * bool(labels) + [header.format(k + 1) for k in range(count)])
    rows = zip(*cells, strict=True) if is_transposed else cells
    lines = [separator.join(row) + separator * has_trailer for row in rows]
    Path("Foo_5_10.txt").write_bytes(ending.join([title, *lines]).encode(encoding))
    found = runs()
    assert finals(found) == matrix[-1].tolist()
    assert found[2].checkpoints == np.column_stack([COSTS, matrix[:, 2]]).tolist()
    assert found[2].budget == 100_000


def test_matlab_files_and_text_that_is_called_mat(runs):
    matrix = errors(1000)
    savemat("Foo_5.mat", {"Min_EV": matrix, "Run": np.arange(5.0), "name": "Foo"})
    assert finals(runs(files="Foo_{function}.mat")) == matrix[-1].tolist()
    savemat("Foo_5.mat", {"a": matrix, "b": 2 * matrix})
    with pytest.raises(InputError, match=r"Foo_5\.mat.*set 'variable' to one of a, b"):
        runs(files="Foo_{function}.mat")
    assert finals(runs(files="Foo_{function}.mat", variable="b")) == (2 * matrix[-1]).tolist()
    Path("Foo_5.mat").write_bytes(Path("Foo_5.mat").read_bytes()[:9000])
    with pytest.raises(InputError, match=r"Foo_5\.mat"):
        runs(files="Foo_{function}.mat", variable="a")
    write(matrix, "Foo_05.mat")
    assert finals(runs(files="Foo_{function:02}.mat")) == matrix[-1].tolist()


@pytest.mark.parametrize("flip", [np.array, np.transpose])
def test_row_1001_is_a_count_only_if_it_cannot_be_an_error(runs, flip):
    matrix = 101 + errors(1001)
    matrix[-1] = 100.0  # as whole as a count
    write(flip(matrix))
    assert finals(runs()) == [100] * 5
    assert runs()[0].checkpoints[0] == [100, matrix[1, 0]]


@pytest.mark.parametrize("flip", [np.array, np.transpose])
def test_a_last_row_of_counts_is_no_error(runs, flip):
    matrix = errors(1000)
    matrix[600:, 0] = 0
    write(flip(np.vstack([matrix, [60_050, *[100_000] * 4]])))
    found = runs()
    assert finals(found) == matrix[-1].tolist()
    assert found[1].checkpoints[0] == [100, matrix[0, 1]]
    assert [run.solved_at for run in found] == [60_050, *[None] * 4]


def test_counts_that_contradict_the_checkpoints_give_way_to_them(runs):
    matrix = errors(16, 4)
    matrix[13:] = [0, 1e-8, 5e-9, 0]  # solved between 50,237 and 79,621 evaluations
    write(np.vstack([matrix, [60_000, 200_000, 14, 40_000]]), "Foo_1_10.txt")
    assert [run.solved_at for run in runs(F1_2022)] == [60_000, 79_621, 79_621, 79_621]


def test_the_budget_is_the_settings_or_else_the_files_or_else_the_suites(runs):
    write(errors(16), "Foo_1_10.txt")
    assert runs(F1_2022)[0].budget == 200_000
    write(np.vstack([errors(16), [5000] * 5]), "Foo_1_10.txt")
    assert runs(F1_2022)[0].budget == 5000
    assert runs(F1_2022, budget_per_dim=70)[0].checkpoints[-1][0] == 700


def test_a_square_that_falls_both_ways_needs_a_setting(runs):
    matrix = 100.5 - np.add.outer(3 * np.arange(14), np.arange(14))
    write(matrix)
    with pytest.raises(InputError, match="set 'runs_in'"):
        runs()
    assert finals(runs(runs_in="rows")) == matrix[:, -1].tolist()


def spoilt(row, column, text):
    cells = errors().astype(str)
    cells[row, column] = text
    return "\n".join(map(",".join, cells))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no numbers"),
        ("1 2.5 3\n" * 13, "13 by 3 numbers.*14 checkpoints"),
        (spoilt(6, 1, "1e9"), "cannot rise, but run 2 goes from .* to 1e.09 at checkpoint 7"),
        (spoilt(6, 1, "nan"), "NaN in row 7, column 2"),
        (spoilt(6, 1, ""), "line 7: a cell is empty"),
        (spoilt(0, 1, "1.2.3"), "line 1: '1.2.3' is not a number"),
        (spoilt(0, 0, "#DIV/0!"), "line 1: '#DIV/0!' is not a number"),
        (spoilt(0, 0, "n/a"), "line 1: 'n/a' is not a number"),
        (spoilt(0, 0, ""), "line 1: a cell is empty"),
        (spoilt(6, 0, "n/a"), "line 7: 'n/a' is not a number"),
        (spoilt(6, 4, ""), "line 7 has 4 numbers, where other lines have 5"),
        (spoilt(slice(None), 4, "#DIV/0!"), "line 1: '#DIV/0!' is not a number"),
        (spoilt(slice(None), 1, "ok"), "line 1: 'ok' is not a number"),
        (spoilt(0, 4, "crashed"), "line 1: 'crashed' is not a number"),
        ("9,125;8,125\n" * 14, "may or may not be in thousands"),
    ],
    ids=lambda each: each[:20],
)
def test_a_file_that_looks_wrong_is_named_with_the_cause(runs, text, cause):
    Path("Foo_5_10.txt").write_text(text)
    with pytest.raises(InputError, match=rf"Foo_5_10\.txt: .*{cause}"):
        runs()


def test_a_file_over_the_limit_is_refused(tmp_path):
    with (tmp_path / "big.txt").open("wb") as file:
        file.truncate(2**26)
    with pytest.raises(InputError, match="limit of 32 MB"):
        read_matrix(tmp_path / "big.txt")


def test_the_two_numberings_of_cec_2017(runs):
    for number in (2, 4, 5, 29):
        write(number + errors(), f"Foo_{number}_10.txt")
    with pytest.raises(InputError, match="set numbering: report"):
        runs()
    assert finals(runs(numbering="report")) == (4 + errors()[-1]).tolist()
    assert finals(runs(numbering="code")) == (5 + errors()[-1]).tolist()
    write(errors(), "Foo_30_10.txt")
    assert finals(runs()) == (5 + errors()[-1]).tolist()
    with pytest.raises(InputError, match="set numbering: code"):
        runs(numbering="report")


def test_a_missing_function_is_refused_unless_allowed(rivals):
    write(errors())
    problems = [F5 | {"function": [5, 6]}]
    with pytest.raises(InputError, match=r"no file .*Foo_6_10\.txt.*partial: true"):
        rivals(problems, ENTRY)
    [rival], [notice] = rivals(problems, ENTRY | {"partial": True})
    assert (rival.label, len(rival.runs)) == ("Foo", 1)
    assert "Foo_6_10.txt" in notice


def test_one_file_never_stands_for_two_problems(rivals):
    write(errors())
    problems = [F5, F5 | {"name": "cec14"}]
    with pytest.raises(InputError, match="would stand for both"):
        rivals(problems, ENTRY)
    [rival], _ = rivals(problems, ENTRY | {"problem": "cec2014"})
    assert list(rival.runs) == ["cec14(function=5, dim=10)"]


def test_figures_that_could_be_values_are_refused_until_holds_says_which(rivals):
    for number in (5, 6, 7):
        write(100 * number + errors(), f"Foo_{number}_10.txt")
    problems = [F5 | {"function": [5, 6, 7]}]
    with pytest.raises(InputError, match="set holds: values, or holds: errors"):
        rivals(problems, ENTRY)
    [rival], notices = rivals(problems, ENTRY | {"holds": "values"})
    assert not notices
    for found in rival.runs.values():
        assert finals(found) == pytest.approx(errors()[-1], abs=1e-12)


@pytest.mark.parametrize("separator", [",", ";", "\t", " ", " | "])
@pytest.mark.parametrize(
    "remarks",
    [["ok"] * 14, ["", "restart 2", "n/a", "*"] + [""] * 10, ["slow start"] + [""] * 13],
    ids=["every row", "some rows", "first row"],
)
@pytest.mark.parametrize("has_header", [False, True])
def test_a_column_of_remarks_is_left_out(runs, separator, remarks, has_header):
    rows = [[*row, remark] for row, remark in zip(errors().astype(str), remarks, strict=True)]
    header = [[*(f"Run {k}" for k in range(1, 6)), "Remarks"]] * has_header
    Path("Foo_5_10.txt").write_text("\n".join(map(separator.join, header + rows)))
    assert finals(runs()) == errors()[-1].tolist()


def test_a_markdown_table_in_a_fence(runs):
    rows = [list("abcde"), [":--"] * 5, *errors().astype(str)]
    table = "".join(f"| {' | '.join(row)} |\n" for row in rows)
    Path("Foo_5_10.txt").write_text(f"Here are 5 runs:\n```md\n{table}```\nAll 5 ended.\n")
    assert finals(runs()) == errors()[-1].tolist()


def test_a_problem_without_checkpoints_takes_final_results(runs):
    write([3.5, 1.0, 2.0], "finals.txt")
    found = runs({"name": "protein", "sequence": "ABBAB"}, files="finals.txt")
    assert [(run.final, run.budget) for run in found] == [(3.5, None), (1, None), (2, None)]


@pytest.mark.parametrize("problem", [F5, F1_2022], ids=["cec17", "cec22"])
@pytest.mark.usefixtures("no_workers")
def test_our_export_imports_back_and_stays_in_the_store(problem, tmp_path):
    ours = {"problems": [problem], "optimizers": ["de"], "stop": {"budget": 3000}, "runs": 3}
    optlearn.run(ours, tmp_path, name="ours", jobs=1, report=False)
    [file] = export(open_results(tmp_path / "ours"), "cec", tmp_path).glob("*.txt")
    again = {"name": "imported", "label": "again", "files": str(file), "budget": 3000}
    again["holds"] = "errors"
    optlearn.run(ours | {"optimizers": ["de", again]}, tmp_path, name="ours", jobs=1, report=False)
    file.unlink()
    table = optlearn.load(tmp_path / "ours")
    own, imported = (
        table.loc[table["imported"] == flag, ["run", "gap", "budget"]].reset_index(drop=True)
        for flag in (False, True)
    )
    assert len(own) == 3
    pd.testing.assert_frame_equal(own, imported, check_exact=True)
