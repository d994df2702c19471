# %% [markdown]
# # Learning curves
#
# A *learning curve* shows the mean squared test error against the number $n$ of training points.
# {cite:t}`petrini2022` predict that it falls as $n^{-\beta}$, for points on a sphere in $d$ dimensions. A
# network that learns features keeps few neurons, and so is rough. On a smooth target it should therefore have
# a smaller exponent $\beta$ than a {doc}`lazy one <02_problem>`. On a constant, their Eq. 3.4 gives it
# $(d+2)/(d-1)$, against the lazy NTK's $2d/(d-1)$. Is that so?

# %% [markdown] tags=["edition"]
# **In three and five dimensions, the lazy regime does learn the constant faster**, with the predicted
# exponents. In two, the exponents tie, and it wins by a constant factor. The paper also draws targets at
# random, some rough and some smooth. Its prediction fits three of its four curves for those, and the fourth
# is undecided. The regimes should tie on rough targets and part on smooth ones. We see that in three
# dimensions, but not yet in five.

# %% [markdown]
# Here is the gap on the constant, with the NTK as the lazy regime's kernel. {glue:text}`headline`

# %% tags=["parameters"]
profile = "laptop"  # smoke, laptop, edition or paper: sets what you leave as is
dims = [2, 3, 5]  # input dimensions d
sizes = [8, 16, 32, 64, 128, 256, 512, 1024]  # training-set sizes n
ring_factor = 4  # on the ring, sizes go on doubling by up to this factor
seeds = 10  # independent draws of the points
lazy_seeds = 20  # independent draws for the kernels' exponents beyond the ring
ntk_factor = 2  # for the NTK's exponent there, sizes go on by up to this factor
n_test = 10000  # test points
tol = None  # duality gap of the minimum-norm solver; None tightens it as n grows
field_d = 5  # input dimension for the Gaussian targets
field_smoothness = [1, 2, 3.5, 5.5, 7.5]  # their smoothness exponents
field_sizes = [32, 64, 128, 256, 512]  # their training-set sizes
field_lazy_factor = 4  # for the NTK, they go on doubling by up to this factor
field_seeds = 4  # independent draws of each Gaussian target
teacher_factor = 1  # on the paper's teachers, the network's sizes grow by this
crossover_d = 3  # input dimension in which to look for the crossover
crossover_sizes = [32, 64, 128, 256]  # its training-set sizes
crossover_seeds = 4  # and its independent draws
limit_sizes = [64, 128, 256]  # sizes for the last test, in that dimension
limit_seeds = 3  # and its independent draws
first_seed = 0  # the first of the seeds

# %% tags=["hide-input"]
from lazyfeat.publishing.page import (
    Chapter,
    Claim,
    Integer,
    Real,
    Seeds,
    number,
    plots,
    short,
    with_interval,
)

FAR = [128, 256, 512, 1024]
chapter = Chapter(
    "04_learning_curves",
    globals(),
    dims=Integer(2, 100, many=True),
    sizes=Integer(many=True, smoke=[8, 16, 32]),
    ring_factor=Integer(1, 1024, smoke=1),
    seeds=Seeds(),
    lazy_seeds=Seeds(edition=80, paper=80),
    ntk_factor=Integer(1, 1024, smoke=1, edition=8, paper=8),
    n_test=Integer(smoke=500, paper=20_000),
    tol=Real(1e-11, 0.1, automatic=True, smoke=1e-8),
    field_d=Integer(2, 20),
    field_smoothness=Real(0.6, 15, many=True, smoke=[1.5, 5.5]),
    field_sizes=Integer(
        many=True, smoke=[8, 16], paper=[2**j for j in range(5, 11)]
    ),
    field_lazy_factor=Integer(1, 1024, smoke=1, edition=16, paper=8),
    field_seeds=Seeds(edition=12, paper=12),
    teacher_factor=Integer(1, 1024, edition=2),
    crossover_d=Integer(2, 20),
    crossover_sizes=Integer(many=True, smoke=[8, 16]),
    crossover_seeds=Seeds(edition=20, paper=20),
    limit_sizes=Integer(many=True, smoke=[8, 16], edition=FAR, paper=FAR),
    limit_seeds=Seeds(edition=12, paper=20),
)
chapter.require_solver_memory(
    "sizes", "field_sizes", "crossover_sizes", "limit_sizes"
)
floats = (max(sizes + limit_sizes) * ntk_factor) ** 2
chapter.require_memory(floats, "sizes", "limit_sizes", "ntk_factor")
chapter.require_memory(3 * n_test * max(dims), "n_test")
floats = 2 * (max(sizes) * ring_factor) ** 2 * (2 in dims)
chapter.require_memory(floats, "sizes", "ring_factor")
floats = (max(field_sizes) * field_lazy_factor) ** 2
floats += 25 * (max(field_sizes) * teacher_factor) ** 2
chapter.require_memory(floats, "field_sizes", "field_lazy_factor", "teacher_factor")

