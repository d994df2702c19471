"""Rerunning one chapter, as a notebook with its web page and its runs beside it."""

import json
import re
import tempfile
from pathlib import Path
from typing import Any

import nbformat
import numpy as np
import pandas as pd

from lazyfeat.files import report
from lazyfeat.runs.as_data import as_tables
from lazyfeat.runs.plan import Plan
from lazyfeat.runs.published import Sweep
from lazyfeat_build.executing.build import empty_store
from lazyfeat_build.executing.execution import Request, execute, finished_notebook
from lazyfeat_build.outputs import LEDGER, Outputs
from lazyfeat_build.site.plain import plain
from lazyfeat_build.site.rendering import render_page
from lazyfeat_build.sources import check_parameters


def run_chapter(name: str, parameters: dict[str, Any], out: Path, fresh: bool) -> list[Path]:
    """Returns the notebook `out`, its page and its table of runs."""
    if out.suffix != ".ipynb" or out.is_dir():
        raise ValueError(f"--out must name a file ending in .ipynb, not {out}")
    checked = check_parameters(name, parameters).parameters
    page, table = f"{out.stem}.html", f"{out.stem}-runs.csv"
    assets = re.sub(r"[^\w.-]", "_", out.stem) + "_files"
    outputs = Outputs(out.parent, f"{assets}/{LEDGER}")
    outputs.check([out.name, page, table, f"{assets}/_static/book.css"])
    out.parent.mkdir(parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=out.parent).close()  # find out now if it cannot be written to

    values = {key: checked[key] for key in parameters}
    with empty_store(fresh):
        executed = execute(Request(name, values, Plan("fresh" if fresh else "page")))
    for warning in executed.warnings():
        report(warning)
    notebook = finished_notebook(executed)
    files = render_page(notebook, name, page, assets)
    files[out.name] = f"{nbformat.writes(plain(notebook))}\n".encode()
    files[table] = _as_csv(executed.sweeps).encode()
    outputs.write(files, replacing=(f"{assets}/",))
    return [out, out.with_name(page), out.with_name(table)]


def _as_csv(sweeps: dict[str, Sweep]) -> str:
    """One row for each run. An array or a list is written as a JSON list."""
    if not sweeps:
        return "sweep,seed\n"
    runs = pd.concat(as_tables(sweeps).values())
    return runs.map(_as_cell).to_csv(index=False, lineterminator="\n")


def _as_cell(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return json.dumps(value.tolist())
    return json.dumps(value) if isinstance(value, tuple) else value
