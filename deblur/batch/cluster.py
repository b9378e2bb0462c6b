"""Running a task on many items, on an existing Dask cluster."""

import logging
import queue
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from deblur.batch.records import Record, attempt, failure
from deblur.core import threads
from deblur.core.errors import DeblurError

PATIENCE = 10  # seconds to wait for the scheduler, and again for a first worker
RESTART_PATIENCE = 30  # seconds that a run waits once all its workers are gone
POLL_SECONDS = 0.5


def _work(task: Callable[..., Record], item: Any, folder: Path) -> Record:
    with threads.limited(1):  # a Dask worker already runs a task on every core
        return attempt(task, item, folder=folder)


@contextmanager
def _log_hushed() -> Iterator[None]:
    """Dask logs a traceback for each lost connection; the records say what it cost."""
    log = logging.getLogger("distributed.client")
    level = log.level
    log.setLevel(logging.CRITICAL)
    try:
        yield
    finally:
        log.setLevel(level)


@contextmanager
def _connected(address: str) -> Iterator[Any]:
    try:
        from distributed import Client
    except ImportError:
        raise DeblurError(
            "--scheduler needs an extra; run pip install '.[dask]' in the deblur checkout."
        ) from None
    try:
        client = Client(address, timeout=PATIENCE, set_as_default=False)
    except OSError, ValueError:
        raise DeblurError(
            f"No Dask scheduler answers at {address}; start one with: dask scheduler"
        ) from None
    with _log_hushed(), client:
        try:
            client.wait_for_workers(1, timeout=PATIENCE)
        except TimeoutError:
            raise DeblurError(f"The cluster has no worker; run: dask worker {address}") from None
        yield client


def _has_workers(client: Any) -> bool:
    """One that is paused for lack of memory counts, for it may be deep in a large picture."""
    if client.scheduler is None:  # the connection is lost
        return False
    try:
        return bool(client.nthreads())
    except OSError, RuntimeError:
        return False


def _worker_appears(client: Any) -> bool:
    deadline = time.monotonic() + RESTART_PATIENCE
    while not _has_workers(client):
        if time.monotonic() > deadline:
            return False
        time.sleep(POLL_SECONDS)
    return True


def _as_completed(client: Any, futures: list[Any]) -> Iterator[Any]:
    """As Dask's own, but it ends early if the cluster stays without workers."""
    finished: queue.SimpleQueue[Any] = queue.SimpleQueue()
    for future in futures:
        future.add_done_callback(finished.put)
    remaining = len(futures)
    while remaining:
        try:
            future = finished.get(timeout=POLL_SECONDS)
        except queue.Empty:
            if not _worker_appears(client):
                return
        else:
            remaining -= 1
            yield future


def _record(client: Any, future: Any) -> Record | None:
    """None if the result went with the last worker, and nobody is left to make it again."""
    while True:
        try:
            return future.result(timeout=POLL_SECONDS)
        except TimeoutError:
            if not _worker_appears(client):
                return None
        except Exception as error:
            return failure(f"The cluster lost it ({type(error).__name__}); use --resume.")


def run(
    task: Callable[..., Record], items: Sequence[Any], address: str
) -> Generator[tuple[int, Record]]:
    """Yield each item's index and record. The scheduler reruns what a lost worker had."""
    with _connected(address) as client:
        futures = client.map(
            lambda item, folder: _work(task, item, folder), items, folder=Path.cwd(), pure=False
        )
        unfinished = {future.key: index for index, future in enumerate(futures)}
        for future in _as_completed(client, futures):
            if (record := _record(client, future)) is None:
                break
            yield unfinished.pop(future.key), record
    for index in unfinished.values():
        yield index, failure("The cluster has no worker left; start one, and use --resume.")
