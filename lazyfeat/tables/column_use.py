"""What became of one column of a table: from its values to cells, and from new cells to values."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lazyfeat.checks import Array
from lazyfeat.tables.cells import is_missing, key
from lazyfeat.tables.columns import Cells, with_gaps


@dataclass(frozen=True)
class ColumnUse:
    """`role` is "number", "category" or "dropped". `levels` are what the codes stand for.

    If its cells are numbers, they had the decimal `mark` and the `unit`, and reached `largest`.
    """

    name: str
    role: str
    remark: str = ""
    levels: tuple[Any, ...] = ()
    is_number: bool = True
    mark: str = "."
    unit: str = ""
    largest: float = 0.0

    def decoded(self, values: Array) -> NDArray:
        if not self.levels:
            return values
        import pandas as pd

        labels = pd.Series([*self.levels, np.nan], dtype=object)
        return labels.iloc[np.nan_to_num(values, nan=-1).astype(int)].infer_objects().to_numpy()

    def encoded(self, cells: Any, missing: list[str]) -> Array:
        """A Series of new cells, typed or as a file wrote them, as a column of a `Dataset`'s x."""
        cells = with_gaps(cells.astype(object), missing)
        if self.is_number:
            cells = self._numbers(Cells(self.name, cells.infer_objects(), typed=False))
            if len(self.levels) == 2:  # two numbers became 0 and 1, and others lie on their line
                return (cells - self.levels[0]) / (self.levels[1] - self.levels[0])
            if not self.levels:
                return cells
        codes = {cell: self._code(cell) for cell in set(cells) if cell == cell}
        return np.array([codes.get(cell, np.nan) for cell in cells], float)

    def _numbers(self, cells: Cells) -> Array:
        """The table's decimal mark settles what these cells leave open."""
        column = cells.as_numbers(self.mark if len(cells.marks) != 1 else None, "")
        sizes = np.abs(column.values)
        is_odd = (sizes > 0) & (column.unit != self.unit) & bool(column.unit or self.unit == "%")
        if cells.cells.dtype.kind == "f":  # `decoded` gives percentages as fractions
            is_odd &= (sizes > self.largest) & (sizes >= min(1, 2 * self.largest))
        if is_odd.any():
            raise cells.ask(cells.cells[is_odd].iloc[0], f"should have the unit {self.unit!r}")
        return column.values

    def _code(self, cell: Any) -> float:
        """The very level, or else the only one that is spelt alike."""
        if cell in self.levels:
            return self.levels.index(cell)
        alike = [
            code for code, level in enumerate(self.levels) if key(str(level)) == key(str(cell))
        ]
        if len(alike) == 1:
            return alike[0]
        if is_missing(str(cell)):
            return np.nan
        message = f"column {self.name!r}: no training row had {cell!r}, so it counts as no category"
        warnings.warn(message, stacklevel=2)
        return -1 if self.role == "category" else np.nan
