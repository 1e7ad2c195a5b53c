"""The best network of each architecture search on each problem, as a Keras model."""

from typing import Any

import pandas as pd

from optlearn.base.errors import InputError
from optlearn.base.safe_text import file_stem
from optlearn.report.analysis.candidates import searches
from optlearn.report.output import Output
from optlearn.store.results import Results
from optlearn.tasks.keras.networks import network_files


def write(results: Results, output: Output) -> None:
    runs = searches(results.runs[results.runs["status"] == "ok"])
    values = runs["best"] * runs["problem"].map(results.sign)
    best = values.groupby([runs["problem"], runs["optimizer"]], sort=False).idxmin()
    rows: list[list[Any]] = []
    for (problem, optimizer), run in best.items():
        if "weights" in (found := results.artifacts(run)):
            stem = f"{len(rows) + 1}_{file_stem(problem)}_{file_stem(optimizer)}"
            for suffix, content in network_files(results.problems[problem], found).items():
                output.bytes(stem + suffix, content)
            figures = results.runs.loc[run, ["run", "best"]]
            rows.append([f"{stem}.keras", problem, optimizer, *figures, found["architecture"]])
    if not rows:
        raise InputError(f"{results.name} has no networks: only the optimizer nas leaves them")
    columns = ["file", "problem", "optimizer", "run", "best", "architecture"]
    output.csv("networks.csv", pd.DataFrame(rows, columns=columns))
