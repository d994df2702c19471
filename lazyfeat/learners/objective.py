"""The loss that `fit_module` lowers. Values and labels are arrays or tensors (rows, outputs)."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from lazyfeat.checks import Array
from lazyfeat.learners.torch_data import as_labels, as_one_hot
from lazyfeat.learners.torch_modules import Model

_ROWS_AT_ONCE = 512
# Rounding in α(f - f₀) may be this share of a label.
_MOST_ROUNDING = 1e-4


class SquaredLoss:
    """The mean over rows and outputs."""

    read: Callable[[Any, str, int, int], Array] = staticmethod(as_labels)

    def __call__(self, values: Any, labels: Any) -> Any:
        return ((values - labels) ** 2).mean()

    def of_a_constant(self, labels: Array) -> float:
        return float(labels.var(axis=0).mean())

    def goal(self, labels: Array, optimiser: str) -> float:
        """The loss at which the labels count as fitted."""
        return {"adam": 1e-8, "descent": 1e-10}[optimiser] * (float(np.mean(labels**2)) or 1)


class CrossEntropy:
    """Of logits against one-hot labels, in nats."""

    read: Callable[[Any, str, int, int], Array] = staticmethod(as_one_hot)

    def __call__(self, values: Any, labels: Any) -> Any:
        import torch

        if not torch.is_tensor(values):
            values, labels = torch.tensor(values), torch.tensor(labels)
        return -(values.log_softmax(dim=1) * labels).sum(dim=1).mean()

    def of_a_constant(self, labels: Array) -> float:
        return -sum(share * math.log(share) for share in labels.mean(axis=0) if share)

    def goal(self, labels: Array, optimiser: str) -> float:
        # It never reaches zero. Below log(2)/n, no row can have the wrong class.
        return min(1e-3, math.log(2) / len(labels))


Loss = SquaredLoss | CrossEntropy
LOSSES: dict[str, Loss] = {"squared": SquaredLoss(), "cross_entropy": CrossEntropy()}


@dataclass(frozen=True, eq=False)
class State:
    """`position` and `gradient` have an entry for each weight.

    `slopes` are the derivatives of the loss by the `values`; both are (rows, outputs).
    """

    position: Any
    loss: float
    gradient: Any
    values: Any
    slopes: Any


class Objective:
    """The loss of f, or of α(f - f₀), plus the weight decay."""

    def __init__(
        self,
        model: Model,
        inputs: Array,
        labels: Array,
        loss: Loss,
        alpha: float | None,
        decay: float,
    ) -> None:
        self.model, self.loss, self.alpha, self.decay = model, loss, alpha, decay
        self.weights = list(model.weights.values())
        self.points, self.labels = model.tensor(inputs), self.weights[0].new_tensor(labels.copy())
        if alpha:
            self.start = self.labels.new_tensor(model(inputs))
            self.origin = [weight.detach().clone() for weight in self.weights]
            self._require_precision(alpha)

    def _require_precision(self, alpha: float) -> None:
        import torch

        dtype = self.model.forward(self.points[:1]).dtype
        rounding = torch.finfo(dtype).eps * float(self.start.square().mean().sqrt())
        if alpha * rounding > _MOST_ROUNDING:
            raise ValueError(
                f"the model runs in {dtype}, in whose precision α(f - f₀) is lost to rounding "
                f"above alpha = {_MOST_ROUNDING / rounding:.0e}"
            )

    def values(self, rows: Any) -> Any:
        values = self.model.forward(self.points[rows])
        return self.alpha * (values - self.start[rows]) if self.alpha else values

    def on_batch(self, rows: Any) -> Any:
        """With the model in training mode, where that makes sense."""
        # Noise in f alone, multiplied by α, would swamp the difference from f₀.
        self.model.module.train(not self.alpha)
        loss = self.loss(self.values(rows), self.labels[rows])
        return loss + self._penalty() if self.decay else loss

    def _penalty(self) -> Any:
        moves = self.weights
        if self.alpha:
            moves = [self.alpha * (w - w0) for w, w0 in zip(moves, self.origin, strict=True)]
        return self.decay / 2 * sum(move.square().sum() for move in moves)

    def state(self) -> State:
        """On all the rows, a block at a time, in evaluation mode."""
        import torch

        self.model.module.eval()
        position, count = flat(self.weights).detach(), len(self.labels)
        loss, gradient, all_values, slopes = 0.0, torch.zeros_like(position), [], []
        for start in range(0, count, _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            values = self.values(rows)
            term = self.loss(values, self.labels[rows]) * (len(values) / count)
            slopes += torch.autograd.grad(term, values, retain_graph=True)
            if self.decay and start == 0:
                term = term + self._penalty()
            loss += term.item()
            gradient += flat(self.model.gradients(term))
            all_values.append(values.detach())
        return State(position, loss, gradient, torch.cat(all_values), torch.cat(slopes))

    def parts(self, vector: Any) -> list[Any]:
        """The inverse of `flat`: views in the shapes of the weights."""
        parts = vector.split([weight.numel() for weight in self.weights])
        return [part.view_as(weight) for part, weight in zip(parts, self.weights, strict=True)]

    def move_to(self, position: Any) -> None:
        for weight, part in zip(self.weights, self.parts(position), strict=True):
            weight.detach().copy_(part)


def flat(tensors: list[Any]) -> Any:
    import torch

    return torch.cat([tensor.flatten() for tensor in tensors])
