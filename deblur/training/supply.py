"""Making examples in other processes, so that a GPU need not wait for the simulator."""

from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from typing import Any

import numpy as np
import torch.multiprocessing  # tensors then travel through shared memory

from deblur.core import threads

_inherited: dict[str, Callable[..., Any]] = {}


def _make(rng: np.random.Generator) -> Any:
    with threads.limited(1), threads.limited_opencv():
        return _inherited["make"](rng)


def _start(make: Callable[..., Any]) -> None:
    torch.set_num_threads(1)
    _inherited["make"] = make


class Supply[Item]:
    """With no `workers`, each item is made when it is taken, and a run can be repeated exactly."""

    def __init__(self, make: Callable[[np.random.Generator], Item], workers: int) -> None:
        self._make, self._ahead = make, 2 * workers
        self._ordered: set[Future[Item]] = set()
        if workers:  # forked, so that all share one copy of the scenes
            fork = torch.multiprocessing.get_context("fork")
            self._pool = ProcessPoolExecutor(workers, fork, _start, (make,))

    @property
    def is_ready(self) -> bool:
        return not self._ordered or any(order.done() for order in self._ordered)

    def several(self, rng: np.random.Generator, count: int) -> list[Item]:
        return list(
            self._pool.map(_make, rng.spawn(count))
            if self._ahead
            else map(self._make, rng.spawn(count))
        )

    def take(self, rng: np.random.Generator) -> Item:
        if not self._ahead:
            return self._make(rng)
        for own in rng.spawn(self._ahead + 1 - len(self._ordered)):
            self._ordered.add(self._pool.submit(_make, own))
        finished = wait(self._ordered, return_when=FIRST_COMPLETED).done.pop()
        self._ordered.remove(finished)
        return finished.result()
