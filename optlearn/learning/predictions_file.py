"""The table that `optlearn predict` writes."""

import csv
import re
from pathlib import Path

import pandas as pd

from optlearn.base.tables.table import TextTable
from optlearn.learning.datasets.schema import Schema

_LONGEST_HEADER = 2**17


def with_unused_columns(
    predictions: pd.DataFrame, table: TextTable, schema: Schema
) -> pd.DataFrame:
    """What the model does not read, such as an id, tells the user which row is which."""
    used = {table.find(attribute.name) for attribute in schema.attributes}
    unused = [(c.name, c.cells.tolist()) for i, c in enumerate(table.columns) if i not in used]
    if table.row_names:
        unused.insert(0, ("row", list(table.row_names)))
    copied: dict[str, list[str]] = {}
    for name, cells in unused:
        while name in copied or name in predictions:
            name += "_input"
        copied[name] = cells
    frame = pd.DataFrame(copied, index=table.columns[0].lines).reindex(predictions.index)
    return pd.concat([frame, predictions], axis=1)


def is_predictions(schema: Schema, path: Path) -> bool:
    """Whether its header ends as ours do. A training table's may too, but has all of the schema."""
    with path.open(encoding="utf-8", errors="replace") as file:
        names = next(csv.reader([file.readline(_LONGEST_HEADER)]))
    last = next((name for name in reversed(names) if not name.startswith("score_")), "")
    trained_on = {schema.target, *(attribute.name for attribute in schema.attributes)}
    return bool(re.fullmatch(r"prediction(_\d+)?", last)) and not trained_on <= set(names)
