# %% [markdown]
# # A primer: two ways to train one network
#
# A neural network can fit its data in two quite different ways. It can turn its neurons towards the patterns
# that matter, which is called **learning features**. Or it can leave every neuron almost where it started,
# and combine a great many tiny changes, which is called **lazy** training. One number, the scale of the
# network's output, decides which of the two happens. A small scale has the same effect as tiny first weights.
#
# This chapter builds one small network in NumPy, and watches it do both. It then derives the two facts on
# which the book rests. A lazy network is a *kernel machine*, which predicts by comparing a new input with the
# training inputs. A network that learns features ends up with *few distinct neurons*. You need only gradient
# descent and linear algebra.

# %% tags=["parameters"]
profile = "laptop"  # smoke, laptop, edition or paper: sets what you leave as is
n = 5  # training points
width = 400  # neurons H; an even number
alphas = [1e6, 1000, 10, 1, 0.1, 0.001, 1e-6]  # scales of the output
steps = 5000  # steps of gradient descent
decay = 0.01  # strength of the weight decay
first_seed = 0  # the seed of the points and of the initial weights

# %% [markdown]
# Every chapter starts as this one does. A `Chapter` checks the parameters, and later puts figures and
# verdicts on the page. It does none of the science, so you can skip this cell.

# %%
from lazyfeat.publishing.page import (
    Chapter,
    Claim,
    Integer,
    Real,
    number,
    plots,
    short,
)

chapter = Chapter(
    "00_primer",
    globals(),
    n=Integer(2, 100),
    width=Integer(10, 100_000, smoke=100),
    alphas=Real(1e-20, 1e8, many=True, smoke=[1e6, 0.001]),
    steps=Integer(10, smoke=1000),
    decay=Real(1e-6, 0.1),
)
chapter.require(width % 2 == 0, f"width = {width} must be even")

# %% [markdown]
# ## A task and a network
#
# We want a task so small that we can draw everything. Each input $x$ is a point on the unit circle, which the
# book calls the *ring*, and each of the $n$ training labels $y_i$ is 1. The function to be learnt, or
# *target*, is thus 1 everywhere, as a person would guess. What will a network guess, between the training
# points?

# %%
import numpy as np

import lazyfeat as lf

rng = np.random.default_rng(first_seed)


def on_ring(angles: np.ndarray) -> np.ndarray:
    return np.column_stack([np.cos(angles), np.sin(angles)])


angles = 2 * np.pi * (np.arange(n) + rng.uniform(0.35, 0.65, n)) / n
x, y = on_ring(angles), np.ones(n)
test_angles = np.linspace(0, 2 * np.pi, 361)
x_test = on_ring(test_angles)

# %% [markdown]
# The network has one hidden layer of $H$ neurons. Neuron $h$ has a vector $\theta_h$ of input weights,
# and one output weight $w_h$. It passes $\theta_h\cdot x$ through the ReLU, $\sigma(u) = \max(0, u)$, so it
# responds to the half of the ring that $\theta_h$ points at. The direction of $\theta_h$ is the neuron's
# *feature*. The output is the mean over the neurons, times a fixed scale $\alpha$:
#
# $$ f(x) = \frac{\alpha}{H}\sum_{h=1}^H w_h\,\sigma(\theta_h\cdot x). \tag{0.1} $$
#
# All the weights start as standard normal numbers. We draw the neurons in pairs with opposite $w$, so that
# the network starts at $f = 0$, however large $\alpha$ is.


# %%
def predict(
    theta: np.ndarray, w: np.ndarray, alpha: float, x: np.ndarray
) -> np.ndarray:
    return alpha * np.maximum(x @ theta.T, 0) @ w / len(w)


