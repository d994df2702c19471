"""Links into the book's repository, whose address is known only where the book is published."""

import re
from typing import Any
from urllib.parse import quote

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


def binder_link(file: str) -> str | None:
    """Opens a file of the repository. The theme's own link is right only for OWNER/NAME."""
    if not (url := address()):
        return None
    place = f"git/{quote(url, safe='')}"
    if url.startswith(_GITHUB):
        place = f"gh/{url.removeprefix(_GITHUB)}"
    return f"https://mybinder.org/v2/{place}/{_BRANCH}?urlpath=lab/tree/{file}"


def colab_link(file: str) -> str | None:
    """Colab opens files from GitHub alone."""
    if not (url := address()) or not url.startswith(_GITHUB):
        return None
    place = url.removeprefix(_GITHUB)
    return f"https://colab.research.google.com/github/{place}/blob/{_BRANCH}/{file}"


def theme_options(url: str) -> dict[str, Any]:
    """For the theme's button to the repository."""
    return {
        "repository_url": url,
        "repository_branch": _BRANCH,
        # The theme refuses a host that it does not know, unless it is told the host's kind.
        "repository_provider": "github" if url.startswith(_GITHUB) else "gitlab",
        "use_repository_button": True,
    }
