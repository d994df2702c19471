# %% [markdown]
# # Targets and the two regimes
#
# Images are too complicated for a theory. What is the simplest problem in which a network that moves its
# neurons (the *feature* regime) differs from one that hardly does (the *lazy* regime)?

# %% [markdown]
# Section 2 of {cite:t}`petrini2022` puts the inputs on a sphere, and asks the network to learn a random
# function there, called the *target*. One number, $\nu_t$, sets how smooth the target is.
#
# When the network is infinitely wide, each regime then solves a convex problem, one with no false minima. Of
# all the networks that fit the data, the feature regime picks the one whose weights have the least sum of
# absolute values, an $L^1$ norm. The lazy regime picks the one whose weights have changed by the least sum of
# squares, an $L^2$ norm.
#
# From here on, equations that come from the paper keep its numbers, so they are not always in order.

# %% tags=["parameters"]
profile = "laptop"  # smoke, laptop, edition or paper: sets what you leave as is
d = 3  # input dimension; the pictures of fields always use 3
smoothness = [0.5, 4]  # smoothness exponents of the targets
k_max = 200  # the highest degree in the pictures
widths = [16, 64, 256, 1024, 4096, 16384]  # hidden neurons H of the finite networks
seeds = 20  # independent draws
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
    "02_problem",
    globals(),
    d=Integer(2, 10_000),
    smoothness=Real(0.1, 15, many=True),
    k_max=Integer(2, 600, smoke=16),
    widths=Integer(
        many=True, smoke=[16, 64, 256], paper=[4**j for j in range(2, 9)]
    ),
    seeds=Seeds(smoke=3, edition=200, paper=200),
)
chapter.require_memory(200 * max(widths) * (d + 3), "widths", "d")

# %% [markdown]
# ## Targets of chosen smoothness
#
# The inputs $x$ are drawn uniformly from the unit sphere in $d$ dimensions, which is written
# $\mathbb S^{d-1}$. For $d = 2$ that is the ring of {doc}`the primer <00_primer>`, and for $d = 3$ it is the
# surface of a ball. The task is *regression*: from the values of a target $f^*$ at $n$ training points,
# predict its value everywhere else.
#
# {doc}`The last chapter <01_introduction>` suggested that the winner depends on how smooth the target is, so
# we want targets whose smoothness we can choose. On the ring we would use a Fourier series, since a function
# is smooth when it has little weight on the high frequencies.
#
# The sphere's counterparts of sines and cosines are the **spherical harmonics** $Y_{k,\ell}$. The *degree*
# $k$ plays the part of the frequency, so a harmonic of degree $k$ varies over distances of about $1/k$. There
# are about $k^{d-2}$ harmonics of degree $k$, and the index $\ell$ tells them apart. Like sines and cosines,
# they are orthogonal to each other. {doc}`Appendix A <a_spherical_harmonics>` says more, but these facts are
# enough here.
#
# Our target is the series $f^* = \sum_{k,\ell} f^*_{k,\ell}\, Y_{k,\ell}$, in which each coefficient
# $f^*_{k,\ell}$ is an independent Gaussian number of mean zero. Such a random function is called a *Gaussian
# field*. The variance $c_k$ of a coefficient falls as a power of its degree:
#
# $$ \mathbb E\big[(f^*_{k,\ell})^2\big] = c_k \sim k^{-2\nu_t - (d-1)}. \tag{2.1} $$
#
# Here $\mathbb E$ is the mean over random draws, and $\sim$ means "is proportional to, in the limit", in this
# case of large $k$. The larger the **smoothness** $\nu_t$, the less weight there is on high degrees. The term
# $d - 1$ makes up for the number of harmonics: all those of degree $k$ together carry a variance of about
# $k^{d-2}c_k \sim k^{-2\nu_t-1}$, in every dimension.
#
# There is one exception. Odd degrees above 1 get no weight, because our network could not represent them. Its
# neurons use the ReLU, $\sigma(u) = \max(0, u)$, and have no biases. Since
# $\sigma(u) = \lvert u\rvert/2 + u/2$, every neuron is an even function of $x$ plus a linear one, and so is
# every sum of neurons. An even function has only even degrees, and a linear one has degree 1.
#
# To see what such targets look like, the code adds up the series in three dimensions, as far as the degree
# `k_max`, on a grid that covers half of the sphere.

