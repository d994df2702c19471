# %% [markdown]
# # E. Spectral bias
#
# {doc}`Chapter 3 <03_asymptotics>` predicts how fast the test error falls with the number $n$ of training
# points. Beyond the ring, that prediction, Eq. 3.4, rests on an *ansatz*: a guess at the form of the answer.
# The guess is that a predictor learns the $n$ slowest waves, or {doc}`harmonics <a_spherical_harmonics>`, of
# its target, and fills the faster ones with noise. This preference for slow waves is called *spectral bias*.
#
# {cite:t}`petrini2022` test only the rates that follow from the guess. Is the guess itself true? We expand
# actual predictors in harmonics, in {doc}`both regimes <02_problem>`.

# %% [markdown] tags=["edition"]
# **Largely, yes**, though the change from learnt to unlearnt is gradual. The slow waves are learnt, and in
# the fast ones the predictor's weights look like noise that is unrelated to the target. The measured error
# falls at about the rate that the ansatz gives.

# %% tags=["parameters"]
profile = "laptop"  # smoke, laptop, edition or paper: sets what you leave as is
dims = [2, 3]  # input dimensions; explicit harmonics are at hand for 2 and 3
sizes = [32, 64, 128, 256]  # training-set sizes n
nu_t = 1.0  # smoothness of the rough target; the smooth one is the constant
seeds = 10  # independent draws of the target and the points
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
    "e_spectral_bias",
    globals(),
    dims=Integer(2, 3, many=True),
    sizes=Integer(8, 2048, many=True, smoke=[16, 32], paper=[64, 128, 256, 512]),
    nu_t=Real(0.25, 1.25),
    seeds=Seeds(edition=100, paper=100),
)
chapter.require_memory(400 * max(sizes) * (max(sizes) + 100), "sizes")

# %% [markdown]
# ## The ansatz
#
# To state the guess exactly, we need a predictor's coefficient on each harmonic. Write $Y_{k,\ell}$ for the
# harmonics. The degree $k$ is a frequency, and $\ell$ numbers the $\mathcal N_{k,d}$ harmonics, or *modes*,
# of that degree in $d$ dimensions.
#
# In either regime the predictor is a sum of copies of one function $\varphi$, which we call a *bump*:
# $f(x) = \sum_j g_j\,\varphi(x\cdot y_j)$. Copy $j$ has the weight $g_j$ and the centre $y_j$. In the lazy
# regime the bump is the neural tangent kernel (NTK), and the centres are the training points. In the feature
# regime it is a ReLU, and the centres are the directions of the neurons.
#
# By Eq. A.8, a bump that is centred on $y_j$ has the coefficient $\varphi_k\,Y_{k,\ell}(y_j)$ on a harmonic,
# where the number $\varphi_k$ is the bump's eigenvalue at degree $k$. Add up the bumps, and the predictor's
# coefficient is $f_{k,\ell} = \varphi_k\,g_{k,\ell}$, with
#
# $$ g_{k,\ell} = \sum_j g_j\,Y_{k,\ell}(y_j). \tag{E.3} $$
#
# Apart from degree 1, only even degrees matter, because both bumps have $\varphi_k = 0$ at every odd degree
# above 1. Since $n$ labels can fix about $n$ coefficients, we define the *cut-off* $k_c$ as the degree below
# which there are $n$ even harmonics. The number of harmonics below degree $k$ grows as $k^{d-1}$, so
# $k_c \sim n^{1/(d-1)}$. The ansatz has three parts.
#
# 1. Well below $k_c$, the predictor's coefficients $f_{k,\ell}$ equal the target's, $f^*_{k,\ell}$.
# 2. Well above $k_c$, a harmonic swings many times between one centre and the next, so the terms of Eq. E.3
#    behave like independent random numbers. Their sum $g_{k,\ell}$ is then Gaussian. A harmonic has a mean
#    square of 1, so the variance of that sum is $\sum_j g_j^2$ at every degree.
# 3. Well above $k_c$, the predictor is also uncorrelated with the target.
#
# The two functions below give the cut-off, and the values of the even harmonics at any points. They cover the
# ring, $d = 2$, and the ordinary sphere, $d = 3$.

