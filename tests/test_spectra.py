import json
import math
from pathlib import Path

import mpmath
import numpy as np
import pytest
from scipy import special, stats

import lazyfeat as lf

# From 130-digit arithmetic.
REFERENCE = json.loads((Path(__file__).parent / "data" / "eigenvalues.json").read_text())


def profile(kernel):
    return lambda t: kernel([[1, 0]], np.column_stack([t, np.sqrt(1 - t**2)]))[0]


def test_reference_values():
    for row in REFERENCE:
        name, d, k = row["function"], row["d"], row["k"]
        value = lf.multiplicity(k, d) if name == "multiplicity" else lf.eigenvalues(name, d, k)[k]
        assert value == pytest.approx(row["value"], rel=1e-12, abs=0), row


@pytest.mark.parametrize(("d", "k"), [(100, 300), (784, 2), (500, 200)])
def test_high_dimensions_against_exact_polynomial_integrals(d, k):
    with mpmath.workdps(600):
        order, total = mpmath.mpf(d - 2) / 2, 0
        for j in range(k // 2 + 1):  # the Gegenbauer polynomial, term by term
            power = k - 2 * j
            term = (
                (-1) ** j
                * mpmath.rf(order, k - j)
                * 2**power
                / math.factorial(j)
                / math.factorial(power)
            )
            total += term * mpmath.beta(mpmath.mpf(power + 2) / 2, order + 0.5) / 2
        exact = total / math.comb(k + d - 3, k) / mpmath.beta(0.5, order + 0.5)
    assert lf.eigenvalues("relu", d, k)[k] == pytest.approx(float(exact), rel=1e-10, abs=0)


@pytest.mark.parametrize("d", [2, 3, 10])
@pytest.mark.parametrize(
    ("name", "function"),
    [("relu", lambda t: max(t, 0)), ("rfk", profile(lf.rfk)), ("ntk", profile(lf.ntk))],
)
def test_quadrature_agrees_with_closed_forms(name, function, d):
    assert np.allclose(
        lf.eigenvalues(function, d, 20), lf.eigenvalues(name, d, 20), rtol=1e-5, atol=0
    )


def test_quadrature_finds_a_jump_anywhere():
    below, above = (
        special.eval_legendre(np.arange(10), 0.3),
        special.eval_legendre(np.arange(2, 12), 0.3),
    )
    exact = (below - above) / (2 * (2 * np.arange(1, 11) + 1))
    assert np.allclose(lf.eigenvalues(lambda t: t > 0.3, 3, 10)[1:], exact, rtol=0, atol=1e-11)


def test_quadrature_says_where_its_accuracy_ends():
    exact = special.iv(np.arange(41), 1)
    with pytest.warns(lf.ConvergenceWarning, match=r"accuracy ends at k = 1[0-3]\b"):
        values = lf.eigenvalues(np.exp, 2, 40)
    assert np.allclose(values[:10], exact[:10], rtol=1e-5, atol=0)
    assert not values[16:].any()
    values, errors = lf.eigenvalues_by_quadrature(np.exp, 2, 40)
    assert (np.abs(values - exact) <= errors).all()


def test_legendre_matches_scipy():
    t, k = np.linspace(-1, 1, 9), np.arange(30)[:, None]
    assert np.allclose(lf.legendre(t, 2, 29), np.cos(k * np.arccos(t)))
    expected = special.eval_gegenbauer(k, 2.5, t) / special.eval_gegenbauer(k, 2.5, 1)
    assert np.allclose(lf.legendre(t, 7, 29), expected)


def test_exponents():
    assert [lf.predicted_exponent(r, 2) for r in ("feature", "ntk", "rfk")] == [4, 4, 8]
    assert [lf.predicted_exponent(r, 5) for r in ("feature", "ntk", "rfk")] == [1.75, 2.5, 3.5]
    assert [lf.predicted_exponent(r, 5, 4) for r in ("feature", "ntk", "rfk")] == [1.75, 2, 2]
    thin = [lf.predicted_exponent("feature", 4, s=s) for s in (0, 1, 2, 3)]
    assert thin == [np.inf, 4, 2.5, lf.predicted_exponent("feature", 4)]
    assert [lf.predicted_exponent("ntk", 4, s=s) for s in (0, 1, 3)] == [1, 4 / 3, 8 / 3]


def test_sphere_is_uniform():
    # Archimedes: in three dimensions each coordinate is uniform.
    assert stats.kstest(lf.sample_sphere(5000, 3, 0)[:, 2], stats.uniform(-1, 2).cdf).pvalue > 0.01


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: lf.sample_sphere(0, 3, 0), "n must"),
        (lambda: lf.sample_sphere(5, 1, 0), "d must"),
        (lambda: lf.sample_sphere(10**13, 3, 0), "memory"),
        (lambda: lf.multiplicity(-1, 3), "k must"),
        (lambda: lf.eigenvalues("tanh", 3, 4), "function must"),
        (lambda: lf.eigenvalues(lambda t: t * np.nan, 3, 4), "NaN"),
        (lambda: lf.predicted_exponent("lazy", 3), "regime must"),
        (lambda: lf.predicted_exponent("ntk", 3, 0), "nu_t must"),
        (lambda: lf.predicted_exponent("ntk", 3, s=2.5), "s must be at most d - 1 = 2"),
        (lambda: lf.predicted_exponent("ntk", 3, 2, s=1), "fixes the smoothness"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
