# %% [markdown]
# # N. Biases, and who wins at a given size
#
# The law of {doc}`chapter 9 <09_who_wins>` says how fast a network's error falls, from the dimension $s$ of
# the set of neurons that the target needs. It is a limit of many training points, for neurons without a
# *bias*, which is a number that a neuron adds to its input. {cite:t}`ghorbani2020` work far from that limit.
# This appendix, which is the book's own, asks who wins at a given size, and what changes in a setting like
# theirs.

# %% [markdown] tags=["edition"]
# **The two papers need not conflict.** With a bias and a few dozen dimensions, the square of one coordinate
# needs only a curve of neurons. At the one size that we tried, the network that learns features already wins
# on it in six. Stretching the inputs along the directions that matter helps the kernel on average. At our
# sizes, features win early only if $s$ is small.

# %% tags=["parameters"]
profile = "laptop"  # smoke, laptop, edition or paper: sets what you leave as is
sizes = [32, 64, 128, 256, 512]  # training-set sizes n for the learning curves
lazy_seeds = 80  # independent draws for the NTK's exponents
lazy_factor = 1  # for those, the sizes go on doubling by up to this factor
curve_dims = [3, 5]  # input dimensions d for the learning curves of the cones
map_dims = [2, 3, 4, 5, 6]  # d on the maps; the anisotropy uses the largest
map_size = 128  # training-set size n on the maps, and with a bias
ratios = [0.25, 1, 4, 16, 64]  # relevant over irrelevant variance, per coordinate
bias_dims = [3, 6, 12]  # d for the race with and without a bias
seeds = 4  # independent draws for the cones, the maps and the bias
n_test = 5000  # test points
first_seed = 0  # the first of the seeds

# %% tags=["hide-input"]
from lazyfeat.publishing import page
from lazyfeat.publishing.page import Claim, Integer, Seeds, plots

chapter = page.Chapter(
    "n_biases_and_maps",
    globals(),
    sizes=Integer(many=True, smoke=[8, 16], paper=[32, 64, 128, 256, 512, 1024]),
    lazy_seeds=Seeds(paper=200),
    lazy_factor=Integer(1, 1024, edition=4, paper=8),
    curve_dims=Integer(2, 20, many=True, smoke=[3]),
    map_dims=Integer(2, 20, many=True, smoke=[2, 3], paper=[2, 3, 4, 5, 6, 7, 8]),
    map_size=Integer(smoke=12, paper=256),
    ratios=page.Real(1e-3, 1e4, many=True, smoke=[1, 16]),
    bias_dims=Integer(3, 100, many=True, smoke=[3]),
    seeds=Seeds(smoke=1, edition=10, paper=10),
    n_test=Integer(smoke=300),
)
chapter.require_solver_memory("map_size")
chapter.require_solver_memory("sizes")
chapter.require_memory(300 * n_test, "n_test")
chapter.require_memory((max(sizes) * lazy_factor) ** 2, "sizes", "lazy_factor")

# %% [markdown]
# ## The race
#
# As in chapter 9, both regimes learn one target from the same training points on the sphere. The feature
# regime is the network of least norm, or total weight, and the lazy regime is regression with the NTK. The
# feature regime's *lead* is the number of decades, or factors of ten, by which its error is below the NTK's.

# %%
from functools import partial

import numpy as np
import pandas as pd
from scipy import optimize, special

import lazyfeat as lf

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


def lead(table: pd.DataFrame, by: list) -> pd.Series:
    """The decades by which the feature regime's mean error is below the NTK's."""
    means = table.groupby(by)[["feature", "ntk"]].mean()
    return np.log10(means.ntk / means.feature)


def slope_lead(table: pd.DataFrame) -> lf.Estimate | None:
    """The feature regime's exponent minus the NTK's, paired by draw."""
    return lf.fit_exponent(table.assign(ratio=table.feature / table.ntk), "ratio")


REGIMES = {"feature": "the feature regime", "ntk": "the NTK"}
IS_EXACT = "Exact means an error below 10⁻¹²."
PAIRED = "Paired by draw."
lazy_sizes = sizes + [max(sizes) * 2**j for j in range(1, lazy_factor.bit_length())]

