"""The tangent kernel of a dense network, beside the contraction of its Jacobians.

That is the first method of torch's tutorial "Neural Tangent Kernels". Times are processor seconds.

python benchmarks/kernel.py
"""

import resource
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from measuring import report_machine
from torch import nn
from torch.func import functional_call, jacrev, vmap

import lazyfeat as lf


def network(outputs: int) -> nn.Module:
    torch.manual_seed(0)
    hidden = [nn.Linear(784, 256), nn.ReLU(), nn.Linear(256, 256), nn.ReLU()]
    return nn.Sequential(*hidden, nn.Linear(256, outputs))


def contraction(model: nn.Module, x: torch.Tensor) -> np.ndarray:
    """The kernel of x with itself, so the Jacobian is computed only once."""
    weights = {name: weight.detach() for name, weight in model.named_parameters()}
    jacobian = jacrev(lambda weights, row: functional_call(model, weights, row[None])[0])
    parts = [part.flatten(2) for part in vmap(jacobian, (None, 0))(weights, x).values()]
    return sum(torch.einsum("iap,jbp->ijab", part, part) for part in parts).squeeze().numpy()


def seconds(function: Callable[..., Any], *arguments: Any, repeats: int = 1) -> tuple[float, Any]:
    """The least of so many times, and the result."""
    times = []
    for _ in range(repeats):
        started = time.process_time()
        result = function(*arguments)
        times.append(time.process_time() - started)
    return min(times), result


def ten_outputs() -> None:
    rng = np.random.default_rng(0)
    x, new = rng.standard_normal((1000, 784)), rng.standard_normal((10_000, 784))
    y = np.eye(10)[x[:, :10].argmax(axis=1)]
    fitting, lazy = seconds(lf.fit_linearised, network(10), x, y)
    predicting, _ = seconds(lazy, new)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9  # Linux counts KiB
    print(
        f"ten outputs: fit 1,000 points in {fitting:.1f} s, to {abs(lazy(x) - y).max():.0e}; "
        f"predict 10,000 in {predicting:.1f} s; peak of the process {peak:.1f} GB"
    )


def one_output() -> None:
    x = np.random.default_rng(0).standard_normal((500, 784))
    ours, kernel = seconds(lf.empirical_ntk, network(1), x, repeats=5)
    for dtype in (torch.float64, torch.float32):
        model, rows = network(1).to(dtype), torch.tensor(x, dtype=dtype)
        theirs, truth = seconds(contraction, model, rows, repeats=3)
        print(
            f"500 points: {ours:.3f} s against {theirs:.1f} s in {dtype}, {theirs / ours:.0f} "
            f"times faster; they differ by {abs(kernel - truth).max() / truth.max():.0e}"
        )


if __name__ == "__main__":
    report_machine()
    ten_outputs()  # first, so that the peak is its own
    one_output()
