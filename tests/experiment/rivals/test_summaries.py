from pathlib import Path

import pytest

import optlearn
from optlearn.base.errors import InputError
from optlearn.store.results.imported import RivalSummary

F5 = {"name": "cec17", "function": 5, "dim": 10}
ENTRY = {"name": "imported", "table": "foo.csv"}


@pytest.fixture
def summaries(rivals):
    def read(text, problem=F5, **settings):
        Path("foo.csv").write_text(text, "utf-8")
        [rival], _ = rivals([problem], ENTRY | settings)
        return list(rival.summaries.values())

    return read


@pytest.mark.parametrize(
    ("typed", "mean", "std", "rounding"),
    [
        ("1.23E+02", 123, None, 0.5),
        ("1.2e2 (3.4)", 120, 3.4, 5),
        ("1.2 ± 0.3", 1.2, 0.3, 0.05),
        ("1.20+/-3E-01", 1.2, 0.3, 0.005),
        ("1.2E\u221202(3.4E\u221203) \u2212", 0.012, 0.0034, 0.0005),
        ("1.2E + 02 ± 3.0E + 00 (+)", 120, 3, 5),
        (r"$\mathbf{1.2\times10^{-3}} \pm 0$ ≈", 0.0012, 0, 5e-5),
        ("1.5\u00d710⁻²*", 0.015, None, 0.0005),
        ("1,25 (0,5)", 1.25, 0.5, 0.005),
        ("0.00E+00", 0, None, 0),
    ],
)
def test_figures_as_typed_from_a_paper(summaries, typed, mean, std, rounding):
    found = summaries(f"function\tdim\tmean\truns\nF5\t10\t{typed}\t51\n")
    assert found == [RivalSummary(51, mean, std, rounding=rounding)]


@pytest.mark.parametrize(
    ("text", "settings"),
    [
        ("function,dim,mean,std,runs\n5,30,9,9,51\n5,10,1.5,0.25,51\n", {}),
        ("Table 3\n\nFunc.;D;Mean;Std. Dev.;Runs\nf05;10D;1,5;0,25;51\n\nw/t/l;;3/1/2;;\n", {}),
        ("Function,Mean ± SD\n$f_{5}$,1.5 ± 0.25\nF6,-\n", {"runs": 51}),
        ("```csv\nfunction,mean,std,runs\n5,1.5,0.25,51\n```\n", {}),
        ("~~~\n| F | Mean | Runs |\n|---|--:|--:|\n| 5 | 1.5 ± 0.25 | 51 |\n~~~\n", {}),
        ("No.,BarDE,FooDE\nF5,7 (1),1.5 (0.25)\n", {"runs": 51, "column": "foode"}),
        ("function,mean,std,runs\n4,1.5,0.25,51\n5,9,9,51\n", {"numbering": "report"}),
        ("function,mean,std,runs\n5,501.5,0.25,51\n", {"holds": "values"}),
    ],
)
def test_tables_of_many_forms_read_alike(summaries, text, settings):
    assert summaries(text, **settings) == [RivalSummary(51, 1.5, 0.25, rounding=0.05)]


def test_functions_may_have_names_and_a_budget_may_be_given(summaries):
    problem = {"name": "classic", "function": "rastrigin", "dim": 2}
    [found] = summaries("function,mean,runs\nSphere,1,9\nRastrigin,2,9\n", problem, budget=500)
    assert (found.mean, found.budget) == (2, 500)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("function,mean,runs\n6,1.5,51\n", r"no mean for cec17\(function=5"),
        ("function,mean\n5,1.5\n", "line 2 does not say how many runs"),
        ("function,mean,runs\n5,1.5,2.5\n", "'2.5' is not a count"),
        ("function,mean,runs\n5,1.5O,51\n", "line 2, column 'mean': '1.5O' is not a number"),
        ("function,mean,runs\n5,1e999,51\n", "too large"),
        ("function,mean,runs\n5,1,51\nF5,2,51\n", "line 2 and line 3 are both"),
        ("function,mean,std,runs\n5,1,-2,51\n", "cannot be negative"),
        ("function,mean,std,runs\n5,1 (3),2,51\n", "two deviations"),
        ("function;mean;runs\n5;1,234;51\n", "may or may not be in thousands"),
        ("function,FooDE,BarDE\n5,1,2\n", "'column' set to one of .*'BarDE'"),
        ("function,mean,runs\n2,1,9\n5,1,9\n29,1,9\n", "set numbering: report"),
    ],
)
def test_a_table_that_looks_wrong_is_named_with_the_cause(summaries, text, cause):
    with pytest.raises(InputError, match=rf"foo\.csv: .*{cause}"):
        summaries(text)


