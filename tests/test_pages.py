"""The published edition, and a user's own page, in a real browser."""

import io
import itertools
import json
import os
import re
import subprocess
import sys
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlparse

import nbformat
import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import sync_playwright
from pypdf import PdfReader

from lazyfeat.files import ROOT
from lazyfeat.publishing.page import plots
from lazyfeat.publishing.page.showing import Page
from lazyfeat.publishing.page.verdicts import PETRINI
from lazyfeat_build import sources
from lazyfeat_build.collecting import is_published
from lazyfeat_build.outputs import Outputs
from lazyfeat_build.site.pdf import launch_chromium, print_pages
from lazyfeat_build.site.reading import read_hour
from lazyfeat_build.site.rendering import render_page
from lazyfeat_build.sphinx_extension.directives import slider
from lazyfeat_build.sphinx_extension.reference import public_names

WIDE, NARROW = {"width": 1366, "height": 768}, {"width": 375, "height": 700}
PAGES = sorted(path.stem for kind in ("md", "ipynb") for path in (ROOT / "book").glob(f"*.{kind}"))
ONE_OF_EACH_KIND = ("index", "00_primer", "05_images", "errata", "functions", "scoreboard")


def lazyfeat(*words, cwd=None, env=None):
    result = subprocess.run(
        [sys.executable, "-m", "lazyfeat", *words],
        cwd=cwd,
        env=env,
        capture_output=True,
        text=True,
        check=False,
    )
    assert result.returncode == 0, result.stderr
    return result


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    out = tmp_path_factory.mktemp("the site")
    # Rendering must not need torch.
    (out / "torch.py").write_text("raise ModuleNotFoundError('no torch', name='torch')")
    path = os.pathsep.join([str(out), str(ROOT)])
    variables = {"PYTHONPATH": path, "LAZYFEAT_REPOSITORY": "owner/book"}
    lazyfeat("build", "--no-execute", "--out", out, env=os.environ | variables)
    return out / "_build" / "html" / "book"


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield launch_chromium(playwright)


@cache
def html(path):
    return path.read_text(encoding="utf-8")


@pytest.fixture
def visit(browser):
    """Opens a file, and fails the test on any script error or request that leaves the disk."""
    page, problems = browser.new_page(viewport=WIDE), []
    page.route("http*://**", lambda route: (problems.append(route.request.url), route.abort()))
    page.on("requestfailed", lambda request: problems.append(request.url))
    page.on("pageerror", lambda error: problems.append(error.message))

    def open_file(path, ending=""):
        page.goto(path.as_uri() + ending)
        page.evaluate("window.fitFormulas?.()")
        return page

    yield open_file
    page.close()
    assert not problems


def check_page(page):
    article = page.locator("article.bd-article")
    assert (
        article.locator("mjx-merror, mjx-mtext[style*=red], .math:not(:has(mjx-container))").count()
        == 0
    )
    assert (
        article.evaluate(
            "a => [...a.querySelectorAll('img')].filter(i => !i.naturalWidth || i.alt.length < 30).length"
        )
        == 0
    )
    prose = article.evaluate(
        "a => { a = a.cloneNode(true); a.querySelectorAll('script, .cell_input, code, dl.py, .math').forEach(e => e.remove()); return a.textContent }"
    )
    assert not {"nan", "NaN", "inf"} & set(
        prose.replace("(", " ").replace(")", " ").replace(",", " ").split()
    )
    for link in page.eval_on_selector_all(
        "a[href]", "links => [...new Set(links.map(a => a.href))]"
    ):
        url = urlparse(link)
        if url.scheme == "file":
            target = Path(unquote(url.path))
            assert target.is_file(), link
            assert not url.fragment or f'id="{unquote(url.fragment)}"' in html(target), link
    for viewport in (WIDE, NARROW):
        page.set_viewport_size(viewport)
        assert page.evaluate("document.documentElement.scrollWidth") <= viewport["width"]
    page.evaluate("window.fitFormulas?.()")
    cut_off = "boxes => boxes.filter(b => b.scrollWidth > b.clientWidth + 2).map(b => b.outerHTML)"
    boxes = ":is(div.math, .pst-scrollable-table-container):not(.scrolls)"
    assert page.eval_on_selector_all(boxes, cut_off) == []
    return prose


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=() if name in ONE_OF_EACH_KIND else pytest.mark.slow)
        for name in PAGES
    ],
)
def test_page(site, visit, name):
    page = visit(site / f"{name}.html")
    if name in sources.chapter_names():
        assert page.locator(".tag_main-figure img").first.bounding_box()["y"] < 1.5 * WIDE["height"]
        assert "Executed at profile" in page.locator(".colophon").inner_text()
        assert re.fullmatch(r"\d+ minutes to read", page.inner_text(".reading-time"))
        assert page.locator("div.caption a[href$='.csv']").count() >= 1
        figures = page.locator(".figure-anchor[id^=figure]").count()
        assert page.locator("div.caption a[href$='.pdf']").count() >= figures > 0
        notebooks = page.eval_on_selector_all(
            "a[href^='..'][href$='.ipynb']", "all => all.map(a => a.href)"
        )
        assert len(notebooks) == 2 and len(set(notebooks)) == 1
        download = Path(unquote(urlparse(notebooks[0]).path))
        assert html(download) == html(site.parents[2] / "book" / f"{name}.ipynb")
        cells = json.loads(html(download))["cells"]
        text = "".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "markdown")
        assert re.findall(r"\{(?:doc|glue|cite|evidence)[\w:]*\}`|(?:```|:::)\{", text) == []
    assert page.locator("a.no-anchor").all_inner_texts() == []
    prose = check_page(page)
    assert "$" not in prose and "{glue" not in prose


