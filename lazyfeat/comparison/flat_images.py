"""Telling images that come as flat rows from a table, whose columns each have their own unit."""

import math
from typing import Any

import numpy as np

_LEAST_SIDE = 4
# Most pixels span at least a tenth of the widest range. Only a few on the border do not.
_RANGE_RATIO, _LEAST_SHARE = 10, 0.9


def square_shape(x: Any) -> tuple[int, ...] | None:
    """The shape (colours, L, L), if the array's rows hold L² or 3L² values in one unit."""
    if np.ma.is_masked(x) or (rows := np.asarray(x)).ndim != 2 or rows.dtype.kind not in "biuf":
        return None
    if not rows.size or not np.isfinite(rows).all():
        return None
    ranges = rows.max(axis=0).astype(float) - rows.min(axis=0)
    is_wide = ranges[ranges > 0] >= ranges.max() / _RANGE_RATIO
    if not is_wide.size or is_wide.mean() < _LEAST_SHARE:
        return None
    for colours in (1, 3):
        side = math.isqrt(rows.shape[1] // colours)
        if side >= _LEAST_SIDE and colours * side**2 == rows.shape[1]:
            return colours, side, side
    return None
