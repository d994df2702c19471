# %% [markdown]
# # O. Controls for the collapse
#
# In {doc}`chapter 13 <13_collapse>`, a *plain* network points its neurons in a few directions of the input.
# It then makes more errors on images than its kernel machine, the NTK. A *flat* network, whose training steps
# are spread over many directions, makes fewer. Is it really the few directions that do the harm? And could a
# more ordinary change do as well as flattening? This appendix is the book's own.

# %% [markdown] tags=["edition"]
# **The few directions are enough to do harm, but having few neurons does harm too.** More neurons, averaging,
# evening out the inputs and the Adam optimiser all do less for the network than flattening. A well-tuned
# kernel is about as good as the flat network.

# %% tags=["parameters"]
profile = "laptop"  # smoke, laptop, edition or paper: sets what you leave as is
datasets = ["mnist", "fashion", "cifar10"]  # the image sets to use
sizes = [128, 512]  # training images n for the tuned kernels
size = 512  # n for every other experiment; one of the sizes
seeds = 2  # independent draws; twice as many at a quarter of the largest size
n_test = 2000  # test images for each draw, the validation images among them
width = 100  # hidden neurons H
wide = 200  # H in the control on the width
wide_seeds = 2  # independent draws for that control
ensemble = 3  # networks averaged in the control on ensembles
unlabelled = 2000  # images without labels from which a student learns
first_seed = 0  # the first of the seeds

# %% tags=["hide-input"]
from lazyfeat.publishing import page
from lazyfeat.publishing.page import Claim, Integer, Seeds, image_plots, plots

IMAGE_SETS = ("mnist", "fashion", "cifar10")
chapter = page.Chapter(
    "o_collapse_controls",
    globals(),
    datasets=page.Choice(IMAGE_SETS, many=True),
    sizes=Integer(
        12,
        25_000,
        many=True,
        smoke=[16],
        edition=[128, 512, 2500],
        paper=[128, 512, 2500],
    ),
    size=Integer(12, 4000, smoke=16),
    seeds=Seeds(smoke=1, edition=8, paper=20),
    n_test=Integer(30, 10_000, smoke=90, edition=7500, paper=7500),
    width=Integer(50, 5000),
    wide=Integer(50, 5000, smoke=120, edition=1000, paper=1000),
    wide_seeds=Seeds(smoke=1, edition=6, paper=20),
    ensemble=Integer(2, 100, smoke=2, edition=10, paper=10),
    unlabelled=Integer(20, 9000, smoke=60, edition=8000, paper=8000),
)
chapter.require(size in sizes, f"size = {size} must be one of sizes = {sizes}")
chapter.require_memory(
    page.training_floats(max(sizes), max(width, wide), 1), "sizes", "width", "wide"
)

# %% [markdown]
# ## The two networks, and the predictions
#
# The tasks and the networks are those of chapter 13, and so is the code of the next cell. A learner's **gap**
# is its test error minus the NTK's, in percentage points. A *rank* is the effective rank of Eq. 13.2. Some
# images are set aside for *validation*, and the *dial* is the amount of flattening. The *main size* is the
# parameter `size`.
#
# We wrote three predictions after small trial runs on other random seeds, and before the runs that this page
# reports.
#
# 1. A kernel that sees only the plain network's few directions loses to the NTK, even if they were learnt on
#    other images.
# 2. Keeping few neurons, but in many directions, costs less than half of the plain network's gap.
# 3. Wider networks, averaged networks, whitened inputs, Adam and tuned kernels all fail to do what the dial
#    does.

# %%
import warnings
from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy import optimize
from sklearn.svm import SVC

import lazyfeat as lf

# A narrow network can stall just short of its stop. We keep every such run.
warnings.filterwarnings("ignore", "training stalled with 9[5-9]")


