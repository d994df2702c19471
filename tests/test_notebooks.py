"""The guards on the chapters. nbval itself replays tests/reference/ in the same pytest run."""

import ast
import json
import re
import subprocess
import symtable
import sys
from pathlib import Path

import magnitudes
import nbformat
import numpy as np
import pytest
from nbval_numbers import TESTED

from lazyfeat.files import ROOT
from lazyfeat.publishing.page.verdicts import IN_A_RERUN
from lazyfeat.runs.published import read_folder
from lazyfeat_build import sources
from lazyfeat_build.collecting import claim_records
from lazyfeat_build.site.plain import with_myst

REFERENCES = Path(__file__).parent / "reference"
BOOK = ROOT / "book"
EACH_CHAPTER = pytest.mark.parametrize("name", sources.chapter_names())


def read(path):
    return nbformat.read(path, as_version=4)


def read_reference(name):
    """Without the cells that the chapter does not have."""
    reference = read(REFERENCES / f"{name}.ipynb")
    added = (magnitudes.FIRST_CELL, magnitudes.LAST_CELL)
    reference.cells = [cell for cell in reference.cells if cell.source not in added]
    return reference


def code(notebook):
    """All but the parameters, where an executed notebook has the values in force."""
    cells = sources.code_cells(notebook)[1:]
    return [(cell.source, cell.metadata.get("tags", [])) for cell in cells]


def tags(cell):
    return cell.metadata.get("tags", [])


def markdown_cells(notebook):
    return [cell for cell in notebook.cells if cell.cell_type == "markdown"]


def prose(notebook):
    return [cell.source for cell in markdown_cells(notebook)]


def test_every_source_is_in_the_book_and_has_a_reference():
    names = set(sources.chapter_names())
    assert {path.stem for path in (ROOT / "notebooks").glob("*.py")} == names
    assert {path.stem for path in REFERENCES.glob("*.ipynb")} == names
    assert {path.stem for path in BOOK.glob("*.ipynb")} == names


@EACH_CHAPTER
def test_reference_has_the_code_of_its_source(name):
    reference = read_reference(name)
    expected = [
        (source, ["nbval-ignore-output" if tag == "chaotic" else tag for tag in tags])
        for source, tags in code(sources.read_chapter(name))
    ]
    assert code(reference) == expected, "run `make references`"
    # nbval passes whatever happens in a notebook that was never executed.
    assert all(cell.execution_count for cell in reference.cells)
    sizes = [
        c for c in read(REFERENCES / f"{name}.ipynb").cells if c.source == magnitudes.LAST_CELL
    ]
    compared = json.dumps([cell.outputs for cell in reference.cells[2:] + sizes])
    assert re.search(r"\d\.\d|measured \S*\d", compared), "no number is left for nbval to compare"


@EACH_CHAPTER
def test_published_notebook_is_its_source_executed(name):
    published, source = with_myst(read(BOOK / f"{name}.ipynb")), sources.read_chapter(name)
    assert (code(published), prose(published)) == (code(source), prose(source)), (
        "run `make publish`"
    )
    assert all(cell.execution_count for cell in sources.code_cells(published))
    text = re.sub(r'"image/png": "[^"]*"', "", nbformat.writes(published))
    assert not re.search(r"/(home|Users|tmp|root)/|site-packages", text)


@EACH_CHAPTER
def test_every_parameter_is_documented_and_checked_in_every_profile(name):
    cell = sources.code_cells(sources.read_chapter(name))[0]
    assert cell.metadata.tags == ["parameters"]
    documented = sources.parameter_help(name)
    assert len(documented) == len(cell.source.splitlines())
    # papermill skips a line with a second equals sign.
    assert all(line.count("=") == 1 for line in cell.source.splitlines())
    for profile in ("smoke", "laptop", "edition"):
        assert set(sources.check_parameters(name, {"profile": profile}).parameters) == set(
            documented
        )


@EACH_CHAPTER
def test_a_run_takes_its_inputs_as_arguments(name):
    """Beside them it may name only imports, functions, and constants in capitals."""
    source = (ROOT / "notebooks" / f"{name}.py").read_text(encoding="utf-8")
    module = symtable.symtable(source, name, "exec")
    functions = {table.get_name(): table for table in module.get_children()}
    variables = {s.get_name() for s in module.get_symbols() if s.is_assigned()} - set(functions)
    used = {sweep.function for sweep in read_folder(BOOK / "runs" / name).values()}
    waiting = [functions[function] for function in used & set(functions)]
    while waiting:
        table = waiting.pop()
        named = {symbol.get_name() for symbol in table.get_symbols() if symbol.is_global()} - used
        waiting += table.get_children() + [functions[helper] for helper in named & set(functions)]
        used |= named
    assert [variable for variable in used & variables if not variable.isupper()] == []


@EACH_CHAPTER
def test_nbval_sees_every_verdict(name):
    last = read_reference(name).cells[-1]
    assert (last.source, last.metadata.tags) == ("chapter.verdicts()", ["remove-cell"])
    published = read(BOOK / f"{name}.ipynb")
    printed = "".join(output.text for output in sources.code_cells(published)[-1].outputs)
    assert printed.splitlines() == [f"{r['id']}: {r['verdict']}" for r in claim_records(published)]


