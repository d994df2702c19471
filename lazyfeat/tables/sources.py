"""A file or a frame of any kind as a table of cells, for training and for new rows alike."""

import csv
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from lazyfeat.tables import formats, layout
from lazyfeat.tables.layout import Table


@contextmanager
def opened(path: Any) -> Iterator[tuple[bytes, list[str]]]:
    """Yields a file's content, and a list for notes. An error gets them too, and the path."""
    notes: list[str] = []
    try:
        yield formats.unpack(Path(path).expanduser().absolute()), notes
    except (ValueError, csv.Error) as error:
        raise ValueError("\n".join([f"{path}: {error}", *notes])) from None


def from_bytes(content: bytes, headings: list[str], options: dict, notes: list[str]) -> Table:
    """The table whose header has one of the `headings`, by the `options` of `read_dataset`."""
    skip_rows, header, encoding = options["skip_rows"], options["header"], options["encoding"]
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise ValueError("it is an old or a protected Excel file. Save it as xlsx or CSV")
    if content.startswith(b"PAR1\x15"):
        return from_frame(formats.read_parquet(content), skip_rows)
    if formats.members(content):
        grid = layout.choose_sheet(formats.sheet_grids(content), headings, options["sheet"])
        return layout.under_header(Table(_without(grid, skip_rows)), headings, header, notes)
    text, used = formats.decode(content, encoding)
    text = text.replace("\r\n", "\n").replace("\r", "\n").rstrip("\0\x1a")
    if "\0" in text or re.match(r"(\s*%.*\n)*\s*@relation\s", text[:100_000], re.IGNORECASE):
        raise ValueError("it is not a table in plain text. Unpack it, resave it, or use --encoding")
    if used != "utf-8" and not encoding:
        notes.append(f"Read the text as {used}. If that garbles it, give its --encoding.")
    delimiter = layout.delimiter_of(text, headings)
    grid, lengths = formats.text_grid(text, delimiter)
    table = Table(_without(grid, skip_rows), False, delimiter, lengths)
    return layout.under_header(table, headings, header, notes)


def from_frame(frame: Any, skip_rows: Sequence[int] = ()) -> Table:
    import pandas as pd
    import pyarrow

    if not isinstance(frame, pd.DataFrame) and not hasattr(frame, "to_pandas"):
        raise ValueError(f"convert the {type(frame).__name__} to a pandas DataFrame")
    formats.check_cells(len(frame) * len(frame.columns))
    if not isinstance(frame, pd.DataFrame):
        frame = frame.to_pandas()  # this turns a column that pandas saved back into its index
        frame = frame.reset_index([n for n in frame.index.names if n and n not in frame.columns])
    frame = frame.reset_index(drop=True)
    for position, dtype in enumerate(frame.dtypes):
        if isinstance(dtype, pd.ArrowDtype):
            frame.isetitem(position, pyarrow.array(frame.iloc[:, position]).to_pandas())
    return Table(_without(frame.set_axis(frame.index + 1), skip_rows), typed=True)


def _without(frame: Any, skip_rows: Sequence[int]) -> Any:
    if absent := sorted(set(skip_rows) - set(frame.index)):
        raise ValueError(f"row {absent[0]} cannot be skipped: it is no row of the table")
    return frame.drop(index=list(skip_rows))
