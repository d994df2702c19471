# %% [markdown]
# # Your data
#
# Does learning features help on *your* problem? The theory gives a hint, but on a table of a few hundred rows
# it is quick to measure. Name the file, and the column to predict:
#
# ```bash
# lazyfeat compare my_table.csv --target price
# ```
#
# The command races a network that learns features against a lazy one, whose neurons hardly move. It prints a
# verdict and writes a report about your file. This chapter explains how the verdict is reached, on four
# tables. Three are made up, one for each way in which the race can end: features win, laziness wins, or
# neither does. The fourth is real. The question here is your own, and no claim of the papers is at stake.
#
# {glue:text}`answer`

# %% tags=["parameters"]
profile = "laptop"  # smoke, laptop, edition or paper: sets what you leave as is
file = ""  # a CSV, TSV, xlsx, Parquet or npz file; empty means the example
target = ""  # the column to predict; empty means y, or the example's target
task = "auto"  # auto, regression or classification
drop = []  # columns to leave out
categorical = []  # columns whose numbers are codes for categories
keep = []  # columns that are inputs, though they look like identifiers
ignore_case = []  # columns in which upper and lower case mean the same
missing = []  # cells that mean a gap, such as -200
skip_rows = []  # the numbers of rows that hold units or totals
decimal = ""  # the decimal mark, if the file leaves it open
sheet = ""  # the sheet of an xlsx file, if several could be meant
max_rows = 600  # above this many rows, a random sample is used
solver = "auto"  # exact or descent; auto takes the exact one where it is quick
repeats = 2  # rounds of five-fold cross-validation
seed = 0  # fixes the sample and the splits
first_seed = 0  # added to that seed

# %% tags=["hide-input"]
from lazyfeat.publishing import page
from lazyfeat.publishing.page import Choice, Integer, Text, plots

chapter = page.Chapter(
    "10_your_data",
    globals(),
    file=Text(),
    target=Text(),
    task=Choice(("auto", "regression", "classification")),
    drop=Text(many=True),
    categorical=Text(many=True),
    keep=Text(many=True),
    ignore_case=Text(many=True),
    missing=Text(many=True),
    skip_rows=Text(many=True),
    decimal=Text(),
    sheet=Text(),
    max_rows=Integer(30, 5000, smoke=40),
    solver=Choice(("auto", "exact", "descent"), smoke="descent"),
    repeats=Integer(1, 20, smoke=1),
    seed=Integer(0, 2**32),
)

# %% [markdown]
# ## Four tables
#
# Each row of a table is one example. One column is the target, and the others form the input $x$. In the
# three made-up tables, the inputs are independent standard normal numbers.
#
# - **Hidden ridge.** The target is $\lvert x_1\rvert$ plus a little noise, and the other 29 columns are
#   useless. A function that varies along one direction only is called a *ridge*, after its shape. As with the
#   {doc}`spiked covariates <07_spiked_covariates>`, the difficulty is to find that direction. Once it is
#   found two neurons are enough, since $\lvert x_1\rvert = \sigma(x_1) + \sigma(-x_1)$. This should suit the
#   feature regime.
# - **Length.** The target is the length $\lVert x\rVert$ of an input with four columns. On the unit sphere
#   this is the constant target of {doc}`the learning curves <04_learning_curves>`, which needs neurons in
#   every direction. This should suit the lazy regime.
# - **Noise.** The target is drawn independently of the inputs, so there is nothing to learn.
# - **A real table.** This is the `file` named in the parameters. If none is named, it holds ten measurements
#   of each of 442 diabetes patients, and the target is the progress of their disease a year later
#   {cite:p}`efron2004`.
#
# The function `lf.compare` runs the race. Beside the two regimes it fits two standard models, a linear one
# and gradient boosting, to show whether a network is worth using at all. It divides the rows several times
# into some to learn from and some to test on. Each such division is a *split*, and all four models get the
# same splits. The next section gives the details. First we run it on the made-up tables.

# %%
import numpy as np

import lazyfeat as lf
from lazyfeat.tables.datasets import EXAMPLE

rng = np.random.default_rng(seed + first_seed)
wide, narrow = rng.standard_normal((400, 30)), rng.standard_normal((250, 4))
made_to_order = {
    "hidden ridge": (wide, np.abs(wide[:, 0]) + 0.2 * rng.standard_normal(400)),
    "length": (narrow, np.linalg.norm(narrow, axis=1)),
    "noise": (wide, rng.standard_normal(400)),
}
options = {
    "seed": seed + first_seed,
    "max_rows": max_rows,
    "solver": solver,
    "repeats": repeats,
}
results = {}
for name, table in made_to_order.items():
    with chapter.replaying():
        results[name] = lf.compare(table, curves=False, **options)

