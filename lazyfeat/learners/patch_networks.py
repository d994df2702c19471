"""Small networks that differ only in how they are wired, and one optimiser for every regime."""

import copy
import math
import warnings
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch.nn import functional

from lazyfeat.checks import Array, ConvergenceWarning, Seed, as_integer, as_positive
from lazyfeat.devices import torch_device
from lazyfeat.images.tasks import normalise
from lazyfeat.learners.hinge_flow import HINGE_SHARPNESS, STOP

WIRINGS = ("full", "local", "convolutional")
SIDE = 14

_WINDOWS = ((4, 2), (2, 2), (2, 1), (2, 1))  # the side and the stride of each layer's patches
_MOMENTUM = 0.97
_OUTPUT_STEP = 0.1  # the step is steered so that the outputs move by this much
_WEIGHT_STEP = 0.1  # and the weights by no more than this share of their norm
_WEAKEST_PULL = 1e-3  # points whose loss is flatter, relative to the steepest, are skipped


def shrink_images(rows: Array) -> Array:
    """Flat images of 28² or 3·32² values, averaged down to (count, colours, 14, 14), norm √d."""
    shapes = {28**2: (1, 28, 28), 3 * 32**2: (3, 32, 32)}
    if rows.shape[1] not in shapes:
        raise ValueError(f"each row must hold {' or '.join(map(str, shapes))} values")
    images = torch.tensor(rows).reshape(-1, *shapes[rows.shape[1]])
    small = functional.adaptive_avg_pool2d(images, SIDE).numpy()
    return normalise(small).reshape(small.shape)


class PatchNetwork(torch.nn.Module):
    """A ReLU network on 14-by-14 images: `depth` hidden layers, normal weights, and no biases.

    If `wiring` is "full", each layer has `width` neurons that read all of the one before. Otherwise
    the first layer has `width` neurons for each 4-by-4 patch, and each later one twice as many for
    each 2-by-2 patch, on grids of side 6, 3, 2 and 1. A patch has weights of its own ("local"), or
    all share them ("convolutional"). `pooled` averages the first grid in blocks of four, which the
    second layer then reads one by one. Inputs are scaled so that outputs are of order one.
    """

    def __init__(
        self, wiring: str, pooled: bool, depth: int, width: int, colours: int, rng: Seed
    ) -> None:
        super().__init__()
        if wiring not in WIRINGS:
            raise ValueError(f"wiring must be one of {list(WIRINGS)}, not {wiring!r}")
        if pooled and wiring == "full":
            raise ValueError("a fully connected network has no patches to pool")
        if as_integer(depth, "depth", 1) > len(_WINDOWS):
            raise ValueError(f"depth must be at most {len(_WINDOWS)}, not {depth}")
        self.wiring, self.pooled = wiring, pooled
        self.windows = [(SIDE, 1), *[(1, 1)] * 3] if wiring == "full" else list(_WINDOWS)
        if pooled:
            self.windows[1] = (1, 1)
        width, generator = as_integer(width, "width", 1), np.random.default_rng(rng)
        shapes, side, inputs = [], SIDE, colours
        for layer, (patch, stride) in enumerate(self.windows[:depth]):
            side = (side - patch) // stride + 1
            neurons = 2 * width if layer and wiring != "full" else width
            shapes.append((side**2 if wiring == "local" else 1, inputs * patch**2, neurons))
            side, inputs = side // 2 if pooled and not layer else side, neurons
        shapes.append((1, inputs * side**2, 1))
        self.layers = torch.nn.ParameterList(
            torch.tensor(generator.standard_normal(shape), dtype=torch.float32) for shape in shapes
        )

    def patches(self, images: torch.Tensor) -> torch.Tensor:
        """What the first layer reads, (count, positions, values)."""
        return _patches(images.permute(0, 2, 3, 1), *self.windows[0])

    def passes(self, patches: torch.Tensor) -> Iterator[tuple[torch.Tensor, float, torch.Tensor]]:
        """Each layer's input, the scale of its weights, and its preactivation."""
        for layer, weights in enumerate(self.layers):
            scale = ((2 if layer else 1) / weights.shape[1]) ** 0.5
            if len(weights) == 1:
                summed = patches @ (scale * weights[0])
            else:
                summed = torch.bmm(patches.transpose(0, 1), scale * weights).transpose(0, 1)
            yield patches, scale, summed
            grid = summed.relu().unflatten(1, [math.isqrt(summed.shape[1])] * 2)
            if self.pooled and not layer:
                grid = grid[:, ::2] + grid[:, 1::2]
                grid = (grid[:, :, ::2] + grid[:, :, 1::2]) / 4
            if layer < len(self.layers) - 2:
                patches = _patches(grid, *self.windows[layer + 1])
            else:
                patches = grid.reshape(len(grid), 1, -1)

    def from_patches(self, patches: torch.Tensor) -> torch.Tensor:
        *_, (_, _, outputs) = self.passes(patches)
        return outputs.flatten()

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        return self.from_patches(self.patches(images))

    @torch.no_grad()
    def predict(self, x: Array) -> Array:
        """The outputs (m,) for an array of m images."""
        return self(self.tensor(x)).cpu().double().numpy()

    def tensor(self, array: Array) -> torch.Tensor:
        return torch.tensor(array, dtype=torch.float32, device=self.layers[0].device)

    def tangent_kernel(self, x: Array, n: int) -> Array:
        """`empirical_ntk(self, x, x[:n])`, in single precision, and layer by layer for speed."""
        network = copy.deepcopy(self).to(torch_device())
        passes = network.passes(network.patches(network.tensor(x)))
        inputs, scales, sums = zip(*passes, strict=True)
        slopes, gram = torch.autograd.grad(sums[-1].sum(), sums), sums[0].new_zeros(len(x), n)
        for patches, scale, slope in zip(inputs, scales, slopes, strict=True):
            patches, slope = patches.detach(), scale * slope
            if self.wiring == "convolutional" and patches.shape[1] > 1:
                gram += _products(patches.transpose(1, 2) @ slope, n)
                continue
            for values, factors in zip(patches.unbind(1), slope.unbind(1), strict=True):
                gram.addcmul_(_products(values, n), _products(factors, n))
        return gram.cpu().double().numpy()


