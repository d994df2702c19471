"""The Functions page: entries from docstrings, so that no public name can be left out."""

import importlib
import inspect
import pkgutil
import re
import sys
from typing import Any

from sphinx.ext.autodoc.mock import mock
from sphinx.util.docutils import SphinxDirective
from sphinx.util.inspect import stringify_signature

import lazyfeat
from lazyfeat.publishing import page


def public_names() -> dict[str, str]:
    """Each public name, and its full path."""
    return {n: f"{module.__name__}.{n}" for module in (page, lazyfeat) for n in module.__all__}


class Reference(SphinxDirective):
    """The entries of the given names. With none: of every public name not yet on the page."""

    optional_arguments = 1
    final_argument_whitespace = True

    def run(self) -> list[Any]:
        public, shown = public_names(), self.env.temp_data.setdefault("lazyfeat_names", set())
        names = " ".join(self.arguments).split() or [n for n in public if n not in shown]
        entries = []
        for name in names:
            shown.add(short := name.rpartition(".")[2])
            entries.append(_entry(public.get(short, name)))
        text = "```{eval-rst}\n" + "\n".join(entries) + "\n```"
        return self.parse_text_to_nodes(text) if entries else []


def _entry(path: str) -> str:
    target = pkgutil.resolve_name(path)
    if inspect.ismodule(target):
        return f".. automodule:: {path}\n   :members:"
    if not inspect.isclass(target):
        return f".. auto{'function' if callable(target) else 'data'}:: {path}"
    # The methods that come from scikit-learn or from Python are documented there.
    ours = all(base.__module__.startswith("lazyfeat") for base in target.__mro__[:-1])
    members = "\n   :members:\n   :inherited-members:" if ours else ""
    return f".. autoclass:: {path}{members}"


def _as_plain_text(
    app: Any, what: str, name: str, obj: Any, options: Any, lines: list[str]
) -> None:
    """Docstrings write |w| and x_i freely, which reStructuredText would take for markup."""
    in_example = False
    for index, line in enumerate(lines):
        in_example = line.lstrip().startswith(">>>") or (in_example and bool(line.strip()))
        if not in_example:
            lines[index] = re.sub(r"(`[^`]*`)|([|*]|_(?!\w))", _escaped, line)


def _escaped(match: re.Match[str]) -> str:
    if not match[1]:
        return f"\\{match[2]}"
    # An escaped space is invisible, and lets a bracket or a letter follow the code.
    following = match.string[match.end() : match.end() + 1]
    return f"{match[1]}\\ " if following.strip() else match[1]


def _own_signature(app: Any, what: str, name: str, obj: Any, *_: Any) -> tuple[str, None] | None:
    """A class that derives from the stand-in for torch would show the stand-in's arguments."""
    if what != "class" or not hasattr(obj, "__sphinx_mock__"):
        return None
    arguments = list(inspect.signature(obj.__init__).parameters.values())[1:]
    return stringify_signature(inspect.Signature(arguments), show_annotation=False), None


def register(app: Any) -> None:
    if "torch" not in sys.modules:
        # Rendering needs no torch, but one public class derives from torch's.
        with mock(["torch"]):
            importlib.import_module("lazyfeat.learners.patch_networks")
    app.connect("autodoc-process-docstring", _as_plain_text)
    app.connect("autodoc-process-signature", _own_signature)
    app.add_directive("reference", Reference)
