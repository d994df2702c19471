# %% [markdown]
# # Do convolutions reverse it?
#
# Learning features {doc}`hurts a fully connected network <01_introduction>` on images. Yet it is credited
# with the success of convolutional networks, and {cite:t}`petrini2022` close on that contrast. We train
# several architectures, and compare each with its **linearised twin**: the kernel machine that the same
# network would be if it were lazy. Do convolutions let the trained network win? If so, does it win by
# becoming less sensitive to deformations?

# %% [markdown] tags=["edition"]
# **Under gradient descent, convolutions reverse the result on CIFAR-10**, though much of that win comes from
# the twin being weak. On MNIST and Fashion-MNIST we see no reversal, on average over our training-set sizes.
# (For a network with pooling, MNIST is undecided.) But the architecture alone does not decide who wins. With
# the Adam optimiser and the squared error, the trained network wins on Fashion-MNIST too, at the one size
# that we try. And gradient descent makes these small networks *more* sensitive to deformations, even where it
# lowers their error.

# %% tags=["parameters"]
profile = "laptop"  # smoke, laptop, edition or paper: sets what you leave as is
datasets = ["mnist", "fashion", "cifar10"]  # the image sets to use
sizes = [128, 512]  # training-set sizes n
seeds = 3  # independent draws of the data and the initial weights
n_test = 1500  # test images for each draw, or as many as there are
width = 12  # first-layer neurons for each patch; ten times that if fully connected
starts = 3  # initial weights for each draw, over which both sides are averaged
alphas = [1e-4, 0.01, 1.0, 100.0]  # output scales; the least is the main one
depths = [1, 2, 4]  # hidden layers at which sensitivities are measured
n_probe = 500  # test images on which they are measured
first_seed = 0  # the first of the seeds

# %% tags=["hide-input"]
from lazyfeat.publishing.page import (
    Chapter,
    Choice,
    Claim,
    Integer,
    Real,
    Seeds,
    plots,
    with_interval,
)

chapter = Chapter(
    "12_convolutions",
    globals(),
    datasets=Choice(("mnist", "fashion", "cifar10"), many=True),
    sizes=Integer(4, 20_000, many=True, smoke=[10], paper=[128, 512, 2048, 8192]),
    seeds=Seeds(smoke=1, edition=12, paper=20),
    n_test=Integer(10, 10_000, smoke=50, paper=5000),
    width=Integer(4, 256, smoke=8, paper=32),
    starts=Integer(2, 64, smoke=2, paper=8),
    alphas=Real(1e-8, 1000, many=True, smoke=[0.01, 100]),
    depths=Integer(1, 4, many=True, smoke=[2], paper=[1, 2, 3, 4]),
    n_probe=Integer(10, 10_000, smoke=20, paper=5000),
)
chapter.require_memory(
    (max(sizes) + max(n_test, n_probe))
    * ((starts + 4) * max(sizes) + 60 * width**2),
    "sizes",
    "n_test",
    "starts",
    "width",
)

# %% [markdown]
# ## Five networks, one optimiser
#
# The task is that of {doc}`the introduction <01_introduction>`: to tell the even classes from the odd ones.
# Here the images are first averaged down to 14 pixels a side. All the networks have ReLU neurons, normal
# initial weights and no biases.
#
# The first network is **shallow**. It is fully connected and has one hidden layer, like the network of the
# paper's Fig. 1, which the introduction repeats. The figures call it "full, one layer". The other four have
# three hidden layers. They go from a fully connected network to a convolutional one a step at a time, so that
# we can see which step matters.
#
# - **Fully connected**: each neuron reads the whole layer before it.
# - **Local**: each neuron reads only a small square patch of that layer, with weights of its own.
# - **Convolutional**: each neuron reads a patch, and the same weights are used at every position.
# - **Convolutional and pooled**: in addition, the first layer's outputs are averaged over blocks of four
#   neighbouring positions, which is called *pooling*.
#
# We train all five as in the introduction. The predictor is $\alpha\,(f - f_0)$, where $f$ is the network,
# $f_0$ is the network before training, and a small output scale $\alpha$ gives the feature regime. The
# *margin* of a training image is its label, $\pm1$, times the predictor's output. The *hinge loss* charges an
# image for the amount by which its margin falls short of 1, and we use a *soft* hinge, whose corner is
# rounded. Gradient descent runs until 99% of the margins reach 1.
#
# The function `fit_patch_network` does this, and to save time it adds *momentum*, which carries part of each
# step over into the next. It gives all the weights one step size. The popular optimiser Adam gives each
# weight a step size of its own, and would thereby change the kernel as well as the regime. We come back to
# Adam at the end.
#
# The code below names the five designs, and prepares the small images.

