# %% [markdown]
# # When networks beat kernels
#
# So far, learning features has mostly hurt. When does it help? {cite:t}`ghorbani2020` give two conditions.
# The target must depend on only a few directions of the input, called the *signal*. And the inputs must not
# reveal those directions by varying more along them than along the rest. The ratio of those two variances is
# the *signal-to-noise ratio*, or snr. When it is high, a kernel attends to the right directions without
# learning them. Their task is called the *spiked model*, and its target is a polynomial.
#
# We follow **the poster** with which the authors presented their paper at the NeurIPS conference, and use its
# numbering.

# %% [markdown] tags=["edition"]
# **In 32 dimensions, at a low snr the network beats the kernel, and its lead closes as the snr grows.** The
# poster's two theorems say that in very large dimension a kernel learns that polynomial one degree at a time.
# So its error falls in sharp steps, like a staircase. In our small dimension the steps are smoothed into
# slopes. {doc}`Appendix K <k_staircases>` follows them to the limit.

# %% tags=["parameters"]
profile = "laptop"  # smoke, laptop, edition or paper: sets what you leave as is
d = 32  # input dimension
eta = 0.6  # the signal dimension is d to this power
kappas = [0, 0.2, 0.4, 0.8, 1.2]  # the snr is d to each of these powers
degrees = [1, 2, 3]  # polynomial degrees in the target
widths = [2, 4, 8, 16, 32, 64, 128, 256]  # neurons N, for the approximation error
max_parameters = 2048  # the NT model stops at this many parameters
sizes = [4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096]  # n for the kernel
network_sizes = [128, 512, 2048]  # training-set sizes n for the trained network
steps = 1500  # steps of Adam
weight_decay = 0.005  # weight decay of the trained network
seeds = 3  # independent draws of the model and the data
kernel_factor = 1  # the kernel's curves get this many times the seeds
first_seed = 0  # the first of the seeds

# %% tags=["hide-input"]
from lazyfeat.publishing.page import Chapter, Claim, Integer, Real, Seeds, plots

fours = [4, 16, 64, 256, 1024, 4096, 16384, 65536]
chapter = Chapter(
    "07_spiked_covariates",
    globals(),
    d=Integer(4, 4096, smoke=12, paper=1024),
    eta=Real(0, 1, paper=0.4),
    kappas=Real(0, 3, many=True, smoke=[0, 0.8], paper=[0, 0.2, 0.4, 0.6, 0.9]),
    degrees=Integer(1, 8, many=True, paper=[2, 3, 4]),
    widths=Integer(many=True, smoke=[2, 16], paper=[2, 8, *fours[:-1]]),
    max_parameters=Integer(smoke=200, paper=16384),
    sizes=Integer(2, many=True, smoke=fours[:4], paper=fours),
    network_sizes=Integer(2, many=True, smoke=[64], paper=fours[4:]),
    steps=Integer(smoke=40, paper=20_000),
    weight_decay=Real(0, 1),
    seeds=Seeds(edition=6, paper=6),
    kernel_factor=Integer(1, 1000, edition=3),
)
chapter.require(
    round(d**eta) >= max(degrees),
    f"d = {d} and eta = {eta} give {round(d**eta)} signal dimensions, too few for degrees = {degrees}",
)
floats = (
    max(sizes + network_sizes) ** 2 / 2 + 12 * max(max_parameters, *widths) ** 2
)
chapter.require_memory(floats, "sizes", "network_sizes", "widths", "max_parameters")

