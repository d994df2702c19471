"""Executing a chapter with papermill."""

import importlib.metadata
import json
import os
import platform
import re
import sys
import tempfile
import time
from asyncio import CancelledError
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import nbformat
import papermill
from nbclient.exceptions import DeadKernelError

from lazyfeat import settings
from lazyfeat.files import ROOT
from lazyfeat.publishing.page.profiles import VALUES_OF
from lazyfeat.publishing.page.showing import METADATA
from lazyfeat.publishing.page.wording import without_tex
from lazyfeat.runs.plan import Plan, Tally
from lazyfeat.runs.published import Sweep, read_folder
from lazyfeat.runs.replay import RECOMPUTED, SERVED
from lazyfeat.runs.workers import in_parallel, worker_count
from lazyfeat_build.errors import BuildError
from lazyfeat_build.executing.noise import scattered
from lazyfeat_build.sources import check_parameters, code_cells, read_chapter

_REPORTED_VERSIONS = ("lazyfeat", "numpy", "scipy", "scikit-learn", "torch")


@dataclass(frozen=True)
class Request:
    """A chapter to execute, with `variables` in its environment, from the checkout at `root`."""

    name: str
    parameters: dict[str, Any] = field(default_factory=lambda: {"profile": "edition"})
    plan: Plan = field(default_factory=Plan)
    variables: dict[str, str] = field(default_factory=dict)
    root: Path = ROOT


@dataclass(frozen=True)
class Executed:
    """A chapter's notebook, the runs that it used, and the sample of them that it recomputed."""

    request: Request
    notebook: Any
    sweeps: dict[str, Sweep]
    recomputed: dict[str, Sweep]
    tally: Tally
    seconds: float

    def warnings(self) -> list[str]:
        outputs = [output for cell in code_cells(self.notebook) for output in cell.outputs]
        return [output.text.strip() for output in outputs if output.get("name") == "stderr"]

    def count_recomputed(self) -> int:
        return sum(len(sweep.runs) for sweep in self.recomputed.values())


def execute(request: Request) -> Executed:
    """Raises BuildError naming a cell that failed."""
    started = time.monotonic()
    with tempfile.TemporaryDirectory() as path:
        folder = Path(path)
        request.plan.write(folder)
        with _own_kernel(folder), settings.overridden(request.variables | {settings.BUILD: path}):
            notebook = _run(request, folder)
        sweeps, recomputed = read_folder(folder / SERVED), read_folder(folder / RECOMPUTED)
        tally = Tally.read(folder)
    sweeps = {name: _with_sections(sweep, notebook) for name, sweep in sweeps.items()}
    return Executed(request, notebook, sweeps, recomputed, tally, time.monotonic() - started)


