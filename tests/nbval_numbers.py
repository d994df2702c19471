"""A pytest plugin that makes nbval compare numbers as numbers.

Processors round differently, so a printed number can fall on either side of its last digit.
"""

import re
from decimal import Decimal

from nbval.plugin import IPyNbCell

_NUMBER = re.compile(r"([-−]?\d+(?:,\d{3})*(?:\.\d+)?(?:e[-+]?\d+|×10⁻?[⁰¹²³⁴⁵⁶⁷⁸⁹]+)?)")
_AS_ASCII = str.maketrans("−⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "--0123456789", ",")
# From two seeds an interval magnifies the last digits a dozen times. Its value is still compared.
_INTERVAL = re.compile(r"\(\S+ to \S+\)")
_PADDING = re.compile(r" +|-{2,}")
# The exact solver stops anywhere within its gap, which moves a test error by about this much.
_RELATIVE = Decimal("0.005")
# The sizes that magnitudes.py prints may differ by this factor.
_SIZE, _FACTOR = " is of the size ", Decimal("1.5")
# A reference has this in place of a verdict that one test image could change.
TESTED = "tested, with any verdict"


def with_any_verdict(text, claim_ids):
    """In the output of `chapter.verdicts()`, say only whether these claims were run."""
    for claim_id in claim_ids:
        line = rf"(?m)^({re.escape(claim_id)}): (?:\w+ in this run|inconclusive)$"
        text = re.sub(line, rf"\1: {TESTED}", text)
    return text


def agree(first, second):
    """The same words, and numbers within one unit of the last digit, or half a per cent."""
    loose = re.findall(rf"(?m)^(\S+): {TESTED}", f"{first}\n{second}")
    texts = [with_any_verdict(text, loose) for text in (first, second)]
    parts = [_NUMBER.split(_PADDING.sub(" ", _INTERVAL.sub("", text))) for text in texts]
    if parts[0][::2] != parts[1][::2]:
        return False
    return all(map(_close, parts[0][::2], parts[0][1::2], parts[1][1::2]))


def _close(words_before, first, second):
    a, b = (Decimal(text.replace("×10", "e").translate(_AS_ASCII)) for text in (first, second))
    if words_before.endswith(_SIZE):
        return max(a, b) <= _FACTOR * min(a, b)
    return abs(a - b) <= max(min(_last_digit(a), _last_digit(b)), _RELATIVE * abs(a))


def _last_digit(number):
    _, digits, exponent = number.as_tuple()
    if exponent != 0:
        return Decimal(10) ** exponent
    if len(digits) == 1:  # a small count, and not a rounded measurement
        return 0
    zeros = len(digits) - len(number.normalize().as_tuple().digits)
    return Decimal(10) ** min(zeros, len(digits) - 2)


class Output(str):
    def __ne__(self, other):
        return not agree(self, other)


def pytest_configure():
    IPyNbCell.sanitize = lambda cell, value: Output(value) if isinstance(value, str) else value
