"""When does learning features help a neural network, and when does it hurt?

Points are rows of a NumPy array, the sphere in d dimensions is S^(d-1), and randomness comes from
an explicit `rng`. Equation numbers refer to Petrini et al. (2022).
"""

import importlib
from typing import TYPE_CHECKING, Any

from lazyfeat.checks import ConvergenceWarning
from lazyfeat.comparison import compare, summarise
from lazyfeat.experiments.estimates import (
    Estimate,
    average_estimate,
    fit_exponent,
    fit_growth,
    jackknife,
    least_estimate,
    mean_estimate,
    ratio_estimate,
)
from lazyfeat.experiments.exact_errors import error_on_constant, error_on_gaussian_targets
from lazyfeat.experiments.image_measures import regime_ratio, sensitivity_on_task
from lazyfeat.experiments.image_pairs import Protocol, image_pair
from lazyfeat.experiments.interventions import perturbed_copies, raw_training_images, share_estimate
from lazyfeat.experiments.least_norm import certify_measure
from lazyfeat.experiments.sensitivity import relative_sensitivity
from lazyfeat.images.datasets import DataNotFoundError, ImageSet, embedded_images, load_images
from lazyfeat.images.frequencies import add_high_frequency_noise, replace_low_frequencies
from lazyfeat.images.tasks import ParityTask, normalise, parity_task
from lazyfeat.images.transformations import (
    add_boundary_noise,
    authors_temperature,
    calibrated_temperature,
    deform,
    displacement_fields,
    translate,
    warp,
)
from lazyfeat.learners.adam import fit_adam
from lazyfeat.learners.atoms import count_atoms
from lazyfeat.learners.finite_width import fit_neural_tangent, fit_random_features
from lazyfeat.learners.gradient_descent import TrainedNetwork, fit_gradient_descent
from lazyfeat.learners.hidden_layers import layer_ranks
from lazyfeat.learners.hinge_flow import fit_feature_classifier, initial_weights
from lazyfeat.learners.kernel_curve import lazy_learning_curve
from lazyfeat.learners.lazy import fit_lazy, fit_lazy_classifier
from lazyfeat.learners.linearised import LinearisedModel, empirical_ntk, fit_linearised
from lazyfeat.learners.min_norm import MinNormNetwork, default_tolerance, fit_min_norm
from lazyfeat.learners.predictors import KernelPredictor, Network
from lazyfeat.learners.saving import load_predictor
from lazyfeat.learners.trained_module import TrainedModule, fit_module
from lazyfeat.maths.gaps import sample_wide_gaps
from lazyfeat.maths.kernels import ntk, rfk
from lazyfeat.maths.measures import (
    NeuronMeasure,
    neurons_at,
    neurons_in_subspace,
    neurons_on_sphere,
)
from lazyfeat.maths.replica import ReplicaCurve, replica_curve
from lazyfeat.maths.spectra import eigenvalues, eigenvalues_by_quadrature, legendre, multiplicity
from lazyfeat.maths.sphere import ring, sample_sphere
from lazyfeat.maths.spiked import SpikedCovariates
from lazyfeat.maths.targets import field_covariance, sample_field, teacher_covariance
from lazyfeat.maths.theory import predicted_exponent
from lazyfeat.runs.as_data import published_runs
from lazyfeat.runs.sweeps import sweep
from lazyfeat.tables.datasets import read_dataset

if TYPE_CHECKING:
    from lazyfeat.comparison.report import write_report
    from lazyfeat.learners.estimators import (
        FeatureClassifier,
        FeatureRegressor,
        LazyClassifier,
        LazyRegressor,
    )
    from lazyfeat.learners.patch_networks import PatchNetwork, fit_patch_network, shrink_images

__all__ = [
    "ConvergenceWarning",
    "DataNotFoundError",
    "Estimate",
    "FeatureClassifier",
    "FeatureRegressor",
    "ImageSet",
    "KernelPredictor",
    "LazyClassifier",
    "LazyRegressor",
    "LinearisedModel",
    "MinNormNetwork",
    "Network",
    "NeuronMeasure",
    "ParityTask",
    "PatchNetwork",
    "Protocol",
    "ReplicaCurve",
    "SpikedCovariates",
    "TrainedModule",
    "TrainedNetwork",
    "add_boundary_noise",
    "add_high_frequency_noise",
    "authors_temperature",
    "average_estimate",
    "calibrated_temperature",
    "certify_measure",
    "compare",
    "count_atoms",
    "default_tolerance",
    "deform",
    "displacement_fields",
    "eigenvalues",
    "eigenvalues_by_quadrature",
    "embedded_images",
    "empirical_ntk",
    "error_on_constant",
    "error_on_gaussian_targets",
    "field_covariance",
    "fit_adam",
    "fit_exponent",
    "fit_feature_classifier",
    "fit_gradient_descent",
    "fit_growth",
    "fit_lazy",
    "fit_lazy_classifier",
    "fit_linearised",
    "fit_min_norm",
    "fit_module",
    "fit_neural_tangent",
    "fit_patch_network",
    "fit_random_features",
    "image_pair",
    "initial_weights",
    "jackknife",
    "layer_ranks",
    "lazy_learning_curve",
    "least_estimate",
    "legendre",
    "load_images",
    "load_predictor",
    "mean_estimate",
    "multiplicity",
    "neurons_at",
    "neurons_in_subspace",
    "neurons_on_sphere",
    "normalise",
    "ntk",
    "parity_task",
    "perturbed_copies",
    "predicted_exponent",
    "published_runs",
    "ratio_estimate",
    "raw_training_images",
    "read_dataset",
    "regime_ratio",
    "relative_sensitivity",
    "replace_low_frequencies",
    "replica_curve",
    "rfk",
    "ring",
    "sample_field",
    "sample_sphere",
    "sample_wide_gaps",
    "sensitivity_on_task",
    "share_estimate",
    "shrink_images",
    "summarise",
    "sweep",
    "teacher_covariance",
    "translate",
    "warp",
    "write_report",
]


# These need torch, scikit-learn or matplotlib, which are slow to import.
_ON_FIRST_USE = {
    "learners.patch_networks": ("PatchNetwork", "fit_patch_network", "shrink_images"),
    "learners.estimators": (
        "FeatureClassifier",
        "FeatureRegressor",
        "LazyClassifier",
        "LazyRegressor",
    ),
    "comparison.report": ("write_report",),
}


def __getattr__(name: str) -> Any:
    for module, names in _ON_FIRST_USE.items():
        if name in names:
            return getattr(importlib.import_module(f"lazyfeat.{module}"), name)
    raise AttributeError(f"module 'lazyfeat' has no attribute {name!r}")