# %%
from collections.abc import Callable

import numpy as np
import pandas as pd

import lazyfeat as lf

NETWORKS = {  # wiring, pooling and hidden layers
    "shallow": ("full", False, 1),
    "full": ("full", False, 3),
    "local": ("local", False, 3),
    "conv": ("convolutional", False, 3),
    "conv-pooled": ("convolutional", True, 3),
}


def build(design: tuple, width: int, x: np.ndarray, rng: list) -> Callable:
    neurons = 10 * width if design[0] == "full" else width
    return lf.PatchNetwork(*design, neurons, colours=x.shape[1], rng=rng)


def small_task(images: lf.ImageSet, n: int, n_test: int, seed: int) -> tuple:
    task = lf.parity_task(images, n, n_test, [seed, n])
    return (
        lf.shrink_images(task.x),
        task.y,
        lf.shrink_images(task.x_test),
        task.y_test,
    )


data = chapter.images(datasets, sizes)
data

# %% [markdown]
# Each network needs a lazy rival of the same architecture. The {doc}`primer <00_primer>` showed that a lazy
# network is a kernel machine, whose kernel is fixed by the initial weights. For any architecture, that
# *tangent kernel* is
#
# $$
# K(x, z) = \nabla_w f_0(x)\cdot\nabla_w f_0(z),
# $$
#
# where $x$ and $z$ are two images and $\nabla_w$ is the gradient with respect to all the weights. The
# linearised twin is the *maximum-margin classifier* of this kernel, also called a support vector machine.
# Among the kernel machines that give every training image a margin of at least 1, it is the one of least norm
# in the kernel's sense.
#
# `lf.empirical_ntk` gives $K$ for any torch model. Our networks compute the same numbers layer by layer,
# which is faster. The function below takes the matrix of those numbers, and fits the twin.


