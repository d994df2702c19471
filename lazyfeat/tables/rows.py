"""Which rows under the header hold data, and which are notes, units or totals."""

import math
import re
from collections import Counter

from lazyfeat.tables.cells import MARKS, as_number, is_missing, is_number
from lazyfeat.tables.grids import Grid, Row, key

_TOTAL = re.compile(r"(grand |sub)?(totals?|summe|gesamt)( \w+)?:?")
_STATISTIC = re.compile(r"(sum|mean|average|median|std|sd|min|max|count)( \w+)?:?")
_FOOTNOTE = re.compile(r"(sources?|notes?|exported|generated|created|printed)\b.*|[*©].*")
_FOOT = 10  # statistics and footnotes are looked for in this many last rows


def data_rows(grid: Grid) -> tuple[list[Row], list[str]]:
    """The rows that hold data, at the header's width, and a note for each one that does not."""
    width, rows, notes, short = len(grid.header), [], [], []
    if grid.skipped_above:
        notes.append(f"Skipped {grid.skipped_above} rows above the header.")
    heading = [key(name) for name in grid.header if name]
    words = Counter(cell for _, cells in grid.rows for cell in cells)
    for index, (number, cells) in enumerate(grid.rows):
        filled = [cell for cell in cells if cell]
        if len(filled) == len(heading) and [key(cell) for cell in filled] == heading:
            notes.append(f"Skipped row {number}, which repeats the header.")
        elif _is_remark(filled, len(heading), words, len(grid.rows) - index <= _FOOT):
            notes.append(f"Skipped row {number}, which is a note or a total.")
        elif index == 0 and _is_units(cells, grid.rows[1:20]):
            notes.append(f"Skipped row {number}, which continues the header.")
        elif any(cells[width:]) and grid.delimiter:
            raise ValueError(
                f"row {number} has a value in column {len(cells)}, but the header has {width} "
                "columns. A cell that contains the delimiter needs quotation marks"
            )
        else:
            if any(cells[width:]):
                notes.append(f"Ignored what stands to the right of the table in row {number}.")
            if grid.delimiter and any(grid.header[len(cells) :]):
                short.append(number)
            rows.append((number, cells[:width] + [""] * (width - len(cells))))
    if short:
        notes.append(
            f"{len(short)} rows, the first being row {short[0]}, are shorter than the header. "
            "Their last cells count as missing."
        )
    if len(rows) > 2 and _sums_the_others(rows):
        notes.append(f"Skipped row {rows.pop()[0]}, which adds up the rows above it.")
    return rows, notes


def _is_remark(filled: list[str], width: int, words: Counter[str], at_foot: bool) -> bool:
    label, once = key(filled[0]), words[filled[0]] == 1
    return bool(
        (len(filled) == 1 and once and not is_number(label))
        or (label.startswith("#") and len(filled) < width / 2)
        or _TOTAL.fullmatch(label)
        or (at_foot and once and _STATISTIC.fullmatch(label))
        or (at_foot and once and len(filled) < width and _FOOTNOTE.fullmatch(label))
        or all(re.fullmatch(r"[-=:+_ ]{3,}", cell) for cell in filled)
    )


def _is_units(cells: list[str], below: list[Row]) -> bool:
    """A row with no number in it, and with text above a column of numbers."""
    return not any(map(is_number, cells)) and any(
        any(rest) and all(map(is_number, filter(None, rest))) and not is_missing(top, True)
        for top, *rest in zip(cells, *(row for _, row in below), strict=False)
    )


def _sums_the_others(rows: list[Row]) -> bool:
    """Whether the last row holds nothing but the sums of the columns above."""

    def adds_up(position: int, mark: str) -> bool:
        total = as_number(rows[-1][1][position], mark)
        if not total:
            return False
        terms = [as_number(cells[position], mark) or 0 for _, cells in rows[:-1]]
        several = sum(map(bool, terms)) > 2
        return several and math.isclose(total, math.fsum(terms), rel_tol=1e-6)

    filled = [position for position, cell in enumerate(rows[-1][1]) if cell]
    return any(all(adds_up(position, mark) for position in filled) for mark in MARKS)
