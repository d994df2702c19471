"""Links into the book's repository, whose address is known only where the book is published."""

import re
from typing import Any

from lazyfeat import settings

_BRANCH = "main"
_GITHUB = "https://github.com/"


def address() -> str | None:
    """From LAZYFEAT_REPOSITORY: a web address, or OWNER/NAME on GitHub."""
    setting = settings.repository()
    if not setting:
        return None
    url = setting.strip().rstrip("/").removesuffix(".git")
    if re.fullmatch(r"[\w-]+/[\w.-]+", url):
        return _GITHUB + url
    if not re.fullmatch(r"https?://[\w.:-]+(/[\w.~%-]+)+", url):
        raise ValueError(
            f"LAZYFEAT_REPOSITORY must be a web address or OWNER/NAME, not {setting!r}"
        )
    return url


def book_file(name: str) -> str:
    """A file under book/: in the repository if that is known, or else beside the reader's."""
    url = address()
    return f"{url}/blob/{_BRANCH}/book/{name}" if url else name


def theme_options(url: str) -> dict[str, Any]:
    """The theme's buttons for the repository, Binder and Colab. The last needs GitHub."""
    buttons = {"notebook_interface": "jupyterlab", "binderhub_url": "https://mybinder.org"}
    if on_github := url.startswith(_GITHUB):
        buttons["colab_url"] = "https://colab.research.google.com"
    return {
        "repository_url": url,
        "repository_branch": _BRANCH,
        # The theme refuses a host that it does not know, unless it is told the host's kind.
        "repository_provider": "github" if on_github else "gitlab",
        "use_repository_button": True,
        "launch_buttons": buttons,
    }
