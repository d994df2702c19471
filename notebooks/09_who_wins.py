# %% [markdown]
# # Who wins
#
# One paper finds that learning features hurts, and the other that it helps. What decides? This chapter is the
# book's own. Its inputs lie on the unit sphere in $d$ dimensions, and its labels are exact.
#
# Write the *target*, the function to be learnt, as a mixture of neurons with the least total weight. Their
# directions form a set on the same sphere. Let $s$ be the **dimension of that set**. The target
# $\lvert x_1\rvert$ takes two neurons, so $s = 0$. The target $\sqrt{x_1^2 + x_2^2}$ takes infinitely many,
# which form a circle, so $s = 1$. A constant takes neurons everywhere, so $s = d - 1$. The set is *thin* if
# $s < d - 1$.

# %% [markdown] tags=["edition"]
# **With $n$ training points, the error of a network that learns features falls about as $n^{-(s+3)/s}$.** We
# call that *the law*. At $s = d - 1$ it is the rate of {cite:t}`petrini2022`, and at $s = 0$ the error drops
# to zero. The network can put all its neurons on the target's set, and a kernel machine cannot. So on a thin
# set the network's error falls faster, and it wins once $n$ is large enough. That can take more points than
# we ran, as in the row $s = 2$ below. It loses if neurons are needed smoothly everywhere and $d > 2$. Without
# biases, even $x_1^2$ needs them everywhere.
#
# The law is measured in two to five dimensions, and {doc}`proved for some targets <l_upper_bound>`. It
# {doc}`can fail <m_breaking_the_law>`, for example where neurons of opposite sign meet.

# %% tags=["parameters"]
profile = "laptop"  # smoke, laptop, edition or paper: sets what you leave as is
sizes = [32, 64, 128, 256, 512]  # training-set sizes n for the learning curves
law_seeds = 8  # independent draws for each target
lazy_seeds = 80  # independent draws for the NTK's exponents
lazy_factor = 1  # for those, the sizes go on doubling by up to this factor
n_test = 5000  # test points
first_seed = 0  # the first of the seeds

# %% tags=["hide-input"]
from lazyfeat.publishing import page
from lazyfeat.publishing.page import Claim, Integer, Seeds, plots

chapter = page.Chapter(
    "09_who_wins",
    globals(),
    sizes=Integer(many=True, smoke=[8, 16], paper=[32, 64, 128, 256, 512, 1024]),
    law_seeds=Seeds(smoke=1, edition=16, paper=20),
    lazy_seeds=Seeds(paper=200),
    lazy_factor=Integer(1, 1024, edition=4, paper=8),
    n_test=Integer(smoke=300),
)
chapter.require_solver_memory("sizes")
chapter.require_memory(300 * n_test, "n_test")
chapter.require_memory((max(sizes) * lazy_factor) ** 2, "sizes", "lazy_factor")

