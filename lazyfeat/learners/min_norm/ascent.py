"""Local maximisation, from many starts at once, of g(θ) = ±Σ_i dual_i relu(θ·x_i).

g is linear between the kinks θ·x_i = 0, and its peaks on the unit sphere often lie on them.
"""

import numpy as np

from lazyfeat.checks import Array
from lazyfeat.maths.sphere import row_norms, unit_rows

ON_KINK = 1e-12


def climb(
    x: Array, dual: Array, starts: Array, signs: Array, stride: Array, frame: Array, steps: int
) -> Array:
    """Subgradient ascent with momentum: cheap and far-reaching, but it only nears a peak.

    Steps are measured in the coordinates u of θ = u @ frame, for a symmetric `frame`.
    """
    inverse = np.linalg.inv(frame)
    points = x.astype(np.float32)
    pulls = np.ascontiguousarray(x.T * dual, dtype=np.float32)
    block = max(16, 2**16 // len(x))

    def gradient(directions: Array) -> Array:
        single = directions.astype(np.float32)
        slopes = []
        for start in range(0, len(single), block):
            active = points @ single[start : start + block].T
            slopes.append(pulls @ np.greater(active, 0, out=active, casting="unsafe"))
        return signs[:, None] * np.hstack(slopes).T

    current, best = starts, starts.copy()
    best_height, heading = np.full(len(starts), -np.inf), np.zeros_like(starts)
    for _ in range(steps):
        slope = gradient(current)
        height = np.einsum("sd,sd->s", slope, current)
        improved = height > best_height
        best[improved], best_height[improved] = current[improved], height[improved]
        stride = stride * np.where(improved, 1.15, 0.65)
        heading = 0.4 * heading + unit_rows((slope - height[:, None] * current) @ frame)
        current = unit_rows((unit_rows(current @ inverse) + stride[:, None] * heading) @ frame)
    return best


def polish(x: Array, dual: Array, starts: Array, signs: Array, steps: int) -> Array:
    """Active-set ascent, which lands exactly on a peak. Each start heeds its nearest kinks only."""
    n, d = x.shape
    heeded = min(n, 8 * d)
    block = max(1, 2**20 // (n + heeded * d))
    peaks = []
    for first in range(0, len(starts), block):
        directions, half = starts[first : first + block], signs[first : first + block, None] / 2
        margins = directions @ x.T
        near = np.argpartition(np.abs(margins), heeded - 1, axis=1)[:, :heeded]
        sides = np.sign(margins)
        np.put_along_axis(sides, near, 0, axis=1)
        tilt = half * ((1 + sides) @ (dual[:, None] * x))
        peaks.append(_walk_faces(x[near], half * dual[near], tilt, directions.copy(), steps))
    return np.concatenate(peaks)


def _walk_faces(x: Array, weight: Array, tilt: Array, peaks: Array, steps: int) -> Array:
    """Ascend θ·tilt + Σ_k weight_k |θ·x_k|. Every array has one leading entry for each start."""
    d = peaks.shape[1]
    walking = np.arange(len(peaks))
    for _ in range(steps):
        theta, rows = peaks[walking], np.arange(len(walking))[:, None]
        margins = (x @ theta[..., None])[..., 0]
        on_kink = np.abs(margins) < ON_KINK
        slope = tilt + ((weight * np.sign(margins) * ~on_kink)[:, None] @ x)[:, 0]
        slope -= np.einsum("sd,sd->s", slope, theta)[:, None] * theta

        # Split the slope into a part along the face and one multiplier for each kink held.
        count = max(1, min(d - 1, int(on_kink.sum(axis=1).max())))
        held = np.argsort(~on_kink, axis=1, kind="stable")[:, :count]
        is_held = on_kink[rows, held]
        normals = x[rows, held] * is_held[..., None]
        gram = normals @ normals.transpose(0, 2, 1) + (~is_held + 1e-15)[..., None] * np.eye(count)
        exits = np.linalg.solve(gram, normals)  # exits[k] leaves kink k and stays on the others
        multipliers = (exits @ slope[..., None])[..., 0]
        along = slope - (multipliers[:, None] @ normals)[:, 0]

        # Leave the kink whose exit is steepest, if that beats moving along the face.
        lengths = row_norms(exits) + ~is_held
        gains = (np.abs(multipliers) + weight[rows, held]) / lengths * is_held
        k = gains.argmax(axis=1)[:, None]
        gain = np.maximum(gains[rows, k], 0)
        leave = np.where(multipliers[rows, k] < 0, -1, 1) * exits[rows, k][:, 0] / lengths[rows, k]
        heading = np.where(gain > row_norms(along)[:, None], along + gain * leave, along)
        heading -= np.einsum("sd,sd->s", heading, theta)[:, None] * theta
        moving = row_norms(heading) > 1e-8
        heading = unit_rows(heading)

        distance = _line_search(x, weight, tilt, theta, heading, margins * ~on_kink) * moving
        peaks[walking] = unit_rows(theta + distance[:, None] * heading)
        moving &= distance > 0
        if not moving.any():
            break
        walking, x, weight, tilt = walking[moving], x[moving], weight[moving], tilt[moving]
    return peaks


def _line_search(
    x: Array, weight: Array, tilt: Array, theta: Array, heading: Array, margins: Array
) -> Array:
    """The first t ≥ 0 at which g stops rising along the great circle through θ + t heading."""
    rates = (x @ heading[..., None])[..., 0]
    sides = np.where(margins == 0, np.sign(rates), np.sign(margins))
    ahead = margins * rates < 0
    crossing = np.where(ahead, -margins / np.where(ahead, rates, 1), 1e3).clip(max=1e3)
    order = np.arange(len(x))[:, None], np.argsort(crossing, axis=1)

    def by_piece(start: Array, terms: Array) -> Array:
        first = start + terms.sum(axis=1)
        return np.cumsum(np.column_stack([first, -2 * (terms * ahead)[order]]), axis=1)

    # Between crossings g = (level + rise t) / sqrt(1 + t²), which peaks at t = rise / level.
    level = by_piece(np.einsum("sd,sd->s", tilt, theta), weight * sides * margins)
    rise = by_piece(np.einsum("sd,sd->s", tilt, heading), weight * sides * rates)
    begin = np.column_stack([np.zeros(len(x)), crossing[order]])
    end = np.column_stack([crossing[order], np.full(len(x), 1e3)])
    last = (rise <= level * end) | (rise <= level * begin) | (end == 1e3)
    piece = np.arange(len(x)), last.argmax(axis=1)
    summit = rise[piece] / np.maximum(level[piece], 1e-300 + 1e-3 * np.abs(rise[piece]))
    return np.clip(summit, begin[piece], end[piece])
