"""On badly scaled and clustered points the solver is right, or says that it is not."""

import warnings

import numpy as np
import pytest

import lazyfeat as lf
from lazyfeat.learners.min_norm.interior_point import InteriorPoint
from lazyfeat.learners.min_norm.problem import Problem
from lazyfeat.learners.min_norm.vertex import _caratheodory


def awkward_points(kind, severity, d, rng):
    x = lf.sample_sphere(16, d, rng)
    if kind == "norms":
        return x * np.geomspace(1 / severity, severity, 16)[:, None]
    if kind == "clusters":
        return x[np.arange(16) % 4] + 10 / severity * rng.standard_normal((16, d))
    x[:, 0] *= severity
    return x


def fit_and_warnings(x, y, **options):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", lf.ConvergenceWarning)
        return lf.fit_min_norm(x, y, max_rounds=40, **options), caught


def highest(network, x):
    directions = np.vstack([lf.sample_sphere(3000, x.shape[1], 0), network.directions])
    return np.abs(np.maximum(directions @ x.T, 0) @ network.dual).max()


@pytest.mark.parametrize("kind", ["norms", "clusters", "axis"])
@pytest.mark.parametrize(("severity", "d", "seed"), [(1e3, 4, 0), (1e6, 2, 2), (1e6, 3, 6)])
def test_a_fit_holds_in_the_callers_units_or_warns(kind, severity, d, seed):
    x = awkward_points(kind, severity, d, np.random.default_rng(seed))
    y = np.linalg.norm(x, axis=1) if kind == "axis" else np.ones(16)
    network, warned = fit_and_warnings(x, y)
    if warned:
        assert severity > 1e3
        assert not network.certified
    else:
        assert np.abs(network(x) - y).max() <= 1e-7 * np.abs(y).max()
        assert -2e-7 <= 1 - y @ network.dual / network.norm <= 1.01 * lf.default_tolerance(16, d)
        assert highest(network, x) <= 1 + 1e-7


@pytest.mark.parametrize("kind", ["norms", "clusters", "axis"])
@pytest.mark.parametrize("penalty", [1e-6, 1e-3, 0.3])
def test_a_penalised_gap_can_be_recomputed_from_the_dual(kind, penalty):
    rng = np.random.default_rng(1)
    x, y = awkward_points(kind, 1e3, 3, rng), rng.standard_normal(16)
    network = lf.fit_min_norm(x, y, 1e-4, penalty=penalty)
    objective = np.mean((network(x) - y) ** 2) / 2 + penalty * network.norm
    bound = penalty * (y @ network.dual - 16 * penalty * network.dual @ network.dual / 2)
    assert network.certified
    assert -1e-7 <= 1 - bound / objective <= 1e-4
    assert highest(network, x) <= 1 + 1e-7


def test_slow_steps_from_a_cold_start_are_not_undone_for_ever(monkeypatch):
    full_step = InteriorPoint.step

    def short_step(self, target):
        """While far from the optimum, go only an eighth of the way."""
        before, share = self.snapshot(), 1 / 8 if self.complementarity > 0.03 else 1
        left = full_step(self, target)
        for name in ("mass", "slack", "dual"):
            setattr(self, name, share * getattr(self, name) + (1 - share) * getattr(before, name))
        return 1 - share * (1 - left)

    x = lf.sample_sphere(12, 3, 0)
    optimum = lf.fit_min_norm(x, np.ones(12)).norm
    monkeypatch.setattr(InteriorPoint, "step", short_step)
    network = lf.fit_min_norm(x, np.ones(12), 1e-3, max_rounds=30)
    assert network.norm == pytest.approx(optimum, rel=1e-3)


@pytest.mark.parametrize("rank", [10, 7])
def test_caratheodory_keeps_the_fit_with_few_weights(rank):
    rng = np.random.default_rng(rank)
    features = rng.standard_normal((10, rank)) @ rng.standard_normal((rank, 40))
    weights = rng.standard_normal(40)
    reduced = _caratheodory(features, weights)
    assert np.count_nonzero(reduced) <= 10
    assert np.allclose(features @ reduced, features @ weights)
    assert np.abs(reduced).sum() <= np.abs(weights).sum()


def test_a_penalised_gap_just_below_zero_has_converged(monkeypatch):
    # A search that misses the top of a peak leaves the bound a little high, as this one is.
    x = lf.sample_sphere(12, 4, 0)
    monkeypatch.setattr(Problem, "gap", lambda self, network, bound: -1e-5)
    assert lf.fit_min_norm(x, x[:, 0] ** 2, 1e-4, penalty=1e-3).gap == 1e-5
    with pytest.warns(lf.ConvergenceWarning):
        lf.fit_min_norm(x, x[:, 0] ** 2, 1e-6, penalty=1e-3)
