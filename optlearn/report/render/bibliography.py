"""references.bib, and citations that a document without it still prints."""

import re
from collections.abc import Mapping

from optlearn.core.traits import BIBTEX_KEY
from optlearn.report.render.latex_text import Latex, escape

SWITCH = Latex(r"\newcommand{\optlearncite}{\cite}")


class Bibliography:
    def __init__(self, entries: Mapping[str, str]) -> None:
        self._entries = {str(escape(citation)): entry for citation, entry in entries.items()}
        self._used: dict[str, str] = {}

    def linked(self, source: Latex) -> Latex:
        """Each (Holm 1979) becomes a citation in a document that has `SWITCH`."""
        return Latex(re.sub(r"\(([^()]+)\)", self._link, source))

    def _link(self, match: re.Match[str]) -> str:
        entries = [self._entries.get(citation, "") for citation in match[1].split("; ")]
        keys = [found[1] for found in map(BIBTEX_KEY.match, entries) if found]
        if len(keys) < len(entries):
            return match[0]
        self._used |= dict(zip(keys, entries, strict=True))
        return rf"\ifdefined\optlearncite\optlearncite{{{','.join(keys)}}}\else{match[0]}\fi{{}}"

    @property
    def bibtex(self) -> str:
        """Of all that has been linked."""
        return "\n".join(f"{self._used[key]}\n" for key in sorted(self._used))
