"""Opening the chapters in JupyterLab."""

import importlib.util
import shutil
import subprocess
import sys
from pathlib import Path

from lazyfeat.files import ROOT, replacing


def copy_chapters(folder: Path) -> None:
    """Give the reader copies of the published notebooks, and of the pages that they link to."""
    for path in [*(ROOT / "book").glob("*.ipynb"), *(ROOT / "book").glob("*.md")]:
        if not (folder / path.name).exists():  # one that is there may hold their work
            with replacing(folder / path.name) as draft:
                shutil.copyfile(path, draft)


def open_lab(folder: Path, options: list[str]) -> int:
    """Run JupyterLab until it is stopped. Returns its exit status."""
    if not importlib.util.find_spec("jupyterlab"):
        raise RuntimeError('JupyterLab is missing. In a checkout: pip install ".[lab]"')
    copy_chapters(folder)
    # In a container everyone is root. The server still listens locally, and asks for its token.
    command = [sys.executable, "-m", "jupyterlab", "--allow-root", *options]
    return subprocess.run(command, cwd=folder, check=False).returncode