# %% [markdown]
# ## Two exponents from one measure
#
# The test error $\epsilon$ of each regime falls as a power of the number of training points,
# $\epsilon \sim n^{-\beta}$. The regime with the larger exponent $\beta$ wins once $n$ is large enough, so we
# want to predict $\beta$ for both. The feature regime is the network of least norm, that is, of least total
# weight. The lazy regime is regression with the neural tangent kernel, the NTK.
#
# We start by describing the target $f^*$ in the network's own terms. A *measure* $\gamma$ says how much
# weight, positive or negative, lies on the neurons of each direction $\theta$. With $\sigma$ the ReLU, let
# $\gamma$ be the measure of least norm for which
#
# $$
# f^*(x) = \int \sigma(\theta\cdot x)\, d\gamma(\theta).
# $$
#
# Suppose that this weight is spread smoothly over a set of directions of dimension $s$. We call the weight
# per unit of length or area its *density*. Both arguments below are heuristic: they follow powers of $n$, and
# drop all constant factors.
#
# **The feature regime** has about $n$ distinct neurons, its atoms, and it can put them all on that set. Cut
# the set into $n$ equal cells, and let one atom stand in for each. A cell then has a weight of about $1/n$.
# It takes $\delta^{-s}$ cells of diameter $\delta$ to cover a set of dimension $s$, so $\delta = n^{-1/s}$.
#
# How well can one atom replace a cell? Give it the cell's total weight and mean direction. At an input $x$
# where all the cell's neurons are on, each is linear in $\theta$, so the atom gives their sum exactly. Where
# all are off, both give zero. The atom is wrong only on the band of inputs where some of the cell's neurons
# are on and some are off. That band fills a share $\delta$ of the sphere. Inside it every $\theta\cdot x$ is
# within about $\delta$ of zero, so the miss is $\delta$ times the cell's weight, or $\delta/n$.
#
# One cell therefore adds $\delta\,(\delta/n)^2$ to the mean squared error. If the misses of the $n$ cells are
# uncorrelated, their squares add up:
#
# $$
# \epsilon \sim n\,\delta\,(\delta/n)^2 = \delta^3/n.
# $$
#
# Putting in $\delta = n^{-1/s}$ gives $\epsilon \sim n^{-1-3/s}$, and so the formula that we call *the law*:
#
# $$
# \beta^{\rm feature} = \frac{s+3}{s}. \tag{9.1}
# $$
#
# At $s = d - 1$ this is Eq. 3.4b for a smooth target. {doc}`Appendix J <j_lower_bound>` proves, for every
# $s > 0$ and every $d$, that no network of $n$ neurons without biases can beat this rate. (A *bias* is a
# number $b$ that a neuron adds to its input, to give $\sigma(\theta\cdot x + b)$.)
# {doc}`Appendix L <l_upper_bound>` proves that the network of least norm attains it, up to a logarithm, if
# positive weight is spread over the whole sphere, or over the sphere of a subspace with $s \ge 3$. For other
# targets it is a conjecture, which this chapter tests. At $s = 0$ the target is itself a network of a few
# neurons, and the error should drop to zero.
#
# **The NTK** cannot move its neurons onto the set. It learns a target's coarse shape first, and its fine
# detail later. So we must ask how much of the target is fine detail. We measure that with the spherical
# harmonics of {doc}`chapter 3 <03_asymptotics>`, whose degree $k$ is a frequency. A function's *power* in
# degree $k$ is the part of its mean square that lies in the harmonics of that degree.
#
# We find the target's power in three steps. As an example, keep in mind a circle of neurons on the ordinary
# sphere, which has $s = 1$ and $d = 3$.
#
# 1. **The power of the measure.** Keeping only the degrees up to $k$ blurs the measure over an angle $1/k$.
#    The circle becomes a band that fills a share $1/k$ of the sphere. Its total weight is unchanged, so its
#    density rises to $k$, and its mean square is $k^2 \times 1/k = k$. A general set is blurred in
#    $d - 1 - s$ directions, and each gives such a factor $k$. So the degrees up to $k$ together have the
#    power $k^{d-1-s}$. Degree $k$ alone has the derivative of that, or about $k^{d-2-s}$.
# 2. **From the measure to the target.** Each neuron is a ReLU, which is a fairly smooth function. So adding
#    up neurons damps the high degrees. By Eq. 3.3, it multiplies the power in degree $k$ by $k^{-(d+2)}$.
#    That leaves $k^{-(s+4)}$, which is $k^{-5}$ for the circle.
# 3. **The detail beyond a degree.** The sum of $k^{-(s+4)}$ over all the degrees beyond $k$ is about
#    $k^{-(s+3)}$.
#
# There are about $k^{d-1}$ harmonics up to the degree $k$, and $n$ points can fix about $n$ of them. So the
# kernel learns the degrees up to $k \sim n^{1/(d-1)}$, and its error is the power beyond them. As in
# Eq. 3.4a, this gives
#
# $$
# \beta^{\rm NTK} = \frac{s+3}{d-1}. \tag{9.2}
# $$
#
# The two exponents have the same numerator. They differ because the network works in the $s$ dimensions of
# the set, and the kernel in all $d - 1$ dimensions of the sphere. On a thin set, then, the network has the
# larger exponent.
#
# Eq. 9.2 holds only for thin sets. A smooth density on the *whole* sphere has almost no power in high
# degrees, so it makes a smooth target. The NTK's exponent then jumps to the largest value that Eq. 3.4a
# allows, $2d/(d-1)$, which we call its *ceiling*. For $d > 2$ the ceiling is above the network's exponent,
# $(d+2)/(d-1)$.
#
# ## Targets made to order
#
# To test the law we need targets whose $s$ we know. So we choose the measure first, and let it make the
# target. Our main building block is a *cone*: the length of the input's projection on a subspace, such as
# $\sqrt{x_1^2 + x_2^2}$. It is made by neurons that are spread evenly over the unit vectors of that subspace.
# For a plane those vectors form a circle, and so $s = 1$.
#
# Our six targets are in $d = 4$. They vary two things, one at a time: the dimension $s$, and the number of
# input directions that the target *ignores*, which means that its formula does not contain them.
#
# | Name | The target | Its neurons |
# | --- | --- | --- |
# | *ridges* | $\sum_i \lvert x_i\rvert$, where each term is one *ridge* | eight points |
# | *one-cone* | the cone of $x_1, x_2$ | one circle |
# | *two-cones* | that, plus the cone of $x_3, x_4$ | two circles |
# | *wide-cones* | the cone of $x_1, x_2, x_3$, plus that of $x_2, x_3, x_4$ | two spheres of dimension 2 |
# | *constant* | the cone of all four coordinates, which is 1 | everywhere, evenly |
# | *square* | a multiple of $x_1^2$ | everywhere, with both signs |
#
# The next cell builds them. Each is given by its measure of least norm, as
# {doc}`appendix M <m_breaking_the_law>` checks.

