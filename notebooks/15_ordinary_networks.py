# %% [markdown]
# # Ordinary networks
#
# {doc}`Chapter 13 <13_collapse>` trained a network with one hidden layer, from tiny weights, on two classes
# of images. Its neurons *collapsed*: they turned towards the same few directions of the input. It then made
# more errors than its kernel machine, the NTK. *Flattening* each step of training, which spreads it evenly
# over its directions, prevented the collapse and reversed that result.
#
# Does any of this hold for an ordinary PyTorch model, with its default start, more layers and classes, and a
# common optimiser? This chapter is the book's own.

# %% [markdown] tags=["edition"]
# **Ordinary networks collapse too, most clearly with two classes, and the cure goes only part of the way.**
# From the default start it is the *change* of the weights that has few directions, so the weights themselves
# look healthy. Flattening lowers the test error in most of our settings, and with two classes so does torch's
# own Muon optimiser. With two classes that can bring the network level with its kernel, but not ahead as in
# chapter 13, whose optimiser and loss differ. With ten classes the kernel stays ahead, and from the default
# start with the squared loss flattening even does a little harm.

# %% tags=["parameters"]
profile = "laptop"  # smoke, laptop, edition or paper: sets what you leave as is
datasets = ["fashion"]  # the image sets to use
size = 512  # training images n
ways = ["tiny", "default", "centred", "cross-entropy"]  # how the map is trained
large_size = 2048  # one more n, for the noisy images
noises = [0, 2, 4]  # strengths of the noise in their high frequencies
n_test = 2500  # held-out images for each draw; a ninth of them are for validation
width = 128  # neurons in each hidden layer
steps = 120  # steps of training at `size`
seeds = 2  # independent draws; more for the rule, and fewer at `large_size`
first_seed = 0  # the first of the seeds

# %% tags=["hide-input"]
import torch

from lazyfeat.publishing import page
from lazyfeat.publishing.page import Claim, Integer, Real, image_plots, plots

IMAGE_SETS = ["mnist", "fashion", "cifar10"]
ALL_WAYS = ["tiny", "small", "default", "centred", "cross-entropy"]
chapter = page.Chapter(
    "15_ordinary_networks",
    globals(),
    datasets=page.Choice(
        tuple(IMAGE_SETS), many=True, edition=IMAGE_SETS, paper=IMAGE_SETS
    ),
    size=Integer(20, 1000, smoke=30),
    ways=page.Choice(
        tuple(ALL_WAYS),
        many=True,
        smoke=["centred"],
        edition=ALL_WAYS,
        paper=ALL_WAYS,
    ),
    large_size=Integer(20, 30_000, smoke=40, edition=8192, paper=16_384),
    noises=Real(0, 100, many=True, smoke=[0, 4]),
    n_test=Integer(90, 10_000, smoke=180, edition=4500, paper=9000),
    width=Integer(8, 2048, smoke=16),
    steps=Integer(5, smoke=8),
    seeds=page.Seeds(smoke=1, edition=6, paper=30),
)
chapter.require(
    large_size > size, f"large_size = {large_size} must exceed size = {size}"
)
chapter.require_memory(4 * large_size**2, "large_size")
chapter.require(
    hasattr(torch.optim, "Muon"),
    f"this chapter needs torch 2.9 or later for its Muon, and found {torch.__version__}",
)

# %% [markdown]
# ## What to measure, and what we predicted
#
# The *effective rank* of a matrix counts its directions, each by its strength. If its singular values are
# $s_k$, that is
#
# $$
# r = \frac{(\sum_k s_k^2)^2}{\sum_k s_k^4}. \tag{15.1}
# $$
#
# A matrix with $q$ equal singular values has $r = q$. From a tiny start, a layer's weights $W$ are nearly all
# learnt. From PyTorch's default start $W_0$, much of $W$ is still random, and random weights have a high
# rank. So we also measure the rank of the **change** $W - W_0$. We report both for the largest hidden layer.
#
# A learner's **gap** is its test error minus the NTK's on the same images, in percentage points. Unless we
# say otherwise, *the NTK* is that of an infinitely wide, fully connected network of the same depth.
#
# We wrote these predictions after trial runs on other seeds. They are the simplest reading of chapter 13, and
# the trials had already made us doubt the third and the fifth.
#
# 1. Plain training collapses the change, at every start, depth and number of classes.
# 2. The flat network beats the plain one in each of those settings.
# 3. It also beats the NTK.
# 4. The Muon optimiser, which flattens its steps, beats SGD and Adam.
# 5. Any change of high rank lowers the error, even one that is high because of added noise.
# 6. As noise fills the images' high frequencies, the best amount of flattening goes from all to none.
# 7. One plain run and some validation data tell you whether to switch to Muon.
#
# ## The contest
#
# A task has ten classes, or two: the even classes against the odd. Every learner tries three settings, which
# are learning rates for a network and ridges for a kernel. It keeps the one with the fewest errors on some
# *validation* images, which no test error counts. Networks that we compare take the same number of steps, on
# batches of 128 images.

