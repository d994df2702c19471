"""Training any torch model, in either regime."""

import math
import warnings
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from lazyfeat.checks import Array, ConvergenceWarning, Seed, as_integer, as_positive
from lazyfeat.columns import Names, column_names, in_order
from lazyfeat.learners.flattening import as_flatten
from lazyfeat.learners.learning_rate import TRIAL_STEPS, choose_rate
from lazyfeat.learners.normalisation import set_fresh_statistics
from lazyfeat.learners.objective import LOSSES, Loss, Objective
from lazyfeat.learners.optimisers import OPTIMISERS, Flattener, adam_steps, descent_steps
from lazyfeat.learners.stopping import ROUNDS, BestWeights, train
from lazyfeat.learners.torch_data import as_inputs, as_predictions
from lazyfeat.learners.torch_modules import Model, copy_module, plain_autograd, private_copy, seeded
from lazyfeat.progress import fit_progress

# Labels within this factor of one are of order one.
_ORDER_ONE = 4
# A fit has learnt nothing if it keeps this share of the best constant's error.
_NOTHING_LEARNT = 0.95


@dataclass(frozen=True, eq=False)
class TrainedModule:
    """A copy of a module after so many `steps`. On m inputs it gives (m,) values, or (m, k).

    With an `alpha`, the values are α times the difference between `module` and its `start`.
    `training_error` is their loss on the training set, and `learning_rate` is Adam's peak rate. If
    `widens_casts`, the module is in float64, and its own casts to float32 are overridden.
    """

    module: Any
    input_shape: tuple[int, ...]
    steps: int
    training_error: float = math.nan
    alpha: float | None = None
    start: Any = None
    input_dtype: Any = None
    columns: Names = None
    learning_rate: float | None = None
    widens_casts: bool = False

    def __call__(self, x: Any) -> Array:
        inputs = as_inputs(in_order(x, self.columns), "x", self.input_shape)
        dtype = self.input_dtype or next(self.module.parameters()).dtype
        values = Model(self.module, dtype, self.widens_casts)(inputs)
        if self.alpha:
            values = self.alpha * (values - Model(self.start, dtype, self.widens_casts)(inputs))
        return as_predictions(values)