# %% [markdown]
# ## A constant target
#
# We compare three predictors. Two are lazy, and so are kernel machines. The *neural tangent kernel* (NTK)
# describes a network whose two layers are both trained. The *random feature kernel* (RFK) describes one in
# which only the output weights are trained.
#
# The third predictor is the feature regime. The authors reach it by gradient descent, with up to ten million
# steps in their published code. We solve directly for the limit of that training. It is the network of least
# norm, or total weight, that fits the data, Eq. 2.5.
#
# Eq. 3.4 gives each exponent as the smaller of two numbers. One comes from the roughness of the target, and
# is $2\nu_t/(d-1)$, where the smoothness $\nu_t$ is roughly the number of derivatives that the target has.
# The other comes from the roughness of the predictor. A constant is infinitely smooth, so only the second is
# left:
#
# $$ \begin{aligned} \beta^{\rm feature} &= (d+2)/(d-1), \\ \beta^{\rm NTK} &= 2d/(d-1), \\
# \beta^{\rm RFK} &= (2d+4)/(d-1). \end{aligned} $$
#
# We call these the *ceilings*, since Eq. 3.4 gives no target a larger exponent. In $d = 3$, for example, they
# are 2.5, 3 and 5. Doubling the data should then divide the NTK's error by $2^3 = 8$, and the feature
# regime's by only $2^{2.5}$, which is about 5.7.
#
# The function `learn_constant` is one run of the experiment. It draws $n$ points, labels each with 1, and
# fits the three predictors. It returns the mean squared error of each on fresh points. Each *seed* gives an
# independent draw. The helper `doubled` extends a list of sizes by doubling the largest.

# %%
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.patches import Circle

import lazyfeat as lf


def doubled(sizes: list, factor: int) -> list:
    return sizes + [max(sizes) * 2**j for j in range(1, factor.bit_length())]


def learn_constant(
    d: int, n: int, seed: int, n_test: int, tol: float | None
) -> dict:
    rng = np.random.default_rng([seed, d, n])
    x, y = lf.sample_sphere(n, d, rng), np.ones(n)
    x_test = lf.sample_sphere(n_test, d, rng)
    fits = {kernel: lf.fit_lazy(x, y, kernel) for kernel in ("ntk", "rfk")}
    fits["feature"] = lf.fit_min_norm(x, y, tol)
    return {name: np.mean((f(x_test) - 1) ** 2) for name, f in fits.items()}


# %% [markdown]
# The ring, $d = 2$, needs more care. There the error comes mostly from the widest gaps between training
# points. The NTK's predictor misses the target by about $\delta^2$ across a gap of width $\delta$. Squared
# and added up over the gap, that is an error of about $\delta^5$, so a gap twice as wide costs 32 times as
# much. For the RFK the power is 9.
#
# The rare draws with one very wide gap therefore carry the mean error. A few seeds would usually miss those
# draws, and we would think the mean more certain than it is. So on the ring we draw wide gaps more often than
# chance would, and multiply each error by a weight that undoes the bias. This is called *importance
# sampling*. The weighted mean still estimates the mean error over uniformly drawn points.
#
# The next cell defines such a run, and then runs the experiment for every dimension, size and seed.


# %%
def learn_on_ring(n: int, seed: int, n_test: int, tol: float | None) -> dict:
    rng, y = np.random.default_rng([seed, 2, n]), np.ones(n)
    x_test = lf.sample_sphere(n_test, 2, rng)
    x, weight = lf.sample_wide_gaps(n, 5, rng)
    fits = {"feature": (lf.fit_min_norm(x, y, tol), weight)}
    fits["ntk"] = lf.fit_lazy(x, y, "ntk"), weight
    if n <= 1024:  # beyond that, rounding swamps the RFK's tiny error
        x, weight = lf.sample_wide_gaps(n, 9, rng)
        fits["rfk"] = lf.fit_lazy(x, y, "rfk"), weight
    errors = {
        key: w * np.mean((f(x_test) - 1) ** 2) for key, (f, w) in fits.items()
    }
    return {"rfk": np.nan} | errors


runs = {}
for d in dims:
    if d == 2:
        run = partial(learn_on_ring, n_test=n_test, tol=tol)
        runs[d] = chapter.sweep(run, seeds, n=doubled(sizes, ring_factor))
    else:
        run = partial(learn_constant, n_test=n_test, tol=tol)
        runs[d] = chapter.sweep(run, seeds, d=[d], n=sizes)

# %% tags=["hide-input"]
panels = []
for d, group in runs.items():
    betas = {regime: lf.predicted_exponent(regime, d) for regime in plots.LABELS}
    panels.append(plots.learning_curves(group, f"$d = {d}$", betas, span=32))
alt = "Test error against the number of training points on logarithmic axes, for the feature regime, the NTK and the RFK."
caption = f"**Learning a constant on a sphere in $d$ dimensions**, after Fig. 4 of the paper. A steeper curve is faster learning. The RFK (brown) is the kernel machine of a network that trains only its last layer. Lines are means over {seeds} draws. Dashed lines have the predicted slopes, which the legend gives."
chapter.figure("constant", panels, alt, caption, main=[1, len(panels)])

