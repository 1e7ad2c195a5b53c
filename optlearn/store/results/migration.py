"""What earlier releases stored, brought up to date as it is read. The store is never changed.

A note that a release did not keep needs nothing here: `Results.with_notes` leaves it empty.
"""

from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from optlearn.core.registry import PROBLEMS

NO_RESULT = "its best value was infinite, which is never a result"
# The published entries of the first release, so that its stores keep the tables that they had.
_ENTRIES = ("jSO", "EBOwithCMAR", "LSHADE-SPACMA", "LSHADE-cnEpSin", "L-SRTDE", "RDE")


def migrated_problem(facts: dict[str, Any]) -> dict[str, Any]:
    """The first release kept no suite, had only CEC 2017, and let `describe()` use the word."""
    suite = facts.get("suite")
    if isinstance(suite, Mapping) and "pooled" in suite:
        return facts
    facts = {name: fact for name, fact in facts.items() if name != "suite"}
    is_cec17 = facts.get("name") == "cec17" and not facts.get("plugin")
    return facts | {"suite": _cec17(facts["function"], facts["dim"])} if is_cec17 else facts


@cache
def _cec17(function: int, dim: int) -> dict[str, Any]:
    suite = PROBLEMS.create("cec17", function=function, dim=dim).suite.facts(function, dim)
    rows = {row["algorithm"]: row for row in suite["published"]}
    published = [rows[name] for name in _ENTRIES if name in rows]
    return suite | {"key": "cec", "samples": 0, "published": published}


def migrated_runs(runs: pd.DataFrame) -> pd.DataFrame:
    """The first release stored a run that met minus infinity as a success."""
    invalid = np.isinf(runs["best"])
    if invalid.any():
        runs.loc[invalid, "status"] = "failed"
        runs.loc[invalid, ["best", "gap", "gradient_norm", "train_score", "test_score"]] = np.nan
    return runs