# %%
from functools import partial

import numpy as np
import pandas as pd

import lazyfeat as lf


def target(name: str) -> lf.NeuronMeasure:
    axes, cone = np.eye(4), lf.neurons_in_subspace
    return {
        "ridges": lf.neurons_at(np.vstack([axes, -axes]), 1),  # Σ|x_i|
        "one-cone": cone(axes[:2]),  # |(x₁, x₂)|
        "two-cones": cone(axes[:2]) + cone(axes[2:]),
        "wide-cones": cone(axes[:3]) + cone(axes[1:]),
        "constant": cone(axes),
        "square": lf.neurons_on_sphere(4, lambda t: 5 * t**2 - 1, k_max=2),  # x₁²
    }[name]


IGNORED = {"ridges": 0, "one-cone": 2, "two-cones": 0, "wide-cones": 0}
IGNORED |= {"constant": 0, "square": 3}
measures = {name: target(name) for name in IGNORED}

# %% [markdown]
# ## The race
#
# In a *race*, both regimes learn one target from the same training points, and we compare their errors on the
# same test points. The next cell runs it for every target and every size $n$. It repeats each race on several
# independent draws of the points.

# %%
EXACT = 1e-12  # a smaller error is exact recovery, less the solver's rounding


def errors(
    x: np.ndarray, y: np.ndarray, n_test: int, s: float, bias: float = 0
) -> dict:
    """The first n_test points test both regimes, and the others train them."""
    train, test = slice(n_test, None), slice(n_test)
    # The solver's tolerance must follow the error, which s sets.
    tol = lf.default_tolerance(len(x[train]), round(s) + 1 if s else x.shape[1])
    fits = {
        "feature": lf.fit_min_norm(x[train], y[train], tol, bias=bias),
        "ntk": lf.fit_lazy(x[train], y[train], bias=bias),
    }
    squares = {regime: (f(x[test]) - y[test]) ** 2 for regime, f in fits.items()}
    return {regime: max(EXACT, square.mean()) for regime, square in squares.items()}


def learn(name: str, n: int, seed: int, n_test: int) -> dict:
    measure = target(name)
    x = lf.sample_sphere(n_test + n, measure.d, seed)
    return errors(x, measure(x), n_test, measure.dimension, measure.bias)


run = partial(learn, n_test=n_test)
runs = {
    name: chapter.sweep(run, law_seeds, name=[name], n=sizes) for name in measures
}

