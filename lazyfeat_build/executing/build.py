"""Building the book. Output changes only once everything has succeeded."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from lazyfeat import settings
from lazyfeat.files import IN_CHECKOUT, ROOT, report
from lazyfeat.runs.computing import duration
from lazyfeat.runs.plan import Plan
from lazyfeat.runs.stamps import current_stamps, package_stamp
from lazyfeat.runs.workers import worker_count
from lazyfeat_build.errors import BuildError
from lazyfeat_build.executing.audit import Edition, disagreements, draw_sample, read_edition
from lazyfeat_build.executing.execution import (
    Executed,
    Request,
    execute,
    finished_notebook,
    side_by_side,
)
from lazyfeat_build.outputs import Outputs, read_files
from lazyfeat_build.site.assembly import book_files, gather, render_book
from lazyfeat_build.site.rendering import render_page
from lazyfeat_build.sources import chapter_names, check_parameters, read_executed

# The processor time that a build of the edition spends on recomputing published runs.
_AUDIT_SECONDS, _AUDIT_SECONDS_A_CHAPTER = 50, 10


def build_book(out: Path, names: list[str], parameters: dict[str, Any], fresh: bool) -> Path:
    """Execute the named chapters, take the others as they stand, and render. Returns the site."""
    # The checkout's own book/ is the published edition, which only `publish` changes.
    is_checkout = IN_CHECKOUT and out == ROOT
    book = Outputs(out / "_build" / "book" if is_checkout else out / "book")
    site = Outputs(out / "_build" / "html")
    book.check([f"{name}.ipynb" for name in names] + ["claims.json", "scoreboard.md"])
    site.check(["index.html"] + [f"book/{name}.html" for name in chapter_names()])
    site.folder.mkdir(parents=True, exist_ok=True)  # find out now if that cannot be done

    standing = [name for name in chapter_names() if name not in names]
    notebooks = {name: read_executed(name, out / "book") for name in standing}
    executed = execute_book(names, parameters, fresh)
    notebooks |= {name: finished_notebook(chapter) for name, chapter in executed.items()}
    if standing and len(names) == 1:
        _preview(notebooks, names[0], out / "_build" / "preview")
    pages, files = render(notebooks), book_files(notebooks)
    for name in standing:
        if not is_checkout and (book.folder / f"{name}.ipynb").exists():
            del files[f"{name}.ipynb"]
    for name, chapter in executed.items():
        files |= {f"runs/{name}/{s}.jsonl": sweep.as_bytes() for s, sweep in chapter.sweeps.items()}
    site.check(pages)
    book.write(files, replacing=tuple(f"runs/{name}/" for name in executed))
    site.write(pages)
    return site.folder / "index.html"


def _preview(notebooks: dict[str, Any], name: str, folder: Path) -> None:
    """An author can read the page while the rest of the book is rendered around it."""
    files = render_page(notebooks[name], name, f"{name}.html", "assets", gather(notebooks))
    Outputs(folder).write(files)
    report(f"The page alone is at {folder / name}.html")


def render(notebooks: dict[str, Any]) -> dict[str, bytes]:
    report("Rendering")
    with tempfile.TemporaryDirectory() as folder:
        return read_files(render_book(notebooks, Path(folder)))


def execute_book(names: list[str], parameters: dict[str, Any], fresh: bool) -> dict[str, Executed]:
    """Execute and audit the named chapters. Raises BuildError for a warning in any of them."""
    edition = read_edition(chapter_names())
    chapters = [check_parameters(name, parameters) for name in names]
    replayed = {c.name: edition[c.name] for c in chapters if c.is_edition and not fresh}
    retired = [name for name, sweeps in replayed.items() if _is_retired(sweeps)]
    if retired:
        report("lazyfeat has changed since its runs were published, so they are computed again.")
        report("If that change was harmless, `lazyfeat audit --renew` is quicker.")
    elif parameters["profile"] == "edition" and len(replayed) < len(names):
        report(f"From nothing, these chapters take up to about {_estimate(edition, names)}.")
    seconds = min(_AUDIT_SECONDS, _AUDIT_SECONDS_A_CHAPTER * len(names))
    sample = draw_sample(replayed, seconds) if parameters["profile"] == "edition" else {}
    requests = [
        Request(name, parameters, Plan("fresh" if fresh else "page", sample.get(name, {})))
        for name in names
    ]
    # Replaying a chapter keeps one core busy, where computing it fills them all.
    is_replay = len(replayed) == len(names) and not retired
    executed: dict[str, Executed] = {}
    with empty_store(fresh):
        for chapter in side_by_side(requests) if is_replay else map(execute, requests):
            name = chapter.request.name
            if warnings := chapter.warnings():
                raise BuildError(f"{name} printed a warning:\n{warnings[0]}")
            if problems := disagreements(edition[name], chapter):
                raise BuildError("\n".join(problems))
            executed[name] = chapter
            report(_progress(chapter, len(executed), len(names)))
    package_stamp()  # refuses if the package was edited meanwhile
    return executed


@contextmanager
def empty_store(wanted: bool) -> Iterator[None]:
    """Hide the stored runs. The chapters still share the networks that they train meanwhile."""
    with tempfile.TemporaryDirectory() as folder:
        # A cluster's workers have stores of their own, which can only be turned off.
        store = "off" if settings.scheduler() or not settings.cache_folder() else folder
        with settings.overridden({settings.CACHE: store} if wanted else {}):
            yield


def _is_retired(sweeps: dict[str, Any]) -> bool:
    return not {sweep.package for sweep in sweeps.values()} <= current_stamps()


def _estimate(edition: Edition, names: list[str]) -> str:
    sweeps = [sweep for name in names for sweep in edition[name].values()]
    seconds = sum(run.seconds for sweep in sweeps for run in sweep.runs.values())
    return duration(seconds / worker_count())


def _progress(chapter: Executed, count: int, total: int) -> str:
    tally = chapter.tally
    counts = {"replayed": tally.replayed, "stored": tally.stored, "computed": tally.computed}
    counts["audited"] = chapter.count_recomputed()
    runs = ", ".join(f"{number:,} {what}" for what, number in counts.items() if number)
    return f"[{count:2}/{total}] {chapter.request.name:24} {duration(chapter.seconds):>5}  {runs}"
