"""Errors as a user sees them: one message that names the cause, and no traceback."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager

BOOK_MODULES = (
    "jupytext",
    "papermill",
    "nbformat",
    "IPython",
    "matplotlib",
    "yaml",
    "jupyter_book",
)
_NEEDS_BOOK = 'That needs the toolchain in the `book` extra. In a checkout: pip install ".[book]"'


class BuildError(RuntimeError):
    """A chapter or the site could not be built. Earlier output is untouched."""


@contextmanager
def plain_errors() -> Iterator[None]:
    """Ends a command with status 2 for a bad request, and 1 for a failure."""
    logging.getLogger("papermill").setLevel(logging.CRITICAL)
    try:
        yield
    except ModuleNotFoundError as error:
        if (error.name or "").partition(".")[0] not in BOOK_MODULES:
            raise
        print(f"Error: {error.name} is missing. {_NEEDS_BOOK}", file=sys.stderr)
        sys.exit(1)
    except (ValueError, RuntimeError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, ValueError) else 1)
