# %% [markdown]
# # What noise changes
#
# So far every label on the sphere has been exact. A network that {doc}`learns features <09_who_wins>` then
# beats a kernel by orders of magnitude on a target that needs only a thin set of neurons, such as a circle of
# them. Real labels are noisy. How much noise does that lead survive? And does it help to stop short of
# fitting the labels exactly? This chapter is the book's own.

# %% [markdown] tags=["edition"]
# **If both regimes fit the labels exactly, one per cent of noise is enough to hand the win to the kernel**,
# by 512 training points on our target. Each error levels off at a multiple of the noise's variance. The
# network's multiple is {measured}`noise-higher-d4` times the kernel's there. Penalising the weights, with a
# strength chosen on separate data, gives the network back its lead. With $n$ training points, the errors then
# fall no faster than about $1/n$. Our formulas for those rates pick the right winner on thin sets, but most
# measured errors fall faster than they say. For the kernel we can show that this is because our sizes are
# small.

# %% tags=["parameters"]
profile = "laptop"  # smoke, laptop, edition or paper: sets what you leave as is
sizes = [32, 64, 128, 256]  # training-set sizes n
large_sizes = [512]  # further sizes for the tuned exponents, with fewer draws
noises = [0.0001, 0.001, 0.01, 0.1]  # the noise's standard deviations σ
noise = 0.1  # σ for the tuned exponents
dims = [3, 4, 6]  # input dimensions d for the plateaus
seeds = 4  # independent draws; four times as many for the exponents at `sizes`
n_test = 4000  # test points
first_seed = 0  # the first of the seeds

# %% tags=["hide-input"]
from lazyfeat.publishing import page
from lazyfeat.publishing.page import Claim, Integer, Real, image_plots, plots

chapter = page.Chapter(
    "14_noise",
    globals(),
    sizes=Integer(
        8,
        many=True,
        smoke=[8, 16],
        edition=[32, 64, 128, 256, 512],
        paper=[32, 64, 128, 256, 512, 1024],
    ),
    large_sizes=Integer(
        8, many=True, smoke=[24], edition=[1024, 2048], paper=[2048, 4096]
    ),
    noises=Real(1e-5, 10, many=True, smoke=[0.01, 0.1]),
    noise=Real(1e-3, 10),
    dims=Integer(2, 20, many=True, smoke=[3]),
    seeds=page.Seeds(smoke=1, edition=8, paper=50),
    n_test=Integer(10, smoke=200),
)
chapter.require(
    min(large_sizes) > max(sizes),
    f"large_sizes = {large_sizes} must exceed all of sizes = {sizes}",
)
chapter.require_solver_memory("large_sizes")
chapter.require_memory(3 * n_test * max(large_sizes), "n_test", "large_sizes")

# %% [markdown]
# ## The experiment
#
# We compare the two regimes of {doc}`chapter 9 <09_who_wins>`. The *network* is the feature regime, which
# fits the data with the least norm, or total weight. The *kernel* is the lazy regime, which is regression
# with the neural tangent kernel (NTK).
#
# The inputs are uniform on the unit sphere in $d$ dimensions, and $d = 4$ unless we say otherwise. The
# targets are that chapter's *cones*. The cone of the first $s + 1$ coordinates is the length of the vector
# that they form, and it needs a set of neurons of dimension $s$. That set is *thin* if $s < d - 1$. At
# $s = d - 1$ it is the whole sphere, and the cone is the constant 1.
#
# To each training label we add Gaussian noise of standard deviation $\sigma$. In this chapter $\sigma$ always
# means that, and never the ReLU. With independent standard normal numbers $\xi_i$, the labels are
#
# $$
# y_i = \sqrt{x_{i,1}^2 + \dots + x_{i,s+1}^2} + \sigma\,\xi_i. \tag{14.1}
# $$
#
# The targets lie between 0 and 1, so we call $\sigma = 0.01$ one per cent of noise. The test error $\epsilon$
# is still the mean squared distance from the *clean* target, so a perfect predictor has $\epsilon = 0$. On
# noisy test labels every error would be larger by $\sigma^2$. The next cell draws such data, and defines the
# error.

# %%
import itertools
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from scipy import optimize

import lazyfeat as lf

D = 4  # the input dimension, except where we vary it


