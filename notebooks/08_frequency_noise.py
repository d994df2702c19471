# %% [markdown]
# # Frequency noise
#
# Why do kernels do well on images? {cite:t}`ghorbani2020` suggest a fortunate coincidence. Images vary most
# in their coarse shapes, or *low frequencies*, and those also decide the class. Spoil that coincidence, and a
# trained network should pull ahead of the neural tangent kernel (NTK), which stands for lazy training. They
# spoil it in two ways on Fashion-MNIST, a set of small pictures of clothes, and so do we.

# %% [markdown] tags=["edition"]
# **Both kinds of noise favour the network, given enough images.** On clean images, the network's accuracy
# trails the NTK's. Replace the low frequencies with noise, and with 20,000 training images it gains
# {measured}`frequency-low-full` percentage points on the NTK, on average. Add noise to the high frequencies,
# and with 50,000 images it gains {measured}`frequency-high-full`. Either gain puts it ahead.
#
# That second effect needs the large training set. With 2,500 images the same noise does **the opposite**, and
# favours the kernel.

# %% tags=["parameters"]
profile = "laptop"  # smoke, laptop, edition or paper: sets what you leave as is
strengths = [0, 1, 2, 3]  # norms of the high-frequency noise, over the image's
blocks = [1, 5, 9, 15]  # sides of the block of low frequencies that is replaced
n_train = 2500  # training images for those two experiments
sizes = [2500, 5000, 10000, 20000]  # training-set sizes n for the dependence on n
n_validation = 1000  # held-out training images, which choose the regulariser
n_test = 3000  # test images
ridges = [0.01, 0.1, 1]  # ridges to choose from, for inputs of unit norm
weight_decays = [0.001, 0.003, 0.01]  # weight decays to choose from
width = 256  # neurons of the network
rf_width = 1024  # neurons of the RF model
nt_width = 32  # neurons of the NT model
epochs = 20  # passes of Adam over the training set
seeds = 3  # independent draws for the two experiments
size_seeds = 1  # independent draws for the dependence on n
n_high = 5000  # training images for the last test of the high frequencies
n_low = 5000  # and for the last test of the low ones
last_held = 1000  # validation images in those tests; twice as many are for testing
last_decays = [0.0001, 0.0003, 0.001, 0.003, 0.01]  # their weight decays
last_seeds = 2  # independent draws for those tests
first_seed = 0  # the first of the seeds

# %% tags=["hide-input"]
from lazyfeat.publishing.page import (
    Chapter,
    Claim,
    Integer,
    Real,
    Seeds,
    image_plots,
    number,
    plots,
    with_interval,
)

all_sizes = [1250, 2500, 5000, 10_000, 20_000, 55_000]
all_ridges, all_decays = (
    [0.01, 0.03, 0.1, 0.3, 1, 3],
    [1e-4, 3e-4, 0.001, 0.003, 0.01, 0.03],
)
chapter = Chapter(
    "08_frequency_noise",
    globals(),
    strengths=Real(
        0, 100, many=True, smoke=[0, 3], paper=[0, 0.5, 1, 1.5, 2, 2.5, 3]
    ),
    blocks=Integer(
        1, 28, many=True, smoke=[1, 9], paper=[1, 3, 5, 7, 9, 12, 15, 18, 21]
    ),
    n_train=Integer(10, 59_000, smoke=100, paper=55_000),
    sizes=Integer(10, 59_000, many=True, smoke=[50, 100], paper=all_sizes),
    n_validation=Integer(10, 10_000, smoke=100, paper=5000),
    n_test=Integer(10, 10_000, smoke=200, paper=10_000),
    ridges=Real(1e-3, 1e6, many=True, smoke=[0.1, 1], paper=all_ridges),
    weight_decays=Real(0, 10, many=True, smoke=[0.001, 0.01], paper=all_decays),
    width=Integer(smoke=32, paper=4096),
    rf_width=Integer(smoke=64, paper=16384),
    nt_width=Integer(smoke=2),
    epochs=Integer(smoke=10, paper=200),
    seeds=Seeds(smoke=1, edition=5, paper=5),
    size_seeds=Seeds(smoke=None, edition=6, paper=6),
    n_high=Integer(10, 59_000, smoke=100, edition=50_000, paper=55_000),
    n_low=Integer(10, 59_000, smoke=100, edition=20_000, paper=55_000),
    last_held=Integer(10, 5000, smoke=100, edition=5000, paper=5000),
    last_decays=Real(0, 10, many=True, smoke=[0.001], paper=all_decays),
    last_seeds=Seeds(edition=4, paper=6),
)
chapter.require_memory(max(n_high, n_low) ** 2 / 3, "n_high", "n_low")
linear = 3 * n_train * min(n_train, max(rf_width, 784 * nt_width))
floats = max(max(sizes) ** 2 / 4, linear, n_train * rf_width, 5000 * width)
chapter.require_memory(floats, "sizes", "n_train", "width", "rf_width", "nt_width")

