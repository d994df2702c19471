"""Every possible peak of |Σ_i dual_i relu(θ·x_i)| on the sphere in three dimensions.

The kinks θ·x_i = 0 are great circles, which cut the sphere into about n² cells. The function is
linear on each, so its maximum is at a vertex, or where its gradient points into an edge or a cell.
Walking along each circle visits them all in O(n² log n).
"""

import numpy as np

from lazyfeat.checks import Array
from lazyfeat.learners.interpolation import match_points
from lazyfeat.maths.sphere import row_norms, unit_rows

_MARGIN = 1e-12  # errs towards keeping a candidate


def peak_candidates(x: Array, dual: Array) -> Array:
    """Directions that include the global maximiser, up to its antipode. x has unit rows."""
    tilt = dual @ x / 2
    # Antipodal points share a circle.
    line = np.minimum(*match_points(x))
    distinct = np.unique(line)
    x, weight = x[distinct], np.bincount(line, dual)[distinct] / 2
    blocks = np.array_split(np.arange(len(x)), 1 + len(x) ** 2 // 2**15)
    return np.vstack([_along_circles(x, weight, tilt, block) for block in blocks if len(block)])


def _along_circles(x: Array, weight: Array, tilt: Array, circles: Array) -> Array:
    n, row = len(x), np.arange(len(circles))[:, None]
    # In the frame of circle i, it is the equator θ = (cos a, sin a, 0); half of it is enough.
    first = unit_rows(np.cross(x[circles], np.eye(3)[np.abs(x[circles]).argmin(axis=1)]))
    frames = np.stack([first, np.cross(x[circles], first), x[circles]], axis=1)
    others = np.arange(n - 1) + (np.arange(n - 1) >= circles[:, None])
    local = x[others] @ frames.transpose(0, 2, 1)
    # Turn each point so that θ·x goes from positive to negative as the angle grows.
    local *= np.where(local[..., :1] < 0, -1, 1)
    angles = np.arctan2(np.abs(local[..., 0]), -local[..., 1])
    order = np.argsort(angles, axis=1)
    local, angles = local[row, order], angles[row, order]
    pulls = weight[others[row, order]][..., None] * local
    # Arc k runs from crossing k to crossing k + 1, which for the last is crossing 0 plus π.
    even = pulls.sum(axis=1, keepdims=True) - 2 * np.cumsum(pulls, axis=1)
    odd = (frames @ tilt)[:, None]
    starts = np.stack([np.cos(angles), np.sin(angles), np.zeros_like(angles)], axis=-1)
    ends = np.concatenate([starts[:, 1:], -starts[:, :1]], axis=1)

    heights = np.abs((even * starts).sum(axis=-1)) + np.abs((odd * starts).sum(axis=-1))
    floor = min(1.0, heights.max()) - _MARGIN
    is_summit = (heights >= np.roll(heights, 1, axis=1)) & (heights >= np.roll(heights, -1, axis=1))
    i, k = np.nonzero(is_summit & (heights > floor))
    found = [(i, starts[i, k])]
    for slope in (even + odd, even - odd):
        turn_from = starts[..., 0] * slope[..., 1] - starts[..., 1] * slope[..., 0]
        turn_to = slope[..., 0] * ends[..., 1] - slope[..., 1] * ends[..., 0]
        i, k = np.nonzero((turn_from * turn_to >= 0) & (row_norms(slope[..., :2]) > floor))
        found.append((i, slope[i, k] * [1, 1, 0]))
        for side in (1, -1):
            gradient = slope + side * weight[circles, None, None] * [0, 0, 1]
            i, k = np.nonzero(row_norms(gradient) > floor)
            peaks = gradient[i, k] * np.where(side * gradient[i, k, 2:] < 0, -1, 1)
            # A peak must lie on the arc's side of every other circle. Testing some is enough
            # to discard nearly all that do not, and the caller measures the heights of the rest.
            for reach in 2 ** np.arange(int(np.log2(n)) + 1):
                for offset in (1 - reach, reach):
                    wall = (k + offset) % (n - 1)
                    sides = np.einsum("sd,sd->s", peaks, local[i, wall]) * np.where(wall > k, 1, -1)
                    inside = sides > -_MARGIN
                    i, k, peaks = i[inside], k[inside], peaks[inside]
            found.append((i, peaks))
    peaks = np.vstack([np.einsum("sd,sde->se", peaks, frames[i]) for i, peaks in found])
    return unit_rows(peaks)
