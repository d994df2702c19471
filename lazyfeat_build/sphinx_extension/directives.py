"""Directives and roles that put the chapters' results on other pages.

`register` has their names. A missing claim or panel fails only a build of the edition.
"""

from functools import cache
from html import escape
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx.util.docutils import ReferenceRole, SphinxDirective, SphinxRole

from lazyfeat.publishing.page.verdicts import as_markdown
from lazyfeat.publishing.page.wording import SMOKE_WARNING
from lazyfeat_build.site import repository, rows
from lazyfeat_build.site.reading import WORDS_A_MINUTE, minutes
from lazyfeat_build.site.results import Results

_PANEL_WIDTH = 350


@cache
def _results(folder: Path) -> Results:
    return Results.load(folder)


class _FromResults(SphinxDirective):
    optional_arguments = 1
    final_argument_whitespace = True

    def markdown(self, results: Results, words: list[str]) -> str:
        raise NotImplementedError

    def run(self) -> list[Any]:
        words = " ".join(self.arguments).split()
        return self.parse_text_to_nodes(self.markdown(_results(Path(self.env.srcdir)), words))

    def captioned(self, html: str) -> str:
        return f'{html}\n\n<div class="caption">\n\n' + "\n".join(self.content) + "\n\n</div>"


class Claims(_FromResults):
    """The claims whose ids start with one of the given words."""

    def markdown(self, results: Results, words: list[str]) -> str:
        if records := results.matching(words):
            return as_markdown(records, with_grounds=False, linked=True)
        if results.published:
            raise self.error(f"no claim's id starts with any of {words}")
        return "*This run has no verdict on these claims.*"


class Findings(_FromResults):
    """The findings with the given ids, or else the headlines."""

    def markdown(self, results: Results, words: list[str]) -> str:
        if not results.findings:
            return (
                "*The findings draw on every chapter, so only a build of the whole book has them.*"
            )
        if unknown := set(words) - {finding["id"] for finding in results.findings}:
            raise self.error(f"book/findings.yml has no finding {sorted(unknown)}")
        return rows.as_list(results.chosen_findings(words))


class Score(_FromResults):
    """How many results of each paper held, with links to those that failed."""

    def markdown(self, results: Results, words: list[str]) -> str:
        return f'<div class="score">\n\n{rows.score(results.findings, "scoreboard.html")}\n\n</div>'


class Edition(_FromResults):
    """Conclusions written for the edition, which any other build leaves out."""

    optional_arguments = 0
    has_content = True

    def markdown(self, results: Results, words: list[str]) -> str:
        return "\n".join(self.content) if results.published else ""


class RerunNotice(_FromResults):
    """Says, in any build but the edition, that it is not the edition."""

    def markdown(self, results: Results, words: list[str]) -> str:
        if any(record["profile"] == "smoke" for record in results.claims):
            return f":::{{warning}}\n{SMOKE_WARNING}\n:::"
        if results.published:
            return ""
        return (
            ":::{note}\nThis is a rerun, not the published edition. It leaves out the "
            "edition's conclusions, and gives each statement the verdict of this run.\n:::"
        )


class Panels(_FromResults):
    """Panels of the chapters' figures, such as law-1, above a caption."""

    has_content = True

    def markdown(self, results: Results, words: list[str]) -> str:
        if missing := [name for name in words if name not in results.panels]:
            if results.published:
                raise self.error(f"no chapter has the panels {missing}")
            return ""
        return self.captioned(_row([results.panels[name] for name in words]))


class Slider(_FromResults):
    """The frames of that name under a slider, or else the still figure of that name."""

    has_content = True

    def markdown(self, results: Results, words: list[str]) -> str:
        (name,) = words
        if name in results.frames:
            return self.captioned(slider(results.frames[name]))
        still = [panel for key, panel in results.panels.items() if key.rpartition("-")[0] == name]
        return self.captioned(_row(still)) if still else ""


class Repository(_FromResults):
    """A link to the repository, if its address is known."""

    def markdown(self, results: Results, words: list[str]) -> str:
        url = repository.address()
        return f"The code and the text are at <{url}>." if url else ""


class Hour(_FromResults):
    """The stops of book/hour.yml after this page, with the time that each takes."""

    def markdown(self, results: Results, words: list[str]) -> str:
        lines = ["| Read the start of | To learn | Minutes |", "| --- | --- | --- |"]
        for stop in results.hour[1:]:
            lines.append(
                f"| {{doc}}`{stop['page']}` | {stop['learn']} | {minutes(stop['words'])} |"
            )
        total = sum(stop["words"] for stop in results.hour)
        lines.append(
            f"\nWith this page, that is {round(total, -2):,} words, captions and code included. "
            f"At {WORDS_A_MINUTE} words a minute they take {minutes(total)} minutes."
        )
        return "\n".join(lines)


class Minutes(SphinxRole):
    """{minutes}`PAGE...` is the time that it takes to read these pages."""

    def run(self) -> tuple[list[Any], list[Any]]:
        words = _results(Path(self.env.srcdir)).words
        return [nodes.Text(str(minutes(sum(words[page] for page in self.text.split()))))], []


class Evidence(ReferenceRole):
    """{evidence}`CHAPTER ANCHOR...` links to the first of these anchors that the chapter has.

    Its text is the chapter's title, unless it is written {evidence}`TEXT <CHAPTER ANCHOR>`.
    """

    def run(self) -> tuple[list[Any], list[Any]]:
        results, chapter = _results(Path(self.env.srcdir)), self.target.split()[0]
        title = self.title if self.has_explicit_title else results.titles.get(chapter, chapter)
        if chapter not in results.titles:
            return [nodes.Text(title)], []
        url = results.url(self.target)
        classes = ["evidence"] if url else ["evidence", "no-anchor"]
        link = {"refuri": url or f"{chapter}.html", "internal": True, "classes": classes}
        return [nodes.reference("", title, **link)], []


def slider(frames: dict[str, Any]) -> str:
    """Without scripts, the control is hidden and one frame stands still."""
    labels = [label for label, _ in frames["pictures"]]
    first = (len(labels) - 1) // 2
    rows = []
    for index, (label, pictures) in enumerate(frames["pictures"]):
        panels = [
            {"png": png, "alt": f"{label}, panel {number} of {len(pictures)}. {frames['alt']}"}
            for number, png in enumerate(pictures, start=1)
        ]
        hidden = "" if index == first else " hidden"
        rows.append(_row(panels, f' data-label="{escape(label)}"{hidden}'))
    control = (
        f'<input type="range" min="0" max="{len(labels) - 1}" value="{first}" '
        'aria-label="Frame of the picture" hidden>'
    )
    shown = f"<output>{escape(labels[first])}</output>"
    return f'<div class="slider">{"".join(rows)}<div class="control">{control}{shown}</div></div>'


def _row(panels: list[dict[str, Any]], attributes: str = "") -> str:
    images = "".join(
        f'<img src="data:image/png;base64,{"".join(panel["png"].split())}" '
        f'alt="{escape(" ".join(panel["alt"].split()))}" '
        f'width="{panel.get("width", _PANEL_WIDTH)}">'
        for panel in panels
    )
    return f'<div class="panels"{attributes}>{images}</div>'


def register(app: Any) -> None:
    app.add_role("evidence", Evidence())
    app.add_role("minutes", Minutes())
    for name, directive in {
        "claims": Claims,
        "findings": Findings,
        "score": Score,
        "hour": Hour,
        "edition": Edition,
        "rerun-notice": RerunNotice,
        "panels": Panels,
        "slider": Slider,
        "repository": Repository,
    }.items():
        app.add_directive(name, directive)