# %%
import numpy as np
from scipy.special import sph_legendre_p_all

import lazyfeat as lf

polar, azimuth = np.linspace(0, np.pi, 301), np.linspace(-np.pi / 2, np.pi / 2, 301)
k = m = np.arange(k_max + 1)  # the degree, and the order within it
latitude = sph_legendre_p_all(k_max, k_max, polar)[0, :, : k_max + 1]
real, imaginary = np.random.default_rng(first_seed).normal(size=(2, len(k), len(m)))
noise = np.sqrt(np.where(m > 0, 2, 1)) * (real + 1j * imaginary)
fields = {}
for nu_t in smoothness:
    c = (1 + k * (k + 1.0)) ** (-nu_t - 1) * (k % 2 == 0)
    rings = np.einsum("km,kmp->pm", np.sqrt(c)[:, None] * noise, latitude)
    fields[nu_t] = (rings @ np.exp(1j * np.outer(m, azimuth))).real

# %% tags=["hide-input"]
across, up = np.outer(np.sin(polar), np.sin(azimuth)), np.cos([polar] * 301).T
panels = []
for nu_t, field in fields.items():
    axes = plots.panel(title=rf"$\nu_t = {nu_t:g}$", size=(2.9, 2.9), aspect=1)
    picture = {"shading": "gouraud", "rasterized": True, "gid": "decoration"}
    axes.pcolormesh(across, up, field, cmap="Spectral_r", **picture)
    axes.set_axis_off()
    panels.append(axes)
alt = "A sphere coloured by the value of a Gaussian random field."
caption = "**Random targets on the sphere**, after Fig. 2 of the paper. Colour shows the target's value, from blue (lowest) to red, on a separate scale for each sphere. All are built from the same random numbers. Only the smoothness $\\nu_t$ differs, and the larger it is, the less weight the fine detail gets."
chapter.figure("fields", panels, alt, caption, main=[1, len(panels)])

# %% [markdown] tags=["edition"]
# With $\nu_t = 0.5$ the field is grainy, because it has detail at every scale. With $\nu_t = 4$ only a few
# broad hills and valleys are left.

# %% [markdown]
# Smoothness also sets how much the field changes between two points $x$ and $z$ that are a short distance
# $\delta = \lvert x - z\rvert$ apart. We call that change an *increment*. Harmonics of degree above
# $1/\delta$ take unrelated values at the two points. Adding up their variances, $k^{-2\nu_t-1}$ for each
# degree, gives a mean squared increment of about $\delta^{2\nu_t}$. The paper prints that exponent, $2\nu_t$.
#
# But it cannot hold beyond $\nu_t = 1$. There the field has a derivative, so its increment is about the slope
# times $\delta$, and the square of that falls no faster than $\delta^2$. So the law should be
#
# $$ \mathbb E\,\lvert f^*(x) - f^*(z)\rvert^2 \sim \delta^{2\min(\nu_t,\,1)}. \tag{2.2} $$
#
# We test it with `lf.sample_field`, which draws a field exactly at given points, in any dimension. It needs
# no series, only the *covariance* of the field, which is the mean of $f^*(x)\,f^*(z)$. The code draws a field
# at 200 evenly spaced points on a short arc, and measures the mean squared increment between points that are
# 1, 2, 4 and 8 places apart. The exponent is the slope of that against $\delta$, on logarithmic axes.


# %%
def increments(nu_t: float, d: int, seed: int) -> dict:
    rng, step, lags = np.random.default_rng(seed), 2e-3, np.array([1, 2, 4, 8])
    arc = np.pad(lf.ring(step * np.arange(200)), ((0, 0), (0, d - 2)))
    values = lf.sample_field(arc, lambda t: lf.field_covariance(t, nu_t), rng)
    squares = [np.mean((values[lag:] - values[:-lag]) ** 2) for lag in lags]
    return {"distance": step * lags, "square": squares}


steps = chapter.sweep(increments, seeds, nu_t=smoothness, d=[d])
steps = dict(list(steps.explode(["distance", "square"]).groupby("nu_t")))
eq_2_2 = Claim.petrini("Eq. 2.2 and Fig. 2", setting="ours")
chapter.claims(
    eq_2_2(
        "increments-<nu_t>",
        r"For $\nu_t = <nu_t>$, squared increments grow as the distance to the "
        r"power $2\min(\nu_t, 1)$.",
    )
    .each(nu_t=smoothness)
    .has_exponent(
        lambda nu_t: 2 * min(nu_t, 1),
        lambda nu_t: lf.fit_growth(steps[nu_t], "square", "distance", span=np.inf),
        printed=lambda nu_t: 2 * nu_t if nu_t > 1 else None,
    )
)

