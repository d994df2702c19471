"""What identifies a run: any edit that could change it must show, and no other."""

from functools import partial

import numpy as np
import pytest
from cells import define

import lazyfeat as lf
from lazyfeat.images.summary import summarise
from lazyfeat.runs import stamps
from lazyfeat.runs.identity import WAYS_TO_TABLES, identify

PLAIN = """
def run(n, seed):
    def square(x):
        return x**2
    return {"v": f"{square(n):.2f}", "w": [np.sqrt(SCALE * k) for k in range(n)]}
"""
DRESSED = """
import typing

def draw(): return "a plot"

def run(n: int, seed: int) -> dict:
    'Says what it does.'
    def square(x: typing.Any) -> lf.Estimate:  # why
        return (x ** 2)

    return {
        'v': f'{square(n):.2f}',
        'w': [np.sqrt(SCALE * k) for k in range(n)],
    }
"""


def test_layout_prose_and_other_cells_do_not_count():
    plain = identify(define(PLAIN, SCALE=2))
    assert plain == identify(define(DRESSED, SCALE=2, sqrt="shares an attribute's name"))
    assert plain.unseen == []


def test_the_stamp_is_the_same_under_every_python():
    assert identify(define(PLAIN, SCALE=2)).code == "0532cf148efadab74745e219"


@pytest.mark.parametrize(
    ("source", "before", "after"),
    [
        ("def h(): return 1\ndef run(seed): return [h() for _ in 'a']", "1", "2"),
        ("def h(k): return k and h(k - 1)\ndef run(seed): return h(3)", "1", "2"),
        ("def run(seed): return 1", "1", "1.0"),
        ("k = 1\ndef run(seed): return lambda: k", "1", "2"),
        ("k = {'a': [1]}\ndef run(seed): return k", "1", "True"),
        ("k = np.ones(3) + 1e-15\ndef run(seed): return k", "1e-15", "0"),
        ("k = np.zeros(4, 'i4')\ndef run(seed): return k", "i4", "f4"),
        ("k = 1\ndef run(seed, j=k): return j\nk = 0", "1", "2"),
        ("def make(k):\n def run(seed): return k\n return run\nrun = make(1)", "1", "2"),
        ("def run(seed): return run.k\nrun.k = 1", "1", "2"),
        ("p = lf.Protocol(1)\ndef run(seed): return p", "1", "2"),
        ("from numpy.linalg import cholesky\ndef run(seed): return cholesky", "numpy", "scipy"),
        ("import numpy.linalg as la\ndef run(seed): return la.solve", "numpy", "scipy"),
        ("def run(seed):\n from numpy import linalg\n return linalg", "numpy", "scipy"),
        ("from lazyfeat import ntk as k\ndef run(seed): return k", "ntk", "rfk"),
    ],
)
def test_an_edit_to_the_chapter_changes_its_stamp(source, before, after):
    old, new = identify(define(source)), identify(define(source.replace(before, after)))
    assert old == identify(define(source))
    assert old.code != new.code and old.arguments == new.arguments
    assert old.unseen == new.unseen == []


@pytest.mark.parametrize(
    "source",
    [
        "def run(seed): return globals()['scale']",
        "def run(seed): return open('x').read()",
        "import os\ndef run(seed): return os.environ['X']",
        "import cells\ndef run(seed): return cells.define",
        "from cells import define\ndef run(seed): return define",
        "def run(seed):\n import cells\n return cells",
        "from lazyfeat.publishing.page import number\ndef run(seed): return number",
        "class A:\n k = 1\ndef run(seed): return A.k",
        "class Bag(list): pass\nbag = Bag()\ndef run(seed): return bag",
        "m = np.ma.array([1])\ndef run(seed): return m",
        "draw = np.random.default_rng(0).random\ndef run(seed): return draw()",
        "import functools\n@functools.cache\ndef h(): return 1\ndef run(seed): return h()",
        "run = lambda seed: 1",
    ],
)
def test_what_no_stamp_would_show_is_named(source):
    assert identify(define(source)).unseen


