"""Arrays x and y, from memory or an npz file, as a dataset."""

import io
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lazyfeat.checks import Array, as_finite
from lazyfeat.tables.cells import key
from lazyfeat.tables.columns import Column
from lazyfeat.tables.dataset import Dataset
from lazyfeat.tables.formats import reading
from lazyfeat.tables.selection import MAX_INPUTS, of_target, select


def read_npz(content: bytes, target: str, task: str, keep: list[str]) -> Dataset:
    """Pairs x with the target, or pools parts such as Keras's x_train, y_train, x_test, y_test."""
    with reading("npz file"), np.load(io.BytesIO(content)) as archive:
        names, label = {key(name): name for name in archive.files}, key(target)
        pairs = [(x, label + x[1:]) for x in names if x.startswith("x ")]
        pairs = [pair for pair in pairs if pair[1] in names] or [("x" + label[1:], label)]
        pairs = [("x", label)] if {"x", label} <= set(names) else pairs
        if not set(pairs[0]) <= set(names):
            raise ValueError(f"it needs arrays 'x' and {target!r}, and has {archive.files}")
        parts = zip(*pairs, strict=True)
        x, y = (np.concatenate([archive[names[name]] for name in part]) for part in parts)
    dataset = from_arrays(x, y, task, keep)
    if len(pairs) == 1:
        return dataset
    pooled = " and ".join(names[x] for x, _ in pairs)
    return replace(dataset, file_notes=(f"Pooled {pooled}, to split them afresh.",))


def from_arrays(x: Any, y: Any, task: str, keep: list[str] | None) -> Dataset:
    """`keep` names columns to spare, as in "x[0]". None spares all."""
    import pandas as pd

    if np.ma.is_masked(x) or np.ma.is_masked(y):
        raise ValueError("x or y is masked. Mark missing values with NaN instead")
    x, y = np.asarray(x), np.squeeze(np.asarray(y))
    if x.ndim == 0 or y.shape != x.shape[:1]:
        raise ValueError(f"x has shape {x.shape}, so y needs one entry a row, not shape {y.shape}")
    if x[:1].size > MAX_INPUTS:
        raise ValueError(f"each x has {x[0].size:,} values, over the limit of {MAX_INPUTS:,}")
    if y.dtype.kind in "US" or pd.api.types.infer_dtype(y) == "string":
        codes, levels = pd.factorize(y)
        label = Column("y", "category", np.where(codes < 0, np.nan, codes), tuple(map(str, levels)))
    else:
        label = Column("y", "number", _finite_or_nan(y, "y"))
    numbers = range(1, len(y) + 1)
    if x.ndim <= 2:
        table = np.atleast_2d(_finite_or_nan(x, "x").T)
        columns = [Column(f"x[{j}]", "number", values) for j, values in enumerate(table)]
        spared = {column.name for column in columns} if keep is None else keep
        return select(label, columns, task, numbers, spared, {})
    if x.ndim == 4 and x.shape[1] == x.shape[2] and x.shape[3] in (1, 3, 4):
        x = np.moveaxis(x, 3, 1)
    rows, dataset = of_target(label, task, numbers, {})
    square = x.ndim <= 4 and x.shape[-1] == x.shape[-2] >= 3
    return replace(
        dataset,
        x=as_finite(x[rows], "x").reshape(len(dataset.y), -1),
        categorical=np.zeros(x[0].size, bool),
        image_shape=x.shape[1:] if square else None,
        input_shape=x.shape[1:],
        notes=dataset.notes if square else (*dataset.notes, "R_f needs square images."),
    )


def _finite_or_nan(values: NDArray, name: str) -> Array:
    if values.dtype.kind in "mM":
        raise ValueError(f"{name} holds dates or times, not numbers")
    missing = values != values
    finite = as_finite(np.where(missing, np.zeros_like(values), values), name)
    return np.where(missing, np.nan, finite)
