# %% [markdown]
# # Your data
#
# Does learning features help on *your* problem? The theory gives a hint, but a table of a few
# hundred rows is quick to measure. This chapter runs both regimes on one table, on the same splits,
# and gives a verdict with an interval.
#
# {glue:text}`verdict`
#
# To get this page for a file of your own:
#
# ```bash
# lazyfeat compare my_table.csv --target price
# ```

# %% tags=["parameters"]
profile = "laptop"  # or smoke or paper, which replace values not passed with -p
file = ""  # a CSV, TSV, xlsx or npz file; empty means the embedded diabetes table
target = ""  # the column to predict; empty means y, or the example's target
task = "auto"  # auto, regression or classification
drop = []  # columns to leave out
categorical = []  # columns whose numbers are codes for categories
decimal = ""  # the decimal mark, if the file leaves it open
sheet = ""  # the sheet of an xlsx file, if several could be meant
max_rows = 600  # above this many rows, a random sample is used
solver = "auto"  # exact or descent; auto takes the exact one where it is quick
seed = 0  # fixes the sample and the splits

# %% tags=["hide-input"]
from lazyfeat.publishing.page import (
    Chapter,
    Choice,
    Claim,
    Integer,
    Text,
    as_text,
    plots,
)

chapter = Chapter(
    "10_your_data",
    globals(),
    file=Text(),
    target=Text(),
    task=Choice(("auto", "regression", "classification")),
    drop=Text(many=True),
    categorical=Text(many=True),
    decimal=Text(),
    sheet=Text(),
    max_rows=Integer(30, 5000, smoke=40),
    solver=Choice(("auto", "exact", "descent")),
    seed=Integer(0, 2**32),
)
chapter

# %% [markdown]
# ## The table
#
# `read_dataset` finds the header, tells numbers from categories, and reports whatever it sets
# aside. The embedded example has ten measurements of 442 diabetes patients, and the progress of
# their disease a year later {cite:p}`efron2004`.

# %%
import numpy as np
import pandas as pd

import lazyfeat as lf
from lazyfeat.tables.datasets import EXAMPLE

target = target or ("y" if file else "progression")
data = lf.read_dataset(
    file or EXAMPLE,
    target,
    task=task,
    drop=drop,
    categorical=categorical,
    decimal=decimal or None,
    sheet=sheet or None,
)

# %% [markdown]
# ## A fair race
#
# Real labels are noisy, so neither side should interpolate. The feature regime gets the penalty of
# Eq. 2.6,
#
# $$
# \min_\gamma\ \frac1{2n}\sum_i\big(y_i - f(x_i)\big)^2 + \lambda\int\lvert d\gamma\rvert, \tag{2.6}
# $$
#
# and the lazy regime, with the NTK, gets a ridge. Classes are learnt as labels $\pm1$. The rest is
# the same for both.
#
# - Each fifth of the rows is the test set once.
# - A fifth of the other rows chooses the penalty. The remainder is the training set, used at three
#   sizes.
# - Numbers are standardised, and categories encoded, from the training rows alone. A constant
#   coordinate serves as a bias.
#
# Every row is thus predicted once by each regime. The interval is for the mean of the paired
# differences over rows.

# %%
result = lf.compare(data, seed, max_rows, solver)

# %% tags=["hide-input"]
notes = [
    f"The task is {data.task} of “{target}”, from {data.x.shape[1]:,} columns and {len(data.y):,} rows.",
    *data.file_notes,
    *result["notes"],
]
chapter.say("\n".join(f"- {as_text(note)}" for note in notes))

# %% tags=["hide-input", "nbval-ignore-output"]
from lazyfeat.experiments.comparison import summarise

curve = pd.DataFrame(result["curve"])
errors = plots.panel(
    "training rows $n$",
    result["metric"].replace("mean squared error over", "squared error ÷"),
    "Learning curves",
    "x",
)
errors.plot(curve.n, curve.feature, **plots.style("feature"))
errors.plot(curve.n, curve.lazy, **plots.style("ntk"))
errors.plot(
    curve.n,
    [result["baseline"]] * len(curve),
    color=plots.COLOURS["faint"],
    lw=1,
    label="constant guess",
)
errors.set_ylim(bottom=0)
errors.legend()
difference = plots.panel(
    "training rows $n$", "feature − lazy", "Paired difference", "x"
)
difference.axhline(0, color=plots.COLOURS["faint"], lw=1)
plots.estimates(
    difference,
    {
        row.n: lf.Estimate(row.difference, row.low, row.high)
        for row in curve.itertuples()
    },
    color="k",
    marker="o",
    ls="-",
    label="difference",
)
chapter.figure(
    "comparison",
    [errors, difference],
    alt="Test error of both regimes against the number of training rows, and their paired difference with intervals.",
    caption="**Both regimes on the same splits.** Bars are 95% intervals. Below zero, learning features wins.",
)
chapter.quote(
    verdict=" ".join(summarise(result)[:1]), summary=" ".join(summarise(result)[1:])
)

# %% [markdown]
# {glue:text}`summary`
#
# ## Reading the result
#
# - **Feature wins**, with few atoms: the target depends on a few directions, and the columns do not
#   give them away. That is the case of {doc}`spiked covariates <07_spiked_covariates>`.
# - **Lazy wins**: the target varies smoothly along many directions, as in
#   {doc}`the learning curves <04_learning_curves>`.
# - **Neither**: on small noisy tables both often settle on a nearly linear fit. If the difference
#   drifts with $n$, more data may decide it.
#
# The interval treats the rows as independent, and covers the sampling of test rows only. For time
# series, or repeated measurements of one subject, random splits flatter both regimes.
#
# ## Claims

# %% tags=["hide-input", "nbval-ignore-output"]
paired = lf.Estimate(result["difference"], result["low"], result["high"])
claim = Claim(
    "your-data",
    "a question, not a claim of the papers",
    "On this table the feature regime has the lower test error (feature minus lazy).",
    digits=2,
)
chapter.claims([claim.at_most(0, paired, "Paired by row, at the largest size.")])

# %% [markdown]
# ## Where this departs from the paper
#
# Neither paper treats noisy tables. To keep it quick, Eq. 2.6 is solved only to a gap of 3%. That
# can move the choice of penalty in a fold, so treat an interval that barely excludes zero as a tie,
# and try another `seed`.
#
# With many columns or classes even that takes too long, and we train a network with weight decay,
# which has the same minima. It may stop short of the best one, above all at small penalties. The
# summary above says when this was done, and `--solver exact` forbids it.
#
# ## Exercise
#
# Both regimes are scikit-learn estimators. Use them to see the feature regime earn its keep: add
# ten columns of pure noise to a target that depends on one.

# %% tags=["hide-cell"]
from sklearn.model_selection import cross_val_score

x = np.random.default_rng(0).standard_normal((100, 11))
for columns in (1, 11):
    for model in (
        lf.FeatureRegressor(penalty=0.003),
        lf.LazyRegressor(penalty=0.0001),
    ):
        score = cross_val_score(model, x[:, :columns], np.abs(x[:, 0]), cv=2).mean()
        print(
            f"{type(model).__name__} with {columns - 1} noise columns: R² = {round(score, 1) + 0:.1f}"
        )
