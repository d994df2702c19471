"""Bytes as DataFrames. Text and sheets come as grids of cells, indexed by their row numbers."""

import csv
import io
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from lazyfeat.tables.cells import clean

MAX_BYTES, MAX_CELLS = 200_000_000, 5_000_000
WHITESPACE = " "


@contextmanager
def reading(kind: str) -> Iterator[None]:
    """For a library's parser, which may raise any error on a damaged file."""
    try:
        yield
    except Exception as error:
        raise ValueError(f"it is not a readable {kind}: {error}") from None


def unpack(path: Path) -> bytes:
    """The content of a file, or of the one that is compressed in it."""
    from pandas.io.common import get_handle

    with reading("file"), get_handle(path, "rb", compression="infer", is_text=False) as file:
        content = file.handle.read(MAX_BYTES + 1)
    _check_bytes(len(content))
    return content


def members(content: bytes) -> list[str]:
    """The files in an xlsx or npz, which are zip archives."""
    with reading("zip archive, and may be cut short"):
        files = zipfile.ZipFile(io.BytesIO(content)).infolist() if content[:4] == b"PK\3\4" else []
    _check_bytes(sum(file.file_size for file in files))
    return [file.filename for file in files]


def decode(content: bytes, encoding: str | None) -> tuple[str, str]:
    """The text, and its encoding. A table has too few words to tell other code pages apart."""
    from bs4 import UnicodeDammit

    if encoding:
        with reading("text with that --encoding"):
            return content.decode(encoding), encoding
    decoded = UnicodeDammit(content or b"\n", user_encodings=["utf-8", "cp1252", "latin-1"])
    return decoded.unicode_markup or "", decoded.original_encoding or "utf-8"


def text_grid(text: str, delimiter: str) -> tuple[Any, dict[int, int]]:
    """The cells, padded to a rectangle, and how many each row really has."""
    check_cells(text.count("\n"))
    lines = text.split("\n")
    if delimiter == WHITESPACE:
        lines = [" ".join(line.split(maxsplit=MAX_CELLS)) for line in lines]
    check_cells(len(lines) * (1 + max(line.count(delimiter) for line in lines)))
    csv.field_size_limit(max(csv.field_size_limit(), MAX_BYTES))
    # The added empty line ends up in a cell only if a quotation mark is still open.
    ended = (f"{line}\n" for line in [*lines, ""])
    reader, rows, number = csv.reader(ended, delimiter=delimiter, skipinitialspace=True), {}, 1
    for cells in reader:
        rows[number], number = cells, reader.line_num + 1
    if rows[max(rows)]:
        raise csv.Error(f"row {max(rows)}: a quotation mark is not closed")
    width = max(map(len, rows.values()))
    for number, cells in rows.items():
        if any(cell.partition("\n")[2].count(delimiter) >= max(2, width - 1) for cell in cells):
            raise csv.Error(f"row {number}: a quotation mark opens and swallows the rows below")
    return _grid(rows), {number: len(cells) for number, cells in rows.items()}


def sheet_grids(content: bytes) -> dict[str, Any]:
    """Their cells keep their types."""
    import openpyxl

    with reading("xlsx file"), warnings.catch_warnings(action="ignore"):
        book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
        for page in book.worksheets:  # a stray far cell would be padded to a rectangle
            page.reset_dimensions()
            widths = [len(cells) for cells in page.values]
            check_cells(len(widths) * max(widths, default=0))
        return {page.title: _grid(dict(enumerate(page.values, 1))) for page in book.worksheets}


def read_parquet(content: bytes) -> Any:
    from pyarrow import parquet

    with reading("Parquet file"):
        file = parquet.ParquetFile(io.BytesIO(content))
        sizes = file.metadata
        check_cells(sizes.num_rows * sizes.num_columns)
        _check_bytes(sum(sizes.row_group(i).total_byte_size for i in range(sizes.num_row_groups)))
        return file.read()


def check_cells(count: int) -> None:
    if count > MAX_CELLS:
        raise ValueError(f"it is over the limit of {MAX_CELLS:,} cells. Take a sample of rows")


def _check_bytes(count: int) -> None:
    if count > MAX_BYTES:
        raise ValueError(f"its content is over the limit of {MAX_BYTES // 10**6} MB. Take a sample")


def _grid(rows: dict[int, Any]) -> Any:
    """With clean text, "" for no cell, and no empty rows."""
    import pandas as pd

    width, kept = max(map(len, rows.values()), default=0), {}
    for number, row in rows.items():
        cells = [clean(c) if isinstance(c, str) else "" if c is None else c for c in row]
        if any(cell != "" for cell in cells):
            kept[number] = cells + [""] * (width - len(cells))
    return pd.DataFrame(list(kept.values()), list(kept), dtype=object)
