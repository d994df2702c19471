import itertools

import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize
from sklearn.kernel_ridge import KernelRidge

import lazyfeat as lf


def network_kernels(x, depth, bias, width, rng):
    """The RFK and NTK of one finite network, by automatic differentiation."""
    import torch

    sizes = [x.shape[1]] + [width] * depth + [1]
    shapes = [shape for a, b in itertools.pairwise(sizes) for shape in ((a, b), (b,))]
    parameters = [torch.tensor(rng.standard_normal(shape), requires_grad=True) for shape in shapes]
    gains = [1] + [(2 / width) ** 0.5] * (depth - 1) + [width**-0.5]
    gradients = []
    for point in torch.tensor(x):
        for layer, gain in enumerate(gains):
            point = point.relu() if layer else point
            point = gain * point @ parameters[2 * layer] + bias * parameters[2 * layer + 1]
        gradients.append([g.numpy().ravel() for g in torch.autograd.grad(point[0], parameters)])
    last = np.array([np.concatenate(g[-2:]) for g in gradients])
    every = np.array([np.concatenate(g) for g in gradients])
    return last @ last.T, every @ every.T


@pytest.mark.parametrize(
    ("depth", "bias", "width"), [(1, 0, 20_000), (1, 0.7, 20_000), (3, 0, 300), (2, 0.5, 300)]
)
def test_kernels_match_wide_networks(depth, bias, width):
    rng = np.random.default_rng(0)
    x = rng.standard_normal((4, 3))
    draws = np.array([network_kernels(x, depth, bias, width, rng) for _ in range(40)])
    exact = np.array([kernel(x, x, depth, bias) for kernel in (lf.rfk, lf.ntk)])
    standard_error = draws.std(axis=0) / np.sqrt(len(draws))
    assert (np.abs(draws.mean(axis=0) - exact) < 4 * standard_error + 0.01 * np.abs(exact)).all()
    assert standard_error.max() < 0.06 * exact.max()


@pytest.mark.parametrize("angle", [0, 1e-12, 1e-8, 1e-4, 1, np.pi - 1e-8, np.pi])
def test_kernels_keep_their_digits_at_small_angles(angle):
    x, z = lf.ring([0.0]), lf.ring([angle])
    with mpmath.workdps(40):
        a = mpmath.mpf(angle)
        exact = [
            float((c * (mpmath.pi - a) * mpmath.cos(a) + mpmath.sin(a)) / (2 * mpmath.pi))
            for c in (1, 2)
        ]
    assert [lf.rfk(x, z).item(), lf.ntk(x, z).item()] == pytest.approx(exact, abs=1e-14)


@given(st.integers(0, 10**6), st.integers(2, 6), st.integers(1, 4))
def test_kernels_are_positive_homogeneous_and_finite(seed, d, depth):
    x = np.random.default_rng(seed).standard_normal((8, d))
    x = np.vstack([x, x[:2], -x[:2], np.zeros((1, d))])
    for kernel in (lf.ntk, lf.rfk):
        gram = kernel(x, x, depth)
        assert np.allclose(gram, gram.T)
        assert np.linalg.eigvalsh(gram).min() > -1e-12
        assert np.allclose(kernel(2 * x, 3 * x, depth), 6 * gram)
        assert not gram[-1].any()


def test_ridge_matches_scikit_learn():
    x, z = lf.sample_sphere(40, 4, 0), lf.sample_sphere(10, 4, 1)
    x, y = np.vstack([x, x[:1]]), np.random.default_rng(0).standard_normal(41)
    expected = (
        KernelRidge(alpha=0.3, kernel="precomputed").fit(lf.ntk(x, x), y).predict(lf.ntk(z, x))
    )
    assert np.allclose(lf.fit_lazy(x, y, ridge=0.3)(z), expected)


def test_error_on_an_even_ring_matches_the_chain_of_parabolas():
    # Each arc of length δ = π/n has curvature 1/3, and a mean squared sag of δ⁴/(9·120).
    n = 201
    predictor = lf.fit_lazy(lf.ring(2 * np.pi * np.arange(n) / n), np.ones(n))
    error = np.mean((predictor(lf.sample_sphere(40_000, 2, 0)) - 1) ** 2)
    assert error == pytest.approx((np.pi / n) ** 4 / (9 * 120), rel=0.02)


@pytest.mark.parametrize("options", [{"kernel": "gauss"}, {"ridge": -1}, {"ridge": np.nan}])
def test_refuses_bad_options(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        lf.fit_lazy([[1, 0]], [1], **options)


def test_classifier_has_the_largest_margin():
    x = lf.sample_sphere(12, 4, 0)
    y, gram = np.sign(x[:, 0] * x[:, 1]), lf.ntk(x, x)
    best = minimize(
        lambda v: v[:-1] @ gram @ v[:-1],
        np.append(np.linalg.solve(gram, y), 0),
        constraints={"type": "ineq", "fun": lambda v: y * (gram @ v[:-1] + v[-1]) - 1},
        tol=1e-12,
    ).x
    assert np.allclose(lf.fit_lazy_classifier(x, y)(x), gram @ best[:-1] + best[-1], atol=1e-4)
    with pytest.raises(ValueError, match="cannot separate"):
        lf.fit_lazy_classifier(np.vstack([x, x[:1]]), np.append(y, -y[0]))
