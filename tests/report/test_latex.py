import re
import shutil
import subprocess

import numpy as np
import pytest

from optlearn.report import write
from optlearn.report.render import latex
from optlearn.report.render import two_column as journal
from optlearn.report.render.latex_text import Latex, escape
from optlearn.report.table import Number, Panel, Table, lines
from optlearn.report.tables.published.cec17 import FUNCTIONS
from tests.report.made_up_results import cec_problem, made_up
from tests.report.samples import AWKWARD, of_every_kind, on_cec, tables


def test_special_characters_stay_text():
    assert escape("50% R&D l_shade") == r"50\% R\&D l\_shade"
    assert escape("\\input{x}\n\n--") == r"$\backslash$input\{x\} -{}-"
    assert escape("(μ,Λ) é 中") == r"($\mu$,$\Lambda$) \'{e} {[}U+4E2D{]}"


def test_a_string_is_escaped_however_it_enters_source():
    assert Latex(r"\textbf{%s}") % "a_b" == r"\textbf{a\_b}"
    assert Latex(" & ").join(["5%", Latex("$x$")]) + "#" == r"5\% & $x$\#"
    assert escape(Latex("_")) == "_" != escape("_")


@pytest.mark.parametrize("render", [latex.render, lambda table: journal.render(table, "e")])
def test_no_part_of_a_table_carries_a_command(render):
    text = r"\input{x}_1"
    cells = [text, Number(text), Number("1", True, spread=text), Number("1", mark="_")]
    source = render(Table(text, None, [Panel(text, text, [text] * 4, [[cells]], [cells])]))
    assert not re.search(r"\\input|(?<!\\)_", re.sub(r"\\label{[\w:-]*}", "", source))
    assert r"$\backslash$input\{x\}\_1" in source


def crowd(optimizers, functions=FUNCTIONS):
    """Figures as wide as they come, with two digits in a negative exponent."""
    rng = np.random.default_rng(0)
    problems = {f"F{function}": cec_problem(function, 30) for function in functions}
    labels = [f"LSHADE-{number}" for number in range(optimizers)]
    cells = [(problem, label) for problem in problems for label in labels]
    return made_up(
        problems, {c: rng.uniform(1, 9, 6) * 10.0 ** rng.integers(-7, 11) for c in cells}
    )


@pytest.mark.parametrize(("optimizers", "parts"), [(8, 1), (9, 2)])
def test_a_journals_table_holds_eight_optimizers_and_a_row_for_each_function(optimizers, parts):
    source = journal.render(tables(crowd(optimizers), style="journal")["cec_summary"], "mine")
    assert (
        source.count("begin{table*}") == len(re.findall("^F30 & ", source, re.MULTILINE)) == parts
    )
    assert source.count(r"$\pm$") - parts == optimizers * len(FUNCTIONS)
    assert max(map(len, re.findall(r"\\caption{(.*)}\\label{tab:mine:", source))) < 90
    assert "Holm's correction" in source.partition("parbox")[2]


@pytest.mark.skipif(
    not shutil.which("pdflatex"), reason="needs pdflatex (texlive-latex-recommended)"
)
@pytest.mark.parametrize("style", ["default", "journal"])
def test_the_paper_compiles_and_stays_on_the_page(style, tmp_path):
    long = on_cec({label: np.arange(5.0) for label in ["jso", *AWKWARD[-3:]]}, FUNCTIONS)
    write(long, tmp_path / "long", style=style, figures=False)
    write(of_every_kind(AWKWARD), tmp_path, style=style, figures=False)
    paper = tmp_path / "paper.tex"
    more = r"\input{long/tables/cec_summary}\end{document}"
    source = paper.read_text("ascii").replace(r"\end{document}", more)
    # Tables in the default style fit the narrowest page in common use.
    paper.write_text(source.replace(r"\usepackage[margin=0.7in]{geometry}" + "\n", ""))
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-draftmode", "paper.tex"]
    for _ in range(2):  # a longtable settles its widths on the second pass
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stdout[-2000:]
    assert not re.findall(r"(?:Overfull|Float too large|Missing character).*", done.stdout)


def test_a_header_breaks_before_a_bracket_that_opens_a_word():
    assert lines("untangle (ours)", 10) == ["untangle", "(ours)"]
    assert lines("NAS-1(head=extend)", 12) == ["NAS-1(head=", "extend)"]
