"""The two optimisers of `fit_module`, which yield the loss at every step."""

import math
from collections import deque
from collections.abc import Iterator
from typing import Any

import numpy as np

from lazyfeat.learners.flattening import flattened
from lazyfeat.learners.hidden_layers import hidden_weights
from lazyfeat.learners.objective import Objective, State
from lazyfeat.learners.torch_modules import Model

OPTIMISERS = ("adam", "descent")

_WARM_UP = 0.05  # the share of a round over which Adam's learning rate rises
# A step of descent moves the weights by at most this share of their norm, so that it stays near
# the path of gradient flow wherever the network is not linear in them.
_LARGEST_MOVE = 0.01
# A step may raise the loss, but not above the highest of so many before it.
_MEMORY = 100
_MOST_HALVINGS = 60


class Flattener:
    """Flattens the updates of a model's hidden `weights`. With `flatten` = 0 there are none."""

    def __init__(self, model: Model, flatten: float) -> None:
        from torch.nn import Parameter

        hidden = hidden_weights(model.module) if flatten else {}
        for name, weight in hidden.items():
            if not isinstance(weight.tensor, Parameter):
                raise ValueError(f"cannot flatten {name!r}, which is computed from other weights")
        trained = [weight for weight in hidden.values() if weight.tensor.requires_grad]
        if flatten and not trained:
            raise ValueError("flatten needs a trained dense or convolutional layer before the last")
        self.flatten, self.weights = flatten, {weight.tensor: weight for weight in trained}

    def __call__(self, tensor: Any, update: Any) -> Any:
        weight = self.weights[tensor]
        return weight.shaped(flattened(weight.matrix(update), self.flatten))


def adam_steps(
    objective: Objective,
    rounds: list[int],
    batch: int,
    rate: float,
    rng: np.random.Generator,
    flattener: Flattener,
) -> Iterator[float]:
    """In each round the learning rate rises, and then falls to zero."""
    import torch

    weights, count = objective.weights, len(objective.labels)
    # The fused kernel pairs a weight with its gradient by their order in memory.
    optimiser = torch.optim.Adam(weights, fused=all(weight.is_contiguous() for weight in weights))
    rate /= max(1, objective.alpha or 1)
    for length in rounds:
        for step in range(1, length + 1):
            schedule = min(step / (_WARM_UP * length), 1 - (step - 1) / length)
            optimiser.param_groups[0]["lr"] = rate * schedule
            rows = torch.as_tensor(rng.choice(count, min(count, batch), replace=False))
            loss = objective.on_batch(rows)
            for weight, part in zip(weights, objective.model.gradients(loss), strict=True):
                weight.grad = part.contiguous()
            before = {weight: weight.detach().clone() for weight in flattener.weights}
            optimiser.step()
            for weight, old in before.items():
                weight.detach().copy_(old + flattener(weight, weight.detach() - old))
            yield loss.item()
        rate /= 2  # each round starts nearer the end


def descent_steps(
    objective: Objective, rounds: list[int], goal: float, flattener: Flattener
) -> Iterator[float]:
    """Steps along the gradient, until the loss is below `goal`. Each round ends at its best."""
    state = best = objective.state()
    lengths, losses = _StepLengths(state), deque([state.loss], _MEMORY)
    for length in rounds:
        for count in range(1, length + 1):
            following = None
            if state.loss > goal:
                direction = _direction(objective, state, flattener)
                following = _step(objective, state, direction, lengths, losses)
            if following is None:
                objective.move_to(best.position)
                return
            lengths.update(state, following, objective.decay * (objective.alpha or 1) ** 2)
            state = following
            losses.append(state.loss)
            best = min(best, state, key=lambda candidate: candidate.loss)
            if count == length:
                objective.move_to(best.position)
                state = best
            yield state.loss


def _direction(objective: Objective, state: State, flattener: Flattener) -> Any:
    """The gradient, flattened. It has the gradient's norm, and still points uphill."""
    direction = state.gradient.clone()
    for weight, part in zip(objective.weights, objective.parts(direction), strict=True):
        if weight in flattener.weights:
            part.copy_(flattener(weight, part))
    return direction


def _step(
    objective: Objective,
    state: State,
    direction: Any,
    lengths: "_StepLengths",
    losses: deque[float],
) -> State | None:
    """None if there is no way on."""
    if not (slope := float(direction.norm())) > 0:
        return None
    length = min(lengths.next, _LARGEST_MOVE * max(float(state.position.norm()), 1) / slope)
    for _ in range(_MOST_HALVINGS):
        objective.move_to(state.position - length * direction)
        following = objective.state()
        # A safe step is taken even uphill. Otherwise descent would stick at a ReLU's kinks.
        is_safe = length <= lengths.safe() and math.isfinite(following.loss)
        if following.loss < max(losses) or is_safe:
            return None if following.position.equal(state.position) else following
        length /= 2
    return None


class _StepLengths:
    """Barzilai and Borwein's two lengths, chosen between as in Bonettini, Zanella and Zanni (2009).

    A kernel's small eigenvalues would take a fixed length millions of steps.
    """

    def __init__(self, state: State) -> None:
        self.next = 0.1 * state.loss / (float(state.gradient.square().sum()) or math.inf)
        self._long, self._short = deque[float](maxlen=_MEMORY), deque[float](maxlen=10)
        self._threshold = 0.5

    def safe(self) -> float:
        """One over the greatest curvature of late."""
        return min(self._long, default=0.0)

    def update(self, before: State, after: State, decay: float) -> None:
        # The curvature is read off the outputs, which do not jump at a kink as gradients do.
        change = after.position - before.position
        move = float(change.square().sum())
        turn = float((after.gradient - before.gradient).square().sum())
        bend = (after.slopes - before.slopes) * (after.values - before.values)
        curvature = float(bend.sum()) + decay * move
        if not (curvature > 0 and turn > 0):
            self.next *= 2
            return
        # A flattened step is at an angle to the gradient, so the loss turns up sooner along it.
        cosine = -float(change @ before.gradient / before.gradient.norm()) / math.sqrt(move)
        self._long.append(cosine * move / curvature)
        self._short.append(max(cosine * curvature / turn, self.safe()))
        if self._short[-1] < self._threshold * self._long[-1]:
            self.next, self._threshold = min(self._short), 0.9 * self._threshold
        else:
            self.next, self._threshold = self._long[-1], 1.1 * self._threshold
