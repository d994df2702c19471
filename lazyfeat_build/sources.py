"""The book's sources: where they are, which chapters exist, and what parameters each takes."""

from pathlib import Path
from typing import Any

import jupytext
import nbformat
import yaml
from papermill.translators import PythonTranslator

from lazyfeat.files import ROOT
from lazyfeat.publishing.page.parameters import ParameterError, refuse_unknown
from lazyfeat.publishing.page.profiles import PASSED
from lazyfeat.runs.published import chapter_named
from lazyfeat_build.errors import BuildError


def table_of_contents() -> dict[str, Any]:
    return dict(yaml.safe_load((ROOT / "_toc.yml").read_text(encoding="utf-8")))


def chapter_names() -> list[str]:
    """In reading order."""
    parts = table_of_contents()["parts"]
    names = [Path(entry["file"]).name for part in parts for entry in part["chapters"]]
    return [name for name in names if (ROOT / "notebooks" / f"{name}.py").is_file()]


def find_chapter(text: str) -> str:
    """The chapter meant by a name, a file name, or a prefix such as 04 or b."""
    try:
        name = chapter_named(text)
    except ValueError:
        if text.endswith(".ipynb"):
            advice = "Run a notebook of your own with `papermill IN.ipynb OUT.ipynb -p NAME VALUE`"
            raise ValueError(f"{text} is not one of the book's chapters. {advice}") from None
        raise
    if name not in chapter_names():
        raise ParameterError(f"{name} is not in the book yet: add book/{name} to _toc.yml")
    return name


def read_chapter(name: str, root: Path = ROOT) -> Any:
    """The source as an unexecuted notebook."""
    notebook = jupytext.read(root / "notebooks" / f"{name}.py", fmt="py:percent")
    notebook.metadata = {
        "kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}
    }
    for index, cell in enumerate(notebook.cells):
        cell.id = f"cell-{index}"
        cell.metadata = {"tags": cell.metadata["tags"]} if "tags" in cell.metadata else {}
    return notebook


def read_executed(name: str, book: Path = ROOT / "book") -> Any:
    """The chapter's notebook in the folder `book`, or else the published one."""
    for path in (book / f"{name}.ipynb", ROOT / "book" / f"{name}.ipynb"):
        if path.is_file():
            try:
                return nbformat.read(path, as_version=4)
            except (ValueError, nbformat.ValidationError) as error:
                raise BuildError(f"{path} is not a notebook: {error}") from None
    raise BuildError(f"{name} has not been executed yet: name it with `--only {name}`")


def title(notebook: Any) -> str:
    return str(notebook.cells[0].source.splitlines()[0].lstrip("# "))


def code_cells(notebook: Any) -> list[Any]:
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def check_parameters(name: str, parameters: dict[str, Any]) -> Any:
    """Run a chapter's first two cells here, so that a bad value is refused before a kernel starts.

    Returns the `Chapter` that they make.
    """
    defaults, rules = (cell.source for cell in code_cells(read_chapter(name))[:2])
    refuse_unknown(parameters, [*parameter_help(name), "first_seed"], "parameter")
    namespace: dict[str, Any] = {PASSED: list(parameters)}
    exec(defaults, namespace)
    namespace.update(parameters)
    exec(rules, namespace)
    return namespace["chapter"]


def parameter_help(name: str) -> dict[str, tuple[str, str]]:
    """Each parameter's default and meaning, from the parameters cell."""
    parameters = PythonTranslator.inspect(code_cells(read_chapter(name))[0])
    return {parameter.name: (parameter.default, parameter.help) for parameter in parameters}
