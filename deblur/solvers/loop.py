"""The one loop that runs every iterative solver."""

from collections.abc import Callable, Iterator
from itertools import islice

# Is told the share of the work that is done, and the misfit if there is one.
Observer = Callable[[float, float | None], None]


def iterate[State](
    steps: Iterator[tuple[State, float]], count: int, observe: Observer | None = None
) -> State:
    """Take `count` steps, at least one, and return the last state."""
    for done, step in enumerate(islice(steps, count), 1):
        state, misfit = step
        if observe:
            observe(done / count, misfit)
    return state


def best_count[State](
    steps: Iterator[tuple[State, float]], error: Callable[[State], float], most: int
) -> int:
    """The number of steps after which `error` is least, ignoring gains too small to matter."""
    best, least = 1, float("inf")
    for done, (state, _) in enumerate(islice(steps, most), 1):
        value = error(state)
        if value < least * 0.998:
            best, least = done, value
        elif done > 1.2 * best + 3:
            break
    return best
