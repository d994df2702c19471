# %% [markdown]
# # M. Trying to break the law
#
# A network that learns features puts its neurons where the target needs them. If those lie on a set of
# dimension $s$, the law of {doc}`chapter 9 <09_who_wins>` says that its error on $n$ training points falls as
# $n^{-(s+3)/s}$. That chapter tests the law on six simple targets. This appendix, which is the book's own,
# builds twelve more that are meant to break it.

# %% [markdown] tags=["edition"]
# **The law survives a curved set of neurons, and fails in two ways.** It can fail where neurons of opposite
# sign meet. It fails on the one set that we tried with $0 < s < 1$. It also misleads if it is applied to one
# set of neurons when another makes the target with less weight.

# %% tags=["parameters"]
profile = "laptop"  # smoke, laptop, edition or paper: sets what you leave as is
sizes = [32, 64, 128, 256]  # training-set sizes n for the learning curves
law_seeds = 8  # independent draws for each measure; five times as many on the ring
lazy_seeds = 80  # independent draws for the NTK's exponents
lazy_factor = 1  # for those, the sizes go on doubling by up to this factor
seeds = 4  # independent draws for the atoms, and where opposite signs meet
n_test = 5000  # test points
first_seed = 0  # the first of the seeds

# %% tags=["hide-input"]
from lazyfeat.publishing import page
from lazyfeat.publishing.page import Claim, Integer, Seeds, plots

chapter = page.Chapter(
    "m_breaking_the_law",
    globals(),
    sizes=Integer(
        many=True,
        smoke=[8, 16],
        edition=[32, 64, 128, 256, 512],
        paper=[32, 64, 128, 256, 512, 1024],
    ),
    law_seeds=Seeds(smoke=1, edition=16, paper=20),
    lazy_seeds=Seeds(paper=200),
    lazy_factor=Integer(1, 1024, edition=4, paper=8),
    seeds=Seeds(smoke=1, edition=10, paper=10),
    n_test=Integer(smoke=300),
)
# The solver, at its largest.
chapter.require_memory(25 * (2 * max(sizes)) ** 2, "sizes")
chapter.require_memory(300 * n_test, "n_test")
chapter.require_memory((max(sizes) * lazy_factor) ** 2, "sizes", "lazy_factor")

# %% [markdown]
# ## Five complications
#
# The argument for Eq. 9.1 made several assumptions. Each of our first six targets tries one complication. As
# in chapter 9, a target is given by a *measure*, which says how much weight lies on the neurons of each
# direction. Its *density* is that weight per unit of length or area. Here is what we expect.
#
# - **A curved set.** The circle of *latitude* is not the set of unit vectors of any subspace, so its target
#   is not a cone. The argument never used a subspace, and should hold as it is.
# - **A density of both signs.** On *signed-ring* ($d = 2$) and *signed-sphere* ($d = 3$) the density passes
#   smoothly from positive to negative. That too leaves the argument as it is.
# - **A density that diverges.** On *poles* ($d = 3$) the density grows without bound near two opposite
#   points, as the angle from them to the power $-3/2$. The neurons still fill the sphere, so $s = 2$ and
#   Eq. 9.1 gives 2.5. But the two peaks give the measure the same power in every high degree $k$, just as a
#   curve of neurons would. So the NTK's exponent should fall from its *ceiling*, the largest possible value
#   $2d/(d-1) = 3$, to the value for a curve, which is 2. Features would then win although $s = d - 1$.
# - **A dimension that is not whole.** For *cantor*, take an arc of the ring, remove its middle third, and do
#   the same to each remaining piece, again and again. What is left is a Cantor set, of dimension
#   $s = \log 2/\log 3 = 0.63$, for which Eq. 9.1 gives 5.75. But that rate needs the set cut into $n$ *cells*
#   of size $n^{-1/s}$, with a neuron for each, and $n$ points on the ring cannot place a kink more finely
#   than to $1/n$. There are only $n^s$ cells of size $1/n$, each of weight $n^{-s}$. The argument for Eq. 9.1
#   with those cells gives the exponent $s + 3$, which is also the NTK's.
# - **A bias.** This is a number that a neuron adds to its input. On *biased* ($d = 3$), the neurons
#   $\sigma(\pm x_1 - b)$, with $b$ spread evenly from 0 to 1, add up to $x_1^2$. They form a curve, so
#   Eq. 9.1 would give 4. But it applies only if that curve has the least norm.
#
# The next cell builds these targets, after the six of chapter 9.

