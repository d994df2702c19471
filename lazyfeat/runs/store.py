"""Finished runs in the user's cache, one file each. docs/formats.md describes the files."""

import json
import re
import time
from typing import Any

import numpy as np

from lazyfeat import settings
from lazyfeat.files import replacing, report
from lazyfeat.runs.identity import identify, job_digest
from lazyfeat.runs.outcome import Job, Notice, Outcome, Result, Run, as_result
from lazyfeat.runs.stamps import digest, library_releases

FORMAT = 1
_HEADER = "__lazyfeat__"
_NAME = r"\w[\w .-]*"


def run_keys(run: Run, jobs: list[Job]) -> list[str]:
    """The name of each run, from its code, its arguments and what computes it."""
    identity = identify(run)
    shared = [identity.code, identity.arguments, identity.package, library_releases()]
    shared.append(settings.device())
    return [digest([shared, job_digest(job)]) for job in jobs]


class Store:
    """The book's runs, or with a `study` those of a user. LAZYFEAT_CACHE=off stores nothing."""

    def __init__(self, study: str | None = None) -> None:
        if study is not None and not (isinstance(study, str) and re.fullmatch(_NAME, study)):
            raise ValueError(f"store must be a name such as 'my-study', or False, not {study!r}")
        cache = settings.cache_folder()
        self.folder = cache and (cache / "studies" / study if study else cache / "runs")
        self.complained = False

    def read(self, key: str) -> Outcome | None:
        """The stored run, or None if it is absent, damaged, or in a later format."""
        if self.folder is None:
            return None
        try:
            with open(self.folder / f"{key}.npz", "rb") as file, np.load(file) as archive:
                header = json.loads(str(archive[_HEADER]))
                if header["format"] != FORMAT or header["key"] != key:
                    return None
                result = {name: archive[f"{name}.result"] for name in header["names"]}
            notices = [Notice(message) for message in header["warnings"]]
            for index, categories in enumerate(header.get("categories", [])):
                notices[index] = Notice(notices[index].message, tuple(categories))
            return Outcome(as_result(result), notices, header.get("seconds", 0.0), "stored")
        except Exception:  # damage surfaces as almost any error from zip, NumPy or JSON
            return None

    def write(self, key: str, outcome: Outcome) -> None:
        """Store a run whole or not at all. Failing to store it does not fail the computation."""
        if self.folder is None:
            return
        header = {
            "format": FORMAT,
            "key": key,
            "names": list(outcome.result),
            "warnings": [notice.message for notice in outcome.notices],
            "categories": [notice.categories for notice in outcome.notices],
            "seconds": outcome.seconds,
        }
        arrays = {f"{name}.result": value for name, value in outcome.result.items()}
        arrays[_HEADER] = json.dumps(header)
        try:
            with replacing(self.folder / f"{key}.npz") as draft, open(draft, "wb") as file:
                np.savez(file, **arrays)
        except OSError as error:
            if not self.complained:
                report(f"Runs are not being stored in {self.folder}: {error}")
            self.complained = True


class SharedWork:
    """The time that this process has saved through `stored`, which a run's cost must include."""

    saved_seconds = 0.0


def stored(function: Run, **arguments: Any) -> Result:
    """function(**arguments), from the store if it is there. For work that several sweeps share."""
    store, (key,) = Store(), run_keys(function, [arguments])
    if outcome := store.read(key):
        SharedWork.saved_seconds += outcome.seconds
        return outcome.result
    started = time.process_time()
    result = as_result(function(**arguments))
    store.write(key, Outcome(result, seconds=time.process_time() - started))
    return result