# %% [markdown] tags=["edition"]
# For the rough field the two formulas agree, and the measured exponent is {measured}`increments-0.5`, as both
# say. For the smooth field it is {measured}`increments-4`, far from the paper's $2\nu_t$. The verdict
# *corrected* means just this: the printed form fails its test, and the amended form passes.

# %% [markdown]
# ## The feature regime
#
# We now turn from the target to the network. It has $H$ neurons. Neuron $h$ has a direction $\theta_h$, which
# is a point on the unit sphere, and an output weight $w_h$. We lose nothing by giving $\theta_h$ unit length,
# since the primer showed that its length can be moved into the weight. The output is
#
# $$ f_H(x) = \frac1H \sum_{h=1}^H w_h\, \sigma(\theta_h\cdot x). \tag{2.3} $$
#
# In a very wide network, all that matters is how much weight lies near each direction. So let
# $d\gamma(\theta)$ be the sum of $w_h/H$ over the neurons in a small patch round $\theta$. Such a
# distribution of weight, which may be negative in places, is called a *signed measure*. As $H\to\infty$,
# which is called the *mean-field limit*, the sum becomes an integral over $\gamma$:
#
# $$ f(x) = \int \sigma(\theta\cdot x)\, d\gamma(\theta). \tag{2.4} $$
#
# For example, let us build the constant 1. Write $\varphi_0$ for the mean of $\sigma(\theta\cdot x)$ over all
# directions $\theta$. By symmetry it is the same for every $x$. So if the directions are uniform, and every
# neuron has the weight $w_h = 1/\varphi_0$, the integral is 1 everywhere.
#
# A finite network with random directions estimates that integral by a mean of $H$ independent terms. The
# variance of such a mean is proportional to $1/H$, so the network's squared error should fall as $1/H$. The
# code measures that error at 200 random points, for each width. We plot it in the next section.


# %%
def mean_field(width: int, d: int, seed: int) -> dict:
    rng = np.random.default_rng([seed, width])
    x, theta = lf.sample_sphere(200, d, rng), lf.sample_sphere(width, d, rng)
    f = np.maximum(x @ theta.T, 0).mean(axis=1) / lf.eigenvalues("relu", d, 0)[0]
    return {"feature": np.mean((f - 1) ** 2)}


constant = chapter.sweep(mean_field, seeds, width=widths, d=[d])

