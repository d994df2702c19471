"""When the hinge flow has fitted: enough of all the points, and of each class, have margin 1."""

import math
import warnings
from typing import Any

import numpy as np

from lazyfeat.checks import Array, ConvergenceWarning

# Each class needs the share that is wanted of all points, to this power: 90% beside 99%. Classes
# of like size then meet theirs anyway, and a rare one cannot be left out.
_CLASS_POWER = 10
_SHARE_ROUNDING = 1e-7
# The flow is in single precision, so its network may give a margin of 1 as a little less.
_LEAST_MARGIN = 0.99
_GROUPS = ("the points", "the class -1", "the class +1")


class Goal:
    """How many points of each of the _GROUPS may lack margin 1, for labels y (n,) of ±1."""

    def __init__(self, y: Array, stop: float) -> None:
        counts = [int(group.sum()) for group in _groups(y)]
        self.misses = [
            count - math.ceil(count * share)
            for count, share in zip(counts, _least_shares(stop), strict=True)
        ]

    def is_met(self, labels: Any, outputs: Any) -> bool:
        """These two tensors may leave out any points that have margin 1."""
        missed = ~(labels * outputs >= 1)
        return int(missed.sum()) <= self.misses[0] and all(
            int((missed & (labels == label)).sum()) <= most
            for label, most in zip((-1, 1), self.misses[1:], strict=True)
        )


def shares_fitted(y: Array, outputs: Array) -> Array:
    """The share of each of the _GROUPS that has margin 1, as an array (3,)."""
    is_fitted = y * outputs >= _LEAST_MARGIN
    return np.array([is_fitted[group].mean() if group.any() else 1.0 for group in _groups(y)])


def warn_if_stalled(shares: Array, stop: float) -> None:
    for group, reached, wanted in zip(_GROUPS, shares, _least_shares(stop), strict=True):
        if reached < wanted:
            warnings.warn(
                f"training stalled with {reached:.1%} of {group} at margin 1, short of "
                f"{wanted:.1%}. A wider network may get there, unless equal points differ in label",
                ConvergenceWarning,
                stacklevel=3,
            )
            return


def _groups(y: Array) -> list[Array]:
    return [np.ones(len(y), bool), y == -1, y == 1]


def _least_shares(stop: float) -> list[float]:
    return [stop**power - _SHARE_ROUNDING for power in (1, _CLASS_POWER, _CLASS_POWER)]