# %%
import itertools
from functools import partial

import numpy as np
import pandas as pd

import lazyfeat as lf


def plain_target(name: str) -> lf.NeuronMeasure:
    axes, cone = np.eye(4), lf.neurons_in_subspace
    return {
        "ridges": lf.neurons_at(np.vstack([axes, -axes]), 1),  # Σ|x_i|
        "one-cone": cone(axes[:2]),  # |(x₁, x₂)|
        "two-cones": cone(axes[:2]) + cone(axes[2:]),
        "wide-cones": cone(axes[:3]) + cone(axes[1:]),
        "constant": cone(axes),
        "square": lf.neurons_on_sphere(4, lambda t: 5 * t**2 - 1, k_max=2),  # x₁²
    }[name]


PLAIN = ["ridges", "one-cone", "two-cones", "wide-cones", "constant", "square"]
AWKWARD = ["latitude", "signed-ring", "signed-sphere", "poles", "cantor", "biased"]


def target(name: str, count: int = 2048) -> lf.NeuronMeasure:
    steps = (np.arange(count) + 0.5) / count
    match name:
        case "latitude":  # a curve of neurons that lies in no subspace
            circle = 0.8 * lf.ring(2 * np.pi * steps)
            return lf.neurons_at(np.insert(circle, 0, 0.6, axis=1), 1 / count, 1)
        case "signed-ring":  # the density is cos 4φ
            return lf.neurons_on_sphere(2, lambda t: 8 * t**4 - 8 * t**2 + 1, 4)
        case "signed-sphere":  # x₁² in three dimensions
            return lf.neurons_on_sphere(3, lambda t: 4 * t**2 - 1, 2)
        case "poles":  # neurons everywhere, with a density that diverges
            return lf.neurons_on_sphere(3, lambda t: (1 - t**2) ** -0.75)
        case "cantor":  # the middle-thirds set, on a third of the ring
            digits = np.arange(count)[:, None] >> np.arange(11) & 1
            angles = digits @ 3.0 ** -np.arange(1, 12) * 4 * np.pi / 3
            return lf.neurons_at(lf.ring(angles), 1 / count, np.log(2) / np.log(3))
        case "biased":  # x₁² again, from the curve of neurons σ(±x₁ − t)
            rows = [[sign, 0, 0, -t] for sign in (1, -1) for t in steps]
            return lf.neurons_at(rows, 2 / count, 1, bias=1)
    return plain_target(name)


measures = {name: target(name) for name in [*PLAIN, *AWKWARD]}

# %% [markdown]
# ### Is the norm the least?
#
# The law concerns the measure of *least* norm, so we must check that no cheaper measure makes the same
# target. Without a bias there is none, for the following reason.
#
# Take a neuron $\theta$ with the weight $a$, and the opposite neuron $-\theta$ with the weight $b$. Since
# $\sigma(u) = (\lvert u\rvert + u)/2$, together they make $(a + b)\,\lvert\theta\cdot x\rvert/2$, plus a
# linear function. A linear function has no kink. So the target's kinks fix the sum $a + b$, for every such
# pair. The pair adds $\lvert a\rvert + \lvert b\rvert$ to the norm. That is at least $\lvert a + b\rvert$,
# and the two are equal unless $a$ and $b$ have opposite signs. In our measures they never do, so no measure
# is cheaper.
#
# Our last target has biases, and then many different measures make the same target.
#
# A numerical check covers both cases. When the solver fits $n$ points it also returns a
# {doc}`dual certificate <b_sparse_minimizer>`, which is a lower bound on the norm of any network that fits
# them. The next cell divides that bound by the norm of our measure. The ratio approaches 1 with growing $n$
# if and only if our measure has the least norm. It does so slowly where the density changes sign.


