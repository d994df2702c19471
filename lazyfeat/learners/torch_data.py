"""The arrays that go into a user's torch module, and those that come out."""

import sys
from typing import Any

import numpy as np

from lazyfeat.checks import Array, as_finite


def as_array(values: Any) -> Any:
    """A tensor as a NumPy array. Anything else stays as it is."""
    torch = sys.modules.get("torch")
    return values.detach().cpu().double().numpy() if torch and torch.is_tensor(values) else values


def as_inputs(values: Any, name: str, shape: tuple[int, ...] | None = None) -> Array:
    """Finite inputs of any shape, one in each row. If `shape` is given, flat rows take it on."""
    inputs = as_finite(as_array(values), name)
    if inputs.ndim < 2 or inputs.size == 0:
        raise ValueError(f"{name} must hold one input in each row, not have shape {inputs.shape}")
    if shape is None or inputs.shape[1:] == shape:
        return inputs
    if inputs.shape[1:] != (np.prod(shape),):
        raise ValueError(f"{name} has shape {inputs.shape}, but each input needs shape {shape}")
    return inputs.reshape(-1, *shape)


def as_labels(values: Any, name: str, count: int, outputs: int) -> Array:
    """Labels (count, outputs). With one output they may come as (count,)."""
    labels = as_finite(as_array(values), name)
    if outputs == 1 and labels.shape == (count,):
        return labels[:, None]
    if labels.shape == (count, outputs):
        return labels
    if outputs == 1:
        raise ValueError(f"{name} must have shape ({count},), one label a row, not {labels.shape}")
    raise ValueError(
        f"model has {outputs} outputs, so {name} must have shape ({count}, {outputs}), not "
        f"{labels.shape}. For class numbers pass np.eye({outputs})[y], or give fit_module "
        "loss='cross_entropy'"
    )


def as_one_hot(values: Any, name: str, count: int, outputs: int) -> Array:
    """Class numbers (count,) as rows (count, outputs) with a single one."""
    if outputs == 1:
        raise ValueError("cross-entropy needs an output for each class, and model has only one")
    classes = as_labels(values, name, count, 1)
    if len(strays := classes[~np.isin(classes, np.arange(outputs))]):
        raise ValueError(
            f"model has {outputs} outputs, so {name} must hold class numbers from 0 to "
            f"{outputs - 1}, not {strays[0]:g}"
        )
    return (classes == np.arange(outputs)).astype(float)


def as_predictions(values: Array) -> Array:
    """Values (m, k) as the caller gets them: (m,) if there is one output."""
    return values[:, 0] if values.shape[1] == 1 else values
