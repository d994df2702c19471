# %% [markdown]
# # H. Translations and borders
#
# Deformations are not the only changes that leave an image's class alone. Appendix H of
# {cite:t}`petrini2022` tests two more. A shift of the whole image should disturb the network that learns
# features more than the lazy one. Noise on the image's border should disturb it less, since a network can
# learn to ignore useless pixels, while a kernel supposedly cannot. Both tests use the relative sensitivity
# $R_f$ of Eq. 5.1: a predictor's response to the change, over its response to plain noise of the same size.

# %% [markdown] tags=["edition"]
# **The order for shifts holds**, if a shifted image is scaled back to the length of the others. Without that,
# it does not show on Fashion-MNIST, the paper's set. **The network does ignore the border better.** The
# kernel has the paper's $R_f = 1$ if the border is a few pixels thick and images are rescaled. Otherwise it
# ignores part of the border too.

# %% tags=["parameters"]
profile = "laptop"  # smoke, laptop, edition or paper: sets what you leave as is
datasets = ["mnist", "fashion"]  # the image sets; the paper uses fashion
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
full_sizes = [128, 512]  # n at which Fashion-MNIST also gets a wide ensemble
full_ensemble = 10  # networks averaged in a wide ensemble
full_seeds = 4  # independent draws for the wide ensembles
lazy_sizes = [32, 128, 512, 1250]  # n for the kernel alone, on Fashion-MNIST
first_seed = 0  # the first of the seeds

# %% tags=["hide-input"]
from lazyfeat.publishing.page import (
    Chapter,
    Claim,
    Draws,
    Integer,
    Seeds,
    counted,
    image_plots,
    image_rules,
    number,
    plots,
    training_floats,
    with_interval,
)

AUTHORS = [32, 128, 512, 2500, 10_000]
chapter = Chapter(
    "h_sensitivities",
    globals(),
    **image_rules(),
    n_probe=Integer(10, 10_000, smoke=50, edition=1000, paper=5000),
    full_sizes=Integer(2, 50_000, many=True, smoke=[16], edition=[128, 512, 1250]),
    full_ensemble=Integer(1, 1000, smoke=2, edition=5),
    full_seeds=Seeds(edition=8, paper=10),
    lazy_sizes=Integer(
        2, 50_000, many=True, smoke=[16], edition=AUTHORS, paper=AUTHORS
    ),
)
members = max(ensemble, full_ensemble)
floats = training_floats(max(sizes + full_sizes), width, members)
chapter.require_memory(floats, "sizes", "width", "ensemble", "full_ensemble")
chapter.require_memory(2 * max(lazy_sizes) ** 2, "lazy_sizes")

# %% [markdown]
# ## The measurements
#
# Eq. 5.1 divides a predictor's response to a deformation by its response to plain noise. We now put two other
# changes in the place of the deformation. The first is a *translation*, or shift, of the whole image by one
# pixel in a random direction. The second is standard normal noise on the *border*, the outermost frame of
# pixels, where these images show little but background.
#
# The predictors are those of {doc}`the chapter on images <05_images>`, and so are the *wide ensembles*, which
# average several networks. That chapter found two ways to read the paper. A perturbed image either goes
# straight into the predictor (*not rescaled*), or is first scaled back to the length of the other images
# (*rescaled*). We measure shifts on both readings. We also repeat the first *as in their code*, where each
# image gets plain noise as long as its own shift.
#
# The paper finds $R_f = 1$ for the lazy regime under border noise, which means that the border matters to it as
# much as any other pixels do. That seems natural, since the NTK treats all directions alike. But the
# *predictor* is built from the training images $x_i$, which vary little on the border. In high dimension it is
# nearly linear, $f(x) \approx w\cdot x$. Its weights are $w = \sum_i g_i x_i$, where $g_i$ is the kernel
# machine's coefficient of the image $x_i$. Noise on a pixel changes a linear predictor in proportion to that
# pixel's weight, so
#
# $$
# R_f = \frac{\text{mean of } w^2 \text{ over the border}}{\text{mean of } w^2 \text{ over all pixels}}.
# $$
#
# The next cell measures $R_f$ in each of these ways, for both regimes, and computes this prediction too.

