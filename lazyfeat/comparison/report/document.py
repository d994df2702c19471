"""Fill the report's template. Jinja escapes every value, so the user's text stays text."""

from pathlib import Path
from typing import Any

from lazyfeat.comparison.race import as_dataset
from lazyfeat.comparison.report.advice import advice, recipe
from lazyfeat.comparison.summary import FORMAT, NAMES, cautions, findings, headline
from lazyfeat.files import write_text
from lazyfeat.tables.column_use import ColumnUse

_TEMPLATE = Path(__file__).with_name("report.html")


def write_report(
    result: dict[str, Any], data: Any, path: str | Path, *, target: str | None = None
) -> None:
    """Write the `result` of `compare(data, target=target)` as an HTML file that needs no other.

    It holds the verdict, the learning curves, the model to use next with the lines that fit it,
    and what became of each column and dropped row. It needs matplotlib. It holds no folder's name
    and no cell's text, since a category can be a person.
    """
    import jinja2

    from lazyfeat.comparison.report.figures import figures

    if result.get("format") not in range(2, FORMAT + 1):
        raise ValueError("a report needs a result of format 2 or later: run the comparison again")
    dataset = as_dataset(data, target, result["task"], for_a_model="starts" in result)
    doubts = cautions(result)
    # The cautions have a place of their own on the page.
    notes = [*dataset.file_notes, *(note for note in result["notes"] if note not in doubts)]
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    page = environment.from_string(_TEMPLATE.read_text(encoding="utf-8")).render(
        file=Path(dataset.source.get("path", "your data")).name,
        data=dataset,
        result=result,
        names={model: name for model, name in NAMES.items() if model in result},
        headline=headline(result),
        findings=findings(result),
        cautions=doubts,
        figures=figures(result),
        advice=advice(result),
        recipe=recipe(result, dataset),
        columns=[_describe(use) for use in dataset.columns],
        classes=len(dataset.target.levels),
        dropped=[(group["reason"], _ranges(group["rows"])) for group in result["dropped_rows"]],
        notes=notes,
    )
    write_text(Path(path).expanduser(), page)


def _describe(use: ColumnUse) -> dict[str, str]:
    role = "two values" if use.role == "number" and use.levels else use.role
    if role == "category":
        role = f"{len(use.levels)} categories"
    return {"name": use.name, "role": role, "details": use.remark}


def _ranges(numbers: list[int]) -> str:
    """Sorted numbers as in "3, 7–9"."""
    runs: list[list[int]] = []
    for number in numbers:
        if runs and runs[-1][1] == number - 1:
            runs[-1][1] = number
        else:
            runs.append([number, number])
    return ", ".join(str(first) if first == last else f"{first}–{last}" for first, last in runs)
