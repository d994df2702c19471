"""The options of `lazyfeat compare`, and what it prints and writes."""

import hashlib
import importlib.util
import json
from pathlib import Path
from typing import Annotated

import typer

from lazyfeat.files import replacing
from lazyfeat_build.errors import BuildError, plain_errors

_SEAL = b"\n<!-- lazyfeat compare, SHA-256 of the above: "


def compare(
    file: Annotated[
        Path, typer.Argument(help="A CSV, TSV, xlsx or Parquet table, or an .npz with x and y.")
    ],
    target: Annotated[str, typer.Option(metavar="COLUMN", help="The column to predict.")] = "y",
    as_json: Annotated[bool, typer.Option("--json", help="Print the result as JSON.")] = False,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE.html", help="Default: NAME-comparison.html here.")
    ] = None,
    page: Annotated[bool, typer.Option(help="Write the report, a web page in one file.")] = True,
    seed: Annotated[int, typer.Option(help="Fixes the splits.")] = 0,
    max_rows: Annotated[int, typer.Option(help="Use a random sample above this many rows.")] = 600,
    repeats: Annotated[int, typer.Option(help="Rounds of five-fold cross-validation.")] = 2,
    task: Annotated[str, typer.Option(help="auto, regression or classification.")] = "auto",
    solver: Annotated[str, typer.Option(help="auto, exact or descent.")] = "auto",
    drop: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="Leave out. May be repeated.")
    ] = None,
    keep: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN", help="An input, though it looks like an identifier."),
    ] = None,
    categorical: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN", help="Read as categories. May be repeated."),
    ] = None,
    ignore_case: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN", help="Count spellings that differ in case as one."),
    ] = None,
    missing: Annotated[
        list[str] | None, typer.Option(metavar="TEXT", help="A cell that means a gap, as -200.")
    ] = None,
    skip_row: Annotated[
        list[int] | None, typer.Option(metavar="N", help="A row of units or totals, by its number.")
    ] = None,
    decimal: Annotated[
        str | None, typer.Option(help="The decimal mark, if the file leaves it open.")
    ] = None,
    sheet: Annotated[str | None, typer.Option(help="The sheet of an xlsx file.")] = None,
    header: Annotated[
        bool | None,
        typer.Option("--header/--no-header", help="With no header, columns are called 1, 2, 3..."),
    ] = None,
    encoding: Annotated[
        str | None, typer.Option(help="The encoding of a text file, such as cp1251 or gbk.")
    ] = None,
) -> None:
    """Find out whether learning features helps on your own data."""
    with plain_errors():
        from lazyfeat import comparison
        from lazyfeat.tables.datasets import read_dataset

        out = (out or Path(f"{file.stem}-comparison.html")).expanduser()
        if page and (out.suffix != ".html" or out.is_dir()):
            raise ValueError(f"--out must name a file ending in .html, not {out}")
        if page:
            _check_is_ours(out)
        dataset = read_dataset(
            file,
            target,
            task=task,
            drop=drop or [],
            keep=keep or [],
            categorical=categorical or [],
            ignore_case=ignore_case or [],
            missing=missing or [],
            skip_rows=skip_row or [],
            decimal=decimal,
            sheet=sheet,
            header=header,
            encoding=encoding,
        )
        for note in dataset.file_notes:
            typer.echo(note, err=True)
        result = comparison.compare(dataset, seed, max_rows, solver, repeats=repeats)
        lines = dict.fromkeys([*comparison.summarise(result), *result["notes"]])
        typer.echo(json.dumps(result, indent=1) if as_json else "\n".join(lines))
        if page and not importlib.util.find_spec("matplotlib"):
            typer.echo("No report was written. It needs: pip install matplotlib", err=True)
        elif page:
            from lazyfeat.comparison.report import write_report

            with replacing(out) as draft:
                write_report(result, dataset, draft)
                draft.write_bytes(_sealed(draft.read_bytes()))
                _check_is_ours(out)  # the comparison took a while
            typer.echo(f"Wrote {out}", err=True)


def _sealed(page: bytes) -> bytes:
    """The report is one file, so it carries its own checksum where a build has a ledger."""
    return page + _SEAL + hashlib.sha256(page).hexdigest().encode() + b" -->\n"


def _check_is_ours(out: Path) -> None:
    """Raise BuildError if writing the report would destroy somebody's file."""
    in_the_way = [parent for parent in out.parents if parent.is_file()]
    if out.exists() or out.is_symlink():
        content = out.read_bytes() if out.is_file() and not out.is_symlink() else b""
        if content != _sealed(content.rpartition(_SEAL)[0]):
            in_the_way.append(out)
    if in_the_way:
        raise BuildError(
            f"{in_the_way[0]} was not written by this command, or has been edited since. "
            "Move it away, or choose another place with --out"
        )
