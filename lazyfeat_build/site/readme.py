"""The block of findings in README.md."""

import re
from pathlib import Path

from lazyfeat.files import write_text
from lazyfeat.publishing.page.verdicts import KINDS, tally
from lazyfeat_build.site.results import Results

_BLOCK = re.compile(r"(?<=<!-- findings -->\n).*?(?=<!-- /findings -->)", re.DOTALL)


def with_findings(readme: str, results: Results) -> str:
    """The README with today's headline findings between its two markers."""
    lines = ["| Finding | Whose | Verdict |", "| --- | --- | --- |"]
    for finding in results.chosen_findings([]):
        text = finding["text"].replace("|", r"\|")
        verdict = f"[{finding['verdict']}](book/{finding['chapter']}.ipynb)"
        lines.append(f"| {text} | {finding['whose']} | {verdict} |")
    lines.append("\nThe [scoreboard](book/scoreboard.md) has every finding, and every claim.\n")
    for kind, name in KINDS.items():
        if records := [record for record in results.claims if record["kind"] == kind]:
            lines.append(f"- {name}: {tally(records)}.")
    lines.append(f"\nThe corrected claims test {results.count_errata()} [errata](book/errata.md).")
    return _BLOCK.sub(lambda _: "\n".join(lines) + "\n", readme)


def update_readme(path: Path, results: Results) -> None:
    if path.is_file():
        before = path.read_text(encoding="utf-8")
        if (after := with_findings(before, results)) != before:
            write_text(path, after)