# %% [markdown]
# Both axes are logarithmic, so a power law $n^{-\beta}$ is a straight line, and a steeper line means faster
# learning. On the ring, Eq. 3.4 gives $\beta = 4$ to both the feature regime and the NTK, so their lines
# should be parallel. In any higher dimension the blue line of the feature regime should be the shallowest.
# Its distance from the other two should then widen with $n$.
#
# To measure an exponent, we fit a straight line to the logarithm of the mean error against $\log n$. The
# theory is about large $n$, so we use only the sizes within a factor of eight of the largest. We then repeat
# the fit with one seed left out at a time, and the scatter of those fits gives a 95% interval.
#
# We also want the NTK's *lead*, which is its exponent minus the feature regime's. The ratio of the NTK's
# error to the feature regime's falls with just that exponent. So `lazy_lead` takes the ratio within each
# draw, which removes the luck that the two share, and fits a line to it. Lastly, the kernels are cheap to
# fit. Beyond the ring, we measure their own exponents on a separate set of draws, whose number is
# `lazy_seeds`. Eq. 3.4 is about large $n$, so we follow the NTK further, to `ntk_factor` times the largest
# size. The RFK cannot go so far, because rounding would swamp its error.


# %%
def lazy_lead(runs: pd.DataFrame) -> lf.Estimate | None:
    """The NTK's exponent minus the feature regime's, paired by seed."""
    return lf.fit_exponent(runs.assign(ratio=runs.ntk / runs.feature), "ratio")


def learn_lazily(d: int, seed: int, sizes: list, n_test: int) -> dict:
    x = lf.sample_sphere(max(sizes) + min(n_test, 2000), d, [seed, d])
    errors, y, x_test = {"n": sizes}, np.ones(len(x)), x[max(sizes) :]
    for kernel in ("ntk", "rfk"):
        guesses = lf.lazy_learning_curve(x, y, x_test, sizes, kernel)
        errors[kernel] = np.mean((guesses - 1) ** 2, axis=1)
    return errors


def follow_ntk(d: int, seed: int, sizes: list, n_test: int) -> dict:
    x = lf.sample_sphere(max(sizes) + min(n_test, 2000), d, [seed, d])
    guesses = lf.lazy_learning_curve(x, np.ones(len(x)), x[max(sizes) :], sizes)
    return {"n": sizes, "ntk": np.mean((guesses - 1) ** 2, axis=1)}


regimes = {"feature": "the feature regime", "ntk": "the NTK", "rfk": "the RFK"}
exponents = {(d, r): lf.fit_exponent(runs[d], r) for d in dims for r in regimes}
leads = {d: lazy_lead(runs[d]) for d in dims if d > 2}
early, further = {}, doubled(sizes, ntk_factor)
for d in leads:
    run = partial(learn_lazily, sizes=sizes, n_test=n_test)
    table = chapter.sweep(run, lazy_seeds, d=[d]).explode(["n", "ntk", "rfk"])
    early[d], exponents[d, "rfk"] = (
        lf.fit_exponent(table, r) for r in ("ntk", "rfk")
    )
    run = partial(follow_ntk, sizes=further, n_test=n_test)
    table = chapter.sweep(run, 2 * seeds, d=[d]).explode(["n", "ntk"])
    exponents[d, "ntk"] = lf.fit_exponent(table, "ntk")

# %% [markdown]
# The claims below test whether the lead is positive, and whether each exponent is within 10% of its
# prediction. A claim holds if its whole interval lies in the allowed range, and fails if the whole interval
# lies outside. Otherwise it is inconclusive.


# %%
def on_constant(source: Callable, regime: str) -> list:
    return (
        source(
            f"constant-{regime}-d<d>",
            f"On the constant in $d = <d>$, {regimes[regime]} has the exponent of "
            "Eq. 3.4.",
        )
        .each(d=dims)
        .has_exponent(
            lambda d: lf.predicted_exponent(regime, d),
            lambda d: exponents[d, regime],
        )
    )


# The authors train the network, and stop the kernel at the network's sizes.
place = "Fig. 4" if set(dims) <= {2, 3, 5} else "Eq. 3.4"
solved = Claim.petrini(place, setting="ours")
eq_3_4 = Claim.petrini("Eq. 3.4", setting="ours")
chapter.claims(
    solved(
        "constant-lazy-wins-d<d>",
        "On the constant in $d = <d>$, the NTK has a larger exponent than the "
        "feature regime.",
    )
    .each(d=list(leads))
    .above(0, lambda d: leads[d], "The difference, paired by seed."),
    on_constant(solved, "feature"),
    on_constant(solved, "ntk"),
    Claim.petrini(place, setting="authors")(
        "constant-early-ntk-d<d>",
        f"In $d = <d>$ the NTK has that exponent already with {max(sizes):,} "
        "points.",
    )
    .each(d=list(early))
    .has_exponent(lambda d: lf.predicted_exponent("ntk", d), lambda d: early[d]),
    on_constant(eq_3_4, "rfk"),
)

