# %% [markdown]
# # D. The error on the circle
#
# On the ring, a predictor that was trained on $n$ points is a chain of smooth arcs that meet at kinks. So we
# can find its test error $\epsilon$ by adding up the errors of the arcs. {cite:t}`petrini2022` predict that
# on a smooth target $\epsilon$ falls as $n^{-4}$. Does the sum give that exponent? And can it also give the
# *prefactor*, the constant that multiplies $n^{-4}$?

# %% [markdown] tags=["edition"]
# It gives both. For a {doc}`lazy network <02_problem>` that learns a constant target with the neural tangent
# kernel (NTK), the mean error at large $n$ is $\epsilon = \pi^4/(9n^4)$. The feature regime has the same
# exponent. Its prefactor, which we can only measure, is about {glue:text}`ratio` times the NTK's.

# %% tags=["parameters"]
profile = "laptop"  # smoke, laptop, edition or paper: sets what you leave as is
sizes = [64, 128, 256, 512]  # training-set sizes n
seeds = 300  # draws of the points for the NTK, whose error has a heavy tail
feature_seeds = 60  # draws of the points for the feature regime and the RFK
nu_t = 1.0  # smoothness of the rough target
rough_seeds = 12  # draws of the rough target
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
)

chapter = Chapter(
    "d_circle",
    globals(),
    sizes=Integer(8, 1024, many=True, smoke=[16, 32], paper=[128, 256, 512, 1024]),
    seeds=Seeds(smoke=4),
    feature_seeds=Seeds(),
    nu_t=Real(0.1, 2),
    rough_seeds=Seeds(edition=80, paper=80),
)

# %% [markdown]
# ## One arc at a time
#
# We start with the NTK. As in {doc}`Appendix C <c_proposition_1>`, $x$ is the angle of a point on the ring.
# Take one arc between two neighbouring kinks. Call its length $\delta$, and let $u$ run along it from 0 to
# $\delta$. That appendix shows that the predictor misses the target there by a parabola,
# $\frac12\Delta\,u(u-\delta)$.
#
# Here $\Delta$ is the *excess curvature*: the second derivative of the predictor, less that of the target.
# For the target $\cos kx$ with even $k$, the first tends to $c(k)\cos kx$ and the second is $-k^2\cos kx$. So
#
# $$ \begin{aligned} \Delta(x) &= \big(c(k) + k^2\big)\cos kx, \\
# c(k) &= \frac{1 - 5k^2}{k^2 + 3}. \end{aligned} $$
#
# The constant target is the case $k = 0$, and has $\Delta = 1/3$.
#
# The test error is the mean of the squared miss round the ring. On a short arc $\Delta$ hardly varies, so the
# integral of the squared parabola is
#
# $$ \frac{\Delta^2}{4}\int_0^\delta u^2(u-\delta)^2\,du = \frac{\Delta^2}{4}\,\frac{\delta^5}{30}. $$
#
# Add up the arcs, and divide by the length $2\pi$ of the ring:
#
# $$ \epsilon \simeq \frac1{2\pi}\sum_{\rm arcs} \frac{\Delta^2\,\delta^5}{120}. \tag{D.8} $$
#
# To test this we need the true error of each arc. The code below computes it by Gauss quadrature, a weighted
# sum of the squared miss at five chosen points of the arc. Each kink has a partner at its *antipode*, the
# point half a turn away. So the code works on half of the ring, and counts every arc twice.

# %%
from collections.abc import Callable
from functools import partial

import numpy as np

import lazyfeat as lf


def draw(n: int, seed: int) -> np.ndarray:
    return np.random.default_rng([seed, n]).uniform(0, 2 * np.pi, n)


def lengths(kinks: np.ndarray) -> np.ndarray:
    """The arcs on half the ring. The other half repeats them."""
    return np.diff(np.sort(kinks % np.pi), append=np.min(kinks % np.pi) + np.pi)


