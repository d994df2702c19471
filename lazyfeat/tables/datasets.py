"""A user's file as features, a target and a list of what was done to it."""

import re
import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tokenize import TokenError

import numpy as np
from numpy.typing import NDArray

from lazyfeat.checks import Array, as_finite
from lazyfeat.tables.columns import Column, typed_columns
from lazyfeat.tables.grids import Grid, key, read_sheet_grid, read_text_grid
from lazyfeat.tables.rows import data_rows

EXAMPLE = Path(__file__).resolve().parents[1] / "data" / "diabetes.csv"

MAX_BYTES = 200_000_000  # of a file, and of what a zipped one unpacks to
MIN_ROWS, MAX_INPUTS, MAX_CLASSES, MAX_CATEGORIES = 30, 3072, 10, 50
TASKS = ("auto", "regression", "classification")

_IDENTIFIER = re.compile(r"column \d+|unnamed:? ?\d*|index|idx|row|no\.?|nr\.?|#|(.*[ .])?id")


@dataclass(frozen=True, eq=False)
class Dataset:
    """Inputs x (rows, columns), with NaN for missing values, and the target y (rows,).

    Columns marked `categorical`, and y in a classification, hold codes. `notes` say what happened
    to the data, and `file_notes` what was skipped around them.
    """

    x: Array
    y: Array
    task: str
    categorical: NDArray[np.bool_]
    image_shape: tuple[int, ...] | None
    notes: tuple[str, ...]
    file_notes: tuple[str, ...] = ()


def read_dataset(
    path: str | Path,
    target: str = "y",
    *,
    task: str = "auto",
    drop: Sequence[str] = (),
    categorical: Sequence[str] = (),
    decimal: str | None = None,
    sheet: str | None = None,
) -> Dataset:
    """Read a CSV, TSV or xlsx table with the column `target`, or an .npz with arrays x and y.

    `drop` names columns to leave out, and `categorical` columns of codes. `task`, `decimal` and
    `sheet` settle what the file leaves open. Raises ValueError, naming the row and column, on
    anything that could be misread.
    """
    path = Path(path).expanduser()
    if task not in TASKS:
        raise ValueError(f"task must be one of {list(TASKS)}, not {task!r}")
    if decimal not in (None, ".", ","):
        raise ValueError(f"decimal must be '.' or ',', not {decimal!r}")
    members = _check_file(path)
    if any(name.endswith(".npy") for name in members):
        if drop or categorical:
            raise ValueError(f"{path} holds arrays, which have no columns to name")
        return _from_arrays(path, target, task)
    grid = read_sheet_grid(path, target, sheet) if members else read_text_grid(path, target)
    try:
        rows, file_notes = data_rows(grid)
        position = _find_column(grid, target)
        dropped = {_find_column(grid, name) for name in drop} - {position}
        names = {
            i: name or f"column {i + 1}" for i, name in enumerate(grid.header) if i not in dropped
        }
        as_codes = {_find_column(grid, name) for name in categorical}
        columns = typed_columns(names, rows, grid.delimiter, as_codes, decimal)
        return _assemble(columns.pop(position), list(columns.values()), task, file_notes)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def _check_file(path: Path) -> list[str]:
    """Refuse what cannot be read, before reading it. Returns the members of a zipped file."""
    if not path.is_file():
        raise ValueError(f"{path} is not a file")
    with open(path, "rb") as file:
        magic = file.read(4)
    if magic == b"\xd0\xcf\x11\xe0":
        raise ValueError(f"{path} is an old or a protected Excel file. Save it as xlsx or CSV")
    size, names = path.stat().st_size, []
    if magic == b"PK\x03\x04":
        try:
            with zipfile.ZipFile(path) as archive:
                size, names = sum(m.file_size for m in archive.infolist()), archive.namelist()
        except zipfile.error:
            raise ValueError(f"{path} is cut short or damaged") from None
    if size > MAX_BYTES:
        raise ValueError(
            f"{path} holds {size / 1e6:,.0f} MB, over the limit of {MAX_BYTES // 10**6} MB. "
            "Save a sample of its rows"
        )
    return names


def _find_column(grid: Grid, name: str) -> int:
    exact = [i for i, heading in enumerate(grid.header) if heading == name]
    matches = exact or [
        i for i, heading in enumerate(grid.header) if key(heading.lstrip("# ")) == key(name)
    ]
    if not matches:
        raise ValueError(f"there is no column {name!r}")
    if len(matches) > 1:
        raise ValueError(
            f"columns {matches[0] + 1} and {matches[1] + 1} are both called {name!r}. Rename one"
        )
    return matches[0]


