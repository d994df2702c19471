"""Estimates with 95% intervals over seeds."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from lazyfeat.checks import Array, as_finite

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Estimate:
    """A value and its 95% interval. From a single seed the interval is unbounded."""

    value: float
    low: float
    high: float


def jackknife(statistic: Callable[[Array], float], samples: ArrayLike) -> Estimate:
    """statistic(mean over seeds), with a Student interval. `samples` has one row for each seed."""
    values = as_finite(samples, "samples")
    count, value = len(values), float(statistic(values.mean(axis=0)))
    if count < 2:
        return Estimate(value, -math.inf, math.inf)
    without_one = [statistic(np.delete(values, seed, axis=0).mean(axis=0)) for seed in range(count)]
    half = float(special.stdtrit(count - 1, 0.975) * np.std(without_one) * np.sqrt(count - 1))
    return Estimate(value, value - half, value + half)


def mean_estimate(samples: ArrayLike) -> Estimate:
    """The mean of one number for each seed, with Student's interval."""
    return jackknife(float, samples)


def fit_exponent(
    runs: "pd.DataFrame", column: str, against: str = "n", span: float = 8
) -> Estimate | None:
    """β in `column` ~ `against`^(-β), over the sizes within a factor `span` of the largest.

    `runs` has one row for each seed and size. The line is fitted to the logarithm of the
    arithmetic mean, since the theory is about the mean and geometric means bias β low. Returns
    None if there are fewer than two sizes to fit.
    """
    table = runs.pivot(index="seed", columns=against, values=column).astype(float)
    sizes = table.columns.to_numpy(float)
    window = sizes >= sizes.max(initial=0) / span
    values = table.to_numpy()[:, window]
    if window.sum() < 2 or not (values > 0).all():
        return None
    return jackknife(lambda mean: -np.polyfit(np.log(sizes[window]), np.log(mean), 1)[0], values)


def fit_growth(
    runs: "pd.DataFrame", column: str, against: str = "n", span: float = 8
) -> Estimate | None:
    """Like `fit_exponent`, for a quantity that grows: γ in `column` ~ `against`^γ."""
    decay = fit_exponent(runs, column, against, span)
    return decay and Estimate(-decay.value, -decay.high, -decay.low)
