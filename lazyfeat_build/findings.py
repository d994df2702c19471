"""The findings in book/findings.yml, and the rule that gives each its verdict."""

from collections import Counter
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import yaml

from lazyfeat.files import ROOT
from lazyfeat.publishing.page.verdicts import FAILING, HOLDING, Record, worded

RULE = {
    "reproduced": "Every one of its claims holds, and some of them are a paper's.",
    "supported": "Every one holds, and none is a paper's.",
    "corrected": "Every one holds, some only in a corrected form.",
    "mostly reproduced": "More than half hold, none fails, and some are a paper's.",
    "mostly supported": "More than half hold, none fails, and none is a paper's.",
    "inconclusive": "At most half hold, and none fails.",
    "mixed": "Some hold, and some fail.",
    "not reproduced": "Some fail, none holds, and some are a paper's.",
    "refuted": "Some fail, none holds, and none is a paper's.",
    "not run": "None of its claims was tested.",
}
_NEEDING_A_REASON = ("corrected", "inconclusive", *FAILING, "not run")


@dataclass(frozen=True)
class Finding:
    """`sentence` answers `question` as the edition did, when its claims gave `verdict`.

    A `headline` also stands on the front page and in the README.
    """

    id: str
    question: str
    sentence: str
    verdict: str
    claims: list[str]
    figure: str
    headline: bool = False

    def covers(self, record: Record) -> bool:
        return bool(record["id"].startswith(tuple(self.claims)))

    def unmatched(self, records: list[Record]) -> list[str]:
        """The prefixes that no claim's id starts with."""
        return [p for p in self.claims if not any(r["id"].startswith(p) for r in records)]

    def paper(self, records: list[Record]) -> str | None:
        """The paper whose claims it rests on, if any."""
        for record in records:
            if self.covers(record) and record["kind"] == "source":
                is_poster = record["source"].startswith("Ghorbani")
                return "Ghorbani et al." if is_poster else "Petrini et al."
        return None

    def judged(self, records: list[Record]) -> str:
        """The verdict by RULE. A prefix without a claim counts as a claim that was not run."""
        counts = Counter(record["verdict"] for record in records if self.covers(record))
        counts["not run"] += len(self.unmatched(records))
        holding, total = sum(counts[verdict] for verdict in HOLDING), counts.total()
        if counts["not run"] == total:
            verdict = "not run"
        elif any(counts[verdict] for verdict in FAILING):
            verdict = "mixed" if holding else "not reproduced"
        elif holding == total:
            verdict = "corrected" if counts["corrected"] else "reproduced"
        else:
            verdict = "mostly reproduced" if 2 * holding > total else "inconclusive"
        return worded(verdict, "source" if self.paper(records) else "own")


@dataclass(frozen=True)
class Reason:
    """Why the claims with these prefixes got this verdict in the edition."""

    claims: list[str]
    verdict: str
    reason: str


@dataclass(frozen=True)
class Findings:
    findings: list[Finding]
    reasons: list[Reason]

    def annotated(self, record: Record, published: bool) -> Record:
        """With its finding, and in the edition with the reason written for its verdict."""
        finding = next((f.id for f in self.findings if f.covers(record)), None)
        written = (
            entry.reason
            for entry in self.reasons
            if published
            and entry.verdict == record["verdict"]
            and record["id"].startswith(tuple(entry.claims))
        )
        return record | {"finding": finding, "reason": next(written, record["reason"])}


def read_findings(path: Path = ROOT / "book" / "findings.yml") -> Findings:
    return _parsed(path.read_text(encoding="utf-8") if path.is_file() else "", path.name)


@lru_cache
def _parsed(text: str, name: str) -> Findings:
    try:
        content = yaml.safe_load(text) or {}
        findings = [Finding(**entry) for entry in content.get("findings", [])]
        reasons = [Reason(**entry) for entry in content.get("reasons", [])]
    except (yaml.YAMLError, TypeError, AttributeError) as error:
        raise ValueError(f"{name}: {error}") from None
    entries: list[Finding | Reason] = [*findings, *reasons]
    for entry in entries:
        allowed = list(RULE if isinstance(entry, Finding) else _NEEDING_A_REASON)
        if entry.verdict not in allowed:
            raise ValueError(f"{name}: verdict must be one of {allowed}, not {entry.verdict!r}")
        if not isinstance(entry.claims, list) or not entry.claims:
            raise ValueError(f"{name}: claims must be a list of prefixes, not {entry.claims!r}")
    if len({finding.id for finding in findings}) < len(findings):
        raise ValueError(f"{name}: two findings share an id")
    return Findings(findings, reasons)