# %% [markdown]
# Next we measure each exponent, as the slope of the mean error against $n$ on logarithmic axes. The NTK's
# error depends heavily on the few training points that lie nearest to a kink of the target, so it varies much
# from draw to draw. We therefore measure its own slope on more draws, and on larger sizes too if
# `lazy_factor` is above 1. Every comparison of the two errors still uses the same sizes and draws for both.

# %%
lazy_sizes = sizes + [max(sizes) * 2**j for j in range(1, lazy_factor.bit_length())]


def learn_lazily(seed: int, lazy_sizes: list, n_test: int) -> dict:
    """One factorisation serves every size and every target."""
    x = lf.sample_sphere(n_test + max(lazy_sizes), 4, seed)
    y = np.column_stack([target(name)(x) for name in IGNORED])
    guesses = lf.lazy_learning_curve(x[n_test:], y[n_test:], x[:n_test], lazy_sizes)
    squares = np.mean((guesses - y[:n_test]) ** 2, axis=1)
    return {"n": lazy_sizes} | dict(zip(IGNORED, squares.T, strict=True))


run = partial(learn_lazily, lazy_sizes=lazy_sizes, n_test=n_test)
lazy_runs = chapter.sweep(run, lazy_seeds).explode(["n", *measures])
measured = {("ridges", "feature"): None}  # it should be exact, and have no slope
for name, measure in measures.items():
    measured[name, "ntk"] = lf.fit_exponent(lazy_runs, name)
    if measure.dimension > 0:
        measured[name, "feature"] = lf.fit_exponent(runs[name], "feature")

# %% [markdown]
# At $s = 0$ we expect no error at all. But the solver stops once its norm is within a set tolerance of the
# least one, and that leaves a small error in the race. To test for exact recovery, the next cell solves the
# *ridges* again with a far finer tolerance. It also defines the feature regime's *lead*: the number of
# decades, or factors of ten, by which its error is below the NTK's. From here on,
# `lf.predicted_exponent(regime, d, s=s)` gives Eq. 9.1 and Eq. 9.2.


# %%
def recover(n: int, seed: int, n_test: int) -> dict:
    x = lf.sample_sphere(n_test + n, 4, seed)
    y = target("ridges")(x)
    network = lf.fit_min_norm(x[n_test:], y[n_test:], tol=1e-9)
    return {"error": max(EXACT, np.mean((network(x) - y) ** 2))}


run = partial(recover, n_test=n_test)
recovered = chapter.sweep(run, law_seeds, n=sizes[:3][-1:]).error <= EXACT


def lead(table: pd.DataFrame, by: list) -> pd.Series:
    """The decades by which the feature regime's mean error is below the NTK's."""
    means = table.groupby(by)[["feature", "ntk"]].mean()
    return np.log10(means.ntk / means.feature)


# %% tags=["hide-input"]
slopes = plots.panel(
    "dimension $s$ of the neurons", r"exponent $\beta$", "The law, $d = 4$"
)
for regime, grid in (
    ("feature", np.linspace(0.8, 3)),
    ("ntk", np.linspace(0, 2.999)),
):
    line = {"color": plots.COLOURS[regime], "ls": "--", "lw": 1.1}
    theory = [lf.predicted_exponent(regime, 4, s=s) for s in grid]
    slopes.plot(grid, theory, label=f"_predicted, {regime}", **line)
    for hollow in (False, True):
        names = [name for name, count in IGNORED.items() if bool(count) == hollow]
        points = {measures[n].dimension: measured[n, regime] for n in names}
        look = (
            {"mfc": "white", "label": f"_{regime}, ignoring directions"}
            if hollow
            else {}
        )
        plots.estimates(
            slopes, points, 5 * hollow, **plots.style(regime, ms=5, **look)
        )
