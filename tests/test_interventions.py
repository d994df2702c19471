"""Perturbed copies of matched size, shares of a gap, and the small networks."""

import numpy as np
import pytest

import lazyfeat as lf
from lazyfeat.experiments.interventions import (
    MOVES,
    perturbed_copies,
    raw_training_images,
    share_estimate,
)
from lazyfeat.learners.patch_networks import PatchNetwork, fit_patch_network, shrink_images


@pytest.fixture(scope="module")
def task():
    return lf.parity_task(lf.embedded_images(), 20, 200, 3)


def test_raw_training_images_are_those_of_the_task(task):
    raw = raw_training_images(lf.embedded_images(), 20, 3)
    np.testing.assert_array_equal(lf.normalise(raw - task.mean_image), task.x)


@pytest.mark.parametrize("pixels", [0.25, 1])
def test_every_move_goes_equally_far_and_keeps_the_norm(task, pixels):
    distances = []
    for move in MOVES:
        copies = np.stack(
            list(perturbed_copies(task.raw_test, task.mean_image, move, pixels, 1, 0))
        )
        np.testing.assert_allclose(np.linalg.norm(copies, axis=2), 28)
        distances.append(np.linalg.norm(copies - task.x_test, axis=2).mean())
    np.testing.assert_allclose(distances, distances[0], rtol=0.05)


def test_share_ends_are_where_students_test_changes_its_mind():
    parts, wholes = np.array([1.0, 0.2, 0.9, 0.4]), np.array([2.0, 1.5, 2.2, 2.6])
    share = share_estimate(parts, wholes)
    assert share.value == pytest.approx(parts.sum() / wholes.sum())
    assert lf.mean_estimate(parts - share.low * wholes).low == pytest.approx(0, abs=1e-12)
    assert lf.mean_estimate(parts - share.high * wholes).high == pytest.approx(0, abs=1e-12)


@pytest.mark.parametrize("wholes", [[1.0], [0.0, 0.0], [1.0, -0.5, 0.3]])
def test_no_share_of_a_gap_that_may_be_zero(wholes):
    assert share_estimate(np.ones(len(wholes)), wholes) is None


@pytest.mark.parametrize("depth", [1, 4])
@pytest.mark.parametrize(
    ("wiring", "pooled"),
    [("full", False), ("local", True), ("convolutional", False), ("convolutional", True)],
)
def test_layerwise_kernel_is_the_tangent_kernel(wiring, pooled, depth):
    x = shrink_images(np.random.default_rng(0).standard_normal((5, 3 * 32**2)))
    network = PatchNetwork(wiring, pooled, depth, 6, 3, 0)
    exact = lf.empirical_ntk(network, x, x[:3])
    np.testing.assert_allclose(network.tangent_kernel(x, 3), exact, atol=1e-5 * exact.max())


def test_the_output_scale_sets_the_regime(task):
    x = shrink_images(task.x)
    start = PatchNetwork("convolutional", False, 2, 8, 1, 0)
    lazy, feature = (
        fit_patch_network(start, x, task.y, 100),
        fit_patch_network(start, x, task.y, 1e-3),
    )
    assert lazy.movement < 0.01 < 1 < feature.movement
    for trained in (lazy, feature):
        assert (task.y * trained(x)).min() > 0.99


def test_unfinished_descent_warns(task):
    start = PatchNetwork("full", False, 1, 8, 1, 0)
    with pytest.warns(lf.ConvergenceWarning, match="after 2 steps"):
        fit_patch_network(start, shrink_images(task.x), task.y, 1, max_steps=2)


@pytest.mark.parametrize("design", [("ring", False, 1), ("full", True, 1), ("local", False, 5)])
def test_impossible_designs_are_refused(design):
    with pytest.raises(ValueError, match=r"wiring|pool|depth"):
        PatchNetwork(*design, 4, 1, 0)


@pytest.mark.parametrize("move", MOVES)
def test_colour_images_are_perturbed_too(move):
    raw = np.random.default_rng(0).integers(256, size=(4, 3, 32, 32), dtype=np.uint8)
    copies = list(perturbed_copies(raw, raw.mean(axis=0), move, 0.5, 2, 0))
    assert np.shape(copies) == (4, 4, 3072)
