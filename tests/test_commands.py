import re
import subprocess
import sys

import nbformat
import pandas as pd
import pytest
from typer.testing import CliRunner

from lazyfeat.files import ROOT
from lazyfeat.publishing.page import Chapter, Integer, image_rules
from lazyfeat_build import sources
from lazyfeat_build.cli import app
from lazyfeat_build.collecting import claim_records

CURVES = "04_learning_curves"


def lazyfeat(*words):
    return CliRunner().invoke(app, [str(word) for word in words])


@pytest.mark.parametrize(
    ("name", "typed", "value"),
    [
        *(("dims", typed, [2, 3]) for typed in ("[2,3]", "2, 3", "3 2", "(2, 3,)", [3, 2, 3.0])),
        ("dims", 4, [4]),
        ("tol", "1e-6", 1e-6),
        ("tol", "None", None),
        ("n_test", "1e3", 1000),
        ("profile", "Smoke", "smoke"),
    ],
)
def test_values_as_people_type_them(name, typed, value):
    assert sources.check_parameters(CURVES, {name: typed}).parameters[name] == value


def test_a_notebook_need_not_have_every_parameter_of_the_shared_rules():
    namespace = {"profile": "smoke", "width": 300}
    assert Chapter("mine", namespace, **image_rules()).rules.keys() == {"width"}
    with pytest.raises(ValueError, match="the parameters cell must set depth"):
        Chapter("mine", namespace, depth=Integer())


def test_a_passed_value_beats_the_profile():
    values = sources.check_parameters(CURVES, {"profile": "smoke", "seeds": 10}).parameters
    assert (values["seeds"], values["sizes"]) == (10, [8, 16, 32])


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([CURVES, "-p", "seed", "3"], "unknown parameter 'seed'. Did you mean 'seeds'?"),
        ([CURVES, "-p", "dims", "1"], "dims must be"),
        ([CURVES, "-p", "sizes", "[8,", "0]"], "sizes must be"),
        ([CURVES, "-p", "seeds", "-1"], "seeds must be"),
        ([CURVES, "-p", "seeds", "2.5"], "seeds must be"),
        ([CURVES, "-p", "sizes", "1,024"], "sizes must be"),
        ([CURVES, "-p", "tol", "nan"], "tol must be"),
        ([CURVES, "-p", "sizes", "1e6"], "sizes = [1000000]"),
        ([CURVES, "-p", "seeds"], "-p needs a name and a value"),
        ([CURVES, "--seeds", "3"], "unexpected '--seeds'"),
        ([CURVES, "--profile", "fast"], "profile must be"),
        (["04_learning_curve"], "Did you mean '04_learning_curves'?"),
        ([CURVES, "--device", "cuda:99"], "cuda:99 is not available"),
    ],
)
def test_bad_requests_are_refused_by_name(words, message, tmp_path, monkeypatch):
    monkeypatch.setenv("LAZYFEAT_DEVICE", "cpu")
    result = lazyfeat("run", "--out", tmp_path / "out.ipynb", *words)
    assert result.exit_code == 2
    assert message in result.output
    assert not list(tmp_path.iterdir())


def test_run_lists_chapters_and_parameters():
    listing = lazyfeat("run").output
    assert all(name in listing for name in sources.chapter_names())
    assert "dims = [2, 3, 5]" in listing


def test_rerun_at_other_values(tmp_path):
    out = tmp_path / "my results" / "d 4.ipynb"
    values = ["-p", "dims", "4", "-p", "seeds", "1", "-p", "first_seed", "5"]
    result = lazyfeat("run", "4", "--profile", "smoke", *values, "--out", out)
    assert result.exit_code == 0, result.output
    claims = {claim["id"]: claim for claim in claim_records(nbformat.read(out, as_version=4))}
    assert claims["constant-feature-d4"]["predicted"] == 2
    assert claims["constant-feature-d4"]["verdict"] == "inconclusive"
    assert "constant-feature-d5" not in claims
    page = out.with_suffix(".html").read_text(encoding="utf-8")
    runs = pd.read_csv(out.with_name("d 4-runs.csv")).query("sweep == 'learn_constant'")
    assert set(zip(runs.d, runs.seed, strict=True)) == {(4, 5)}
    cells = nbformat.read(out, as_version=4).cells
    tags = [tag for cell in cells for tag in cell.metadata.get("tags", [])]
    assert tags.count("parameters") == 1 and not {"edition", "injected-parameters"} & set(tags)
    assert "dims = [4]" in next(cell.source for cell in cells if cell.cell_type == "code")
    assets = re.findall(r'(?:src|href)="([^"#?:]+\.(?:png|js|css))[?"]', page)
    assert len(assets) > 10
    assert all((out.parent / asset).is_file() for asset in assets)


def test_plain_papermill_refuses_a_misspelt_name(tmp_path):
    command = [sys.executable, "-m", "papermill", ROOT / "book" / f"{CURVES}.ipynb"]
    command += [tmp_path / "out.ipynb", "-p", "dims", "[2,3]", "-p", "seed", "1"]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode
    assert "unknown parameter 'seed'" in result.stderr