def cone(x: np.ndarray, s: int) -> np.ndarray:
    return np.linalg.norm(x[:, : s + 1], axis=1)


def noisy_sample(n: int, s: int, sigma: float, seed: list) -> tuple:
    rng = np.random.default_rng(seed)
    x = lf.sample_sphere(n, D, rng)
    return x, cone(x, s) + sigma * rng.normal(size=n)


def mean_square(f: Callable, x: np.ndarray, y: np.ndarray) -> float:
    return np.mean((f(x) - y) ** 2)


# %% [markdown]
# ## Fitting the noise exactly
#
# Both regimes, as we have used them, *interpolate*: they pass exactly through every training label. A noisy
# label then pulls the predictor off the target by about $\sigma$, over a patch that reaches to the
# neighbouring points. More points make the patches smaller, but also more numerous, and together they always
# cover the sphere. So the error should stop falling with $n$. It should level off at a **plateau** of height
# $c\,\sigma^2$, for some number $c$. {cite:t}`mallinar2022` call this *tempered* overfitting, since the error
# neither vanishes nor grows without bound. They find it in kernels like the NTK.
#
# To measure $c$ we leave the target out, and fit labels that are pure noise, with $\sigma = 1$. The right
# prediction is then zero everywhere, so the predictor's mean square is its error, and at large $n$ that is
# $c$.
#
# **For the NTK we can predict $c$.** We use the {doc}`replica formula <f_replica>`, Eq. F.1, which estimates
# a kernel's error from its eigenvalues. With noise, that formula's error gains the term
# $\sigma^2\gamma/(1 - \gamma)$, where $\gamma$ is a number between 0 and 1 that the eigenvalues fix. Sort
# them by size, and suppose that the $j$th largest falls as $j^{-a}$. For an interpolating kernel at large
# $n$, the sum that defines $\gamma$ then comes to $1 - 1/a$. So $c = \gamma/(1 - \gamma) = a - 1$. The faster
# the eigenvalues fall, the smoother the kernel is, and the further it spreads each noisy label.
#
# The NTK's eigenvalue on the spherical harmonics of degree $k$ falls as $k^{-d}$ (Eq. 3.3). There are about
# $k^{d-1}$ harmonics up to that degree, so $j \sim k^{d-1}$. Hence $a = d/(d-1)$, and
#
# $$
# c^{\rm NTK} = \frac{1}{d-1}. \tag{14.2}
# $$
#
# On exact labels, Appendix F finds that the replica formula gives too small an error in so few dimensions. So
# we may expect the truth to be larger here too.
#
# **For the network we have no formula.** When the input is a single number, {cite:t}`joshi2024` prove that
# the mean squared error of the network of least norm does not even level off. Two close points with different
# labels force a steep slope, and the network carries that slope on into a tall spike. Very close pairs are
# rarer in more dimensions. So we predict that there is a plateau, and that it is higher than the NTK's.
#
# The next cell fits both regimes to pure noise, at each size and in each dimension. It takes the mean error
# at the largest size as the estimate of $c$.


# %%
def fit_pure_noise(d: int, n: int, seed: int, n_test: int) -> dict:
    rng = np.random.default_rng([seed, d, n])
    x, y = lf.sample_sphere(n, d, rng), rng.normal(size=n)
    x_test = lf.sample_sphere(n_test, d, rng)
    fits = {"feature": lf.fit_min_norm(x, y, tol=1e-3), "ntk": lf.fit_lazy(x, y)}
    return {regime: np.mean(f(x_test) ** 2) for regime, f in fits.items()}


run = partial(fit_pure_noise, n_test=n_test)
pure = chapter.sweep(run, 2 * seeds, d=sorted({*dims, D}), n=sizes)

plateaus = {
    (regime, d): lf.mean_estimate(table[regime])
    for d, table in pure.query("n == n.max()").groupby("d")
    for regime in ("feature", "ntk")
}

# %% tags=["hide-input"]
panels = []
for d, table in pure.groupby("d"):
    axes = plots.learning_curves(
        table, f"$d = {d}$", ylabel=r"$\epsilon / \sigma^2$"
    )
    axes.axhline(1 / (d - 1), color="k", ls="--", lw=1.1, label="Eq. 14.2")
    image_plots.legend_on_top(axes)
    panels.append(axes)
