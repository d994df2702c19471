# %% [markdown]
# # Back to images
#
# On the sphere, a network that learns features keeps only a few distinct neurons. That makes its predictions
# rough, which costs accuracy. Does the same happen on images? {cite:t}`petrini2022` offer two pieces of
# evidence. First, the neurons gather on a few directions. Second, the network's output changes more than a
# lazy network's when an image is slightly warped. Such a smooth warp is called a *deformation*, or a
# diffeomorphism.

# %% [markdown] tags=["edition"]
# The first **holds**. The second depends on a detail that the paper does not give. Every image is scaled to
# the same length, as a vector of pixels, and perturbing it changes that length. If we restore the length, the
# network that learns features is **the more sensitive on all three image sets**, on average over the sizes of
# the training set.
#
# With thousands of training images the evidence weakens. On Fashion-MNIST and CIFAR-10, the difference in
# sensitivity then all but vanishes if we restore the length, and reverses if we do not. Yet the network still
# makes more errors.

# %% tags=["parameters"]
profile = "laptop"  # smoke, laptop, edition or paper: sets what you leave as is
datasets = ["mnist", "fashion", "cifar10"]  # the image sets to use
sizes = [32, 128, 512, 1250]  # training-set sizes n, as in the introduction
seeds = 5  # independent draws of the data and the initial weights
boost = 1  # the smallest sizes get up to this many times the seeds
slow_seeds = 10000  # CIFAR-10 gets at most this many beyond 1,000 images
large_seeds = 5  # at most this many beyond 2,000 images; CIFAR-10 gets half
pool = 10000  # training images of each set to draw from
width = 1000  # hidden neurons H
narrow_from = 512  # from this n on, a tenth of the width is used, to save time
ensemble = 1  # networks averaged for each draw of the data
n_probe = 500  # test images on which sensitivities are measured
full_size = 128  # the n at which every set also gets a wide ensemble
full_fashion_size = [512]  # more such n, for Fashion-MNIST alone
full_ensemble = 3  # networks averaged in a wide ensemble
full_seeds = 4  # independent draws for the wide ensembles
first_seed = 0  # the first of the seeds

# %% tags=["hide-input"]
from lazyfeat.publishing.page import (
    Chapter,
    Claim,
    Draws,
    Integer,
    Seeds,
    image_plots,
    image_rules,
    plots,
    training_floats,
    with_interval,
)

chapter = Chapter(
    "05_images",
    globals(),
    **image_rules(),
    n_probe=Integer(10, 10_000, smoke=50, edition=1000, paper=5000),
    full_size=Integer(2, 50_000, smoke=16),
    full_fashion_size=Integer(
        2, 50_000, many=True, smoke=[16], edition=[512, 1250]
    ),
    full_ensemble=Integer(1, 1000, smoke=2, edition=5, paper=10),
    full_seeds=Seeds(edition=8, paper=10),
)
largest = max(*sizes, full_size, *full_fashion_size)
floats = training_floats(largest, width, max(ensemble, full_ensemble))
chapter.require_memory(floats, "sizes", "width", "ensemble", "full_ensemble")

# %% [markdown]
# ## Do the neurons become sparse?
#
# A network is *sparse* if its neurons, however many, point in only a few directions. On the sphere, the
# network of least norm needs at most $n$ directions for $n$ training points. To look for the same on images,
# we train a network in the feature regime on 32 images of CIFAR-10. The task is that of
# {doc}`the introduction <01_introduction>`: to tell the even classes from the odd ones.
#
# A neuron's input weights form a vector with one entry for each pixel value. Gradient descent only ever adds
# combinations of the training images to that vector. So we look at its part within the span of those images,
# which has at most 32 dimensions. The lazy side needs no training. In the lazy limit the neurons keep their
# random start, as {doc}`a trained network showed <04_learning_curves>` on the ring.
#
# Trained neurons are never exactly parallel, so we count groups of nearly parallel ones. A neuron's *mass* is
# the length of its input weights within the span, times the size of its output weight. Its *group* is all the
# neurons whose directions have a cosine above 0.9 with its own, which is an angle below about 26 degrees. The
# function `count_groups` removes the group of greatest mass, then the greatest of what is left, and so on. It
# counts the groups that it takes to remove nine tenths of the network's mass.

# %%
from functools import partial

import numpy as np

import lazyfeat as lf


