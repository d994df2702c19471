"""Products with the Jacobian J of a torch module, in bounded memory.

For n inputs and k outputs J has nk rows, numbered input by input, and a column for each weight.
"""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from lazyfeat.checks import Array
from lazyfeat.learners.dense_layers import (
    lifted,
    replacing_outputs,
    simple_dense_layers,
    trained_in,
)
from lazyfeat.learners.objective import flat
from lazyfeat.learners.torch_data import as_array
from lazyfeat.learners.torch_modules import Model, copy_module, plain_autograd
from lazyfeat.progress import fit_progress

# A block of rows of J and one pass through the model are held at once: under 2 GB in all.
BLOCK_BYTES = 320_000_000
_PASS_BYTES, _PASS_ROWS = 200_000_000, 512
_COPIES_IN_A_PASS = 3  # of each activation and gradient, by the time the backward pass ends
_PROBE_ROWS, _AGREEMENT = 2, 1e-5


@dataclass(frozen=True, eq=False)
class _Rows:
    """Some rows of J, as float64 tensors.

    Each simple dense layer has `lifted` inputs (distinct inputs, in) and output gradients
    (rows, out) in `dense`. `owners` (rows,) numbers each row's input among the distinct ones.
    `rest` (rows, weights) has the gradients of all the other weights.
    """

    dense: list[tuple[Any, Any]]
    owners: Any
    rest: Any

    def products(self, other: "_Rows") -> Array:
        total = self.rest @ other.rest.T
        for (a, g), (other_a, other_g) in zip(self.dense, other.dense, strict=True):
            overlaps = a @ other_a.T
            if overlaps.shape != total.shape:
                overlaps = overlaps[self.owners][:, other.owners]
            total.addcmul_(overlaps, g @ other_g.T)
        return as_array(total)