chapter.figure(
    "plateaus",
    panels,
    alt="The mean square of each regime's interpolant of pure noise, against the number of training points, in several dimensions.",
    caption="**Interpolating pure noise.** Each curve is a regime's test error, in units of the noise's variance. A level curve is a plateau, and the dashed line is the plateau that Eq. 14.2 predicts for the NTK. The table below gives the height $c$ of each curve at the largest size.",
)

# %% tags=["hide-input", "nbval-ignore-output"]
chapter.table(
    {
        "$d$": d,
        "feature": page.with_interval(plateaus["feature", d], 2),
        "NTK": page.with_interval(plateaus["ntk", d], 2),
        "Eq. 14.2": page.number(1 / (d - 1), 2),
    }
    for d in pure.d.unique()
)

# %% tags=["nbval-ignore-output"]
by_d = dict(list(pure.groupby("d")))
last = {d: table[table.n == max(sizes)] for d, table in by_d.items()}
PAIRED = "Paired by draw."
chapter.claims(
    Claim.own(
        "noise-level-d<d>",
        "In $d = <d>$ the feature regime's error on pure noise is level (its "
        "growth with $n$).",
    )
    .each(d=list(by_d))
    .equals(
        0,
        lambda d: lf.fit_growth(by_d[d], "feature"),
        0.2,
        "That is a factor of 1.5 for every factor of 8 in $n$.",
    ),
    Claim.own(
        "noise-higher-d<d>",
        "In $d = <d>$ the feature regime's plateau is above the NTK's (their "
        "ratio).",
    )
    .each(d=list(by_d))
    .above(1, lambda d: lf.ratio_estimate(last[d].feature, last[d].ntk), PAIRED),
    Claim.own(
        "noise-replica-d<d>", "In $d = <d>$ the NTK's plateau follows Eq. 14.2."
    )
    .each(d=list(by_d))
    .equals(
        lambda d: 1 / (d - 1),
        lambda d: plateaus["ntk", d],
        lambda d: 0.1 / (d - 1),
        "Within 10%.",
    ),
)

# %% [markdown] tags=["edition"]
# Both errors level off, or nearly so. The NTK's is still sinking slowly in four dimensions, and both are in
# six. The network's error is from {measured}`noise-higher-d6` to {measured}`noise-higher-d3` times the NTK's.
# In three and four dimensions it is about $\sigma^2$ or more, so there the network's predictions are at least
# about as far from the truth as the noisy labels were. In those two dimensions the NTK is close to Eq. 14.2,
# though in three it is a little below, where we expected it to be above. In six it is well above that value,
# but it has not yet reached its plateau.

# %% [markdown]
# ### Where the winner changes
#
# Now put the target back. We take the cone with $s = 1$, on which {doc}`Appendix N <n_biases_and_maps>` finds
# that features win by far without noise. Write $\epsilon_0(n)$ for a regime's error with exact labels.
#
# The NTK's prediction is linear in the labels, so it is its fit to the clean target plus its fit to the
# noise. The noise has mean zero and is independent of the rest, so on average the two squared errors simply
# add:
#
# $$
# \epsilon = \epsilon_0(n) + c\,\sigma^2.
# $$
#
# The network is not linear in the labels, but suppose that the same sum roughly holds for it. If it has the
# lower $\epsilon_0$ and the higher $c$, it wins when the noise is faint and loses when it is strong. To find
# the *border* $\sigma_*$ between the two cases, set the two regimes' sums equal and solve for the noise:
#
# $$
# \sigma_*^2 = \frac{\epsilon_0^{\rm NTK}(n) - \epsilon_0^{\rm feature}(n)}{c^{\rm feature} - c^{\rm NTK}}. \tag{14.3}
# $$
#
# The numerator falls as $n$ grows, while the denominator levels off. So $\sigma_*$ falls too, and sooner or
# later it drops below any fixed noise. In other words, *more data should hand the win to the kernel*.
#
# The next cell lets both regimes interpolate the cone, at each noise and each size, and finds the border in
# two ways. The first is Eq. 14.3, with each $c$ measured on pure noise at the same $n$. The second uses the
# network's *lead*, which is $\log_{10}$ of the NTK's error over its own. It looks for the noise at which the
# measured lead passes through zero.


