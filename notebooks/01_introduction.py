# %% [markdown]
# # The puzzle
#
# A wide neural network can be trained in two ways. In the **lazy regime** its neurons barely move from their
# random start, and it predicts by comparing a new input with the training inputs, using a fixed measure of
# similarity {cite:p}`jacot2018,chizat2019`. In the **feature regime** the neurons travel far and adapt to the
# data.
#
# Adapting is supposed to be the point of a network. Does it help a *fully connected* one, in which every
# neuron sees every pixel, to sort images into two classes? {cite:t}`petrini2022` open their paper by saying
# no, and this chapter repeats their Fig. 1.

# %% [markdown] tags=["edition"]
# **Here it hurts.** On all three image sets, the feature regime misclassifies more test images than the lazy
# one. That holds at every size of training set that we ran, from 32 images to 10,000, or to 6,250 on the
# costliest set. On average over those sizes, the difference is {measured}`lazy-beats-feature-mnist`
# percentage points on MNIST, {measured}`lazy-beats-feature-fashion` on Fashion-MNIST and
# {measured}`lazy-beats-feature-cifar10` on CIFAR-10.

# %% tags=["parameters"]
profile = "laptop"  # smoke, laptop, edition or paper: sets what you leave as is
datasets = ["mnist", "fashion", "cifar10"]  # the image sets to use
sizes = [32, 128, 512, 1250]  # training-set sizes n
seeds = 5  # independent draws of the data and the initial weights
boost = 1  # the smallest sizes get up to this many times the seeds
slow_seeds = 10000  # CIFAR-10 gets at most this many beyond 1,000 images
large_seeds = 5  # at most this many beyond 2,000 images; CIFAR-10 gets half
pool = 10000  # training images of each set to draw from
n_test = 2500  # test images for each draw, or n if that is more
width = 1000  # hidden neurons H
narrow_from = 512  # from this n on, a tenth of the width is used, to save time
ensemble = 1  # networks averaged for each draw of the data
max_turn = 0.01  # largest relative change of the gradient in a careful step
first_seed = 0  # the first of the seeds

# %% tags=["hide-input"]
from lazyfeat.publishing.page import (
    Chapter,
    Claim,
    Draws,
    Integer,
    Real,
    image_plots,
    image_rules,
    plots,
    training_floats,
    with_interval,
)

chapter = Chapter(
    "01_introduction",
    globals(),
    **image_rules(),
    n_test=Integer(10, 10_000, smoke=200, paper=5000),
    max_turn=Real(1e-3, 1, smoke=0.2),
)
floats = training_floats(max(sizes), width, ensemble)
chapter.require_memory(floats, "sizes", "width", "ensemble")

