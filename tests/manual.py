"""The examples on a page of the manual."""

import re
from pathlib import Path

ROOT = Path(__file__).parent.parent


def examples(page):
    """Each example's kind and text, and the page up to it."""
    text = page.read_text("utf-8")
    pattern = r"^( *)(```|~~~)(\w*).*\n((?s:.*?))^\1\2|^(?: {4,}|\t)(\S.*)"
    for match in re.finditer(pattern, text, re.M):
        _, _, language, block, line = match.groups()
        if line is None:
            yield language, block, text[: match.start()]
        else:
            yield "line", re.sub(r"\s+#.*", "", line), text[: match.start()]


def blocks(page, language):
    return [text for kind, text, _ in examples(page) if kind == language]
