"""Gradient flow on the soft hinge loss: the feature regime of Fig. 1.

The predictor is α(f - f₀), where f(x) = a·σ(Wx/√d)/H and f₀ is f before training. Each update of W
is a combination of training points, so the flow follows the preactivations, and keeps the
coefficients of that combination.
"""

import math
import warnings
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lazyfeat.checks import (
    Array,
    ConvergenceWarning,
    Seed,
    as_integer,
    as_positive,
    as_training_set,
    require_memory,
)
from lazyfeat.columns import column_names, in_order
from lazyfeat.devices import torch_device
from lazyfeat.learners.hinge_kernels import Factors, Gram
from lazyfeat.learners.predictors import Frozen, effective_rank, expand

HINGE_SHARPNESS = 20.0
SOFTPLUS_SHARPNESS = 5.0
ACTIVATIONS = ("softplus", "relu")
# The authors stop when this share of the training points has margin 1.
STOP = 0.99

# A point whose loss slope is below this share of the largest is not backpropagated.
_WEAKEST_PULL = 1e-4
# A point this much further out than that is not stepped at all, until some output has moved as
# far or so many steps have passed.
_BUFFER, _LONGEST_STRETCH = 0.2, 40
_SHARE_ROUNDING = 1e-7
# Flattening raises no squared singular value that is below this share of the largest any further.
_FLOOR = 1e-4


@dataclass(frozen=True, eq=False)
class HingeNetwork(Frozen):
    """f(x) = Σ_j output[j] σ(hidden[j] · x). Call it on points (m, d); the sign is the class."""

    hidden: Array
    output: Array
    activation: str

    def __call__(self, x: ArrayLike) -> Array:
        return expand(self._neurons, in_order(x, self.columns), self.hidden, self.output)

    @property
    def effective_rank(self) -> float:
        """As for a `Network`, with the mass |output[j]| |hidden[j]| for each neuron."""
        return effective_rank(self.hidden, self.output)

    def to_torch(self) -> Any:
        """The same function as a trainable `torch.nn.Module` in float64, with its own weights."""
        from lazyfeat.learners.torch_export import two_layers

        return two_layers(
            self.hidden, self.output, activation=self.activation, sharpness=SOFTPLUS_SHARPNESS
        )

    def _neurons(self, x: Array, hidden: Array) -> Array:
        import torch

        return _activate(torch.from_numpy(x @ hidden.T), self.activation).numpy()


def fit_feature_classifier(
    x: ArrayLike,
    y: ArrayLike,
    rng: Seed,
    width: int = 1000,
    activation: str = "softplus",
    fitted: float = 0.99,
    device: str | None = None,
    *,
    flatten: float = 0.0,
) -> HingeNetwork:
    """Train a network in the feature regime (α = 1e-6) on points x (n, d) and labels y (n,) of ±1.

    Rows of x should have norm near √d. Training stops once the share `fitted` of the points has
    margin 1, and warns if it cannot get there. f₀ is left out: it adds less than 1e-6 to an output.
    The "softplus" here is the authors' sharp one, log(1 + exp(5u))/5.

    With `flatten`, from 0 to 1, the singular values of each update of the hidden layer are raised
    to the power 1 - `flatten`, and its norm is kept. Those below a hundredth of the largest all
    get the factor of that hundredth. 0 is the paper's flow; 1 keeps the neurons from collapsing
    onto a few directions, as the network's `effective_rank` shows.
    """
    points, labels = as_training_set(x, y)
    hidden, output = initial_weights(points.shape[1], width, rng)
    options: dict[str, Any] = {"device": device, "flatten": flatten}
    flow = hinge_flow(points, labels, hidden, output, activation, [fitted], **options)
    warn_if_stalled(flow["fitted"][0], fitted)
    network = assemble(points, hidden, flow["moves"][0], flow["output"][0], activation)
    return replace(network, columns=column_names(x))


def warn_if_stalled(reached: float, wanted: float) -> None:
    if reached < wanted - _SHARE_ROUNDING:
        warnings.warn(
            f"training stalled with {reached:.1%} of the points at margin 1, short of "
            f"{wanted:.1%}. A wider network may get there",
            ConvergenceWarning,
            stacklevel=3,
        )