def arc_errors(f: Callable, kinks: np.ndarray, k: int = 0) -> np.ndarray:
    """What each arc and its antipode add to the test error on cos kx."""
    nodes, weights = np.polynomial.legendre.leggauss(5)
    x = np.ravel(np.sort(kinks % np.pi) + np.outer(1 + nodes, lengths(kinks) / 2))
    squares = (f(lf.ring(x)) - np.cos(k * x)).reshape(5, -1) ** 2
    return weights @ squares * lengths(kinks) / (2 * np.pi)


def lazy_arcs(angles: np.ndarray, k: int = 0, kernel: str = "ntk") -> np.ndarray:
    f = lf.fit_lazy(lf.ring(angles), np.cos(k * angles), kernel)
    return arc_errors(f, angles, k)


# %% [markdown]
# ## The gaps
#
# Eq. D.8 depends on the training points only through the positions of the arcs and their lengths, the *gaps*
# between the kinks. To find the mean error over random training sets, we need the mean of $\delta^5$, which
# is called the *fifth moment* of the gaps.
#
# The NTK has a kink at each training point *and at its antipode*. So there are $2n$ arcs, and their mean
# length is $\pi/n$. The gaps between many uniform points have nearly an exponential distribution: the share
# of them that are longer than $s$ times the mean is $e^{-s}$. The fifth moment of that distribution is
# $5! = 120$ times the fifth power of its mean, so
#
# $$ \mathbb E\,\delta^5 \simeq 120\,(\pi/n)^5. $$
#
# Put this into Eq. D.8. The two factors of 120 cancel. The sum over the $2n$ arcs becomes $2n$ times the mean
# of $\Delta^2$ round the ring. The remaining factors are $(2n/2\pi)\,(\pi/n)^5 = \pi^4/n^4$, and so
#
# $$ \epsilon \simeq \frac{\pi^4}{n^4}\int\frac{dx}{2\pi}\,\Delta(x)^2. \tag{D.9} $$
#
# For the constant target $\Delta^2 = 1/9$, which gives $\epsilon \simeq \pi^4/(9n^4)$. For $\cos kx$ with
# even $k > 0$, the integral is $\big(c(k) + k^2\big)^2/2$.
#
# The paper's version differs. It treats a simpler kernel, with only one kink. It integrates over $dx$ instead
# of $dx/2\pi$, which makes its result $2\pi$ times larger on the same gaps. And it prints $c - k^2$ where we
# have $c + k^2$. The claims below test both versions.
#
# First we check the two steps separately, on the constant target at the largest $n$. The code compares the
# true error with Eq. D.8, using the gaps of the same training sets. It also measures the fifth moment of
# those gaps, in units of $\pi/n$, which should be close to 120.


# %%
def uniform_run(n: int, seed: int) -> dict:
    angles = draw(n, seed)
    moment = np.mean((lengths(angles) * n / np.pi) ** 5)
    return {"prefactor": lazy_arcs(angles).sum() * n**4, "moment": moment}


uniform = chapter.sweep(uniform_run, seeds, n=[max(sizes)])
by_arcs = np.pi**4 / 9 * uniform.moment / 120  # n⁴ times Eq. D.8, on the run's gaps
arc_sum = lf.jackknife(lambda m: m[0] / m[1], np.c_[uniform.prefactor, by_arcs])
moment = lf.mean_estimate(uniform.moment)

# %% [markdown]
# Next we measure the mean error itself, and that needs care. A gap of five times the mean length is rare, but
# it adds $5^5 = 3125$ times as much error as a gap of the mean length. So rare wide gaps carry the mean of
# $\delta^5$. A modest number of uniform draws may hold too few of them, and the confidence interval that we
# compute from those draws is then too short.
#
# The remedy is called *importance sampling*. We draw training sets with wide gaps more often than chance
# would, in proportion to their sum of $\delta^5$. We then give each error a weight that undoes this
# preference. The weighted errors have the same mean as before, but they vary much less. The package's
# `lf.sample_wide_gaps` returns such a training set and its weight. The code uses it at each $n$, for the
# constant target and for $\cos 2x$.


# %%
def weighted_error(n: int, seed: int, power: int, **options: object) -> float:
    x, weight = lf.sample_wide_gaps(n, power, [seed, n])
    return weight * lazy_arcs(np.arctan2(*x.T[::-1]), **options).sum()


