"""Column generation for Eq. 2.5: solve on a few directions, find better ones, repeat."""

import warnings
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from lazyfeat.checks import (
    Array,
    ConvergenceWarning,
    as_integer,
    as_positive,
    as_training_set,
    require_memory,
)
from lazyfeat.columns import column_names
from lazyfeat.learners.interpolation import SAME_POINT, independent_rows
from lazyfeat.learners.min_norm.circle import CircleLines
from lazyfeat.learners.min_norm.interior_point import InteriorPoint
from lazyfeat.learners.min_norm.lines import Effort, Lines
from lazyfeat.learners.min_norm.problem import Problem
from lazyfeat.learners.min_norm.threads import blas_threads
from lazyfeat.learners.min_norm.vertex import sparse_network
from lazyfeat.learners.predictors import Network, with_bias
from lazyfeat.maths.activations import as_activation
from lazyfeat.maths.sphere import row_norms

# The largest training residual, relative to the largest label, that counts as interpolation.
_MISFIT = 1e-7
_USELESS_MISFIT = 1e-3
# A misfit may leave a norm this far below its bound. Any further, and the bound proves nothing.
_UNDERSHOOT = 1e-7
# Rounding hides any gap below this.
_FINEST_GAP = 1e-12
# When this many finished networks have all fallen short, rounding is the obstacle.
_ATTEMPTS = 8
# From this round on, searches land exactly on their peaks.
_CAREFUL_FROM = 8


@dataclass(frozen=True, eq=False)
class MinNormNetwork(Network):
    """A `Network` with the evidence that its norm is least.

    `dual` holds multipliers p (n,) with |Σ_i p_i σ(θ·x_i)| ≤ 1 at every θ examined, so that
    y·p bounds the least norm from below. `gap` is the distance from that bound to `norm`, relative
    to `norm`. With a penalty λ it refers to Eq. 2.6, whose bound is λ(y·p - nλ|p|²/2).

    If `certified`, every θ on the sphere was covered and the gap is proved (up to rounding), and
    the network fits the caller's labels. Otherwise the gap is an estimate.
    """

    dual: Array
    gap: float
    certified: bool


def default_tolerance(n: int, d: int) -> float:
    """The gap that `fit_min_norm` aims for with `n` points in `d` dimensions.

    On a smooth target all good interpolants have nearly the same norm: they differ by about the
    root mean squared error, which falls as n^(-β/2). The gap must stay well below that.
    """
    asymptotic = 0.02 * n ** (-(d + 2) / (2 * max(d, 2) - 2))
    # With few points a gap g leaves the atoms uncertain by √g, and a finer solve costs little.
    return max(min(asymptotic, 1e-7 * n, 5e-5), 10 * _FINEST_GAP)


def fit_min_norm(
    x: ArrayLike,
    y: ArrayLike,
    tol: float | None = None,
    *,
    penalty: float = 0.0,
    bias: float = 0.0,
    max_rounds: int = 300,
    activation: str = "relu",
) -> MinNormNetwork:
    """Solve Eq. 2.5 for points x (n, d) and labels y (n,), over continuous directions.

    Minimises Σ_j |w_j| subject to Σ_j w_j σ(θ_j·x_i) = y_i, and returns a callable network of at
    most n atoms. With a `penalty` λ it solves Eq. 2.6 instead: half the mean squared error plus
    λ Σ_j |w_j|.

    `bias` appends a constant coordinate of that size to every point; the network takes plain
    points. Without one, f(ax) = a f(x) for a ≥ 0 and f(x) - f(-x) is linear in x, so a target with
    any other odd part, such as sin(3x₀), cannot be learnt. Try the size of a typical point.

    `activation` may also be "softplus", "tanh" or "erf". The directions still have unit norm, so
    the size of the points sets how sharp a neuron is. Smooth neurons fit only smooth labels, unless
    there is a penalty; the last two are odd, and need a `bias` for any other. Their gap is never
    certified.

    `tol` is the relative duality gap to reach, `default_tolerance(n, d)` by default. The result
    depends on the arguments alone. Warns with ConvergenceWarning if the gap is above `tol` after
    `max_rounds`, and raises ValueError if, with no penalty, no network can fit the labels.
    """
    points, labels = as_training_set(x, y)
    points = with_bias(points, bias)
    tol = None if tol is None else as_positive(tol, "tol")
    penalty = as_positive(penalty, "penalty", zero=True)
    max_rounds = as_integer(max_rounds, "max_rounds", 1)
    if as_activation(activation) == "relu":
        network = _fit_relu(points, labels, tol, penalty, max_rounds, bool(bias))
    else:
        network = _fit_smooth(points, labels, tol, penalty, max_rounds, activation)
    return replace(network, bias=bias, columns=column_names(x))


