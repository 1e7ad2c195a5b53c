"""Tables as booktabs LaTeX that plain pdflatex sets within an article's text width."""

import re
import textwrap
import unicodedata
from collections.abc import Iterator, Sequence
from functools import lru_cache

from optlearn.report.table import Number, Panel, Row, Table

# In points, for \footnotesize in the article class, whose text is the narrowest in common use.
_TEXT_WIDTH = 345
_COLUMN_GAP = 8
_MARK_WIDTH = 9
_MAX_SHRINK = 1.25  # a float may be scaled down by this much; a longtable cannot be
_LINES_A_PAGE = 55
_CAPTION_CHARACTERS_A_LINE = 58
_WRAP_WIDTHS = (48, 36, 28, 22, 18, 15, 12)
_MAX_UNBROKEN_ROWS = 16

_SYMBOLS = {
    **{character: f"\\{character}" for character in "#$%&_{}"},
    **{character: f"{{{character}}}" for character in "[]*`"},
    **{character: f"${character}$" for character in "<>|"},
    "\\": r"$\backslash$", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}",
    '"': r"\texttt{\char34}", "†": r"$\dagger$", "±": r"$\pm$", "°": r"$^\circ$",
    "\N{MULTIPLICATION SIGN}": r"$\times$", "\N{EN DASH}": r"\textendash{}",
    "\N{EM DASH}": r"\textemdash{}",
    "\N{RIGHT SINGLE QUOTATION MARK}": "'", "ß": r"\ss{}", "ø": r"\o{}", "Ø": r"\O{}",
    "ł": r"\l{}", "Ł": r"\L{}", "æ": r"\ae{}", "Æ": r"\AE{}",
}  # fmt: skip
_ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0308\u030a\u030c\u0327", "`'^~\"rvc", strict=True))
_GREEK = re.compile(
    "GREEK SMALL LETTER (?!OMICRON)([A-Z]+)"
    "|GREEK CAPITAL LETTER (GAMMA|DELTA|THETA|LAMDA|XI|PI|SIGMA|PHI|PSI|OMEGA)"
)


def render(table: Table) -> str:
    parts = [part for panel in table.panels for part in _parts(panel)]
    labels = [f"{table.name}-{index + 1}" if index else table.name for index in range(len(parts))]
    bodies = [_environment(part, label) for part, label in zip(parts, labels, strict=True)]
    return "\n".join([r"% \usepackage{booktabs,graphicx,longtable}", *bodies])


@lru_cache(maxsize=4096)
def escape(text: str) -> str:
    """Any text as itself. A character that the base fonts lack appears as its code point."""
    text = " ".join(unicodedata.normalize("NFKC", text).split())
    return re.sub("-(?=-)", "-{}", "".join(map(_character, text)))


def _character(character: str) -> str:
    if character in _SYMBOLS:
        return _SYMBOLS[character]
    if " " <= character <= "~":
        return character
    letter, *accents = unicodedata.normalize("NFD", character)
    if letter.isascii() and len(accents) == 1 and accents[0] in _ACCENTS:
        return f"\\{_ACCENTS[accents[0]]}{{{letter}}}"
    if greek := _GREEK.fullmatch(unicodedata.name(character, "")):
        name = greek[1].lower() if greek[1] else greek[2].title()
        return f"$\\{name.replace('amda', 'ambda')}$"
    return f"{{[}}U+{ord(character):04X}{{]}}"


def _parts(panel: Panel) -> Iterator[Panel]:
    parts = panel.split(lambda part: _wrap_width(part) is not None)
    for index, part in enumerate(parts):
        if index:
            part.caption = f"Continued: part {index + 1} of {len(parts)}."
        yield part


def _is_long(panel: Panel, wrap: int) -> bool:
    rows = [panel.header, *panel.rows]
    lines = sum(max(len(_lines(cell, wrap)) for cell in row) for row in rows)
    caption = len(panel.title + panel.caption) / _CAPTION_CHARACTERS_A_LINE
    return lines + len(panel.groups) / 3 + caption > _LINES_A_PAGE


def _wrap_width(panel: Panel) -> int | None:
    """The most characters in a line of text at which the panel fits, if it can."""
    columns = [set(column) for column in zip(panel.header, *panel.rows, strict=True)]
    for wrap in _WRAP_WIDTHS:
        width = sum(
            _COLUMN_GAP + max(_width(cell, wrap, marks) for cell in column)
            for column, marks in zip(columns, panel.mark_widths, strict=True)
        )
        if width - _COLUMN_GAP <= _TEXT_WIDTH:
            return wrap
    return wrap if width <= _TEXT_WIDTH * _MAX_SHRINK and not _is_long(panel, wrap) else None


def _width(cell: str | Number, wrap: int, marks: int) -> float:
    if isinstance(cell, Number):
        return _text_width(cell.text) * (1.15 if cell.bold else 1) + _MARK_WIDTH * marks
    return max(map(_text_width, _lines(cell, wrap)))


@lru_cache(maxsize=4096)
def _text_width(text: str) -> float:
    """Computer Modern at 8 points, a little over."""
    plain = re.sub(r"\{\[\}U\+(\w+)\{\]\}", r"[U+\1]", escape(text)) if not text.isascii() else text
    classes = {r"[ .,:;!'()\[\]ijlft]": 3.2, r"[A-Z+=<>&#wm]": 6.8, r"[MW%@]": 8.8}
    extra = sum((width - 4.4) * len(re.findall(kind, plain)) for kind, width in classes.items())
    return 4.4 * len(plain) + extra


@lru_cache(maxsize=4096)
def _lines(cell: str | Number, wrap: int) -> Sequence[str]:
    """Text in lines, broken after a label's brackets and commas where it has no space."""
    if isinstance(cell, Number):
        return [cell.text]
    if not cell.isascii() and "U+" in escape(cell):
        wrap = max(1, wrap // 8)
    if len(cell) <= wrap:
        return [cell]
    lines = [""]
    for word in re.findall(r"[^\s(,=_]*[\s(,=_]*", cell):
        for piece in textwrap.wrap(word, wrap, drop_whitespace=False):
            if len((lines[-1] + piece).strip()) > wrap:
                lines.append("")
            lines[-1] += piece
    return [line.strip() for line in lines]


def _environment(panel: Panel, label: str) -> str:
    wrap = _wrap_width(panel) or _WRAP_WIDTHS[-1]
    columns = "@{}" + "".join("r" if numeric else "l" for numeric in panel.numeric) + "@{}"
    caption = rf"\caption[{{{_prose(panel.title)}}}]{{{_prose(f'{panel.title}. {panel.caption}')}}}"
    caption += rf"\label{{tab:{label}}}"
    head = [r"\toprule", _row(panel, panel.header, wrap, "b") + r" \\", r"\midrule"]
    sizes = r"\footnotesize\setlength{\tabcolsep}{4pt}"
    if _is_long(panel, wrap):
        lines = [
            rf"\begingroup{sizes}\setlength{{\LTcapwidth}}{{\linewidth}}",
            rf"\begin{{longtable}}{{{columns}}}",
            *[rf"{caption} \\", *head, r"\endfirsthead", *head, r"\endhead"],
            *[r"\bottomrule", r"\endfoot", *_body(panel, wrap)],
            r"\end{longtable}\endgroup",
        ]
    else:
        lines = [
            rf"\begin{{table}}[htbp]\centering{caption}\smallskip{sizes}",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            *[rf"\begin{{tabular}}{{{columns}}}", *head, *_body(panel, wrap), r"\bottomrule"],
            r"\end{tabular}}\end{table}",
        ]
    return "\n".join([*lines, ""])


def _prose(text: str) -> str:
    """A caption, in which a long label may break anywhere rather than leave the page."""
    words = [textwrap.wrap(word, 24, break_on_hyphens=False) for word in text.split()]
    return " ".join(r"\hfil\penalty0\hfilneg{}".join(map(escape, word)) for word in words)


def _body(panel: Panel, wrap: int) -> Iterator[str]:
    for index, group in enumerate([*panel.groups, panel.footer]):
        if index and group:
            yield r"\midrule" if group is panel.footer else r"\addlinespace[3pt]"
        together = len(group) <= _MAX_UNBROKEN_ROWS
        for at, row in enumerate(group, start=1):
            yield _row(panel, row, wrap, "t") + (
                r" \\*" if together and at < len(group) else r" \\"
            )


def _row(panel: Panel, row: Row, wrap: int, anchor: str) -> str:
    cells = []
    for cell, numeric, marks in zip(row, panel.numeric, panel.mark_widths, strict=True):
        if isinstance(cell, Number):
            cells.append(_number(cell, marks))
        elif len(lines := _lines(cell, wrap)) == 1:
            cells.append(escape(cell))
        else:
            column, stack = "r" if numeric else "l", r"\\".join(map(escape, lines))
            cells.append(
                rf"\begin{{tabular}}[{anchor}]{{@{{}}{column}@{{}}}}{stack}\end{{tabular}}"
            )
    return " & ".join(cells)


def _number(cell: Number, marks: int) -> str:
    text = re.sub("^-", "$-$", cell.text.replace("%", r"\%")).replace("e-", "e$-$")
    if cell.bold:
        text = rf"\textbf{{\boldmath {text}}}" if "$" in text else rf"\textbf{{{text}}}"
    if not marks:
        return text
    signs = "".join("{\\dagger}" if sign == "†" else f"{{{sign}}}" for sign in cell.mark)
    return rf"{text}\makebox[{_MARK_WIDTH * marks}pt][r]{{{f'${signs}$' if signs else ''}}}"
