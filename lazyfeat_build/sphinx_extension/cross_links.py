"""Automatic links: from "Eq. 3.4" to the equation, and from a term to the glossary."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from docutils import nodes
from sphinx import addnodes

from lazyfeat.publishing.page.verdicts import anchor
from lazyfeat.publishing.page.wording import without_tex
from lazyfeat_build.site.results import EQUATION_TAG

_NUMBER = r"(?:[A-Z]|\d+)\.\d+[a-z]?\b"
_MENTION = re.compile(rf"\b(?:Eqs?\.|Equations?)\s{_NUMBER}(?:(?:,|,?\sand|\sor|\sto)\s{_NUMBER})*")
_NO_LINKS_INSIDE = (
    nodes.reference,
    nodes.title,
    nodes.term,
    nodes.literal,
    nodes.FixedTextElement,
    nodes.math,
    nodes.raw,
    nodes.citation,
    addnodes.desc_signature,
    addnodes.download_reference,
)


@dataclass(frozen=True)
class Term:
    page: str
    anchor: str
    definition: str


@dataclass
class Targets:
    """For each equation number, its anchor on each page that shows it; and the glossary."""

    equations: dict[str, dict[str, str]] = field(default_factory=dict)
    terms: dict[str, Term] = field(default_factory=dict)


def targets(app: Any) -> Targets:
    found: Targets = vars(app).setdefault("lazyfeat_targets", Targets())
    return found


def _keep_whole(block: Any) -> None:
    """Sphinx puts a formula of several lines into `split`, where a tag is an error."""
    text = block.astext()
    if EQUATION_TAG.search(text) and r"\\" in text and not block.get("nowrap"):
        block["nowrap"] = True
        block[:] = [nodes.Text(rf"\[{text}\]")]


def _collect(app: Any, tree: Any) -> None:
    found, page = targets(app), app.env.docname
    numbered = set()
    for block in tree.findall(nodes.math_block):
        _keep_whole(block)
        for number in EQUATION_TAG.findall(block.astext()):
            if number not in numbered:
                numbered.add(number)
                block["ids"].append(anchor("eq", number))
            # Eq. 3.4 is also where 3.4a is.
            for name in {number, re.sub(r"(?<=\d)[a-z]$", "", number)}:
                found.equations.setdefault(name, {}).setdefault(page, anchor("eq", number))
    for glossary in tree.findall(addnodes.glossary):
        for item in glossary.findall(nodes.definition_list_item):
            names = [child for child in item if isinstance(child, nodes.term)]
            term = Term(page, names[0]["ids"][0], readable(item[-1]))
            found.terms |= {name.astext(): term for name in names}


def readable(node: Any) -> str:
    """A node's text, with its formulas as near to plain text as they go."""
    texts = (
        without_tex(f"${text}$") if isinstance(text.parent, nodes.math) else str(text.astext())
        for text in node.findall(nodes.Text)
        if not isinstance(text.parent, nodes.raw)
    )
    return " ".join("".join(texts).split())


def _link(app: Any, tree: Any, page: str) -> None:
    found = targets(app)

    def link(target: str, name: str, **attributes: Any) -> Any:
        url = "" if target == page else app.builder.get_relative_uri(page, target)
        return nodes.reference("", "", refuri=f"{url}#{name}", internal=True, **attributes)

    def equations(text: str) -> Iterator[tuple[int, int, Any]]:
        for mention in _MENTION.finditer(text):
            for index, number in enumerate(re.compile(_NUMBER).finditer(text, *mention.span())):
                if pages := found.equations.get(number[0]):
                    target = page if page in pages else min(pages)
                    start = number.start() if index else mention.start()
                    yield start, number.end(), link(target, pages[target], classes=["equation"])

    _join_lines(tree)
    for text in _linkable(tree, nodes.Text):
        _split(text, equations(str(text)))

    # Only a term's first use in each section is a link, or the page would be all links.
    linked: set[tuple[int, Term]] = set()
    by_name = {name.lower(): term for name, term in found.terms.items() if term.page != page}
    words = "|".join(re.escape(n).replace(r"\ ", r"\s") for n in sorted(by_name, key=len)[::-1])
    pattern = re.compile(rf"(?<![\w-])({words})s?(?![\w-])", re.IGNORECASE)

    def first_use(node: Any, name: str) -> Any:
        term = by_name.get(" ".join(name.lower().split()))
        section = next((id(a) for a in _ancestors(node) if isinstance(a, nodes.section)), 0)
        if not term or (section, term) in linked:
            return None
        linked.add((section, term))
        return link(term.page, term.anchor, classes=["term"], reftitle=term.definition)

    for node in _linkable(tree, (nodes.Text, nodes.math)) if by_name else []:
        if isinstance(node, nodes.Text):
            uses = [(*m.span(), first_use(node, m[1])) for m in pattern.finditer(str(node))]
            _split(node, (use for use in uses if use[2] is not None))
        elif (reference := first_use(node, node.astext())) is not None:
            node.replace_self(reference)
            reference.append(node)


def _join_lines(tree: Any) -> None:
    """Each line of the source is a node of its own, and "Eq." may end one."""
    for element in list(tree.findall(nodes.TextElement)):
        for index in range(len(element) - 1, 0, -1):
            pair = element[index - 1 : index + 1]
            if all(isinstance(node, nodes.Text) for node in pair):
                element[index - 1 : index + 1] = [nodes.Text("".join(pair))]


def _linkable(tree: Any, kind: Any) -> list[Any]:
    return [
        node
        for node in tree.findall(lambda node: isinstance(node, kind))
        if isinstance(node.parent, nodes.TextElement)
        and not any(isinstance(ancestor, _NO_LINKS_INSIDE) for ancestor in _ancestors(node))
        and not _in_raw_link(node)
    ]


def _in_raw_link(node: Any) -> bool:
    inside = False
    for sibling in node.parent.children:
        if sibling is node:
            break
        if isinstance(sibling, nodes.raw) and sibling.astext().startswith(("<a ", "</a>")):
            inside = sibling.astext().startswith("<a ")
    return inside


def _ancestors(node: Any) -> Iterator[Any]:
    while (node := node.parent) is not None:
        yield node


def _split(node: Any, links: Iterator[tuple[int, int, Any]]) -> None:
    """Move each span of a text node into its link."""
    text, pieces, done = str(node), [], 0
    for start, end, link in links:
        link.append(nodes.Text(text[start:end]))
        pieces += [nodes.Text(text[done:start]), link]
        done = end
    if pieces:
        index = next(i for i, child in enumerate(node.parent.children) if child is node)
        node.parent[index : index + 1] = [*pieces, nodes.Text(text[done:])]


def register(app: Any) -> None:
    app.connect("doctree-read", _collect)
    app.connect("doctree-resolved", _link)