# %% [markdown]
# ## The model
#
# We want inputs in which we can choose how much the useful directions stand out. The *spiked covariates*
# model gives us that. *Covariates* is the statistician's word for inputs, and a *spike* is a group of
# directions with more variance than the rest.
#
# An input has $d$ dimensions, and is made of two independent parts:
#
# $$
# x = U z_1 + U^\perp z_2.
# $$
#
# The signal part $z_1$ has $d_s = d^\eta$ dimensions, rounded to a whole number, and the target depends on it
# alone. The noise part $z_2$ has the other $d - d_s$. The columns of $U$ and $U^\perp$ together form a random
# rotation, so no coordinate of $x$ is special. Each part is uniform on a sphere. The radii are chosen so that
# a noise coordinate has variance 1, and a signal coordinate has variance ${\rm snr} = d^\kappa$. The
# exponents $\eta$ and $\kappa$ say how the signal's dimension and strength grow with $d$. Note that the
# "noise" here is in the inputs. The labels are exact.
#
# **The effective dimension.** A kernel compares two inputs by their dot product, in which each direction
# counts in proportion to its variance. The total variance is ${\rm snr}\,d_s + d - d_s$, so one signal
# direction holds one part in $d_s + (d - d_s)/{\rm snr}$ of it. It would hold the same share among that many
# equal directions. In large dimension only the larger term of this sum matters, so the theory uses the
# *effective dimension*
#
# $$
# d_{\rm eff} = \max\{d_s,\ d/{\rm snr}\}.
# $$
#
# At snr 1 this is the full dimension $d$. It falls as the snr grows, until it reaches $d_s$, and then it
# stays there. We call the point at which it stops falling the *corner*.
#
# **The target.** Our target $f$ is a polynomial. Its part of degree 2, for example, is a weighted sum of the
# products of two neighbouring coordinates of $z_1$. Such products are
# {doc}`spherical harmonics <a_spherical_harmonics>`, so the parts of different degree are uncorrelated, and
# their variances add. We give the target a variance of 1, shared equally among its degrees. Predicting zero
# therefore has a mean squared error of 1.
#
# The best polynomial of degree $\ell$ fits the parts up to that degree, and misses all the higher ones. We
# write $P_{>\ell}f$ for what it misses. Its error is the mean square $\lVert P_{>\ell}f\rVert^2$, which we
# call the *plateau* of degree $\ell$. For a target of degrees 1, 2 and 3, the plateaus of degrees 0 to 3 are
# 1, 2/3, 1/3 and 0. The drop from one plateau to the next is a *step*.
#
# The code below makes one model for each snr. It also defines `lift`, which prepares the inputs for a kernel
# or for random neurons. Without a bias, ReLU neurons cannot represent any odd degree above 1. So `lift`
# scales each input to length 1 and appends a constant coordinate, whose weight acts as a bias.

# %%
from functools import partial

import numpy as np
import pandas as pd

import lazyfeat as lf


def spiked(
    kappa: float, seed: int, d: int, eta: float, degrees: list
) -> lf.SpikedCovariates:
    return lf.SpikedCovariates.from_exponents(d, eta, kappa, seed, degrees)


def lift(x: np.ndarray) -> np.ndarray:
    """Scale to the unit sphere, and add the bias that odd degrees need."""
    unit = x / np.linalg.norm(x, axis=1, keepdims=True)
    return np.column_stack([unit, np.full(len(x), 0.5)])


design = {"d": d, "eta": eta, "degrees": degrees}
models = {kappa: spiked(kappa, first_seed, **design) for kappa in kappas}
weak, strong = kappas[0], kappas[-1]

# %% tags=["hide-input"]
panels, stretched = [], min(kappas, key=lambda kappa: abs(d**kappa - 16))
reach = 3 * models[stretched].snr ** 0.5 + 1
for kappa in sorted({weak, stretched}):
    model, x = models[kappa], models[kappa].sample(800, first_seed + 1)
    title = rf"snr = {model.snr:.3g}, $d_s = {model.d_s}$, $d_{{\rm eff}} = {model.effective_dimension:.3g}$"
    axes = plots.panel("a signal direction", "a noise direction", title)
    style = {"s": 6, "lw": 0, "cmap": "Spectral_r", "vmin": -2, "vmax": 2}
    plane = x @ model.rotation[:, [0, -1]]
    axes.scatter(*plane.T, c=model.target(x), label="inputs", **style)
    axes.set(xlim=(-reach, reach), ylim=(-0.75 * reach, 0.75 * reach), aspect=1)
    panels.append(axes)
alt = "Clouds of inputs in the plane of a signal direction and a noise direction."
caption = "**Spiked covariates**, after Fig. 1 of Ghorbani et al. Each dot is one input, and its colour is the value of the target. The target is the same in each panel, and only the shape of the cloud changes."
chapter.figure("spiked", panels, alt, caption)

