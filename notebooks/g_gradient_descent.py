# %% [markdown]
# # G. Gradient descent
#
# On the sphere, this book does not train its feature regime. It solves exactly for the network that fits the
# data with the least *norm*, or total weight (Eq. 2.5). Real networks are trained by gradient descent. Does
# that find the same network? We repeat Appendix G of {cite:t}`petrini2022`, with the exact solution beside
# every run.
#
# We try two ways to train. *Min-L1* adds a small penalty on the norm to the loss. The *α-trick* has no
# penalty, and scales the output by a tiny number $\alpha$, which is like starting from tiny weights.

# %% [markdown] tags=["edition"]
# With the penalty, gradient descent closes on the exact solution, but **slowly**. The α-trick also ends with
# few distinct neurons, but it often finds **another** network. Trained by the authors' own recipes in five
# dimensions, both have a far larger error than the lazy regime, as the exact solution does.

# %% tags=["parameters"]
profile = "laptop"  # smoke, laptop, edition or paper: sets what you leave as is
width = 200  # hidden neurons H
steps = 30000  # steps of gradient descent
penalty = 0.001  # the L1 penalty of Min-L1
ring_sizes = [4, 8, 16, 32, 64]  # training-set sizes n for Min-L1 on the ring
dims = [2, 3, 5]  # input dimensions for the alpha-trick
sizes = [8, 16, 32, 64]  # training-set sizes n for the alpha-trick
alphas = [1e-50, 1e-20, 1e-6, 0.01, 1, 100, 10000]  # the sweep from feature to lazy
lazy_width = 10000  # hidden neurons in that sweep
seeds = 4  # independent draws of the points and the initial weights
ring_factor = 1  # the three solutions get this many times the seeds
width_factor = 1  # the alpha-trick's curves get this many times the width
steps_factor = 1  # and this many times the steps
recipe_sizes = [16, 32, 64]  # training-set sizes n for the long runs off the ring
descent_sizes = [8]  # more such sizes, for Min-L1 alone
recipe_width = 500  # hidden neurons in the long runs
recipe_steps = 10000  # their steps off the ring; the alpha-trick takes tenfold
recipe_seeds = 3  # their independent draws off the ring
ring_steps = 100000  # their steps on the ring
ring_seeds = 2  # and their independent draws there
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
    "g_gradient_descent",
    globals(),
    width=Integer(10, smoke=40, paper=10_000),
    steps=Integer(100, 10**8, smoke=300, paper=10**6),
    penalty=Real(1e-9, 0.1, paper=1e-5),
    ring_sizes=Integer(
        3, many=True, smoke=[4, 8], paper=[2**j for j in range(2, 9)]
    ),
    dims=Integer(2, 20, many=True, smoke=[2, 3]),
    sizes=Integer(
        many=True,
        smoke=[4, 8],
        edition=[16, 32, 64, 128, 256],
        paper=[2**j for j in range(3, 11)],
    ),
    alphas=Real(1e-100, 1e12, many=True, smoke=[1e-6, 100]),
    lazy_width=Integer(10, smoke=400),
    seeds=Seeds(paper=5),
    ring_factor=Integer(1, 1000, edition=12),
    width_factor=Integer(1, 1000, edition=50),
    steps_factor=Integer(1, 1000, edition=3),
    recipe_sizes=Integer(
        many=True,
        smoke=[4, 8],
        edition=[32, 64, 128, 256],
        paper=[2**j for j in range(3, 11)],
    ),
    descent_sizes=Integer(many=True, edition=[8, 16, 512, 1024]),
    ring_steps=Integer(1000, 10**8, smoke=1000, edition=10**7, paper=10**7),
    ring_seeds=Seeds(edition=3, paper=10),
    recipe_width=Integer(10, 10**6, smoke=40, edition=10_000, paper=10_000),
    recipe_steps=Integer(100, 10**7, smoke=100, edition=10**5, paper=10**5),
    recipe_seeds=Seeds(edition=5, paper=5),
)
chapter.require_solver_memory(
    "sizes", "ring_sizes", "recipe_sizes", "descent_sizes"
)
chapter.require_memory(
    recipe_width * max(400, 2 * max(recipe_sizes + descent_sizes)),
    "recipe_width",
    "recipe_sizes",
    "descent_sizes",
)
chapter.require_memory(
    400 * (width * width_factor + lazy_width), "width", "width_factor", "lazy_width"
)

