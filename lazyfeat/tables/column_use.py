"""What became of one column of a table."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lazyfeat.checks import Array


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
