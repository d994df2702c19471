"""Downloaded notebooks, run as their own note says, among the libraries that Colab has."""

import json
import re
import shutil
import subprocess
import venv
from pathlib import Path

import pytest
import tiny_book
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell

from lazyfeat.files import ROOT
from lazyfeat_build import sources
from lazyfeat_build.collecting import claim_records, figures
from lazyfeat_build.site.plain import plain

pytestmark = pytest.mark.slow

PINS = Path(__file__).parent / "data" / "colab-pins.txt"
ADDRESS = "https://github.com/owner/book"
# Colab's kernel has these loaded, or pins them exactly, so an install must leave them alone.
UNTOUCHABLE = ("ipykernel", "ipython", "numpy", "pandas", "requests")
INSTALL_TORCH = """
import install
install.install_cpu_build(install.CPU_INDEX)
install.pip("--constraint", install.LOCK, "torch")
"""


@pytest.fixture(scope="module")
def colab(tmp_path_factory):
    """A folder with an environment like Colab's, its kernel, and a repository to install from."""
    folder = tmp_path_factory.mktemp("colab")
    venv.create(folder / "env", with_pip=True)
    python = folder / "env" / "bin" / "python"
    subprocess.run([python, "-c", INSTALL_TORCH], cwd=ROOT / "tools", check=True)
    subprocess.run([python, "-m", "pip", "install", "-q", "--no-compile", "-r", PINS], check=True)
    argv = [str(python), "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    (folder / "kernels" / "colab").mkdir(parents=True)
    (folder / "kernels" / "colab" / "kernel.json").write_text(json.dumps({"argv": argv}))
    for name in tiny_book.git(ROOT, "ls-files").splitlines():
        (folder / "repository" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, folder / "repository" / name)
    tiny_book.git(folder / "repository", "init")
    tiny_book.commit(folder / "repository")
    return folder


@pytest.mark.parametrize(
    ("name", "profile"),
    [("04_learning_curves", "edition"), ("10_your_data", "smoke"), ("01_introduction", "smoke")],
)
def test_a_download_installs_the_package_and_runs(colab, name, profile, tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    monkeypatch.setenv("JUPYTER_PATH", str(colab))
    monkeypatch.setenv("LAZYFEAT_REPOSITORY", ADDRESS)
    # git fetches the address from the local repository.
    monkeypatch.setenv("GIT_CONFIG_COUNT", "1")
    monkeypatch.setenv("GIT_CONFIG_KEY_0", f"url.{(colab / 'repository').as_uri()}.insteadOf")
    monkeypatch.setenv("GIT_CONFIG_VALUE_0", ADDRESS)
    published = sources.read_executed(name)
    notebook = plain(published)
    parameters = sources.code_cells(notebook)[0]
    parameters.source = parameters.source.replace('profile = "edition"', f'profile = "{profile}"')
    (install,) = re.findall(r"`(%pip .+?)`", notebook.cells[0].source)
    notebook.cells.insert(0, new_code_cell(install))

    place = {"metadata": {"path": tmp_path}}
    NotebookClient(notebook, kernel_name="colab", resources=place).execute()

    outputs = [output for cell in sources.code_cells(notebook)[1:] for output in cell.outputs]
    assert [output.text for output in outputs if output.get("name") == "stderr"] == []
    assert [figure.name for figure in figures(notebook)] == [f.name for f in figures(published)]
    assert all(figure.panels[0].metadata["image/png"]["alt"] for figure in figures(notebook))
    if profile == "edition":
        verdicts = [[r["verdict"] for r in claim_records(n)] for n in (notebook, published)]
        assert verdicts[0] == verdicts[1] != []
    freeze = [colab / "env" / "bin" / "python", "-m", "pip", "freeze"]
    installed = subprocess.check_output(freeze, text=True).splitlines()
    pinned = [pin for pin in PINS.read_text().splitlines() if pin.split("==")[0] in UNTOUCHABLE]
    assert len(pinned) == len(UNTOUCHABLE) and set(pinned) <= set(installed)
