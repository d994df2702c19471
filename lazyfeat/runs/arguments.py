"""The arguments that a sweep held fixed, as values that a person can read in a table."""

import dataclasses
import hashlib
import inspect
import math
from functools import partial
from typing import Any

import numpy as np

from lazyfeat.images.datasets import ImageSet
from lazyfeat.images.summary import ImageSummary
from lazyfeat.runs.outcome import Run

_LONGEST_SPELT_OUT = 100


def fixed_arguments(run: Run) -> dict[str, Any]:
    """By name, as JSON can hold them. A record, such as a `Protocol`, gives its fields instead."""
    call = partial(run)
    given = inspect.signature(call.func).bind_partial(*call.args).arguments | call.keywords
    fixed: dict[str, Any] = {}
    for name, value in given.items():
        if isinstance(value, ImageSet | ImageSummary):  # a sweep lists its images apart
            continue
        fields = vars(value) if dataclasses.is_dataclass(type(value)) else {name: value}
        fixed |= {field: _readable(part) for field, part in fields.items()}
    return fixed


def _readable(value: Any) -> Any:
    if isinstance(value, np.ndarray) and value.size > _LONGEST_SPELT_OUT:
        checksum = hashlib.sha256(value.tobytes()).hexdigest()[:8]
        return f"{' by '.join(map(str, value.shape))} values, {checksum}"
    if isinstance(value, np.ndarray | np.generic):
        return _readable(value.tolist())
    if isinstance(value, dict):
        return _readable(list(value.items()))
    if isinstance(value, list | tuple):
        return [_readable(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    if value is None or isinstance(value, int | float | str):
        return value
    return getattr(value, "__name__", type(value).__name__)
