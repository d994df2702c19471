import numpy as np
import pytest
import torch

import lazyfeat as lf
from lazyfeat.learners import hinge_kernels
from lazyfeat.learners.flattening import flattened
from lazyfeat.learners.hinge_flow import assemble, hinge_flow, initial_weights


@pytest.fixture(scope="module")
def task():
    return lf.parity_task(lf.load_images("fashion"), 40, 500, rng=0)


@pytest.mark.parametrize("activation", ["softplus", "relu"])
def test_network_reaches_its_margins_and_generalises(task, activation):
    network = lf.fit_feature_classifier(task.x, task.y, 0, width=300, activation=activation)
    assert (task.y * network(task.x)).min() > 0.999
    assert np.mean(np.sign(network(task.x_test)) == task.y_test) > 0.85


def test_flow_conserves_the_balance_of_each_relu_neuron(task):
    # Along a gradient flow |W_h|² - a_h² is constant, while both grow a millionfold.
    hidden, output = initial_weights(784, 100, 0)
    flow = hinge_flow(task.x, task.y, hidden, output, "relu", [0.9])
    inner = ((hidden + flow["moves"][0].T @ task.x / 28) ** 2).sum(axis=1)
    outer = (flow["output"][0] * 100 / 1e-6) ** 2
    assert outer.sum() > 1e5 * (output**2).sum()
    assert inner.sum() == pytest.approx(outer.sum(), rel=0.03)


def test_a_stalled_flow_warns(task):
    with pytest.warns(lf.ConvergenceWarning, match="stalled"):
        lf.fit_feature_classifier(task.x, task.y, 0, width=1, activation="relu")


def test_leaving_distant_points_out_of_the_steps_changes_little(task, monkeypatch):
    def outputs():
        return lf.fit_feature_classifier(task.x, task.y, 0, width=300)(task.x_test)

    usual = outputs()
    monkeypatch.setattr("lazyfeat.learners.hinge_flow._BUFFER", np.inf)
    assert np.linalg.norm(usual - outputs()) < 0.01 * np.linalg.norm(usual)


@pytest.fixture(scope="module")
def many():
    """More points than twice their dimension, so that the weights themselves are stepped."""
    task = lf.parity_task(lf.embedded_images(), 450, 300, rng=0)
    x, x_test = (lf.shrink_images(rows).reshape(-1, 196) for rows in (task.x, task.x_test))
    return x, task.y, x_test


@pytest.mark.parametrize(("components", "flatten"), [(196, 0), (64, 0), (64, 1)])
def test_stepping_the_weights_follows_the_flow_on_the_gram_matrix(
    many, components, flatten, monkeypatch
):
    x, y, x_test = many
    monkeypatch.setattr(hinge_kernels, "_FAST_COMPONENTS", components)
    monkeypatch.setattr(hinge_kernels.Gram, "step_limits", hinge_kernels.Factors.step_limits)
    outputs = []
    for kernel in (hinge_kernels.Factors, lambda x, device, exact: hinge_kernels.Gram(x, device)):
        monkeypatch.setattr("lazyfeat.learners.hinge_flow.Factors", kernel)
        outputs.append(lf.fit_feature_classifier(x, y, 0, 30, fitted=0.9, flatten=flatten)(x_test))
    assert np.linalg.norm(outputs[0] - outputs[1]) < 0.04 * np.linalg.norm(outputs[1])


@pytest.mark.parametrize(("flatten", "shape"), [(0.3, (5, 7)), (1, (5, 7)), (1, (7, 5))])
def test_flattening_raises_the_singular_values_of_an_update_to_a_power(flatten, shape):
    update = 1e-200 * np.random.default_rng(0).standard_normal(shape)
    left, values, right = np.linalg.svd(1e200 * update, full_matrices=False)
    flat = values ** (1 - flatten)
    expected = left * flat * np.linalg.norm(values) / np.linalg.norm(flat) @ right
    assert np.allclose(1e200 * flattened(torch.tensor(update), flatten).numpy(), expected)


def test_flattening_keeps_the_neurons_apart(task):
    networks = [lf.fit_feature_classifier(task.x, task.y, 0, 50, flatten=f) for f in (0, 0.5, 1)]
    plain, half, flat = (network.effective_rank for network in networks)
    assert 1.5 * plain < half < flat / 1.5
    with pytest.raises(ValueError, match="flatten must lie between"):
        lf.fit_feature_classifier(task.x, task.y, 0, flatten=2)


POINTS = 3 * lf.sample_sphere(120, 9, 0)


def test_a_class_of_under_one_per_cent_is_fitted_too():
    y = np.where(np.arange(120) == 0, 1.0, -1.0)
    x = np.column_stack([POINTS, np.full(120, 2.0)])
    assert lf.fit_feature_classifier(x, y, 0, width=50)(x[0]) > 0.99


@pytest.mark.parametrize("size", [1e-8, 1e8])
def test_points_of_any_size_give_the_same_classifier(size):
    y = np.sign(POINTS[:, 0])
    usual, scaled = (lf.fit_feature_classifier(c * POINTS, y, 0, 30)(c * POINTS) for c in (1, size))
    assert np.mean(y * scaled > 0.99) >= 0.99
    assert np.allclose(scaled, usual, rtol=0.05)


def test_conflicting_copies_spoil_no_other_point_and_the_fit_is_that_of_the_network():
    x = np.vstack([POINTS[:40], POINTS[:2]])
    y = np.sign(x[:, 0]) * np.repeat([1, -1], [40, 2])
    hidden, output = initial_weights(9, 20, 0)
    flow = hinge_flow(x, y, hidden, output, "softplus", [0.99], max_steps=5000)
    margins = y * assemble(x, hidden, flow["moves"][0], flow["output"][0], "softplus")(x)
    assert margins[2:40].min() > 0
    assert flow["fitted"][0, 0] == np.mean(margins > 0.99)