# %%
def kernel_machine(gram: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Test outputs, from the kernel of the training and then the test rows."""
    from sklearn.svm import SVC

    gram, n = gram / gram.diagonal().mean(), len(y)
    machine = SVC(kernel="precomputed", C=1e6).fit(gram[:n], y)
    return machine.decision_function(gram[n:])


# %% [markdown]
# ## The trap of finite width
#
# A **start** is one random draw of a network's initial weights. The kernel of a very wide network is the same
# for every start. The kernel of a narrow one varies from start to start, and that noise costs the twin
# accuracy. So a comparison from one start can favour the trained network, for a reason that more neurons
# would remove.
#
# To take the noise out, we average $k$ starts on each side. On the lazy side we average the $k$ kernels, and
# fit one kernel machine. On the trained side we average the outputs of the $k$ networks. The variance of a
# mean of $k$ independent terms falls as $1/k$. If the test error $\epsilon$ grows in proportion to that
# variance, then
#
# $$
# \epsilon(k) = \epsilon_\infty + \frac{c}{k}.
# $$
#
# Here $c$ is the cost of the noise in a single start, and $\epsilon_\infty$ is the error that infinitely many
# starts would give. So we measure the error at each $k$ up to `starts`, fit a straight line against $1/k$,
# and read off its value at $1/k = 0$. We call that the **extrapolated** error. The **gap** in this chapter is
# the trained network's extrapolated error minus its twin's, in percentage points. A negative gap means that
# learning features helps.
#
# The straight line is an assumption, and the shallow network lets us test it. The limit of its kernel is
# known: it is the exact NTK, `lf.ntk`. The code below computes both extrapolated errors for each network, and
# the error of the exact NTK.


# %%
def error(outputs: np.ndarray, y_test: np.ndarray) -> float:
    return 100 * np.mean(np.sign(outputs) != y_test)


def against_starts(members: list, score: Callable) -> dict:
    """Errors of the mean of k members, for every k, and their limit."""
    errors, count = {}, len(members)
    for k in range(1, count + 1):
        firsts = range(count if k < count else 1)
        groups = [(members * 2)[first : first + k] for first in firsts]
        errors[k] = np.mean([score(sum(group) / k) for group in groups])
    limit = np.polyfit([1 / k for k in errors], list(errors.values()), 1)[1]
    return errors | {"limit": limit}


# %%
def both_sides(
    images: lf.ImageSet,
    n: int,
    n_test: int,
    seed: int,
    network: str,
    alpha: float,
    width: int,
    starts: int,
) -> dict:
    x, y, x_test, y_test = small_task(images, n, n_test, seed)
    points, grams, outputs = np.concatenate([x, x_test]), [], []
    for start in range(starts):
        initial = build(NETWORKS[network], width, x, [seed, n, 1 + start])
        grams.append(initial.tangent_kernel(points, n))
        outputs.append(lf.fit_patch_network(initial, x, y, alpha)(x_test))
    lazy = against_starts(
        grams, lambda gram: error(kernel_machine(gram, y), y_test)
    )
    trained = against_starts(outputs, lambda mean: error(mean, y_test))
    result = {f"ntk {k}": value for k, value in lazy.items()}
    result |= {f"feature {k}": value for k, value in trained.items()}
    if network == "shallow":
        rows = points.reshape(len(points), -1)
        result["exact"] = error(kernel_machine(lf.ntk(rows, rows[:n]), y), y_test)
    return result


runs = {name: {} for name in data.found}
for network in NETWORKS:
    options = {
        "network": network,
        "alpha": alphas[0],
        "width": width,
        "starts": starts,
    }
    for name, table in data.sweep(
        both_sides, seeds, sizes, n_test, **options
    ).items():
        table["gap"] = table["feature limit"] - table["ntk limit"]
        runs[name][network] = table

# %% tags=["remove-cell"]
# The exact kernel is not chaotic, so nbval can compare it on any processor.
for name, tables in runs.items():
    print(name, f"{tables['shallow'].exact.mean():.1f}")

# %% [markdown]
# ## The whole puzzle
#
# The figure shows the gap of all five networks, against the number of training images. Look for the curves
# that lie below zero. The table after it is for the largest size. Each of its cells gives the two errors in
# percent, the trained network's first, and then their gap.

# %% tags=["hide-input"]
TITLES = {
    "shallow": "full, one layer",
    "full": "full",
    "local": "local",
    "conv": "convolutional",
    "conv-pooled": "conv., pooled",
}
LOOKS = {
    "shallow": {"color": "#222222", "marker": "s", "mfc": "white", "ls": ":"},
    "full": {"color": "#222222", "marker": "s"},
    "local": {"color": "#2a9d6f", "marker": "^"},
    "conv": {"color": "#7b3294", "marker": "o"},
    "conv-pooled": {"color": "#7b3294", "marker": "o", "mfc": "white", "ls": ":"},
}


def legend_above(axes: object, room: float = 0.4) -> None:
    low, high = axes.get_ylim()
    axes.set_ylim(top=high + room * (high - low))
    axes.legend(loc="upper left", ncols=2, columnspacing=0.8)


panels = []
for name in datasets:
    axes = data.panel(
        name, "training images $n$", "trained − linearised (points)", scale="x"
    )
    panels.append(axes)
    if name in runs:
        axes.axhline(0, color=plots.COLOURS["faint"], lw=1)
        for network, table in runs[name].items():
            plots.band(
                axes, table, "n", "gap", label=TITLES[network], **LOOKS[network]
            )
        legend_above(axes)
shown = [1 + datasets.index(name) for name in runs] or [1]
chapter.figure(
    "architectures",
    panels,
    alt="Test error of the trained network minus that of its linearised twin, against the number of training images, for five architectures.",
    caption=f"**The trained network's test error minus its linearised twin's**, in percentage points. Below zero, learning features helps. Black networks are fully connected. In green ones a neuron reads one patch, and purple ones also share weights between patches. Each error is extrapolated from a mean over {starts} random initialisations to a mean over infinitely many.",
    main=sorted({shown[0], shown[-1]}),
)


# %% tags=["hide-input", "chaotic"]
def errors_of(table: pd.DataFrame) -> str:
    last = table[table.n == table.n.max()]
    pair = f"{last['feature limit'].mean():.1f}, {last['ntk limit'].mean():.1f}"
    return f"{pair}<br>gap {with_interval(lf.mean_estimate(last.gap), 2)}"


chapter.table(
    {"network": title}
    | {
        data.title(name): errors_of(tables[network])
        for name, tables in runs.items()
    }
    for network, title in TITLES.items()
)

# %% [markdown]
# We make four claims on each image set. The first is that the shallow network has a positive gap, as it has
# in the introduction. This checks that our smaller images and our optimiser have not changed the result. The
# next two are that convolutions reverse the result, so that the gap is negative, without pooling and with it.
# The last is weaker. It says only that the convolutional network has a lower gap than a fully connected
# network of the same depth.
#
# Each claim takes the mean over the training-set sizes, as in the introduction. The two sides share each draw
# of the data, and we take their difference draw by draw.


# %% tags=["chaotic"]
def over_sizes(table: pd.DataFrame, values: pd.Series) -> lf.Estimate:
    return lf.mean_estimate(values.groupby(table.seed).mean())


def mean_gap(name: str, network: str) -> lf.Estimate:
    return over_sizes(runs[name][network], runs[name][network].gap)


def shift(name: str) -> lf.Estimate:
    conv, full = runs[name]["conv"], runs[name]["full"]
    return over_sizes(conv, conv.gap - full.gap)


PAIRED = "In points, extrapolated, and paired by draw."
CONVOLUTIONS = {
    "conv": "the convolutional network",
    "conv-pooled": "the network that pools",
}
chapter.claims(
    Claim.own(
        "wiring-shallow-<name>",
        "On <name> the shallow network has more errors trained than linearised.",
    )
    .each(name=data, network=["shallow"])
    .above(0, mean_gap, PAIRED),
    Claim.own(
        "wiring-<network>-<name>",
        "On <name> <network> has fewer errors trained than linearised.",
    )
    .each(network=CONVOLUTIONS, name=data)
    .at_most(0, mean_gap, PAIRED),
    Claim.own(
        "wiring-shift-<name>",
        "On <name> the gap is lower with convolutions than fully connected.",
    )
    .each(name=data)
    .at_most(0, shift, PAIRED),
)

# %% [markdown] tags=["edition"]
# The shallow network loses to its twin on all three sets, as in the introduction. Local connections alone do
# not reverse that on any set. Shared weights do reverse it on CIFAR-10, with or without pooling, and the
# trained network's lead is greater at the larger size.
#
# On MNIST and Fashion-MNIST the convolutional network loses to its twin, on average over the sizes. But its
# gap shrinks as the number $n$ of training images grows on Fashion-MNIST, and so does the gap of the pooled
# network on MNIST. So larger training sets may yet reverse the result there.

# %% [markdown]
# ### A fairer rival
#
# A network can beat its twin because the network is good, or because the twin is poor. To tell which, we
# compare both with a third predictor, whose kernel has no noise from a finite width. It is the exact NTK of
# the shallow, fully connected network. The table gives the three errors at the largest size, where "trained"
# and "its twin" belong to the convolutional network. We added this comparison after seeing the runs above.

# %% tags=["chaotic"]
largest = {}
for name, tables in runs.items():
    table = tables["conv"].assign(exact=tables["shallow"].exact)
    largest[name] = table[table.n == table.n.max()]
chapter.claims(
    Claim.own(
        "dense-rival-<name>",
        "On <name>, at the largest size, the trained convolutional network beats "
        "the exact fully connected NTK.",
    )
    .each(name=data)
    .at_most(
        0,
        lambda name: lf.mean_estimate(
            largest[name]["feature limit"] - largest[name].exact
        ),
        PAIRED,
    )
)

# %% tags=["hide-input", "chaotic"]
columns = {
    "feature limit": "trained",
    "ntk limit": "its twin",
    "exact": "exact NTK",
}
chapter.table(
    {"errors (%)": data.title(name)}
    | {title: f"{table[column].mean():.1f}" for column, title in columns.items()}
    for name, table in largest.items()
)

# %% [markdown] tags=["edition"]
# On CIFAR-10 the twin is a weak rival, since it is well behind the exact fully connected NTK. The trained
# network still beats that NTK. But it does so by {measured}`dense-rival-cifar10` percentage points, far less
# than it beats its twin by. On the other two sets the fully connected NTK beats the trained convolutional
# network.

# %% [markdown]
# ### How much the width matters
#
# Was the extrapolation needed, and can we trust it? The figure shows the errors from which it is made, and
# the fitted lines. The steeper a line is, the more that side suffers from the noise of a single start.
#
# Two claims follow it on each set. The first is that a single start flatters the trained network, which means
# that it gives a lower gap than the extrapolation does. The second is our check of the method. The
# extrapolated error of the shallow network's twin should be within half a point of the exact NTK's error.

# %% tags=["hide-input"]
panels = []
for name in datasets:
    axes = data.panel(name, "1 / starts", "test error (%)")
    panels.append(axes)
    for regime, side in {"feature": "trained", "ntk": "linearised"}.items():
        if name not in runs:
            break
        table = runs[name]["conv"]
        last = table[table.n == table.n.max()]
        columns = {f"{regime} {k}": 1 / k for k in range(1, starts + 1)}
        curve = last[list(columns)].rename(columns=columns).melt()
        look = plots.style(regime, label=side, ls="")
        means = plots.band(axes, curve, "variable", "value", **look)
        fit = np.polyval(np.polyfit(means.index, means, 1), [0, 1])
        axes.plot(
            [0, 1], fit, "--", lw=1, color=look["color"], label=f"_fit, {side}"
        )
    if name in runs:
        legend_above(axes, 0.15)
chapter.figure(
    "starts",
    panels,
    alt="Test error against the inverse of the number of starts that are averaged, trained and linearised, with straight fits.",
    caption="**The extrapolation**, for the convolutional network at the largest size. A single start is at the right edge, and the limit at the left.",
)


# %% tags=["chaotic"]
def flattery(name: str) -> lf.Estimate:
    table = runs[name]["conv"]
    return over_sizes(table, table.gap - (table["feature 1"] - table["ntk 1"]))


def miss(name: str) -> lf.Estimate:
    table = runs[name]["shallow"]
    return over_sizes(table, table["ntk limit"] - table.exact)


chapter.claims(
    Claim.own(
        "starts-trap-<name>",
        "On <name> a single start flatters the trained convolutional network.",
    )
    .each(name=data)
    .above(0, flattery, "The extrapolated gap less that of one start, in points."),
    Claim.check(
        "starts-limit-<name>",
        "On <name> the extrapolation finds the shallow network's exact NTK error.",
    )
    .each(name=data)
    .equals(
        0, miss, 0.5, "Half a point is about the gap of Fig. 1 on Fashion-MNIST."
    ),
)

# %% [markdown] tags=["edition"]
# On MNIST and Fashion-MNIST, on average over the sizes, the twin gains more from averaging than the trained
# network does. So a single start overstates the benefit of training. On MNIST, for example, one convolutional
# network is about level with its twin, but after extrapolation it is behind. On these two sets the
# extrapolation passes its check.
#
# On CIFAR-10, the one set on which training wins, the check is undecided. There the extrapolation
# overestimates the error of the shallow network's kernel by about {measured}`starts-limit-cifar10` points,
# with a wide interval. The convolutional kernel is noisier, so its error may be overestimated by more. The
# trained network's lead over it would then be overestimated too. The comparison with the exact NTK above is
# free of this doubt on the kernel's side, though the trained network's error is still extrapolated.

# %% [markdown]
# ## From lazy to feature with one knob
#
# So far the two sides have been fitted by different algorithms: the twin as a support vector machine, and the
# network by gradient descent. The gap could come from that difference, and not from learning features. To
# find out, we train the convolutional network several times with the same start, loss and optimiser, and
# change only the output scale $\alpha$. At a large $\alpha$ the weights hardly move, so the error should be
# that of the kernel of this one start.
#
# For each $\alpha$ the code records the test error, and how far the weights moved. It also records the
# sensitivity to deformations, for the next section.


# %%
def deform(x: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return lf.deform(
        x, rng, lf.calibrated_temperature(x.shape[-1], displacement=0.5)
    )


def by_scale(
    images: lf.ImageSet,
    n: int,
    n_test: int,
    seed: int,
    alphas: list,
    width: int,
    n_probe: int,
) -> dict:
    x, y, x_test, y_test = small_task(images, n, n_test, seed)
    initial = build(NETWORKS["conv"], width, x, [seed, n, 1])
    gram = initial.tangent_kernel(np.concatenate([x, x_test]), n)
    result = {"ntk": error(kernel_machine(gram, y), y_test)}
    for alpha in alphas:
        trained = lf.fit_patch_network(initial, x, y, alpha)
        result[f"error {alpha}"] = error(trained(x_test), y_test)
        result[f"moved {alpha}"] = trained.movement
        probe = x_test[:n_probe]
        result[f"R {alpha}"] = lf.relative_sensitivity(trained, probe, deform, seed)
    return result


scales = {}
for name in data.found:
    largest = data.within(name, sizes)[-1:]
    scales |= data.only(name).sweep(
        by_scale,
        seeds,
        largest,
        n_test,
        alphas=alphas,
        width=width,
        n_probe=n_probe,
    )


# %% tags=["hide-input"]
def along_alpha(table: pd.DataFrame, quantity: str) -> pd.DataFrame:
    columns = {f"{quantity} {alpha}": alpha for alpha in alphas}
    return table[list(columns)].rename(columns=columns).melt()


panels, ends = [], [alphas[0], alphas[-1]]
moved = plots.panel(
    r"output scale $\alpha$", "relative change", "The weights", "xy"
)
for name, colour in zip(datasets, plots.shades(len(datasets)), strict=True):
    axes = data.panel(name, r"output scale $\alpha$", "test error (%)", scale="x")
    panels.append(axes)
    if name not in scales:
        continue
    table, wide = scales[name], runs[name]["conv"]
    look = plots.style("feature", label="descent")
    plots.band(axes, along_alpha(table, "error"), "variable", "value", **look)
    limit = wide[wide.n == wide.n.max()]["ntk limit"].mean()
    axes.plot(
        ends, [table.ntk.mean()] * 2, color=plots.COLOURS["ntk"], label="own kernel"
    )
    axes.plot(
        ends,
        [limit] * 2,
        ":",
        color=plots.COLOURS["ntk"],
        label="kernel, extrapolated",
    )
    legend_above(axes, 0.3)
    look = {"color": colour, "label": data.title(name)}
    plots.band(moved, along_alpha(table, "moved"), "variable", "value", **look)
    moved.legend(loc="lower left")
chapter.figure(
    "output-scale",
    panels + [moved] * bool(scales),
    alt="Test error of one convolutional network, and how far its weights move, against the output scale.",
    caption="**One convolutional network from feature (left) to lazy (right)**, from a single start, at the largest size. The solid orange line is the error of that start's own kernel, and the dotted one is the twin's extrapolated error. The last panel is the distance that the weights travel, divided by their initial norm.",
)


# %% tags=["chaotic"]
def change(name: str) -> lf.Estimate:
    errors = scales[name][[f"error {alpha}" for alpha in alphas]].to_numpy()
    return lf.mean_estimate(errors[:, 0] - errors[:, -1])


chapter.claims(
    Claim.own(
        "scale-helps-<name>",
        "On <name> one convolutional network has fewer errors at the smallest α "
        "than at the largest.",
    )
    .each(name=data)
    .at_most(0, change, "In points, paired by draw and start.")
)

# %% [markdown] tags=["edition"]
# At the lazy end, on the right, gradient descent has a slightly higher mean error than the kernel of its own
# start, most of all on MNIST. So the algorithm may add a little to the trained network's losses, but it does
# not explain its win on CIFAR-10.
#
# Moving to the left, the error falls on every set once the weights begin to move. On MNIST it then rises
# again, and perhaps on Fashion-MNIST too, so our smallest $\alpha$ is not the best one there. In the last
# panel, the line of MNIST is hidden under that of Fashion-MNIST.
#
# But now compare the dotted line, which is the kernel with its noise taken out. On MNIST and Fashion-MNIST,
# taking out the noise gains more than training a single network does. Only on CIFAR-10 does training gain
# more.

# %% [markdown]
# ## Does training make it smoother?
#
# The paper's conclusion notes that the best architectures are sensitive to deformations at the start, and
# become stable to them as they learn features. Do our networks do the same? The paper speaks of deep modern
# networks. So what we find on small ones can help to mark where that behaviour sets in, but cannot refute it.
#
# The measure is the relative sensitivity $R_f$ of Eq. 5.1. It is the mean squared change of the output under
# a small deformation, divided by that under noise of the same norm. A lower $R_f$ means a predictor that is
# smoother along deformations. We measure it for three functions: the convolutional network at its start, its
# linearised twin, and the trained network. The deformations move the pixels of our small images by half a
# pixel, which is one pixel of the original image.
#
# A perturbation also changes the length of the input vector. For fully connected networks it
# {doc}`mattered <05_images>` whether the perturbed input was *rescaled* to the usual length, so we measure
# with and without rescaling. The code repeats this at each depth and size. The figure and the table show the
# values without rescaling.


# %%
def sensitivity(f: Callable, x: np.ndarray, seed: int, rescale: bool) -> float:
    def seen(z: np.ndarray) -> np.ndarray:
        return f(lf.normalise(z).reshape(z.shape) if rescale else z)

    return lf.relative_sensitivity(seen, x, deform, seed)


# %%
def smoothness(
    images: lf.ImageSet,
    n: int,
    n_test: int,
    seed: int,
    depth: int,
    alpha: float,
    width: int,
) -> dict:
    x, y, x_test, y_test = small_task(images, n, n_test, seed)
    initial = build(("convolutional", False, depth), width, x, [seed, n, 1])

    def linearised(z: np.ndarray) -> np.ndarray:
        return kernel_machine(initial.tangent_kernel(np.concatenate([x, z]), n), y)

    trained, result = lf.fit_patch_network(initial, x, y, alpha), {"depth": depth}
    functions = {"start": initial.predict, "ntk": linearised, "feature": trained}
    for label, f in functions.items():
        result[label] = sensitivity(f, x_test, seed, rescale=False)
        result[f"{label} rescaled"] = sensitivity(f, x_test, seed, rescale=True)
    result["feature error"] = error(trained(x_test), y_test)
    result["ntk error"] = error(linearised(x_test), y_test)
    return result


by_depth = [
    data.sweep(
        smoothness, seeds, sizes, n_probe, depth=k, alpha=alphas[0], width=width
    )
    for k in depths
]
probes = {
    name: pd.concat([tables[name] for tables in by_depth], ignore_index=True)
    for name in data.found
}

# %% tags=["hide-input"]
panels = []
for name in datasets:
    axes = data.panel(name, "hidden layers", "$R_f$")
    panels.append(axes)
    if name not in probes:
        continue
    last = probes[name][probes[name].n == probes[name].n.max()]
    plots.band(
        axes, last, "depth", "start", color="#666666", marker="^", label="start"
    )
    for regime, side in {"ntk": "linearised", "feature": "trained"}.items():
        plots.band(axes, last, "depth", regime, **plots.style(regime, label=side))
    axes.set_xticks(depths)
    legend_above(axes, 0.25)
chapter.figure(
    "smoothness",
    panels,
    alt="Relative sensitivity to deformations against depth, for a convolutional network at its start, linearised and trained.",
    caption="**Sensitivity to deformations**, from a single start, at the largest size. Lower is smoother. The table divides the trained network's $R_f$ by that of each of the other two functions. Its last column is the trained network's error minus its twin's, in percentage points.",
)

# %% tags=["hide-input", "chaotic"]
chapter.table(
    {
        "data, $n$, depth": f"{data.title(name)}, {n}, {depth}",
        "over start": with_interval(
            lf.ratio_estimate(group.feature, group.start), 2
        ),
        "over linearised": with_interval(
            lf.ratio_estimate(group.feature, group.ntk), 2
        ),
        "error gap": with_interval(
            lf.mean_estimate(group["feature error"] - group["ntk error"]), 2
        ),
    }
    for name, table in probes.items()
    for (n, depth), group in table.groupby(["n", "depth"])
)

# %% [markdown]
# The claims ask whether training smooths the network anywhere. Each takes the trained network's $R_f$ over
# that of a rival, so a ratio below 1 would mean yes. It uses the depth and size at which the ratio is least,
# with an interval that allows for this choice.
#
# The last claim on each set uses the output scales of the previous section, in case a milder dose of feature
# learning does what the strongest does not. It asks whether any $\alpha$ gives a lower $R_f$ than the
# largest, laziest one.

# %% tags=["chaotic"]
BASELINES = {"start": "at its start", "twin": "its linearised twin"}
BASELINES["rescaled"] = "at its start, on rescaled inputs"
COLUMNS = {"start": ("feature", "start"), "twin": ("feature", "ntk")}
COLUMNS["rescaled"] = "feature rescaled", "start rescaled"


def least_ratio(name: str, rival: str) -> lf.Estimate:
    (top, bottom), cells = COLUMNS[rival], probes[name].groupby(["n", "depth"])
    return lf.least_estimate(np.log(x[top] / x[bottom]) for _, x in cells).exp()


def least_over_scales(name: str) -> lf.Estimate | None:
    logs = np.log(scales[name][[f"R {alpha}" for alpha in alphas]].to_numpy().T)
    return lf.least_estimate(logs[:-1] - logs[-1]).exp() if alphas[1:] else None


chapter.claims(
    Claim.own(
        "smoother-<rival>-<name>",
        "On <name>, at some depth and size, the trained network is less sensitive "
        "than <rival>.",
    )
    .each(name=data, rival=BASELINES)
    .at_most(1, least_ratio, "The smallest ratio of $R_f$."),
    Claim.own(
        "smoother-scale-<name>",
        "On <name>, some α gives a less sensitive network than the largest.",
    )
    .each(name=data)
    .at_most(1, least_over_scales, "The smallest ratio, over two scales or more."),
)

# %% [markdown] tags=["edition"]
# On average over the draws, the trained network is the most sensitive of the three functions at every depth
# and size. That is so even where it is more accurate than its twin. The intervals confirm it, with one
# exception: on Fashion-MNIST, one interval for the ratio to the twin reaches down to 1. So whatever training
# gains here, $R_f$ does not show it.
#
# The trained network's excess of sensitivity is mostly smaller at the larger size. That leaves room for the
# paper's expectation to hold with far more images than these.

# %% [markdown]
# ## Does the optimiser decide the sign?
#
# So far every network has been trained by gradient descent on the hinge loss, with one step size for all its
# weights. A practitioner would use Adam, and might use the squared error. Would the gap keep its sign?
#
# We train the convolutional network in that way, on Fashion-MNIST at the smallest size. As is usual in
# practice, Adam works on small batches of images, and trains $f$ itself, with no scale $\alpha$. Its twin
# must have the same loss, so it is now the kernel machine that fits the labels exactly, as in Eq. 0.5. The
# table sets the gaps beside those of gradient descent, for one start and for the mean of all the starts. None
# of these is extrapolated.


# %% tags=["control"]
def with_adam(
    images: lf.ImageSet, n: int, n_test: int, seed: int, width: int, starts: int
) -> dict:
    x, y, x_test, y_test = small_task(images, n, n_test, seed)
    models = [
        build(NETWORKS["conv"], width, x, [seed, n, 1 + k]) for k in range(starts)
    ]
    options = {"steps": 2 * n, "learning_rate": 0.1}
    outputs = [lf.fit_module(m, x, y, seed, **options)(x_test) for m in models]
    result = {}
    for label, k in {"one": 1, "all": starts}.items():
        result[f"feature {label}"] = error(sum(outputs[:k]), y_test)
        result[f"ntk {label}"] = error(
            lf.fit_linearised(models[:k], x, y)(x_test), y_test
        )
    return result


fashion = chapter.images(["fashion"], sizes[:1])
options = {"width": width, "starts": starts}
adam = fashion.sweep(with_adam, seeds, sizes[:1], n_probe, **options)["fashion"]

# %% tags=["hide-input", "chaotic"]
gaps = {"Adam, one start": adam["feature one"] - adam["ntk one"]}
gaps["Adam, mean of the starts"] = adam["feature all"] - adam["ntk all"]
if "fashion" in runs:
    table = runs["fashion"]["conv"].query("n == n.min()")
    gaps["descent, one start"] = table["feature 1"] - table["ntk 1"]
    gaps["descent, mean of the starts"] = (
        table[f"feature {starts}"] - table[f"ntk {starts}"]
    )
chapter.table(
    {
        "training": label,
        "trained − linearised (points)": with_interval(lf.mean_estimate(gap), 2),
    }
    for label, gap in gaps.items()
)

# %% tags=["chaotic"]
chapter.claims(
    Claim.own(
        "wiring-conv-adam",
        "On Fashion-MNIST, with Adam on the squared error, the convolutional "
        "network has fewer errors trained than linearised.",
    ).at_most(
        0,
        lf.mean_estimate(adam["feature all"] - adam["ntk all"]),
        "In points, for the mean of the starts. Made a claim after we had seen it.",
    )
)

# %% [markdown] tags=["edition"]
# **The sign reverses.** On the same set, at the same size and with as many starts, the network loses to its
# twin under gradient descent, and beats its twin under Adam. So our result that convolutions do not reverse
# the gap on Fashion-MNIST depends on how the network is trained.
#
# Why might that be? Adam enlarges the steps of the weights whose gradients are small, so it evens out its
# steps. The {doc}`next chapter <13_collapse>` evens out the steps in another way, and shows that this is
# enough to reverse the gap of a fully connected network. This may be the same effect, but we have not
# measured it here.

# %% [markdown]
# ## What this cannot show
#
# - These networks are small and shallow, and by default they see few images, of low resolution. They have no
#   biases, normalisation layers or skip connections, and none is tuned.
# - One $\alpha$ serves all the networks, and it does not move their weights equally far. We chose a tiny
#   $\alpha$ to stand for the feature regime of the introduction, and it need not be the best for any of them.
# - Adam is tried on one set and at one size, and we changed the loss, the batches and the scale $\alpha$
#   along with the optimiser.
# - Averaging starts is not the same as widening the network. A mean of narrow trained networks is not a wide
#   trained network. With several layers, a mean of narrow kernels is not quite the wide kernel either. The
#   extrapolation removes the variance between starts, and leaves any bias that all narrow networks share.
# - The straight line in $1/k$ is checked only for the shallow network's kernel, which is the least noisy.
# - The experiment on $\alpha$ and the sensitivities come from single starts.
#
# ## Problems
#
# **1.** Suppose that you had trained each network from a single start, as most studies do. Compute the gap
# that the convolutional network would then have, on average over the sizes. On which sets, if any, would you
# have missed that it loses to its twin?

# %% tags=["hide-cell", "chaotic"]
chapter.table(
    {
        "data": data.title(name),
        "trained − linearised, one start": with_interval(
            over_sizes(
                tables["conv"],
                tables["conv"]["feature 1"] - tables["conv"]["ntk 1"],
            ),
            2,
        ),
    }
    for name, tables in runs.items()
)

# %% [markdown]
# **2.** With only two starts, show that the extrapolated error is $2\epsilon(2) - \epsilon(1)$. Now suppose
# that the true curve is not straight, but has a further term $b/k^2$. By how much does the extrapolation miss
# $\epsilon_\infty$? Which way must the curve bend, when drawn against $1/k$, for the error to be
# overestimated? Does an overestimate on the twin's side alone favour the trained network or the twin?

# %% tags=["remove-cell"]
chapter.verdicts()