# %% [markdown]
# Many measures fit the training data, in the sense that $f(x_i) = f^*(x_i)$ at all $n$ training points. Which
# of them does training pick? The primer showed that weight decay, a penalty on the squares of all the
# weights, acts as a penalty on $\sum_h\lvert w_h\rvert/H$ (Eq. 0.7). For a measure that sum becomes
# $\int\lvert d\gamma\rvert$, the total weight with its signs ignored, which the book calls the network's
# *norm*. So a vanishingly small weight decay picks, among the measures that fit, the one of least norm
# {cite:p}`bach2017`:
#
# $$ \min_\gamma \int \lvert d\gamma\rvert. \tag{2.5} $$
#
# This is an $L^1$ problem, and the primer also showed that such a problem has a *sparse* solution. Although
# $\gamma$ is free to use every direction, at most $n$ distinct neurons are needed. They are called *atoms*.
# The function `lf.fit_min_norm` finds them, and {doc}`Appendix B <b_sparse_minimizer>` shows how.
#
# ## The lazy regime
#
# If the neurons stay near their random start, the network is linear in the change of its weights. The primer
# showed that training then gives a kernel machine, whose kernel is the *neural tangent kernel* (NTK) of
# Eq. 0.4. That kernel is a mean over the $H$ neurons. At infinite width it becomes a mean $\mathbb E$ over
# one random neuron, with input weights $\theta$ and output weight $w$.
#
# For two inputs $x$ and $z$, write $u = \theta\cdot x$ and $v = \theta\cdot z$. The ReLU's slope $\sigma'$ is
# 1 where the neuron is active, and 0 elsewhere. Then
#
# $$ \begin{aligned} K^{\rm NTK} &= \mathbb E\big[\sigma(u)\,\sigma(v)\big] \\
# &+ x\cdot z\ \mathbb E\big[w^2 \sigma'(u)\,\sigma'(v)\big]. \end{aligned} \tag{2.11} $$
#
# The first term comes from training the output weights, and the second from training the input weights. If we
# freeze the input weights, only the first term is left. It is called the *random feature kernel* (RFK), and
# it gives a second way to be lazy.
#
# Now let $\theta$ and $w$ be standard normal, as in the primer, so that $\theta$ no longer has unit length.
# No direction is special, so both kernels depend only on the angle $\psi$ between $x$ and $z$. The second
# term is easy to find. A neuron is active at $x$ when $\theta$ points into the hemisphere round $x$. The
# hemispheres round $x$ and $z$ overlap in a wedge of angle $\pi - \psi$, so the neuron is active at both with
# probability $(\pi - \psi)/2\pi$. Since $x\cdot z = \cos\psi$ and $\mathbb E\,w^2 = 1$, the second term is
# $\cos\psi$ times that probability. The first term is an integral over the same wedge {cite:p}`cho2009`. The
# results are
#
# $$ K^{\rm RFK} = \frac{(\pi - \psi)\cos\psi + \sin\psi}{2\pi}, \tag{A.18} $$
#
# $$ K^{\rm NTK} = \frac{2(\pi - \psi)\cos\psi + \sin\psi}{2\pi}. \tag{A.19} $$
#
# The package offers these as `lf.rfk` and `lf.ntk`. To check them, the code computes each kernel as a mean
# over $H$ random neurons, for all pairs among 50 points, and measures its mean squared distance from the
# formula. That too should fall as $1/H$.


# %%
def finite_kernels(x: np.ndarray, theta: np.ndarray, w: np.ndarray) -> dict:
    neurons = np.maximum(x @ theta.T, 0)
    gates, rfk = w * (neurons > 0), neurons @ neurons.T / len(w)
    return {"rfk": rfk, "ntk": rfk + (x @ x.T) * (gates @ gates.T) / len(w)}


def kernel_error(width: int, d: int, seed: int) -> dict:
    rng = np.random.default_rng([seed, width])
    x = lf.sample_sphere(50, d, rng)
    finite = finite_kernels(x, rng.normal(size=(width, d)), rng.normal(size=width))
    exact = {"rfk": lf.rfk(x, x), "ntk": lf.ntk(x, x)}
    return {name: np.mean((finite[name] - exact[name]) ** 2) for name in exact}


limits = chapter.sweep(kernel_error, seeds, width=widths, d=[d]).merge(constant)


