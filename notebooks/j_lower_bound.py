# %% [markdown]
# # J. A lower bound
#
# {doc}`Chapter 9 <09_who_wins>` proposes a law for the feature regime. With $n$ noiseless labels its test
# error falls as $n^{-(s+3)/s}$, where $s$ is the dimension of the set of neurons that the target needs: 1 for
# a curve of them, 2 for a surface. Can any of that be proved?
#
# This appendix is the book's own, and proves one half: the error can fall no faster. If the target's weight
# is spread fairly over that set, **no network of $N$ ReLU neurons without biases has an error below a
# constant times $N^{-(s+3)/s}$**, whatever its weights and however it was trained. We check the proof's steps
# by computer. Then we ask how much of the feature regime's loss to the lazy one comes from having few
# neurons, and how much from where it puts them.

# %% tags=["parameters"]
profile = "laptop"  # smoke, laptop, edition or paper: sets what you leave as is
widths = [8, 16, 32, 64]  # neurons N in the networks that test the theorem
dims = [2, 3, 5]  # input dimensions d for the constant target
sizes = [16, 32, 64, 128, 256]  # training-set sizes n for it
steps = 1500  # steps of L-BFGS in the search for a good placement
seeds = 4  # independent draws of the points, and of the search's start
first_seed = 0  # the first of the seeds

# %% tags=["hide-input"]
from lazyfeat.publishing import page
from lazyfeat.publishing.page import Claim, Integer, plots

chapter = page.Chapter(
    "j_lower_bound",
    globals(),
    widths=Integer(4, 128, many=True, smoke=[4, 8], paper=[16, 32, 64, 128]),
    dims=Integer(2, 8, many=True, smoke=[3]),
    sizes=Integer(
        12, 1024, many=True, smoke=[12, 24], paper=[32, 64, 128, 256, 512]
    ),
    steps=Integer(smoke=300, paper=5000),
    seeds=page.Seeds(paper=10),
)
chapter.require_solver_memory("sizes")

