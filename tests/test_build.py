"""Building, publishing, auditing and renewing from the command line, on a book of one chapter."""

import json
import re
import shutil
import signal
import time
from dataclasses import replace

import pandas as pd
import pytest
import tiny_book
from tiny_book import edit, git, lazyfeat

import lazyfeat as lf
from lazyfeat.runs.published import Sweep, read_folder
from lazyfeat_build.outputs import read_files

RUNS, CHAPTER, SPHERE = "book/runs/tiny", "notebooks/tiny.py", "lazyfeat/maths/sphere.py"


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    root = tmp_path_factory.mktemp("tiny book")
    tiny_book.create(root)
    lazyfeat(root, "publish")
    tiny_book.commit(root)
    return root


@pytest.fixture
def book(published, tmp_path):
    return shutil.copytree(published, tmp_path / "copy")


def output_files(root):
    return read_files(root / "book"), read_files(root / "_build")


def shift_results(path, factor):
    """As if the runs came from another processor, or from faulty code. The digest fits them."""
    sweep = Sweep.read(path)
    for label, run in sweep.runs.items():
        sweep.runs[label] = replace(run, result={"mean": factor * run.result["mean"]})
    sweep.write(path)


def test_publishing_collects_the_claims_and_measures_the_runs(published):
    (record,) = json.loads((published / "book" / "claims.json").read_text())
    assert (record["verdict"], record["profile"]) == ("supported", "edition")
    assert "Two and two." in (published / "_build/html/book/index.html").read_text(encoding="utf-8")
    sweeps = read_folder(published / RUNS)
    assert {name: sweep.noise["runs"] for name, sweep in sweeps.items()} == {
        "height": 6,
        "height-2": 6,
        "square": 3,
    }


def test_each_published_run_says_which_cell_first_asked_for_it(published):
    runs = pd.concat(lf.published_runs(published / RUNS).values()).query("seed == 0 and n > 0")
    assert runs[["floor", "n", "section", "control", "repeated"]].to_numpy().tolist() == [
        [2, 100, "Another floor", True, True],
        [2, 200, "Another floor", True, True],
        [1, 100, "", False, False],
        [1, 200, "Another floor", True, False],
    ]


@pytest.mark.slow
def test_a_build_of_one_chapter_first_shows_its_page_alone(book):
    shutil.copy(book / "book/tiny.ipynb", book / "book/other.ipynb")
    edit(book / "book/other.ipynb", '"id": "sum"', '"id": "other"')
    shutil.copy(book / CHAPTER, book / "notebooks/other.py")
    edit(book / "_toc.yml", "book/tiny\n", "book/tiny\n      - file: book/other\n")
    edit(book / CHAPTER, "Two and two.", "Two twos.")
    output = lazyfeat(book, "build", "--only", "tiny")
    assert output.index("_build/preview/tiny.html") < output.index("Rendering")
    for page in ("preview/tiny.html", "html/book/tiny.html"):
        assert "Two twos." in (book / "_build" / page).read_text(encoding="utf-8")


def test_a_build_replays_after_an_edit_to_the_page_and_harms_nothing(book):
    edit(book / CHAPTER, "Two and two.", "Two twos.")
    tiny_book.commit(book)
    (book / "_build/html/mine.html").write_text("mine")
    log = lazyfeat(book, "build")
    assert re.search(r"^\[ 1/1\] tiny +\d+ s  15 replayed, 15 audited$", log, re.MULTILINE)
    assert git(book, "status", "--porcelain") == ""
    assert (book / "_build/html/mine.html").read_text() == "mine"
    assert "Two twos." in (book / "_build/book/claims.json").read_text()


@pytest.mark.parametrize(
    ("words", "file"),
    [
        (["build", "--out", "there"], "there/book/tiny.ipynb"),
        (["build", "--out", "there"], "there/_build/html/index.html"),
        (["run", "tiny", "--out", "there/a.ipynb"], "there/a.html"),
    ],
)
def test_a_users_file_is_refused_by_name_before_anything_runs(book, words, file):
    edit(book / CHAPTER, "\npass", "\n1 / 0")
    (book / file).parent.mkdir(parents=True)
    (book / file).write_text("mine")
    assert f"{file} was not written by a build" in lazyfeat(book, *words, succeeds=False)
    assert list(read_files(book / "there").values()) == [b"mine"]


def test_an_edited_result_stops_the_build(book):
    edit(book / RUNS / "square.jsonl", '"square":4', '"square":5')
    assert f"{RUNS}/square.jsonl was edited" in lazyfeat(book, "build", succeeds=False)


