"""A model with all that it takes to go from a new table to predictions."""

import io
import os
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from optlearn.base.arrays import Array
from optlearn.base.errors import InputError, naming
from optlearn.base.tables.columns import is_missing, refuse_missing
from optlearn.base.tables.table import Column, Mark, TextTable, default_name
from optlearn.base.tables.workbooks import from_frame
from optlearn.learning.datasets import new_rows
from optlearn.learning.datasets.preparation import Preparation
from optlearn.learning.datasets.schema import Attribute, Schema

_WAY_OUT_OF_GAPS = "Fill it in, or fit the model on a table with 'missing: impute'."


@dataclass(frozen=True, eq=False, repr=False)
class FittedModel:
    """What `optlearn.load_model` returns. `predict`, `columns` and `classes` are public."""

    schema: Schema
    preparation: Preparation
    function: Callable[[Array], Array]  # from prepared inputs to outputs
    # How it was made, as JSON values. `model` holds the name and the settings.
    origin: Mapping[str, Any]

    def __repr__(self) -> str:
        return f"<{self.origin['label']}: '{self.schema.target}' from {len(self.columns)} columns>"

    @property
    def columns(self) -> list[str]:
        """The columns that a table needs."""
        return [attribute.name for attribute in self.schema.attributes]

    @property
    def classes(self) -> list[Any]:
        """Empty for a regression."""
        return list(self.schema.classes)

    def predict(self, rows: Any) -> pd.DataFrame:
        """`prediction` for each row, and for classes a `score_CLASS` each.

        `rows` is a data frame with the columns in any order, a table's path, or an array whose
        columns are in the order of `columns`.
        """
        index = None
        if isinstance(rows, str | os.PathLike):
            with naming(Path(rows)):
                table = new_rows.read_like(self.schema, Path(rows))
                predictions, notices = self.predict_table(table)
        else:
            table, index = self._table_of(rows)
            predictions, notices = self.predict_table(table)
        for notice in notices:
            warnings.warn(notice, stacklevel=2)
        return predictions.reset_index(drop=True) if index is None else predictions.set_axis(index)

    def _table_of(self, rows: Any) -> tuple[TextTable, pd.Index]:
        try:
            frame = pd.DataFrame(rows)
        except (TypeError, ValueError) as error:
            raise InputError(
                f"the rows must be a data frame, an array or a path: {error}"
            ) from None
        index = frame.index
        if isinstance(frame.columns, pd.RangeIndex):
            frame = frame.rename(columns=default_name)
            table = new_rows.named_by_place(self.schema, from_frame(frame))
        else:
            in_index = [name for name in index.names if name in self.columns and name not in frame]
            frame = frame.reset_index(in_index)
            table = from_frame(frame)
        for attribute in self.schema.attributes:
            for place in table.places_of(attribute.name) if attribute.categories else ():
                _refuse_lost_category(attribute, frame.iloc[:, place])
        return table, index

    def predict_table(
        self, table: TextTable, decimal: Mark | None = None
    ) -> tuple[pd.DataFrame, list[str]]:
        """A prediction for each row, indexed by its line, and what the user should know of them."""
        columns = new_rows.matching_columns(table, self.columns)
        lines = np.union1d(columns[0].lines, table.empty_rows).astype(int)
        has_cells = np.any([column.cells != "" for column in table.columns], axis=0)
        # A lone row with nothing in it is a slip, and is treated like any gap.
        columns = [column.only(has_cells) for column in columns] if has_cells.any() else columns
        frame, notices = self._predictions(table, columns, decimal)
        if empty := len(lines) - len(columns[0].lines):
            notices.append(f"Empty rows, which get no prediction: {empty:,} of {len(lines):,}.")
        if self.classes and len(frame) < len(lines):  # or gaps would make the class 1 into 1.0
            frame = frame.astype({"prediction": object})
        return frame.reindex(lines), [*table.notices, *notices]

    def _predictions(
        self, table: TextTable, columns: list[Column], decimal: Mark | None
    ) -> tuple[pd.DataFrame, list[str]]:
        pairs = list(zip(self.schema.attributes, columns, strict=True))
        if self.schema.missing == "refuse":
            for attribute, column in pairs:
                refuse_missing(column, is_missing(column, attribute.is_stated), _WAY_OUT_OF_GAPS)
        numeric = [column for attribute, column in pairs if not attribute.categories]
        advice = "give --decimal . or --decimal ,"
        mark = decimal or new_rows.mark_like(self.schema, table, numeric, advice)
        inputs = new_rows.encode(self.schema, columns, mark)
        has_gap = np.isnan(inputs).any(axis=1)
        frame = self._as_frame(self._outputs(inputs, columns[0])).set_axis(columns[0].lines)
        if not has_gap.any():
            return frame, []
        count = f"{has_gap.sum():,} of {len(frame):,}"
        if self.schema.missing == "impute":
            return frame, [f"Rows with gaps, which were filled from the training rows: {count}."]
        notice = f"Rows with gaps, which get no prediction under 'missing: drop': {count}."
        return frame[~has_gap], [notice]

    def _outputs(self, inputs: Array, any_column: Column) -> Array:
        with np.errstate(all="ignore"):
            scaled = np.asarray(self.function(self.preparation.prepare(inputs)), dtype=float)
            outputs = self.preparation.targets.undo(scaled)
        if not (is_valid := np.isfinite(outputs).all(axis=1)).all():
            place = f"{any_column.unit} {any_column.lines[is_valid.argmin()]}"
            raise InputError(f"{place}: the model predicts NaN or infinity")
        return outputs

    def _as_frame(self, outputs: Array) -> pd.DataFrame:
        if not self.classes:
            numbered = [f"prediction_{number + 1}" for number in range(outputs.shape[1])]
            return pd.DataFrame(outputs, columns=numbered if numbered[1:] else ["prediction"])
        frame = pd.DataFrame(outputs, columns=[f"score_{label}" for label in self.classes])
        frame.insert(0, "prediction", pd.Series(self.classes).to_numpy()[outputs.argmax(axis=1)])
        return frame


def _refuse_lost_category(attribute: Attribute, values: pd.Series) -> None:
    """pandas reads NA, None and others as gaps, which then cannot be told from real ones."""
    if not values.hasnans:
        return
    categories = pd.Series(attribute.categories)
    reread = pd.read_csv(io.StringIO(categories.to_csv()), dtype=str).iloc[:, 1]
    # A category that is still there shows that nothing has turned it into gaps.
    if lost := [each for each in categories[reread.isna()] if not values.isin([each]).any()]:
        raise InputError(
            f"column '{attribute.name}' has gaps, and pandas reads its category '{lost[0]}' as "
            "one. Give the table's path, or read it with keep_default_na=False. Write a real gap "
            "as empty text"
        )
