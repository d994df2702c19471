import dataclasses
import itertools
import json
from pathlib import Path

import cvxpy as cp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lazyfeat as lf
from lazyfeat.learners.min_norm import circle
from lazyfeat.learners.min_norm.arrangement import peak_candidates

# Optimal norms from a cone program over every activation pattern, good to about 1e-6.
CASES = json.loads((Path(__file__).parent / "data" / "min_norm.json").read_text())


def activation_patterns(x):
    """Every cell of the kinks, found from the vertices around it. x is in general position."""
    n, d = x.shape
    patterns = set()
    for rows in itertools.combinations(range(n), d - 1):
        vertex = np.linalg.svd(x[list(rows)])[2][-1]
        for sign, sides in itertools.product((1, -1), itertools.product((0, 1), repeat=d - 1)):
            pattern = (sign * x @ vertex > 0).astype(int)
            pattern[list(rows)] = sides
            patterns.add(tuple(pattern))
    return np.array(sorted(patterns))


def cone_program(x, y, penalty=0):
    """The optimum of Eq. 2.5 or 2.6, with one vector for each activation pattern and sign."""
    patterns = activation_patterns(x)
    u, v = (cp.Variable((len(patterns), x.shape[1])) for _ in range(2))
    constraints = [cp.multiply(2 * patterns - 1, w @ x.T) >= 0 for w in (u, v)]
    residual = cp.sum(cp.multiply(patterns, (u - v) @ x.T), axis=0) - y
    objective = cp.sum(cp.norm(u, axis=1) + cp.norm(v, axis=1))
    if penalty:
        objective = cp.sum_squares(residual) / (2 * len(x)) + penalty * objective
    else:
        constraints.append(residual == 0)
    return cp.Problem(cp.Minimize(objective), constraints).solve(solver=cp.CLARABEL)


def check_solution(network, x, y, tol):
    assert np.abs(network(x) - y).max() <= 1e-7 * np.abs(y).max()
    assert len(network.weights) <= len(x)
    assert np.allclose(np.linalg.norm(network.directions, axis=1), 1)
    assert 0 <= network.gap <= tol
    assert y @ network.dual == pytest.approx((1 - network.gap) * network.norm, rel=1e-6)


@pytest.mark.parametrize("case", CASES, ids=lambda c: f"d{c['d']}-n{c['n']}-{c['target']}")
def test_reference_norms(case):
    x, y = np.array(case["x"]), np.array(case["y"])
    network = lf.fit_min_norm(x, y, tol=1e-5)
    check_solution(network, x, y, 1e-5)
    assert network.norm == pytest.approx(case["norm"], rel=2e-5)
    assert network.certified == (case["d"] <= 3)


@pytest.mark.parametrize(("d", "n"), [(2, 4), (2, 20), (3, 11), (4, 9), (6, 8)])
@pytest.mark.parametrize("spread", [1, 0.2])
def test_noise_off_the_sphere_against_a_cone_program(d, n, spread):
    rng = np.random.default_rng([d, n])
    x, y = spread * rng.standard_normal((n, d)) + (1 - spread), rng.standard_normal(n)
    network, optimum = lf.fit_min_norm(x, y, tol=1e-6), cone_program(x, y)
    check_solution(network, x, y, 1e-6)
    assert network.norm == pytest.approx(optimum, rel=1e-5)


@pytest.mark.parametrize("d", [1, 2, 3, 5, 12])
def test_recovers_a_single_neuron(d):
    rng = np.random.default_rng(d)
    x, theta = rng.standard_normal((40, d)), rng.standard_normal(d)
    y = -3 * np.maximum(x @ theta, 0)
    network = lf.fit_min_norm(x, y, tol=1e-5)
    check_solution(network, x, y, 1e-5)
    assert network.norm == pytest.approx(3 * np.linalg.norm(theta), rel=1e-4)


def test_regular_polygon_has_a_closed_form():
    # The network is the support function of a polygon, and the norm is half its perimeter.
    n = 101
    x = lf.ring(2 * np.pi * np.arange(n) / n)
    assert lf.fit_min_norm(x, np.ones(n), tol=1e-10).norm == pytest.approx(
        2 * n * np.sin(np.pi / (2 * n)), rel=1e-9
    )


def test_ring_factors_stay_sparse_when_pivots_come_from_the_border(monkeypatch):
    # Thousands of points provoke such pivots, and full partial pivoting does so with few.
    fills, factorise = [], circle.splu

    def pivoting(matrix, **options):
        factor = factorise(matrix, **options | {"diag_pivot_thresh": 1.0})
        fills.append(factor.nnz / matrix.shape[0])
        return factor

    monkeypatch.setattr(circle, "splu", pivoting)
    assert lf.fit_min_norm(lf.sample_sphere(1024, 2, 0), np.ones(1024)).certified
    assert max(fills) < 50


