"""From executed notebooks to the files under book/, and to the web site."""

import base64
import itertools
import shutil
from dataclasses import asdict
from pathlib import Path
from typing import Any

import nbformat

from lazyfeat.files import ROOT, write_bytes
from lazyfeat_build.site.chapter_page import add_signpost, as_page
from lazyfeat_build.site.plain import plain, with_myst, without_directives
from lazyfeat_build.site.reading import count_words, read_hour, shown_text, text_before
from lazyfeat_build.site.rendering import configuration, render_site
from lazyfeat_build.site.results import Results
from lazyfeat_build.site.scoreboard import scoreboard_files
from lazyfeat_build.sources import chapter_names, table_of_contents

# The panels that the README shows.
_EXPORTED_PANELS = ("reach-1", "reach-2")


def gather(notebooks: dict[str, Any]) -> Results:
    return Results.of({name: with_myst(notebooks[name]) for name in chapter_names()})


def book_files(notebooks: dict[str, Any]) -> dict[str, bytes]:
    """The notebooks as readers get them, the claims, and the README's pictures."""
    results = gather(notebooks)
    files = scoreboard_files(results)
    for name, notebook in notebooks.items():
        files[f"{name}.ipynb"] = f"{nbformat.writes(plain(notebook, results))}\n".encode()
    for name in results.panels.keys() & _EXPORTED_PANELS:
        files[f"figures/{name}.png"] = base64.b64decode(results.panels[name]["png"])
    return files


def render_book(notebooks: dict[str, Any], stage: Path) -> Path:
    """Render the site, working in the empty folder `stage`. Returns the site's folder."""
    results, book = gather(notebooks), stage / "book"
    generated = shutil.ignore_patterns(".*", "*.ipynb", "runs")
    shutil.copytree(ROOT / "book", book, ignore=generated, copy_function=shutil.copyfile)
    for name, content in scoreboard_files(results).items():
        write_bytes(book / name, content)
    pages = {name: as_page(notebook, name, book, results) for name, notebook in notebooks.items()}
    _measure_reading(pages, results)
    for stop, following in itertools.pairwise(read_hour()):
        if stop.page in pages:
            add_signpost(pages[stop.page], stop.until, following.page)
    for name, page in pages.items():
        nbformat.write(page, book / f"{name}.ipynb")
    results.save(stage)
    return render_site(stage, configuration(), _numbered_contents(results))


def _measure_reading(pages: dict[str, Any], results: Results) -> None:
    texts = {name: shown_text(page) for name, page in pages.items()}
    for path in (ROOT / "book").glob("*.md"):
        texts[path.stem] = without_directives(path.read_text(encoding="utf-8"), results)
    results.words = {name: count_words(text) for name, text in texts.items()}
    for stop in read_hour():
        text = text_before(texts[stop.page], stop)
        results.hour.append(asdict(stop) | {"words": count_words(text)})


def _numbered_contents(results: Results) -> dict[str, Any]:
    contents = table_of_contents()
    for part in contents["parts"]:
        for entry in part["chapters"]:
            if title := results.titles.get(Path(entry["file"]).name):
                entry.setdefault("title", title)
    return contents
