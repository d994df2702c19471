"""The spiked covariates model of Ghorbani et al. (2020)."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from lazyfeat.checks import Array, Seed, as_integer, as_points, as_positive, frozen, require_memory
from lazyfeat.maths.sphere import unit_rows


class SpikedCovariates:
    """Inputs x = U z₁ + U⊥ z₂ in `d` dimensions, and a target that depends on z₁ alone.

    z₁ is uniform on the sphere of radius √(snr·d_s) in `d_s` dimensions, and z₂ on that of radius
    √(d - d_s) in the others. `rng` fixes the random rotation [U, U⊥], kept as `rotation`, and the
    target's coefficients. The target has an equal share of its unit variance in each of `degrees`.
    """

    def __init__(
        self, d: int, d_s: int, snr: float, rng: Seed, degrees: Sequence[int] = (1, 2, 3)
    ) -> None:
        self.d, self.d_s = as_integer(d, "d", 1), as_integer(d_s, "d_s", 1)
        self.snr = as_positive(snr, "snr")
        self.degrees = tuple(sorted({as_integer(k, "each of degrees", 1) for k in degrees}))
        if self.d_s > self.d:
            raise ValueError(f"d_s = {d_s} must not exceed d = {d}")
        if not self.degrees or self.degrees[-1] > self.d_s:
            raise ValueError(f"degrees must lie between 1 and d_s = {d_s}, not {degrees}")
        require_memory(3 * self.d**2, f"a rotation in d = {d}")
        generator = np.random.default_rng(rng)
        q, r = np.linalg.qr(generator.standard_normal((self.d, self.d)))
        self.rotation = frozen(q * np.sign(r.diagonal()))
        self.coefficients = [
            unit_rows(generator.exponential(size=self.d_s - k + 1)) for k in self.degrees
        ]

    @classmethod
    def from_exponents(
        cls, d: int, eta: float, kappa: float, rng: Seed, degrees: Sequence[int] = (1, 2, 3)
    ) -> "SpikedCovariates":
        """The model with d_s = d^η, rounded, and snr = d^κ."""
        eta, kappa = as_positive(eta, "eta", zero=True), as_positive(kappa, "kappa", zero=True)
        return cls(d, round(as_integer(d, "d", 1) ** eta), d**kappa, rng, degrees)

    @property
    def effective_dimension(self) -> float:
        """d_eff = max(d_s, d/snr)."""
        return max(self.d_s, self.d / self.snr)

    def sample(self, n: int, rng: Seed) -> Array:
        """Draw `n` inputs, as an (n, d) array."""
        require_memory(3 * as_integer(n, "n", 1) * self.d, f"n = {n} points in d = {self.d}")
        z = np.random.default_rng(rng).standard_normal((n, self.d))
        signal = np.sqrt(self.snr * self.d_s) * unit_rows(z[:, : self.d_s])
        noise = np.sqrt(self.d - self.d_s) * unit_rows(z[:, self.d_s :])
        return np.hstack([signal, noise]) @ self.rotation.T

    def components(self, x: ArrayLike) -> Array:
        """The target's part in each degree, (n, degrees). They are uncorrelated."""
        z = unit_rows(as_points(x, "x", self.d) @ self.rotation[:, : self.d_s])
        parts = []
        for k, coefficients in zip(self.degrees, self.coefficients, strict=True):
            # A product of k distinct coordinates is a harmonic of degree k, and its mean square on
            # the unit sphere is 1 / (d_s (d_s + 2) ... (d_s + 2k - 2)).
            products = np.lib.stride_tricks.sliding_window_view(z, k, axis=1).prod(axis=2)
            parts.append(products @ coefficients * np.sqrt(np.prod(self.d_s + 2.0 * np.arange(k))))
        return np.column_stack(parts) / np.sqrt(len(parts))

    def target(self, x: ArrayLike) -> Array:
        """The target's values, (n,)."""
        return self.components(x).sum(axis=1)

    def plateau(self, degree: int) -> float:
        """‖P_{>degree} f‖²: the least error of any polynomial of that degree."""
        return sum(k > degree for k in self.degrees) / len(self.degrees)