# %% tags=["hide-input"]
chapter.say(f"Beyond the ring, the NTK is followed up to $n = {max(further)}$.")
d = max(dims)
last = runs[d].groupby("n").mean().loc[max(sizes)]
text = f"In d = {d}, with {max(sizes):,} points, the error of the feature regime is {number(last.feature / last.ntk, 2)} times that of the NTK."
if exponents[d, "feature"] and exponents[d, "ntk"]:
    text += f" Their exponents are {exponents[d, 'feature'].value:.2f} and {exponents[d, 'ntk'].value:.2f}, against the predicted {short(lf.predicted_exponent('feature', d))} and {short(lf.predicted_exponent('ntk', d))}."
chapter.quote(headline=text)

# %% [markdown] tags=["edition"]
# There are nine exponents: three predictors, each at three values of $d$. All nine intervals lie within 10% of
# Eq. 3.4.
#
# One of them needed the larger sizes. Up to $n = 1024$, where the authors stop, the NTK in $d = 5$ has a
# steeper slope, whose interval reaches just past the allowed range. We extended the NTK's sizes after seeing
# that, because {doc}`Appendix F <f_replica>` predicts that this curve flattens as $n$ grows. It does.

# %% [markdown]
# ## The sparse features
#
# Why is a constant hard for a network that may choose its neurons? A constant looks the same from every
# direction, so representing it takes neurons in *every* direction, in equal amounts. The lazy network has
# those from its random start, and keeps them. The feature regime trades them for a few distinct neurons, its
# *atoms*. Such a network is called *sparse*.
#
# We can draw both sides on the ring. A kernel machine has no neurons to show, so for the lazy side we train
# an actual network of 300 neurons on eight points. We use {doc}`gradient descent <g_gradient_descent>` with a
# large output scale $\alpha$, as in the primer, and record the angle through which each neuron turns. For the
# feature side we fit the network of least norm to the same points.


# %%
def train_lazily(seed: int) -> dict:
    x = lf.ring(np.random.default_rng(seed).uniform(0, 2 * np.pi, 8))
    options = {"width": 300, "alpha": 1e4, "steps": 50_000, "tol": np.inf}
    f = lf.fit_gradient_descent(
        x, np.ones(8), "alpha", snapshots=[1], rng=seed, **options
    )
    cosines = np.sum(f.directions * f.snapshots[1].directions, axis=1)
    result = {"turn": np.degrees(np.arccos(cosines.clip(-1, 1))).mean()}
    result |= {"x": x, "training": f.training_error}
    return result | {"directions": f.directions.round(3)}


trained = chapter.sweep(train_lazily, seeds)
points = trained.x[0]
network = lf.fit_min_norm(points, np.ones(8), tol=1e-9)
atoms = network.directions * network.weights[:, None] / abs(network.weights).max()

# %% tags=["hide-input"]
panels = []
for regime, title, tips, thickness in [
    ("ntk", "Lazy: every direction", trained.directions[0], 0.6),
    ("feature", "Feature: a few atoms", np.vstack([atoms, -atoms]), 2),
]:
    axes = plots.panel(title=title, size=(2.9, 2.9), aspect="equal")
    axes.add_patch(Circle((0, 0), 1, fill=False, color=plots.COLOURS["faint"]))
    spokes = np.hstack([0 * tips, 0.92 * tips]).reshape(-1, 2)
    axes.plot(*spokes.T, color=plots.COLOURS[regime], lw=thickness, label="neurons")
    axes.plot(*points.T, "ko", ms=5, label="data")
    axes.set_axis_off()
    panels.append(axes)
alt = "Spokes from the centre of a circle show the directions of the neurons, and dots the eight training points."
caption = rf"**Neurons for a constant on eight points** (dots), after the left of Fig. 5a of the paper. The lazy network has been trained to a mean squared error of {number(trained.training[0], 1)} on them. Each atom is drawn along both $\theta$ and $-\theta$, which are interchangeable, with a length proportional to its weight."
chapter.figure("directions", panels, alt, caption)

# %%
fig_5a = Claim.petrini("Fig. 5a", setting="ours")
chapter.claims(
    fig_5a(
        "lazy-directions",
        "Lazy training leaves the neurons where they started (mean turn, in "
        "degrees).",
    ).at_most(
        1,
        lf.mean_estimate(trained.turn),
        "One degree is about the mean spacing of these neurons.",
    )
)

# %% [markdown]
# Each spoke is the direction of a neuron. The lazy spokes should fill the circle, and the feature regime
# should have only a few. An atom gets two opposite spokes because the neurons $\theta$ and $-\theta$ have
# their kinks in the same places. They differ only by a linear function, since $\sigma(u) - \sigma(-u) = u$
# for the ReLU $\sigma$.
#
# ## Has the solver converged?
#
# The solver approaches the least norm step by step. It stops when it can show that its norm exceeds the least
# by no more than a small fraction. The fraction that it can show is the *duality gap*, and the largest gap
# that we accept is the *tolerance*, `tol`.
#
# Where it stops could matter. Many networks fit the constant with almost the least norm, and the less sparse
# ones tend to generalise *better*. A solver that stops early would therefore flatter the feature regime. So
# we repeat a few runs with a tolerance ten times smaller, and find the largest relative change in the test
# error.