# %% [markdown]
# ## One network, two regimes
#
# {doc}`The primer <00_primer>` reached both regimes with one small network, by changing only the scale
# $\alpha$ of its output. We now do the same on images.
#
# **The task.** The paper uses three standard sets of images: the handwritten digits of MNIST
# {cite:p}`lecun1998`, the items of clothing of Fashion-MNIST {cite:p}`xiao2017`, and the small colour
# photographs of CIFAR-10 {cite:p}`krizhevsky2009`. Each has ten classes, numbered from 0 to 9. The task is to
# tell the even classes, which get the label $y = 1$, from the odd ones, which get $y = -1$. The *test error*
# is the percentage of unseen images that a predictor gets wrong, so guessing would score 50%.
#
# We draw $n$ training images, taking all ten classes equally often. An image is a vector $x$ of $d$ pixel
# values. We subtract the mean image from it, and scale what is left to the length $\sqrt d$, so that a
# typical entry has size 1.
#
# **The network.** It has one hidden layer of $H$ neurons. Neuron $h$ has a vector $W_h$ of input weights and
# one output weight $a_h$, which the primer called $\theta_h$ and $w_h$. All of them start as standard normal
# numbers. There are no *biases*, that is, no constants added to a neuron's input. With the activation
# function $\sigma$, the output is
#
# $$
# f(x) = \frac1H \sum_{h=1}^H a_h\, \sigma\!\left(\frac{W_h\cdot x}{\sqrt d}\right).
# $$
#
# The predictor is $F = \alpha\,(f - f_0)$, where $f_0$ is $f$ before training. Subtracting $f_0$ makes $F$
# start at zero, however large $\alpha$ is. The sign of $F(x)$ is the predicted label.
#
# **The training.** The product $y\,F(x)$ is called the *margin* of a training point. It is positive when the
# point is classified correctly. The *hinge loss*, $\max(0,\,1 - y\,F(x))$, pushes each margin up to 1 and
# then leaves it alone. We use a version with its corner smoothed. The network learns by *gradient flow*,
# which is gradient descent in the limit of very small steps. It stops when 99% of the training points have
# $y\,F(x) \ge 1$.
#
# **The two regimes.** As in the primer, the scale $\alpha$ sets the regime.
#
# - **Lazy**, $\alpha\to\infty$. A tiny change of the weights is enough to fit the data, so $F$ stays linear
#   in them. The primer shows that $F$ is then a *kernel machine*, a weighted sum of the similarities
#   $K(x, x_i)$ between the input and each training image (Eq. 0.5). The similarity is the **neural tangent
#   kernel** (NTK) of Eq. 0.4. Up to a constant factor it is $K(x, x') = \nabla f(x)\cdot\nabla f(x')$, where
#   the gradients are taken with respect to the weights, at the start of training. So we need not train a
#   network. We take the kernel of an infinitely wide one, and compute its *maximum-margin classifier*
#   directly. Of all the kernel machines that give every training point a margin of at least 1, that is the
#   one that needs the smallest change of the weights. (The solver also fits a constant offset.)
# - **Feature**, $\alpha = 10^{-6}$. Now $f$ must reach about a million before $F$ reaches 1. Since $f$
#   multiplies the weights of two layers together, the weights must grow a thousandfold. That swamps their
#   random start, so each neuron's direction $W_h$, its *feature*, is set by the data. We train this network.
#   Its activation is the *softplus* $\sigma(u) = \frac15\log(1 + e^{5u})$, which is the ReLU, $\max(0, u)$,
#   with its corner rounded.
#
# ## The experiment
#
# In the code below, `lf.image_pair` draws one training set and fits both regimes to it. The function `errors`
# returns their two test errors. The *sweep* repeats that for each image set, for each size $n$ and for
# several random seeds. We call each repeat a *draw*, since it has its own training images and its own initial
# weights. Later chapters reuse these very predictors.

# %%
import numpy as np

import lazyfeat as lf


def errors(
    images: lf.ImageSet, n: int, n_test: int, seed: int, protocol: lf.Protocol
) -> dict:
    pair = lf.image_pair(images, n, n_test, seed, protocol)
    x, y = pair.task.x_test, pair.task.y_test
    feature = 100 * np.mean(np.sign(pair.feature(x)) != y)
    return {"feature": feature, "ntk": 100 * np.mean(np.sign(pair.lazy(x)) != y)}


data = chapter.images(datasets, sizes, pool)
protocol = lf.Protocol(width, narrow_from, ensemble)
draws = Draws(seeds, max(sizes), boost, slow_seeds, large_seeds)
tests = {n: max(n_test, n) for n in sizes}  # a small error takes many to measure
runs = data.sweep_pairs(errors, draws, tests, protocol)
for table in runs.values():
    table["difference"] = table.feature - table.ntk
data

# %% tags=["hide-input"]
paired = image_plots.lead_panel(
    image_plots.SIZE_LABEL, "feature − lazy (points)", "Paired difference", "x"
)
for name, colour in zip(runs, plots.shades(len(runs)), strict=True):
    label = data.title(name)
    plots.band(paired, runs[name], "n", "difference", color=colour, label=label)
    paired.legend()
chapter.figure(
    "images",
    [*image_plots.regime_panels(data, runs, "test error (%)"), paired],
    alt="Test error against the number of training images, for the feature and lazy regimes.",
    caption="**Feature against lazy on images**, after Fig. 1 of the paper. The paired difference is the feature regime's test error minus the lazy regime's, on the same training images, in percentage points. Above zero, lazy wins. "
    f"{image_plots.narrow_note(sizes, width, narrow_from)} Throughout the book, lines are means over seeds and bands are one standard error.",
    main=[*image_plots.first_drawn(data, 1), len(datasets) + 1],
)

# %% [markdown] tags=["edition"]
# In the first three panels both errors fall as the training set grows, but the blue curve of the feature
# regime stays above the orange curve of the lazy one. The last panel shows the gap between them.