# %%
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from scipy import linalg
from torch import nn

import lazyfeat as lf

RATES, RIDGES = (0.001, 0.003, 0.01), (0.03, 0.3, 3)


def draw(
    images: lf.ImageSet, n: int, n_test: int, seed: int, noise: float | None = None
) -> tuple:
    """Centred images, and their classes. The first n are for training."""
    rng = np.random.default_rng([seed, n])
    train = rng.permutation(len(images.train_labels))[:n]
    test = rng.permutation(len(images.test_labels))[:n_test]
    pixels = np.concatenate([images.train_images[train], images.test_images[test]])
    x = lf.normalise(pixels - pixels[:n].mean(axis=0))
    if noise is not None:
        x = lf.normalise(
            lf.add_high_frequency_noise(x.reshape(-1, 28, 28), noise, rng)
        )
    y = np.append(images.train_labels[train], images.test_labels[test])
    return x, y.astype(int)


def targets(y: np.ndarray) -> np.ndarray:
    """What the squared loss aims at: a column for each class."""
    columns = np.eye(y.max() + 1)
    return (columns - columns.mean())[y]


def errors(outputs: list, y: np.ndarray, n: int) -> dict:
    """Percentages for each setting, from its outputs on all the rows."""
    wrong = 100 * (np.argmax(outputs, axis=2) != y)
    end = n + (len(y) - n) // 9
    return {
        "fitted": 100 - wrong[:, :n].mean(axis=1),
        "validation": wrong[:, n:end].mean(axis=1),
        "test": wrong[:, end:].mean(axis=1),
    }


def ranks(models: list, start: nn.Module) -> dict:
    sizes = {name: weight.numel() for name, weight in start.named_parameters()}
    result = {}
    for measure, origin in (("weights", None), ("change", start)):
        tables = [lf.layer_ranks(model, origin) for model in models]
        result[measure] = np.array(
            [table[max(table, key=sizes.get)] for table in tables]
        )
    return result


def ridge_outputs(gram: np.ndarray, y: np.ndarray, n: int) -> list:
    """Kernel regression at each ridge, from the kernel of all rows with the first n."""
    labels = targets(y)[:n]
    return [
        gram @ linalg.solve(gram[:n] + ridge * np.eye(n), labels, assume_a="pos")
        for ridge in RIDGES
    ]


def ntk_errors(x: np.ndarray, y: np.ndarray, n: int, depth: int = 1) -> dict:
    x = x / np.sqrt(x.shape[1])
    return errors(ridge_outputs(lf.ntk(x, x[:n], depth, bias=0.1), y, n), y, n)


def validated(runs: pd.DataFrame) -> pd.DataFrame:
    """Keep each run's results at the setting that validates best."""
    best = [np.argmin(tried) for tried in runs.validation]
    columns = runs.columns.intersection(
        ["fitted", "validation", "test", "weights", "change"]
    )
    kept = {
        name: [row[k] for row, k in zip(runs[name], best, strict=True)]
        for name in columns
    }
    return runs.assign(**kept)


def on_images(
    data: object, run: Callable, count: int, n: int, **grid: list
) -> pd.DataFrame:
    """One table for all the image sets."""
    tables = []
    for name, images in data.found.items():
        tests = min(n_test, data.summary(name).balanced_test)
        fixed = partial(run, images, n=n, n_test=tests)
        tables.append(
            validated(chapter.sweep(fixed, count, **grid)).assign(name=name)
        )
    return pd.concat(tables, ignore_index=True)


data = chapter.images(datasets, [size])
chapter.require(bool(data.found), f"none of datasets = {datasets} was found")
data

# %% [markdown]
# ## The map
#
# The models are plain `torch.nn` ones, with biases: fully connected with one or three hidden layers, and a
# small convolutional network. `lf.fit_module` trains them with Adam. With `flatten=1` it gives each step of a
# hidden layer equal singular values, as in Eq. 13.3, and we call the network **flat**. With `flatten=0` it is
# **plain**.
#
# The *map* is the gap over all these choices. There are five ways to train, of which the parameter `ways`
# picks some. Three differ in the *start*, which multiplies the default weights of a network with one hidden
# layer by 0.01, 0.1 or 1. A deeper network's layers are shrunk less, so that its first outputs shrink alike.
# These three use the squared loss, as the kernel does.
#
# The fourth way is a control. From the default start, the untrained network is already a random function
# $f_0$, which stays in the predictor as noise. Flattening cannot cure that. So we also train $f - f_0$, which
# starts at zero, and call that way *centred*. The fifth way has the default start and the cross-entropy loss,
# as most people do. The convolutional network is trained in that way alone. We set it against a fully
# connected NTK, and {doc}`chapter 12 <12_convolutions>` against its own.


