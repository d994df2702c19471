"""The lines of Python that fit a user's own torch model as the comparison did."""

from typing import Any

from lazyfeat.comparison.architecture import options_for
from lazyfeat.tables.arrays import from_arrays
from lazyfeat.tables.dataset import Dataset

# What a result before format 4 leaves unsaid.
_OLD_MODEL = {"arguments": 0, "outputs": 1}
_OLD_TRAINING = {"optimiser": "descent", "alpha": 1.0}


def own_model_lines(result: dict[str, Any], data: Dataset) -> list[str]:
    """They follow lines that make `data`, `x` and `y`, and end with the `predictions` on x."""
    model = result.get("model", _OLD_MODEL)
    arguments = ", ".join(["inputs[0].size", str(model["outputs"])][: model["arguments"]])
    options = options_for(result["recommended"], result.get("training", _OLD_TRAINING))
    return [
        "",
        "import numpy as np",
        "",
        *_inputs(data),
        "held = np.arange(len(y)) % 5 == 0  # rows that tell when to stop",
        "",
        "def fit(targets):",
        "    mean, spread = targets.mean(axis=0), targets.std(axis=0)",
        "    labels = (targets - mean) / spread",
        f"    options = {options}",
        "    options['validation'] = inputs[held], labels[held]",
        f"    starts = [make_model({arguments}) for _ in range({result['starts']})]  # yours",
        "    fits = [lf.fit_module(s, inputs[~held], labels[~held], **options) for s in starts]",
        "    return lambda rows: mean + spread * np.mean([f(rows) for f in fits], axis=0)",
        "",
        *_predictions(len(data.target.levels), model["outputs"]),
    ]


def _inputs(data: Dataset) -> list[str]:
    if data.image_shape and data.input_shape != data.image_shape:
        rows = "np.load('xy.npz')['x']"
        if data.dropped_rows:
            rows = f"np.delete({rows}, {[number - 1 for number in data.dropped_rows]}, axis=0)"
        return [f"pixels = {rows}", "inputs = (pixels - pixels.mean(axis=0)) / pixels.std()"]
    lines = []
    if data.columns and not data.source:  # the model was given every column of the array
        read = from_arrays(data.x, data.y, data.task, []).columns
        if spared := [use.name for use in read if use.role == "dropped"]:
            lines.append(f"data = lf.read_dataset('xy.npz', task={data.task!r}, keep={spared})")
            lines.append("x, y = data.to_pandas()")
    shape = f".reshape{(-1, *data.input_shape)}" if data.input_shape else ""
    return [*lines, f"inputs = data.encoder().fit_transform(x){shape}"]


def _predictions(classes: int, outputs: int) -> list[str]:
    if not classes:
        return ["model = fit(y.to_numpy(float))", "predictions = model(inputs)"]
    if outputs > 1:
        fitting, chosen = "model = fit(members)", "model(inputs).argmax(axis=1)"
    elif classes == 2:
        fitting, chosen = "model = fit(members[:, 1])", "(model(inputs) > 0.5).astype(int)"
    else:
        fitting = "models = [fit(column) for column in members.T]  # each class against the rest"
        chosen = "np.argmax([model(inputs) for model in models], axis=0)"
    return [
        "classes, numbers = np.unique(y, return_inverse=True)",
        "members = np.eye(len(classes))[numbers]",
        fitting,
        f"predictions = classes[{chosen}]",
    ]
