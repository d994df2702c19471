"""Finding the table in a file: its delimiter or its sheet, and its header."""

import csv
import difflib
from typing import Any, NamedTuple

import numpy as np

from lazyfeat.tables.cells import has_fraction, is_number, key, listing
from lazyfeat.tables.formats import WHITESPACE, text_grid

_DELIMITERS = (";", ",", "\t", "|", WHITESPACE)  # a tie goes to the first
_HEADER_WITHIN = 200  # rows
_LABEL, _PROSE = r"#\s|[^\d:]+:(?:\s|$)", r"[^\W\d] [^\W\d]"  # as in "Source: a survey"


class Table(NamedTuple):
    """`frame` is indexed by row numbers. `typed` says that its text is text, whatever it spells."""

    frame: Any
    typed: bool = False
    delimiter: str = ""
    lengths: dict[int, int] | None = None  # of a text file's rows, in cells


def delimiter_of(text: str, headings: list[str]) -> str:
    """The one that sets a heading apart, and makes the most rows as wide as each other."""
    head = "\n".join(text[:200_000].split("\n")[:_HEADER_WITHIN])
    head = head[: head.rfind('"')] if head.count('"') % 2 else head  # it ends inside a cell

    def merit(delimiter: str) -> tuple[bool, int]:
        try:
            grid, _ = text_grid(head, delimiter)
        except csv.Error:
            return False, 0
        widths = (grid != "").sum(axis=1)
        agreeing = widths[widths > 1].value_counts().to_numpy().max(initial=0)
        return _header_row(grid, headings) is not None, agreeing

    merits = {delimiter: merit(delimiter) for delimiter in _DELIMITERS}
    if not max(merits.values())[0] and key(head.partition("\n")[0]) in map(key, headings):
        return "\t"  # a single column has nothing to split
    if any(has_heading for has_heading, _ in list(merits.values())[:-1]):
        del merits[WHITESPACE]  # spaces also occur inside cells
    return max(merits, key=merits.__getitem__)


def choose_sheet(sheets: dict[str, Any], headings: list[str], sheet: str | None) -> Any:
    names = [name for name in sheets if sheet is None or key(name) == key(sheet)]
    if not names:
        raise ValueError(f"it has no sheet called {sheet!r}, only {list(sheets)}")
    names = [name for name in names if _header_row(sheets[name], headings) is not None] or names
    # A cover sheet may mention the target too, but has no table under it.
    names = [name for name in names if len(sheets[name]) > 10] or names
    if len(names) > 1:
        raise ValueError(f"any of the sheets {names} could be meant. Choose with --sheet")
    return sheets[names[0]]


def under_header(table: Table, headings: list[str], header: bool | None, notes: list) -> Table:
    """The rows of data in a whole sheet or text, with their columns' names. Adds to `notes`."""
    grid = table.frame.loc[:, (table.frame != "").any()]
    if grid.empty:
        raise ValueError("it is empty")
    if header is False:
        return _whole_rows(table, grid, [str(position + 1) for position in grid.columns], notes)
    widths = (grid != "").sum(axis=1)
    number = _header_row(grid, headings) or widths[:_HEADER_WITHIN].idxmax()
    names, body = [str(cell) for cell in grid.loc[number]], grid.loc[number + 1 :]
    above = widths.loc[: number - 1]
    if header is None and (_looks_like_data(names, body) or (above >= widths[number]).sum() > 2):
        raise ValueError(
            f"there seems to be no header: row {number} looks like the others. With --no-header "
            "the columns are called 1, 2, 3 and so on; --header insists on that row"
        )
    is_repeat = (body == grid.loc[number]).all(axis=1)
    body = body[~is_repeat]
    names[0] = names[0].lstrip("# ")  # NumPy writes the header as a comment
    if grid.loc[number].iloc[0] == "#" and table.delimiter == WHITESPACE:
        names = [*names[1:], ""]
    if table.delimiter and not names[-1] and (overhang := body.iloc[:, -1] != "").any():
        first = body.iloc[:, 0]
        if overhang.sum() < max(10, len(body) / 2) or not first.is_unique or has_fraction(first):
            raise ValueError(
                f"row {overhang.idxmax()} has more cells than the header. A cell that contains "
                "the delimiter needs quotation marks, and a column needs a heading"
            )
        names = ["", *names[:-1]]  # R gives its column of row names no heading
    if len(above):
        notes.append(f"Skipped what stands above the header, which is row {number}.")
    if is_repeat.any():
        notes.append(f"Skipped a repeat of the header, first in row {is_repeat.idxmax()}.")
    return _whole_rows(table, body, names, notes)