# %% [markdown]
# ## Two ways to spoil an image
#
# An image here has $28\times28$ pixels, so it is a vector of 784 numbers. The *discrete cosine transform*
# writes it as a sum of 784 patterns of cosine waves. This is just a rotation to another orthonormal basis.
# The coefficients form a $28\times28$ grid, with the slow waves, or low frequencies, in one corner, and the
# fast waves in the opposite one. We subtract each image's mean brightness, take the transform, change some of
# the coefficients, and transform back.
#
# In the terms of the {doc}`spiked model <07_spiked_covariates>`, the low frequencies are the signal
# directions. Each of our two changes takes away one thing that helps a kernel there.
#
# - **Noise in the high frequencies.** We add Gaussian noise to the high coefficients, with a norm of $\tau$
#   times that of the image. This makes the inputs more *isotropic*, which means that their variance is more
#   nearly equal in all directions. In the spiked model, that is a lower signal-to-noise ratio. With
#   $\tau = 0$ the image is clean.
# - **Replacing the low frequencies.** We throw away the lowest $k\times k$ block of coefficients, and put
#   Gaussian noise in its place. The noise has the mean and covariance that the block has over the training
#   images. So these are still the directions of largest variance, but they now say nothing of the class. With
#   $k = 1$ the image is clean, since that one coefficient is the mean brightness, which is already zero.
#
# The function `spoil` applies either change. Its `amount` is $\tau$ or $k$.

# %%
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from scipy import linalg
from scipy.sparse.linalg import LinearOperator, cg

import lazyfeat as lf
from lazyfeat.checks import require_memory


def spoil(
    x: np.ndarray, kind: str, amount: float, rng: object, like: np.ndarray
) -> np.ndarray:
    if kind == "high":
        return lf.add_high_frequency_noise(x, amount, rng)
    return lf.replace_low_frequencies(x, int(amount), rng, like)


amounts, embedded = {"high": strengths, "low": blocks}, lf.embedded_images()

# %% tags=["hide-input"]
xlabels, panels = {"high": r"noise strength $\tau$", "low": "block size $k$"}, []
rows = [np.argmax(embedded.test_labels == label) for label in (0, 1, 9)]
shown, like = embedded.test_images[rows, 0], embedded.train_images[:2000, 0]
for kind, values in amounts.items():
    tiles = [
        spoil(shown, kind, a, first_seed, like).reshape(-1, 28) for a in values
    ]
    title = f"{kind.capitalize()} frequencies"
    panels.append(plots.picture(np.hstack(tiles), title, vmin=-2, vmax=2.5))
    image_plots.label_tiles(panels[-1], 28, xlabels[kind], values)
alt = "A shirt, trousers and a boot under growing amounts of each kind of noise."
chapter.figure("samples", panels, alt, "**Three images** under each kind of noise.")

