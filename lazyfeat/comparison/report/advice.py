"""Which model to use next, and the lines of Python that fit it."""

from pathlib import Path
from statistics import median_low
from typing import Any

from lazyfeat.comparison.contestants import GAP, LOGISTIC_STEPS, boosting_options
from lazyfeat.comparison.report.own_model import own_model_lines
from lazyfeat.comparison.summary import NAMES
from lazyfeat.tables.dataset import Dataset


def advice(result: dict[str, Any]) -> str:
    choice = result["recommended"]
    if choice is None:
        return (
            "None of these. Look for more rows or more telling columns, and hold any other model "
            "to the constant guess, which these lines fit."
        )
    name = NAMES[choice].capitalize()
    if result.get("only_ranks"):
        return (
            f"{name}, which ranks best. Sort new rows by its `decision_function`: `predict` will "
            "nearly always name the common class."
        )
    if choice == "linear":
        return f"{name}: it is the simplest, and no other model clearly improves on it."
    if choice == "boosting" and result["boosting_wins"]:
        return f"{name}, which clearly beats all the others."
    if choice == result["verdict"]:
        return f"{name}, which won."
    return f"{name}, for its low error. It is not clearly ahead of every other model."


def recipe(result: dict[str, Any], data: Dataset) -> str:
    """A program that reads the data again and fits `model` on all its rows."""
    imports: list[str] = []
    if "starts" in result and result["recommended"] in ("feature", "lazy"):
        fitting = own_model_lines(result, data)
    else:
        imports, estimator = _estimator(result)
        imports.append("from sklearn.pipeline import make_pipeline")
        fitting = [
            f"estimator = {estimator}",
            "model = make_pipeline(data.encoder(), estimator).fit(x, y)",
            "model.predict(x.head())",
        ]
        if data.columns:
            fitting.append("# For a file of new rows: model.predict(data.read_rows('new.csv'))")
    reading = [f"data = {_reading(data)}", "x, y = data.to_pandas()"]
    return "\n".join(["import lazyfeat as lf", *imports, "", *reading, *fitting])


def _reading(data: Dataset) -> str:
    if not data.source:
        return f"lf.read_dataset('xy.npz', task={data.task!r})  # after np.savez('xy', x=x, y=y)"
    options = dict(data.source)
    arguments = [repr(Path(options.pop("path")).name) if "path" in options else "frame"]
    arguments.append(repr(options.pop("target")))
    arguments += [
        f"{k}={value!r}" for k, value in options.items() if value not in (None, [], "auto")
    ]
    return f"lf.read_dataset({', '.join(arguments)})"


def _estimator(result: dict[str, Any]) -> tuple[list[str], str]:
    choice, classify = result["recommended"], result["task"] == "classification"
    kind = "Classifier" if classify else "Regressor"
    if choice is None:
        return [f"from sklearn.dummy import Dummy{kind}"], f"Dummy{kind}()"
    if choice == "boosting":
        options = {"max_iter": median_low(result["trees"]), "early_stopping": False}
        listed = ", ".join(f"{k}={v}" for k, v in (options | boosting_options(result["n"])).items())
        name = f"HistGradientBoosting{kind}"
        return [f"from sklearn.ensemble import {name}"], f"{name}({listed})"
    penalty = median_low(result["penalties"][choice])
    if choice == "feature":
        return [], f"lf.Feature{kind}({penalty:.2g}, tol={GAP}, solver={result['solver']!r})"
    if choice == "lazy":
        return [], f"lf.Lazy{kind}({penalty:.2g})"
    if classify:
        call = f"LogisticRegression(C={1 / penalty:.2g}, max_iter={LOGISTIC_STEPS})"
        return ["from sklearn.linear_model import LogisticRegression"], call
    return ["from sklearn.linear_model import Ridge"], f"Ridge(alpha={penalty:.2g})"
