"""Every kind of 95% interval, by simulation. Each must cover the truth 93% of the time or more."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import lazyfeat as lf

TRIALS, LEAST, MOST = 1500, 0.93, 0.985
SIZES = np.array([64, 128, 256, 512])

# Each has mean 0. Differences of two error rates are symmetric, but can have heavy tails.
NOISES = {
    "normal": lambda rng, shape: rng.standard_normal(shape),
    "heavy": lambda rng, shape: rng.standard_t(3, shape),
    "counts": lambda rng, shape: rng.poisson(3, shape) - rng.poisson(3, shape),
    "skewed": lambda rng, shape: rng.gamma(6, size=shape) - 6,
}


def coverage(estimates, truth):
    return np.mean([e is None or e.low <= truth <= e.high for e in estimates])


@pytest.fixture(params=NOISES)
def noise(request):
    rng = np.random.default_rng(0)
    return lambda *shape: NOISES[request.param](rng, (TRIALS, *shape))


@pytest.mark.parametrize("seeds", [5, 16])
def test_a_mean(noise, seeds):
    assert LEAST <= coverage(map(lf.mean_estimate, noise(seeds)), 0) < MOST


def test_an_average_of_unequal_groups(noise):
    groups = zip(4 * noise(64) + 3, noise(16) - 1, noise(5) + 1, strict=True)
    assert LEAST <= coverage(map(lf.average_estimate, groups), 1) < MOST


def test_the_average_of_two_groups_has_welchs_interval():
    rng = np.random.default_rng(0)
    first, second = rng.normal(size=4), 3 * rng.normal(size=9)
    expected = stats.ttest_ind(first, -second, equal_var=False).confidence_interval()
    estimate = lf.average_estimate([first, second])
    assert (2 * estimate.low, 2 * estimate.high) == pytest.approx(expected)
    assert lf.average_estimate([[1, 2], [3]]).high == np.inf


def test_a_paired_ratio(noise):
    bottoms = np.exp(noise(8))
    estimates = map(lf.ratio_estimate, 2 * bottoms * np.exp(noise(8) / 3), bottoms)
    assert LEAST <= coverage(estimates, 2) < MOST


def test_a_share(noise):
    wholes = 5 + noise(8)
    estimates = map(lf.share_estimate, wholes / 2 + noise(8), wholes)
    assert coverage(estimates, 0.5) >= LEAST


@pytest.mark.parametrize("means", [[0, 0, 0, 0], [0, 9, 9, 9]])
def test_the_least_of_several_means(noise, means):
    groups = noise(4, 8) + np.array(means)[:, None]
    assert coverage(map(lf.least_estimate, groups), 0) >= LEAST


def test_a_jackknifed_ratio_of_means(noise):
    pairs = noise(10, 2) + np.array([30, 20])
    estimates = (lf.jackknife(lambda mean: mean[0] / mean[1], pair) for pair in pairs)
    assert LEAST <= coverage(estimates, 1.5) < MOST


def exponents(errors):
    """`fit_exponent` on each of the tables in `errors` (trials, seeds, sizes)."""
    seeds = np.repeat(np.arange(errors.shape[1]), len(SIZES))
    runs = pd.DataFrame({"seed": seeds, "n": np.resize(SIZES, len(seeds))})
    return (lf.fit_exponent(runs.assign(error=table.ravel()), "error") for table in errors)


def gap_moments(power, draws):
    """Σδ^power over the gaps of uniform points on the ring, scaled to mean 1 at each size."""
    rng, columns = np.random.default_rng(0), []
    for n in SIZES:
        gaps = rng.exponential(size=(draws, n))
        columns.append(np.mean(gaps**power, axis=1) / stats.expon.moment(power))
    return np.column_stack(columns)


def test_an_exponent():
    errors = SIZES**-2.5 * np.random.default_rng(0).gamma(4, size=(800, 10, 4))
    assert LEAST <= coverage(exponents(errors), 2.5) < MOST


@pytest.mark.parametrize("power", [5, 9])
def test_the_tails_of_the_kernels_on_the_ring_are_too_heavy_for_uniform_draws(power):
    errors = SIZES**-4.0 * gap_moments(power, 300 * 10).reshape(300, 10, 4)
    assert coverage(exponents(errors), 4) < LEAST


def widest_gap(x):
    places = np.sort(np.arctan2(x[:, 1], x[:, 0]) / np.pi % 1)
    return np.diff(places, append=places[0] + 1).max()


def widest_gap_moment(n, power):
    """By Rényi's formula, the widest of n gaps is Σ E_k/k over an independent Gamma(n)."""
    moments = [1.0]
    for order in range(1, power + 1):
        sums = [np.sum(np.arange(1.0, n + 1) ** -j) for j in range(order, 0, -1)]
        moments.append(np.dot(sums, moments) / order)
    return moments[-1] * np.prod(np.arange(1, power + 1) / np.arange(n, n + power))


@pytest.mark.parametrize("power", [5, 9])
@pytest.mark.slow
def test_wide_gaps_restore_the_coverage(power):
    rng = np.random.default_rng(0)
    draws = (lf.sample_wide_gaps(n, power, rng) for n in np.resize(SIZES, 600 * 10 * 4))
    errors = np.reshape([weight * widest_gap(x) ** power for x, weight in draws], (600, 10, 4))
    truth = [widest_gap_moment(n, power) for n in SIZES]
    assert errors.mean(axis=(0, 1)) == pytest.approx(truth, rel=0.02, abs=0)
    slope = -np.polyfit(np.log(SIZES), np.log(truth), 1)[0]
    assert coverage(exponents(errors), slope) >= LEAST


def stretch_first(x, rng):
    x[:, 0] += rng.exponential(size=len(x))
    return x


@pytest.mark.parametrize(("radius", "truth"), [("mean", 2 * 4), ("each", 4)])
def test_a_sensitivity(radius, truth):
    # For f = x₀ in d dimensions and a shift s along x₀, R is d E[s²]/E[s]², or d if η has norm s.
    x, options = np.zeros((1000, 4)), {"radius": radius, "interval": True}
    estimates = (
        lf.relative_sensitivity(lambda z: z[:, 0], x, stretch_first, seed, **options)
        for seed in range(TRIALS)
    )
    assert LEAST <= coverage(estimates, truth) < MOST
