import copy
import pickle
import warnings

import numpy as np
import pytest
import torch
from torch import nn

from lazyfeat.learners import tangents
from lazyfeat.learners.linearised import empirical_ntk, fit_linearised
from lazyfeat.learners.torch_modules import private_copy
from lazyfeat.learners.trained_module import fit_module
from lazyfeat.maths.kernels import ntk

RNG = np.random.default_rng(0)
X, Y = RNG.standard_normal((9, 4)), RNG.standard_normal(9)


class Custom(nn.Module):
    def __init__(self, forward, *layers):
        super().__init__()
        self.layers, self.function = nn.ModuleList(layers), forward

    def forward(self, x):
        return self.function(x, *self.layers)


def perceptron(*middle, outputs=1):
    return nn.Sequential(nn.Linear(4, 8), *middle, nn.Tanh(), nn.Linear(8, outputs))


def half_frozen():
    model = perceptron(nn.Linear(8, 8), nn.Linear(8, 8), outputs=2)
    for frozen in (model[0], model[1].weight, model[2].bias):
        frozen.requires_grad_(False)
    return model


def embedding_first():
    def forward(x, codes, head):
        return head(torch.cat([codes((x[:, 0] > 0).long()), x[:, 1:]], dim=1))

    return Custom(forward, nn.Embedding(2, 1, sparse=True), perceptron())


def tied():
    model = perceptron(nn.Linear(8, 8), nn.Tanh(), nn.Linear(8, 8))
    model[3].weight = model[1].weight
    return model


def used_twice():
    layer = nn.Linear(8, 8)
    return perceptron(layer, nn.Tanh(), layer, outputs=2)


def also_transposed():
    return Custom(lambda x, f, head: head(f(x).tanh() @ f.weight), nn.Linear(4, 6), nn.Linear(4, 2))


def hooked():
    model = perceptron(outputs=2)
    model[0].register_forward_hook(lambda layer, given, output: output * given[0][:, :1])
    return model


def attention():
    encoder = nn.TransformerEncoderLayer(4, 2, 6, batch_first=True)
    return nn.Sequential(nn.Linear(2, 4), encoder, nn.Flatten(), nn.Linear(12, 2))


class OnceDifferentiable(torch.autograd.Function):
    @staticmethod
    def forward(context, x):
        return 2 * x

    @staticmethod
    def backward(context, gradient):
        return 2 * gradient.detach()


def trained_norm():
    layer = nn.BatchNorm1d(8)
    layer.running_var.fill_(2)
    return layer


def quietly(wrap):
    """torch has deprecated these wrappers, which are still in wide use."""
    with warnings.catch_warnings(action="ignore"):
        return wrap(nn.Linear(4, 1))


def through_a_closure():
    layer = nn.Linear(4, 1)
    return Custom(lambda x, _: layer(x), layer)


def computed_beforehand():
    model = Custom(lambda x, f: f(x) + x @ f.doubled.T, nn.Linear(4, 1))
    model.layers[0].doubled = 2 * model.layers[0].weight
    return model


MODELS = {
    "embedding first": (embedding_first, (4,)),
    "tied weights": (tied, (4,)),
    "weight norm": (lambda: quietly(nn.utils.weight_norm), (4,)),
    "scripted": (lambda: quietly(torch.jit.script), (4,)),
    "plain": (perceptron, (4,)),
    "three outputs": (lambda: perceptron(nn.ReLU(True), nn.Linear(8, 8, False), outputs=3), (4,)),
    "used twice": (used_twice, (4,)),
    "also transposed": (also_transposed, (4,)),
    "hooked": (hooked, (4,)),
    "attention": (attention, (3, 2)),
    "logits": (lambda: Custom(lambda x, f: {"logits": f(x), "x": x}, perceptron(outputs=2)), (4,)),
    "edits its input": (lambda: Custom(lambda x, f: f(x.div_(2)), perceptron()), (4,)),
    "own backward": (lambda: Custom(lambda x, f, g: g(OnceDifferentiable.apply(f(x))), nn.Linear(4, 4), perceptron(outputs=2)), (4,)),
    "frozen layer": (half_frozen, (4,)),
    "dropout and batch norm": (lambda: perceptron(trained_norm(), nn.Dropout()), (4,)),
    "convolution": (
        lambda: nn.Sequential(nn.Conv2d(2, 3, 3), nn.ReLU(True), nn.Flatten(), nn.Linear(12, 2)),
        (2, 4, 4),
    ),
    "recurrent": (lambda: Custom(lambda x, f: f(x)[0][:, -1], nn.LSTM(2, 2, 1, True, True)), (3, 2)),
    "branch": (lambda: Custom(lambda x, f, _: f(x if x.max() < 99 else -x), perceptron(), perceptron()), (4,)),
    "float32 only": (lambda: Custom(lambda x, f: f(x.float())[:, 0], perceptron()), (4,)),
}  # fmt: skip


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def gradients(model, x):
    """By plain autograd, with a row for each output of each input."""
    model.eval()
    weights, rows = [p for p in model.parameters() if p.requires_grad], []
    for row in torch.tensor(x.copy()).float():
        output = model(row[None].clone())
        for value in (output["logits"] if isinstance(output, dict) else output).flatten():
            parts = torch.autograd.grad(value, weights, retain_graph=True, materialize_grads=True)
            rows.append(torch.cat([part.to_dense().flatten() for part in parts]).tolist())
    model.train()
    return np.array(rows, float)


