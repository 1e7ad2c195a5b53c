"""Bold never goes to a loser, and the digits show why."""

import pytest

from optlearn.report.analysis.selection import select
from optlearn.report.digits import as_printed, significant
from optlearn.report.prose.verdict import verdict
from optlearn.report.table import contest
from tests.report.made_up_results import made_up
from tests.report.samples import on_cec, own_problem, tables


def shown(cells):
    return [f"*{cell.text}" if cell.bold else cell.text for cell in cells]


def test_values_keep_their_own_format_beside_gaps():
    problems = {"profit": own_problem() | {"maximize": True}, "known": own_problem(0.0)}
    finals = {"a": (99.9991, 100.04), "b": (99.9994, 100.01), "c": (42, 250)}
    samples = {(p, o): [finals[o][at]] * 2 for at, p in enumerate(problems) for o in finals}
    [panel] = tables(made_up(problems, samples), style="journal")["problem_summary"].panels
    assert [shown(row[1:]) for row in panel.groups[0]] == [
        ["99.9991", "*99.9994", "42.000"],
        ["1.0004e2", "*1.0001e2", "2.50e2"],
    ]


def test_a_plateau_within_the_resolution_ties_and_stays_short():
    results = on_cec({"a": [100], "b": [100 + 1e-11], "c": [101]})
    [[row]] = tables(results)["cec_summary"].panels[0].groups
    assert shown(row[2:]) == ["*1.00e2", "*1.00e2", "1.01e2"]


def test_the_verdict_tells_the_leader_from_the_runner_up():
    results = made_up({"p": own_problem()}, {("p", "a"): [1e9 + 2], ("p", "b"): [1e9 + 1]})
    assert "1000000002, against 1000000001 for b" in verdict(select(results).comparisons[0])


@pytest.mark.parametrize(
    ("form", "expected"),
    [
        (significant, ["*1.231", "*1.231", "1.234", "failed"]),
        (as_printed(significant), ["*1.23", "*1.23", "*1.23", "failed"]),
    ],
)
def test_any_contest_adds_digits_unless_a_paper_printed_none(form, expected):
    assert shown(contest([1.231, 1.231 + 1e-12, 1.234, float("inf")], form)) == expected
