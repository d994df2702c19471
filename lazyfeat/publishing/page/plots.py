"""The book's plot style. These helpers draw arrays and fit nothing.

Each panel is an image of its own, so that a row of them wraps on a phone instead of shrinking.
"""

import io
from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.collections import LineCollection
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter
from matplotlib.transforms import ScaledTranslation
from numpy.typing import ArrayLike
from PIL import Image

from lazyfeat.checks import Array
from lazyfeat.experiments.estimates import Estimate
from lazyfeat.publishing.page.figure_data import plotted_numbers as plotted_numbers
from lazyfeat.publishing.page.palette import COLOURS as COLOURS
from lazyfeat.publishing.page.palette import LABELS as LABELS

TITLES = {"feature": "Feature regime", "ntk": "NTK", "rfk": "RFK"}
MARKERS = {"feature": "o", "ntk": "s", "rfk": "^"}

_DPI, _SCREEN_DPI = 200, 100

mpl.rcParams.update(
    {
        "font.size": 9.5,
        "legend.fontsize": 8.5,
        "legend.frameon": False,
        "legend.labelspacing": 0.25,
        "legend.handlelength": 1.6,
        "axes.titlesize": 9.5,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "lines.linewidth": 1.5,
        "lines.markersize": 3.5,
        "pdf.fonttype": 42,  # journals refuse the default, Type 3
        "ps.fonttype": 42,
    }
)


def panel(
    xlabel: str = "",
    ylabel: str = "",
    title: str = "",
    scale: str = "",
    size: tuple[float, float] = (3.5, 2.9),
    axes: Any = None,
    **options: Any,
) -> Any:
    """Labelled axes, on a figure of their own unless you pass your `axes`.

    `scale` names the logarithmic axes: "x", "y" or "xy".
    """
    if axes is None:
        axes = Figure(figsize=size, layout="constrained").add_subplot(**options)
    else:
        axes.set(**options)
    axes.set(xlabel=xlabel, ylabel=ylabel)
    axes.set_title(title, loc="left")
    for name in scale:
        axes.set(**{f"{name}scale": "log"})
    return axes


def picture(
    image: ArrayLike,
    title: str = "",
    size: tuple[float, float] = (3.5, 2.9),
    axes: Any = None,
    **options: Any,
) -> Any:
    """A panel that shows an array as an image. Its pixels are not data, so they get no CSV."""
    axes = panel(title=title, size=size, axes=axes)
    look = {"cmap": "gray", "interpolation": "nearest", "gid": "decoration"}
    axes.imshow(image, **look | options)
    axes.set_axis_off()
    return axes


def style(regime: str, **changes: Any) -> dict[str, Any]:
    """The colour, marker and label of a regime."""
    return {"color": COLOURS[regime], "marker": MARKERS[regime], "label": LABELS[regime]} | changes


def shades(count: int) -> Array:
    """Colours for an ordered family of curves, distinct from those of the regimes."""
    return mpl.colormaps["viridis"](np.linspace(0, 0.85, count))


def band(axes: Axes, runs: pd.DataFrame, x: str, y: str, **options: Any) -> pd.Series:
    """Draw the mean over seeds, and a band of one standard error. Returns the mean."""
    groups = runs[y].astype(float).groupby(runs[x].astype(float))
    mean, error = groups.mean(), groups.sem().fillna(0)
    options.setdefault("marker", "o")
    (line,) = axes.plot(mean.index, mean, **options)
    low = (mean - error).clip(lower=mean / 10) if axes.get_yscale() == "log" else mean - error
    shade: Any = {"color": line.get_color(), "alpha": 0.2, "lw": 0, "gid": "decoration"}
    axes.fill_between(mean.index, low, mean + error, **shade)
    line.columns = {"standard_error": groups.sem().to_numpy()}  # type: ignore[attr-defined]
    mean.attrs["label"] = options.get("label", "")
    return mean


def learning_curves(
    runs: pd.DataFrame,
    title: str = "",
    exponents: Mapping[str, float] | None = None,
    ylabel: str = r"test error $\epsilon$",
    span: float = 16,
    axes: Any = None,
) -> Any:
    """Each regime's column of `runs` against n, with the predicted `exponents` dashed."""
    axes = panel("training points $n$", ylabel, title, "xy", axes=axes)
    for regime in LABELS:
        if regime not in runs or runs[regime].isna().all():
            continue
        exponent, label = (exponents or {}).get(regime, np.inf), LABELS[regime]
        if np.isfinite(exponent):
            label += f", $n^{{-{exponent:.3g}}}$"
        curve = band(axes, runs.dropna(subset=regime), "n", regime, **style(regime, label=label))
        if np.isfinite(exponent):
            slope(axes, curve, exponent, span, label=f"_predicted slope, {LABELS[regime]}")
    axes.legend(loc="lower left")
    return axes


