"""The book's additions to Sphinx, and where each hooks in."""

from pathlib import Path
from typing import Any

from myst_nb.core.render import MimeData, NbElementRenderer

from lazyfeat_build.site import repository
from lazyfeat_build.sphinx_extension import cross_links, directives, reference, search_index


class Renderer(NbElementRenderer):
    """Gives each plot the alt text that its notebook output carries."""

    def render_image(self, data: MimeData) -> list[Any]:
        images = super().render_image(data)
        for image in images:
            if alt := data.output_metadata.get(data.mime_type, {}).get("alt"):
                image["alt"] = alt
        return images


def _drop_thebe(app: Any, page: str, template: str, context: dict[str, Any], tree: Any) -> None:
    """Live code is off, yet its scripts are added, and twice over, which is a script error."""
    scripts = context.get("script_files", [])
    scripts[:] = [s for s in scripts if "thebe" not in f"{s.filename} {s.attributes}".lower()]


def _download_link(app: Any, page: str, template: str, context: dict[str, Any], tree: Any) -> None:
    """The theme's own download would be the notebook as arranged for the page, full of MyST."""
    for source, (pages, copy) in app.env.dlfiles.items():
        if page in pages and Path(source).suffix == ".ipynb":
            button = {"type": "link", "label": "notebook", "icon": "fas fa-download", "text": ""}
            button["tooltip"] = "Download this notebook"
            button["url"] = context["pathto"](f"_downloads/{copy}", 1)
            context["header_buttons"].insert(0, button)


def _launch_links(app: Any, page: str, template: str, context: dict[str, Any], tree: Any) -> None:
    """For a chapter of the book. A rerun's page is in no repository."""
    if not page.startswith("book/") or context.get("page_source_suffix") != ".ipynb":
        return
    services = {
        "Binder": (repository.binder_link, "logo_binder.svg"),
        "Colab": (repository.colab_link, "logo_colab.png"),
    }
    links = []
    for name, (link_to, logo) in services.items():
        if url := link_to(f"{page}.ipynb"):
            link = {"type": "link", "text": name, "tooltip": f"Launch on {name}", "url": url}
            links.append(link | {"icon": f"_static/images/{logo}"})
    if links:
        group = {"type": "group", "label": "launch-buttons", "icon": "fas fa-rocket"}
        context["header_buttons"].insert(0, group | {"tooltip": "Run online", "buttons": links})


def _drop_download_button(app: Any) -> None:
    app.config.html_theme_options["use_download_button"] = False


def setup(app: Any) -> dict[str, bool]:
    app.connect("builder-inited", _drop_download_button, priority=100)
    app.connect("html-page-context", _drop_thebe, priority=900)
    app.connect("html-page-context", _download_link, priority=900)
    app.connect("html-page-context", _launch_links, priority=900)
    for addition in (directives, reference, cross_links, search_index):
        addition.register(app)
    return {"parallel_read_safe": False}