# %% tags=["control"]
def tighter(d: int, n: int, seed: int, n_test: int, tol: float | None) -> dict:
    usual = tol or lf.default_tolerance(n, d)
    first = learn_constant(d, n, seed, n_test, usual)
    second = learn_constant(d, n, seed, n_test, usual / 10)
    return {"usual": first["feature"], "tight": second["feature"]}


run = partial(tighter, n_test=n_test, tol=tol)
repeats = chapter.sweep(run, min(seeds, 2), d=dims, n=sizes[-2:][:1])

# %% tags=["nbval-ignore-output"]
chapter.claims(
    Claim.check(
        "solver-converged",
        f"At $n = {repeats.n.max()}$, a tenfold tighter tolerance hardly moves "
        "the test error (largest relative change).",
    ).at_most(
        0.02,
        abs(repeats.tight / repeats.usual - 1).max(),
        "A change of 2% shifts a slope over one decade by 0.01.",
    )
)

# %% [markdown]
# ## Gaussian targets
#
# The constant tests only the ceilings. To test the rest of Eq. 3.4 we need targets of finite smoothness
# $\nu_t$. The prediction is then $\beta = 2\nu_t/(d-1)$ in both regimes, until each reaches its ceiling.
#
# The paper's targets are *teachers*. A teacher is a wide network with random weights, which is never trained
# and only supplies the labels. Its activation is $\lvert u\rvert^a$, where $u = \theta\cdot x$ is a neuron's
# input. The larger the power $a$, the milder the kink at $u = 0$, and the teacher's smoothness is
# $\nu_t = a + 1/2$. An even whole power is an exception. Then $\lvert u\rvert^a = u^a$ has no kink, and the
# teacher is a polynomial, which is infinitely smooth.
#
# A teacher is a sum of many independent neurons, so at infinite width its values at any set of points are
# jointly Gaussian. Their covariance has a closed form. We can therefore draw the labels exactly, without
# building the teacher.
#
# Below, `learn_field` draws one such target, or *field*, and fits the feature regime and the NTK to it at
# each size. Then `fields` repeats that over seeds and smoothnesses, and `theory` gives the predicted
# exponent.


# %%
def learn_field(
    nu_t: float, d: int, seed: int, sizes: list, n_test: int, tol: float | None
) -> dict:
    rng, held = np.random.default_rng([seed, d]), min(n_test, 1000)
    x = lf.sample_sphere(max(sizes) + held, d, rng)
    y = lf.sample_field(x, lambda t: lf.teacher_covariance(t, nu_t - 0.5), rng)
    errors = {"n": sizes, "feature": [], "ntk": []}
    for n in sizes:
        fits = {"feature": lf.fit_min_norm(x[:n], y[:n], tol)}
        fits["ntk"] = lf.fit_lazy(x[:n], y[:n])
        for regime, f in fits.items():
            errors[regime].append(np.mean((f(x[-held:]) - y[-held:]) ** 2))
    return errors


def fields(smoothness: list, d: int, sizes: list, seeds: int) -> dict:
    run = partial(learn_field, sizes=sizes, n_test=n_test, tol=tol)
    table = chapter.sweep(run, seeds, nu_t=smoothness, d=[d])
    return dict(list(table.explode(["n", "feature", "ntk"]).groupby("nu_t")))


def theory(regime: str, d: int, nu_t: float) -> float:
    # An even power makes the teacher a polynomial, which is infinitely smooth.
    return lf.predicted_exponent(
        regime, d, np.inf if (nu_t - 0.5) % 2 == 0 else nu_t
    )


# %% [markdown]
# For the NTK there is a cheaper way, which lets us reach larger $n$. A kernel machine's prediction is linear
# in its labels. So its miss on a teacher is the sum of its misses on the teacher's single neurons, each times
# that neuron's output weight. These weights are independent and have mean zero. When we square the sum and
# average over them, the cross terms vanish. The mean error over all teachers is thus the mean error over
# single neurons, if both are scaled to a mean square of 1.
#
# The next cell computes that error, with 50 random neurons as targets. The costly step is to factorise the
# matrix of kernel values between the training points. That matrix does not depend on the labels, and one
# factorisation serves every size and every smoothness.

# %%
AUTHORS = [("feature", 1.5), ("feature", 4.5), ("ntk", 1.5), ("ntk", 6.5)]
every_nu = sorted({1.5, 6.5, *field_smoothness})
lazy_sizes = doubled(field_sizes, field_lazy_factor)


def learn_teachers(
    d: int, seed: int, every_nu: list, lazy_sizes: list, n_test: int
) -> dict:
    rng, held = np.random.default_rng([seed, d]), min(n_test, 2000)
    x = lf.sample_sphere(max(lazy_sizes) + held, d, rng)
    inputs = np.abs(x @ lf.sample_sphere(50, d, rng).T)
    y = np.hstack([inputs ** (nu_t - 0.5) for nu_t in every_nu])
    misses = lf.lazy_learning_curve(x, y, x[-held:], lazy_sizes) - y[-held:]
    squares = (
        np.mean(misses**2, axis=1).reshape(len(lazy_sizes), -1, 50).mean(axis=2)
    )
    power = np.mean(y**2, axis=0).reshape(-1, 50).mean(axis=1)
    errors = (squares / power).T
    return {"n": lazy_sizes * len(every_nu), "ntk": errors.ravel()} | {
        "nu_t": np.repeat(every_nu, len(lazy_sizes))
    }


