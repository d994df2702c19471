import numpy as np
import pytest

import lazyfeat as lf


@pytest.mark.parametrize("ridge", [0, 0.5])
def test_matches_regression_on_gaussian_features(ridge):
    # The model for which the formula is derived: independent Gaussian modes.
    phi, count, variance = np.array([1, 0.05, 0.002, 0]), [5, 60, 600, 10], [0.1, 0.01, 0.001, 0.02]
    spectrum, scale = np.repeat(phi, count), np.sqrt(np.repeat(variance, count))
    rng, errors = np.random.default_rng(0), []
    for _ in range(150):
        features, target = (
            rng.standard_normal((60, len(scale))),
            scale * rng.choice([-1, 1], len(scale)),
        )
        gram = features * spectrum @ features.T + ridge * np.eye(60)
        learnt = spectrum * (np.linalg.solve(gram, features @ target) @ features)
        errors.append(np.sum((learnt - target) ** 2))
    curve, printed = (
        lf.replica_curve(phi, count, variance, [60], ridge, flag) for flag in (True, False)
    )
    assert curve.error[0] == pytest.approx(np.mean(errors), rel=0.03)
    assert printed.error[0] < 0.8 * np.mean(errors)
    assert curve.mode_errors.sum() == pytest.approx(curve.error[0])


def test_flat_spectrum_has_a_closed_form():
    # Least-norm regression with M equal modes leaves 1 - n/M of the target, and none from n = M on.
    curve = lf.replica_curve([0.3], [100], [0.01], [10, 50, 100, 400])
    assert np.allclose(curve.error, [0.9, 0.5, 0, 0])


def test_missing_factor_tends_to_the_decay_exponent():
    ranks = np.arange(1, 10**6)
    assert 1 / (1 - lf.replica_curve(ranks**-3.0, 1, 1, [1000]).gamma[0]) == pytest.approx(
        3, rel=0.01
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([1, -1], 1, 1, [5]), "eigenvalues must not be negative"),
        (([1, 1], [1, 2, 3], 1, [5]), "multiplicities must have shape"),
        (([1], 1, 1, [0]), "sizes must be positive"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        lf.replica_curve(*arguments)
