from pathlib import Path

import pytest
from typer.testing import CliRunner

from lazyfeat import comparison
from lazyfeat.comparison import report
from lazyfeat_build.cli import app


@pytest.fixture
def comparisons(tmp_path, monkeypatch):
    """Stands in for the comparison and its page, and lists the times that it ran."""
    monkeypatch.chdir(tmp_path)
    Path("t.csv").write_text("a,y\n" + "".join(f"{i * i % 31},{i % 2}\n" for i in range(30)))
    ran = []
    monkeypatch.setattr(comparison, "compare", lambda *_, **__: ran.append(1) or {"notes": []})
    monkeypatch.setattr(comparison, "summarise", lambda result: [])
    monkeypatch.setattr(report, "write_report", lambda _, __, to: to.write_text(f"page {len(ran)}"))
    return ran


def run(out="index.html"):
    return CliRunner().invoke(app, ["compare", "t.csv", "--out", out])


def test_a_second_run_replaces_the_first_page_and_leaves_no_other_file(comparisons):
    assert (run().exit_code, run().exit_code) == (0, 0)
    assert Path("index.html").read_text().startswith("page 2")
    assert {path.name for path in Path().iterdir()} == {"t.csv", "index.html"}


@pytest.mark.parametrize(
    "edit", [lambda _: b"my own", lambda _: b"", lambda page: b"x" + page, lambda page: page + b"x"]
)
def test_a_page_of_the_users_is_refused_before_the_comparison(comparisons, edit):
    run()
    Path("index.html").write_bytes(content := edit(Path("index.html").read_bytes()))
    result = run()
    assert result.exit_code == 1 and "index.html was not written by" in result.output
    assert (Path("index.html").read_bytes(), len(comparisons)) == (content, 1)


def test_a_link_or_a_file_in_place_of_a_folder_is_refused(comparisons):
    Path("index.html").symlink_to("elsewhere.html")
    assert (run().exit_code, run("t.csv/page.html").exit_code, comparisons) == (1, 1, [])


def test_a_page_that_appears_during_the_comparison_is_kept(comparisons, monkeypatch):
    def summarise(result):
        Path("index.html").write_text("my own")
        return []

    monkeypatch.setattr(comparison, "summarise", summarise)
    assert (run().exit_code, Path("index.html").read_text()) == (1, "my own")
    assert len(list(Path().iterdir())) == 2