run = partial(
    learn_teachers, every_nu=every_nu, lazy_sizes=lazy_sizes, n_test=n_test
)
averaged = chapter.sweep(run, field_seeds, d=[field_d])
averaged = dict(list(averaged.explode(["nu_t", "n", "ntk"]).groupby("nu_t")))

# %% [markdown]
# ### The paper's teachers
#
# Fig. G.1 of the paper shows four learning curves in $d = 5$. Each regime learns one rough teacher and one
# smooth one. The rough teacher has $a = 1$ for both regimes. The smooth one has $a = 4$ for the feature
# regime, up to $n = 1024$, and $a = 6$ for the NTK, up to $n = 8192$. Both of these powers are even, so on
# them each regime should reach its ceiling. We measure the four exponents with the same teachers, in the
# dimension `field_d`.

# %%
network_sizes = doubled(field_sizes, teacher_factor)
curves = {"feature": fields([1.5, 4.5], field_d, network_sizes, field_seeds)}
curves["ntk"] = averaged


# %% tags=["hide-input"]
panels = []
for regime, nu_t in AUTHORS:
    table, law = curves[regime][nu_t][["n", regime]], theory(regime, field_d, nu_t)
    title = f"$d = {field_d}$, $a = {nu_t - 0.5:g}$"
    panels.append(plots.learning_curves(table, title, {regime: law}, span=8))
alt = "Learning curves of the feature regime and of the NTK, each on a rough and on a smooth teacher."
caption = "**Rough and smooth teachers**, after Fig. G.1 of the paper. The first two panels show the feature regime, on a rough teacher and on a smooth one. The last two show the NTK. Dashed lines have the slopes of Eq. 3.4."
chapter.figure("teachers", panels, alt, caption)


# %%
def on_teacher(regime: str, nu_t: float) -> Claim:
    fig_g1 = Claim.petrini(
        "Fig. G.1", setting="authors" if regime == "ntk" else "ours"
    )
    a, curve = f"{nu_t - 0.5:g}", curves[regime][nu_t]
    return fig_g1(
        f"teacher-curve-{regime}-{a}",
        f"On the teacher with $a = {a}$ in $d = {field_d}$, {regimes[regime]} has "
        f"the exponent of Eq. 3.4 by $n = {curve.n.max()}$.",
    ).has_exponent(theory(regime, field_d, nu_t), lf.fit_exponent(curve, regime))


chapter.claims(on_teacher(regime, nu_t) for regime, nu_t in AUTHORS)

# %% [markdown] tags=["edition"]
# Three of the four exponents are within 10% of Eq. 3.4. The fourth is the feature regime's on the rough
# teacher, where the curve is somewhat steeper than predicted. Its interval lies partly within the 10% and
# partly beyond, so that claim is undecided.
#
# Notice that the curves of the two smooth teachers end at different sizes. The feature regime's ends at
# $n = 1024$, where the NTK's is still bending and has not reached its final slope. So Fig. G.1 by itself does
# not say which regime is ahead at that size.

# %% [markdown]
# ### The crossover
#
# Imagine making the target smoother and smoother. By Eq. 3.4 the two exponents at first rise together. At
# $\nu_t = (d+2)/2$ the feature regime reaches its ceiling, while the NTK's exponent goes on rising until
# $\nu_t = d$. Beyond the ring, then, a tie on rough targets turns into a lead for the NTK on smooth ones. We
# call this change the *crossover*.
#
# The slope of a learning curve still drifts with $n$ at the sizes that we can afford. A fair comparison must
# therefore give both regimes the same sizes. We compare them in two settings.
#
# - In the dimension `crossover_d` we test the NTK's lead, with both regimes on the same draws.
# - In the dimension `field_d` we test each regime's own exponent. The NTK's comes from the average over
#   teachers above, cut down to the sizes of the feature regime.
#
# The dimension matters because $n$ points pin down the target's spherical harmonics, its Fourier modes on the
# sphere, only up to a degree of order $n^{1/(d-1)}$. Eq. 3.4 assumes that this degree is high. In a lower
# dimension, the same number of points reaches a higher degree.

# %% [markdown] tags=["edition"]
# We use the paper's dimension, five, for `field_d`, and a lower one, three, for `crossover_d`.

# %%
by_dimension = {
    field_d: fields(field_smoothness, field_d, field_sizes, field_seeds)
}
low = fields(field_smoothness, crossover_d, crossover_sizes, crossover_seeds)
by_dimension = {crossover_d: low} | by_dimension
slopes, field_leads = {}, {}
for d, tables in by_dimension.items():
    for regime in ("feature", "ntk"):
        slopes[d, regime] = {
            nu: lf.fit_exponent(t, regime) for nu, t in tables.items()
        }
    field_leads[d] = {nu_t: lazy_lead(table) for nu_t, table in tables.items()}
for (
    nu_t
) in field_smoothness:  # the kernel's own slope, with the targets averaged out
    shared = averaged[nu_t][averaged[nu_t].n <= max(field_sizes)]
    slopes[field_d, "ntk"][nu_t] = lf.fit_exponent(shared, "ntk")

