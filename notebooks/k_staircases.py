# %% [markdown]
# # K. Staircases in large dimension
#
# The two theorems of {cite:t}`ghorbani2020` say that a kernel, or a layer of random neurons, learns a target
# one polynomial degree at a time. Its error should therefore fall like a staircase as it gets more points or
# more neurons. But the theorems are limits of large dimension, and
# {doc}`our simulations <07_spiked_covariates>` show slopes in place of steps. How large must the dimension be
# for the steps to show?
#
# No simulation can answer that, because the later steps need far more points than a computer can hold. So we
# compute the error from a formula, check the formula against simulations, and then take it to any dimension
# that we like.

# %% [markdown] tags=["edition"]
# **Both staircases appear, but only in dimensions far beyond any data set.** The kernel's error also keeps
# **narrow spikes** that rise above its staircase. The authors' poster leaves these out of its statement of
# Theorem 2.

# %% tags=["parameters"]
profile = "laptop"  # smoke, laptop, edition or paper: sets what you leave as is
dims = [64, 1024]  # input dimensions d at which the formula meets simulations
eta = 0.4  # the signal dimension is d to this power
kappas = [0, 0.2, 0.4, 0.6, 0.9]  # the snr is d to each of these powers
degrees = [2, 3, 4]  # polynomial degrees in the target
sizes = [32, 64, 128, 256, 512, 1024]  # training points n for the kernel
widths = [32, 64, 128, 256]  # neurons N for the random features
powers = [6, 12, 24]  # the formula alone takes d to ten to each of these powers
spike_dims = [128, 512, 2048]  # dimensions in which one spike is simulated
seeds = 3  # independent draws of the model and the data
first_seed = 0  # the first of the seeds

# %% tags=["hide-input"]
from lazyfeat.publishing.page import (
    Chapter,
    Claim,
    Integer,
    Real,
    Seeds,
    plots,
    with_interval,
)

chapter = Chapter(
    "k_staircases",
    globals(),
    dims=Integer(8, 4096, many=True, smoke=[40]),
    eta=Real(0.1, 0.9),
    kappas=Real(0, 3, many=True, smoke=[0, 0.9]),
    degrees=Integer(1, 6, many=True),
    sizes=Integer(
        2,
        many=True,
        smoke=[32, 64],
        edition=[2**j for j in range(5, 12)],
        paper=[2**j for j in range(5, 17)],
    ),
    widths=Integer(
        many=True,
        smoke=[16, 32],
        edition=[2**j for j in range(5, 10)],
        paper=[2**j for j in range(5, 13)],
    ),
    powers=Integer(2, 24, many=True, smoke=[24]),
    spike_dims=Integer(8, 16_384, many=True, smoke=[40]),
    seeds=Seeds(edition=16, paper=16),
)
for d in [*dims, *spike_dims, 10 ** min(powers)]:
    chapter.require(
        max(2, *degrees) <= round(d**eta) <= d - 2,
        f"d = {d} and eta = {eta} give {round(d**eta)} signal dimensions, which does not suit degrees = {degrees}",
    )
floats = max(sizes) ** 2 / 2 + 60 * max(widths) * (max(widths) + max(dims))
chapter.require_memory(floats, "sizes", "widths", "dims")
chapter.require_memory(8 * max(spike_dims) ** 2, "spike_dims")

