"""The two shapes a fitted model takes: a sum of neurons, or a sum of kernel sections."""

from collections.abc import Callable
from dataclasses import dataclass, fields

import numpy as np
from numpy.typing import ArrayLike

from lazyfeat.checks import Array, as_finite, as_points, frozen
from lazyfeat.maths.kernels import Kernel


@dataclass(frozen=True, eq=False)
class Frozen:
    """A dataclass whose arrays are private, read-only copies."""

    def __post_init__(self) -> None:
        for field in fields(self):
            if isinstance(value := getattr(self, field.name), np.ndarray):
                object.__setattr__(self, field.name, frozen(value))


@dataclass(frozen=True, eq=False)
class Network(Frozen):
    """f(x) = Σ_j weights[j] relu(directions[j] · x), Eq. 2.8, with unit rows in `directions`.

    Call it on points (m, d) to get (m,) predictions.
    """

    directions: Array
    weights: Array

    @property
    def norm(self) -> float:
        """Σ_j |w_j|, the objective of Eq. 2.5."""
        return float(np.abs(self.weights).sum())

    def __call__(self, x: ArrayLike) -> Array:
        return expand(_neurons, x, self.directions, self.weights)


@dataclass(frozen=True, eq=False)
class KernelPredictor(Frozen):
    """f(x) = Σ_i coefficients[i] kernel(x, points[i]) + intercept, Eq. 2.9.

    Call it on points (m, d) to get (m,) predictions.
    """

    kernel: Kernel
    points: Array
    coefficients: Array
    intercept: float = 0.0

    def __call__(self, x: ArrayLike) -> Array:
        return expand(self.kernel, x, self.points, self.coefficients) + self.intercept


def _neurons(x: Array, directions: Array) -> Array:
    preactivations = x @ directions.T
    return np.maximum(preactivations, 0, out=preactivations)


def expand(
    basis: Callable[[Array, Array], Array], x: ArrayLike, centres: Array, weights: Array
) -> Array:
    """basis(x, centres) @ weights."""
    return in_blocks(lambda z: basis(z, centres) @ weights, x, centres.shape[1], len(centres))


def in_blocks(evaluate: Callable[[Array], Array], x: ArrayLike, d: int, terms: int) -> Array:
    """Evaluate a sum of so many `terms` on a few rows of x at a time, to bound its memory.

    A single point of shape (d,) gives a single value.
    """
    values = as_finite(x, "x")
    points = as_points(values[None] if values.ndim == 1 else values, "x", d)
    step = max(min(512, 8 * d), 2**17 // max(1, terms))
    blocks = [evaluate(points[i : i + step]) for i in range(0, max(1, len(points)), step)]
    return blocks[0][0] if values.ndim == 1 else np.concatenate(blocks)
