"""Imports point down the table in docs/contributing.md, or to a declared library."""

import ast
import graphlib
import importlib.metadata
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from lazyfeat.files import ROOT

# From the top down. A room may import the rooms below it, and those beside it.
LAYERS = [
    {"lazyfeat_build"},
    {"publishing"},
    {"comparison"},
    {"tables"},
    {"experiments"},
    {"runs"},
    {"learners"},
    {"images", "maths"},
]
DEPTH = {room: depth for depth, rooms in enumerate(LAYERS) for room in rooms}


def imported_names(source):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, "write imports in full"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def read_sources():
    sources = {}
    for path in ROOT.glob("lazyfeat*/**/*.py"):
        name = ".".join(path.relative_to(ROOT).with_suffix("").parts)
        sources[name.removesuffix(".__init__")] = path.read_text(encoding="utf-8")
    return sources


def import_graph(sources):
    """Each module's imports from the two packages, also those inside functions."""
    graph = {}
    for module, source in sources.items():
        names = imported_names(source)
        modules = {name if name in sources else name.rpartition(".")[0] for name in names}
        graph[module] = modules & sources.keys()
    return graph


def depth(module):
    """Loose modules, such as `checks`, lie below every room."""
    room = module.removeprefix("lazyfeat.").partition(".")[0]
    return DEPTH["publishing"] if module == "lazyfeat" else DEPTH.get(room, len(LAYERS))


def upward_imports(graph):
    return [
        (module, imported)
        for module in graph.keys() - {"lazyfeat.__main__"}
        for imported in graph[module]
        if depth(imported) < depth(module)
    ]


def test_imports_point_down_and_only_the_entry_point_imports_the_builder():
    assert upward_imports(import_graph(read_sources())) == []


@pytest.mark.parametrize(
    ("module", "line"),
    [
        ("lazyfeat", "import lazyfeat_build.cli"),
        ("lazyfeat.publishing.records", "def f():\n from lazyfeat_build import sources"),
        ("lazyfeat.learners.lazy", "from lazyfeat.tables.dataset import Dataset"),
        ("lazyfeat.checks", "from lazyfeat import compare"),
    ],
)
def test_an_import_that_points_up_is_found(module, line):
    sources = read_sources()
    sources[module] += line
    assert [found for found, _ in upward_imports(import_graph(sources))] == [module]


def test_no_imports_form_a_cycle():
    graphlib.TopologicalSorter(import_graph(read_sources())).prepare()


def test_no_notebook_imports_the_builder():
    for path in ROOT.glob("notebooks/*.py"):
        packages = {name.partition(".")[0] for name in imported_names(path.read_bytes())}
        assert "lazyfeat" in packages
        assert "lazyfeat_build" not in packages


def test_every_library_that_is_imported_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    lines = list(project["dependencies"])
    for extra in ("book", "cluster", "pdf"):
        lines += project["optional-dependencies"][extra]
    declared = {canonicalize_name(Requirement(line).name) for line in lines}
    sources = [*read_sources().values(), *map(Path.read_bytes, ROOT.glob("notebooks/*.py"))]
    imported = {name.partition(".")[0] for source in sources for name in imported_names(source)}
    libraries = imported - sys.stdlib_module_names - {"lazyfeat", "lazyfeat_build"}
    providers = importlib.metadata.packages_distributions()
    assert "requests" in libraries
    assert {canonicalize_name(providers[library][0]) for library in libraries} - declared == set()