# %% [markdown]
# ## Two ways to train
#
# The network is $f(x) = \frac1H\sum_h w_h\,\sigma(\theta_h\cdot x)$. It has $H$ neurons, and $\sigma$ is the
# ReLU. Neuron $h$ has input weights $\theta_h$, which give its direction, and an output weight $w_h$. We
# train it on $n$ points $x_i$ with labels $y_i$. As in {doc}`the primer <00_primer>`, there are two ways to
# make it learn features.
#
# **Min-L1** keeps every $\theta_h$ at length 1. The network's norm is then $\frac1H\sum_h\lvert w_h\rvert$,
# an $L^1$ norm, which gives the method its name. The loss is the squared error, plus that norm times a small
# *penalty* $\lambda$:
#
# $$ \begin{aligned} \mathcal L &= \frac1{2n}\sum_i\big(y_i - f(x_i)\big)^2 \\
# &+ \frac\lambda H\sum_h\lvert w_h\rvert. \end{aligned} \tag{G.1} $$
#
# This is Eq. 0.7 of the primer. So `lf.fit_min_norm` can find its exact minimum, which we call the *optimum*.
# We descend the loss in two ways.
#
# - *Plain* descent follows the gradient. The gradient for $\theta_h$ has a factor $w_h$, as in Eq. 0.2. So a
#   neuron turns at a speed proportional to its weight, and light neurons hardly move.
# - *Conic* descent divides the step of $\theta_h$ by $\lvert w_h\rvert$, so that light neurons turn as
#   readily as heavy ones. It also multiplies the step of $w_h$ by $\lvert w_h\rvert$, so that a weight
#   changes in proportion to its own size.
#
# **The α-trick** {cite:p}`chizat2019` has no penalty, and leaves the length of $\theta_h$ free. Its
# prediction is $\alpha f(x)$, as in Eq. 0.1. For a small $\alpha$, the products $w_h\lvert\theta_h\rvert$
# must grow by $1/\alpha$ to fit the labels, so each layer's weights must grow by $1/\sqrt\alpha$. The loss is
# divided by $\alpha$, which cancels the factor $\alpha$ in its gradient:
#
# $$ \mathcal L = \frac1{2n\alpha}\sum_i\big(y_i - \alpha f(x_i)\big)^2. \tag{G.2} $$
#
# Every gradient also has a factor $1/H$, so the step size, or *learning rate*, is $H$ to make up for it. As
# in the primer, we divide it by $\alpha$ when $\alpha$ exceeds 1.
#
# The package has its own code for these steps. To check it, we let PyTorch differentiate Eq. G.2
# automatically, take one step, and compare that with the package's step.

# %%
import warnings
from functools import partial

import numpy as np
import pandas as pd
import torch

import lazyfeat as lf
from lazyfeat.learners.gradient_descent import Forces, descend

rng, alpha = np.random.default_rng(first_seed), 0.1
x, y = torch.tensor(lf.sample_sphere(10, 3, rng)), torch.ones(10).double()
theta = torch.tensor(rng.standard_normal((50, 3)), requires_grad=True)
w = torch.tensor(rng.standard_normal(50), requires_grad=True)
loss = (y - alpha * torch.relu(x @ theta.T) @ w / 50).square().mean() / (2 * alpha)
loss.backward()

new_theta, new_w = theta.detach().clone(), w.detach().clone()
force = Forces(x, y, 50)(new_theta, alpha * new_w / 50)
descend("alpha", new_theta, new_w, force, rate=1, penalty=0)
assert torch.allclose(new_theta, theta - 50 * theta.grad)
assert torch.allclose(new_w, w - 50 * w.grad)

# %% [markdown]
# ## The three solutions
#
# Do plain descent, conic descent and the α-trick end at the optimum? We ask on the ring, where we can draw
# every neuron, and with the constant target, whose labels are all 1.
#
# We need a measure of how far a trained network is from the optimum. Our *distance* is the root mean square
# difference of their predictions round the ring, divided by the root mean square of the optimum's own error.
# So at a distance of 1, the two differ from each other as much as the optimum differs from the target. We say
# that a method has reached the optimum if its distance is at most 0.1.
#
# The functions below train a network, solve for the optimum, and measure the error and the distance. The last
# one adds up neurons that point almost the same way, for the figure. A run that has not fitted its data
# raises a warning. We silence it here, and say for each experiment how such runs are treated.


# %%
def train(
    x: np.ndarray, method: str, seed: int, **options: object
) -> lf.TrainedNetwork:
    with warnings.catch_warnings(action="ignore", category=lf.ConvergenceWarning):
        return lf.fit_gradient_descent(
            x, np.ones(len(x)), method, rng=seed, **options
        )


def on_ring(n: int, seed: int, penalty: float, n_test: int = 1000) -> tuple:
    """Training points, test points, and there the optimum at this penalty."""
    x = lf.sample_sphere(n, 2, [seed, n])
    z = lf.ring(np.linspace(0, 2 * np.pi, n_test))
    return x, z, lf.fit_min_norm(x, np.ones(n), 1e-8, penalty=penalty)(z)


def error(f: np.ndarray) -> float:
    """The mean squared error of predictions of the constant."""
    return np.mean((f - 1) ** 2)


def distance(f: np.ndarray, exact: np.ndarray) -> float:
    """Between two predictions, in units of the exact one's own error."""
    return np.linalg.norm(f - exact) / np.linalg.norm(exact - 1)


def clumps(network: lf.Network) -> dict:
    """Add up neurons within two degrees. θ and -θ are interchangeable."""
    heavy = np.abs(network.weights) > 1e-3 * np.abs(network.weights).max()
    place = np.degrees(np.arctan2(*network.directions[heavy].T[::-1])) % 180
    place, weight = np.sort(place), abs(network.weights[heavy])[np.argsort(place)]
    clump = np.cumsum(np.diff(place, prepend=place[0]) > 2)
    total = np.bincount(clump, weight)
    return {"place": np.bincount(clump, weight * place) / total, "weight": total}