@EACH_CHAPTER
def test_nbval_sees_the_size_of_every_sweep_behind_a_cell_that_it_ignores(name):
    cells = read(REFERENCES / f"{name}.ipynb").cells
    ignores = any("nbval-ignore-output" in cell.metadata.get("tags", []) for cell in cells)
    assert ignores == (cells[-1].source == magnitudes.LAST_CELL)
    if ignores:
        compared = set(re.findall(r"^\w+", cells[-1].outputs[0].text, re.MULTILINE))
        assert compared == {sweep.function for sweep in read_folder(BOOK / "runs" / name).values()}


@EACH_CHAPTER
def test_a_rerun_judges_no_paper_and_is_never_called_the_authors(name):
    """The references are reruns. What they leave out is worded by the same code."""
    cells = read_reference(name).cells
    verdicts = {line.split(": ")[1] for o in cells[-1].outputs for line in o.text.splitlines()}
    assert verdicts <= {*IN_A_RERUN, "inconclusive", "not run", TESTED}
    source = sources.read_chapter(name)
    trees = [ast.parse(cell.source) for cell in sources.code_cells(source)]
    texts = [n.value for tree in trees for n in ast.walk(tree) if isinstance(n, ast.Constant)]
    assert [text for text in texts if "authors'" in str(text)] == []
    lasting = [c.source for c in markdown_cells(source) if "edition" not in tags(c)]
    text = " ".join("\n".join(lasting).split("## Where this departs")[0].split())
    assert not re.findall(r"authors' (?:own )?(?:sizes?|recipes?|range|teachers)|in full\b", text)
    assert not re.findall(r"^#+ .*authors'.*", "\n".join(lasting), re.MULTILINE)


def typed_numbers(text, known):
    """The numbers in `text` that could be measurements: all but `known`, and whole ones in formulas."""
    text = re.sub(r"\{[\w:]+\}`[^`]*`|CIFAR-10|Min-L1", "", " ".join(text.split()))
    text = re.sub(r"(?:Eqs?\.|Fig\.|Theorem|[Cc]hapter|Problem|Section) [A-Z.]*[\d.]+", "", text)
    text = re.sub(r"\$[^$]*\$", lambda f: " ".join(re.findall(r"\d+\.\d+", f[0])), text)
    numerals = re.findall(r"\d+(?:,\d{3})*(?:\.\d+)?", text)
    amounts = r"(?:\d|two|three|four|five|six|seven|eight|nine|ten|hundred|thousand)"
    units = (
        r"(?:percentage points|points? (?:ahead|behind|on)|decades|times (?:the|its|lower|higher))"
    )
    sized = re.findall(rf"\w*{amounts} {units}", text)
    return sized + [x for x in numerals if float(x.replace(",", "")) not in known]


@EACH_CHAPTER
def test_no_measurement_is_typed_into_a_conclusion(name):
    """A conclusion may type a parameter, a prediction, a count up to 6, or a level in per cent."""
    parameters = sources.check_parameters(name, {"profile": "edition"}).parameters
    known = {x for value in parameters.values() for x in np.ravel(value).tolist()}
    known |= {record["predicted"] for record in claim_records(read(BOOK / f"{name}.ipynb"))}
    known |= {*range(7), 10, 90}
    conclusions = [c for c in markdown_cells(sources.read_chapter(name)) if "edition" in tags(c)]
    assert [x for cell in conclusions for x in typed_numbers(cell.source, known)] == []


def test_a_typed_measurement_is_found():
    text = "By Eq. 3.4, with 512 points it is 0.84, or $\\beta = 2.73$ in $d = 12$: four times the error."
    assert typed_numbers(text, {512}) == ["four times the", "0.84", "2.73"]


@EACH_CHAPTER
def test_claims_stand_in_visible_cells(name):
    cells = sources.code_cells(sources.read_chapter(name))
    hidden = [
        cell for cell in cells if {"hide-input", "remove-cell", "hide-cell"} & set(tags(cell))
    ]
    assert [cell.source for cell in hidden if "chapter.claims(" in cell.source] == []


def test_published_claims_are_those_of_the_published_notebooks():
    records = [
        r for name in sources.chapter_names() for r in claim_records(read(BOOK / f"{name}.ipynb"))
    ]
    assert json.loads((BOOK / "claims.json").read_text(encoding="utf-8")) == records


def test_book_stays_small():
    assert sum(path.stat().st_size for path in BOOK.rglob("*") if path.is_file()) < 25e6


def nbval_failures(notebook, folder):
    """What nbval says of the cells whose outputs differ. No cell may raise."""
    nbformat.write(notebook, folder / "changed.ipynb")
    command = [sys.executable, "-m", "pytest", "changed.ipynb"]
    command += ["-c", ROOT / "pyproject.toml", "-p", "no:cacheprovider"]
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    assert "Cell execution caused an exception" not in result.stdout
    return result.stdout.split("Cell outputs differ")[1:]


def test_nbval_fails_when_a_result_changes(tmp_path):
    notebook = read(REFERENCES / "02_problem.ipynb")
    (cell,) = [cell for cell in notebook.cells if '"ntk": lf.ntk(x, x)' in cell.source]
    cell.source = cell.source.replace("lf.ntk(x, x)", "1.1 * lf.ntk(x, x)")
    assert nbval_failures(notebook, tmp_path)


@pytest.mark.slow
def test_nbval_fails_when_flatten_does_nothing(tmp_path):
    notebook = read(REFERENCES / "13_collapse.ipynb")
    notebook.cells[0].source += """
import lazyfeat

sound = lazyfeat.fit_feature_classifier
lazyfeat.fit_feature_classifier = lambda *data, flatten=0, **options: sound(*data, **options)
"""
    assert magnitudes.LAST_CELL in nbval_failures(notebook, tmp_path)[-1]
