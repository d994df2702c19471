"""`compare`: run every model on every split, and gather the result."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from lazyfeat.checks import as_integer
from lazyfeat.comparison import contestants
from lazyfeat.comparison.architecture import (
    architecture_for,
    describe,
    input_width,
    run_trained,
)
from lazyfeat.comparison.flat_images import square_shape
from lazyfeat.comparison.splits import FOLDS, Sample, constant_error, find_originals, split_rows
from lazyfeat.comparison.summary import FORMAT, cautions
from lazyfeat.comparison.verdict import (
    MODELS,
    REGIMES,
    cross_validation_estimate,
    judge,
    ranking_models,
)
from lazyfeat.learners.torch_data import as_array
from lazyfeat.runs.sweeps import sweep
from lazyfeat.tables.arrays import from_arrays
from lazyfeat.tables.dataset import Dataset
from lazyfeat.tables.datasets import read_dataset
from lazyfeat.tables.selection import MIN_ROWS
from lazyfeat.tables.sources import from_frame

MAX_ROWS, MAX_REPEATS, MAX_STARTS = 5000, 20, 256
SOLVERS = ("auto", "exact", "descent")

_SMALLEST_SIZE = 8
# The exact solver is quick while networks × rows × (inputs + 10) is at most this.
_QUICK_WORK, _LEAST_ROWS_COUNTED = 10_000, 150


def compare(
    data: Any,
    seed: int = 0,
    max_rows: int = 600,
    solver: str = "auto",
    *,
    target: str | None = None,
    task: str = "auto",
    repeats: int = 2,
    curves: bool = True,
    model: Callable[..., Any] | None = None,
    starts: int = 8,
    training: dict[str, Any] | None = None,
) -> dict[str, Any]:
    """Cross-validate both regimes, a linear model and gradient boosting, and give a verdict.

    `data` is a DataFrame with the column `target`, a pair (x, y), or what `read_dataset` returned.
    Above `max_rows` a random sample is used. Five-fold cross-validation is run `repeats` times; a
    fifth of the rows outside the test fold chooses each model's penalty, and the others train it.
    `curves` adds two smaller training sizes. `solver` is that of `FeatureRegressor`, and "auto"
    takes the exact one where it is quick.

    `model` is a function that makes a torch module, with one output or one for each class. If it
    needs arguments, it gets the number of inputs, and then that of the outputs. Both regimes are
    then that architecture, trained by `fit_module` with gradient descent and stopped early: at
    α = 1 to learn features, and at α = 1e4 to be lazy. Each averages `starts` initialisations.
    `training` has options for both, and `alpha` and `flatten` for the first.

    The result is ready for JSON, and depends only on the data and the arguments. `summarise` puts
    it in words, and docs/formats.md lists its fields.

    >>> rows = np.random.default_rng(0).standard_normal((200, 6))
    >>> lf.compare((rows, abs(rows[:, 0])), solver="descent", curves=False)["verdict"]
    'feature'
    """
    if solver not in SOLVERS:
        raise ValueError(f"solver must be one of {list(SOLVERS)}, not {solver!r}")
    seed, max_rows = as_integer(seed, "seed", 0), _within(max_rows, "max_rows", MIN_ROWS, MAX_ROWS)
    splits = FOLDS * _within(repeats, "repeats", 1, MAX_REPEATS)
    data = as_dataset(data, target, task, for_a_model=model is not None)
    sample, notes = _draw(data, max_rows, seed), list(data.notes)
    count = len(sample.y)
    if count < len(data.y):
        notes.append(
            f"Used a random {count:,} of the {len(data.y):,} rows; --max-rows raises that."
        )
    if sample.originals is not None:
        different = sample.originals.max() + 1
        if different < MIN_ROWS / 2:
            raise ValueError(f"the rows are copies of only {different} different ones")
        notes.append(f"{count - different:,} rows are copies of others, and share their fold.")
    largest = min(len(split_rows(sample, split)[0]) for split in range(splits))
    smaller = sorted({max(_SMALLEST_SIZE, largest // 4), largest // 2}) if curves else []

    if model is None:
        if solver == "auto":
            solver = "exact" if _exact_is_quick(sample) else "descent"
        runners = {
            "feature": partial(contestants.run_feature, sample, solver, largest),
            "lazy": partial(contestants.run_lazy, sample, largest),
        }
    else:
        starts, solver = _within(starts, "starts", 2, MAX_STARTS), "model"
        design = architecture_for(model, sample, data, starts, training or {})
        runners = {regime: partial(run_trained, sample, design, regime) for regime in REGIMES}
    runners["linear"] = partial(contestants.run_linear, sample)
    runners["boosting"] = partial(contestants.run_boosting, sample)
    runs = {name: sweep(run, splits, n=[largest]) for name, run in runners.items()}
    # The smaller sizes only draw the curves, so one round of folds will do.
    early = {name: sweep(run, FOLDS, n=smaller) for name, run in runners.items() if smaller}
    curve = [_point({name: early[name][early[name].n == n] for name in MODELS}) for n in smaller]
    curve.append(_point(runs))

    errors = {name: table.error.to_numpy() for name, table in runs.items()}
    errors["baseline"] = np.array([constant_error(sample, split) for split in range(splits)])
    extrapolated = None
    if model is not None:  # the noise of an average falls as 1/starts
        limits = [2 * runs[regime].error - runs[regime].halved for regime in REGIMES]
        extrapolated = (limits[0] - limits[1]).to_numpy()
    auc, ranks = {}, []
    if sample.classify:
        auc = {name: cross_validation_estimate(table.auc) for name, table in runs.items()}
        distinct = sample.y
        if sample.originals is not None:
            distinct = sample.y[np.unique(sample.originals, return_index=True)[1]]
        ranks = ranking_models(auc, np.bincount(distinct.astype(int)))
    result = {
        "format": FORMAT,
        "task": data.task,
        "metric": "error rate" if sample.classify else "mean squared error over variance",
        "rows": count,
        "columns": data.x.shape[1],
        "seed": seed,
        "solver": solver,
        **({} if model is None else {"starts": starts, "training": design.training}),
        **judge(errors, extrapolated, ranks),
        "auc": {name: vars(area) for name, area in auc.items()},
        **curve[-1],
        "baseline": 1 - np.bincount(sample.y.astype(int)).max() / count if sample.classify else 1.0,
        "errors": errors,
        "penalties": {
            name: list(table.penalty) for name, table in runs.items() if "penalty" in table
        },
        "trees": list(runs["boosting"].trees),
        "curve": curve,
        "dropped_rows": _by_reason(data.dropped_rows),
    }
    if model is not None:
        result["model"] = describe(design, runs["feature"])
    if "sensitivity" in runs["feature"]:
        result["sensitivity"] = {regime: runs[regime].sensitivity.mean() for regime in REGIMES}
    result = _for_json(result)
    return result | {"notes": notes + cautions(result)}


def as_dataset(
    data: Any, target: str | None, task: str = "auto", for_a_model: bool = False
) -> Dataset:
    """Whatever `compare` takes, as a dataset. A user's model gets every column of an array."""
    if isinstance(data, Dataset):
        if target is not None or task not in ("auto", data.task):
            raise ValueError("this dataset has its target and task: give them to read_dataset")
        return data
    if hasattr(data, "columns"):
        if target is None:
            raise ValueError("name the DataFrame's column to predict with target=")
        return read_dataset(data, target, task=task)
    if not isinstance(data, tuple | list) or len(data) != 2 or target is not None:
        raise ValueError(
            "data must be a DataFrame with target=, a pair (x, y), or what read_dataset returned"
        )
    x, y = map(as_array, data)
    if not hasattr(x, "columns"):
        if for_a_model and (shape := square_shape(x)):
            images = from_arrays(np.reshape(x, (-1, *shape)), y, task, None)
            note = f"Took each row as an image of side {shape[-1]}, and scaled its pixels alike."
            return replace(images, input_shape=images.x.shape[1:], notes=(*images.notes, note))
        return from_arrays(x, y, task, None if for_a_model else [])
    if np.shape(y) not in ((len(x),), (len(x), 1)):
        raise ValueError(f"x has {len(x)} rows, so y needs as many entries, not {np.shape(y)}")
    name, x = "y", from_frame(x).frame
    while name in x.columns:
        name += "'"
    return read_dataset(x.assign(**{name: np.ravel(y)}), name, task=task)