slopes.plot(
    3, 8 / 3, "_", ms=22, color=plots.COLOURS["ntk"], label="_predicted ceiling"
)
slopes.set_xticks(range(4))
slopes.legend(loc="upper right")
whole = [runs[n].assign(s=measures[n].dimension) for n in IGNORED if not IGNORED[n]]
winners = lead(pd.concat(whole), ["s", "n"]).unstack()
winners = plots.winner_map(
    winners,
    "training points $n$",
    "dimension $s$",
    "Who is ahead",
    value="lead (decades)",
)
chapter.figure(
    "law",
    [slopes, winners],
    alt="The exponents of both regimes against the dimension of the set of neurons, and a map of the ratio of their errors over that dimension and the number of training points.",
    caption="**The dimension $s$ of the set of neurons decides whose error falls faster**, here in $d = 4$. The first panel shows the exponent $\\beta$ of the error $n^{-\\beta}$, so higher is faster. Blue is the network that learns features, and orange is its kernel machine, the NTK. Markers are measurements, with 95% intervals, and hollow ones are targets that ignore some input directions. At $s = 0$ the network is exact, and has no marker. Lines are predictions; the kernel's jumps up at $s = 3$, where the target is smooth. "
    "The second panel shows who is ahead at each $n$. At +1 (blue) the network's error is ten times lower than the kernel's, and at −1 (orange) it is ten times higher. Follow a row to the right to see who is gaining.",
    main=[1, 2],
)


# %%
def described(names: list) -> dict:
    return {
        name: f"*{name}* ($s = {measures[name].dimension:.2g}$, $d = {measures[name].d}$)"
        for name in names
    }


def law(name: str, regime: str) -> float:
    return lf.predicted_exponent(
        regime, measures[name].d, s=measures[name].dimension
    )


def exponent(name: str, regime: str) -> lf.Estimate | None:
    return measured[name, regime]


REGIMES = {"feature": "the feature regime", "ntk": "the NTK"}
FOLLOWS = "On <name>, <regime> has the exponent that the law gives it."
IS_EXACT = "Exact means an error below 10⁻¹²."
chapter.claims(
    Claim.own(
        "law-exact",
        "At $s = 0$ the feature regime is exact (share of draws, "
        f"$n = {sizes[:3][-1]}$).",
    ).equals(1, recovered.mean(), 0, IS_EXACT),
    Claim.own("law-<regime>-<name>", FOLLOWS)
    .each(
        regime=REGIMES,
        name=lambda regime: described(
            [name for name in IGNORED if (name, regime) != ("ridges", "feature")]
        ),
    )
    .has_exponent(law, exponent),
)

# %% [markdown] tags=["edition"]
# In the first panel the markers follow the predictions: Eq. 9.1 for the feature regime, and for the NTK
# Eq. 9.2 and then the jump to its ceiling. Every exponent is within 10% of its prediction, and so is every
# interval. Ignoring directions moves neither regime by much, for the hollow markers sit beside the full ones.
#
# The second panel shows what the exponents leave out. An error is a power of $n$ times a constant factor, its
# *prefactor*, and a larger exponent needs enough data to make up for a worse prefactor. At $s = 2$ the NTK
# still leads at our sizes, though by less and less as $n$ grows.

# %% [markdown]
# ## Ignoring directions is not the point
#
# It is tempting to say that features win when the target ignores some directions of the input, since neurons
# can learn to ignore them too. Two of our targets set that idea against the law. The *square*, $x_1^2$,
# ignores three directions of four, but without a bias it needs neurons everywhere. The *two cones* ignore no
# direction, but they need only two circles of neurons. So the idea favours features on the square, and the
# law favours them on the two cones.
#
# The next cell defines two ways to compare the regimes: the ratio of their errors at the largest size, and
# the difference of their exponents. Both are *paired by draw*, which means that the two regimes are compared
# on the same draws of the points.


# %%
def final_lead(table: pd.DataFrame) -> lf.Estimate:
    """The NTK's error over the feature regime's, at the largest size."""
    last = table[table.n == table.n.max()]
    return lf.ratio_estimate(last.ntk, last.feature)


def slope_lead(table: pd.DataFrame) -> lf.Estimate | None:
    """The feature regime's exponent minus the NTK's, paired by draw."""
    return lf.fit_exponent(table.assign(ratio=table.feature / table.ntk), "ratio")