def lazy_run(n: int, seed: int) -> dict:
    return {
        "error": weighted_error(n, seed, 5),
        "wave": weighted_error(n, seed, 5, k=2),
    }


lazy = chapter.sweep(lazy_run, seeds, n=sizes)
lazy["prefactor"] = lazy.error * lazy.n**4
last = lazy[lazy.n == max(sizes)]
prefactor = lf.mean_estimate(last.prefactor)
wave_prefactor = lf.mean_estimate(2 * last.wave * last.n**4 / np.pi**4)

# %% [markdown]
# In the feature regime the kinks are not tied to the training points. The optimisation places them, so their
# gaps need not be exponential. The error of an arc should still go as $\delta^5$. So the exponent 4 survives
# as long as the fifth moment of the gaps, in units of $\pi/n$, stays bounded as $n$ grows.
#
# The paper argues that it does. An arc is nearly a parabola, and a parabola has three parameters, so an arc
# can pass through at most three random points. A long arc would have to pass through many more. To test this,
# the code fits the feature regime to the constant target. It records the error, the fifth moment of the gaps,
# and how many gaps exceed each of a range of lengths.

# %%
LEVELS = np.arange(46) / 5


def feature_run(n: int, seed: int) -> dict:
    network = lf.fit_min_norm(lf.ring(draw(n, seed)), np.ones(n), tol=1e-9)
    kinks = np.arctan2(*network.directions.T[::-1]) + np.pi / 2
    kinks = np.unique(kinks.round(9) % np.pi)
    gaps, error = lengths(kinks) * n / np.pi, arc_errors(network, kinks).sum()
    longer = np.sum(gaps > LEVELS[:, None], axis=1)
    return {"error": error, "moment": np.mean(gaps**5), "longer": longer}


feature = chapter.sweep(feature_run, feature_seeds, n=sizes)
feature["prefactor"] = feature.error * feature.n**4
runs = {"ntk": lazy, "feature": feature}

# %% tags=["hide-input"]
title, angles = f"One NTK predictor, $n = {sizes[0]}$", draw(sizes[0], first_seed)
arcs = plots.panel(r"arc length $\delta$", "error on the arc", title, "xy")
delta = lengths(angles)
arcs.plot(delta, lazy_arcs(angles), **plots.style("ntk", ls="", label="arcs"))
ends = np.array([delta.min(), delta.max()])
arcs.plot(ends, ends**5 / (9 * 120 * np.pi), "k--", lw=1.1, label="Eq. D.8")
n = max(sizes)
tails = plots.panel(r"gap ÷ $(\pi/n)$", "share of longer gaps", f"$n = {n}$", "y")
pooled = np.ravel([lengths(draw(n, seed)) * n / np.pi for seed in last.seed])
largest = feature[feature.n == n]
longer = {"ntk": (pooled > LEVELS[:, None]).sum(1), "feature": sum(largest.longer)}
levels = plots.panel("training points $n$", r"$n^4\,\epsilon$", "Prefactors", "xy")
for regime, count in longer.items():
    share = count[count > 0] / count[0]
    tails.plot(LEVELS[count > 0], share, **plots.style(regime, marker=""))
    plots.band(levels, runs[regime], "n", "prefactor", **plots.style(regime))
tails.plot(LEVELS, np.exp(-LEVELS), "k--", lw=1.1, label="exponential")
levels.plot(sizes, [np.pi**4 / 9] * len(sizes), "k--", lw=1.1, label=r"$\pi^4/9$")
for axes in (arcs, tails, levels):
    axes.legend()
alt = "The error of each arc against its length, the distribution of gaps between kinks, and the error times n to the fourth."
caption = "**From arcs to the learning curve**, on the constant target. A predictor on the ring is a chain of arcs, which meet at kinks. One panel shows the error on each arc of an NTK predictor against the arc's length, with a fifth power dashed. Another shows the share of the gaps between kinks that exceed a given length. The last is the mean test error times $n^4$. A level curve there means that the exponent is 4, and its height is the prefactor."
chapter.figure("arcs", [arcs, tails, levels], alt, caption, main=[1, 3])
chapter.quote(ratio=number(largest.prefactor.mean() / prefactor.value, 2))