# %% [markdown]
# Could such a gap be chance? Some training sets are luckier than others, so each error varies from draw to
# draw. But within a draw the two regimes see the same images. So we subtract the lazy error from the feature
# error within each draw, which removes the scatter that they have in common. This is the *paired difference*.
# Its unit is the percentage point: errors of 6% and 5% differ by one point.
#
# We give the mean difference a 95% confidence interval, and count it as positive only if the whole interval
# lies above zero. There is one difference for each size $n$, so we combine them by two rules, as we later do
# for the {doc}`sensitivities of these predictors <05_images>` to changes of an image.
#
# 1. **On average over the sizes.** The mean of the differences must be positive.
# 2. **At every size.** Even the least of the differences must be positive.
#
# The table gives the errors at each size. The code after it states both rules as *claims*, with `<name>` for
# each image set in turn. They are claims of the paper's, and it records whether we test them at the authors'
# setting or at our own. Ours has fewer and narrower networks than theirs, so it can agree with the paper or
# differ from it, but can neither reproduce nor refute it.

# %% tags=["hide-input", "chaotic"]
chapter.table(
    {
        "data, $n$ (draws)": f"{data.title(name)}, {n:,} ({len(at_n)})",
        "lazy, feature (%)": f"{at_n.ntk.mean():.1f}, {at_n.feature.mean():.1f}",
        "difference (95%)": with_interval(lf.mean_estimate(at_n.difference), 2),
    }
    for name, table in runs.items()
    for n, at_n in table.groupby("n")
)


# %% tags=["chaotic"]
def by_size(name: str) -> list:
    return [differences for _, differences in runs[name].groupby("n").difference]


fig_1 = Claim.petrini("Fig. 1", setting="authors" if profile == "paper" else "ours")
LOSES = "On <name> the feature regime has the larger test error"
PAIRED = "In points, paired by draw."
chapter.claims(
    fig_1("lazy-beats-feature-<name>", f"{LOSES}, on average over the sizes.")
    .each(name=data)
    .above(0, lambda name: lf.average_estimate(by_size(name)), PAIRED),
    fig_1("lazy-beats-feature-always-<name>", f"{LOSES}, at every size.")
    .each(name=data)
    .above(0, lambda name: lf.least_estimate(by_size(name)), PAIRED),
)

# %% [markdown] tags=["edition"]
# Every interval lies above zero, so the lazy regime wins by both rules.

# %% [markdown]
# ## Does the gap close?
#
# Both errors fall as the training set grows, so their difference may vanish. Then the puzzle would be one of
# small training sets alone. We therefore test the difference at each set's largest size by itself.

# %% tags=["chaotic"]
chapter.claims(
    fig_1("lazy-beats-feature-end-<name>", f"{LOSES} even at $n = <n>$.")
    .each(name=data, n=lambda name: [runs[name].n.max()])
    .above(0, lambda name: lf.mean_estimate(by_size(name)[-1]), PAIRED)
)

# %% [markdown] tags=["edition"]
# **The gap is still open at the end**, on all three sets. How it gets there differs from set to set, as the
# table above shows.
#
# - On MNIST it peaks at the middle sizes, and is down to {measured}`lazy-beats-feature-end-mnist` points with
#   10,000 images. But the errors themselves have fallen about as much.
# - On Fashion-MNIST it changes little, and is {measured}`lazy-beats-feature-end-fashion` points at the last
#   size.
# - On CIFAR-10 it grows, to {measured}`lazy-beats-feature-end-cifar10` points with 6,250 images.
#
# These runs cannot say what happens with many more images than the authors used.

# %% [markdown]
# ## Is the narrow network wide enough?
#
# Training takes a time in proportion to the width, so from `narrow_from` images on we use a tenth of the
# neurons. Could that handicap the feature regime? We check at the last size that has the full width, by
# training a narrow network on the very same images. It passes if its error differs from the wide network's by
# less than half of the gap that we are trying to measure.

# %% tags=["control"]
widths = data.both_widths(errors, draws, tests, protocol)
wide = {name: tables[0] for name, tables in widths.items()}
narrow = {name: tables[1] for name, tables in widths.items()}

# %% tags=["chaotic"]
chapter.claims(
    Claim.own(
        "narrow-error-<name>",
        f"On <name> at $n = <n>$, {width // 10:,} neurons give the error of "
        f"{width:,} (narrow minus wide).",
    )
    .each(name=data, n=lambda name: [wide[name].n.max()])
    .equals(
        0,
        lambda name: lf.mean_estimate(narrow[name].feature - wide[name].feature),
        lambda name: abs(np.mean(wide[name].feature - wide[name].ntk)) / 2,
        "Half of the wide network's gap to the lazy regime, in points.",
    )
)

# %% [markdown] tags=["edition"]
# On all three sets, the narrow network's mean error is close to the wide one's, and every interval includes
# zero. So at 1,250 images the gap does not come from the width. We have not repeated this check at the two
# largest sizes, where the wide networks are too costly.