# %% [markdown]
# With a higher snr the cloud is longer along the signal direction. The distance between two inputs then says
# more about how their targets differ, which is what a kernel needs.
#
# ## Theorem 1: approximation
#
# The first question leaves the amount of data aside. With unlimited data, how well can $N$ neurons fit the
# target? The least error that they can reach is the *approximation error*. We compare three models.
#
# - The **random features** model, RF, is $\sum_h w_h\,\sigma(\theta_h\cdot x)$, with directions $\theta_h$
#   that are random and fixed. Only the $N$ output weights $w_h$ are trained.
# - The **neural tangent** model, NT, is $\sum_h (b_h\cdot x)\,\sigma'(\theta_h\cdot x)$, with the same kind
#   of fixed directions. This is how a network's output changes, to first order, when its input weights move a
#   little. Only the $N$ vectors $b_h$ are trained.
# - The **network**, NN, has the form of RF, but its directions are trained too.
#
# RF and NT are the two halves of a lazy network of finite width. Both are linear in what they train, so we
# call them the *linear models*, and fit them by least squares. In the theorem, $\ell$ is a whole number, and
# $a \ll b$ means that $b$ is larger than $a$ by some positive power of the dimension.
#
# :::{admonition} Theorem 1, in the limit of large $d$
# Let the activation be generic, so that its expansion in polynomials has weight in every degree. If
# $d_{\rm eff}^{\ell} \ll N \ll d_{\rm eff}^{\ell+1}$, then RF has the error $\lVert P_{>\ell}f\rVert^2$ and
# NT has $\lVert P_{>\ell+1}f\rVert^2$. If $d_s^{\ell} \ll N \ll d_s^{\ell+1}$, then NN has at most
# $\lVert P_{>\ell+1}f\rVert^2$, whatever the snr.
# :::
#
# So as $N$ grows, each model descends a staircase, one degree at a time. A count makes this plausible. In $m$
# dimensions the number of independent polynomials of degree $\ell$ grows as $m^\ell$, and it takes about that
# many random neurons to span them. Random neurons point partly along the noise, so for them $m$ is
# $d_{\rm eff}$. Trained neurons can turn towards the signal, so for them $m$ is only $d_s$. NT is one degree
# ahead of RF because each of its neurons is multiplied by a linear function that we may choose.
#
# The next cell measures the three errors at each width and snr. In place of unlimited data it takes many more
# points than parameters, and it corrects the linear models for the little overfitting that remains. The
# network is trained by Adam, a variant of gradient descent that adapts the step size of each weight.


