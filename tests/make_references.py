"""Write tests/reference/: each chapter executed at smoke size, cut down to what nbval compares.

Run `make references`, or name chapters: `python tests/make_references.py 04 b`.
"""

import os
import sys
from pathlib import Path

import magnitudes
import nbformat
from nbformat.v4 import new_code_cell, new_output
from nbval_numbers import with_any_verdict

from lazyfeat.files import write_text
from lazyfeat_build.collecting import left_in
from lazyfeat_build.executing.execution import Request, finished_notebook, side_by_side
from lazyfeat_build.executing.noise import OTHER_KERNELS
from lazyfeat_build.sources import chapter_names, find_chapter

REFERENCES = Path(__file__).parent / "reference"


def strip(notebook):
    notebook.cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    notebook.metadata = {"kernelspec": notebook.metadata.kernelspec}
    loose = []
    for cell in notebook.cells:
        if "chaotic" in cell.metadata.get("tags", []):
            loose += [c["id"] for output in cell.outputs for c in left_in(output).get("claims", [])]
            cell.metadata.tags[cell.metadata.tags.index("chaotic")] = "nbval-ignore-output"
        if "nbval-ignore-output" in cell.metadata.get("tags", []):
            cell.outputs = []
        for output in cell.outputs:
            if "data" in output:
                output.data.pop("image/png", None)
                output.metadata = {}
    for output in notebook.cells[-1].outputs:
        output.text = with_any_verdict(output.text, loose)
    return notebook


def add_magnitudes(notebook, sweeps):
    """In place of the cells that nbval ignores, if there are any."""
    if any("nbval-ignore-output" in cell.metadata.get("tags", []) for cell in notebook.cells):
        output = new_output("stream", name="stdout", text=magnitudes.describe(sweeps))
        notebook.cells.insert(0, new_code_cell(magnitudes.FIRST_CELL))
        notebook.cells.append(new_code_cell(magnitudes.LAST_CELL, outputs=[output]))
    for index, cell in enumerate(notebook.cells):
        cell.id, cell.execution_count = f"cell-{index}", index + 1


if __name__ == "__main__":
    os.environ.update(LAZYFEAT_CACHE="off", LAZYFEAT_DATA="off")
    names = map(find_chapter, sys.argv[1:] or chapter_names())
    # Made with old vector kernels and replayed with the machine's own, they test both.
    requests = [Request(name, {"profile": "smoke"}, variables=OTHER_KERNELS) for name in names]
    for executed in side_by_side(requests):
        print(name := executed.request.name, flush=True)
        if warnings := executed.warnings():
            sys.exit(f"{name} printed a warning:\n{warnings[0]}")
        reference = strip(finished_notebook(executed))
        add_magnitudes(reference, executed.sweeps)
        write_text(REFERENCES / f"{name}.ipynb", nbformat.writes(reference) + "\n")
