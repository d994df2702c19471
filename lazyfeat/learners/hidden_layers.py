"""The weights of a torch module's hidden layers as matrices, and their ranks."""

from dataclasses import dataclass
from typing import Any

from lazyfeat.learners.torch_modules import copy_module, require_module


def layer_ranks(module: Any, start: Any = None) -> dict[str, float]:
    """The effective rank (Σs²)²/Σs⁴ of each dense or convolutional weight but the last, by name.

    s are the singular values, so r equal ones give r, and a matrix of zeros gives 0. A
    convolution's matrix has a row for each output channel. With `start`, the module before
    training, the ranks are those of the change since then. Look at these: from torch's default
    start, a layer can learn only a few directions while its random weights keep their rank.

    >>> import torch
    >>> pair = torch.nn.Sequential(torch.nn.Linear(3, 3), torch.nn.Linear(3, 1))
    >>> _ = torch.nn.init.eye_(pair[0].weight)
    >>> lf.layer_ranks(pair), lf.layer_ranks(pair, start=pair)
    ({'0.weight': 3.0}, {'0.weight': 0.0})
    """
    matrices = _matrices(module, "module")
    if start is not None:
        before = _matrices(start, "start")
        for name, matrix in matrices.items():
            if name not in before or before[name].shape != matrix.shape:
                raise ValueError(f"start is another architecture: it has no {name!r} of that shape")
        matrices = {name: matrix - before[name] for name, matrix in matrices.items()}
    return {name: _rank(matrix) for name, matrix in matrices.items()}


def _matrices(module: Any, argument: str) -> dict[str, Any]:
    require_module(module, argument)
    return {
        name: weight.matrix(weight.tensor.detach()).cpu().double()
        for name, weight in hidden_weights(module).items()
    }


def _rank(matrix: Any) -> float:
    if not matrix.any():
        return 0.0
    unit = matrix / matrix.abs().max()
    gram = unit @ unit.T if len(unit) < unit.shape[1] else unit.T @ unit
    return float(gram.trace() ** 2 / gram.square().sum())


@dataclass(frozen=True, eq=False)
class HiddenWeight:
    """A layer's weight. A transposed convolution's has its channels the other way round."""

    tensor: Any
    transposed_groups: int | None

    def matrix(self, values: Any) -> Any:
        """`values`, of the weight's shape, with a row for each output channel."""
        rows = self._swapped(values)
        return rows.reshape(len(rows), -1)

    def shaped(self, matrix: Any) -> Any:
        """The inverse of `matrix`."""
        return self._swapped(matrix.reshape(self._swapped(self.tensor).shape))

    def _swapped(self, values: Any) -> Any:
        if self.transposed_groups is None:
            return values
        return values.unflatten(0, (self.transposed_groups, -1)).transpose(1, 2).flatten(0, 1)


def hidden_weights(module: Any) -> dict[str, HiddenWeight]:
    """Each dense or convolutional weight but the last. A shared one has its first name alone."""
    layers = {name: layer for name, layer in module.named_modules() if _weight_names(layer)}
    if not layers:
        return {}
    weights, seen = {}, {layers.pop(_last_layer(module, list(layers))).weight}
    for prefix, layer in layers.items():
        groups = layer.groups if getattr(layer, "transposed", False) else None
        for name in _weight_names(layer):
            if (tensor := getattr(layer, name)) not in seen:
                seen.add(tensor)
                weights[f"{prefix}.{name}".lstrip(".")] = HiddenWeight(tensor, groups)
    return weights


def _weight_names(layer: Any) -> list[str]:
    from torch import nn

    if isinstance(layer, nn.MultiheadAttention):  # its output projection is a layer of its own
        names = [f"{part}_proj_weight" for part in ("in", "q", "k", "v")]
        return [name for name in names if getattr(layer, name) is not None]
    return ["weight"] if isinstance(layer, nn.Linear | nn.modules.conv._ConvNd) else []


def _last_layer(module: Any, names: list[str]) -> str:
    """The last of the named layers that `forward` uses, or else the last that was defined."""
    from torch import fx

    try:
        nodes = fx.Tracer().trace(copy_module(module)).nodes
    except Exception:  # tracing cannot follow a branch on the data, among much else
        return names[-1]
    called = [f"{node.target}." for node in nodes if node.op == "call_module"]
    used = [name for call in called for name in names if f"{name}.".startswith(call)]
    return (used or names)[-1]