# %%
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from scipy import special

import lazyfeat as lf


def cutoff(n: int, d: int) -> float:
    """k_c, midway between the degree of the n-th even harmonic and the next even degree."""
    return n if d == 2 else np.sqrt(2 * n) - 0.5


def harmonics(x: np.ndarray, k_max: int) -> tuple:
    """The real orthonormal harmonics of even degree at the points x, and their degrees."""
    k = m = np.arange(0, k_max + 1, 2)
    latitude, azimuth = 1, np.arctan2(x[:, 1], x[:, 0])
    if x.shape[1] == 3:
        k, m = np.tril_indices(k_max + 1)
        k, m = k[k % 2 == 0], m[k % 2 == 0]
        polar = np.arccos(x[:, 2])
        latitude = special.sph_legendre_p_all(k_max, k_max, polar)[0, k, m]
        latitude *= np.sqrt(4 * np.pi)
    waves = np.exp(1j * np.outer(np.arange(k_max + 1), azimuth))[m]
    waves = latitude * (np.where(m > 0, np.sqrt(2), 1)[:, None] * waves)
    return np.vstack([waves.real, waves.imag[m > 0]]).T, np.append(k, k[m > 0])


# %% [markdown]
# Parts 1 and 3 compare the predictor with the target degree by degree, so they need a target that has
# something at every degree. We draw a *rough* one from Eq. 2.1. Its coefficients are independent Gaussians,
# whose variance $c_k$ falls with the degree at a rate that the smoothness $\nu_t$ sets. We include every even
# degree up to six times the largest $k_c$.
#
# A single coefficient is noisy, so we pool the degrees in *bands* of $k/k_c$. Each band ends $\sqrt2$ times
# higher than the one before. The code below sets the edges of the bands, gives $c_k$, and fits either regime.

# %%
EDGES = 6 * np.sqrt([2.0**j for j in range(-11, 1)])  # half octaves, up to 6
BUMP = {"feature": "relu", "ntk": "ntk"}


def variance(k: np.ndarray, d: int, nu_t: float) -> np.ndarray:
    return (1 + k * (k + d - 2.0)) ** (-nu_t - (d - 1) / 2)


def fit(regime: str, x: np.ndarray, y: np.ndarray) -> tuple:
    """The predictor, and the centres y_j and weights g_j of its bumps."""
    if regime == "ntk":
        f = lf.fit_lazy(x, y)
        return f, f.points, f.coefficients
    f = lf.fit_min_norm(x, y, tol=lf.default_tolerance(*x.shape) / 10)
    return f, f.directions, f.weights


# %% [markdown]
# In each band we record two numbers. The first is the *learnt share* of the target, for parts 1 and 3:
#
# $$ \frac{\sum f_{k,\ell}\,f^*_{k,\ell}/c_k}{\sum (f^*_{k,\ell})^2/c_k}. $$
#
# Both sums run over the modes of the band. Dividing by $c_k$ puts each mode in units of its standard
# deviation, so that all count alike. The share is 1 if the predictor copies the target, and 0 if the two are
# uncorrelated. The second number is the mean of $g_{k,\ell}^2\big/\sum_j g_j^2$, which part 2 says is 1 at
# high degrees.
#
# One run draws a target, fits both regimes at every $n$, and returns these sums for each band.