def _fit_smooth(
    points: Array,
    labels: Array,
    tol: float | None,
    penalty: float,
    max_rounds: int,
    activation: str,
) -> MinNormNetwork:
    from lazyfeat.learners.min_norm.smooth import solve_smooth

    tol = tol or default_tolerance(*points.shape)
    directions, weights, dual = solve_smooth(points, labels, activation, penalty, tol, max_rounds)
    network = Network(directions, weights, activation=activation)
    misses = network(points) - labels
    objective, bound, misfit = network.norm, float(labels @ dual), 0.0
    if penalty:
        objective += float(np.mean(misses**2)) / (2 * penalty)
        bound -= len(points) * penalty * float(dual @ dual) / 2
    elif labels.any():
        misfit = np.abs(misses).max() / np.abs(labels).max()
    if misfit > _USELESS_MISFIT:
        raise ValueError(
            f"cannot interpolate: {activation} neurons of unit norm miss a label by {misfit:.1e} "
            "of the largest. Pass a penalty or a bias, or scale up the points to sharpen them"
        )
    gap = 1 - bound / objective if objective else 0.0
    if abs(gap) > tol or misfit > _MISFIT:
        warnings.warn(_shortfall(gap, tol, misfit), ConvergenceWarning, stacklevel=3)
    return MinNormNetwork(directions, weights, dual, abs(gap), False, activation=activation)


def _fit_relu(
    points: Array, labels: Array, tol: float | None, penalty: float, max_rounds: int, biased: bool
) -> MinNormNetwork:
    rows = (
        np.flatnonzero(row_norms(points)) if penalty else independent_rows(points, labels, biased)
    )
    dual = np.zeros(len(points))
    if not labels[rows].any():
        return MinNormNetwork(np.empty((0, points.shape[1])), np.empty(0), dual, 0.0, True)

    # Work on the unit sphere of the points' span, with labels of order one.
    norms = row_norms(points[rows])
    units, basis = _within_span(points[rows] / norms[:, None])
    scale, (n, d) = np.abs(labels[rows] / norms).max(), units.shape
    softness = len(points) * penalty / scale / norms**2 if penalty else None
    stakes = scale * norms / np.abs(labels).max()
    problem = Problem(units, labels[rows] / norms / scale, softness, stakes)
    # At most two of the points are antipodes of others, so five lie on three lines or more.
    banded = d == 2 and n >= 5 and not penalty
    require_memory(1000 * n if banded else 25 * n * (n + d), f"fit_min_norm on n = {n} points")
    tol = tol or default_tolerance(n, d)
    with blas_threads(0 if banded else n):
        lines = CircleLines(units, problem.y) if banded else _dense_lines(problem)
        found, bounding_dual = _generate_columns(lines, problem, max(tol, _FINEST_GAP), max_rounds)
    network = Network(found.directions @ basis, scale * found.weights)
    dual[rows] = lines.point_multipliers(bounding_dual) / norms

    # Judge the network that is returned, on all of the caller's rows and in the caller's units.
    misfit = 0.0
    if not penalty:
        misfit = np.abs(network(points) - labels).max() / np.abs(labels).max()
        misfit = max(misfit, problem.misfit(found))
    gap = problem.gap(found, lines.bound(bounding_dual))
    # With a penalty every network is feasible, so no misfit can have bought a negative gap.
    undershoot = tol if penalty else min(tol, _UNDERSHOOT)
    converged = -undershoot <= gap <= tol and misfit <= _MISFIT
    if not converged:
        warnings.warn(_shortfall(gap, tol, misfit), ConvergenceWarning, stacklevel=3)
    certified = bool(lines.exact_search and converged)
    return MinNormNetwork(network.directions, network.weights, dual, abs(gap), certified)


