"""The dial of chapter 13: raise the singular values of an update to the power 1 - `flatten`."""

from typing import Any

from lazyfeat.checks import as_positive

# A squared singular value below this share of the largest gets the factor of that share.
_FLOOR = 1e-4


def as_flatten(value: Any) -> float:
    if (flatten := as_positive(value, "flatten", zero=True)) > 1:
        raise ValueError(f"flatten must lie between 0 and 1, not {value}")
    return flatten


def flattening(gram: Any, flatten: float) -> Any:
    """The symmetric M (r, r) for which MG is flattened and has the norm of G (r, c).

    `gram` is any positive multiple of GGᵀ, in torch.
    """
    import torch

    squares, axes = torch.linalg.eigh(gram)
    squares = (squares / squares[-1].clamp(min=1e-30)).clamp(min=0)
    gains = squares.clamp(min=_FLOOR) ** (-flatten / 2)
    gains *= (squares.sum() / (gains**2 * squares).sum().clamp(min=1e-30)).sqrt()
    return (axes * gains) @ axes.T


def flattened(update: Any, flatten: float) -> Any:
    """The flattened version of a matrix."""
    if len(update) > update.shape[1]:  # the smaller Gram matrix has the same singular values
        return flattened(update.T, flatten).T
    if not update.isfinite().all():  # the caller reports the divergence
        return update
    # In double precision no square underflows, and eigh copes with many zero eigenvalues.
    wide = update.double()
    unit = wide / wide.abs().max().clamp(min=1e-300)
    return (flattening(unit @ unit.T, flatten) @ wide).to(update.dtype)
