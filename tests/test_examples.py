"""The examples of the Functions page: its own, and those in the docstrings that it shows."""

import doctest
import inspect
import pkgutil
import re

import numpy as np
import pytest

import lazyfeat as lf
from lazyfeat.files import ROOT
from lazyfeat_build.sphinx_extension.reference import public_names

PAGE = (ROOT / "book" / "functions.md").read_text(encoding="utf-8")
EXAMPLES = "\n".join(re.findall(r"```pycon\n(.*?)```", PAGE, re.DOTALL))
PUBLIC = {name: pkgutil.resolve_name(path) for name, path in public_names().items()}


def failures(text, name, names):
    test = doctest.DocTestParser().get_doctest(text, names, name, None, 0)
    return doctest.DocTestRunner(verbose=False).run(test).failed


def test_the_examples_on_the_page():
    assert failures(EXAMPLES, "functions.md", {}) == 0


def test_the_examples_in_docstrings():
    """As a reader copies them: with nothing but the page's imports, and sparing its variables."""
    for name, target in PUBLIC.items():
        assert failures(target.__doc__ or "", name, {"np": np, "lf": lf}) == 0
        assert not re.search(r">>> (x|y|x_test|labels) =", target.__doc__ or "")


def test_the_lab_measures_the_exponents_that_it_promises():
    page = (ROOT / "book" / "teaching.md").read_text(encoding="utf-8")
    names = {}
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], names)
    for column, regime in {"feature": "feature", "lazy": "ntk"}.items():
        measured = lf.fit_exponent(names["runs"], column).value
        assert measured == pytest.approx(lf.predicted_exponent(regime, 3), rel=0.25)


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
