"""The working set in any dimension: dense algebra."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy import linalg

from lazyfeat.checks import Array
from lazyfeat.devices import gpu, product
from lazyfeat.learners.min_norm.ascent import ON_KINK
from lazyfeat.learners.min_norm.lines import ORIENTATION, Effort, Lines
from lazyfeat.learners.min_norm.peaks import PeakFinder, even_parts
from lazyfeat.maths.sphere import row_norms


class DenseLines(Lines):
    def __init__(self, x: Array, y: Array, softness: Array | None = None) -> None:
        n, d = x.shape
        self.x, self.exact_search = x, d == 3
        self.rng = np.random.default_rng(0)
        self.renewals = 0
        self.finder = PeakFinder(x, self.rng)
        self.directions = self.finder.first_directions()
        # Mix the constraints so that they are orthonormal on the first lines. That removes the
        # kernel's own ill-conditioning, and lets most steps run in single precision.
        parts = even_parts(self.directions, x)
        normal = product(parts.T, parts) + x @ x.T
        if softness is not None:
            normal[np.diag_indices(n)] += softness * len(parts)
        factor = _cholesky(normal, damping=1e-13)
        self.mixing = linalg.lapack.dtrtri(factor, lower=True)[0]
        self.even, self.linear, self.labels = self._mix(parts.T), self._mix(x / 2), self.mixing @ y
        if softness is not None:
            self.give = self._mix(softness[:, None] * self.mixing.T)
        self.single = n >= 128

    def _mix(self, columns: Array) -> Array:
        return linalg.blas.dtrmm(1.0, self.mixing, columns, lower=True)

    def point_multipliers(self, dual: Array) -> Array:
        return dual @ self.mixing

    def normal_solver(self, scaling: Array) -> Callable[[Array], Array]:
        # Each line's 2-by-2 block, factorised: one column, and a remainder that is purely linear.
        total = scaling.sum(axis=0)
        forward, backward = scaling[ORIENTATION > 0].sum(0), scaling[ORIENTATION < 0].sum(0)
        leaning = ((forward - backward) / np.sqrt(total))[:, None] * self.directions
        remainder = 2 * np.sqrt(forward * backward / total)[:, None] * self.directions
        (triangle,) = linalg.qr(remainder, mode="r", check_finite=False)
        shared = self.linear @ triangle[: remainder.shape[1]].T

        def gram(precision: type) -> Array:
            gemm, syrk = linalg.get_blas_funcs(("gemm", "syrk"), dtype=precision)
            columns = np.empty(self.even.shape, precision, order="F")
            np.multiply(self.even, np.sqrt(total), out=columns, casting="same_kind")
            columns = gemm(1.0, self.linear, leaning.T, 1.0, columns, overwrite_c=True)
            normal = product(columns, columns.T) if gpu() else syrk(1.0, columns, lower=True)
            if self.give is not None:
                normal += self.give
            return syrk(1.0, shared, 1.0, normal, lower=True, overwrite_c=True)

        if self.single:
            normal = gram(np.float32)
            factor, failed = linalg.lapack.spotrf(normal, lower=True, clean=False)
            # Once the pivots lose most of their digits, double precision takes over for good.
            self.single = not failed and (factor.diagonal() ** 2 / normal.diagonal()).min() > 3e-5
        if not self.single:
            factor = _cholesky(gram(np.float64), damping=1e-15)
        self.factor = factor
        trsv = linalg.get_blas_funcs("trsv", (factor,))

        def solve(right: Array) -> Array:
            return trsv(factor, trsv(factor, right, lower=1), lower=1, trans=1).astype(float)

        return solve

    def search(self, dual: Array, mass: Array, effort: Effort) -> tuple[Array, float]:
        heaviest = self.directions[np.argsort(-mass.sum(axis=0))[: len(self.x) + 20]]
        peaks, heights = self.finder.find(self.point_multipliers(dual), heaviest, effort)
        return self._distinct(peaks[heights > 1]), float(heights[0])

    def _distinct(self, peaks: Array) -> Array:
        """Drop each peak that is much nearer to an earlier one than to the working set."""
        n, step = len(self.x), max(16, 2**16 // len(self.directions))
        peaks, wanted, chosen = peaks[: 2 * n + 200], 2 * n // 3 + 50, list[int]()
        for start in range(0, len(peaks), step):
            block = peaks[start : start + step]
            to_working_set = 1 - np.abs(block @ self.directions.T).max(axis=1)
            overlaps = np.abs(block @ peaks[: start + step].T)
            overlaps[:, start:] = np.tril(overlaps[:, start:], -1)
            chosen.extend(start + np.flatnonzero(1 - overlaps.max(axis=1) > to_working_set / 4))
            if len(chosen) >= wanted:
                break
        return peaks[chosen[:wanted]]

    def renew(self, scaling: Array, candidates: Array) -> NDArray[np.intp]:
        # Rank by leverage in the last normal matrix, estimated from random probes. A slack line
        # can be all that holds the dual in some direction, and dropping it makes the rounds cycle.
        noise = self.rng.standard_normal((len(self.x), 24)).astype(self.factor.dtype)
        probes = linalg.solve_triangular(
            self.factor, noise, lower=True, trans=1, check_finite=False
        )
        even, odd = self.even.T @ probes, self.directions @ (self.linear.T @ probes)
        reach = np.stack([row_norms(even + turn * odd) ** 2 for turn in ORIENTATION])
        leverage = (scaling * reach).sum(axis=0)
        # Too small a working set also cycles, so a solve that is taking long gets more room.
        self.renewals += 1
        capacity = int(np.clip(self.renewals / 15, 3, 6) * len(self.x)) + 200
        kept = np.argsort(-leverage)[: capacity - len(candidates)]
        self.directions = np.vstack([self.directions[kept], candidates])
        self.even = np.vstack([self.even.T[kept], self._mix(even_parts(candidates, self.x).T).T]).T
        return kept

    def cells(self, directions: Array) -> NDArray[np.intp]:
        margins = directions @ self.x.T
        ahead, behind = ((side * margins > ON_KINK).astype(np.float32) for side in (1, -1))
        crossed = ahead @ behind.T > 0
        apart = crossed | crossed.T
        labels = np.arange(len(directions))
        for later, earlier in np.argwhere(np.tril(~apart, -1)):
            if labels[later] == later and not apart[later, labels == labels[earlier]].any():
                labels[later] = labels[earlier]
        return labels


def _cholesky(matrix: Array, damping: float) -> Array:
    """The lower factor, with the diagonal raised by as little as rounding demands."""
    diagonal = matrix.diagonal().copy()
    while True:
        np.fill_diagonal(matrix, diagonal * (1 + damping))
        factor, failed = linalg.lapack.dpotrf(matrix, lower=True)
        if not failed or damping > 1:
            return factor
        damping *= 30
