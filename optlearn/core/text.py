"""A user's file as text."""

from charset_normalizer import from_bytes

from optlearn.core.errors import InputError

# Any more, and short files are taken for rare code pages.
_USUAL_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def as_text(data: bytes, advice: str, encoding: str | None = None) -> str:
    """UTF-8, UTF-16 or Windows-1252, or else the encoding named. `advice` ends the refusal."""
    candidates = [encoding] if encoding else _USUAL_ENCODINGS
    # The default threshold rejects text that does not look like prose.
    matches = from_bytes(data, cp_isolation=candidates, threshold=100.0)
    # The library's own ranking takes UTF-8 with mathematical signs for Windows-1252.
    match = max(matches, key=lambda each: each.encoding.startswith("utf"), default=None)
    if match is None or "\0" in str(match):
        raise InputError(f"it is not text in {' or '.join(candidates)}: {advice}")
    return str(match)