def count_groups(directions: np.ndarray, mass: np.ndarray) -> int:
    near, left, groups = directions @ directions.T > 0.9, mass / mass.sum(), 0
    while left.sum() > 0.1:
        left, groups = left * ~near[(near @ left).argmax()], groups + 1
    return groups


def sparsity(
    images: lf.ImageSet, n: int, n_test: int, seed: int, width: int, pictured: int
) -> dict:
    task = lf.parity_task(images, n, n_test, [seed, n])
    span, result = np.linalg.qr(task.x.T).Q, {}
    trained = lf.fit_feature_classifier(task.x, task.y, seed, width)
    weights = {"ntk": lf.initial_weights(len(span), width, seed)}
    weights["feature"] = trained.hidden, trained.output
    for regime, (hidden, output) in weights.items():
        neurons = np.abs(output)[:, None] * hidden @ span
        mass = np.linalg.norm(neurons, axis=1)
        directions = neurons / mass[:, None]
        result[regime] = count_groups(directions, mass)
        if seed == pictured:  # one draw is enough for the picture
            plane = np.linalg.svd(directions, full_matrices=False).Vh[:2]
            result[f"{regime} plane"] = np.round(plane @ directions.T, 3)
    return result


# %% [markdown]
# We run this for each seed, and divide the count by the 32 images. The network passes as sparse if it has at
# most one group for each training image. To draw the directions, we project them onto the plane in which they
# spread most, that of their first two *principal components*.

# %%
data = chapter.images(datasets, sizes, pool)
counts = data.only("cifar10").sweep(
    sparsity, seeds, [32], 10, width=width, pictured=first_seed
)
data

# %% tags=["hide-input", "chaotic"]
axes = data.panel("cifar10", "first principal component", "second component")
for regime in ("ntk", "feature") if counts else ():
    label = f"{plots.LABELS[regime]}: {counts['cifar10'][regime].mean():.0f} groups"
    style = plots.style(regime, label=label, ls="", ms=2, mew=0, alpha=0.6)
    axes.plot(*counts["cifar10"][f"{regime} plane"][0], **style)
    axes.set(xlim=(-1.05, 1.05), ylim=(-1.05, 1.5), xticks=[-1, 0, 1])
    axes.legend(loc="upper left", markerscale=2.5)
chapter.figure(
    "sparsity",
    [axes],
    alt="Directions of the neurons in the plane of their two principal components, for both regimes.",
    caption=f"**The directions of {width:,} neurons** after training on 32 images, after the right of Fig. 5a of the paper. Each dot is one neuron, and the lazy ones are drawn at their random start. The dots come from the first seed. The counts of groups in the legend are means over seeds.",
)

# %% tags=["chaotic"]
fig_5a = Claim.petrini("Fig. 5a", setting="authors")
chapter.claims(
    fig_5a(
        "images-sparse",
        "On <name> the neurons become sparse (groups carrying 90% of the weight, "
        "per training image).",
    )
    .each(name=data.only("cifar10"))
    .at_most(
        1,
        lambda name: lf.mean_estimate(counts[name].feature / 32),
        "Sparse means at most $n$ atoms, as on the sphere.",
    )
)

# %% [markdown] tags=["edition"]
# The lazy neurons form a round cloud, in which few share a direction. In the feature regime, training has
# swept the same neurons into a few clumps. There are fewer clumps than training images:
# {measured}`images-sparse` for each.

