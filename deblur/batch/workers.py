"""Running a task on many items, in processes on this machine."""

import os
import signal
import threading
import time
import warnings
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import ExitStack, suppress
from typing import Any

import psutil
from loky import BrokenProcessPool, ProcessPoolExecutor

from deblur.batch.records import Record, attempt, failure
from deblur.core import memory, threads

MEMORY_PER_JOB = 2_000_000_000
POLL_SECONDS = 0.1
THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM")
DIED = "Its worker was killed, often for lack of memory; lower --memory or --jobs, and --resume."

Task = Callable[..., Record]
Results = Generator[tuple[int, Record]]

_task: Any = None  # in a worker: sent once, for it may hold a large PSF


def job_count(wanted: int | None, items: int) -> int:
    wanted = wanted or memory.available() // MEMORY_PER_JOB
    return max(min(wanted, threads.available(), items), 1)


def _end_with(parent_id: int) -> None:
    with suppress(psutil.NoSuchProcess):
        parent = psutil.Process(parent_id)
        while parent.status() != psutil.STATUS_ZOMBIE:
            time.sleep(POLL_SECONDS)
    os._exit(1)


def _start(task: Task, parent_id: int) -> None:
    global _task
    _task = task
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C
    threading.Thread(target=_end_with, args=[parent_id], daemon=True).start()


def _work(item: Any) -> Record:
    return attempt(_task, item)


class _Worker:
    """One process, in a pool of its own because a death breaks a whole pool."""

    def __init__(self, task: Task, thread_count: int) -> None:
        self._options = {
            "initializer": _start,
            "initargs": (task, os.getpid()),
            "env": dict.fromkeys(THREAD_VARIABLES, str(thread_count)),
        }
        self._pool = ProcessPoolExecutor(1, **self._options)

    def submit(self, item: Any) -> Future:
        try:
            return self._pool.submit(_work, item)
        except BrokenProcessPool:
            self.stop()
            self._pool = ProcessPoolExecutor(1, **self._options)
            return self._pool.submit(_work, item)

    def stop(self) -> None:
        self._pool.shutdown(kill_workers=True)


def run(task: Task, items: Sequence[Any], jobs: int) -> Results:
    """Yield each item's index and record as it finishes."""
    waiting = iter(range(len(items)))
    running: dict[Future, tuple[_Worker, int]] = {}

    def hand_next_to(worker: _Worker) -> None:
        if (index := next(waiting, None)) is None:
            worker.stop()  # its memory is free for the others
        else:
            running[worker.submit(items[index])] = worker, index

    with ExitStack() as stack, warnings.catch_warnings():
        # loky renews a worker that has grown, as one does after a large picture.
        warnings.filterwarnings("ignore", "A worker (stopped|was restarted)")
        for _ in range(jobs):
            worker = _Worker(task, max(threads.available() // jobs, 1))
            stack.callback(worker.stop)
            hand_next_to(worker)
        while running:
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                worker, index = running.pop(future)
                hand_next_to(worker)
                yield index, failure(DIED) if future.exception() else future.result()