# %% [markdown]
# ## Is the cheap training faithful?
#
# Following a gradient flow closely takes a great many steps, so the package takes three shortcuts. It
# computes in single precision, with 32-bit numbers. It ignores the gradient from points whose margin is far
# above 1, since they hardly pull on the weights. And it makes each step as long as it can without changing
# the outputs too much. We should check that this *cheap* flow finds the predictor that a *careful* one would.
#
# The code below is the careful flow. It follows the authors' protocol, in plain PyTorch, with double
# precision and the gradient from every point. It tries a step, and rejects it if the gradient changes by more
# than the fraction `max_turn` of its length, or if any output jumps by more than 0.1. It then tries again
# with a shorter step.

# %%
import torch
from torch import Tensor
from torch.nn.functional import softplus


def predict(weights: Tensor, x: Tensor) -> Tensor:
    """αf(x), for inputs already divided by √d. The last column of weights is a."""
    activations = softplus(x @ weights[:, :-1].T, beta=5)
    return 1e-6 * activations @ weights[:, -1] / len(weights)


def careful_flow(x: Tensor, y: Tensor, start: Tensor, max_turn: float) -> Tensor:
    def state(weights: Tensor) -> tuple:
        outputs = predict(weights.requires_grad_(), x) - initial
        loss = softplus(1 - y * outputs, beta=20).mean() / 1e-6
        (gradient,) = torch.autograd.grad(loss, weights)
        return weights.detach(), outputs.detach(), gradient

    initial, dt = predict(start, x), 1.0
    weights, outputs, gradient = state(start.clone())
    for _ in range(100_000):
        trial = state(weights - dt * gradient)
        turn = (trial[2] - gradient).norm() / gradient.norm()
        if turn > max_turn or (trial[1] - outputs).abs().max() > 0.1:
            dt /= 2
        else:
            (weights, outputs, gradient), dt = trial, dt * 1.1
        if (y * outputs >= 1).double().mean() >= 0.99:
            return weights
    raise RuntimeError("the careful flow has stalled: raise width or max_turn")


# %% [markdown]
# We run both flows from the same initial weights, on 32 images of Fashion-MNIST, and compare their outputs on
# 200 test images. We do that for two draws.
#
# One fact keeps the careful flow affordable. As in Eq. 0.2, every step adds a combination of the training
# images to each $W_h$. So the input weights move only within the span of those 32 images. The careful flow
# can therefore work in 32 coordinates, in place of one for each of the $28^2$ pixels, and nothing is lost.


# %% tags=["nbval-ignore-output", "control"]
from functools import partial


def both_flows(images: lf.ImageSet, seed: int, width: int, max_turn: float) -> dict:
    task = lf.parity_task(images, 32, 200, seed)
    x, y, x_test = map(torch.tensor, (task.x / 28, task.y, task.x_test / 28))
    start = torch.tensor(np.column_stack(lf.initial_weights(28**2, width, seed)))
    span = torch.block_diag(torch.linalg.qr(x.T).Q, torch.ones(1, 1))
    end = careful_flow(x @ span[:-1, :-1], y, start @ span, max_turn)
    move = end - start @ span
    careful = predict(start + move @ span.T, x_test) - predict(start, x_test)
    cheap = lf.fit_feature_classifier(task.x, task.y, seed, width)
    return {"careful": careful.numpy(), "cheap": cheap(task.x_test)}


run = partial(both_flows, lf.embedded_images(), width=width, max_turn=max_turn)
flows = chapter.sweep(run, seeds=2)
for run in flows.itertuples():
    distance = np.linalg.norm(run.cheap - run.careful) / np.linalg.norm(run.careful)
    correlation = np.corrcoef(run.cheap, run.careful)[0, 1]
    flips = np.sum(np.sign(run.cheap) != np.sign(run.careful))
    chapter.say(
        f"With seed {run.seed}, the test outputs differ by {distance:.1%} of their "
        f"size, with a correlation of {correlation:.2f}. The class changes for "
        f"{flips} of the 200 images."
    )

# %% [markdown] tags=["edition"]
# The two flows give nearly every test image the same class, but they do not always find the same function. On
# one of the draws, the careful flow ends with much larger outputs than the cheap one. So the shortcuts can
# move the point at which training stops. Two draws are too few to say how often that happens.

