"""`compare(model=)` with classes and with images, and its report."""

import html
import re
from pathlib import Path

import numpy as np
import pytest
from torch import nn

import lazyfeat as lf
from lazyfeat.comparison import architecture, race
from lazyfeat.comparison.flat_images import square_shape
from lazyfeat.comparison.report.advice import recipe
from lazyfeat.comparison.splits import Sample

RNG = np.random.default_rng(0)
CLASSES = np.arange(60) % 3
IMAGES = RNG.integers(0, 100, (60, 4, 4)).astype(float)
IMAGES[np.arange(60), 1, CLASSES] += 155
IMAGES[:, 0, :2] = 0  # a border, in which a single image has ink
IMAGES[5, 0, 1] = 40
FLAT = IMAGES.reshape(60, 16)
QUICK = {"repeats": 1, "curves": False, "starts": 2, "training": {"steps": 10}}


def make_model(inputs, outputs):
    return nn.Sequential(nn.Flatten(), nn.Linear(inputs, 8), nn.Tanh(), nn.Linear(8, outputs))


@pytest.fixture(scope="module")
def result():
    return lf.compare((FLAT, CLASSES), model=make_model, **QUICK)


def test_flat_and_shaped_images_give_the_same_numbers(result):
    shaped = lf.compare((IMAGES, CLASSES), model=make_model, **QUICK)
    assert shaped | {"notes": []} == result | {"notes": []}
    assert result["model"]["outputs"] == 3 and result["feature"] < result["baseline"] / 2


def test_a_table_is_not_taken_for_images():
    assert square_shape(FLAT) == (1, 4, 4) and square_shape(np.tile(FLAT, 3)) == (3, 4, 4)
    assert square_shape(FLAT * np.geomspace(1, 1000, 16)) is None
    assert square_shape(FLAT[:, :15]) is None


@pytest.mark.parametrize(("outputs", "networks"), [(4, 1), (1, 3)])
def test_one_network_learns_all_the_classes_if_it_has_the_outputs(outputs, networks, monkeypatch):
    fits = []
    monkeypatch.setattr(
        architecture, "fit_module", lambda *a, **k: fits.append(1) or lf.fit_module(*a, **k)
    )
    # No row has the class 1, so the outputs must be matched to the classes that there are.
    sample = Sample(FLAT, np.array([0.0, 2, 3])[CLASSES], True, np.zeros(16, bool), (4, 4), 0)
    training = {"optimiser": "descent", "alpha": 1, "steps": 15}
    design = architecture.Architecture(make_model, (16, outputs), (16,), 2, training, outputs)
    assert architecture.run_trained(sample, design, "feature", 39, 0)["error"] < 0.1
    assert len(fits) == 2 * networks


def test_the_lazy_side_is_never_flattened():
    options = architecture.options_for("lazy", {"alpha": 1, "flatten": 1, "steps": 3})
    assert options == {"alpha": 1e4, "steps": 3}


def test_the_report_shows_each_layers_ranks(result, tmp_path):
    lf.write_report(result, (FLAT, CLASSES), tmp_path / "page.html")
    page = html.unescape((tmp_path / "page.html").read_text(encoding="utf-8"))
    (row,) = re.findall(r"<td>1\.weight</td>(.*)", page)
    start, _, change = map(float, re.findall(r">([\d.]+)<", row))
    # An m by n matrix of independent entries has a rank near mn/(m + n).
    assert start == pytest.approx(8 * 16 / 24, rel=0.1) and change < 3
    assert f"has the rank {change}" in page


@pytest.mark.parametrize(
    ("x", "classes", "outputs"),
    [(FLAT, 3, 3), (IMAGES, 3, 1), (FLAT[:, :15], 2, 1), (FLAT[:, :15], 2, 2)],
    ids=["flat", "shaped", "constant column", "two outputs"],
)
def test_the_reports_lines_fit_that_same_model(result, x, classes, outputs, tmp_path, monkeypatch):
    y = np.array(["a", "b", "c"])[CLASSES % classes]
    monkeypatch.chdir(tmp_path)
    np.savez(Path("xy"), x=x, y=y)
    changes = {"recommended": "feature", "model": {"arguments": 0, "outputs": outputs}}
    changes["training"] = result["training"] | {"steps": 60}
    names = {"make_model": lambda: make_model(x[0].size, outputs)}
    exec(recipe(result | changes, race.as_dataset((x, y), None, for_a_model=True)), names)
    assert np.mean(names["predictions"] == y) > 0.9
