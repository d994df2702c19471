# %% [markdown]
# # L. An upper bound
#
# Can it be *proved* that learning features hurts? Take $n$ random points on the sphere in $d$ dimensions,
# with exact labels. Fit them with one hidden layer of ReLU neurons without biases. The feature regime is the
# network of least norm, or total weight, which is {doc}`where weight decay leads <00_primer>`. Some such
# network is always *sparse*, with at most $n$ distinct neurons. This appendix is the book's own.
#
# **On a constant target, for every $d \ge 3$ and large $n$, that sparse network almost always has a larger
# error than its kernel machine, the NTK.** The proof has three parts.
#
# 1. **The network's error falls no faster than $n^{-(d+2)/(d-1)}$.** A constant needs neurons everywhere, and
#    $n$ of them leave kinks. {doc}`Appendix J <j_lower_bound>` proves that.
# 2. **The NTK's error falls faster.** It spreads its weight over infinitely many neurons. That is Theorem
#    L.2.
# 3. **The network does reach its rate, up to a power of $\log n$.** That is Theorem L.1, and the main work
#    here. It holds for any target that is a spread-out mixture of neurons with positive weights. So it proves
#    Eq. 3.4b for those, which {cite:t}`petrini2022` derive by a heuristic argument.
#
# The same method gives the rate of {doc}`the book's law <09_who_wins>`, again up to a logarithm, for positive
# neurons on a smaller sphere, if that has a dimension of three or more.

# %% tags=["parameters"]
profile = "laptop"  # smoke, laptop, edition or paper: sets what you leave as is
sizes = [32, 64, 128, 256]  # training-set sizes n, in three dimensions
scales = [0.05, 0.1, 0.2]  # the proof's scale δ, an angle in radians
seeds = 4  # independent draws of the points
first_seed = 0  # the first of the seeds

# %% tags=["hide-input"]
from lazyfeat.publishing import page
from lazyfeat.publishing.page import Claim, Integer, Real, plots

chapter = page.Chapter(
    "l_upper_bound",
    globals(),
    sizes=Integer(
        8,
        1024,
        many=True,
        smoke=[12, 24],
        edition=[32, 64, 128, 256, 512],
        paper=[32, 64, 128, 256, 512, 1024],
    ),
    scales=Real(0.03, 0.5, many=True, smoke=[0.2, 0.4]),
    seeds=page.Seeds(edition=8, paper=20),
)

# %% [markdown]
# ## The idea
#
# Why should the network of least norm do as well as any network of $n$ neurons can? The proof rests on three
# ideas.
#
# 1. **Least norm leaves almost no negative weight.** The network may not use more weight than the target
#    does. A negative neuron uses some up, and also lowers the mean output. So a network with much negative
#    weight would be too low on average, which is a large error.
# 2. **Positive weight cannot bunch unseen.** Weights of both signs could pile up in one place and cancel.
#    Positive weights cannot. A bunch of them makes a sharp kink, and a broad wave of error around it. So if
#    the error is small, the weight is spread evenly.
# 3. **A function that is spread so evenly cannot hide between the data.** The error is then a smooth function
#    plus many tiny kinks. A smooth function that vanishes at $n$ random points is small everywhere, and the
#    kinks add little.
#
# The argument may look circular, since the first two ideas bound the bunching by the error, and the third
# bounds the error by the bunching. But going once round the circle multiplies the error by less than one, and
# that is only possible if the error is small.
#
# The figure shows the idea on the ring, for the constant target.

# %%
import itertools
from functools import partial

import numpy as np
import pandas as pd
from scipy import optimize, spatial, special

import lazyfeat as lf

rng = np.random.default_rng(first_seed)
data = rng.uniform(-np.pi, np.pi, 32)
spread = lf.fit_min_norm(lf.ring(data), np.ones(32))

