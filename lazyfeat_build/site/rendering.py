"""Rendering executed notebooks as HTML with Jupyter Book."""

import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import nbformat
import yaml

from lazyfeat.files import ROOT
from lazyfeat_build.collecting import frames_by_name
from lazyfeat_build.errors import BuildError
from lazyfeat_build.outputs import read_files
from lazyfeat_build.site import repository
from lazyfeat_build.site.chapter_page import as_page
from lazyfeat_build.site.results import Results

_ASSETS = ("_static/", "_images/", "_sphinx_design_static/", "_downloads/")
# A lone page has nowhere to go, and shows the warnings that a user's values caused.
_ALONE = {
    "html_sidebars": {"**": []},
    "html_use_index": False,
    "nb_output_stderr": "show",
    "html_theme_options": {
        "use_download_button": False,
        "article_header_start": [],
        "navbar_persistent": [],
        "article_header_end": [],
    },
}


def configuration(**changes: Any) -> dict[str, Any]:
    """_config.yml, with `changes` to Sphinx's own settings."""
    config = yaml.safe_load((ROOT / "_config.yml").read_text(encoding="utf-8"))
    sphinx = config["sphinx"]["config"]
    sphinx |= changes
    if url := repository.address():
        own = sphinx.get("html_theme_options", {})
        sphinx["html_theme_options"] = repository.theme_options(url) | own
    return dict(config)


def render_site(
    source: Path, config: dict[str, Any], contents: dict[str, Any], strict: bool = True
) -> Path:
    """Render the pages under `source` that `contents` lists. Returns the site's folder."""
    for name, data in (("_config.yml", config), ("_toc.yml", contents)):
        (source / name).write_text(yaml.safe_dump(data), encoding="utf-8")
    command = [sys.executable, "-c", "from jupyter_book.cli.main import main; main()"]
    command += ["build", str(source), "--all", "--quiet"]
    if strict:
        command += ["-W", "--keep-going"]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    site = source / "_build" / "html"
    if result.returncode or not (site / "index.html").is_file():
        raise BuildError(f"Jupyter Book failed:\n{result.stderr.replace(f'{source}/', '')}")
    # MathJax ships 20 MB of other builds of itself.
    for bundle in (site / "_static" / "mathjax").glob("*.js"):
        if bundle.name != "tex-chtml.js":
            bundle.unlink()
    return site


def render_page(
    notebook: Any, name: str, page: str, assets: str, results: Results | None = None
) -> dict[str, bytes]:
    """One chapter as the file `page`, and what it loads as files in the folder `assets`.

    With the whole book's `results`, it also shows what it quotes from other chapters.
    """
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder)
        shutil.copytree(ROOT / "book" / "_static", source / "book" / "_static")
        shutil.copy(ROOT / "book" / "references.bib", source / "book")
        references = nbformat.v4.new_markdown_cell("## References\n\n```{bibliography}\n```")
        alone = as_page(notebook, name, source)
        if any("{cite" in cell.source for cell in alone.cells):
            alone.cells.insert(-1, references)
        nbformat.write(alone, source / "index.ipynb")
        (results or Results(frames=frames_by_name(notebook))).save(source)
        # Links to other chapters cannot resolve, and fall back to their text.
        contents = {"format": "jb-book", "root": "index"}
        site = read_files(render_site(source, configuration(**_ALONE), contents, strict=False))
    files = {f"{assets}/{file}": site[file] for file in site if file.startswith(_ASSETS)}
    links = rf"""(?<=["'])(?={"|".join(_ASSETS)})"""
    return files | {page: re.sub(links, f"{assets}/", site["index.html"].decode()).encode()}