def _whole_rows(table: Table, body: Any, names: list[str], notes: list[str]) -> Table:
    """Skips remarks, and refuses any other short row: nobody can tell which cell it lacks."""
    width = 1 + max((p for p, name in zip(body.columns, names, strict=True) if name), default=0)
    is_short = np.array([(table.lengths or {}).get(n, width) < width for n in body.index], bool)
    is_alone, first = (body != "").sum(axis=1) == 1, body.iloc[:, 0].astype(str)
    is_remark = first.str.match(_LABEL) | (is_alone & first.str.contains(_PROSE))
    is_remark &= is_short | (is_alone & (width > 2))
    if short := body.index[is_short & ~is_remark].tolist():
        raise ValueError(
            f"row {listing(short)} has too few cells, of the {width} that are needed. Fill in the "
            "gaps, as NA, or use --skip-row"
        )
    if is_remark.any():
        notes.append(f"Skipped a remark in row {listing(body.index[is_remark])}.")
    return table._replace(frame=body[~is_remark].set_axis(names, axis=1))


def unique_names(header: list[str]) -> list[str]:
    """A second "a" is "a.1", as pandas would call it."""
    names: list[str] = []
    for position, heading in enumerate(header, start=1):
        name, count = heading or f"column {position}", 0
        while name in names:
            count += 1
            name = f"{heading}.{count}"
        names.append(name)
    return names


def find_column(header: list[str], name: str) -> int:
    exact = [i for i, heading in enumerate(header) if heading == name]
    matches = exact or [i for i, heading in enumerate(header) if key(heading) == key(name)]
    if not matches:
        close = difflib.get_close_matches(name, header, n=1)
        hint = f"Did you mean {close[0]!r}? " if close else ""
        found = ", ".join(repr(heading[:40]) for heading in header[:30])
        raise ValueError(f"there is no column {name!r}. {hint}The header seems to be: {found}")
    if len(matches) > 1:
        first, second = matches[0] + 1, matches[1] + 1
        raise ValueError(f"columns {first} and {second} are both called {name!r}. Rename one")
    return matches[0]


def _header_row(grid: Any, headings: list[str]) -> int | None:
    """The first of the widest rows that have a heading: titles and notes above are narrower."""
    wanted, ends = set(map(key, headings)), {}
    for number, *cells in grid.iloc[:_HEADER_WITHIN].itertuples(name=None):
        filled = [position for position, cell in enumerate(cells) if cell != ""]
        if len(filled) > 1 and any(key(str(cell).lstrip("#")) in wanted for cell in cells):
            ends[number] = filled[-1]
    return max(ends, key=ends.__getitem__, default=None)


def _looks_like_data(names: list[str], body: Any) -> bool:
    """Whether each column of numbers has a number for its heading, and they do not count up."""
    numeric = body[:30].map(is_number).astype(float).mean() > 0.5
    headings = [name for name, flag in zip(names, numeric, strict=True) if flag and name]
    whole = [int(name) for name in names if name.isdecimal()]
    counts_up = len(whole) > 1 and whole == list(range(whole[0], whole[0] + len(whole)))
    return bool(headings) and all(map(is_number, headings)) and not counts_up
