"""Any text as LaTeX that prints it, in the base fonts and without packages."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from optlearn.report.table import lines

_LONG_WORD = 24
_NARROWEST_LINE = 200  # as `width` measures it, which is in a smaller size than a paper's text
_SYMBOLS = {
    **{character: f"\\{character}" for character in "#%&_{}"},
    **{character: f"{{{character}}}" for character in "[]*`"},
    **{character: f"${character}$" for character in "<>|"},
    "\\": r"$\backslash$", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}",
    "$": r"{\char36}", '"': r"\texttt{\char34}",
    "†": r"$\dagger$", "‡": r"$^\ddagger$", "±": r"$\pm$", "°": r"$^\circ$", "∞": r"$\infty$",
    "\N{MULTIPLICATION SIGN}": r"$\times$", "\N{EN DASH}": r"\textendash{}",
    "\N{EM DASH}": r"\textemdash{}",
    "\N{RIGHT SINGLE QUOTATION MARK}": "'", "ß": r"\ss{}", "ø": r"\o{}", "Ø": r"\O{}",
    "ł": r"\l{}", "Ł": r"\L{}", "æ": r"\ae{}", "Æ": r"\AE{}",
}  # fmt: skip
_ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0308\u030a\u030c\u0327", "`'^~\"rvc", strict=True))
_GREEK = re.compile(
    "GREEK SMALL LETTER (ALPHA|[BZ]?ETA|EPSILON|IOTA|KAPPA|[MN]U|RHO|TAU|UPSILON|CHI)"
    "|GREEK (SMALL|CAPITAL) LETTER (GAMMA|DELTA|THETA|LAMDA|XI|PI|SIGMA|PHI|PSI|OMEGA)"
)


class Latex(str):
    """Source that LaTeX obeys. Any other string that is put into it is escaped on the way.

    So a forgotten conversion prints a command as text, and never runs a user's text as a command.
    """

    __slots__ = ()

    def __mod__(self, parts: str | tuple[str, ...]) -> "Latex":
        parts = parts if isinstance(parts, tuple) else (parts,)
        return Latex(str(self) % tuple(map(escape, parts)))

    def __add__(self, other: str) -> "Latex":
        return Latex("%s%s") % (self, other)

    def join(self, parts: Iterable[str]) -> "Latex":
        return Latex(str(self).join(map(escape, parts)))


NEWLINE = Latex("\n")


def identifier(text: str) -> Latex:
    """A label or a file's name, in which LaTeX takes no escapes."""
    return Latex(re.sub(r"[^A-Za-z0-9_:.-]", "-", text))


@lru_cache(maxsize=4096)
def printable(text: str) -> str:
    """One line, in which a character that the fonts lack is spelt as its code point."""
    text = " ".join(unicodedata.normalize("NFKC", text).split())
    return "".join(each if _command(each) else f"[U+{ord(each):04X}]" for each in text)


def escape(text: str) -> Latex:
    return text if isinstance(text, Latex) else _escaped(text)


@lru_cache(maxsize=4096)
def _escaped(text: str) -> Latex:
    return Latex(re.sub("-(?=-)", "-{}", "".join(map(_command, printable(text)))))


def prose(text: str) -> Latex:
    return Latex(" ").join(map(_word, printable(text).split()))


def _word(word: str) -> Latex:
    """A file's name or a long label is not broken unless it must be. The line before ends short."""
    if len(word) <= _LONG_WORD and not re.search(r"\w[./_][A-Za-z]", word):
        return escape(word)
    pieces = lines(word, _LONG_WORD) if width(word) > _NARROWEST_LINE else [word]
    return Latex("").join(Latex(r"\hfil\penalty200\hfilneg\mbox{%s}") % piece for piece in pieces)


def _command(character: str) -> str:
    if character in _SYMBOLS:
        return _SYMBOLS[character]
    if " " <= character <= "~":
        return character
    letter, *accents = list(unicodedata.normalize("NFD", character))
    if letter.isascii() and letter.isalpha() and len(accents) == 1 and accents[0] in _ACCENTS:
        return f"\\{_ACCENTS[accents[0]]}{{{letter}}}"
    if greek := _GREEK.fullmatch(unicodedata.name(character, "")):
        name = greek[3].title() if greek[2] == "CAPITAL" else (greek[1] or greek[3]).lower()
        return f"$\\{name.replace('amda', 'ambda')}$"
    return ""


@lru_cache(maxsize=4096)
def width(text: str) -> float:
    """In points, for Computer Modern at 8 points: an estimate that errs on the wide side."""
    kinds = {r"[ .,:;!'()\[\]ijlft]": 3.2, r"[A-Z+=<>&#wm]|[^ -~]|(?<=e)-": 6.8, r"[MW%@]": 8.8}
    extra = sum((each - 4.4) * len(re.findall(kind, text)) for kind, each in kinds.items())
    return 4.4 * len(text) + extra
