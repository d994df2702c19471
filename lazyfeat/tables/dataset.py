"""A table that is ready to learn from, with an account of how it was made."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lazyfeat.checks import Array
from lazyfeat.tables.column_use import ColumnUse
from lazyfeat.tables.encoders import make_encoder


@dataclass(frozen=True, eq=False)
class Dataset:
    """Inputs x (rows, columns), with NaN for missing values, and the target y (rows,).

    Columns marked `categorical`, and y in a classification, hold codes. `notes` say what happened
    to the data, and `file_notes` what was skipped around them. `dropped_rows` gives the reason for
    each row's number, and `source` the arguments of the `read_dataset` call that made it.
    """

    x: Array
    y: Array
    task: str
    categorical: NDArray[np.bool_]
    image_shape: tuple[int, ...] | None
    notes: tuple[str, ...]
    file_notes: tuple[str, ...] = ()
    target: ColumnUse = field(default_factory=lambda: ColumnUse("y", "number"))
    columns: tuple[ColumnUse, ...] = ()
    dropped_rows: dict[int, str] = field(default_factory=dict)
    input_shape: tuple[int, ...] | None = None  # of a row, before it was flattened
    source: dict[str, Any] = field(default_factory=dict)

    def to_pandas(self) -> tuple[Any, Any]:
        """The inputs as a DataFrame and the target as a Series, with labels in place of codes."""
        import pandas as pd

        columns = {use.name: use.decoded(self.x[:, i]) for i, use in enumerate(self._inputs())}
        y = pd.Series(self.target.decoded(self.y), name=self.target.name)
        if self.target.levels and y.dtype.kind == "f" and (y % 1).any():
            y = y.astype(str)  # scikit-learn takes classes such as 0.5 and 1.5 for amounts
        return pd.DataFrame(columns or self.x), y

    def encoder(self) -> Any:
        """A scikit-learn transformer that prepares raw rows as `compare` does.

        It takes those of `to_pandas`, or any DataFrame with these columns. Its cells may be written
        as the file wrote them, so read a new file with `pd.read_csv(..., dtype=str)`.
        """
        from sklearn.pipeline import make_pipeline

        from lazyfeat.tables.new_rows import RowReader

        encoder = make_encoder(self.x, self.categorical, bool(self.image_shape))
        if not self._inputs():
            return encoder
        reader = RowReader(tuple(self._inputs()), tuple(self.source.get("missing", ())))
        return make_pipeline(reader, encoder)

    def _inputs(self) -> list[ColumnUse]:
        return [use for use in self.columns if use.role != "dropped"]
