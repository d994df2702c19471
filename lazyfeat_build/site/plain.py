"""Notebooks that read without MyST, as they stand under book/ and as a reader downloads them.

Each Markdown cell keeps its source under `lazyfeat.myst` in its metadata, so nothing is lost.
"""

import ast
import copy
import re
from functools import cache, partial
from typing import Any

from lazyfeat.files import ROOT
from lazyfeat.publishing.page.roles import Rewrite, without_roles
from lazyfeat.publishing.page.showing import METADATA
from lazyfeat.publishing.page.verdicts import tally
from lazyfeat_build.collecting import claim_records, left_in, with_measurements
from lazyfeat_build.site import repository
from lazyfeat_build.site.results import Results

_DIRECTIVE = re.compile(
    r"^(?P<fence>`{3,}|:{3,})\{(?P<name>[\w:-]+)\} *(?P<argument>[^\n]*)\n"
    r"(?P<options>(?::[\w-]+:[^\n]*\n)*)(?P<body>.*?)^(?P=fence) *$",
    re.MULTILINE | re.DOTALL,
)
_TARGET = re.compile(r"^\([\w.:-]+\)= *\n", re.MULTILINE)
_QUOTED = "application/papermill.record/text/plain"
_COLLAPSED = {
    "hide-input": ["source_hidden"],
    "remove-input": ["source_hidden"],
    "hide-output": ["outputs_hidden"],
    "hide-cell": ["source_hidden", "outputs_hidden"],
    "remove-cell": ["source_hidden", "outputs_hidden"],
}


def plain(notebook: Any, results: Results | None = None) -> Any:
    """A copy with results and references filled in, and hidden cells collapsed in JupyterLab.

    With the whole book's `results`, its lists of claims and findings are filled in too.
    """
    notebook = with_myst(notebook)
    rewrites: dict[str, Rewrite] = {
        "doc": _page_link,
        "cite:t": partial(_citations, False),
        "cite:p": partial(_citations, True),
        "cite": partial(_citations, True),
    }
    quoted = _quoted(notebook)
    rewrites["glue:text"] = rewrites["glue"] = lambda _, name: quoted.get(name, "")
    note, records = _install_note(notebook), claim_records(notebook)
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            cell.metadata[METADATA] = left_in(cell) | {"myst": cell.source}
            text = with_measurements(_TARGET.sub("", cell.source), records)
            text = without_directives(text, results or Results())
            cell.source, note = without_roles(text, rewrites) + note, ""
        tags = cell.metadata.get("tags", [])
        if hidden := {key: True for tag in tags for key in _COLLAPSED.get(tag, [])}:
            cell.metadata["jupyter"] = hidden
    return notebook


def with_myst(notebook: Any) -> Any:
    """A copy as it was before `plain`. Any other notebook is copied as it is."""
    notebook = copy.deepcopy(notebook)
    for cell in notebook.cells:
        cell.metadata.pop("jupyter", None)
        if "myst" in left_in(cell):
            cell.source = cell.metadata[METADATA].pop("myst")
            if not cell.metadata[METADATA]:
                del cell.metadata[METADATA]
    return notebook


def _install_note(notebook: Any) -> str:
    url = repository.address()
    install = f'run `%pip install "lazyfeat[book] @ git+{url or "ADDRESS"}"` in a new cell.'
    if not url:
        install += (
            " ADDRESS is the web address of the repository that this notebook came from. On Colab, "
            "it is `https://github.com/OWNER/NAME` if your browser shows `/github/OWNER/NAME/`."
        )
    return (
        f"\n\n> **To run this notebook** where lazyfeat is not installed, first {install} "
        "Then edit the parameters in the first code cell, and run all. The outputs will follow "
        "your values; the text between the cells describes the saved run, at profile "
        f"{left_in(notebook)['profile']}."
    )


