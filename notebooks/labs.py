# %% [markdown]
# # Two labs
#
# In the first lab you measure who wins on the sphere, and then reverse the result twice. In the second you
# look for the collapse in a PyTorch model of your own. Each lab takes about 90 minutes, and neither needs a
# download or a GPU. They belong to {doc}`a two-week unit <teaching>`.
#
# Run `make lab`, and open `labs.ipynb`. Each step defines a function of a random seed. **Write down your
# prediction, and then call that function with a seed of your own.** The table after the step says what to
# expect. It gives the median over many seeds, and the range that holds four in five of them. So one result in
# five falls outside by luck.

# %% tags=["parameters"]
profile = "laptop"  # smoke, laptop, edition or paper: sets what you leave as is
sizes = [16, 32, 64, 128]  # training points n on the sphere
n_images = 512  # training images
steps = 120  # steps of training on the images
seeds = 10  # seeds behind each table of what to expect
first_seed = 0  # the first of the seeds

# %% tags=["hide-input"]
from lazyfeat.publishing.page import Chapter, Integer, Seeds, number, plots

chapter = Chapter(
    "labs",
    globals(),
    sizes=Integer(4, many=True, smoke=[8, 16]),
    n_images=Integer(20, 4000, smoke=40),
    steps=Integer(5, smoke=5),
    seeds=Seeds(smoke=1, edition=30, paper=100),
)
chapter.require(len(sizes) > 1, f"a slope needs two sizes, and sizes = {sizes}")
chapter.require_solver_memory("sizes")

# %% [markdown]
# The function `expect` runs a step on many seeds, and makes its table.

# %%
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
import torch
from torch import nn

import lazyfeat as lf


def expect(step: Callable, **settings: object) -> pd.DataFrame:
    results = chapter.sweep(partial(step, **settings), seeds).drop(columns="seed")
    usual = results.quantile([0.5, 0.1, 0.9]).map(number, digits=2)
    chapter.table(
        {"expect": name, "median": median, "usual range": f"{low} to {high}"}
        for name, (median, low, high) in usual.items()
    )
    return results


# %% [markdown]
# ## Lab 1: who wins on the sphere
#
# ### Step 1. Race the two regimes (15 minutes)
#
# The inputs lie on the ordinary sphere, and the target is the constant 1. `lf.fit_min_norm` gives the network
# that learns features, and `lf.fit_lazy` its kernel machine. Which will have the lower test error? At most
# how many distinct neurons, or atoms, will the network keep? Try `race("constant", 64, seed=...)`.


# %% tags=["nbval-ignore-output"]
def target(name: str, x: np.ndarray) -> np.ndarray:
    return np.hypot(x[:, 0], x[:, 1]) if name == "cone" else np.ones(len(x))


def race(name: str, n: int, seed: int, noise: float = 0) -> dict:
    rng = np.random.default_rng([seed, n])
    x, x_test = lf.sample_sphere(n, 3, rng), lf.sample_sphere(2000, 3, rng)
    y = target(name, x) + noise * rng.normal(size=n)
    network, kernel = lf.fit_min_norm(x, y), lf.fit_lazy(x, y)
    feature = np.mean((network(x_test) - target(name, x_test)) ** 2)
    lazy = np.mean((kernel(x_test) - target(name, x_test)) ** 2)
    return {
        "feature error": feature,
        "lazy error": lazy,
        "feature ÷ lazy": feature / lazy,
        "atoms": len(network.weights),
    }


first = expect(race, name="constant", n=sizes[-2])

# %% [markdown]
# ### Step 2. Measure how fast each error falls (25 minutes)
#
# Each error should fall as a power, $n^{-\beta}$. Predict both exponents with
# `lf.predicted_exponent("feature", 3)` and `lf.predicted_exponent("ntk", 3)`. The function below averages
# five races at each size, and fits a straight line on logarithmic axes. Try
# `exponents("constant", sizes, seed=...)`, and compare with your neighbour's result.


# %%
def exponents(name: str, sizes: list, seed: int) -> dict:
    means = pd.DataFrame(
        pd.DataFrame(race(name, n, 5 * seed + draw) for draw in range(5)).mean()
        for n in sizes
    )
    result = {}
    for regime in ("feature", "lazy"):
        slope, _ = np.polyfit(np.log(sizes), np.log(means[f"{regime} error"]), 1)
        result[f"{regime} exponent"] = -slope
    return result


