"""Statistics for the normalisation layers of a model that is used in evaluation mode alone."""

import math
from typing import Any

from lazyfeat.checks import Array
from lazyfeat.learners.torch_modules import Model, plain_autograd

_ROWS_AT_ONCE = 512


def set_fresh_statistics(model: Model, inputs: Array) -> None:
    """Give those of `inputs` to each layer that has seen no data, and so would do nothing."""
    import torch

    momenta = {layer: layer.momentum for layer in model.module.modules() if _is_fresh(layer)}
    if not momenta:
        return
    if len(inputs) < 2:
        raise ValueError("a new batch normalisation needs two training rows for its statistics")
    blocks = math.ceil(len(inputs) / _ROWS_AT_ONCE)
    with plain_autograd(), torch.no_grad():
        for block in range(blocks):
            for layer in momenta:
                layer.train().momentum = 1 / (block + 1)  # the plain mean over the blocks
            model.forward(model.tensor(inputs[block::blocks]))  # strided, as rows may be sorted
    for layer, momentum in momenta.items():
        layer.eval().momentum = momentum


def _is_fresh(layer: Any) -> bool:
    from torch.nn.modules.batchnorm import _NormBase

    # A pretrained model's count of batches may be zero, so only the values can tell.
    if not isinstance(layer, _NormBase) or layer.running_mean is None:
        return False
    return not layer.running_mean.any() and bool((layer.running_var == 1).all())