# %% tags=["hide-input"]
def curves_of(name: str) -> object:
    s, d = measures[name].dimension, measures[name].d
    laws = {regime: law(name, regime) for regime in REGIMES}
    return plots.learning_curves(
        runs[name], f"{name}: $s = {s:.2g}$, $d = {d}$", laws, span=8
    )


chapter.figure(
    "controls",
    [curves_of("square"), curves_of("two-cones")],
    alt="Learning curves of both regimes on the square of one coordinate, and on a sum of two cones.",
    caption="**A target that ignores three directions, and one that ignores none.** Dashed lines have the predicted slopes.",
)

# %%
PAIRED = "Paired by draw."
RATIO = "(NTK's error over the feature regime's, at the largest $n$)"
chapter.claims(
    Claim.own(
        "control-square",
        f"On $x_1^2$, which ignores three directions, the NTK wins {RATIO}.",
    ).at_most(1, final_lead(runs["square"]), PAIRED),
    Claim.own(
        "control-cones",
        f"On two cones, which ignore none, the feature regime wins {RATIO}.",
    ).above(1, final_lead(runs["two-cones"]), PAIRED),
    Claim.own(
        "order-<name>",
        "On *<name>* the feature regime has the larger exponent (the difference).",
    )
    .each(name=["two-cones", "wide-cones"])
    .above(0, lambda name: slope_lead(runs[name]), PAIRED),
    Claim.own(
        "order-<name>",
        "On *<name>* the feature regime has the smaller exponent (the difference).",
    )
    .each(name=["constant", "square"])
    .at_most(0, lambda name: slope_lead(runs[name]), PAIRED),
)

# %% [markdown] tags=["edition"]
# Compare which curve ends lower in each panel. The NTK wins on the square, and the feature regime on the two
# cones, as the law says. So ignoring directions is not enough for features to win, and it is not needed
# either.

# %% [markdown]
# ## Where the law stops
#
# Those six targets are simple ones. Two appendices try the law on harder ones.

# %% [markdown] tags=["edition"]
# {doc}`Appendix M <m_breaking_the_law>` builds targets to break it. The law survives a curved set of neurons,
# and the fitted atoms do close in on that set. It fails in two ways, and is easily misapplied in a third.
#
# - **Where neurons of opposite sign meet**, the error can fall more slowly. Our account of why is not
#   confirmed.
# - **On the one set that we tried with $0 < s < 1$**, the data cannot place the neurons as finely as the law
#   needs.
# - **If another set of neurons makes the target with less weight**, the network uses that one, and the law
#   must be applied to it.
#
# That appendix also finds a target on which features win with neurons everywhere, since its density is not
# smooth.
#
# {doc}`Appendix N <n_biases_and_maps>` asks **how both papers can be right**. {cite:t}`ghorbani2020` find the
# network ahead on targets such as $x_1^2$, where we have just seen it lose. But their dimension is large, and
# their neurons are like ours with a bias. With a bias and a few dozen dimensions, the cheapest way to make
# $x_1^2$ is a curve of neurons, which has $s = 1$. At the one size that we tried, features already win on it
# in six dimensions and in twelve, before the curve is the cheapest. That appendix also maps who wins at a
# given $n$.

