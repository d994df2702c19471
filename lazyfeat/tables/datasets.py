"""A user's file or DataFrame as a dataset: read what is certain, and ask about the rest."""

import zlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from lazyfeat.tables import formats, sources
from lazyfeat.tables.arrays import read_npz
from lazyfeat.tables.dataset import Dataset
from lazyfeat.tables.interpretation import interpret

EXAMPLE = Path(__file__).resolve().parents[1] / "data" / "diabetes.csv"


def read_dataset(
    path: Any,
    target: str = "y",
    *,
    task: str = "auto",
    drop: Sequence[str] = (),
    keep: Sequence[str] = (),
    categorical: Sequence[str] = (),
    ignore_case: Sequence[str] = (),
    missing: Sequence[str] = (),
    skip_rows: Sequence[int] = (),
    decimal: str | None = None,
    sheet: str | None = None,
    header: bool | None = None,
    encoding: str | None = None,
) -> Dataset:
    """Read the table at `path`, or a DataFrame, that has the column `target`.

    The file is CSV or TSV, which may be gzipped or zipped, xlsx, Parquet, or an .npz with arrays x
    and y. A DataFrame, Parquet or npz is taken as it is typed. Whatever could be meant in two ways
    raises one ValueError, which names each such column, a cell, and the option that settles it.

    `drop` names columns to leave out, `keep` inputs that only look like identifiers, `categorical`
    columns whose every spelling is a category, and `ignore_case` those where case means nothing.
    `missing` lists cells that mean a gap, such as "-200", and `skip_rows` the numbers of rows that
    hold no data. With `header=False` the columns are called 1, 2, 3 and so on.
    """
    if decimal not in (None, ".", ","):
        raise ValueError(f"decimal must be '.' or ',', not {decimal!r}")
    lists = {"drop": drop, "keep": keep, "categorical": categorical, "ignore_case": ignore_case}
    options: dict[str, Any] = {"target": str(target), "task": task, "decimal": decimal}
    options |= {name: _texts(values) for name, values in lists.items()}
    options |= {"missing": _texts(missing), "skip_rows": list(map(int, _texts(skip_rows)))}
    options |= {"sheet": sheet, "header": header, "encoding": encoding}
    if hasattr(path, "columns"):
        return interpret(sources.from_frame(path, options["skip_rows"]), options)
    with sources.opened(path) as (content, notes):
        if not any(name.endswith(".npy") for name in formats.members(content)):
            dataset = interpret(sources.from_bytes(content, [str(target)], options, notes), options)
        elif any(options[name] for name in ("drop", "categorical", "missing", "skip_rows")):
            raise ValueError("it holds arrays, which are taken as they are. Edit them in NumPy")
        else:
            dataset = read_npz(content, str(target), task, options["keep"])
    source, notes = {"path": str(path)} | options, [*notes, *dataset.file_notes]
    return replace(dataset, source=source, file_notes=tuple(notes), checksum=zlib.crc32(content))


def _texts(values: Any) -> list[str]:
    return [str(values)] if isinstance(values, str | int | float) else list(map(str, values))