# %% [markdown]
# ## Sensitivity to deformations
#
# On the sphere, sparse neurons hurt because the predictor varied where the target did not. For images we need
# a change of the input that the target ignores. A small smooth deformation is one: if each pixel moves a
# little, and its neighbours move with it, a shoe is still a shoe. So a good predictor should hardly notice
# it. We write $\tau x$ for the image $x$ after a random deformation $\tau$, drawn as in
# {doc}`Appendix I <i_diffeomorphisms>`.
#
# The change in the output of a predictor $f$ says little by itself, since doubling $f$ would double that
# change and alter no predicted class. So the paper compares it with the change caused by noise $\eta$. The
# noise is a vector in a uniformly random direction, and its length is the mean distance
# $\lvert\tau x - x\rvert$ by which a deformation moves an image. The ratio of the two mean squared changes is
# the **relative sensitivity**:
#
# $$
# R_f = \frac{\mathbb E\,\lvert f(\tau x) - f(x)\rvert^2}{\mathbb E\,\lvert f(x + \eta) - f(x)\rvert^2}. \tag{5.1}
# $$
#
# The means are over test images, deformations and noise. So $R_f$ is 1 for a predictor that responds to a
# deformation as it does to noise, and it is small for one that has learnt to ignore deformations. It can also
# be far above 1. Noise is spread over all the directions of the input, and a predictor ignores most of those.
# A deformation changes the outlines of an image, which are just what a predictor looks at. The paper says
# that $R_f$ is larger in the feature regime than in the lazy one.
#
# One detail is left open. Before a network sees an image, we subtract the mean image and scale the result to
# the length $\sqrt d$, where $d$ is the number of pixel values. The authors published the function that
# measures $R_f$, but no script that calls it. So we cannot know whether they perturbed an image before or
# after these two steps. There are thus two ways to read the paper, and we measure both *readings*.
#
# - **Not rescaled** (`"published"` in the code). The input is perturbed after those steps, and goes straight
#   into the predictor. This is what the authors' function does if it is handed the network's inputs. The
#   perturbed input no longer has the length $\sqrt d$.
# - **Rescaled** (`"renormalised"`). The raw image is deformed, as a real photograph would be, and then goes
#   through those steps like any other. The noisy input is also scaled back to the length $\sqrt d$.
#
# The authors' function also differs from their text in two small ways. Its deformations are
# {doc}`weaker <i_diffeomorphisms>`: they move pixels by less than the stated one pixel on average. And it
# gives each image noise as long as that image's own deformation, instead of one length for all. We repeat the
# first reading with these *settings of the authors' function* too (`"code"`).
#
# The next cell lists the options for each way of measuring $R_f$. The three entries that we have not yet met
# each change a single option, and a later section uses them.