# %% [markdown]
# Then we read the real table, and run the same race on it. When the target is a number, the error is the mean
# squared error divided by the target's variance, so that always guessing the mean has an error of about 1.
# When the target is a class, the error is the share of rows that are classified wrongly.

# %%
column = target or ("y" if file else "progression")
data = lf.read_dataset(
    file or EXAMPLE,
    column,
    task=task,
    drop=drop,
    categorical=categorical,
    keep=keep,
    ignore_case=ignore_case,
    missing=missing,
    skip_rows=skip_rows,
    decimal=decimal or None,
    sheet=sheet or None,
)
real = "your table" if file else "diabetes"
with chapter.replaying():
    result = results[real] = lf.compare(data, **options)

# %% tags=["hide-input", "nbval-ignore-output"]
import textwrap

STYLES = {
    "feature": plots.style("feature"),
    "lazy": plots.style("ntk"),
    "linear": {"color": plots.COLOURS["other"], "marker": "^", "label": "linear"},
    "boosting": {"color": "#8e5ea2", "marker": "D", "label": "boosting"},
}
panels = []
for name, outcome in results.items():
    metric = outcome["metric"].replace("mean squared error over", "squared error ÷")
    axes = plots.panel("model", metric, name.capitalize(), size=(3.5, 2.3))
    for position, (model, style) in enumerate(STYLES.items()):
        errors = outcome["errors"][model]
        places = position + np.linspace(-0.25, 0.25, len(errors))
        axes.plot(places, errors, ls="", **style)
    axes.axhline(
        outcome["baseline"],
        color=plots.COLOURS["faint"],
        lw=1,
        ls=":",
        label="_constant guess",
    )
    axes.set_xticks(range(len(STYLES)), list(STYLES))
    if min(outcome[model] for model in STYLES) > 0 and name == "length":
        axes.set_yscale("log")
    else:
        axes.set_ylim(bottom=0)
    panels.append(axes)
chapter.figure(
    "outcomes",
    panels,
    alt="Test errors of the feature regime, the lazy regime, a linear model and gradient boosting on each split, beside that of a constant guess.",
    caption="**Four models on the same splits.** They are a network that learns features, a lazy one, a linear model and gradient boosting. Each panel is one table. The target of *hidden ridge* depends on one column, and that of *length* is the length of a row. Each marker is the test error on one split of its rows into training and test sets. Lower is better. The dotted line is the error of a constant guess.",
    main=[1, 2],
)
chapter.table(
    {
        "Table": name.capitalize(),
        "Feature − lazy (95% interval)": page.with_interval(
            lf.Estimate(outcome["difference"], outcome["low"], outcome["high"]), 2
        ),
        "Verdict": "<br>".join(
            textwrap.wrap(
                lf.summarise(outcome)[0].replace(" on these data", ""), 38
            )
        ),
    }
    for name, outcome in results.items()
)
chapter.quote(
    answer=f"For {'your table' if file else 'the real table'}: {lf.summarise(result)[0]}",
    summary=" ".join(lf.summarise(result)[1:]),
    splits=len(result["errors"]["feature"]),
)

# %% tags=["remove-cell"]
# The kernel's errors do not depend on a solver's path, so nbval can compare them.
for name, outcome in results.items():
    print(name, page.number(outcome["lazy"], 2))

# %% [markdown] tags=["edition"]
# The made-up tables end as they were designed to. On the hidden ridge the feature regime has a far lower
# error than the lazy one. On the length the lazy regime is ahead, and both errors are so small that the panel
# needs a logarithmic axis. On the noise no model clearly beats the constant guess.

