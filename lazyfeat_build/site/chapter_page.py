"""Arranging an executed notebook as its page: main figure first, parameters folded, anchors."""

import base64
import itertools
import re
from pathlib import Path
from typing import Any

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell, new_output

from lazyfeat.publishing.page.palette import LABELS
from lazyfeat.publishing.page.verdicts import MEANINGS, anchor, as_markdown, badge
from lazyfeat.publishing.page.wording import SMOKE_WARNING
from lazyfeat_build.collecting import Figure, claim_records, figures, left_in, with_measurements
from lazyfeat_build.site.colophon import colophon
from lazyfeat_build.site.plain import plain, with_myst
from lazyfeat_build.site.reading import count_words, minutes, shown_text
from lazyfeat_build.site.results import Results

DOWNLOADS = "downloads"

_MARKDOWN = "text/markdown"
_PANELS_IN_A_ROW = 2
_KEY_TO_REGIMES = (
    "*Feature* (blue) is a network that learns features. *Lazy* (orange) is the kernel machine, "
    "called the NTK, that the network becomes if its neurons hardly move."
)


def as_page(notebook: Any, name: str, folder: Path, results: Results | None = None) -> Any:
    """A copy of the notebook to render in `folder`. Writes the files that it links to."""
    (folder / DOWNLOADS).mkdir(exist_ok=True)
    download = f"{DOWNLOADS}/{name}.ipynb"
    nbformat.write(plain(notebook, results), folder / download)
    page = with_myst(notebook)
    _rewrite_outputs(page)
    shown = list(figures(page))
    marked = [f for f in shown if any(left_in(panel).get("main") for panel in f.panels)]
    main = (marked or shown)[:1]
    for figure in main:
        _explain_regimes(figure)
    for figure in shown:
        _link_files(figure, name, folder)
    opening = [_as_opening(figure) for figure in main]
    for figure in shown:
        _add_anchor(page, figure)
    _fold_apparatus(page)
    start = _end_of_opening(page)
    page.cells[start:start] = opening
    _say_how_to_rerun(page, name)
    notes = [
        f'<p class="reading-time">{minutes(count_words(shown_text(page)))} minutes to read</p>'
    ]
    if notice := _notice(left_in(page)):
        notes.append(f":::{{warning}}\n{notice}\n:::")
    heading, _, rest = page.cells[0].source.partition("\n")
    page.cells[0].source = "\n\n".join([heading, *notes, rest])
    page.cells.append(new_markdown_cell(colophon(page, download)))
    return page


def add_signpost(page: Any, until: str, following: str) -> None:
    """Before the heading `until`, where the hour's path leaves for the page `following`."""
    signpost = (
        f":::{{div}} signpost\nReading the book in an hour? Go on to {{doc}}`{following}`.\n:::"
    )
    heading = re.compile(rf"^(?=## {re.escape(until)}$)", re.MULTILINE)
    for cell in page.cells:
        if cell.cell_type == "markdown":
            cell.source = heading.sub(f"{signpost}\n\n", cell.source)


def _say_how_to_rerun(page: Any, name: str) -> None:
    note = (
        f"To rerun the chapter with a parameter changed, use `lazyfeat run {name} -p NAME VALUE`. "
        "Or open it with `make lab`, edit its first code cell, and run all the cells."
    )
    for cell in page.cells:
        if cell.cell_type == "markdown":
            cell.source = re.sub(
                r"^## Problems?$",
                rf"\g<0>\n\n:::{{div}} how-to\n{note}\n:::",
                cell.source,
                flags=re.M,
            )


def _notice(run: dict[str, Any]) -> str:
    return SMOKE_WARNING if run["profile"] == "smoke" else run.get("notice", "")


def _rewrite_outputs(page: Any) -> None:
    """Claims are laid out again, now with the reasons that findings.yml gives for them."""
    every = claim_records(page)
    records, key = iter(every), _verdict_key({record["verdict"] for record in every})
    for cell in page.cells:
        if cell.cell_type == "markdown":
            cell.source = with_measurements(cell.source, every)
        for output in list(cell.get("outputs", [])):
            left = left_in(output)
            if "frames" in left or "notice" in left or left.get("claims") == []:
                cell.outputs.remove(output)
            elif "claims" in left:
                listing = as_markdown([next(records) for _ in left["claims"]], with_grounds=True)
                output.data[_MARKDOWN], key = f"{listing}\n{key}", ""
            elif "myst" in left:
                output.data[_MARKDOWN] = left["myst"]


