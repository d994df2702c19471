"""A user's torch architecture in both regimes, on one split. Only α differs between them.

The kernel of one narrow network is noisy, which handicaps the lazy side. So both sides average
several starts, and each is also tested on either half of them, to extrapolate to many.
"""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from lazyfeat.checks import Array, as_positive
from lazyfeat.comparison.splits import Sample, Split
from lazyfeat.learners.torch_modules import plain_autograd, private_copy, seeded
from lazyfeat.learners.trained_module import fit_module

LAZY_ALPHA = 1e4
_TRAINING_DEFAULTS = {"optimiser": "descent", "alpha": 1.0}


@dataclass(frozen=True, eq=False)
class Architecture:
    """`make` builds a module for inputs of `shape`. `training` goes to `fit_module`."""

    make: Callable[..., Any]
    shape: tuple[int, ...]
    starts: int
    training: dict[str, Any]


def architecture_for(
    make: Any, sample: Sample, shape: tuple[int, ...] | None, starts: int, training: dict[str, Any]
) -> Architecture:
    """Refuses, before any run, a model that cannot be raced fairly."""
    import torch

    if isinstance(make, torch.nn.Module) or not callable(make):
        raise ValueError("model must be a function that makes a new torch module at each call")
    allowed = ("optimiser", "alpha", "steps", "batch", "learning_rate", "weight_decay")
    if not set(training) <= set(allowed):
        raise ValueError(f"training may set {', '.join(allowed)}; it has {list(training)}")
    if starts % 2:
        raise ValueError(f"starts must be even, not {starts}")
    training = _TRAINING_DEFAULTS | training
    if not as_positive(training["alpha"], "alpha") < LAZY_ALPHA:
        raise ValueError(f"alpha is the feature side's, and must be below {LAZY_ALPHA:g}")
    architecture = Architecture(make, shape or (input_width(sample),), starts, training)
    probe = np.random.default_rng(0).standard_normal((3, *architecture.shape))
    first, second = (private_copy(_start(architecture, [i]), probe, "cpu").module for i in range(2))
    if all(map(torch.equal, first.parameters(), second.parameters())):
        raise ValueError(
            "model gives the same weights at each call, so there are no starts to average. "
            "Build the module inside it, and do not set torch's seed there"
        )
    return architecture


def input_width(sample: Sample) -> int:
    """The number of inputs once every category has one of its own."""
    levels = [len(np.unique(column)) for column in sample.x[:, sample.categorical].T]
    return int(np.sum(~sample.categorical)) + sum(levels)


def run_trained(
    sample: Sample, architecture: Architecture, alpha: float, n: int, seed: int
) -> dict[str, Any]:
    """The mean of the trained networks. Each stops where its validation error is lowest."""
    split = Split(sample, seed, n)
    x, labels = _inputs(split, architecture), split.columns[split.train]
    mean, spread = labels.mean(axis=0), labels.std(axis=0)
    standard = (split.columns - mean) / np.where(spread > 0, spread, 1)
    training: dict[str, Any] = architecture.training | {"alpha": alpha}
    scores = np.empty((architecture.starts, len(split.test), len(mean)))
    for start in range(architecture.starts):
        rng = [sample.seed, seed, start]
        module = _start(architecture, rng)
        for index, y in enumerate(standard.T):
            known, held = ((x[rows], y[rows]) for rows in (split.train, split.validation))
            network = fit_module(module, *known, rng, validation=held, **training)
            scores[start, :, index] = mean[index] + spread[index] * network(x[split.test])
    halves = [split.test_error(half.mean(axis=0)) for half in np.split(scores, 2)]
    return split.tested(scores.mean(axis=0)) | {"halved": np.mean(halves)}


def _inputs(split: Split, architecture: Architecture) -> Array:
    # Categories that the training rows lack get inputs of zero, so every split is as wide.
    lacking = np.prod(architecture.shape) - split.x.shape[1]
    return np.pad(split.x, ((0, 0), (0, lacking))).reshape(-1, *architecture.shape)


def _start(architecture: Architecture, rng: list[int]) -> Any:
    """A new module. A function that needs an argument is given the number of inputs."""
    import torch

    try:
        inspect.signature(architecture.make).bind()
        arguments = []
    except TypeError:
        arguments = [int(np.prod(architecture.shape))]
    with seeded(np.random.default_rng(rng)), plain_autograd(), torch.no_grad():
        module = architecture.make(*arguments)
        is_module = isinstance(module, torch.nn.Module)
        if is_module and any(map(torch.nn.parameter.is_lazy, module.parameters())):
            module(torch.zeros(2, *architecture.shape))
    return module
