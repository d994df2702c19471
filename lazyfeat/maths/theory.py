"""Predicted learning curves."""

import math

from lazyfeat.checks import as_integer, as_positive

REGIMES = ("feature", "ntk", "rfk")


def predicted_exponent(
    regime: str, d: int, nu_t: float = math.inf, *, s: float | None = None
) -> float:
    """The exponent β of the test error, ε ~ n^(-β), from Eq. 3.4, or with `s` from Eq. 9.1 and 9.2.

    `regime` is "feature", "ntk" or "rfk", the points lie on S^(d-1), and `nu_t` is the smoothness
    of the target. Its neurons are spread smoothly over a set of dimension `s`, by default the whole
    sphere. A thinner set fixes the smoothness, so it takes no `nu_t`. At s = 0 the feature regime
    recovers the target exactly, and its exponent is infinite.
    """
    d, nu_t = as_integer(d, "d", 2), as_positive(nu_t, "nu_t", infinite=True)
    ceilings = {"feature": (d - 1) + 3, "ntk": 2 * (d - 1) + 2, "rfk": 2 * (d - 1) + 6}
    if regime not in ceilings:
        raise ValueError(f"regime must be one of {list(ceilings)}, not {regime!r}")
    if s is None or as_positive(s, "s", zero=True) == d - 1:
        return min(ceilings[regime], 2 * nu_t) / (d - 1)
    if s > d - 1:
        raise ValueError(f"s must be at most d - 1 = {d - 1}, the sphere's dimension, not {s}")
    if nu_t < math.inf:
        raise ValueError(f"a set of dimension s = {s} fixes the smoothness: leave out nu_t")
    if regime == "feature":
        return (s + 3) / s if s else math.inf
    return (s + 3) / (d - 1)