def _within(value: Any, name: str, least: int, most: int) -> int:
    if (number := as_integer(value, name, least)) > most:
        raise ValueError(f"{name} must be at most {most:,}, not {number:,}")
    return number


def _draw(data: Dataset, max_rows: int, seed: int) -> Sample:
    rows = np.random.default_rng(seed).permutation(len(data.y))[:max_rows]
    if np.ptp(data.y[rows]) == 0:
        raise ValueError(f"the target never changes in the {len(rows)} rows drawn: raise max_rows")
    x, y, classify = data.x[rows], data.y[rows], data.task == "classification"
    return Sample(x, y, classify, data.categorical, data.image_shape, seed, find_originals(x, y))


def _exact_is_quick(sample: Sample) -> bool:
    """A rule of thumb for about a minute on two cores. It must not depend on the machine."""
    classes = len(np.unique(sample.y)) if sample.classify else 0
    networks, rows = classes if classes > 2 else 1, max(len(sample.y), _LEAST_ROWS_COUNTED)
    return networks * rows * (input_width(sample) + 10) <= _QUICK_WORK


def _point(runs: dict[str, Any]) -> dict[str, Any]:
    """The mean errors at one training size, and the interval of their difference."""
    feature, lazy = runs["feature"], runs["lazy"]
    gap = cross_validation_estimate(feature.error.to_numpy() - lazy.error.to_numpy())
    point = {"n": int(feature.n.iloc[0])} | {name: runs[name].error.mean() for name in MODELS}
    point |= {"difference": gap.value, "low": gap.low, "high": gap.high}
    return point | {"atoms": feature.atoms.mean() if "atoms" in feature else None}


def _by_reason(dropped: dict[int, str]) -> list[dict[str, Any]]:
    rows = defaultdict(list)
    for number, reason in dropped.items():
        rows[reason].append(number)
    return [{"reason": reason, "rows": numbers} for reason, numbers in rows.items()]


def _for_json(value: Any) -> Any:
    """Plain lists and numbers of six digits, with null for NaN."""
    if isinstance(value, dict):
        return {name: _for_json(item) for name, item in value.items()}
    if isinstance(value, list | np.ndarray):
        return [_for_json(item) for item in value]
    if isinstance(value, float):
        return None if np.isnan(value) else float(f"{value:.6g}")
    return value
