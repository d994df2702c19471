"""Time and memory against n, on one thread, for the constant target.

python benchmarks/growth.py [LARGEST_N]    (for the dense solver; default 2560)
"""

import multiprocessing
import resource
import sys

import numpy as np
from measuring import prepare, timed

import lazyfeat as lf


def peak_resident_mb() -> float:
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6


def measure(name: str, d: int, n: int) -> None:
    prepare()
    before = peak_resident_mb()
    seconds, _ = timed(getattr(lf, name), lf.sample_sphere(n, d, 0), np.ones(n))
    print(f"{name}, d = {d}, n = {n:,}: {seconds:.1f} s, {peak_resident_mb() - before:,.0f} MB")


if __name__ == "__main__":
    largest = int(sys.argv[1]) if len(sys.argv) > 1 else 2560
    for name, d, sizes in [
        ("fit_min_norm", 2, [1024, 10_240]),
        ("fit_lazy", 5, [1024, 10_240]),
        ("fit_min_norm", 5, [largest // 10, largest]),
    ]:
        for n in sizes:
            # A process of its own, since a peak of resident memory cannot be reset.
            run = multiprocessing.get_context("spawn").Process(target=measure, args=(name, d, n))
            run.start()
            run.join()