# %% [markdown]
# ## How both papers can be right
#
# {cite:t}`ghorbani2020` learn polynomials of a few coordinates, such as $x_1^2$, and find the network ahead
# of the kernel. In the setting of chapter 9, the law says that the NTK wins on $x_1^2$. The two settings
# differ in two ways. Their neurons can make polynomials of every degree, and ReLU neurons can do that only
# with biases. And they let $d$ grow large, with $n$ a power of $d$, whereas Eq. 3.4 lets $n$ grow at a fixed
# $d$.
#
# Both differences bear on which neurons make $x_1^2$ most cheaply. With a bias, it can be made from the curve
# of neurons $\sigma(\pm x_1 - b)$, which all point along $x_1$. The norm of that curve does not depend on
# $d$. Without a bias it takes neurons everywhere, at a norm that grows as $\sqrt d$. So when $d$ is large,
# the curve may well be the cheapest choice.
#
# To find out, we compute the least norm, and symmetry makes that easy. Take any measure that makes $x_1^2$,
# and average it over all the rotations that leave the first axis fixed. The target stays the same, and
# averaging cannot raise the norm. So we need only decide how much weight to give to each tilt from the first
# axis and each bias. On a grid of those two numbers this is a small *linear program*: a linear cost to
# minimise, under linear constraints.
#
# The next cell computes three norms in each dimension: the least with a bias, the least with only neurons
# along $x_1$, and the norm without a bias. It then races the two regimes on $x_1^2$, with and without a bias.


# %%
def least_norms(d: int, seed: int) -> dict:
    t = np.linspace(0, 1, 25)[:, None]
    grids = np.linspace(0, np.pi / 2, 25), np.linspace(-np.pi / 2, np.pi / 2, 121)
    tilt, turn = (grid.ravel() for grid in np.meshgrid(*grids))
    spread, h = np.sin(tilt) * np.sqrt(1 - t**2), d / 2 - 1

    def mean_neuron(x1: np.ndarray) -> np.ndarray:
        centre = np.cos(tilt) * (np.cos(turn) * x1 + np.sin(turn))
        z = np.clip(centre / np.maximum(spread, 1e-12), -1, 1)
        edge = spread * (1 - z**2) ** h / (2 * h * special.beta(0.5, h))
        return centre * special.betainc(h, h, (1 + z) / 2) + edge

    def least(allowed: np.ndarray) -> float:
        neurons = (mean_neuron(t) + mean_neuron(-t))[:, allowed] / 2
        both = np.hstack([neurons, -neurons])
        return optimize.linprog(
            np.ones(both.shape[1]), None, None, both, t[:, 0] ** 2
        ).fun

    spread_out = lf.neurons_on_sphere(d, lambda t: (d + 1) * t**2 - 1, 64).norm
    spread_out /= lf.eigenvalues("relu", d, 0)[0]
    return {
        "any": least(tilt >= 0),
        "curve": least(tilt == 0),
        "unbiased": spread_out,
    }


def learn_square(d: int, bias: float, seed: int, n: int, n_test: int) -> dict:
    x = lf.sample_sphere(n_test + n, d, seed)
    return errors(x, x[:, 0] ** 2, n_test, d - 1, bias)


norms = chapter.sweep(least_norms, 1, d=[3, 4, 6, 12, 24, 48, 96])
run = partial(learn_square, n=map_size, n_test=n_test)
squares = chapter.sweep(run, seeds, d=bias_dims, bias=[0, 1])
square_leads = {
    key: lf.ratio_estimate(group.ntk, group.feature)
    for key, group in squares.groupby(["bias", "d"])
}

# %% tags=["hide-input"]
left = plots.panel("input dimension $d$", "least norm", "The cost of $x_1^2$", "xy")
right = plots.panel(
    "input dimension $d$",
    "NTK's error ÷ feature's",
    f"The race, $n = {map_size}$",
    "xy",
)
left.plot(norms.d, norms.curve, "k--", lw=1.1, label="bias 1, along $x_1$ only")
right.axhline(1, color=plots.COLOURS["faint"], lw=1)
for bias, column, colour in zip(
    (0, 1), ("unbiased", "any"), plots.shades(3), strict=False
):
    look = {"marker": "o", "ls": "-", "color": colour, "label": f"bias {bias}"}
    left.plot(norms.d, norms[column], **look)
    plots.estimates(right, {d: square_leads[bias, d] for d in bias_dims}, **look)
left.legend()
right.legend()
chapter.figure(
    "bias",
    [left, right],
    alt="The least norm of the square of one coordinate against the input dimension, and the ratio of the two regimes' errors on it, with and without a bias.",
    caption="**A bias changes who wins on the target $x_1^2$.** The two colours are neurons without a bias (bias 0) and with one (bias 1). The first panel shows the least total weight, or norm, that makes the target. Where it meets the dashed line, the cheapest neurons all point along $x_1$. The second panel divides the test error of the kernel machine, the NTK, by that of the network that learns features. Above the grey line the network wins.",
)