# %%
def interpolating(s: int, sigma: float, n: int, seed: int, n_test: int) -> dict:
    x, y = noisy_sample(n, s, sigma, [seed, n, 0])
    test = noisy_sample(n_test, s, 0, [seed, n, 2])
    tol = max(lf.default_tolerance(n, s + 1), min(1e-3, sigma / 100))
    fits = {"feature": lf.fit_min_norm(x, y, tol), "ntk": lf.fit_lazy(x, y)}
    return {regime: mean_square(f, *test) for regime, f in fits.items()}


run = partial(interpolating, s=1, n_test=n_test)
exact = chapter.sweep(run, seeds, sigma=[0, *noises], n=sizes)


def border(n: int) -> float:
    """Eq. 14.3. It is not a number if the network has no lead to lose."""
    clean, noisy = (
        exact.query("sigma == 0 and n == @n").mean(),
        pure.query("d == @D and n == @n").mean(),
    )
    square = (clean.ntk - clean.feature) / (noisy.feature - noisy.ntk)
    return np.sqrt(square) if square > 0 else np.nan


def lead(table: pd.DataFrame) -> pd.DataFrame:
    """The decades by which the feature regime's mean error is below the NTK's, by σ and n."""
    means = table.groupby(["sigma", "n"])[["feature", "ntk"]].mean()
    return np.log10(means.ntk / means.feature).unstack()


def measured_border(leads: pd.Series) -> float:
    """Where the lead first crosses zero, on a straight line in log σ."""
    leads = leads.drop(0)
    for (low, before), (high, after) in itertools.pairwise(leads.items()):
        if before > 0 >= after:
            return low * (high / low) ** (before / (before - after))
    return np.nan


# %% tags=["hide-input", "nbval-ignore-output"]
def or_none(value: float) -> str:
    return page.number(value, 2) if np.isfinite(value) else "none"


chapter.table(
    {
        "$n$": n,
        r"$\sigma_*$ by Eq. 14.3": or_none(border(n)),
        "where the measured errors cross": or_none(measured_border(leads)),
    }
    for n, leads in lead(exact).items()
)


# %% tags=["nbval-ignore-output"]
def final_lead(table: pd.DataFrame) -> lf.Estimate:
    last = table.query("n == n.max()")
    return lf.ratio_estimate(last.ntk, last.feature)


RATIO = "(NTK's error over the feature regime's, at the largest $n$)"
percent = min(noises, key=lambda sigma: abs(np.log(sigma / 0.01)))
chapter.claims(
    Claim.own(
        "noise-reverses",
        rf"When both interpolate, noise of $\sigma = {percent:g}$ hands the cone "
        f"with $s = 1$ to the NTK {RATIO}.",
    ).at_most(1, final_lead(exact[exact.sigma == percent]), PAIRED)
)

# %% [markdown] tags=["edition"]
# Compare the table's two estimates of the border. The winner changes about where Eq. 14.3 says, so adding the
# two errors is a good guide. The comparison is rough, however. The measured border comes from a straight line
# between two noises that are a factor of ten apart, and neither column has an interval.
#
# At the largest size, one per cent of noise is just past the border, on the kernel's side. Without noise, the
# network's error at that size is lower than the kernel's by orders of magnitude.

# %% tags=["remove-cell"]
# The numbers behind the figures, for nbval to compare.
print(pure.groupby(["d", "n"]).ntk.mean().map(page.number))
print(exact.groupby(["sigma", "n"]).ntk.mean().map(page.number))
print(
    exact.groupby(["sigma", "n"]).feature.mean().map(partial(page.number, digits=2))
)

# %% [markdown]
# ## Stopping short
#
# The plateau comes from fitting the noise, so the remedy is to stop short of an exact fit. The usual way is a
# *penalty*, which accepts a worse fit in return for a smaller norm. The network then minimises Eq. 2.6: half
# the mean squared miss on the training points, plus a strength $\lambda$ times the norm
# $\sum_j\lvert w_j\rvert$. For the NTK the penalty is called a *ridge*. It is a number that is added to the
# diagonal of the matrix $K(x_i, x_j)$ in Eq. 0.5, before solving for the coefficients.
#
# Too weak a penalty lets the noise in, and too strong a one shrinks the target away. So we *tune* each
# penalty, as a user would. We try several strengths, and keep the one that predicts best on $n$ further noisy
# points, the *validation* set.
#
# Which strengths are worth trying? A neuron lowers Eq. 2.6 only if the mean product of its output with the
# misses exceeds $\lambda$ in size. If the misses are pure noise, that is a mean of $n$ independent terms of
# size $\sigma$, and so is about $\sigma/\sqrt n$. We therefore try $\lambda$ in multiples of
# $\sigma/\sqrt n$. The next cell tunes both regimes on the cone with $s = 1$, at each noise and each size.