# %% [markdown]
# ## The theorem
#
# Inputs $x$ are uniform on the unit sphere in $d \ge 2$ dimensions, and $\sigma$ is the ReLU. The target is a
# mixture of neurons, whose directions $\theta$ lie on that same sphere. Their weights are given by a *finite
# signed measure* $\gamma$. That is a way of spreading weight over the sphere, in which the weight may have
# either sign and its total size is finite. The network has just $N$ neurons, its *atoms*, with unit
# directions $\theta_j$ and any real weights $w_j$:
#
# $$
# \begin{aligned}
# f^*(x) &= \int \sigma(\theta\cdot x)\, d\gamma(\theta), \\
# f(x) &= \sum_{j=1}^N w_j\,\sigma(\theta_j\cdot x).
# \end{aligned}
# $$
#
# The error is $\epsilon = \mathbb E_x (f - f^*)^2$, the mean over all inputs.
#
# A neuron at $\theta$ and one at the opposite point $-\theta$ differ only by a linear function, since
# $\sigma(u) - \sigma(-u) = u$. So what matters is the weight that the two directions hold together. We
# therefore work with the *even part* $\gamma_e$ of the measure, which is the mean of $\gamma$ and its
# reflection through the origin. Many measures make the same target, but all have the same even part.
#
# We must say what it means for a target to need an $s$-dimensional set of neurons. A curve can be cut into
# about $1/\delta$ pieces of size $\delta$, and a surface into about $1/\delta^2$. So we ask for about
# $\delta^{-s}$ pieces, each with its fair share of the weight, which is about $\delta^s$. Our pieces are
# caps. A *cap* is the set of directions whose angle from a centre is less than some *radius*. Its
# *reflection* is the cap on the opposite side of the sphere.
#
# :::{admonition} Hypothesis
# There are $s > 0$, $c > 0$ and $0 < \delta_0 \le 1$ such that, for every $\delta \le \delta_0$, one
# can find at least $c\,\delta^{-s}$ caps of radius $\delta$ with three properties.
#
# 1. The caps and their reflections are all disjoint.
# 2. Within each cap, $\gamma_e$ has one sign.
# 3. Each cap's *core*, the cap with the same centre and half the radius, has a weight under
#    $\gamma_e$ of at least $c\,\delta^s$ in size.
# :::
#
# Each property has its use in the proof. The first keeps one atom from serving two caps. The second keeps the
# weight within a cap from cancelling. The third makes sure that enough of that weight lies well inside the
# cap.
#
# The hypothesis asks for little. It holds if there is any open patch of the sphere in which $\gamma_e$ lives
# on a smooth surface of dimension $s \ge 1$, with a continuous density that differs from zero somewhere. The
# surface must be *embedded*, so that it does not cross itself or pile up on itself. To find the caps, choose
# a smaller patch, which misses its own reflection and in which the density stays away from zero. Then pack
# caps along the surface. What $\gamma_e$ does elsewhere is of no concern.
#
# Nor need the dimension be a whole number. Remove the middle third of an arc, then the middle third of each
# piece that is left, and so on. What remains is the *Cantor set*. After $k$ rounds there are $2^k$ pieces of
# size $3^{-k}$. With equal weight on each, it qualifies with $s = \log 2/\log 3$.
#
# :::{admonition} Theorem J.1
# Under the hypothesis, there is a constant $A > 0$, which depends only on $d$, $s$ and $c$, such that
# every network of $N \ge c\,\delta_0^{-s}/2$ neurons has
#
# $$
# \epsilon \ge A\,N^{-(s+3)/s}. \tag{J.1}
# $$
# :::
#
# The theorem counts neurons, and the law counts training points. The link is that, on $n$ points,
# {doc}`some network of least norm <b_sparse_minimizer>` has at most $n$ atoms, and our solver returns such a
# one. If it has fewer, add atoms of zero weight. The theorem then applies with $N = n$, once $n$ is large
# enough. So the exponent of that network's error cannot exceed $(s+3)/s$, wherever the training points lie.
# The constant target needs neurons all over the sphere, so it has $s = d - 1$. For it, this largest exponent
# is the one of Eq. 3.4b.
#
# ## The proof
#
# The plan is to find many caps in which the target has neurons and the network has none, and to show that
# each of them costs some error. Steps 1 and 2 turn any function on the sphere into a lower bound on the
# error. Step 3 builds such a function on the empty caps, and Steps 4 and 5 work out the bound that it gives.
#
# Write $\mu$ for the network's own measure, which puts the weight $w_j$ at each $\theta_j$. Below,
# $C_1, C_2, \dots$ are positive constants that depend on $d$ alone.
#
# **Step 1. The error measures $\mu - \gamma$.** Network and target are both mixtures of neurons, so their
# difference is one too:
#
# $$ f(x) - f^*(x) = \int \sigma(\theta\cdot x)\, d(\mu - \gamma)(\theta). $$
#
# We expand it in the {doc}`spherical harmonics <a_spherical_harmonics>` $Y_{k,\ell}$, which are orthonormal
# under the uniform distribution. Here $k$ is the degree, and $\ell$ numbers the harmonics of that degree. To
# get a coefficient, multiply by $Y_{k,\ell}(x)$ and take the mean over $x$. That mean may be taken inside the
# integral over $\theta$. There, by Eq. A.8,
#
# $$ \mathbb E_x\big[\sigma(\theta\cdot x)\,Y_{k,\ell}(x)\big] = \varphi_k\,Y_{k,\ell}(\theta), $$
#
# where the number $\varphi_k$ is the ReLU's eigenvalue at degree $k$. So $f - f^*$ has the coefficients
# $\varphi_k m_{k,\ell}$, with $m_{k,\ell} = \int Y_{k,\ell}\, d(\mu - \gamma)$. In an orthonormal basis, the
# mean square of a function is the sum of its squared coefficients. That is Parseval's identity, and it gives
#
# $$
# \epsilon = \sum_{k,\ell} \varphi_k^2\, m_{k,\ell}^2. \tag{J.2}
# $$
#
# **Step 2. Any test function bounds it.** We do not know the $m_{k,\ell}$, since the network could be
# anything. But we can probe $\mu - \gamma$ by integrating a function of our choice against it, which is
# called a *test function*. Take a continuous function $\psi$ on the sphere that is even, so that
# $\psi(-\theta) = \psi(\theta)$. Its series $\sum \psi_{k,\ell} Y_{k,\ell}$ has only even degrees, where
# $\varphi_k$ is never zero. Integrate the series term by term:
#
# $$ \int \psi\, d(\mu - \gamma) = \sum_{k,\ell} \psi_{k,\ell}\, m_{k,\ell}. $$
#
# Write each term as $\psi_{k,\ell}/\varphi_k$ times $\varphi_k m_{k,\ell}$. The sum is then a dot product of
# two vectors. By the inequality of Cauchy and Schwarz, its square is at most the product of their squared
# lengths. We call the first squared length $R(\psi)$. By Eq. J.2, the second is at most $\epsilon$. So
#
# $$
# \begin{aligned}
# \epsilon &\ge \frac{\big(\int \psi\, d(\mu - \gamma)\big)^2}{R(\psi)}, \\
# R(\psi) &= \sum_{k\ \rm even} \sum_\ell \frac{\psi_{k,\ell}^2}{\varphi_k^2}.
# \end{aligned} \tag{J.3}
# $$
#
# We call $R$ the *roughness* of $\psi$. The $\varphi_k$ shrink as $k$ grows, so $R$ is large for a function
# that varies quickly.
#
# Were we allowed to integrate term by term? We were if the series converges uniformly, which means that the
# terms beyond a high degree, its *tail*, add up to little at every point at once. That is so whenever $R$ is
# finite. By the same inequality, the square of the tail at a point $\theta$ is at most the tail of $R$ times
# $\sum_{k,\ell} \varphi_k^2\,Y_{k,\ell}(\theta)^2$. By Eq. A.5, that sum is
# $\sum_k \varphi_k^2\,\mathcal N_{k,d}$ at every $\theta$. Here $\mathcal N_{k,d}$ is the number of harmonics
# of degree $k$, which has nothing to do with the number $N$ of atoms. This last sum is finite, because it is
# the mean square of one neuron.
#
# To make Eq. J.3 large, then, we want a $\psi$ that is large where the target has weight, is zero at the
# network's atoms, and is not rough.
#
# **Step 3. Bumps on the empty caps.** We want more caps than the atoms can fill, so choose $\delta$ such that
# $c\,\delta^{-s} = 2N$. The theorem's condition on $N$ makes $\delta \le \delta_0$, so the hypothesis gives
# $2N$ caps. Pair each with its reflection, which makes $2N$ pairs. The pairs are disjoint, so each of the $N$
# atoms lies in at most one of them, and at least $N$ pairs hold no atom. Keep $N$ of those pairs, which is
# $2N$ caps in all. Since $\gamma_e$ is even, both caps of a pair have the same sign and weight.
#
# Now put a smooth bump on each of these caps. Fix once and for all an infinitely differentiable function
# $b(t)$, with values from 0 to 1, that is 1 up to $t = 1/2$ and 0 from $t = 3/4$ on. On both caps of each
# pair that we kept, let $\psi = \pm b(r/\delta)$, where $r$ is the angle from the cap's centre and the sign
# is that of $\gamma_e$ there. Elsewhere let $\psi = 0$. So $\psi$ is $\pm1$ on each core, and falls to zero
# before the edge of the cap.
#
# This $\psi$ is smooth. It vanishes at every atom, so $\int \psi\, d\mu = 0$. It is even, so it has the same
# integral against $\gamma$ as against the reflection of $\gamma$, and hence against $\gamma_e$. In each cap
# it has the sign of $\gamma_e$, so nothing cancels, and the cap adds at least the weight of its core. That is
# at least $c\,\delta^s$ for each of $2N$ caps, so by our choice of $\delta$,
#
# $$
# \int \psi\, d\gamma = \int \psi\, d\gamma_e \ge 2N c\,\delta^s = c^2. \tag{J.4}
# $$
#
# **Step 4. The roughness of the bumps.** The roughness is a sum over harmonics, but we know $\psi$ only by
# its shape. So we bound the roughness by derivatives of $\psi$, which we can read from that shape. The
# Laplacian $\Delta$ of the sphere is its second derivative, summed over directions. The operator
# $L = 1 - \Delta$ multiplies the harmonics of degree $k$ by $a_k = 1 + k(k + d - 2)$, which grows as $k^2$.
#
# First we compare $\varphi_k$ with $a_k$. For even $k$, the closed form of the ReLU's $\varphi_k$ in
# {doc}`Appendix A <a_spherical_harmonics>` has $\varphi_{k+2}/\varphi_k = (1 - k)/(k + d + 1)$. The size of
# this ratio is $1 - (d + 2)/k$, up to terms of order $k^{-2}$. To that order, the power $k^{-(d+2)/2}$ has
# the same ratio. So $\varphi_k^2\, k^{d+2}$ tends to a positive limit. As no even $\varphi_k$ is zero, one
# constant serves for all even degrees:
#
# $$
# \varphi_k^{-2} \le C_1\, a_k^{(d+2)/2}.
# $$
#
# We would rather have a whole power of $L$, because that is an ordinary derivative. Let $q$ be the least
# whole number that is at least $(d + 2)/4$. Every $u \ge 0$ has $u^{(d+2)/2} \le 1 + u^{2q}$: the left side
# is at most 1 if $u \le 1$, and at most $u^{2q}$ if $u > 1$. Put $u = \delta^2 a_k$, and you get
#
# $$ \varphi_k^{-2} \le C_1\,\delta^{-(d+2)}\big(1 + (\delta^{2q} a_k^q)^2\big). $$
#
# Multiply by $\psi_{k,\ell}^2$ and sum. The numbers $a_k^q\,\psi_{k,\ell}$ are the coefficients of $L^q\psi$,
# so Parseval's identity turns both sums into means over the sphere:
#
# $$
# R(\psi) \le C_1\,\delta^{-(d+2)}\; \mathbb E\big[\psi^2 + (\delta^{2q} L^q \psi)^2\big].
# $$
#
# It remains to show that the bracket stays bounded as $\delta$ shrinks. The idea is that each derivative of a
# bump of width $\delta$ brings a factor $1/\delta$, and the factor $\delta^{2q}$ cancels the $2q$ of them. On
# a function of $r$ alone, $\Delta = \partial_r^2 + (d - 2)\cot r\;\partial_r$. In terms of $t = r/\delta$,
#
# $$
# \delta^2 L = \delta^2 - \partial_t^2 - (d - 2)\,\delta\cot(\delta t)\;\partial_t.
# $$
#
# The bump varies only where $1/2 \le t \le 3/4$. There $\delta\cot(\delta t)$ is $1/t$ times a smooth
# function of $\delta t$, namely $\delta t\cot(\delta t)$. So the coefficients of this operator, and all their
# derivatives in $t$, have bounds that hold for every $\delta \le 1$. Apply it $q$ times to the fixed function
# $b$, and you get $\lvert\delta^{2q} L^q \psi\rvert \le C_2$. Where the bump is flat its derivatives vanish,
# so $L^q\psi = \psi$, which is at most 1 in size.
#
# The bracket is thus bounded. It also vanishes outside our $2N$ caps, each of which covers a share of at most
# $C_3\,\delta^{d-1}$ of the sphere. So its mean is at most a constant times $N\delta^{d-1}$. Multiply by
# $\delta^{-(d+2)}$, and the dimension cancels from the power of $\delta$:
#
# $$
# R(\psi) \le C_4\, N\,\delta^{-3}. \tag{J.5}
# $$
#
# **Step 5.** Put Eq. J.4 and Eq. J.5 into Eq. J.3. The numerator is at least $c^4$, so
# $\epsilon \ge c^4\delta^3/(C_4 N)$. In Step 3 we chose $\delta = (c/2N)^{1/s}$, so $\delta^3/N$ is
# $(c/2)^{3/s}\,N^{-(s+3)/s}$. That gives Eq. J.1, with $A = c^4 (c/2)^{3/s}/C_4$. ∎
#
# The proof gives two things more. It used only even degrees, and a linear term $v\cdot x$ has degree 1, so
# adding one to the network does not help it. And suppose that the inputs are not uniform, but have everywhere
# at least $\rho$ times the uniform density. Then the error is at least $\rho$ times the uniform one, so the
# bound holds with $\rho A$ in place of $A$.
#
# **What is not proved here** is the other half of the law: that the network of least norm *attains* this
# rate. {doc}`Appendix L <l_upper_bound>` proves that for some targets with positive weights, the constant
# among them. {doc}`Chapter 9 <09_who_wins>` measures it on others, and {doc}`appendix M <m_breaking_the_law>`
# finds some on which it falls well short. Nor does the theorem cover other activations, a network of least
# norm with more than $n$ atoms, or biases in either layer. A bias is a constant that is added to a neuron's
# input or to the output. One at the output would fit the constant target exactly.
#
# **Where it comes from.** The same question has been studied in convex geometry. Since
# $\sigma(u) = \lvert u\rvert/2 + u/2$, a network is a linear function plus its *even part*,
# $\frac12\sum_j w_j\lvert\theta_j\cdot x\rvert$. With positive weights, that even part describes a convex
# body. Take $N$ line segments centred on the origin, with the directions $\theta_j$ and the lengths $w_j$.
# The sums of one point from each segment fill a body called a *zonotope*. The even part says how far that
# body reaches in the direction $x$, which is called its *support function*.
#
# Limits of zonotopes are called *zonoids*. The ball is one, and its support function is the constant.
# {cite:t}`bourgain1989` study how well zonotopes can approximate zonoids, as judged by the largest error in
# any direction. For the hardest zonoid, the best that $N$ segments can do is of order
# $N^{-1/2 - 3/(2(d-1))}$, and {cite:t}`siegel2025` settles the last dimensions that were left open. The
# square of that rate is Eq. J.1 at $s = d - 1$. Our argument is of that known kind, carried over to sets of
# neurons of lower dimension.
#
# ## Checking it by computer
#
# The steps of the proof predict powers of $N$, and we can measure those. Our targets are the *cones* of
# chapter 9, $f^*(x) = \sqrt{x_1^2 + \dots + x_m^2}$. A cone's neurons are spread evenly over the unit sphere
# of the first $m$ coordinates, which has dimension $s = m - 1$.
#
# The theorem is about every network, so the hardest test is the best one. We look for the best network of $N$
# neurons, with full knowledge of the target and with weights of either sign. The theorem still holds if a
# linear term is added, so we let one cancel the network's own. That leaves only the even part,
# $\frac12\sum_j w_j\lvert u_j\cdot x\rvert$, where the vector $u_j$ is a direction of any length. Its error
# has a closed form in the angles between the $u_j$, so it needs no test points.
#
# The function `cone_error` gives that error and its gradient. The function `best_network` minimises it from a
# random start by L-BFGS, a faster relative of gradient descent. So it finds a local minimum, which need not
# be the best of all.

