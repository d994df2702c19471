"""The lines of Python that fit a user's own torch model as the comparison did."""

from typing import Any

from lazyfeat.comparison.architecture import LAZY_ALPHA
from lazyfeat.tables.dataset import Dataset


def own_model_lines(result: dict[str, Any], data: Dataset) -> list[str]:
    shape = f".reshape{(-1, *data.input_shape)}" if data.input_shape else ""
    training = dict(result.get("training", {"optimiser": "descent", "alpha": 1.0}))
    if result["recommended"] == "lazy":
        training["alpha"] = LAZY_ALPHA
    lines = [f"inputs = data.encoder().fit_transform(x){shape}"]
    if data.task == "classification":
        lines.append("y = y == y[0]  # one class against the rest")
    return [
        *lines,
        "labels = (y - y.mean()) / y.std()",
        f"starts = [make_model() for _ in range({result['starts']})]  # your function",
        "held = len(y) // 5  # rows that tell when to stop; shuffle first if they are sorted",
        f"options = {training} | {{'validation': (inputs[:held], labels[:held])}}",
        "networks = [lf.fit_module(s, inputs[held:], labels[held:], **options) for s in starts]",
        "predictions = sum(network(inputs) for network in networks) / len(networks)",
    ]
