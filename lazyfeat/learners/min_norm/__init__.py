"""The feature regime: the interpolating ReLU network of least norm. See docs/solver.md."""

from lazyfeat.learners.min_norm.fit import MinNormNetwork, default_tolerance, fit_min_norm

__all__ = ["MinNormNetwork", "default_tolerance", "fit_min_norm"]
