"""From cells to columns of numbers or categories. What could be meant two ways is asked."""

import numbers
import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Any, Literal

import numpy as np

from lazyfeat.checks import Array
from lazyfeat.tables.cells import MARKS, as_number, has_fraction, is_date, is_missing, key, unit_of

MAX_CATEGORIES = 50
_FEW_LEVELS = 12
_LARGEST = 1e150


@dataclass(frozen=True)
class Column:
    """`values` are numbers, or the codes of `levels`. NaN is missing.

    Numbers were written with the decimal `mark` and the `unit`. `note` says what was merged.
    """

    name: str
    kind: Literal["number", "category", "date"]
    values: Array
    levels: tuple[Any, ...] = ()
    mark: str = "."
    unit: str = ""
    note: str = ""

    @cached_property
    def distinct(self) -> int:
        return len(np.unique(self.values[~np.isnan(self.values)]))


class Cells:
    """One column as it came: a Series indexed by row numbers, in which a gap is NaN."""

    def __init__(self, name: str, cells: Any, typed: bool) -> None:
        self.name, self.cells, self.typed = name, cells, typed

    @cached_property
    def _counts(self) -> Counter[Any]:
        """Of the cells that say something, if they are to be numbers."""
        if self.cells.dtype.kind in "biuf":
            return Counter()
        counts = Counter(self.cells.dropna())
        return Counter({c: counts[c] for c in counts if self.typed or not is_missing(str(c), True)})

    @cached_property
    def _readings(self) -> dict[str, dict[Any, float | None]]:
        return {mark: {cell: self._number(cell, mark) for cell in self._counts} for mark in MARKS}

    @cached_property
    def marks(self) -> list[str]:
        """The decimal marks under which every cell is a number."""
        return [mark for mark in MARKS if None not in self._readings[mark].values()]

    def _number(self, cell: Any, mark: str) -> float | None:
        if isinstance(cell, numbers.Real | Decimal):
            return float(cell)
        return as_number(cell, mark) if isinstance(cell, str) and not self.typed else None

    def ask(self, cell: Any, problem: str) -> ValueError:
        row = (self.cells == cell).idxmax()
        return ValueError(f"column {self.name!r}, row {row}: {str(cell)[:40]!r} {problem}")

    def read(self, decimal: str | None, delimiter: str, fold: bool) -> Column:
        """`fold` merges all cases."""
        dated = (hasattr(c, "isoformat") or is_date(str(c)) for c in self._counts)
        if self._counts and not self.marks and all(dated):
            return Column(self.name, "date", np.zeros(len(self.cells)))
        if self.marks:
            return self.as_numbers(decimal, delimiter)
        self._refuse_stray_text()
        column = self.as_categories(is_certain=False, fold=fold)
        if column.distinct > min(MAX_CATEGORIES, max(2, len(self.cells) / 2)):
            raise self.ask(
                next(iter(self._counts)),
                f"is one of {column.distinct:,} different texts. Use --drop if they are names or "
                "remarks, or --categorical. Amounts must be plain numbers",
            )
        return column

    def _choose_mark(self, decimal: str | None, delimiter: str) -> str:
        point, comma = (self._readings[mark] for mark in MARKS)
        if (mark := decimal or ".") not in self.marks and (decimal or not self.marks):
            cell = next(c for c, value in self._readings[mark].items() if value is None)
            raise self.ask(cell, f"is not a number with --decimal {mark}")
        if decimal or len(self.marks) == 1:
            return decimal or self.marks[0]
        twofold = [cell for cell in self._counts if point[cell] != comma[cell]]
        if not twofold:  # whole numbers show no mark, so that of later rows stays open
            return "." if has_fraction(self.cells.unique()) else ""
        # Every such cell has three digits after its mark. Beside whole numbers, they are thousands.
        cell, beside_whole = twofold[0], len(twofold) < len(self._counts)
        if "." in cell and not beside_whole and delimiter in (",", " "):
            return "."
        if "," in cell and delimiter == "," and (beside_whole or unit_of(cell) in ("$", "£")):
            return "."
        raise self.ask(
            cell, f"could be {point[cell]:g} or {comma[cell]:g}. Use --decimal . or --decimal ,"
        )

    def numbers(self, mark: str) -> Array:
        is_typed = self.cells.dtype.kind in "biuf"
        cells = self.cells if is_typed else self.cells.astype(object).map(self._readings[mark])
        return cells.to_numpy(float, na_value=np.nan)

    def as_numbers(self, decimal: str | None, delimiter: str) -> Column:
        mark = self._choose_mark(decimal, delimiter)
        values = self.numbers(mark or ".")
        if (huge := np.abs(values) > _LARGEST).any():
            raise self.ask(self.cells[huge].iloc[0], "is too large. Use --missing or --drop")
        units = {unit_of(str(cell)): cell for cell in self._counts}
        if "%" not in units:
            units.pop("", None)  # a currency need not be repeated
        if len(units) > 1:
            first, second = list(units.values())[:2]
            raise self.ask(second, f"and {first!r} differ in unit. Correct one, or use --drop")
        return Column(self.name, "number", values, mark=mark, unit=next(iter(units), ""))

    def _refuse_stray_text(self) -> None:
        """Numbers with some text among them would be silently useless as categories."""
        strays = ([c for c, value in self._readings[m].items() if value is None] for m in MARKS)
        words = min(strays, key=len)
        is_mostly_text = sum(self._counts[cell] for cell in words) > 0.8 * self._counts.total()
        # A few levels that recur, such as 1, 2 and 3+, are categories.
        recur = len(self._counts) <= _FEW_LEVELS and all(self._counts[cell] > 2 for cell in words)
        if not is_mostly_text and not recur:
            raise self.ask(
                words[0],
                "is not a number like the others. Use --missing with that text, --skip-row, "
                "--categorical or --drop",
            )

    def as_categories(self, is_certain: bool, fold: bool) -> Column:
        """If the user or the type says that it `is_certain`, every spelling is a category."""
        as_written, spellings = is_certain or self.typed, defaultdict(list)
        for cell in self.cells.dropna().unique():
            if as_written or not is_missing(str(cell)):
                spellings[cell if as_written and not fold else key(str(cell))].append(cell)
        merged = [group for group in spellings.values() if len(group) > 1]
        for group in merged:
            if not fold and not _is_one_word(list(map(str, group))):
                raise self.ask(
                    group[1], f"may or may not be {group[0]!r}. Use --ignore-case or --categorical"
                )
        codes = {cell: code for code, group in enumerate(spellings.values()) for cell in group}
        values = self.cells.astype(object).map(codes).to_numpy(float)
        note = f"In “{self.name}”, spellings that differ in form count as one." if merged else ""
        levels = tuple(group[0] for group in spellings.values())
        return Column(self.name, "category", values, levels, note=note)


def with_gaps(cells: Any, missing: list[str]) -> Any:
    """NaN for every empty cell, and for those that the user calls `missing`."""
    gaps: list[Any] = ["", *missing]
    for text in missing:
        if re.fullmatch(r"-?\d+(\.\d+)?", text):  # the same number, however it is written
            spellings = [f"{float(text):.{digits}f}" for digits in (1, 2, 3)]
            gaps += [float(text), *spellings, *(s.replace(".", ",") for s in spellings)]
    return cells.mask(cells.isna() | cells.astype(object).isin(gaps))


def _is_one_word(spellings: list[str]) -> bool:
    """As are North and north. In a short code, such as the genotypes Aa and aa, case counts."""
    letters = [letter for letter in key(spellings[0]) if letter.isalpha()]
    is_word = (len(letters) > 2 and len(set(letters)) > 1) or letters == ["n", "o"]
    odd_forms = [s for s in spellings if s not in (s.lower(), s.upper(), s.title(), s.capitalize())]
    # McDonald is a word, and AaBb is not.
    return is_word and (not odd_forms or (len(odd_forms) == 1 and len(set(letters)) > 3))
