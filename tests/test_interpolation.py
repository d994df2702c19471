"""What both regimes do with awkward and invalid training sets."""

from functools import partial

import numpy as np
import pytest

import lazyfeat as lf

LEARNERS = pytest.mark.parametrize(
    "fit",
    [lf.fit_min_norm, lf.fit_lazy, partial(lf.fit_lazy, kernel="rfk")],
    ids=["feature", "ntk", "rfk"],
)


def target(x):
    return np.linalg.norm(x, axis=1) + x[:, 0]


@LEARNERS
@pytest.mark.parametrize("d", [2, 3, 5])
def test_redundant_points_change_nothing(fit, d):
    x, z = lf.sample_sphere(12, d, 0), lf.sample_sphere(200, d, 1)
    minimal = np.vstack([x, -x[:d]])
    redundant = np.vstack([np.zeros((1, d)), x, x[:4], 3 * x[2:6], -x, -0.5 * x[:3]])
    predictor = fit(redundant, target(redundant))
    assert np.allclose(predictor(redundant), target(redundant), atol=1e-7)
    assert np.allclose(predictor(z), fit(minimal, target(minimal))(z), atol=5e-3)


@LEARNERS
@pytest.mark.parametrize(
    ("x", "y", "message"),
    [
        ([[1, 0], [0, np.nan]], [1, 1], r"x holds NaN.*\[1, 1\]"),
        ([[1, 0], [0, 1]], [1, np.inf], "y holds NaN or infinity"),
        ([[1, 0], [0, 1]], [1, 1, 1], r"y must have shape \(2,\)"),
        ([1, 0], [1, 1], r"x must have shape \(n, d\)"),
        (np.empty((0, 2)), [], "empty"),
        ([["a", "b"]], [1], "real numbers"),
        ([[1, 0], [0, 1], [2, 0]], [1, 1, 1], "rows 0 and 2 .* conflicting labels"),
        ([[1, 0], [0, 0]], [1, 1], "row 1 of x is zero"),
        ([[1, 0], [-1, 0], [0, 1], [0, -1], [1, 1], [-1, -1]], [1, 1, 1, 1, 1, 2], "antipodal"),
    ],
)
def test_errors_say_why(fit, x, y, message):
    with pytest.raises(ValueError, match=message):
        fit(x, y)


@LEARNERS
def test_zero_labels_give_the_zero_function(fit):
    z = lf.sample_sphere(5, 3, 1)
    assert np.array_equal(fit(lf.sample_sphere(4, 3, 0), np.zeros(4))(z), np.zeros(5))
    assert np.array_equal(fit(np.zeros((2, 3)), np.zeros(2))(z), np.zeros(5))


@LEARNERS
def test_predictor_checks_its_input_and_owns_its_data(fit):
    x = lf.sample_sphere(6, 3, 0)
    predictor, first = fit(x, np.ones(6)), x[0].copy()
    x[:] = 0
    assert predictor(first) == pytest.approx(1)
    with pytest.raises(ValueError, match="dimension 3"):
        predictor(np.ones((2, 4)))


@LEARNERS
def test_refuses_what_cannot_fit_in_memory(fit):
    with pytest.raises(ValueError, match="GB of memory"):
        fit(lf.sample_sphere(1_000_000, 3, 0), np.ones(1_000_000))
