"""A private copy of a user's torch module, checked to be a function of one input at a time."""

import copy
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from lazyfeat.checks import Array
from lazyfeat.devices import torch_device
from lazyfeat.learners.torch_data import as_array

_PROBE_ROWS = 3


@contextmanager
def plain_autograd() -> Iterator[None]:
    """Gradients on, and full precision, whatever mode the caller is in."""
    import torch

    with torch.inference_mode(False), torch.enable_grad(), torch._C._DisableAutocast():
        yield


@contextmanager
def seeded(rng: np.random.Generator) -> Iterator[None]:
    """Seed torch for a while. Its own `manual_seed` would also leave its mark on unused GPUs."""
    import torch

    generators = [torch.default_generator, *torch.cuda.default_generators]
    seed, states = int(rng.integers(2**63)), [generator.get_state() for generator in generators]
    try:
        for generator in generators:
            generator.manual_seed(seed)
        yield
    finally:
        for generator, state in zip(generators, states, strict=True):
            generator.set_state(state)


@dataclass(frozen=True, eq=False)
class Model:
    """A module, and the `dtype` of its inputs: that of its weights, or integers for indices.

    With `widens_casts`, the module's own casts to float32 give float64.
    """

    module: Any
    dtype: Any
    widens_casts: bool = False

    @property
    def weights(self) -> dict[str, Any]:
        return {name: p for name, p in self.module.named_parameters() if p.requires_grad}

    def tensor(self, inputs: Array) -> Any:
        import torch

        if not self.dtype.is_floating_point and (inputs % 1).any():
            found = inputs[inputs % 1 != 0][0]
            raise ValueError(f"model takes whole numbers as indices, but an input holds {found:g}")
        device = next(self.module.parameters()).device
        return torch.tensor(np.ascontiguousarray(inputs), device=device).to(self.dtype)

    def forward(self, rows: Any, weights: dict[str, Any] | None = None) -> Any:
        """The outputs (rows, k) on a tensor. `weights` stand in for those of their names."""
        return self.raw_output(rows, weights).reshape(len(rows), -1)

    def raw_output(self, rows: Any, weights: dict[str, Any] | None = None) -> Any:
        from torch.func import functional_call

        from lazyfeat.learners.double_precision import double_precision

        rows = rows.clone()  # a forward pass may edit its input in place
        with double_precision() if self.widens_casts else nullcontext():
            if weights:
                output = functional_call(
                    self.module, self._places(weights), rows, tie_weights=False
                )
            else:
                output = self.module(rows)
        return output.get("logits", output) if isinstance(output, Mapping) else output

    def _places(self, weights: dict[str, Any]) -> dict[str, Any]:
        """`weights` under one name for each place that holds them.

        torch's own tying names a layer that is used twice both ways, and then fails to restore it.
        """
        own = self.weights
        stand_ins = {own[name]: value for name, value in weights.items()}
        return {
            name: stand_ins[weight]
            for prefix, layer in self.module.named_modules()
            for name, weight in layer.named_parameters(prefix, False, remove_duplicate=False)
            if weight in stand_ins
        }

    def __call__(self, inputs: Array, batch: int = 256) -> Array:
        """The outputs (rows, k) on an array."""
        import torch

        with plain_autograd(), torch.no_grad():
            blocks = [
                self.forward(self.tensor(inputs[start : start + batch]))
                for start in range(0, len(inputs), batch)
            ]
        return as_array(torch.cat(blocks))

    def outputs(self, inputs: Array) -> int:
        """How many there are for each input."""
        return self(inputs[:1]).shape[1]

    def gradients(self, value: Any, create_graph: bool = False) -> list[Any]:
        """Those of a scalar, for each of the weights."""
        import torch

        weights = list(self.weights.values())
        parts = torch.autograd.grad(
            value, weights, create_graph=create_graph, materialize_grads=True
        )
        return [part.to_dense() for part in parts]


def require_module(model: Any, name: str) -> None:
    import torch

    if not isinstance(model, torch.nn.Module):
        hint = ". Pass its `.module`" if hasattr(model, "module") else ""
        raise ValueError(f"{name} must be a torch.nn.Module, not {type(model).__name__}{hint}")
    if any(map(torch.nn.parameter.is_lazy, model.parameters())):
        raise ValueError(f"{name} has lazy layers with no weights yet: call it once on an input")
    if any(parameter.is_complex() for parameter in model.parameters()):
        raise ValueError(f"{name} has complex parameters: store their real and imaginary parts")


