"""A table that is ready to learn from, with an account of how it was made."""

import warnings
import zlib
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lazyfeat.checks import Array
from lazyfeat.tables import sources
from lazyfeat.tables.column_use import ColumnUse
from lazyfeat.tables.encoders import make_encoder
from lazyfeat.tables.layout import find_column, unique_names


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
    checksum: int | None = None  # of the file

    def to_pandas(self) -> tuple[Any, Any]:
        """The inputs as a DataFrame and the target as a Series, with labels in place of codes."""
        import pandas as pd

        columns = {use.name: use.decoded(self.x[:, i]) for i, use in enumerate(self._inputs())}
        y = pd.Series(self.target.decoded(self.y), name=self.target.name)
        if self.target.levels and y.dtype.kind == "f" and (y % 1).any():
            y = y.astype(str)  # scikit-learn takes classes such as 0.5 and 1.5 for amounts
        return pd.DataFrame(columns or self.x), y

    def read_rows(self, path: Any, **options: Any) -> Any:
        """A file of new rows, read as the table was, ready for `encoder()`. It needs no target.

        The DataFrame has the inputs' cells, and is indexed by the file's row numbers. The `options`
        are `skip_rows`, `sheet`, `header` and `encoding`, as in `read_dataset`.
        """
        if unknown := options.keys() - {"skip_rows", "sheet", "header", "encoding"}:
            raise TypeError(f"read_rows has no option {min(unknown)!r}")
        names = [use.name for use in self._inputs()]
        if not names or str(path).endswith(".npz"):
            raise ValueError("read_rows reads tables. Give new arrays to `encoder()` as they are")
        with sources.opened(path) as (content, notes):
            if zlib.crc32(content) != self.checksum:  # another file has other rows to skip
                options.setdefault("skip_rows", [])
            frame = sources.from_bytes(content, names, self.source | options, notes).frame
            header = unique_names(list(map(str, frame.columns)))
            for use in self.columns if self.source["header"] is False else ():
                find_column(header, use.name)  # only a full set shows that none has moved
            rows = frame.iloc[:, [find_column(header, n) for n in names]].set_axis(names, axis=1)
            _as_inputs(self._inputs(), self.source["missing"], rows)  # names a bad cell now
        for note in (note for note in notes if "remark" in note):
            warnings.warn(f"{path}: {note}", stacklevel=2)
        return rows

    def encoder(self) -> Any:
        """A scikit-learn transformer that prepares rows as `compare` does.

        It takes those of `to_pandas` and `read_rows`, or any DataFrame with these columns.
        """
        from sklearn.pipeline import make_pipeline
        from sklearn.preprocessing import FunctionTransformer

        encoder = make_encoder(self.x, self.categorical, bool(self.image_shape))
        reader = partial(_as_inputs, self._inputs(), self.source.get("missing", []))
        return make_pipeline(FunctionTransformer(reader), encoder) if self._inputs() else encoder

    def _inputs(self) -> list[ColumnUse]:
        return [use for use in self.columns if use.role != "dropped"]


def _as_inputs(uses: list[ColumnUse], missing: list[str], rows: Any) -> Array:
    import pandas as pd

    if not hasattr(rows, "columns"):
        rows = pd.DataFrame(list(rows), columns=[use.name for use in uses], dtype=object)
    frame = rows if isinstance(rows, pd.DataFrame) else sources.from_frame(rows).frame
    header = list(map(str, frame.columns))
    columns = (use.encoded(frame.iloc[:, find_column(header, use.name)], missing) for use in uses)
    return np.column_stack(list(columns))
