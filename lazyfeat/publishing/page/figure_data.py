"""The numbers that a figure shows, read back from its axes. docs/formats.md gives the format.

To name a curve that is not in the legend, start its label with "_". An artist's `gid` sets its
role ("data", "theory" or "guide"), and `gid="decoration"` leaves it out.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection, PathCollection, PolyCollection, QuadMesh
from matplotlib.colors import same_color
from matplotlib.container import BarContainer, ErrorbarContainer
from matplotlib.contour import ContourSet
from matplotlib.image import AxesImage
from matplotlib.lines import Line2D
from matplotlib.patches import StepPatch
from matplotlib.quiver import Quiver
from matplotlib.ticker import FixedLocator

from lazyfeat.publishing.page.palette import COLOURS, LABELS
from lazyfeat.publishing.page.wording import without_tex

FORMAT = 2
ROLES = ("data", "theory", "guide")

_MOST_CONTOUR_POINTS = 2000
_LEADING_COLUMNS = ("format", "panel", "title", "series", "role")
_TRAILING_COLUMNS = ("standard_error", "low", "high")
_STARTS_A_FORMULA = ("=", "+", "-", "@", "\t", "\r")

# Coordinates under "x" and "y", and any further columns under their own names.
Columns = dict[str, Any]


def figure_csv(panels: Sequence[Any]) -> str:
    """One table for all the panels, or "" if they show only pictures."""
    tables = [
        table.assign(format=FORMAT, panel=index, title=without_tex(axes.get_title(loc="left")))
        for index, axes in enumerate(panels, start=1)
        if len(table := plotted_numbers(axes))
    ]
    if not tables:
        return ""
    table = pd.concat(tables).replace([np.inf, -np.inf], np.nan).dropna(axis=1, how="all")
    named = [name for name in table if name not in _LEADING_COLUMNS + _TRAILING_COLUMNS]
    order = [*_LEADING_COLUMNS, *named, *(name for name in _TRAILING_COLUMNS if name in table)]
    cells = table[order].map(_as_cell).rename(columns=_as_cell)
    return str(cells.to_csv(index=False, lineterminator="\n"))


def plotted_numbers(axes: Any) -> pd.DataFrame:
    """All that a panel plots: a row for each point, in columns named after the axes."""
    parts, seen = [], Counter[tuple[str, str]]()
    for layer in (axes, *(twin for twin in axes.figure.axes if _is_twin(twin, axes))):
        x_name = without_tex(layer.get_xlabel() or axes.get_xlabel()) or "horizontal"
        y_name = without_tex(layer.get_ylabel() or axes.get_ylabel()) or "vertical"
        y_column = f"{y_name} (vertical)" if y_name == x_name else y_name
        for artist, columns in _series(layer):
            role = _role(artist, columns)
            name = _label(artist) or _default_name(artist, role, y_name)
            seen[name, role] += 1
            if seen[name, role] > 1:
                name += f" ({seen[name, role]})"
            for key, axis in (("x", layer.xaxis), ("y", layer.yaxis)):
                if key in columns:
                    columns[key] = _as_ticked(columns[key], axis, isinstance(artist, AxesImage))
            table = pd.DataFrame(columns).rename(columns={"x": x_name, "y": y_column})
            table = table.rename(columns={taken: f"{taken} (axis)" for taken in _LEADING_COLUMNS})
            parts.append(table.assign(series=name, role=role))
    parts.sort(key=lambda part: "guide" in set(part.role))
    return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame()


def _is_twin(other: Any, axes: Any) -> bool:
    groups = axes.get_shared_x_axes(), axes.get_shared_y_axes()
    return other is not axes and any(group.joined(axes, other) for group in groups)


def _series(axes: Any) -> Iterator[tuple[Any, Columns]]:
    contained = {child for container in axes.containers for child in container.get_children()}
    drawn = [*axes.lines, *axes.collections, *axes.images, *axes.patches]
    for artist in (*axes.containers, *drawn):
        if isinstance(artist, BarContainer):
            yield artist, _bars(artist)
        elif isinstance(artist, ErrorbarContainer):
            yield artist, _error_bars(artist)
        elif isinstance(artist, tuple) or artist in contained or artist.get_gid() == "decoration":
            continue
        elif columns := _columns(artist, axes):
            yield artist, columns


def _columns(artist: Any, axes: Any) -> Columns:
    match artist:
        case Line2D():
            return _line(artist, axes)
        case Quiver():
            return _points(artist.get_offsets()) | {"arrow_dx": artist.U, "arrow_dy": artist.V}
        case PathCollection():
            return _markers(artist)
        case QuadMesh():
            corners = np.asarray(artist.get_coordinates())
            values = _flat(artist.get_array())
            if values.size != corners[..., 0].size:
                corners = (corners[:-1, :-1] + corners[1:, 1:]) / 2
            return _points(corners) | {_value_name(artist): values}
        case AxesImage() if len(artist.get_shape()) == 2:
            return _cells(artist)
        case ContourSet():
            return _contours(artist)
        case LineCollection() if segments := artist.get_segments():
            pieces = np.repeat(np.arange(len(segments)) + 1, [len(piece) for piece in segments])
            return _points(np.vstack(segments)) | {"piece": pieces}
        case PolyCollection() if paths := artist.get_paths():
            outline = pd.DataFrame(_points(np.vstack([path.vertices for path in paths])))
            edges = outline.groupby("x").y.agg(["min", "max"])
            return {"x": edges.index, "low": _flat(edges["min"]), "high": _flat(edges["max"])}
        case StepPatch():
            values, bins, _ = artist.get_data()
            return {"x": (bins[:-1] + bins[1:]) / 2, "y": values}
    return {}


def _line(line: Any, axes: Any) -> Columns:
    points = _points(line.get_xydata())
    if line.get_transform() is axes.transData or hasattr(line, "columns"):
        return points | getattr(line, "columns", {})
    # A line across the whole panel has one coordinate only.
    across = {"y": axes.get_yaxis_transform(), "x": axes.get_xaxis_transform()}
    return {key: points[key][:1] for key in across if line.get_transform() is across[key]}


def _markers(markers: Any) -> Columns:
    """With their colours and their areas, if those vary."""
    columns = _points(markers.get_offsets())
    if (values := markers.get_array()) is not None:
        columns[_value_name(markers)] = _flat(values)
    if len(markers.get_sizes()) > 1:
        columns["marker_area"] = markers.get_sizes()
    return columns | getattr(markers, "columns", {})


def _bars(bars: Any) -> Columns:
    along, across = ("y", "x") if bars.orientation == "horizontal" else ("x", "y")
    centres = _points([bar.get_center() for bar in bars])
    return {along: centres[along], across: bars.datavalues}


def _error_bars(container: Any) -> Columns:
    line, _, bars = container.lines
    ends = np.array([s if len(s) else np.full((2, 2), np.nan) for s in bars[-1].get_segments()])
    columns = _points(line.get_xydata() if line else ends.mean(axis=1))
    if len(ends) == len(columns["x"]):
        low, high = ends[:, :, int(container.has_yerr)].T
        columns |= {"low": low, "high": high}
    return columns


def _cells(image: Any) -> Columns:
    values, (left, right, bottom, top) = image.get_array(), image.get_extent()
    first, last = (bottom, top) if image.origin == "lower" else (top, bottom)
    rows, columns = (np.ravel(index) + 0.5 for index in np.indices(values.shape))
    x = left + columns * (right - left) / values.shape[1]
    y = first + rows * (last - first) / values.shape[0]
    known = np.isfinite(_flat(values))
    return {"x": x[known], "y": y[known], _value_name(image): _flat(values)[known]}


def _contours(contours: Any) -> Columns:
    """Matplotlib keeps only the outlines of the levels, so the table holds points on those."""
    outlines = [path.vertices for path in contours.get_paths()]
    levels = np.repeat(contours.layers, [len(outline) for outline in outlines])
    step = len(levels) // _MOST_CONTOUR_POINTS + 1
    return _points(np.vstack(outlines)[::step]) | {_value_name(contours): levels[::step]}


def _points(points: Any) -> Columns:
    x, y = _flat(points).reshape(-1, 2).T
    return {"x": x, "y": y}


def _flat(values: Any) -> Any:
    return np.ma.filled(np.ma.asarray(values, dtype=float), np.nan).ravel()


def _as_ticked(values: Any, axis: Any, cells: bool) -> Any:
    """Positions that stand for categories, or for the cells of a map, as their ticks' labels."""
    if not isinstance(axis.get_major_locator(), FixedLocator) and not axis.have_units():
        return values
    ticks = axis.get_majorticklocs()
    labels = dict(zip(ticks, axis.get_major_formatter().format_ticks(ticks), strict=True))
    positions = np.round(np.asarray(values, dtype=float), 9)
    counts_up = np.array_equal(ticks, np.arange(len(ticks)))
    if (cells or counts_up) and all(labels.get(position) for position in positions):
        return [without_tex(labels[position]).replace("−", "-") for position in positions]
    return values