# %% [markdown]
# ## The explanation to be tested
#
# Why should adapting to the data do harm? The paper's answer runs in three steps.
#
# 1. A network in the feature regime ends up **sparse**. However wide it is, its neurons gather on about $n$
#    directions or fewer, where $n$ is the number of training points. The neurons on one direction act as a
#    single neuron, which is called an **atom**. The primer derives this for a network that is trained with
#    weight decay.
# 2. A sum of few atoms is **rough**. Each atom bends the predictor where it switches on, so a few heavy atoms
#    make a few sharp bends.
# 3. Roughness is costly when the *target*, the true function to be learnt, is **smooth** along many
#    directions. The class of an image is such a target, because it stays the same when the image is slightly
#    deformed. A rough predictor changes where the target does not.
#
# These steps are hard to test on images, where nobody can write down the target. So the next three chapters
# work them out for a simpler task, the fitting of a known function on a sphere, where the error can be
# predicted. Then we {doc}`come back to images <05_images>`.
#
# ## Where this departs from the paper
#
# - The authors use 1,000 neurons, and training sets of up to $n = 10{,}000$ images. They make ten draws of
#   the data, and for each they average ten networks with different initial weights. The `paper` profile of
#   this chapter does the same. The book's published edition takes one network for each draw, and gives it 100
#   neurons at the two largest sizes. One network is noisier than an average of ten, which could count against
#   the feature regime. Problem 1 checks that.
# - The published edition draws CIFAR-10 from its first 10,000 training images only, and stops there at
#   $n = 6{,}250$.
# - As in the paper, the lazy side uses the NTK of a ReLU network, although the trained network uses the
#   softplus. The two activations differ only near zero, so they are alike at the size that the weights reach.
#
# ## Problems
#
# **1.** Call the feature regime's error minus the lazy regime's its *deficit*. Is the deficit only the noise
# of one random initialisation? If so, it should shrink when we average the outputs of several networks that
# started from different weights. Compare one network with an average of five, on Fashion-MNIST, at the second
# smallest size.

# %% tags=["hide-cell", "chaotic", "control"]
fashion = chapter.images(["fashion"], sizes[:2], pool)
size, deficits = fashion.within("fashion", sizes[:2])[-1:], []
for members in (1, 5):
    averaged = lf.Protocol(width, narrow_from, members)
    table = fashion.sweep(errors, seeds, size, n_test, protocol=averaged)["fashion"]
    deficits.append(lf.mean_estimate(table.feature - table.ntk))
one, five = (with_interval(deficit, 2) for deficit in deficits)
answer = "No" if deficits[1].low > 0 else "These draws do not rule it out"
chapter.say(
    f"{answer}. The deficit is {one} points for one network, and {five} for five."
)

# %% [markdown]
# **2.** Papers often reach the feature regime by starting from small weights, with no $\alpha$ at all. Show
# that this is the same thing. Take $\sigma$ to be the ReLU, and show first that multiplying all the weights
# by $c > 0$ multiplies $f$ by $c^2$. Then show that gradient flow with the scale $\alpha$ passes through the
# same predictors as gradient flow with the scale 1, started from weights that are $\sqrt\alpha$ times as
# large. How small a start does $\alpha = 10^{-6}$ stand for?

# %% [markdown] tags=["hide-cell"]
# Each term of $f$ is $a_h\,\sigma(W_h\cdot x/\sqrt d)$, and the ReLU has $\sigma(cu) = c\,\sigma(u)$. So each
# of the two factors gains a $c$, and $f(cw) = c^2 f(w)$, where $w$ stands for all the weights.
#
# Put $v = \sqrt\alpha\,w$. Then $\alpha\,(f(w) - f(w_0)) = f(v) - f(v_0)$, so the predictor with the scale
# $\alpha$ at $w$ is the one with the scale 1 at $v$. The loss is the same function of both, and by the chain
# rule its gradient in $w$ is $\sqrt\alpha$ times its gradient in $v$. The flow in $w$ therefore moves $v$ at
# $\alpha$ times the speed of the flow in $v$, in the same direction. The path is the same, and only the clock
# differs. So $\alpha = 10^{-6}$ stands for starting weights of size $10^{-3}$.

# %% [markdown]
# **3.** How much does pairing gain? Suppose that the two regimes' errors each have the standard deviation $s$
# over draws, and that their correlation is $\rho$. Find the variance of their difference, and compare it with
# what independent training sets would give. For which $\rho$ does pairing halve the width of the interval?
# Then measure $\rho$ at one size, from the columns `feature` and `ntk` of a table in `runs`.

# %% tags=["remove-cell"]
image_plots.print_means(runs, "ntk")

# %% tags=["remove-cell"]
chapter.verdicts()
