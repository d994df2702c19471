"""`fit_module`'s losses, rates and warnings, and models that are easy to train wrongly."""

import numpy as np
import pytest
import torch
from sklearn.linear_model import LogisticRegression
from torch import nn

import lazyfeat as lf
from lazyfeat import progress

X = np.random.default_rng(0).standard_normal((40, 4))
Y, CLASSES = np.sin(X[:, 0]), X[:, :3].argmax(axis=1)


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def perceptron(*middle, outputs=1):
    return nn.Sequential(nn.Linear(4, 16), *middle, nn.Tanh(), nn.Linear(16, outputs))


@pytest.mark.parametrize("options", [{"optimiser": "descent"}, {"learning_rate": 0.1}])
def test_cross_entropy_on_a_linear_model_is_logistic_regression(options):
    line, decay = nn.Linear(4, 3, bias=False), 0.05
    found = lf.fit_module(
        line, X, CLASSES, loss="cross_entropy", weight_decay=decay, steps=300, **options
    )
    truth = LogisticRegression(C=1 / (40 * decay), fit_intercept=False, tol=1e-8).fit(X, CLASSES)
    assert np.allclose(found(X), truth.decision_function(X), atol=1e-3)
    nats = -truth.predict_log_proba(X)[np.arange(40), CLASSES].mean()
    assert found.training_error == pytest.approx(nats, rel=1e-3)


def test_cross_entropy_trains_until_every_row_is_right():
    model, options = perceptron(outputs=3), {"loss": "cross_entropy", "optimiser": "descent"}
    assert (lf.fit_module(model, X, CLASSES, **options)(X).argmax(axis=1) == CLASSES).all()
    with pytest.raises(ValueError, match="class numbers from 0 to 2, not 3"):
        lf.fit_module(model, X, CLASSES + 1, **options)


def test_the_order_of_weights_in_memory_changes_nothing():
    model = nn.Sequential(nn.Conv2d(2, 3, 2), nn.Tanh(), nn.Flatten(), nn.Linear(12, 2))
    x = np.random.default_rng(0).standard_normal((40, 2, 3, 3))
    usual = lf.fit_module(model, x, X[:, :2], steps=10)(x)
    model.to(memory_format=torch.channels_last)
    model[3].weight = nn.Parameter(model[3].weight.detach().T.contiguous().T)
    assert np.allclose(lf.fit_module(model, x, X[:, :2], steps=10)(x), usual, atol=1e-4)


def test_a_model_may_edit_its_input():
    plain, editing = (perceptron() for _ in range(2))
    editing.load_state_dict(plain.state_dict())
    editing.register_forward_pre_hook(lambda _, given: given[0].div_(2))
    options = {"optimiser": "descent", "steps": 10}
    expected = lf.fit_module(plain, X / 2, Y, **options)(X / 2)
    assert np.allclose(lf.fit_module(editing, X, Y, **options)(X), expected)


def test_a_new_batch_normalisation_gets_statistics_and_a_trained_one_keeps_its_own():
    model = nn.Sequential(nn.BatchNorm1d(4), nn.BatchNorm1d(4), perceptron())
    model[1].running_mean.fill_(0.5)
    x = np.sort(3 * np.random.default_rng(0).standard_normal((1200, 4)) + 2, axis=0)
    new, trained, _ = lf.fit_module(model, x, x[:, 0], optimiser="descent", steps=2).module
    assert np.allclose(new.running_mean, x.mean(axis=0))
    assert np.allclose(new.running_var, x.var(axis=0), rtol=0.01)
    assert (trained.running_mean.tolist(), trained.running_var.tolist()) == ([0.5] * 4, [1] * 4)
    assert new.momentum == model[0].momentum


@pytest.mark.parametrize("option", [{"weight_decay": 1e-6}, {"validation": (X, 1e3 * X[:, 0])}])
def test_no_option_hides_a_fit_that_learnt_nothing(option):
    with pytest.warns(lf.ConvergenceWarning, match="learnt nothing"):
        lf.fit_module(nn.Linear(4, 1), X, 1e3 * X[:, 0], learning_rate=1e-3, **option)


@pytest.mark.parametrize(("inputs", "labels"), [(1, 1e3), (1e3, 1)])
def test_the_default_rate_follows_the_size_of_the_weights_that_are_needed(inputs, labels):
    line = nn.Linear(4, 1, bias=False)
    nn.init.zeros_(line.weight)
    found = lf.fit_module(line, inputs * X, labels * X[:, 0], steps=200)
    assert found.training_error < 1e-6 * labels**2
    assert 0.01 <= found.learning_rate / (labels / inputs) <= 1


def test_the_trials_of_the_rate_leave_no_mark():
    model = perceptron(nn.BatchNorm1d(16), nn.Dropout(0.1))
    chosen = lf.fit_module(model, X, Y, steps=20)
    given = lf.fit_module(model, X, Y, steps=20, learning_rate=0.01)
    assert chosen.learning_rate == 0.01 and chosen(X).tolist() == given(X).tolist()


def test_only_a_long_fit_shows_its_progress(capfd, monkeypatch):
    lf.fit_module(perceptron(), X, Y, optimiser="descent", steps=2)
    assert capfd.readouterr().err == ""
    monkeypatch.setattr(progress, "_QUIET_SECONDS", 0)
    lf.fit_module(perceptron(), X, Y, optimiser="descent", steps=2)
    assert "fit_module:   0%" in capfd.readouterr().err