def fit_module(
    model: Any,
    x: Any,
    y: Any,
    rng: Seed = 0,
    *,
    optimiser: str = "adam",
    loss: str = "squared",
    alpha: float | None = None,
    flatten: float = 0.0,
    steps: int | None = None,
    batch: int | None = None,
    learning_rate: float | None = None,
    weight_decay: float = 0.0,
    validation: tuple[Any, Any] | None = None,
    device: str | None = None,
) -> TrainedModule:
    """Train a copy of a torch module on inputs x, one of any shape and of order one in each row.

    The `loss` "squared" is the mean squared error on labels y (n,), or (n, k) for k outputs.
    "cross_entropy" takes class numbers y (n,), and the predictor then gives logits.

    Training goes on until it fits, or until it stalls, which gives a ConvergenceWarning. Pass
    `steps` to take so many instead. With `validation`, a pair (x, y), the weights with the lowest
    error on it are kept, and training ends once that stops falling. That and `weight_decay` are
    meant to stop short of a fit, so they warn only if nothing was learnt, or the steps ran out.

    The `optimiser` "adam" takes batches of 64, at a learning rate that rises and then falls to
    zero. Its peak is 0.01, unless short trials on one batch find that too high, as for a pretrained
    model, or far too low. `rng` draws its batches and its dropout. "descent" is full-batch gradient
    descent in float64, and chooses its own steps. `flatten` is as in `fit_feature_classifier`, for
    each weight that `layer_ranks` lists.

    With `alpha` the predictor is α(f - f₀), where f₀ is the module before training, and
    `weight_decay` acts on α times the weights' distance from their start. If the labels' size is
    above 4 or below 1/4, α is multiplied by it. Under "descent", a large α such as 1e4 is the lazy
    regime, and ends at `fit_linearised`; a small one learns features. A narrow ReLU network needs a
    larger α for that, as a few of its gates still flip at 1e4.

    With either option dropout is off, and batch normalisation keeps fixed statistics: its own, or
    if it has seen no data, those of x at the start.

    >>> import torch
    >>> line = lf.fit_module(torch.nn.Linear(1, 1), [[0.0], [1.0]], [1.0, 3.0], optimiser="descent")
    >>> line([[2.0]]).round(3), line.training_error < 1e-9
    (array([5.]), True)
    """
    inputs, generator = as_inputs(x, "x"), np.random.default_rng(rng)
    if optimiser not in OPTIMISERS:
        raise ValueError(f"optimiser must be one of {list(OPTIMISERS)}, not {optimiser!r}")
    if loss not in LOSSES:
        raise ValueError(f"loss must be one of {list(LOSSES)}, not {loss!r}")
    if optimiser == "descent" and (batch, learning_rate) != (None, None):
        raise ValueError("batch and learning_rate are for optimiser='adam': descent needs neither")
    alpha = None if alpha is None else as_positive(alpha, "alpha")
    batch = as_integer(64 if batch is None else batch, "batch", 1)
    rate = None if learning_rate is None else as_positive(learning_rate, "learning_rate")
    decay, flatten = as_positive(weight_decay, "weight_decay", zero=True), as_flatten(flatten)
    rounds = ROUNDS if steps is None else [as_integer(steps, "steps", 1)]

    in_evaluation_mode = bool(alpha) or optimiser == "descent"
    trainee = private_copy(model, inputs, device, double=in_evaluation_mode)
    measure = LOSSES[loss]
    labels = measure.read(y, "y", len(inputs), trainee.outputs(inputs))
    # The regime depends on α over the labels' size, so the objective sees labels of order one.
    unit = _unit(labels) if alpha else 1.0
    if in_evaluation_mode:
        set_fresh_statistics(trainee, inputs)

    def objective_on(rows: Any) -> Objective:
        return Objective(trainee, inputs[rows], labels[rows] / unit, measure, alpha, decay)

    with plain_autograd(), seeded(generator), fit_progress("fit_module", "step", steps) as progress:
        predictor = TrainedModule(
            trainee.module,
            inputs.shape[1:],
            steps=0,
            alpha=alpha and alpha * unit,
            start=copy_module(trainee.module) if alpha else None,
            input_dtype=trainee.dtype,
            columns=column_names(x),
            widens_casts=trainee.widens_casts,
        )
        best = None
        if validation is not None:
            error_on_it = _validation_error(predictor, measure, labels.shape[1], *validation)
            best = BestWeights(trainee.module, error_on_it, 10 if optimiser == "adam" else 1)
        objective, flattener = objective_on(slice(None)), Flattener(trainee, flatten)
        goal = measure.goal(labels / unit, optimiser)
        if optimiser == "descent":
            losses = descent_steps(objective, rounds, goal, flattener)
        else:
            if rate is None:
                trial = objective_on(np.random.default_rng(0).permutation(len(inputs))[:batch])
                rate = choose_rate(trial, min(TRIAL_STEPS, rounds[0]), progress)
            losses = adam_steps(objective, rounds, batch, rate, generator, flattener)
        taken = train(losses, objective, rounds, goal, best, progress)
        kept = best.restore() if best else taken
    trainee.module.eval().zero_grad()
    error = _error(predictor, measure, inputs, labels)
    if not math.isfinite(error):
        raise FloatingPointError(
            f"training diverged{f' at learning_rate = {rate:g}' if rate else ''}"
        )
    if steps is None and error > goal * unit**2:
        may_stop_short = bool(best or decay) and taken < sum(rounds)
        constant = measure.of_a_constant(labels) or float(np.mean(labels**2))
        _warn_of_a_stall(taken, error, constant, may_stop_short)
    return replace(predictor, steps=kept, training_error=error, learning_rate=rate)


def _unit(labels: Array) -> float:
    """The size of a typical row's largest label, or 1 if that is of order one."""
    size = float(np.sqrt(np.mean(np.abs(labels).max(axis=1) ** 2))) or 1.0
    return 1.0 if 1 / _ORDER_ONE <= size <= _ORDER_ONE else size


def _error(predictor: TrainedModule, loss: Loss, inputs: Array, labels: Array) -> float:
    return float(loss(predictor(inputs).reshape(labels.shape), labels))


def _validation_error(
    predictor: TrainedModule, loss: Loss, outputs: int, x: Any, y: Any
) -> "partial[float]":
    name = "the validation x"
    inputs = as_inputs(in_order(x, predictor.columns, name), name, predictor.input_shape)
    labels = loss.read(y, "the validation y", len(inputs), outputs)
    return partial(_error, predictor, loss, inputs, labels)


def _warn_of_a_stall(steps: int, error: float, constant: float, may_stop_short: bool) -> None:
    if not may_stop_short:
        outcome, advice = "stalled", "A wider model may fit; `steps` sets a budget"
    elif error > _NOTHING_LEARNT * constant:
        outcome, advice = (
            "learnt nothing",
            "Check the learning rate, the decay and the labels' size",
        )
    else:
        return
    warnings.warn(
        f"training {outcome} after {steps:,} steps, at an error of {error:.1e} against "
        f"{constant:.1e} for a constant. {advice}",
        ConvergenceWarning,
        stacklevel=3,
    )
