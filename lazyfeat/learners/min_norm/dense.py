"""The working set in any dimension: dense algebra, and a local search for new lines."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy import linalg

from lazyfeat.checks import Array
from lazyfeat.devices import gpu, product
from lazyfeat.learners.min_norm.arrangement import peak_candidates
from lazyfeat.learners.min_norm.ascent import ON_KINK, climb, polish
from lazyfeat.learners.min_norm.lines import ORIENTATION, Effort, Lines
from lazyfeat.maths.sphere import row_norms, unit_rows


class DenseLines(Lines):
    def __init__(self, x: Array, y: Array, softness: Array | None = None) -> None:
        n, d = x.shape
        self.x, self.exact_search = x, d == 3
        self.rng = np.random.default_rng(0)
        self.renewals = 0
        # Cells are thin where the points are, so half of every search runs in whitened coordinates.
        _, spreads, axes = np.linalg.svd(x, full_matrices=False)
        self.frames = [np.eye(d), axes.T / np.maximum(spreads, 1e-7 * spreads[0]) @ axes]
        rows = np.arange(n + min(10 * d, 100)) % n
        self.directions = np.vstack([self._through_points(rows, frame) for frame in self.frames])
        # Mix the constraints so that they are orthonormal on the first lines. That removes the
        # kernel's own ill-conditioning, and lets most steps run in single precision.
        parts = self._even_parts(self.directions)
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

    def _through_points(self, rows: NDArray[np.intp], frame: Array) -> Array:
        """Random directions whose kinks pass near the given points, however those are spread."""
        points = unit_rows(self.x[rows] @ frame)
        directions = self.rng.standard_normal(points.shape)
        overlap = np.einsum("sd,sd->s", directions, points)[:, None]
        return unit_rows((directions - 0.999 * overlap * points) @ frame)

    def _even_parts(self, directions: Array) -> Array:
        parts = (directions / 2) @ self.x.T
        return np.abs(parts, out=parts)

    def normal_solver(self, scaling: Array) -> Callable[[Array], Array]:
        # Each line's 2-by-2 block, factorised: one column, and a remainder that is purely linear.
        total = scaling.sum(axis=0)
        forward, backward = scaling[ORIENTATION > 0].sum(0), scaling[ORIENTATION < 0].sum(0)
        leaning = ((forward - backward) / np.sqrt(total))[:, None] * self.directions
        remainder = 2 * np.sqrt(forward * backward / total)[:, None] * self.directions
        shared = (
            self.linear
            @ linalg.qr(remainder, mode="r", check_finite=False)[0][: remainder.shape[1]].T
        )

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
        return lambda right: trsv(factor, trsv(factor, right, lower=1), lower=1, trans=1).astype(
            float
        )

    def search(self, dual: Array, mass: Array, effort: Effort) -> tuple[Array, float]:
        n, d = self.x.shape
        dual = self.point_multipliers(dual)
        if self.exact_search and effort == Effort.FINAL:
            return self._distinct(*self._ranked(peak_candidates(self.x, dual), dual))
        heavy = self.directions[np.argsort(-mass.sum(axis=0))[: n + 20]]
        count = (n + 100) * (4 if effort == Effort.FINAL else 1)
        peaks = np.vstack([self._explore(dual, heavy, count // 2, frame) for frame in self.frames])
        if effort > Effort.QUICK:
            # Polishing a start costs d³, so in high dimension only the most promising get it.
            budget = min(count, max(30, 60_000 // d**2) * effort**2)
            best = self._ranked(np.vstack([peaks, heavy]), dual)[0]
            starts = np.vstack([heavy[::2][: budget // 2], best[: budget * 3 // 4]])
            starts, signs = self._best_neurons(starts, dual)
            peaks = np.vstack(
                [peaks, polish(self.x, dual, starts, signs, steps=(1 + effort) * min(d, 30))]
            )
        return self._distinct(*self._ranked(peaks, dual))

    def _explore(self, dual: Array, atoms: Array, count: int, frame: Array) -> Array:
        """Climb from `count` starts around the atoms and half as many fresh ones."""
        n, d = self.x.shape
        # The dual function is rough at every scale, so look at every distance from the atoms.
        spread = np.exp(self.rng.uniform(np.log(0.03), np.log(0.5), count))
        near = unit_rows(atoms[self.rng.integers(len(atoms), size=count)] @ np.linalg.inv(frame))
        near += spread[:, None] * self.rng.standard_normal((count, d)) / d**0.5
        fresh = self._through_points(self.rng.integers(n, size=count // 2), frame)
        strides = np.concatenate([spread / 3, np.full(len(fresh), 0.1)])
        starts, signs = self._best_neurons(np.vstack([unit_rows(near @ frame), fresh]), dual)
        return climb(self.x, dual, starts, signs, strides, frame, steps=min(14 + d // 2, 60))

    def _best_neurons(self, directions: Array, dual: Array) -> tuple[Array, Array]:
        """The orientation and sign, on each line, at which the dual function is highest."""
        signs = np.where(self._even_heights(directions, dual) < 0, -1.0, 1.0)
        turn = signs * (directions @ (dual @ self.x / 2)) < 0
        return np.where(turn[:, None], -directions, directions), signs

    def _even_heights(self, directions: Array, dual: Array) -> Array:
        blocks = np.array_split(directions, 1 + len(directions) * len(dual) // 2**16)
        return np.concatenate([self._even_parts(block) @ dual for block in blocks])

    def _ranked(self, directions: Array, dual: Array) -> tuple[Array, Array]:
        odd = directions @ (dual @ self.x / 2)
        heights = np.abs(self._even_heights(directions, dual)) + np.abs(odd)
        order = np.argsort(-heights)
        return directions[order], heights[order]

    def _distinct(self, peaks: Array, heights: Array) -> tuple[Array, float]:
        """Drop each peak that is much nearer to a higher one than to the working set."""
        n = len(self.x)
        peaks = peaks[heights > 1][: 2 * n + 200]
        if len(peaks) > 1:
            to_working_set = 1 - np.abs(peaks @ self.directions.T).max(axis=1)
            to_higher_peak = 1 - np.tril(np.abs(peaks @ peaks.T), -1).max(axis=1)
            peaks = peaks[to_higher_peak > to_working_set / 4]
        return peaks[: 2 * n // 3 + 50], float(heights[0])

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
        self.even = np.vstack([self.even.T[kept], self._mix(self._even_parts(candidates).T).T]).T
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