# %%
from functools import partial

import numpy as np
import pandas as pd
from scipy import optimize, special

import lazyfeat as lf


def cone_error(flat: np.ndarray, d: int, m: int) -> tuple:
    """The error on the cone, and its gradient. `flat` holds the rows (w_j, u_j)."""
    w, u = flat.reshape(-1, d + 1)[:, 0], flat.reshape(-1, d + 1)[:, 1:]
    lengths = np.linalg.norm(u, axis=1, keepdims=True)
    theta = u / lengths
    # Row j of `own` and of `aim` is the gradient in u_j of the mean of ½|u_j·x| times
    # the network, and times the target. Its product with u_j is that mean itself.
    cosine = np.clip(theta @ theta.T, -1, 1)
    own = np.arcsin(cosine) @ (w[:, None] * u)
    own += np.sqrt(1 - cosine**2) @ (w[:, None] * lengths) * theta
    own /= 2 * np.pi * d
    inside = theta * (np.arange(d) < m)
    t = np.sum(inside**2, axis=1, keepdims=True).clip(max=1)
    aim = special.hyp2f1(-0.5, -0.5, m / 2, t) * theta
    aim += special.hyp2f1(0.5, 0.5, m / 2 + 1, t) * (inside - t * theta) / m
    aim /= 2 * np.pi * d * lf.eigenvalues("relu", m, 0)[0]
    error = w @ np.sum((own - 2 * aim) * u, axis=1) + m / d
    miss = 2 * (own - aim)
    gradient = np.column_stack([np.sum(miss * u, axis=1), w[:, None] * miss])
    return error, gradient.ravel()


