"""Getting runs from a store or else from the workers, and showing how that is going."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from tqdm import tqdm

from lazyfeat import settings
from lazyfeat.progress import audience
from lazyfeat.runs.identity import identify
from lazyfeat.runs.outcome import Job, Outcome, Run
from lazyfeat.runs.store import Store, run_keys
from lazyfeat.runs.workers import execute


def compute(run: Run, jobs: list[Job], store: Store | None = None) -> list[Outcome]:
    """The outcome of each job. With a `store`, only those that it lacks are computed."""
    if not jobs:
        return []
    identity, outcomes = identify(run), {}
    if store:
        keys = run_keys(run, jobs)
        outcomes = {i: outcome for i, key in enumerate(keys) if (outcome := store.read(key))}
    # Seed by seed, so that the pace is even and the time left means something; and backwards,
    # as grids end on their largest runs and workers should not.
    missing = {i: jobs[i] for i in reversed(range(len(jobs))) if i not in outcomes}
    if missing:
        with _progress(identity.function, len(outcomes), len(jobs)) as progress:
            for i, outcome in execute(run, missing, reuse=not identity.unseen):
                if store:
                    store.write(keys[i], outcome)
                outcomes[i] = outcome
                progress.update()
    return [outcomes[i] for i in range(len(jobs))]


@contextmanager
def _progress(name: str, done: int, total: int) -> Iterator[tqdm]:
    with audience() as out:
        is_watched = out.isatty() or out is sys.stdout
        # A build keeps its log to one line a chapter.
        in_build = settings.build_folder() is not None
        with tqdm(
            desc=f"  {name}",
            initial=done,
            total=total,
            unit="run",
            file=out,
            smoothing=0,
            mininterval=0.2 if is_watched else 15,
            delay=5 if in_build else 0,
            leave=not in_build,
            disable=in_build and not is_watched,
        ) as progress:
            yield progress


def tell(message: str) -> None:
    with audience() as out:
        print(message, file=out, flush=True)


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(1, round(seconds))} s"
    return f"{seconds / 60:.0f} minutes" if seconds < 7200 else f"{seconds / 3600:.1f} hours"
