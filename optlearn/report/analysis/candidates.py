"""The candidates that architecture searches logged."""

import pandas as pd

from optlearn.store.results import Results

_KEYS = ["problem", "optimizer", "run", "fold"]
_LOGGED = ["architecture", "cost", "score"]


def searches(runs: pd.DataFrame) -> pd.DataFrame:
    """The runs that left a count of candidates."""
    return runs[runs.reindex(columns=["candidates"])["candidates"].notna()]


def candidate_log(results: Results, runs: pd.DataFrame) -> pd.DataFrame:
    """A row for each candidate of these runs, in the order of training. The index is the run's id.

    `score` is the best value that the candidate met, in the user's own sign.
    """
    rows, ids = [], []
    for run, problem, *keys in results.runs.loc[searches(runs).index, _KEYS].itertuples():
        log = results.artifacts(run).get("candidates")
        for number, entry in enumerate(log if isinstance(log, list) else [], 1):
            if isinstance(entry, dict) and entry.keys() >= set(_LOGGED):
                score = None if entry["score"] is None else results.sign(problem) * entry["score"]
                rows.append([problem, *keys, number, entry["architecture"], entry["cost"], score])
                ids.append(run)
    columns = [*_KEYS, "candidate", *_LOGGED]
    return pd.DataFrame(rows, index=ids, columns=columns).astype({"score": float})