def _from_arrays(path: Path, target: str, task: str) -> Dataset:
    try:
        with np.load(path) as archive:
            found = {key(name): name for name in archive.files}
            if not {"x", key(target)} <= set(found):
                raise ValueError(f"it needs arrays 'x' and {target!r}, and has {archive.files}")
            x, y = archive[found["x"]], np.squeeze(archive[found[key(target)]])
        if x.ndim == 0 or y.shape != x.shape[:1]:
            raise ValueError(
                f"x has shape {x.shape}, so y must have one entry for each row, not shape {y.shape}"
            )
        if x[:1].size > MAX_INPUTS:
            raise ValueError(f"each x has {x[0].size:,} values, over the limit of {MAX_INPUTS:,}")
        if y.dtype.kind in "US":
            label = Column("y", "category", _codes(y))
        else:
            label = Column("y", "number", _finite_or_nan(y, "y"))
        if x.ndim <= 2:
            table = _finite_or_nan(x, "x").reshape(len(x), -1)
            return _assemble(
                label,
                [Column(f"x[{j}]", "number", column) for j, column in enumerate(table.T)],
                task,
                [],
            )
        if x.ndim == 4 and x.shape[1] == x.shape[2] and x.shape[3] in (1, 3, 4):
            x = np.moveaxis(x, 3, 1)
        rows, values, task, notes = _target(label, task)
        square = x.ndim <= 4 and x.shape[-1] == x.shape[-2] >= 3
        notes += ["R_f is measured on square images only."] * (not square)
        pixels = as_finite(x[rows], "x").reshape(len(values), -1)
        return Dataset(
            pixels,
            values,
            task,
            np.zeros(pixels.shape[1], bool),
            x.shape[1:] if square else None,
            tuple(notes),
        )
    except (ValueError, EOFError, MemoryError, TokenError, zipfile.error, zlib.error) as error:
        raise ValueError(f"{path}: {error}") from None


def _finite_or_nan(values: NDArray, name: str) -> Array:
    missing = values != values
    return np.where(
        missing, np.nan, as_finite(np.where(missing, np.zeros_like(values), values), name)
    )


def _codes(values: NDArray) -> Array:
    """0, 1, 2... in order of first appearance, so that how the values are spelt does not matter."""
    _, first, inverse = np.unique(values, return_index=True, return_inverse=True)
    return np.where(values == values, np.argsort(np.argsort(first))[inverse], np.nan)


def _target(label: Column, task: str) -> tuple[NDArray[np.bool_], Array, str, list[str]]:
    rows = ~np.isnan(label.values)
    y, notes = label.values[rows], []
    if not rows.all():
        notes.append(f"Dropped {np.sum(~rows)} rows with no target.")
        if label.kind == "category":
            notes[-1] += " If NA is a class, name the target with --categorical."
    if len(y) < MIN_ROWS:
        raise ValueError(f"{len(y)} rows have a target, and a comparison needs at least {MIN_ROWS}")
    if label.distinct < 2:
        raise ValueError(f"the target {label.name!r} never changes")
    if label.kind == "date" or (label.kind == "category" and task == "regression"):
        raise ValueError(f"the target {label.name!r} holds text or dates, not numbers")
    if task == "auto":
        few_codes = label.distinct <= MAX_CLASSES and (y % 1 == 0).all()
        task = (
            "classification"
            if label.kind == "category" or label.distinct == 2 or few_codes
            else "regression"
        )
        if few_codes and label.kind == "number" and label.distinct > 2:
            notes.append(
                f"Took the target's {label.distinct} whole numbers as classes; "
                "--task regression takes them as amounts."
            )
    if task == "classification" and label.distinct > MAX_CLASSES:
        raise ValueError(
            f"the target {label.name!r} has {label.distinct} classes, "
            f"over the limit of {MAX_CLASSES}"
        )
    return rows, _codes(y) if task == "classification" else y, task, notes


def _assemble(label: Column, columns: list[Column], task: str, file_notes: list[str]) -> Dataset:
    rows, y, task, notes = _target(label, task)
    kept, is_category, inputs = [], [], 0
    for whole in columns:
        column = Column(whole.name, whole.kind, whole.values[rows])
        missing = int(np.isnan(column.values).sum())
        if reason := _why_useless(column):
            # Blank columns and unnamed row numbers come from saving a file, not from its data.
            (file_notes if column.name.startswith("column ") else notes).append(
                f"Dropped the column “{column.name}”: {reason}."
            )
            continue
        # Two values make one number. A single value among blanks is a tick box.
        coded = column.kind == "category" or column.distinct == 1
        is_category.append(coded and (column.distinct > 2 or missing > 0))
        kept.append(_codes(column.values) if coded or column.distinct == 2 else column.values)
        inputs += column.distinct + 1 if is_category[-1] else 1
        if missing:
            remedy = (
                "they form a category of their own"
                if is_category[-1]
                else "the training mean stands in"
            )
            notes.append(f"The column “{column.name}” has {missing} missing values; {remedy}.")
    if not kept:
        raise ValueError("no usable column is left beside the target. " + " ".join(notes))
    if inputs > MAX_INPUTS:
        raise ValueError(f"the columns make {inputs:,} inputs, over the limit of {MAX_INPUTS:,}")
    return Dataset(
        np.column_stack(kept), y, task, np.array(is_category), None, tuple(notes), tuple(file_notes)
    )


def _why_useless(column: Column) -> str | None:
    present = int(np.sum(~np.isnan(column.values)))
    if present == 0:
        return "it is empty"
    if column.distinct < 2 and present == len(column.values):
        return "it never changes"
    if column.kind == "date":
        return "it holds dates or times, which count only once turned into numbers"
    if (
        column.distinct == present
        and _IDENTIFIER.fullmatch(key(re.sub(r"(?<=[a-z])(?=I[dD]$)", " ", column.name)))
        and (column.values % 1 == 0).all()
    ):
        return "it identifies rows"
    if column.kind == "category" and column.distinct > min(MAX_CATEGORIES, max(2, present / 2)):
        return f"its {column.distinct} different texts are too many for categories"
    return None
