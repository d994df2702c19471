"""Points on the unit sphere S^(d-1)."""

import numpy as np
from numpy.typing import ArrayLike

from lazyfeat.checks import Array, Seed, as_finite, as_integer, require_memory


def sample_sphere(n: int, d: int, rng: Seed) -> Array:
    """Draw `n` uniform points on the unit sphere in `d` dimensions, as an (n, d) array.

    `rng` is a seed or a NumPy Generator.
    """
    n, d = as_integer(n, "n", 1), as_integer(d, "d", 2)
    require_memory(2 * n * d, f"n = {n} points in d = {d}")
    return unit_rows(np.random.default_rng(rng).standard_normal((n, d)))


def ring(angles: ArrayLike) -> Array:
    """The points of the unit circle at the given polar angles, as an (n, 2) array."""
    radians = as_finite(angles, "angles")
    return np.stack([np.cos(radians), np.sin(radians)], axis=-1)


def row_norms(x: Array) -> Array:
    return np.sqrt(np.einsum("...i,...i->...", x, x))


def unit_rows(x: Array) -> Array:
    """Scale each row to length one. Zero rows stay zero."""
    norms = row_norms(x)[..., None]
    return x / np.where(norms > 0, norms, 1)
