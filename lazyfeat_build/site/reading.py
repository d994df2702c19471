"""How long a page takes to read, and the path through the book that takes an hour."""

import re
from dataclasses import dataclass
from typing import Any

import yaml

from lazyfeat.files import ROOT
from lazyfeat_build.errors import BuildError

# Slow, since the text has formulas. Nine thousand words are then an hour.
WORDS_A_MINUTE = 150

_FOLDED = re.compile(r"<details.*?</details>|^:::\{dropdown\}.*?^:::$", re.DOTALL | re.MULTILINE)
_FORMULA = re.compile(r"\$\$.*?\$\$|\$[^$]*\$", re.DOTALL)
_MARKUP = re.compile(r"</?\w[^<>\n]*>|\{download\}`[^`]*`")


@dataclass(frozen=True)
class Stop:
    """Read `page` from its top to the heading `until`, in order to `learn` something."""

    page: str
    until: str
    learn: str


def read_hour() -> list[Stop]:
    path = ROOT / "book" / "hour.yml"
    stops = yaml.safe_load(path.read_text(encoding="utf-8")) if path.is_file() else []
    return [Stop(**stop) for stop in stops]


def shown_text(page: Any) -> str:
    """All that a chapter's page shows unfolded: prose, code, captions, tables and claims."""
    texts = []
    for cell in page.cells:
        tags = set(cell.metadata.get("tags", []))
        if tags & {"hide-cell", "remove-cell"}:
            continue
        if not tags & {"hide-input", "remove-input"}:
            texts.append(cell.source)
        for output in cell.get("outputs", []):
            texts.append(output.get("data", {}).get("text/markdown", output.get("text", "")))
    return "\n".join(texts)


def text_before(text: str, stop: Stop) -> str:
    before, heading, _ = text.partition(f"\n## {stop.until}\n")
    if not heading:
        raise BuildError(f"book/hour.yml: {stop.page} has no section '{stop.until}'")
    return before


def count_words(text: str) -> int:
    """A formula counts as one word, and bare punctuation as none."""
    text = _MARKUP.sub(" ", _FORMULA.sub("formula", _FOLDED.sub("", text)))
    return sum(any(map(str.isalnum, word)) for word in text.split())


def minutes(words: int) -> int:
    return max(1, round(words / WORDS_A_MINUTE))