on_constant = expect(exponents, name="constant", sizes=sizes)

# %% [markdown] tags=["edition"]
# Expect both exponents to come out above their predictions, the kernel's by far more. The predictions are
# limits of large $n$, and the curves are steeper at these small sizes. {doc}`Chapter 4 <04_learning_curves>`
# goes to larger ones. The order of the two regimes is already the predicted one.

# %% [markdown]
# ### Step 3. Reverse the winner (25 minutes)
#
# The *cone*, $\sqrt{x_1^2 + x_2^2}$, needs neurons on one circle only, so it has $s = 1$. Predict both
# exponents from Eq. 9.1 and Eq. 9.2. Then run the last two steps with `"cone"` in place of `"constant"`.

# %% tags=["nbval-ignore-output"]
on_cone = expect(exponents, name="cone", sizes=sizes)
clean = expect(race, name="cone", n=sizes[-1])

# %% [markdown] tags=["edition"]
# The network now has the larger exponent, and by far the lower error. The kernel's exponent is again above
# its prediction for most seeds.

# %% tags=["hide-input"]
panels = []
for name, results, s in (("constant", on_constant, 2), ("cone", on_cone, 1)):
    axes = plots.panel("seed", r"measured exponent $\beta$", f"The {name}")
    for regime, column in (("feature", "feature"), ("ntk", "lazy")):
        seed = first_seed + results.index
        axes.plot(seed, results[f"{column} exponent"], ls="", **plots.style(regime))
        line = {"color": plots.COLOURS[regime], "ls": "--", "lw": 1.1}
        axes.axhline(
            lf.predicted_exponent(regime, 3, s=s),
            label=f"_predicted, {column}",
            **line,
        )
    axes.set_ylim(1, 6)
    axes.legend(loc="upper center", ncols=2)
    panels.append(axes)
chapter.figure(
    "class",
    panels,
    alt="The exponents of both regimes that each seed measures, on the constant and on the cone, beside the predictions.",
    caption=r"**What a class measures in the first lab.** The test error falls with the number $n$ of training points as $n^{-\beta}$, so higher is faster. Each marker is one student's result, and dashed lines are the predictions. The constant is a target that needs neurons in every direction, and the cone needs only a circle of them.",
)

# %% [markdown]
# ### Step 4. Reverse it again (25 minutes)
#
# Add noise to the cone's training labels, as in `race("cone", 128, seed=..., noise=0.1)`. Both regimes still
# fit every label exactly. Which suffers more? Then lower the noise until the two errors are equal. Eq. 14.3
# says where to expect that, from the errors that you have measured.

# %% tags=["nbval-ignore-output"]
noisy = expect(race, name="cone", n=sizes[-1], noise=0.1)

# %% [markdown] tags=["edition"]
# The kernel wins again. Its error is about half of the noise's variance, and the network's is above that
# variance.

# %% [markdown]
# ## Lab 2: the collapse, in a model of your own
#
# ### Step 1. Train a model, and count its directions (30 minutes)
#
# The package comes with a few thousand images of Fashion-MNIST. With `classes=2` the task is to tell the even
# classes from the odd ones. The model is any `torch.nn` module that takes 784 pixels, and the one below is
# only a start.
#
# `lf.layer_ranks` counts the directions in each hidden layer, by Eq. 15.1. We look at the first layer, which
# has 128 neurons. How many directions will its weights have after training? And how many will their *change*
# have? Try `train(images, 2, 0, n_images, steps, seed=...)`.


# %% tags=["chaotic"]
def my_model(classes: int) -> nn.Module:
    return nn.Sequential(nn.Linear(784, 128), nn.ReLU(), nn.Linear(128, classes))


def draw(images: lf.ImageSet, classes: int, n: int, seed: int) -> tuple:
    """Centred training images and their classes, and then the test ones."""
    rows = np.random.default_rng(seed).permutation(len(images.train_labels))[:n]
    mean = images.train_images[rows].mean(axis=0)
    x = lf.normalise(images.train_images[rows] - mean)
    x_test = lf.normalise(images.test_images - mean)
    y, y_test = images.train_labels[rows], images.test_labels
    return x, y.astype(int) % classes, x_test, y_test.astype(int) % classes