def initial_weights(d: int, width: int, rng: Seed) -> tuple[Array, Array]:
    width, generator = as_integer(width, "width", 1), np.random.default_rng(rng)
    require_memory(4 * width * d, f"width = {width}")
    return generator.standard_normal((width, d)), generator.standard_normal(width)


def assemble(x: Array, hidden: Array, moves: Array, output: Array, activation: str) -> HingeNetwork:
    """The network from its initial weights and one stop of `hinge_flow`."""
    root = np.sqrt(x.shape[1])
    return HingeNetwork((hidden + moves.T @ x / root) / root, output, activation)


def hinge_flow(
    x: Array,
    y: Array,
    hidden: Array,
    output: Array,
    activation: str,
    stops: list[float],
    alpha: float = 1e-6,
    max_steps: int | None = None,
    device: str | None = None,
    flatten: float = 0.0,
) -> dict[str, Any]:
    """Follow the flow, and record it when each share in `stops` of the points has margin 1.

    Returns `moves` (stops, n, H), with W = W₀ + movesᵀ x/√d; `output` (stops, H), which is αa/H;
    `fitted` (stops,), the shares reached, which fall short if the flow stalls; and `steps`.
    """
    import torch

    if activation not in ACTIVATIONS:
        raise ValueError(f"activation must be one of {list(ACTIVATIONS)}, not {activation!r}")
    if not set(y) <= {-1, 1}:
        raise ValueError("y must hold the labels -1 and +1 only")
    if max(as_positive(stop, "fitted") for stop in stops) > 1:
        raise ValueError(f"fitted must be a share of at most 1, not {max(stops)}")
    if as_positive(flatten, "flatten", zero=True) > 1:
        raise ValueError(f"flatten must lie between 0 and 1, not {flatten}")
    (n, d), scale, where = x.shape, alpha / len(output), torch_device(device)
    require_memory(2 * n * min(n, 2 * d) + 6 * n * len(output), f"training on n = {n} points")
    max_steps = max_steps or max(50_000, 20 * n)
    # Flattening speeds up the slow directions, so none of them may be late.
    kernel = Gram(x, where) if n <= 2 * d else Factors(x, where, exact=flatten > 0)
    z, a, labels = (
        torch.tensor(array, dtype=torch.float32, device=where)
        for array in (x @ hidden.T / np.sqrt(d), output, y)
    )
    flow, records = _Flow(kernel, z, a, labels, activation, scale, flatten), []
    for stop in sorted(stops):
        needed = math.ceil(n * (stop - _SHARE_ROUNDING))
        while flow.fitted() < needed and flow.follow(needed, max_steps):
            pass
        weights = scale * flow.a.cpu().numpy().astype(float)
        records.append((flow.moves.cpu().numpy().copy(), weights, flow.fitted() / n))
    columns = (np.stack(column) for column in zip(*records, strict=True))
    return dict(zip(("moves", "output", "fitted"), columns, strict=True), steps=flow.steps)