# %%
def tuned(
    s: int, sigma: float, n: int, seed: int, n_test: int, multiples: list
) -> dict:
    x, y = noisy_sample(n, s, sigma, [seed, n, 0])
    validation = noisy_sample(n, s, sigma, [seed, n, 1])
    test = noisy_sample(n_test, s, 0, [seed, n, 2])
    tol = min(1e-2, sigma / 10)  # the solver need only be finer than the noise
    candidates = {
        "feature": [
            lf.fit_min_norm(x, y, tol, penalty=multiple * sigma / np.sqrt(n))
            for multiple in multiples
        ],
        "ntk": [lf.fit_lazy(x, y, ridge=ridge) for ridge in np.logspace(-4, 1, 11)],
    }
    result = {}
    for regime, fits in candidates.items():
        best = np.argmin([mean_square(f, *validation) for f in fits])
        result[regime] = mean_square(fits[best], *test)
    return result


run = partial(tuned, s=1, n_test=n_test, multiples=[0.01, 0.03, 0.1, 0.3, 1])
penalised = chapter.sweep(run, seeds, sigma=noises, n=sizes)

# %% tags=["hide-input"]
maps = {"Both interpolate": exact, "Both penalties tuned": penalised}
chapter.figure(
    "noise-map",
    [
        plots.winner_map(
            lead(table),
            "training points $n$",
            r"noise $\sigma$",
            title,
            value="lead (decades)",
        )
        for title, table in maps.items()
    ],
    alt="Two maps of the ratio of the two regimes' errors on a cone, over the noise and the number of training points: when both interpolate, and when both are tuned.",
    caption=f"**Who wins with noisy labels**, on a target that needs one circle of neurons (the cone with $s = 1$, in $d = {D}$). The noise has the standard deviation $\\sigma$. In the first map both regimes fit the labels exactly, and in the second each has a penalty that is chosen on separate data. Each cell is $\\log_{{10}}$ of the NTK's error over the feature regime's: +1 means that learning features is ten times better (blue), and a negative number that it is worse (orange).",
    main=[1, 2],
)

# %% tags=["nbval-ignore-output"]
last = penalised.query("n == n.max()")
logs = [np.log(table.ntk / table.feature) for _, table in last.groupby("sigma")]
chapter.claims(
    Claim.own(
        "noise-tuned-wins",
        "With tuned penalties the feature regime wins on that cone at every "
        f"noise {RATIO}.",
    ).above(1, lf.least_estimate(logs).exp(), "The smallest ratio.")
)

# %% [markdown] tags=["edition"]
# Read the first map along a row, in which the noise is fixed and $n$ grows. At $\sigma = 0.001$ the network's
# lead grows at first. Then the network's error reaches its plateau, and the lead shrinks, because the kernel
# goes on improving.
#
# In the second map no cell is orange. With a tuned penalty the network keeps a lead at every noise that we
# tried. At the largest size its error is typically lower than the kernel's by a factor of
# {measured}`noise-tuned-wins` at $\sigma = 0.1$, and by orders of magnitude when the noise is faint.