# %% [markdown]
# ## The two theorems
#
# In the spiked model, the target depends on $d_s$ of the $d$ directions of the input, called the *signal*.
# The signal-to-noise ratio, or snr, is the inputs' variance along those, over that along the others. Both
# theorems count in powers of the *effective dimension*, $d_{\rm eff} = \max\{d_s, d/{\rm snr}\}$. Let $\ell$
# be a whole number, and let $d$ tend to infinity, with $d_s = d^\eta$ and ${\rm snr} = d^\kappa$.
#
# - **Theorem 1.** Take $N$ fixed random neurons, and fit their output weights to unlimited data. If $N$ lies
#   between $d_{\rm eff}^\ell$ and $d_{\rm eff}^{\ell+1}$, the error is that of the best polynomial of degree
#   $\ell$.
# - **Theorem 2.** The same holds for a kernel that is fitted to $n$ points, with $n$ in the place of $N$.
#
# We call $\log n/\log d_{\rm eff}$ the *order* of $n$. Against the order, the error should be one and the
# same staircase at every snr. Its level stretches are the *plateaus*. The theorems say nothing about a small
# margin on each side of a whole order.
#
# ## The spectrum on two spheres
#
# Our formula for the error needs the kernel's *spectrum*: its eigenvalues, and the number of eigenfunctions,
# or *modes*, that share each one. The model has a signal sphere and a noise sphere. A mode is a harmonic of
# some degree $j$ on the first, times one of a degree $k$ on the second. We call the modes of one pair of
# degrees a *group*, and they share an eigenvalue $\lambda_{jk}$. The eigenvalues of all modes add up to the
# kernel's *trace*. You can take the function `spectrum` on trust, or unfold its derivation.
#
# :::{dropdown} The kernels as power series
# A kernel acts on
# functions as a matrix acts on vectors: it turns $g$ into the function
# $x \mapsto \mathbb E_z[K(x, z)\,g(z)]$, where $z$ is a random input. A function that this merely multiplies
# by a number is an eigenfunction, or *mode*, and the number is its eigenvalue. The spectrum is the list of
# the eigenvalues, with the number of modes that share each one.
#
# Recall the spiked model of {doc}`chapter 7 <07_spiked_covariates>`. An input has $d$ dimensions. Its signal
# part lies on a sphere in $d_s = d^\eta$ of them, and its noise part lies on a sphere in the other $d - d_s$.
# A signal coordinate has ${\rm snr} = d^\kappa$ times the variance of a noise coordinate. So the two parts
# have the squared lengths ${\rm snr}\,d_s$ and $d - d_s$.
#
# Take two inputs. Let $t_1$ be the cosine of the angle between their signal parts, and $t_2$ that between
# their noise parts. Their dot product is then ${\rm snr}\,d_s\,t_1 + (d - d_s)\,t_2$. Dividing by the squared
# length of an input gives the cosine $t$ between the whole inputs:
#
# $$
# \begin{aligned} t &= w\,t_1 + (1 - w)\,t_2, \\
# w &= \frac{{\rm snr}\,d_s}{{\rm snr}\,d_s + d - d_s}. \end{aligned} \tag{K.1}
# $$
#
# The weight $w$ is the signal's share of the variance. Our kernels depend on the two inputs only through $t$,
# so each is a function $h(t)$. We will need its power series.
#
# As in chapter 7, we scale each input to length 1 and append a coordinate of $1/2$, which gives the neurons a
# bias. The dot product becomes $t + 1/4$ and the squared length $5/4$, so the cosine becomes
# $u = (4t + 1)/5$. The two kernels of {doc}`chapter 2 <02_problem>` are the neural tangent kernel (NTK) and
# the random feature kernel (RFK). Eq. A.18 and Eq. A.19 give them in terms of the angle $\psi$ whose cosine
# is $u$. Put in $\pi - \psi = \pi/2 + \arcsin u$ and $\sin\psi = \sqrt{1 - u^2}$, and multiply by the squared
# length. For the NTK that gives
#
# $$
# h = \frac{5}{8\pi}\Big[\sqrt{1 - u^2} + 2u\Big(\frac\pi2 + \arcsin u\Big)\Big].
# $$
#
# The RFK is the same with $u$ in place of the factor $2u$. The series of the root and of the arcsine are
# known. The code builds both kernels' series in $t$ from them, and checks their sums against the package's
# kernels.
# :::

# %% tags=["hide-input"]
from functools import partial

import numpy as np
from numpy.polynomial import Polynomial
from scipy.special import binom

import lazyfeat as lf

