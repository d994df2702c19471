"""Adam's default learning rate, from short trials. No one rate suits every model."""

import copy
import math
from functools import cache
from typing import Any

import numpy as np

from lazyfeat.learners.objective import Objective
from lazyfeat.learners.optimisers import Flattener, adam_steps
from lazyfeat.learners.torch_modules import seeded

TRIAL_STEPS = 20
# Powers of ten: that of the rate that is tried first, and the limits.
_USUAL, _LOWEST, _HIGHEST = -2, -6, 9
# A trial that leaves the first share of the loss has barely moved; one below the second has.
_STUCK, _MOVING = 0.99, 0.5


def choose_rate(batch: Objective, steps: int, progress: Any) -> float:
    """0.01, unless another power of ten fits one `batch` better. The model is left as it was.

    Short trials favour high rates, so a higher one is taken only if 0.01 barely moves the loss.
    """
    import torch

    module, rows = batch.model.module, len(batch.labels)
    plain = Flattener(batch.model, 0)  # so that runs with and without `flatten` share their rate
    start = copy.deepcopy(module.state_dict())

    def present_loss() -> float:
        with seeded(np.random.default_rng(0)), torch.no_grad():
            loss = float(batch.on_batch(slice(None)))
        module.load_state_dict(start)
        return loss if math.isfinite(loss) else math.inf

    @cache
    def loss_after(power: int) -> float:
        with seeded(rng := np.random.default_rng(0)):
            for _ in adam_steps(batch, [steps], rows, 10.0**power, rng, plain):
                progress.set_postfix_str(f"trying the rate {10.0**power:g}", refresh=False)
                progress.update(0)
        return present_loss()

    power, first = _USUAL, present_loss()
    while power > _LOWEST and (
        loss_after(power - 1) < loss_after(power) or loss_after(power) == math.inf
    ):
        power -= 1
    if power == _USUAL and loss_after(power) > _STUCK * first:
        while power < _HIGHEST and loss_after(power) > max(_MOVING * first, loss_after(power + 1)):
            power += 1
    return 10.0**power