# %% [markdown]
# ## The law, with noise
#
# With a tuned penalty there is no plateau, and the error falls again as a power, $\epsilon \sim n^{-\beta}$.
# What is the exponent $\beta$ now? Both arguments below are heuristic, and both balance two errors. A
# predictor with too few parameters cannot follow the target, and one with too many follows the noise.
#
# For the second error we need one fact about least squares. Fitting $p$ parameters projects the $n$ labels on
# a subspace of dimension $p$. The noise has the variance $\sigma^2$ along every direction, so the fit keeps a
# squared length $p\,\sigma^2$ of it, shared among $n$ points. Each fitted parameter thus adds about
# $\sigma^2/n$ to the error.
#
# **The feature regime.** The penalty leaves $N$ distinct neurons, or atoms, which are far fewer than $n$. By
# the argument for Eq. 9.1, the best $N$ atoms have a squared error of about $N^{-(s+3)/s}$. Each atom has a
# fixed number of parameters, its direction and its weight, so the noise adds about $N\sigma^2/n$:
#
# $$
# \epsilon \sim N^{-(s+3)/s} + N\sigma^2/n.
# $$
#
# The first term falls with $N$ and the second rises, so the sum is least when the two are about equal. At a
# fixed $\sigma$ that means $N^{(2s+3)/s} \sim n$, or $N \sim n^{s/(2s+3)}$. The error is then about $N/n$,
# which has the exponent
#
# $$
# \beta^{\rm feature} = \frac{s+3}{2s+3}. \tag{14.4}
# $$
#
# At $s = 0$ the error falls as $1/n$, which is the rate of any model with a fixed number of parameters. The
# exponent shrinks as $s$ grows, so no target of finite norm should be much harder for the network than one
# with $s = d - 1$. {cite:t}`parhi2023` study the worst case, in which a method is judged by its largest error
# over all targets of bounded norm. They prove that networks with weight decay then have the best possible
# rate, up to logarithmic factors, and that no kernel does.
#
# **The NTK.** A ridge lets the kernel fit the spherical harmonics up to some degree $k$, and suppresses the
# higher ones. There are about $k^{d-1}$ harmonics up to that degree, and each is one parameter. What the
# kernel misses is the target's power, or mean square, beyond degree $k$. By the argument for Eq. 9.2, that is
# $k^{-(s+3)}$ on a thin set. So
#
# $$
# \epsilon \sim k^{-(s+3)} + k^{d-1}\sigma^2/n.
# $$
#
# The two terms are about equal when $k^{s+d+2} \sim n$. Putting that $k$ into the first term gives
#
# $$
# \beta^{\rm NTK} = \frac{s+3}{s+d+2}. \tag{14.5}
# $$
#
# This is the classical trade-off of ridge regression {cite:p}`caponnetto2007`.
#
# At $s = d - 1$ the cone is the constant, which has no high degrees to miss. There the NTK's exponent is
# $2d/(3d - 1)$, as Problem 3 shows.
#
# So the regimes should come in the same order as without noise. Features should be ahead on every thin set,
# since $2s + 3 < s + d + 2$ whenever $s < d - 1$, and behind on the constant. But every exponent is now at
# most 1, and the differences between them are small beside those of chapter 9. For $s = 1$ in $d = 4$ the
# predictions are $4/5$ against $4/7$, where without noise they were 4 against $4/3$.
#
# The next cell writes these predictions as code. It then measures the learning curves of both tuned regimes
# at one noise, on all four cones from $s = 0$ to $s = 3$.


# %%
def predicted(regime: str, s: int) -> float:
    if regime == "feature":
        return (s + 3) / (2 * s + 3)
    smoothness = s + 3 if s < D - 1 else 2 * D
    return smoothness / (smoothness + D - 1)


run = partial(tuned, sigma=noise, n_test=n_test, multiples=[0.05, 0.15, 0.4])
curves = pd.concat(
    [
        chapter.sweep(run, 4 * seeds, s=range(D), n=sizes),
        chapter.sweep(run, seeds, s=range(D), n=large_sizes),
    ]
)

# %% [markdown]
# A tuned fit has in effect only a few parameters, so its error rests on a few random numbers, and scatters
# widely from one draw of the data to the next. A wider range of sizes steadies the slope. We therefore fit
# each exponent over sizes that span a factor of up to 32 in $n$, where the book usually uses 8. We also fit
# the exponent of the ratio of the two errors, which is the network's exponent minus the kernel's.

# %%
SPAN = 32
curves = dict(list(curves.assign(ratio=curves.feature / curves.ntk).groupby("s")))
exponents = {
    (regime, s): lf.fit_exponent(table, regime, span=SPAN)
    for s, table in curves.items()
    for regime in ("feature", "ntk", "ratio")
}

