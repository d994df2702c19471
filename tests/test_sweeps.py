import importlib
import shutil
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest
from cells import define

import lazyfeat as lf
from lazyfeat.runs.outcome import Outcome
from lazyfeat.runs.store import Store


@pytest.fixture(autouse=True)
def all_cores(monkeypatch):
    """Kills, failures and a shared store must be tested with runs in flight side by side."""
    monkeypatch.delenv("LAZYFEAT_WORKERS")


@pytest.fixture
def study(store):
    """The folder of the runs that are stored under the name "mine"."""
    return store.parent / "studies" / "mine"


LOGGED = """
def run(n, seed):
    with open(log, "a") as file:
        file.write("x")
    x = lf.sample_sphere(n, 4, seed)
    return {"norm": lf.fit_min_norm(x, np.ones(n)).norm, "first": x[0], "tag": "text"}
"""


def test_results_do_not_depend_on_workers_or_the_store(tmp_path, study, monkeypatch):
    log = tmp_path / "log"
    run = define(LOGGED, log=str(log))
    monkeypatch.setenv("LAZYFEAT_WORKERS", "2")
    first = lf.sweep(run, 2, n=[5, 150], store="mine")
    assert first[["seed", "n"]].values.tolist() == [[0, 5], [0, 150], [1, 5], [1, 150]]
    monkeypatch.setenv("LAZYFEAT_WORKERS", "1")
    more = lf.sweep(run, 3, n=[5, 150], store="mine")
    pd.testing.assert_frame_equal(more[:4], first, check_exact=True)
    assert len(log.read_text()) == 6
    pd.testing.assert_frame_equal(lf.sweep(run, 2, n=[5, 150]), first, check_exact=True)
    assert len(log.read_text()) == 10


def test_nothing_is_stored_unless_it_is_asked_for(tmp_path, store, monkeypatch):
    run = define("def run(seed): return {'v': np.loadtxt('v.txt')}")
    for folder, value in [("a", 1), ("a", 2), ("b", 3)]:
        (tmp_path / folder).mkdir(exist_ok=True)
        monkeypatch.chdir(tmp_path / folder)
        Path("v.txt").write_text(str(value))
        assert lf.sweep(run, 2).v.tolist() == [value, value]
    assert not store.parent.exists()


def test_a_named_store_notices_changed_code_and_values(study, monkeypatch):
    monkeypatch.setenv("LAZYFEAT_WORKERS", "1")
    source = "def run(seed, f): return {'v': f(table.a.sum()) + 0}"
    for value, plus, f in [(1, 0, abs), (2, 0, abs), (2, 1, abs), (2, 1, lambda x: -x)]:
        run = define(source.replace("0", str(plus)), table=pd.DataFrame({"a": [value]}))
        assert lf.sweep(run, 1, f=[f], store="mine").v.tolist() == [f(value) + plus]
    lf.sweep(run, 1, f=[f], store="mine")
    assert len(list(study.iterdir())) == 4


@pytest.mark.parametrize("name", [True, "../elsewhere", "a/b", ["x"]])
def test_a_store_needs_a_plain_name(name):
    with pytest.raises(ValueError, match="store must be a name"):
        lf.sweep(define("def run(seed): return {}"), 1, store=name)


def test_damaged_entries_are_recomputed(tmp_path, study, monkeypatch):
    monkeypatch.setenv("LAZYFEAT_WORKERS", "1")
    run = define(LOGGED, log=str(tmp_path / "log"))
    first = lf.sweep(run, 4, n=[5], store="mine")
    cut, empty, swapped, other = sorted(study.iterdir())
    cut.write_bytes(cut.read_bytes()[:-40])
    empty.write_bytes(b"")
    shutil.copy(other, swapped)
    pd.testing.assert_frame_equal(lf.sweep(run, 4, n=[5], store="mine"), first)
    assert len((tmp_path / "log").read_text()) == 7


def test_any_flipped_byte_is_noticed_or_harmless(store):
    Store().write("key", Outcome({"value": 1.5}))
    whole = (store / "key.npz").read_bytes()
    for position in range(len(whole)):
        damaged = bytearray(whole)
        damaged[position] ^= 0x55
        (store / "key.npz").write_bytes(damaged)
        assert Store().read("key") in (None, Outcome({"value": 1.5}, origin="stored"))