# %%
def rough_run(d: int, seed: int, sizes: list, nu_t: float) -> dict:
    rng, k_max = np.random.default_rng([seed, d]), int(6 * cutoff(max(sizes), d))
    x = lf.sample_sphere(max(sizes) + 500, d, rng)
    basis, k = harmonics(x, k_max)
    scale, target = np.sqrt(variance(k, d, nu_t)), rng.standard_normal(len(k))
    y, rows = basis @ (scale * target), []
    for regime, n in [(regime, n) for regime in BUMP for n in sizes]:
        f, centres, g = fit(regime, x[:n], y[:n])
        at_centres = basis[:n] if regime == "ntk" else harmonics(centres, k_max)[0]
        g_modes = g @ at_centres
        f_modes = lf.eigenvalues(BUMP[regime], d, k_max)[k] * g_modes / scale
        band = np.digitize(k / cutoff(n, d), EDGES).clip(1)
        bands = band == np.arange(1, len(EDGES))[:, None]
        top, error = g_modes[bands[-1]], np.mean((f(x[-500:]) - y[-500:]) ** 2)
        row = {"regime": regime, "n": n, "g2": g @ g, "error": error}
        row["overlap"], row["power"] = bands @ (f_modes * target), bands @ target**2
        row["g_power"], row["modes"] = bands @ g_modes**2 / (g @ g), bands.sum(1)
        rows.append(row | {"kurt": np.mean(top**4) / np.mean(top**2) ** 2})
    return {name: np.array([row[name] for row in rows]) for name in rows[0]}


rough = chapter.sweep(partial(rough_run, sizes=sizes, nu_t=nu_t), seeds, d=dims)
rough = rough.explode(list(rough.columns[2:])).infer_objects()

# %% [markdown]
# We test the three parts at the largest $n$: part 1 in the lowest band, and parts 2 and 3 in the highest. To
# see whether $g_{k,\ell}$ is Gaussian we take its *kurtosis*, the mean fourth power over the square of the
# mean square. That is 3 for a Gaussian.
#
# We also measure the cut-off itself, to see whether it grows as $n^{1/(d-1)}$. Plot the learnt share against
# $\log k$, and replace the curve by a sharp step from 1 to 0 with the same area under it. The place of that
# step is the measured cut-off. It uses every band, so it is steadier than the place where the share crosses
# one half.


# %%
def paired(runs: pd.DataFrame, top: str, bottom: str) -> np.ndarray:
    """Two sums for each run and band, in the shape (runs, 2, bands)."""
    return np.stack([np.stack(runs[top]), np.stack(runs[bottom])], axis=1)


def band_ratio(runs: pd.DataFrame, top: str, bottom: str, band: int) -> lf.Estimate:
    sums = paired(runs, top, bottom)
    return lf.jackknife(lambda mean: mean[0] / mean[1], sums[..., band])


def cutoff_exponent(runs: pd.DataFrame, d: int) -> lf.Estimate | None:
    def exponent(mean: np.ndarray) -> float:
        steps = []
        for n, (overlap, power) in zip(sizes, mean, strict=True):
            has = np.flatnonzero(power > 0)  # a low band may hold no even degree
            share = np.interp(range(len(power)), has, overlap[has] / power[has])
            steps.append(np.log(cutoff(n, d)) + share.sum() * np.log(2) / 2)
        return np.polyfit(np.log(sizes), steps, 1)[0]

    by_seed = paired(runs, "overlap", "power").reshape(seeds, len(sizes), 2, -1)
    return lf.jackknife(exponent, by_seed) if len(sizes) > 1 else None


by_case = dict(list(rough.groupby(["d", "regime"])))
last = {case: runs[runs.n == max(sizes)] for case, runs in by_case.items()}

# %% tags=["hide-input"]
panels, centres = [], np.sqrt(EDGES[1:] * EDGES[:-1])
for d in dims:
    left = plots.panel("$k / k_c$", "share learnt", f"$d = {d}$: parts 1, 3", "x")
    ylabel = r"$g_{k,\ell}^2 \,/\, \Sigma_j g_j^2$"
    right = plots.panel("$k / k_c$", ylabel, f"$d = {d}$: part 2", "xy")
    for (regime, n), group in rough[rough.d == d].groupby(["regime", "n"]):
        thin = {"label": f"_{regime}, n = {n}", "marker": "", "lw": 0.5}
        line = plots.style(regime, **(thin if n < max(sizes) else {}))
        sums = group[["overlap", "power", "g_power", "modes"]].sum()
        has = sums.modes > 0
        left.plot(centres[has], sums.overlap[has] / sums.power[has], **line)
        right.plot(centres[has], sums.g_power[has] / sums.modes[has], **line)
    left.plot([EDGES[0], 1, 1, 6], [1, 1, 0, 0], "k--", lw=1.1, label="ansatz")
    right.plot([1, 6], [1, 1], "k--", lw=1.1, label="ansatz")
    left.legend(loc="lower left")
    panels += [left, right]
