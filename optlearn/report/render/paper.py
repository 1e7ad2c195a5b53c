"""paper.tex: a document that holds every table and figure, to compile as it is or to copy from."""

from collections.abc import Sequence

from optlearn.report.figures.chart import COLUMN, Picture
from optlearn.report.render.bibliography import SWITCH
from optlearn.report.render.latex_text import NEWLINE, Latex, identifier, prose
from optlearn.report.table import Table

_TWO_COLUMN = r"""\IfFileExists{IEEEtran.cls}{\documentclass[journal]{IEEEtran}}%
  {\documentclass[twocolumn]{article}\usepackage[margin=0.7in]{geometry}\usepackage{times}}
\usepackage{booktabs,graphicx}"""
_DEFAULT = r"""\documentclass{article}
\usepackage[margin=0.7in]{geometry}
\usepackage{booktabs,graphicx,longtable}"""
# With so little text, every float waits for a page.
_FLOATS = r"""\extrafloats{500}
\renewcommand{\floatpagefraction}{0.75}\renewcommand{\dblfloatpagefraction}{0.75}"""


def paragraphs(texts: Sequence[str]) -> Latex:
    return NEWLINE.join([*(Latex(r"{\sloppy %s\par}") % prose(text) for text in texts), ""])


def document(
    title: str,
    experiment: str,
    findings: Sequence[str],
    tables: Sequence[Table],
    pictures: Sequence[Picture],
    is_two_column: bool,
) -> Latex:
    # A float can slip past a longtable, and one that waits can push it off the page.
    table_input = Latex(r"\input{tables/%s}" if is_two_column else r"\input{tables/%s}\clearpage")
    source = [
        Latex("% Written by optlearn, and rewritten with each report. Compile it in this folder."),
        Latex(_TWO_COLUMN if is_two_column else _DEFAULT),
        Latex(_FLOATS),
        Latex(r"\IfFileExists{\jobname.bbl}{%s}{}") % SWITCH,
        Latex(r"\title{%s}\author{}\date{}") % prose(title),
        Latex(r"\begin{document}\maketitle"),
        paragraphs(findings),
        Latex(r"\input{tables/protocol}"),
        "",
        *(table_input % identifier(table.name) for table in tables if table.is_shown),
        "",
        *(_figure(picture, experiment, is_two_column) for picture in pictures),
        Latex(r"\nocite{*}\bibliographystyle{plain}\bibliography{references}"),
        Latex(r"\end{document}"),
    ]
    return NEWLINE.join([*source, ""])


def _figure(picture: Picture, experiment: str, is_two_column: bool) -> Latex:
    kind = Latex("figure*" if is_two_column and picture.width > COLUMN else "figure")
    caption = prose(f"{picture.title}. {picture.caption}")
    return NEWLINE.join(
        [
            Latex(r"\begin{%s}[!tp]\centering") % kind,
            Latex(r"\includegraphics{figures/%s.pdf}") % identifier(picture.name),
            Latex(r"\caption[{%s}]{%s}") % (prose(picture.title), caption),
            Latex(r"\label{fig:%s}") % identifier(f"{experiment}:{picture.name}"),
            Latex(r"\end{%s}") % kind,
            "",
        ]
    )