@pytest.mark.parametrize(("d", "n"), [(2, 512), (3, 128), (5, 128)])
def test_default_tolerance_fixes_the_test_error(d, n):
    x, z, y = lf.sample_sphere(n, d, 0), lf.sample_sphere(5000, d, 1), np.ones(n)
    usual, tight = lf.fit_min_norm(x, y), lf.fit_min_norm(x, y, lf.default_tolerance(n, d) / 10)
    check_solution(usual, x, y, lf.default_tolerance(n, d))
    assert np.mean((usual(z) - 1) ** 2) == pytest.approx(np.mean((tight(z) - 1) ** 2), rel=0.02)


@given(st.integers(0, 10**6), st.integers(2, 4), st.integers(1, 12))
def test_norm_follows_rotations_and_scalings(seed, d, n):
    rng = np.random.default_rng(seed)
    x, y = lf.sample_sphere(n, d, rng), rng.standard_normal(n)
    rotation, lengths = np.linalg.qr(rng.standard_normal((d, d)))[0], rng.uniform(0.1, 10, n)
    moved = lf.fit_min_norm(lengths[:, None] * x @ rotation, -1e6 * lengths * y, tol=1e-5)
    assert moved.norm == pytest.approx(1e6 * lf.fit_min_norm(x, y, tol=1e-5).norm, rel=3e-5)


@given(st.integers(0, 10**6), st.integers(3, 30))
def test_exact_search_in_three_dimensions_beats_sampling(seed, n):
    rng = np.random.default_rng(seed)
    x = lf.sample_sphere(n, 3, rng)
    x, dual = np.vstack([x, -x[:1]]), rng.standard_normal(n + 1) + rng.choice([0, 2])

    def highest(theta):
        return np.abs(np.maximum(theta @ x.T, 0) @ dual).max()

    peaks = peak_candidates(x, dual)
    assert highest(np.vstack([peaks, -peaks])) >= highest(lf.sample_sphere(50_000, 3, rng)) - 1e-12


@pytest.mark.parametrize("d", [2, 3])
def test_certificate_holds_on_a_fine_scan(d):
    x = lf.sample_sphere(60, d, 3)
    x = np.vstack([x, -x[:5]])
    y = np.abs(x[:, 0]) - 2 * x[:, 1] ** 2 + x[:, 1]
    network = lf.fit_min_norm(x, y, tol=1e-7)
    check_solution(network, x, y, 1e-7)
    assert network.certified
    assert (
        np.abs(np.maximum(lf.sample_sphere(100_000, d, 4) @ x.T, 0) @ network.dual).max()
        <= 1 + 1e-9
    )


@pytest.mark.parametrize("d", [2, 3, 5])
def test_warns_and_reports_its_gap_when_cut_short(d):
    x, y = lf.sample_sphere(40, d, 0), np.ones(40)
    with pytest.warns(lf.ConvergenceWarning, match="gap"):
        rough = lf.fit_min_norm(x, y, tol=1e-8, max_rounds=2)
    assert not rough.certified
    assert np.allclose(rough(x), y)
    assert (1 - rough.gap) * rough.norm <= lf.fit_min_norm(x, y).norm <= rough.norm


def test_result_is_frozen_and_repeatable():
    x, y = lf.sample_sphere(20, 4, 0), np.ones(20)
    network = lf.fit_min_norm(x, y)
    assert np.array_equal(network.weights, lf.fit_min_norm(x, y).weights)
    with pytest.raises(ValueError, match="read-only"):
        network.weights[0] = 0
    with pytest.raises(dataclasses.FrozenInstanceError):
        network.gap = 0


@pytest.mark.parametrize("tol", [0, -1, np.nan, "small"])
def test_refuses_a_bad_tolerance(tol):
    with pytest.raises(ValueError, match="tol"):
        lf.fit_min_norm([[1, 0]], [1], tol=tol)


@pytest.mark.parametrize(("d", "n"), [(2, 12), (3, 9), (5, 8)])
@pytest.mark.parametrize("penalty", [1e-3, 0.05, 10])
def test_penalty_against_a_cone_program(d, n, penalty):
    rng = np.random.default_rng([d, n])
    x, y = rng.standard_normal((n, d)), rng.standard_normal(n)
    network = lf.fit_min_norm(x, y, tol=1e-6, penalty=penalty)
    objective = np.mean((network(x) - y) ** 2) / 2 + penalty * network.norm
    assert objective == pytest.approx(cone_program(x, y, penalty), rel=1e-5)
    assert len(network.weights) <= (n if penalty < 10 else 0)


def test_penalty_averages_conflicting_labels():
    network = lf.fit_min_norm([[1, 0], [1, 0], [0, 0]], [1, 3, 7], tol=1e-8, penalty=0.1)
    # One neuron of weight w minimises ((w - 1)² + (w - 3)²)/6 + 0.1 w.
    assert network([1, 0]) == pytest.approx(2 - 0.15, rel=1e-6)
