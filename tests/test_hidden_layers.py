"""`layer_ranks`, and `fit_module(flatten=)` on the same layers."""

import re

import numpy as np
import pytest
import torch
from torch import nn

import lazyfeat as lf
from lazyfeat.files import ROOT

X = np.random.default_rng(0).standard_normal((30, 2, 4, 4))
Y = X[:, 0, 0, :2]


class HeadFirst(nn.Module):
    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.head = nn.Linear(5, 2)
        self.down, self.up = nn.Conv2d(2, 4, 3), nn.ConvTranspose2d(4, 6, 2, groups=2)
        self.dense = nn.Linear(54, 5)

    def forward(self, x):
        return self.head(self.dense(self.up(self.down(x).tanh()).tanh().flatten(1)).tanh())


def matrices(module):
    """The hidden weights, with a row for each output channel."""
    down, up, dense = (m.weight.detach().double() for m in (module.down, module.up, module.dense))
    rows = [up[2 * group : 2 * group + 2, out].flatten() for group in (0, 1) for out in range(3)]
    return {"down.weight": down.flatten(1), "up.weight": torch.stack(rows), "dense.weight": dense}


def changes(trained, start):
    return {name: after - matrices(start)[name] for name, after in matrices(trained).items()}


def ranks(named):
    squares = {name: torch.linalg.svdvals(matrix) ** 2 for name, matrix in named.items()}
    return {name: float(s.sum() ** 2 / s.square().sum()) for name, s in squares.items()}


def test_ranks_are_those_of_the_singular_values_of_all_layers_but_the_last():
    start = HeadFirst()
    trained = lf.fit_module(start, X, Y, steps=3)
    assert lf.layer_ranks(start) == pytest.approx(ranks(matrices(start)))
    expected = ranks(changes(trained.module, start))
    assert lf.layer_ranks(trained.module, start) == pytest.approx(expected)
    with pytest.raises(ValueError, match=r"Pass its `\.module`"):
        lf.layer_ranks(trained)
    with pytest.raises(ValueError, match="another architecture"):
        lf.layer_ranks(start, nn.Linear(2, 2))


@pytest.mark.parametrize("flatten", [0.5, 1])
@pytest.mark.parametrize("options", [{"optimiser": "descent"}, {"learning_rate": 0.01}])
def test_a_flattened_step_has_the_plain_ones_singular_values_to_a_power(options, flatten):
    start = HeadFirst().double()
    plain, flat = (
        lf.fit_module(start, X, Y, steps=1, flatten=p, **options).module for p in (0, flatten)
    )
    assert torch.allclose(plain.head.weight, flat.head.weight)
    for name, change in changes(plain, start).items():
        left, values, right = torch.linalg.svd(change, full_matrices=False)
        raised = values * values.clamp(min=values[0] / 100) ** -flatten
        expected = left * raised * values.norm() / raised.norm() @ right
        assert torch.allclose(changes(flat, start)[name], expected)


@pytest.mark.parametrize("optimiser", ["adam", "descent"])
def test_flattening_fits_and_keeps_the_change_from_collapsing(optimiser):
    torch.manual_seed(0)
    start = nn.Sequential(nn.Flatten(), nn.Linear(32, 32), nn.Tanh(), nn.Linear(32, 1))
    plain, flat = (
        lf.fit_module(start, X, Y[:, 0], optimiser=optimiser, flatten=p, steps=100) for p in (0, 1)
    )
    assert flat.training_error < 1e-2
    rank, flat_rank = (lf.layer_ranks(f.module, start)["1.weight"] for f in (plain, flat))
    assert flat_rank > 1.5 * rank


def test_a_model_with_nothing_to_flatten_is_refused():
    with pytest.raises(ValueError, match="layer before the last"):
        lf.fit_module(nn.Linear(2, 2), Y, Y, flatten=1)
    normed = nn.utils.parametrizations.weight_norm(nn.Linear(2, 2))
    with pytest.raises(ValueError, match=r"cannot flatten '0\.weight'"):
        lf.fit_module(nn.Sequential(normed, nn.Linear(2, 2)), Y, Y, flatten=1)


@pytest.mark.slow
def test_the_ten_lines_of_the_docs_answer_their_questions():
    page = (ROOT / "docs" / "learners.md").read_text(encoding="utf-8")
    lines = re.search(r"These ten lines.*?```python\n(.*?)```", page, re.DOTALL)[1]
    printed = []
    exec(lines, {"print": printed.append})
    errors, ranks = printed
    assert len(lines.splitlines()) == 10 and errors["plain"] < errors["lazy"] < 0.5
    assert all(ranks["flat"][name] > 2 * rank for name, rank in ranks["plain"].items())