class _Flow:
    """The state of the flow, in torch: preactivations z (n, H) and output weights a (H,)."""

    def __init__(
        self,
        kernel: Gram | Factors,
        z: Any,
        a: Any,
        labels: Any,
        activation: str,
        scale: float,
        flatten: float,
    ) -> None:
        self.kernel, self.z, self.a, self.labels = kernel, z, a, labels
        self.activation, self.scale, self.flatten = activation, scale, flatten
        self.moves = z.new_zeros(z.shape)
        self.start = scale * (_activate(z, activation) @ a)
        self.outputs = z.new_zeros(len(z))
        self.dt, self.steps = math.inf, 0

    def fitted(self) -> int:
        return int((self.labels * self.outputs >= 1).sum())

    def follow(self, needed: int, max_steps: int) -> bool:
        """Take a stretch of steps towards `needed` fitted points. Returns False at a stall.

        Late in training most points lie far beyond the margin. They pull on nothing, so they are
        left out of the stretch and catch up at its end, in one product.
        """
        margins = self.labels * self.outputs
        # The hinge's slope falls by the factor _WEAKEST_PULL over this distance.
        reach = max(1.0, float(margins.min())) - math.log(_WEAKEST_PULL) / HINGE_SHARPNESS
        is_near = margins < reach + _BUFFER
        near, far = is_near.nonzero()[:, 0], (~is_near).nonzero()[:, 0]
        moves, stepped, is_moving = self._steps_on(near, needed - len(far), max_steps)
        self.moves.index_add_(0, near, moves)
        late = self.kernel.catch_up(self.z, near, far, moves, stepped)
        self.outputs[late] = self.scale * (_activate(self.z[late], self.activation) @ self.a)
        self.outputs[late] -= self.start[late]
        return is_moving

    def _steps_on(self, near: Any, needed: int, max_steps: int) -> tuple[Any, Any, bool]:
        """Step the points `near` alone. Returns their moves and z, and whether the flow goes on."""
        import torch

        rate, (largest_growth, largest_change) = self.kernel.among(near), self.kernel.step_limits
        z, labels, start, outputs = (
            v[near] for v in (self.z, self.labels, self.start, self.outputs)
        )
        moves, activity, before = torch.zeros_like(z), _activate(z, self.activation), outputs
        is_moving = True
        for _ in range(_LONGEST_STRETCH):
            slopes = torch.sigmoid(HINGE_SHARPNESS * (1 - labels * outputs))
            rows: Any = slice(None)
            pulling = slopes > _WEAKEST_PULL * slopes.max()
            if self.kernel.skips_weak_pulls and not pulling.all():
                rows = pulling.nonzero()[:, 0]
            pull = (labels * slopes)[rows]
            push = _derivative(z[rows], self.activation).mul_(pull[:, None]).mul_(self.a)
            z_rate, a_rate = rate(rows, push), pull @ activity[rows]
            if self.flatten:
                mixing = _flattening(push, z_rate[rows], self.flatten)
                push, z_rate = push @ mixing, z_rate @ mixing
            speed = float(max(z_rate.norm() / z.norm(), a_rate.norm() / self.a.norm()))
            if self.steps >= max_steps or not speed > 0:
                is_moving = False
                break
            self.dt = min(self.dt, largest_growth / speed)
            while True:
                new_z, new_a = torch.add(z, z_rate, alpha=self.dt), self.a + self.dt * a_rate
                activity = _activate(new_z, self.activation)
                new_outputs = self.scale * (activity @ new_a) - start
                change = float((new_outputs - outputs).abs().max())
                if not change > largest_change:
                    break
                self.dt /= 2
            if isinstance(rows, slice):
                moves.add_(push, alpha=self.dt)
            else:
                moves.index_add_(0, rows, push, alpha=self.dt)
            z, self.a, outputs, self.steps = new_z, new_a, new_outputs, self.steps + 1
            self.dt *= 1.1 if change < largest_change / 2 else 1
            if (labels * outputs >= 1).sum() >= needed or (outputs - before).abs().max() > _BUFFER:
                break
        self.outputs[near] = outputs
        return moves, z, is_moving


def _flattening(push: Any, z_rate: Any, flatten: float) -> Any:
    """The matrix (H, H) that flattens the update G = pushᵀx/√d. `z_rate` is on the same rows."""
    import torch

    # Late in training the pushes are so small that their squares would underflow.
    size = push.abs().max().clamp(min=1e-30)
    squares, axes = torch.linalg.eigh((push / size).T @ (z_rate / size))  # of GGᵀ
    squares = (squares / squares[-1].clamp(min=1e-30)).clamp(min=0)
    gains = squares.clamp(min=_FLOOR) ** (-flatten / 2)
    gains *= (squares.sum() / (gains**2 * squares).sum().clamp(min=1e-30)).sqrt()
    return (axes * gains) @ axes.T


def _activate(z: Any, activation: str) -> Any:
    if activation == "relu":
        return z.relu()
    # Softplus, arranged so that nothing underflows: denormal numbers are a hundred times slower.
    tail = z.abs().mul_(-SOFTPLUS_SHARPNESS).clamp_(min=-30).exp_().add_(1).log_()
    return z.relu().add_(tail, alpha=1 / SOFTPLUS_SHARPNESS)


def _derivative(z: Any, activation: str) -> Any:
    if activation == "relu":
        return z.sign().relu_()
    return z.mul(SOFTPLUS_SHARPNESS).clamp_(-30, 30).sigmoid_()
