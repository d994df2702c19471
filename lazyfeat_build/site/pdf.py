"""The whole book as one PDF: its pages joined into one document, which Chromium prints."""

import io
import shutil
import tempfile
from html import escape
from pathlib import Path
from typing import Any
from urllib.parse import urlparse

from bs4 import BeautifulSoup

from lazyfeat_build.errors import BuildError
from lazyfeat_build.outputs import Outputs
from lazyfeat_build.site.assembly import render_book
from lazyfeat_build.site.results import numbered
from lazyfeat_build.sources import chapter_names, read_executed, table_of_contents

_NEEDS = "A PDF needs Playwright, pypdf and Chromium: pip install playwright pypdf"
_CHROMIUMS = ("chromium", "chromium-browser", "google-chrome")
# A4 less its margins in print.css, so that formulas are fitted to the width that they print at.
_TEXT_AREA: Any = {"width": 672, "height": 970}
_NOT_ON_PAPER = (
    "script",
    ".headerlink",
    ".claim-filter",
    ".toctree-wrapper",
    ".slider .control",
    ".colophon > :first-child",
    ".caption .downloads",
    ".tag_hide-input:not(.tag_parameters) > details",
)
_FROM_THE_HEAD = "meta[charset], link[rel=stylesheet], script[src*=mathjax], [src*='/book.js']"
_FILL_IN_PAGES = "(links, at) => links.forEach(a => a.lastChild.textContent = at[a.hash.slice(1)])"
_FOOTER = (
    '<div style="width: 100%; text-align: center; font: 8pt sans-serif; color: #555">'
    '<span class="pageNumber"></span></div>'
)


def write_pdf(out: Path) -> Path:
    """Print the published notebooks as out/_build/lazyfeat.pdf, or as `out` if it ends in .pdf."""
    try:
        import pypdf  # noqa: F401  (needed last, so missed now rather than after the rendering)
        from playwright.sync_api import Error, sync_playwright
    except ModuleNotFoundError as error:
        raise BuildError(f"{error.name} is missing. {_NEEDS}") from None
    path = out if out.suffix == ".pdf" else out / "_build" / "lazyfeat.pdf"
    outputs = Outputs(path.parent)
    outputs.check([path.name])
    notebooks = {name: read_executed(name, out / "book") for name in chapter_names()}
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        try:
            browser = launch_chromium(playwright)
        except Error:
            raise BuildError("Chromium would not start. Try: playwright install chromium") from None
        pages = render_book(notebooks, Path(folder)) / "book"
        pdf = print_pages(browser, pages, _parts())
    outputs.write({path.name: pdf}, replacing=())
    return path


def system_chromium() -> str | None:
    """Its path, if there is one. Otherwise Playwright has to install its own."""
    return next(filter(None, map(shutil.which, _CHROMIUMS)), None)


def launch_chromium(playwright: Any) -> Any:
    options = ["--disable-background-networking"]
    return playwright.chromium.launch(executable_path=system_chromium(), args=options)


def print_pages(browser: Any, folder: Path, parts: dict[str, list[str]]) -> bytes:
    """The front page in `folder`, a table of contents, and the pages that `parts` names."""
    from pypdf import PdfReader

    joined = folder / "whole-book.html"
    joined.write_text(_joined(folder, parts), encoding="utf-8")
    page = browser.new_page(viewport=_TEXT_AREA, color_scheme="light")
    options = {"prefer_css_page_size": True, "print_background": True}
    options |= {"display_header_footer": True, "outline": True, "tagged": True}
    margins = {"header_template": "<span></span>", "footer_template": _FOOTER}
    try:
        page.emulate_media(media="print")
        page.goto(joined.as_uri(), timeout=0)
        page.evaluate("fitFormulas({smallest: 0.4})")
        # Only a first printing tells on which page each chapter starts.
        draft = PdfReader(io.BytesIO(page.pdf(**options | {"tagged": False}, **margins)))
        numbers = {
            name.lstrip("/"): (draft.get_destination_page_number(place) or 0) + 1
            for name, place in draft.named_destinations.items()
            if name.lstrip("/").startswith("page-")
        }
        page.eval_on_selector_all(".printed-contents a", _FILL_IN_PAGES, numbers)
        headings = page.locator("h1, h2, h3, h4").all_inner_texts()
        return _with_clean_bookmarks(page.pdf(**options, **margins), headings)
    finally:
        page.close()
        joined.unlink()


