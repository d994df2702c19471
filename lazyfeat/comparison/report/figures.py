"""The report's two panels, as images that travel inside the page."""

import base64
import io
from typing import Any

from matplotlib.figure import Figure

from lazyfeat.comparison.summary import NAMES

# The book's colours. Its plot module cannot be imported without its toolchain.
STYLES: dict[str, dict[str, Any]] = {
    "feature": {"color": "#1f6fb4", "marker": "o"},
    "lazy": {"color": "#e8710a", "marker": "s"},
    "linear": {"color": "#2a9d6f", "marker": "^"},
    "boosting": {"color": "#8e5ea2", "marker": "D"},
}
_GREY, _INCHES, _DPI = "#777777", (4.0, 3.2), 180


def figures(result: dict[str, Any]) -> list[dict[str, str]]:
    """The `source` and `alt` text of each panel."""
    curve = {name: [point[name] for point in result["curve"]] for name in result["curve"][0]}
    sizes, metric = (
        curve["n"],
        result["metric"].replace("mean squared error over", "squared error ÷"),
    )

    errors = _panel(sizes, metric, "Learning curves")
    names = {model: name.removeprefix("the ") for model, name in NAMES.items() if model in curve}
    for model, name in names.items():
        errors.plot(sizes, curve[model], label=name, markersize=4, **STYLES[model])
    errors.axhline(result["baseline"], color=_GREY, lw=1, ls=":", label="constant guess")
    errors.set_ylim(0, 1.05 * errors.get_ylim()[1])
    errors.legend(frameon=False, fontsize=9)

    gap = _panel(sizes, "feature − lazy", "Paired difference")
    gap.axhline(0, color=_GREY, lw=1)
    gap.plot(sizes, curve["difference"], "k-o", markersize=4)
    gap.vlines(sizes, curve["low"], curve["high"], color="k", lw=1)

    last = ", ".join(f"{name} {result[model]:.3g}" for model, name in names.items())
    interval = "{difference:.2g}, from {low:.2g} to {high:.2g}".format(**result)
    return [
        {
            "source": _embedded(errors),
            "alt": f"Test error against training rows, ending at {last}.",
        },
        {"source": _embedded(gap), "alt": f"Feature minus lazy error, ending at {interval}."},
    ]


def _panel(sizes: list[int], ylabel: str, title: str) -> Any:
    axes = Figure(figsize=_INCHES, layout="constrained").add_subplot()
    axes.set(xlabel="training rows", ylabel=ylabel, xscale="log")
    axes.set_xlim(min(sizes) / 1.1, max(sizes) * 1.1)  # matplotlib loses a single size
    axes.set_title(title, loc="left", fontsize=10)
    axes.set_xticks(sizes, [f"{n:,}" for n in sizes])
    axes.set_xticks([], minor=True)
    axes.spines[["top", "right"]].set_visible(False)
    return axes


def _embedded(axes: Any) -> str:
    png = io.BytesIO()
    axes.figure.savefig(png, format="png", dpi=_DPI, facecolor="white")
    return "data:image/png;base64," + base64.b64encode(png.getvalue()).decode()