def errors(outputs: np.ndarray, y_test: np.ndarray, n: int) -> dict:
    """Errors in percent, on the validation points and on the other test points."""
    wrong = 100 * (np.sign(outputs) != y_test)
    held = min(n // 4, len(y_test) // 3)
    return {"validation": wrong[:held].mean(), "test": wrong[held:].mean()}


def roughness(f: Callable, images: lf.ImageSet, n_test: int, seed: int) -> dict:
    probe = lf.parity_task(images, 2, min(n_test, 1000), [seed, 0])
    return {
        "R": lf.sensitivity_on_task(f, probe, lf.deform, seed),
        "R rescaled": lf.sensitivity_on_task(
            f, probe, lf.deform, seed, rescale=True
        ),
    }


def network_run(
    images: lf.ImageSet, n: int, n_test: int, seed: int, flatten: float, width: int
) -> dict:
    task = lf.parity_task(images, n, n_test, [seed, n])
    f = lf.fit_feature_classifier(
        task.x, task.y, [seed, n, 1], width, flatten=flatten
    )
    result = errors(f(task.x_test), task.y_test, n) | {"rank": f.effective_rank}
    return result | roughness(f, images, n_test, seed)


def kernel_run(images: lf.ImageSet, n: int, n_test: int, seed: int) -> dict:
    task = lf.parity_task(images, n, n_test, [seed, n])
    f = lf.fit_lazy_classifier(task.x, task.y)
    result = {"ntk": errors(f(task.x_test), task.y_test, n)["test"]}
    measures = roughness(f, images, n_test, seed)
    return result | {f"ntk {name}": value for name, value in measures.items()}


data = chapter.images(datasets, sizes)
draws = page.Draws(seeds, max(sizes), boost=2)
kernels = data.sweep(kernel_run, draws, sizes, n_test)
plain = data.sweep(network_run, draws, [size], n_test, flatten=0, width=width)
flat = data.sweep(network_run, draws, sizes, n_test, flatten=1, width=width)
dial = {}
for name in kernels:
    both = pd.concat([plain[name].assign(flatten=0), flat[name].assign(flatten=1)])
    dial[name] = both.merge(kernels[name])
data

# %% tags=["remove-cell"]
# The kernel is not chaotic, so nbval can compare it on any processor.
image_plots.print_means(kernels, "ntk")

# %% [markdown]
# ## Few neurons, or few directions?
#
# The plain network has few distinct neurons *and* few directions, and the dial may raise both. So the dial
# alone cannot say whether *sparsity* (few neurons) or *collapse* (few directions) does the harm. To tell them
# apart, we need learners that have only one of the two. We build three kinds, and compare them in one table
# at the end of this section.
#
# **Few directions, and no sparsity.** Take the matrix $C$ of Eq. 13.1 from a trained network, and replace
# each input $x$ by $C^{1/2}x$. This stretches the directions that the network listens to, and shrinks the
# others. Then restore the usual length, and fit the NTK to these inputs. The result is a kernel machine with
# infinitely many neurons, which sees the directions that the network sees.
#
# The code needs no matrix root. It replaces $x$ by the vector with entries $\sqrt{m_j}\,\theta_j\cdot x$,
# where neuron $j$ has the mass $m_j$ and the direction $\theta_j$. Two such vectors, for $x$ and $x'$, have
# the inner product $x^\top C x'$, just as $C^{1/2}x$ and $C^{1/2}x'$ do. And the NTK depends on inner
# products alone.
#
# There is a trap. If $C$ was learnt from the same labels that the kernel then fits, the kernel can simply
# copy the network, with all its overfitting. So we also learn $C$ on $n$ *other* images, once with a plain
# network and once with a flat one.
#
# In so few directions the two classes may overlap. So we allow a *soft margin*, which lets the kernel machine
# leave some training images unfitted, at a cost that the code calls `hardness`. The validation images choose
# that cost.


# %%
def kernel_machine(gram: np.ndarray, y: np.ndarray, hardness: float) -> np.ndarray:
    """Test outputs, from the kernel of the training and then the test rows."""
    gram, n = gram / gram.diagonal().mean(), len(y)
    machine = SVC(kernel="precomputed", C=hardness).fit(gram[:n], y)
    return machine.decision_function(gram[n:])


def stretched(x: np.ndarray, network: Callable) -> np.ndarray:
    """Rows with the same angles between them as the rows of x C^(1/2)."""
    lengths = np.linalg.norm(network.hidden, axis=1)
    masses = lengths * np.abs(network.output)
    return lf.normalise(x @ network.hidden.T / lengths * np.sqrt(masses))


def few_directions(
    images: lf.ImageSet, n: int, n_test: int, seed: int, width: int
) -> dict:
    # A larger draw starts with the same n images, and has the same test images.
    task = lf.parity_task(images, 2 * n, n_test, [seed, n])
    own, other = slice(n), slice(n, None)
    teachers = {"own": (own, 0), "other": (other, 0), "other flat": (other, 1)}
    result = {}
    for label, (rows, p) in teachers.items():
        network = lf.fit_feature_classifier(
            task.x[rows], task.y[rows], [seed, n, 1], width, flatten=p
        )
        z = stretched(np.vstack([task.x[own], task.x_test]), network)
        gram = lf.ntk(z, z[own])
        tried = [
            errors(kernel_machine(gram, task.y[own], hardness), task.y_test, n)
            for hardness in (1, 10, 100, 10_000)
        ]
        best = np.argmin([trial["validation"] for trial in tried])
        result[label] = tried[best]["test"]
        result[f"rank {label}"] = network.effective_rank
    return result


directions = data.sweep(few_directions, seeds, [size], n_test, width=width)

# %% [markdown]
# **Few neurons, in many directions.** Draw $8n$ neurons at random, and freeze their directions, so that they
# cannot collapse. Only the output weights $w$ are fitted. We ask that every training image have a *margin* of
# at least 1, where the margin is the label, $\pm1$, times the output. Many choices of $w$ achieve that, and
# we compare two.
#
# - The **sparse** fit has the least $\sum_j\lvert w_j\rvert$. Finding it is a linear program. It keeps at
#   most $n$ neurons, for the reason given in the {doc}`primer <00_primer>`.
# - The **dense** fit has the least $\sum_j w_j^2$, and spreads its weight over all the neurons.
#
# The two choose from the same neurons, so they differ in sparsity alone. We take the sparse fit's error minus
# the dense fit's as the cost of sparsity.


# %%
def few_neurons(images: lf.ImageSet, n: int, n_test: int, seed: int) -> dict:
    task = lf.parity_task(images, n, n_test, [seed, n])
    theta = lf.sample_sphere(8 * n, task.x.shape[1], [seed, n, 2])
    activity = np.maximum(np.vstack([task.x, task.x_test]) @ theta.T, 0)
    neurons = np.column_stack([activity, np.ones(len(activity))])
    margins = task.y[:, None] * neurons[:n]
    costs = np.append(np.ones(8 * n), 0)  # the last weight is a free intercept
    # Each weight is a difference of two positive ones.
    program = optimize.linprog(
        np.tile(costs, 2),
        A_ub=np.hstack([-margins, margins]),
        b_ub=-np.ones(n),
        options={"presolve": False},
    )
    positive, negative = np.split(program.x, 2)
    w = positive - negative
    dense = kernel_machine(activity @ activity[:n].T, task.y, 1e6)
    return {
        "sparse": errors(neurons[n:] @ w, task.y_test, n)["test"],
        "dense": errors(dense, task.y_test, n)["test"],
        "rank sparse": lf.Network(theta, w[:-1]).effective_rank,
        "kept": np.count_nonzero(w[:-1]),
    }


frozen = data.sweep(few_neurons, seeds, [size], n_test)

# %% [markdown]
# **Few neurons, well placed.** Could a handful of neurons do well, if they were the right ones? To find out,
# we train a *student*, a network of ten neurons, to copy the outputs of a *teacher*, which is a predictor
# that we have already fitted. The student sees the teacher's outputs on many images, and never their true
# labels. It is trained with Adam, and its neurons have biases.
#
# If a student can copy the plain network, then that network is worth no more than ten neurons. If a student
# can also copy the NTK, then ten neurons are enough for the NTK's accuracy, and the plain network has chosen
# its ten badly.


# %%
def students(
    images: lf.ImageSet, n: int, n_test: int, seed: int, width: int, unlabelled: int
) -> dict:
    task = lf.parity_task(images, n, n_test, [seed, n])
    lessons = lf.parity_task(images, unlabelled, 1, [seed, n, 3]).x
    teachers = {
        "plain": lf.fit_feature_classifier(task.x, task.y, [seed, n, 1], width),
        "ntk": lf.fit_lazy_classifier(task.x, task.y),
    }
    result = {}
    for label, teacher in teachers.items():
        answers = teacher(lessons)
        student = lf.fit_adam(
            lessons, answers / answers.std(), 10, seed, steps=unlabelled // 4
        )
        outputs = student(task.x_test)
        result[f"copy of {label}"] = errors(outputs, task.y_test, n)["test"]
        result[f"rank copy of {label}"] = student.effective_rank
    return result


copies = data.sweep(
    students, seeds, [size], n_test, width=width, unlabelled=unlabelled
)

# %% [markdown]
# The table gives the gap of each learner at the main size, with its 95% interval and its rank $r$. In the
# three rows for a kernel on stretched inputs, the rank is that of the network that supplied the directions.
# This table can have fewer draws than chapter 13 has. Its first two rows use only those draws, and so may
# differ a little from that chapter's.
#
# Three claims follow on each set, one for each kind of learner. The kernel with the plain directions from
# other images should lose to the NTK. Sparsity should cost less than half of the plain network's gap. And the
# NTK's student should have less than half of that gap.


# %% tags=["hide-input", "chaotic"]
def gap_and_rank(gaps: pd.Series, ranks: pd.Series | None = None) -> str:
    text = page.with_interval(lf.mean_estimate(gaps), 2)
    if ranks is None:
        return text
    return f"{text}<br>$r$ = {page.number(ranks.mean(), 2)}"


def by_setting(table: pd.DataFrame, column: str) -> pd.DataFrame:
    """A row for each size and draw, and a column for each setting of the dial."""
    return table.pivot(index=["n", "seed"], columns="flatten", values=column)


results = {}
for name, table in dial.items():
    ends = by_setting(table.query("n == @size"), "test")[[0, 1]]
    ranks = by_setting(table.query("n == @size"), "rank")[[0, 1]]
    ends.columns, ranks.columns = ["plain", "flat"], ["rank plain", "rank flat"]
    table = (
        ends.join(ranks).reset_index().merge(kernels[name][["n", "seed", "ntk"]])
    )
    results[name] = (
        table.merge(directions[name]).merge(frozen[name]).merge(copies[name])
    )

LEARNERS = {
    "plain": "the plain network",
    "flat": "the flat network",
    "own": "NTK, plain directions<br>from the same images",
    "other": "NTK, plain directions<br>from other images",
    "other flat": "NTK, flat directions<br>from other images",
    "sparse": "frozen neurons, sparse",
    "dense": "frozen neurons, dense",
    "copy of plain": "student of the<br>plain network",
    "copy of ntk": "student of the NTK",
}
chapter.table(
    {"gap and rank": label}
    | {
        data.title(name): gap_and_rank(t[key] - t.ntk, t.get(f"rank {key}"))
        for name, t in results.items()
    }
    for key, label in LEARNERS.items()
)
if results:
    neurons = np.mean([table.kept.mean() for table in results.values()])
    chapter.say(
        f"The sparse fit keeps {neurons:.0f} of its {8 * size:,} neurons on average."
    )


# %% tags=["chaotic"]
def cost(name: str, learner: str, rival: str, allowed: float) -> lf.Estimate:
    """The learner's lag behind its rival, less a share of the plain network's gap."""
    t = results[name]
    return lf.mean_estimate(t[learner] - t[rival] - allowed * (t.plain - t.ntk))


LESS_HALF = "The cost, less half of the plain network's gap."
chapter.claims(
    Claim.own(
        "directions-<name>",
        "On <name> a kernel given the plain directions from other images loses to "
        "the NTK.",
    )
    .each(name=data)
    .above(0, lambda name: cost(name, "other", "ntk", 0), "Its gap, in points."),
    Claim.own(
        "sparsity-<name>",
        "On <name> sparsity among frozen neurons costs less than half of the gap.",
    )
    .each(name=data)
    .at_most(0, lambda name: cost(name, "sparse", "dense", 0.5), LESS_HALF),
    Claim.own(
        "student-<name>",
        "On <name> the NTK's student has less than half of the gap.",
    )
    .each(name=data)
    .at_most(0, lambda name: cost(name, "copy of ntk", "ntk", 0.5), LESS_HALF),
)

# %% [markdown] tags=["edition"]
# - **The directions are enough to carry the effect.** Given the plain network's directions, a kernel with no
#   sparsity has the network's whole gap. About half of that comes from the trap. With directions learnt on
#   other images the gap is roughly halved, and on Fashion-MNIST it cannot be told from zero. But that kernel
#   has had the use of twice as many labels as the NTK, $n$ for its directions and $n$ for its fit, and it
#   still does not beat the NTK. With the flat network's directions it does, though on Fashion-MNIST the
#   interval reaches zero.
# - **Sparsity hurts too, against our prediction.** Among frozen neurons, the sparse fit loses to the dense
#   one. On MNIST it loses by about as much as the plain network's whole gap, and on Fashion-MNIST by more
#   than that set's gap. On CIFAR-10 the test is undecided. Yet the sparse fit's rank is far above the plain
#   network's. So sparsity, which {cite:t}`petrini2022` blame, can do harm on images with no collapse at all.
# - **Neither few neurons nor few directions are a barrier in themselves.** Ten neurons copy the plain network
#   with no loss to speak of. Ten others come close to the NTK's error. On two of the sets, the test shows
#   that they miss it by less than half of the plain network's gap.
#
# So about ten directions *can* do most of the job, if they are well chosen. That suggests that the plain
# network loses by committing to the few that its own labels point to. It does not prove it, because the
# student has biases, sees many more images, and may use more directions than the plain network does.

# %% [markdown]
# ## Could something else explain it?
#
# The dial might work for a reason that has nothing to do with collapse. If so, some more ordinary change
# should do as well. We try five such rivals.
#
# - **Width.** By default our networks are narrow, whereas those of {cite:t}`petrini2022` have 1,000 neurons.
#   Perhaps only a narrow network needs the help. So we train the plain and the flat network again with more
#   neurons.
# - **Averaging.** A flat network might be just several plain ones in one. So we average the outputs of plain
#   networks with different initial weights.
# - **Whitening.** Images vary far more along some directions than along others, and Eq. 13.3 might only be
#   evening that out. To *whiten* the inputs is to even it out beforehand, by shrinking the directions of
#   large variance. We do so at three strengths, for the plain network and for the NTK.
# - **Adam.** This optimiser gives each weight a step size of its own. With the squared error as the loss, it
#   is what a practitioner would try first. We try three learning rates, on a ReLU network with biases and
#   with small batches of images.
# - **A better kernel.** The NTK of one hidden layer is an arbitrary rival, and it may be easy to beat. So we
#   also try the NTKs of deeper networks, and Laplace and Gaussian kernels. These two fall exponentially with
#   the distance between two inputs, and with its square. We try several rates of that fall.
#
# The code fits each rival at each of its settings, and records the validation and test errors.


# %%
def whitened(x: np.ndarray, n: int, floor: float) -> np.ndarray:
    """Shrink the directions in which the first n rows have a variance above `floor`."""
    _, singular_values, axes = np.linalg.svd(x[:n], full_matrices=False)
    gains = np.sqrt(floor / (floor + singular_values**2 / n))
    return lf.normalise(x - (x @ axes.T * (1 - gains)) @ axes)


def scores(families: dict, y_test: np.ndarray, n: int) -> dict:
    """For each family of learners, the errors of each of its settings."""
    result = {}
    for family, settings in families.items():
        tried = pd.DataFrame(errors(outputs, y_test, n) for outputs in settings)
        result[family] = tried.test.to_numpy()
        result[f"{family} validation"] = tried.validation.to_numpy()
    return result


def rival_networks(
    images: lf.ImageSet, n: int, n_test: int, seed: int, width: int, ensemble: int
) -> dict:
    task = lf.parity_task(images, n, n_test, [seed, n])
    x, y, x_test = task.x, task.y, task.x_test
    members = [
        lf.fit_feature_classifier(x, y, [seed, n, 1 + k], width)
        for k in range(ensemble)
    ]
    families = {"ensemble": [sum(f(x_test) for f in members)]}
    families |= {"whitened plain": [], "whitened ntk": [], "adam": []}
    for floor in (3, 30, 300):  # a pixel's variance is 1 on average
        z = whitened(np.vstack([x, x_test]), n, floor)
        network = lf.fit_feature_classifier(z[:n], y, [seed, n, 1], width)
        families["whitened plain"].append(network(z[n:]))
        families["whitened ntk"].append(lf.fit_lazy_classifier(z[:n], y)(z[n:]))
    for rate in (0.001, 0.003, 0.01):
        network = lf.fit_adam(
            x, y, width, seed, steps=n, batch=128, learning_rate=rate
        )
        families["adam"].append(network(x_test))
    return scores(families, task.y_test, n)


# %% tags=["control"]
def rival_kernels(images: lf.ImageSet, n: int, n_test: int, seed: int) -> dict:
    task = lf.parity_task(images, n, n_test, [seed, n])
    x = np.vstack([task.x, task.x_test]) / np.sqrt(task.x.shape[1])
    distance = np.sqrt(np.maximum(2 - 2 * x @ x[:n].T, 0))
    outputs = []
    for depth in (1, 2, 4):
        outputs.append(kernel_machine(lf.ntk(x, x[:n], depth), task.y, 1e6))
    for power in (1, 2):  # Laplace, then Gaussian
        for sharpness in (0.5, 1, 2, 4):
            gram = np.exp(-sharpness * distance**power)
            outputs.append(kernel_machine(gram, task.y, 1e6))
    return scores({"kernel": outputs}, task.y_test, n)


tuned = data.sweep(rival_kernels, draws, sizes, n_test)
rivals = data.sweep(
    rival_networks, seeds, [size], n_test, width=width, ensemble=ensemble
)
widened = {
    p: data.sweep(network_run, wide_seeds, [size], n_test, flatten=p, width=wide)
    for p in (0, 1)
}

# %% [markdown]
# A rival with several settings gets two chances. In the first, its setting is chosen on the validation images
# of each draw, as a user would choose it. But those images are few, so the choice can be unlucky. In the
# second, it gets the setting with the lowest mean *test* error, which we call choosing in **hindsight**.
# Hindsight favours the rival, and it is what the claims use.
#
# The table gives each rival's gap to the NTK at the main size, first as chosen on validation and then in
# hindsight. A rival does as well as the dial if its gap is as low as the flat network's, in the first row.


# %%
def chosen(table: pd.DataFrame, family: str) -> np.ndarray:
    best = np.stack(table[f"{family} validation"]).argmin(axis=1)
    return np.stack(table[family])[np.arange(len(table)), best]


def in_hindsight(table: pd.DataFrame, family: str) -> np.ndarray:
    tests = np.stack(table[family])
    return tests[:, tests.mean(axis=0).argmin()]


def with_flat(name: str, table: pd.DataFrame) -> pd.DataFrame:
    """The table, with the errors of the flat network and of the NTK on its draws."""
    ours = dial[name].query("flatten == 1").rename(columns={"test": "flat"})
    return table.merge(ours[["n", "seed", "flat", "ntk"]])


FAMILIES = {
    "ensemble": f"the mean of {ensemble} plain networks",
    "whitened plain": "the plain network on whitened inputs",
    "whitened ntk": "the NTK on whitened inputs",
    "adam": "Adam",
    "kernel": "a tuned kernel",
}
controls = {name: with_flat(name, rivals[name].merge(tuned[name])) for name in dial}
wide_gaps = {
    (p, name): with_flat(name, table).eval("gap = test - ntk")
    for p, tables in widened.items()
    for name, table in tables.items()
}


# %% tags=["hide-input", "chaotic"]
def both_chances(table: pd.DataFrame, family: str) -> str:
    text = gap_and_rank(chosen(table, family) - table.ntk)
    if family == "ensemble":
        return text
    best = np.mean(in_hindsight(table, family) - table.ntk)
    return f"{text}<br>hindsight {page.number(best, 2)}"


rows = [{"gap": "the flat network"}]
rows[0] |= {
    data.title(name): gap_and_rank(t.flat - t.ntk) for name, t in controls.items()
}
for p, label in ((0, "plain"), (1, "flat")):
    tables = {data.title(name): wide_gaps[p, name] for name in controls}
    cells = {title: gap_and_rank(t.gap, t["rank"]) for title, t in tables.items()}
    rows.append({"gap": f"{label}, with<br>{wide:,} neurons"} | cells)
for family, label in FAMILIES.items():
    cells = {
        data.title(name): both_chances(t, family) for name, t in controls.items()
    }
    two_lines = label.replace(" on ", " on<br>").replace(" of ", " of<br>")
    rows.append({"gap": two_lines} | cells)
chapter.table(rows)


# %% tags=["chaotic"]
def least_lead(rival: str) -> lf.Estimate | None:
    leads = [
        setting - table.flat
        for table in controls.values()
        for setting in np.stack(table[rival]).T
    ]
    return lf.least_estimate(leads) if leads else None


wide_leads = [wide_gaps[0, name].test - wide_gaps[1, name].test for name in dial]
EACH = "The smallest lead over the sets and the rival's settings, in points."
chapter.claims(
    Claim.own(
        "explain-width",
        f"With {wide:,} neurons the flat network beats the plain one, on every "
        "set.",
    ).above(0, lf.least_estimate(wide_leads) if dial else None, EACH),
    Claim.own("explain-<rival>", "The flat network beats <rival>, on every set.")
    .each(rival=FAMILIES)
    .above(0, least_lead, EACH),
)

# %% [markdown]
# Kernels are cheap to fit, so we also tuned them at every size in `sizes`, and on all the draws of chapter
# 13. The next table gives the flat network's error minus the tuned kernel's, in percentage points. A negative
# number is a lead for the network.

# %% tags=["hide-input", "chaotic"]
chapter.table(
    {
        "task": f"{data.title(name)}, {n:,}",
        "kernel chosen on validation": gap_and_rank(t.flat - chosen(t, "kernel")),
        "best kernel in hindsight": gap_and_rank(
            t.flat - in_hindsight(t, "kernel")
        ),
    }
    for name in dial
    for n, t in with_flat(name, tuned[name]).groupby("n")
)

# %% [markdown] tags=["edition"]
# Four of the five rivals fail to explain the dial.
#
# - At the larger width, the plain and the flat network each have much the same gap as when narrow, and the
#   plain network's rank hardly changes.
# - An average of plain networks gains next to nothing over a single one.
# - Whitening leaves the plain network behind the NTK.
# - Adam closes most of the plain network's gap on two sets, but does not reach the flat network.
#
# **The fifth takes away part of the story.** A better kernel also beats the NTK, clearly so on MNIST and
# CIFAR-10. Chosen in hindsight, it is level with the flat network or just ahead of it on MNIST, and behind it
# on Fashion-MNIST. On CIFAR-10 it is level up to 512 images, and ahead at 2,500. Chosen on the few validation
# images, it is often behind the flat network. Whitening also brings the NTK close to the flat network on
# Fashion-MNIST. So flattening cures the network's loss to its own NTK. But we have not shown that learning
# features beats *kernels in general* on these images.

# %% [markdown]
# ## All the controls together
#
# The figure gathers the main gaps of the two large tables, with each rival's setting chosen on the validation
# images.


# %% tags=["hide-input"]
def gap_panel(title: str, labels: dict, gaps: Callable) -> object:
    axes = plots.panel("error minus the NTK's (points)", "", title, size=(3.5, 3.6))
    axes.axvline(0, color=plots.COLOURS["ntk"], lw=1, label="_NTK")
    for name, colour in zip(dial, plots.shades(3), strict=False):
        means = [lf.mean_estimate(gaps(name, key)) for key in labels]
        axes.errorbar(
            [mean.value for mean in means],
            range(len(labels)),
            xerr=np.nan_to_num(
                [mean.high - mean.value for mean in means], posinf=0
            ),
            fmt="o",
            color=colour,
            label=data.title(name),
        )
    axes.set_yticks(range(len(labels)), labels.values())
    axes.set_ylim(len(labels) - 0.5, -2.2)
    axes.legend(loc="upper right", handletextpad=0.2)
    return axes


def rival_gap(name: str, family: str) -> pd.Series:
    table = controls[name]
    return (table.flat if family == "flat" else chosen(table, family)) - table.ntk


KINDS = {
    "plain": "plain network",
    "own": "kernel on its\ndirections",
    "other": "on those from\nother images",
    "sparse": "few random\nneurons",
    "dense": "many random\nneurons",
}
RIVALS = {
    "flat": "flat network",
    "ensemble": "mean of plain\nnetworks",
    "whitened plain": "plain, on\nwhitened inputs",
    "adam": "Adam",
    "kernel": "tuned kernel",
}
chapter.figure(
    "controls",
    [
        gap_panel(
            "What does harm",
            KINDS,
            lambda name, key: results[name][key] - results[name].ntk,
        ),
        gap_panel("Other cures", RIVALS, rival_gap),
    ],
    alt="The test error of ten learners less the NTK's, on three image sets.",
    caption=f"**Each learner's test error minus the NTK's**, in percentage points, with {size} training images. To the left of the orange line a learner beats the NTK. The first panel sets the plain network beside learners that have only its few directions, or only few neurons. The second sets the flat network beside other cures. To whiten the inputs is to even out their variance. Bars are 95% intervals.",
)

# %% [markdown]
# ## What this cannot show
#
# - The sparse fit on frozen neurons may keep up to $n$ of them, which can be more than the network has.
# - {cite:t}`radhakrishnan2024` describe feature learning by a matrix much like $C$, which they too hand to a
#   kernel. They refine theirs over several rounds, and we did not.
#
# ## Problem
#
# The student of the NTK sees far more images than its teacher was trained on. Predict what happens to
# its gap if you lower `unlabelled` until it equals `size`, and then rerun the chapter. What would each
# outcome say about whether a network could find those ten neurons from its own training set? Look at how
# `students` sets the number of steps, and say what else your change has altered.

# %% tags=["remove-cell"]
chapter.verdicts()