def _with_clean_bookmarks(pdf: bytes, headings: list[str]) -> bytes:
    """Chromium repeats the first line of a heading atop a page, and drops its line breaks."""
    from pypdf import PdfWriter
    from pypdf.generic import NameObject, TextStringObject

    writer = PdfWriter(io.BytesIO(pdf), incremental=True)
    unspaced = {"".join(heading.split()): heading for heading in headings if heading}
    waiting: list[Any] = [writer.root_object["/Outlines"]]
    while waiting:
        bookmark = waiting.pop()
        waiting += [bookmark[link] for link in ("/First", "/Next") if link in bookmark]
        title = "".join(bookmark.get("/Title", "").split())
        if endings := [heading for heading in unspaced if title.endswith(heading)]:
            bookmark[NameObject("/Title")] = TextStringObject(unspaced[max(endings, key=len)])
    cleaned = io.BytesIO()
    writer.write(cleaned)
    return cleaned.getvalue()


def _parts() -> dict[str, list[str]]:
    return {
        part.get("caption", ""): [Path(entry["file"]).name for entry in part["chapters"]]
        for part in table_of_contents()["parts"]
    }


def _joined(folder: Path, parts: dict[str, list[str]]) -> str:
    names = ["index", *(name for part in parts.values() for name in part)]
    pages: dict[str, Any] = {
        name: BeautifulSoup((folder / f"{name}.html").read_text(encoding="utf-8"), "html.parser")
        for name in names
    }
    head = {str(tag): None for page in pages.values() for tag in page.head.select(_FROM_THE_HEAD)}
    setup = (s for page in pages.values() for s in page.head("script") if "MathJax" in s.text)
    articles = {name: _article(page, name, names) for name, page in pages.items()}
    contents = "".join(
        f"<p><strong>{escape(caption)}</strong></p>"
        + "".join(
            f'<a href="#page-{name}">{escape(articles[name].h1.text)}<span>0</span></a>'
            for name in part
        )
        for caption, part in parts.items()
    )
    front, *rest = map(str, articles.values())
    return (
        f'<!doctype html><html lang="en" data-theme="light"><head>{next(setup, "")}{"".join(head)}'
        '<link rel="stylesheet" href="../_static/print.css">'
        f"<title>{escape(articles['index'].h1.text)}</title></head>"
        f'<body><div class="bd-content">{front}'
        f'<article class="bd-article printed-contents"><h1>Contents</h1>{contents}</article>'
        f"{''.join(rest)}</div></body></html>"
    )


def _article(page: Any, name: str, names: list[str]) -> Any:
    """A page's text, unfolded, with anchors and links that work inside the joined document."""
    article = page.select_one("article.bd-article")
    for tag in article.select(", ".join(_NOT_ON_PAPER)):
        tag.extract()
    for slider in article.select(".slider"):
        _as_stills(slider)
    for start in article.select(".figure-anchor:has(+ img)"):
        _keep_together(start, page.new_tag("div", attrs={"class": "printed-figure"}))
    for details in article("details"):
        details["open"] = ""
    for tag in article.select(".dropdown, .toggle"):
        tag["class"] = [c for c in tag["class"] if c not in ("dropdown", "toggle")]
    for tag in article.select("[id]"):
        tag["id"] = f"{name}--{tag['id']}"
    article["id"] = f"page-{name}"
    article.h1.string = numbered(name, article.h1.text)
    for link in article.select("a[href]"):
        url = urlparse(link["href"])
        target = Path(url.path).stem or name
        if url.scheme:
            continue
        if target in names and Path(url.path).suffix in ("", ".html"):
            link["href"] = f"#{target}--{url.fragment}" if url.fragment else f"#page-{target}"
        else:
            link.unwrap()
    return article


def _as_stills(slider: Any) -> None:
    """Its first, middle and last frames, above its caption."""
    frames = slider.select(".panels")
    for index, frame in enumerate(frames):
        del frame["hidden"]
        if index not in (0, (len(frames) - 1) // 2, len(frames) - 1):
            frame.extract()
    slider["class"] = ["stills", "printed-figure"]
    slider.append(slider.find_next_sibling(class_="caption"))


def _keep_together(start: Any, box: Any) -> None:
    """Put a figure, from its anchor to its caption, into a box that no page break enters."""
    start.wrap(box)
    for tag in box.find_next_siblings():
        box.append(tag)
        if "caption" in tag.get("class", []):
            return
