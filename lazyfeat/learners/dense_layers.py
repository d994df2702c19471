"""Dense layers whose gradients are outer products, so that their kernel needs none of them.

A layer that is used once, on one vector a, has the gradient g aᵀ for its weight and g for its bias,
where g is the gradient by its output. So it adds (a·a' + 1)(g·g') to the tangent kernel.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

from lazyfeat.learners.torch_modules import Model


def simple_dense_layers(model: Model, row: Any) -> dict[str, Any]:
    """Such layers by name, from a pass over a batch of one `row`."""
    import torch

    layers = {
        name: layer
        for name, layer in model.module.named_modules()
        if getattr(layer.forward, "__func__", None) is torch.nn.Linear.forward
        and isinstance(layer.weight, torch.nn.Parameter)
        and trained_in(layer)
    }
    sizes = defaultdict(list)

    def without_its_weights(name: str, given: Any, output: Any) -> Any:
        sizes[name].append(given.numel())
        return torch.nn.functional.linear(given, *(p.detach() for p in layers[name].parameters()))

    with replacing_outputs(layers, without_its_weights):
        total = model.forward(row).sum()
    # A weight that the output still reaches is used elsewhere too.
    weights = list(model.weights.values())
    found = [None] * len(weights)
    if total.requires_grad:
        found = torch.autograd.grad(total, weights, allow_unused=True)
    elsewhere = {weight for weight, part in zip(weights, found, strict=True) if part is not None}
    owners = [weight for layer in layers.values() for weight in trained_in(layer)]
    return {
        name: layer
        for name, layer in layers.items()
        if sizes[name] == [layer.in_features]
        and not any(w in elsewhere or sum(w is o for o in owners) > 1 for w in trained_in(layer))
    }


def trained_in(layer: Any) -> list[Any]:
    return [p for p in (layer.weight, layer.bias) if p is not None and p.requires_grad]


def lifted(layer: Any, given: Any) -> Any:
    """From inputs (rows, in), the vectors whose products are the layer's a·a' + 1.

    A frozen weight leaves out a, and a frozen or absent bias the 1.
    """
    import torch

    parts = [
        given if p is layer.weight else given.new_ones(len(given), 1) for p in trained_in(layer)
    ]
    return torch.cat(parts, dim=1)


@contextmanager
def replacing_outputs(
    layers: dict[str, Any], replace: Callable[[str, Any, Any], Any]
) -> Iterator[None]:
    """For a while, each layer returns replace(name, input, output), ahead of any other hook."""

    def hook(name: str, layer: Any, args: Any, kwargs: Any, output: Any) -> Any:
        return replace(name, args[0] if args else kwargs["input"], output)

    with ExitStack() as hooks:
        for name, layer in layers.items():
            hooks.enter_context(
                layer.register_forward_hook(partial(hook, name), prepend=True, with_kwargs=True)
            )
        yield
