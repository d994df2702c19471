"""What identifies a sweep: its function's name, its fixed arguments, and the code that it uses."""

import ast
import dataclasses
import hashlib
import inspect
import pickle
import symtable
import sys
import textwrap
import uuid
from collections.abc import Iterator
from functools import partial
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from lazyfeat.images.datasets import ImageSet
from lazyfeat.images.summary import ImageSummary, summarise
from lazyfeat.runs.outcome import Job, Run
from lazyfeat.runs.stamps import (
    TABLE_ROOMS,
    bare_tree,
    digest,
    is_machinery,
    outline,
    package_stamp,
)

# A name from one of these says enough. lazyfeat has its stamp, and the audit watches the others.
_TRUSTED = {"lazyfeat", "numba", "numpy", "pandas", "scipy", "sklearn", "torch"}
_TRUSTED |= {"collections", "functools", "itertools", "math", "warnings"}
_REACH_ANYTHING = {"__import__", "eval", "exec", "globals", "open"}
# The words by which code can get from `lazyfeat` to the rooms that have a stamp of their own.
WAYS_TO_TABLES = {*TABLE_ROOMS, "compare", "read_dataset", "summarise", "write_report"}
WAYS_TO_TABLES |= {"__dict__", "getattr", "vars"}


@dataclasses.dataclass(frozen=True)
class Identity:
    """`arguments`, `code` and `package` are digests.

    `unseen` names whatever the run uses whose changes no digest would show.
    """

    function: str
    arguments: str
    code: str
    package: str
    images: list[ImageSummary]
    unseen: list[str]


def identify(run: Run) -> Identity:
    """`run` is a function, or a `functools.partial` that fixes some of its arguments."""
    call = partial(run)
    reader = _Reader(getattr(call.func, "__globals__", None))
    arguments = digest(reader.describe([call.args, sorted(call.keywords.items())]))
    code = digest(reader.describe(call.func))
    package = package_stamp(with_tables=bool(reader.unseen or reader.words & WAYS_TO_TABLES))
    function = getattr(call.func, "__name__", "sweep").strip("_<>")
    return Identity(function, arguments, code, package, reader.images, reader.unseen)


def job_digest(job: Job) -> str:
    return digest(_Reader(None).describe(sorted(job.items())))


class _Reader:
    """Describes values in JSON, the same on every machine unless it adds to `unseen`.

    It reads the source of those functions that were defined in `namespace`, beside the run.
    `words` collects the names by which all this reaches into modules.
    """

    def __init__(self, namespace: dict[str, Any] | None) -> None:
        self._namespace = namespace
        self.images: list[ImageSummary] = []
        self.unseen: list[str] = []
        self.words: set[str] = set()
        self._functions: list[FunctionType] = []

    def describe(self, value: Any) -> Any:
        # Exact types, since a subclass can hold more than its base shows.
        kind = type(value)
        if value is None or kind in (bool, int, float, str):
            return value
        if kind in (list, tuple):
            return [kind.__name__, *map(self.describe, value)]
        if kind is dict:
            return ["dict", *map(self.describe, value.items())]
        if (kind is np.ndarray or isinstance(value, np.generic)) and not value.dtype.hasobject:
            return [value.dtype.str, value.shape, hashlib.sha256(value.tobytes()).hexdigest()]
        if _is_images(value):
            self.images.append(summarise(value))
            return ["images", self.images[-1].checksum]
        if dataclasses.is_dataclass(kind) and _is_trusted(kind.__module__):
            self.words.update(kind.__module__.split("."))
            return [kind.__name__, self.describe(vars(value))]
        if kind is partial:
            return ["partial", self.describe([value.func, value.args, value.keywords])]
        if name := _trusted_name(value):
            self.words.update(name.split("."))
            return ["name", name]
        is_neighbour = kind is FunctionType and value.__globals__ is self._namespace
        if is_neighbour and (tree := _definition(value)):
            return self._function(value, tree)
        self.unseen.append(getattr(value, "__name__", f"a {kind.__name__}"))
        return ["unseen", _local_hash(value)]

    def _function(self, function: FunctionType, tree: ast.Module) -> Any:
        """Its syntax, and all that it names: helpers, constants and imports."""
        if function in self._functions:
            return ["function", self._functions.index(function)]
        self._functions.append(function)
        if function.__module__ != "__main__":  # workers import it, perhaps in another version
            self.unseen.append(f"the module {function.__module__}")
        self.unseen += [module for module in _imports(tree) if not _is_trusted(module)]
        scope = {**function.__globals__, **inspect.getclosurevars(function).nonlocals}
        names = sorted(set(_outside_names(symtable.symtable(ast.unparse(tree), "run", "exec"))))
        self.unseen += [name for name in names if name in _REACH_ANYTHING]
        named = {name: scope[name] for name in names if name in scope}
        # What is in scope is known by its value, so a chapter may have a `compare` of its own.
        self.words.update(set(names) - set(named), _attributes(tree))
        defaults = [function.__defaults__, function.__kwdefaults__]
        return [outline(tree), self.describe([named, defaults, vars(function)])]


def _is_images(value: Any) -> bool:
    return type(value) in (ImageSet, ImageSummary)


def _is_trusted(module: str) -> bool:
    package = module.partition(".")[0]
    return package in _TRUSTED and not (package == "lazyfeat" and is_machinery(module))


def _trusted_name(value: Any) -> str | None:
    """The full name of a trusted module, or of one of its own functions or classes."""
    if isinstance(value, ModuleType):
        return value.__name__ if _is_trusted(value.__name__) else None
    module, name = getattr(value, "__module__", None), getattr(value, "__name__", None)
    if not (isinstance(module, str) and isinstance(name, str) and _is_trusted(module)):
        return None
    if getattr(sys.modules.get(module), name, None) is not value:
        return None
    # Libraries move their functions between private modules.
    return f"{module.partition('._')[0]}.{name}"


def _definition(function: FunctionType) -> ast.Module | None:
    """None if its source is not on record, or if it is a lambda, which shares its line."""
    if function.__code__.co_name == "<lambda>":
        return None
    try:
        return bare_tree(textwrap.dedent(inspect.getsource(function.__code__)))
    except (OSError, SyntaxError):
        return None


def _outside_names(table: symtable.SymbolTable) -> Iterator[str]:
    yield from (symbol.get_name() for symbol in table.get_symbols() if symbol.is_global())
    for child in table.get_children():
        yield from _outside_names(child)


def _imports(tree: ast.AST) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield "." * node.level + (node.module or "")


def _attributes(tree: ast.AST) -> Iterator[str]:
    """Every name that follows a dot, or that is part of an import."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute):
            yield node.attr
        elif isinstance(node, ast.alias):
            yield from node.name.split(".")
        elif isinstance(node, ast.ImportFrom):
            yield from (node.module or "").split(".")


def _local_hash(value: Any) -> str:
    """Enough for a user's own store to notice that a table or a lambda has changed."""
    import cloudpickle
    import joblib

    is_code = callable(value) or isinstance(value, ModuleType)
    try:
        return joblib.hash(cloudpickle.dumps(value) if is_code else value)
    except (TypeError, pickle.PicklingError):  # it matches nothing, so nothing is reused
        return uuid.uuid4().hex
