"""Reading the claims that a build wrote. docs/formats.md describes them."""

import json
from pathlib import Path

from lazyfeat.publishing.page.claims import in_current_format
from lazyfeat.publishing.page.verdicts import Record


def read_claims(path: Path) -> list[Record]:
    """A claims.json of any format, in today's."""
    return [in_current_format(record) for record in json.loads(path.read_text(encoding="utf-8"))]
