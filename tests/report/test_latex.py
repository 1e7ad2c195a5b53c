import re
import shutil
import subprocess

import numpy as np
import pytest

from optlearn.report import latex
from optlearn.report.latex_text import escape
from optlearn.report.published.cec17 import FUNCTIONS
from tests.report.samples import AWKWARD, of_every_kind, on_cec, tables


def test_special_characters_stay_text():
    assert escape("50% R&D l_shade") == r"50\% R\&D l\_shade"
    assert escape("\\input{x}\n\n--") == r"$\backslash$input\{x\} -{}-"
    assert escape("(μ,Λ) é 中") == r"($\mu$,$\Lambda$) \'{e} {[}U+4E2D{]}"


@pytest.mark.skipif(
    not shutil.which("pdflatex"), reason="needs pdflatex (texlive-latex-recommended)"
)
def test_every_table_compiles_and_stays_on_the_page(tmp_path):
    long = on_cec({label: np.arange(5.0) for label in ["jso", *AWKWARD[-3:]]}, FUNCTIONS)
    found = [*tables(of_every_kind(AWKWARD)).values(), *tables(long).values()]
    sources = [latex.render(table) for table in found if table.panels]
    (packages,) = {source.partition("\n")[0].removeprefix("% ") for source in sources}
    body = "\\clearpage\n".join(sources)
    assert "\\begin{longtable}" in body
    assert "\\begin{table}" in body
    document = f"\\documentclass{{article}}{packages}\\begin{{document}}\n{body}\\end{{document}}"
    (tmp_path / "all.tex").write_text(document, "ascii")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-draftmode", "all.tex"]
    for _ in range(2):  # a longtable settles its widths on the second pass
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stdout[-2000:]
    assert not re.findall(r"(?:Overfull|Float too large|Missing character).*", done.stdout)