alt = "The learnt share of the target, and the spectrum of the weights, against the degree in units of the cut-off."
caption = rf"**The ansatz on actual predictors**, for a target of smoothness $\nu_t = {nu_t:g}$. The ansatz is the paper's guess that a predictor learns every frequency, or degree, $k$ up to a cut-off $k_c$, and none beyond. The horizontal axis is $k/k_c$. For each dimension, the first panel is the share of the target that was learnt, and the second is the mean square of the weights' coefficients, over its predicted value. Dashed lines are the ansatz. Lines with markers are $n = {max(sizes)}$, and thin lines the smaller sizes. They fall on one curve if $k_c$ scales as assumed."
chapter.figure("ansatz", panels, alt, caption, main=[len(panels) - 1, len(panels)])


# %%
appendix_e = Claim.petrini("Appendix E", setting="ours")


def ansatz(part: str, text: str) -> object:
    """A claim for each dimension and regime."""
    claim = appendix_e(
        f"ansatz-{part}-<regime>-d<d>", f"<regime>, $d = <d>$: {text}."
    )
    return claim.each(d=dims, regime={r: plots.TITLES[r] for r in BUMP})


def in_band(top: str, bottom: str, band: int) -> Callable:
    return lambda d, regime: band_ratio(last[d, regime], top, bottom, band)


LIMIT = "Limits in $k/k_c$, so they get 10% like an exponent."
chapter.claims(
    ansatz("learnt", r"the lowest band, below $0.19\,k_c$, is learnt").equals(
        1, in_band("overlap", "power", 0), 0.1, LIMIT
    ),
    ansatz(
        "flat", r"the highest band has the variance $\sum_j g_j^2$ (ratio)"
    ).equals(1, in_band("g_power", "modes", -1), 0.1, LIMIT),
    ansatz("gaussian", "the highest band has the kurtosis of a Gaussian").equals(
        3, lambda d, regime: lf.mean_estimate(last[d, regime]["kurt"]), 0.3, LIMIT
    ),
    ansatz("unrelated", "in the highest band the target is not learnt").equals(
        0, in_band("overlap", "power", -1), 0.1, LIMIT
    ),
    ansatz("cutoff", "$k_c$ grows as $n^{1/(d-1)}$").has_exponent(
        lambda d: 1 / (d - 1),
        lambda d, regime: cutoff_exponent(by_case[d, regime], d),
    ),
)

# %% [markdown] tags=["edition"]
# The learnt share starts near 1 and ends near 0, as parts 1 and 3 say. Above the cut-off the mean square of
# $g_{k,\ell}$ levels off near $\sum_j g_j^2$, as part 2 says.
#
# But the cut-off is not sharp: the learnt share takes most of our range of $k$ to fall. Even so, the thin
# lines lie close to the marked ones, so it falls in much the same way at every $n$. That is all that the
# exponents need, since a fall of a fixed shape changes the error only by a constant factor.

