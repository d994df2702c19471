"""Everything that a chapter imports to make its page."""

from lazyfeat.publishing import plots
from lazyfeat.publishing.chapter import Chapter
from lazyfeat.publishing.claims import Claim, exponent_claim
from lazyfeat.publishing.image_data import ImageData
from lazyfeat.publishing.parameters import Choice, Integer, Real, Text
from lazyfeat.publishing.wording import as_text, number, short, with_interval

__all__ = [
    "Chapter",
    "Choice",
    "Claim",
    "ImageData",
    "Integer",
    "Real",
    "Text",
    "as_text",
    "exponent_claim",
    "number",
    "plots",
    "short",
    "with_interval",
]