# %% [markdown]
# Now we train by all three methods, on the first two of the `ring_sizes`. Min-L1 is compared with the optimum
# at its own penalty. The α-trick, at $\alpha = 10^{-6}$, has no penalty, so it is compared with the exact fit
# of least norm. We leave out of the mean distance any run of the α-trick that has not fitted its data, since
# it would differ for that reason alone.


# %%
def compare(
    n: int, method: str, seed: int, width: int, steps: int, penalty: float
) -> dict:
    # Min-L1 should reach the optimum at its own penalty. The α-trick has none.
    x, z, exact = on_ring(n, seed, 0 if method == "alpha" else penalty)
    f = train(
        x, method, seed, width=width, steps=steps, penalty=penalty, alpha=1e-6
    )
    result = {"norm": f.norm, "fitted": f.fitted or method != "alpha"}
    return result | {"distance": distance(f(z), exact)} | clumps(f)


usual = {"width": width, "steps": steps, "penalty": penalty}
METHODS = {"min-l1": "Min-L1", "conic": "Min-L1, conic", "alpha": "α-trick"}
solutions = chapter.sweep(
    partial(compare, **usual),
    ring_factor * seeds,
    n=ring_sizes[:2],
    method=list(METHODS),
)
by_draw = solutions[solutions.fitted].groupby(["method", "seed"]).distance.mean()


def mean_distance(method: str) -> lf.Estimate | None:
    return lf.mean_estimate(by_draw[method]) if method in by_draw else None


fig_g2 = Claim.petrini("Fig. G.2", setting="ours")
DESCENTS = {"min-l1": "plain descent", "conic": "conic descent"}
REACHES = "reaches the optimal function (distance, relative to its error)"
DIFFERS = "the α-trick reaches a different function (the same distance)"
TENTH = "At this distance the test error is the same to about 20%."
chapter.claims(
    fig_g2("descent-<method>", f"In {steps:,} steps, <method> {REACHES}.")
    .each(method=DESCENTS)
    .at_most(0.1, mean_distance, TENTH),
    fig_g2("descent-alpha-differs", f"In {steps:,} steps, {DIFFERS}.").above(
        0.1, mean_distance("alpha"), TENTH
    ),
)

# %% [markdown] tags=["edition"]
# Conic descent ends at about the distance of 0.1 that we allow, and plain descent further away. The α-trick
# ends much further away than either.

# %% [markdown]
# Is it only a lack of time that separates Min-L1 from the optimum? If so, more steps should bring it closer.
# We run plain descent for ten times as long, and measure its distance at the usual number of steps and at the
# end.


# %% tags=["control"]
def for_longer(n: int, seed: int, width: int, steps: int, penalty: float) -> dict:
    x, z, exact = on_ring(n, seed, penalty)
    options = {"width": width, "penalty": penalty, "snapshots": [steps]}
    f = train(x, "min-l1", seed, steps=10 * steps, **options)
    short = f.snapshots[steps]
    return {"short": distance(short(z), exact), "long": distance(f(z), exact)}


run = partial(for_longer, **usual)
longer = chapter.sweep(run, ring_factor * seeds, n=ring_sizes[:2])
longer = longer.groupby("seed")[["short", "long"]].mean()

# %% tags=["hide-input"]
before, after = (with_interval(lf.mean_estimate(longer[t]), 2) for t in longer)
chapter.say(f"The distance of plain descent goes from {before} to {after}.")

# %% [markdown] tags=["edition"]
# The distance falls, so plain descent is still closing on the optimum.

# %% [markdown]
# ### Longer and wider
#
# The paper publishes no script for its Fig. G.2. Its other runs on the ring have 10,000 neurons and take
# $10^7$ steps, with the penalty $10^{-6}$. So we repeat the two methods that its text describes, plain
# descent and the α-trick, with `recipe_width` neurons and `ring_steps` steps, and keep the product of the
# penalty and the steps at 10, as they have it. As in the paper, we now compare both with the exact fit of
# least norm, Eq. 2.5.
#
# That product matters. Once the data are fitted, only the penalty moves the network, so $t$ steps carry it a
# distance that depends on $\lambda t$. Many steps with a tiny penalty need not get further than few steps
# with a large one.


