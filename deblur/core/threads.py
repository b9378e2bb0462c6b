"""Sharing out the cores, so that nested parallel work never asks for more than there are."""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from functools import cache
from threading import Lock
from typing import Any

MOST_THREADS = 1024  # they start only as needed

_share: ContextVar[int | None] = ContextVar("share", default=None)
_checkpoint: ContextVar[Callable[[], None]] = ContextVar("checkpoint", default=lambda: None)
_blas_lock = Lock()
_blas_limits: list[Any] = []  # one for each caller; the last to leave lifts the first one's


def cores() -> int:
    """The cores that this process may use, given its affinity and its container's quota."""
    import cv2  # not at the top: a worker sets its thread limits before any library loads

    return cv2.getNumberOfCPUs()


def available() -> int:
    """The threads that the caller may use. Process pools and Dask set OMP_NUM_THREADS."""
    setting = os.environ.get("OMP_NUM_THREADS", "").split(",")[0].strip()  # outermost level first
    return _share.get() or (int(setting) if setting.isdecimal() else 0) or cores()


@contextmanager
def limited(count: int) -> Iterator[None]:
    token = _share.set(max(count, 1))
    try:
        yield
    finally:
        _share.reset(token)


@contextmanager
def interruptible(checkpoint: Callable[[], None]) -> Iterator[None]:
    """Call this at every `parallel_map`, so at every transform; it may wait, or raise to cancel."""
    token = _checkpoint.set(checkpoint)
    try:
        yield
    finally:
        _checkpoint.reset(token)


@cache
def _libraries() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


@contextmanager
def serial_blas() -> Iterator[None]:
    """For quick matrix products: once woken, BLAS threads spin on and take a core from ours."""
    with _blas_lock:
        _blas_limits.append(None if _blas_limits else _libraries().limit(limits=1))
    try:
        yield
    finally:
        with _blas_lock:
            if first := _blas_limits.pop():
                first.restore_original_limits()


class _OpenCVThreads:
    """OpenCV has one thread count for the whole process, which belongs to the host program."""

    def __init__(self) -> None:
        self.lock = Lock()
        self.callers = 0
        self.hosts_count = self.our_count = 0
        self.count_before_fork: int | None = None

    def lower(self) -> None:
        import cv2

        with self.lock:
            if not self.callers:
                self.hosts_count = cv2.getNumThreads()
                self.our_count = min(self.hosts_count, available())
                if self.our_count != self.hosts_count:
                    cv2.setNumThreads(self.our_count)
            self.callers += 1

    def give_back(self) -> None:
        import cv2

        with self.lock:
            self.callers -= 1
            if not self.callers and cv2.getNumThreads() == self.our_count != self.hosts_count:
                cv2.setNumThreads(self.hosts_count)

    def stop_for_fork(self) -> None:
        """A child would wait for ever for threads that it did not inherit."""
        self.lock.acquire()
        self.count_before_fork = None
        if (cv2 := sys.modules.get("cv2")) and cv2.getNumThreads() > 1:
            self.count_before_fork = cv2.getNumThreads()
            cv2.setNumThreads(1)

    def resume_after_fork(self) -> None:
        if self.count_before_fork:
            sys.modules["cv2"].setNumThreads(self.count_before_fork)
        self.lock.release()


_opencv = _OpenCVThreads()


@contextmanager
def limited_opencv() -> Iterator[None]:
    """Hold OpenCV to `available` threads until the last caller leaves. Also a decorator."""
    _opencv.lower()
    try:
        yield
    finally:
        _opencv.give_back()


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(MOST_THREADS)


def around_fork(before: Callable[[], Any], after: Callable[[], Any]) -> None:
    """Call these whenever the process forks; `after` runs in both the parent and the child."""
    if sys.platform != "win32":
        os.register_at_fork(before=before, after_in_parent=after, after_in_child=after)


# A child inherits no threads, and a lock that one of them held would stay held.
around_fork(_blas_lock.acquire, _blas_lock.release)
around_fork(_opencv.stop_for_fork, _opencv.resume_after_fork)
if sys.platform != "win32":
    os.register_at_fork(after_in_child=_pool.cache_clear)


def _next(waiting: deque) -> Any:
    try:
        return waiting.popleft()
    except IndexError:
        return None


def parallel_map[Item, Result](
    function: Callable[[Item], Result], items: Sequence[Item], most: int | None = None
) -> list[Result]:
    """Map on threads, at `most` so many at once; each call gets its share of the cores."""
    _checkpoint.get()()
    total = available()
    workers = min(total, len(items), most or total)
    if workers <= 1:
        return [function(item) for item in items]
    waiting, results = deque(enumerate(items)), {}

    def work() -> None:
        with limited(total // workers):
            try:
                while job := _next(waiting):
                    results[job[0]] = function(job[1])
            finally:
                waiting.clear()  # after an error or Ctrl-C, the others stop too

    # The caller works as well: starting or waking a thread can take as long as a small job.
    helpers = [_pool().submit(copy_context().run, work) for _ in range(workers - 1)]
    work()
    for helper in helpers:
        if not helper.cancel():
            helper.result()
    return [results[index] for index in range(len(items))]