def _dense_lines(problem: Problem) -> Lines:
    from lazyfeat.learners.min_norm.dense import DenseLines  # this brings in Numba

    return DenseLines(problem.x, problem.y, problem.softness)


def _shortfall(gap: float, tol: float, misfit: float) -> str:
    message = (
        f"fit_min_norm has not converged: its gap is {gap:.1e} against tol = {tol:.1e}, "
        f"and its relative training misfit is {misfit:.1e}"
    )
    if gap < 0 or misfit > _MISFIT:
        message += (
            ". Rounding does this when points nearly coincide or differ hugely in size: "
            "standardise them, or pass a penalty"
        )
    return message


def _within_span(units: Array) -> tuple[Array, Array]:
    """Coordinates in an orthonormal basis (rows) of the points' span, where the optimum lies."""
    _, singular_values, basis = np.linalg.svd(units, full_matrices=False)
    basis = basis[singular_values > SAME_POINT / 10]
    if len(basis) == units.shape[1]:
        return units, np.eye(len(basis))
    return units @ basis.T, basis


def _generate_columns(
    lines: Lines, problem: Problem, tol: float, max_rounds: int
) -> tuple[Network, Array]:
    """The best network found, and a dual scaled to be feasible wherever a search has looked."""
    solver, attempts = InteriorPoint(lines), []
    target, effort, goal = 0.1, Effort.QUICK, tol
    best_gap, milestones = np.inf, dict[int, InteriorPoint]()

    def finish(state: InteriorPoint, top: float) -> None:
        dual = state.dual / top
        network = sparse_network(state.snapshot(), problem, lines.bound(dual))
        gap = problem.gap(network, lines.bound(dual))
        shortfall = max(problem.misfit(network) / _MISFIT, abs(gap) / tol, -gap / _UNDERSHOOT)
        attempts.append((shortfall, network, dual))

    for round_ in range(1, max_rounds + 1):
        solver.advance(target, left=0.3)
        candidates, top = _search(solver, effort)
        if effort > Effort.QUICK and top - 1 + solver.complementarity < goal:
            candidates, final_top = _search(solver, Effort.FINAL)
            top = max(top, final_top)
            if top - 1 + solver.complementarity / 2 < goal:
                finish(solver, top)
                if attempts[-1][0] <= 1:
                    return attempts[-1][1:]
                if len(attempts) == _ATTEMPTS:
                    break
                goal = max(goal / 2, tol / 8)
        gap = top - 1 + solver.complementarity
        if gap < best_gap:
            # The best state in each of the last two spans of a hundredfold in the gap.
            best_gap, span = gap, int(np.log10(gap) // 2)
            milestones = {s: state for s, state in milestones.items() if s <= span + 1}
            milestones[span] = solver.snapshot()
        # Solving much finer than the violations found would only drive the dual to new ones.
        target = max(min(target, gap / 6), 0.3 * goal)
        if gap < 10 * tol or round_ >= _CAREFUL_FROM:
            effort = Effort.CAREFUL
        if len(candidates):
            solver.add(candidates)
    # Near the limit of precision the rounds can get worse, so the last need not be the best.
    for state in milestones.values():
        state.lines.restore()
        finish(state, _search(state, Effort.FINAL)[1])
    return min(attempts, key=lambda attempt: attempt[0])[1:]


def _search(solver: InteriorPoint, effort: Effort) -> tuple[Array, float]:
    """New lines, and the factor by which the dual must shrink to be feasible."""
    candidates, top = solver.lines.search(solver.dual, solver.mass, effort)
    return candidates, max(1.0, top, solver.lines.heights(solver.dual).max())