def _verdict_key(verdicts: set[str]) -> str:
    """A folded note on what the page's badges mean."""
    lines = "".join(f"<p>{badge(v)} {MEANINGS[v]}</p>" for v in MEANINGS if v in verdicts)
    return (
        f'<details class="verdict-key"><summary>What the verdicts mean</summary>{lines}</details>'
    )


def _link_files(figure: Figure, chapter: str, folder: Path) -> None:
    left = left_in(figure.caption)
    files = {"pdf": base64.b64decode(left.get("pdf", "")), "csv": left.get("csv", "").encode()}
    links = []
    for ending, content in files.items():
        if content:
            file = f"{DOWNLOADS}/{anchor(chapter, figure.name)}.{ending}"
            (folder / file).write_bytes(content)
            links.append(f"{{download}}`{ending.upper()} <{file}>`")
    figure.caption.data[_MARKDOWN] = _caption_with(
        figure, f'<span class="downloads">{" · ".join(links)}</span>'
    )


def _caption_with(figure: Figure, ending: str) -> str:
    text = figure.caption.data[_MARKDOWN].removesuffix("</div>").rstrip()
    return f"{text} {ending}\n\n</div>"


def _add_anchor(page: Any, figure: Figure) -> None:
    mark = _markdown(f'<div class="figure-anchor" id="{anchor("figure", figure.name)}"></div>')
    for cell in page.cells:
        for index, output in enumerate(cell.get("outputs", [])):
            if output is figure.panels[0]:
                cell.outputs.insert(index, mark)
                return


def _explain_regimes(figure: Figure) -> None:
    """A figure that opens its chapter has to be understood with nothing read before it."""
    if LABELS["ntk"] in left_in(figure.caption).get("csv", ""):
        figure.caption.data[_MARKDOWN] = _caption_with(figure, _KEY_TO_REGIMES)


def _as_opening(figure: Figure) -> Any:
    """Its panels that are marked as main, or else its first ones."""
    count = len(figure.panels)
    chosen = [i for i in range(count) if left_in(figure.panels[i]).get("main")]
    chosen = chosen or list(range(min(count, _PANELS_IN_A_ROW)))
    link = f'<a href="#{anchor("figure", figure.name)}">'
    ending = f"{link}Go to the experiment</a>"
    if len(chosen) < count:
        numbers = " and ".join(str(index + 1) for index in chosen)
        noun = "Panels" if len(chosen) > 1 else "Panel"
        ending = f"{noun} {numbers} of {count}: {link}see them all</a>"
    outputs = [
        *(figure.panels[index] for index in chosen),
        _markdown(_caption_with(figure, f'<span class="downloads">·</span> {ending}')),
    ]
    tags = ["remove-input", "main-figure"]
    return new_code_cell(
        "# A cell with no source is dropped.", outputs=outputs, metadata={"tags": tags}
    )


def _end_of_opening(page: Any) -> int:
    """The index of the first cell of code, or of the first section. Splits a cell to get there."""
    for index, cell in enumerate(page.cells):
        if cell.cell_type != "markdown" or cell.source.startswith("## "):
            return index
        opening, heading, rest = cell.source.partition("\n## ")
        if heading:
            cell.source = opening
            page.cells.insert(index + 1, new_markdown_cell(f"## {rest}"))
            return index + 1
    return len(page.cells)


def _fold_apparatus(page: Any) -> None:
    code = [cell for cell in page.cells if cell.cell_type == "code"]
    for cell, following in itertools.pairwise(code):
        if "parameters" in _tags(cell):
            _fold(cell, f"the parameters (profile {left_in(page)['profile']})")
            if "hide-input" in _tags(following):
                _fold(following, "the set-up")
    for cell in page.cells:
        if "hide-cell" in _tags(cell) and cell.cell_type == "code":
            _prompt(cell, "the solution")
        elif "hide-cell" in _tags(cell):
            summary = "<summary>Show the answer</summary>"
            cell.source = f'<details class="answer">{summary}\n\n{cell.source}\n\n</details>'
            cell.metadata["tags"] = []


def _fold(cell: Any, what: str) -> None:
    cell.metadata["tags"] = sorted({*_tags(cell), "hide-input"})
    _prompt(cell, what)


def _prompt(cell: Any, what: str) -> None:
    cell.metadata["mystnb"] = {
        "code_prompt_show": f"Show {what}",
        "code_prompt_hide": f"Hide {what}",
    }


def _tags(cell: Any) -> list[str]:
    return list(cell.metadata.get("tags", []))


def _markdown(text: str) -> Any:
    return new_output("display_data", data={_MARKDOWN: text})
