import io

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from pypdf import PdfReader

from lazyfeat import Estimate
from lazyfeat.publishing.page import image_plots, plots
from lazyfeat.publishing.page.figure_data import figure_csv


def table(*panels):
    return pd.read_csv(io.StringIO(figure_csv(panels)))


def test_curves_have_named_columns_and_theory_apart():
    runs = pd.DataFrame({"n": [10, 10, 100, 100], "ntk": [1, 3, 0.01, 0.03]})
    rows = table(plots.learning_curves(runs, r"$\nu_t = 1$", {"ntk": 2}))
    assert list(rows.role) == ["data", "data", "theory", "theory"]
    assert set(rows.title) == {"ν_t = 1"}
    assert list(rows["training points n"]) == [10, 100] * 2
    assert list(rows["test error ε"]) == pytest.approx([2, 0.02] * 2)
    assert list(rows.standard_error.dropna()) == pytest.approx([1, 0.01])


def test_a_shifted_marker_keeps_its_place_in_the_data():
    axes = plots.panel("s", "exponent")
    plots.estimates(axes, {1: Estimate(4, 3, 5)}, shift=5)
    assert table(axes)[["s", "exponent", "low", "high"]].values.tolist() == [[1, 4, 3, 5]]
    drawn = axes.lines[0].get_transform().transform([1, 4])
    assert drawn - axes.transData.transform([1, 4]) == pytest.approx([5 * axes.figure.dpi / 72, 0])


def test_plots_go_into_the_callers_axes():
    left, right = Figure().subplots(1, 2)
    runs = pd.DataFrame({"n": [10, 100], "ntk": [1, 0.1]})
    assert plots.learning_curves(runs, axes=left) is left and left.get_yscale() == "log"
    assert plots.winner_map(pd.DataFrame([[1.0]]), "n", "s", "", axes=right) is right


def test_the_vector_file_has_a_page_for_each_panel_and_no_type_3_font():
    pdf = plots.to_pdf([plots.panel("first $n$"), plots.panel("second")])
    pages = PdfReader(io.BytesIO(pdf)).pages
    assert ["second" in page.extract_text() for page in pages] == [False, True]
    assert b"/Type3" not in pdf and b"/FontFile2" in pdf


def test_intervals_and_guides():
    axes = plots.panel("d", "lead")
    plots.estimates(axes, {2: Estimate(1, 0.5, 2), 3: None, 4: Estimate(3, -np.inf, np.inf)})
    axes.errorbar([5], [1], yerr=[0.25], label="bar")
    axes.axhline(7)
    axes.plot([0, 1], [0, 1], gid="decoration")
    rows = table(axes).astype(object).fillna("")[["role", "d", "lead", "low", "high"]]
    assert rows.to_numpy().tolist() == [
        ["data", 5, 1, 0.75, 1.25],
        ["data", 2, 1, 0.5, 2],
        ["data", 4, 3, "", ""],
        ["guide", "", 7, "", ""],
    ]


def test_points_arrows_and_bars():
    axes, bars = plots.panel(), plots.panel("model", "error")
    axes.scatter([1], [2], c=[3])
    axes.quiver([0], [0], [0.6], [0.8])
    bars.bar(["a", "b"], [4, 5])
    point, arrow, _, bar = table(axes, bars).itertuples()
    assert (point.horizontal, point.vertical, point.colour_value) == (1, 2, 3)
    assert (arrow.series, arrow.arrow_dx, arrow.arrow_dy) == ("arrows", 0.6, 0.8)
    assert (bar.panel, bar.model, bar.error) == (2, "b", 5)


def test_maps_keep_their_values():
    axes = plots.panel("d", "s")
    axes.figure.colorbar(axes.pcolormesh([2, 3], [10, 20], [[1, 2], [3, 4]]), label="lead")
    cells = [[2, 10, 1], [3, 10, 2], [2, 20, 3], [3, 20, 4]]
    assert table(axes)[["d", "s", "lead"]].to_numpy().tolist() == cells
    grid = pd.DataFrame([[1, 2], [3, np.nan]], index=[10, 20], columns=[2, 3])
    rows = table(plots.winner_map(grid, "d", "s", "Who wins", value="lead"))
    assert rows[["d", "s", "lead"]].to_numpy().tolist() == cells[:3]


def test_contours_lie_on_their_levels():
    axes = plots.panel("u", "v")
    axes.contour([0, 1], [0, 1], [[0, 1], [0, 1]], levels=[0.25, 0.5])
    rows = table(axes)
    assert list(rows.u) == list(rows.colour_value) == [0.25, 0.25, 0.5, 0.5]


def test_a_users_text_stays_text():
    axes = plots.panel("=1+1", "y")
    axes.plot([-1], [2], label='@SUM(A1), "x"')
    rows = table(axes)
    assert (rows.series[0], rows["'=1+1"][0]) == ('\'@SUM(A1), "x"', -1)


def test_a_picture_has_no_table():
    axes = plots.picture(np.eye(4))
    assert figure_csv([axes]) == ""
    image_plots.label_tiles(axes, 2, "noise", [0, 3])
    assert figure_csv([axes]) == ""


def test_markers_keep_what_their_areas_show():
    axes = plots.panel("u", "v")
    axes.scatter([1, 2], [3, 4], [10, 40]).columns = {"weight": [0.1, -0.4]}
    assert table(axes)[["marker_area", "weight"]].to_numpy().tolist() == [[10, 0.1], [40, -0.4]]