# %% [markdown]
# These exponents are limits of large $n$. For the NTK we can also predict the whole curve at our own sizes,
# by the replica formula with its noise term, and with nothing fitted. At each $n$ we take the ridge that
# makes its error least.
#
# The formula needs the target's power at each degree. A cone's neurons are spread evenly over a sphere of
# dimension $s$, with a total weight $M$. By Eq. A.8 and Eq. A.5, its mean squared coefficient at the degree
# $k$ is $\varphi_k^2M^2$ times the mean of the Legendre polynomial $P_k(\theta\cdot\theta')$ over pairs of
# those neurons. In $d = 4$, that mean is $(k + 1)^{-s}$ for even $k$ and $s \le 2$, and zero for odd $k$.


# %%
def replica_errors(s: int, at: list) -> pd.Series:
    """The NTK's error with the best ridge, at each size in `at`."""
    k = np.arange(2001)
    kernel, count = lf.eigenvalues("ntk", D, k[-1]), lf.multiplicity(k, D)
    weight = 1 / lf.eigenvalues("relu", s + 1, 0)[0] if s else 2
    pairs = (k % 2 == 0) / (k + 1.0) ** s if s < D - 1 else k == 0
    target = (weight * lf.eigenvalues("relu", D, k[-1])) ** 2 * pairs

    def error(log_ridge: float, n: int) -> float:
        curve = lf.replica_curve(kernel, count, target, n, np.exp(log_ridge))
        return curve.error[0] + noise**2 * curve.gamma[0] / (1 - curve.gamma[0])

    best = [optimize.minimize_scalar(error, bounds=(-15, 20), args=n) for n in at]
    return pd.Series([found.fun for found in best], at)


def slope_of(errors: pd.Series) -> float:
    window = errors[errors.index >= errors.index.max() / SPAN]
    return -np.polyfit(np.log(window.index), np.log(window), 1)[0]


replica = {s: replica_errors(s, [*sizes, *large_sizes]) for s in curves}
distant = {s: slope_of(replica_errors(s, [2**25, 2**26])) for s in curves}

# %% tags=["hide-input"]
panels = []
for s, table in curves.items():
    laws = {regime: predicted(regime, s) for regime in ("feature", "ntk")}
    axes = plots.learning_curves(table, f"$s = {s}$", laws, span=SPAN)
    axes.plot(replica[s], "k:", label="NTK, replica formula")
    axes.legend(loc="lower left")
    panels.append(axes)
chapter.figure(
    "tuned",
    panels,
    alt="Learning curves of both regimes with tuned penalties, on four cones with noisy labels.",
    caption=f"**Learning curves with tuned penalties**, on four cones with noise $\\sigma = {noise:g}$ in $d = {D}$. Dashed lines have the slopes of Eq. 14.4 and Eq. 14.5, except that the NTK's exponent on the constant (last panel) is $2d/(3d - 1)$. The dotted line is the replica formula for the NTK, with nothing fitted.",
)

# %% tags=["nbval-ignore-output"]
chapter.claims(
    Claim.own(
        "tuned-<regime>-s<s>",
        "Tuned, at $s = <s>$, <regime> has the predicted exponent.",
    )
    .each(regime={"feature": "the feature regime", "ntk": "the NTK"}, s=range(D))
    .has_exponent(predicted, lambda regime, s: exponents[regime, s]),
    Claim.own(
        "tuned-order-s<s>",
        "Tuned, at $s = <s>$, the feature regime has the larger exponent (the "
        "difference).",
    )
    .each(s=range(D - 1))
    .above(0, lambda s: exponents["ratio", s], PAIRED),
    Claim.own(
        f"tuned-order-s{D - 1}",
        "Tuned, on the constant, it has the smaller exponent (the difference).",
    ).at_most(0, exponents["ratio", D - 1], PAIRED),
    Claim.own(
        "tuned-replica-s<s>",
        "At $s = <s>$ the NTK has the slope of the replica formula over the same "
        "sizes.",
    )
    .each(s=range(D))
    .has_exponent(lambda s: slope_of(replica[s]), lambda s: exponents["ntk", s]),
    Claim.own(
        "tuned-limit-s<s>",
        "At $s = <s>$ that formula's slope is the predicted exponent by "
        "$n = 2^{26}$.",
    )
    .each(s=range(D))
    .has_exponent(lambda s: predicted("ntk", s), lambda s: distant[s]),
)

