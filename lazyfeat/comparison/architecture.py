"""A user's torch architecture in both regimes, on one split. Only α differs between them.

The kernel of one narrow network is noisy, which handicaps the lazy side. So both sides average
several starts, and each is also tested on either half of them, to extrapolate to many.
"""

import inspect
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from lazyfeat.checks import Array, ConvergenceWarning, as_positive
from lazyfeat.comparison.splits import Sample, Split
from lazyfeat.learners.hidden_layers import layer_ranks
from lazyfeat.learners.torch_modules import plain_autograd, private_copy, seeded
from lazyfeat.learners.trained_module import TrainedModule, fit_module
from lazyfeat.tables.dataset import Dataset

LAZY_ALPHA = 1e4
_TRAINING_DEFAULTS = {"optimiser": "descent", "alpha": 1.0}
_OPTIONS = ("optimiser", "alpha", "flatten", "steps", "batch", "learning_rate", "weight_decay")
# A layer's ranks: of its weights before and after training, and of the change between them.
_RANKS = ("start", "end", "change")


@dataclass(frozen=True, eq=False)
class Architecture:
    """make(*arguments) builds a module for inputs of `shape`. `training` goes to `fit_module`."""

    make: Callable[..., Any]
    arguments: tuple[int, ...]
    shape: tuple[int, ...]
    starts: int
    training: dict[str, Any]
    outputs: int = 1


def architecture_for(
    make: Any, sample: Sample, data: Dataset, starts: int, training: dict[str, Any]
) -> Architecture:
    """Refuses, before any run, a model that cannot be raced fairly."""
    import torch

    if isinstance(make, torch.nn.Module) or not callable(make):
        raise ValueError("model must be a function that makes a new torch module at each call")
    if not set(training) <= set(_OPTIONS):
        raise ValueError(f"training may set {', '.join(_OPTIONS)}; it has {list(training)}")
    if starts % 2:
        raise ValueError(f"starts must be even, not {starts}")
    training = _TRAINING_DEFAULTS | training
    if not as_positive(training["alpha"], "alpha") < LAZY_ALPHA:
        raise ValueError(f"alpha is the feature side's, and must be below {LAZY_ALPHA:g}")
    shape = data.input_shape or (input_width(sample),)
    classes = int(data.y.max()) + 1 if sample.classify else 1
    arguments = _needed(make, (int(np.prod(shape)), classes))
    architecture = Architecture(make, arguments, shape, starts, training)
    probe = np.random.default_rng(0).standard_normal((3, *shape))
    first, second = (private_copy(_start(architecture, [i]), probe, "cpu") for i in range(2))
    if all(map(torch.equal, first.module.parameters(), second.module.parameters())):
        raise ValueError(
            "model gives the same weights at each call, so there are no starts to average. "
            "Build the module inside it, and do not set torch's seed there"
        )
    if (outputs := first.outputs(probe)) not in (1, classes):
        wanted = f"one, or one for each of the {classes} classes" if sample.classify else "one"
        raise ValueError(f"model has {outputs} outputs, and needs {wanted}")
    return replace(architecture, outputs=outputs)


def _needed(make: Callable[..., Any], sizes: tuple[int, int]) -> tuple[int, ...]:
    """As many of the numbers of inputs and of outputs as `make` cannot do without."""
    for count in range(len(sizes) + 1):
        try:
            inspect.signature(make).bind(*sizes[:count])
        except TypeError:
            continue
        return sizes[:count]
    raise ValueError("model may need two arguments at most: the numbers of inputs and of outputs")


def input_width(sample: Sample) -> int:
    """The number of inputs once every category has one of its own."""
    levels = [len(np.unique(column)) for column in sample.x[:, sample.categorical].T]
    return int(np.sum(~sample.categorical)) + sum(levels)


def options_for(regime: str, training: dict[str, Any]) -> dict[str, Any]:
    """Those of `fit_module`. Flattened steps would not end at the kernel's fit."""
    if regime == "feature":
        return training
    return {name: v for name, v in training.items() if name != "flatten"} | {"alpha": LAZY_ALPHA}