# %%
eq_d8 = Claim.petrini("Eq. D.8", setting="ours")
eq_d9 = Claim.petrini("Eq. D.9", setting="ours")
NAMES = {"feature": "the feature regime", "ntk": "the NTK"}
FACTOR = "20% is enough to expose any missing factor of 2 or π."
c = (1 - 5 * 2**2) / (2**2 + 3)
constant, wave = np.pi**4 / 9, (c + 2**2) ** 2
chapter.claims(
    eq_d8(
        "arc-sum",
        "The sum over arcs gives the NTK's error (measured over predicted).",
    ).equals(1, arc_sum, 0.1, "A limit in $n$, so it gets 10% like an exponent."),
    eq_d9(
        "gaps-lazy", "The lazy gaps have the fifth moment of an exponential."
    ).equals(120, moment, 24, FACTOR),
    eq_d9(
        "prefactor-constant",
        r"On the constant, the NTK has $n^4\epsilon = \pi^4/9$.",
    ).equals(constant, prefactor, 0.2 * constant, FACTOR, 2 * np.pi * constant),
    eq_d9(
        "prefactor-wave",
        r"On $\cos 2x$ the NTK's prefactor has $(c + k^2)^2$, not $(c - k^2)^2$ "
        r"(measured as $2n^4\epsilon/\pi^4$).",
    ).equals(wave, wave_prefactor, 0.2 * wave, FACTOR, (c - 2**2) ** 2),
    eq_d9(
        "gaps-feature",
        "The fifth moment of the feature regime's gaps stays bounded (its "
        "exponent in $n$).",
    ).equals(
        0,
        lf.fit_growth(feature, "moment"),
        0.4,
        "Any growth would come off the exponent 4, which gets 10%.",
    ),
    eq_d9("ring-<regime>", "On the ring <regime> has exponent 4.")
    .each(regime=NAMES)
    .has_exponent(4, lambda regime: lf.fit_exponent(runs[regime], "error")),
)

# %% [markdown] tags=["edition"]
# In the first panel the long arcs, which carry the error, lie on the dashed line. In the second, the gaps of
# the NTK follow the exponential distribution, which is a straight line on these axes. In the third, both
# curves are nearly level. The NTK's lies close to $\pi^4/9$, and the feature regime's lies well above it.
#
# The feature regime's gaps are more alike than the NTK's. Its curve in the second panel starts above the
# dashed line and ends below it, so both very short gaps and very long ones are rarer. The fifth moment of
# these gaps still grows a little over our sizes. But it grows too slowly to move the error's exponent away
# from 4 by more than the tolerance of 10%.

# %% [markdown]
# In the first panel, a short arc can lie well above the line. Eq. D.8 assumes that the miss is zero at both
# ends of an arc. That is exact at a training point, but the NTK misses the target very slightly at the
# antipodes of the data. On a very short arc, that slight miss can exceed the parabola.
#
# Why does the same calculation not give the prefactor of the feature regime? There $c(k) = -1$, so on the
# constant target the arcs are more strongly curved, with $\Delta = -1$ instead of $1/3$. But they do not meet
# the target at their ends, since the kinks are not on the training points. So Eq. D.8 does not apply to them
# as it stands.
#
# ## A smoother kernel, and a rougher target
#
# The same way of counting gives the exponent in two more cases. If a typical arc misses the target by
# $\delta^q$, and $\delta$ is about $1/n$, then the mean squared error falls as $n^{-2q}$. So far we have had
# $q = 2$.
#
# **A smoother kernel.** The random feature kernel (RFK) has no kink, and has two more derivatives than the
# NTK. Its arcs miss the target by $\delta^4$, so its error falls as $n^{-8}$. That agrees with Eq. 3.4a for
# $d = 2$. The text of the paper's Section 3 says $n^{-6}$ instead.
#
# We measure this exponent in two ways. With random points we use importance sampling as before. An arc now
# adds its squared miss $\delta^8$ times its length $\delta$, so we favour wide gaps by $\delta^9$. With
# evenly spaced points we compare $n = 21$ and $n = 63$. These sizes are small enough for the error to stay
# above the rounding error of the arithmetic.
#
# **A rougher target.** A random target of smoothness $\nu_t < 2$ has no second derivative. Within one arc, it
# wanders from a straight line by about $\delta^{\nu_t}$. On a short arc that is more than the $\delta^2$ by
# which the predictor sags. So the target sets the error, and both regimes should have
# $\epsilon \sim n^{-2\nu_t}$.
#
# The code fits the RFK's exponent in both ways, and then the exponent of each regime on such a rough target.


