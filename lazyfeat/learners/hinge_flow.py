"""Gradient flow on the soft hinge loss: the feature regime of Fig. 1.

The predictor is α(f - f₀), where f(x) = a·σ(Wx/√d)/H and f₀ is f before training. Each update of W
is a combination of training points, so the flow follows the preactivations, and keeps the
coefficients of that combination.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from lazyfeat.checks import (
    Array,
    Seed,
    as_integer,
    as_positive,
    as_training_set,
    require_memory,
)
from lazyfeat.columns import column_names, in_order
from lazyfeat.devices import torch_device
from lazyfeat.learners.flattening import as_flatten, flattening
from lazyfeat.learners.hinge_goal import Goal, shares_fitted, warn_if_stalled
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
# The fit is first recorded after so many steps, and again whenever they have doubled.
_FIRST_RECORD = 250
# Entries of x may be this much larger or smaller than one. Far beyond that, f₀ would count.
_USUAL_SIZES = 100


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

    Rows of x should have norm near √d, and are scaled to it if they are a hundredfold off. Training
    stops once the share `fitted` of the points has margin 1, and the share `fitted`¹⁰ of each
    class, which is 90% by default. It warns if it cannot get there. f₀ is left out: it adds about
    1e-6 to an output. The "softplus" here is the authors' sharp one, log(1 + exp(5u))/5.

    With `flatten`, from 0 to 1, the singular values of each update of the hidden layer are raised
    to the power 1 - `flatten`, and its norm is kept. Those below a hundredth of the largest all
    get the factor of that hundredth. 0 is the paper's flow; 1 keeps the neurons from collapsing
    onto a few directions, as the network's `effective_rank` shows.
    """
    points, labels = as_training_set(x, y)
    size = float(np.sqrt(np.mean(points**2))) or 1.0
    unit = 1.0 if 1 / _USUAL_SIZES <= size <= _USUAL_SIZES else size
    points = points / unit
    hidden, output = initial_weights(points.shape[1], width, rng)
    options: dict[str, Any] = {"device": device, "flatten": flatten}
    flow = hinge_flow(points, labels, hidden, output, activation, [fitted], **options)
    warn_if_stalled(flow["fitted"][0], fitted)
    network = assemble(points, hidden, flow["moves"][0], flow["output"][0], activation)
    return replace(network, hidden=network.hidden / unit, columns=column_names(x))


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
    """Follow the flow, and record it when it meets the `Goal` of each share in `stops`.

    Returns `moves` (stops, n, H), with W = W₀ + movesᵀ x/√d; `output` (stops, H), which is αa/H;
    `fitted` (stops, 3), the `shares_fitted` by those networks; and `steps`.
    """
    import torch

    if activation not in ACTIVATIONS:
        raise ValueError(f"activation must be one of {list(ACTIVATIONS)}, not {activation!r}")
    if not set(y) <= {-1, 1}:
        raise ValueError("y must hold the labels -1 and +1 only")
    if max(as_positive(stop, "fitted") for stop in stops) > 1:
        raise ValueError(f"fitted must be a share of at most 1, not {max(stops)}")
    flatten = as_flatten(flatten)
    (n, d), scale, where = x.shape, alpha / len(output), torch_device(device)
    require_memory(2 * n * min(n, 2 * d) + 6 * n * len(output), f"training on n = {n} points")
    max_steps = max_steps or max(50_000, 20 * n)
    # Flattening speeds up the slow directions, so none of them may be late.
    kernel = Gram(x, where) if n <= 2 * d else Factors(x, where, exact=flatten > 0)
    z, a, labels = (
        torch.tensor(array, dtype=torch.float32, device=where)
        for array in (x @ hidden.T / np.sqrt(d), output, y)
    )
    flow = _Flow(kernel, z, a, labels, activation, scale, flatten)

    def record() -> _Record:
        moves, weights = flow.moves.cpu().numpy().copy(), scale * flow.a.cpu().numpy().astype(float)
        network = assemble(x, hidden, moves, weights, activation)
        return _Record(moves, weights, shares_fitted(y, network(x)))

    records = [_follow(flow, Goal(y, stop), max_steps, record) for stop in sorted(stops)]
    columns = (np.stack(column) for column in zip(*records, strict=True))
    return dict(zip(_Record._fields, columns, strict=True), steps=flow.steps)


class _Record(NamedTuple):
    moves: Array
    output: Array
    fitted: Array


def _follow(flow: "_Flow", goal: Goal, max_steps: int, record: Callable[[], _Record]) -> _Record:
    """The flow's record at its goal, or where it stalls.

    Points that no network can separate push against each other for ever. Their moves then cancel
    beyond single precision, and no longer make the flow's network. An earlier record does.
    """
    earlier: list[_Record] = []
    due = max(_FIRST_RECORD, 2 * flow.steps)
    while not goal.is_met(flow.labels, flow.outputs) and flow.follow(goal, max_steps):
        if flow.steps >= due:
            earlier, due = [_best_fit([*earlier, record()])], 2 * flow.steps
    last = record()
    claimed = int((flow.labels * flow.outputs >= 1).sum()) / len(flow.labels)
    return last if last.fitted[0] >= claimed else _best_fit([*earlier, last])


def _best_fit(records: list[_Record]) -> _Record:
    return max(records, key=lambda record: record.fitted[0])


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

    def follow(self, goal: Goal, max_steps: int) -> bool:
        """Take a stretch of steps towards the goal. Returns False at a stall.

        Late in training most points lie far beyond the margin. They pull on nothing, so they are
        left out of the stretch and catch up at its end, in one product.
        """
        margins = self.labels * self.outputs
        # The hinge's slope falls by the factor _WEAKEST_PULL over this distance.
        reach = max(1.0, float(margins.min())) - math.log(_WEAKEST_PULL) / HINGE_SHARPNESS
        is_near = margins < reach + _BUFFER
        near, far = is_near.nonzero()[:, 0], (~is_near).nonzero()[:, 0]
        moves, stepped, is_moving = self._steps_on(near, goal, max_steps)
        self.moves.index_add_(0, near, moves)
        late = self.kernel.catch_up(self.z, near, far, moves, stepped)
        self.outputs[late] = self.scale * (_activate(self.z[late], self.activation) @ self.a)
        self.outputs[late] -= self.start[late]
        return is_moving

    def _steps_on(self, near: Any, goal: Goal, max_steps: int) -> tuple[Any, Any, bool]:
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
                # The update is G = pushᵀx/√d, so GGᵀ = pushᵀ·z_rate. Late in training the pushes
                # are so small that their squares would underflow.
                size = push.abs().max().clamp(min=1e-30)
                mixing = flattening((push / size).T @ (z_rate[rows] / size), self.flatten)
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
            if goal.is_met(labels, outputs) or (outputs - before).abs().max() > _BUFFER:
                break
        self.outputs[near] = outputs
        return moves, z, is_moving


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