# %% [markdown]
# ## From the weights to the error
#
# By part 2, the noise in the predictor grows with $\sum_j g_j^2$. So to predict the error, we must know how
# large the weights are.
#
# By part 1, the weights have $g_{k,\ell} = f^*_{k,\ell}/\varphi_k$ up to $k_c$. Imagine making the whole
# target from infinitely many bumps, with a density of weight $g(y)$ over the sphere. That density has these
# same coefficients, at every degree. Its mean square is the sum of their squares, and we call the target
# *smooth* if that is finite:
#
# $$ \sum_k \mathcal N_{k,d}\,\frac{c_k}{\varphi_k^2} < \infty. \tag{E.5} $$
#
# When is it finite? By Eq. 3.3 the eigenvalues fall as $k^{-p}$, with $p = d$ for the NTK and $p = d/2 + 1$
# for a ReLU. Put in $\mathcal N_{k,d} \sim k^{d-2}$ and $c_k \sim k^{-2\nu_t-(d-1)}$, and the terms go as
# $k^{2p - 2\nu_t - 1}$. The sum converges once they fall faster than $1/k$, which is when $\nu_t > p$.
#
# So the target is smooth for $\nu_t > d$ with the NTK, and for $\nu_t > d/2 + 1$ in the feature regime, as
# the paper finds. The code checks these two thresholds on the exact eigenvalues, from the slope of the terms
# between the degrees 200 and 400.


# %%
def threshold(d: int, regime: str) -> float:
    ends = np.array([200, 400])
    phi = lf.eigenvalues(BUMP[regime], d, ends[-1])[ends]
    terms = lf.multiplicity(ends, d) * ends ** (1.0 - d) / phi**2  # at nu_t = 0
    return (1 + np.log2(terms[1] / terms[0])) / 2


def power(d: int, regime: str) -> float:
    return d if regime == "ntk" else d / 2 + 1


chapter.claims(
    ansatz("summable", r"Eq. E.5 converges beyond the stated $\nu_t$").has_exponent(
        power, threshold
    )
)

# %% [markdown]
# With about $n$ centres, each bump stands in for a share $1/n$ of the sphere, so its weight is about
# $g(y_j)/n$. Then $\sum_j g_j^2$ is about $1/n$ times the mean square of the density. For a smooth target
# that mean square is a finite constant, so
#
# $$ \sum_j g_j^2 \sim \frac1n. \tag{E.6} $$
#
# For a rough target the sum of Eq. E.5 diverges. The weights fit only the degrees below the cut-off, so we
# stop the sum there:
#
# $$ \sum_j g_j^2 \sim \frac1n\sum_{k<k_c}\mathcal N_{k,d}\,\frac{c_k}{\varphi_k^2}. \tag{E.9} $$
#
# This last sum grows as $k_c^{2p - 2\nu_t}$. So on a rough target, $\sum_j g_j^2$ goes as $n$ to the power
# $(2p - 2\nu_t)/(d-1) - 1$.
#
# Now we can write down the test error $\epsilon$, which is the sum of $(f_{k,\ell} - f^*_{k,\ell})^2$ over
# all modes. By part 1, the modes below the cut-off add nothing. By part 3, each mode above it adds the
# predictor's variance and the target's. By part 2, the first of these is $\varphi_k^2\sum_j g_j^2$. So
#
# $$ \epsilon \sim \sum_{k>k_c}\mathcal N_{k,d}\Big(\varphi_k^2\sum_j g_j^2 + c_k\Big). \tag{E.4} $$
#
# Sum each term over $k$, and use $k_c^{d-1} \sim n$. The first gives $n\,k_c^{-2p}\sum_j g_j^2$, and the
# second $k_c^{-2\nu_t}$. For a smooth target, Eq. E.6 turns the first into $n^{-2p/(d-1)}$. With each
# regime's $p$, that exponent is the regime's ceiling in Eq. 3.4. For a rough target, Eq. E.9 turns the first
# into $k_c^{-2\nu_t}$, so both terms have the exponent $2\nu_t/(d-1)$.
#
# The code tests these steps one at a time, on the rough target and on the smoothest one, the constant. It
# fits the exponent of $\sum_j g_j^2$. Then it evaluates Eq. E.4 with the *measured* weights, and tests
# whether the measured error falls at the same rate. For the constant on the ring, rare wide gaps between
# training points carry the mean error. So we draw such gaps more often, and weight each error to undo that,
# as in {doc}`Appendix D <d_circle>`.


