"""Verdicts and lists of claims, as a page shows them."""

import re
from collections import Counter
from collections.abc import Iterable
from html import escape
from typing import Any

from lazyfeat.publishing.page.wording import counted

Record = dict[str, Any]

MEANINGS = {
    "reproduced": "A paper says this, and the whole 95% interval lies in the range that it allows.",
    "supported": "The whole 95% interval lies in the range that the claim allows.",
    "corrected": "The printed form fails its test, and the corrected form passes.",
    "inconclusive": "The interval straddles the edge of the allowed range, or there is one seed.",
    "not reproduced": "A paper says this, and the whole interval lies outside what it allows.",
    "refuted": "The whole interval lies outside the range that the claim allows.",
    "not run": "The data or the sizes that the test needs were missing.",
}
VERDICTS = tuple(MEANINGS)
HOLDING = ("reproduced", "supported", "corrected")
FAILING = ("not reproduced", "refuted")
KINDS = {
    "source": "The papers' claims",
    "own": "The book's own",
    "check": "Checks of the code",
}

# Only a paper can be reproduced.
_OWN_WORDS = {
    "reproduced": "supported",
    "mostly reproduced": "mostly supported",
    "not reproduced": "refuted",
}
# A longer list is folded under its tally.
_LONGEST_OPEN_LIST = 3


def worded(verdict: str, kind: str) -> str:
    """A verdict on a paper's claim, in the words that suit a claim of this kind."""
    return verdict if kind == "source" else _OWN_WORDS.get(verdict, verdict)


def anchor(kind: str, name: str) -> str:
    """The id, on its page, of a claim, a figure, an equation or a finding."""
    # No dots: the theme's scripts use ids as CSS selectors.
    return f"{kind}-" + re.sub(r"[^A-Za-z0-9_]+", "-", name)


def badge(verdict: str, meaning: str = "") -> str:
    meaning = meaning or MEANINGS[verdict]
    style = verdict.replace(" ", "-")
    return f'<strong class="verdict {style}" title="{meaning}">{verdict}</strong>'


def tally(records: Iterable[Record], badges: bool = False) -> str:
    """As in "7 reproduced, 2 inconclusive"."""
    counts = Counter(record["verdict"] for record in records)
    return ", ".join(f"{counts[v]} {badge(v) if badges else v}" for v in VERDICTS if counts[v])


def measured_reason(record: Record) -> str | None:
    """Why a claim does not simply hold, as far as its own numbers tell."""
    match record["verdict"]:
        case "reproduced" | "supported":
            return None
        case "not run":
            return record["grounds"] or MEANINGS["not run"]
        case "corrected":
            return MEANINGS["corrected"]
        case "inconclusive" if record["low"] is None or record["high"] is None:
            return "One seed gives no interval."
        case "inconclusive":
            return "The interval reaches both sides of the edge of what the claim allows."
    side = "above" if record["measured"] > record["predicted"] else "below"
    what = "measurement" if record["low"] == record["high"] else "whole interval"
    return f"The {what} lies {side} what the claim allows."


def as_markdown(
    records: list[Record],
    with_grounds: bool,
    linked: bool = False,
    fold: bool = True,
    heading: str = "",
) -> str:
    """A list of claims, each with an anchor, or if `linked` with a link to that anchor.

    Grounds shared with the claim before are not repeated. A `heading` folds even a short list.
    """
    items, last_grounds = [], ""
    for record in records:
        notes = [f"*{record['source']}*."]
        if record["summary"]:
            notes.append(f"{record['summary']}.")
        if (with_grounds or record["verdict"] == "not run") and record["grounds"] != last_grounds:
            notes.append(record["grounds"])
        last_grounds = record["grounds"]
        if linked:
            notes.append(f'<a href="{record["url"]}">Evidence</a>')
        text = f"{badge(record['verdict'])} {record['statement']}"
        text += f' <span class="grounds">{" ".join(filter(None, notes))}</span>'
        # A reason that only puts the numbers in words is kept for the open lists of failures.
        adds_something = record["reason"] != measured_reason(record)
        failed = record["verdict"] in (*FAILING, "corrected")
        if record["reason"] and (adds_something or (failed and not fold)):
            text += f' <span class="reason">{record["reason"]}</span>'
        attributes = f'data-verdict="{record["verdict"]}" data-kind="{record["kind"]}"'
        if linked:
            attributes += f' data-id="{escape(record["id"])}"'
        else:
            attributes += f' id="{anchor("claim", record["id"])}"'
        items.append(f'<div class="claim" {attributes}>\n\n{text}\n\n</div>')
    listing = "\n".join(items)
    if heading or (fold and len(records) > _LONGEST_OPEN_LIST):
        summary = f"{heading or counted(len(records), 'claim')}: {tally(records, badges=True)}"
        return f'<details class="claims"><summary>{summary}</summary>\n{listing}\n</details>'
    return f'<div class="claims">\n{listing}\n</div>'