def test_a_full_disk_loses_neither_the_run_nor_the_store(store, monkeypatch, capfd):
    Store().write("old", Outcome({"value": 1}))

    def fill(file, **arrays):
        file.write(b"PK")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(np, "savez", fill)
    Store().write("old", Outcome({"value": 2}))
    assert lf.sweep(define("def run(seed): return {'v': seed}"), 2, store="mine").v.tolist() == [
        0,
        1,
    ]
    assert "No space left" in capfd.readouterr().err
    assert [path.name for path in store.iterdir()] == ["old.npz"]
    assert Store().read("old").result == {"value": 1}


def test_warnings_keep_their_category_also_from_the_store(store):
    source = """
    def run(seed):
        warnings.warn('not there yet', lf.ConvergenceWarning)
        return {'v': np.log(0.0)}
    """
    for _ in range(2):
        with pytest.warns(Warning, match="'seed': 7") as caught:
            lf.sweep(define(source), 1, first_seed=7, store="mine")
        assert [warning.category for warning in caught] == [lf.ConvergenceWarning, RuntimeWarning]


def test_a_run_that_cannot_be_sent_to_workers_is_computed_here():
    unsendable = define("def run(seed): return {'v': lock.locked()}", lock=threading.Lock())
    assert lf.sweep(unsendable, 2).v.tolist() == [False, False]


@pytest.mark.slow
def test_waiting_workers_do_not_serve_a_modules_old_code(tmp_path, monkeypatch):
    folder = tmp_path / "my-packages"
    folder.mkdir()
    monkeypatch.syspath_prepend(folder)
    for value in ("1", "222"):
        (folder / "edited.py").write_text(f"def run(seed): return {{'v': {value}}}")
        module = importlib.reload(importlib.import_module("edited"))
        assert set(lf.sweep(module.run, 4).v) == {int(value)}
    del sys.modules["edited"]


def test_a_result_may_not_replace_an_argument():
    run = define("def run(n, seed): return {'n': n * n}")
    assert lf.sweep(run, 1, n=[1]).n.tolist() == [1]
    with pytest.raises(ValueError, match="the result 'n' would replace the argument"):
        lf.sweep(run, 1, n=[2])


def test_a_failure_names_its_run():
    with pytest.raises(ValueError, match="'n': 0"):
        lf.sweep(define("def run(n, seed): return {'x': lf.sample_sphere(n, 3, seed)}"), 1, n=[0])


SLOW_SWEEP = """
import sys, time
import lazyfeat as lf
def run(seed):
    time.sleep(0.1)
    with open(log, "a") as file:
        file.write("x")
    return {"square": seed**2}
log = sys.argv[1]
print(lf.sweep(run, 30, store="mine").square.sum())
"""


def start_sweep(log: Path):
    command = [sys.executable, "-c", SLOW_SWEEP, str(log)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


@pytest.mark.slow
def test_a_killed_sweep_resumes_and_leaves_no_workers(tmp_path, study):
    log = tmp_path / "log"
    first = start_sweep(log)
    while len(list(study.glob("*.npz"))) < 5:
        assert first.poll() is None
        time.sleep(0.02)
    workers = psutil.Process(first.pid).children()
    first.kill()
    first.communicate(timeout=30)  # ends only when the workers have let go of the pipes
    assert workers
    done = len(list(study.glob("*.npz")))
    log.write_text("")
    output, progress = start_sweep(log).communicate()
    assert int(output) == sum(seed**2 for seed in range(30))
    assert len(log.read_text()) == 30 - done
    assert f"{done}/30" in progress


@pytest.mark.slow
def test_two_sweeps_can_share_a_store(tmp_path, study):
    sweeps = [start_sweep(tmp_path / "log") for _ in range(2)]
    assert [int(sweep.communicate()[0]) for sweep in sweeps] == [8555, 8555]
    assert len([path for path in study.iterdir() if Store("mine").read(path.stem)]) == 30
    assert len(list(study.iterdir())) == 30
