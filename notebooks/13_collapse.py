# %% [markdown]
# # Collapse, its cure and its price
#
# On images, a fully connected network that learns features makes more errors than its own kernel machine, the
# NTK. On the *spiked model*, a task on which only a few directions of the input matter, it makes far fewer.
# Could one mechanism be behind both? When such a network trains, its neurons turn towards the same few
# directions: they **collapse**. This chapter, which is the book's own, adds a *dial* to the training that
# switches the collapse off.

# %% [markdown] tags=["edition"]
# **One dial turns both results round.** With the collapse switched off, the network goes from behind the NTK
# to ahead of it, on all three image sets and at every size that we ran. On the spiked model it loses its
# lead. But our network has one hidden layer, tiny first weights and two classes. And the cure has limits. A
# well-tuned kernel is about as good, and on a smooth task in few dimensions most of the network's
# disadvantage remains.

# %% tags=["parameters"]
profile = "laptop"  # smoke, laptop, edition or paper: sets what you leave as is
datasets = ["mnist", "fashion", "cifar10"]  # the image sets to use
sizes = [128, 512]  # training images n for the dial
size = 512  # n for five settings of the dial; one of the sizes
seeds = 2  # independent draws; twice as many at a quarter of the largest size
large_datasets = ["mnist", "fashion"]  # the sets that also get the large size
large_size = 1024  # one more n for the dial, above the sizes
large_seeds = 2  # independent draws at the large size
n_test = 2000  # test images for each draw, the validation images among them
width = 100  # hidden neurons H
toy_size = 512  # n on the spiked model; the sphere gets a quarter of it
first_seed = 0  # the first of the seeds

# %% tags=["hide-input"]
from lazyfeat.publishing import page
from lazyfeat.publishing.page import Claim, Integer, Seeds, image_plots, plots

IMAGE_SETS = ("mnist", "fashion", "cifar10")
chapter = page.Chapter(
    "13_collapse",
    globals(),
    datasets=page.Choice(IMAGE_SETS, many=True),
    sizes=Integer(
        12,
        25_000,
        many=True,
        smoke=[16],
        edition=[128, 512, 2500],
        paper=[128, 512, 2500],
    ),
    size=Integer(12, 4000, smoke=16),
    seeds=Seeds(smoke=1, edition=8, paper=20),
    large_datasets=page.Choice(IMAGE_SETS, many=True, paper=list(IMAGE_SETS)),
    large_size=Integer(12, 50_000, smoke=24, edition=10_000, paper=10_000),
    large_seeds=Seeds(smoke=1, edition=4, paper=20),
    n_test=Integer(30, 10_000, smoke=90, edition=7500, paper=7500),
    width=Integer(50, 5000),
    toy_size=Integer(48, 20_000, smoke=48, edition=1024, paper=4096),
)
chapter.require(size in sizes, f"size = {size} must be one of sizes = {sizes}")
chapter.require(
    large_size > max(sizes),
    f"large_size = {large_size} must exceed all of sizes = {sizes}",
)
chapter.require_memory(
    page.training_floats(large_size, width, 1), "large_size", "width"
)

