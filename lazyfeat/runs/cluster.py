"""Runs on a Dask cluster. joblib's Dask backend waits for ever once the last worker is gone."""

import operator
import queue
import time
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import cloudpickle

from lazyfeat.files import report
from lazyfeat.runs.outcome import Job

# Long enough for Dask to restart a worker that ran out of memory.
PATIENCE_SECONDS = 30
_POLL_SECONDS = 0.05


def connect(address: str) -> Any:
    """A client of the Dask scheduler at `address`."""
    try:
        import distributed
    except ImportError:
        raise ValueError('a scheduler needs Dask: pip install ".[cluster]"') from None
    try:
        return distributed.Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ValueError(f"no Dask scheduler answers at {address}: {error}") from None


def on_cluster(address: str, call: Callable[..., Any], jobs: dict[int, Job]) -> Iterator[Any]:
    """call(number, job) for each job, as they finish."""
    finished: queue.SimpleQueue[Any] = queue.SimpleQueue()
    with connect(address) as client:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            # A task, unlike scattered data, is sent again if the worker that holds it dies.
            shared = client.submit(cloudpickle.loads, cloudpickle.dumps(call), pure=False)
        futures = [client.submit(operator.call, shared, *job, pure=False) for job in jobs.items()]
        for future in futures:
            future.add_done_callback(finished.put)
        if not client.nthreads():
            report(f"Waiting for a worker to join {address}")
        # A sweep's first worker may wait in a batch queue for hours, which is no failure.
        while finished.empty() and not client.nthreads():
            time.sleep(_POLL_SECONDS)
        for count in range(len(futures)):
            fetched = _fetch(finished.get(), client) if _wait_for(finished, client) else []
            if not fetched:
                raise RuntimeError(
                    f"the Dask scheduler at {address} has had no worker for {PATIENCE_SECONDS} s, "
                    f"with {len(futures) - count:,} runs left. Start one, and try again"
                )
            yield from fetched


def _wait_for(finished: "queue.SimpleQueue[Any]", client: Any) -> bool:
    """Wait for a run to finish, for as long as there is a worker that could finish it."""
    last_seen = time.monotonic()
    while finished.empty():
        if client.nthreads():
            last_seen = time.monotonic()
        elif time.monotonic() - last_seen > PATIENCE_SECONDS:
            return False
        time.sleep(_POLL_SECONDS)
    return True


def _fetch(future: Any, client: Any) -> list[Any]:
    """A finished run's result, or nothing if the last worker died while it held that."""
    patience = PATIENCE_SECONDS
    while True:
        try:
            return [future.result(timeout=patience)]
        except TimeoutError:
            if future.status == "error":  # the run's own
                raise
            if not client.nthreads():
                return []
            patience *= 2