# %% [markdown]
# Each row is one image, and the amount of noise grows to the right. Noise in the high frequencies covers an
# image with fine speckle, and leaves its coarse shape underneath. Replacing the low frequencies scrambles the
# coarse shape, and leaves only the finer detail to classify by.
#
# ## Four learners
#
# We compare a network trained by Adam with three lazy learners. One is the NTK, which is a lazy network of
# infinite width. The other two have a finite width: they are the random features (RF) and neural tangent (NT)
# models of {doc}`the last chapter <07_spiked_covariates>`.
#
# Each learner has ten outputs, one for each class, and fits them all at once with the squared loss. The
# labels are *one-hot*: 1 for the right class and 0 for the others. We subtract 0.1 from each, so that they
# sum to zero. The predicted class is the one with the largest output, and the *accuracy* is the percentage of
# images for which it is right.
#
# The function `prepare` draws the images for one run, and spoils training and test images in the same way.


# %%
def prepare(
    images: lf.ImageSet,
    kind: str,
    amount: float,
    n: int,
    seed: int,
    n_validation: int,
    n_test: int,
) -> tuple:
    """Training inputs and labels, then the held-out inputs and their classes."""
    rng = np.random.default_rng(seed)
    rows = rng.permutation(len(images.train_labels))[: n + n_validation]
    pixels = np.concatenate(
        [images.train_images[rows], images.test_images[:n_test]]
    )
    classes = np.append(images.train_labels[rows], images.test_labels[:n_test])
    like, pieces = (
        pixels[: min(n, 5000)],
        np.split(pixels, range(5000, len(pixels), 5000)),
    )
    x = np.concatenate([spoil(piece, kind, amount, rng, like) for piece in pieces])
    x = x.reshape(len(x), -1)
    x /= 28  # unit norm
    return x[:n], np.eye(10)[classes[:n]] - 0.1, x[n:], classes[n:]


# %% [markdown]
# A comparison is fair only if each learner is well tuned. So we set aside some of the training images, the
# *validation* set, and fit nothing to them. Each learner tries several settings, and keeps the one with the
# best accuracy on that set. The test images are used only to report the result.
#
# The lazy learners choose their ridge. The network chooses its weight decay, and also its length of training.
# It has one shorter training for each weight decay, and one training that is twice as long, with a larger
# step size.


# %%
def validated(
    predict: Callable, options: list, classes: np.ndarray, n_validation: int
) -> tuple:
    """The option that validates best, and which test images it gets right."""
    right = [predict(option).argmax(axis=-1) == classes for option in options]
    best = np.argmax([hits[:n_validation].mean() for hits in right])
    return options[best], right[best][n_validation:]


