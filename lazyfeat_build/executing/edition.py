"""Publishing a new edition: the one step that changes book/ and the README."""

from dataclasses import replace

from lazyfeat.files import IN_CHECKOUT, ROOT, report, write_bytes
from lazyfeat.runs.published import FOLDER, read_folder
from lazyfeat_build.errors import BuildError
from lazyfeat_build.executing.audit import measure_noise
from lazyfeat_build.executing.build import execute_book, render
from lazyfeat_build.executing.execution import Executed, finished_notebook
from lazyfeat_build.outputs import Outputs
from lazyfeat_build.site.assembly import book_files, gather
from lazyfeat_build.site.readme import update_readme
from lazyfeat_build.sources import chapter_names, read_executed


def publish_book(names: list[str], fresh: bool) -> None:
    """Execute the named chapters at the edition's sizes, and take the others as they stand."""
    if not IN_CHECKOUT:
        raise ValueError("an edition is published in a checkout. Here, use `lazyfeat build`")
    site = Outputs(ROOT / "_build" / "html")
    site.check(["index.html"])
    notebooks = {name: read_executed(name) for name in chapter_names() if name not in names}
    executed = execute_book(names, {"profile": "edition"}, fresh)
    for name, chapter in executed.items():
        if not chapter.tally.all_images:
            raise BuildError(f"{name} lacks some of its images. Fetch them with `lazyfeat data`")
        if problems := chapter.tally.unidentified:
            raise BuildError(f"{name}: {problems[0]}, whose changes no stamp would show")

    # The runs go first: they may have taken hours, and a fault in the prose should not cost that.
    for chapter in executed.values():
        _publish_runs(chapter)
    measure_noise(names)
    for name, chapter in executed.items():
        notebooks[name] = finished_notebook(replace(chapter, sweeps=read_folder(FOLDER / name)))
    site.write(render(notebooks))
    for name, content in book_files(notebooks).items():
        write_bytes(ROOT / "book" / name, content)
    results = gather(notebooks)
    update_readme(ROOT / "README.md", results)
    for problem in results.stale:
        report(f"book/findings.yml: {problem}")


def _publish_runs(chapter: Executed) -> None:
    """Make the chapter's folder hold the sweeps that it used, and no others."""
    folder = FOLDER / chapter.request.name
    for name in read_folder(folder).keys() - chapter.sweeps.keys():
        (folder / f"{name}.jsonl").unlink()
    for name, sweep in chapter.sweeps.items():
        sweep.write(folder / f"{name}.jsonl")