def test_every_build_audits(book):
    shift_results(book / RUNS / "height-2.jsonl", 1.001)
    assert f"{RUNS}/height-2.jsonl failed its audit" in lazyfeat(book, "build", succeeds=False)


@pytest.mark.slow
def test_fresh_reads_neither_the_published_runs_nor_the_store(book, store):
    edit(book / CHAPTER, "\npass", "\nraise ValueError(chapter._replay.tally)")
    shutil.rmtree(book / RUNS)
    lazyfeat(book, "build", succeeds=False)
    assert len(list(store.iterdir())) == 15
    git(book, "restore", "book")
    output = lazyfeat(book, "build", "--fresh", succeeds=False)
    assert "replayed=0, stored=0, computed=15" in output


@pytest.mark.slow
def test_a_harmless_edit_is_renewed_by_the_old_codes_bits(book):
    shift_results(book / RUNS / "height.jsonl", 1 + 1e-12)
    tiny_book.commit(book)
    before = read_folder(book / RUNS)
    edit(book / SPHERE, "2 * n * d", "n * d * 2")
    assert "lazyfeat has changed since" in lazyfeat(book, "audit", succeeds=False)
    output = lazyfeat(book, "audit", "--renew")
    assert re.search(r"old code  tiny +2 runs", output) and "3 sweeps renewed." in output
    for name, sweep in read_folder(book / RUNS).items():
        assert sweep.package != before[name].package
        assert replace(sweep, package="") == replace(before[name], package="")
    assert "15 published runs, and all agree" in lazyfeat(book, "audit")


@pytest.mark.slow
def test_old_code_that_no_longer_runs_retires_only_what_needed_it(book):
    shift_results(book / RUNS / "height.jsonl", 1 + 1e-12)
    edit(book / CHAPTER, "\npass", "\nimport dropped_library")
    tiny_book.commit(book)
    edit(book / CHAPTER, "\nimport dropped_library", "\npass")
    edit(book / SPHERE, "2 * n * d", "n * d * 2")
    before = read_folder(book / RUNS)
    output = lazyfeat(book, "audit", "--renew", succeeds=False)
    assert "failed: ModuleNotFoundError: No module named 'dropped_library'" in output
    after = read_folder(book / RUNS)
    assert [name for name in before if after[name] != before[name]] == ["square"]


@pytest.mark.slow
def test_a_change_of_one_bit_at_one_size_is_not_renewed(book):
    before = read_folder(book / RUNS)
    with open(book / SPHERE, "a") as file:
        file.write("\n_sound = sample_sphere\n")
        file.write("def sample_sphere(n, d, rng): return _sound(n, d, rng) + (n > 150) * 1e-15\n")
    output = lazyfeat(book, "audit", "--renew", succeeds=False)
    assert "1 sweep renewed" in output and 'tiny/height-2: the run {"n": 200' in output
    after = read_folder(book / RUNS)
    assert [name for name in before if after[name] != before[name]] == ["square"]


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ("1 / 0", "tiny failed in cell 6 (notebooks/tiny.py, line 40): 1 / 0"),
        pytest.param("import os; os._exit(1)", "lack of memory, in cell 6", marks=pytest.mark.slow),
        ("import warnings; warnings.warn('careful')", "tiny printed a warning"),
        pytest.param(
            f"print('x = 1', file=open('{SPHERE}', 'a'), flush=True)",
            "sphere.py was edited after",
            marks=pytest.mark.slow,
        ),
    ],
)
def test_a_failed_build_names_the_cause_and_changes_nothing(book, cell, message):
    before = output_files(book)
    edit(book / CHAPTER, "\npass", f"\n{cell}")
    assert message in lazyfeat(book, "publish", succeeds=False)
    assert output_files(book) == before


@pytest.mark.parametrize("interruption", [signal.SIGINT, signal.SIGKILL])
@pytest.mark.slow
def test_an_interrupted_build_changes_nothing(book, interruption):
    before = output_files(book)
    edit(book / CHAPTER, "\npass", "\nimport time; open('started', 'w').close(); time.sleep(60)")
    process = tiny_book.start(book, "build", "--profile", "laptop")
    while not (book / "started").exists():
        assert process.poll() is None
        time.sleep(0.05)
    process.send_signal(interruption)
    output = process.communicate(timeout=40)[0]
    assert process.returncode != 0
    assert interruption == signal.SIGKILL or "cell 6" in output
    assert output_files(book) == before