def _quoted(notebook: Any) -> dict[str, str]:
    """What `Chapter.quote` offered to the prose."""
    texts = {}
    for output in (output for cell in notebook.cells for output in cell.get("outputs", [])):
        if (text := output.get("data", {}).get(_QUOTED)) is not None:
            text = ast.literal_eval(text) if text.startswith(("'", '"')) else text
            # The page shows it as bare text, and it may hold a user's words.
            inert = re.sub(r"[\\`*_\[\]<>$&{}|~#]", lambda m: f"&#{ord(m[0])};", text)
            texts[output.metadata.scrapbook.name] = " ".join(inert.split())
    return texts


def without_directives(markdown: str, results: Results) -> str:
    def rewritten(directive: re.Match[str]) -> str:
        name, argument = directive["name"], directive["argument"].strip()
        body = without_directives(directive["body"], results).strip()
        if name in ("claims", "findings"):
            return _listing(name, argument.split(), results)
        if name == "slider":
            return "*The site has a slider here. This notebook shows stills of it in a figure.*"
        if name == "math":
            return f"$$\n{body}\n$$"
        if name in ("code", "code-block"):
            return f"```{argument}\n{body}\n```"
        if name in ("div", "container", "edition", "panels"):
            return body
        heading = argument or name.rpartition(":")[2].capitalize()
        if name in ("dropdown", "toggle") or "dropdown" in directive["options"]:
            return f"<details><summary>{heading}</summary>\n\n{body}\n\n</details>"
        return "\n".join(f"> {line}".rstrip() for line in f"**{heading}**\n\n{body}".splitlines())

    return _DIRECTIVE.sub(rewritten, markdown)


def _listing(name: str, words: list[str], results: Results) -> str:
    board = f"[scoreboard]({repository.book_file('scoreboard.md')})"
    if name == "claims" and (records := results.matching(words)):
        return f"*Claims on the {board}: {tally(records)}.*"
    if name == "findings" and results.findings:
        chosen = results.chosen_findings(words)
        items = [f"- **{f['verdict'].capitalize()}.** {f['found'] or f['says']}" for f in chosen]
        return "\n".join(items)
    return f"*These {name} are on the book's {board}.*"


def _page_link(text: str, name: str) -> str:
    source, file, mark = ROOT / "book" / f"{name}.md", f"{name}.md", "# "
    if (chapter := ROOT / "notebooks" / f"{name}.py").is_file():
        source, file, mark = chapter, f"{name}.ipynb", "# # "
    content = source.read_text(encoding="utf-8") if source.is_file() else ""
    heading = re.search(f"^{mark}(.+)", content, re.MULTILINE)
    title = heading[1] if heading else name
    return f"[{text or title}]({repository.book_file(file)})"


def _citations(in_brackets: bool, _: str, keys: str) -> str:
    texts = []
    for key in map(str.strip, keys.split(",")):
        if key not in _bibliography():
            texts.append(key)
            continue
        entry = _bibliography()[key]
        names = [_from_latex(" ".join(person.last_names)) for person in entry.persons["author"]]
        authors = " and ".join(names) if len(names) < 3 else f"{names[0]} et al."
        fields = entry.fields
        url = None
        if "doi" in fields:
            url = f"https://doi.org/{fields['doi']}"
        elif "eprint" in fields:
            url = f"https://arxiv.org/abs/{fields['eprint']}"
        # Without a link, the reader needs the title to find the work.
        year = fields["year"] + ("" if url else f", *{_from_latex(fields['title'])}*")
        text = f"{authors}, {year}" if in_brackets else f"{authors} ({year})"
        texts.append(f"[{text}]({url})" if url else text)
    return f"({'; '.join(texts)})" if in_brackets else ", ".join(texts)


@cache
def _bibliography() -> Any:
    from pybtex.database import parse_file

    return parse_file(ROOT / "book" / "references.bib").entries


def _from_latex(text: str) -> str:
    from pybtex.richtext import Text

    return str(Text.from_latex(text).render_as("text"))
