"""Gaussian random fields on the sphere, as targets of chosen smoothness (Eq. 2.1)."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import linalg, special

from lazyfeat.checks import Array, Seed, as_finite, as_points, as_positive, require_memory
from lazyfeat.maths.spectra import Profile


def field_covariance(t: ArrayLike, nu_t: float) -> Array:
    """A covariance C(x·z) of smoothness `nu_t` and variance 1, valid in every dimension.

    It is the even part of the Matérn covariance of the chord |x - z|. Its eigenvalues fall as
    k^(-2 nu_t - (d - 1)) on even degrees and vanish on odd ones, as Eq. 2.1 asks.
    """
    t, nu = np.clip(as_finite(t, "t"), -1, 1), as_positive(nu_t, "nu_t")
    if nu > 15:
        raise ValueError(f"nu_t must be at most 15, where the Bessel function overflows, not {nu}")

    def matern(chord: Array) -> Array:
        safe = np.maximum(chord, 1e-12)
        value = 2 * (safe / 2) ** nu * special.kv(nu, safe) / special.gamma(nu)
        return np.where(chord > 0, value, 1.0)

    both_sides = matern(np.sqrt(2 - 2 * t)) + matern(np.sqrt(2 + 2 * t))
    return both_sides / (1 + matern(np.array(2.0)))


def teacher_covariance(t: ArrayLike, power: float) -> Array:
    """The covariance, scaled to variance 1, of a wide random network with activation |u|^power.

    Its smoothness is power + 1/2, unless the power is even: then the network is a polynomial.
    """
    t, half = np.clip(as_finite(t, "t"), -1, 1), as_positive(power, "power") / 2
    return special.hyp2f1(-half, -half, 0.5, t**2) / special.hyp2f1(-half, -half, 0.5, 1.0)


def sample_field(x: ArrayLike, covariance: Profile, rng: Seed) -> Array:
    """One exact draw (n,) of a centred Gaussian field at the unit points x (n, d).

    `covariance` is a function of x·z. Pass training and test points together: each call draws a
    new field. Rounding adds noise of about 1e-7 standard deviations, so errors below 1e-12 cannot
    be measured on such a draw.
    """
    points = as_points(x, "x")
    n = len(points)
    require_memory(5 * n**2, f"a field at n = {n} points")
    if not np.allclose(np.linalg.norm(points, axis=1), 1, atol=1e-6):
        raise ValueError("the rows of x must have length 1")
    below = np.tril_indices(n, -1)
    matrix = np.diag(np.full(n, covariance(np.ones(1))[0]))
    matrix[below] = covariance(np.clip((points @ points.T)[below], -1, 1))
    noise = np.random.default_rng(rng).standard_normal(n)
    # A smooth field's matrix is singular to rounding. Pivoting would cope, but its order, and so
    # the draw, would depend on the processor.
    for jitter in 10.0 ** np.arange(-15, -8):
        raised = matrix + np.diag(jitter * matrix.diagonal())
        factor, failed = linalg.lapack.dpotrf(raised, lower=True, overwrite_a=True)
        if not failed:
            return factor @ noise
    raise ValueError("covariance is not positive semi-definite on these points")
