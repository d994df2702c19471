"""The first step of a fitted pipeline: raw rows, read as the training rows were."""

import warnings
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin

from lazyfeat.checks import Array
from lazyfeat.tables.cells import as_number, clean, is_missing, key, unit_of
from lazyfeat.tables.column_use import ColumnUse
from lazyfeat.tables.layout import find_column


class RowReader(TransformerMixin, BaseEstimator):
    """Takes a DataFrame that has the columns `uses`, in any order, and gives a `Dataset`'s x.

    A cell may be a number, or text as the file wrote it. `missing` lists those that mean a gap.
    """

    def __init__(self, uses: tuple[ColumnUse, ...], missing: tuple[str, ...] = ()) -> None:
        self.uses = uses
        self.missing = missing

    def fit(self, X: Any, y: Any = None) -> Self:
        self.n_features_out_ = len(self.uses)
        return self

    def transform(self, X: Any) -> Array:
        if not hasattr(X, "columns"):
            X = pd.DataFrame(list(X), columns=[use.name for use in self.uses], dtype=object)
        header, columns = list(map(str, X.columns)), []
        for use in self.uses:
            cells = X.iloc[:, find_column(header, use.name)].astype(object)
            values = {cell: self._value(use, cell) for cell in cells.dropna().unique()}
            columns.append(cells.map(values).to_numpy(float))
        return np.column_stack(columns)

    def _value(self, use: ColumnUse, cell: Any) -> float:
        if clean(str(cell)) in self.missing:
            return np.nan
        if not use.is_number:
            return _code(use, cell)
        number = _number(use, cell)
        if np.isnan(number) or number in (as_number(text, ".") for text in self.missing):
            return np.nan
        if len(use.levels) == 2:  # two numbers became 0 and 1, and any other lies on their line
            return (number - use.levels[0]) / (use.levels[1] - use.levels[0])
        return _code(use, number) if use.levels else number


def _number(use: ColumnUse, cell: Any) -> float:
    if not isinstance(cell, str):
        if use.unit == "%" and abs(cell) > max(1, 2 * use.largest):
            raise ValueError(f"column {use.name!r} is in per cent: write {cell:g} as '{cell:g}%'")
        return float(cell)
    text = clean(cell)
    if is_missing(text, among_numbers=True):
        return np.nan
    number, unit = as_number(text, use.mark), unit_of(text)
    if number is None or (unit != use.unit and (unit or use.unit == "%")):
        raise ValueError(
            f"column {use.name!r}: {cell!r} is not written as the training rows were, with the "
            f"decimal mark {use.mark!r} and the unit {use.unit!r}"
        )
    return number


def _code(use: ColumnUse, cell: Any) -> float:
    """The very level, or else the only one that is spelt alike."""
    if cell in use.levels:
        return use.levels.index(cell)
    alike = [code for code, level in enumerate(use.levels) if _spelt_alike(level, cell)]
    if len(alike) == 1:
        return alike[0]
    if is_missing(clean(str(cell))):
        return np.nan
    message = f"column {use.name!r}: no training row had {cell!r}, so it counts as no category"
    warnings.warn(message, stacklevel=2)
    return -1 if use.role == "category" else np.nan


def _spelt_alike(level: Any, cell: Any) -> bool:
    # pandas reads the code 007 as the number 7.
    is_same_number = not isinstance(cell, str) and as_number(str(level), ".") == cell
    return is_same_number or key(str(level)) == key(str(cell))