# %% [markdown]
# ## Counting directions
#
# A neuron has one incoming weight for each pixel, so we can draw it as an image. We draw twelve neurons of
# one network, at several settings $p$ of the dial. Compare how much they resemble each other at $p = 0$ and
# at $p = 1$.
#
# :::{slider} neurons
# **The twelve heaviest neurons of a network trained on Fashion-MNIST**, each drawn as the image that it
# responds to. Red and blue are weights of opposite sign. The collapse is on at $p = 0$, and off at $p = 1$.
# :::
#
# We need a number that says how many directions a layer uses. The network has one hidden layer of $H$
# neurons, as in {doc}`chapter 1 <01_introduction>`. Describe neuron $j$ by the unit vector $\theta_j$ along
# its incoming weights, and by a **mass** $m_j$. The mass is the length of its incoming weights times the
# absolute value of its outgoing weight, so a heavy neuron has a large effect on the output. Now form the
# matrix
#
# $$
# C = \sum_{j=1}^H m_j\,\theta_j\theta_j^\top. \tag{13.1}
# $$
#
# For a unit vector $v$ we have $v^\top C v = \sum_j m_j\,(\theta_j\cdot v)^2$. This is large if heavy neurons
# point along $v$ or against it, and it is zero if the network ignores $v$. So $C$ says how much the network
# listens to each direction of the input.
#
# The ordinary rank of $C$ would count a faint direction as fully as a strong one. The **effective rank**
# weighs the directions by the eigenvalues $\lambda_k$ of $C$:
#
# $$
# r = \frac{(\sum_k \lambda_k)^2}{\sum_k \lambda_k^2}. \tag{13.2}
# $$
#
# Suppose that the mass is spread evenly over $q$ orthogonal directions. Then $q$ eigenvalues have one value
# $\lambda$ and the rest are zero, so $r = (q\lambda)^2/(q\lambda^2) = q$, however many neurons share those
# directions. From here on, "rank" means this effective rank, and a layer has collapsed when its rank is
# small.
#
# Collapse is not the *sparsity* that {cite:t}`petrini2022` study. A sparse network has few distinct neurons.
# But thousands of distinct neurons that all lie in one plane have a rank of at most 2.
#
# ## The dial
#
# Why would training collapse a layer? Arrange the hidden weights as a matrix, with a row for each neuron.
# Each step of gradient descent adds a matrix $G$ to it. By Eq. 0.2, every row of $G$ is a sum of the training
# inputs, weighted by how badly the network does on each. All the neurons are trying to mend the same errors,
# so the rows are much alike, apart from their sign and size.
#
# The singular value decomposition $G = USV^\top$ makes this precise. The columns of $V$ are orthogonal
# directions of the input, and the columns of $U$ say which neurons move along each. The diagonal matrix $S$
# holds the *singular values*, which say how far they move. When the rows of $G$ are alike, a few singular
# values dominate. In the feature regime the weights end far from their small start, so the trained layer is
# little more than the sum of such steps.
#
# That suggests an intervention. We keep the directions of each step, and even out its singular values, by
# raising them to a power between 0 and 1:
#
# $$
# \vphantom{\Big|} G = U S V^\top \quad\longrightarrow\quad c\,U S^{1-p} V^\top. \tag{13.3}
# $$
#
# The number $c$ is chosen so that the step keeps its norm. The number $p$ is our **dial**, and the code calls
# it `flatten`.
#
# - At $p = 0$ the step is unchanged. That is ordinary training, as in {cite:t}`petrini2022`, and we call the
#   network **plain**.
# - At $p = 1$ the singular values become equal, so weak directions are learnt as fast as strong ones. We call
#   that network **flat**.
#
# There is one exception. The tiniest singular values may be mere rounding errors, which we must not magnify.
# So those below a hundredth of the largest are all multiplied by the same factor as that hundredth is. Only
# the steps of the hidden layer are flattened. The architecture, the initial weights, the loss and the rule
# for stopping stay as they were.
#
# At $p = 1$ the step is that of the Muon optimiser {cite:p}`jordan2024`, without its momentum.
# {doc}`Chapter 15 <15_ordinary_networks>` tries Muon itself, and relates the collapse to earlier work.
#
# ## What collapse predicts
#
# In this chapter the **gap** of a network is its test error minus the NTK's on the same data, in percentage
# points. A network with a negative gap beats the NTK. We wrote these predictions after small trial runs on
# other random seeds, and before the runs that this page reports.
#
# 1. On images, the flat network beats the plain one and the NTK, at every size of training set.
# 2. Its sensitivity to deformations falls with its error, if that is how collapse does harm.
# 3. On the spiked model, the dial takes the network's lead away.
# 4. On the sphere, where the network already uses every direction, the dial closes less than half of the gap.
# 5. With $p$ chosen on held-out data, the error is within half a point of the better of the plain network and
#    the NTK.
#
# ## Turning the dial on images
#
# The task is that of the introduction: to tell the even classes from the odd ones, given $n$ training images.
# Later we will choose the dial's setting, and it would be unfair to do so on the images that measure the test
# error. So we set aside $n/4$ of the test images, or a third of them if that is fewer, for **validation**. No
# learner trains on these, and no test error counts them. The function below returns the error on each part.