# %% tags=["hide-input"]
psi, shown = np.linspace(0, np.pi, 181), widths[len(widths) // 3]
arc = np.pad(lf.ring(psi), ((0, 0), (0, d - 2)))
rng = np.random.default_rng(first_seed)
finite = finite_kernels(arc, rng.normal(size=(shown, d)), rng.normal(size=shown))
left = plots.panel(r"angle $\psi$", "kernel", f"One network, $H = {shown}$")
for name, kernel in (("ntk", lf.ntk), ("rfk", lf.rfk)):
    left.plot(psi, finite[name][0], **plots.style(name, marker=""))
    left.plot(psi, kernel(arc[:1], arc)[0], "k--", lw=1, label=f"_exact {name}")
left.legend()
right = plots.panel("width $H$", "mean squared distance", "Convergence", "xy")
for regime in ("feature", "rfk", "ntk"):
    curve = plots.band(right, limits, "width", regime, **plots.style(regime))
    plots.slope(right, curve, 1, span=np.inf, label=f"_1/H, {regime}")
right.legend()
alt = "Kernels against the angle, and the squared distance of finite networks to their limits against the width."
caption = f"**Finite networks and their limits** ($d = {d}$). The first panel shows the two kernels of one random network, with Eq. A.18 and Eq. A.19 dashed. The second shows the mean squared distance of a finite network's kernels from those formulas. Its blue curve is the mean squared error of the network that builds the constant. There the dashed lines fall as $1/H$."
chapter.figure("kernels", [left, right], alt, caption)
widest = limits[limits.width == max(widths)]
to_rfk, to_ntk = (number(widest[name].mean(), 2) for name in ("rfk", "ntk"))
chapter.say(
    f"At $H = {max(widths)}$ the mean squared distance is {to_rfk} to the RFK, "
    f"and {to_ntk} to the NTK."
)


# %%
def rate(regime: str) -> lf.Estimate | None:
    return lf.fit_exponent(limits, regime, "width", span=np.inf)


FALLS = "the squared distance falls with exponent 1 in $H$"
eq_2_4 = Claim.petrini("Eq. 2.4", setting="ours")
closed_forms = Claim.petrini("Eq. A.18 and Eq. A.19", setting="ours")
chapter.claims(
    eq_2_4(
        "limit-mean-field",
        f"A finite network converges to its mean-field integral: {FALLS}.",
    ).has_exponent(1, rate("feature")),
    closed_forms(
        "limit-<regime>",
        f"A finite network converges to the analytic <regime>: {FALLS}.",
    )
    .each(regime={"rfk": "RFK", "ntk": "NTK"})
    .has_exponent(1, rate),
)

# %% [markdown] tags=["edition"]
# In the first panel, the kernels of one finite network have the shape of the dashed formulas, but miss them
# by a random amount. The second panel shows such misses shrinking as the network widens. Its axes are
# logarithmic, so a power of $H$ is a straight line. All three curves follow the dashed lines of $1/H$,
# including the blue one, which is the network that builds the constant.

# %% [markdown]
# The two kernels differ in a way that is hard to see in the figure, but that will matter. For a small angle,
# the formulas give
#
# $$ K^{\rm NTK} \approx 1 - \frac{\psi}{2\pi}, \qquad K^{\rm RFK} \approx \frac12 - \frac{\psi^2}{4}. $$
#
# So as $z$ passes through $x$, the NTK has a pointed peak, or *cusp*, where the RFK has a rounded one. That
# difference will set apart their *learning curves*, the curves of test error against $n$.
#
# With either kernel, the lazy predictor is the kernel machine of Eq. 0.5. It puts a copy of the kernel on
# each training point, with the $n$ weights $g_i$ that make it pass through the data. This is what
# `lf.fit_lazy` computes:
#
# $$ f(x) = \sum_{i=1}^n g_i\, K(x_i, x). \tag{2.9} $$
#
# ## The lazy regime as a least change
#
# Eq. 2.9 looks nothing like Eq. 2.5, which makes the regimes hard to compare. So the paper also writes the
# lazy predictor as a network that minimises a norm. Let each neuron's output weight $w$ change by a small
# number $g_w$, and its input weights $\theta$ by a small vector $g_\theta$. The network starts at zero, so
# its output is the mean of the changes in $w\,\sigma(u)$. To first order that is
#
# $$ f(x) = \mathbb E\big[g_w\,\sigma(u) + w\,x\cdot g_\theta\,\sigma'(u)\big]. \tag{2.12} $$
#
# Many changes fit the training data. The lazy predictor is the one with the least *squared* size:
#
# $$ \min_{g}\ \mathbb E\big[g_w^2 + \lvert g_\theta\rvert^2\big]. \tag{2.13} $$
#
# To see why, collect all the changes into one long vector $g$. Eq. 2.12 is linear in it, so
# $f(x) = J(x)\cdot g$, where the vector $J(x)$ lists the effect of each change on the output at $x$. Any part
# of $g$ that is orthogonal to all the $J(x_i)$ adds length and does nothing for the fit. So the shortest $g$
# that fits is a combination of the $J(x_i)$, and $f(x)$ is a combination of the products $J(x_i)\cdot J(x)$.
# Written out, that product is the NTK of Eq. 2.11, so we are back at Eq. 2.9.
#
# Now the regimes can be compared. A sum of squares is least when the work is shared out, so the lazy change
# is spread over every neuron. A sum of absolute values gains nothing from sharing, so the feature regime can
# make do with a few atoms.
#
# The code checks the argument on eight training points with the label 1. It finds the shortest change for a
# network of $H$ neurons by linear algebra, with no kernel. It then measures the mean squared distance from
# Eq. 2.9 at 50 other points, which should again fall as $1/H$.


# %%
def least_change(width: int, d: int, seed: int) -> dict:
    rng, n = np.random.default_rng([seed, width]), 8
    x, y = lf.sample_sphere(n + 50, d, [seed, d]), np.ones(n)
    u, w = x @ rng.normal(size=(d, width)), rng.normal(size=width)
    turning = (w * (u > 0))[:, :, None] * x[:, None, :]
    effects = np.hstack([np.maximum(u, 0), turning.reshape(len(x), -1)])
    change = np.linalg.lstsq(effects[:n], y)[0]  # of all that fit, the shortest
    misses = effects[n:] @ change - lf.fit_lazy(x[:n], y)(x[n:])
    return {"distance": np.mean(misses**2)}


changes = chapter.sweep(least_change, seeds, width=widths, d=[d])
# The narrowest networks cannot always fit the points.
wide_enough = changes[changes.width >= widths[len(widths) // 4]]
eq_2_13 = Claim.petrini("Eq. 2.12 and Eq. 2.13", setting="ours")
chapter.claims(
    eq_2_13(
        "least-change",
        "The least change of a finite network converges to the kernel predictor: "
        f"{FALLS}.",
    ).has_exponent(
        1, lf.fit_exponent(wide_enough, "distance", "width", span=np.inf)
    )
)

# %% [markdown]
# ## Where this departs from the paper
#
# - The paper fixes only how $c_k$ falls at large $k$, so we had to choose the rest. The pictures use
#   $c_k = (1 + k(k+1))^{-\nu_t - 1}$. The exact sampler uses a *Matérn covariance*, a standard family whose
#   smoothness can be set, and keeps its even part, which holds the even degrees. Both leave out the linear
#   term $k = 1$.
# - Exactly at $\nu_t = 1$, the right side of Eq. 2.2 gains a factor $\log(1/\delta)$. So near that
#   smoothness, a fitted exponent falls short of 2.
#
# ## Problems
#
# **1.** Eq. A.19 is for standard normal $\theta$. Take $\theta$ of *unit* length in Eq. 2.11 instead. Which
# variance of $w$ then gives a kernel of the same shape, that is, a constant multiple of Eq. A.19?

# %% tags=["hide-cell"]
rng, misfits = np.random.default_rng(first_seed), []
x, theta = lf.sample_sphere(20, d, rng), lf.sample_sphere(max(widths), d, rng)
for variance in (1, 1 / d):
    finite = finite_kernels(x, theta, np.full(len(theta), variance**0.5))["ntk"]
    misfit = finite / finite.diagonal().mean() - lf.ntk(x, x)
    misfits.append(number(np.abs(misfit).max(), 2))
answer = rf"It must be $1/d$, since a Gaussian $\theta$ has $\mathbb E\lvert\theta\rvert^2 = d$, which scales only the first term. Scaled to the same diagonal, the kernels differ by up to {misfits[0]} with variance 1, and {misfits[1]} with $1/d$."
chapter.say(answer)

# %% [markdown]
# **2.** Fit both regimes to the constant 1 on 32 points. The uniform measure that we built from Eq. 2.4 fits
# the constant exactly, everywhere, and its norm is $1/\varphi_0$. How does the norm of the sparse network
# compare with that, and what does the difference cost in test error?

# %% tags=["hide-cell"]
x = lf.sample_sphere(32, d, first_seed)
z = lf.sample_sphere(2000, d, first_seed + 1)
sparse, lazy = lf.fit_min_norm(x, np.ones(32)), lf.fit_lazy(x, np.ones(32))
errors = [number(np.mean((f(z) - 1) ** 2), 1) for f in (sparse, lazy)]
answer = f"It is {number(sparse.norm)} against {number(1 / lf.eigenvalues('relu', d, 0)[0])}. The sparse network saves norm by sagging between the points, and has a test error of {errors[0]}, where the lazy one has {errors[1]}."
chapter.say(answer)

# %% [markdown]
# **3.** Does a network need more neurons to build the constant when the dimension is higher? For a uniform
# unit $\theta$, show that $\mathbb E\,\sigma(\theta\cdot x)^2 = 1/(2d)$. Deduce that the network in
# `mean_field` has the mean squared error
#
# $$ \frac1H\Big(\frac1{2d\,\varphi_0^2} - 1\Big). $$
#
# Evaluate it in three dimensions, where $\theta\cdot x$ is uniform between $-1$ and 1. Then do so for large
# $d$, where $\theta\cdot x$ is nearly Gaussian with variance $1/d$. Predict how far the blue curve moves
# between `d = 3` and `d = 100`, and rerun the chapter to test that.

# %% tags=["remove-cell"]
chapter.verdicts()