# %%
def certify(name: str, seed: int, n: int) -> dict:
    return {"share": lf.certify_measure(target(name), n, seed)}


run = partial(certify, n=sizes[-2:][0])
shares = chapter.sweep(run, 1, name=list(measures)).set_index("name").share

# %% tags=["hide-input", "nbval-ignore-output"]
chapter.table(
    {
        "target": name,
        "$d$": measure.d,
        "$s$": page.short(measure.dimension, 2),
        f"bound ÷ norm, $n = {sizes[-2:][0]}$": f"{shares[name]:.2f}",
    }
    for name, measure in measures.items()
)

# %% [markdown]
# ### The race
#
# Both regimes now learn each target from the same points, by the code of chapter 9. As there, the NTK's slope
# is measured on more draws, since its error varies much from one to the next.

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


runs = {}
for name in AWKWARD:
    draws = law_seeds * (5 if measures[name].d == 2 else 1)
    run = partial(learn, n_test=n_test)
    runs[name] = chapter.sweep(run, draws, name=[name], n=sizes)

# %%
lazy_sizes = sizes + [max(sizes) * 2**j for j in range(1, lazy_factor.bit_length())]


def learn_lazily(
    d: int, seed: int, names: list, lazy_sizes: list, n_test: int
) -> dict:
    """One factorisation serves every size, and every target of one dimension."""
    x = lf.sample_sphere(n_test + max(lazy_sizes), d, seed)
    chosen = {name: f for name in names if (f := target(name)).d == d}
    y = np.column_stack([f(x) for f in chosen.values()])
    guesses = lf.lazy_learning_curve(x[n_test:], y[n_test:], x[:n_test], lazy_sizes)
    squares = np.mean((guesses - y[:n_test]) ** 2, axis=1)
    return {"n": lazy_sizes} | dict(zip(chosen, squares.T, strict=True))


measured = {
    (name, "feature"): lf.fit_exponent(runs[name], "feature") for name in runs
}
unbiased = [*PLAIN, *AWKWARD[:-1]]
run = partial(learn_lazily, names=unbiased, lazy_sizes=lazy_sizes, n_test=n_test)
for dimension in (2, 3):
    table = chapter.sweep(run, lazy_seeds, d=[dimension])
    table = table.explode(list(table.columns[2:]))
    for name in table.columns[3:]:
        measured[name, "ntk"] = lf.fit_exponent(table, name)


# %% tags=["hide-input"]
def curves_of(name: str, ntk: float | None = None) -> object:
    s, d = measures[name].dimension, measures[name].d
    laws = {
        "feature": lf.predicted_exponent("feature", d, s=s),
        "ntk": ntk or lf.predicted_exponent("ntk", d, s=s),
    }
    return plots.learning_curves(
        runs[name], f"{name}: $s = {s:.2g}$, $d = {d}$", laws, span=8
    )


