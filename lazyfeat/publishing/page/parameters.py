"""Rules for a chapter's parameters. They accept values as people type them on a command line."""

import math
import numbers
import re
from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass
from typing import Any

from lazyfeat.errors import unknown

PROFILES = ("smoke", "laptop", "edition", "paper")


class ParameterError(ValueError):
    """A parameter that a chapter does not have, or a value that it cannot take."""

    def _render_traceback_(self) -> list[str]:
        # In a notebook, the message says it all.
        return [f"ParameterError: {self}"]


@dataclass(frozen=True)
class Rule:
    """`many` asks for a list. A value for a profile replaces the default, which is `laptop`'s.

    A rule that is not `required` applies only if the parameters cell sets its parameter.
    """

    _: KW_ONLY
    many: bool = False
    required: bool = True
    smoke: Any = None
    edition: Any = None
    paper: Any = None

    def describe(self) -> str:
        raise NotImplementedError

    def convert(self, value: Any) -> Any:
        """The value in its proper type. Raises ValueError if it is not allowed."""
        raise NotImplementedError

    def check(self, name: str, value: Any) -> Any:
        try:
            if not self.many:
                return self.convert(value)
            return self.arrange([self.convert(item) for item in _items(value)])
        except (ValueError, TypeError, OverflowError):
            wanted = f"a list, each entry {self.describe()}" if self.many else self.describe()
            raise ParameterError(f"{name} must be {wanted}, not {value!r}") from None

    def arrange(self, values: list[Any]) -> list[Any]:
        return sorted(set(values))


@dataclass(frozen=True)
class Integer(Rule):
    at_least: int = 1
    at_most: int = 10**7

    def describe(self) -> str:
        return f"a whole number from {self.at_least} to {self.at_most:,}"

    def convert(self, value: Any) -> int:
        number = _number(value)
        if number != int(number) or not self.at_least <= number <= self.at_most:
            raise ValueError
        return int(number)


@dataclass(frozen=True)
class Seeds(Integer):
    """A number of independent draws. Two are the fewest that give an interval."""

    at_most: int = 100_000
    _: KW_ONLY
    smoke: Any = 2


@dataclass(frozen=True)
class Real(Rule):
    at_least: float
    at_most: float
    automatic: bool = False  # whether "auto" or None may leave the choice to the code

    def describe(self) -> str:
        numbers = f"a number from {self.at_least:g} to {self.at_most:g}"
        return f"{numbers}, or auto" if self.automatic else numbers

    def convert(self, value: Any) -> float | None:
        if self.automatic and str(value).strip().lower() in ("auto", "none", "null"):
            return None
        if not self.at_least <= _number(value) <= self.at_most:
            raise ValueError
        return _number(value)


@dataclass(frozen=True)
class Choice(Rule):
    options: tuple[str, ...]

    def describe(self) -> str:
        return "one of " + ", ".join(self.options)

    def convert(self, value: Any) -> str:
        return self.options[self.options.index(str(value).strip(" '\"").lower())]

    def arrange(self, values: list[Any]) -> list[Any]:
        return [option for option in self.options if option in values]


@dataclass(frozen=True)
class Text(Rule):
    def describe(self) -> str:
        return "text"

    def convert(self, value: Any) -> str:
        return "" if value is None else str(value)

    def check(self, name: str, value: Any) -> Any:
        # Names may hold spaces, so only commas separate them. An empty list is allowed.
        if self.many and isinstance(value, list | tuple):
            return [str(item) for item in value]
        if self.many:
            items = str(value).strip("[]").split(",")
            return [text for item in items if (text := item.strip(" '\""))]
        return self.convert(value)


def _number(value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, str | numbers.Real):
        raise ValueError
    number = float(value.strip(" '\"") if isinstance(value, str) else value)
    if math.isnan(number):
        raise ValueError
    return number


def _items(value: Any) -> list[Any]:
    if isinstance(value, str):
        items = re.findall(r"[^\s,;]+", value.strip().strip("[](){}"))
    else:
        items = list(value) if isinstance(value, Iterable) else [value]
    # In 1,024 the comma groups thousands, and the list [1, 24] is not what was meant.
    if not items or re.search(r"\d,0\d\d\b", value if isinstance(value, str) else ""):
        raise ValueError
    return items


def refuse_unknown(names: Iterable[str], known: Iterable[str], kind: str) -> None:
    known = list(known)
    for name in names:
        if name not in known:
            raise ParameterError(unknown(name, known, kind))