def _role(artist: Any, columns: Columns) -> str:
    """As the book's style draws it, unless the artist's `gid` names a role."""
    if not isinstance(artist, tuple) and artist.get_gid() in ROLES:
        return str(artist.get_gid())
    if not isinstance(artist, Line2D) or hasattr(artist, "columns"):
        return "data"
    bare = artist.get_marker() in ("None", "none", "", " ", None)
    if bare and artist.is_dashed():
        return "theory"
    faint = bare and same_color(artist.get_color(), COLOURS["faint"])
    return "guide" if faint or len(columns) == 1 else "data"


def _label(artist: Any) -> str:
    label = str(artist.get_label() or "")
    unnamed = label.startswith(("_child", "_container", "_nolegend"))
    return "" if unnamed else without_tex(label.lstrip("_"))


def _value_name(artist: Any) -> str:
    bar = artist.colorbar.ax if artist.colorbar else None
    name = without_tex(bar.get_ylabel() or bar.get_xlabel()) if bar else ""
    return name or (_label(artist) if isinstance(artist, AxesImage) else "") or "colour_value"


def _default_name(artist: Any, role: str, y_name: str) -> str:
    if isinstance(artist, QuadMesh | AxesImage | ContourSet):
        return "contours" if isinstance(artist, ContourSet) else "map"
    if isinstance(artist, Quiver | PathCollection):
        return "arrows" if isinstance(artist, Quiver) else "points"
    if isinstance(artist, Line2D):
        for regime, label in LABELS.items():
            if same_color(artist.get_color(), COLOURS[regime]):
                return label
    return {"data": y_name, "theory": "prediction", "guide": "reference"}[role]


def _as_cell(value: Any) -> str:
    if not isinstance(value, str):
        if pd.isna(value):
            return ""
        is_whole = abs(value) < 1e15 and value == int(value)
        return f"{int(value)}" if is_whole else f"{value:.5g}"
    # A spreadsheet would run text that looks like a formula.
    runs = value.startswith(_STARTS_A_FORMULA) and pd.isna(pd.to_numeric(value, errors="coerce"))
    return f"'{value}" if runs else value