# Opposite neurons have the same kinks, so we bunch them in pairs: four pairs in all.
places = np.arctan2(*spread.directions.T[::-1]) % np.pi
quarter = (places // (np.pi / 4)).astype(int)
totals = np.bincount(quarter, spread.weights, minlength=4)
middles = lf.ring((np.arange(4) + 0.5) * np.pi / 4)
bunched = lf.Network(np.vstack([middles, -middles]), np.tile(totals / 2, 2))

# %% tags=["hide-input"]
neurons = plots.panel("a neuron's direction (radians)", "its weight", "The neurons")
misses = plots.panel("input (radians)", "output minus target", "The error")
angles = np.linspace(-np.pi, np.pi, 600)
for network, label, colour in (
    (bunched, "bunched", plots.COLOURS["faint"]),
    (spread, "least norm", plots.COLOURS["feature"]),
):
    places = np.arctan2(*network.directions.T[::-1]) % np.pi
    weights = pd.Series(network.weights).groupby(places.round(6)).sum()
    neurons.plot(weights, "o", color=colour, label=label)
    neurons.vlines(weights.index, 0, weights, color=colour, lw=1, gid="decoration")
    errors = network(lf.ring(angles)) - 1
    misses.plot(angles, errors, color=colour, label=label, gid="data")
misses.plot(data, 0 * data, "k.", label="training points")
for axes in (neurons, misses):
    low, high = axes.get_ylim()
    axes.set_ylim(low, high + 0.35 * (high - low))
    axes.legend(loc="upper left", ncols=2)
chapter.figure(
    "idea",
    [neurons, misses],
    alt="The neurons of a network that fits a constant on the ring, and its small error; the same weight gathered in bunches, and its large error.",
    caption="**Weight that bunches is seen by the data.** The inputs lie on a circle, and the target is the constant 1. The network of least total weight that fits the training points (blue) has many small positive weights, and a small error. Opposite directions are drawn at one place. Gather the same weight into a few bunches (grey), and the error has broad waves, which cannot pass through all the training points.",
    main=[1, 2],
)

# %% [markdown]
# ## The theorems
#
# The setting is that of Appendix J. There is one hidden layer of ReLU neurons $\sigma(\theta\cdot x)$, with
# no biases. The $n \ge 2$ training points are independent and uniform on the unit sphere in $d \ge 2$
# dimensions, and their labels are exact. The sphere itself has the dimension $D = d - 1$, and $\tau$ is its
# uniform distribution. We write $\lVert u\rVert^2$ for the mean square of a function under $\tau$.
#
# The target and the network are mixtures of neurons, with the measures $\gamma$ and $\mu$:
#
# $$
# \begin{aligned}
# f^*(x) &= \int \sigma(\theta\cdot x)\, d\gamma(\theta), \\
# f(x) &= \int \sigma(\theta\cdot x)\, d\mu(\theta).
# \end{aligned}
# $$
#
# We assume that $\gamma$ is *positive*, and call its total weight $M$. A network here may have any finite
# signed measure, so the target is one. Its *norm* is the sum of its weights' sizes, and $\lvert\mu\rvert$ is
# the measure with every weight replaced by its size. Call a network *frugal* if it fits the $n$ labels
# exactly and has a norm of at most $M$. The target itself is frugal, so **every network of least norm is
# frugal**. That is all that we use about least norm.
#
# Write $g = f - f^*$, so that the test error is $\epsilon = \lVert g\rVert^2$. The letter $C$ stands for a
# constant that depends on $d$ alone, and may change from line to line. A numbered one, such as $C_1$, keeps
# its value within this appendix. All our rates are powers of
#
# $$ \eta = \frac{\log^3 n}{n}. $$
#
# :::{admonition} Theorem L.1
# Let $\gamma$ have a density $\rho \ge 0$ with respect to $\tau$, and let $\lVert\rho\rVert$ be finite. With
# probability at least $1 - n^{-10}$, every frugal network has
#
# $$
# \epsilon \le C\,\lVert\rho\rVert^2\,\eta^{(d+2)/(d-1)}. \tag{L.1}
# $$
# :::
#
# :::{admonition} Theorem L.2
# On the target $f^* = 1$, with probability at least $1 - n^{-10}$, the interpolant of the NTK has
#
# $$
# \epsilon \le C\,\eta^{2d/(d-1)}. \tag{L.2}
# $$
#
# For the random feature kernel, the exponent is $2(d+2)/(d-1)$.
# :::
#
# The constant 1 has the density $\rho = 1/\varphi_0$, where $\varphi_0 > 0$ is the mean output of one neuron.
# So both theorems apply to it, and so does Theorem J.1.
#
# :::{admonition} Corollary
# On the constant target, take any network of least norm that has at most $n$ atoms. With probability at least
# $1 - 2n^{-10}$, and for large $n$, its error is $n^{-(d+2)/(d-1)}$ up to a constant and a power of $\log n$.
# If $d \ge 3$, the NTK's error divided by the network's then tends to zero.
# :::
#
# The last sentence holds because $2d > d + 2$ when $d \ge 3$. On the ring the two exponents are equal.
#
# :::{admonition} Theorem L.3
# Let $\gamma$ live on the unit sphere of a subspace, and let that sphere have the dimension $s$, with
# $1 \le s \le d - 2$. Let $\gamma$ have a density $\rho \ge 0$ there, whose root mean square
# $\lVert\rho\rVert$ over that sphere is finite. With probability at least $1 - n^{-10}$, every frugal network has
#
# $$
# \epsilon \le C\,\lVert\rho\rVert^2\,\eta^{\min(2,\,(s+3)/s)}. \tag{L.3}
# $$
# :::
#
# For $s \ge 3$ the exponent is $(s+3)/s$, which is the law of chapter 9. For $s = 1$ and $s = 2$ it is 2,
# where the law says 4 and $5/2$. In no case does it depend on $d$.

# %% [markdown]
# ## The proof of Theorem L.1
#
# Fix an angle $\delta \le 1/2$, which we shall choose at the end. Pick as many *centres* $\theta_Q$ on the
# sphere as will fit, if any two must be at least $\delta$ apart. Give each direction to its nearest centre.
# That cuts the sphere into *cells* $Q$. Each cell lies within the angle $\delta$ of its centre, and holds the
# cap of radius $\delta/2$ about it. So there are about $\delta^{-D}$ cells, and a cap of radius $2\delta$
# meets at most $C$ of them.
#
# For a measure $a$, let $\lvert a\rvert(Q)$ be its total weight in the cell $Q$, ignoring signs. Define its
# *bunching* $B(a)$ by
#
# $$ B(a)^2 = \sum_Q \lvert a\rvert(Q)^2. $$
#
# A unit of weight has $B = 1$ if it lies in one cell, and $B = 1/\sqrt N$ if it is shared equally among $N$.
# Like any length of a vector, $B$ obeys the triangle inequality. The target's weight is spread out. By Cauchy
# and Schwarz, $\gamma(Q)^2 \le \tau(Q)\int_Q \rho^2\, d\tau$, and so
#
# $$
# B(\gamma)^2 \le C\,\delta^D\,\lVert\rho\rVert^2. \tag{L.4}
# $$
#
# ### Step 1. Little weight is negative
#
# Split the network's measure as $\mu = \mu_+ - \mu_-$, where the two parts are positive, with the total
# weights $m_+$ and $m_-$. Every neuron has the mean output $\varphi_0$, so the mean of $g$ is
# $\varphi_0(m_+ - m_- - M)$. A frugal network has $m_+ \le M - m_-$, so that mean is at most
# $-2\varphi_0 m_-$. No function's mean is larger in size than its root mean square. Hence
#
# $$
# 2\varphi_0\, m_- \le \lVert g\rVert. \tag{L.5}
# $$
#
# ### Step 2. Positive weight cannot bunch
#
# We probe the network with a test function, as in Appendix J. Eq. J.3 says that, for any even function $\psi$
# of finite roughness $R(\psi)$,
#
# $$ \Big\lvert\int \psi\, d(\mu - \gamma)\Big\rvert \le \sqrt{R(\psi)}\;\lVert g\rVert. $$
#
# There we put bumps where the network had no weight. Now we put them where it has. Take that appendix's bump
# with the radius $2\delta$, about each centre $\theta_Q$. It equals 1 on the whole cell. Let $\psi_Q$ be the sum
# of this bump and its reflection, and give it the height of the cell's positive weight:
#
# $$ \psi = \sum_Q \mu_+(Q)\, \psi_Q. $$
#
# We need three facts about $\psi$.
#
# - It sees the bunching: $\int \psi\, d\mu_+ \ge B(\mu_+)^2$. That is because $\psi \ge \mu_+(Q)$ on the cell
#   $Q$. This is where the weights must be positive, so that nothing cancels.
# - For any positive measure $a$, we have $\int \psi\, da \le C\,B(\mu_+)\,B(a)$. Each $\psi_Q$ meets at most $C$
#   cells, and each cell meets at most $C$ of the $\psi_Q$. So $\sum_Q (\int \psi_Q\, da)^2 \le C\,B(a)^2$, and
#   Cauchy and Schwarz do the rest.
# - Its roughness is at most $C\,\delta^{-3} B(\mu_+)^2$. Step 4 of Appendix J bounds $R$ by the mean square
#   of $\psi$ and of a derivative, and finds $C\,\delta^{-3}$ for each bump of height 1. At most $C$ bumps
#   overlap at any point, so the square of their sum is at most $C$ times the sum of their squares.
#
# Now write $\mu_+ = (\mu - \gamma) + \gamma + \mu_-$, integrate $\psi$ against both sides, and divide by
# $B(\mu_+)$:
#
# $$ B(\mu_+) \le C\big(\delta^{-3/2}\lVert g\rVert + B(\gamma) + B(\mu_-)\big). $$
#
# The last term is at most $m_-$, so by Eq. L.5 the first term absorbs it. By the triangle inequality,
#
# $$
# B(\mu) \le C\big(\delta^{-3/2}\lVert g\rVert + B(\gamma)\big). \tag{L.6}
# $$
#
# ### Step 3. The error is a blur plus tiny kinks
#
# For a function $u$, let $Vu(x)$ be its mean over the cap of radius $\delta$ about $x$, divided by the mean
# of $x\cdot y$ over the points $y$ of that cap. We call $Vu$ the *blur* of $u$. The divisor lies between
# $1/2$ and 1, and is chosen so that the blur leaves every linear function as it is.
#
# What does the blur leave out of one neuron? By symmetry, that *remainder* depends only on
# $t = \theta\cdot x$, and we call it $e(t)$. If $\lvert t\rvert \ge \delta$, the cap lies wholly on one side
# of the neuron's kink. The neuron is linear there, so $e(t) = 0$. Turning $\theta$ by a small angle changes
# the neuron by at most that angle, and its blur by at most twice as much. So $e$ is a tent about the kink:
#
# $$
# \begin{aligned}
# &e(t) = 0 \ \text{ if } \lvert t\rvert \ge \delta, \\
# &\lvert e'\rvert \le C, \quad \lvert e\rvert \le C\,\delta.
# \end{aligned} \tag{L.7}
# $$
#
# The error is a mixture of neurons, with the measure $\mu - \gamma$. So it is its own blur plus a mixture of
# tents:
#
# $$ g(x) = Vg(x) + \int e(\theta\cdot x)\, d(\mu - \gamma)(\theta). $$
#
# Let $\mathcal H$ be the class of all functions of this form and of unit size:
#
# $$
# \begin{aligned}
# &u(x) = Vp(x) + \int e(\theta\cdot x)\, da(\theta), \\
# &\lVert p\rVert \le 1, \quad B(a) \le \delta^{-3/2}.
# \end{aligned}
# $$
#
# This class is fixed before the training points are drawn, which matters in the next step.
#
# ### Step 4. Such functions cannot hide between the data
#
# A class of functions is harmless if its members are bounded, and cannot follow random signs. Say that it has
# *capacity* $b$ if $\lvert u\rvert \le \sqrt b$ for each member $u$, and if for any points $x_1, \dots, x_n$
# whatever, and independent fair signs $\xi_i = \pm1$,
#
# $$
# \mathbb E_\xi \sup_u \Big\lvert\sum_i \xi_i\, u(x_i)\Big\rvert \le \sqrt{b\,n}. \tag{L.8}
# $$
#
# The left side, divided by $n$, is known as the *Rademacher complexity*. As an example, take the functions
# $u(x) = \langle p, v_x\rangle$, where $p$ is any vector of length at most 1, and each $v_x$ is a fixed
# vector of length at most $\sqrt b$. The supremum is then the length of $\sum_i \xi_i v_{x_i}$, whose mean
# square is at most $b\,n$. We call such a class a *ball*. By Eq. A.5, the polynomials up to a given degree
# with $\lVert u\rVert \le 1$ form one, and $b$ is then the number of harmonics. So think of $b$ as a number
# of parameters.
#
# The square root of a capacity behaves like a length. Multiplying a class by a number multiplies that root by
# the number's size. If we add a member of one class to a member of another, the roots add. And mixtures of
# members, with signed weights of total size at most 1, have the capacity of the class itself.
#
# :::{admonition} The zeros lemma
# Let a class have the capacity $b$. With probability at least $1 - n^{-10}$, every member that vanishes at all
# $n$ training points has
#
# $$
# \lVert u\rVert^2 \le C\,b\,\eta. \tag{L.9}
# $$
# :::
#
# This is Theorem 1 of {cite:t}`srebro2010`, in the case of zero training loss. That theorem needs a loss that
# is non-negative, bounded, and has a bounded second derivative. Ours is $u^2$, which is at most $b$. It
# bounds the mean loss by a constant times $\mathcal R^2\log^3 n + b\log(1/q)/n$, except with the probability
# $q$. Here $\mathcal R$ is the Rademacher complexity at the worst $n$ points, so $\mathcal R^2 \le b/n$. We
# take $q = n^{-10}$.
#
# It remains to show that **$\mathcal H$ has the capacity $C\,\delta^{-D}$**, which is about the number of
# cells.
#
# *The blurs form a ball.* The value $Vp(x)$ is the mean product of $p$ with a function $v_x$, which is
# constant on the cap about $x$ and zero elsewhere. That cap has a share of about $\delta^D$ of the sphere, so
# $\lVert v_x\rVert^2 \le C\,\delta^{-D}$.
#
# *The tents are bounded.* A tent at $\theta$ reaches $x$ only if $\theta$ lies within about $\delta$ of the
# equator whose pole is $x$. Say that a cell *sees* $x$ if $\lvert\theta_Q\cdot x\rvert < 2\delta$. The other
# cells add nothing at $x$. The cells that see $x$ lie in a band that holds a share of at most $C\,\delta$ of
# the sphere, so they number at most $C\,\delta^{1-D}$. By Cauchy and Schwarz over those cells,
#
# $$
# \begin{aligned}
# \Big\lvert\int e\, da\Big\rvert &\le C\,\delta\; B(a)\; \delta^{(1-D)/2} \\
# &\le C\,\delta^{-D/2}.
# \end{aligned}
# $$
#
# *The tents cannot follow signs.* Put $Z(\theta) = \sum_i \xi_i\, e(\theta\cdot x_i)$, and let $Z_Q$ be its
# largest size in the cell $Q$. The sum in Eq. L.8 is $\int Z\, da$. By Cauchy and Schwarz again,
#
# $$
# \Big\lvert\int Z\, da\Big\rvert \le \delta^{-3/2}\Big(\sum_Q Z_Q^2\Big)^{1/2}. \tag{L.10}
# $$
#
# Suppose that the cell $Q$ sees $n_Q$ of the points. At its centre, $Z$ is a sum of $n_Q$ terms of size
# $C\,\delta$ with random signs, so its mean square is at most $C\,\delta^2 n_Q$. Away from the centre, the
# $i$th term changes by a function $\phi_i$ of $z_i = (\theta - \theta_Q)\cdot x_i$, which is zero at zero and
# has a slope of at most $C$. For such functions, the *contraction principle* {cite:p}`ledoux1991` says that
# the supremum of $\lvert\sum_i \xi_i\,\phi_i(z_i)\rvert$ has at most $2C$ times the mean, and the root mean
# square, of the supremum of $\lvert\sum_i \xi_i z_i\rvert$. That leaves
# $(\theta - \theta_Q)\cdot\sum_i \xi_i x_i$, summed over the same $n_Q$ points. The first vector has a length
# of at most $\delta$, and the second has the mean square length $n_Q$. So
# $\mathbb E\, Z_Q^2 \le C\,\delta^2 n_Q$.
#
# Each point is seen by at most $C\,\delta^{1-D}$ cells, so $\sum_Q n_Q \le C\,n\,\delta^{1-D}$. The right
# side of Eq. L.10 thus has a mean square of at most $C\,n\,\delta^{-D}$, as we wanted.
#
# ### Step 5. Closing the circle
#
# Let $T = \lVert g\rVert + \delta^{3/2} B(\mu - \gamma)$. If $T = 0$ there is nothing to prove. Otherwise
# $g/T$ belongs to $\mathcal H$, by Step 3, and it vanishes at the training points. The zeros lemma gives
# $\epsilon \le C\,\delta^{-D}\eta\,T^2$. Now bound $T$ by Eq. L.6, and then by Eq. L.4:
#
# $$
# \epsilon \le C_1\,\delta^{-D}\eta\,\big(\epsilon + \delta^{D+3}\lVert\rho\rVert^2\big). \tag{L.11}
# $$
#
# The error stands on both sides. Choose $\delta$ so that $C_1\,\delta^{-D}\eta = 1/2$, which makes the cells
# a little wider than the gaps between the data. This choice depends only on $n$ and $d$. Subtract
# $\epsilon/2$ from both sides, and you get $\epsilon \le \delta^{D+3}\lVert\rho\rVert^2$. Since
# $\delta^D = 2C_1\eta$, that is Eq. L.1.
#
# If this $\delta$ exceeds $1/2$, then $\eta$ is above a constant. Eq. L.1 then holds with a larger $C$,
# because $\lvert g\rvert \le 2M \le 2\lVert\rho\rVert$ always. ∎
#
# ## The proof of Theorem L.2
#
# Let the kernel have the eigenvalue $\kappa_k$ on the harmonics of degree $k$. We use only that
# $\kappa_0 > 0$, and that $\kappa_k \le C\,(1 + k)^{-\alpha}$ for some $\alpha > D$. By Eq. 3.3, the NTK has
# $\alpha = d$, and the random feature kernel has $\alpha = d + 2$. The interpolant has only the degrees with
# $\kappa_k > 0$, so we keep those alone.
#
# The kernel has an inner product of its own, in which each harmonic counts with the weight $1/\kappa_k$.
# Write $\lVert u\rVert_K$ for the length that this gives. In that inner product, $u$ times the kernel at $x$
# is $u(x)$. The error $g = f - 1$ vanishes on the data, so it is orthogonal to the kernels there, and hence
# to their sum $f$. So $\lVert g\rVert_K^2$ is the inner product of $g$ with $-1$. The constant has only the
# degree 0, so this is the mean of $-g$, divided by $\kappa_0$:
#
# $$ \lVert g\rVert_K^2 \le \lVert g\rVert/\kappa_0. $$
#
# For $\delta \le 1$, the functions with $\lVert u\rVert^2 + \delta^\alpha\lVert u\rVert_K^2 \le 1$ form a
# ball. Its vector $v_x$ has the coordinates $Y_{k,\ell}(x)\sqrt{\kappa_k/(\kappa_k + \delta^\alpha)}$. By the
# addition theorem, Eq. A.5, its capacity is
#
# $$ \sum_k \frac{\mathcal N_{k,d}\,\kappa_k}{\kappa_k + \delta^\alpha} \le C\,\delta^{-D}. $$
#
# To see this bound, recall that the number $\mathcal N_{k,d}$ of harmonics is at most $C\,(1 + k)^{D-1}$. Up
# to $k = 1/\delta$, each harmonic adds at most 1. Beyond, it adds at most $C\,(k\delta)^{-\alpha}$, and that
# sum converges because $\alpha > D$.
#
# The zeros lemma now gives $\epsilon \le C_2\,\delta^{-D}\eta\,(\epsilon + \delta^\alpha\lVert g\rVert_K^2)$.
# Choose $\delta$ so that the factor in front is $1/2$, as before. Then
# $\epsilon \le \delta^\alpha\lVert g\rVert/\kappa_0$, so $\epsilon \le \delta^{2\alpha}/\kappa_0^2$, which is
# $C\,\eta^{2\alpha/D}$. If that $\delta$ exceeds 1, use
# $\epsilon \le C\lVert g\rVert_K^2 \le C\lVert g\rVert$. ∎
#
# ## The proof of Theorem L.3
#
# The target's neurons now lie on a smaller sphere $\bar S$, which has only about $\delta^{-s}$ cells. If the
# network's neurons lay there too, the first proof would give the law at once. So we show that they stay
# close, and that moving them onto $\bar S$ costs little.
#
# **The weight stays near $\bar S$.** Split each direction as $\theta = \theta_\parallel + \theta_\perp$,
# where $\theta_\parallel$ lies in the subspace and $\theta_\perp$ is orthogonal to it. The test function
# $\psi = \lvert\theta_\parallel\rvert^2$ is an even polynomial, so its roughness is a constant. It is 1 on
# $\bar S$, so $\int \psi\, d\gamma = M$. By Eq. J.3, $\int \psi\, d\lvert\mu\rvert \ge M - C\lVert g\rVert$.
# But $\psi = 1 - \lvert\theta_\perp\rvert^2$, and the norm is at most $M$. So
# $\int \lvert\theta_\perp\rvert^2\, d\lvert\mu\rvert \le C\lVert g\rVert$. By Cauchy and Schwarz, the *stray
# weight* $W = \int \lvert\theta_\perp\rvert\, d\lvert\mu\rvert$ has
#
# $$
# W^2 \le C\,M\,\lVert g\rVert. \tag{L.12}
# $$
#
# **Moving it costs only ledges.** Call a function a *ledge* if it is zero outside some half-space, and inside
# it is a constant of size at most 1, or $v\cdot x$ with $\lvert v\rvert \le 1$. The half-space need not pass
# through the origin. By a theorem of Vapnik and Chervonenkis, as sharpened by Dudley, the indicators of
# half-spaces have the capacity $C$ {cite:p}`vershynin2018`. By the contraction principle, multiplying a class
# by one fixed function of size at most 1 raises its capacity by at most a constant factor. Take the $d$
# coordinates of $v$ in turn, and you find that the ledges have the capacity $C$.
#
# Replace each neuron $\sigma(\theta\cdot x)$ by $\sigma(\theta_\parallel\cdot x)$. The part that this drops
# is
#
# $$ \int_0^1 (\theta_\perp\cdot x)\;\mathbf 1\{(\theta_\parallel + z\,\theta_\perp)\cdot x > 0\}\, dz. $$
#
# So the whole network loses a mixture $m(x)$ of ledges, of total weight $W$. Write the part of $x$ in the
# subspace as $r\,y$, where $r \le 1$ is its length and $y$ lies on $\bar S$. (If $r = 0$, take any $y$.) Then
#
# $$ g(x) = r\,\bar g(y) + m(x), $$
#
# where $\bar g$ is a mixture of neurons on $\bar S$, with the measure $\bar\mu - \gamma$. For each weight $w$
# at $\theta$, the measure $\bar\mu$ has the weight $w\lvert\theta_\parallel\rvert$ in the direction of
# $\theta_\parallel$. A neuron with $\theta_\parallel = 0$ has gone wholly into $m$.
#
# **Split $\bar g$ as in Step 3,** with the blur, tents and cells of $\bar S$, and the same $\delta$ on both
# spheres. Let $Au(y)$ be the mean of $u(x)$ over all $x$ with the given $y$, divided by the mean of $r$.
# Since $r$ is independent of $y$, we have $\bar g = Ag - Am$. So
#
# $$
# \begin{aligned}
# g = {} &r\,VAg + r\int e\, d(\bar\mu - \gamma) \\
# &+ m - r\,VAm.
# \end{aligned}
# $$
#
# The factor $r$ is a fixed function of size at most 1, so it does no harm. Call a neuron *near* if
# $\lvert\theta_\perp\rvert \le \delta$, and *far* otherwise. We sort the terms into two groups.
#
# 1. The first group is the blur $VAg$, and the tents of the target and of the near neurons. Here
#    $\lVert Ag\rVert \le C\lVert g\rVert$. The near neurons that move to one cell of $\bar S$ come from at
#    most $C$ cells of the whole sphere, and the reverse holds too. So their bunching on $\bar S$ is at most
#    $C\,B(\mu)$. Eq. L.6 bounds that, since its proof used only that $\gamma$ is positive. On either sphere,
#    $B(\gamma)^2 \le C\,\delta^s\lVert\rho\rVert^2$. So by Step 4 on $\bar S$, this group is
#    $\bar T = \lVert g\rVert + \delta^{(s+3)/2}\lVert\rho\rVert$ times a member of a fixed class of capacity
#    $C\,\delta^{-s}$.
# 2. The second group is $m$, its blur $VAm$, and the tents of the far neurons. Each value of $VAm$ is, up to
#    a constant, the mean of $m$ at a random point. Eq. L.8 holds for any points, so it also holds on average
#    over random ones. The far neurons have a total weight of at most $W/\delta$. A tent is
#    $e(t) = \int e'(z)\,\mathbf 1\{t > z\}\, dz$, so by Eq. L.7 it is a mixture of ledges in $y$, of total
#    weight $C\,\delta$. So this group is $W$ times a member of a fixed class of capacity $C$.
#
# Multiplied by $\delta^{s/2}$, the first class also has the capacity $C$. So $g/(\delta^{-s/2}\,\bar T + W)$
# is a weighted mean of two members of classes of capacity $C$. The zeros lemma and Eq. L.12 give
#
# $$
# \begin{aligned}
# \epsilon \le{} &C_3\,\delta^{-s}\eta\,\big(\epsilon + \delta^{s+3}\lVert\rho\rVert^2\big) \\
# &+ C\,\eta\,M\sqrt\epsilon.
# \end{aligned}
# $$
#
# The last term is at most $\epsilon/4 + C\,\eta^2M^2$, and $M \le \lVert\rho\rVert$. Choose $\delta$ so that
# $C_3\,\delta^{-s}\eta = 1/2$, and finish as in Step 5. ∎

# %% [markdown]
# ## Checking it by computer
#
# The theorems have unknown constants, so no run can refute them. But the steps predict powers of $\delta$ and
# of $n$, and a slip in the proof would most likely show as a wrong power.
#
# ### The tents
#
# The function `tent` computes the remainder $e$ by quadrature. A point of the cap lies at an angle $\alpha$
# from $x$, and its direction from $x$ has the cosine $c$ with that of $\theta$. The function `follow_signs`
# builds the cells, and returns the right side of Eq. L.10 over $\sqrt n$. Step 4 says that this grows no
# faster than $\delta^{-D/2}$, for any points whatever. So we try random points, and also points that crowd
# into one tiny cap.


# %%
def tent(t: np.ndarray, delta: float, d: int) -> np.ndarray:
    """The remainder e(t) that the blur leaves of one neuron."""
    alpha, area = special.roots_sh_legendre(60)
    alpha = delta * alpha
    area = area * np.sin(alpha) ** (d - 2)
    c, share = np.array([-1, 1]), np.ones(2)  # the ring has only two directions
    if d > 2:
        c, share = special.roots_jacobi(60, (d - 4) / 2, (d - 4) / 2)
    along = np.outer(t, np.cos(alpha))
    across = np.outer(np.sqrt(1 - t**2), np.sin(alpha))
    neuron = np.maximum(along[..., None] + across[..., None] * c, 0)
    blur = neuron @ share @ area / (share.sum() * area @ np.cos(alpha))
    return np.maximum(t, 0) - blur


def cells(directions: np.ndarray, delta: float) -> np.ndarray:
    """The number of each direction's cell. The centres are picked among them."""
    tree, chord = spatial.KDTree(directions), 2 * np.sin(delta / 2)
    free, centres = np.ones(len(directions), bool), []
    for index, direction in enumerate(directions):
        if free[index]:
            centres.append(direction)
            free[tree.query_ball_point(direction, chord)] = False
    return spatial.KDTree(centres).query(directions)[1]


def follow_signs(delta: float, seed: int, d: int, crowded: bool) -> dict:
    rng, n = np.random.default_rng([seed, d]), 100
    x = lf.sample_sphere(n, d, rng)
    if crowded:
        x = np.eye(d)[0] + delta * x
        x /= np.linalg.norm(x, axis=1, keepdims=True)
    signs = rng.choice([-1, 1], (n, 50))
    theta = lf.sample_sphere(int(150 / delta ** (d - 1)), d, rng)
    t = np.linspace(-delta, delta, 201)
    z = np.interp(theta @ x.T, t, tent(t, delta, d), left=0, right=0) @ signs
    largest = pd.DataFrame(z**2).groupby(cells(theta, delta)).max()
    return {"following": delta**-1.5 * np.sqrt(largest.sum().mean() / n)}


POINTS = {"random": False, "crowded": True}
following = {}
for d, points in itertools.product([2, 3], POINTS):
    run = partial(follow_signs, d=d, crowded=POINTS[points])
    following[d, points] = chapter.sweep(run, seeds, delta=scales)


# %%
def tent_sizes(delta: float, d: int) -> dict:
    t = np.linspace(-1, 1, 401) * delta
    e = tent(t, delta, d)
    outside = tent(np.linspace(delta, 1, 50), delta, d)
    return {
        "height": np.abs(e).max() / delta,
        "slope": np.abs(np.diff(e) / np.diff(t)).max(),
        "outside": np.abs(outside).max(),
    }


tents = pd.DataFrame(
    {"d": d, **tent_sizes(delta, d)} for d in (2, 3, 5, 8) for delta in scales
)
assert tents.outside.max() < 1e-12  # the blur keeps linear functions
by_d = tents.groupby("d")[["height", "slope"]]
chapter.claims(
    Claim.own(
        "upper-tent",
        r"In $d$ = 2, 3, 5 and 8, a tent's height over $\delta$ and its slope do "
        r"not depend on $\delta$ (the largest ratio between two scales).",
    ).at_most(
        1.1,
        (by_d.max() / by_d.min()).max(axis=None),
        "A wrong power would give a ratio of the scales themselves.",
    ),
    Claim.own(
        "upper-signs-<points>-d<d>",
        "In $d = <d>$, on <points> points, the tents follow signs as "
        r"$\delta^{-D/2}$ (the exponent).",
    )
    .each(d=[2, 3], points=list(POINTS))
    .has_exponent(
        lambda d: (d - 1) / 2,
        lambda d, points: lf.fit_exponent(
            following[d, points], "following", "delta"
        ),
    ),
)

# %% [markdown]
# ### The negative weight
#
# Eq. L.5 has no unknown constant, so one network could refute it. But on a positive target the solver seldom
# uses any negative weight, which makes that a weak test. So we also build the worst case: among the frugal
# networks on many random directions, a linear program finds the one with the most negative weight.
#
# Our targets in $d = 3$ have the density $\rho = \theta_1^2 - c$. With $c = 0$ it is positive. With $c = 1/4$
# it has both signs, and breaks the hypothesis. For each fit we record $2\varphi_0 m_-/\lVert g\rVert$, which
# Eq. L.5 says is at most 1.


# %%
def most_negative(
    x: np.ndarray, y: np.ndarray, norm: float, seed: int
) -> lf.Network:
    """The frugal network with the most negative weight, on many fixed directions."""
    best = lf.fit_min_norm(x, y)  # its directions make sure that there is one
    theta = np.vstack([best.directions, lf.sample_sphere(4 * len(x), 3, seed)])
    neurons, ones = np.maximum(x @ theta.T, 0), np.ones(len(theta))
    parts = optimize.linprog(
        np.r_[0 * ones, -ones],  # the unknowns are μ₊, and then μ₋
        A_ub=[np.r_[ones, ones]],
        b_ub=[norm],
        A_eq=np.hstack([neurons, -neurons]),
        b_eq=y,
    ).x
    return lf.Network(theta, parts[: len(theta)] - parts[len(theta) :])


def negative_weight(n: int, seed: int) -> dict:
    x, x_test = lf.sample_sphere(n, 3, [seed, n]), lf.sample_sphere(20_000, 3, seed)
    positive = lf.neurons_on_sphere(3, lambda t: t**2)  # its weight is M = 1/3
    signed = lf.neurons_on_sphere(3, lambda t: t**2 - 1 / 4)
    fits = {
        "solver": (positive, lf.fit_min_norm(x, positive(x))),
        "worst": (positive, most_negative(x, positive(x), 1 / 3, seed)),
        "signed": (signed, lf.fit_min_norm(x, signed(x))),
    }
    ratios = {}
    for name, (target, network) in fits.items():
        negative = np.maximum(-network.weights, 0).sum()
        miss = np.sqrt(np.mean((network(x_test) - target(x_test)) ** 2))
        ratios[name] = 2 * lf.eigenvalues("relu", 3, 0)[0] * negative / miss
    return ratios


negatives = chapter.sweep(negative_weight, seeds, n=sizes[:3])

# %% tags=["hide-input", "nbval-ignore-output"]
FITS = {
    "solver": "positive target, least norm",
    "worst": "positive target, most negative",
    "signed": "signed target, least norm",
}
chapter.table(
    {
        "the fit": words,
        **{
            f"largest at $n = {n}$": page.number(table[fit].max(), 2)
            for n, table in negatives.groupby("n")
        },
    }
    for fit, words in FITS.items()
)

# %% tags=["nbval-ignore-output"]
chapter.claims(
    Claim.own(
        "upper-negative",
        "On the positive target, no fit breaks Eq. L.5 (the largest ratio of its "
        "two sides).",
    ).at_most(
        1, negatives[["solver", "worst"]].max(axis=None), "One would refute it."
    ),
    Claim.own(
        "upper-negative-signed",
        "On the signed target, every fit breaks it (the least ratio).",
    ).above(1, negatives.signed.min(), "This shows that the last test can fail."),
)

# %% [markdown]
# ### The bunching and the rate
#
# Last, we fit the constant in $d = 3$. For each fit we measure the ratio of the two sides of Eq. L.6, without
# its constant. We keep the largest over many scales, which should not grow with $n$.
#
# We also measure the *fill distance* $h$, which is the radius of the largest cap that holds no training
# point. The proof takes $\delta$ a little above that, and finds an error of $\delta^{d+2}$. It thus lets
# $\epsilon/h^5$ grow as a power of $\log n$, and we test the stronger guess that this does not grow at all.
# The theorem is about random points, and we also try points on a regular spiral, where $h$ is as small as it
# can be, up to a constant.


# %%
def spiral(n: int, seed: int) -> np.ndarray:
    """Points at evenly spaced heights, each turned by the golden angle from the last."""
    steps = np.arange(n) + np.random.default_rng(seed).uniform()
    height = 1 - 2 * steps / n
    around = lf.ring(np.pi * (3 - np.sqrt(5)) * steps)
    return np.column_stack([np.sqrt(1 - height**2)[:, None] * around, height])


def fit_constant(n: int, seed: int, regular: bool) -> dict:
    x = spiral(n, seed) if regular else lf.sample_sphere(n, 3, [seed, n])
    network = lf.fit_min_norm(x, np.ones(n))
    error = lf.error_on_constant(network)
    # Each face of the points' convex hull cuts off an empty cap.
    fill = np.arccos(-spatial.ConvexHull(x).equations[:, -1].max())
    even = lf.sample_sphere(50_000, 3, seed)  # stands for the target's measure
    share = 1 / (len(even) * lf.eigenvalues("relu", 3, 0)[0])
    ratios = []
    for delta in (0.05, 0.1, 0.2, 0.4):
        cell = cells(np.vstack([even, network.directions]), delta)
        target = np.linalg.norm(share * np.bincount(cell[: len(even)]))
        own = np.linalg.norm(np.bincount(cell[len(even) :], abs(network.weights)))
        ratios.append(own / (delta**-1.5 * np.sqrt(error) + target))
    return {"scaled": error / fill**5, "bunching": max(ratios)}


fits = {
    points: chapter.sweep(partial(fit_constant, regular=regular), seeds, n=sizes)
    for points, regular in {"random": False, "regular": True}.items()
}

# %% tags=["hide-input"]
rate = plots.panel("training points $n$", r"$\epsilon / h^5$", "The rate", "xy")
bunching = plots.panel(
    "training points $n$", "left side over right side", "The bunching, Eq. L.6", "x"
)
for (points, table), line in zip(fits.items(), ("-", ":"), strict=True):
    look = plots.style("feature", label=f"{points} points", ls=line)
    plots.band(rate, table, "n", "scaled", **look)
    plots.band(bunching, table, "n", "bunching", **look)
bunching.set_ylim(bottom=0)
bunching.legend(loc="lower left")
rate.legend()
chapter.figure(
    "rate",
    [rate, bunching],
    alt="The error over the fifth power of the fill distance, and the ratio of the two sides of the bound on bunching, against the number of training points.",
    caption="**Two ratios that should not grow**, for the network of least norm on the constant in three dimensions. The first is its test error over the fifth power of the fill distance $h$. The second compares its bunching with the bound of Step 2.",
)

# %% tags=["nbval-ignore-output"]
chapter.claims(
    Claim.own(
        "upper-rate-<points>",
        r"On <points> points, $\epsilon/h^5$ does not grow with $n$ (its "
        "exponent).",
    )
    .each(points=list(fits))
    .at_most(
        0.25,
        lambda points: lf.fit_growth(fits[points], "scaled"),
        "That is 10% of the error's own exponent.",
    ),
    Claim.own(
        "upper-bunching-<points>",
        "On <points> points, neither does the ratio of the two sides of Eq. L.6.",
    )
    .each(points=list(fits))
    .at_most(
        0.1,
        lambda points: lf.fit_growth(fits[points], "bunching"),
        r"With $\delta^{-1}$ in place of $\delta^{-3/2}$, it would be 1/8.",
    ),
)

# %% [markdown] tags=["edition"]
# No step is contradicted. The tents have the stated size, and follow signs at the stated rate, even when the
# points crowd together. For random points on the ring, that rate is a little high, and undecided. The worst
# frugal network comes within a factor of two of the bound on negative weight, with a ratio of
# {measured}`upper-negative`. Neither ratio in the figure grows.
#
# On the signed target, the bound on negative weight fails, by a factor that grows with $n$. The network needs
# negative weight there however small its error is. That shows what the hypothesis is for, but not that the
# rate fails without it.

# %% [markdown]
# ## What is not covered
#
# - **The constants are not explicit,** so the theorems say nothing at any given $n$. The third power of the
#   logarithm comes from the zeros lemma, and is probably too large.
# - **The paper's Gaussian targets** are in general not positive mixtures, so Step 1 fails for them. For
#   those, Eq. 3.4b is still only {doc}`measured <04_learning_curves>`.
# - **Biases, noise and other activations** are left out. With noise the target no longer fits the labels, so
#   a network of least norm need not be frugal.
# - **Training.** The theorems are about networks of least norm, and do not say that gradient descent finds
#   one.
# - **Most thin targets.** Theorem L.3 needs the sphere of a subspace, and not a curved set. For $s = 1$ and 2
#   it falls short of the law, because Eq. L.12 lets too much weight stray.
# - **A lower bound for the NTK.** We prove that it is fast on the constant, but not that it is slow on a thin
#   target. So that features *win* there is still only measured.
#
# **What we took from elsewhere.** The proofs rest on three standard results: the theorem behind the zeros
# lemma, the contraction principle, and the capacity of half-spaces. We could see only the abstract and
# introduction of {cite:t}`srebro2010`, and neither of the two books. So we have stated each result as we use
# it, for you to compare with its source.
#
# **Earlier work.** With noisy labels and a tuned penalty, the rates of such networks are known
# {cite:p}`parhi2023`, and they are much slower. Appendix J cites the results of convex geometry, which say
# that *some* network of $n$ neurons reaches our rate. For kernels, bounds like Theorem L.2 are classical in
# the theory of scattered data. Our search found no earlier rate for the network of least norm on exact
# labels, though it may have missed one.
#
# ## Problem
#
# Suppose that a solver is inexact, so that its network fits the labels with a norm of $M + \Delta$. Follow
# $\Delta$ through the proof of Theorem L.1. How large a $\Delta$ does the proof allow?

# %% tags=["hide-cell"]
chapter.say(
    r"In Step 1, $m_+ \le M + \Delta - m_-$, so the bound on $m_-$ gains $\Delta/2$. The right side of Eq. L.6 gains a multiple of $\Delta$, and the bracket of Eq. L.11 a multiple of $\delta^3\Delta^2$. That is harmless while $\Delta^2$ is below $\delta^D\lVert\rho\rVert^2$, so the proof allows a $\Delta$ of about $\lVert\rho\rVert\sqrt\eta$."
)

# %% tags=["remove-cell"]
chapter.verdicts()