# %%
highest = norms.iloc[-1]
chapter.claims(
    Claim.own(
        "bias-reverses",
        f"With a bias, in $d = {max(bias_dims)}$, the feature regime wins on "
        "$x_1^2$ (NTK's error over its own).",
    ).above(1, square_leads[1, max(bias_dims)], PAIRED),
    Claim.own(
        "bias-curve",
        f"With a bias, in $d = {norms.d.max()}$, neurons along $x_1$ have the "
        "least norm (least norm over theirs).",
    ).equals(
        1,
        highest["any"] / highest.curve,
        0.01,
        "The program's grid is good to about 1%.",
    ),
)

# %% [markdown] tags=["edition"]
# In the first panel, the norm without a bias keeps growing with $d$. With a bias it levels off, and by a few
# dozen dimensions the curve of neurons has the least norm. So **a bias and a large $d$ turn $x_1^2$ into a
# target with $s = 1$**, on which features should win.
#
# The second panel tests that at one training-set size. With a bias, features win in six dimensions and in
# twelve, well before the curve has the least norm. Without a bias the NTK wins in three and in six, and in
# twelve we cannot tell the two regimes apart. In that many dimensions our training set is far too small for
# Eq. 3.4, which is a limit of large $n$. The two papers describe different settings, and do not conflict.

# %% [markdown]
# ## One family, mapped
#
# The exponents decide the race in the end. But at a given $n$, the constant factors in front of the powers
# count too, and the law says nothing of those. So we measure who wins across one family of targets, the cones
# of the first $m$ coordinates:
#
# $$
# f_m(x) = \sqrt{x_1^2 + \dots + x_m^2}.
# $$
#
# The cone $f_m$ has $s = m - 1$. The family runs from $\lvert x_1\rvert$, at $m = 1$, to the constant, at
# $m = d$.
#
# We draw three maps of the ratio of the two errors. Each varies $m$ and one other thing: the number of points
# $n$, the dimension $d$, or the shape of the input. To change the shape, we stretch the $m$ relevant
# coordinates before projecting each point on the sphere, as the {doc}`spiked model <07_spiked_covariates>`
# does. Such inputs are called *anisotropic*. The more we stretch, the less the irrelevant coordinates vary,
# and the less there is for a network to learn to ignore.
#
# The first cell below defines the race on a cone. The second runs it for the three maps, and fits the
# exponents that test Eq. 9.1 and Eq. 9.2 on this family.


# %%
def race(m: int, d: int, n: int, seed: int, n_test: int, ratio: float = 1) -> dict:
    # Training points are drawn first, and `errors` wants them last.
    x = np.roll(lf.sample_sphere(n + n_test, d, [seed, d, n]), -n, axis=0)
    x[:, :m] *= np.sqrt(ratio)
    x /= np.linalg.norm(x, axis=1, keepdims=True)
    return errors(x, np.linalg.norm(x[:, :m], axis=1), n_test, m - 1)


on_cones = partial(race, n_test=n_test)


def cones(dims: list, **grid: list) -> pd.DataFrame:
    return pd.concat(
        chapter.sweep(on_cones, seeds, d=[d], m=range(1, d + 1), **grid)
        for d in dims
    )


def race_lazily(d: int, seed: int, lazy_sizes: list, n_test: int) -> dict:
    x = lf.sample_sphere(max(lazy_sizes) + n_test, d, [seed, d])
    y = np.sqrt(np.cumsum(x**2, axis=1))  # column m - 1 is f_m
    misses = lf.lazy_learning_curve(x, y, x[-n_test:], lazy_sizes) - y[-n_test:]
    return {"n": lazy_sizes} | {
        f"f{m}": np.mean(misses[..., m - 1] ** 2, 1) for m in range(1, d)
    }


# %%
by_size = cones(curve_dims, n=sizes)
family = {}
for (d, m), group in by_size.query("1 < m < d").groupby(["d", "m"]):
    family["feature", d, m] = lf.fit_exponent(group, "feature")
for d in curve_dims:
    run = partial(race_lazily, lazy_sizes=lazy_sizes, n_test=n_test)
    table = chapter.sweep(run, lazy_seeds, d=[d])
    table = table.explode(list(table.columns[2:]))
    family |= {("ntk", d, m): lf.fit_exponent(table, f"f{m}") for m in range(1, d)}