# %%
def even_error(n: int, kernel: str) -> float:
    """The error on evenly spaced points. An odd n keeps the antipodes between them."""
    return lazy_arcs(2 * np.pi * np.arange(n) / n, kernel=kernel).sum()


def rfk_run(n: int, seed: int) -> dict:
    return {"error": weighted_error(n, seed, 9, kernel="rfk")}


def rough_run(seed: int, sizes: list, nu_t: float) -> dict:
    rng, errors = np.random.default_rng(seed), {"n": sizes}
    x = lf.sample_sphere(max(sizes) + 1000, 2, rng)
    y = lf.sample_field(x, lambda t: lf.field_covariance(t, nu_t), rng)
    for regime, fit in (("feature", lf.fit_min_norm), ("ntk", lf.fit_lazy)):
        misses = [fit(x[:n], y[:n])(x[-1000:]) - y[-1000:] for n in sizes]
        errors[regime] = np.mean(np.square(misses), axis=1)
    return errors


even = np.log(even_error(21, "rfk") / even_error(63, "rfk")) / np.log(3)
weighted = chapter.sweep(rfk_run, feature_seeds, n=sizes)
rfk_exponents = {"even": even, "random": lf.fit_exponent(weighted, "error")}
run = partial(rough_run, sizes=sizes, nu_t=nu_t)
rough = chapter.sweep(run, rough_seeds).explode(["n", "feature", "ntk"])


# %%
section_3 = Claim.petrini("Section 3", setting="ours")
chapter.claims(
    section_3("ring-rfk-<points>", "On <points> points the RFK has exponent 8.")
    .each(points={"even": "evenly spaced", "random": "random"})
    .has_exponent(8, lambda points: rfk_exponents[points], printed=6),
    section_3(
        "ring-rough-<regime>",
        rf"On a target with $\nu_t = {nu_t:g}$, <regime> has exponent $2\nu_t$.",
    )
    .each(regime=NAMES)
    .has_exponent(2 * nu_t, lambda regime: lf.fit_exponent(rough, regime)),
)

# %% [markdown] tags=["edition"]
# The RFK's exponent is {measured}`ring-rfk-even` on evenly spaced points and {measured}`ring-rfk-random` on
# random ones. Both are within 10% of 8, and far from the 6 of the paper's text. On the rough target, with
# $\nu_t = 1$, both regimes have an exponent near {measured}`ring-rough-ntk`, and both intervals lie within
# 10% of the predicted 2.

# %% [markdown]
# ## Where this departs from the paper
#
# The paper derives the power of $n$ for a simplified kernel with a single kink. We keep the true NTK, with
# its two kinks, so that the prefactor can be tested as well. We know no closed form for the prefactor of the
# feature regime.
#
# ## Problem
#
# How much of the NTK's error is due to the randomness of the gaps? Predict the error for evenly
# spaced points, then measure it.

# %% tags=["hide-cell"]
n = max(sizes) // 2 * 2 + 1
answer = f"Nearly all of it, since equal gaps have a fifth moment of 1 instead of 120. At $n = {n}$, Eq. D.9 is {number(np.pi**4 / (9 * n**4) / even_error(n, 'ntk'))} times the error measured on evenly spaced points."
chapter.say(answer)

# %% tags=["remove-cell"]
chapter.verdicts()
