"""The foot of each chapter's page: where its numbers came from."""

from typing import Any

from lazyfeat.publishing.page.wording import counted
from lazyfeat_build.collecting import left_in


def colophon(notebook: Any, download: str) -> str:
    """`download` is the path, from the page, of the notebook to offer."""
    record = left_in(notebook)
    versions = ", ".join(f"{library} {version}" for library, version in record["versions"].items())
    text = f"Executed at profile {record['profile']}"
    if record["first_seed"]:
        text += f", with seeds from {record['first_seed']} on,"
    workers = counted(record["workers"], "worker")
    text += f" in {record['seconds']:,} s on {workers}, with {versions}."
    runs = record["runs"]
    text += f" It replayed {counted(runs['replayed'], 'published run')}"
    if runs["stored"]:
        text += f", took {runs['stored']:,} from the local store,"
    text += f" and computed {runs['computed']:,}."
    if runs["audited"]:
        text += f" An audit recomputed {runs['audited']:,} of the replayed runs."
    if scattered := record.get("scattered"):
        text += " These results scatter between processors, so the audit compares their means"
        text += f" over runs: {', '.join(scattered)}."
    return f":::{{div}} colophon\nDownload {{download}}`this notebook <{download}>`.\n\n{text}\n:::"
