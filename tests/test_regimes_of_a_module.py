"""`fit_module` in both regimes."""

import numpy as np
import pytest
import torch
from torch import nn

import lazyfeat as lf

X, Z = 3 * lf.sample_sphere(12, 5, 0), 3 * lf.sample_sphere(200, 5, 1)
Y = np.sin(X[:, 0]) + X[:, 1] * X[:, 2] / 3


def network(depth, activation=nn.Tanh, outputs=1):
    torch.manual_seed(0)
    hidden = [part for _ in range(depth - 1) for part in (nn.Linear(32, 32), activation())]
    return nn.Sequential(nn.Linear(5, 32), activation(), *hidden, nn.Linear(32, outputs))


def distance(f, g):
    return np.linalg.norm(f(Z) - g(Z)) / np.linalg.norm(g(Z))


@pytest.mark.parametrize(
    ("depth", "activation", "alpha"), [(2, nn.Tanh, 1e4), (3, nn.GELU, 1e4), (3, nn.ReLU, 1e7)]
)
def test_alpha_alone_decides_the_regime(depth, activation, alpha):
    model = network(depth, activation)
    twin = lf.fit_linearised(model, X, Y)
    lazy, feature = (lf.fit_module(model, X, Y, optimiser="descent", alpha=a) for a in (alpha, 0.1))
    assert distance(lazy, twin) < 1e-3 and distance(feature, twin) > 0.05
    assert max(lazy.training_error, feature.training_error) < 1e-9


class Casting(nn.Sequential):
    def forward(self, rows):
        return super().forward(rows.float())


class CastingInside(nn.Sequential):
    def __init__(self, *layers):
        super().__init__(*layers)
        self.mixing = torch.eye(5).flip(0)  # neither a parameter nor a buffer

    def forward(self, rows):
        return super().forward(rows @ self.mixing).to(dtype=torch.float32).type_as(rows)


def normalised():
    first, *others = network(1)
    return nn.Sequential(first, nn.BatchNorm1d(32), *others)


@pytest.mark.parametrize(
    ("make", "y"),
    [
        (lambda: network(1, outputs=3), np.column_stack([Y, X[:, 0], X[:, 1] ** 2])),
        (lambda: network(1), 1e4 * Y),
        (lambda: network(1), 1e-9 * Y),
        (lambda: Casting(*network(1)), Y),
        (lambda: CastingInside(*network(1)), Y),
        (normalised, Y),
    ],
    ids=["three outputs", "large", "small", "cast", "inner cast", "batch norm"],
)
def test_the_lazy_limit_is_the_linearisation(make, y):
    lazy = lf.fit_module(make(), X, y, optimiser="descent", alpha=1e4)
    assert distance(lazy, lf.fit_linearised(make(), X, y)) < 1e-3
    assert torch.get_default_dtype() == torch.float32


def test_weight_decay_in_the_lazy_regime_is_a_ridge():
    lazy = lf.fit_module(network(2), X, Y, optimiser="descent", alpha=1e4, weight_decay=0.1)
    assert distance(lazy, lf.fit_linearised(network(2), X, Y, ridge=len(X) * 0.1 / 2)) < 1e-3


def test_by_default_it_trains_until_it_fits():
    trained = lf.fit_module(network(1), X, Y)
    assert trained.training_error == np.mean((trained(X) - Y) ** 2) < 1e-8
    assert lf.fit_module(network(1), X, Y, steps=20).training_error > 1e-3


@pytest.mark.parametrize("optimiser", ["adam", "descent"])
def test_a_stall_is_reported_and_ends_at_least_squares(optimiser):
    line = nn.Linear(5, 1)
    nn.init.zeros_(line.weight), nn.init.zeros_(line.bias)
    with pytest.warns(lf.ConvergenceWarning, match="stalled"):
        trained = lf.fit_module(line, X, Y, optimiser=optimiser)
    least = np.linalg.lstsq(np.column_stack([X, np.ones(12)]), Y)[1][0] / 12
    assert trained.training_error == pytest.approx(least, rel=1e-3)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"optimiser": "sgd"}, "optimiser must be"),
        ({"alpha": 0}, "alpha must be"),
        ({"alpha": 1e15}, "lost to rounding"),
        ({"loss": "hinge"}, "loss must be"),
        ({"loss": "cross_entropy"}, "an output for each class"),
        ({"flatten": 2}, "flatten must lie between"),
        ({"optimiser": "descent", "learning_rate": 1}, "are for optimiser='adam'"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        lf.fit_module(network(1), X, Y, **options)
