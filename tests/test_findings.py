"""Findings, claims.json, and the pages that gather them."""

import json
from pathlib import Path

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from lazyfeat import Estimate
from lazyfeat.files import ROOT
from lazyfeat.publishing import records
from lazyfeat.publishing.page import Claim
from lazyfeat_build import collecting, sources
from lazyfeat_build.findings import Finding, read_findings
from lazyfeat_build.site import results
from lazyfeat_build.site.plain import with_myst
from lazyfeat_build.site.readme import with_findings
from lazyfeat_build.site.results import Results
from lazyfeat_build.site.scoreboard import scoreboard

FORMAT_1 = Path(__file__).parent / "data" / "format-1" / "claims.json"
FINDINGS = """
findings:
  - {id: f, question: "Is it?", sentence: It is not., verdict: not reproduced, claims: [a-], figure: one x, headline: true}
reasons:
  - {claims: [a-], verdict: not reproduced, reason: We know why.}
"""


@pytest.mark.parametrize(
    ("verdicts", "expected"),
    [
        (["reproduced", "reproduced"], "reproduced"),
        (["reproduced", "corrected"], "corrected"),
        (["reproduced", "corrected", "inconclusive"], "mostly reproduced"),
        (["reproduced", "inconclusive"], "inconclusive"),
        (["reproduced", "not run"], "inconclusive"),
        (["reproduced"] * 9 + ["not reproduced"], "mixed"),
        (["inconclusive", "not reproduced"], "not reproduced"),
        (["not run"], "not run"),
        ([], "not run"),
    ],
)
def test_the_rule(verdicts, expected):
    claims = [claim("a-1", verdict) for verdict in verdicts]
    other = claim("b", "not reproduced")
    assert Finding("f", "", "", "", ["a-"], "").judged([*claims, other]) == expected


def claim(name, verdict, kind="source", source="Fig. 1"):
    return {"id": name, "verdict": verdict, "kind": kind, "source": source}


def test_only_a_finding_that_rests_on_a_paper_is_reproduced():
    finding, ours = Finding("f", "", "", "", ["a"], ""), claim("a", "supported", "own")
    theirs = claim("a", "reproduced", source="Ghorbani et al., Fig. 2")
    assert (finding.judged([ours]), finding.paper([ours])) == ("supported", None)
    assert finding.judged([claim("a", "refuted", "own")]) == "refuted"
    assert finding.judged([ours, theirs]) == "reproduced"
    assert finding.paper([ours, theirs]) == "Ghorbani et al."


def test_a_missing_claim_keeps_a_finding_from_being_reproduced():
    finding = Finding("f", "", "", "", ["a", "b"], "")
    assert finding.judged([claim("a", "reproduced")]) == "inconclusive"


@pytest.mark.parametrize(
    ("published", "measured", "text", "reason"),
    [
        (True, -1, "It is not.", "We know why."),
        (False, -1, "Is it?", "The measurement lies below what the claim allows."),
        (True, 1, "Is it?", None),
    ],
)
def test_written_conclusions_need_the_edition_and_their_verdict(
    published, measured, text, reason, tmp_path, monkeypatch
):
    (tmp_path / "findings.yml").write_text(FINDINGS)
    for module in (collecting, results):
        monkeypatch.setattr(
            module, "read_findings", lambda: read_findings(tmp_path / "findings.yml")
        )
    record = Claim("a-0.5", "Fig. 1", "So.").above(0, measured, "").record("one", "edition")
    output = new_output("display_data", metadata={"lazyfeat": {"claims": [record]}})
    cells = [new_markdown_cell("# One"), new_code_cell(outputs=[output])]
    notebook = new_notebook(cells=cells, metadata={"lazyfeat": {"published": published}})
    found = Results.of({"one": notebook})
    (claim,) = found.claims
    assert (claim["finding"], claim["reason"], claim["url"]) == (
        "f",
        reason,
        "one.html#claim-a-0-5",
    )
    assert text in found.findings_markdown(found.findings)
    assert any("now give 'reproduced'" in problem for problem in found.stale) == (measured > 0)
    readme = with_findings("A\n<!-- findings -->\nold\n<!-- /findings -->\nB", found)
    assert text in readme and "old" not in readme and readme.endswith("-->\nB")


@pytest.mark.parametrize(
    ("before", "after", "message"),
    [("claims: [a-], f", "claims: a-, f", "list of prefixes"), ("sentence", "words", "words")],
)
def test_a_mistake_in_the_findings_is_named(before, after, message, tmp_path):
    (tmp_path / "findings.yml").write_text(FINDINGS.replace(before, after))
    with pytest.raises(ValueError, match=rf"findings\.yml.*{message}"):
        read_findings(tmp_path / "findings.yml")


def test_the_findings_and_the_readme_are_current():
    paths = {name: ROOT / "book" / f"{name}.ipynb" for name in sources.chapter_names()}
    found = Results.of({name: with_myst(nbformat.read(path, 4)) for name, path in paths.items()})
    assert 0 < len(found.chosen_findings([])) <= 7
    assert found.stale == [], "bring book/findings.yml up to date"
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    assert "<!-- findings -->" in readme
    assert readme == with_findings(readme, found), "run `lazyfeat publish --no-execute`"


def verdict_now(kind, old):
    words = {} if kind == "source" else {"reproduced": "supported", "not reproduced": "refuted"}
    return words.get(old["verdict"], old["verdict"])


def test_format_2_opens():
    path = ROOT / "tests" / "data" / "claims-2.json"
    old = json.loads(path.read_text(encoding="utf-8"))
    changes = [{"format": 3, "verdict": verdict_now(record["kind"], record)} for record in old]
    assert records.read_claims(path) == [a | b for a, b in zip(old, changes, strict=True)]
    assert {"supported", "refuted", "reproduced"} <= {change["verdict"] for change in changes}


def test_format_1_opens_and_renders():
    old, new = json.loads(FORMAT_1.read_text(encoding="utf-8")), records.read_claims(FORMAT_1)
    page = scoreboard(Results(claims=new))
    for before, after in zip(old, new, strict=True):
        assert (after["kind"] == "own") == ("this book" in before["source"])
        assert (
            before | {"format": 3, "verdict": verdict_now(after["kind"], before)}
        ).items() < after.items()
        assert (after["reason"] is None) == (before["verdict"] == "reproduced")
        assert before["statement"] in page and f'href="{after["url"]}"' in page


def test_a_later_format_is_refused(tmp_path):
    (tmp_path / "claims.json").write_text('[{"id": "a", "format": 4}]')
    with pytest.raises(ValueError, match="reads formats 1 to 3"):
        records.read_claims(tmp_path / "claims.json")


def test_kinds():
    claim = Claim("a", "Fig. 1", "So.", kind="check").above(0, Estimate(1, -1, 3), "")
    assert claim.record("one", "smoke")["kind"] == "check"
    mine = Claim("a", "my thesis", "So.")
    assert [mine.above(0, value, "").verdict for value in (1, -1)] == ["supported", "refuted"]
    assert mine.equals(1, 1, 0.1, "", printed=2).verdict == "corrected"
    assert Claim("a", "A thesis", "So.", kind="source").above(0, 1, "").verdict == "reproduced"
    with pytest.raises(ValueError, match="kind must be"):
        Claim("a", "Fig. 1", "So.", kind="ours")
