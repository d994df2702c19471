"""From an interior point, which spreads mass over every line, to a network of at most n atoms."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy import linalg

from lazyfeat.checks import Array, require_memory
from lazyfeat.learners.min_norm.interior_point import InteriorPoint
from lazyfeat.learners.min_norm.lines import ORIENTATION, WEIGHT_SIGN, Lines
from lazyfeat.learners.min_norm.problem import Problem
from lazyfeat.learners.predictors import Network
from lazyfeat.maths.sphere import row_norms, unit_rows


def sparse_network(solver: InteriorPoint, problem: Problem) -> Network:
    """Finish the solve on the working set, and return a network of at most n atoms."""
    n, start = len(problem.x), solver.complementarity
    # Complementarity must end far lower, for masses to separate into zero and non-zero.
    solver.sharpen(max(start * 1e-4, 1e-14))
    attempts = []
    for network in _sparse_roundings(solver, typical_scaling=solver.objective / n / start):
        excess = problem.objective(network) / solver.objective - 1 - start / 10
        attempts.append((max(problem.misfit(network), excess), network))
        if attempts[-1][0] < 1e-9:
            break
    network = min(attempts, key=lambda attempt: attempt[0])[1]
    weights, refit = network.weights, attempts[-1][0] > 1e-8 and problem.misfit(network) > 1e-8
    if refit or len(weights) > n:
        require_memory(3 * len(weights) ** 2, f"reducing {len(weights)} atoms")
        features = np.maximum(problem.x @ network.directions.T, 0)
        if refit:
            size, residual = np.sqrt(np.abs(weights)), problem.y - features @ weights
            weights = weights + size * linalg.lstsq(features * size, residual)[0]
        if len(weights) > n:
            weights = _caratheodory(features, weights)
    order = np.argsort(-np.abs(weights))[: np.count_nonzero(weights)]
    return Network(network.directions[order], weights[order])


def _sparse_roundings(solver: InteriorPoint, typical_scaling: float) -> Iterator[Network]:
    """Zero the masses that tend to zero, at first boldly, and let the others take their share."""
    lines, scaling = solver.lines, solver.mass / solver.slack
    solve, wanted = lines.normal_solver(scaling), lines.labels - lines.misses(solver.dual)
    for threshold in (1.0, 1e-2, 1e-4, 1e-6, 0.0):
        support = scaling > threshold * typical_scaling
        mass = solver.mass * support
        for _ in range(8):
            mass += support * scaling * lines.heights(solve(wanted - lines.output(mass)))
        mass = _choose_orientations(lines.directions, mass)
        kind, line = np.nonzero(mass)
        directions = ORIENTATION[kind, None] * lines.directions[line]
        yield _merge(lines, directions, WEIGHT_SIGN[kind] * mass[kind, line])


def _choose_orientations(directions: Array, mass: Array) -> Array:
    """Where a line carries both θ and -θ, keep one, except on at most d lines.

    Moving mass from θ to -θ changes only the linear part, so any choice that keeps it is optimal.
    """
    from scipy.optimize import linprog

    forward, backward = mass[ORIENTATION > 0], mass[ORIENTATION < 0]
    kind, line = np.nonzero((forward > 0) & (backward > 0))
    if len(line) == 0:
        return mass
    total = (forward + backward)[kind, line]
    pulls = (WEIGHT_SIGN[2 * kind] * total / total.mean())[:, None] * directions[line]
    # A smooth cost turns neighbouring lines the same way, so that they can merge afterwards.
    cost = (directions[line] @ np.cos(np.arange(directions.shape[1]))) ** 3 * total / total.mean()
    share = forward[kind, line] / total
    result = linprog(cost, A_eq=pulls.T, b_eq=share @ pulls, bounds=(0, 1))
    if result.success:
        mass = mass.copy()
        mass[2 * kind, line], mass[2 * kind + 1, line] = result.x * total, (1 - result.x) * total
    return mass


def _merge(lines: Lines, directions: Array, weights: Array) -> Network:
    """Add up neurons of one sign in one cell: the same fit for a smaller norm."""
    merged, signs = [np.empty((0, directions.shape[1]))], [np.empty(0)]
    for sign in (1, -1):
        chosen: NDArray[np.bool_] = sign * weights > 0
        if chosen.any():
            cell = np.unique(lines.cells(directions[chosen]), return_inverse=True)[1]
            sums = np.zeros((cell.max() + 1, directions.shape[1]))
            np.add.at(sums, cell, sign * weights[chosen, None] * directions[chosen])
            merged.append(sums)
            signs.append(np.full(len(sums), sign))
    vectors = np.vstack(merged)
    return Network(unit_rows(vectors), np.concatenate(signs) * row_norms(vectors))


def _caratheodory(features: Array, weights: Array) -> Array:
    """Zero all but n weights, keeping features @ weights and never raising the norm."""
    n = len(features)
    null = np.asfortranarray(linalg.qr(features.T)[0][:, n:])
    weights = weights.copy()
    while null.shape[1]:
        move = null[:, 0] * (-1 if np.sign(weights) @ null[:, 0] > 0 else 1)
        shrinking = np.flatnonzero(move * weights < 0)
        leaving = shrinking[(-weights[shrinking] / move[shrinking]).argmin()]
        weights -= weights[leaving] / move[leaving] * move
        weights[leaving] = 0
        # Later moves must leave this weight at zero.
        pivot = np.abs(null[leaving]).argmax()
        null[:, [0, pivot]] = null[:, [pivot, 0]]
        null = null[:, 1:] - np.outer(null[:, 0], null[leaving, 1:] / null[leaving, 0])
        null[leaving] = 0
    return weights