TERMS = 120
u, r = Polynomial([0, 1]), np.arange(TERMS // 2)
root = Polynomial(binom(0.5, r))(-(u**2))
arcsin = Polynomial(binom(-0.5, r))(-(u**2)).integ()
gates = u * (np.pi / 2 + arcsin)
in_u = {"ntk": root + 2 * gates, "rfk": root + gates}
series = {
    name: 1.25 / (2 * np.pi) * h(Polynomial([0.2, 0.8])) for name, h in in_u.items()
}


def lift(x: np.ndarray) -> np.ndarray:
    unit = x / np.linalg.norm(x, axis=1, keepdims=True)
    return np.column_stack([unit, np.full(len(x), 0.5)])


KERNELS = {"ntk": lf.ntk, "rfk": lf.rfk}
first, second = lift(np.array([[1, 0]])), lift(np.array([[0.6, 0.8]]))
for name, kernel in KERNELS.items():
    assert np.isclose(series[name](0.6), kernel(first, second)[0, 0])

# %% [markdown]
# :::{dropdown} From the series to the eigenvalues
# On a single sphere, the modes of any kernel that depends only on the cosine are the spherical harmonics
# (Eq. A.8). For the kernel $t^p$ on a sphere in $d$ dimensions, write $\mu_{jp}(d)$ for the eigenvalue of the
# harmonics of degree $j$.
#
# Now let $h(t) = \sum_m a_m t^m$. Put in Eq. K.1, and expand each power by the binomial theorem:
#
# $$
# t^m = \sum_{p+q=m}\binom{m}{p} w^p (1-w)^q\,t_1^p\,t_2^q.
# $$
#
# Each term is a kernel $t_1^p$ on the signal sphere times a kernel $t_2^q$ on the noise sphere. The two parts
# of an input are independent, so the mean over an input splits into one mean over each sphere. A mode is
# therefore a product of two harmonics, one of degree $j$ on the signal sphere and one of degree $k$ on the
# noise sphere, and their eigenvalues multiply. Adding up the terms gives the mode's eigenvalue under $h$:
#
# $$
# \begin{aligned} \lambda_{jk} = \sum_{p,q}\ &a_{p+q}\binom{p+q}{p} w^p (1-w)^q \\
# &\times\mu_{jp}(d_s)\,\mu_{kq}(d - d_s). \end{aligned} \tag{K.2}
# $$
#
# It remains to find $\mu_{jp}$, which is the integral of Eq. A.9 for the function $t^p$. It is zero unless
# $p = j + 2r$ for a whole number $r \ge 0$, and then
#
# $$
# \mu_{jp}(d) = \frac{p!}{2^r\,r!\;d\,(d+2)\cdots(d + 2j + 2r - 2)}. \tag{K.3}
# $$
#
# The product that starts at $d$ has $j + r$ factors. As a check, take $j = 0$ and $p = 2$. The result is
# $1/d$, which is indeed the mean of $t^2$ over the sphere. No term of Eq. K.2 is negative, so the computer
# loses no digits to cancellation, however large $d$ is.
#
# The function `spectrum` evaluates Eq. K.2 for every pair of degrees with $j + k \le 12$. The number of modes
# in a group is the product of the numbers of harmonics on the two spheres. The eigenvalues of all the modes
# add up to the trace, $h(1)$. The function also returns the part of the trace that belongs to the higher
# degrees. Those modes have tiny eigenvalues, and together they act as a ridge, a number added to the diagonal
# of the kernel matrix.
# :::

# %% tags=["hide-input"]
HIGHEST = 12  # the modes of higher degree act together as a ridge
j, k = np.array(
    [(j, k) for j in range(HIGHEST + 1) for k in range(HIGHEST + 1 - j)]
).T


def power_eigenvalues(d: int) -> np.ndarray:
    """Eq. K.3, with a row for each degree and a column for each power."""
    mu = np.zeros((HIGHEST + 1, TERMS))
    for degree in range(HIGHEST + 1):
        steps = np.arange(degree)
        mu[degree, degree] = np.prod((steps + 1) / (float(d) + 2 * steps))
        for p in range(degree, TERMS - 2, 2):
            growth = (p + 1) * (p + 2) / ((p - degree + 2) * (d + p + degree))
            mu[degree, p + 2] = mu[degree, p] * growth
    return mu


def spectrum(name: str, d: int, kappa: float) -> tuple:
    """The eigenvalue of each pair of degrees, its number of modes, and the rest of the trace."""
    d_s = round(d**eta)
    signal, noise = d**kappa * d_s, d - d_s
    p, q = np.ogrid[:TERMS, :TERMS]
    a = np.pad(series[name].coef, (0, TERMS))[p + q]
    shares = (signal / (signal + noise)) ** p * (noise / (signal + noise)) ** q
    terms = a * binom(p + q, p) * shares
    eigenvalues = (power_eigenvalues(d_s) @ terms @ power_eigenvalues(noise).T)[
        j, k
    ]
    modes = lf.multiplicity(j, d_s) * lf.multiplicity(k, noise)
    return (
        eigenvalues,
        modes,
        KERNELS[name](first, first)[0, 0] - eigenvalues @ modes,
    )


# %% [markdown]
# ## From the spectrum to the error
#
# The {doc}`replica formula <f_replica>`, Eq. F.1, turns a spectrum into a test error. It says that a mode is
# learnt to the share $\lambda_{jk}/(\lambda_{jk} + \tau)$. So the modes whose eigenvalues lie well above the
# *threshold* $\tau$ are learnt, and those well below it are not. With $n$ training points, the threshold is
# set so that about $n$ modes lie above it. (That appendix calls the threshold $\kappa$, which here is the
# exponent of the snr.) That is all we need for the kernel of Theorem 2, which we take to be the NTK with a
# ridge of 0.001.
#
# Theorem 1 is about the random features model (RF): $N$ fixed random neurons, whose output weights are fitted
# to unlimited data. Its error is the part of the target that lies outside the span of those $N$ functions.
# That span is a random subspace. So is the span of the $n$ functions $K(\cdot, x_i)$ from which a kernel
# builds its prediction. By this analogy we find the threshold in the same way, with $N$ in the place of $n$,
# and with the neurons' own kernel, the RFK. The share of a mode's variance that the span misses is then
#
# $$
# \frac{\tau}{\lambda_{jk} + \tau}. \tag{K.4}
# $$
#
# The error of RF is the sum of these shares, each times the target's variance on that mode. The target
# depends on the signal alone, so its modes have $k = 0$. Its variance is 1, shared equally among its degrees.
#
# Neither formula is proved here, which is why we test both below. The next cell writes each as a function of
# the dimension, the snr's exponent and the number of points or neurons.

# %%
RIDGE = 1e-3
variance = np.isin(j, degrees) * (k == 0) / len(degrees)


def kernel_formula(
    d: int, kappa: float, n: np.ndarray, ridge: float = RIDGE
) -> np.ndarray:
    eigenvalues, modes, rest = spectrum("ntk", d, kappa)
    curve = lf.replica_curve(eigenvalues, modes, variance / modes, n, rest + ridge)
    return curve.error


def rf_formula(d: int, kappa: float, N: np.ndarray) -> np.ndarray:
    eigenvalues, modes, rest = spectrum("rfk", d, kappa)
    curve = lf.replica_curve(eigenvalues, modes, variance / modes, N, rest)
    tau = curve.kappa[:, None]
    return tau / (eigenvalues + tau) @ variance


FORMULAS = {"kernel": kernel_formula, "rf": rf_formula}

# %% [markdown]
# ## The formulas against simulations
#
# The authors' own simulations have $d = 1024$, $\eta = 0.4$, and a target of degrees 2, 3 and 4. We can
# afford that dimension, though not their million points. The function `simulate` draws data from the model,
# fits the kernel and the random features, and measures their test errors. For the random features, "unlimited
# data" means ten times as many points as the largest number of neurons. We correct for the little overfitting
# that remains.
#
# The function `misfit` then takes the mean simulated error minus the formula, at every size and snr, and
# returns the root mean square of these differences. We judge it against one *step* of the staircase, which is
# the variance of one degree of the target. A formula passes if its misfit is at most a tenth of a step.


# %%
def simulate(
    d: int,
    kappa: float,
    seed: int,
    eta: float,
    degrees: list,
    sizes: list,
    widths: list,
) -> dict:
    model = lf.SpikedCovariates.from_exponents(d, eta, kappa, seed, degrees)
    rng, plenty = np.random.default_rng([seed, 1]), 10 * max(widths)
    x, x_test = model.sample(max(*sizes, plenty), rng), model.sample(2000, rng)
    y, y_test = model.target(x), model.target(x_test)
    x, x_test = lift(x), lift(x_test)

    def error(guess: np.ndarray) -> float:
        # The target has variance 1. Dividing by its estimate takes out much of the test set's noise.
        return np.mean((guess - y_test) ** 2) / np.mean(y_test**2)

    guesses = lf.lazy_learning_curve(x, y, x_test, sizes, ridge=RIDGE)
    result = {"kernel": [error(guess) for guess in guesses], "rf": []}
    for N in widths:
        f = lf.fit_random_features(x[:plenty], y[:plenty], N, rng)
        result["rf"].append(error(f(x_test)) * (1 - N / plenty))
    return result


run = partial(simulate, eta=eta, degrees=degrees, sizes=sizes, widths=widths)
runs = chapter.sweep(run, seeds, d=dims, kappa=kappas)
COUNTS = {"kernel": sizes, "rf": widths}


def misfit(method: str, d: int) -> lf.Estimate:
    """The root mean square of the mean error minus the formula, over all sizes and snr."""
    misses = []
    for kappa, group in runs[runs.d == d].groupby("kappa"):
        predicted = FORMULAS[method](d, kappa, COUNTS[method])
        misses.append(np.stack(group[method]) - predicted)
    size = lf.jackknife(lambda mean: np.sqrt(np.mean(mean**2)), np.hstack(misses))
    return lf.Estimate(size.value, max(0, size.low), size.high)  # never negative


NAMES = {"kernel": "the kernel", "rf": "random features"}
TENTH = 0.1 / len(degrees)
chapter.claims(
    Claim.own(
        "two-spheres-<method>-d<d>",
        "In $d = <d>$ the formula gives the error of <method> (root mean square "
        "of the misfit).",
    )
    .each(d=dims, method=NAMES)
    .at_most(
        TENTH,
        misfit,
        "A tenth of a step, which is what the theorems are allowed below.",
    )
)


# %% tags=["hide-input"]
COUNTED = {"kernel": "training points $n$", "rf": "neurons $N$"}
SHADES = dict(zip(kappas, plots.shades(len(kappas)), strict=True))
panels = []
for d in dims:
    for method, counts in COUNTS.items():
        title = f"{NAMES[method].capitalize()}, $d = {d}$"
        axes = plots.panel(COUNTED[method], "error", title, "x")
        fine = np.geomspace(min(counts), max(counts), 40)
        for kappa, colour in SHADES.items():
            table = runs.query("d == @d and kappa == @kappa")
            table = table.assign(count=[counts] * len(table))
            table = table.explode(["count", method])
            line = {"color": colour, "label": rf"$\kappa = {kappa:g}$", "ls": ""}
            plots.band(axes, table, "count", method, **line)
            line |= {"ls": "--", "lw": 1.1, "label": f"_formula, kappa = {kappa:g}"}
            axes.plot(fine, FORMULAS[method](d, kappa, fine), **line)
        axes.set_ylim(bottom=0)
        panels.append(axes)
panels[0].legend(loc="lower left")
alt = "Simulated errors of the kernel and of random features, with the formulas drawn through them, in each dimension."
caption = rf"**The formulas, dashed, against simulations.** Dots are simulated errors, averaged over {seeds} draws, and nothing in the formulas is fitted to them. The signal-to-noise ratio is $d^\kappa$. Predicting zero has the error 1."
chapter.figure("formula", panels, alt, caption)

# %% [markdown] tags=["edition"]
# The dashed curves pass through the dots in all four panels, although nothing was adjusted to make them do
# so. They also follow the humps where the kernel's error rises above 1, which is worse than predicting zero.
# Those humps will become the spikes.

# %% [markdown]
# ## The limit
#
# We measure how far the formulas are from the theorems' staircase. We take the margin on each side of a whole
# order to be a quarter of an order, which leaves the middle half of each plateau. There we find the largest
# distance between the formula and the staircase, over all values of the snr.
#
# There is a reason to expect trouble for the kernel. Its error peaks wherever $n$ equals the number of modes
# in a group that holds a fair share of the trace. With just enough points to fit the modes of that group, the
# kernel uses them to fit the part of the target that it cannot yet learn. This is like solving $n$ equations
# for $n$ unknowns, where small disturbances are greatly magnified. It happens whether or not the target has
# any weight on those modes. The error falls again beyond the peak, and so the effect is called *double
# descent*.
#
# These peaks are the spikes of the error, which are not to be confused with the spike of variance that gives
# the model its name. They need not lie at whole orders, because the number of modes on the noise sphere grows
# as a power of $d$, not of $d_{\rm eff}$. So we measure the kernel's distance a second time, *between its
# spikes*. For that we leave out the sizes within a factor of 30 of the number of modes in any group whose
# eigenvalues add up to more than 0.001. At a factor $c$ from such a peak, double descent adds about $1/c$ of
# the unlearnt variance, so 30 is where it should have sunk to a tenth of a step. The claim says how much of
# the plateaus is left to test.

# %%
orders = np.arange(1, 20 * (max(degrees) + 1)) / 20
staircase = np.mean(orders[:, None] < np.array(degrees), axis=1)
on_plateau = np.abs(orders % 1 - 0.5) < 0.251


def effective_dimension(d: int, kappa: float) -> float:
    return float(max(round(d**eta), d / d**kappa))


def by_order(method: str, d: int, kappa: float) -> np.ndarray:
    return FORMULAS[method](d, kappa, effective_dimension(d, kappa) ** orders)


def is_clear_of_spikes(d: int, kappa: float) -> np.ndarray:
    eigenvalues, modes, _ = spectrum("ntk", d, kappa)
    heavy = modes[eigenvalues * modes > 1e-3]
    n = effective_dimension(d, kappa) ** orders
    return np.abs(np.log(n[:, None] / heavy)).min(axis=1) > np.log(30)


far_dims = sorted({max(dims), *(10**power for power in powers)})
curves, distance = {}, {}
for d in far_dims:
    for method in FORMULAS:
        curves[method, d] = np.array(
            [by_order(method, d, kappa) for kappa in kappas]
        )
        misses = np.abs(curves[method, d] - staircase)
        distance[method, d] = misses[:, on_plateau].max()
    clear = on_plateau & [is_clear_of_spikes(d, kappa) for kappa in kappas]
    misses = np.abs(curves["kernel", d] - staircase)
    distance["clear", d] = misses[clear].max() if clear.any() else None
tested = clear.sum() / (len(kappas) * on_plateau.sum())  # in the largest dimension


# %% tags=["hide-input"]
def dimension(d: int) -> str:
    return (
        f"$d = {d}$"
        if d in dims + spike_dims
        else f"$d = 10^{{{len(str(d)) - 1}}}$"
    )


panels = []
for d in sorted({max(dims), far_dims[len(far_dims) // 2], far_dims[-1]}):
    for method, symbol in (("kernel", "n"), ("rf", "N")):
        label = rf"order, $\log {symbol} \,/ \log d_{{\rm eff}}$"
        title = f"{NAMES[method].capitalize()}, {dimension(d)}"
        axes = plots.panel(label, "error", title)
        for curve, (kappa, colour) in zip(
            curves[method, d], SHADES.items(), strict=True
        ):
            axes.plot(orders, curve, color=colour, label=rf"$\kappa = {kappa:g}$")
        line = {"ls": "--", "lw": 1.1, "drawstyle": "steps-post"}
        axes.plot(orders, staircase, color="k", label="theorem", **line)
        panels.append(axes)
        axes.legend(loc="lower left")
alt = "The error by the formulas against the order, with the theorems' staircase, in growing dimensions."
caption = r"**The error by the formulas, as the dimension grows.** The horizontal axis counts training points or neurons as a power of the effective dimension $d_{\rm eff}$, the number of directions in which the inputs mainly vary. Each colour is one signal-to-noise ratio $d^\kappa$, which says how much more they vary along the directions that matter. The dashed staircase is Theorem 2 for the kernel, and Theorem 1 for random features."
chapter.figure("staircases", panels, alt, caption, main=[1, len(panels) - 1])
COLUMNS = NAMES | {"clear": "the kernel, between its spikes"}
chapter.table(
    {"largest distance from a plateau": dimension(d)}
    | {
        name: f"{distance[key, d]:.3f}"
        for key, name in COLUMNS.items()
        if distance[key, d] is not None
    }
    for d in far_dims
)

# %%
farthest = far_dims[-1]
theorem_1 = Claim.ghorbani("Theorem 1", setting="ours")
theorem_2 = Claim.ghorbani("Theorem 2", setting="ours")
where = f"By the formula, at {dimension(farthest)}"
FLAT = "The theorem is a limit, and a tenth of a step is flat to the eye."
chapter.claims(
    theorem_1(
        "staircase-rf",
        f"{where} the error of random features is on the plateaus, at every snr "
        "(largest distance).",
    ).at_most(TENTH, distance["rf", farthest], FLAT),
    theorem_2(
        "staircase-kernel",
        f"{where} the kernel's error is on the plateaus, at every snr (largest "
        "distance).",
    ).at_most(TENTH, distance["kernel", farthest], FLAT),
    theorem_2(
        "staircase-clear",
        f"{where} it is on them between its spikes, which leave {tested:.0%} of "
        "the points to test (largest distance).",
    ).at_most(TENTH, distance["clear", farthest], FLAT),
)

# %% [markdown] tags=["edition"]
# At the authors' dimension, $d = 1024$, the curves are slopes, as they were in chapter 7. As $d$ grows they
# sharpen into one staircase, which is the same for every snr. The table gives the largest distances, in units
# in which the target has variance 1. At $d = 10^{24}$, random features are within a tenth of a step of their
# plateaus. So is the kernel, but only between its spikes.
#
# Why does it take so large a dimension? A step is rounded over a fixed factor in $n$, whatever $d$ is. A
# factor $c$ in $n$ is a distance of $\log c/\log d_{\rm eff}$ in the order. So the steps narrow only as
# $1/\log d_{\rm eff}$, and to halve their width we must square the dimension. The kernel's spikes narrow for
# the same reason, but **they do not get lower**.

# %% [markdown]
# ## Are the spikes real?
#
# A spike could be a fault of the replica formula, so we simulate one. The easiest to reach is at $n = d$,
# which is the number of independent linear functions of the input.
#
# Take $\kappa = 0.2$. As long as $\eta \le 0.8$, the effective dimension is then $d^{0.8}$. So $n = d$ has
# the order $1/0.8 = 1.25$ in every dimension, which is inside the plateau of degree 1. If the target has no
# linear part, the best polynomial of degree 1 is zero, and Theorem 2 says that the error tends to 1 as $d$
# grows. The next cell simulates that error in each of the dimensions `spike_dims`, and evaluates the formula
# beside it.


# %%
def at_spike(d: int, seed: int, eta: float, degrees: list) -> dict:
    result = simulate(d, 0.2, seed, eta, degrees, sizes=[d], widths=[1])
    return {"error": result["kernel"][0]}


spike = chapter.sweep(
    partial(at_spike, eta=eta, degrees=degrees), seeds, d=spike_dims
)
simulated = {d: lf.mean_estimate(group.error) for d, group in spike.groupby("d")}
height = {d: kernel_formula(d, 0.2, [float(d)])[0] for d in [*simulated, farthest]}

# %% tags=["hide-input"]
chapter.table(
    {
        "error at $n = d$": dimension(d),
        "by the formula": f"{height[d]:.2f}",
        "simulated": with_interval(simulated[d]) if d in simulated else "",
        "by the formula, with a ridge of 1": f"{kernel_formula(d, 0.2, [float(d)], 1)[0]:.2f}",
    }
    for d in height
)

# %%
largest = max(spike_dims)
chapter.claims(
    Claim.own(
        "two-spheres-spike",
        f"At $n = d = {largest}$ the simulated error has the height that the "
        f"formula gives the spike at {dimension(farthest)}.",
    ).equals(
        height[farthest], simulated[largest], TENTH, "A tenth of a step, as above."
    )
)

# %% [markdown] tags=["edition"]
# **The spike is real.** The simulated error is about {measured}`two-spheres-spike` in all three dimensions,
# as the formula says, and it shows no sign of falling to the theorem's value of 1. So Theorem 2, as the
# poster states it, needs an exception for a few isolated orders. Its main message stands: a kernel does not
# learn the degree $\ell$ before $n$ reaches $d_{\rm eff}^\ell$.
#
# A larger ridge lowers the spike, as the last column shows. But the theorem allows any bounded ridge, and
# that includes our small one.

# %% [markdown]
# ## Where this departs from the paper
#
# - We reach the limit by a formula, and can test the formula only at sizes that we can simulate. Those are
#   the first few orders. No finite dimension can refute a limit, so the case against Theorem 2 rests on the
#   spike's height staying the same as $d$ grows, in the formula and in the simulations.
# - The orders are a twentieth apart, so the figure can miss the very top of a spike.
# - Theorem 1 also covers the neural tangent model and the network. We have no formula for those two, and
#   {doc}`chapter 7 <07_spiked_covariates>` tests them in a small dimension only.
# - We test Theorem 2 as the poster states it. We have not checked whether the hypotheses of the full paper
#   exclude the values of $n$ at which the spikes lie.

# %% tags=["remove-cell"]
chapter.verdicts()
