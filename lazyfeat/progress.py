"""Where progress is shown, and the bar of one long fit."""

import multiprocessing
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TextIO

from tqdm import tqdm

from lazyfeat import settings
from lazyfeat.files import terminal

_QUIET_SECONDS = 5


@contextmanager
def audience() -> Iterator[TextIO]:
    """The cell's output if a person is running a notebook, and otherwise the terminal."""
    ipython = sys.modules.get("IPython")
    shell = ipython and ipython.get_ipython()
    request = getattr(shell, "parent_header", None) or {}
    # Jupyter offers to answer input(); papermill and nbval, whose outputs are kept, do not.
    if request.get("content", {}).get("allow_stdin"):
        yield sys.stdout
    else:
        with terminal() as out:
            yield out


@contextmanager
def fit_progress(name: str, unit: str, total: int | None, at_once: bool = False) -> Iterator[tqdm]:
    """A bar that appears after a few seconds. A build, and a sweep of workers, show their own."""
    is_worker = multiprocessing.current_process().name != "MainProcess"
    with (
        audience() as out,
        tqdm(
            desc=f"  {name}",
            total=total,
            unit=unit,
            file=out,
            miniters=0,
            mininterval=0.2 if out.isatty() or out is sys.stdout else 15,
            delay=0 if at_once else _QUIET_SECONDS,
            leave=False,
            disable=is_worker or settings.build_folder() is not None,
        ) as progress,
    ):
        yield progress