def test_every_public_name_is_in_the_reference(site):
    page = html(site / "functions.html")
    modules = {name: f"module-lazyfeat.publishing.page.{name}" for name in ("plots", "image_plots")}
    paths = public_names() | modules
    assert [name for name, path in paths.items() if f'id="{path}"' not in page] == []
    signature = BeautifulSoup(page, "html.parser").find(id="lazyfeat.PatchNetwork").text
    assert "lazyfeat.PatchNetwork(wiring, pooled" in signature


def test_the_hour_is_an_hour_and_each_stop_points_to_the_next(site):
    words = re.search(r"that is ([\d,]+) words", html(site / "index.html"))[1]
    assert 5000 < int(words.replace(",", "")) <= 9000
    for stop, following in itertools.pairwise(read_hour()[1:]):
        signpost = re.search(
            r'class="signpost.*?href="(\w+)', html(site / f"{stop.page}.html"), re.S
        )
        assert signpost[1] == following.page


def test_every_claim_links_to_its_evidence(site, visit):
    records = json.loads(html(site.parents[2] / "book" / "claims.json"))
    for record in records:
        file, anchor = record["url"].split("#")
        assert html(site / file).count(f'id="{anchor}"') == 1
    file, anchor = next(r for r in records if r["id"].startswith("constant-ntk"))["url"].split("#")
    page = visit(site / file, f"#{anchor}")
    assert page.evaluate("getComputedStyle(document.documentElement).scrollBehavior") == "auto"
    page.wait_for_function(
        "id => { const box = document.getElementById(id).getBoundingClientRect(); return box.height && box.top >= 0 && box.bottom < innerHeight }",
        arg=anchor,
    )


@pytest.mark.slow
def test_the_scoreboard_filters(site, visit):
    records = json.loads(html(site.parents[2] / "book" / "claims.json"))
    page = visit(site / "scoreboard.html", "?finding=constant-exponents")

    def shown():
        claims = "#all-claims .claim:visible"
        return page.eval_on_selector_all(claims, "claims => claims.map(c => c.dataset.id)")

    assert shown() == [r["id"] for r in records if r["finding"] == "constant-exponents"] != []
    page.select_option("[name=finding]", "")
    page.select_option("[name=verdict]", "corrected")
    page.select_option("[name=whose]", PETRINI)
    wanted = [r["id"] for r in records if (r["verdict"], r["paper"]) == ("corrected", PETRINI)]
    assert shown() == wanted != []
    page.reload()
    assert shown() == wanted
    page.select_option("[name=verdict]", "")
    for words in ("Fig. 6", "Petrini Figure 6"):
        page.fill("[name=words]", words)
        assert shown() == [r["id"] for r in records if r["source"] == "Fig. 6"] != []
    heading = page.inner_text("#all-claims details:visible summary")
    assert f"{len(shown())} of {len(shown()) + 1} claims" in heading
    page.fill("[name=words]", "no such words")
    assert shown() == []


@pytest.mark.parametrize("name", ["index", "scoreboard"])
def test_what_failed_of_the_papers_is_on_a_phones_first_screen(site, visit, name):
    page = visit(site / f"{name}.html")
    page.set_viewport_size(NARROW)
    papers = page.locator(".score li", has_text="et al.")
    assert papers.count() == 2 and papers.locator("a").count() > 0
    box = papers.last.bounding_box()
    assert box["y"] + box["height"] < NARROW["height"]


def test_only_the_edition_draws_conclusions_on_the_front_page(site):
    notebooks = (ROOT / "book").glob("*.ipynb")
    edition = all(is_published(nbformat.read(path, as_version=4)) for path in notebooks)
    assert ("This is a rerun" in html(site / "index.html")) != edition
    assert ("held in the main" in html(site / "index.html")) == edition


def test_equations_and_terms_are_links(site):
    page = html(site / "04_learning_curves.html")
    assert 'href="02_problem.html#eq-2-5"' in page
    assert 'href="03_asymptotics.html#eq-3-4a"' in page and 'href="#eq-3-4"' not in page
    assert 'href="notation.html#term-NTK"' in page
    assert ">4. Learning curves</a>" in page.replace("\n", "")