exact = by_size.query("m == 1 and n == n.max()").set_index("d").feature <= EXACT

by_dimension = cones(map_dims, n=[map_size])
widest = max(map_dims)
by_shape = chapter.sweep(
    on_cones, seeds, d=[widest], m=range(1, widest), n=[map_size], ratio=ratios
)
shape_leads = (
    lead(by_shape[by_shape.m > 1], ["seed", "ratio", "m"])
    .groupby(["seed", "ratio"])
    .mean()
)
lost = None
if len(shape_leads) and len(ratios) > 1:
    lost = lf.mean_estimate(
        shape_leads[:, min(ratios)] - shape_leads[:, max(ratios)]
    )

# %% tags=["hide-input"]
maps = [
    (by_size[by_size.d == max(curve_dims)], "n", "training points $n$", f"More data ($d = {max(curve_dims)}$)"),
    (by_dimension, "d", "input dimension $d$", f"More dimensions ($n = {map_size}$)"),
    (by_shape, "ratio", "relevant ÷ irrelevant variance", f"Anisotropy ($d = {widest}$, $n = {map_size}$)"),
]  # fmt: skip
chapter.figure(
    "who-wins",
    [
        plots.winner_map(
            lead(table, ["m", x]).unstack(),
            label,
            "$m = s + 1$",
            title,
            value="lead (decades)",
        )
        for table, x, label, title in maps
    ],
    alt="Three maps of the ratio of the two regimes' errors on a cone, over the number of its directions and over size, dimension and anisotropy.",
    caption="**Who wins on the cone $f_m$.** Each cell is $\\log_{10}$ of the NTK's error over the feature regime's: +2 means that learning features is a hundred times better (blue), "
    "and −2 a hundred times worse (orange). The scale stops at ±3.",
)


# %%
def on_cone(d: int, m: int) -> pd.DataFrame:
    return by_size[(by_size.d == d) & (by_size.m == m)]


chapter.claims(
    Claim.own(
        "family-<regime>-d<d>-m<m>",
        "On $f_{<m>}$ in $d = <d>$, <regime> has the exponent that the law gives "
        "it.",
    )
    .each(
        regime=REGIMES,
        d=curve_dims,
        m=lambda regime, d: range(2 if regime == "feature" else 1, d),
    )
    .has_exponent(
        lambda regime, d, m: lf.predicted_exponent(regime, d, s=m - 1),
        lambda regime, d, m: family[regime, d, m],
    ),
    Claim.own(
        "family-exact-d<d>",
        "In $d = <d>$ the feature regime recovers $f_1$ exactly (share of draws).",
    )
    .each(d=curve_dims)
    .equals(1, lambda d: np.mean(exact[d]), 0, IS_EXACT),
    Claim.own(
        "family-overtakes-d<d>",
        "On $f_{<m>}$ in $d = <d>$ it has the larger exponent (the difference).",
    )
    .each(d=[d for d in curve_dims if d > 2], m=lambda d: [d - 1])
    .above(0, lambda d, m: slope_lead(on_cone(d, m)), PAIRED),
    Claim.own(
        "family-anisotropy",
        "Hiding the irrelevant directions cuts the feature regime's lead, on "
        "average over $m > 1$ (decades lost from the smallest ratio of "
        "relevant to irrelevant variance to the largest).",
    ).above(0, lost, PAIRED),
)

# %% [markdown] tags=["edition"]
# There is one thing to see in each map.
#
# - **More data let features win at larger $m$.** In the first map, the rows $m = 2$ to $4$ move towards blue
#   as $n$ grows, and the bottom row is off the scale throughout. The top row is the constant, and it turns
#   more orange.
# - **The dimension $s$ matters more than $d$.** In the second map, features win wherever $s \le 1$ and the
#   cone leaves at least one input direction unused. With $s \ge 3$ the kernel still leads at this size,
#   whatever the exponents promise for larger ones.
# - **Anisotropy helps the kernel from $m = 3$ up.** In the third map, stretching pushes the inputs towards
#   the sphere of the first $m$ coordinates, on which the cone is a constant. For $m = 2$ it is the other way
#   round, and the feature regime's lead grows.

# %% [markdown]
# ## Problem
#
# Problem 2 of chapter 9 predicts both regimes' exponents on the cones $f_2$ to $f_5$ in $d = 6$. Set
# `curve_dims = [6]`, and compare those predictions with the claims and with the first of the three maps.

# %% tags=["remove-cell"]
chapter.verdicts()
