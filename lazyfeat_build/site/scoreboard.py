"""claims.json, and the page that lists the findings and every claim."""

import json
from collections import Counter
from html import escape

from lazyfeat.publishing.page.verdicts import FAILING, KINDS, MEANINGS, VERDICTS, as_markdown, badge
from lazyfeat.publishing.page.wording import counted, without_tex
from lazyfeat_build.errors import BuildError
from lazyfeat_build.findings import RULE
from lazyfeat_build.site.results import Results


def scoreboard_files(results: Results) -> dict[str, bytes]:
    for claim_id, count in Counter(record["id"] for record in results.claims).items():
        if count > 1:
            raise BuildError(f"{count} claims share the id {claim_id!r}")
    listing = json.dumps(
        results.claims, indent=1, ensure_ascii=False, allow_nan=False, sort_keys=True
    )
    return {"claims.json": f"{listing}\n".encode(), "scoreboard.md": scoreboard(results).encode()}


def scoreboard(results: Results) -> str:
    profiles = " and ".join(sorted({record["profile"] for record in results.claims}))
    blocks = [
        "<!-- Written by `lazyfeat build` from the executed chapters. -->\n# Scoreboard",
        f"The book tests {counted(len(results.claims), 'claim')}, here at profile **{profiles}**. "
        "Code computes each verdict from a predicted value, a measured interval and a tolerance; "
        "the chapter gives the grounds. Sources are in Petrini et al. {cite:p}`petrini2022` unless "
        "they say otherwise. The same records are in {download}`claims.json`.",
        "```{rerun-notice}\n```",
        *_findings(results),
        *_failures(results),
        *_counts(results),
        *_all_claims(results),
    ]
    return "\n\n".join(blocks) + "\n"


def _findings(results: Results) -> list[str]:
    if not results.findings:
        return []
    rule = "".join(f"<p>{badge(verdict, when)} {when}</p>" for verdict, when in RULE.items())
    return [
        "## Findings",
        results.findings_markdown(results.findings, anchors=True),
        '<details class="verdict-key"><summary>How a finding gets its verdict from its claims'
        f"</summary>{rule}<p>A claim holds if it is reproduced, supported or corrected. It "
        "fails if it is not reproduced, or refuted.</p></details>",
    ]


def _failures(results: Results) -> list[str]:
    blocks = []
    for verdicts, heading in ((FAILING, "What failed"), (("corrected",), "What was corrected")):
        records = [record for record in results.claims if record["verdict"] in verdicts]
        if records:
            blocks.append(f"## {heading}")
        for kind, name in KINDS.items():
            if group := [record for record in records if record["kind"] == kind]:
                listing = as_markdown(group, with_grounds=False, linked=True, fold=False)
                blocks += [f"**{name}**", listing]
    return blocks


def _counts(results: Results) -> list[str]:
    counts = Counter((record["verdict"], record["kind"]) for record in results.claims)
    rows = [["Verdict", *KINDS.values()], ["---", *["--:"] * len(KINDS)]]
    rows += [[badge(v), *(str(counts[v, kind] or "") for kind in KINDS)] for v in VERDICTS]
    errata = f"The corrected claims test {results.count_errata()} {{doc}}`errata <errata>`."
    return [
        "## Counts",
        "A claim is a paper's if the paper says it, of that case. The book's own are its "
        "conjectures, extensions and stricter tests. A check tests the code, and is no evidence "
        "for or against a paper.",
        "\n".join(f"| {' | '.join(row)} |" for row in rows),
        errata if results.published and results.count_errata() else "",
        *(f"{badge(verdict)} {meaning}" for verdict, meaning in MEANINGS.items()),
    ]


def _all_claims(results: Results) -> list[str]:
    findings = "".join(
        f'<option value="{escape(f["id"])}" data-claims="{escape(f["claims"])}">'
        f"{escape(without_tex(f['question']))}</option>"
        for f in results.findings
    )
    choices = {
        "verdict": "".join(f"<option>{verdict}</option>" for verdict in VERDICTS),
        "kind": "".join(f'<option value="{k}">{name}</option>' for k, name in KINDS.items()),
        "finding": findings,
    }
    controls = "\n".join(
        f'<label>{name.title()} <select name="{name}"><option value="">any</option>{options}'
        "</select></label>"
        for name, options in choices.items()
    )
    blocks = [
        "## All claims",
        f'<form class="claim-filter" hidden>\n{controls}\n'
        '<label>Words <input name="words" type="search"></label>\n<output></output>\n</form>',
    ]
    for name in dict.fromkeys(record["chapter"] for record in results.claims):
        records = [record for record in results.claims if record["chapter"] == name]
        heading = escape(without_tex(results.titles.get(name, name)))
        blocks.append(as_markdown(records, with_grounds=False, linked=True, heading=heading))
    return blocks