# %%
def dense(inputs: int, classes: int, depth: int, width: int) -> nn.Module:
    layers = [nn.Linear(inputs, width), nn.ReLU()]
    for _ in range(depth - 1):
        layers += [nn.Linear(width, width), nn.ReLU()]
    return nn.Sequential(*layers, nn.Linear(width, classes))


def convolutional(inputs: int, classes: int, depth: int, width: int) -> nn.Module:
    shape = (1, 28, 28) if inputs == 784 else (3, 32, 32)
    layers, channels = [nn.Unflatten(1, shape)], shape[0]
    # Each layer halves the side, and doubles the channels.
    for below in range(depth, 0, -1):
        layers += [nn.Conv2d(channels, width // 2**below, 3, 2, 1), nn.ReLU()]
        channels = width // 2**below
    return nn.Sequential(*layers, nn.Flatten(), nn.Linear(16 * channels, classes))


WAYS = {  # the start, the loss, and α, with which the predictor is α(f − f₀)
    "tiny": (0.01, "squared", None),
    "small": (0.1, "squared", None),
    "default": (1, "squared", None),
    "centred": (1, "squared", 1),
    "cross-entropy": (1, "cross_entropy", None),
    "convolutional": (1, "cross_entropy", None),
}


def network_run(
    images: lf.ImageSet,
    n: int,
    n_test: int,
    seed: int,
    classes: int,
    depth: int,
    way: str,
    flatten: float,
    width: int,
    steps: int,
    noise: float | None = None,
) -> dict:
    x, y = draw(images, n, n_test, seed, noise)
    y, (start, loss, alpha) = y % classes, WAYS[way]
    build = convolutional if way == "convolutional" else dense
    torch.manual_seed(seed)
    model = build(x.shape[1], classes, depth, width)
    for weight in model.parameters():
        weight.data *= start ** (2 / (depth + 1))
    labels = targets(y) if loss == "squared" else y
    fit = partial(
        lf.fit_module, model, x[:n], labels[:n], seed, loss=loss, alpha=alpha
    )
    fits = [
        fit(flatten=flatten, steps=steps, batch=128, learning_rate=rate)
        for rate in RATES
    ]
    return errors([f(x) for f in fits], y, n) | ranks(
        [f.module for f in fits], model
    )


def ntk_run(
    images: lf.ImageSet,
    n: int,
    n_test: int,
    seed: int,
    classes: int,
    depth: int,
    noise: float | None = None,
) -> dict:
    x, y = draw(images, n, n_test, seed, noise)
    return ntk_errors(x, y % classes, n, depth)


def with_gap(runs: pd.DataFrame, kernel: pd.DataFrame) -> pd.DataFrame:
    ntk = kernel.drop(columns=["fitted", "validation"]).rename(
        columns={"test": "ntk"}
    )
    return runs.merge(ntk).eval("gap = test - ntk")


budget, CLASSES = {"width": width, "steps": steps}, {2: "two", 10: "ten"}
contest = partial(on_images, data, count=seeds, n=size, classes=list(CLASSES))
kernels = contest(ntk_run, depth=[1, 3])
run = partial(network_run, **budget)
networks = with_gap(contest(run, depth=[1, 3], way=ways, flatten=[0, 1]), kernels)
convolutions = contest(run, depth=[3], way=["convolutional"], flatten=[0, 1])
convolutions = with_gap(convolutions, kernels)

# %% [markdown]
# Each image set and depth is a case. The figure and the claims average the cases within each *draw*, or
# random choice of images and start, and take an interval over the draws. The table keeps the depths apart.


# %%
def mean_of(runs: pd.DataFrame, column: str, **case: object) -> pd.Series:
    """The mean in each draw, over the runs of a case."""
    chosen = (runs[list(case)] == pd.Series(case)).all(axis=1)
    return runs[chosen].groupby("seed")[column].mean()


def gap(classes: int, way: str, flatten: float = 1) -> pd.Series:
    return mean_of(everything, "gap", classes=classes, way=way, flatten=flatten)


everything = pd.concat([networks, convolutions], ignore_index=True)

# %% tags=["remove-cell"]
print(kernels.groupby(["classes", "depth"]).test.mean().round(1))  # for nbval

# %% tags=["hide-input"]
LABELS = {
    "tiny": "tiny\nstart",
    "small": "small\nstart",
    "default": "default\nstart",
    "centred": "default,\ncentred",
    "cross-entropy": "default,\ncross-\nentropy",
}
LOOKS = {
    0: plots.style("feature", label="plain"),
    1: {"color": plots.COLOURS["other"], "marker": "s", "label": "flat"},
}
GAP = "error minus the kernel's (points)"


def along_ways(axes: object, column: str, look: dict, **case: object) -> None:
    means = [mean_of(networks, column, way=way, **case) for way in ways]
    plots.estimates(axes, dict(enumerate(map(lf.mean_estimate, means))), **look)
    axes.set_xticks(range(len(ways)), [LABELS[way] for way in ways], fontsize=8.5)
    axes.margins(x=0.1)


gap_panels, rank_panels = [], []
for classes, word in CLASSES.items():
    left = plots.panel("", GAP, f"{word.title()} classes")
    right = plots.panel(
        "", "effective rank", f"{word.title()} classes: the rank", "y"
    )
    for flatten, look in LOOKS.items():
        case = {"classes": classes, "flatten": flatten}
        along_ways(left, "gap", look | {"shift": 6 * flatten - 3}, **case)
        along_ways(
            right, "change", look | {"label": f"{look['label']}, change"}, **case
        )
    hollow = LOOKS[0] | {"label": "plain, weights", "mfc": "white", "shift": 6}
    along_ways(right, "weights", hollow, classes=classes, flatten=0)
    left.axhline(0, color=plots.COLOURS["ntk"], lw=1, label="kernel")
    low, high = left.get_ylim()
    left.set_ylim(low, high + 0.15 * (high - low))
    left.legend(loc="upper center", ncols=3, columnspacing=1)
    image_plots.legend_on_top(right)
    gap_panels.append(left)
    rank_panels.append(right)
chapter.figure(
    "reach",
    gap_panels + rank_panels,
    alt="The test error of plain and flat networks less the NTK's, and their effective ranks, for several ways to train, with two classes and with ten.",
    caption=f"**Where flattening helps.** Fully connected networks learn from {size} images, with plain steps (blue) or flattened ones (green). Below the orange line they make fewer errors than their kernel machine, in percentage points. The start is the size of the first weights, up to PyTorch's default. *Centred* subtracts the untrained network's output, and *cross-entropy* replaces the squared loss. A rank counts a layer's directions. Markers are means over the image sets and two depths, with 95% intervals.",
    main=[1, 2],
)


# %% tags=["hide-input", "chaotic"]
cases = everything.pivot_table("gap", ["way", "depth"], ["classes", "flatten"])
chapter.table(
    {"gap, plain → flat": f"{way}, depth {depth}"}
    | {
        f"{word} classes": f"{row[k, 0]:z.1f} → {row[k, 1]:z.1f}".replace("-", "−")
        for k, word in CLASSES.items()
    }
    for (way, depth), row in cases.iterrows()
)


# %% tags=["chaotic"]
def least_ratio(tops: pd.Series, bottoms: pd.Series) -> lf.Estimate:
    """The least over the cases, which are all of the index but the seed."""
    logs = np.log(tops / bottoms).unstack("seed")
    return lf.least_estimate(logs.to_numpy()).exp()


def cure(classes: int, way: str) -> lf.Estimate:
    return lf.mean_estimate(gap(classes, way, flatten=0) - gap(classes, way))


def centring(classes: int) -> lf.Estimate:
    return lf.mean_estimate(gap(classes, "default") - gap(classes, "centred"))


CASE = ["name", "classes", "depth", "way", "seed"]
change = networks.pivot(index=CASE, columns="flatten", values="change")
POINTS = "Its lead in points, paired by draw."
chapter.claims(
    Claim.own(
        "ordinary-collapse",
        "In every case, the flat network's change has over twice the rank of the "
        "plain one's (the least ratio).",
    ).above(2, least_ratio(change[1], change[0]), "Less would be no collapse."),
    Claim.own(
        "ordinary-cure-<classes>-<way>",
        "With <classes> classes, the flat network beats the plain one (<way>).",
    )
    .each(classes=CLASSES, way=[*ways, "convolutional"])
    .above(0, cure, POINTS),
    Claim.own(
        "ordinary-ntk-<classes>-<way>",
        "With <classes> classes, the flat network beats the NTK (<way>).",
    )
    .each(classes=CLASSES, way=ways)
    .above(0, lambda classes, way: lf.mean_estimate(-gap(classes, way)), POINTS),
    Claim.own(
        "ordinary-start-<classes>",
        "With <classes> classes, the flat network gains if its random start is "
        "subtracted.",
    )
    .each(classes=CLASSES if {"default", "centred"} <= set(ways) else [])
    .above(0, centring, POINTS),
)

# %% [markdown] tags=["edition"]
# **The change has a low rank.** From the default start the weights have a far higher rank, and hide how few
# directions were learnt. The change's rank is higher with ten classes than with two, and with the squared
# loss than with cross-entropy. In the mildest case the flat network's rank is {measured}`ordinary-collapse`
# times the plain one's, so the first prediction is undecided there.
#
# **Flattening mostly helps.** With two classes it lowers the error in every way that we trained, by
# {measured}`ordinary-cure-2-cross-entropy` points in the most usual one. It helps the convolutional network
# too. With ten classes it helps from a tiny or small start, or with cross-entropy. But from the default start
# with the squared loss, the plain network is the better one. So the second prediction fails there. And from
# those two starts, most of the gain with ten classes is in the deep network, whose plain version has not
# quite fitted its data. So some of it may be only faster training.
#
# **It does not beat the kernel.** With two classes the flat network is at best level with the NTK, on average
# over the cases. With ten it is behind in every way. So the third prediction fails, and the win of chapter 13
# does not carry over. That chapter had another optimiser and another loss, for the kernel too, and we have
# not found which difference matters.
#
# **The random start explains little of this.** Subtracting $f_0$ gains the flat network
# {measured}`ordinary-start-10` points with ten classes, which is a small part of its gap. With two classes we
# see no gain.

# %% [markdown]
# ## Optimisers that people use
#
# The Muon optimiser {cite:p}`jordan2024` adds momentum to the gradient of each hidden matrix, and then makes
# that step's singular values nearly equal. It comes with torch. It takes only matrices, and is meant for the
# hidden ones, so Adam trains the output layer and the biases. The next cell is a whole training loop, which
# you can copy. SGD and Muon need about ten times Adam's learning rate.
#
# The loop also holds a control, built to break our account. Leave it out of a copy. *Noisy Adam* adds random
# numbers to the hidden weights after each step. That raises the rank of the change, but the new directions
# say nothing about the data. If a high rank were enough, it would help as Muon does.


# %%
def train(
    model: nn.Module,
    x: torch.Tensor,
    y: torch.Tensor,
    optimiser: str,
    rate: float,
    steps: int,
) -> nn.Module:
    hidden = [layer.weight for layer in model[:-1] if isinstance(layer, nn.Linear)]
    others = [p for p in model.parameters() if all(p is not w for w in hidden)]
    if optimiser == "Muon":
        parts = [
            torch.optim.Muon(hidden, lr=10 * rate, weight_decay=0),
            torch.optim.Adam(others, lr=rate),
        ]
    elif optimiser == "SGD":
        parts = [torch.optim.SGD(model.parameters(), lr=10 * rate, momentum=0.9)]
    else:
        parts = [torch.optim.Adam(model.parameters(), lr=rate)]
    schedules = [
        torch.optim.lr_scheduler.LinearLR(part, 1, 0, steps) for part in parts
    ]
    for _ in range(steps):
        batch = torch.randperm(len(x))[:128]
        model.zero_grad()
        nn.functional.cross_entropy(model(x[batch]), y[batch]).backward()
        for part, schedule in zip(parts, schedules, strict=True):
            part.step()
            schedule.step()
        if optimiser == "noisy Adam":
            for weight in hidden:
                weight.data += (
                    3 * schedules[0].get_last_lr()[0] * torch.randn_like(weight)
                )
    return model


# %% [markdown]
# We run it with one hidden layer, from the default start. "Its kernel" can mean three things, and they
# differ, so we fit all three. One is the infinite NTK. The second is this very model's *linearisation*, which
# is the same narrow network kept lazy. The third is a *tuned kernel*, a Laplace or Gaussian one whose width
# and ridge are chosen on the validation images. That one gets 18 settings. The kernels keep the squared loss.


# %%
def by_loop(
    x: np.ndarray,
    y: np.ndarray,
    n: int,
    seed: int,
    optimiser: str,
    width: int,
    steps: int,
) -> dict:
    def untrained() -> nn.Module:
        torch.manual_seed(seed)
        return dense(x.shape[1], y.max() + 1, 1, width)

    inputs, labels = torch.tensor(x, dtype=torch.float32), torch.tensor(y)
    models = [
        train(untrained(), inputs[:n], labels[:n], optimiser, rate, steps)
        for rate in RATES
    ]
    outputs = [model(inputs).detach().numpy() for model in models]
    return errors(outputs, y, n) | ranks(models, untrained())


def optimiser_run(
    images: lf.ImageSet,
    n: int,
    n_test: int,
    seed: int,
    classes: int,
    optimiser: str,
    width: int,
    steps: int,
) -> dict:
    x, y = draw(images, n, n_test, seed)
    return by_loop(x, y % classes, n, seed, optimiser, width, steps)


def rival_run(
    images: lf.ImageSet,
    n: int,
    n_test: int,
    seed: int,
    classes: int,
    rival: str,
    width: int,
) -> dict:
    x, y = draw(images, n, n_test, seed)
    y, d = y % classes, x.shape[1]
    if rival == "linearised":
        torch.manual_seed(seed)
        model = dense(d, classes, 1, width)
        # Its kernel's diagonal is about d/5, where the other kernels have about 1.
        fits = [
            lf.fit_linearised(model, x[:n], targets(y)[:n], ridge * d / 5)
            for ridge in RIDGES
        ]
        return errors([f(x) for f in fits], y, n)
    distance, outputs = np.sqrt(np.maximum(2 - 2 * x @ x[:n].T / d, 0)), []
    for power in (1, 2):  # Laplace, then Gaussian
        for sharpness in (0.5, 1, 2):
            outputs += ridge_outputs(np.exp(-sharpness * distance**power), y, n)
    return errors(outputs, y, n)


OPTIMISERS = ["SGD", "Adam", "noisy Adam", "Muon"]
shallow = kernels.query("depth == 1")
trained = with_gap(
    contest(partial(optimiser_run, **budget), optimiser=OPTIMISERS), shallow
)
rivals = contest(partial(rival_run, width=width), rival=["linearised", "tuned"])
rivals = with_gap(rivals, shallow)

# %% tags=["hide-input"]
panels = []
for classes, word in CLASSES.items():
    axes = plots.panel(
        "effective rank of the change", GAP, f"{word.title()} classes", "x"
    )
    for name, colour, marker in zip(
        OPTIMISERS, plots.shades(4), "vo^s", strict=True
    ):
        of = partial(mean_of, trained, classes=classes, optimiser=name)
        point = {of("change").mean(): lf.mean_estimate(of("gap"))}
        plots.estimates(axes, point, color=colour, marker=marker, ms=6, label=name)
    axes.axhline(0, color=plots.COLOURS["ntk"], lw=1, label="NTK")
    for rival, line in (("linearised", ":"), ("tuned", "-.")):
        level = mean_of(rivals, "gap", classes=classes, rival=rival).mean()
        axes.axhline(level, color=plots.COLOURS["ntk"], lw=1, ls=line, label=rival)
    low, high = axes.get_ylim()
    axes.set_ylim(low, high + 0.4 * (high - low))
    axes.legend(loc="upper center", ncols=3, columnspacing=0.8, handletextpad=0.3)
    panels.append(axes)
chapter.figure(
    "optimisers",
    panels,
    alt="The gap to the NTK against the rank of the change, for four optimisers, beside the levels of three kernels.",
    caption="**Four optimisers, from PyTorch's default start**, with the cross-entropy loss. Each marker is a mean over the image sets, with its 95% interval. The orange lines are the three kernels.",
)

# %% tags=["chaotic"]
learners = pd.concat(
    [
        trained.rename(columns={"optimiser": "rival"}),
        rivals,
        shallow.assign(rival="NTK", gap=0),
    ],
    ignore_index=True,
)


def lead(classes: int, rival: str, leader: str = "Muon") -> lf.Estimate:
    gaps = partial(mean_of, learners, "gap", classes=classes)
    return lf.mean_estimate(gaps(rival=rival) - gaps(rival=leader))


RIVALS = {
    "SGD": "SGD",
    "Adam": "Adam",
    "linearised": "the linearisation",
    "NTK": "the NTK",
    "tuned": "the tuned kernel",
}
sgd = trained.query("optimiser == 'SGD'").set_index(["name", "classes", "seed"])
chapter.claims(
    Claim.own(
        "muon-hidden",
        "Under SGD, the weights have over twice the rank of their change, in "
        "every case (the least ratio).",
    ).above(
        2,
        least_ratio(sgd.weights, sgd.change),
        "Their rank then hides the collapse.",
    ),
    Claim.own(
        "muon-<classes>-<rival>", "With <classes> classes, Muon beats <rival>."
    )
    .each(classes=CLASSES, rival=RIVALS)
    .above(0, lead, POINTS),
    Claim.own(
        "muon-noise-<classes>", "With <classes> classes, noisy Adam beats Adam."
    )
    .each(classes=CLASSES)
    .above(0, lambda classes: lead(classes, "Adam", "noisy Adam"), POINTS),
)

# %% [markdown] tags=["edition"]
# With two classes Muon beats Adam by {measured}`muon-2-Adam` points, and beats SGD too. With ten classes its
# lead over them is undecided.
#
# Whether it beats "its kernel" depends on which is meant. It beats the model's own linearisation, whose few
# random neurons make a noisy kernel. It is level with the infinite NTK on two classes, and behind it on ten.
# It loses to the tuned kernel on both.
#
# **The rank alone does not order the errors.** Noise takes the rank of Adam's change most of the way to
# Muon's, and yet we see no gain. So a high rank is not enough, though we tried only one strength of noise.

# %% [markdown]
# ## Both papers on one task
#
# {cite:t}`ghorbani2020` find that a network beats its kernel once noise is added to the images' high
# frequencies, since it can learn to ignore those. If collapse is a bet that few directions matter, the noise
# should turn flattening from a cure into a harm.
#
# We take their task, which is Fashion-MNIST with ten classes, and add
# {doc}`their noise <08_frequency_noise>`. Its strength is its length, in units of the image's own. The
# network has one hidden layer, a tiny start and the squared loss, and we flatten by 0, 0.5 or 1. The larger
# training set gets more steps, but half as many passes through its images.

# %%
fashion = chapter.images(["fashion"], [size, large_size])
dial = {}
for n in fashion.within("fashion", [size, large_size]):
    count = seeds if n == size else max(1, 2 * seeds // 3)
    length = max(steps, steps * n // (2 * size))
    noisy = partial(
        on_images, fashion, count=count, n=n, classes=[10], depth=[1], noise=noises
    )
    run = partial(network_run, way="tiny", width=width, steps=length)
    dial[n] = with_gap(noisy(run, flatten=[0, 0.5, 1]), noisy(ntk_run))

# %% tags=["hide-input"]
panels = []
for n, runs in dial.items():
    axes = plots.panel("strength of the noise", GAP, f"{n:,} training images")
    axes.axhline(0, color=plots.COLOURS["ntk"], lw=1, label="kernel")
    half = {"color": "#7b3294", "marker": "^", "label": "half flat"}
    for flatten, look in {0: LOOKS[0], 0.5: half, 1: LOOKS[1]}.items():
        plots.band(axes, runs[runs.flatten == flatten], "noise", "gap", **look)
    axes.legend()
    panels.append(axes)
chapter.figure(
    "turn",
    panels,
    alt="The gap to the NTK against the strength of high-frequency noise, for three amounts of flattening and two sizes of training set.",
    caption="**The same networks, as noise fills the images' high frequencies.** The task is Fashion-MNIST with ten classes. Below the orange line a network makes fewer errors than its kernel machine. Bands are one standard error.",
)


# %% tags=["chaotic"]
def margin(n: int, noise: float, best: float) -> lf.Estimate:
    """The lead of one amount of flattening over the better of the other two."""
    gaps = (
        dial[n]
        .query("noise == @noise")
        .pivot(index="seed", columns="flatten", values="gap")
    )
    return lf.least_estimate(
        gaps[other] - gaps[best] for other in gaps if other != best
    )


def turn(n: int) -> lf.Estimate:
    gaps = dial[n].pivot(index="seed", columns=["noise", "flatten"], values="gap")
    rise = gaps[noisiest] - gaps[clean]
    return lf.mean_estimate(rise[1] - rise[0])


clean, noisiest = min(noises), max(noises)
chapter.claims(
    Claim.own(
        "turn-clean-<n>",
        f"With <n> images and a noise of {clean:g}, the flat network is the best "
        "of the three.",
    )
    .each(n=list(dial))
    .above(0, lambda n: margin(n, clean, 1), POINTS),
    Claim.own(
        "turn-noisy-<n>",
        f"With <n> images and a noise of {noisiest:g}, the plain network is the "
        "best.",
    )
    .each(n=list(dial))
    .above(0, lambda n: margin(n, noisiest, 0), POINTS),
    Claim.own(
        "turn-ends-<n>",
        "With <n> images, the noise raises the flat network's error more than the "
        "plain one's.",
    )
    .each(n=list(dial))
    .above(0, turn, "The difference, in points."),
    Claim.own(
        "turn-wins-<n>",
        "With <n> images and that noise, the plain network beats the NTK.",
    )
    .each(n=[max(dial)])
    .above(
        0,
        lambda n: lf.mean_estimate(
            -mean_of(dial[n], "gap", noise=noisiest, flatten=0)
        ),
        POINTS,
    ),
)

# %% [markdown] tags=["edition"]
# **The noise takes the flat network from the lowest mean error to by far the highest.** At both sizes the
# noise hurts it more than the plain network, by a test that we chose after seeing the figure. The tests that
# we had planned ask each end to beat the half-flat network as well, and they are undecided.
#
# At these sizes we do not see the plain network overtake the NTK. In chapter 8 that took far more images.

# %% [markdown]
# ## A rule, on tasks that did not shape it
#
# Our advice is a rule that needs one plain run, the NTK, and validation data:
#
# > Train with Adam. Switch to Muon if the change has collapsed, and the network does not beat the NTK on the
# validation data.
#
# We call the change collapsed if its rank is below a quarter of the most that the layer's shape allows. The
# new tasks each have two classes. On each image set, every draw splits the ten classes at random into two
# groups of five. From {doc}`chapter 10 <10_your_data>` we take the three tables that have something to learn,
# and ask whether the target is above its median.
#
# The rule's *regret* is its mean test error, less that of the better of the two optimisers on that task. We
# allow half a point, as chapter 13 does. For comparison, we also train with both optimisers, and keep the one
# that validates better.

# %%
from lazyfeat.tables.datasets import EXAMPLE

PATIENTS = pd.read_csv(EXAMPLE).to_numpy(float)  # the last column is the target


def both_optimisers(
    x: np.ndarray, y: np.ndarray, n: int, seed: int, width: int, steps: int
) -> dict:
    results = {
        name: by_loop(x, y, n, seed, name, width, steps)
        for name in ("Adam", "Muon")
    }
    results["NTK"] = ntk_errors(x, y, n)
    flat = {
        f"{name} {key}": result[key]
        for name, result in results.items()
        for key in ("validation", "test")
    }
    return flat | {"share": results["Adam"]["change"] / min(width, x.shape[1])}


def split_run(
    images: lf.ImageSet, n: int, n_test: int, seed: int, width: int, steps: int
) -> dict:
    x, y = draw(images, n, n_test, seed)
    group = np.random.default_rng([seed, 2]).permutation(10) % 2
    return both_optimisers(x, group[y], n, seed, width, steps)


def table_run(
    table: str, n: int, n_test: int, seed: int, width: int, steps: int
) -> dict:
    rng = np.random.default_rng([seed, 3])
    x = rng.standard_normal((n + n_test, 4 if table == "length" else 30))
    target = np.linalg.norm(x, axis=1)
    if table == "hidden ridge":
        target = np.abs(x[:, 0]) + 0.2 * rng.standard_normal(len(x))
    if table == "diabetes":
        rows, n = rng.permutation(PATIENTS), min(n, len(PATIENTS) // 3)
        x, target = rows[:, :-1], rows[:, -1]
        x = (x - x[:n].mean(axis=0)) / x[:n].std(axis=0)
    y = (target > np.median(target[:n])).astype(int)
    return both_optimisers(x, y, n, seed, width, steps)


TABLES = ["hidden ridge", "length", "diabetes"]
tasks = data.sweep(split_run, 2 * seeds, [size], n_test, **budget)
run = partial(table_run, n=size, n_test=n_test, **budget)
tasks |= dict(
    list(chapter.sweep(run, 2 * seeds, table=TABLES).groupby("table", sort=False))
)


# %% tags=["chaotic"]
def learner(runs: pd.DataFrame, name: str) -> pd.DataFrame:
    own = {key: runs[f"{name} {key}"] for key in ("validation", "test")}
    return validated(pd.DataFrame(own).assign(change=runs.share))


def choices(runs: pd.DataFrame) -> pd.DataFrame:
    """In each draw, the test error of each optimiser, and of each way to pick one."""
    adam, muon, ntk = (learner(runs, name) for name in ("Adam", "Muon", "NTK"))
    switch = (adam.change < 1 / 4) & (adam.validation >= ntk.validation)
    better = muon.validation < adam.validation
    tests = pd.DataFrame({"Adam": adam.test, "Muon": muon.test})
    tests["the rule"] = muon.test.where(switch, adam.test)
    tests["try both"] = muon.test.where(better, adam.test)
    return tests


def regret(task: str, choice: str = "the rule") -> lf.Estimate:
    tests = choices(tasks[task])
    best = tests[["Adam", "Muon"]].mean().idxmin()
    return lf.mean_estimate(tests[choice] - tests[best])


TASKS = {name: f"splits of {data.title(name)}" for name in data.found}
TASKS |= {name: f"the table {name}" for name in TABLES}
chapter.table(
    {"regret in points": words}
    | {
        choice: page.number(regret(task, choice).value, 2)
        for choice in choices(tasks[task])
    }
    for task, words in TASKS.items()
)
chapter.claims(
    Claim.own(
        "switch-<task>", "On <task>, the rule's regret is at most half a point."
    )
    .each(task=TASKS)
    .at_most(0.5, regret, "Paired by draw.")
)

# %% [markdown] tags=["edition"]
# **Neither optimiser is always the better one.** Muon has the lower mean error on the new splits of all three
# image sets, and Adam on the two made-up tables. The rule avoids both of those mistakes. Its regret is shown
# to be small on three tasks, and is undecided on the others. But **the comparison with the NTK did the
# work**. The rank changed the choice only on the diabetes table, where it kept the worse optimiser. And the
# new image tasks share their images with the map.

# %% [markdown]
# ## Related work
#
# That tiny weights gather on a few directions is known. {cite:t}`maennel2018` found it for one hidden layer,
# and {cite:t}`boursier2025` give a general account of this *early alignment*. {cite:t}`frei2023` prove a
# collapse to rank two, for nearly orthogonal inputs and ReLU-like neurons. The first two assume a small
# start, whereas our measure of the change finds few directions from the default start too.
#
# *Neural collapse* {cite:p}`papyan2020` is a different thing: late in training, the last hidden layer's
# outputs on each class shrink to one point. Ours is a collapse of the weights.
#
# {cite:t}`dragutinovic2026` show that Muon removes gradient descent's preference for simple solutions, and
# warn that this preference is sometimes useful. {cite:t}`ruan2026` find that it raises the rank of hidden
# states.
#
# ## What this cannot show
#
# - The networks are small, and all but one experiment has a few hundred images. We used no data augmentation,
#   normalisation layers or weight decay.
# - The tuning is coarse, and its best setting is often at an end of the range. The number of steps is fixed,
#   so the deep networks with a tiny start and the convolutional ones may not quite fit their data.
# - A flat layer's rank cannot exceed its width, which we did not vary.

# %% tags=["remove-cell"]
chapter.verdicts()
