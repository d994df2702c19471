"""What a table's rows and columns are. All its questions are asked at once."""

import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from lazyfeat.tables.cells import is_missing, is_number, key
from lazyfeat.tables.column_use import ColumnUse
from lazyfeat.tables.columns import Cells, Column, Question
from lazyfeat.tables.dataset import Dataset
from lazyfeat.tables.layout import Table, find_column
from lazyfeat.tables.selection import select

_UNNAMED = re.compile(r"(unnamed: ?\d+(\.\d+)?)?")
_IDENTIFIER = re.compile(r"(.*[ .])?id|index|idx|row|no|nr|#")
_SUMMARY = re.compile(r"(\w+ )?(sub)?(totals?|summe|gesamt)( \w+)?:?|(sum|mean|average|median):?")


@dataclass(frozen=True)
class Wishes:
    """The arguments of `read_dataset` that concern the cells."""

    target: str
    task: str
    decimal: str | None
    skip_rows: list[int]
    drop: list[str]
    keep: list[str]
    categorical: list[str]
    ignore_case: list[str]
    missing: list[str]


def interpret(table: Table, wishes: Wishes) -> Dataset:
    header = [str(name) for name in table.frame.columns]
    names = _unique_names(header)
    target = names[find_column(header, wishes.target)]
    drop, keep, coded, folded = (
        {names[find_column(names, name)] for name in wanted}
        for wanted in (wishes.drop, wishes.keep, wishes.categorical, wishes.ignore_case)
    )
    frame = table.frame.set_axis(names, axis=1).drop(columns=list(drop - {target}))
    if absent := sorted(set(wishes.skip_rows) - set(frame.index)):
        raise ValueError(f"row {absent[0]} cannot be skipped: it is no row of the table")
    coded |= {name for name, dtype in frame.dtypes.items() if dtype == "category"}
    frame, notes = _with_gaps(frame.drop(index=wishes.skip_rows), wishes.missing), list(table.notes)
    # What has no target is no data, so a footnote raises no question.
    skipped = dict.fromkeys(wishes.skip_rows, "as asked")
    skipped |= dict.fromkeys(frame.index[frame[target].isna()].tolist(), "no target")
    frame = frame[frame[target].notna()]
    for name, heading in zip(names, header, strict=True):
        if name in frame and name not in keep and _is_saved_index(frame, name, heading):
            frame = frame.drop(columns=name)
            notes.append("Left out an unnamed column, which is empty or names the rows.")

    questions = [] if table.typed else _about_rows(frame, coded)
    cells = {name: Cells(name, frame[name], table.typed) for name in frame}
    readable = [c for name, c in cells.items() if name not in coded and not _is_nested(c.cells)]
    shown = {c.marks[0] for c in readable if len(c.marks) == 1}
    columns = {}
    for name, column in cells.items():
        try:
            if name not in coded and column not in readable:
                raise Question(f"column {name!r} holds lists or records. Use --drop")
            if name in coded:
                columns[name] = column.as_categories(is_certain=True, fold=name in folded)
                continue
            columns[name] = column.read(wishes.decimal, shown, table.delimiter, name in folded)
            if name == target:
                _check_classes(column, columns[name])
            elif name not in keep and not table.typed:
                _check_identifier(column, columns[name])
        except Question as question:
            questions.append(str(question))
    if questions:
        raise ValueError("\n  ".join(["this could be meant in more than one way:", *questions]))

    notes += [column.note for column in columns.values() if column.note]
    label = columns.pop(target)
    dataset = select(label, list(columns.values()), wishes.task, frame.index, keep, skipped)
    unwanted = [ColumnUse(name, "dropped", "as asked") for name in names if name in drop - {target}]
    uses = (*dataset.columns, *unwanted)
    return replace(dataset, file_notes=tuple(dict.fromkeys(notes)), columns=uses)


def _unique_names(header: list[str]) -> list[str]:
    """A second "a" is "a.1", as pandas would call it."""
    names: list[str] = []
    for position, heading in enumerate(header, start=1):
        name, count = heading or f"column {position}", 0
        while name in names:
            count += 1
            name = f"{heading}.{count}"
        names.append(name)
    return names


def _with_gaps(frame: Any, missing: list[str]) -> Any:
    """NaN for every empty cell, and for those that the user calls `missing`."""
    gaps: list[Any] = ["", *missing]
    for text in missing:
        if re.fullmatch(r"-?\d+(\.\d+)?", text):  # the same number, however it is written
            spellings = [f"{float(text):.{digits}f}" for digits in (1, 2, 3)]
            gaps += [float(text), *spellings, *(s.replace(".", ",") for s in spellings)]
    return frame.apply(lambda cells: cells if _is_nested(cells) else cells.mask(cells.isin(gaps)))


def _is_nested(cells: Any) -> bool:
    return cells.dtype == object and any(
        isinstance(cell, list | dict | set | np.ndarray) for cell in cells
    )


def _is_saved_index(frame: Any, name: str, heading: str) -> bool:
    """The first column without a heading that pandas and R write, or an empty one."""
    if not _UNNAMED.fullmatch(key(heading)):
        return False
    cells = frame[name].dropna()
    has_fractions = cells.astype(str).str.fullmatch(r"-?\d*[.,]\d*[1-9].*").any()
    return cells.empty or (name == frame.columns[0] and cells.is_unique and not has_fractions)


def _about_rows(frame: Any, coded: set[str]) -> list[str]:
    """Rows that may be totals or notes."""
    questions, filled = [], frame.notna().sum(axis=1)
    labels = frame[[name for name in frame.columns[:2] if name not in coded]]
    for name, cells in labels.items():
        suspects = cells[cells.map(lambda cell: bool(_SUMMARY.fullmatch(key(str(cell)))))]
        if 0 < len(suspects) < len(cells) / 5:  # a common label is a category
            rows = ", ".join(map(str, suspects.index[:10]))
            questions.append(
                f"column {name!r}, row {rows}: {suspects.iloc[0]!r} may sum up other rows. "
                "Use --skip-row, or --categorical if it is data"
            )
    if len(frame) > 3:
        last = frame.iloc[-1].dropna()
        is_note = filled.iloc[-1] == 1 and not is_number(last.iloc[0])
        if (is_note and filled.median() > 1) or all(_ends_in_its_sum(frame[c]) for c in last.index):
            questions.append(
                f"row {frame.index[-1]}: {str(last.iloc[0])[:40]!r} may be a note or a total. Use "
                "--skip-row, or move it up if it is data"
            )
    return questions


def _ends_in_its_sum(cells: Any) -> bool:
    column = Cells("", cells, typed=False)
    if not column.marks:
        return False
    values = np.nan_to_num(column.numbers(column.marks[0]))
    return bool(np.count_nonzero(values) > 3 and np.isclose(values[-1], values[:-1].sum(), 1e-4))


def _check_classes(cells: Cells, column: Column) -> None:
    if column.kind == "category" and not cells.typed:
        for cell in cells.cells.unique():
            if is_missing(str(cell)):
                raise cells.ask(
                    cell, "may be a class or a gap. Use --categorical, or --missing with that text"
                )


def _check_identifier(cells: Cells, column: Column) -> None:
    heading = key(re.sub(r"(?<=[a-z])(?=I[dD]$)", " ", column.name))
    is_whole = column.kind == "number" and (column.values % 1 == 0).all()
    if is_whole and _IDENTIFIER.fullmatch(heading) and column.distinct > len(column.values) / 2:
        raise cells.ask(cells.cells.iloc[0], "may only identify its row. Use --drop or --keep")
