"""The lazy twin of any torch model: its tangent kernel, and regression with that kernel."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from lazyfeat.checks import Array, as_finite, as_positive, require_memory
from lazyfeat.columns import Names, column_names, in_order
from lazyfeat.learners.lazy import fit_lazy
from lazyfeat.learners.normalisation import set_fresh_statistics
from lazyfeat.learners.tangents import Tangents
from lazyfeat.learners.torch_data import as_inputs, as_labels, as_predictions
from lazyfeat.learners.torch_modules import private_copy
from lazyfeat.progress import fit_progress

# A solve cannot report as it goes, so one of more equations than this is announced.
_LONG_SOLVE = 5000


def empirical_ntk(model: Any, x: Any, z: Any = None, *, device: str | None = None) -> Array:
    """The tangent kernel ∇f(x_i)·∇f(z_j) of a torch module: (n, m), or (n, m, k, k) for k outputs.

    `x` and `z` hold one input of any shape in each row; `z` is `x` by default. Gradients are taken
    at the present weights, for the parameters that require one. A dense layer that is used once, on
    one vector a row, is far quicker than the others, which may have 40 million parameters. The work
    is in float64, in blocks that keep the memory beside the result under 2 GB.

    It is done on a copy in evaluation mode: dropout is off, and batch normalisation uses its
    running statistics. `device` is "cpu" or "cuda", and by default LAZYFEAT_DEVICE.

    >>> import torch
    >>> lf.empirical_ntk(torch.nn.Linear(2, 1), [[1.0, 2.0]], [[3.0, 4.0]])  # x·z + 1
    array([[12.]])
    """
    left = as_inputs(x, "x")
    right = None if z is None else as_inputs(in_order(z, column_names(x), "z"), "z", left.shape[1:])
    tangents = Tangents(private_copy(model, left, device, double=True), left)
    n, m, k = len(left), len(left if right is None else right), tangents.outputs
    require_memory(n * m * k**2, f"a kernel of {n * k} by {m * k} outputs")
    gram = np.zeros((n * k, m * k))
    tangents.add_gram(gram, left, right)
    as_finite(gram, "the tangent kernel")
    return gram if k == 1 else gram.reshape(n, k, m, k).swapaxes(1, 2)


@dataclass(frozen=True, eq=False)
class LinearisedModel:
    """f(x) = ∇f(x)·step, averaged over the models. On m inputs it gives (m,) values, or (m, k)."""

    _gradients: tuple[Tangents, ...]
    _steps: tuple[Any, ...]
    input_shape: tuple[int, ...]
    columns: Names = None

    def __call__(self, x: Any) -> Array:
        inputs = as_inputs(in_order(x, self.columns), "x", self.input_shape)
        pairs = zip(self._gradients, self._steps, strict=True)
        return as_predictions(np.mean([twin.times(inputs, step) for twin, step in pairs], axis=0))


def fit_linearised(
    model: Any, x: Any, y: Any, ridge: float = 0.0, *, device: str | None = None
) -> LinearisedModel:
    """Kernel regression with `empirical_ntk`, on n inputs x and labels y (n,), or (n, k).

    The coefficients solve (K + ridge I) g = y, so the model's initial output plays no part, as in
    the α-trick. With k outputs K is nk by nk, and the fit holds four such matrices at most. A batch
    normalisation that has seen no data takes its statistics from x, as in `fit_module`.

    `model` may be a list of modules, whose kernels are averaged. Give it several starts of a narrow
    architecture: the kernel of one is noisy, which handicaps the lazy side.

    >>> import torch
    >>> line = lf.fit_linearised(torch.nn.Linear(1, 1), [[0.0], [1.0]], [1.0, 3.0])
    >>> line([[2.0]]).round(6)
    array([5.])
    """
    inputs, ridge = as_inputs(x, "x"), as_positive(ridge, "ridge", zero=True)
    models = model if isinstance(model, list | tuple) else [model]
    if not models:
        raise ValueError("model is an empty list")
    copies = [private_copy(one, inputs, device, double=True) for one in models]
    for one in copies:
        labels = as_labels(y, "y", len(inputs), one.outputs(inputs))
        require_memory(4 * labels.size**2, f"kernel regression on {labels.size} labels")
        set_fresh_statistics(one, inputs)
    twins = tuple(Tangents(one, inputs) for one in copies)
    gram = np.zeros((labels.size, labels.size))
    for twin in twins:
        twin.add_gram(gram, inputs)
    gram /= len(twins)
    # The kernel is known already, so row numbers can stand in for the points.
    row_numbers = np.arange(labels.size)[:, None]
    with fit_progress(f"solving {labels.size:,} equations", "solve", 1, labels.size > _LONG_SOLVE):
        coefficients = fit_lazy(row_numbers, labels.ravel(), lambda *_: gram, ridge).coefficients
    steps = tuple(twin.transposed(inputs, coefficients.reshape(labels.shape)) for twin in twins)
    return LinearisedModel(twins, steps, inputs.shape[1:], column_names(x))
