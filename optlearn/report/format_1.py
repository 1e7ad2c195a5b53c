"""The first release kept no suite in its stores, and had only one: CEC 2017."""

from collections.abc import Mapping
from functools import cache
from typing import Any

# The published entries of that release, so that its stores keep the tables that they had.
_ENTRIES = ("jSO", "EBOwithCMAR", "LSHADE-SPACMA", "LSHADE-cnEpSin", "L-SRTDE", "RDE")


def suite_by_name(facts: Mapping[str, Any]) -> dict[str, Any] | None:
    if facts["name"] != "cec17" or facts.get("plugin"):
        return None
    return _cec17(facts["function"], facts["dim"])


@cache
def _cec17(function: int, dim: int) -> dict[str, Any]:
    from optlearn.core.registry import PROBLEMS

    suite = PROBLEMS.create("cec17", function=function, dim=dim).suite.facts(function, dim)
    rows = {row["algorithm"]: row for row in suite["published"]}
    published = [rows[name] for name in _ENTRIES if name in rows]
    return suite | {"key": "cec", "samples": 0, "published": published}
