"""Drawing and wording that the image chapters share. Nothing here estimates anything."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from lazyfeat.experiments.estimates import Estimate
from lazyfeat.publishing.page import plots
from lazyfeat.publishing.page.claims import Claim
from lazyfeat.publishing.page.image_data import ImageData
from lazyfeat.publishing.page.wording import number, with_interval

# A sweep's table for each image set, as `ImageData.sweep` returns them.
Runs = Mapping[str, pd.DataFrame]

SIZE_LABEL = "training images $n$"


def regime_panels(
    data: ImageData, runs: Runs, ylabel: str, measure: str = "", wide: Runs | None = None
) -> list[Any]:
    """For each set, the columns "feature `measure`" and "ntk `measure`" against n.

    The feature regime's means in `wide` are added as stars.
    """
    panels = []
    for name in data.names:
        axes = data.panel(name, SIZE_LABEL, ylabel, scale="xy")
        panels.append(axes)
        if name not in runs:
            continue
        for regime in ("feature", "ntk"):
            column = f"{regime} {measure}".strip()
            plots.band(axes, runs[name], "n", column, **plots.style(regime))
        if wide and name in wide:
            means = wide[name].groupby("n")[f"feature {measure}".strip()].mean()
            star = plots.style("feature", marker="*", label="wide ensemble")
            axes.plot(means.index, means, ls="", ms=10, mfc="white", **star)
        legend_on_top(axes)
    return panels


def legend_on_top(axes: Axes) -> None:
    """Raise the top of a logarithmic axis, so that two rows of legend clear every curve."""
    axes.autoscale(axis="y")
    low, high = axes.get_ylim()
    axes.set_ylim(low, high * (high / low) ** 0.2)
    axes.legend(loc="upper center", ncols=2, columnspacing=1)


def first_drawn(data: ImageData, count: int) -> list[int]:
    """The numbers, from 1, of the first `count` of `regime_panels` whose set was found."""
    return [index for index, name in enumerate(data.names, start=1) if name in data.found][:count]


def lead_panel(xlabel: str, ylabel: str, title: str = "", scale: str = "") -> Any:
    """A panel for the difference between two learners, with a line where they tie."""
    axes = plots.panel(xlabel, ylabel, title, scale)
    axes.axhline(0, color=plots.COLOURS["faint"], lw=1, label="_tie")
    return axes


def label_tiles(
    axes: Axes,
    pitch: int,
    xlabel: str,
    columns: Sequence[float],
    ylabel: str = "",
    rows: Sequence[float] = (),
) -> None:
    """Name the columns and rows of a picture made of square tiles, `pitch` pixels apart."""
    axes.set_axis_on()
    axes.set(xlabel=xlabel, ylabel=ylabel)
    for axis, values in ((axes.xaxis, columns), (axes.yaxis, rows)):
        axis.set_ticks(pitch * (np.arange(len(values)) + 0.5), [f"{value:g}" for value in values])


def narrow_note(sizes: Sequence[int], width: int, narrow_from: int) -> str:
    """A sentence for a caption, on the sizes whose networks have a tenth of the width."""
    narrow = [n for n in sizes if n >= narrow_from]
    if not narrow:
        return f"The networks have {width:,} neurons."
    return f"From $n = {min(narrow)}$ on, the networks have {width // 10:,} neurons, not {width:,}."


def rows_by_size(
    data: ImageData,
    runs: Runs,
    wide: Runs,
    titles: Mapping[str, str],
    estimate: Callable[[pd.DataFrame, str], Estimate],
) -> Iterator[dict[str, str]]:
    """A table's row for each set and size, with a column of estimates for each key of `titles`."""
    for kind, tables in (("", runs), (", ensemble", wide)):
        for name, table in tables.items():
            for n, at_n in table.groupby("n"):
                cells = {title: with_interval(estimate(at_n, key)) for key, title in titles.items()}
                yield {"data, $n$": f"{data.title(name)}, {n}{kind}"} | cells


def width_rows(
    data: ImageData,
    pairs: Mapping[str, tuple[pd.DataFrame, pd.DataFrame]],
    titles: Mapping[str, str],
    estimate: Callable[[pd.DataFrame, str], Estimate],
    width: int,
) -> Iterator[dict[str, str]]:
    """Like `rows_by_size`, with a row for each of the tables from `ImageData.both_widths`."""
    for name, tables in pairs.items():
        for neurons, table in zip((width, width // 10), tables, strict=True):
            cells = {title: with_interval(estimate(table, key)) for key, title in titles.items()}
            yield {"data, $n$": f"{data.title(name)}, {table.n.max()}", "$H$": f"{neurons}"} | cells


def untested(data: ImageData, prefix: str, source: str, statement: str) -> list[Claim]:
    """The claim `prefix`-name, "On that set `statement`", as not run for each missing set."""
    return [
        Claim(f"{prefix}-{name}", source, f"On {data.title(name)} {statement}.").not_run(reason)
        for name, reason in data.missing.items()
    ]


def print_means(runs: Runs, *columns: str) -> None:
    """Print two digits of each mean, for nbval to compare. The columns must not be chaotic."""
    for name, table in runs.items():
        print(name, table.groupby("n")[list(columns)].mean().map(number, digits=2))
