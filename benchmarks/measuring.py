"""Timing and memory, on one thread."""

import platform
import time
import tracemalloc
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from threadpoolctl import threadpool_limits

import lazyfeat as lf


def prepare() -> None:
    """Pay for lazy imports, and limit every library to one thread."""
    lf.fit_min_norm(lf.sample_sphere(8, 3, 0), np.ones(8))
    threadpool_limits(1)
    torch.set_num_threads(1)


def report_machine() -> None:
    prepare()
    print(f"{platform.machine()}, one thread, NumPy {np.__version__}, torch {torch.__version__}")


def timed(function: Callable[..., Any], *arguments: Any, **options: Any) -> tuple[float, Any]:
    started = time.perf_counter()
    result = function(*arguments, **options)
    return time.perf_counter() - started, result


def peak_memory(function: Callable[[], Any]) -> tuple[float, Any]:
    """The peak of NumPy's and Python's allocations in MB, and the result."""
    tracemalloc.start()
    result = function()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6, result