def start(width: int) -> tuple:
    theta, w = rng.normal(size=(width // 2, 2)), rng.normal(size=width // 2)
    return np.vstack([theta, theta]), np.concatenate([w, -w])


theta_0, w_0 = start(width)

# %% [markdown]
# We train it by gradient descent on the loss $\frac1{2n}\sum_i r_i^2$, where $r_i = f(x_i) - y_i$ is the
# miss at point $i$. By the chain rule, one step changes the weights by
#
# $$ \begin{aligned} \Delta w_h &= -\frac\eta n\sum_i r_i\,\sigma(\theta_h\cdot x_i), \\
# \Delta\theta_h &= -\frac\eta n\sum_i r_i\,w_h\,\sigma'(\theta_h\cdot x_i)\,x_i. \end{aligned} \tag{0.2} $$
#
# Here $\sigma'$ is 1 where the neuron is active and 0 elsewhere, and the gradient's factor $\alpha/H$ has
# gone into the step size $\eta$. A large $\alpha$ magnifies every change, so we take
# $\eta = 1/\max(1, \alpha)$. Ignore `decay` for now: it is zero until the last section.


# %%
def train(alpha: float, steps: int, decay: float = 0) -> tuple:
    theta, w, eta = theta_0.copy(), w_0.copy(), 1 / max(1, alpha)
    for _ in range(steps):
        r = predict(theta, w, alpha, x) - y
        u = x @ theta.T  # a row for each point, and a column for each neuron
        slope_w = r @ np.maximum(u, 0) / n
        slope_theta = w[:, None] * ((u > 0).T @ (r[:, None] * x)) / n
        w -= eta * (slope_w + decay * w)
        theta -= eta * (slope_theta + decay * theta)
    return theta, w


trained = {alpha: train(alpha, steps) for alpha in sorted(alphas, reverse=True)}

# %% [markdown]
# ## Watch the neurons
#
# For each $\alpha$ we draw every $\theta_h$ as a dot in the plane. Beside that we draw what the network
# predicts round the ring.


# %%
def draw(theta: np.ndarray, w: np.ndarray, alpha: float, title: str) -> list:
    colour = plots.COLOURS["ntk" if alpha > 1 else "feature"]
    neurons = plots.panel(
        "first input weight", "second input weight", f"The neurons, {title}"
    )
    neurons.plot(*theta.T, ".", color=colour, alpha=0.6, label="neurons")
    reach = 1.1 * np.abs(theta).max()
    neurons.set(xlim=(-reach, reach), ylim=(-reach, reach), aspect=1)
    neurons.locator_params(nbins=4)
    guess = plots.panel(
        "angle of $x$ (degrees)", "$f(x)$", f"The prediction, {title}"
    )
    prediction = predict(theta, w, alpha, x_test)
    guess.plot(np.degrees(test_angles), prediction, color=colour, label="network")
    guess.plot(np.degrees(angles), y, "ko", label="training points")
    guess.set_ylim(0.7, 1.25)
    guess.legend(loc="upper center", ncols=2)
    return [neurons, guess]


written = {alpha: short(alpha, 6).removeprefix("1×") for alpha in alphas}
frames = {}
for alpha, (theta, w) in trained.items():
    title = f"α = {written[alpha]}"
    frames[title] = draw(theta, w, alpha, title)
alt = "The input weights of every neuron as dots in a plane, and the network's prediction round the ring."
caption = r"**One network, trained with a large output scale α and with a small one.** Each dot is one neuron's two input weights, after training from the same random start. With a large α (orange) the neurons stay where they were, which is lazy training. With a small α (blue) they grow and line up on a few rays, which is learning features. Notice the scales of the axes."
ends = frames[f"α = {written[max(alphas)]}"] + frames[f"α = {written[min(alphas)]}"]
chapter.figure("two-ways", ends, alt, caption, main=[1, 3])
chapter.frames("alpha", frames, alt)

# %% [markdown]
# :::{slider} alpha
# **From lazy to learning features.** The same network, as its output scale α is lowered.
# :::

# %% [markdown] tags=["edition"]
# Both networks fit the training points, but by different means. With the large $\alpha$ the neurons are still
# the random cloud that they started as. That is the **lazy regime**. With the small $\alpha$ they have grown
# a thousandfold, and those that matter lie on a few rays. That is the **feature regime**. Neurons on one ray
# act as a single neuron, so this wide network has become a narrow one.
#
# Now compare the predictions. Each distinct neuron puts kinks into $f$, where it switches on and off. A few
# neurons make a few sharp kinks, and $f$ strays from 1 between them. So on this task, learning features makes
# the prediction *worse*. The first part of the book is about that surprise.

# %% [markdown]
# ## Why a large α gives a kernel
#
# To fit the labels, $f$ must change by about 1. If $\alpha$ is large, then by Eq. 0.1 the weights need to
# change by only about $1/\alpha$. If it is small, both layers must grow, each to about $1/\sqrt\alpha$. Let
# us check that.

# %%
chapter.table(
    {
        "α": written[alpha],
        r"mean distance that $\theta_h$ moved": number(
            np.linalg.norm(theta - theta_0, axis=1).mean(), 2
        ),
    }
    for alpha, (theta, _) in trained.items()
)

# %% [markdown] tags=["edition"]
# Both estimates hold. The distance is proportional to $1/\alpha$ in the top rows, and to $1/\sqrt\alpha$ in
# the bottom ones.

# %% [markdown]
# With a large $\alpha$ the weights move so little that hardly any neuron switches on or off at a given point,
# and $f$ is linear in the change of the weights. So one step changes the prediction at any point $z$ by
#
# $$ \begin{aligned} \Delta f(z) = \frac\alpha H\sum_h\big[&\sigma(\theta_h\cdot z)\,\Delta w_h \\
# &+ w_h\,\sigma'(\theta_h\cdot z)\,z\cdot\Delta\theta_h\big]. \end{aligned} $$
#
# Put in the steps of Eq. 0.2, with $\eta = 1/\alpha$. The scale $\alpha$ cancels, and what is left is
#
# $$ \Delta f(z) = -\frac1n\sum_i K(z, x_i)\,r_i, \tag{0.3} $$
#
# $$ \begin{aligned} &K(z, x) = \frac1H\sum_h\big[\sigma(\theta_h\cdot z)\,\sigma(\theta_h\cdot x) \\
# &\quad + w_h^2\,\sigma'(\theta_h\cdot z)\,\sigma'(\theta_h\cdot x)\;z\cdot x\big]. \end{aligned} \tag{0.4} $$
#
# The function $K$ says how far a miss at $x$ moves the prediction at $z$. Such a measure of the similarity of
# two inputs is called a *kernel*, and this one is the **neural tangent kernel**, or NTK {cite:p}`jacot2018`.
# It depends on the weights. But when $\alpha$ is large they hardly move, so $K$ keeps the value that it had
# at the start {cite:p}`chizat2019`.


# %%
def kernel(
    z: np.ndarray, x: np.ndarray, theta: np.ndarray, w: np.ndarray
) -> np.ndarray:
    u, v = z @ theta.T, x @ theta.T
    from_w = np.maximum(u, 0) @ np.maximum(v, 0).T
    from_theta = (w**2 * (u > 0)) @ (v > 0).T * (z @ x.T)
    return (from_w + from_theta) / len(w)


# %% [markdown]
# The network starts at zero, and by Eq. 0.3 every step adds multiples of the same $n$ functions
# $K(\cdot, x_i)$. So it is always a sum of those. Training ends when the misses are zero, and that gives $n$
# linear equations for the $n$ coefficients $g_i$:
#
# $$ \begin{aligned} f(z) &= \sum_i g_i\,K(z, x_i), \\
# y_i &= \sum_j K(x_i, x_j)\,g_j. \end{aligned} \tag{0.5} $$
#
# The equations have one solution as long as the matrix $K(x_i, x_j)$ is invertible, as it is for these
# points. A predictor of this form is a **kernel machine**. We can compute it with no training at all, and
# compare it with the network that we trained.

# %%
g = np.linalg.solve(kernel(x, x, theta_0, w_0), y)
by_kernel = kernel(x_test, x, theta_0, w_0) @ g
laziest = max(alphas)
by_descent = predict(*trained[laziest], laziest, x_test)
apart = np.abs(by_descent - by_kernel).max() / np.abs(by_kernel - 1).max()

# %% [markdown]
# Eq. 0.4 is a mean over random neurons, so in a very wide network it no longer depends on the draw. That
# limit has a closed form, which the package offers as `lf.ntk`. The package's `lf.fit_lazy` solves Eq. 0.5
# with it, and **that is what this book means by the lazy regime**.
#
# The book records each test as a *claim*: a statement, a measurement, and the range in which the
# measurement must lie. The code gives the verdict. A closing remark says why that range was chosen.

# %%
wide = start(400_000)
from_limit = np.abs(kernel(x, x, *wide) - lf.ntk(x, x)).max()

statement = "At the largest α, gradient descent ends at Eq. 0.5 (largest distance, over the kernel machine's own largest error)."
descent = Claim("primer-kernel", "Eq. 0.5", statement, digits=1, kind="check")
statement = (
    "In a very wide network, Eq. 0.4 is the package's NTK (largest difference)."
)
limit = Claim("primer-ntk", "Eq. 0.4", statement, digits=1, kind="check")
chapter.claims(
    [
        descent.at_most(
            0.05, apart, "The two curves then look the same in a figure."
        ),
        limit.at_most(
            0.02, from_limit, "That is five standard errors of this mean."
        ),
    ]
)

# %% [markdown]
# ## Why a small α gives rays
#
# With a small $\alpha$ the weights must grow large before $f$ moves at all. During that long first stage $f$
# is nearly zero, so every miss $r_i$ stays at $-y_i$. Now look at Eq. 0.2 with the misses fixed. The step of
# $\theta_h$ is $w_h$ times one vector, the sum of $y_i\,x_i/n$ over the training points at which the neuron
# is active. Neurons that are active at the same points are therefore pushed along the same line.
#
# A neuron turns until it points the way that it is pushed, or until it is caught on the border between two
# sets of active points. There are only a few such directions of rest. The neurons then grow along them, far
# beyond their random start. Those are the rays.
#
# ## Why weight decay gives few neurons
#
# Where a small $\alpha$ finally ends is hard to work out, because the misses do change later on. There is a
# second way to make the network forget its start, and its end we *can* work out. Set $\alpha = 1$, and add a
# small penalty on the squares of all the weights, with a strength $\lambda$. This is **weight decay**:
#
# $$ \frac1{2n}\sum_i r_i^2 + \frac\lambda H\sum_h\frac{w_h^2 + \lvert\theta_h\rvert^2}{2}. \tag{0.6} $$
#
# **First step: the squares become absolute values.** The ReLU has $\sigma(cu) = c\,\sigma(u)$ for any
# $c > 0$. So if we multiply $\theta_h$ by $c$ and divide $w_h$ by $c$, the prediction stays the same. Only
# the penalty changes, and it is least when the two have the same size:
#
# $$ \min_c\ \frac{w_h^2/c^2 + c^2\lvert\theta_h\rvert^2}{2} = \lvert w_h\rvert\,\lvert\theta_h\rvert. $$
#
# Describe each neuron, then, by its unit direction $\hat\theta_h$ and a single weight
# $a_h = w_h\lvert\theta_h\rvert/H$. The network is $f(x) = \sum_h a_h\,\sigma(\hat\theta_h\cdot x)$, and at
# any minimum of Eq. 0.6 the loss is
#
# $$ \frac1{2n}\sum_i r_i^2 + \lambda\sum_h\lvert a_h\rvert. \tag{0.7} $$
#
# The sum $\sum_h\lvert a_h\rvert$ is the $L^1$ norm of the weights. The book calls it the network's **norm**,
# or its total weight. Any $a_h$ can be had from a $w_h$ and a $\theta_h$ of equal size, so the two losses
# have the same least value.
#
# **Second step: an $L^1$ norm needs few neurons.** Suppose that a network uses more than $n$ directions.
# Each gives a vector of $n$ responses to the training points, and more than $n$ such vectors cannot be
# independent. So there is a change $v$ of the weights that leaves all $n$ predictions as they are. Move the
# weights along it, to $a + tv$. Until one of them changes sign, the norm is linear in $t$, so in one of the
# two directions it does not rise. Then some $\lvert a_h\rvert$ must be shrinking, so go that way until one
# reaches zero. The fit is the same, the norm is
# no larger, and one neuron is gone. We can repeat this until at most $n$ are left.
#
# So however wide the network is, some best one has at most $n$ distinct neurons. They are called **atoms**.
# The package's `lf.fit_min_norm` finds that network directly, with no gradient descent. Does our training
# find it too?

# %%
theta, w = train(alpha=1, steps=5 * steps, decay=decay)
exact = lf.fit_min_norm(x, y, 1e-9, penalty=decay)

misses = predict(theta, w, 1, x) - y
loss = np.mean(misses**2) / 2 + decay * np.mean(w**2 + np.sum(theta**2, axis=1)) / 2
least = np.mean((exact(x) - y) ** 2) / 2 + decay * exact.norm  # Eq. 0.7

neurons, guess = draw(theta, w, 1, "with weight decay")
for direction in exact.directions:
    neurons.axline((0, 0), direction, color="k", ls="--", lw=0.6, gid="decoration")
guess.plot(np.degrees(test_angles), exact(x_test), "k--", lw=1, label="_exact")
caption = "**The same network, trained with weight decay.** The dashed lines are the exact minimum of Eq. 0.7: the lines on which its atoms lie, and its prediction. The penalty keeps both a little short of the labels."
chapter.figure("weight-decay", [neurons, guess], alt, caption)

statement = "Gradient descent on Eq. 0.6 reaches the least value of Eq. 0.7 (ratio of the two losses)."
claim = Claim("primer-decay", "Eq. 0.7", statement, digits=4, kind="check")
chapter.claims(
    [claim.equals(1, loss / least, 0.005, "Descent closes on it slowly.")]
)

# %% [markdown] tags=["edition"]
# It finds the same function. The two losses agree, the two predictions lie on top of each other, and the
# neurons have gathered on the lines of the atoms. They use both ends of each line, which makes more rays than
# there are atoms. That is possible because opposite neurons have their kinks in the same places, and can
# often trade weight at no cost in norm, as {doc}`Appendix B <b_sparse_minimizer>` shows.

# %% [markdown]
# As $\lambda$ goes to zero, the minimum of Eq. 0.7 fits the labels exactly, with the least norm that can. For
# inputs on the ring, or on a sphere in more dimensions, **that network of least norm is what this book means
# by the feature regime**. It is not quite the network that a small $\alpha$ gives, though both have few
# neurons; {doc}`Appendix G <g_gradient_descent>` compares them. On images the book trains with a small
# $\alpha$.
#
# ## What to take away
#
# | | Lazy regime | Feature regime |
# | --- | --- | --- |
# | How to reach it | a large $\alpha$ | weight decay, or a small $\alpha$ |
# | The neurons | stay random, and all of them are used | gather on a few directions |
# | What it is | a kernel machine, Eq. 0.5 | the network of least norm, Eq. 0.7 |
# | In `lf` | `fit_lazy` | `fit_min_norm` |
#
# Neither regime is better as such. Few neurons are just right for a target that is made of few neurons, and
# wrong for one that needs them all. The rest of the book makes that precise.
#
# ## Problems
#
# **1.** Let the target be a single neuron, $y = \sigma(e\cdot x)$ with $e = (1, 0)$. Which regime should now
# predict better? Fit both with the package, on the same training points.

# %% tags=["hide-cell"]
for name, fit in (("feature", lf.fit_min_norm), ("lazy", lf.fit_lazy)):
    f = fit(x, np.maximum(x[:, 0], 0))
    error = np.mean((f(x_test) - np.maximum(x_test[:, 0], 0)) ** 2)
    chapter.say(f"The {name} regime has a mean squared test error of {error:.5f}.")

# %% [markdown]
# **2.** Freeze the directions $\theta_h$, and train only the $w_h$. Repeat the steps from Eq. 0.2 to Eq. 0.5.
# Which kernel do you get, and does it still matter whether $\alpha$ is large? Check your answer against
# `lf.rfk`.

# %% [markdown] tags=["hide-cell"]
# Only the first term of $\Delta f$ is left, so the kernel is the first term of Eq. 0.4:
#
# $$ K(z, x) = \frac1H\sum_h\sigma(\theta_h\cdot z)\,\sigma(\theta_h\cdot x). $$
#
# This is the *random feature kernel*. The output is exactly linear in the $w_h$, and $K$ does not contain
# them. So $K$ stays fixed however far they move, and training ends at Eq. 0.5 for any $\alpha$. To check,
# compute `np.maximum(x @ wide[0].T, 0)`, multiply it by its own transpose, and divide by the width. The
# result is close to `lf.rfk(x, x)`.

# %% [markdown]
# **3.** The second step above fails if the penalty is $\sum_h a_h^2$. Find the sentence that fails. Then show
# that under this penalty it always pays to split a neuron into two equal halves.

# %% [markdown] tags=["hide-cell"]
# The sentence that fails is "the norm is linear in $t$". A sum of squares is a parabola in $t$, and at its
# lowest point it rises in *both* directions, usually before any weight has reached zero.
#
# Two copies of a neuron, each with the weight $a/2$, make the same function as one with the weight $a$. Their
# penalty is $2\,(a/2)^2 = a^2/2$, which is half as much. So this penalty spreads the weight over as many
# neurons as there are. The $L^1$ norm is $\lvert a\rvert$ either way, and gives no reason to spread.

# %% tags=["remove-cell"]
chapter.verdicts()
