"""Stamps of code: hashes of syntax trees, the same under every Python and in any layout."""

import ast
import functools
import hashlib
import importlib.metadata
import json
from pathlib import Path
from typing import Any

_PACKAGE = Path(__file__).resolve().parents[1]
# These decide how a result is kept and shown, never what it is. All the rest is stamped.
_MACHINERY = (
    "__main__.py",
    "comparison/report/",
    "errors.py",
    "files.py",
    "publishing/",
    "runs/",
    "settings.py",
    "sources/",
)
# No other numerical code imports these, so they are in the stamp only of the runs that use them.
TABLE_ROOMS = ("comparison", "tables")
LIBRARIES = ("numba", "numpy", "scikit-learn", "scipy", "torch")


def digest(value: Any) -> str:
    """A short hash of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:24]


def bare_tree(source: str | bytes) -> ast.Module:
    """The syntax tree without docstrings, and without the annotations of functions."""
    tree = ast.parse(source)
    for node in ast.walk(tree):
        is_documented = isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef)
        if is_documented and ast.get_docstring(node) is not None:  # type: ignore[arg-type]
            node.body[0] = ast.Pass()  # type: ignore[attr-defined]
        if isinstance(node, ast.FunctionDef):
            node.returns = None
        if isinstance(node, ast.arg):
            node.annotation = None
    return tree


def outline(node: Any) -> Any:
    """A tree as nested lists. `ast.dump` will not do, since its text changes with Python."""
    if isinstance(node, list):
        return [outline(item) for item in node if not isinstance(item, ast.Pass)]
    if isinstance(node, ast.JoinedStr):
        # Python 3.12 alone puts empty strings into some f-strings.
        return ["f", outline([part for part in node.values if getattr(part, "value", 1) != ""])]
    if isinstance(node, ast.Constant):
        return ascii(node.value)
    if isinstance(node, ast.AST):
        fields = [field for field in ast.iter_fields(node) if field[1] not in (None, [])]
        return [type(node).__name__, {name: outline(value) for name, value in sorted(fields)}]
    return node


def is_machinery(module: str) -> bool:
    """Whether a module of lazyfeat lies outside the package's stamp."""
    path = module.removeprefix("lazyfeat.").replace(".", "/")
    return f"{path}.py" in _MACHINERY or f"{path}/".startswith(_MACHINERY)


def _read_numerics() -> tuple[tuple[str, bytes], ...]:
    files = {}
    for path in [*_PACKAGE.rglob("*.py"), *_PACKAGE.glob("data/*.gz")]:
        name = path.relative_to(_PACKAGE).as_posix()
        is_hidden = "/." in f"/{name}"  # an editor's backup, say
        if not is_hidden and not name.startswith(_MACHINERY):
            files[name] = path.read_bytes()
    return tuple(sorted(files.items()))


_AS_IMPORTED = _read_numerics()


@functools.lru_cache(maxsize=4)
def _stamp(files: tuple[tuple[str, bytes], ...], with_tables: bool) -> str:
    parts = {}
    for name, content in files:
        if with_tables or name.partition("/")[0] not in TABLE_ROOMS:
            parts[name] = _file_stamp(name, content)
    return digest(parts)


@functools.cache
def _file_stamp(name: str, content: bytes) -> str:
    if name.endswith(".py"):
        return digest(outline(bare_tree(content)))
    return hashlib.sha256(content).hexdigest()


def package_stamp(with_tables: bool = True) -> str:
    """The stamp of lazyfeat's numerical code. Raises RuntimeError if it changed under us."""
    stamp = _stamp(_AS_IMPORTED, with_tables)
    if (files := _read_numerics()) != _AS_IMPORTED and _stamp(files, with_tables) != stamp:
        edited = sorted({name for name, _ in set(files) ^ set(_AS_IMPORTED)})
        raise RuntimeError(
            f"lazyfeat/{edited[0]} was edited after Python started, so nobody can tell which code "
            "gave the results. Start again"
        )
    return stamp


def current_stamps() -> set[str]:
    """A sweep that has neither of these is retired."""
    return {package_stamp(with_tables) for with_tables in (False, True)}


@functools.cache
def library_releases() -> list[str]:
    """Builds of one release, such as 2.13.0+cpu and 2.13.0+cu130, count as the same."""
    return [importlib.metadata.version(name).partition("+")[0] for name in LIBRARIES]
