"""The published edition, and a user's own page, in a real browser."""

import shutil
import subprocess
import sys
from pathlib import Path
from urllib.parse import unquote, urlparse

import pytest
from playwright.sync_api import sync_playwright

import lazyfeat as lf
from lazyfeat.publishing import sources

WIDE, NARROW = {"width": 1400, "height": 900}, {"width": 375, "height": 700}
PAGES = sorted(
    path.stem for kind in ("md", "ipynb") for path in (sources.ROOT / "book").glob(f"*.{kind}")
)


def lazyfeat(*words, cwd=None):
    result = subprocess.run(
        [sys.executable, "-m", "lazyfeat", *words],
        cwd=cwd,
        capture_output=True,
        text=True,
        check=False,
    )
    assert result.returncode == 0, result.stderr
    return result


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    out = tmp_path_factory.mktemp("the site")
    lazyfeat("build", "--no-execute", "--out", out)
    return out / "_build" / "html" / "book"


@pytest.fixture(scope="module")
def browser():
    found = next(
        filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
    )
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=found, args=["--disable-background-networking"]
        )


@pytest.fixture
def visit(browser):
    """Opens a file, and fails the test on any script error or request that leaves the disk."""
    page, problems = browser.new_page(viewport=WIDE), []
    page.route("http*://**", lambda route: (problems.append(route.request.url), route.abort()))
    page.on("requestfailed", lambda request: problems.append(request.url))
    page.on("pageerror", lambda error: problems.append(error.message))

    def open_file(path):
        page.goto(path.as_uri())
        page.evaluate("window.MathJax?.startup?.promise")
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
    for link in page.eval_on_selector_all("a[href]", "links => links.map(a => a.href)"):
        url = urlparse(link)
        if url.scheme == "file":
            target = Path(unquote(url.path))
            assert target.is_file(), link
            assert not url.fragment or f'id="{unquote(url.fragment)}"' in target.read_text(
                encoding="utf-8"
            ), link
    for viewport in (WIDE, NARROW):
        page.set_viewport_size(viewport)
        assert page.evaluate("document.documentElement.scrollWidth") <= viewport["width"]
    return prose


@pytest.mark.parametrize("name", PAGES)
def test_page(site, visit, name):
    page = visit(site / f"{name}.html")
    prose = check_page(page)
    assert "$" not in prose and "{glue" not in prose
    if name in sources.chapter_names():
        assert "Executed at profile" in page.locator(".colophon").inner_text()
        assert page.locator(".colophon a[href$='.csv']").count() >= 1


def test_every_public_name_is_in_the_reference(site):
    html = (site / "functions.html").read_text(encoding="utf-8")
    assert [name for name in lf.__all__ if f'id="lazyfeat.{name}"' not in html] == []


def test_a_phone_can_open_the_chapter_list(site, visit):
    page = visit(site / "index.html")
    page.set_viewport_size(NARROW)
    page.locator("button.primary-toggle:visible").first.click()
    page.locator("nav a:visible", has_text="Learning curves").first.click()
    page.wait_for_url("**/04_learning_curves.html")


def test_search(site, visit):
    page = visit(site.parent / "search.html")
    page.goto((site.parent / "search.html").as_uri() + "?q=parabolas")
    page.locator("#search-results a[href*='c_proposition_1']").first.wait_for()


def test_column_names_stay_text(tmp_path, visit):
    names = ["<img src=x onerror=alert(1)>", r"$\alpha$ **b** [c](d) {math}`e`", r"\(x\) <b>y</b>"]
    rows = [f"same,{i if i else ''},{i * 7 % 5 + i / 9}" for i in range(32)]
    (tmp_path / "my $table.csv").write_text("\n".join([",".join(names), *rows]))
    result = lazyfeat("compare", "my $table.csv", "--target", names[2], cwd=tmp_path)
    assert "95% interval" in result.stdout
    page = visit(tmp_path / "my $table-comparison.html")
    prose = check_page(page)
    assert all(name in prose for name in names)
    assert result.stdout.splitlines()[0] in prose
