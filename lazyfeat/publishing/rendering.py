"""Rendering executed notebooks as HTML with Jupyter Book."""

import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import nbformat

from lazyfeat.files import write_text
from lazyfeat.publishing.colophon import with_colophon
from lazyfeat.publishing.execution import BuildError
from lazyfeat.publishing.sources import ROOT


def render_site(source: Path, strict: bool = True) -> Path:
    """Render the folder that holds _config.yml, _toc.yml and book/. Returns the site's folder."""
    command = [sys.executable, "-c", "from jupyter_book.cli.main import main; main()"]
    command += ["build", str(source), "--all", "--quiet", *(["-W", "--keep-going"] * strict)]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    site = source / "_build" / "html"
    if result.returncode or not (site / "index.html").is_file():
        raise BuildError(f"Jupyter Book failed:\n{result.stderr.replace(f'{source}/', '')}")
    # MathJax ships 20 MB of other builds of itself.
    for bundle in (site / "_static" / "mathjax").glob("*.js"):
        if bundle.name != "tex-chtml.js":
            bundle.unlink()
    return site


def render_page(notebook: Any, name: str, page: Path) -> None:
    """Write one chapter as the web page `page`, with what it loads in a folder beside it."""
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder)
        shutil.copytree(ROOT / "book" / "_static", source / "book" / "_static")
        shutil.copy(ROOT / "book" / "references.bib", source / "book")
        config = (ROOT / "_config.yml").read_text(encoding="utf-8")
        (source / "_config.yml").write_text(config + _SINGLE_PAGE, encoding="utf-8")
        (source / "_toc.yml").write_text("format: jb-book\nroot: index\n")
        references = nbformat.v4.new_markdown_cell("## References\n\n```{bibliography}\n```")
        alone = with_colophon(notebook, name, source)
        if any("{cite" in cell.source for cell in alone.cells):
            alone.cells.insert(-1, references)
        nbformat.write(alone, source / "index.ipynb")
        # Links to other chapters cannot resolve, and fall back to their text.
        site = render_site(source, strict=False)
        assets = page.with_name(re.sub(r"[^\w.-]", "_", page.stem) + "_files")
        for part in ("_static", "_images", "_sphinx_design_static", "_downloads"):
            if (site / part).is_dir():
                shutil.copytree(site / part, assets / part, dirs_exist_ok=True)
        html = (site / "index.html").read_text(encoding="utf-8")
    pattern = r"""(?<=["'])(?=_(static|images|sphinx_design_static|downloads)/)"""
    write_text(page, re.sub(pattern, f"{assets.name}/", html))


# Continues the `sphinx: config:` block that ends _config.yml: a lone page has nowhere to go.
_SINGLE_PAGE = """\
    html_sidebars: {"**": []}
    html_copy_source: false
    html_use_index: false
    nb_output_stderr: show
    html_theme_options:
      use_download_button: false
      article_header_start: []
      navbar_persistent: []
      article_header_end: []
"""