def best_network(width: int, d: int, m: int, seed: int, steps: int) -> tuple:
    """The error that the search reaches, the weights, and the vectors u_j."""
    u = lf.sample_sphere(width, d, [seed, width])
    u[:, m:] /= 10  # start near the target's neurons
    w = np.full(width, 1 / (width * lf.eigenvalues("relu", m, 0)[0]))
    # L-BFGS is quickest if weights and vectors are of one size.
    start = np.sqrt(w[0]) * np.column_stack([np.ones(width), u])
    options = {"maxiter": steps, "ftol": 0, "gtol": 0, "maxcor": 30}
    found = optimize.minimize(
        cone_error, start.ravel(), (d, m), "L-BFGS-B", True, options=options
    )
    rows = found.x.reshape(width, d + 1)
    return found.fun, rows[:, 0], rows[:, 1:]


# %% [markdown]
# Then we follow the proof on that network. Step 3 needs $N$ caps that hold no atom, and that are disjoint
# from each other and from their reflections. We draw many random points on the sphere of the target's
# neurons, and drop those within the angle $\delta$ of an atom or its reflection. From the rest we pick
# centres one at a time, each more than $2\delta$ from the earlier ones and their reflections.


# %%
def empty_caps(atoms: np.ndarray, m: int, delta: float, seed: int) -> np.ndarray:
    """The centres of as many caps as there are atoms."""
    width, d = atoms.shape
    free = np.pad(lf.sample_sphere(200 * width, m, seed), ((0, 0), (0, d - m)))
    free = free[np.abs(free @ atoms.T).max(axis=1) < np.cos(delta)]
    centres = []
    for _ in range(width):
        centres.append(free[0])
        free = free[np.abs(free @ free[0]) < np.cos(2 * delta)]
    return np.array(centres)


