"""The `lazyfeat` command."""

import importlib.util
import json
import logging
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any
from unittest import mock

import typer

app = typer.Typer(
    help="Build and rerun the book on when learning features helps a neural network.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

_BOOK_MODULES = (
    "jupytext",
    "papermill",
    "nbformat",
    "IPython",
    "matplotlib",
    "yaml",
    "jupyter_book",
)
_NEEDS_BOOK = 'That needs the toolchain in the `book` extra. In a checkout: pip install ".[book]"'

Profile = Annotated[str, typer.Option(help="The sizes to run at: smoke, laptop or paper.")]
Device = Annotated[str | None, typer.Option(help="Where heavy algebra runs: cpu, cuda or cuda:N.")]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Send sweeps to this Dask scheduler.")
]


@app.command()
def build(
    profile: Profile = "laptop",
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Gets book/ and _build/html/. Default: the checkout."),
    ] = None,
    execute: Annotated[bool, typer.Option(help="Execute the chapters before rendering.")] = True,
    only: Annotated[
        list[str] | None,
        typer.Option(metavar="CHAPTER", help="Execute just this chapter. May be repeated."),
    ] = None,
    device: Device = None,
    scheduler: Scheduler = None,
) -> None:
    """Execute every chapter with papermill, then render the site."""
    with _plain_errors():
        from lazyfeat.publishing import sources
        from lazyfeat.publishing.build import build_book
        from lazyfeat.publishing.parameters import PROFILES, Choice

        profile = Choice(PROFILES).check("--profile", profile)
        chosen = [sources.find_chapter(name) for name in only or sources.chapter_names()]
        names = [name for name in sources.chapter_names() if execute and name in chosen]
        _choose_hardware(device, scheduler)
        default = sources.ROOT if sources.IN_CHECKOUT else Path.cwd()
        typer.echo(f"The book is at {build_book((out or default).resolve(), profile, names)}")


@app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})
def run(
    words: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[CHAPTER] [-p NAME VALUE]...", help="A chapter, and its parameters."
        ),
    ] = None,
    profile: Profile = "laptop",
    out: Annotated[
        Path | None, typer.Option(metavar="FILE.ipynb", help="The notebook to write.")
    ] = None,
    device: Device = None,
    scheduler: Scheduler = None,
) -> None:
    """Rerun one chapter, as a notebook and a web page. With no chapter, list them all."""
    with _plain_errors():
        from lazyfeat.publishing import sources
        from lazyfeat.publishing.build import run_chapter

        chapter, parameters = _split_words(words or [])
        if chapter is None:
            typer.echo("\n\n".join(_describe(name) for name in sources.chapter_names()))
            return
        name, parameters = sources.find_chapter(chapter), {"profile": profile} | parameters
        if out is None:
            sources.check_parameters(name, parameters)
            raise ValueError(
                f"name the notebook to write with --out FILE.ipynb\n\n{_describe(name)}"
            )
        _choose_hardware(device, scheduler)
        typer.echo(f"Wrote {out} and {run_chapter(name, parameters, out)}")


@app.command()
def data(
    names: Annotated[
        list[str] | None, typer.Argument(help="mnist, fashion or cifar10. Default: all three.")
    ] = None,
    mirror: Annotated[
        str | None, typer.Option(metavar="URL", help="Fetch from here, not the official home.")
    ] = None,
) -> None:
    """Download and verify the image data sets, into LAZYFEAT_DATA or the user's cache."""
    with _plain_errors():
        from lazyfeat.images import catalogue
        from lazyfeat.images.download import fetch_images

        root, failures = catalogue.download_folder(), []
        for name in [catalogue.data_set_name(name) for name in names or catalogue.TITLES]:
            try:
                images = fetch_images(name, root, mirror)
                typer.echo(f"{images.describe()} is in {root / catalogue.FOLDERS[name]}")
            except (OSError, ValueError) as error:
                failures.append(f"{catalogue.TITLES[name]}: {error}")
        if failures:
            raise OSError("\n".join(failures))


