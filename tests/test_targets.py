import numpy as np
import pytest

import lazyfeat as lf


@pytest.mark.parametrize("power", [0.5, 1, 4])
def test_teacher_covariance_against_monte_carlo(power):
    x = np.pad(lf.ring([0, 0.3, 1, 2]), ((0, 0), (0, 3)))
    neurons = np.abs(x @ lf.sample_sphere(400_000, 5, 0).T) ** power
    sampled = neurons @ neurons[0] / (neurons[0] @ neurons[0])
    assert np.allclose(lf.teacher_covariance(x @ x[0], power), sampled, atol=0.01)


@pytest.mark.parametrize(("nu_t", "d"), [(0.5, 2), (1, 3), (1.7, 3)])
def test_field_has_the_spectrum_of_its_smoothness(nu_t, d):
    c, _ = lf.eigenvalues_by_quadrature(lambda t: lf.field_covariance(t, nu_t), d, 60)
    assert np.log(c[30] / c[60]) / np.log(2) == pytest.approx(2 * nu_t + d - 1, rel=0.03)
    assert np.abs(c[1::2]).max() < 1e-12


def test_samples_have_the_covariance_asked_for():
    x = lf.sample_sphere(4, 3, 0)
    x, rng = np.vstack([x, -x[:1]]), np.random.default_rng(1)
    draws = np.array([lf.sample_field(x, lambda t: t**2, rng) for _ in range(4000)])
    assert np.allclose(draws.T @ draws / len(draws), (x @ x.T) ** 2, atol=0.07)
    assert np.allclose(draws[:, 0], draws[:, -1], atol=1e-6)


def test_refuses_a_function_that_is_no_covariance():
    with pytest.raises(ValueError, match="positive semi-definite"):
        lf.sample_field(lf.sample_sphere(30, 3, 0), lambda t: 2 * t**2 - 1, 0)
