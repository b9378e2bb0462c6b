"""Sharing out the cores, so that nested parallel work never asks for more than there are."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_share: ContextVar[int | None] = ContextVar("share", default=None)


def cores() -> int:
    """The cores that this process may use, given its affinity and its container's quota."""
    import cv2  # not at the top: a worker sets its thread limits before any library loads

    return cv2.getNumberOfCPUs()


def available() -> int:
    """The threads that the caller may use. Process pools and Dask set OMP_NUM_THREADS."""
    setting = os.environ.get("OMP_NUM_THREADS", "")
    return _share.get() or (int(setting) if setting.isdigit() else 0) or cores()


@contextmanager
def limited(count: int) -> Iterator[None]:
    token = _share.set(max(count, 1))
    try:
        yield
    finally:
        _share.reset(token)


def parallel_map(
    function: Callable[[Item], Result], items: Sequence[Item], most: int | None = None
) -> list[Result]:
    """Map on threads, at `most` so many at once; each call gets its share of the cores."""
    total = available()
    workers = min(total, len(items), most or total)
    if workers <= 1:
        return [function(item) for item in items]
    with ThreadPoolExecutor(workers, initializer=_share.set, initargs=(total // workers,)) as pool:
        return list(pool.map(function, items))