@app.command()
def compare(
    file: Annotated[
        Path, typer.Argument(help="A CSV, TSV or xlsx table, or an .npz with x and y.")
    ],
    target: Annotated[str, typer.Option(metavar="COLUMN", help="The column to predict.")] = "y",
    as_json: Annotated[bool, typer.Option("--json", help="Print the result as JSON.")] = False,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE.html", help="Default: NAME-comparison.html here.")
    ] = None,
    page: Annotated[bool, typer.Option(help="Write the web page.")] = True,
    seed: Annotated[int, typer.Option(help="Fixes the splits.")] = 0,
    max_rows: Annotated[int, typer.Option(help="Use a random sample above this many rows.")] = 600,
    task: Annotated[str, typer.Option(help="auto, regression or classification.")] = "auto",
    solver: Annotated[str, typer.Option(help="auto, exact or descent.")] = "auto",
    drop: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="Leave out. May be repeated.")
    ] = None,
    categorical: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN", help="Read as categories. May be repeated."),
    ] = None,
    decimal: Annotated[
        str | None, typer.Option(help="The decimal mark, if the file leaves it open.")
    ] = None,
    sheet: Annotated[str | None, typer.Option(help="The sheet of an xlsx file.")] = None,
) -> None:
    """Find out whether learning features helps on your own data."""
    with _plain_errors(), _temporary_store_if_off():
        from lazyfeat.experiments import comparison
        from lazyfeat.tables.datasets import read_dataset

        out = out or Path(f"{file.stem}-comparison.html")
        if page and (out.suffix != ".html" or out.is_dir()):
            raise ValueError(f"--out must name a file ending in .html, not {out}")
        options: dict[str, Any] = {
            "task": task,
            "drop": drop or [],
            "categorical": categorical or [],
        }
        options |= {"decimal": decimal, "sheet": sheet}
        dataset = read_dataset(file, target, **options)
        for note in dataset.file_notes:
            typer.echo(note, err=True)
        result = comparison.compare(dataset, seed, max_rows, solver)
        lines = [*comparison.summarise(result), *result["notes"]]
        typer.echo(json.dumps(result, indent=1) if as_json else "\n".join(lines))
        if page and not all(map(importlib.util.find_spec, _BOOK_MODULES)):
            typer.echo(f"No page was written. {_NEEDS_BOOK}", err=True)
        elif page:
            from lazyfeat.publishing.build import write_page

            options |= {"file": str(file), "target": target, "seed": seed, "max_rows": max_rows}
            write_page("10_your_data", options | {"solver": solver}, out)
            typer.echo(f"Wrote {out}", err=True)


@contextmanager
def _temporary_store_if_off() -> Iterator[None]:
    """The page repeats the comparison, and should find its runs stored."""
    with tempfile.TemporaryDirectory() as folder:
        off = os.environ.get("LAZYFEAT_CACHE") == "off"
        with mock.patch.dict(os.environ, {"LAZYFEAT_CACHE": folder} if off else {}):
            yield


def _split_words(words: list[str]) -> tuple[str | None, dict[str, Any]]:
    """Typer has no repeatable option of two values, so `-p NAME VALUE` is read here."""
    chapter, parameters, rest = None, {}, list(words)
    while rest:
        word = rest.pop(0)
        if word in ("-p", "--parameter", "--parameters"):
            if len(rest) < 2 or "-p" in rest[:2]:
                raise ValueError(f"-p needs a name and a value, as in -p seeds 3; got {rest[:1]}")
            name, value = rest.pop(0), rest.pop(0)
            # The shell splits an unquoted [2, 3] into words.
            while rest and value[1:].endswith(",") and not rest[0].startswith("-"):
                value += rest.pop(0)
            parameters[name] = value
        elif chapter is None and not word.startswith("-"):
            chapter = word
        else:
            raise ValueError(f"unexpected {word!r}. Set a parameter with -p NAME VALUE")
    if parameters and chapter is None:
        raise ValueError("name the chapter that the parameters are for")
    return chapter, parameters


def _describe(name: str) -> str:
    from lazyfeat.publishing import sources

    lines = [f"{name}: {sources.title(sources.read_chapter(name))}"]
    for parameter, (default, meaning) in sources.parameter_help(name).items():
        if parameter != "profile":
            lines.append(f"  {parameter} = {default}\n      {meaning}")
    return "\n".join(lines)


def _choose_hardware(device: str | None, scheduler: str | None) -> None:
    """Check the choice now, and hand it to the chapters through the environment."""
    from lazyfeat.devices import torch_device
    from lazyfeat.experiments.workers import connect

    for name, value in (("LAZYFEAT_DEVICE", device), ("LAZYFEAT_SCHEDULER", scheduler)):
        if value:
            os.environ[name] = value
    if address := os.environ.get("LAZYFEAT_SCHEDULER"):
        connect(address).close()  # the GPUs may be on the workers alone
    else:
        torch_device()


@contextmanager
def _plain_errors() -> Iterator[None]:
    logging.getLogger("papermill").setLevel(logging.CRITICAL)
    try:
        yield
    except ModuleNotFoundError as error:
        if (error.name or "").partition(".")[0] not in _BOOK_MODULES:
            raise
        typer.echo(f"Error: {error.name} is missing. {_NEEDS_BOOK}", err=True)
        raise typer.Exit(1) from None
    except (ValueError, RuntimeError, OSError) as error:
        typer.echo(f"Error: {error}", err=True)
        raise typer.Exit(2 if isinstance(error, ValueError) else 1) from None