# %% [markdown]
# ## The law in the literature
#
# One network can train as a kernel or learn features, depending on the scale at which it starts. That is the
# subject of {cite:t}`chizat2019` and {cite:t}`woodworth2020`. {cite:t}`geiger2020` compared the two regimes
# on images, and found that fully connected networks did better when lazy.
#
# The norm that the feature regime minimises has a literature of its own. {cite:t}`savarese2019` show how to
# read it off the function itself when the input is a single number: it measures the total change of the
# slope. {cite:t}`ongie2020` do the same for several inputs. {cite:t}`parhi2021` show that networks of finite
# width minimise it. {cite:t}`bach2017` shows that it lets a network adapt to a target that depends on a few
# directions.
#
# Those results concern whole classes: every function of bounded norm, or every function of a few directions.
# The law asks about one target at a time, and sorts targets by the dimension of their set of neurons. That is
# why it can favour features on the two cones, which use every direction. At $s = d - 1$ its exponent is the
# one that {cite:t}`petrini2022` derive, and it is also {doc}`a classical rate <j_lower_bound>` of convex
# geometry.
#
# ## Which regime should you expect to win?
#
# 1. **Is a thin set of neurons the cheapest way to make your target?** Think of a few ridges, or of a sum of
#    cones that each use few directions. If so, expect features to win once there are enough data. The thinner
#    the set, the sooner they win. It does not matter whether the target ignores any direction.
# 2. **Does it need neurons everywhere?** Then expect the kernel to win if the target is smooth. If it is a
#    rough random field, Eq. 3.4 predicts a tie in the exponents. If its roughness is confined to a thin set,
#    features can win.
# 3. **Does your network have biases?** They change which targets need few neurons. With biases and many input
#    dimensions, the square of one coordinate needs only a curve of them.
# 4. **Are your labels noisy?** Then do not fit them exactly. If you do, even a little noise
#    {doc}`can reverse the first answer <14_noise>`.
#
# This advice comes from networks with one hidden ReLU layer, in the two extreme regimes. We cannot measure
# $s$ for images. For a table of your own, {doc}`run the race <10_your_data>`.

# %% [markdown] tags=["edition"]
# The evidence also comes from few dimensions. The exponents were measured in at most five, and the races were
# run in at most twelve.

# %% [markdown]
# ## Problems
#
# **1.** The *wide cones* have $s = 2$ in $d = 4$, so the feature regime should win on them in the end. Start
# from the two errors at the largest size, and extend both learning curves with the exponents of Eq. 9.1 and
# Eq. 9.2. At what $n$ do they cross?

# %% tags=["hide-cell"]
behind = 10 ** -lead(runs["wide-cones"], ["n"]).iloc[-1]
gain = law("wide-cones", "feature") - law("wide-cones", "ntk")
chapter.say(
    f"At $n = {max(sizes)}$ the feature regime has {page.number(behind, 2)} times the NTK's error, "
    f"and that ratio should fall as $n^{{-{gain:.2f}}}$. So the curves cross near "
    f"$n$ = {page.number(max(sizes) * behind ** (1 / gain), 1)}."
)

# %% [markdown]
# **2.** Predict both regimes' exponents on the cones of 2, 3, 4 and 5 coordinates in $d = 6$. On which cone
# are the two closest? By what factor must $n$ grow there, for the ratio of the errors to move by a factor of
# two?

# %% tags=["hide-cell"]
cones = {
    s: [lf.predicted_exponent(regime, 6, s=s) for regime in REGIMES]
    for s in range(1, 5)
}
chapter.table(
    {"coordinates": s + 1, "$s$": s, "feature": f"{ours:.2f}", "NTK": f"{lazy:.2f}"}
    for s, (ours, lazy) in cones.items()
)
gain = cones[4][0] - cones[4][1]
chapter.say(
    "The cone of $m$ coordinates has $s = m - 1$, and Eq. 9.1 and Eq. 9.2 give the table. "
    f"The exponents are closest for five coordinates, where they differ by {gain:.2f}. "
    f"The ratio of the errors changes as $n^{{{gain:.2f}}}$, so $n$ must grow by $2^{{1/{gain:.2f}}}$, or {2 ** (1 / gain):.1f} times."
)

# %% [markdown]
# **3.** Repeat the argument for Eq. 9.1 with a step in place of the ReLU, so that a neuron's output is 1
# where it is on and 0 where it is off. Which exponent do you get?

# %% [markdown] tags=["hide-cell"]
# A cell still has the weight $1/n$, and its atom is still wrong on a share $\delta$ of the sphere. But a step
# does not shrink near its edge, so the miss there is the whole weight $1/n$, and not $\delta/n$. The $n$
# cells add up to $\epsilon \sim n\,\delta\,(1/n)^2 = \delta/n$. With $\delta = n^{-1/s}$, the exponent is
# $(s+1)/s$. So the 3 in the law counts one power of $\delta$ for the width of the band, and two for the
# square of the ReLU's height in it.

# %% tags=["remove-cell"]
chapter.verdicts()