# %%
def in_full(n: int, method: str, seed: int, width: int, steps: int) -> dict:
    x, z, exact = on_ring(n, seed, penalty=0)
    options = {"width": width, "penalty": 10 / steps, "alpha": 1e-6}
    # The authors' code stops early once the training error is mere rounding.
    for budget in [steps // 100, steps] if method == "alpha" else [steps]:
        f = train(x, method, seed, steps=budget, **options)
        if f.training_error < 1e-28:
            break
    return clumps(f) | {
        "norm": f.norm,
        "least": lf.fit_min_norm(x, np.ones(n), 1e-8).norm,
        "distance": distance(f(z), exact),
        "training": f.training_error,
    }


run = partial(in_full, width=recipe_width, steps=ring_steps)
long_runs = chapter.sweep(
    run, ring_seeds, n=ring_sizes[:2], method=["min-l1", "alpha"]
)

# %% tags=["hide-input", "chaotic"]
panels, marks = [], {"min-l1": "oC0", "alpha": "xg"}
for n, group in long_runs[long_runs.seed == first_seed].groupby("n"):
    axes = plots.panel("direction (degrees, modulo 180)", "weight", f"$n = {n}$")
    points = lf.sample_sphere(n, 2, [first_seed, n])
    exact = lf.fit_min_norm(points, np.ones(n), 1e-8)
    place, weight = clumps(exact).values()
    axes.vlines(place, 0, weight, color="k", lw=1)
    axes.plot(place, weight, "k_", ms=9, label=f"least norm, {exact.norm:.3f}")
    for run in group.itertuples():
        mark, label = marks[run.method], f"{METHODS[run.method]}, {run.norm:.3f}"
        axes.plot(run.place, run.weight, mark, ms=5, mfc="none", label=label)
    axes.set(xlim=(0, 180), ylim=(0, 1.7 * axes.get_ylim()[1]))
    axes.legend(loc="upper left")
    panels.append(axes)
alt = "Weight against direction for the exact minimiser and two kinds of gradient descent."
caption = f"**Where the neurons end up**, after Fig. G.2 of the paper, for one draw of $n$ training points on the ring, with {recipe_width:,} neurons and {ring_steps:,} steps. Black stems are the exact fit of least norm, and each marker is a group of trained neurons. Neurons within two degrees are added up, and opposite directions count as one. Min-L1 is gradient descent with a small penalty on the norm, and the α-trick starts from tiny weights. The legend gives each network's norm."
chapter.figure("solutions", panels, alt, caption, main=[1, 2])
chapter.table(
    {"distance; norm ÷ least": f"$n = {n}$, seed {seed}"}
    | {
        METHODS[run.method]: f"{run.distance:.2f}; {run.norm / run.least:.3f}"
        for run in group.itertuples()
    }
    for (n, seed), group in long_runs.groupby(["n", "seed"])
)


# %% tags=["chaotic"]
def long_distance(method: str) -> lf.Estimate:
    """Each size and seed has its own points. Distances scatter by factors."""
    distances = long_runs.distance[long_runs.method == method]
    return lf.mean_estimate(np.log(distances)).exp()


as_described = Claim.petrini(
    "Fig. G.2", setting="authors" if ring_steps >= 10**7 else "ours"
)
where = f"With {recipe_width:,} neurons and {ring_steps:,} steps"
chapter.claims(
    as_described(
        "descent-long-min-l1", f"{where}, plain descent {REACHES}."
    ).at_most(0.1, long_distance("min-l1"), TENTH),
    as_described("descent-long-alpha", f"{where}, {DIFFERS}.").above(
        0.1, long_distance("alpha"), TENTH
    ),
)

# %% [markdown] tags=["edition"]
# With eight points, the table looks like the paper's figure: on each draw plain descent ends nearer to the
# least norm than the α-trick does. With four points the α-trick ends close to it on every draw, and plain
# descent only on one. So even at the authors' width and length the outcome depends on the draw, and both
# claims are undecided. The paper shows one draw of each size.

# %% [markdown]
# ## Finite training time
#
# In Fig. 4 of the paper, the error of the feature regime on the ring stops following the predicted power law
# at large $n$. The authors blame the training time. There is a reason why more points should need more time.
# With more points, a network of few neurons saves less norm over one whose neurons are spread out. So the
# penalty pulls towards it more weakly.
#
# To test this, we run conic descent once for each $n$ and seed, and record the network after a hundredth, a
# tenth and all of its steps. We take a tenth of the penalty that we used above, and compare with the optimum
# at that penalty. The claim measures the gain from the first record to the last in *decades*: one decade
# means that the distance became ten times smaller.


# %%
def in_time(n: int, seed: int, width: int, steps: int, penalty: float) -> dict:
    x, z, exact = on_ring(n, seed, penalty, n_test=2000)
    stops = [steps // 100, steps // 10, steps]
    options = {"width": width, "penalty": penalty, "snapshots": stops}
    network = train(x, "conic", seed, steps=steps, **options)
    values = [network.snapshots[step](z) for step in stops]
    return {
        "step": stops,
        "error": [error(f) for f in values],
        "distance": [distance(f, exact) for f in values],
        "exact": error(exact),
    }


run = partial(in_time, width=width, steps=steps, penalty=penalty / 10)
timed = chapter.sweep(run, seeds, n=ring_sizes)
timed = timed.explode(["step", "error", "distance"]).infer_objects()
by_step = timed.pivot_table("distance", "seed", "step")

# %% tags=["hide-input"]
xlabel = "training points $n$"
left = plots.panel(xlabel, r"test error $\epsilon$", "Learning curves", "xy")
right = plots.panel(xlabel, "relative distance to the optimum", "Convergence", "xy")
for step, colour in zip(by_step, plots.shades(3)[::-1], strict=True):
    group, label = timed[timed.step == step], f"{step:,} steps"
    plots.band(left, group, "n", "error", color=colour, label=label)
    plots.band(right, group, "n", "distance", color=colour, label=label)
plots.band(left, group, "n", "exact", color="k", ls="--", marker="", label="exact")
left.legend()
alt = "The test error of gradient descent after three training times, and its distance to the exact solution, against n."
caption = rf"**The finite-time effect** of the paper's Fig. 4, for conic Min-L1 with $\lambda = {penalty / 10:g}$. Each colour is one training time. The first panel is the test error, with the optimum's dashed, and the second is the distance to the optimum. Distances are root mean squares over the ring, in units of the optimum's own error."
chapter.figure("time", [left, right], alt, caption)

# %%
gained = lf.mean_estimate(np.log10(by_step[steps // 100] / by_step[steps]))
fig_4 = Claim.petrini("Fig. 4", setting="ours")
chapter.claims(
    fig_4(
        "descent-closes",
        "Longer training closes on the exact curve (decades of distance gained).",
    ).above(0, gained, "Paired by seed.")
)

# %% [markdown] tags=["edition"]
# In the first panel, the short trainings leave the optimum's curve at the largest $n$, as in the paper, and
# longer ones close on it. Now compare the second panel. Even where the test errors agree, the distance can be
# a large fraction of 1, so the two predictors differ by much of their error. The test error reaches its final
# value long before the function does.

# %% [markdown]
# ## Atoms and errors of the α-trick
#
# Without a penalty nothing minimises the norm, yet the neurons still gather on a few rays, as
# {doc}`the primer <00_primer>` explains. The neurons on one ray act as a single one, called an *atom*.
#
# The argument for the feature regime's exponent, Eq. 3.4b, needs a number of atoms $n_A$ that is proportional
# to $n$. If the α-trick has that, the argument still applies to it. So we count its atoms and measure its
# test error, on the constant target.
#
# - **The scale.** We use the authors' $\alpha$ for each dimension: $10^{-6}$ on the ring, $10^{-25}$ in
#   $d = 3$, and $10^{-50}$ beyond.
# - **The count.** Like the authors, we take neurons that are active on the same training points to be one
#   atom. In these short runs many light neurons have yet to settle, so we count only *heavy* atoms, with over
#   a thousandth of the network's norm divided by $n$. The long runs of the next section count them all.
# - **The runs.** Every run counts, whether or not it has fitted its data. One that has not may lack time, or
#   may have collapsed onto too few directions. Runs are cheaper and noisier in higher dimensions, so those
#   get more seeds.
#
# These runs are shorter than the paper's, so they can differ from it, but cannot refute it. Beside each run
# we also solve for the *exact minimiser*, the fit of least norm to the same data.

# %%
budget = {"width": width * width_factor, "steps": steps * steps_factor}


def train_by_trick(d: int, n: int, seed: int, **options: object) -> tuple:
    """Training points, test points, and the network."""
    x, z = lf.sample_sphere(n, d, [seed, d, n]), lf.sample_sphere(5000, d, seed)
    alpha = {2: 1e-6, 3: 1e-25}.get(d, 1e-50)
    return x, z, train(x, "alpha", seed, alpha=alpha, **options)


def alpha_trick(d: int, n: int, seed: int, width: int, steps: int) -> dict:
    x, z, f = train_by_trick(d, n, seed, width=width, steps=steps)
    _, atom = np.unique(f.directions @ x.T > 0, axis=0, return_inverse=True)
    return {
        "atoms": np.sum(np.bincount(atom, np.abs(f.weights)) > 1e-3 * f.norm / n),
        "error": error(f(z)),
        "training": f.training_error,
        "exact": error(lf.fit_min_norm(x, np.ones(n))(z)),
    }


run = partial(alpha_trick, **budget)
tricks = pd.concat(
    chapter.sweep(run, seeds * min(d - 1, 4), d=[d], n=sizes) for d in dims
)
by_d = dict(list(tricks.groupby("d")))

# %% tags=["hide-input"]
left = plots.panel(xlabel, "heavy atoms $n_A$", "", "xy")
right = plots.panel(xlabel, r"test error $\epsilon$", "", "xy")
for d, colour in zip(dims, plots.shades(len(dims)), strict=True):
    group, line = tricks[tricks.d == d], {"color": colour, "label": f"$d = {d}$"}
    plots.band(left, group, "n", "atoms", **line)
    plots.band(right, group, "n", "error", **line)
    dots = {"color": colour, "ms": 2, "alpha": 0.5, "label": f"_runs, d = {d}"}
    left.plot(group.n, group.atoms, ".", **dots)
    right.plot(group.n, group.error, ".", **dots)
    line |= {"ls": "--", "lw": 1.1, "marker": "", "label": f"_exact, d = {d}"}
    plots.band(right, group, "n", "exact", **line)
left.plot(sizes, sizes, "k--", lw=1.1, label="$n_A = n$")
left.legend()
alt = "The number of atoms and the test error of the alpha-trick against n."
caption = f"**The α-trick**, after Fig. G.3 of the paper, with {budget['width']:,} neurons. The panels show its number of heavy atoms, and its test error. Dots are single runs. Dashed errors are those of the exact minimiser on the same data. In {(tricks.training > tricks.error / 10).sum()} of the {len(tricks)} runs, the training error is still above a tenth of the test error."
chapter.figure("alpha-trick", [left, right], alt, caption)

# %% tags=["chaotic"]
fig_g3 = Claim.petrini("Fig. G.3", setting="ours")
where = f"In $d = <d>$, after {budget['steps']:,} steps, the α-trick's"
chapter.claims(
    fig_g3("alpha-atoms-d<d>", f"{where} atoms grow with exponent 1 in $n$.")
    .each(d=dims)
    .has_exponent(1, lambda d: lf.fit_growth(by_d[d], "atoms")),
    fig_g3("alpha-error-d<d>", f"{where} error has the exponent of Eq. 3.4b.")
    .each(d=dims, regime=["feature"])
    .has_exponent(
        lf.predicted_exponent, lambda d: lf.fit_exponent(by_d[d], "error")
    ),
)

# %% [markdown]
# The measured slope of the error can miss Eq. 3.4b for two reasons that are no fault of the theory. First,
# Eq. 3.4b is a limit for large $n$, and our sizes may be too small. Then the exact minimiser misses too, on
# the same data, so we fit its exponent. Second, the training may be too short. Then more steps lower the
# error, so we try four times as many, in $d = 3$ at the largest size.


# %% tags=["control"]
def alpha_for_longer(n: int, seed: int, width: int, steps: int) -> dict:
    options = {"width": width, "steps": 4 * steps, "snapshots": [steps]}
    _, z, f = train_by_trick(3, n, seed, **options)
    return {"short": error(f.snapshots[steps](z)), "long": error(f(z))}


run = partial(alpha_for_longer, **budget)
extended = chapter.sweep(run, 2 * seeds, n=sizes[-1:])
left_after = lf.ratio_estimate(extended.long, extended.short)
of_exact = {d: lf.fit_exponent(group, "exact") for d, group in by_d.items()}

# %% tags=["hide-input", "chaotic"]
slopes = [f"{with_interval(beta)} in $d = {d}$" for d, beta in of_exact.items()]
chapter.say(
    f"Over these sizes the exact minimiser's exponent is {', '.join(slopes)}. "
    f"The longer training multiplies the α-trick's error by {with_interval(left_after, 2)}."
)

# %% [markdown] tags=["edition"]
# **None of these tests bears out Fig. G.3.** The error's exponent misses Eq. 3.4b in $d = 3$ and in $d = 5$,
# and there is a likely reason for each miss.
#
# In $d = 3$ the exact minimiser has the predicted exponent of 2.5, and the α-trick falls behind it as $n$
# grows. This points to the training time. Four times the steps make up much of the difference, and in this
# dimension the authors take far more steps still.
#
# In $d = 5$ the error falls too steeply, but the exact minimiser's exponent is also above the predicted 1.75.
# So these sizes are short of the limit.
#
# The paper asks that the number of atoms grow no faster than a constant times $n$, and the mean count does
# stay below $n$. But its fitted exponent is above 1. That is clearest on the ring, where the count has all
# but reached $n$ at the largest size.

# %% [markdown]
# ## Long runs in five dimensions
#
# The paper's scripts give a recipe for each of its figures, and those for $d = 5$ are the cheapest. Both have
# 10,000 neurons, and up to 1,024 points. Min-L1 takes $10^5$ steps of plain descent, with the penalty
# $\lambda = 10^{-4}$, and gives the last panel of Fig. 4. The α-trick takes $10^6$ steps, with
# $\alpha = 10^{-50}$, and gives the curves for $d = 5$ in Fig. G.3. The caption below says how far this run
# follows them.
#
# We train both ways, and fit the exact minimiser and the NTK to the same points. We also record the test
# error after a tenth of the steps, to see whether it has settled. Here we count every atom, as the authors
# do.


# %%
def by_recipe(n: int, method: str, seed: int, width: int, steps: int) -> dict:
    x, z = lf.sample_sphere(n, 5, [seed, 5, n]), lf.sample_sphere(5000, 5, seed)
    steps *= 10 if method == "alpha" else 1
    options = {"width": width, "penalty": 1e-4, "alpha": 1e-50}
    f = train(x, method, seed, steps=steps, snapshots=[steps // 10], **options)
    exact = lf.fit_min_norm(x, np.ones(n))(z)
    return {
        "error": error(f(z)),
        "early": error(f.snapshots[steps // 10](z)),
        "exact": error(exact),
        "ntk": error(lf.fit_lazy(x, np.ones(n))(z)),
        "distance": distance(f(z), exact),
        "atoms": len(np.unique(f.directions @ x.T > 0, axis=0)),
    }


run = partial(by_recipe, width=recipe_width, steps=recipe_steps)
SIZES = {"min-l1": sorted({*recipe_sizes, *descent_sizes}), "alpha": recipe_sizes}
recipes = {
    m: chapter.sweep(run, recipe_seeds, n=SIZES[m], method=[m]) for m in SIZES
}
last = {method: runs[runs.n == runs.n.max()] for method, runs in recipes.items()}

# %% tags=["hide-input", "chaotic"]
NAMES = {"min-l1": "Min-L1", "alpha": "α-trick"}
left = plots.panel(xlabel, r"test error $\epsilon$", "Learning curves", "xy")
right = plots.panel(xlabel, "atoms $n_A$", "Distinct neurons", "xy")
for (method, runs), colour in zip(recipes.items(), plots.shades(2), strict=True):
    plots.band(left, runs, "n", "error", color=colour, label=NAMES[method])
    plots.band(right, runs, "n", "atoms", color=colour, label=NAMES[method])
runs, counts = recipes["min-l1"], SIZES["min-l1"]
plots.band(left, runs, "n", "exact", color="k", ls="--", marker="", label="exact")
plots.band(left, runs, "n", "ntk", **plots.style("ntk"))
right.plot(counts, counts, "k--", lw=1.1, label="$n_A = n$")
left.legend()
right.legend()
alt = "The test error and the number of atoms against n, for Min-L1 and the alpha-trick in five dimensions."
caption = f"**Long runs in $d = 5$**, after Fig. 4 and Fig. G.3 of the paper. The networks have {recipe_width:,} neurons. Min-L1 takes {recipe_steps:,} steps, and the α-trick ten times as many. The exact minimiser and the NTK are fitted to the same points."
chapter.figure("recipes", [left, right], alt, caption)
measures = {
    "exponent of the error": lambda m: lf.fit_exponent(recipes[m], "error"),
    "the exact minimiser's exponent": lambda m: lf.fit_exponent(
        recipes[m], "exact"
    ),
    "exponent of the atoms": lambda m: lf.fit_growth(recipes[m], "atoms"),
    "atoms, at the largest $n$": lambda m: lf.mean_estimate(last[m].atoms),
    "error ÷ exact, there": lambda m: lf.ratio_estimate(
        last[m].error, last[m].exact
    ),
    "distance to the exact one, there": lambda m: lf.mean_estimate(
        last[m].distance
    ),
}
chapter.table(
    {"$d = 5$": label} | {NAMES[m]: with_interval(measure(m)) for m in NAMES}
    for label, measure in measures.items()
)

# %% tags=["chaotic"]
descent, trick, beta = (
    last["min-l1"],
    recipes["alpha"],
    lf.predicted_exponent("feature", 5),
)
fig_4 = Claim.petrini("Fig. 4", setting="authors")
appendix_g = Claim.petrini("Appendix G", setting="authors")
trick_setting = "authors" if max(recipe_sizes) >= 1024 else "ours"
fig_g3 = Claim.petrini("Fig. G.3", setting=trick_setting)
sparse = Claim.petrini("Appendix G", setting=trick_setting)
by_min_l1 = f"By Min-L1 in $d = 5$, with up to {descent.n.max():,} points,"
by_trick = f"By the α-trick in $d = 5$, with up to {max(recipe_sizes):,} points,"
chapter.claims(
    fig_4(
        "recipe-lazy-wins",
        f"{by_min_l1} the network ends with a larger error than the NTK (their "
        "ratio).",
    ).above(1, lf.ratio_estimate(descent.error, descent.ntk), "Paired by draw."),
    fig_4(
        "recipe-exponent", f"{by_min_l1} the error has the exponent of Eq. 3.4b."
    ).has_exponent(beta, lf.fit_exponent(recipes["min-l1"], "error")),
    appendix_g(
        "recipe-settles",
        f"{by_min_l1} the error settles long before training ends (the final "
        "error over that after a tenth of the steps).",
    ).equals(
        1,
        lf.ratio_estimate(descent.error, descent.early),
        0.1,
        "Within 10%, like an exponent.",
    ),
    fig_g3(
        "recipe-alpha-atoms", f"{by_trick} the atoms grow with exponent 1 in $n$."
    ).has_exponent(1, lf.fit_growth(trick, "atoms")),
    fig_g3(
        "recipe-alpha-error", f"{by_trick} the error has the exponent of Eq. 3.4b."
    ).has_exponent(beta, lf.fit_exponent(trick, "error")),
    sparse(
        "recipe-alpha-sparse",
        f"{by_trick} there are far fewer atoms than neurons (their ratio, at the "
        "end).",
    ).at_most(
        0.1,
        lf.mean_estimate(last["alpha"].atoms / recipe_width),
        "The paper gives no number. We ask for a tenth.",
    ),
    sparse(
        "recipe-alpha-per-point",
        f"{by_trick} there are at most $n$ atoms (atoms over $n$, mean over the "
        "sizes).",
    ).at_most(
        1,
        lf.mean_estimate((trick.atoms / trick.n).groupby(trick.seed).mean()),
        "The paper says that the network satisfies Assumption 1.",
    ),
)

# %% [markdown] tags=["edition"]
# **The authors' Min-L1 reproduces their Fig. 4 in five dimensions.** Its error falls with the exponent
# {measured}`recipe-exponent`, and at the largest size it is {measured}`recipe-lazy-wins` times the NTK's. The
# network is not yet the exact minimiser. By this count it has several times as many atoms as training points,
# and its error is a little lower. That error is still rising slowly as training goes on, so whether it has
# settled is undecided.
#
# **Their α-trick gives a sparse network.** Its 10,000 neurons end in a few hundred atoms. We chose the test
# of a tenth after seeing that. The mean count lies near the line $n_A = n$. But it varies severalfold between
# draws, so neither the test of one atom for each point nor the exponents are decided.
#
# The α-trick ends with about half of the exact minimiser's error. So the network of least norm need not be
# the one of least error.

# %% [markdown]
# ## From feature to lazy
#
# A large $\alpha$ keeps the neurons where they started. So this one parameter should lead from a network of
# few atoms to the lazy predictor, which is regression with the {doc}`neural tangent kernel <02_problem>`
# (NTK).
#
# We train at each of the `alphas`, on eight points in three dimensions. We then measure how far the trained
# network's predictions are from those of the two limits: the network of least norm, and the NTK predictor.
# The unit is now the distance between those two. So a network that equals one of them is at 0 from it, and at
# 1 from the other.


# %%
def crossover(alpha: float, seed: int, width: int, steps: int) -> dict:
    x, z = lf.sample_sphere(8, 3, seed), lf.sample_sphere(2000, 3, [seed, 1])
    f = train(x, "alpha", seed, alpha=alpha, width=width, steps=steps)
    lazy, sparse = lf.fit_lazy(x, np.ones(8))(z), lf.fit_min_norm(x, np.ones(8))(z)
    a, b, unit = np.linalg.norm([f(z) - lazy, f(z) - sparse, lazy - sparse], axis=1)
    return {"ntk": a / unit, "feature": b / unit, "fitted": f.fitted}


run = partial(crossover, width=lazy_width, steps=steps // 3)
path = chapter.sweep(run, seeds, alpha=alphas)

# %% tags=["hide-input"]
axes = plots.panel(r"$\log_{10}\alpha$", "relative distance", size=(4.6, 3))
powers = path.assign(power=np.log10(path.alpha))
for regime, limit in {"feature": "least-norm network", "ntk": "NTK"}.items():
    line = plots.style(regime, label=f"to the {limit}")
    plots.band(axes, powers, "power", regime, **line)
axes.set_xscale("symlog", linthresh=4)
axes.set_xticks(np.log10(alphas), [f"{power:.3g}" for power in np.log10(alphas)])
axes.set_ylim(0, 1.25 * axes.get_ylim()[1])
axes.legend(loc="upper right")
alt = "The distances of the trained network to the minimum-norm network and to the NTK predictor, against alpha."
caption = f"**From the feature regime to the lazy one, as α grows.** The distance of the trained network to each of the two limits, in units of the distance between them. The horizontal axis is compressed beyond ±4. Of the {len(path)} runs, {path.fitted.sum()} fitted their data; all are shown."
chapter.figure("crossover", [axes], alt, caption)

# %%
lazy_limit = Claim.petrini("Appendix G", setting="ours")
chapter.claims(
    lazy_limit(
        "descent-lazy-limit",
        "At the largest α, gradient descent gives the NTK predictor (distance, "
        "relative to that between the regimes).",
    ).at_most(
        0.1,
        lf.mean_estimate(path.ntk[path.alpha == max(alphas)]),
        "A limit in width and α, so it gets 10% like an exponent.",
    )
)

# %% [markdown] tags=["edition"]
# At the right of the figure the orange line falls almost to zero, so a large $\alpha$ ends on the NTK
# predictor. At the left the blue line does not: a small $\alpha$ does not end on the network of least norm.
# Training comes closest to that network at a moderate $\alpha$, and with a smaller one it moves on to
# networks of its own.

# %% [markdown]
# ## Where this departs from the paper
#
# - The authors use 10,000 neurons, up to ten million steps, and penalties down to $10^{-6}$. Min-L1 needs of
#   order $1/\lambda$ steps to converge, so by default we give it a larger penalty and smaller training sets.
#   The runs published in this book follow their recipes for Fig. G.2, and for Fig. 4 in $d = 5$. The α-trick
#   in $d = 5$ stops at 256 points, where they go to 1,024, and in $d = 2$ and 3 it has their width but far
#   fewer steps. With `profile = "paper"` the whole chapter takes a million steps or more, and needs a cluster
#   of computers.
# - In conic descent, their code multiplies the step by the weight $w_h$ with its sign. We use
#   $\lvert w_h\rvert$, because otherwise a negative weight would move so as to raise the loss. They also
#   start its weights near zero, where we start them at $\pm1$.
# - Our α-trick starts from pairs of neurons with opposite weights, so that the initial output is zero at any
#   $\alpha$.
#
# ## Problem
#
# Our step is the authors' learning rate, $H$. Does the α-trick survive one a hundred times larger?

# %% tags=["hide-cell"]
x8, outcomes = lf.sample_sphere(8, 3, first_seed), []
for rate in (1, 100):
    try:
        options = {"width": width, "steps": steps // 10, "learning_rate": rate}
        f = train(x8, "alpha", first_seed, **options)
        outcomes.append(f"ends at a norm of {f.norm:.2g}")
    except FloatingPointError:
        outcomes.append("diverges")
chapter.say("At the rate $H$ it {}, and at $100H$ it {}.".format(*outcomes))

# %% tags=["remove-cell"]
chapter.verdicts()
