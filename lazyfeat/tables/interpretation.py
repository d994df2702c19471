"""What a table's rows and columns are. All its questions are asked at once."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from lazyfeat.tables.cells import has_fraction, is_missing, key, listing
from lazyfeat.tables.column_use import ColumnUse
from lazyfeat.tables.columns import Cells, Column, with_gaps
from lazyfeat.tables.dataset import Dataset
from lazyfeat.tables.layout import Table, find_column, unique_names
from lazyfeat.tables.selection import select

_NESTED = list | dict | set | np.ndarray
_UNNAMED = re.compile(r"(unnamed: ?\d+(\.\d+)?)?")
_IDENTIFIER = re.compile(r"(.*[ .])?id|index|level \d|idx|row|no|nr|#")
_SUMMARY = re.compile(r"(\w+ )?(sub)?(totals?|summe|gesamt)( \w+)?:?|(sum|mean|average|median):?")


def interpret(table: Table, options: dict[str, Any]) -> Dataset:
    header = [str(name) for name in table.frame.columns]
    names = unique_names(header)
    target = names[find_column(header, options["target"])]
    drop, keep, coded, folded = (
        {names[find_column(names, name)] for name in options[option]}
        for option in ("drop", "keep", "categorical", "ignore_case")
    )
    frame = table.frame.set_axis(names, axis=1).drop(columns=list(drop - {target}))
    for name, cells in frame.items():
        if cells.dtype == object and any(isinstance(cell, _NESTED) for cell in cells):
            raise ValueError(f"column {name!r} holds lists or records. Use --drop")
    coded |= {name for name, dtype in frame.dtypes.items() if dtype == "category"}
    frame, notes = frame.apply(with_gaps, missing=options["missing"]), []
    # What has no target is no data, and raises no question.
    skipped = dict.fromkeys(options["skip_rows"], "as asked")
    skipped |= dict.fromkeys(frame.index[frame[target].isna()].tolist(), "no target")
    frame = frame[frame[target].notna()]
    unnamed = [bool(_UNNAMED.fullmatch(key(heading))) for heading in header]
    for position, name in enumerate(names):
        is_optional = unnamed[position] and name in frame and name not in {target, *keep}
        if is_optional and _is_saved_index(frame[name].dropna(), all(unnamed[:position])):
            frame = frame.drop(columns=name)
            notes.append("Left out an unnamed column, which is empty or names the rows.")

    questions = [] if table.typed else list(_about_totals(frame, coded))
    columns = {}
    for name in frame:
        column = Cells(name, frame[name], table.typed)
        try:
            if name in coded:
                columns[name] = column.as_categories(is_certain=True, fold=name in folded)
                continue
            columns[name] = column.read(options["decimal"], table.delimiter, name in folded)
            if name == target:
                _check_classes(column, columns[name])
            elif name not in keep:
                _check_identifier(column, columns[name])
        except ValueError as question:
            questions.append(str(question))
    if questions:
        raise ValueError("\n  ".join(["this could be meant in more than one way:", *questions]))

    notes += [column.note for column in columns.values() if column.note]
    label = columns.pop(target)
    dataset = select(label, list(columns.values()), options["task"], frame.index, keep, skipped)
    unwanted = [ColumnUse(name, "dropped", "as asked") for name in names if name in drop - {target}]
    uses = (*dataset.columns, *unwanted)
    return replace(dataset, file_notes=tuple(dict.fromkeys(notes)), columns=uses, source=options)


def _is_saved_index(cells: Any, is_leading: bool) -> bool:
    """Whether an unnamed column is empty, or an index of pandas or R. That of a join restarts."""
    is_index = cells.astype(str).str.isdecimal().all() or cells.is_unique
    return cells.empty or (is_leading and is_index and not has_fraction(cells))


def _about_totals(frame: Any, coded: set[str]) -> Iterator[str]:
    for name in (name for name in frame.columns[:2] if name not in coded):
        suspects = frame[name][[bool(_SUMMARY.fullmatch(key(str(c)))) for c in frame[name]]]
        if 0 < len(suspects) < len(frame) / 5:  # a common label is a category
            yield (
                f"column {name!r}, row {listing(suspects.index)}: {suspects.iloc[0]!r} may sum up "
                "other rows. Use --skip-row, or --categorical if it is data"
            )
    if len(frame) > 3 and all(_ends_in_its_sum(frame[c]) for c in frame.iloc[-1].dropna().index):
        yield f"row {frame.index[-1]}: it may be a total. Use --skip-row, or else move it up"


def _ends_in_its_sum(cells: Any) -> bool:
    column = Cells("", cells, typed=False)
    values = np.nan_to_num(column.numbers(column.marks[0]) if column.marks else [0])
    return bool(np.count_nonzero(values) > 3 and np.isclose(values[-1], values[:-1].sum(), 1e-4))


def _check_classes(cells: Cells, column: Column) -> None:
    gaps = [cell for cell in cells.cells.unique() if is_missing(str(cell))]
    if gaps and column.kind == "category" and not cells.typed:
        raise cells.ask(gaps[0], "may be a class or a gap. Use --categorical, or --missing with it")


def _check_identifier(cells: Cells, column: Column) -> None:
    """In a table that is sorted by its target, a row's number gives the answer away."""
    values = column.values[~np.isnan(column.values)]
    if column.kind != "number" or (values % 1).any() or column.distinct < 4:
        return
    heading, steps = key(re.sub(r"(?<=[a-z])(?=I[dD]$)", " ", column.name)), np.diff(values)
    is_named, is_varied = _IDENTIFIER.fullmatch(heading), 2 * column.distinct >= len(column.values)
    # A count may skip the rows that were deleted, or start again.
    counts = np.ptp(steps) == 0 or max(np.mean(steps == 1), np.mean(steps == -1)) > 0.5
    if (counts and (is_named or is_varied)) or (is_named and is_varied and not cells.typed):
        first = cells.cells.dropna().iloc[0]
        raise cells.ask(first, "may only count or identify its row. Use --drop or --keep")
