"""From a CSV, TSV or xlsx file to a header and numbered rows of text."""

import codecs
import csv
import difflib
import io
import re
import unicodedata
import warnings
import zipfile
import zlib
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

MAX_CELLS = 5_000_000
_HEADER_WITHIN = 200  # rows

_BOMS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}
_LEGACY = (
    "cp1252",
    "cp1250",
    "cp1251",
    "cp1253",
    "cp1254",
    "cp932",
    "gb18030",
    "cp949",
    "mac_roman",
    "cp850",
    "latin-1",
)

# A row's number in the file, and its cells.
Row = tuple[int, list[str]]


@dataclass(frozen=True)
class Grid:
    """`delimiter` is empty for a spreadsheet, whose numbers are not subject to a locale."""

    header: list[str]
    rows: list[Row]
    delimiter: str
    skipped_above: int


def key(text: str) -> str:
    """A name, with case, spacing and the form of its accents made irrelevant."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().replace("_", " ").split())


def read_text_grid(path: Path, target: str) -> Grid:
    text = _decode(path, target)
    if "\0" in text.rstrip("\0"):
        raise ValueError(f"{path} is not text. Save it as CSV, TSV, xlsx or npz")
    text = text.rstrip("\0\x1a")
    hint = re.match(r'"?sep=(.)"?\s*[\r\n]', text)
    readings = {mark: _split(text[:1_000_000], mark) for mark in ([hint[1]] if hint else ",;\t| ")}

    def merit(mark: str) -> tuple[bool, int]:
        rows = readings[mark][:_HEADER_WITHIN]
        at = _header_index(rows, target)
        widths = Counter(len(cells) for _, cells in rows[at or 0 :] if len(cells) > 1)
        agreeing = widths[len(rows[at][1])] if at is not None else max(widths.values(), default=0)
        return at is not None, agreeing if mark != " " else agreeing // 2

    delimiter = max(readings, key=merit)
    if text.count(delimiter) > MAX_CELLS:
        raise ValueError(f"{path} has more than the limit of {MAX_CELLS:,} cells")
    rows = _split(text, delimiter)
    full_row = max(2, *(len(cells) - 1 for _, cells in rows[:_HEADER_WITHIN]), 0)
    for number, cells in rows:
        swallowed = (cell.partition("\n")[2] for cell in cells if "\n" in cell)
        if any(text.count(delimiter) >= full_row for text in swallowed):
            raise ValueError(
                f"{path}, row {number}: a quotation mark opens here and swallows the rows below"
            )
    return _below_header(path, rows, target, delimiter)


def read_sheet_grid(path: Path, target: str, sheet: str | None) -> Grid:
    import openpyxl

    sheets: dict[str, list[Row]] = {}
    try:
        with open(path, "rb") as file, warnings.catch_warnings(action="ignore"):
            for page in openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets:
                if sheet is None or key(page.title) == key(sheet):
                    sheets[page.title] = _sheet_rows(page)
    except OverflowError:
        raise ValueError(f"{path} has more than the limit of {MAX_CELLS:,} cells") from None
    except (
        KeyError,
        OSError,
        ValueError,
        SyntaxError,
        EOFError,
        zipfile.error,
        zlib.error,
    ) as error:
        raise ValueError(
            f"{path} is not a readable xlsx file ({error}). Save it as xlsx or CSV"
        ) from None
    if not sheets:
        raise ValueError(f"{path} has no sheet called {sheet!r}")
    # A cover sheet may mention the target too, but it does not go on for long.
    having = [name for name, rows in sheets.items() if _header_index(rows, target) is not None]
    longest = max(having or sheets, key=lambda name: len(sheets[name]))
    rivals = [name for name in having if len(sheets[name]) > min(30, len(sheets[longest]) / 2)]
    if len(rivals) > 1:
        raise ValueError(
            f"{path}: the sheets {rivals} all have a column {target!r}. Choose one with --sheet"
        )
    return _below_header(path, sheets[longest], target, "")


def _sheet_rows(page: Any) -> list[Row]:
    page.reset_dimensions()
    rows, cells = [], 0
    for number, values in enumerate(page.iter_rows(values_only=True), start=1):
        if (cells := cells + len(values)) > MAX_CELLS:
            raise OverflowError
        rows.append(
            (number, [_clean("" if value is None else _as_text(value)) for value in values])
        )
    return [row for row in rows if any(row[1])]


def _as_text(value: object) -> str:
    # An exponent marks a true number, which no decimal convention can then misread.
    return f"{value:.17e}" if isinstance(value, float) else str(value)


def _decode(path: Path, target: str) -> str:
    content = path.read_bytes()
    marked = [name for mark, name in _BOMS.items() if content.startswith(mark)]
    if not marked and content[:400].count(0) > min(400, len(content)) / 4:
        marked = [
            "utf-16-le" if content[1:400:2].count(0) > content[:400:2].count(0) else "utf-16-be"
        ]
    texts = []
    for encoding in marked[:1] or ("utf-8", *_LEGACY):
        try:
            texts.append(content.decode(encoding))
        except UnicodeError:
            continue
        # Any code page keeps categories apart. Only the target's name can tell which is right.
        if encoding.startswith("utf") or key(target) in key(texts[-1][:100_000]):
            return texts[-1]
    if not texts:
        raise ValueError(f"{path} starts as {marked[0]} text, but is cut short or damaged")
    return texts[0]


def _split(text: str, delimiter: str) -> list[Row]:
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
    rows, number = [], 1
    for cells in reader:
        rows.append((number, [_clean(cell) for cell in cells]))
        number = reader.line_num + 1
    return [row for row in rows if any(row[1])]


def _clean(cell: str) -> str:
    cell = cell.replace("\ufeff", "").replace("\u200b", "").strip()
    # Spreadsheets protect text as ="007" or '007.
    return (
        cell[2:-1]
        if cell.startswith('="') and cell.endswith('"')
        else cell.removeprefix("'").removesuffix("'" * cell.startswith("'"))
    )


def _header_index(rows: list[Row], target: str) -> int | None:
    """The first of the widest rows that name the target: titles and notes above are narrower."""
    widths = {
        index: max(position for position, cell in enumerate(cells) if cell)
        for index, (_, cells) in enumerate(rows[:_HEADER_WITHIN])
        if len(cells) > 1 and key(target) in (key(cell.lstrip("# ")) for cell in cells)
    }
    return max(widths, key=widths.__getitem__, default=None)


def _below_header(path: Path, rows: list[Row], target: str, delimiter: str) -> Grid:
    if not rows:
        raise ValueError(f"{path} is empty")
    at = _header_index(rows, target)
    if at is None:
        names = max((cells for _, cells in rows[:20]), key=lambda cells: sum(map(bool, cells)))
        close = difflib.get_close_matches(target, names, n=1)
        raise ValueError(
            f"{path} has no column {target!r} beside other columns. "
            + (f"Did you mean {close[0]!r}? " if close else "")
            + f"Its header seems to be: {', '.join(repr(name[:40]) for name in names[:30])}"
        )
    header, body = rows[at][1], rows[at + 1 :]
    header[0] = header[0].lstrip("# ") or header[0]  # NumPy writes the header as a comment
    if (
        delimiter
        and all(len(cells) == len(header) + 1 for _, cells in body[:5])
        and any(cells[-1] for _, cells in body[:5])
        and len({cells[0] for _, cells in body}) == len(body)
    ):
        header = ["", *header]  # R gives its column of row names no heading
    return Grid(header, body, delimiter, at)
