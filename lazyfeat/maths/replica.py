"""The replica prediction for the error of kernel regression, Eq. F.1."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from lazyfeat.checks import Array, as_finite, as_positive, frozen, require_memory


@dataclass(frozen=True, eq=False)
class ReplicaCurve:
    """One entry for each size n. `mode_errors` (sizes, eigenvalues) is the part of `error` that is
    due to the target's weight on each eigenvalue, all its modes together."""

    sizes: Array
    error: Array
    mode_errors: Array
    kappa: Array
    gamma: Array


def replica_curve(
    eigenvalues: ArrayLike,
    multiplicities: ArrayLike,
    target: ArrayLike,
    sizes: ArrayLike,
    ridge: float = 0.0,
    corrected: bool = True,
) -> ReplicaCurve:
    """Solve Eq. F.1 for a kernel with the given spectrum, at each training-set size in `sizes`.

    Each eigenvalue has `multiplicities` modes, and the target has the mean squared coefficient
    `target` on each of them (c_k in Eq. 2.1). `ridge` is that of `fit_lazy`. The spectrum should
    run far beyond n modes; add to `ridge` whatever is cut off the kernel's trace.

    `corrected` includes the factor 1/(1 - γ), which the printed equation leaves out.
    """
    from scipy.optimize import brentq

    phi = _non_negative(eigenvalues, "eigenvalues")
    count = _non_negative(multiplicities, "multiplicities", len(phi))
    variance = _non_negative(target, "target", len(phi))
    n, ridge = _non_negative(sizes, "sizes"), as_positive(ridge, "ridge", zero=True)
    if not n.all():
        raise ValueError("sizes must be positive")
    require_memory(4 * len(n) * len(phi), f"{len(n)} sizes by {len(phi)} eigenvalues")

    def threshold(size: float) -> float:
        if ridge == 0 and count[phi > 0].sum() <= size:
            return 0.0  # enough points to learn every mode

        def surplus(log_kappa: float) -> float:
            kappa = np.exp(log_kappa)
            return float(np.log((ridge / kappa + count @ (phi / (phi + kappa))) / size))

        return float(np.exp(brentq(surplus, -650, np.log(2 * (ridge + count @ phi) / size))))

    kappa = np.array([threshold(size) for size in n])
    total = np.where(phi > 0, phi + kappa[:, None], 1)
    gamma = (phi / total) ** 2 @ count / n
    mode_errors = np.where(phi > 0, kappa[:, None] / total, 1) ** 2 * count * variance
    if corrected:
        with np.errstate(divide="ignore"):  # with exactly as many points as modes, it diverges
            np.divide(mode_errors, 1 - gamma[:, None], out=mode_errors, where=mode_errors > 0)
    return ReplicaCurve(*map(frozen, (n, mode_errors.sum(axis=1), mode_errors, kappa, gamma)))


def _non_negative(values: ArrayLike, name: str, length: int | None = None) -> Array:
    array = np.atleast_1d(as_finite(values, name))
    if length is not None and np.ndim(values) == 0:
        array = np.repeat(array, length)
    if array.shape != (length or array.size,) or array.size == 0:
        raise ValueError(f"{name} must have shape ({length or 'count'},), not {array.shape}")
    if array.min() < 0:
        raise ValueError(f"{name} must not be negative, but holds {array.min():g}")
    return array
