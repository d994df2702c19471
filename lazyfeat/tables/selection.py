"""From columns to a dataset: the task, the inputs' codes, and notes on what to beware of."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from lazyfeat.checks import Array
from lazyfeat.tables.cells import listing
from lazyfeat.tables.column_use import ColumnUse
from lazyfeat.tables.columns import Column
from lazyfeat.tables.dataset import Dataset

MIN_ROWS, MAX_INPUTS, MAX_CLASSES = 30, 3072, 10
TASKS = ("auto", "regression", "classification")

# A column that leaves less of the target unexplained than this gets a note.
_SUSPICIOUSLY_LITTLE = 0.06


def select(
    label: Column,
    columns: list[Column],
    task: str,
    numbers: Sequence[int],
    keep: Collection[str],
    skipped: dict[int, str],
) -> Dataset:
    """`numbers` are the rows' own, and `skipped` has the reason for each that was left out."""
    rows, dataset = of_target(label, task, numbers, skipped)
    uses, inputs, by_remark = [], [], defaultdict(list)
    for column in (replace(column, values=column.values[rows]) for column in columns):
        if column.name not in keep and (reason := _why_useless(column)):
            uses.append(ColumnUse(column.name, "dropped", reason))
            by_remark[f"is left out: {reason}"].append(f"“{column.name}”")
            continue
        use, values = _input(column)
        remarks = list(filter(None, [use.remark, *_doubts(column, dataset)]))
        for remark in remarks:
            by_remark[remark].append(f"“{column.name}”")
        uses.append(replace(use, remark="; ".join(remarks)))
        inputs.append(values)
    notes = list(dataset.notes)
    for remark, names in by_remark.items():
        subject = "The column" if len(names) == 1 else f"Each of {len(names):,} columns,"
        notes.append(f"{subject} {listing(names)} {remark}.")
    if not inputs:
        raise ValueError("no usable column is left beside the target. " + " ".join(notes))
    used = [use for use in uses if use.role != "dropped"]
    width = sum(len(use.levels) + 1 if use.role == "category" else 1 for use in used)
    if width > MAX_INPUTS:
        raise ValueError(f"the columns make {width:,} inputs, over the limit of {MAX_INPUTS:,}")
    categorical = np.array([use.role == "category" for use in used])
    x = np.column_stack(inputs)
    return replace(dataset, x=x, categorical=categorical, notes=tuple(notes), columns=tuple(uses))


def of_target(
    label: Column, task: str, numbers: Sequence[int], skipped: dict[int, str]
) -> tuple[NDArray, Dataset]:
    """Which rows have a target, and a dataset of them that has no inputs yet."""
    if task not in TASKS:
        raise ValueError(f"task must be one of {list(TASKS)}, not {task!r}")
    rows = ~np.isnan(label.values)
    y, notes, name = label.values[rows], [], f"the target {label.name!r}"
    skipped = skipped | dict.fromkeys(np.asarray(numbers)[~rows].tolist(), "no target")
    if lost := list(skipped.values()).count("no target"):
        notes.append(f"Dropped {lost} {'row' if lost == 1 else 'rows'} with no target.")
    if len(y) < MIN_ROWS:
        raise ValueError(f"{len(y)} rows have a target, and a comparison needs at least {MIN_ROWS}")
    if label.kind == "date" or (label.kind == "category" and task == "regression"):
        raise ValueError(f"{name} holds text or dates, not numbers")
    if label.distinct < 2:
        raise ValueError(f"{name} never changes")
    if task == "auto" and (label.kind == "category" or label.distinct == 2):
        task = "classification"
    elif task == "auto" and label.distinct <= MAX_CLASSES and (y % 1 == 0).all():
        task = "classification"
        notes.append(
            f"Took the target's {label.distinct} whole numbers as classes; "
            "--task regression takes them as amounts."
        )
    use = ColumnUse(label.name, "number")
    if task != "classification":
        task = "regression"
        if remark := _gap_code(y):
            notes.append(f"The target {remark}.")
    elif label.distinct > MAX_CLASSES:
        raise ValueError(f"{name} has {label.distinct} classes, over the limit of {MAX_CLASSES}")
    else:
        y, levels = _recoded(y, label.levels)
        use = ColumnUse(label.name, "category", levels=levels)
    dataset = Dataset(np.empty((len(y), 0)), y, task, np.empty(0, bool), None, tuple(notes))
    return rows, replace(dataset, target=use, dropped_rows=dict(sorted(skipped.items())))


def _input(column: Column) -> tuple[ColumnUse, NDArray]:
    missing = int(np.isnan(column.values).sum())
    # Two values make one number. A single value among blanks is a tick box.
    coded = column.kind != "number" or (column.distinct == 1 and missing > 0)
    role = "category" if coded and (column.distinct > 2 or missing) else "number"
    values, levels, remark = column.values, (), ""
    if coded or column.distinct == 2:
        values, levels = _recoded(values, column.levels)
    if missing:
        remedy = "they form a category" if role == "category" else "the training mean stands in"
        remark = f"has {missing} missing values; {remedy}"
    use = ColumnUse(column.name, role, remark, levels, column.kind == "number")
    largest = float(np.nan_to_num(np.abs(column.values)).max())
    return replace(use, mark=column.mark, unit=column.unit, largest=largest), values


def _recoded(values: NDArray, names: tuple[str, ...]) -> tuple[NDArray, tuple]:
    """Codes in order of first appearance, so that spelling does not matter, and their levels."""
    import pandas as pd

    codes, found = pd.factorize(values)
    levels = tuple(names[int(value)] if names else value for value in found.tolist())
    return np.where(codes < 0, np.nan, codes), levels


def _why_useless(column: Column) -> str:
    if column.kind == "date":
        return "it holds dates or times, which count only once turned into numbers"
    if column.distinct == 0:
        return "it is empty"
    return "it never changes" if column.distinct == 1 and not np.isnan(column.values).any() else ""


def _doubts(column: Column, dataset: Dataset) -> Iterator[str]:
    if column.kind != "number" or column.distinct < MIN_ROWS / 2:
        return
    known = ~np.isnan(column.values)
    yield _gap_code(column.values[known])
    # Each row is predicted by the next in this column's order. Ties would flatter that.
    y = dataset.y[known][np.unique(column.values[known], return_index=True)[1]]
    if dataset.task == "classification":
        misses, by_chance = np.mean(np.diff(y) != 0), np.mean(y[:1000, None] != y[-1000:])
    else:
        misses, by_chance = np.mean(np.diff(y) ** 2), 2 * y.var()
    if misses < _SUSPICIOUSLY_LITTLE * by_chance:
        yield (
            "alone all but predicts the target; --drop it if it is an identifier, or is computed "
            "from the target"
        )


def _gap_code(values: Array) -> str:
    """A remark on a whole number, such as -200 or 9999, that recurs far from all the others."""
    levels, counts = np.unique(values, return_counts=True)
    for end, others in ((0, levels[1:]), (-1, levels[:-1])) if len(levels) > 10 else ():
        code = levels[end]
        is_far = np.abs(others - code).min() > np.ptp(others) or (code < 0 < others.min())
        if is_far and counts[end] > 1 and code % 1 == 0 and code != 0:
            return (
                f"has {code:.0f} in {counts[end]} rows, apart from its other values; if that marks "
                f"a gap, use --missing {code:.0f}"
            )
    return ""