def test_the_slider_moves_by_keyboard_and_stands_still_without_scripts(
    site, browser, visit, shown_outputs
):
    frames = {f"n = {n}": [plots.panel(title=f"{n}", size=(1, 1))] for n in (4, 8, 16)}
    Page("example", "smoke", is_rerun=True).frames("ring", frames, "A <picture> that moves.")
    markup = slider(shown_outputs[0].metadata.lazyfeat.frames)
    path = site.parent / "slider.html"
    head = '<link rel="stylesheet" href="_static/book.css"><script src="_static/book.js"></script>'
    path.write_text(head + markup)
    page = visit(path)
    page.locator("input").press("ArrowRight")
    assert page.locator("img:visible").get_attribute("alt").startswith("n = 16")
    assert page.locator("output").inner_text() == "n = 16"
    still = browser.new_page(java_script_enabled=False)
    still.goto(path.as_uri())
    assert still.locator("img:visible").get_attribute("alt").endswith("A <picture> that moves.")
    assert still.locator("input:visible").count() == 0
    still.close()


@pytest.mark.slow
def test_a_phone_can_open_the_chapter_list(site, visit):
    page = visit(site / "index.html")
    page.set_viewport_size(NARROW)
    page.locator("button.primary-toggle:visible").first.click()
    page.locator("nav a:visible", has_text="Learning curves").first.click()
    page.wait_for_url("**/04_learning_curves.html")


def test_the_contents_drawer_closes_after_a_tap(site, visit):
    page = visit(site / "notation.html")
    page.set_viewport_size(NARROW)
    page.locator("button.secondary-toggle:visible").first.click()
    page.locator("dialog[open] a", has_text="Terms").click()
    assert page.locator("dialog[open]").count() == 0


@pytest.mark.slow
def test_search(site, visit):
    for query, wanted in {
        "Fig. 6": "05_images.html#",
        "Eq. 3.4": "03_asymptotics.html#",
        "Eq. (3.4)": "03_asymptotics.html#",
        "alpha trick": "g_gradient_descent.html#",
        "sparse minimizer": "b_sparse_minimizer.html#",
        "NTK": "notation.html#term-NTK",
        "diffeomorphism": "05_images.html#",
        "glossary": "notation.html#",
        "instructor": "teaching.html#",
        "exercises": "teaching.html#",
        "spiked model": "notation.html#term-spiked-model",
        "parabolas": "c_proposition_1.html#",
        "fit_min_norm": "functions.html#lazyfeat.fit_min_norm",
    }.items():
        page = visit(site.parent / "search.html", f"?q={query}")
        links = page.eval_on_selector_all("#search-results a", "all => all.map(a => a.href)")
        assert any(wanted in link for link in links[:3]), (query, links[:3])


def test_pdf(site, browser):
    pdf = print_pages(browser, site, {"A part": ["03_asymptotics"]})
    reader = PdfReader(io.BytesIO(pdf))
    texts = [page.extract_text() for page in reader.pages]
    contents = next(index for index, text in enumerate(texts) if text.startswith("Contents"))
    entry = next(line for line in texts[contents].splitlines() if line.startswith("3. "))
    title, _, number = entry.rpartition(" ")
    assert texts[int(number) - 1].startswith(title)
    bookmarks = [item.title for item in reader.outline if not isinstance(item, list)]
    assert bookmarks[1:] == ["Contents", title]
    whole = "\n".join(texts)
    assert "Predicted" in whole  # claims are unfolded
    assert "\\tag" not in whole and "Show the code" not in whole
    assert not re.search(r"\. ·|PDF · CSV", whole.partition("Contents")[2])
    pictures = [len(page.images) for page in reader.pages[contents:]]
    stills = next(i for i, text in enumerate(texts[contents:]) if "The same picture, as" in text)
    assert pictures[stills] >= 6  # three frames of two panels, on the page of their caption


@pytest.mark.slow
def test_a_lone_page_renders_with_a_repository_on_any_host(tmp_path, visit, monkeypatch):
    monkeypatch.setenv("LAZYFEAT_REPOSITORY", "https://example.org/owner/book")
    notebook = sources.read_executed("00_primer")
    Outputs(tmp_path).write(render_page(notebook, "00_primer", "alone.html", "assets"))
    page = visit(tmp_path / "alone.html")
    assert page.locator(".slider input:visible").count() == 1
    assert "Executed at profile edition" in check_page(page)


def test_a_chapter_can_be_launched(site):
    page = html(site / "06_conclusion.html")
    assert "mybinder.org/v2/gh/owner/book/main?urlpath=lab/tree/book/06_conclusion.ipynb" in page
    assert "colab.research.google.com/github/owner/book/blob/main/book/06_conclusion.ipynb" in page


def test_column_names_stay_text(tmp_path, visit):
    names = ["<img src=x onerror=alert(1)>", r"$\alpha$ **b** [c](d) {math}`e`", r"\(x\) <b>y</b>"]
    rows = [f"same,{i * 5 % 11 if i else ''},{i * 7 % 5 + i / 9}" for i in range(32)]
    (tmp_path / "my $table.csv").write_text("\n".join([",".join(names), *rows]))
    result = lazyfeat("compare", "my $table.csv", "--target", names[2], cwd=tmp_path)
    assert "95% interval" in result.stdout
    page = visit(tmp_path / "my $table-comparison.html")
    prose = check_page(page)
    assert all(name in prose for name in names)
    assert result.stdout.splitlines()[0] in prose
