"""Time and memory against n, on one thread, for the constant target.

python benchmarks/growth.py [LARGEST_N]    (default 2560; 10240 takes hours in d = 5)
"""

import sys

import numpy as np
from measuring import peak_memory, report_machine

import lazyfeat as lf

if __name__ == "__main__":
    largest = int(sys.argv[1]) if len(sys.argv) > 1 else 2560
    report_machine()
    learners = [
        ("fit_min_norm", 2, [1024, 10_240], lf.fit_min_norm),
        ("fit_lazy", 5, [1024, 10_240], lf.fit_lazy),
        ("fit_min_norm", 5, [largest // 10, largest], lf.fit_min_norm),
    ]
    for name, d, sizes, fit in learners:
        for n in sizes:
            seconds, peak, _ = peak_memory(fit, lf.sample_sphere(n, d, 0), np.ones(n))
            print(f"{name}, d = {d}, n = {n:,}: {seconds:.1f} s, {peak:,.0f} MB", flush=True)
