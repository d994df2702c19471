"""The index that book/_static/searchtools.js searches: the text of every section.

Sphinx's own index holds whole pages, and drops the numbers of "Fig. 6" and "Eq. 3.4".
"""

import json
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx import addnodes

from lazyfeat_build.site.results import EQUATION_TAG, numbered
from lazyfeat_build.sphinx_extension.cross_links import readable, targets

# These pages repeat what the chapters say, or only point there.
_WEIGHTS = {"index": 0.5, "scoreboard": 0.25, "functions": 0.5, "bibliography": 0.4, "errata": 0.7}
_REPEATS = {"tag_main-figure", "colophon", "toctree-wrapper"}


def _index_page(app: Any, tree: Any, page: str) -> None:
    name, url = Path(page).name, app.builder.get_target_uri(page)
    heading = numbered(name, readable(app.env.titles[page]))
    entries = vars(app).setdefault("lazyfeat_search", {})[page] = []
    for part in tree.findall(_is_entry):
        if isinstance(part, nodes.section):
            title, ids = readable(part[0]), part["ids"]
        elif isinstance(part, addnodes.desc):
            title, ids = part[0].get("fullname", ""), part[0]["ids"]
        else:
            names = [readable(child) for child in part if isinstance(child, nodes.term)]
            title, ids = ", ".join(names), part[0]["ids"]
        blocks = list(_blocks(part))
        formulas = " ".join(b.astext() for b in blocks if isinstance(b, nodes.math_block))
        entries.append(
            {
                "url": url + (f"#{ids[0]}" if ids else ""),
                "page": heading,
                "title": title,
                "text": " ".join(readable(b) for b in blocks if isinstance(b, nodes.paragraph)),
                "shows": " ".join(f"Eq. {tag}" for tag in EQUATION_TAG.findall(formulas)),
                "weight": _WEIGHTS.get(name, 1),
            }
        )


def _is_entry(node: Any) -> bool:
    """A section, a function's entry or a glossary's."""
    if isinstance(node, nodes.definition_list_item):
        return isinstance(node.parent.parent, addnodes.glossary)
    return isinstance(node, nodes.section | addnodes.desc)


def _blocks(node: Any) -> Iterator[Any]:
    """Its paragraphs and formulas, without those of the entries inside it."""
    for child in node.children:
        if isinstance(child, nodes.paragraph | nodes.math_block):
            yield child
        elif isinstance(child, nodes.Element) and not (
            _is_entry(child) or _REPEATS & set(child["classes"])
        ):
            yield from _blocks(child)


def _write(app: Any, error: Exception | None) -> None:
    if error:
        return
    synonyms = defaultdict(list)
    for name, term in targets(app).terms.items():
        synonyms[term].append(name)
    pages = vars(app).get("lazyfeat_search", {})
    index = {
        "entries": [entry for page in sorted(pages) for entry in pages[page]],
        "synonyms": [names for names in synonyms.values() if len(names) > 1],
    }
    # A script, since a page on disk may not fetch a file of data.
    Path(app.outdir, "searchindex.js").write_text(f"Search.setIndex({json.dumps(index)});\n")


def register(app: Any) -> None:
    app.connect("doctree-resolved", _index_page)
    app.connect("build-finished", _write)
