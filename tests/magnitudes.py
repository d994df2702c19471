"""What nbval compares of trained networks: the size of every result of every sweep.

Training magnifies rounding, so a network's digits differ between processors and the cells that
show them are ignored. How large its error or its rank is does not differ.
"""

import os
import tempfile
from pathlib import Path

import numpy as np

from lazyfeat import settings
from lazyfeat.runs.published import read_folder
from lazyfeat.runs.replay import SERVED

# The first and the last cell of a reference that ignores any other.
FIRST_CELL = """\
import sys

from lazyfeat.files import ROOT

sys.path.append(str(ROOT / "tests"))
import magnitudes

folder = magnitudes.watch()"""
LAST_CELL = "magnitudes.show(folder)"

# At smoke size one is a count over four images, and the other a choice from a coarse grid.
_JUMPY = ("validation", "penalty")
_ROUNDING = 1e-8


def watch():
    """Have the chapter leave its runs in a folder, as it does for a build."""
    folder = tempfile.TemporaryDirectory()
    os.environ[settings.BUILD] = folder.name
    return folder


def show(folder):
    print(describe(read_folder(Path(folder.name, SERVED))), end="")
    folder.cleanup()


def describe(sweeps):
    lines = []
    for name, sweep in sweeps.items():
        values = {}
        for run in sweep.runs.values():
            for result, value in run.result.items():
                values.setdefault(result, []).append(np.ravel(value))
        if "penalty" in values:  # the atoms jump with it
            values.pop("atoms", None)
        for result, parts in values.items():
            numbers = np.concatenate(parts)
            if numbers.dtype.kind != "U" and not result.endswith(_JUMPY):
                size = max(np.abs(np.nan_to_num(numbers * 1.0)).mean(), _ROUNDING)
                lines.append(f"{name}: {result} is of the size {size:.3g}\n")
    return "".join(lines)