# %% [markdown]
# Next we need the bumps and their roughness. Eq. J.3 holds for any bump of finite roughness, so we need not
# use the one of Step 3. The choice $b(u) = (1 - u^2)^6$ is convenient, where $u = r/\delta$ runs from 0 to 1.
#
# Let $e_i$ be the centres, and $b_k$ the bump's coefficients of Eq. A.9. By Eq. A.8, a bump at $e_i$ has the
# coefficient $b_k\,Y_{k,\ell}(e_i)$ on a harmonic. At even degrees its reflection adds as much again, so
# $\psi_{k,\ell} = 2b_k\sum_i Y_{k,\ell}(e_i)$. Square this and sum over $\ell$. The addition theorem,
# Eq. A.5, turns each sum of products of harmonics into the Legendre polynomial $P_k$ of degree $k$:
#
# $$
# R(\psi) = 4\sum_{k\ \rm even} \frac{b_k^2}{\varphi_k^2}\,\mathcal N_{k,d} \sum_{i,j} P_k(e_i\cdot e_j).
# $$
#
# The function `follow_proof` puts these pieces together. It finds a network, takes the radius
# $\delta = 0.35\,N^{-1/s}$, and picks the empty caps. It returns the network's error, the integral
# $\int \psi\, d\gamma$, the roughness, and the bound of Eq. J.3. As a check on the closed form, it also
# measures the error on random test points. We run it on four cones.


# %%
def bump_coefficients(delta: float, d: int, k_max: int) -> np.ndarray:
    u, du = special.roots_sh_legendre(100)
    area = (
        np.sin(delta * u) ** (d - 2) * delta * du / special.beta(0.5, (d - 1) / 2)
    )
    return lf.legendre(np.cos(delta * u), d, k_max) @ ((1 - u**2) ** 6 * area)


def roughness(centres: np.ndarray, delta: float) -> float:
    d, k_max = centres.shape[1], int(40 / delta)  # later terms are negligible
    pairs = sum(lf.legendre(centres @ e, d, k_max).sum(axis=1) for e in centres)
    counts = lf.multiplicity(np.arange(k_max + 1), d)
    power = 4 * bump_coefficients(delta, d, k_max) ** 2 * counts * pairs
    return np.sum(power[::2] / lf.eigenvalues("relu", d, k_max)[::2] ** 2)


def follow_proof(width: int, seed: int, d: int, m: int, steps: int) -> dict:
    error, w, u = best_network(width, d, m, seed, steps)
    delta = 0.35 * width ** (-1 / (m - 1))
    atoms = u / np.linalg.norm(u, axis=1, keepdims=True)
    rough = roughness(empty_caps(atoms, m, delta, seed), delta)
    # The target's measure is uniform in m dimensions, and has the norm 1/φ₀.
    seen = 2 * width * bump_coefficients(delta, m, 0)[0]
    seen /= lf.eigenvalues("relu", m, 0)[0]
    x = lf.sample_sphere(100_000, d, seed)
    misses = np.abs(x @ u.T) @ w / 2 - np.linalg.norm(x[:, :m], axis=1)
    return {
        "error": error,
        "sampled": np.mean(misses**2),
        "seen": seen,
        "roughness": rough,
        "bound": seen**2 / rough,
    }