def network(
    x: np.ndarray,
    y: np.ndarray,
    held: np.ndarray,
    seed: int,
    width: int,
    option: tuple,
) -> np.ndarray:
    decay, passes, rate = option
    steps = max(10, passes * len(x) // 128)
    return lf.fit_adam(28 * x, y, width, seed, decay, steps, 128, rate)(28 * held)


brief = [(decay, epochs, 1e-3) for decay in weight_decays]
longer = [(weight_decays[len(weight_decays) // 2], 2 * epochs, 3e-3)]


# %% [markdown]
# One *contest* tunes all four learners on the same spoilt images, and returns the test accuracy of each. We
# hold a contest for each kind of noise, each amount and each seed.


# %%
def contest(
    images: lf.ImageSet,
    kind: str,
    amount: float,
    seed: int,
    n_train: int,
    n_validation: int,
    n_test: int,
    widths: dict,
    trainings: list,
    ridges: list,
) -> dict:
    x, y, held, classes = prepare(
        images, kind, amount, n_train, seed, n_validation, n_test
    )
    kernel = partial(lf.lazy_learning_curve, x, y, held, dtype=np.float32)
    tangent = partial(lf.fit_neural_tangent, x, y, widths["nt"], seed)
    features = partial(lf.fit_random_features, x, y, widths["rf"], seed)
    learners = {
        "nn": partial(network, x, y, held, seed, widths["nn"]),
        "ntk": lambda ridge: kernel([n_train], ridge=ridge)[0],
        "nt": lambda ridge: tangent(ridge)(held),
        "rf": lambda ridge: features(ridge)(held),
    }
    accuracy = {}
    for name, predict in learners.items():
        options = trainings if name == "nn" else ridges
        _, right = validated(predict, options, classes, n_validation)
        accuracy[name] = 100 * right.mean()
    return accuracy


# %%
# The pool of images is twice the largest size asked for, and at least 10,000.
data = chapter.images(["fashion"], [10, (n_train + n_validation + 1) // 2])
chapter.require(
    n_train + n_validation <= data.summary("fashion").train,
    f"n_train = {n_train} and n_validation = {n_validation} exceed "
    f"{data.found['fashion'].describe()}",
)
shared = {"n_validation": n_validation, "n_test": n_test, "ridges": ridges}
on_fashion = partial(
    contest,
    data.found["fashion"],
    n_train=n_train,
    widths={"nn": width, "nt": nt_width, "rf": rf_width},
    trainings=brief + longer,
    **shared,
)
runs = {}
for kind, values in amounts.items():
    table = chapter.sweep(on_fashion, seeds, kind=[kind], amount=values)
    runs[kind] = table.assign(lead=table.nn - table.ntk)
data

# %% [markdown]
# The network's *lead* is its accuracy minus the NTK's, in percentage points. For example, 81% against 80% is
# a lead of one point, and a negative lead means that the NTK is ahead.
#
# The authors predict that noise increases the lead. To test that with one number, we take each seed in turn.
# We average its lead over all the amounts of noise but the least, and subtract its lead at the least amount.
# The prediction holds if this change is above zero.


# %%
def widening(table: pd.DataFrame) -> lf.Estimate | None:
    lead = table.pivot(index="amount", columns="seed", values="lead")
    return (
        lf.mean_estimate(lead.iloc[1:].mean() - lead.iloc[0])
        if len(lead) > 1
        else None
    )


# %% tags=["hide-input"]
titles = {"low": "Replacing low frequencies", "high": "High-frequency noise"}
ylabel, panels = "network − NTK (points)", []
for kind, title in titles.items():
    panels.append(image_plots.lead_panel(xlabels[kind], ylabel, title))
    plots.band(panels[-1], runs[kind], "amount", "lead", color="k", label="lead")
alt = "The network's lead over the NTK against the amount of each kind of noise."
caption = f"**The network's lead over the NTK**, with {n_train:,} training images. The lead is the difference of their test accuracies, in percentage points. In each panel the noise grows to the right, and the authors expect the curve to rise."
chapter.figure("leads", panels, alt, caption)

# %%
fig_2 = Claim.ghorbani("Fig. 2", setting="ours")
fig_3 = Claim.ghorbani("Fig. 3", setting="ours")
HIGH = "High-frequency noise favours the network over the NTK"
LOW = "Replacing low frequencies favours the network over the NTK"
CHANGE = "The change of the network's lead in points, paired by seed."
chapter.claims(
    fig_3("frequency-low", f"{LOW}, at $n = {n_train}$.").above(
        0, widening(runs["low"]), CHANGE
    ),
    fig_2("frequency-high-small", f"{HIGH}, at $n = {n_train}$.").above(
        0, widening(runs["high"]), CHANGE
    ),
)

# %% [markdown] tags=["edition"]
# On clean images, at the left of each panel, the network is about level with the NTK. When the low
# frequencies are replaced, its mean lead grows. The lead shrinks again for the largest block, where little of
# the image is left to learn from.
#
# With noise in the high frequencies the lead falls, which is the opposite of the prediction. With this few
# training images, the noise favours the kernel.

# %% [markdown]
# The lead is a difference, so it hides how hard the task has become. The next figure shows the accuracies
# themselves, for all four learners.

# %% tags=["hide-input"]
styles = {
    "nn": plots.style("feature", label="network"),
    "ntk": plots.style("ntk", label="NTK"),
    "nt": {"color": plots.COLOURS["other"], "marker": "v", "label": "NT"},
    "rf": plots.style("rfk", label="RF"),
}
panels = []
for kind, title in titles.items():
    panels.append(plots.panel(xlabels[kind], "test accuracy (%)", title))
    for name, style in styles.items():
        plots.band(panels[-1], runs[kind], "amount", name, **style)
    panels[-1].legend()
alt = "Test accuracy of four learners against the amount of each kind of noise."
caption = "**All four learners**, after Fig. 3 and Fig. 2 of Ghorbani et al."
chapter.figure("accuracy", panels, alt, caption)

# %%
both = pd.concat(runs.values(), ignore_index=True)
behind = both.ntk - np.maximum(both.rf, both.nt)
chapter.claims(
    Claim.own(
        "frequency-finite",
        "The finite RF and NT models do worse than the NTK (points, for the "
        "better of the two).",
    ).above(
        0,
        lf.mean_estimate(behind.groupby(both.seed).mean()),
        "Averaged over every kind and amount of noise.",
    )
)

# %% [markdown] tags=["edition"]
# Both kinds of noise lower the accuracy of every learner. The two finite lazy models, RF and NT, do worse
# than the NTK.

# %% [markdown]
# ## The dependence on $n$
#
# The authors train on far more images than we do by default, and that could matter. A network has to *find*
# the useful directions before it can ignore the rest, and finding them among hundreds of noisy ones takes
# data. So we follow the lead as the number $n$ of training images grows. We do so twice, under the least
# high-frequency noise and under the most. The test is whether, at the largest $n$, the lead is greater with
# the most noise.
#
# Large training sets are costly, so we save work in two ways. The kernel's ridge is chosen once, on at most
# 5,000 training images, so that one factorisation of the kernel matrix serves all the sizes. And the network
# chooses among its shorter trainings only.

# %%
pool = chapter.images(["fashion"], [10, max(n_train, *sizes) + n_validation])
reachable = [n for n in sizes if n + n_validation <= pool.summary("fashion").train]


def by_size(
    images: lf.ImageSet,
    amount: float,
    seed: int,
    sizes: list,
    n_validation: int,
    n_test: int,
    width: int,
    trainings: list,
    ridges: list,
) -> dict:
    x, y, held, classes = prepare(
        images, "high", amount, max(sizes), seed, n_validation, n_test
    )
    choose = partial(validated, classes=classes, n_validation=n_validation)
    kernel = partial(lf.lazy_learning_curve, x, y, held, dtype=np.float32)
    first = [min(len(x), 5000)]
    ridge, _ = choose(lambda ridge: kernel(first, ridge=ridge)[0], ridges)
    lazy = kernel(sizes, ridge=ridge).argmax(axis=-1) == classes
    nets = [partial(network, x[:n], y[:n], held, seed, width) for n in sizes]
    right = np.int8([choose(net, trainings)[1] for net in nets])
    return {"lead": right - lazy[:, n_validation:]}  # for each size and test image


extremes, leads, change = sorted({strengths[0], strengths[-1]}), {}, None
if reachable:
    on_pool = partial(
        by_size,
        pool.found["fashion"],
        sizes=reachable,
        width=width,
        trainings=brief,
        **shared,
    )
    growth = chapter.sweep(on_pool, size_seeds, amount=extremes)
    leads = {
        tau: 100 * np.stack(table.lead).mean(axis=2)
        for tau, table in growth.groupby("amount")
    }
if len(leads) == 2 and reachable == sizes:
    clean, noisy = (lead[:, -1] for lead in leads.values())
    change = lf.mean_estimate(noisy - clean)

# %% tags=["hide-input"]
axes = image_plots.lead_panel(image_plots.SIZE_LABEL, ylabel, scale="x")
for (tau, lead), colour in zip(leads.items(), plots.shades(3), strict=False):
    points = dict(zip(reachable, map(lf.mean_estimate, lead.T), strict=True))
    plots.estimates(
        axes, points, color=colour, marker="o", ls="-", label=rf"$\tau = {tau:g}$"
    )
    axes.legend(loc="lower right")
alt = "The network's lead over the NTK against the number of training images, under the least and the most high-frequency noise."
caption = "**The network's lead as the training set grows**, under the least and the most high-frequency noise. The poster's effect would put the curve with more noise above the other. Bars are 95% intervals over seeds."
chapter.figure("growth", [axes], alt, caption)

# %%
NEEDS = "It needs two amounts of noise, and the full set: `lazyfeat data fashion`."
chapter.claims(
    fig_2("frequency-high-large", f"{HIGH}, at $n = {max(sizes)}$.").above(
        0, change, CHANGE if change else NEEDS
    )
)

# %% [markdown] tags=["edition"]
# With few images, the curve for noisy images lies well below the curve for clean ones. It then climbs, and
# meets the clean curve at the largest size. So the network does learn to ignore the noise, given enough
# images.
#
# The authors use the whole training set, which is much larger still. The trend points towards their effect
# there, so we had better look.

# %% [markdown]
# ## Tens of thousands of images
#
# The obstacle is the kernel. To fit it we must solve $(K + \lambda I)\,g = y$, where $K$ is the matrix of
# kernel values between the $n$ training images and $\lambda$ is the ridge. At $n = 50{,}000$ that matrix would
# take 20 GB, and factorising it would take $4\times10^{13}$ operations for each ridge.
#
# We get round both. The matrix is symmetric, so we keep only its lower half, in single precision, which takes
# 5 GB. And we solve by *conjugate gradients*, a method that improves a guess step by step, and only ever
# multiplies by the matrix. The function below stores that half as strips of a thousand rows, and returns a
# function that does the multiplying.


# %%
def kernel_product(x: np.ndarray) -> Callable:
    require_memory(len(x) ** 2 / 4, f"the kernel between {len(x)} images")
    starts = range(0, len(x), 1000)
    strips = [np.float32(lf.ntk(x[i : i + 1000], x[: i + 1000])) for i in starts]

    def times(g: np.ndarray) -> np.ndarray:
        g, product = np.float32(g), np.zeros(g.shape)
        for i, strip in zip(starts, strips, strict=True):
            product[i : i + 1000] += strip @ g[: i + 1000]
            product[:i] += strip[:, :i].T @ g[i : i + 1000]
        return product

    return times


# %% [markdown]
# Conjugate gradients need few steps if the eigenvalues of the matrix are close together. Ours has some very
# large ones. So we supply a rough inverse, called a *preconditioner*, that deals with those. It estimates the
# leading eigenvectors of $K$ from at most 2,000 of its columns, and treats all the other eigenvalues as equal.
# A rough inverse changes only the number of steps, and not the solution.
#
# We solve for every ridge and every class at once. The last lines check the result against the package's
# direct solver, on a problem that is small enough for both.


# %%
def large_kernel(
    x: np.ndarray, y: np.ndarray, held: np.ndarray, ridges: list
) -> dict:
    """For each ridge, the outputs of the NTK's predictor on `held`."""
    labels, ridge = np.tile(y, len(ridges)), np.repeat(ridges, y.shape[1])
    chosen = x[: min(2000, len(x) // 2)]
    lower = linalg.cholesky(
        lf.ntk(chosen, chosen) + 1e-6 * np.eye(len(chosen)), True
    )
    root = linalg.solve_triangular(lower, lf.ntk(chosen, x), lower=True)
    large, rotation = np.linalg.eigh(root @ root.T)  # K is about root.T @ root
    root = rotation.T @ root
    rest = (np.sum(x**2) - large.sum()) / len(x) + ridge  # K has the trace Σ|x|²
    times = kernel_product(x)

    def matrix(g: np.ndarray) -> np.ndarray:
        g = g.reshape(labels.shape)
        return times(g) + ridge * g

    def rough_inverse(g: np.ndarray) -> np.ndarray:
        g = g.reshape(labels.shape)
        return (g - root.T @ (root @ g / (large[:, None] + rest))) / rest

    A, M = (
        LinearOperator((labels.size, labels.size), product, dtype=float)
        for product in (matrix, rough_inverse)
    )
    g, unfinished = cg(A, labels.ravel(), rtol=1e-3, maxiter=200, M=M)
    if unfinished:
        raise RuntimeError("the kernel's fit has not converged: use larger ridges")
    pieces = np.split(held, range(1000, len(held), 1000))
    outputs = np.vstack([lf.ntk(z, x) @ g.reshape(labels.shape) for z in pieces])
    return dict(zip(ridges, np.hsplit(outputs, len(ridges)), strict=True))


x, y, held, _ = prepare(embedded, "high", 1, 1100, first_seed, 100, 100)
for ridge, outputs in large_kernel(x, y, held, [0.001, 1]).items():
    direct = lf.lazy_learning_curve(x, y, held, [len(x)], ridge=ridge)[0]
    assert np.linalg.norm(outputs - direct) < 0.01 * np.linalg.norm(direct)

# %% [markdown]
# Now both learners can be tuned on many images. We repeat the two experiments with the network and the NTK
# alone: the high frequencies at the two ends of their range, and the low frequencies at every block. The test
# is the same as before. With more images both learners do best with less regularisation, so the kernel
# chooses among ridges ten times smaller, and the network among a wider range of weight decays.


# %%
def at_scale(
    images: lf.ImageSet,
    kind: str,
    amount: float,
    n: int,
    seed: int,
    n_validation: int,
    width: int,
    trainings: list,
    ridges: list,
) -> dict:
    x, y, held, classes = prepare(
        images, kind, amount, n, seed, n_validation, 2 * n_validation
    )
    choose = partial(validated, classes=classes, n_validation=n_validation)
    ridge, lazy = choose(large_kernel(x, y, held, ridges).get, ridges)
    (decay, *_), net = choose(partial(network, x, y, held, seed, width), trainings)
    accuracies = {"nn": 100 * net.mean(), "ntk": 100 * lazy.mean()}
    return accuracies | {"ridge": ridge, "decay": decay}


whole, full = chapter.images(["fashion"], [10], pool=60_000), {}
on_whole = partial(
    at_scale,
    whole.found["fashion"],
    n_validation=last_held,
    width=width,
    trainings=[(decay, epochs, 1e-3) for decay in last_decays],
    ridges=[ridge / 10 for ridge in ridges],
)
for kind, n, values in (("low", n_low, blocks), ("high", n_high, extremes)):
    if n + last_held <= whole.summary("fashion").train:
        table = chapter.sweep(
            on_whole, last_seeds, kind=[kind], amount=values, n=[n]
        )
        full[kind] = table.assign(lead=table.nn - table.ntk)

# %% tags=["hide-input", "chaotic"]
panels, rows = [], []
for kind, n in (("low", n_low), ("high", n_high)):
    panels.append(image_plots.lead_panel(xlabels[kind], ylabel, titles[kind]))
    if kind not in full:
        continue
    for size, table, colour in (
        (n_train, runs[kind], plots.COLOURS["faint"]),
        (n, full[kind], "k"),
    ):
        line = {"color": colour, "label": f"$n = {size}$"}
        plots.band(panels[-1], table, "amount", "lead", **line)
    panels[-1].legend()
    for amount, table in full[kind].groupby("amount"):
        rows.append(
            {
                "noise": f"{xlabels[kind]} = {amount:g}",
                "$n$": f"{n:,}",
                "network (%)": f"{table.nn.mean():.1f}",
                "NTK (%)": f"{table.ntk.mean():.1f}",
                "lead (points)": with_interval(lf.mean_estimate(table.lead), 2),
            }
        )
alt = "The network's lead over the NTK against the amount of each kind of noise, for a small and a large training set."
caption = "**The network's lead on many images**, in black, after Fig. 3 and Fig. 2 of Ghorbani et al. The lead is its test accuracy minus that of the kernel machine, the NTK, in percentage points. Grey curves are for few training images. In the first panel, noise replaces a block of the $k \\times k$ lowest frequencies. In the second, it is added to the high ones, with $\\tau$ times the image's own norm. Both start from clean images, and the authors expect the curves to rise."
chapter.figure("full", panels, alt, caption, main=[1, 2])
chapter.table(rows)

# %% tags=["chaotic"]
setting = "authors" if profile == "paper" else "ours"
fig_2, fig_3 = (Claim.ghorbani(f"Fig. {k}", setting=setting) for k in (2, 3))
low, high = (
    widening(full[kind]) if kind in full else None for kind in ("low", "high")
)
chapter.claims(
    fig_3("frequency-low-full", f"{LOW}, at $n = {n_low}$.").above(
        0, low, CHANGE if low else NEEDS
    ),
    fig_2("frequency-high-full", f"{HIGH}, at $n = {n_high}$.").above(
        0, high, CHANGE if high else NEEDS
    ),
)

# %% [markdown] tags=["edition"]
# **With these many images, both of the poster's effects appear.** On clean images the NTK is ahead, as the
# table shows. As more of the low frequencies are replaced, the network catches up and passes it, and its lead
# is greatest at the largest block. It also leads under the strongest high-frequency noise.
#
# In the second panel, the black curve rises where the grey one falls. So the same noise helps the kernel on a
# small training set, and helps the network on a large one. Had we stopped at a few thousand images, we would
# have wrongly reported that the authors' Fig. 2 fails.

# %% [markdown]
# ## Where this departs from the paper
#
# - The authors train on the whole set. The published edition comes near that only in its last test, and only
#   for the network and the NTK. It has 50,000 images at the two ends of the high-frequency noise, and 20,000
#   for the low frequencies.
# - Its network has only 256 neurons, and trains for a short time. A larger one might close the gap on clean
#   images. The `paper` profile gives it 4,096 neurons, and the whole set less 5,000 images for validation.
# - Even that profile stops at 16,384 neurons for RF and 32 for NT, so both remain small models.
#
# ## Problems
#
# **1.** How isotropic does the high-frequency noise make the images? Let $\lambda_i$ be the eigenvalues of
# their covariance matrix. The *participation ratio* $(\sum_i\lambda_i)^2/\sum_i\lambda_i^2$ counts the
# directions that they fill: it is $m$ if $m$ eigenvalues are equal and the rest are zero. Measure it at each
# $\tau$.

# %% tags=["hide-cell"]
counts = []
for tau in strengths:
    x = lf.add_high_frequency_noise(embedded.train_images, tau, first_seed)
    covariance = np.cov(x.reshape(-1, 784).T)
    directions = covariance.trace() ** 2 / np.sum(covariance**2)
    counts.append(rf"{number(directions, 2)} at $\tau = {tau:g}$")
chapter.say(
    f"Isotropic data would fill all 784 directions. These fill about {', '.join(counts)}."
)

# %% [markdown]
# **2.** Take a simpler model of an image in $d$ dimensions. Its variance is spread evenly over $d_s$ low
# frequencies, and the noise is spread evenly over the other $d - d_s$. Find the signal-to-noise ratio as a
# function of $\tau$. Show that the smooth effective dimension of the last chapter,
# $d_s + (d - d_s)/{\rm snr}$, is then $d_s(1 + \tau^2)$. At which $\tau$ are the inputs exactly isotropic?
#
# **3.** Suppose that the block of replaced frequencies has the side 28. What accuracy should each learner
# have, and what should the lead be? What does that imply for the prediction that more noise gives a larger
# lead? Test your answer by setting `blocks` to `[1, 9, 28]`.

# %% tags=["remove-cell"]
chapter.verdicts()
