"""The spiked model, the finite-width learners and the blocked learning curve."""

import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.preprocessing import PolynomialFeatures

import lazyfeat as lf


def test_spiked_covariance_and_known_norms():
    model = lf.SpikedCovariates.from_exponents(16, eta=0.5, kappa=0.5, rng=0)
    assert (model.d_s, model.snr, model.effective_dimension) == (4, 4, 4)
    x = model.sample(100_000, 1)
    assert np.allclose(np.cov((x @ model.rotation).T), np.diag([4] * 4 + [1] * 12), atol=0.06)
    assert np.allclose(np.cov(model.components(x).T), np.eye(3) / 3, atol=0.01)
    for degree in (1, 2):
        basis = PolynomialFeatures(degree).fit_transform(x[:30_000])
        left = 1 - Ridge(1e-6).fit(basis, model.target(x[:30_000])).score(
            basis, model.target(x[:30_000])
        )
        assert left == pytest.approx(model.plateau(degree), abs=0.015)


@pytest.mark.parametrize("n", [15, 200], ids=["dual", "primal"])
def test_linear_models_match_ridge_on_explicit_features(n):
    rng = np.random.default_rng(0)
    x, y, z = rng.standard_normal((n, 4)), rng.standard_normal((n, 2)), rng.standard_normal((9, 4))
    rf, nt = lf.fit_random_features(x, y, 20, 0, 0.1), lf.fit_neural_tangent(x, y, 20, 0, 0.1)
    features = {
        rf: lambda p: np.maximum(p @ rf.directions.T, 0) * np.sqrt(4 / 20),
        nt: lambda p: np.hstack([p * (p @ w > 0)[:, None] for w in nt.directions]) / np.sqrt(20),
    }
    for model, expand in features.items():
        assert np.allclose(
            model(z), Ridge(0.1, fit_intercept=False).fit(expand(x), y).predict(expand(z))
        )


def test_wide_linear_models_tend_to_their_kernels():
    x, z = lf.sample_sphere(10, 4, 0), lf.sample_sphere(20, 4, 1)
    y = np.abs(x[:, 0])
    limits = {
        lf.fit_random_features: lf.rfk,
        lf.fit_neural_tangent: lambda a, b: lf.ntk(a, b) - lf.rfk(a, b),
    }
    for fit, kernel in limits.items():
        assert np.allclose(
            fit(x, y, 100_000, 0, 0.01)(z), lf.fit_lazy(x, y, kernel, 0.01)(z), atol=0.01
        )


def test_adam_learns_a_ridge_function_and_decay_shrinks_it():
    x = np.random.default_rng(0).standard_normal((1200, 5))
    y = np.abs(x[:, 0]) + 3
    assert (
        np.mean((lf.fit_adam(x[:1000], y[:1000], 16, 0, steps=500)(x[1000:]) - y[1000:]) ** 2)
        < 0.005
    )
    assert np.allclose(lf.fit_adam(x, y, 16, 0, weight_decay=10, steps=300)(x), y.mean(), atol=0.05)


@pytest.mark.parametrize(
    ("ridge", "dtype", "error"), [(0, np.float64, 1e-8), (0.1, np.float32, 1e-3)]
)
def test_learning_curve_equals_separate_fits(ridge, dtype, error):
    x, z, sizes = lf.sample_sphere(1200, 5, 0), lf.sample_sphere(30, 5, 1), [1100, 3, 512, 700]
    y = np.abs(x[:, :2])
    curve = lf.lazy_learning_curve(x, y, z, sizes, ridge=ridge, dtype=dtype)
    for n, predictions in zip(sizes, curve, strict=True):
        assert (
            np.abs(predictions[:, 1] - lf.fit_lazy(x[:n], y[:n, 1], ridge=ridge)(z)).max() < error
        )


def test_learning_curve_survives_a_singular_kernel():
    x, z = lf.sample_sphere(600, 3, 0), lf.sample_sphere(30, 3, 1)
    x[550] = x[0]
    curve = lf.lazy_learning_curve(x, np.ones(600), z, [100, 600])
    assert np.allclose(curve, [lf.fit_lazy(x[:n], np.ones(n))(z) for n in (100, 600)])