CONES = [(1, 3), (1, 6), (2, 4), (3, 4)]  # s and d
proofs = {}
for s, d in CONES:
    run = partial(follow_proof, d=d, m=s + 1, steps=steps)
    proofs[s, d] = chapter.sweep(run, seeds, width=widths)

# %% tags=["hide-input"]
best = plots.panel(
    "neurons $N$", r"error $\epsilon$", "The best networks found", "xy"
)
below = plots.panel(
    "neurons $N$", "bound on the error", "Their bounds, Eq. J.3", "xy"
)
for ((s, d), table), colour in zip(proofs.items(), plots.shades(4), strict=True):
    for axes, column in ((best, "error"), (below, "bound")):
        look = {"color": colour, "label": f"$s = {s}$, $d = {d}$"}
        curve = plots.band(axes, table, "width", column, **look)
        plots.slope(axes, curve, (s + 3) / s)
best.legend(loc="lower left")
chapter.figure(
    "theorem",
    [best, below],
    alt="The error of optimised networks on four cones, and the lower bound that the proof gives for them, against the number of neurons.",
    caption="**Optimised networks and their lower bounds**, on four targets whose neurons fill a sphere of dimension $s$, in $d$ input dimensions. The first panel is the error of the best network that we found, and the second is the lower bound that the proof gives for it. Dashed lines have the slope of Eq. J.1. The two panels have different scales: the proof gets the rate, and gives away a large constant factor.",
    main=[1, 2],
)

# %% tags=["hide-input", "nbval-ignore-output"]
chapter.table(
    {
        "$s$, $d$": f"{s}, {d}",
        r"$\int \psi\, d\gamma$, least and most": f"{table.seen.min():.3f}, {table.seen.max():.3f}",
        "growth of $R$ with $N$": page.with_interval(
            lf.fit_growth(table, "roughness", "width", span=4)
        ),
        "by Eq. J.5": page.short((s + 3) / s),
    }
    for (s, d), table in proofs.items()
)

# %% [markdown]
# That each network lies above its bound is no evidence for the theorem, since the bound is so low. It only
# guards the code against a gross mistake, so we assert it. The claims ask something that could well be false:
# that the best networks fall at the very rate of the bound, so that its exponent cannot be improved.

# %% tags=["nbval-ignore-output"]
everything = pd.concat(proofs.values())
assert (everything.error > everything.bound).all()
chapter.claims(
    Claim.check(
        "bound-closed-form",
        "The closed form of the error agrees with a sample of test points "
        "(largest relative difference).",
    ).at_most(
        0.1,
        (everything.sampled / everything.error - 1).abs().max(),
        "The sample is good to a few per cent.",
    ),
    Claim.own(
        "bound-attained-s<s>-d<d>",
        "For $s = <s>$ in $d = <d>$, the optimised networks have the exponent of "
        "Eq. J.1.",
    )
    .each(
        s=sorted({s for s, _ in CONES}), d=lambda s: [d for t, d in CONES if t == s]
    )
    .has_exponent(
        lambda s: (s + 3) / s,
        lambda s, d: lf.fit_exponent(proofs[s, d], "error", "width", span=4),
    ),
)

# %% [markdown] tags=["edition"]
# The steps behave as the proof says. In the table, the integral $\int \psi\, d\gamma$ is the same at every
# $N$, as in Eq. J.4. The roughness grows at the rate of Eq. J.5, which is $N^{(s+3)/s}$ for our choice of
# $\delta$. With $s = 1$ it does so in three dimensions as in six, so the input dimension does cancel.
#
# In the figure, the errors of the optimised networks fall with that same exponent, to within 10%. For $s = 3$
# they fall a little faster, which a bound so far below them allows over a finite range of $N$. So on these
# cones, and at these widths, there is no sign that the exponent could be improved. The factor in front of the
# power could: every network's error is orders of magnitude above its bound.