def train(
    images: lf.ImageSet, classes: int, flatten: float, n: int, steps: int, seed: int
) -> dict:
    x, y, x_test, y_test = draw(images, classes, n, seed)
    torch.manual_seed(seed)
    model = my_model(classes)
    options = {"steps": steps, "batch": 128, "learning_rate": 0.003}
    f = lf.fit_module(
        model, x, y, seed, loss="cross_entropy", flatten=flatten, **options
    )
    weights, *_ = lf.layer_ranks(f.module).values()
    change, *_ = lf.layer_ranks(f.module, start=model).values()
    return {
        "test error (%)": 100 * np.mean(f(x_test).argmax(axis=1) != y_test),
        "rank of the weights": weights,
        "rank of their change": change,
    }


images = lf.embedded_images()
task = {"images": images, "n": n_images, "steps": steps}
plain = expect(train, classes=2, flatten=0, **task)

# %% [markdown]
# ### Step 2. Prevent the collapse (20 minutes)
#
# With `flatten=1`, each step of training is spread evenly over its directions, as in Eq. 13.3. The function
# below trains both ways on the same images, and fits the kernel machine too. Predict the signs of the two
# differences, and try `contest(images, 2, n_images, steps, seed=...)`. Would one seed be enough to show that
# flattening helps?


# %% tags=["chaotic"]
def contest(
    images: lf.ImageSet, classes: int, n: int, steps: int, seed: int
) -> dict:
    plain, flat = (train(images, classes, p, n, steps, seed) for p in (0, 1))
    x, y, x_test, y_test = draw(images, classes, n, seed)
    # Inputs of length 1, and a ridge, as in chapter 15.
    kernel = lf.fit_lazy(x / 28, np.eye(classes)[y], ridge=0.3, bias=0.1)
    lazy = 100 * np.mean(kernel(x_test / 28).argmax(axis=1) != y_test)
    return {
        "rank of the plain change": plain["rank of their change"],
        "rank of the flat change": flat["rank of their change"],
        "plain − flat error (points)": plain["test error (%)"]
        - flat["test error (%)"],
        "flat − kernel error (points)": flat["test error (%)"] - lazy,
    }


two = expect(contest, classes=2, **task)

# %% [markdown] tags=["edition"]
# The ranks differ many times over on any usual seed. The errors do not: flattening usually gains a little,
# but the usual range includes a loss. So it takes many seeds to show the gain.

# %% [markdown]
# ### Step 3. Try ten classes (10 minutes)
#
# Ten classes need more directions than two. What should that do to the rank of the plain network's change,
# and to the gain from flattening?

# %% tags=["chaotic"]
ten = expect(contest, classes=10, **task)

# %% [markdown] tags=["edition"]
# The plain network's change has several times as many directions as before, though still far fewer than the
# layer has neurons. The flat network is now usually behind the kernel.

# %% [markdown]
# ### Step 4. Make the model your own (30 minutes)
#
# Edit `my_model`, and run the cells of this lab again. The tables are then computed anew, for your model. Add
# layers or change the activation, or begin with `nn.Unflatten(1, (1, 28, 28))` and a convolution. Try to
# build a model whose change does *not* collapse, or one that flattening harms.
#
# Report the rank of the change beside the most that the layer's shape allows. Give the gain from flattening
# with its interval, which is `lf.mean_estimate(two["plain − flat error (points)"])`. Nobody has measured your
# model before, so the tables above are only a guide. The map of {doc}`chapter 15 <15_ordinary_networks>`
# shows what we found with three hidden layers, and with other starts.

# %% [markdown]
# ## Problem
#
# A square layer of width $H$ starts as the identity matrix. Training adds $a\,vv^\top$ to it, for one unit
# vector $v$. Find the effective rank of the weights and of their change. For $H = 128$, how large must $a$ be
# before the weights' rank falls by half?

# %% [markdown] tags=["hide-cell"]
# The change has the rank 1 for any $a$. The weights have one singular value of $1 + a$, and 127 of 1. With
# $u = (1 + a)^2$, their rank is $(127 + u)^2/(127 + u^2)$. That is 64 at $u \approx 13.5$, or
# $a \approx 2.7$. So the weights hide the change until it is far stronger than any direction of the start.

# %% tags=["remove-cell"]
chapter.verdicts()