class Tangents:
    """The Jacobian of a `model` at its present weights. Each quick way is tried on `inputs`."""

    def __init__(self, model: Model, inputs: Array) -> None:
        self.model, self.outputs = model, model.outputs(inputs)
        probe = inputs[:_PROBE_ROWS]
        with _differentiating():
            self.activations = _activations(model, probe[:1])
            mix = np.random.default_rng(0).standard_normal((len(probe), self.outputs))
            try:
                truth = self.transposed(probe, mix)
            except RuntimeError as error:
                raise ValueError(f"autograd cannot differentiate the model: {error}") from None
            self.dense = simple_dense_layers(model, model.tensor(probe[:1]))
            self._require_room()
            self.is_vectorised = self._can_vectorise(probe, mix, truth)
        if not self.is_vectorised:  # which layers it uses may then depend on the input
            self.dense = {}
            self._require_room()

    def add_gram(self, gram: Array, left: Array, right: Array | None = None) -> None:
        """Add J(left) J(right)ᵀ to `gram` (nk, mk). `right` is `left` by default."""
        is_symmetric, right = right is None, left if right is None else right
        width = self._rest_size() + sum(sum(layer.weight.shape) for layer in self.dense.values())
        step = _rows_in_a_pass(width + self.activations)
        firsts, block = range(0, len(gram), step), max(1, BLOCK_BYTES // (8 * width * step))
        plan = [
            (held, range(held[0] if is_symmetric else 0, gram.shape[1], step))
            for held in (firsts[i : i + block] for i in range(0, len(firsts), block))
        ]
        passes = sum(len(others) for _, others in plan)
        with _differentiating(), fit_progress("tangent kernel", "pass", passes) as progress:
            for held, others in plan:
                rows = {i: self._rows(left, i, step) for i in held}
                for j in others:
                    other = rows[j] if is_symmetric and j in rows else self._rows(right, j, step)
                    for i in held:
                        if is_symmetric and i > j:
                            break
                        tile = rows[i].products(other)
                        gram[i : i + step, j : j + step] += tile
                        if is_symmetric and i < j:
                            gram[j : j + step, i : i + step] += tile.T
                    progress.update()
                rows.clear()

    def transposed(self, inputs: Array, coefficients: Array) -> Any:
        """Jᵀ times `coefficients` (n, k), as a tensor (weights,)."""
        step, total = _rows_in_a_pass(self.activations), 0
        with _differentiating():
            for i in range(0, len(inputs), step):
                values = self.model.forward(self.model.tensor(inputs[i : i + step]))
                value = (values * values.new_tensor(coefficients[i : i + step])).sum()
                total = total + flat(self.model.gradients(value)).double()
        return total

    def times(self, inputs: Array, move: Any) -> Array:
        """J times `move` (weights,), as an array (n, k)."""
        step, blocks = _rows_in_a_pass(2 * self.activations), []
        with _differentiating(), fit_progress("predicting", "row", len(inputs)) as progress:
            first = self._times_by_rows(inputs[:1], move)
            try:
                is_quick = _agree(self._times_at_once(inputs[:1], move), first)
            except RuntimeError:  # a backward pass that cannot itself be differentiated
                is_quick = False
            multiply = self._times_at_once if is_quick else self._times_by_rows
            for i in range(0, len(inputs), step):
                blocks.append(as_array(multiply(inputs[i : i + step], move)))
                progress.update(len(blocks[-1]))
        return np.concatenate(blocks)

    def _times_at_once(self, inputs: Array, move: Any) -> Any:
        """Jᵀc is linear in c, so the gradient of move·Jᵀc by c is J·move."""
        import torch

        values = self.model.forward(self.model.tensor(inputs))
        mix = torch.zeros_like(values, requires_grad=True)
        transposed = flat(self.model.gradients((values * mix).sum(), create_graph=True))
        return torch.autograd.grad(transposed.double() @ move, mix)[0].double()

    def _times_by_rows(self, inputs: Array, move: Any) -> Any:
        import torch

        products = [
            self._gradient(row, output) @ move
            for row in self.model.tensor(inputs)
            for output in range(self.outputs)
        ]
        return torch.stack(products).reshape(len(inputs), -1)

    def _gradient(self, row: Any, output: int) -> Any:
        return flat(self.model.gradients(self.model.forward(row[None])[0, output])).double()

    def _rows(self, inputs: Array, first: int, count: int) -> _Rows:
        import torch

        numbers = np.arange(first, min(first + count, len(inputs) * self.outputs))
        owners, outputs = np.divmod(numbers, self.outputs)
        if self.is_vectorised:
            mixes = outputs[:, None] == np.arange(self.outputs)
            return self._by_vmap(self.model, inputs, owners, mixes.astype(float))
        pairs = zip(self.model.tensor(inputs[owners]), outputs.tolist(), strict=True)
        return _Rows([], None, torch.stack([self._gradient(*pair) for pair in pairs]))

    def _by_vmap(self, model: Model, inputs: Array, owners: Array, mixes: Array) -> _Rows:
        """The gradient of mixes[i]·f(inputs[owners[i]]) for each i. `owners` never falls."""
        import torch
        from torch.func import grad, vmap

        layers = {name: model.module.get_submodule(name) for name in self.dense}

        def mixed(weights: Any, shifts: Any, row: Any, mix: Any) -> Any:
            given = {}

            def shifted(name: str, vector: Any, output: Any) -> Any:
                given[name] = vector.flatten().clone()
                return output + shifts[name]  # zero, whose gradient is that by the output

            with replacing_outputs(layers, shifted):
                return (model.forward(row[None], weights)[0] * mix).sum(), given

        rest = {name: model.weights[name].detach() for name in self._rest_names()}
        zeros = {name: layer.weight.new_zeros(len(layer.weight)) for name, layer in layers.items()}
        rows = model.tensor(inputs[owners])
        # `grad` differentiates all the same, and no graph is kept for the other weights.
        with torch.no_grad(), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "There is a performance drop")
            each = vmap(grad(mixed, (0, 1), has_aux=True), in_dims=(None, None, 0, 0))
            (parts, slopes), given = each(
                rest, zeros, rows, torch.tensor(mixes, device=rows.device)
            )
        _, distinct, places = np.unique(owners, return_index=True, return_inverse=True)
        dense = [
            (lifted(layer, given[name][torch.as_tensor(distinct)]).double(), slopes[name].double())
            for name, layer in layers.items()
        ]
        columns = [part.reshape(len(rows), -1) for part in parts.values()]
        gradients = torch.cat([rows.new_empty(len(rows), 0), *columns], dim=1)
        return _Rows(dense, torch.as_tensor(places), gradients.double())

    def _can_vectorise(self, probe: Array, mix: Array, truth: Any) -> bool:
        """Only if vmap gives autograd's `truth`. It cannot follow a recurrent layer or a branch."""
        # On a copy, which a failure inside vmap may leave in any state.
        model = replace(self.model, module=copy_module(self.model.module))
        try:
            rows = self._by_vmap(model, probe, np.arange(len(probe)), mix)
        except Exception:  # it fails in as many ways as there are layers
            return False
        weights = self.model.weights
        parts = truth.split([weight.numel() for weight in weights.values()])
        of = dict(zip(weights.values(), parts, strict=True))
        found = [rows.rest.sum(dim=0)]
        wanted = [of[weights[name]] for name in self._rest_names()]
        for layer, (a, g) in zip(self.dense.values(), rows.dense, strict=True):
            sizes = [weight.numel() // len(weight) for weight in trained_in(layer)]
            found += (g.T @ a).split(sizes, dim=1)
            wanted += [of[weight] for weight in trained_in(layer)]
        return _agree(flat(found), flat(wanted))

    def _rest_names(self) -> list[str]:
        short = {weight for layer in self.dense.values() for weight in trained_in(layer)}
        return [name for name, weight in self.model.weights.items() if weight not in short]

    def _rest_size(self) -> int:
        weights = self.model.weights
        return sum(weights[name].numel() for name in self._rest_names())

    def _require_room(self) -> None:
        if 8 * self._rest_size() > BLOCK_BYTES:
            raise ValueError(
                f"model has {self._rest_size():,} trainable parameters outside plain dense layers, "
                f"over the limit of {BLOCK_BYTES // 8:,}. Freeze some with requires_grad_(False)"
            )


@contextmanager
def _differentiating() -> Iterator[None]:
    """Plain kernels: cuDNN's recurrent ones and fused attention lack some derivatives."""
    import torch
    from torch.nn.attention import SDPBackend, sdpa_kernel

    with plain_autograd(), torch.backends.cudnn.flags(enabled=False), sdpa_kernel(SDPBackend.MATH):
        yield


def _agree(found: Any, truth: Any) -> bool:
    return bool((found - truth).norm() <= _AGREEMENT * truth.norm())


def _rows_in_a_pass(numbers_a_row: int) -> int:
    return int(np.clip(_PASS_BYTES // (8 * _COPIES_IN_A_PASS * numbers_a_row), 1, _PASS_ROWS))


def _activations(model: Model, row: Array) -> int:
    """How many numbers a forward pass on one input keeps for the backward pass, weights aside."""
    import torch

    sizes = [row.size]

    def count(tensor: Any) -> Any:
        if not any(isinstance(t, torch.nn.Parameter) for t in (tensor, tensor._base)):
            sizes.append(tensor.numel())
        return tensor.detach()

    with torch.autograd.graph.saved_tensors_hooks(count, lambda kept: kept):
        model.forward(model.tensor(row))
    return sum(sizes)