# %% [markdown]
# ## A closer bound for the constant
#
# Theorem J.1 gives a rate, and says little about any one $N$. In the last section we shall want to know
# whether a network is nearly the best of its size. For the constant target $f^* = 1$ and positive weights, a
# different argument gives a bound that is close enough to tell.
#
# Let $S = \sum_j w_j$ be the total weight. The target lies wholly in degree 0, where the network's
# coefficient is $\varphi_0 S$. At every other degree only the network counts, and Eq. J.2 becomes
#
# $$
# \begin{aligned}
# \epsilon &= (1 - \varphi_0 S)^2 + \sum_{k\ge1} \varphi_k^2\, E_k, \\
# E_k &= \mathcal N_{k,d} \sum_{i,j} w_i w_j P_k(\theta_i\cdot\theta_j).
# \end{aligned}
# $$
#
# Here $E_k$ is $\sum_\ell \big(\sum_j w_j Y_{k,\ell}(\theta_j)\big)^2$, rewritten by the addition theorem. It
# is a sum of squares, so it is never negative, and $E_0 = S^2$.
#
# So the error is a sum over pairs of atoms. The idea is to compare it with another such sum, in which no pair
# counts negatively. Take an even polynomial $F(t)$, and expand it as $F = \sum_k F_k\,\mathcal N_{k,d} P_k$.
# Call it *admissible* if $F \ge 0$ on $[-1, 1]$, and $F_k \le \varphi_k^2$ for $k \ge 2$. Let $Q$ be its sum
# over the pairs. The second condition makes each $F_k E_k$ with $k \ge 2$ no larger than the matching term of
# the error, so
#
# $$
# \begin{aligned}
# Q &:= \sum_{i,j} w_i w_j F(\theta_i\cdot\theta_j) = \sum_k F_k E_k \\
# &\le F_0 S^2 + \epsilon - (1 - \varphi_0 S)^2.
# \end{aligned} \tag{J.6}
# $$
#
# :::{admonition} Theorem J.2
# For any admissible $F$, let $B = F(1)/N - F_0$. If $B > 0$, every network of $N$ atoms with
# positive weights has $\epsilon \ge B/(\varphi_0^2 + B)$ on the constant target.
# :::
#
# **Proof.** The weights are positive and $F \ge 0$, so no pair adds a negative term to $Q$. Keep only the
# terms with $i = j$, for which $\theta_i\cdot\theta_j = 1$. By Cauchy and Schwarz, $S^2 \le N\sum_j w_j^2$,
# so
#
# $$ Q \ge F(1)\sum_j w_j^2 \ge F(1)\,S^2/N. $$
#
# Eq. J.6 then gives $\epsilon \ge (1 - \varphi_0 S)^2 + B S^2$. The right side is least at
# $S = \varphi_0/(\varphi_0^2 + B)$, where it equals the bound. ∎
#
# Like the first proof, this one used only even degrees, so it still holds if a linear term is added to the
# network.
#
# The best $F$ is the one with the largest $B$. Both $B$ and the two conditions are linear in the coefficients
# $F_k$. So finding the best $F$ of a given degree is a *linear program*, a standard problem that SciPy
# solves. The program can ask for $F \ge 0$ only on a grid of points, and $F$ may dip below zero between them.
# So we look again on a much finer grid, and add to $F$ the constant that lifts its lowest value there to
# zero. That last step is numerical, and not a proof.


# %%
def positive_bound(atoms: int, d: int) -> float:
    k_max = 2 * int(2 * atoms ** (1 / (d - 1)) + 4)
    phi = lf.eigenvalues("relu", d, k_max)[::2]
    count = lf.multiplicity(np.arange(0, k_max + 1, 2), d)
    unit = phi[-1] ** 2  # the program is solved in units of the last eigenvalue

    def harmonics(points: int) -> np.ndarray:
        t = np.cos(np.linspace(0, np.pi / 2, points))
        return lf.legendre(t, d, k_max)[::2].T * count

    gains = count / atoms - (np.arange(len(count)) == 0)  # B = F(1)/N − F₀
    limits = [(None, None)] + [(None, square / unit) for square in phi[1:] ** 2]
    grid = harmonics(4 * k_max)
    f = optimize.linprog(-gains, -grid, np.zeros(len(grid)), bounds=limits).x
    f[0] -= min(0, (harmonics(40 * k_max) @ f).min())
    b = max(0, unit * gains @ f)
    return b / (phi[0] ** 2 + b)


# %% [markdown]
# ## Sparsity or placement?
#
# On the constant target, the feature regime has a larger error than the lazy one, whose kernel is the NTK.
# There are two possible reasons. One is *sparsity*: it has few atoms. The other is *placement*: random
# training points decide where those atoms go.
#
# To tell them apart, we let the solver fit $n$ points, and count its atoms. Then we look for the best network
# with as many, which we call *well placed*. The constant is the cone with $m = d$, so `best_network` serves
# again, and as before it keeps only the even part. Each run also records the NTK's error on the same points,
# and the bound of Theorem J.2 for that number of atoms.


# %%
def learn_constant(d: int, n: int, seed: int, steps: int) -> dict:
    x, y = lf.sample_sphere(n, d, [seed, d, n]), np.ones(n)
    x_test = lf.sample_sphere(20_000, d, seed)
    network = lf.fit_min_norm(x, y)
    atoms = lf.count_atoms(network, x)
    return {
        "atoms": atoms,
        "feature": lf.error_on_constant(network),
        "ntk": np.mean((lf.fit_lazy(x, y)(x_test) - 1) ** 2),
        "placed": best_network(atoms, d, d, seed, steps)[0],
        "positive": positive_bound(atoms, d),
    }


runs = chapter.sweep(partial(learn_constant, steps=steps), seeds, d=dims, n=sizes)