@pytest.mark.parametrize("name", MODELS)
def test_the_kernel_is_that_of_autograd_and_the_module_is_untouched(name, monkeypatch):
    make, shape = MODELS[name]
    model, x = make(), np.random.default_rng(1).standard_normal((5, *shape))[::-1]
    before, random_state = copy.deepcopy(model.state_dict()), torch.get_rng_state()
    jacobian = gradients(model, x)
    k = len(jacobian) // 5
    monkeypatch.setattr(tangents, "BLOCK_BYTES", 6 * jacobian[0].nbytes)
    monkeypatch.setattr(tangents, "_PASS_ROWS", 4 if k == 3 else 3)  # so passes split an input
    truth = np.einsum("iap,jbp->ijab", *2 * [jacobian.reshape(5, k, -1)]).squeeze()
    assert np.allclose(empirical_ntk(model, x), truth, atol=1e-5)
    with torch.inference_mode(), torch.autocast("cpu"):
        found = empirical_ntk(model, x, torch.tensor(x[:2].copy()))
        assert found.shape == truth[:, :2].shape and np.allclose(found, truth[:, :2], atol=1e-5)
        y, known = np.cos(np.arange(3 * k)), jacobian[: 3 * k]
        step = known.T @ np.linalg.solve(known @ known.T + np.eye(3 * k), y)
        lazy = fit_linearised(model, x[:3], y.reshape(3, k), ridge=1)(x)
        assert np.allclose(lazy, (jacobian @ step).reshape(5, k).squeeze(), atol=1e-4)
        for optimiser in ("adam", "descent"):
            trained = fit_module(model, x, lazy, optimiser=optimiser, steps=2)
            assert trained(x).shape == lazy.shape
    assert all(torch.equal(before[key], value) for key, value in model.state_dict().items())
    assert all(p.grad is None and p.dtype == torch.float32 for p in model.parameters())
    assert model.training
    assert torch.equal(random_state, torch.get_rng_state())


@pytest.mark.parametrize(
    ("name", "short"),
    [
        ("three outputs", {"0", "2", "4"}),
        ("frozen layer", {"1", "2", "4"}),
        ("convolution", {"3"}),
        ("attention", {"3"}),
        ("tied weights", {"0", "5"}),
        ("used twice", {"0", "5"}),
        ("also transposed", {"layers.1"}),
        ("hooked", {"0", "2"}),
        ("float32 only", {"layers.0.0", "layers.0.2"}),
    ],
)
def test_each_dense_layer_that_can_takes_the_short_way(name, short):
    make, shape = MODELS[name]
    x = RNG.standard_normal((2, *shape))
    assert set(tangents.Tangents(private_copy(make(), x, "cpu", True), x).dense) == short


def test_the_limit_on_parameters_spares_dense_layers(monkeypatch):
    monkeypatch.setattr(tangents, "BLOCK_BYTES", 8 * 20)
    assert empirical_ntk(perceptron(), X).shape == (9, 9)
    with pytest.raises(ValueError, match="72 trainable parameters outside plain dense layers"):
        empirical_ntk(used_twice(), X)
    with pytest.raises(ValueError, match="kernel regression on 9000000 labels needs"):
        fit_linearised(nn.Linear(1, 3000), np.ones((3000, 1)), np.ones((3000, 3000), bool))


