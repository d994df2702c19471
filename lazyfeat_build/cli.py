"""The `lazyfeat` command."""

import os
from pathlib import Path
from typing import Annotated, Any

import typer

from lazyfeat import settings
from lazyfeat.files import IN_CHECKOUT, ROOT
from lazyfeat_build.compare_command import compare
from lazyfeat_build.errors import plain_errors

app = typer.Typer(
    help="Build and rerun the book on when learning features helps a neural network.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

Profile = Annotated[str, typer.Option(help="The sizes to run at: smoke, laptop, edition or paper.")]
Fresh = Annotated[
    bool, typer.Option("--fresh", help="Compute every run, even if it is published or stored.")
]
Execute = Annotated[bool, typer.Option(help="Execute the chapters before rendering.")]
Only = Annotated[
    list[str] | None, typer.Option(metavar="CHAPTER", help="Just this chapter. May be repeated.")
]
Out = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="Gets book/ and _build/. A checkout gets _build/ alone."),
]
Device = Annotated[str | None, typer.Option(help="Where heavy algebra runs: cpu, cuda or cuda:N.")]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Send sweeps to this Dask scheduler.")
]


@app.command()
def build(
    profile: Profile = "edition",
    out: Out = None,
    execute: Execute = True,
    only: Only = None,
    fresh: Fresh = False,
    first_seed: Annotated[int, typer.Option(min=0, help="Use the seeds from this one on.")] = 0,
    device: Device = None,
    scheduler: Scheduler = None,
) -> None:
    """Execute every chapter with papermill, then render the site."""
    with plain_errors():
        from lazyfeat.publishing.page.parameters import PROFILES, Choice
        from lazyfeat_build.executing.build import build_book

        profile = Choice(PROFILES).check("--profile", profile)
        names = _chapters(only) if execute else []
        if names:
            _choose_hardware(device, scheduler)
        parameters = {"profile": profile, "first_seed": first_seed}
        page = build_book(_folder(out), names, parameters, fresh)
        typer.echo(f"The book is at {page}")


@app.command()
def publish(
    execute: Execute = True,
    only: Only = None,
    fresh: Fresh = False,
    device: Device = None,
    scheduler: Scheduler = None,
) -> None:
    """Build the edition, and make it the one under book/ in this checkout."""
    with plain_errors():
        from lazyfeat_build.executing.edition import publish_book

        _choose_hardware(device, scheduler)
        publish_book(_chapters(only) if execute else [], fresh)
        typer.echo("The new edition is in book/, ready to commit.")


@app.command()
def audit(
    minutes: Annotated[float, typer.Option(min=0, help="About how long to recompute for.")] = 10,
    renew: Annotated[
        bool, typer.Option("--renew", help="Keep retired runs that the new code gives bit for bit.")
    ] = False,
    only: Only = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="With --renew, write to DIR/book/runs.")
    ] = None,
    device: Device = None,
    scheduler: Scheduler = None,
) -> None:
    """Recompute a random sample of the published runs, and compare."""
    with plain_errors():
        from lazyfeat_build.executing.audit import audit_book
        from lazyfeat_build.executing.renewal import renew_book

        names = _chapters(only)
        _choose_hardware(device, scheduler)
        typer.echo(renew_book(names, _folder(out)) if renew else audit_book(names, 60 * minutes))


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
    fresh: Fresh = False,
    device: Device = None,
    scheduler: Scheduler = None,
) -> None:
    """Rerun one chapter, as a notebook and a web page. With no chapter, list them all."""
    with plain_errors():
        from lazyfeat_build import sources
        from lazyfeat_build.executing.rerun import run_chapter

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
        written = run_chapter(name, parameters, out, fresh)
        typer.echo(f"Wrote {', '.join(map(str, written))}")


@app.command()
def pdf(out: Out = None) -> None:
    """Print the published book as one PDF."""
    with plain_errors():
        from lazyfeat_build.site.pdf import write_pdf

        typer.echo(f"Wrote {write_pdf(_folder(out))}")


@app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})
def lab(
    context: typer.Context,
    folder: Annotated[Path, typer.Option(help="Gets your copies of the chapters.")] = Path("lab"),
) -> None:
    """Open the chapters in JupyterLab, which takes any further options."""
    with plain_errors():
        from lazyfeat_build.lab import open_lab

        status = open_lab(folder, context.args)
    raise typer.Exit(status)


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
    with plain_errors():
        from lazyfeat.images import catalogue
        from lazyfeat_build.download import fetch_images

        root, failures = catalogue.download_folder(), []
        for name in [catalogue.data_set_name(name) for name in names or catalogue.TITLES]:
            try:
                images = fetch_images(name, root, mirror)
                typer.echo(f"{images.describe()} is in {root / catalogue.FOLDERS[name]}")
            except (OSError, ValueError) as error:
                failures.append(f"{catalogue.TITLES[name]}: {error}")
        if failures:
            raise OSError("\n".join(failures))


app.command()(compare)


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


def _chapters(only: list[str] | None) -> list[str]:
    """In reading order."""
    from lazyfeat_build import sources

    chosen = [sources.find_chapter(name) for name in only or []]
    return [name for name in sources.chapter_names() if name in chosen or not only]


def _folder(out: Path | None) -> Path:
    return (out or (ROOT if IN_CHECKOUT else Path.cwd())).resolve()


def _describe(name: str) -> str:
    from lazyfeat_build import sources

    lines = [f"{name}: {sources.title(sources.read_chapter(name))}"]
    for parameter, (default, meaning) in sources.parameter_help(name).items():
        if parameter != "profile":
            lines.append(f"  {parameter} = {default}\n      {meaning}")
    return "\n".join(lines)


def _choose_hardware(device: str | None, scheduler: str | None) -> None:
    """Check the choice now, and hand it to the chapters through the environment."""
    from lazyfeat.devices import torch_device
    from lazyfeat.runs.cluster import connect

    for name, value in ((settings.DEVICE, device), (settings.SCHEDULER, scheduler)):
        if value:
            os.environ[name] = value
    if address := settings.scheduler():
        connect(address).close()
    torch_device()
