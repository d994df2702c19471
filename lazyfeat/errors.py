"""The wording of an error that several parts of the package raise."""

import difflib
from collections.abc import Sequence


def unknown(name: str, known: Sequence[str], kind: str) -> str:
    """The message for a name that is not one of those `known`."""
    close = difflib.get_close_matches(name.lower(), known, n=1)
    hint = f"Did you mean {close[0]!r}? " if close else ""
    return f"unknown {kind} {name!r}. {hint}Choose from: {', '.join(known)}"