chapter.figure(
    "awkward",
    [curves_of(name, {"poles": 2, "biased": 3}.get(name)) for name in AWKWARD],
    alt="Learning curves of both regimes on six targets that were built to break the law.",
    caption="**Six attempts to break the law.** The feature regime's dashed lines have the slope of Eq. 9.1, even where we expect it to fail. The NTK's have the slope of Eq. 9.2 on *latitude* and *cantor*, the exponent 2 on *poles*, and the ceiling on the others. A curve that is shallower than its dashed line falls short of the prediction.",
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
PAIRED = "Paired by draw."
RATIO = "(NTK's error over the feature regime's, at the largest $n$)"


def final_lead(table: pd.DataFrame) -> lf.Estimate:
    """The NTK's error over the feature regime's, at the largest size."""
    last = table[table.n == table.n.max()]
    return lf.ratio_estimate(last.ntk, last.feature)


# %%
feature, ntk = ({regime: words} for regime, words in REGIMES.items())
chapter.claims(
    Claim.own("stretch-feature-<name>", FOLLOWS)
    .each(regime=feature, name=described(AWKWARD[:4]))
    .has_exponent(law, exponent),
    Claim.own("limit-<name>", FOLLOWS)
    .each(regime=feature, name=described(AWKWARD[4:]))
    .has_exponent(law, exponent),
    Claim.own("stretch-ntk-<name>", FOLLOWS)
    .each(regime=ntk, name=described(["latitude", "cantor"]))
    .has_exponent(law, exponent),
    Claim.own(
        "stretch-ntk-poles", "On *poles*, the NTK has the exponent 2."
    ).has_exponent(2, measured["poles", "ntk"]),
    Claim.own("limit-poles", f"On *poles* the feature regime wins {RATIO}.").above(
        1, final_lead(runs["poles"]), PAIRED
    ),
)

# %% [markdown] tags=["edition"]
# The curved set follows the law. With a density of both signs the feature regime's exponents come out a
# little low. On the sphere the exponent is still within 10% of Eq. 9.1, and on the ring its interval just
# crosses that limit. On *poles* the exponent lies at the limit itself, so the test is undecided. But the NTK
# slows there as predicted, and **features win with neurons everywhere**. So a thin set is not the only way
# for them to win.
#
# **The law stops** at the other two targets, as we expected it might. On the Cantor set the exponent is near
# $s + 3$, and far from Eq. 9.1. With a bias the exponent is only {measured}`limit-biased`. The reason is that
# the curve does not have the least norm. The table of dual certificates hinted at that, and
# {doc}`appendix N <n_biases_and_maps>` computes the least norm. That a thin set *can* make the target is not
# enough, if another set makes it more cheaply.

# %% [markdown]
# ## Where the atoms lie
#
# The argument for Eq. 9.1 assumes that the network's distinct neurons, its *atoms*, find the target's set of
# neurons. Nothing forces them onto it at finite $n$. An atom that strays by a small angle costs extra norm
# only in proportion to the square of that angle, which is very little.
#
# So we look at where they are. The target *latitude*, in $d = 3$, has its neurons on the circle of latitude
# $\theta_1 = 0.6$. The next cell fits it, and measures the atoms' mean angle from that circle, counting each
# atom by its weight. A neuron and its opposite, $-\theta$, differ only by a linear function, so we first flip
# every atom into the half of the sphere where $\theta_1 > 0$. For comparison we also fit *signed-sphere*, a
# multiple of $x_1^2$ in $d = 3$, which needs neurons everywhere.


# %%
def atoms(name: str, n: int, seed: int) -> dict:
    x = lf.sample_sphere(n, 3, seed)
    network = lf.fit_min_norm(x, target(name)(x), lf.default_tolerance(n, 2))
    folded = network.directions * np.sign(network.directions[:, :1])
    return {"directions": folded, "weights": network.weights / network.norm}


def straying(n: int, seed: int) -> dict:
    fit = atoms("latitude", n, seed)
    angles = np.arccos(fit["directions"][:, 0]) - np.arccos(0.6)
    return {"angle": np.abs(fit["weights"]) @ np.abs(angles)}


strays = chapter.sweep(straying, seeds, n=sizes[:4])
shown = chapter.sweep(
    atoms, 1, name=["latitude", "signed-sphere"], n=sizes[:4][-1:]
)

# %% tags=["hide-input"]
panels, turn = [], lf.ring(np.linspace(0, 2 * np.pi, 100))
for fit, radius in zip(shown.itertuples(), (0.8, 0.75**0.5), strict=True):
    title = f"{fit.name}, $n = {fit.n}$"
    axes = plots.panel(
        r"$\theta_2$", r"$\theta_3$", title, size=(3, 3), aspect="equal"
    )
    axes.plot(*turn.T, color=plots.COLOURS["faint"], lw=1, label="_edge")
    axes.plot(*radius * turn.T, "k--", lw=0.8, label="_predicted circle")
    for sign, face in ((1, plots.COLOURS["feature"]), (-1, "white")):
        kept = sign * fit.weights > 0
        look = {"fc": face, "ec": plots.COLOURS["feature"], "lw": 0.7, "zorder": 3}
        area = 1200 * np.abs(fit.weights[kept])
        dots = axes.scatter(
            *fit.directions[kept, 1:].T, area, label=f"_sign {sign:+d}", **look
        )
        dots.columns = {"share of the norm": fit.weights[kept]}
    panels.append(axes)
chapter.figure(
    "atoms",
    panels,
    alt="The fitted atoms on a hemisphere seen from its pole, for a circle of neurons and for the square of one coordinate.",
    caption="**The fitted atoms**, on one half of the sphere, seen from its pole $\\theta_1 = 1$. A marker's area is the atom's weight, and a hollow marker is a negative weight. In the first panel the dashed circle is the target's set of neurons. In the second it is where the target's density changes sign.",
)

# %%
chapter.claims(
    Claim.own(
        "atoms-on-support",
        "The atoms close in on the circle of latitude (exponent of their mean "
        "angle from it).",
    ).above(
        0,
        lf.fit_exponent(strays, "angle"),
        "The law gives no rate, so any decay counts.",
    )
)

# %% [markdown]
# In the first panel, look at how far the heavy atoms lie from the dashed circle. The claim tests whether that
# distance shrinks as a power of $n$. In the second panel the target's density is positive inside the dashed
# circle and negative outside, so compare the signs of the atoms with that.

# %% [markdown]
# ## Where opposite signs meet
#
# The *two cones* of chapter 9 have two circles of positive neurons, which never touch. Now let the cones
# share a coordinate, so that their circles cross, and subtract one cone from the other:
#
# $$
# f^*(x) = \sqrt{x_1^2 + x_2^2} - \sqrt{x_2^2 + x_3^2}.
# $$
#
# We call this target *crossing*. It still needs just two circles of neurons, so $s = 1$ and Eq. 9.1 predicts
# the exponent 4. Yet a trial run, made before the experiment below, gave about 2.5. Two things could be at
# fault. Perhaps no network of $n$ neurons can do better. Or perhaps some can, and the network of least norm
# is not one of them.
#
# The first is easy to rule out. Give each circle $n/2$ evenly spaced neurons. Each cone is then approximated
# at the rate of Eq. 9.1, and so is their difference.
#
# For the second we can suggest a mechanism. The circles cross on the second axis, at $\theta = \pm e_2$. Near
# there, positive and negative neurons have almost the same direction, so their outputs almost cancel, while
# both add to the norm. Suppose that the data cannot resolve the neurons within some small angle $\rho$ of the
# crossing. The solver then lets them cancel, and saves their weight.
#
# How much error does that cause? We count as we did for Eq. 9.1, in three steps.
#
# 1. **One meeting place.** A patch of size $\rho$, on a set of dimension $s$, holds a weight of about
#    $\rho^s$. Like a cell, it is missed on a share $\rho$ of the inputs, and the miss there is $\rho$ times
#    its weight. So it adds $\rho\,(\rho^{s+1})^2 = \rho^{2s+3}$ to the error.
# 2. **All the places.** Let the two signs meet along a set of dimension $t$, which is 0 for single points and
#    1 for a curve. It takes $\rho^{-t}$ patches to cover that set, so $\epsilon \sim \rho^{2s+3-t}$.
# 3. **The angle.** The target's neurons span a subspace, whose unit vectors form a sphere. Call the dimension
#    of that sphere $q$. It holds $\rho^{-q}$ patches, and we suppose that $n$ points can resolve about $n$ of
#    them. Then $\rho \sim n^{-1/q}$.
#
# The cancelling thus causes an error with the exponent $(2s+3-t)/q$, which we call the *second rate*. It
# comes on top of the error of Eq. 9.1, and at large $n$ the one that falls more slowly dominates:
#
# $$
# \beta^{\rm feature} = \min\Big(\frac{s+3}{s},\ \frac{2s+3-t}{q}\Big). \tag{M.1}
# $$
#
# The crossing circles have $s = 1$, and they meet at points, so $t = 0$. They span three coordinates, so
# $q = 2$. Eq. M.1 then gives 2.5. So we conjecture that **the law needs a condition: neurons of opposite sign
# must stay apart, or meet so gently that the second rate is the faster.**
#
# We found Eq. M.1 after seeing that 2.5, so the crossing circles cannot test it. The five targets below can,
# and we wrote down their predicted exponents before running them. Where opposite signs do not meet, there is
# no second rate. Where the density fades towards the meeting place, the patch of step 1 holds less weight
# than $\rho^s$, and we put that smaller weight in its place.
#
# | Target, in $d = 4$ | Its neurons | Eq. 9.1 | Predicted |
# | --- | --- | --- | --- |
# | *same-sign* | the crossing circles, both positive | 4 | 4, as nothing cancels |
# | *apart* | two circles of opposite sign that do not meet | 4 | 4, as nothing cancels |
# | *fading* | the crossing circles, with densities that vanish as $\rho^2$ at the crossing | 4 | 4: the weight that cancels is $\rho^3$, so the error is $\rho^9$ and the second rate is 4.5 |
# | *jump* | one circle, on which the density jumps between $+1$ and $-1$ | 4 | 4: the signs meet, but $q = 1$ gives a second rate of 5 |
# | *spheres* | two spheres of opposite sign that cross in a circle | 2.5 | 2, from $s = 2$, $t = 1$ and $q = 3$ |
#
# The next cell builds these five targets and the crossing circles.


# %%
def circle(axes: list, density: np.ndarray) -> lf.NeuronMeasure:
    """Evenly spaced neurons in the plane of two axes, weighted by `density`."""
    count = len(density)
    directions = (
        lf.ring(2 * np.pi * (np.arange(count) + 0.5) / count) @ np.eye(4)[axes]
    )
    return lf.neurons_at(directions, np.pi * density / count, 1)


def meeting_target(name: str, count: int = 4096) -> lf.NeuronMeasure:
    angle, ones = 2 * np.pi * (np.arange(count) + 0.5) / count, np.ones(count)
    match name:
        case "crossing":
            return circle([1, 0], ones) + circle([1, 2], -ones)
        case "same-sign":
            return circle([1, 0], ones) + circle([1, 2], ones)
        case "apart":
            return circle([0, 1], ones) + circle([2, 3], -ones)
        case "fading":
            density = np.sin(angle) ** 2
            return circle([1, 0], density) + circle([1, 2], -density)
        case "jump":
            return circle([0, 1], np.sign(np.sin(2 * angle)))
    first, second = (lf.neurons_in_subspace(np.eye(4)[k : k + 3]) for k in (0, 1))

    def difference(x: np.ndarray) -> np.ndarray:
        return first(x) - second(x)

    return lf.NeuronMeasure((difference,), 4, first.norm + second.norm, 2)


# %% [markdown]
# We fit the network of least norm to each target, and record its test error. We also record the share of the
# target's norm that it saves. On the crossing circles the mechanism says that this share is about $\rho$, and
# so falls as $n^{-1/2}$. Last, we measure the error of $n$ evenly spaced neurons on the crossing circles,
# with no training at all.


# %%
def learn_meeting(name: str, n: int, seed: int, n_test: int) -> dict:
    measure = meeting_target(name)
    x = lf.sample_sphere(n_test + n, 4, seed)
    y, tol = measure(x), lf.default_tolerance(n, round(measure.dimension) + 1)
    network = lf.fit_min_norm(x[n_test:], y[n_test:], tol)
    return {
        "feature": np.mean((network(x[:n_test]) - y[:n_test]) ** 2),
        "saved": 1 - network.norm / measure.norm,
    }


def space_evenly(n: int, seed: int, n_test: int) -> dict:
    x = lf.sample_sphere(n_test, 4, seed)
    exact = np.hypot(x[:, 0], x[:, 1]) - np.hypot(x[:, 1], x[:, 2])
    return {"error": np.mean((meeting_target("crossing", n // 2)(x) - exact) ** 2)}


MEETINGS = {"crossing": 2.5, "same-sign": 4, "apart": 4, "fading": 4, "jump": 4}
MEETINGS["spheres"] = 2
run = partial(learn_meeting, n_test=n_test)
meetings = chapter.sweep(run, seeds, name=list(MEETINGS), n=sizes[-4:])
meetings = dict(list(meetings.groupby("name", sort=False)))
exponents = {name: lf.fit_exponent(t, "feature") for name, t in meetings.items()}
spaced = chapter.sweep(partial(space_evenly, n_test=n_test), seeds, n=sizes[-4:])

# %% tags=["hide-input", "chaotic"]
crossing = plots.panel(
    "training points $n$", r"test error $\epsilon$", "The crossing circles", "xy"
)
look = plots.style("feature", label="least norm")
plots.slope(
    crossing,
    plots.band(crossing, meetings["crossing"], "n", "feature", **look),
    2.5,
)
look = {"color": plots.COLOURS["other"], "marker": "^", "label": "$n$ even neurons"}
plots.slope(crossing, plots.band(crossing, spaced, "n", "error", **look), 4)
crossing.legend(loc="lower left")
summary = plots.panel("", r"exponent $\beta$", "Six ways to meet")
places = range(len(MEETINGS))
plain_law = [
    lf.predicted_exponent("feature", 4, s=meeting_target(n).dimension)
    for n in MEETINGS
]
summary.plot(places, plain_law, "_", ms=22, mew=4, color="#bbbbbb", label="Eq. 9.1")
summary.plot(places, list(MEETINGS.values()), "k_", ms=22, label="Eq. M.1")
look = plots.style("feature", label="measured")
plots.estimates(summary, dict(enumerate(exponents.values())), **look)
summary.set_xticks(places, list(MEETINGS), rotation=35, ha="right")
summary.set(xlim=(-0.5, 5.5), ylim=(1, None))
summary.legend(loc="lower left", handlelength=2.6)
chapter.figure(
    "meeting",
    [crossing, summary],
    alt="On two crossing circles of opposite sign, the error of the network of least norm and of evenly spaced neurons; and the measured and predicted exponents of six targets.",
    caption="**Where neurons of opposite sign meet, the law can fail.** In the first panel, the target is made of two circles of neurons with opposite signs, which cross. The error of $n$ evenly spaced neurons (green) should fall as the law says, with the exponent 4. That of the network of least total weight on $n$ points (blue) should be slower, with the exponent 2.5. Dashed lines have those slopes. The second panel shows the exponent on six targets, with 95% intervals. Grey is the law, and black is our attempt to allow for the meeting. On *same-sign* and *apart*, opposite signs do not meet.",
    main=[1, 2],
)

# %% tags=["chaotic"]
chapter.claims(
    Claim.own(
        "limit-<name>",
        "On *<name>*, the feature regime has the exponent of Eq. 9.1.",
    )
    .each(name=["crossing", "spheres"])
    .has_exponent(
        lambda name: lf.predicted_exponent(
            "feature", 4, s=meeting_target(name).dimension
        ),
        lambda name: exponents[name],
    ),
    Claim.own(
        "meeting-<name>",
        "On *<name>*, the feature regime has the exponent of Eq. M.1.",
    )
    .each(name=list(MEETINGS))
    .has_exponent(lambda name: MEETINGS[name], lambda name: exponents[name]),
    Claim.own(
        "crossing-spaced",
        "On *crossing*, evenly spaced neurons reach the exponent of Eq. 9.1.",
    ).has_exponent(4, lf.fit_exponent(spaced, "error")),
    Claim.own(
        "crossing-saved",
        "On *crossing*, the share of the norm that the solver saves falls as "
        r"$\rho \sim n^{-1/2}$.",
    ).has_exponent(0.5, lf.fit_exponent(meetings["crossing"], "saved")),
)

# %% [markdown]
# Our predictions are for large $n$, so a slope that misses at these sizes may still be on its way to them.
# After seeing the result, we therefore added a check. The table below gives the exponent over each doubling
# of $n$ alone, so that a drift would show down a column. For it the next cell takes the crossing circles one
# doubling further. The claims above leave that size out.

# %%
run = partial(learn_meeting, n_test=n_test)
further = chapter.sweep(run, seeds, name=["crossing"], n=[2 * max(sizes)])
slow = {name: meetings[name] for name in ("crossing", "fading", "jump", "spheres")}
slow["crossing"] = pd.concat([slow["crossing"], further])

# %% tags=["hide-input", "nbval-ignore-output"]
chapter.table(
    {"$n$": f"{low} to {high}"}
    | {
        name: page.with_interval(
            lf.fit_exponent(table[table.n.between(low, high)], "feature"), 2
        )
        for name, table in slow.items()
        if high <= table.n.max()
    }
    for low, high in itertools.pairwise(sorted(set(slow["crossing"].n)))
)

# %% [markdown] tags=["edition"]
# **The fault lies in choosing the least norm, and not in having only $n$ neurons.** On the crossing circles,
# evenly spaced neurons reach the rate of Eq. 9.1. The network of least norm does not, even one doubling
# further. It does save norm, as the mechanism says, though that saving falls somewhat faster than the
# predicted $n^{-1/2}$.
#
# **Asking only whether opposite signs meet sorts all six targets.** On *same-sign* and *apart* they do not
# meet. Both have exponents near 4, with intervals a little too wide to show that they are within 10% of it.
# On the other four targets they meet, and all four fall short of Eq. 9.1. Eq. M.1 predicted that for the
# *spheres*, and its value of 2 lies inside their interval. That is weak evidence for the mechanism, because a
# network whose atoms simply filled the span of the target's neurons would have the same exponent. The problem
# below shows why.
#
# **The exception for gentle meetings is not confirmed.** The exponents of *fading* and *jump* come out at
# {measured}`meeting-fading` and {measured}`meeting-jump`, where we predicted 4. Over their last doubling of
# $n$, the value 4 is inside the interval, so they may only be slow to get there. The targets *signed-ring*
# and *signed-sphere*, whose density passes smoothly through zero, were a little low too. To be safe, trust
# the law only where neurons of opposite sign keep their distance.

# %% [markdown]
# ## Problem
#
# Subtract one cone from another. Let the neurons of each fill a sphere of dimension $s$, and let the
# two spheres cross in one of dimension $t < s$. Show that $q = 2s - t$, and hence that the second rate in
# Eq. M.1 is just Eq. 9.1 with $q$ in the place of $s$. What other account of where the atoms go does that
# suggest? Which of *crossing*, *spheres* and *fading* could tell the two accounts apart?

# %% tags=["remove-cell"]
chapter.verdicts()