# %%
from functools import partial

import numpy as np
import pandas as pd

import lazyfeat as lf

READINGS = {
    "shift": {"move": lf.translate},
    "code": {"move": lf.translate, "radius": "each"},
    "variant": {"move": lf.translate, "raw": True, "rescale": True},
    "border": {"move": lf.add_boundary_noise},
}


def sensitivities(
    images: lf.ImageSet, n: int, n_test: int, seed: int, protocol: lf.Protocol
) -> dict:
    pair = lf.image_pair(images, n, n_test, seed, protocol)
    shape = pair.task.mean_image.shape
    w = (pair.lazy.coefficients @ pair.lazy.points).reshape(shape)
    border = lf.add_boundary_noise(np.zeros((1, *shape)), seed)[0] != 0
    result = {"linear": np.mean(w[border] ** 2) / np.mean(w**2)}
    for regime, f in {"feature": pair.feature, "ntk": pair.lazy}.items():
        for key, reading in READINGS.items():
            result[f"{regime} {key}"] = lf.sensitivity_on_task(
                f, pair.task, rng=[seed, n, 0, 3], **reading
            )
    return result


data = chapter.images(datasets, sizes, pool)
single = lf.Protocol(width, narrow_from, ensemble)
draws = Draws(seeds, max(sizes), boost, slow_seeds, large_seeds)
probes = dict.fromkeys(sizes, n_probe)
runs = data.sweep_pairs(sensitivities, draws, probes, single)
data

# %% tags=["control"]
fashion, full = data.only("fashion"), lf.Protocol(width, ensemble=full_ensemble)
wide = fashion.sweep(sensitivities, full_seeds, full_sizes, n_probe, protocol=full)

# %% [markdown]
# ## Translations
#
# We test the *ratio*, the feature regime's $R_f$ divided by the lazy regime's, on the same training images. A
# ratio above 1 agrees with the paper. The paper does not say which reading it used, so we test both, on
# average over our sizes and at every size. Its figure shows Fashion-MNIST only, but its text speaks of images
# in general, so we test MNIST too.

# %%
ratio = partial(lf.regime_ratio, over_sizes=lf.average_estimate)
least_ratio = partial(lf.regime_ratio, over_sizes=lf.least_estimate)

# %% tags=["hide-input", "chaotic"]
chapter.figure(
    "translations",
    image_plots.regime_panels(data, runs, "$R_f$, not rescaled", "shift", wide)
    + image_plots.regime_panels(data, runs, "$R_f$, rescaled", "variant", wide),
    alt="Relative sensitivity to one-pixel translations against the number of training images, for both regimes.",
    caption=f"**Sensitivity to translations**, after Fig. H.1, left: first without rescaling, then with it. {image_plots.narrow_note(sizes, width, narrow_from)} Stars are wide ensembles, on the first few draws.",
)
titles = {
    "shift": "not rescaled",
    "code": "not rescaled, as in their code",
    "variant": "rescaled",
}
chapter.table(image_plots.rows_by_size(data, runs, wide, titles, ratio))

# %% tags=["chaotic"]
fig_h1 = Claim.petrini("Fig. H.1", setting="ours")
ROUGHER = "On <name> the feature regime is more sensitive to translations"
PAIRED = "A ratio paired by draw."
chapter.claims(
    fig_h1(
        "translations-order-<name>",
        f"{ROUGHER} with rescaling, on average over the sizes.",
    )
    .each(name=data)
    .above(1, lambda name: ratio(runs[name], "variant"), PAIRED),
    fig_h1(
        "translations-variant-<name>", f"{ROUGHER} with rescaling, at every size."
    )
    .each(name=data)
    .above(1, lambda name: least_ratio(runs[name], "variant"), PAIRED),
    fig_h1(
        "translations-mean-<name>",
        f"{ROUGHER} without rescaling, on average over the sizes.",
    )
    .each(name=data)
    .above(1, lambda name: ratio(runs[name], "shift"), PAIRED),
    fig_h1("translations-<name>", f"{ROUGHER} without rescaling, at every size.")
    .each(name=data)
    .above(1, lambda name: least_ratio(runs[name], "shift"), PAIRED),
    fig_h1(
        "translations-full-<name>-<n>",
        f"{ROUGHER} without rescaling, with a wide ensemble at $n = <n>$.",
    )
    .each(name=fashion, n=lambda name: wide[name].n.unique() if wide else [])
    .above(
        1, lambda name, n: ratio(wide[name][wide[name].n == n], "shift"), PAIRED
    ),
)

