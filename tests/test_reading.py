"""The book as a reader meets it: its length, the hour's path, and the course."""

import re

import pytest

from lazyfeat.files import ROOT
from lazyfeat_build import sources
from lazyfeat_build.errors import BuildError
from lazyfeat_build.site.reading import Stop, count_words, text_before

TEACHING = (ROOT / "book" / "teaching.md").read_text(encoding="utf-8")


def test_no_chapter_is_longer_than_a_lecture():
    lengths = {p.stem: len(p.read_text("utf-8")) for p in (ROOT / "notebooks").glob("[0-9]*.py")}
    assert {name: length for name, length in lengths.items() if length > 38_000} == {}


def test_only_words_on_show_are_counted():
    text = """One <b>two</b> $a < b$ | --- | four
$$ x = y + z $$
<details><summary>Show</summary>not these</details>
:::{dropdown} Nor
these
:::
six {download}`PDF <a.pdf>`"""
    assert count_words(text) == 6


def test_a_stop_ends_at_its_heading():
    text = "# Title\nfirst\n## The end of it\nsecond\n## The end\nthird"
    assert text_before(text, Stop("page", "The end", "")).endswith("second")
    with pytest.raises(BuildError, match="page has no section 'Gone'"):
        text_before(text, Stop("page", "Gone", ""))


def answered_problems(name):
    """The numbers of the problems that a folded cell follows. A lone problem is number 1."""
    cells, numbers = sources.read_chapter(name).cells, set()
    start = next(i for i, cell in enumerate(cells) if "## Problem" in cell.source)
    for cell, following in zip(cells[start:], cells[start + 1 :], strict=False):
        if "hide-cell" in following.metadata.get("tags", []):
            numbers.add(["1", *re.findall(r"^\*\*(\d)\.\*\*", cell.source, re.MULTILINE)][-1])
    return numbers


def test_every_assigned_problem_has_a_worked_answer():
    assigned = re.findall(r"`(?:the )?problems? (.*?)of [^<]*<(\w+) problems?>`", TEACHING)
    assert len(assigned) == TEACHING.count(" problems>") + TEACHING.count(" problem>") > 0
    for numbers, name in assigned:
        assert set(re.findall(r"\d", numbers) or "1") <= answered_problems(name), name
    assert "3" not in answered_problems("01_introduction")


def test_each_class_and_lab_takes_ninety_minutes():
    classes = [part for part in TEACHING.split("\n## ") if part.startswith("Class")]
    labs = (ROOT / "notebooks" / "labs.py").read_text(encoding="utf-8").split("# ## Lab")[1:]
    times = [re.findall(r"^\| (\d+) \|", part, re.MULTILINE) for part in classes]
    times += [re.findall(r"### Step .*\((\d+) minutes\)", lab) for lab in labs]
    assert [sum(map(int, meeting)) for meeting in times] == [90] * 6