def _patches(grid: torch.Tensor, side: int, stride: int) -> torch.Tensor:
    """The square patches of a grid (count, rows, columns, values), as (count, patches, values)."""
    if side == stride:  # patches that tile the grid need no unfolding, whose gradient is slow
        tiles = grid.unflatten(2, (-1, side)).unflatten(1, (-1, side)).transpose(2, 3)
    else:
        tiles = grid.unfold(1, side, stride).unfold(2, side, stride).permute(0, 1, 2, 4, 5, 3)
    return tiles.flatten(3).flatten(1, 2)


def _products(rows: torch.Tensor, n: int) -> torch.Tensor:
    flat = rows.flatten(1)
    return flat @ flat[:n].T


@dataclass(frozen=True, eq=False)
class Descent:
    """α(f - f₀) after training. Call it on m images to get (m,) values, whose sign is the class."""

    start: PatchNetwork
    end: PatchNetwork
    alpha: float
    fitted: float
    steps: int

    def __call__(self, x: Array) -> Array:
        return self.alpha * (self.end.predict(x) - self.start.predict(x))

    @property
    def movement(self) -> float:
        """How far the weights went, relative to their norm at the start."""
        start, end = _flat(self.start), _flat(self.end)
        return float((end - start).norm() / start.norm())


def _flat(network: PatchNetwork) -> torch.Tensor:
    return torch.cat([weights.detach().flatten() for weights in network.parameters()])


def fit_patch_network(
    start: PatchNetwork,
    x: Array,
    y: Array,
    alpha: float,
    max_steps: int = 3000,
    *,
    device: str | None = None,
) -> Descent:
    """Train α(f - f₀) on the soft hinge of Fig. 1, until 99% of the images x have margin 1.

    This is full-batch gradient descent with momentum. All weights share one step size, so that,
    unlike with Adam, a large `alpha` gives a machine of the tangent kernel. The step follows the
    outputs, and needs no tuning to `alpha`. Warns if `max_steps` are not enough.
    """
    alpha, start = as_positive(alpha, "alpha"), copy.deepcopy(start).to(torch_device(device))
    network = copy.deepcopy(start)
    patches = network.patches(network.tensor(x))
    labels, weights = network.tensor(y), list(network.parameters())
    with torch.no_grad():
        initial = network.from_patches(patches)
    velocity, margins = torch.zeros_like(_flat(network)), torch.zeros_like(labels)
    length, crowded = _OUTPUT_STEP / alpha, True
    for steps in range(max_steps + 1):
        # While most images pull, one pass gives both the margins and the gradient.
        with torch.set_grad_enabled(crowded):
            outputs = network.from_patches(patches)
        before, margins = margins, alpha * labels * (outputs.detach() - initial)
        fitted = float((margins >= 1).double().mean())
        if fitted >= STOP or steps == max_steps:
            break
        slopes = torch.sigmoid(HINGE_SHARPNESS * (1 - margins))
        rows = torch.nonzero(slopes > _WEAKEST_PULL * slopes.max())[:, 0]
        pulling = outputs[rows] if crowded else network.from_patches(patches[rows])
        parts = torch.autograd.grad(pulling @ (labels * slopes)[rows], weights)
        gradient, crowded = torch.cat([part.flatten() for part in parts]), 2 * len(rows) > len(x)
        velocity.lerp_(functional.normalize(gradient, dim=0), 1 - _MOMENTUM)
        change, position = float((margins - before).square().mean().sqrt()), _flat(network)
        length *= min(max(_OUTPUT_STEP / max(change, 1e-30), 0.5), 1.2)
        length = min(length, _WEIGHT_STEP * float(position.norm() / velocity.norm()))
        torch.nn.utils.vector_to_parameters(position + length * velocity, weights)
    if fitted < STOP:
        message = f"after {steps} steps only {fitted:.1%} of the images have margin 1"
        warnings.warn(message, ConvergenceWarning, stacklevel=2)
    return Descent(start, network, alpha, fitted, steps)
