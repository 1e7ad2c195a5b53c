"""What a command prints, and what the page opens with."""

import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from optlearn.report import write
from optlearn.report.analysis.selection import select
from optlearn.report.answer import answer
from optlearn.report.figures import gallery
from optlearn.report.prose.verdict import headline, verdict
from optlearn.report.render import terminal
from optlearn.store.results.facts import OptimizerFacts
from tests.report.made_up_results import made_up
from tests.report.samples import on_cec, own_problem, tables
from tests.report.test_imported import beside, summarised

SPREAD = np.arange(1.0, 11)
FUNCTIONS = (1, *range(3, 31))


def graded(optimizers, functions):
    samples = {f"optimizer{at}": SPREAD * 10**at for at in range(optimizers)}
    return on_cec(samples, FUNCTIONS[:functions])


def printed(results):
    [table] = terminal.tables(answer(select(results), []).panels)
    return table


def test_the_verdict_begins_with_the_users_plug_in_wherever_it_is_listed():
    results = on_cec({"quick": SPREAD, "slow": 1e4 * SPREAD, "mine": 100 * SPREAD}, FUNCTIONS[:7])
    results.optimizers["mine"] = OptimizerFacts.read({"name": "mine", "plugin": True})
    assert verdict(select(results).comparisons[0]) == (
        "mine ranks 2nd of 3 on 7 problems (CEC 2017, D = 30), and quick 1st. Its mean rank is "
        "2.00, against 1.00 for quick: it is worse on 7 (typically by a factor of 100). It is "
        "significantly worse on 7. Across problems, corrected for all pairs, it is significantly "
        "better than slow, and worse than quick."
    )


@pytest.mark.parametrize(
    ("samples", "functions", "said"),
    [
        ({"a": [0] * 9, "b": [0] * 9}, 1, "a ties for 1st of 2"),
        ({"a": [0] * 9, "b": [0] * 9}, 2, "they tie on each problem"),
        ({"a": SPREAD, "b": SPREAD + 1}, 1, "It does not differ significantly from b"),
        ({"a": SPREAD, "b": SPREAD + 1}, 2, "It differs significantly on none"),
        ({"a": SPREAD, "b": SPREAD + 20}, 1, "It is significantly better than b"),
        ({"a": SPREAD + 20, "b": SPREAD}, 1, "It is significantly worse than b"),
        ({"a": [1], "b": [np.nan]}, 1, "against a failure for b. The difference is untested"),
        ({"a": [0] * 9, "b": [1e-6] * 9}, 2, "by a factor of at least 100"),
        ({"a": [0, 0, 1]}, 2, "a reaches the optimum on 2 of 2 problems"),
    ],
)
def test_a_verdict_claims_no_more_than_the_tests(samples, functions, said):
    assert said in verdict(select(on_cec(samples, FUNCTIONS[:functions])).comparisons[0])


@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.lists(st.lists(st.integers(1, 3), min_size=4, max_size=4), min_size=1, max_size=3))
def test_the_place_in_the_verdict_is_that_of_scipy_s_mean_ranks(rows):
    finals = {
        (f"p{at}", label): [value]
        for at, row in enumerate(rows)
        for label, value in zip("abcd", row, strict=True)
    }
    results = made_up({problem: own_problem() for problem, _ in finals}, finals)
    place = stats.rankdata(stats.rankdata(rows, axis=1).sum(axis=0), method="min")[0]
    assert re.match(
        rf"a (ranks|ties for) {place:.0f}.. of 4", headline(*select(results).comparisons)
    )


def test_three_optimizers_on_three_functions_get_25_lines_and_8_figures_at_most(tmp_path):
    results = graded(3, 3)
    summary = write(results, tmp_path, figures=False).summary.splitlines()
    assert len(summary) <= 25
    assert str(tmp_path / "report.html") in summary[-1]
    assert not any("no table" in line for line in summary)
    assert len(gallery.charts(select(results))) <= 8


@pytest.mark.parametrize(("optimizers", "functions"), [(7, 12), (14, 3), (14, 14)])
def test_the_terminal_leaves_out_no_optimizer_and_no_problem(optimizers, functions):
    table = printed(graded(optimizers, functions))
    assert max(map(len, table.splitlines())) <= 100
    assert len(set(re.findall(r"optimizer\d+", table))) == optimizers
    assert len(re.findall(r"\bF\d+", table)) == functions or f"on {functions} problems" in table
    assert "more" not in table


def test_the_terminal_says_why_it_shows_means():
    table = " ".join(printed(beside(summarised())).split())
    assert "mean gap" in table
    assert "as only summaries are known of Theirs" in table


def test_the_page_opens_with_the_verdict_and_one_table_and_lists_the_rest(tmp_path):
    results = graded(2, 2)
    page = write(results, tmp_path, figures=False).page.read_text("utf-8")
    opening, rest = page.split("<h2>Contents</h2>")
    assert opening.index("optimizer0 ranks 1st") < opening.index("<table>")
    assert opening.count("<table>") == 1
    anchors = re.findall('href="#([^"]+)"', rest)
    assert set(anchors) == set(re.findall(' id="([^"]+)"', rest))
    # A table that says nothing is off the page, and still there for scripts.
    assert "tests across problems against" not in page
    assert all((tmp_path / f"tables/{name}.csv").exists() for name in tables(results))
    assert 'href="tables/friedman.csv"' in rest
