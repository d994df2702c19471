"""A published chapter in a live kernel, as a reader edits it in Jupyter."""

import re

import nbformat
import pytest
from jupyter_client.manager import start_new_kernel

from lazyfeat.files import ROOT
from lazyfeat_build import lab, sources


@pytest.fixture(scope="module")
def run():
    manager, client = start_new_kernel()

    def run_cell(code):
        messages = []
        reply = client.execute_interactive(code, output_hook=messages.append, timeout=120)
        if reply["content"]["status"] != "ok":
            raise RuntimeError(reply["content"]["evalue"])
        return "".join(message["content"].get("text", "") for message in messages)

    yield run_cell
    client.stop_channels()
    manager.shutdown_kernel(now=True)


@pytest.fixture(scope="module")
def cells():
    notebook = nbformat.read(ROOT / "book" / "04_learning_curves.ipynb", as_version=4)
    return [cell.source for cell in sources.code_cells(notebook)]


def test_an_edit_stands_under_any_profile_and_whatever_is_run_again(run, cells):
    smoke = cells[0].replace('profile = "edition"', 'profile = "smoke"')
    edited = smoke.replace("n_test = 10000", "n_test = 77").replace("tol = None", 'tol = "1e-5"')
    for order in ([edited, cells[1]], [cells[1]]):
        for cell in order:
            run(cell)
        assert run("print(n_test, sizes, tol + 0)") == "77 [8, 16, 32] 1e-05\n"


def test_an_edit_that_skips_the_checks_cannot_reach_a_sweep(run, cells):
    run(cells[0])
    run(cells[1])
    run(cells[0].replace("first_seed = 0", "first_seed = 5"))
    with pytest.raises(RuntimeError, match="first_seed has changed"):
        run("chapter.sweep(dict, 1)")


def test_a_sweep_shows_its_progress_in_its_cell(run, cells):
    run(cells[0])
    run(cells[1])
    assert "3/3" in run("def twice(seed): return {'v': 2 * seed}\nchapter.sweep(twice, 3);")


def test_the_labs_copies_are_never_overwritten(tmp_path):
    (tmp_path / "02_problem.ipynb").write_text("my work")
    lab.copy_chapters(tmp_path)
    assert (tmp_path / "02_problem.ipynb").read_text() == "my work"
    assert {path.stem for path in tmp_path.glob("*.ipynb")} == set(sources.chapter_names())


def test_the_labs_links_lead_to_its_own_files(tmp_path):
    lab.copy_chapters(tmp_path)
    text = "".join(path.read_text(encoding="utf-8") for path in tmp_path.glob("*.ipynb"))
    linked = set(re.findall(r"\]\((\w+\.(?:md|ipynb))", text))
    assert "scoreboard.md" in linked
    assert linked <= {path.name for path in tmp_path.iterdir()}