def test_a_layer_that_is_used_twice_survives_copying():
    predictor = fit_linearised(used_twice(), X, X[:, :2])
    for twin in (pickle.loads(pickle.dumps(predictor)), copy.deepcopy(predictor)):
        assert np.allclose(twin(X), X[:, :2], atol=1e-6)


def test_indices_reach_an_embedding_and_are_never_rounded():
    table = nn.Embedding(3, 1)
    assert empirical_ntk(table, [[0], [2], [0]]).tolist() == [[1, 0, 1], [0, 1, 0], [1, 0, 1]]
    with pytest.raises(ValueError, match=r"holds 1\.5"):
        fit_linearised(table, [[0], [1]], [1, 2])([[1.5]])


def test_the_kernel_tends_to_the_ntk_as_the_width_grows():
    def distance(width):
        hidden, output = nn.Linear(4, width, bias=False), nn.Linear(width, 1, bias=False)
        nn.init.normal_(hidden.weight), nn.init.normal_(output.weight)
        kernel = empirical_ntk(nn.Sequential(hidden, nn.ReLU(), output), X) / width
        return np.linalg.norm(kernel - ntk(X, X)) / np.linalg.norm(ntk(X, X))

    # Sampling error falls as width^(-1/2).
    assert distance(40_000) < 5 / np.sqrt(40_000) < distance(40)


@pytest.mark.parametrize("ridge", [0, 0.3])
def test_regression_averages_the_kernels_and_ignores_later_changes(ridge):
    models, z = [perceptron(), perceptron()], RNG.standard_normal((5, 4))
    train, test = (np.hstack([gradients(model, p) for model in models]) for p in (X, z))
    expected = test @ train.T / 2 @ np.linalg.solve(train @ train.T / 2 + ridge * np.eye(9), Y)
    predictor = fit_linearised(models, X, Y, ridge)
    nn.init.zeros_(models[0][0].weight)
    assert np.allclose(predictor(z), expected, atol=1e-4)


def test_training_reaches_least_squares():
    trained = fit_module(nn.Linear(4, 1), X, Y, steps=300, learning_rate=0.1)
    lifted = np.column_stack([X, np.ones(9)])
    assert np.allclose(trained(X), lifted @ np.linalg.lstsq(lifted, Y)[0], atol=1e-3)


def test_the_seed_fixes_dropout_and_validation_stops_overfitting():
    model = perceptron(nn.Dropout(0.1))
    first, again, other = (fit_module(model, X, Y, seed, steps=20)(X) for seed in (1, 1, 2))
    assert first.tolist() == again.tolist() != other.tolist()
    stopped = fit_module(model, X, Y, steps=100, validation=(X, -Y))
    finished = fit_module(model, X, Y, steps=100)
    assert stopped.steps == 10
    assert np.mean((stopped(X) + Y) ** 2) < np.mean((finished(X) + Y) ** 2)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: nn.Linear(4, 2), r"2 outputs, so y must have shape \(9, 2\)"),
        (lambda: Custom(lambda x, f: {"a": f(x)}, perceptron()), "a row for each input.*a dict"),
        (lambda: Custom(lambda x, f: f(x).T, perceptron(outputs=2)), "rest of its batch"),
        (lambda: nn.Linear(3, 1), r"fails on inputs of shape \(4,\)"),
        (lambda: perceptron, "must be a torch.nn.Module"),
        (lambda: perceptron().requires_grad_(False), "no parameter"),
        (lambda: nn.LazyLinear(1), "call it once"),
        (through_a_closure, "still uses the original's weights"),
        (computed_beforehand, "computed from its weights beforehand"),
        (lambda: Custom(lambda x, f: f(x).detach(), perceptron()), "has no gradient"),
        (lambda: nn.Sequential(nn.Embedding(9, 1), nn.Flatten(), nn.Linear(4, 1)), "whole numbers"),
        (lambda: perceptron(nn.BatchNorm1d(8, track_running_stats=False)), "running statistics"),
        (lambda: Custom(lambda x, f: f(nn.functional.dropout(x)), perceptron()), "random"),
        (lambda: Custom(lambda x, f: f(x - x.mean(0)), perceptron()), "rest of its batch"),
    ],
)
def test_what_has_no_lazy_twin_is_refused(make, message):
    for learn in (fit_linearised, fit_module):
        with pytest.raises(ValueError, match=message):
            learn(make(), X, Y)