# %%
import warnings
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

import lazyfeat as lf

# A narrow network can stall just short of its stop. We keep every such run.
warnings.filterwarnings("ignore", "training stalled with 9[5-9]")


def errors(outputs: np.ndarray, y_test: np.ndarray, n: int) -> dict:
    """Errors in percent, on the validation points and on the other test points."""
    wrong = 100 * (np.sign(outputs) != y_test)
    held = min(n // 4, len(y_test) // 3)
    return {"validation": wrong[:held].mean(), "test": wrong[held:].mean()}


# %% [markdown]
# One *draw* is a random choice of the images and of the initial weights. On one draw, `network_run` trains a
# network and records its errors and its rank. `kernel_run` fits the NTK to the same images. Both also record
# the sensitivity to deformations, $R_f$, for a later section.


# %%
def roughness(f: Callable, images: lf.ImageSet, n_test: int, seed: int) -> dict:
    probe = lf.parity_task(images, 2, min(n_test, 1000), [seed, 0])
    return {
        "R": lf.sensitivity_on_task(f, probe, lf.deform, seed),
        "R rescaled": lf.sensitivity_on_task(
            f, probe, lf.deform, seed, rescale=True
        ),
    }


def network_run(
    images: lf.ImageSet, n: int, n_test: int, seed: int, flatten: float, width: int
) -> dict:
    task = lf.parity_task(images, n, n_test, [seed, n])
    f = lf.fit_feature_classifier(
        task.x, task.y, [seed, n, 1], width, flatten=flatten
    )
    result = errors(f(task.x_test), task.y_test, n) | {"rank": f.effective_rank}
    return result | roughness(f, images, n_test, seed)


def kernel_run(images: lf.ImageSet, n: int, n_test: int, seed: int) -> dict:
    task = lf.parity_task(images, n, n_test, [seed, n])
    f = lf.fit_lazy_classifier(task.x, task.y)
    result = {"ntk": errors(f(task.x_test), task.y_test, n)["test"]}
    measures = roughness(f, images, n_test, seed)
    return result | {f"ntk {name}": value for name, value in measures.items()}


data = chapter.images(datasets, sizes)
data

# %% [markdown]
# At every size we train with $p = 0$, $0.5$ and $1$. At the main size, which is the parameter `size`, we add
# $p = 0.25$ and $0.75$. The sets in `large_datasets` also get one larger size.

# %%
SETTINGS = [0, 0.5, 1]
draws = page.Draws(seeds, max(sizes), boost=2)
large_data = chapter.images(large_datasets, [large_size])


def at_all_sizes(run: Callable, **fixed: float) -> dict:
    tables = data.sweep(run, draws, sizes, n_test, **fixed)
    for name in tables:
        more = large_data.only(name).sweep(
            run, large_seeds, [large_size], n_test, **fixed
        )
        tables[name] = pd.concat([tables[name], *more.values()])
    return tables


kernels = at_all_sizes(kernel_run)
networks = {p: at_all_sizes(network_run, flatten=p, width=width) for p in SETTINGS}
for p in (0.25, 0.75):
    networks[p] = data.sweep(
        network_run, draws, [size], n_test, flatten=p, width=width
    )
dial = {}
for name in kernels:
    table = pd.concat(networks[p][name].assign(flatten=p) for p in sorted(networks))
    dial[name] = table.merge(kernels[name]).eval("gap = test - ntk")

# %% [markdown]
# For each set and size, the table gives the NTK's error. It then gives the gap of the plain and of the flat
# network, each with its 95% interval and its rank.


# %% tags=["hide-input", "chaotic"]
def row_of(label: str, n: int, table: pd.DataFrame) -> dict:
    row = {"task": f"{label}, {n:,}<br>NTK: {table.ntk.mean():.1f}%"}
    for p, network in ((0, "plain"), (1, "flat")):
        at_p = table[table.flatten == p]
        gap = page.with_interval(lf.mean_estimate(at_p.gap), 2)
        row[network] = f"{gap}<br>rank {page.number(at_p['rank'].mean(), 2)}"
    return row


chapter.table(
    row_of(data.title(name), n, at_n)
    for name, table in dial.items()
    for n, at_n in table.groupby("n")
)

# %% tags=["remove-cell"]
# The kernel is not chaotic, so nbval can compare it on any processor.
image_plots.print_means(kernels, "ntk")

# %% [markdown]
# We claim that the flat network beats the plain one, and the NTK, at every size. Such a claim is only as
# strong as its worst case. So each test takes the size at which the flat network's lead is smallest, and asks
# whether that lead is above zero.


# %% tags=["chaotic"]
def by_setting(table: pd.DataFrame, column: str) -> pd.DataFrame:
    """A row for each size and draw, and a column for each setting of the dial."""
    return table.pivot(index=["n", "seed"], columns="flatten", values=column)


def by_size(values: pd.Series) -> list:
    return [at_n for _, at_n in values.groupby("n")]


def least(leads: pd.Series) -> lf.Estimate:
    return lf.least_estimate(by_size(leads))


gaps = {name: by_setting(table, "gap") for name, table in dial.items()}
LEAST = "The smallest lead, in points, paired by draw."
chapter.claims(
    Claim.own(
        "dial-plain-<name>",
        "On <name> the flat network beats the plain one at every size.",
    )
    .each(name=data)
    .above(0, lambda name: least(gaps[name][0] - gaps[name][1]), LEAST),
    Claim.own(
        "dial-ntk-<name>", "On <name> the flat network beats the NTK at every size."
    )
    .each(name=data)
    .above(0, lambda name: least(-gaps[name][1]), LEAST),
)

# %% [markdown] tags=["edition"]
# The prediction holds at every size on all three sets. The plain network's effective rank is a small fraction
# of its 100 neurons, and it loses to the NTK. The flat network's rank is several times higher, and it beats
# the NTK.
#
# On MNIST both networks come closer to the NTK as the training set grows beyond 512 images, and the plain
# network's rank rises. We took two of the sets to 10,000 images, the largest size of {cite:t}`petrini2022`.
# On both, the plain network is still behind the NTK there.

# %% [markdown]
# ### Does roughness follow the error?
#
# {cite:t}`petrini2022` blame the gap on roughness along deformations of the image. Their measure is the
# relative sensitivity $R_f$ of Eq. 5.1: the response to a small deformation, divided by the response to noise
# of the same size. If $R_f$ measures what goes wrong, it should fall as the dial lowers the error.
# {doc}`Chapter 5 <05_images>` found that it matters whether a perturbed input is *rescaled* to its usual
# length, so we measure both ways. Unlike that chapter's rescaled reading, both deform the image after its
# mean has been subtracted.

# %% tags=["hide-input"]
READINGS = {"R": "not rescaled", "R rescaled": "rescaled"}
panels = []
for name in datasets:
    axes = data.panel(name, "flatten $p$", "$R_f$ over the NTK's", scale="y")
    panels.append(axes)
    if name not in dial:
        continue
    axes.axhline(1, color=plots.COLOURS["ntk"], lw=1, label="_NTK")
    table = dial[name].query("n == @size")
    for (reading, label), line in zip(READINGS.items(), ("-", ":"), strict=True):
        table = table.assign(ratio=table[reading] / table[f"ntk {reading}"])
        look = plots.style("feature", label=label, ls=line)
        plots.band(axes, table, "flatten", "ratio", **look)
    image_plots.legend_on_top(axes)
chapter.figure(
    "roughness",
    panels,
    alt="The network's relative sensitivity to deformations over the NTK's, against the setting of the dial, in two readings.",
    caption=f"**Sensitivity to deformations along the dial**, at $n = {size}$. Above the orange line the network is more sensitive than the NTK.",
)


# %% tags=["chaotic"]
def flat_over_plain(name: str, reading: str) -> lf.Estimate:
    logs = np.log(
        by_setting(dial[name], "R" if reading == "rough" else "R rescaled")
    )
    return lf.average_estimate(by_size(logs[1] - logs[0])).exp()


chapter.claims(
    Claim.own(
        "dial-<reading>-<name>",
        "On <name> the flat network has a lower $R_f$ than the plain one, "
        "<reading>.",
    )
    .each(name=data, reading={"rough": "not rescaled", "rescaled": "rescaled"})
    .at_most(1, flat_over_plain, "Their ratio, averaged over the sizes.")
)

# %% [markdown] tags=["edition"]
# **Roughness does not follow the error.** Without rescaling, the flat network is *more* sensitive than the
# plain one on all three sets, although it makes fewer errors. With rescaling it is less sensitive only on
# MNIST, on average over the sizes. And in the figure, the flat network is more sensitive than the NTK by both
# measures, and yet beats it. The paper claims the correlation only for its own two regimes, and our result
# does not touch that claim.

# %% [markdown]
# ## The price
#
# Collapse should be just what is needed when few directions matter. We test that on the
# {doc}`spiked model <07_spiked_covariates>` of {cite:t}`ghorbani2020`. Here its inputs have 64 dimensions,
# and its target depends on only 4 directions. The inputs vary no more along those than along the rest, so a
# learner must find them from the labels.
#
# We make two tasks of classification from it, in which the class is the sign of the target. The *mixed*
# target is that chapter's, a sum of polynomials of degrees 1 to 3. The *quadratic* target has only the part
# of degree 2.
#
# A third task is a control, on which the dial should do little. The inputs lie on the sphere in six
# dimensions. The class says whether the squares of the first three coordinates add up to more than those of
# the last three. A network with no biases needs every direction to make that comparison, so there is nothing
# to collapse onto.
#
# The figure sets these tasks beside the images. If collapse hurts on images and helps on the spiked model,
# their curves should slope opposite ways.


# %%
def toy_task(name: str, count: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    if name == "sphere":
        x = np.sqrt(6) * lf.sample_sphere(count, 6, seed)
        return x, np.sign(np.sum(x[:, :3] ** 2, axis=1) - 3)
    degrees = {"mixed": (1, 2, 3), "quadratic": (2,)}[name]
    model = lf.SpikedCovariates(d=64, d_s=4, snr=1, rng=[seed, 0], degrees=degrees)
    x = model.sample(count, [seed, 1])
    return x, np.sign(model.target(x))


def toy_run(
    name: str, n: int, flatten: float, seed: int, n_test: int, width: int
) -> dict:
    x, y = toy_task(name, n + n_test, seed)
    f = lf.fit_feature_classifier(x[:n], y[:n], [seed, 2], width, flatten=flatten)
    lazy = lf.fit_lazy_classifier(x[:n], y[:n])
    result = errors(f(x[n:]), y[n:], n) | {"rank": f.effective_rank}
    return result | {"ntk": errors(lazy(x[n:]), y[n:], n)["test"]}


TOY_SIZES = {"mixed": toy_size, "quadratic": toy_size, "sphere": toy_size // 4}
toys = {}
for name, n in TOY_SIZES.items():
    run = partial(toy_run, n_test=n_test, width=width)
    grid = {"name": [name], "n": [n], "flatten": sorted(networks)}
    toys[name] = chapter.sweep(run, draws(name, size), **grid).eval(
        "gap = test - ntk"
    )


# %% tags=["hide-input"]
GAP = "error minus the NTK's (points)"
TOY_TITLES = {
    "mixed": "spiked, mixed",
    "quadratic": "spiked, quadratic",
    "sphere": "sphere",
}


def gap_against_rank(title: str, tables: dict, colours: list) -> object:
    axes = plots.panel("directions in use (effective rank)", GAP, title, "x")
    axes.axhline(0, color=plots.COLOURS["ntk"], lw=1, label="_NTK")
    for (label, table), colour in zip(tables.items(), colours, strict=False):
        points = {
            at_p["rank"].mean(): lf.mean_estimate(at_p.gap)
            for _, at_p in table.groupby("flatten")
        }
        plots.estimates(axes, points, label=label, ls="-", marker="o", color=colour)
    return axes


on_images = {data.title(name): t.query("n == @size") for name, t in dial.items()}
on_spiked = {f"{name} target": toys[name] for name in ("mixed", "quadratic")}
left = gap_against_rank("Images: more directions help", on_images, plots.shades(3))
right = gap_against_rank("The spiked model: they hurt", on_spiked, ["k", "#c2185b"])
if not chapter.is_edition:
    left.set_title("Images", loc="left")
    right.set_title("The spiked model", loc="left")
left.legend(handles=left.lines[1:], loc="lower left")
right.legend(loc="lower right")
chapter.figure(
    "rank",
    [left, right],
    alt="The network's test error minus the NTK's, against the effective rank of its hidden layer, on three image sets and on two spiked targets.",
    caption=f"**Undoing the collapse, on two kinds of task.** Each curve is one task, and its five markers are five settings of the dial. From left to right they go from ordinary training to no collapse, and the network's neurons use more directions of the input. The height is the network's test error minus that of its kernel machine, the NTK, in percentage points. So below the orange line the network wins. The first panel has three sets of {size} images. The second asks for the sign of a polynomial in 4 of 64 directions, of mixed degrees or of degree 2, with {toy_size:,} examples. Bars are 95% intervals.",
    main=[1, 2],
)

# %% tags=["hide-input", "chaotic"]
chapter.table(
    row_of(TOY_TITLES[name], TOY_SIZES[name], t) for name, t in toys.items()
)


# %% tags=["chaotic"]
def beyond_half(name: str) -> lf.Estimate:
    gaps = by_setting(toys[name], "gap")
    return lf.mean_estimate(gaps[1] - gaps[0] / 2)


SPIKED, HALF = ["mixed", "quadratic"], "Its gap, less half of the plain one."
chapter.claims(
    Claim.own(
        "price-lead-<name>",
        "On the <name> spiked target the plain network beats the NTK.",
    )
    .each(name=SPIKED)
    .at_most(
        0,
        lambda name: lf.mean_estimate(by_setting(toys[name], "gap")[0]),
        "Its gap, in points.",
    ),
    Claim.own(
        "price-lost-<name>",
        "On the <name> spiked target the flat network has lost most of that lead.",
    )
    .each(name=SPIKED)
    .above(0, beyond_half, HALF),
    Claim.own(
        "dial-sphere",
        "On the sphere the flat network keeps more than half of the plain one's "
        "gap.",
    ).above(0, beyond_half("sphere"), HALF),
)

# %% [markdown] tags=["edition"]
# On images the gap falls as the rank rises, and on the spiked model the curves run the other way. There the
# plain network beats the NTK by {measured}`price-lead-mixed` percentage points on one target and by
# {measured}`price-lead-quadratic` on the other. The flat network has lost all of that lead, or nearly all. So
# collapse is not a defect as such. It is a bet that few directions matter, which wins on this model and loses
# on these images.
#
# On the sphere the rank is close to the most that six dimensions allow, at every setting of the dial. The
# flat network keeps more than half of the plain network's gap. So the loss there is of another kind, which
# the dial does not cure. We presume that it is the {doc}`sparsity of the paper's theory <03_asymptotics>`.

# %% [markdown]
# ## What the neurons look like
#
# The next cell makes the pictures with which we began. It takes the twelve neurons of largest mass, and
# scales each to its own largest weight.


# %%
def heaviest_neurons(
    images: lf.ImageSet, n: int, n_test: int, seed: int, flatten: float, width: int
) -> dict:
    task = lf.parity_task(images, n, n_test, [seed, n])
    f = lf.fit_feature_classifier(
        task.x, task.y, [seed, n, 1], width, flatten=flatten
    )
    masses = np.linalg.norm(f.hidden, axis=1) * np.abs(f.output)
    heaviest = f.hidden[np.argsort(-masses)[:12]]
    weights = heaviest.reshape(12, *task.mean_image.shape).mean(axis=1)
    largest = np.abs(weights).max(axis=(1, 2), keepdims=True)
    return {"weights": np.round(weights / largest, 2), "rank": f.effective_rank}


fashion = chapter.images(["fashion"], [size])
pictures = {
    p: fashion.sweep(heaviest_neurons, 1, [size], 10, flatten=p, width=width)[
        "fashion"
    ]
    for p in sorted(networks)
}


# %% tags=["hide-input"]
def neuron_sheet(p: float) -> object:
    weights, rank = pictures[p].weights[0], pictures[p]["rank"][0]
    tiles = np.pad(weights, ((0, 0), (1, 1), (1, 1)), constant_values=np.nan)
    sheet = np.vstack([np.hstack(row) for row in np.split(tiles, 3)])
    title = f"$p = {p:g}$: effective rank {rank:.0f}"
    return plots.picture(sheet, title, cmap="RdBu_r", vmin=-1, vmax=1)


alt = "The incoming weights of twelve neurons, each drawn as an image."
caption = "**Twelve neurons at the two ends of the dial**, trained on the same images from the same start. Red and blue are weights of opposite sign."
chapter.figure("neurons", [neuron_sheet(0), neuron_sheet(1)], alt, caption)
chapter.frames("neurons", {f"p = {p:g}": [neuron_sheet(p)] for p in pictures}, alt)

# %% [markdown] tags=["edition"]
# The plain network's neurons repeat a few speckled patterns, some of them nearly the opposite of others. That
# is what collapse looks like. The flat network's neurons differ from each other, and several show a part of a
# garment: a collar, a pair of sleeves, the sole of a shoe.

# %% [markdown]
# ## A rule to use
#
# The best setting of the dial depends on whether few directions matter. A user seldom knows that, but can let
# the data decide. The rule is to **train with `flatten` at 0, 0.5 and 1, and keep the network with the lowest
# validation error**. A tie goes to the flatter one.
#
# The rule's **regret** is its mean test error minus that of the better of the plain network and the NTK, so a
# negative regret means that it beats both. We allow a regret of half a percentage point. For each task, the
# table counts the draws on which the rule keeps each setting, and gives the regret.


# %%
def by_the_rule(table: pd.DataFrame) -> pd.DataFrame:
    """For each draw, the run that the rule keeps, with its lag behind both rivals."""
    tried = table[table.flatten.isin(SETTINGS)]
    ranked = tried.sort_values(["validation", "flatten"], ascending=[True, False])
    kept = ranked.drop_duplicates(["n", "seed"]).set_index(["n", "seed"])
    return kept.assign(behind_plain=kept.test - by_setting(table, "test")[0])


def regret(kept: pd.DataFrame) -> lf.Estimate:
    """The largest mean lag, over the two rivals and over the sizes."""
    lead = lf.least_estimate(by_size(-kept.gap) + by_size(-kept.behind_plain))
    return lf.Estimate(-lead.value, -lead.high, -lead.low)


picks = {name: by_the_rule(table) for name, table in (dial | toys).items()}

# %% tags=["hide-input", "chaotic"]
titles = {name: data.title(name) for name in datasets} | TOY_TITLES
chapter.table(
    {
        "task": f"{titles[name]}, {n:,}",
        "draws that keep 0, 0.5, 1": ", ".join(
            str((at_n.flatten == p).sum()) for p in SETTINGS
        ),
        "regret (points)": page.with_interval(regret(at_n), 2),
    }
    for name, kept in picks.items()
    for n, at_n in kept.groupby("n")
)

# %% tags=["chaotic"]
rule = Claim.own(
    "rule-<name>",
    "The rule's regret is at most half a point, at every size (<name>).",
)
SMALL = "Half a point is about the smallest gap that we set out to explain."
chapter.claims(
    rule.each(name=data).at_most(0.5, lambda name: regret(picks[name]), SMALL),
    rule.each(name=TOY_TITLES).at_most(
        0.5, lambda name: regret(picks[name]), SMALL
    ),
)

# %% [markdown] tags=["edition"]
# **The rule works on images, but not everywhere.** On all three image sets it has no regret to speak of, and
# it mostly beats both the plain network and the NTK.
#
# On the spiked model it never keeps the flat network, so it saves most of the plain network's lead. But it
# sometimes keeps $p = 0.5$, and whether that costs more than half a point is undecided. On the sphere it
# fails, with a regret of {measured}`rule-sphere` points, because no setting of the dial is as good as the
# kernel. So in practice, choose `flatten` on validation data, and let a kernel compete in the same choice.

# %% [markdown]
# ## Could something else explain it?
#
# {doc}`Appendix O <o_collapse_controls>` tries to explain the dial's effect in other ways.

# %% [markdown] tags=["edition"]
# - **The few directions are enough to do harm.** A kernel that sees only the plain network's directions has
#   that network's gap. If they were learnt on other images, about half remains. On Fashion-MNIST that cannot
#   be told from zero.
# - **But sparsity does harm too**, with no collapse at all. On two sets it costs over half of the gap,
#   against our prediction.
# - **Ten neurons can come close to the NTK**, if they have biases and copy its outputs on thousands of
#   images. So it may be the choice of directions that goes wrong.
# - **More neurons, averaging several networks, evening out the inputs and the Adam optimiser** all do less
#   for the network than the dial.
# - **A well-tuned kernel is about as good as the flat network.** So we have not shown that learning features
#   beats kernels in general on these images.

# %% [markdown]
# ## What this cannot show
#
# - We set $p$, and the rank follows. But $p$ changes other things too, such as the number of distinct
#   neurons, and the weight given to directions in which the images vary little. The rank is the summary that
#   we chose, and the runs do not show that it is the only thing that counts.
# - The networks on the dial are those of chapter 1. They have one hidden layer and no biases, and use all the
#   training data at each step. They start from tiny weights, and their tasks have two classes.
#   {doc}`Chapter 15 <15_ordinary_networks>` drops each of these conditions. From PyTorch's default start the
#   rank of this chapter stays high, and one must look at the change of the weights.
# - A network with no biases cannot represent the cubic part of the mixed target, and nor can its NTK.
# - When there are over twice as many images as pixels, the plain network is trained by a quicker method,
#   whose outputs differ slightly from the exact flow's.
# - The rule needs three trainings. It also needs labels for validation, which its two rivals do not use.
# - Singular values below a hundredth of the largest are not fully flattened, and we did not vary that
#   threshold.
#
# ## Problems
#
# **1.** Let a layer have one direction of mass 1, and 99 orthogonal directions that share another mass of 1
# equally. Use Eq. 13.2 to find its effective rank. Does a rank near 4 mean that a network ignores all but
# four directions?


# %% tags=["hide-cell"]
layer = lf.Network(np.eye(100), np.append(1, np.full(99, 1 / 99)))
chapter.say(
    f"The rank is {layer.effective_rank:.2f}, although half of the mass lies outside the first direction. "
    "So a low effective rank says that a few directions dominate, and not that the others are absent."
)

# %% [markdown]
# **2.** Suppose that every step $G$ is the same matrix, with the singular values $1, 1/2, \dots, 1/100$, so
# that the trained hidden weights $W$ are a multiple of the flattened step. Suppose also that each neuron's
# outgoing weight is as large as its incoming weights are long. Show that $C = W^\top W$. Then use Eqs. 13.2
# and 13.3 to find the effective rank at $p = 0$, $0.5$ and $1$. What is the ordinary rank of $C$ in each
# case?

# %% tags=["hide-cell"]
found = []
for p in SETTINGS:
    eigenvalues = np.arange(1, 101.0) ** (2 * p - 2)
    found.append(f"{eigenvalues.sum() ** 2 / (eigenvalues**2).sum():.1f}")
chapter.say(
    r"Row $j$ of $W$ is $W_j = \lvert W_j\rvert\,\theta_j$, and its mass is $\lvert W_j\rvert^2$. So $m_j\theta_j\theta_j^\top = W_jW_j^\top$, and these add up to $W^\top W$. "
    "Its eigenvalues are the squares of the singular values of $W$, which by Eq. 13.3 are in proportion to $k^{p-1}$ for $k$ from 1 to 100. "
    f"Eq. 13.2 then gives {found[0]}, {found[1]} and {found[2]}. The ordinary rank is 100 in every case, so it cannot see the collapse."
)

# %% tags=["remove-cell"]
chapter.verdicts()