# %% [markdown]
# In the table of verdicts, "feature − lazy" is the difference of the two regimes' mean errors, so a negative
# number favours the feature regime.
#
# In the figure, the markers of one model scatter from split to split. Part of that scatter is shared, because
# test rows that are hard for one model tend to be hard for all four. Subtracting two models' errors on the
# same split cancels the shared part. So the verdict rests on such differences.
#
# ## A fair race
#
# Real labels are noisy, and a model that fits them exactly fits their noise too. So each model gets a
# *penalty*, which trades a close fit against a simple predictor. The feature regime minimises
#
# $$
# \min_\gamma\ \frac1{2n}\sum_i\big(y_i - f(x_i)\big)^2 + \lambda\int\lvert d\gamma\rvert. \tag{2.6}
# $$
#
# This is the loss with weight decay, Eq. 0.7, for a network of unlimited width. As in Eq. 2.4, $\gamma$ says
# how much weight the network $f$ puts on each direction, so the integral is the network's norm. The first
# term is the miss on the $n$ training rows, and $\lambda$ is the strength of the penalty. The equation is
# numbered with those of chapter 2, because it is the penalised form of Eq. 2.5.
#
# The other three models are these.
#
# - The **lazy regime** is kernel regression with the NTK. Its penalty is a number added to the diagonal of
#   the kernel matrix. That number is also called a ridge, but has nothing to do with the shape of our first
#   target.
# - The **linear model** is least squares with a penalty on its squared weights, known as ridge regression.
#   For classes it is logistic regression.
# - **Gradient boosting** is a sum of small decision trees, each fitted to what the earlier ones missed. It is
#   what most people would try on a table. The number of trees stands in for its penalty.
#
# When the target is a class, both regimes learn it by fitting the labels $+1$ and $-1$. The rest of the
# procedure, called *cross-validation*, is the same for all four models.
#
# - The rows are cut into five equal parts, called *folds*. Each fold is the test set once, which makes one
#   round of five splits. Then the rows are shuffled for the next round, and `repeats` sets the number of
#   rounds.
# - Copies of a row stay in the same fold. Otherwise a model would be tested on rows that it has seen.
# - Of the rows outside the test fold, a fifth is held back to choose the penalty. The remainder is the
#   training set.
# - Each column of numbers is standardised to mean 0 and variance 1, and each column of categories is encoded
#   as numbers. Both are worked out from the training rows alone, so that nothing leaks from the test rows. A
#   constant coordinate serves as a bias.
#
# ## An interval for cross-validation
#
# Could the difference between the regimes be an accident of the rows that we happen to have? To answer that,
# we need an interval for it. We have $J =$ {glue:text}`splits` splits. Let $\delta_j$ be the feature regime's
# error minus the lazy regime's on split $j$. Let $\bar\delta$ be the mean of these differences, and $s^2$
# their sample variance.
#
# If the splits were independent, $\bar\delta$ would have a variance of about $s^2/J$. But they are not, since
# their training sets overlap. That formula would shrink to zero if we merely reshuffled the same rows more
# often, although we would have no new data. {cite:t}`nadeau2003` correct it by adding a term to $1/J$. The
# term is the number of test rows divided by the number of other rows. With one fold against four, that is a
# quarter:
#
# $$
# \operatorname{Var}\bar\delta \approx \Big(\frac1J + \frac14\Big)\,s^2.
# $$
#
# The 95% interval reaches to either side of $\bar\delta$ by a multiple of the square root of this variance.
# Since $s^2$ is itself an estimate, the multiple comes from Student's distribution with $J - 1$ degrees of
# freedom. We compute the interval by hand for the real table, and check it against the package.

# %%
from scipy import stats

differences = np.subtract(result["errors"]["feature"], result["errors"]["lazy"])
splits = len(differences)
variance = (1 / splits + 1 / 4) * differences.var(ddof=1)
half_width = stats.t.ppf(0.975, splits - 1) * np.sqrt(variance)
by_hand = differences.mean() - half_width, differences.mean() + half_width
agree = np.allclose(by_hand, (result["low"], result["high"]), atol=1e-4)
print(f"The two intervals agree: {agree}")

# %% [markdown]
# The correction is only an approximation. The script `benchmarks/verdicts.py` measures how often it leads to
# a wrong verdict.
#
# ## From intervals to a verdict
#
# Say that one model *clearly beats* another if the interval for the difference of their errors lies wholly on
# its side of zero. The verdict then comes from three questions.
#
# 1. **Was anything learnt?** A model has learnt something if it clearly beats the best constant guess. For
#    this question the difference on each split is divided by the sum of the two errors, so that a few extreme
#    targets cannot dominate it. If one class is rare, always guessing the common class is hard to beat. So it
#    also counts if a model clearly *ranks* the rows, giving those of each class higher scores for that class
#    than the others. If no model does either, nothing was learnt.
# 2. **Does a regime win?** A regime wins if it has learnt something and clearly beats the other regime. An
#    interval that holds zero is no proof of a tie, because the rows may be too few to tell.
# 3. **Would a linear model do?** We say that it does as well as the regimes if three things hold. It has
#    learnt something. Neither regime clearly beats it. And its mean error is above neither regime's by more
#    than 5% of the constant guess's error. It is then the model to use, unless gradient boosting clearly
#    beats it. Otherwise the advice is to use the model with the lowest error.
#
# ## The real table
#
# The function `read_dataset` finds the row of column names, and tells columns of numbers from columns of
# categories. If a cell could be meant in two ways, it stops and names the option that settles the matter.
# Below is what it found in the real table.
#
# A verdict holds for one amount of data. To see how it depends on that amount, `compare` also runs the race
# with a half and a quarter of the training rows.