# %%
def weaker(x: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return lf.deform(x, rng, "authors")


READINGS = {
    "published": {"move": lf.deform},
    "weaker": {"move": weaker},
    "code": {"move": weaker, "radius": "each"},
    "raw": {"move": lf.deform, "raw": True},
    "rescaled": {"move": lf.deform, "rescale": True},
    "renormalised": {"move": lf.deform, "raw": True, "rescale": True},
}


def sensitivity(f: object, task: lf.ParityTask, rng: list, reading: str) -> float:
    return lf.sensitivity_on_task(f, task, rng=rng, **READINGS[reading])


# %% [markdown]
# For each image set, training-set size $n$ and seed, we now train both regimes on the same images. We measure
# the $R_f$ of each on both readings, and with the authors' settings. Given the same parameters, these are the
# very predictors whose errors {doc}`the introduction <01_introduction>` compared.


# %%
def sensitivities(
    images: lf.ImageSet, n: int, n_test: int, seed: int, protocol: lf.Protocol
) -> dict:
    pair = lf.image_pair(images, n, n_test, seed, protocol)
    return {
        f"{regime} {reading}": sensitivity(f, pair.task, [seed, n, 0, 3], reading)
        for regime, f in {"feature": pair.feature, "ntk": pair.lazy}.items()
        for reading in ("published", "code", "renormalised")
    }


protocol = lf.Protocol(width, narrow_from, ensemble)
draws = Draws(seeds, max(sizes), boost, slow_seeds, large_seeds)
probes = dict.fromkeys(sizes, n_probe)
runs = data.sweep_pairs(sensitivities, draws, probes, protocol)

# %% [markdown]
# The function that a single network learns depends on its random start, and that randomness could mask the
# effect. The authors average the outputs of several networks, which reduces it. So at selected sizes we do
# the same. We call such an average a *wide ensemble*, because its networks always have the full `width`, even
# at sizes where single networks are narrowed to save time.
#
# Every test below is of one *ratio*: the feature regime's $R_f$ divided by the lazy regime's, on the same
# training images. A ratio above 1 agrees with the paper. There is a ratio at each size, and we can sum these
# up in two ways. Their geometric mean, `mean_ratio`, asks whether the paper is right on average over the
# sizes. The smallest of them, `least_ratio`, asks whether it is right at every size.
#
# The paper says that $R_f$ is *consistently* smaller in the lazy regime, so both tests are tests of its
# claim. We report both readings, whichever way they come out. But the reading is our guess, and our networks
# are fewer and narrower than the authors'. So a failure here differs from the paper, and does not refute it.

# %% tags=["control"]
wide, ensembles = {}, lf.Protocol(width, ensemble=full_ensemble)
for name in data.found:
    at = sorted({full_size, *(full_fashion_size if name == "fashion" else ())})
    wide |= data.only(name).sweep(
        sensitivities, full_seeds, at, n_probe, protocol=ensembles
    )


mean_ratio = partial(lf.regime_ratio, over_sizes=lf.average_estimate)
least_ratio = partial(lf.regime_ratio, over_sizes=lf.least_estimate)


# %% tags=["hide-input", "chaotic"]
alt = "Relative sensitivity to deformations against the number of training images, for both regimes."
chapter.figure(
    "published",
    image_plots.regime_panels(data, runs, "$R_f$", "published", wide),
    alt,
    caption=f"**Sensitivity to deformations, not rescaled**, after Fig. 6 of the paper. The lower $R_f$ is, the less a predictor responds to a deformation, relative to noise of the same size. {image_plots.narrow_note(sizes, width, narrow_from)} Stars are wide ensembles, which average several networks, on the first few draws of the data.",
)

# %% tags=["chaotic"]
fig_6 = Claim.petrini("Fig. 6", setting="ours")
ROUGHER = "On <name> the feature regime is more sensitive to deformations"
RATIO = "The ratio of feature to lazy, paired by draw."
chapter.claims(
    fig_6(
        "deformations-mean-<name>",
        f"{ROUGHER} without rescaling, on average over the sizes.",
    )
    .each(name=data)
    .above(1, lambda name: mean_ratio(runs[name], "published"), RATIO),
    fig_6("deformations-<name>", f"{ROUGHER} without rescaling, at every size.")
    .each(name=data)
    .above(1, lambda name: least_ratio(runs[name], "published"), RATIO),
    fig_6(
        "deformations-code-<name>",
        f"{ROUGHER} with the settings of the paper's code, at every size.",
    )
    .each(name=data)
    .above(1, lambda name: least_ratio(runs[name], "code"), RATIO),
    fig_6(
        "deformations-full-<name>-<n>",
        f"{ROUGHER} without rescaling, with a wide ensemble at $n = <n>$.",
    )
    .each(name=data, n=lambda name: wide[name].n.unique() if name in wide else [])
    .above(
        1,
        lambda name, n: mean_ratio(wide[name][wide[name].n == n], "published"),
        RATIO,
    ),
)

# %% [markdown]
# In the figure, the paper expects the blue curve of the feature regime to lie above the orange curve of the
# lazy one. A star marks the $R_f$ of a wide ensemble in the feature regime. If the randomness of a single
# network does not matter, the stars should lie near the blue curve.

# %% [markdown] tags=["edition"]
# Every $R_f$ is above 1, so neither regime has learnt to ignore deformations. **Without rescaling, the order
# reverses at large $n$ on two of the sets.** With up to 128 training images, the feature regime is the more
# sensitive on all three. On MNIST the ratio then sinks towards 1. On the other two sets it falls below 1, so
# that the *lazy* predictor is the more sensitive. That has happened by 1,250 images on Fashion-MNIST, and by
# 6,250 on CIFAR-10. The wide ensembles agree with the single networks where we have both, and the settings of
# the authors' function give the same reversals.
#
# This matters for the paper's explanation, by which the more sensitive predictor should make more errors. At
# all of those sizes the feature regime still has {doc}`the larger error <01_introduction>`. So there, on this
# reading, $R_f$ ranks the two predictors the wrong way round.

# %% [markdown]
# The table gives the ratio at each size, with its 95% interval, for each of the three ways of measuring. A
# ratio of 1.5, say, means that the feature regime's $R_f$ is 50% larger than the lazy regime's.

# %% tags=["hide-input", "chaotic"]
titles = {
    "published": "not rescaled",
    "code": "not rescaled, as in their code",
    "renormalised": "rescaled",
}
chapter.table(image_plots.rows_by_size(data, runs, wide, titles, mean_ratio))

# %% [markdown]
# The next figure draws the rescaled reading, which is the table's last column. The predictors are the same as
# before, and only the measurement has changed.

# %% tags=["hide-input", "chaotic"]
chapter.figure(
    "renormalised",
    image_plots.regime_panels(data, runs, "$R_f$, rescaled", "renormalised", wide),
    alt,
    caption="**Sensitivity to deformations, rescaled.** The sensitivity $R_f$ is a predictor's response to a small warp of the image, divided by its response to noise of the same size. Here every perturbed input is rescaled to the length of any other. The paper expects the feature regime to be the higher. Stars are wide ensembles, which average several wide networks.",
    main=image_plots.first_drawn(data, 2),
)

# %% tags=["chaotic"]
chapter.claims(
    fig_6(
        "deformations-order-<name>",
        f"{ROUGHER} with rescaling, on average over the sizes.",
    )
    .each(name=data)
    .above(1, lambda name: mean_ratio(runs[name], "renormalised"), RATIO),
    fig_6(
        "deformations-variant-<name>", f"{ROUGHER} with rescaling, at every size."
    )
    .each(name=data)
    .above(1, lambda name: least_ratio(runs[name], "renormalised"), RATIO),
)

# %% [markdown] tags=["edition"]
# **With rescaling, the paper's order holds up to 1,250 images** on all three sets, and at every size on
# MNIST. Beyond that the two curves come together on the other two sets. On Fashion-MNIST the ratio falls to
# {measured}`deformations-variant-fashion`. On CIFAR-10, with 6,250 images, it cannot be told from 1.
#
# That last case is awkward for the paper's explanation. It has the largest mean gap in error of all that we
# ran, and on neither reading is the network shown to be the more sensitive. But it rests on four draws of one
# narrow network each, where the authors average ten wide ones.

# %% [markdown]
# The largest training sets get narrow networks. Does that change the ratio? As in the introduction, we train
# both widths $H$ on the same images, at the last size that has the full width.

# %% tags=["control"]
widths = data.both_widths(sensitivities, draws, probes, protocol)

# %% tags=["hide-input", "chaotic"]
titles = {"published": "not rescaled", "renormalised": "rescaled"}
chapter.table(image_plots.width_rows(data, widths, titles, mean_ratio, width))

# %% [markdown] tags=["edition"]
# At this size it does not. On every set and on both readings, the two widths give nearly the same ratio. They
# differ by much less than the ratio changes from one size to the next at large $n$.

# %% [markdown]
# ## What decides the ordering
#
# The two readings differ in two ways: whether it is the raw image that is deformed, and whether the perturbed
# inputs are rescaled. Which of them decides how the regimes are ordered? To find out, we start from the
# reading that does neither, and change one thing at a time. Each entry of the table below is again a ratio,
# the feature regime's value over the lazy regime's.
#
# - The first row is the starting point, the reading that is not rescaled.
# - The next two rows split Eq. 5.1 into its numerator, the response to deformations, and its denominator, the
#   response to noise. Each is divided by the predictor's mean squared output, so that its scale drops out.
#   The first row is the second divided by the third.
# - The fourth row uses the weaker deformations of the authors' function.
# - The next two rows stop the network's training earlier or later. We usually stop when 99% of the training
#   images are *fitted*, which means that $y f(x) \ge 1$ for the image's label $y = \pm1$. Here we stop at 90%
#   or at 99.9%. The lazy predictor stays as it was.
# - The last three rows deform the raw image, or rescale the inputs, or do both. Doing both is the rescaled
#   reading.
#
# This table uses one size and at most six draws. The earlier table uses all the draws, so its entry for the
# same size can differ from the first row here.


# %%
def dissection(
    images: lf.ImageSet, n: int, n_test: int, seed: int, protocol: lf.Protocol
) -> dict:
    pair = lf.image_pair(images, n, n_test, seed, protocol, (0.9, 0.999))
    task, rng, result = pair.task, [seed, n, 0, 3], {}
    moved = lf.deform(task.x_test.reshape(task.raw_test.shape), rng)
    for regime, f in {"feature": pair.feature, "ntk": pair.lazy}.items():
        for reading in ("published", "weaker", "raw", "rescaled", "renormalised"):
            result[f"{regime} {reading}"] = sensitivity(f, task, rng, reading)
        clean, deformed = f(task.x_test), f(moved.reshape(len(moved), -1))
        top = np.mean((deformed - clean) ** 2) / np.mean(clean**2)
        result[f"{regime} top"] = top  # relative to the size of the output
        result[f"{regime} bottom"] = top / result[f"{regime} published"]
    for stop in (0.9, 0.999):
        f = pair.at_stop[stop]
        result[f"feature {stop}"] = sensitivity(f, task, rng, "published")
        result[f"ntk {stop}"] = result["ntk published"]
    return result


detail = sizes[:3][-1]
parts = data.sweep_pairs(dissection, min(seeds, 6), {detail: n_probe}, protocol)

# %% tags=["hide-input", "chaotic"]
LABELS = {
    "published": "not rescaled",
    "top": "its numerator alone",
    "bottom": "its denominator alone",
    "weaker": "weaker deformations",
    "0.9": "stop at 90% fitted",
    "0.999": "stop at 99.9% fitted",
    "raw": "deform the raw image",
    "rescaled": "rescale the inputs",
    "renormalised": "both: the rescaled reading",
}
rows = {key: {f"$n = {detail}$": label} for key, label in LABELS.items()}
for name, table in parts.items():
    for key in LABELS:
        rows[key][data.title(name)] = with_interval(mean_ratio(table, key))
chapter.table(rows.values())

# %% [markdown] tags=["edition"]
# **Rescaling the inputs is what separates the two regimes.** By itself it raises the ratio far more than
# deforming the raw image does. Weakening the deformations also changes the ratio far less.
#
# **On Fashion-MNIST it also matters when training stops.** The ratio is well above 1 when 90% of the training
# images are fitted, and fitting the last tenth lowers it. The rows for the numerator and the denominator show
# why the ratio ends so low on this set. The feature regime does respond more to deformations than the lazy
# one. But it also responds more to plain noise, and in Eq. 5.1 that cancels its larger response to
# deformations.

# %% [markdown]
# Why should the length of the input matter? Both predictors scale with their input: shorten $x$ by a tenth,
# and $f(x)$ shrinks by about a tenth. A change of length therefore counts as a response in Eq. 5.1, however
# smooth the predictor is. This affects each reading in its own way.
#
# - Without rescaling, it enters the numerator. A deformed image is computed by interpolating between
#   neighbouring pixels, which blurs it and so shortens the input. The numerators of both regimes contain this
#   same shrinkage, which may dilute the difference between them.
# - Rescaling takes that out, but puts a shrinkage into the denominator. Noise lengthens the input, so scaling
#   $x + \eta$ back to the length $\sqrt d$ shrinks the image $x$ within it.
#
# So neither reading measures smoothness along deformations and nothing else.
# {doc}`Appendix H <h_sensitivities>` repeats the measurement for two other changes that leave the class
# alone: translations of the image, and noise on its border.
#
# ## Where this departs from the paper
#
# - By default our feature regime is a single network, where the authors average several. Only the wide
#   ensembles, the stars in the figures, are averages. As in the introduction, the largest training sets get
#   narrower networks than the authors', and CIFAR-10 stops short of their largest size.
# - Even where the feature regime has both the larger $R_f$ and the larger error, that is only a correlation.
#   Nothing in this chapter or in the paper shows that the extra sensitivity *causes* the extra error.
#   {doc}`A later chapter <11_what_causes_the_gap>` tests that, by smoothing the predictor along deformations
#   and measuring its error again.
#
# ## Problems
#
# **1.** If the trained network is truly sparse, its count of groups should not depend on its width. Check
# this on Fashion-MNIST, by comparing the full width with a quarter of it. What do you expect of the count
# before training?

# %% tags=["hide-cell", "chaotic", "control"]
fashion, found = chapter.images(["fashion"], [32], pool), []
for neurons in (width // 4, width):
    tables = fashion.sweep(
        sparsity, min(seeds, 2), [32], 10, width=neurons, pictured=first_seed
    )
    found.append(tables["fashion"][["ntk", "feature"]].mean())
few, many = found
chapter.say(
    f"Four times the neurons take the count from {few.ntk:.0f} to {many.ntk:.0f} groups before training, "
    f"and from {few.feature:.1f} to {many.feature:.1f} after it: a factor of {many.feature / few.feature:.1f}, where sparsity predicts 1."
)

# %% [markdown]
# **2.** Can $R_f$ fall while the response to deformations stays the same? Take a linear predictor
# $f(x) = w\cdot x$, without rescaling, and noise of length $\rho$. Show that the denominator of Eq. 5.1 is
# $\rho^2\lvert w\rvert^2/d$. Now add to $w$ a vector $v$ that is perpendicular to $w$ and to every change
# $\tau x - x$. By what factor does $R_f$ change? Has the predictor become any smoother?
#
# **3.** Suppose that $f(cx) = c\,f(x)$ for every $c > 0$. First let the "deformation" only dim the input, so
# that $\tau x = 0.9\,x$. Find the numerator of Eq. 5.1, with and without rescaling. Then take noise of length
# $\rho$ that is perpendicular to $x$, and suppose that $f$ ignores it: $f(x + \eta) = f(x)$. Find the
# denominator, with and without rescaling. Which reading reports a response that is due to length alone, in
# each case?

# %% tags=["remove-cell"]
image_plots.print_means(runs, "ntk published", "ntk renormalised")

# %% tags=["remove-cell"]
chapter.verdicts()