def run_trained(
    sample: Sample, architecture: Architecture, regime: str, n: int, seed: int
) -> dict[str, Any]:
    """The mean of the trained networks. Each stops where its validation error is lowest.

    One network learns all the classes, unless it has one output: then each class has its own.
    """
    split, is_shared = Split(sample, seed, n), architecture.outputs > 1
    x, targets = _inputs(split, architecture), split.columns
    if is_shared:
        targets = np.where(split.y[:, None] == np.arange(architecture.outputs), 1.0, -1.0)
    mean, spread = targets[split.train].mean(axis=0), targets[split.train].std(axis=0)
    standard = (targets - mean) / np.where(spread > 0, spread, 1)
    options, scores = options_for(regime, architecture.training), []
    ranks: list[dict[str, float]] = []
    for start in range(architecture.starts):
        rng = [sample.seed, seed, start]
        module = _start(architecture, rng)
        groups = [standard] if is_shared else list(standard.T)
        networks = [_fitted(module, x, y, split, rng, options) for y in groups]
        values = mean + spread * np.column_stack([network(x[split.test]) for network in networks])
        scores.append(_of_known_classes(values, split) if is_shared else values)
        if regime == "feature":
            ranks += map(_ranks, networks)
    halves = [split.test_error(half.mean(axis=0)) for half in np.split(np.array(scores), 2)]
    run = split.tested(np.mean(scores, axis=0)) | {"halved": np.mean(halves)}
    return run | {key: np.mean([each[key] for each in ranks]) for key in next(iter(ranks), ())}


def _fitted(
    module: Any, x: Array, y: Array, split: Split, rng: list[int], options: dict[str, Any]
) -> TrainedModule:
    known, held = ((x[rows], y[rows]) for rows in (split.train, split.validation))
    with warnings.catch_warnings():  # the verdict says what was learnt, from all the splits
        warnings.filterwarnings("ignore", "training learnt nothing", ConvergenceWarning)
        return fit_module(module, *known, rng, validation=held, **options)


def _of_known_classes(values: Array, split: Split) -> Array:
    """From a column for every class to the split's scores."""
    known = values[:, split.classes.astype(int)]
    return np.diff(known) / 2 if len(split.classes) == 2 else known


def _ranks(network: TrainedModule) -> dict[str, float]:
    start, end = network.start, network.module
    kinds = zip(
        _RANKS, (layer_ranks(start), layer_ranks(end), layer_ranks(end, start)), strict=True
    )
    return {f"rank {kind} {name}": rank for kind, ranks in kinds for name, rank in ranks.items()}


def describe(architecture: Architecture, feature_runs: Any) -> dict[str, Any]:
    """The result's `model`. Each layer's ranks are means over the feature side's networks."""
    ranks: dict[str, dict[str, float]] = {}
    for column in feature_runs.filter(regex="^rank "):
        _, kind, name = column.split(" ", 2)
        ranks.setdefault(name, {})[kind] = feature_runs[column].mean()
    arguments = len(architecture.arguments)
    return {"arguments": arguments, "outputs": architecture.outputs, "ranks": ranks}


def _inputs(split: Split, architecture: Architecture) -> Array:
    # Categories that the training rows lack get inputs of zero, so every split is as wide.
    lacking = np.prod(architecture.shape) - split.x.shape[1]
    return np.pad(split.x, ((0, 0), (0, lacking))).reshape(-1, *architecture.shape)


def _start(architecture: Architecture, rng: list[int]) -> Any:
    """A new module."""
    import torch

    with seeded(np.random.default_rng(rng)), plain_autograd(), torch.no_grad():
        module = architecture.make(*architecture.arguments)
        is_module = isinstance(module, torch.nn.Module)
        if is_module and any(map(torch.nn.parameter.is_lazy, module.parameters())):
            module(torch.zeros(2, *architecture.shape))
    return module
