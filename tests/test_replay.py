"""A chapter's sweeps: what is replayed, what is stored, and the files that hold them."""

import itertools
import json
import shutil
from functools import partial

import numpy as np
import pytest
from cells import define

import lazyfeat as lf
from lazyfeat.images.summary import summarise
from lazyfeat.runs import published
from lazyfeat.runs.outcome import Notice, Outcome, as_result
from lazyfeat.runs.plan import Plan
from lazyfeat.runs.published import Sweep, job_label
from lazyfeat.runs.replay import SERVED, Replay
from lazyfeat_build.executing.renewal import same_bits

RUN = "def run(n, seed, k=0): return {'v': np.random.default_rng([n, seed]).random() + 1 + k}"
JOBS = [{"seed": seed, "n": n} for seed in range(3) for n in (1, 2)]


@pytest.fixture
def build(tmp_path, monkeypatch):
    """Runs one sweep as a build would, and publishes it. Returns where its runs came from."""
    monkeypatch.setattr(published, "FOLDER", tmp_path / "published")
    counter = itertools.count()

    def once(run, jobs=JOBS, purpose="page", chapter="chapter"):
        folder = tmp_path / str(next(counter))
        Plan(purpose).write(folder)
        with monkeypatch.context() as patch:
            patch.setenv("LAZYFEAT_BUILD", str(folder))
            outcomes = Replay(chapter).outcomes(run, jobs)
        shutil.copytree(folder / SERVED, published.FOLDER / chapter, dirs_exist_ok=True)
        return {outcome.origin for outcome in outcomes}

    return once


def test_only_the_same_code_and_arguments_are_replayed(build):
    assert build(define(RUN)) == {"computed"}
    assert build(define("# moved\n\n" + RUN), purpose="check") == {"replayed"}
    assert build(define(RUN), [*JOBS, {"seed": 3, "n": 1}]) == {"replayed", "computed"}
    assert build(define(RUN), purpose="fresh") == {"computed"}
    with pytest.raises(RuntimeError, match="the code has changed since the runs of run"):
        build(define(RUN.replace("+ 1", "+ 2")), purpose="check")
    assert build(define(RUN.replace("+ 1", "+ 2"))) == {"computed"}


def test_runs_move_with_their_cell_to_another_chapter(build):
    build(define(RUN))
    assert build(define(RUN), chapter="appendix") == {"replayed"}
    assert Sweep.read(published.FOLDER / "appendix" / "run.jsonl").chapter == "appendix"
    assert build(define(RUN.replace("+ 1", "+ 2")), chapter="edited") == {"computed"}
    assert build(partial(define(RUN), k=1), chapter="other arguments") == {"computed"}


def test_a_renewal_offers_a_sweep_only_its_own_runs(build):
    build(partial(define(RUN), k=1))
    edited = define(RUN.replace("+ 1", "+ 1.0"))
    assert build(partial(edited, k=1), purpose="renewal") == {"replayed"}
    assert build(partial(edited, k=2), purpose="renewal") == {"computed"}


@pytest.mark.parametrize("purpose", ["page", "renewal"])
def test_a_file_that_claims_the_format_without_a_digest_is_never_replayed(build, purpose):
    build(define(RUN))
    (path,) = (published.FOLDER / "chapter").iterdir()
    path.write_text(path.read_text().replace(f'"format":{published.FORMAT}', '"format":1'))
    assert len(lf.published_runs(path.parent)["run"]) == len(JOBS)
    assert build(define(RUN), purpose=purpose) == {"computed"}


def test_a_chapter_resumes_from_the_store_but_a_readers_function_is_never_stored(
    build, store, tmp_path
):
    build(define(RUN))
    shutil.rmtree(published.FOLDER)
    assert build(define(RUN)) == {"stored"}
    reads = define("def run(seed): return {'v': np.loadtxt(FILE)}", FILE=str(tmp_path / "v.txt"))
    for value in (1, 2):
        (tmp_path / "v.txt").write_text(str(value))
        (outcome,) = Replay("chapter").outcomes(reads, [{"seed": 0}])
        assert outcome.result == {"v": value}


def test_runs_on_images_replay_without_the_pixels(build):
    run = define("def run(images, n, seed): return {'v': images.train_images[seed].mean()}")
    images = lf.embedded_images().first(20)
    build(partial(run, images))
    assert build(partial(run, summarise(images))) == {"replayed"}
    with pytest.raises(lf.DataNotFoundError, match="lazyfeat data fashion"):
        build(partial(run, summarise(images)), [{"seed": 9, "n": 1}])


def test_warnings_are_published_with_their_runs(build):
    run = define("def run(n, seed): return {'v': np.log(0.0)}")
    build(run)
    outcome, *_ = Replay("chapter").outcomes(run, JOBS)
    (notice,) = outcome.notices
    assert (outcome.origin, notice.category()) == ("replayed", RuntimeWarning)


def test_results_come_back_exactly_whatever_the_line_endings(tmp_path):
    result = {"a": 0.1 + 0.2, "b": np.nan, "c": True, "d": "é", "e": 2**60, "f": np.empty((0, 2))}
    result |= {"g": np.float32([[1 / 3, np.inf]]), "h": np.int8([-1]), "i": ["x", "yz"]}
    label = job_label({"seed": np.int64(1), "x": 0.5})
    content = Sweep(runs={label: Outcome(as_result(result))}).as_bytes()
    (tmp_path / "runs.jsonl").write_bytes(content.replace(b"\n", b"\r\n"))
    assert same_bits(Sweep.read(tmp_path / "runs.jsonl").runs[label].result, as_result(result))


@pytest.mark.parametrize(
    "edit",
    [
        lambda lines: lines[1]["result"].update(v=np.nextafter(1.5, 2)),
        lambda lines: lines[1]["job"].update(seed=7),
        lambda lines: lines[1].pop("warnings"),
        lambda lines: lines.pop(),
        lambda lines: lines[0].update(package="today's"),
        lambda lines: lines[0].update(noise={"runs": 1, "moves": {"v": 9}}),
    ],
)
def test_any_edit_to_a_file_is_refused_by_name(edit, tmp_path):
    runs = {job_label({"seed": seed}): Outcome({"v": 1.5}, [Notice("slow")]) for seed in (0, 1)}
    lines = list(map(json.loads, Sweep(runs=runs).as_bytes().splitlines()))
    edit(lines)
    (tmp_path / "runs.jsonl").write_text("\n".join(map(json.dumps, lines)))
    with pytest.raises(ValueError, match=r"runs\.jsonl was edited"):
        lf.published_runs(tmp_path)


@pytest.mark.parametrize(
    "text", ["", "{", '{"format": 2}', '{"format": 4}', '{"format": 1}\n{"job": {}}']
)
def test_a_damaged_file_is_named(tmp_path, text):
    (tmp_path / "runs.jsonl").write_text(text)
    with pytest.raises(ValueError, match=r"runs\.jsonl is not a file of published runs"):
        Sweep.read(tmp_path / "runs.jsonl")