# %% tags=["hide-input"]
panels, nus = [], np.linspace(0.05, max(field_smoothness) + 0.5, 100)
for d, tables in by_dimension.items():
    title = rf"$d = {d}$, $n \leq {tables[field_smoothness[0]].n.max()}$"
    axes = plots.panel(r"target smoothness $\nu_t$", r"exponent $\beta$", title)
    for regime in ("feature", "ntk"):
        line = plots.style(regime, marker="", ls="--", label=f"_Eq. 3.4, {regime}")
        axes.plot(nus, [lf.predicted_exponent(regime, d, nu) for nu in nus], **line)
        plots.estimates(axes, slopes[d, regime], **plots.style(regime))
    axes.legend(loc="lower right")
    panels.append(axes)
alt = "The measured exponents of both regimes against the target's smoothness, with a panel for each input dimension."
caption = "**The crossover**, after the first row of Fig. G.1 of the paper. The exponents are fitted over the sizes that both regimes share, and the bars are 95% intervals. Dashed lines are Eq. 3.4."
chapter.figure("gaussian", panels, alt, caption)


# %%
def predicted_lead(nu_t: float) -> float:
    return theory("ntk", crossover_d, nu_t) - theory("feature", crossover_d, nu_t)


lead, both = field_leads[crossover_d], {r: regimes[r] for r in ("feature", "ntk")}
where = rf"With $\nu_t = <nu_t>$ in $d = {crossover_d}$, the NTK has"
chapter.claims(
    eq_3_4(
        "crossover-<nu_t>",
        f"{where} the feature regime's exponent (the difference).",
    )
    .each(nu_t=[nu for nu in lead if predicted_lead(nu) == 0])
    .equals(
        0,
        lambda nu_t: lead[nu_t],
        lambda nu_t: 0.1 * theory("ntk", crossover_d, nu_t),
        "10% of the exponent.",
    ),
    eq_3_4("crossover-<nu_t>", f"{where} the larger exponent (the difference).")
    .each(nu_t=[nu for nu in lead if predicted_lead(nu) > 0])
    .above(0, lambda nu_t: lead[nu_t], "Paired by seed."),
    eq_3_4(
        "gaussian-<regime>-<nu_t>",
        r"With $\nu_t = <nu_t>$ in $d = <d>$, <regime> has the exponent of Eq. "
        f"3.4 by $n = {max(field_sizes)}$.",
    )
    .each(d=[field_d], nu_t=field_smoothness, regime=both)
    .has_exponent(theory, lambda d, nu_t, regime: slopes[d, regime][nu_t]),
)

# %% [markdown]
# Each marker is the exponent of one whole learning curve. Where the two dashed lines coincide, Eq. 3.4
# predicts a tie. Where they part, the NTK's orange markers should lie above the blue ones.

# %% [markdown] tags=["edition"]
# **In three dimensions the crossover shows.** The exponents tie on the roughest target, $\nu_t = 1$. At
# $\nu_t = 2$, where a tie is also predicted, the feature regime's is slightly larger. The NTK has the larger
# exponent at $\nu_t = 3.5$ and at 5.5, as predicted. On the smoothest target, $\nu_t = 7.5$, we cannot tell
# the two apart. The NTK is still short of its ceiling there.
#
# **In five dimensions it does not show by $n = 512$.** The two regimes have nearly the same exponent on every
# target. Compared with Eq. 3.4, both curves are too steep on the rough targets, and too shallow on the
# smoothest.

# %% [markdown]
# ### Finite size, or a wrong theory?
#
# Where an exponent misses its prediction, is the theory wrong, or is $n$ just too small? The second
# possibility is called a *finite-size* effect. Eq. 3.4 rests on two *spectra*, which say how much weight the
# kernel and the target give to the harmonics of each degree. It takes both to be power laws in the degree,
# and they become so only at high degrees. In five dimensions, for example, a thousand points reach only
# degree 10, where neither is a power law yet.
#
# For the NTK we can settle the question. The {doc}`replica formula <f_replica>`, which comes from statistical
# physics, predicts a kernel's error at any $n$ from the exact spectra. If finite size is the cause, two
# things must be true. The formula must match the measured exponent at our sizes, and it must approach Eq. 3.4
# at much larger ones.
#
# The next cell computes the formula's exponent. We compare it with the NTK's curves averaged over teachers,
# now up to their largest size. In the table, the second and third columns should agree with each other, and
# so should the last two.


# %%
def replica_exponent(nu_t: float, sizes: list) -> float:
    k, a, d = np.arange(3000), nu_t - 0.5, field_d
    # The teacher's spectrum is the square of its activation's, from a recurrence.
    target = np.zeros(len(k))
    target[::2] = np.cumprod(np.append(1, (a - k[:-2:2]) / (k[:-2:2] + a + d))) ** 2
    phi, count = lf.eigenvalues("ntk", d, k[-1]), lf.multiplicity(k, d)
    curve = lf.replica_curve(phi, count, target, sizes, ridge=1 - phi @ count)
    return -np.polyfit(np.log(sizes), np.log(curve.error), 1)[0]


