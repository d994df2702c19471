"""The kernels of infinitely wide ReLU networks."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from lazyfeat.checks import Array, as_integer, as_points, as_positive, require_memory
from lazyfeat.devices import product
from lazyfeat.maths.sphere import row_norms, unit_rows

Kernel = Callable[[Array, Array], Array]

# Work in blocks of this many entries, which stay in the processor's cache.
_BLOCK = 2**14


def ntk(x: ArrayLike, z: ArrayLike, depth: int = 1, bias: float = 0.0) -> Array:
    """Gram matrix (n, m) of the neural tangent kernel, Eq. A.19, for x (n, d) and z (m, d).

    Off the sphere the kernel is extended homogeneously: K(ax, bz) = ab K(x, z) for a, b ≥ 0.

    `depth` counts hidden layers. Weights have variance 1, or 2 between hidden layers, which keeps
    the signal's size. Every layer, the output included, has biases of standard deviation `bias`.
    """
    return _gram(x, z, depth, bias, tangent=True)


def rfk(x: ArrayLike, z: ArrayLike, depth: int = 1, bias: float = 0.0) -> Array:
    """Gram matrix (n, m) of the random feature kernel, Eq. A.18, for x (n, d) and z (m, d).

    Only the output layer is trained. The extension off the sphere, `depth` and `bias` are as in
    `ntk`.
    """
    return _gram(x, z, depth, bias, tangent=False)


KERNELS: dict[str, Kernel] = {"ntk": ntk, "rfk": rfk}


def _gram(x: ArrayLike, z: ArrayLike, depth: int, bias: float, tangent: bool) -> Array:
    left = as_points(x, "x")
    right = as_points(z, "z", left.shape[1])
    depth, bias = as_integer(depth, "depth", 1), as_positive(bias, "bias", zero=True)
    require_memory(len(left) * len(right), f"a Gram matrix of {len(left)} by {len(right)} points")
    if bias:
        left, right = (np.pad(p, ((0, 0), (0, 1)), constant_values=bias) for p in (left, right))
    left_units, right_units = unit_rows(left), unit_rows(right)
    left_norms, right_norms = row_norms(left), row_norms(right)
    gram = product(left_units, right_units.T)
    step = max(1, _BLOCK // max(1, len(right)))
    for start in range(0, len(left), step):
        rows = slice(start, start + step)
        cosine = np.clip(gram[rows], -1, 1)
        angle, sine = _angle_and_sine(cosine, left_units[rows], right_units)
        norms = left_norms[rows, None], right_norms
        gram[rows] = _through_layers(cosine, angle, sine, norms, depth, bias, tangent)
    return gram


def _through_layers(
    cosine: Array,
    angle: Array,
    sine: Array,
    norms: tuple[Array, Array],
    depth: int,
    bias: float,
    tangent: bool,
) -> Array:
    """Carry the preactivations' norms and angle, and the tangent kernel, to the output."""
    left, right = norms
    scale = left * right
    kernel = scale * cosine
    for _ in range(depth - 1):
        # 1 - correlation after the ReLU, in a form that keeps its digits at small angles.
        spread = 2 * np.sin(angle / 2) ** 2 - (sine - angle * cosine) / np.pi
        squared_distance = (left - right) ** 2 + 2 * scale * spread
        covariance = scale * (1 - spread) + bias**2
        kernel = covariance + kernel * (1 - angle / np.pi)
        left, right = np.hypot(left, bias), np.hypot(right, bias)
        scale = left * right
        half_chord = (squared_distance - (left - right) ** 2) / np.where(scale > 0, 4 * scale, 1)
        angle = 2 * np.arcsin(np.sqrt(np.clip(half_chord, 0, 1)))
        cosine, sine = np.cos(angle), np.sin(angle)
    slope = scale * cosine + kernel if tangent else scale * cosine
    return ((np.pi - angle) * slope + scale * sine) / (2 * np.pi) + bias**2


def _angle_and_sine(cosine: Array, left: Array, right: Array) -> tuple[Array, Array]:
    angle, sine = np.arccos(cosine), np.sqrt((1 - cosine) * (1 + cosine))
    # arccos loses half its digits near ±1, enough to spoil a learning curve. The chord does not.
    i, j = np.divmod(np.flatnonzero(sine < 1e-3), cosine.shape[1])
    side = np.sign(cosine[i, j])
    small = 2 * np.arcsin(row_norms(left[i] - side[:, None] * right[j]) / 2)
    angle[i, j] = np.where(side > 0, small, np.pi - small)
    sine[i, j] = np.sin(small)
    return angle, sine