# %%
def approximation(
    kappa: float,
    seed: int,
    design: dict,
    widths: list,
    max_parameters: int,
    steps: int,
) -> dict:
    model, rng = spiked(kappa, seed, **design), np.random.default_rng([seed, 1])
    x = model.sample(5 * max(max_parameters, *widths), rng)
    x_test, scale = model.sample(4000, rng), np.sqrt(np.mean(x**2))
    y, y_test = model.target(x), model.target(x_test)
    errors = {key: np.full(len(widths), np.nan) for key in ("rf", "nt", "nn")}

    def linear(fit: object, width: int, parameters: int) -> float:
        n = min(len(x), 2000 + 20 * parameters)
        f = fit(lift(x[:n]), y[:n], width, rng)
        # Least squares inflates the test error by n / (n - parameters).
        return np.mean((f(lift(x_test)) - y_test) ** 2) * (1 - parameters / n)

    errors["rf"][:] = [linear(lf.fit_random_features, N, N) for N in widths]
    for i, N in enumerate(widths):
        if N * model.d <= max_parameters:
            errors["nt"][i] = linear(lf.fit_neural_tangent, N, N * (model.d + 1))
    for i in range(len(widths))[: len(widths) // 2 + 2 : 2]:
        f = lf.fit_adam(x / scale, y, widths[i], rng, 0, steps, learning_rate=0.03)
        errors["nn"][i] = np.mean((f(x_test / scale) - y_test) ** 2)
    return {"N": widths} | errors


run = partial(
    approximation,
    design=design,
    widths=widths,
    max_parameters=max_parameters,
    steps=steps,
)
fits = chapter.sweep(run, seeds, kappa=kappas)
fits = fits.explode(["N", "rf", "nt", "nn"]).astype(float)

# %% [markdown]
# How can we test the theorem? It is about a limit, and no finite $d$ can refute a limit. So our tests can
# agree with it or differ from it, at our dimension, and no more.
#
# The first test looks at the middle of a plateau. On a logarithmic axis, the middle between
# $d_{\rm eff}^{\ell}$ and $d_{\rm eff}^{\ell+1}$ neurons is $d_{\rm eff}^{\ell+1/2}$. There the error should
# be nearer to the predicted plateau than to any other, which means within half a step of it. The functions
# below read each curve at those places, for the weakest signal and the strongest.


# %%
def error_at(
    table: pd.DataFrame, kappa: float, x: str, y: str, place: float
) -> np.ndarray:
    """Each seed's y at x = place. It is NaN outside the sizes that were run."""
    runs = [run for _, run in table[table.kappa == kappa].groupby("seed")]
    at = np.log(place)
    values = [np.interp(at, np.log(run[x]), run[y], np.nan, np.nan) for run in runs]
    return np.array(values)


def estimate(values: np.ndarray) -> lf.Estimate | None:
    return lf.mean_estimate(values) if np.isfinite(values).all() else None


def on_plateaus(
    claim: Claim, table: pd.DataFrame, x: str, y: str, ahead: int = 0
) -> list:
    """Test the middle of each plateau that the sizes reach."""

    def middle(kappa: float, level: int) -> float:
        return models[kappa].effective_dimension ** (level + 0.5)

    def error(kappa: float, level: int) -> lf.Estimate | None:
        return estimate(error_at(table, kappa, x, y, middle(kappa, level)))

    return claim.each(
        kappa={kappa: f"{d**kappa:.3g}" for kappa in (weak, strong)},
        level=lambda kappa: [
            k for k in range(max(degrees) - ahead) if error(kappa, k)
        ],
        degree=lambda level: [level + ahead],
        size=lambda kappa, level: [round(middle(kappa, level))],
    ).equals(
        lambda kappa, degree: models[kappa].plateau(degree),
        error,
        half_step,
        NEAREST,
    )


half_step, d_s = 0.5 / len(degrees), models[weak].d_s
NEAREST = "Within half a step, the stated level is the nearest one."

# %% [markdown]
# A smooth slope through the middle of every step would pass that test too. So a stricter test asks whether
# the curve is flat. It takes RF at the strongest signal, and measures how far the error falls between
# $d_{\rm eff}^{1.25}$ and $d_{\rm eff}^{1.75}$ neurons. That is the middle half of the plateau of degree 1. A
# true plateau does not fall there, and an even slope falls by half a step.
#
# We also make two measurements of the network. One is its error at $d_s^{3/2}$ neurons, where the theorem
# promises the plateau of degree 2 or better. The other is how much its error changes from the weakest signal
# to the strongest.


# %% tags=["hide-input"]
def staircase(table: pd.DataFrame, x: str, y: str, title: str) -> object:
    labels = {"N": "neurons $N$", "n": "training points $n$"}
    label = labels.get(x, r"$\log n \,/ \log d_{\rm eff}$")
    scale = "x" if x in labels else ""
    axes = plots.panel(label, "error", title, scale, ylim=(-0.03, 1.7))
    for k in () if y.startswith("degree") else (0, *degrees):
        style = {"color": plots.COLOURS["faint"], "ls": "--", "lw": 0.8}
        axes.axhline(models[weak].plateau(k), label=f"_plateau {k}", **style)
    for kappa, colour in zip(kappas, plots.shades(len(kappas)), strict=True):
        runs = table[table.kappa == kappa].dropna(subset=y)
        plots.band(axes, runs, x, y, color=colour, label=f"snr {d**kappa:.3g}")
    return axes


# %% tags=["hide-input"]
titles = {"rf": "Random features", "nt": "Neural tangent", "nn": "Network"}
panels = [staircase(fits, "N", key, title) for key, title in titles.items()]
panels[0].legend(loc="upper right")
alt = "Approximation error against the number of neurons, for three models and each signal-to-noise ratio."
caption = "**Theorem 1: the approximation error of three models.** Dashed lines are the plateaus, and predicting zero has the error 1. Training may miss the best network, so the least possible error of a network could be lower than shown."
chapter.figure("approximation", panels, alt, caption)

# %%
ends = models[strong].effective_dimension ** np.array([1.25, 1.75])
before, after = (error_at(fits, strong, "N", "rf", end) for end in ends)
networks = fits.dropna(subset="nn")
by_snr = networks.pivot_table("nn", "seed", "kappa")

theorem_1 = Claim.ghorbani("Theorem 1", setting="ours")
LEVEL = (
    "At snr <kappa> and ${} = <size>$, the level nearest to the error of {} is "
    "that of degree <degree>."
)
chapter.claims(
    on_plateaus(
        theorem_1("plateau-rf-<level>-kappa<kappa>", LEVEL.format("N", "RF")),
        fits,
        "N",
        "rf",
    ),
    on_plateaus(
        theorem_1("plateau-nt-<level>-kappa<kappa>", LEVEL.format("N", "NT")),
        fits,
        "N",
        "nt",
        ahead=1,
    ),
    theorem_1(
        "plateau-flat",
        f"At $d = {d}$ and the strongest signal, RF has a flat plateau of degree "
        "1 (its fall over the middle half, in steps).",
    ).at_most(
        0.25,
        estimate((before - after) * len(degrees)),
        "A plateau falls by 0 and a slope by 0.5, so the bound is halfway.",
    ),
    theorem_1(
        "plateau-nn",
        "With the weakest signal and $N = d_s^{3/2}$, the network is at or below "
        "the plateau of degree 2.",
    ).at_most(
        models[weak].plateau(2) + half_step,
        estimate(error_at(networks, weak, "N", "nn", d_s**1.5)),
        "The theorem is an upper bound, here with the same half step.",
    ),
    theorem_1(
        "network-ignores-snr",
        "The network's approximation error does not depend on the snr (weakest "
        "minus strongest, mean over widths).",
    ).equals(
        0,
        estimate(by_snr[weak] - by_snr[strong]) if weak < strong else None,
        half_step,
        "Half a step, as above.",
    ),
)

# %% [markdown] tags=["edition"]
# The network's curves for the different values of the snr lie on top of each other, in keeping with the
# theorem, whose bound does not depend on the snr. They also lie far below those of the other two models. The
# two linear models improve as the snr grows, and at the same width NT is about one step lower than RF.
#
# No flat plateau is visible, however. At this dimension one power of $d_{\rm eff}$ is not far from the next,
# which leaves little room for a plateau between them.

# %% [markdown]
# ## Theorem 2: generalisation
#
# The second question is the reverse of the first. Let the neurons be unlimited, so that a lazy network is a
# kernel machine, and give it only $n$ training points. How large is its error on new points?
#
# The theorem is about *kernel ridge regression*. This is the kernel machine of Eq. 0.5, with a number called
# the *ridge* added to the diagonal of the matrix $K(x_i, x_j)$, so that it need not fit the labels exactly.
# The kernel must be *rotation-invariant*: it must not change when both of its inputs are rotated together.
#
# :::{admonition} Theorem 2, in the limit of large $d$
# With $n$ training points and $d_{\rm eff}^{\ell} \ll n \ll d_{\rm eff}^{\ell+1}$, kernel ridge regression
# with a generic rotation-invariant kernel and a bounded ridge has the error $\lVert P_{>\ell}f\rVert^2$.
# :::
#
# This is the staircase of RF again, with points in the place of neurons. We test it with the NTK. A kernel's
# prediction is linear in the labels, so its fit to the whole target is the sum of its fits to the parts. We
# can therefore follow each degree by fitting it alone.
#
# Degree $\ell$ should be learnt when $n$ passes $d_{\rm eff}^{\ell}$. So it helps to write $n$ as a power of
# $d_{\rm eff}$. We call that power, $\log n/\log d_{\rm eff}$, the *order* of $n$. At every snr, degree
# $\ell$ should be half learnt at the order $\ell$.
#
# The poster also constructs a network whose need for data is set by $d_s$, not by $d_{\rm eff}$. It works in
# two steps. First it estimates the signal directions as the $d_s$ directions along which the training inputs
# vary most, which are their *principal components*. Then it is trained on those few coordinates alone. We
# train it lazily, so our second step is kernel regression in $d_s$ dimensions.
#
# The next cell computes the kernel's error at each $n$, on each degree and on the whole target. It also
# computes the error of the two-step construction, which we draw in the next section.


# %%
def kernel(
    x: np.ndarray, y: np.ndarray, x_test: np.ndarray, at: list
) -> np.ndarray:
    """Predictions from the first n points, for each n in `at`."""
    return lf.lazy_learning_curve(lift(x), y, lift(x_test), at, ridge=1e-3)


def kernel_curves(kappa: float, seed: int, design: dict, sizes: list) -> dict:
    model, rng = spiked(kappa, seed, **design), np.random.default_rng([seed, 2])
    x, x_test = model.sample(max(sizes), rng), model.sample(1000, rng)
    parts, truth = model.components(x), model.components(x_test)
    misses, pca = kernel(x, parts, x_test, sizes) - truth, []
    for n in sizes:
        top = np.linalg.svd(x[:n], full_matrices=False).Vh[: model.d_s].T
        (guess,) = kernel(x[:n] @ top, parts[:n].sum(axis=1), x_test @ top, [n])
        pca.append(np.mean((guess - truth.sum(axis=1)) ** 2))
    shares = np.mean(misses**2, axis=1) / np.mean(truth**2, axis=0)
    whole = np.mean(misses.sum(axis=2) ** 2, axis=1)
    alone = {f"degree {k}": shares[:, i] for i, k in enumerate(model.degrees)}
    return {"n": sizes, "kernel": whole, "pca": pca} | alone


run = partial(kernel_curves, design=design, sizes=sizes)
curves = chapter.sweep(run, kernel_factor * seeds, kappa=kappas)
curves = curves.explode(list(curves.columns[2:])).astype(float)
d_eff = {kappa: model.effective_dimension for kappa, model in models.items()}
curves["order"] = np.log(curves.n) / np.log(curves.kappa.map(d_eff))

# %% [markdown]
# To locate a step, we take the middle one of the target's degrees. For each snr and seed, we find the order
# at which the error on that degree first falls to half of its variance. If the theorem held at our dimension,
# that order would be the same at every snr. The curves, drawn against the order, would then *collapse* onto
# one. We measure how far they are from that by the largest of these orders minus the smallest.

# %%
followed, halfway = degrees[len(degrees) // 2], {kappa: [] for kappa in kappas}
for (kappa, _), run in curves.groupby(["kappa", "seed"]):
    least = np.minimum.accumulate(run[f"degree {followed}"])
    halfway[kappa].append(np.interp(-0.5, -least, run.order, np.nan, np.nan))
places = pd.DataFrame(halfway)  # where the followed degree is half learnt
spread = lf.jackknife(np.ptp, places) if places.notna().all(axis=None) else None

# %% tags=["hide-input"]
panels = [
    staircase(curves, "n", f"degree {k}", f"Degree {k} alone") for k in degrees
]
axes = staircase(
    curves, "order", f"degree {followed}", f"Degree {followed}, rescaled"
)
axes.axvline(followed, color="k", ls="--", lw=1.1, label="_predicted step")
panels[0].legend(loc="upper right")
alt = "The kernel's error on each degree against n, for each signal-to-noise ratio, and for one degree against the rescaled n."
caption = "**Theorem 2, degree by degree.** Each error is divided by that degree's variance, so predicting zero has the error 1. The last panel draws one degree again, against the order. There the theorem puts a sharp step at the dashed line."
chapter.figure("degrees", [*panels, axes], alt, caption)

# %%
theorem_2 = Claim.ghorbani("Theorem 2", setting="ours")
chapter.claims(
    theorem_2(
        "collapse-kappa<kappa>",
        f"At snr <kappa>, degree {followed} is half learnt nearer to the order "
        f"{followed} than to another whole number.",
    )
    .each(kappa={kappa: f"{d**kappa:.3g}" for kappa in kappas})
    .equals(
        followed,
        lambda kappa: estimate(places[kappa]),
        0.5,
        "The step must lie between the middles of its two plateaus, and the sizes "
        "must bracket it.",
    ),
    theorem_2(
        "collapse-spread",
        f"At $d = {d}$ the rescaled curves collapse (range over the snr of where "
        f"degree {followed} is half learnt).",
    ).at_most(0.1 * followed, spread, "The place is an exponent, and gets 10%."),
)

# %% [markdown] tags=["edition"]
# Each degree has its own step, and a higher degree needs more points. A stronger signal moves every step to
# the left, towards fewer points. Before their steps, the higher degrees have errors above 1, which is worse
# than predicting zero. With its tiny ridge the kernel must pass through the training labels. It does so with
# the wrong harmonics, and those add error at new points.
#
# In the last panel, drawing the curves against the order brings them closer, but **they do not collapse**.
# The step comes late at the snr where $d_{\rm eff}$ has its corner. Problem 1 comes back to that.

# %% [markdown]
# ## A trained network, and the gap
#
# Neither theorem says what a network learns from $n$ points by gradient descent, which is the case that
# matters in practice. So we train one, with 128 neurons, Adam and weight decay, and give the kernel the same
# points. The *gap* is the kernel's test error minus the network's, at the largest size at which we train
# both. In this chapter, then, a positive gap means that the network is ahead.
#
# The poster expects a positive gap at the weakest signal, and a smaller one at the strongest. We test both.
# We also apply the test of the nearest plateau to the kernel and to the two-step construction.


# %%
def network(
    kappa: float, n: int, seed: int, design: dict, weight_decay: float, steps: int
) -> dict:
    model, rng = spiked(kappa, seed, **design), np.random.default_rng([seed, 3, n])
    x, x_test = model.sample(n, rng), model.sample(2000, rng)
    y, y_test, scale = model.target(x), model.target(x_test), np.sqrt(np.mean(x**2))
    f = lf.fit_adam(x / scale, y, 128, rng, weight_decay, steps)
    guesses = {"feature": f(x_test / scale), "ntk": kernel(x, y, x_test, [n])[0]}
    return {key: np.mean((guess - y_test) ** 2) for key, guess in guesses.items()}


run = partial(network, design=design, weight_decay=weight_decay, steps=steps)
trained = chapter.sweep(run, seeds, kappa=kappas, n=network_sizes)
last = trained[trained.n == max(network_sizes)].assign(snr=d**trained.kappa)
gap = (last.ntk - last.feature).groupby([last.kappa, last.seed]).mean()


# %% tags=["hide-input"]
panels = [
    staircase(curves, "n", "kernel", "Kernel"),
    staircase(curves, "n", "pca", "Principal components, then training"),
    staircase(trained, "n", "feature", "Trained network"),
    plots.panel("snr", "error", f"The gap at $n = {max(network_sizes)}$", "xy"),
]
panels[0].legend(loc="upper right")
panels[2].set_xlim(panels[0].get_xlim())
for regime, label in (("feature", "trained network"), ("ntk", "kernel")):
    plots.band(panels[3], last, "snr", regime, **plots.style(regime, label=label))
panels[3].legend()
alt = "Test error against n for a kernel, a two-step construction and a trained network, and against the signal-to-noise ratio for the first and the last."
caption = "**Test error on a target that depends on a few directions of the input.** Predicting zero has the error 1. The snr is the inputs' variance along those directions, over that along the others. In the curves against $n$, a lighter colour is a higher snr, and the dashed lines are the errors of the best polynomials of each degree, from the lowest degree at the top. The last panel compares a trained network (blue) with the kernel machine (orange), at one number of training points."
chapter.figure("gap", panels, alt, caption, main=[1, 4])

# %%
construction = Claim.ghorbani("construction", setting="ours")
summary = Claim.ghorbani("summary", setting="ours")
chapter.claims(
    summary(
        "spiked-network-wins",
        f"In $d = {d}$, with the weakest signal the network beats the kernel "
        "(difference of errors).",
    ).above(0, estimate(gap[weak]), "Paired by seed."),
    summary(
        "spiked-gap-closes",
        "That difference is smaller with the strongest signal (by how much).",
    ).above(
        0,
        estimate(gap[weak] - gap[strong]) if weak < strong else None,
        "Paired by seed.",
    ),
    on_plateaus(
        theorem_2(
            "plateau-kernel-<level>-kappa<kappa>", LEVEL.format("n", "the kernel")
        ),
        curves,
        "n",
        "kernel",
    ),
    construction(
        "plateau-pca",
        "At the strongest signal and $n = d_s^{5/2}$, the level nearest to the "
        "two-step network's error is that of degree 2.",
    ).equals(
        models[strong].plateau(2),
        estimate(error_at(curves, strong, "n", "pca", d_s**2.5)),
        half_step,
        NEAREST,
    ),
)

# %% [markdown] tags=["edition"]
# Look at the last panel first. As the snr grows, the kernel's error falls steeply and the network's falls
# much less, so the gap between them closes. At the strongest signal the kernel is even slightly ahead.
#
# The second panel shows the two-step construction. From snr 4 upwards its error hardly depends on the snr,
# and at snr 2 it needs more points. At snr 1 it fails, because the inputs then vary equally in all
# directions, and principal components have nothing to find. The trained network, in the third panel, needs no
# such help from the inputs.

# %% [markdown]
# ## Where this departs from the paper
#
# - The authors' own simulations, which are not on the poster, use $d = 1024$, a target of degrees 2 to 4, and
#   up to $2^{20}$ points. The `paper` profile takes their dimensions and degrees. It stops at $n = 2^{16}$
#   points, where the factorised kernel matrix (its Cholesky factor) takes 17 GB of memory. It also stops the
#   linear models at 16,384 parameters.
# - The network's weight decay is fixed, and the kernel's ridge is tiny. We tune neither, since the labels
#   have no noise.
#
# ## Problems
#
# **1.** The corner in $d_{\rm eff} = \max\{d_s, d/{\rm snr}\}$ is sharp only in the limit of large $d$. Put
# the smooth $D = d_s + (d - d_s)/{\rm snr}$ in its place. Do the curves collapse better? Give the place of
# each step as an order: $\log n/\log d_{\rm eff}$ with the corner, and $\log n/\log D$ without it.

# %% tags=["hide-cell"]
corner = places.dropna(axis=1).mean()
if len(corner) < 2:
    chapter.say(
        "These sizes bracket the step for fewer than two values of the snr."
    )
else:
    rounded = d_s + (d - d_s) / d ** corner.index.to_series()
    smooth = corner * np.log(corner.index.map(d_eff)) / np.log(rounded)
    chapter.say(
        f"{'Yes' if np.ptp(smooth) < np.ptp(corner) else 'No'}, for the means over seeds. Over the snr, the step lies between "
        f"{corner.min():.2f} and {corner.max():.2f} with the corner, and between {smooth.min():.2f} and {smooth.max():.2f} without."
    )

# %% [markdown]
# **2.** For ${\rm snr} \ge 1$, show that the $D$ of Problem 1 lies between $d_{\rm eff}$ and $2d_{\rm eff}$.
# At which snr is $D/d_{\rm eff}$ largest? Explain why the theorems, as limits of large $d$, cannot tell $D$
# from $d_{\rm eff}$.

# %% [markdown] tags=["hide-cell"]
# Write $q = d/{\rm snr}$, so that $D = q + d_s\,(1 - 1/{\rm snr})$. For ${\rm snr} \ge 1$ this shows that
# $D \ge q$, and its first form shows that $D \ge d_s$. So $D \ge d_{\rm eff}$. Also
# $D \le q + d_s \le 2d_{\rm eff}$.
#
# While $q > d_s$, the ratio is $D/q = 1 + d_s\,({\rm snr} - 1)/d$, which rises with the snr. Beyond that it
# is $D/d_s$, which falls. So it is largest at the corner, ${\rm snr} = d/d_s$, where it is $2 - d_s/d$. The
# theorems see only $\log n/\log d_{\rm eff}$. A factor of at most 2 adds at most $\log 2$ to a denominator
# that grows without bound, and so drops out of the limit.

# %% [markdown]
# **3.** Find the exponent $\kappa$ at which the corner lies, in terms of $\eta$. Suppose that it is really
# $D$ that sets the place of a step. With `eta` set to 0.8, which of the `kappas` should then have the latest
# step in the rescaled panel? Make your prediction, and rerun the chapter to test it.

# %% tags=["remove-cell"]
chapter.verdicts()