def estimates(
    axes: Axes, points: Mapping[float, Estimate | None], shift: float = 0, **options: Any
) -> None:
    """Markers at each estimate, with a bar for its interval if it has one.

    `shift` draws them so many points to the right, clear of others. The data keep their places.
    """
    figure: Any = axes.figure
    moved = axes.transData + ScaledTranslation(shift / 72, 0, figure.dpi_scale_trans)
    known = {x: estimate for x, estimate in points.items() if estimate}
    options.setdefault("ls", "")
    (line,) = axes.plot(list(known), [e.value for e in known.values()], **options)
    ends = {end: [getattr(e, end) for e in known.values()] for end in ("low", "high")}
    line.columns = ends  # type: ignore[attr-defined]
    line.set_transform(moved)
    for x, e in known.items():
        if np.isfinite(e.high - e.low):
            bar = axes.vlines(x, e.low, e.high, color=line.get_color(), lw=1, gid="decoration")
            bar.set_transform(moved)


def slope(axes: Axes, curve: pd.Series, exponent: float, span: float = 16, **options: Any) -> None:
    """A dashed line x^(-exponent) beside the end of a curve. Its height is not a prediction."""
    last = curve.index[-1]
    x = np.array([max(last / span, curve.index[0]), last])
    label = f"_slope {0 - exponent:.3g}, {curve.attrs.get('label') or 'predicted'}"
    options = {"ls": "--", "lw": 1.1, "color": COLOURS["target"], "label": label, **options}
    axes.plot(x, curve.iloc[-1] * (x / last) ** -exponent, **options)


def to_png(axes: Axes) -> tuple[bytes, int]:
    """The panel as a palette PNG, a third the size of a plain one, and its width on screen."""
    for axis in (axes.xaxis, axes.yaxis):
        low, high = sorted(axis.get_view_interval())
        if axis.get_scale() == "log":
            axis.set_minor_formatter(NullFormatter())
            if high < 100 * low:  # less than two decades need more labels than the powers of ten
                ticks = (1, 2, 5) if high > 5 * low else (1, 1.5, 2, 3, 4, 5, 6, 8)
                axis.set_major_locator(LogLocator(subs=ticks))
                axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    figure: Any = axes.figure
    plain, small = io.BytesIO(), io.BytesIO()
    figure.savefig(plain, format="png", dpi=_DPI, facecolor="white")
    palette = Image.open(plain).convert("RGB").quantize(255, Image.Quantize.MAXCOVERAGE)
    palette.save(small, format="png", optimize=True)
    return small.getvalue(), round(figure.get_figwidth() * _SCREEN_DPI)


def to_pdf(panels: Sequence[Any]) -> bytes:
    """A vector file with a page for each panel, and its fonts embedded."""
    file = io.BytesIO()
    with PdfPages(file, metadata={"CreationDate": None}) as pages:
        for axes in panels:
            pages.savefig(axes.figure, dpi=_DPI)
    return file.getvalue()


def winner_map(
    table: pd.DataFrame,
    xlabel: str,
    ylabel: str,
    title: str,
    limit: float = 3,
    value: str = "",
    axes: Any = None,
) -> Any:
    """A grid of signed values: the feature regime's colour above zero, and the NTK's below.

    `value` names them in the figure's CSV; by default the title does.
    """
    axes = panel(xlabel, ylabel, title, axes=axes)
    colours = LinearSegmentedColormap.from_list("", [COLOURS["ntk"], "#f7f7f7", COLOURS["feature"]])
    shown = {"origin": "lower", "aspect": "auto", "label": value or title}
    axes.imshow(table, cmap=colours, vmin=-limit, vmax=limit, **shown)
    for (row, column), cell in np.ndenumerate(table.to_numpy()):
        if np.isfinite(cell):
            text = f"{round(cell, 1) + 0:+.1f}".replace("-", "−")
            if abs(cell) > limit:
                text = f"> +{limit:g}" if cell > 0 else f"< −{limit:g}"
            ink = "white" if cell > 0.6 * limit else "black"
            axes.text(column, row, text, ha="center", va="center", color=ink, fontsize=8.5)
    axes.set_xticks(range(table.shape[1]), [f"{x:g}" for x in table.columns])
    axes.set_yticks(range(table.shape[0]), [f"{y:g}" for y in table.index])
    return axes


def mesh(axes: Axes, u: Array, v: Array, every: int) -> None:
    """Every few rows and columns of a grid of points with coordinates u and v."""
    points = np.dstack([u, v])
    lines = [*points[::every], *points.swapaxes(0, 1)[::every]]
    grid = LineCollection(lines, colors=COLOURS["target"], linewidths=0.5, gid="decoration")
    axes.add_collection(grid)
