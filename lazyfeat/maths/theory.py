"""Predicted learning curves."""

import math

from lazyfeat.checks import as_integer, as_positive

REGIMES = ("feature", "ntk", "rfk")


def predicted_exponent(regime: str, d: int, nu_t: float = math.inf) -> float:
    """The exponent β of the test error, ε ~ n^(-β), from Eq. 3.4.

    `regime` is "feature", "ntk" or "rfk", the points lie on S^(d-1), and `nu_t` is the smoothness
    of the target.
    """
    d, nu_t = as_integer(d, "d", 2), as_positive(nu_t, "nu_t", infinite=True)
    ceilings = {"feature": (d - 1) + 3, "ntk": 2 * (d - 1) + 2, "rfk": 2 * (d - 1) + 6}
    if regime not in ceilings:
        raise ValueError(f"regime must be one of {list(ceilings)}, not {regime!r}")
    return min(ceilings[regime], 2 * nu_t) / (d - 1)
