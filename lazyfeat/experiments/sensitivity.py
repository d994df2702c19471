"""How much a predictor responds to a transformation, next to noise of the same size."""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from lazyfeat.checks import Array, Seed, as_finite, as_integer
from lazyfeat.learners.predictors import Frozen
from lazyfeat.maths.sphere import row_norms, unit_rows


def relative_sensitivity(
    predictor: Callable[[Any], Any],
    x: Any,
    transform: Callable[[Array, np.random.Generator], Any],
    rng: Seed,
    repeats: int = 1,
    batch: int = 1000,
) -> float:
    """R_f of Eq. 5.1: E|f(τx) - f(x)|² over E|f(x + η) - f(x)|².

    η is uniform on the sphere of radius E|τx - x|. `x` holds one input of any shape in each row.
    `transform(x, rng)`, such as `deform`, returns the transformed array; it is drawn `repeats`
    times.

    `predictor` maps up to `batch` inputs to one output, or one array of outputs, each. A torch
    module runs in evaluation mode, on its own device and precision, and is left as it was. Any
    other callable gets tensors if `x` is a tensor, and arrays otherwise.
    """
    inputs, generator = as_finite(_to_numpy(x), "x"), np.random.default_rng(rng)
    repeats, batch = as_integer(repeats, "repeats", 1), as_integer(batch, "batch", 1)
    if inputs.ndim < 2 or inputs.size == 0:
        raise ValueError(f"x must hold one input in each row, not have shape {inputs.shape}")

    def outputs(points: Array) -> Array:
        blocks = [points[start : start + batch] for start in range(0, len(points), batch)]
        results = [
            as_finite(_call(predictor, block, x), "the predictor's output") for block in blocks
        ]
        if any(
            result.shape[:1] != block.shape[:1]
            for result, block in zip(results, blocks, strict=True)
        ):
            raise ValueError(
                f"the predictor must return one output for each input, not shape {results[0].shape}"
            )
        return np.concatenate(results)

    clean, response, radius = outputs(inputs), 0.0, 0.0
    for _ in range(repeats):
        moved = as_finite(_to_numpy(transform(inputs.copy(), generator)), "the transformed x")
        if moved.shape != inputs.shape:
            raise ValueError(
                f"transform must keep the shape {inputs.shape}, not give {moved.shape}"
            )
        response += np.sum((outputs(moved) - clean) ** 2)
        radius += row_norms((moved - inputs).reshape(len(inputs), -1)).mean() / repeats
    baseline = 0.0
    for _ in range(repeats):
        noise = radius * unit_rows(generator.standard_normal((len(inputs), inputs[0].size)))
        baseline += np.sum((outputs(inputs + noise.reshape(inputs.shape)) - clean) ** 2)
    if radius == 0 or baseline == 0:
        cause = "the predictor does not respond to noise" if radius else "transform changes nothing"
        raise ValueError(f"the relative sensitivity is undefined: {cause}")
    return float(response / baseline)


def _to_numpy(values: Any) -> Any:
    torch = sys.modules.get("torch")
    return values.detach().cpu().double().numpy() if torch and torch.is_tensor(values) else values


def _call(predictor: Any, points: Array, like: Any) -> Any:
    if isinstance(predictor, Frozen):  # lazyfeat's own predictors take flat rows
        return predictor(points.reshape(len(points), -1))  # type: ignore[operator]
    torch = sys.modules.get("torch")
    is_module = torch and isinstance(predictor, torch.nn.Module)
    if not torch or not (is_module or torch.is_tensor(like)):
        return _to_numpy(predictor(points))
    tensors = [*predictor.parameters(), *predictor.buffers(), like] if is_module else [like]
    floats = (t for t in tensors if torch.is_tensor(t) and t.is_floating_point())
    modes = {module: module.training for module in predictor.modules()} if is_module else {}
    try:
        for module in modes:
            module.training = False
        with torch.no_grad():
            return _to_numpy(predictor(torch.tensor(points).to(next(floats, torch.zeros(())))))
    finally:
        for module, training in modes.items():
            module.training = training