def side_by_side(requests: list[Request], run: Callable[[Request], Any] = execute) -> Iterator[Any]:
    """As they finish, sharing out the cores. For chapters that have too few runs to fill them."""
    at_once = max(1, min(worker_count(), len(requests)))
    share = {settings.WORKERS: str(worker_count() // at_once)}
    calls = [[replace(request, variables=request.variables | share)] for request in requests]
    return in_parallel(run, calls, at_once)


def finished_notebook(executed: Executed) -> Any:
    """With one cell of parameters, a record of the run, and only the conclusions it supports."""
    chapter = check_parameters(executed.request.name, executed.request.parameters)
    notebook, tally = executed.notebook, executed.tally
    published = tally.all_images and chapter.is_edition
    counts = {"replayed": tally.replayed, "stored": tally.stored, "computed": tally.computed}
    notebook.metadata.pop("papermill")
    notebook.metadata[METADATA] = {
        "profile": chapter.profile,
        "first_seed": chapter.parameters["first_seed"],
        "published": published,
        "notice": chapter.notice,
        "runs": counts | {"audited": executed.count_recomputed()},
        "sweeps": {name: len(sweep.runs) for name, sweep in executed.sweeps.items()},
        "scattered": scattered(executed.sweeps),
        "seconds": round(executed.seconds),
        "workers": int(executed.request.variables.get(settings.WORKERS, worker_count())),
        "versions": {"Python": platform.python_version()}
        | {name: importlib.metadata.version(name) for name in _REPORTED_VERSIONS},
    }
    dropped = {"injected-parameters"} if published else {"injected-parameters", "edition"}
    notebook.cells = [c for c in notebook.cells if not dropped & set(c.metadata.get("tags", []))]
    for cell in notebook.cells:
        tags = cell.metadata.get("tags", [])
        cell.metadata = nbformat.from_dict({"tags": tags} if tags else {})
        if "parameters" in tags:
            cell.source = _with_values(cell.source, chapter.parameters)
    return notebook


def _with_values(cell: str, values: dict[str, Any]) -> str:
    """The source of a parameters cell, rewritten to hold the values in force."""

    def assignment(match: re.Match[str]) -> str:
        value = values[match[1]]
        text = re.sub(r"'(\w*)'", r'"\1"', repr(value))
        return f"{match[1]} = {text}  # {match[2]}"

    cell = re.sub(r"^(\w+) = .+?  # (.+)$", assignment, cell, flags=re.MULTILINE)
    note = "the profile that these values came from; leave it"
    return f'{cell}\n{VALUES_OF} = "{values["profile"]}"  # {note}'


def _with_sections(sweep: Sweep, notebook: Any) -> Sweep:
    """Each part with its cell's place in the chapter, which outlasts that cell's number."""
    section, places = "", {}
    for cell in notebook.cells:
        if cell.cell_type == "code":
            is_control = "control" in cell.metadata.get("tags", [])
            places[cell.execution_count] = {"section": section, "control": is_control}
        elif headings := re.findall(r"^##+ (.+)", cell.source, re.MULTILINE):
            section = without_tex(headings[-1])
    parts = [places[part["cell"]] | {"runs": part["runs"]} for part in sweep.parts]
    return replace(sweep, parts=parts)


def _run(request: Request, folder: Path) -> Any:
    name, source, output = request.name, folder / "source.ipynb", folder / "output.ipynb"
    nbformat.write(read_chapter(name, request.root), source)
    try:
        notebook = papermill.execute_notebook(
            source, output, request.parameters, progress_bar=False, kernel_name="python3"
        )
    except papermill.PapermillExecutionError as error:
        details = re.sub(r"\x1b\[[\d;]*m", "", "\n".join(error.traceback))
        raise BuildError(
            f"{details}\n\n{name} failed in {_locate(request, error.source, error.exec_count)}\n"
            f"{error.ename}: {error.evalue}"
        ) from None
    except (DeadKernelError, KeyboardInterrupt, CancelledError) as error:
        cause, where = "interrupted", None
        if isinstance(error, DeadKernelError):
            cause = "the kernel was stopped, by an interruption or for lack of memory,"
        if output.is_file():
            where = _unfinished_cell(request, nbformat.read(output, as_version=4))
        raise BuildError(f"{name}: {cause} in {where or 'no cell'}") from None
    # On Ctrl-C papermill returns the half-run notebook as if all were well.
    if where := _unfinished_cell(request, notebook):
        raise BuildError(f"{name} was interrupted in {where}")
    return notebook


@contextmanager
def _own_kernel(folder: Path) -> Iterator[None]:
    """Make "python3" mean this interpreter, whatever kernels the user has installed."""
    spec = folder / "kernels" / "python3" / "kernel.json"
    spec.parent.mkdir(parents=True)
    argv = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    argv += ["--log-level=CRITICAL", "--HistoryManager.enabled=False"]
    spec.write_text(json.dumps({"argv": argv, "display_name": "Python 3", "language": "python"}))
    path = os.pathsep.join(filter(None, [str(folder), os.environ.get("JUPYTER_PATH")]))
    with settings.overridden({"JUPYTER_PATH": path}):
        yield


def _unfinished_cell(request: Request, notebook: Any) -> str | None:
    for count, cell in enumerate(code_cells(notebook), start=1):
        # papermill marks a cell as completed even if the kernel never answered.
        answered = "shell.execute_reply" in cell.metadata.get("execution", {})
        if not answered or any(output.output_type == "error" for output in cell.outputs):
            return _locate(request, cell.source, count)
    return None


def _locate(request: Request, source: str, count: int) -> str:
    file = f"notebooks/{request.name}.py"
    text = (request.root / file).read_text(encoding="utf-8")
    line = text[: max(0, text.find(source))].count("\n") + 1
    return f"cell {count} ({file}, line {line}): {source.splitlines()[0]}"
