"""What the book adds to Sphinx: alt text for plots, and a directive that shows claims."""

import json
from pathlib import Path
from typing import Any

from myst_nb.core.render import MimeData, NbElementRenderer
from sphinx.util.docutils import SphinxDirective

from lazyfeat.publishing.claims import as_markdown


class Renderer(NbElementRenderer):
    """Gives each plot the alt text that its notebook output carries."""

    def render_image(self, data: MimeData) -> list[Any]:
        images = super().render_image(data)
        for image in images:
            if alt := data.output_metadata.get(data.mime_type, {}).get("alt"):
                image["alt"] = alt
        return images


class Claims(SphinxDirective):
    """```{claims} ID...``` shows the claims in claims.json whose ids start with one of the words."""

    required_arguments = 1
    final_argument_whitespace = True

    def run(self) -> list[Any]:
        listing = Path(self.env.srcdir, "book", "claims.json").read_text(encoding="utf-8")
        prefixes = tuple(self.arguments[0].split())
        records = [record for record in json.loads(listing) if record["id"].startswith(prefixes)]
        if not records:
            raise self.error(f"no claim's id starts with any of {prefixes}")
        return self.parse_text_to_nodes(as_markdown(records, with_grounds=False))


def setup(app: Any) -> dict[str, bool]:
    app.add_directive("claims", Claims)
    return {"parallel_read_safe": True}
