"""What the executed chapters found, gathered for the pages that draw on all of them."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self

from lazyfeat.publishing.page.verdicts import OUTCOMES, Record, anchor, tally
from lazyfeat_build.collecting import (
    claim_records,
    figures,
    frames_by_name,
    is_published,
    left_in,
    with_measurements,
)
from lazyfeat_build.findings import Finding, read_findings
from lazyfeat_build.sources import title

EQUATION_TAG = re.compile(r"\\tag\{([^{}]+)\}")
_MARKED_PLACE = re.compile(r'<div class="figure-anchor" id="([\w-]+)">')

# How the build hands the results to Sphinx, which runs in another process.
_HANDOVER = "results.json"


@dataclass
class Results:
    """`stale` lists what book/findings.yml says and these results do not bear out.

    `words` is the length of each page, and `hour` has the stops of book/hour.yml with theirs.
    """

    published: bool = False
    titles: dict[str, str] = field(default_factory=dict)
    anchors: dict[str, list[str]] = field(default_factory=dict)
    claims: list[Record] = field(default_factory=list)
    findings: list[dict[str, Any]] = field(default_factory=list)
    panels: dict[str, dict[str, Any]] = field(default_factory=dict)
    frames: dict[str, dict[str, Any]] = field(default_factory=dict)
    stale: list[str] = field(default_factory=list)
    words: dict[str, int] = field(default_factory=dict)
    hour: list[dict[str, Any]] = field(default_factory=list)

    @classmethod
    def of(cls, notebooks: Mapping[str, Any]) -> Self:
        """From notebooks in their MyST form."""
        results = cls(published=bool(notebooks) and all(map(is_published, notebooks.values())))
        for name, notebook in notebooks.items():
            results._add_chapter(name, notebook)
        for finding in read_findings().findings:
            results._add_finding(finding)
        return results

    @classmethod
    def load(cls, folder: Path) -> Self:
        """Empty if none were saved."""
        path = folder / _HANDOVER
        return cls(**json.loads(path.read_text(encoding="utf-8"))) if path.is_file() else cls()

    def save(self, folder: Path) -> None:
        (folder / _HANDOVER).write_text(json.dumps(asdict(self)), encoding="utf-8")

    def matching(self, prefixes: Sequence[str]) -> list[Record]:
        return [record for record in self.claims if record["id"].startswith(tuple(prefixes))]

    def url(self, place: str) -> str | None:
        """For "CHAPTER ANCHOR...", the first of these anchors, or of ones that start so."""
        chapter, *wanted = place.replace(".", "-").split()
        known = self.anchors.get(chapter, [])
        for name in wanted:
            if name in known:
                return f"{chapter}.html#{name}"
            for longer in known:
                if longer.startswith(name):
                    return f"{chapter}.html#{longer}"
        return None

    def chosen_findings(self, ids: Sequence[str]) -> list[dict[str, Any]]:
        """The findings with these ids, or with none given, the headlines."""
        if ids:
            return [finding for finding in self.findings if finding["id"] in ids]
        return [finding for finding in self.findings if finding["headline"]]

    def _add_chapter(self, name: str, notebook: Any) -> None:
        records = claim_records(notebook)
        prose = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown")
        self.titles[name] = numbered(name, title(notebook))
        self.claims += records
        self.anchors[name] = [anchor("eq", tag) for tag in EQUATION_TAG.findall(prose)]
        self.anchors[name] += _MARKED_PLACE.findall(prose)
        self.anchors[name] += map(str.lower, re.findall(r"^## (Problems?)$", prose, re.MULTILINE))
        self.anchors[name] += [anchor("claim", record["id"]) for record in records]
        for figure in figures(notebook):
            self.anchors[name].append(anchor("figure", figure.name))
            for panel in figure.panels:
                shown = {"png": panel.data["image/png"], **panel.metadata["image/png"]}
                self.panels.setdefault(left_in(panel)["panel"], shown)
        self.frames |= frames_by_name(notebook)

    def _add_finding(self, finding: Finding) -> None:
        records, counted = finding.evidence(self.claims), finding.counted(self.claims)
        chapter, _, name = finding.figure.partition(" ")
        figure = self.url(f"{chapter} {anchor('figure', name)}")
        problems = [f"no claim's id starts with {p}" for p in finding.unmatched(self.claims)]
        if counted != finding.written_for:
            problems.append(f"its claims now give '{counted}'")
        stands = self.published and not problems
        if name and not figure:
            problems.append(f"there is no figure {finding.figure}")
        self.stale += [f"finding {finding.id}: {problem}" for problem in problems]
        row = {
            "verdict": finding.judged(self.claims),
            "parts": [[part, finding.judged(self.claims, part)] for part in finding.parts],
            "failures": sorted(
                {r["verdict"] for r in records if OUTCOMES[r["verdict"]] == "fails"}
            ),
            "found": with_measurements(finding.found, self.claims) if stands else "",
            "ours": finding.ours if self.published else "The parameters of this run.",
            "tally": tally(records),
            "chapter": chapter,
            "url": figure if name and figure else records[0]["url"] if records else "",
            "link": "Figure" if name and figure else "Evidence",
        }
        self.findings.append(asdict(finding) | row)


def numbered(name: str, heading: str) -> str:
    """As in "4. Learning curves" or "B. The sparse minimiser": the prefix that commands take."""
    prefix = re.match(r"0*(\d+|[a-z])_", name)
    label = f"{prefix[1].upper()}. " if prefix else ""
    return label + heading.removeprefix(label)
