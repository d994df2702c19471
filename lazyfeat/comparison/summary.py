"""The result of a comparison in plain sentences. None of them holds the user's text."""

from typing import Any

Result = dict[str, Any]

FORMAT = 4
NAMES = {
    "feature": "the feature regime",
    "lazy": "the lazy regime",
    "linear": "the linear model",
    "boosting": "gradient boosting",
}
# Below this penalty descent can end far above the optimum: see benchmarks/comparison.py.
_DESCENT_IS_GOOD_FROM = 0.0035


def summarise(result: Result) -> list[str]:
    """The result of `compare`, of any format so far, in a few sentences. The verdict is first."""
    if result.get("format") not in range(1, FORMAT + 1):
        raise ValueError(f"cannot read a comparison of format {result.get('format')!r}")
    return [headline(result), *findings(result), *cautions(result)]


def headline(result: Result) -> str:
    verdict = result["verdict"]
    if result["format"] == 1:  # it has no interval against the constant guess
        learnt = [regime for regime in ("feature", "lazy") if result[regime] < result["baseline"]]
        verdict = verdict if verdict in learnt else "inconclusive"
    else:
        learnt = result["learnt"]
    if not learnt:
        return "Nothing was learnt: no model clearly beats a constant guess on these data."
    if result.get("only_ranks"):
        return "The classes can be ranked, though no model clearly errs less than a constant guess."
    if not {"feature", "lazy"} & set(learnt):
        names = " and ".join(NAMES[model] for model in learnt)
        return f"Only {names} learnt something: neither regime clearly beats a constant guess."
    sentence = {
        "feature": "Learning features wins on these data",
        "lazy": "The lazy regime wins on these data",
        "inconclusive": "Neither regime clearly wins on these data",
    }[verdict]
    link = "and" if verdict == "inconclusive" else "but"
    if result.get("boosting_wins"):
        return f"{sentence}, {link} gradient boosting beats both."
    if result.get("linear_suffices"):
        return f"{sentence}, {link} the linear model does as well as both."
    return f"{sentence}."


def findings(result: Result) -> list[str]:
    """The numbers behind the verdict."""
    each = ", ".join(f"{result[m]:.3g} for {name}" for m, name in NAMES.items() if m in result)
    errors = (
        "Trained on {n:,} of {rows:,} rows, the {metric} is "
        + each
        + " and {baseline:.3g} for a constant guess."
    )
    race = (
        "Feature minus lazy is {difference:.2g}, with a 95% interval from {low:.2g} to {high:.2g}."
    )
    lines = [errors.format(**result), race.format(**result)]
    if result.get("only_ranks"):
        best = result["recommended"]
        area = "{value:.2f} ({low:.2f} to {high:.2f})".format(**result["auc"][best])
        lines.append(f"The AUC of {NAMES[best]} is {area}, where chance gives 0.5.")
    if result.get("linear_suffices"):
        gain = max(0, *(-result["gaps"][f"{r} - linear"]["low"] for r in ("feature", "lazy")))
        lines.append(
            f"Neither regime clearly beats the linear model; the intervals allow a gain of "
            f"{gain:.2g} at most."
        )
    if "starts" in result:
        lines.append(
            f"The regimes are your model at a small and at a large α, each averaged over "
            f"{result['starts']} starts."
        )
        extrapolated = (
            "Extrapolated to many starts, the difference is {value:.2g} ({low:.2g} to {high:.2g})."
        )
        lines.append(extrapolated.format(**result["gaps"]["many starts"]))
        if ranks := result.get("model", {}).get("ranks"):
            changes = ", ".join(f"{layer['change']:.1f}" for layer in ranks.values())
            lines.append(f"Layer by layer, the change that it learns has the rank {changes}.")
    else:
        lines.append(f"The feature regime keeps {result['atoms']:.1f} neurons on average.")
    if result["solver"] == "descent":
        lines.append("It is a local minimum, found by descent; the exact solver would be slower.")
    if "sensitivity" in result:
        values = [
            f"{'undefined' if r is None else format(r, '.3g')} ({regime})"
            for regime, r in result["sensitivity"].items()
        ]
        lines.append(f"The relative sensitivity to deformations is {' and '.join(values)}.")
    return lines


def cautions(result: Result) -> list[str]:
    """Known reasons to doubt the verdict."""
    lines = []
    if result["format"] == 1:
        lines.append(
            "This result's interval ignores the variation of training, and is too narrow. "
            "Run the comparison again."
        )
    chosen = result["penalties"].get("feature", []) if result["solver"] == "descent" else []
    if small := sum(penalty < _DESCENT_IS_GOOD_FROM for penalty in chosen):
        lines.append(
            f"In {small} of {len(chosen)} splits descent chose a penalty so small that it can end "
            "far from the optimum, so the feature regime may do better than shown. "
            "--solver exact settles that, slowly."
        )
    if "starts" in result and result["verdict"] == "inconclusive":
        leader = "feature" if result["high"] < 0 else "lazy" if result["low"] > 0 else None
        if leader in result["learnt"]:
            lines.append(
                f"The {leader} side leads with {result['starts']} starts, but its lead may vanish "
                "with more. Raise `starts` to find out."
            )
    return lines