# %% tags=["hide-input", "nbval-ignore-output"]
chapter.table(
    {
        "$s$": s,
        f"NTK's error ÷ feature's, at $n = {max(large_sizes)}$": page.with_interval(
            final_lead(table), 2
        ),
    }
    for s, table in curves.items()
)

# %% [markdown] tags=["edition"]
# **At these sizes the predicted order holds on thin sets, but most of the predicted exponents do not.** On
# each thin set the feature regime has the larger exponent, by a margin that shrinks as $s$ grows. On the
# constant the NTK has the lower error, and it is undecided which exponent is larger. Of the eight exponents,
# only the network's at $s = 0$ has its prediction inside its interval, which is just too wide to show that
# they agree to 10%. The other seven are all larger than predicted, and for five of them the whole interval is
# more than 10% above the prediction.
#
# **For the NTK, the reason is that our sizes are too small.** The replica formula has the three slopes on
# thin sets to within 10%. On the constant it lies inside the measured interval, which is too wide to show as
# much. And the formula's own slopes tend to the predicted exponents. A few low harmonics have to be learnt
# whatever $n$ is. Their share of the error falls as $1/n$, which steepens the early part of a curve. We know
# of no such formula for the feature regime, so its four exponents, those of Eq. 14.4, stay open.

# %% [markdown]
# ## What this cannot show
#
# - We tried only Gaussian noise, and only cones in a few dimensions. The neurons have no biases.
# - The tuning is coarse. The network's penalty is chosen among five values for the map and three for the
#   exponents, and the ridge among eleven. Each value is about three times the one before. A finer choice
#   would help both regimes a little.
# - The predicted exponents are limits of large $n$. The true errors may also carry factors of $\log n$, which
#   our sizes cannot tell from a change of slope.
#
# ## Problems
#
# **1.** Suppose that the labels are stored with three decimals. Rounding then acts as a noise that is uniform
# over a range of 0.001, whose standard deviation is that range over $\sqrt{12}$. From about what $n$ on does
# the interpolating NTK beat the interpolating network, on the cone with $s = 1$? Use Eq. 14.3, and extend the
# NTK's noiseless error to larger $n$ with Eq. 9.2.

# %% tags=["hide-cell", "nbval-ignore-output"]
rounding, largest = 0.001 / 12**0.5, max(sizes)
if np.isfinite(border(largest)):
    needed = largest * (border(largest) / rounding) ** (3 / 2)
    chapter.say(
        f"The rounding has $\\sigma$ = {page.number(rounding, 2)}. The network's noiseless error is negligible, "
        f"so $\\sigma_*^2$ falls like the NTK's, as $n^{{-4/3}}$. From $\\sigma_*$ = {page.number(border(largest), 2)} "
        f"at $n = {largest}$, it gets down to the rounding near $n$ = {page.number(needed, 1)}."
    )
else:
    chapter.say("At these sizes Eq. 14.3 gives no border to extrapolate.")

# %% [markdown]
# **2.** Test the picture of patches where it can be worked out exactly. Take points on a line, with labels
# that are pure noise, and join neighbouring labels by straight segments. Show that the expected mean square
# of this predictor is $c\,\sigma^2$, with a $c$ that does not depend on the gaps between the points, and find
# $c$. On the ring, the NTK's predictor is also a chain of short arcs with kinks at the data. Compare your $c$
# with Eq. 14.2 at $d = 2$. Then set `dims = [2]`, and see which of the two is nearer to the NTK's plateau.
#
# **3.** A ridge does not only suppress the high degrees. It also shrinks each harmonic that it keeps, by a
# share of about the ridge divided by $n$ times that harmonic's eigenvalue. Use that to find the tuned NTK's
# exponent on the constant.

# %% [markdown] tags=["hide-cell"]
# A harmonic is suppressed once that share reaches 1. The eigenvalue of degree $k$ is about $k^{-d}$, so the
# ridge that cuts off at $k$ is about $n\,k^{-d}$. The constant has an eigenvalue of order 1, so this ridge
# takes the share $k^{-d}$ from it. That is a squared error of $k^{-2d}$. The noise adds $k^{d-1}\sigma^2/n$,
# as before. The two are equal when $k^{3d-1} \sim n$, and the error is then $n^{-2d/(3d-1)}$.

# %% tags=["remove-cell"]
chapter.verdicts()