# %% [markdown] tags=["edition"]
# With rescaling, the feature regime is the more sensitive on both sets, at every size, as the paper says.
#
# Without rescaling, that still holds on MNIST. On Fashion-MNIST the two regimes are then about level on small
# training sets, with ensembles too. On larger ones the order reverses, most clearly at 6,250 images, where
# the ratio is {measured}`translations-fashion`. Deformations {doc}`behaved in the same way <05_images>`.

# %% [markdown]
# ## Noise on the border
#
# For the border the paper expects the opposite order, a ratio below 1. We test that without rescaling.
#
# The paper also gives the value 1 for the lazy $R_f$ itself. That needs no trained network, so we measure it
# separately, at the `lazy_sizes`. The paper does not say how thick its border is. We try one pixel, three and
# four, each on both readings.


# %%
THICKNESSES = [1, 3, 4]
BOTH = {"unscaled": "without rescaling", "rescaled": "with rescaling"}


def border_noise(
    x: np.ndarray, rng: np.random.Generator, pixels: int
) -> np.ndarray:
    noise = rng.standard_normal(x.shape)
    noise[..., pixels:-pixels, pixels:-pixels] = 0
    return x + noise


def lazy_border(images: lf.ImageSet, n: int, n_test: int, seed: int) -> dict:
    task = lf.parity_task(images, n, n_test, [seed, n])
    f = lf.fit_lazy_classifier(task.x, task.y)
    return {
        f"{reading} {pixels}": lf.sensitivity_on_task(
            f,
            task,
            partial(border_noise, pixels=pixels),
            [seed, n, 0, 3],
            rescale=reading == "rescaled",
        )
        for pixels in THICKNESSES
        for reading in ("unscaled", "rescaled")
    }


def over_sizes(table: pd.DataFrame, column: str) -> lf.Estimate:
    return lf.average_estimate(at_n for _, at_n in table.groupby("n")[column])


many = chapter.images(["fashion"], lazy_sizes, pool)
alone = many.sweep(lazy_border, full_seeds, lazy_sizes, n_probe)

# %% tags=["hide-input", "chaotic"]
panels = image_plots.regime_panels(
    data, runs, "$R_f$, border noise", "border", wide
)
for name, table in runs.items():
    axes = panels[datasets.index(name)]
    theory = {"color": "k", "ls": "--", "lw": 1.1, "marker": ""}
    plots.band(axes, table, "n", "linear", label="lazy, linear part", **theory)
    axes.axhline(1, color=plots.COLOURS["faint"], lw=1, label="_lazy, in the paper")
    image_plots.legend_on_top(axes)
chapter.figure(
    "borders",
    panels,
    alt="Relative sensitivity to noise on the border against the number of training images, for both regimes.",
    caption="**Sensitivity to noise on the border, not rescaled**, after Fig. H.1, right. The sensitivity $R_f$ is a predictor's response to noise on an image's border, divided by its response to noise all over it. Stars are means of several wide networks. The grey line is the paper's value for the lazy regime. The dashed line is the prediction from the lazy predictor's linear part.",
    main=image_plots.first_drawn(data, 2),
)
for reading, words in BOTH.items():
    chapter.table(
        {f"lazy $R_f$ {words}": f"$n = {n}$"}
        | {
            counted(pixels, "pixel"): with_interval(
                lf.mean_estimate(at_n[f"{reading} {pixels}"]), 3
            )
            for pixels in THICKNESSES
        }
        for n, at_n in alone["fashion"].groupby("n")
    )