# %% tags=["hide-input", "nbval-ignore-output"]
sentences = lf.summarise(result)
notes = [
    f"The task is {data.task} of “{column}”, from {data.x.shape[1]:,} columns and {len(data.y):,} rows.",
    *data.file_notes,
    *(note for note in result["notes"] if note not in sentences),
]
chapter.say("\n".join(f"- {page.as_text(note)}" for note in notes))

sizes = [point["n"] for point in result["curve"]]
curves = plots.panel("training rows $n$", metric, "Learning curves", "x")
for model, style in STYLES.items():
    curves.plot(sizes, [point[model] for point in result["curve"]], **style)
faint = {"color": plots.COLOURS["faint"], "lw": 1}
curves.axhline(result["baseline"], ls=":", label="constant guess", **faint)
curves.set_ylim(bottom=0)
curves.legend()
gap = plots.panel("training rows $n$", "feature − lazy", "Paired difference", "x")
gap.axhline(0, **faint)
intervals = {
    point["n"]: lf.Estimate(point["difference"], point["low"], point["high"])
    for point in result["curve"]
}
plots.estimates(gap, intervals, color="k", marker="o", ls="-", label="difference")
chapter.figure(
    "comparison",
    [curves, gap],
    alt="Test error of the four models against the number of training rows, and the regimes' paired difference with intervals.",
    caption="**The real table at three sizes.** Bars are 95% intervals. The two smaller sizes get only one round of five splits. Below zero, the feature regime is ahead.",
)

# %% [markdown]
# The first panel shows how each model's error changes with more training rows. The second shows the
# difference between the regimes, where a bar that crosses zero means that neither clearly beats the other. If
# that difference drifts with $n$, more rows may decide the race, or change its winner. Here is the package's
# summary at the largest size.
#
# {glue:text}`summary`
#
# ## Where this departs from the papers
#
# The papers study how errors fall as $n$ grows, mostly without noise. A verdict here is about one noisy
# table, at one size.
#
# We take the rows to be independent. In a time series, or with repeated measurements of one subject, they are
# not. A random split then puts close relatives of the test rows into the training set, and every model looks
# better than it is.
#
# The *exact solver* minimises Eq. 2.6 directly, with no gradient descent. To keep the race quick, it stops at
# a *duality gap* of 3%. This means that the value of Eq. 2.6 is estimated to be within 3% of its minimum.
# With many columns or classes even that takes too long. We then train a network by gradient descent with
# weight decay, which has the same minima, as {doc}`the primer <00_primer>` showed. At small penalties,
# descent can stop far short of the best network. The summary says when that may have happened, and
# `--solver exact` forbids the use of descent.
#
# ## Problems
#
# **1.** What does the lazy regime find hard about the hidden ridge: the function $\lvert x_1\rvert$ itself,
# or the useless columns around it? Learn $\lvert x_1\rvert$ with no useless columns, and with ten. Both
# regimes come as scikit-learn estimators, `lf.FeatureRegressor` and `lf.LazyRegressor`, so you can score them
# with that library's `cross_val_score`.

# %% tags=["hide-cell"]
from sklearn.model_selection import cross_val_score

x = np.random.default_rng(first_seed).standard_normal((100, 11))
y = np.abs(x[:, 0])
models = {
    "feature": lf.FeatureRegressor(penalty=0.003, solver="descent"),
    "lazy": lf.LazyRegressor(penalty=0.0001),
}
scores = {
    (name, columns): cross_val_score(model, x[:, :columns], y).mean()
    for name, model in models.items()
    for columns in (1, 11)
}
for name in models:
    chapter.say(
        f"The {name} regime explains {scores[name, 1]:.0%} of the variance with no useless "
        f"columns, and {scores[name, 11]:.0%} with ten."
    )

# %% [markdown]
# **2.** Where does the quarter in the variance come from? Suppose that all the $\delta_j$ have the same mean
# and the same variance $v$, and that any two of them have the correlation $\rho$. Show that $s^2$ has the
# mean $(1 - \rho)\,v$, and that
#
# $$
# \operatorname{Var}\bar\delta = \Big(\frac1J + \frac\rho{1 - \rho}\Big)\,\mathbb E\,s^2.
# $$
#
# Which $\rho$ does the correction assume?
#
# **3.** Suppose that you raise `repeats` from 2 to 20, and that $s^2$ stays the same. By what factor should
# an interval narrow? By what factor would it narrow if the splits were independent? Rerun the chapter with
# both values, and compare the widths of the intervals with your prediction.

# %% tags=["remove-cell"]
chapter.verdicts()
