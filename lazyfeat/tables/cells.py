"""What the text in a cell means: a number, a date, or nothing."""

import functools
import re
import unicodedata
from collections.abc import Iterable, Sequence
from decimal import Decimal

MARKS = (".", ",")

_LISTED = 5  # columns or rows that a message names
_MISSING = re.compile(r"|n/?a|n\.a\.|nan|<na>|null|\\n|\?|#(n/a|nv|div/0!|value!|ref!|num!|name\?)")
# In a column of text these may be real categories.
_NO_NUMBER = re.compile(r"none|nil|--?|[–—]|\.{1,3}|missing|unknown|n\.d\.|nd|k\.a\.")
_PLAIN = re.compile(r"-?\d+(\.\d+)?(e[-+]?\d{1,3})?")
_CURRENCY = r"(?:[A-Z]{0,2}\$|[€£¥₹₩]|USD|EUR|GBP|CHF|JPY)"
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = re.compile(
    rf"(\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{{2,4}}"
    rf"|\d\d?[- ]{_MONTH}[- ]\d{{2,4}}|{_MONTH} \d\d?, \d{{4}})([ T]\d.*)?",
    re.IGNORECASE,
)


def clean(text: str) -> str:
    """Without padding, invisible characters, or the ="007" with which spreadsheets protect text."""
    text = " ".join(unicodedata.normalize("NFC", re.sub("[\ufeff\u200b]", "", text)).split())
    return text[2:-1] if re.fullmatch('=".*"', text) else text


def key(text: str) -> str:
    """A name, with its case, its spacing and a final full stop made irrelevant."""
    folded = unicodedata.normalize("NFKC", clean(text)).casefold()
    return " ".join(folded.replace("_", " ").removesuffix(".").split())


def listing(items: Sequence[object]) -> str:
    text = ", ".join(map(str, items[:_LISTED]))
    return f"{text} and {len(items) - _LISTED:,} more" if len(items) > _LISTED else text


def is_missing(cell: str, among_numbers: bool = False) -> bool:
    text = cell.casefold()
    return bool(_MISSING.fullmatch(text) or (among_numbers and _NO_NUMBER.fullmatch(text)))


def is_number(cell: object) -> bool:
    return any(as_number(str(cell), mark) is not None for mark in MARKS)


def has_fraction(cells: Iterable[object]) -> bool:
    return any(re.match(r"-?\d*[.,]\d*[1-9]", str(cell)) for cell in cells)


def is_date(cell: str) -> bool:
    return bool(_DATE.fullmatch(cell))


def unit_of(cell: str) -> str:
    """The percent sign or the currency that a number is written with, if any."""
    found = re.search(f"%|{_CURRENCY}", cell)
    return found[0] if found else ""


@functools.cache
def _number_pattern(decimal: str) -> re.Pattern[str]:
    group = r"[ '’" + ("," if decimal == "." else ".") + "]"
    whole = rf"\d+|[1-9]\d{{0,2}}(?:{group}\d{{2,3}})*{group}\d{{3}}"
    return re.compile(
        rf"(?P<whole>{whole})?(?:[{decimal}](?P<fraction>\d*))?(?P<power>[eE][-+]?\d{{1,3}})?"
    )


def as_number(cell: str, decimal: str) -> float | None:
    """The value of a cell whose decimal mark is `decimal`, or None if it is not a number.

    Allows grouped thousands, a currency, a percent sign, and the accountant's minus signs.
    """
    if _PLAIN.fullmatch(cell) and (decimal == "." or "." not in cell):
        return float(cell)
    text = unicodedata.normalize("NFKC", cell).replace("−", "-").replace("–", "-")
    text = re.sub(_CURRENCY, "", text).strip().removeprefix("'")
    scale = Decimal(1)
    if text.startswith("(") and text.endswith(")"):
        text, scale = text[1:-1].strip(), -scale
    if text.endswith("%"):
        text, scale = text[:-1].strip(), scale / 100
    if text.startswith("-") or text.endswith("-"):
        text, scale = (text[1:] if text[0] == "-" else text[:-1]).strip(), -scale
    match = _number_pattern(decimal).fullmatch(text.removeprefix("+"))
    if not match or not (match["whole"] or match["fraction"]):
        return None
    digits = re.sub(r"\D", "", match["whole"] or "0")
    return float(scale * Decimal(f"{digits}.{match['fraction'] or 0}{match['power'] or ''}"))
