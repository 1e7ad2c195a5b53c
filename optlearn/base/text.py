"""A user's file as text."""

import re

from charset_normalizer import from_bytes

from optlearn.base.errors import InputError

UNICODE = ["utf_8", "utf_16"]
# Any more, and short files are taken for rare code pages.
_USUAL_ENCODINGS = [*UNICODE, "cp1252"]
# Nothing before the fence has a quote, or it could be inside a quoted cell.
_FENCED = re.compile(
    r'((?:[^"\n]*+\n){0,20}?) *(```+|~~~+)[^`\n]*\n(.*?\n) *\2[ \t\r]*(\n.*)?', re.S
)


def as_text(data: bytes, advice: str, *encodings: str) -> str:
    """UTF-8, UTF-16 or Windows-1252, or else one of those named. `advice` ends the refusal."""
    candidates = list(encodings) or _USUAL_ENCODINGS
    # The default threshold rejects text that does not look like prose.
    matches = from_bytes(data, cp_isolation=candidates, threshold=100.0)
    # The library's own ranking takes UTF-8 with mathematical signs for Windows-1252.
    match = max(matches, key=lambda each: each.encoding.startswith("utf"), default=None)
    if match is None or "\0" in str(match):
        raise InputError(f"it is not text in {' or '.join(candidates)}: {advice}")
    return str(match)


def without_fence(text: str) -> str:
    """What is inside the only Markdown fence, if there is one, on the lines where it stood."""
    found = _FENCED.fullmatch(text)
    if not found or found[2] in found[3] or found[2] in (found[4] or ""):
        return text
    return "\n" * (found[1].count("\n") + 1) + found[3]