def private_copy(model: Any, inputs: Array, device: str | None, double: bool = False) -> Model:
    """A copy in evaluation mode, tried on `inputs`. `double` asks for float64 where it runs."""
    import torch
    from torch.nn.modules.batchnorm import _BatchNorm

    require_module(model, "model")
    if not any(parameter.requires_grad for parameter in model.parameters()):
        raise ValueError("model has no parameter that requires a gradient")
    for name, layer in model.named_modules():
        if isinstance(layer, _BatchNorm) and layer.running_mean is None:
            raise ValueError(
                f"the batch normalisation {name!r} keeps no running statistics, so an output "
                "depends on the rest of its batch. Use GroupNorm or LayerNorm"
            )
    where, probe = torch_device(device), inputs[:_PROBE_ROWS]
    with plain_autograd(), seeded(np.random.default_rng(0)):
        # A forward pass may insist on float32, or on indices. Only trying it can tell.
        for as_double in (double, not double):
            module = copy_module(model).to(where).eval()
            if as_double:
                _make_double(module)
            floats = next(p.dtype for p in module.parameters() if p.requires_grad)
            failures = []
            for dtype in (floats, torch.long):
                try:
                    candidate = Model(module, dtype)
                    if as_double and _casts_down(candidate, probe):
                        candidate = replace(candidate, widens_casts=True)
                    together = candidate.raw_output(candidate.tensor(probe))
                except Exception as error:  # a forward pass is the user's code, and can raise any
                    failures.append(error)
                else:
                    _check(candidate, together, probe, model)
                    return candidate
    # The complaint about indices means something only if the model has a use for them.
    embeds = any(isinstance(layer, torch.nn.Embedding) for layer in model.modules())
    causes = "; ".join(map(str, failures if embeds else failures[:1]))
    raise ValueError(f"model fails on inputs of shape {probe.shape[1:]}: {causes}")


def _make_double(module: Any) -> None:
    """torch's own `double` leaves out the tensors that are plain attributes."""
    import torch

    for layer in module.double().modules():
        for name, value in vars(layer).items():
            if torch.is_tensor(value) and value.is_floating_point():
                vars(layer)[name] = value.double()


def _casts_down(model: Model, probe: Array) -> bool:
    """Whether a float64 model runs with its casts widened, and fails or differs without."""
    results = []
    for candidate in (replace(model, widens_casts=True), model):
        try:
            results.append(candidate(probe))
        except Exception:
            return bool(results)
    return not np.array_equal(results[0], results[1])


def copy_module(module: Any) -> Any:
    import torch

    # Tensors computed from the weights, as by weight_norm, cannot be copied. Each forward pass
    # makes them anew; if it does not, these NaNs will show it.
    replacements = {}
    for layer in module.modules():
        for value in vars(layer).values():
            if torch.is_tensor(value) and not value.is_leaf:
                replacements[id(value)] = torch.full_like(value, torch.nan)
    try:
        twin = copy.deepcopy(module, replacements)
    except (RuntimeError, TypeError, copy.Error) as error:
        raise ValueError(f"model cannot be copied: {error}") from None
    for new, old in zip(twin.parameters(), module.parameters(), strict=True):
        if not new.is_leaf:  # TorchScript's copies still hang on their originals
            new.detach_().requires_grad_(old.requires_grad)
    return twin


def _check(model: Model, together: Any, probe: Array, original: Any) -> None:
    """`together` is the module's output on the rows of `probe`."""
    import torch

    is_tensor = torch.is_tensor(together)
    if not is_tensor or not together.numel() or together.numel() % len(probe):
        found = tuple(together.shape) if is_tensor else f"a {type(together).__name__}"
        raise ValueError(
            "model must return a tensor with a row for each input, or a dict with such `logits`, "
            f"but gave {found} for {len(probe)} inputs"
        )
    if not np.isfinite(values := as_array(together).reshape(len(probe), -1)).all():
        raise ValueError(
            "the model's output is not finite. If it uses a tensor that was computed from its "
            "weights beforehand, compute that in `forward`"
        )
    if not together.requires_grad:
        raise ValueError("the model's output has no gradient: is `forward` under no_grad?")
    theirs = [parameter for parameter in original.parameters() if parameter.requires_grad]
    reached = torch.autograd.grad(together.sum(), theirs, allow_unused=True)
    if any(gradient is not None for gradient in reached):
        raise ValueError(
            "a copy of the model still uses the original's weights, as happens through a lambda, "
            "a hook or a global. Let `forward` reach its layers through `self`"
        )
    try:
        alone = model(probe, batch=1)
    except (RuntimeError, TypeError, IndexError, ValueError) as error:
        raise ValueError(f"model fails on a batch of one input: {error}") from None
    rounding = torch.finfo(together.dtype).eps ** (1 / 3) * (1 + np.abs(values).max())
    if alone.shape != values.shape or not np.abs(values - alone).max() <= rounding:
        raise ValueError(
            "the model's output is random, or depends on the rest of its batch, even in evaluation "
            "mode. Let dropout and batch normalisation follow `self.training`"
        )