window = [n for n in lazy_sizes if n >= max(lazy_sizes) / 8]
far = 100.0 ** (field_d - 1)  # enough points to reach degrees in the hundreds
simulated = {
    nu_t: lf.fit_exponent(table, "ntk") for nu_t, table in averaged.items()
}
formula = {nu: replica_exponent(nu, window) for nu in every_nu if len(window) > 1}

# %% tags=["hide-input"]
chapter.table(
    {
        r"$\nu_t$": f"{nu_t:g}",
        f"NTK, $n \\le {window[-1]}$": with_interval(simulated[nu_t]),
        "formula, same $n$": f"{formula[nu_t]:.2f}",
        f"at $n$ = {short(far)}": f"{replica_exponent(nu_t, [far, 2 * far]):.2f}",
        "Eq. 3.4": short(theory("ntk", field_d, nu_t)),
    }
    for nu_t in formula
)

# %%
eq_f1 = Claim.petrini("Eq. F.1", setting="ours")
chapter.claims(
    eq_f1(
        "finite-size-<nu_t>",
        r"With $\nu_t = <nu_t>$, the NTK has the slope of the replica formula "
        "over the same sizes.",
    )
    .each(nu_t=list(formula))
    .has_exponent(lambda nu_t: formula[nu_t], lambda nu_t: simulated[nu_t])
)

# %% [markdown] tags=["edition"]
# **For the NTK it is finite size.** The formula matches every measured exponent closely, even where Eq. 3.4
# misses. At sizes far beyond what we can simulate, the same formula gives the exponents of Eq. 3.4.
#
# The feature regime has no such formula. Like the NTK, it is too steep on the rough targets and too shallow
# on the smoothest. That suggests the same cause, but does not show it.

# %% [markdown]
# ### Where the limit can be seen
#
# Gaussian targets are what Eq. 3.4 is stated for, so it deserves a test at sizes where it has a chance. That
# calls for high degrees, and so for a low dimension and many points. In three dimensions a thousand points
# reach about degree 45. We repeat the crossover's targets there, and take each regime as far as we can
# afford. The feature regime stops at the last of the `limit_sizes`, and the NTK goes on by the factor
# `ntk_factor`.

# %%
longest = doubled(limit_sizes, ntk_factor)
run = partial(
    learn_teachers, every_nu=field_smoothness, lazy_sizes=longest, n_test=n_test
)
table = chapter.sweep(run, limit_seeds, d=[crossover_d])
in_limit = {
    "feature": fields(field_smoothness, crossover_d, limit_sizes, limit_seeds),
    "ntk": dict(list(table.explode(["nu_t", "n", "ntk"]).groupby("nu_t"))),
}

# %%
chapter.claims(
    eq_3_4(
        "field-limit-<regime>-<nu_t>",
        r"With $\nu_t = <nu_t>$ in $d = <d>$, <regime> has the exponent of Eq. "
        "3.4 by $n = <n>$.",
    )
    .each(
        d=[crossover_d],
        nu_t=field_smoothness,
        regime=both,
        n=lambda regime, nu_t: [in_limit[regime][nu_t].n.max()],
    )
    .has_exponent(
        theory, lambda regime, nu_t: lf.fit_exponent(in_limit[regime][nu_t], regime)
    )
)

# %% [markdown] tags=["edition"]
# **The NTK has the exponent of Eq. 3.4 on all five targets.** So does the feature regime on the two roughest,
# where the regimes are predicted to tie. On the three smoother targets the feature regime stops improving, as
# predicted. Its exponent stays near {measured}`field-limit-feature-5.5`, which is well below the NTK's 3, and
# a little below its own predicted ceiling of 2.5. The three intervals each reach just past the allowed range,
# so those claims are undecided.

# %% [markdown]
# ## Where this departs from the paper
#
# - The paper's curves for the feature regime come from gradient descent with a small penalty on the weights.
#   On the ring they leave the theory at large $n$, for lack of training time. Ours are the limit of infinite
#   training time.
# - We add the RFK, which the paper predicts but does not plot. On the ring we never fit it beyond $n = 1024$,
#   because rounding would swamp its tiny error.
# - The authors' smooth teachers have even powers, which make them polynomials. The default targets of our
#   crossover avoid those powers. A miss on a target that the authors did not run does not contradict
#   Fig. G.1.
#
# ## Problem
#
# Use the ceilings to find the power of $n$ with which the feature regime's error on the constant grows
# relative to the NTK's. In $d = 4$, by what factor should this ratio grow from $n = 128$ to $n = 1024$? Write
# down your prediction, and then test it by rerunning the chapter with `dims = [4]`.

# %% [markdown] tags=["hide-cell"]
# The exponents are $2d/(d-1)$ for the NTK and $(d+2)/(d-1)$ for the feature regime. So the ratio of the
# errors grows as $n^{(d-2)/(d-1)}$. In $d = 4$ that is $n^{2/3}$, and eight times the points multiply the
# ratio by $8^{2/3} = 4$.

# %% tags=["remove-cell"]
chapter.verdicts()