# %% tags=["hide-input"]
panels = []
for d, group in runs.groupby("d"):
    axes = plots.panel(
        "training points $n$", r"test error $\epsilon$", f"$d = {d}$", "xy"
    )
    for regime in ("feature", "ntk"):
        plots.band(axes, group, "n", regime, **plots.style(regime))
    plots.band(
        axes,
        group,
        "n",
        "placed",
        color=plots.COLOURS["other"],
        label="same atoms, well placed",
    )
    look = {"color": "k", "ls": "--", "lw": 1.1, "marker": ""}
    plots.band(axes, group, "n", "positive", label="Theorem J.2", **look)
    panels.append(axes)
panels[0].set_ylim(bottom=panels[0].get_ylim()[0] / 300)
panels[0].legend(loc="lower left")
chapter.figure(
    "bound",
    panels,
    alt="Test error on the constant against the number of training points, for the feature regime, the NTK and a well-placed network, with a lower bound.",
    caption="**Errors on the constant**, and the bound of Theorem J.2 for the number of atoms that the solver used. The green network has as many atoms, placed with full knowledge of the target.",
)

# %% tags=["nbval-ignore-output"]
chapter.claims(
    Claim.own(
        "bound-positive",
        "No well-placed network falls below Theorem J.2 (the least ratio of error "
        "to bound).",
    ).above(
        1,
        (runs.placed / runs.positive).min(),
        "One run below would refute it, if its weights were all positive.",
    )
)

# %% [markdown]
# The feature regime's error, over the NTK's, is a product of two factors:
#
# $$ \frac{\epsilon_{\rm feature}}{\epsilon_{\rm NTK}} = \frac{\epsilon_{\rm feature}}{\epsilon_{\rm placed}} \times \frac{\epsilon_{\rm placed}}{\epsilon_{\rm NTK}}. $$
#
# The first is the factor of *placement*, which in the figure is the gap from the green line to the blue. The
# second is the factor of *sparsity*, the gap from the orange line to the green. It is the loss that would
# remain with the best use of so few atoms, and it is below 1 if they would beat the NTK. We estimate each
# factor at the largest $n$, and the exponent with which it grows in $n$.

# %%
factors, growth = {}, {}
for d, group in runs.assign(
    placement=runs.feature / runs.placed, sparsity=runs.placed / runs.ntk
).groupby("d"):
    last = group[group.n == max(sizes)]
    factors[d, "placement"] = lf.ratio_estimate(last.feature, last.placed)
    factors[d, "sparsity"] = lf.ratio_estimate(last.placed, last.ntk)
    factors[d, "both"] = lf.ratio_estimate(last.placement, last.sparsity)
    for part in ("placement", "sparsity"):
        growth[d, part] = lf.fit_growth(group, part)

# %% tags=["hide-input", "nbval-ignore-output"]
chapter.table(
    {
        "$d$": d,
        "factor": part,
        f"at $n = {max(sizes)}$": page.with_interval(factors[d, part], 2),
        "its exponent in $n$": page.with_interval(exponent, 2),
    }
    for (d, part), exponent in growth.items()
)

# %% tags=["nbval-ignore-output"]
chapter.claims(
    Claim.own(
        "placement-d<d>",
        f"In $d = <d>$, at $n = {max(sizes)}$, placement is the larger factor "
        "(their ratio).",
    )
    .each(d=dims)
    .above(1, lambda d: factors[d, "both"], "Paired by draw."),
    Claim.own(
        "placement-sparsity-d<d>",
        "In $d = <d>$ the factor of sparsity grows with $n$ (its exponent).",
    )
    .each(d=[d for d in dims if d > 2])
    .above(0, lambda d: growth[d, "sparsity"], "Paired by draw."),
)

# %% [markdown] tags=["edition"]
# At these sizes **most of the loss is placement**. The network of least norm spends its atoms on fitting
# random points. The same number of atoms, spread evenly, would have a far smaller error, as the table shows.
# On the ring they would even beat the NTK.
#
# Beyond the ring the factor of sparsity grows with $n$. The two exponents of Eq. 3.4 say that it must, since
# the NTK's is the larger. No placement of atoms with positive weights can remove this factor, because the
# green line already lies almost on the bound of Theorem J.2.
#
# By {doc}`Theorem L.1 <l_upper_bound>`, the feature regime's error falls at the same rate as the well-placed
# network's, up to a logarithm. So in the end the factor of placement grows more slowly than any power of $n$.
# Our sizes do not show it levelling off. In three dimensions the factor is still growing, and in five it may
# be.

# %% [markdown]
# ## Problem
#
# On the ring, evenly spaced atoms are the natural best placement. How close does Theorem J.2 come to their
# error?

# %% tags=["hide-cell"]
count = 32
even = np.insert(
    lf.ring(np.pi * np.arange(count) / count), 0, np.pi / count, axis=1
)
error, bound = cone_error(even.ravel(), 2, 2)[0], positive_bound(count, 2)
chapter.say(
    f"With {count} evenly spaced atoms the error is {page.number(error, 2)}, and the bound is "
    f"{page.number(bound, 2)}. So no {count} positive atoms can beat even spacing by more than a "
    f"factor of {page.number(error / bound, 3)}."
)

# %% tags=["remove-cell"]
chapter.verdicts()
