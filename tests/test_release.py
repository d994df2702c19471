"""What users stored with a release opens whole."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import lazyfeat as lf
from lazyfeat.runs.store import Store

RELEASE = Path(__file__).parent / "data" / "release"


@pytest.mark.parametrize("version", [1, 2])
def test_published_runs_of_earlier_formats_open_whole(version):
    folder = RELEASE / f"format-{version}" / "published"
    (path,) = folder.iterdir()
    header, *lines = map(json.loads, path.read_text().splitlines())
    about = {"sweep": path.stem, "dataset": "mnist", "pool": 60_000, "repeated": False}
    about |= header["fixed"]
    rows = lf.published_runs(folder)[path.stem].to_dict("records")
    assert header["format"] == version
    assert rows == [about | line["job"] | line["result"] for line in lines] != []


def test_predictors_of_version_1_predict_as_they_did():
    expected = json.loads((RELEASE / "predictors-1" / "expected.json").read_text())
    for name, predictions in expected["predictions"].items():
        predictor = lf.load_predictor(RELEASE / "predictors-1" / f"{name}.npz")
        assert np.allclose(predictor(expected["points"]), predictions)
    assert len(expected["predictions"]) == 8


def test_a_stored_run_of_format_1_opens_whole(store):
    shutil.copytree(RELEASE / "format-1" / "runs", store)
    (path,) = store.iterdir()
    result = Store().read(path.stem).result
    with np.load(path) as archive:
        saved = {name[:-7]: archive[name] for name in archive if name.endswith(".result")}
    assert saved
    np.testing.assert_equal(result, saved)
