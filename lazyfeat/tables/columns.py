"""From rows of text to typed columns, with a note on everything that was set aside."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

import numpy as np

from lazyfeat.checks import Array
from lazyfeat.tables.cells import as_number, is_date, is_missing
from lazyfeat.tables.grids import Grid, Row, key

_TOTAL = re.compile(r"(grand |sub)?(totals?|sum|summe|gesamt|mean|average)( \w+)?:?")
_MARKS = (".", ",")


@dataclass(frozen=True)
class Column:
    """`values` are numbers, or the codes of categories in order of appearance. NaN is missing."""

    name: str
    kind: Literal["number", "category", "date"]
    values: Array

    @property
    def distinct(self) -> int:
        return len(np.unique(self.values[~np.isnan(self.values)]))


def data_rows(grid: Grid) -> tuple[list[Row], list[str]]:
    """The rows that hold data, at the header's width, and a note for each kind that does not."""
    width, heading = len(grid.header), [key(name) for name in grid.header if name]
    rows, notes = (
        [],
        [f"Skipped {grid.skipped_above} rows above the header."] * bool(grid.skipped_above),
    )
    words = Counter(cell for _, cells in grid.rows for cell in cells)
    for index, (number, cells) in enumerate(grid.rows):
        filled = [cell for cell in cells if cell]
        is_lone_text = len(filled) == 1 and not _is_number(filled[0]) and words[filled[0]] == 1
        is_comment = cells[0].startswith("#") and len(filled) < len(heading) / 2
        is_total = (
            index >= len(grid.rows) - 5
            and words[filled[0]] == 1
            and _TOTAL.fullmatch(key(filled[0]))
        )
        if len(filled) == len(heading) and [key(cell) for cell in filled] == heading:
            notes.append(f"Skipped row {number}, which repeats the header.")
        elif is_lone_text or is_comment or is_total or _is_rule(filled):
            notes.append(f"Skipped row {number}, which is a note or a total.")
        elif index == 0 and _is_units(cells, grid.rows[1:20]):
            notes.append(f"Skipped row {number}, which continues the header.")
        elif any(cells[width:]):
            raise ValueError(
                f"row {number} has a value in column {len(cells)}, but the header has {width} "
                "columns. A cell that contains the delimiter needs quotation marks"
            )
        else:
            rows.append((number, cells[:width] + [""] * (width - len(cells))))
    return rows, notes


def _is_number(cell: str) -> bool:
    return any(as_number(cell, mark) is not None for mark in _MARKS)


def _level(cell: str) -> str:
    """Spellings of a category that differ in case, spacing or a final full stop are one."""
    return key(cell).removesuffix(".")


def _is_rule(filled: list[str]) -> bool:
    return all(re.fullmatch(r"[-=:+_ ]{3,}", cell) for cell in filled)


def _is_units(cells: list[str], below: list[Row]) -> bool:
    """A row with no number in it, and with text above a column of numbers."""
    columns = zip(cells, *(row for _, row in below), strict=False)
    tops = [
        top
        for top, *rest in columns
        if rest and all(map(_is_number, filter(None, rest))) and any(rest)
    ]
    texts = sum(not is_missing(top, among_numbers=True) for top in tops)
    return not any(map(_is_number, cells)) and texts > 0


def typed_columns(
    names: dict[int, str],
    rows: list[Row],
    delimiter: str,
    categorical: Collection[str],
    decimal: str | None,
) -> list[Column]:
    """The columns at the positions in `names`. If unsure, raises with the row and column."""
    numbers = [number for number, _ in rows]
    cells = {position: [row[position] for _, row in rows] for position in names}
    readings = {
        position: {
            mark: {c: as_number(c, mark) for c in set(column) if not is_missing(c, True)}
            for mark in _MARKS
        }
        for position, column in cells.items()
    }
    fitting = {
        p: [m for m in _MARKS if None not in reading[m].values()] for p, reading in readings.items()
    }
    # Columns that only one convention can read tell how the file was saved.
    shown = {marks[0] for marks in fitting.values() if len(marks) == 1}
    preferred = decimal or (shown.pop() if len(shown) == 1 else None)
    columns = []
    for position, name in names.items():
        column, reading = cells[position], readings[position]
        marks = [m for m in fitting[position] if m == decimal or not decimal or not delimiter]
        if key(name) in categorical or not (
            marks or _check_mostly_numbers(name, column, numbers, reading, decimal)
        ):
            present = [cell for cell in column if not is_missing(cell)]
            dated = key(name) not in categorical and sum(map(is_date, present)) > len(present) / 2
            codes = {text: code for code, text in enumerate(dict.fromkeys(map(_level, present)))}
            values = [np.nan if is_missing(cell) else codes[_level(cell)] for cell in column]
            columns.append(Column(name, "date" if dated else "category", np.array(values, float)))
            continue
        options = {
            m: np.array([reading[m].get(cell, np.nan) for cell in column], float) for m in marks
        }
        mark = preferred if preferred in marks else marks[0]
        if len(marks) == 2 and preferred is None and delimiter not in (",", ""):
            _check_unambiguous(name, column, numbers, options, delimiter)
        for row in np.flatnonzero(np.abs(options[mark]) > 1e150)[:1]:
            raise ValueError(f"row {numbers[row]}, column {name!r}: {column[row]!r} is too large")
        columns.append(Column(name, "number", options[mark]))
    return columns


def _check_mostly_numbers(
    name: str,
    column: list[str],
    numbers: list[int],
    reading: dict[str, dict[str, float | None]],
    decimal: str | None,
) -> bool:
    """Refuse a column of numbers with stray text, which as categories would be silently useless."""
    strays = {
        m: [i for i, cell in enumerate(column) if reading[m].get(cell, 0) is None] for m in _MARKS
    }
    mark = decimal or min(_MARKS, key=lambda m: len(strays[m]))
    numeric = sum(cell in reading[mark] and _is_number(cell) for cell in column)
    # A few levels that recur, such as 1, 2 and 3+, are categories.
    levels = len(reading[mark]) <= 12 and all(
        column.count(column[i]) > 2 for i in strays[mark][:50]
    )
    if numeric > 0.6 * sum(cell in reading[mark] for cell in column) and not levels:
        row = strays[mark][0]
        raise ValueError(
            f"row {numbers[row]}, column {name!r}: {column[row]!r} is not a number with the "
            f"decimal mark {mark!r}, unlike the others. "
            "Correct or empty the cell, or use --categorical or --drop"
        )
    return False


def _check_unambiguous(
    name: str, column: list[str], numbers: list[int], options: dict[str, Array], delimiter: str
) -> None:
    differing = np.flatnonzero(np.abs(options["."] - options[","]) > 0)
    # Outside semicolon files a point is a decimal mark unless something says otherwise.
    if len(differing) and (delimiter == ";" or "," in column[differing[0]]):
        row = differing[0]
        raise ValueError(
            f"row {numbers[row]}, column {name!r}: {column[row]!r} could be {options['.'][row]:g} "
            f"or {options[','][row]:g}. Say which with --decimal . or --decimal ,"
        )