# %%
def smooth_run(d: int, regime: str, n: int, seed: int) -> dict:
    rng = np.random.default_rng([seed, d, n])
    f, _, g = fit(regime, lf.sample_sphere(n, d, rng), np.ones(n))
    weight = 1
    if d == 2:  # rare wide gaps carry the mean error, as in Appendix D
        x, weight = lf.sample_wide_gaps(n, 5, rng)
        f = fit(regime, x, np.ones(n))[0]
    error = weight * np.mean((f(lf.sample_sphere(5000, d, rng)) - 1) ** 2)
    return {"g2": g @ g, "error": error}


smooth = chapter.sweep(smooth_run, seeds, d=dims, regime=list(BUMP), n=sizes)
both = pd.concat([smooth.assign(target="smooth"), rough.assign(target="rough")])
cases, degrees = {}, np.arange(0, 20 * max(sizes), 2)
for (target, d, regime), group in both.groupby(["target", "d", "regime"]):
    k_c = cutoff(group.n.to_numpy(), d)[:, None]
    above = lf.multiplicity(degrees, d) * np.clip((degrees + 1 - k_c) / 2, 0, 1)
    bump = lf.eigenvalues(BUMP[regime], d, degrees[-1])[degrees]
    unlearnt = above @ variance(degrees, d, nu_t) if target == "rough" else 0
    predicted = group.g2 * (above @ bump**2) + unlearnt
    cases[target, d, regime] = group.assign(
        ansatz=predicted, ratio=group.error / predicted
    )


# %% tags=["hide-input"]
xlabel, panels = "training points $n$", {}
for d in dims:
    panels[d, "g2"] = plots.panel(xlabel, r"$\Sigma_j g_j^2$", f"$d = {d}$", "xy")
    panels[d, "error"] = plots.panel(xlabel, "test error", f"$d = {d}$", "xy")
for (target, d, regime), runs in cases.items():
    label = f"{plots.LABELS[regime]}, {target}"
    line = plots.style(regime, label=label, mfc="w" if target == "rough" else None)
    for column in ("g2", "error"):
        plots.band(panels[d, column], runs, "n", column, **line)
    line |= {"label": f"_Eq. E.4, {label}", "marker": "", "ls": "--", "lw": 1.1}
    panels[d, "error"].plot(runs.groupby("n").ansatz.mean(), **line)
panels[dims[0], "g2"].legend(loc="center right", bbox_to_anchor=(1, 0.42))
alt = "The sum of squared weights and the test error against n, for the constant and the rough target."
caption = "**From the weights to the error.** Filled markers are the constant target, and open ones the rough target. For each dimension, the first panel is the sum of the squared weights, and the second is the test error. Dashed lines are Eq. E.4 with the measured weights. They have not been shifted to meet the errors, so compare only the slopes."
chapter.figure("weights", panels.values(), alt, caption)


# %%
def falls_alike(target: str, smoothness: float) -> list:
    """If Eq. E.4 holds, the measured error is a fixed multiple of it."""
    text = f"on the {target} target, the measured error falls like Eq. E.4"
    return ansatz(
        f"error-{target}", f"{text} (difference of the exponents)"
    ).equals(
        0,
        lambda d, regime: lf.fit_exponent(cases[target, d, regime], "ratio"),
        lambda d, regime: 0.1 * lf.predicted_exponent(regime, d, smoothness),
        "The difference may be 10% of the exponent of Eq. 3.4.",
    )


chapter.claims(
    ansatz(
        "weights-smooth", r"on the constant, $\sum_j g_j^2$ falls as Eq. E.6 says"
    ).has_exponent(
        1, lambda d, regime: lf.fit_exponent(cases["smooth", d, regime], "g2")
    ),
    ansatz(
        "weights-rough",
        r"on the rough target, $\sum_j g_j^2$ grows as Eq. E.9 says",
    ).has_exponent(
        lambda d, regime: 2 * (power(d, regime) - nu_t) / (d - 1) - 1,
        lambda d, regime: lf.fit_growth(cases["rough", d, regime], "g2"),
    ),
    falls_alike("rough", nu_t),
    falls_alike("smooth", np.inf),
)

