"""The table that `optlearn predict` writes."""

import csv
import re
from pathlib import Path

from optlearn.learning.datasets.schema import Schema

_LONGEST_HEADER = 2**17


def is_predictions(schema: Schema, path: Path) -> bool:
    """Whether its header ends as ours do. A training table's may too, but has all of the schema."""
    with path.open(encoding="utf-8", errors="replace") as file:
        names = next(csv.reader([file.readline(_LONGEST_HEADER)]))
    last = next((name for name in reversed(names) if not name.startswith("score_")), "")
    trained_on = {schema.target, *(attribute.name for attribute in schema.attributes)}
    return bool(re.fullmatch(r"prediction(_\d+)?", last)) and not trained_on <= set(names)