@pytest.mark.parametrize(
    ("problem", "mean", "error"),
    [(F5, 500.5, 0.5), ({"name": "classic", "function": "six_hump_camel", "dim": 2}, -1, 0.0316)],
)
def test_one_figure_that_could_be_a_value_needs_holds(summaries, problem, mean, error):
    text = f"function,mean,runs\n{problem['function']},{mean},30\n"
    with pytest.raises(InputError, match="set holds: values, or holds: errors"):
        summaries(text, problem)
    assert summaries(text, problem, holds="values")[0].mean == pytest.approx(error, abs=1e-4)


def test_holds_is_believed_unless_it_beats_the_optimum(summaries):
    assert summaries("function,mean,runs\n5,600,30\n", holds="errors")[0].mean == 600
    with pytest.raises(InputError, match=r"beats the optimum of .* by 498: check 'holds'"):
        summaries("function,mean,runs\n5,2,30\n", holds="values")


def test_a_table_without_dimensions_serves_only_one(summaries):
    text, problem = "function,mean,runs\n5,1.5,51\n", F5 | {"dim": [10, 30]}
    with pytest.raises(InputError, match="would stand for both"):
        summaries(text, problem)
    assert len(summaries(text, problem, dim=30, partial=True)) == 1


def test_published_summaries_come_with_their_credit_and_budget(rivals):
    problems = [{"name": "cec17", "function": [5, 30], "dim": 30}]
    entry = {"name": "published", "algorithm": "lsrtde"}
    [rival], [notice] = rivals(problems, "lsrtde", entry, stop={"budget": [100, 200]})
    [summary] = rival.summaries.values()
    assert (rival.source, summary.runs, summary.budget) == ("CEC 2024 entry", 25, 300_000)
    assert (summary.mean, summary.std) == pytest.approx((2.3083, 0.98328), rel=1e-4)
    assert "no published result for cec17(function=30" in notice
    assert rivals(problems, entry)[0][0].label == "L-SRTDE"
    assert rivals(problems, "lsrtde", entry)[0][0].label == "L-SRTDE (published)"


def test_a_suite_that_an_entry_did_not_take_part_in_is_named_once(rivals):
    problems = [{"name": suite, "function": [4, 5], "dim": 10} for suite in ("cec17", "cec22")]
    _, notices = rivals(problems, {"name": "published", "algorithm": "EA4eig"})
    assert notices == ["EA4eig: there is no published result for CEC 2017."]


@pytest.mark.parametrize(
    ("problem", "entry", "cause"),
    [
        (F5, {"name": "published", "algorithm": "EBOwithCMA"}, "Did you mean 'EBOwithCMAR'"),
        (F5 | {"instance": 1}, {"name": "published", "algorithm": "jSO"}, "official instance"),
        (F5, {"name": "imported"}, "either 'files' or 'table'"),
        (F5, ENTRY | {"variable": "x"}, "applies only to 'files'"),
        (F5, {"name": "imported", "files": "{func}.txt"}, "Did you mean 'function'"),
    ],
)
def test_an_entry_that_cannot_be_met_is_refused(rivals, problem, entry, cause):
    with pytest.raises(InputError, match=cause):
        rivals([problem], entry)


def test_a_rival_cannot_be_run():
    problem = optlearn.from_function(sum, [(0, 1)])
    with pytest.raises(InputError, match="cannot be run"):
        optlearn.minimize(problem, {"name": "published", "algorithm": "jSO"}, budget=5)
