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


def report_machine() -> None:
    """Also limits every library to one thread, and pays for lazy imports."""
    lf.fit_min_norm(lf.sample_sphere(8, 3, 0), np.ones(8))
    threadpool_limits(1)
    torch.set_num_threads(1)
    print(f"{platform.machine()}, one thread, NumPy {np.__version__}, torch {torch.__version__}")


def timed(function: Callable[..., Any], *arguments: Any, **options: Any) -> tuple[float, Any]:
    started = time.perf_counter()
    result = function(*arguments, **options)
    return time.perf_counter() - started, result


def peak_memory(
    function: Callable[..., Any], *arguments: Any, **options: Any
) -> tuple[float, float, Any]:
    """Seconds, the peak of NumPy's and Python's allocations in MB, and the result."""
    tracemalloc.start()
    seconds, result = timed(function, *arguments, **options)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return seconds, peak / 1e6, result
