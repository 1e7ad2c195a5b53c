"""paper.tex: a document that holds every table and figure, to compile as it is or to copy from."""

from collections.abc import Sequence

from optlearn.report.figures.chart import COLUMN
from optlearn.report.latex_text import prose
from optlearn.report.page import Picture
from optlearn.report.table import Table

_JOURNAL = r"""\IfFileExists{IEEEtran.cls}{\documentclass[journal]{IEEEtran}}%
  {\documentclass[twocolumn]{article}\usepackage[margin=0.7in]{geometry}\usepackage{times}}
\usepackage{booktabs,graphicx}"""
_DEFAULT = r"""\documentclass{article}
\usepackage[margin=0.7in]{geometry}
\usepackage{booktabs,graphicx,longtable}"""
# With so little text, every float waits for a page.
_FLOATS = r"""\extrafloats{500}
\renewcommand{\floatpagefraction}{0.75}\renewcommand{\dblfloatpagefraction}{0.75}"""


def document(
    title: str,
    experiment: str,
    findings: Sequence[str],
    tables: Sequence[Table],
    pictures: Sequence[Picture],
    is_journal: bool,
) -> str:
    # A float can slip past a longtable, and one that waits can push it off the page.
    after_table = "" if is_journal else r"\clearpage"
    source = [
        "% Written by optlearn, and rewritten with each report. Compile it in this folder.",
        _JOURNAL if is_journal else _DEFAULT,
        _FLOATS,
        rf"\title{{{prose(title)}}}\author{{}}\date{{}}",
        r"\begin{document}\maketitle",
        *(rf"{{\sloppy {prose(finding)}\par}}" for finding in findings),
        "",
        *(rf"\input{{tables/{table.name}}}{after_table}" for table in tables if table.panels),
        "",
        *(_figure(picture, experiment, is_journal) for picture in pictures),
        r"\end{document}",
    ]
    return "\n".join(source) + "\n"


def _figure(picture: Picture, experiment: str, is_journal: bool) -> str:
    kind = "figure*" if is_journal and picture.width > COLUMN else "figure"
    caption = prose(f"{picture.title}. {picture.caption}")
    return "\n".join(
        [
            rf"\begin{{{kind}}}[!tp]\centering",
            rf"\includegraphics{{figures/{picture.name}.pdf}}",
            rf"\caption[{{{prose(picture.title)}}}]{{{caption}}}",
            rf"\label{{fig:{experiment}:{picture.name}}}",
            rf"\end{{{kind}}}",
            "",
        ]
    )
