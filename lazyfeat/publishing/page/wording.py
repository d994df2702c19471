"""Numbers as they appear on a page."""

import math
import re
from collections.abc import Sequence
from html.entities import name2codepoint

from lazyfeat.experiments.estimates import Estimate

_SUPERSCRIPT = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_PLAIN = str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹−", "-0123456789-", ",")
_MOST_DIGITS = 17
_TEX_STYLES = ("rm", "mathrm", "mathbb", "mathcal", "text", "left", "right", "big", "hat", "tilde")
_HTML_NAMES = {"varphi": "phi", "infty": "infin", "cdot": "middot", "sqrt": "radic", "to": "rarr"}


def number(value: float, digits: int = 3) -> str:
    """`value` to so many significant digits, as in 0.0123, 1,230 or 1.23×10⁻⁷."""
    if not math.isfinite(value):
        raise ValueError(f"refusing to print {value} on a page")
    mantissa, power = f"{value:.{digits - 1}e}".split("e")
    exponent, rounded = int(power), float(f"{mantissa}e{power}")
    if rounded == 0:
        return "0"
    if -3 <= exponent < 5:
        return f"{rounded:,.{max(0, digits - 1 - exponent)}f}".replace("-", "−")
    return f"{mantissa.replace('-', '−')}×10{str(exponent).translate(_SUPERSCRIPT)}"


def short(value: float, digits: int = 3) -> str:
    """Like `number`, without trailing zeros: for values that are exact."""
    return re.sub(r"(\.\d*[1-9])0+(?!\d)|\.0+(?!\d)", r"\1", number(value, digits))


def with_interval(estimate: Estimate | None, digits: int = 3, edges: Sequence[float] = ()) -> str:
    """As in "1.74 (1.70 to 1.78)". All three are rounded at the place of the largest.

    Up to two more digits are shown if the ends would otherwise look the same, and as many as it
    takes to show a value that is clearly not zero, and on which side of `edges` the ends lie.
    """
    if estimate is None:
        return "not measured"
    if not math.isfinite(estimate.high - estimate.low):
        return f"{number(estimate.value, digits)} (one seed, no interval)"
    is_exact = estimate.low == estimate.high
    for shown in range(digits, _MOST_DIGITS + 1):
        if is_exact:
            value = low = high = number(estimate.value, shown)
        else:
            value, low, high = _rounded_alike((estimate.value, estimate.low, estimate.high), shown)
        ends = {estimate.low: _read(low), estimate.high: _read(high)}
        hides_a_side = any(
            (end < edge, end > edge) != (seen < edge, seen > edge)
            for end, seen in ends.items()
            for edge in edges
        )
        hides_the_value = _read(value) == 0 and estimate.low * estimate.high > 0
        if not (hides_a_side or hides_the_value) and (
            is_exact or low != high or shown >= digits + 2
        ):
            break
    return value if is_exact else f"{value} ({low} to {high})"


def _rounded_alike(values: tuple[float, ...], digits: int) -> list[str]:
    place = digits - 1 - math.floor(math.log10(max(map(abs, values))))
    if 0 <= place <= digits + 2:
        return [f"{round(value, place) + 0:.{place}f}".replace("-", "−") for value in values]
    return [number(value, digits) for value in values]


def _read(text: str) -> float:
    return float(text.replace("×10", "e").translate(_PLAIN))


SMOKE_WARNING = (
    "**The verdicts here mean nothing.** They were computed at profile smoke, whose tiny sizes "
    "only exercise the code. The text was written for the published edition."
)


def counted(count: int, noun: str) -> str:
    """As in "1 run" and "1,200 runs"."""
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def without_tex(label: str) -> str:
    """A plot's label for places that cannot typeset it: "$\\nu_t = 1$" becomes "ν_t = 1"."""

    def symbol(command: re.Match[str]) -> str:
        name = _HTML_NAMES.get(command[1], command[1])
        if name in _TEX_STYLES:
            return ""
        return chr(name2codepoint[name]) if name in name2codepoint else name

    def formula(match: re.Match[str]) -> str:
        text = re.sub(r"\\[td]?frac\{(.*?)\}\{(.*?)\}", r"(\1)/(\2)", match[1])
        text = re.sub(r"\\([A-Za-z]+)", symbol, text)
        return re.sub(r"(?<=[_^{]) +|[{}]|\\[,;!]?", "", text)

    text = re.sub(r"(?<!\\)\$(.+?)(?<!\\)\$", formula, label)
    return " ".join(text.replace("\\$", "$").split())


def as_text(text: object) -> str:
    """Text from a user, made inert: Markdown shows it as it is, and never as HTML or TeX."""
    return re.sub(r"[^\w ]|_", lambda match: f"&#{ord(match[0])};", " ".join(str(text).split()))
