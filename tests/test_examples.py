"""The examples of the Functions page: its own, and those in the docstrings that it shows."""

import doctest
import inspect
import pkgutil
import re

import numpy as np

import lazyfeat as lf
from lazyfeat.files import ROOT
from lazyfeat_build.sphinx_extension.reference import public_names

PAGE = (ROOT / "book" / "functions.md").read_text(encoding="utf-8")
OPENING, *BLOCKS = re.findall(r"```pycon\n(.*?)```", PAGE, re.DOTALL)
EXAMPLES = "\n".join(BLOCKS)
PUBLIC = {name: pkgutil.resolve_name(path) for name, path in public_names().items()}


def failures(text, name, names):
    test = doctest.DocTestParser().get_doctest(text, names, name, None, 0)
    return doctest.DocTestRunner(verbose=False).run(test).failed


def test_each_example_on_the_page_runs_by_itself():
    assert [block for block in BLOCKS if failures(OPENING + block, "functions.md", {})] == []


def test_the_examples_in_docstrings():
    """As a reader copies them: with nothing but the page's imports, and sparing its variables."""
    for name, target in PUBLIC.items():
        assert failures(target.__doc__ or "", name, {"np": np, "lf": lf}) == 0
        assert not re.search(r">>> (x|y|x_test|labels) =", target.__doc__ or "")


def test_each_main_function_has_an_example():
    listed = " ".join(re.findall(r"\{reference\}(.*)", PAGE)).split()
    main = [name for name in PUBLIC if name in listed or name.startswith("fit_")]
    functions = [name for name in main if inspect.isfunction(PUBLIC[name])]
    without = [
        name
        for name in functions
        if not re.search(rf"\b{name}\b", EXAMPLES) and ">>>" not in PUBLIC[name].__doc__
    ]
    assert len(functions) > 40 and without == []
