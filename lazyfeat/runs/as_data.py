"""Published runs as tables, which say what they are of and can be joined."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lazyfeat.runs import published
from lazyfeat.runs.published import Sweep

if TYPE_CHECKING:
    import pandas as pd

# A run, by the name of its sweep and the label of its job.
Place = tuple[str, str]


def published_runs(chapter: str | Path) -> dict[str, "pd.DataFrame"]:
    """The edition's runs behind a chapter, named in full or by its prefix, such as "04" or "b".

    Returns one table for each sweep, with a row for each run: its arguments, seed and results.
    Further columns give the table's name (`sweep`), the image set (`dataset`) and how many of its
    training images were drawn from (`pool`), the `section` of the chapter that asked for the run,
    and whether it is a `control`, which only checks the method.

    A run is `repeated` if another table has the same result for the same image set, point of the
    grid and seed. It is then no independent draw. After joining tables, leave such rows out, or
    group by the arguments in which they differ.

    Pass a `Path` to read any folder of such files, also from an earlier release.
    """
    if not isinstance(chapter, Path):
        chapter = published.FOLDER / published.chapter_named(str(chapter))
    elif not chapter.is_dir():
        raise ValueError(f"{chapter} is not a folder of published runs")
    return as_tables(published.read_folder(chapter))


def as_tables(sweeps: dict[str, Sweep]) -> dict[str, "pd.DataFrame"]:
    import pandas as pd

    repeated, tables = _repeated(sweeps), {}
    for name, sweep in sweeps.items():
        about: dict[str, Any] = {"sweep": name}
        if sweep.images:
            about |= {"dataset": _dataset(sweep), "pool": sum(p["train"] for p in sweep.images)}
        fixed = {key: _hashable(value) for key, value in sweep.fixed.items()}
        uses, rows = _uses(sweep), []
        for label, run in sweep.runs.items():
            use = uses.get(label, {}) | {"repeated": (name, label) in repeated}
            rows.append(about | use | fixed | json.loads(label) | run.result)
        tables[name] = pd.DataFrame(rows)
    return tables


def _dataset(sweep: Sweep) -> str:
    return ", ".join(pool["name"] for pool in sweep.images)


def _uses(sweep: Sweep) -> dict[str, dict[str, Any]]:
    """Each run's section, and whether it is a control. Formats 1 and 2 say neither."""
    uses = []
    for part in sweep.parts:
        uses += [{"section": part["section"], "control": part["control"]}] * part["runs"]
    return dict(zip(sweep.runs, uses, strict=False))


def _repeated(sweeps: dict[str, Sweep]) -> set[Place]:
    """A draw belongs to the first sweep that is no control, if there is one."""
    queue = []
    for name, sweep in sweeps.items():
        uses = _uses(sweep)
        for label in sweep.runs:
            is_control = uses.get(label, {}).get("control", False)
            # Sweeps are named errors, errors-2, ..., errors-10 in the order that they ran.
            queue.append((is_control, len(name), name, label))
    seen: set[tuple[str, str, str]] = set()
    repeated = set()
    for *_, name, label in sorted(queue):
        dataset, run = _dataset(sweeps[name]), sweeps[name].runs[label]
        measured = {(dataset, label, result) for result in run.result}
        if measured & seen:
            repeated.add((name, label))
        seen |= measured
    return repeated


def _hashable(value: Any) -> Any:
    """So that a table can be grouped by it."""
    return tuple(map(_hashable, value)) if isinstance(value, list) else value