def test_the_address_follows_the_arguments_and_needs_only_the_checksum_of_images():
    run, images = define("def run(images, seed, k): return {}"), lf.embedded_images().first(50)
    changed = images.train_images.copy()
    changed[7, 0, 3, 3] ^= 1
    other = lf.ImageSet("fashion", changed, *list(vars(images).values())[2:])

    def address(images, k):
        return identify(partial(run, images, k=k)).arguments

    assert address(images, 1) == address(summarise(images), 1)
    assert len({address(images, 1), address(other, 1), address(images, np.ones(1))}) == 3


@pytest.fixture
def edit_package(monkeypatch):
    """As if one of the package's files had been edited before it was imported."""
    original = stamps._AS_IMPORTED

    def edit(file, before, after):
        files = dict(original)
        assert before in files[file]
        files[file] = files[file].replace(before, after, 1)
        monkeypatch.setattr(stamps, "_AS_IMPORTED", tuple(files.items()))
        monkeypatch.setattr(stamps, "_read_numerics", lambda: stamps._AS_IMPORTED)

    return edit


ON_THE_SPHERE = "def run(seed): return lf.sample_sphere(3, 3, seed)"
ON_A_TABLE = "def run(seed): return lf.compare(lf.read_dataset('a.csv'))"


@pytest.mark.parametrize(
    ("file", "before", "after", "retired"),
    [
        ("checks.py", b'"""Argument', b'# Moved.\n\n"""All argument', []),
        ("checks.py", b"at_least: int", b"at_least: float", []),
        ("tables/selection.py", b"MIN_ROWS", b"LEAST_ROWS", [ON_A_TABLE]),
        ("comparison/splits.py", b"FOLDS", b"PARTS", [ON_A_TABLE]),
        ("learners/weight_decay.py", b"300", b"30", [ON_THE_SPHERE, ON_A_TABLE]),
        ("__init__.py", b"import ntk, rfk", b"import ntk as rfk", [ON_THE_SPHERE, ON_A_TABLE]),
        ("data/train-labels-idx1-ubyte.gz", b"\x1f", b"\x20", [ON_THE_SPHERE, ON_A_TABLE]),
    ],
)
def test_an_edit_to_the_package_retires_the_runs_that_could_feel_it(
    edit_package, file, before, after, retired
):
    old = {source: identify(define(source)).package for source in (ON_THE_SPHERE, ON_A_TABLE)}
    edit_package(file, before, after)
    assert [source for source in old if identify(define(source)).package != old[source]] == retired


@pytest.mark.parametrize(
    "source",
    [
        "from lazyfeat import summarise as words\ndef run(seed): return words",
        "import lazyfeat.tables.cells as cells\ndef run(seed): return cells.key",
        "def run(seed):\n from lazyfeat import read_dataset as read\n return read",
        "def run(seed):\n from lazyfeat.comparison.splits import FOLDS\n return FOLDS",
        "def helper(): return lf.tables.cells\ndef run(seed): return helper()",
        "def run(seed, name): return getattr(lf, name)",
        "from lazyfeat.tables.column_use import ColumnUse\nuse = ColumnUse('a', 'number')\ndef run(seed): return use",
        "import cells\ndef run(seed): return cells.define",
    ],
)
def test_every_way_to_the_tables_brings_their_stamp(source):
    assert identify(define(source)).package == stamps.package_stamp(with_tables=True)


def test_a_function_that_is_merely_called_compare_does_not_bring_their_stamp():
    source = "def compare(seed): return {'value': seed}\ndef run(seed): return compare(seed)"
    assert identify(define(source)).package == stamps.package_stamp(with_tables=False)


def test_no_public_name_leads_to_the_tables_unnoticed():
    rooms = {name: getattr(lf, name).__module__.split(".")[1] for name in lf.__all__}
    names = {name for name, room in rooms.items() if room in stamps.TABLE_ROOMS}
    assert "compare" in names and names <= WAYS_TO_TABLES


def test_an_edit_after_the_import_is_refused(monkeypatch):
    edited = (*stamps._AS_IMPORTED, ("maths/new.py", b"x = 1"))
    monkeypatch.setattr(stamps, "_read_numerics", lambda: edited)
    with pytest.raises(RuntimeError, match=r"maths/new\.py was edited after Python started"):
        stamps.package_stamp()