# %% tags=["chaotic"]
IS_ONE = "the lazy regime has $R_f = 1$ for noise on a border of"
PLOTTED = "The mean over the sizes. The paper reads it off a plot, so it gets 10%."
chapter.claims(
    fig_h1(
        "border-feature-<name>",
        "On <name> the feature regime is less sensitive than the lazy one to a "
        "border of one pixel (ratio, over all sizes).",
    )
    .each(name=data)
    .at_most(1, lambda name: ratio(runs[name], "border"), PAIRED),
    fig_h1(
        "border-lazy-<name>", f"On <name> {IS_ONE} one pixel, without rescaling."
    )
    .each(name=data)
    .equals(1, lambda name: over_sizes(runs[name], "ntk border"), 0.1, PLOTTED),
    fig_h1(
        "border-either-fashion",
        f"On Fashion-MNIST {IS_ONE} one pixel, with rescaling.",
    ).equals(1, over_sizes(alone["fashion"], "rescaled 1"), 0.1, PLOTTED),
    fig_h1(
        "border-thick-<reading>-<pixels>",
        f"On Fashion-MNIST {IS_ONE} <pixels> pixels, <reading>.",
    )
    .each(reading=BOTH, pixels=THICKNESSES[1:])
    .equals(
        1,
        lambda reading, pixels: over_sizes(alone["fashion"], f"{reading} {pixels}"),
        0.1,
        PLOTTED,
    ),
)

# %% [markdown] tags=["edition"]
# The blue curve lies below the orange one, as the paper says. But the lazy $R_f$ is well below 1 on small
# training sets. On Fashion-MNIST it climbs towards 1 as $n$ grows, and the linear part accounts for most of it.
# On MNIST the border is almost always blank, so the linear part ignores it. What is left there is probably the
# kernel's response to the mere length of the noise.
#
# The tables show that rescaling, a thicker border and more images all tend to bring the lazy $R_f$ towards 1.
# With rescaling and a border of three or four pixels, its mean over the sizes is within 10% of the paper's
# value. With one pixel that mean is {measured}`border-either-fashion`, and without rescaling it is lower
# still. The paper gives neither detail, so it may well have measured the case that agrees.

# %% [markdown]
# ## Does the width matter?
#
# The largest training sets get narrow networks, to save time. To see whether that changes the ratios, we train
# both widths $H$ on the same images, at the last size that has the full width.

# %% tags=["control"]
widths = data.both_widths(sensitivities, draws, probes, single)

# %% tags=["hide-input", "chaotic"]
titles = {"shift": "shift", "variant": "shift, rescaled", "border": "border"}
chapter.table(image_plots.width_rows(data, widths, titles, ratio, width))

# %% [markdown] tags=["edition"]
# At this size it does not. Each ratio of the narrow networks lies well inside the interval of the wide ones.

# %% [markdown]
# ## Where this departs from the paper
#
# The paper shows Fashion-MNIST only, and does not say how wide its border is or what fills the edge that a
# shift uncovers. We repeat the edge. The trained networks are tested with a border of one pixel only.
#
# ## Problem
#
# If the images are what makes the border special to the kernel, its $R_f$ should be near 1 once the
# pixels are mixed by a random rotation, which leaves the kernel unchanged. Is it?

# %% tags=["hide-cell"]
n_train, n_test = min(sizes[:2][-1], 1000), min(n_probe, 1000)
task = lf.parity_task(lf.embedded_images(), n_train, n_test, first_seed)
mixing = np.linalg.qr(np.random.default_rng(first_seed).normal(size=(784, 784))).Q
found = []
for rotation in (np.eye(784), mixing):
    f = lf.fit_lazy_classifier(task.x @ rotation, task.y)
    x = (task.x_test @ rotation).reshape(-1, 28, 28)
    found.append(
        lf.relative_sensitivity(f, x, lf.add_boundary_noise, first_seed, repeats=4)
    )
plain, mixed = (number(value, 2) for value in found)
nearer = "nearer" if abs(found[1] - 1) < abs(found[0] - 1) else "no nearer"
chapter.say(
    f"In this one draw, mixing takes $R_f$ from {plain} to {mixed}, {nearer} to 1."
)

# %% tags=["remove-cell"]
image_plots.print_means(runs, "ntk shift", "ntk border", "linear")

# %% tags=["remove-cell"]
chapter.verdicts()