# %% [markdown]
# Look at the two targets in the panels of the weights: Eq. E.6 says that the constant's line should fall as
# $1/n$, and Eq. E.9 that the rough target's should rise. In the panels of the errors, each solid line should
# be parallel to its dashed one.
#
# A slope may miss simply because $n$ is too small. In $d = 3$ the cut-off is about $\sqrt{2n}$, so 200 points
# reach only degree 20. For the NTK we can afford to look further. Its weights are $K^{-1}y$, where $K$ is the
# matrix of the kernel between the training points and $y$ now holds their labels. So
# $\sum_j g_j^2 = y^\top K^{-2}y$. The mean of that over all rough targets is the trace of $K^{-1}CK^{-1}$,
# where $C$ is the covariance of the labels. That is cheap, as no target need be drawn. We fit its exponent in
# $d = 3$ over the sizes above, and again over larger ones.


# %%
def mean_weights(n: int, seed: int, nu_t: float) -> dict:
    x = lf.sample_sphere(n, 3, [seed, n])
    k, angles = np.arange(2001), np.linspace(0, np.pi, 8001)
    power = (k % 2 == 0) * (2 * k + 1) * variance(k, 3, nu_t)
    by_angle = np.polynomial.legendre.legval(np.cos(angles), power)
    covariance = np.interp(np.arccos((x @ x.T).clip(-1, 1)), angles, by_angle)
    inverse = np.linalg.inv(lf.ntk(x, x))
    return {"g2": np.sum(inverse @ covariance * inverse)}


windows = [sizes, [min(8 * n, 2048) for n in sizes]]
for window in windows if len(set(windows[1])) > 1 else ():
    run = partial(mean_weights, nu_t=nu_t)
    table = chapter.sweep(run, min(seeds, 20), n=sorted(set(window)))
    slope = with_interval(lf.fit_growth(table, "g2"))
    chapter.say(f"From $n = {window[0]}$ to {window[-1]}, the exponent is {slope}.")

# %% [markdown] tags=["edition"]
# On the ring every slope holds. In $d = 3$ three slopes are undecided, and one differs: on the rough target,
# the NTK's weights grow faster than Eq. E.9 predicts. **That is because $n$ is too small.** Over the larger
# sizes, their exponent is close to the 1 that Eq. E.9 predicts. The verdict above stays as it was measured,
# at the smaller sizes.

# %% [markdown]
# ## Where this departs from the paper
#
# The paper fixes $k_c$ only up to a constant factor, which we set by counting even harmonics. That choice
# moves the dashed errors up or down, so only their slopes are a prediction. If learning stops before our
# cut-off, or fades out gradually, the real error is higher.
#
# In the lazy regime the centres are the training points, which are random. In the feature regime training
# chooses them to suit the target. So there it is a real assumption that the terms of Eq. E.3 behave like
# independent random numbers.
#
# ## Problem
#
# Show that a kernel predictor learns exactly $n$ modes in total: averaged over the target, the learnt shares
# add up to $n$.

# %% tags=["hide-cell"]
x = lf.sample_sphere(sizes[0], 2, rng=first_seed)
basis, k = harmonics(x, 100 * len(x))
basis, k = np.hstack([basis, np.sqrt(2) * x]), np.append(k, [1, 1])
solved = np.linalg.solve(lf.ntk(x, x), basis)
shares = lf.eigenvalues("ntk", 2, k.max())[k] * np.sum(basis * solved, axis=0)
answer = rf"The share of a mode with values $Y$ on the data is $\varphi_k\,Y^\top K^{{-1}} Y$. Summed over all modes, that is the trace of $K^{{-1}}K$. With $n = {len(x)}$ on the ring, the shares add up to {shares[k <= len(x)].sum():.1f} by degree {len(x)}, and to {shares.sum():.1f} by degree {k.max()}."
chapter.say(answer)

# %% tags=["remove-cell"]
chapter.verdicts()
