"""Reading boxes of an array, which may reach beyond its edges."""

import itertools
from collections.abc import Sequence
from functools import lru_cache

from deblur.core import arrays
from deblur.core.arrays import Array, Index, Shape

Box = tuple[slice, ...]


def box(starts: Sequence[int], lengths: Sequence[int]) -> Box:
    return tuple(slice(a, a + n) for a, n in zip(starts, lengths, strict=True))


def extent(where: Box) -> Shape:
    return tuple(part.stop - part.start for part in where)


def trailing(where: Box) -> Index:
    """The box as an index on an array's last axes."""
    return (..., *where)


def within(part: Box, whole: Box) -> Box:
    """`part` as an index into what `whole` cuts out."""
    return box([a.start - b.start for a, b in zip(part, whole, strict=True)], extent(part))


def moved(where: Box, offset: Sequence[int]) -> Box:
    return box([x.start + n for x, n in zip(where, offset, strict=True)], extent(where))


def grown(where: Box, margins: Sequence[int], shape: Shape) -> Box:
    return tuple(
        slice(max(part.start - margin, 0), min(part.stop + margin, length))
        for part, margin, length in zip(where, margins, shape, strict=True)
    )


def covering(shape: Shape, step: Sequence[int]) -> list[Box]:
    """Cover `shape` without overlap."""
    parts = (
        [slice(start, min(start + size, length)) for start in range(0, length, size)]
        for length, size in zip(shape, step, strict=True)
    )
    return list(itertools.product(*parts))


def _pieces(part: slice, length: int, circular: bool) -> list[tuple[slice, slice]]:
    """Pairs of a stretch in the window and the stretch of the array that shows there."""
    periods = range(part.start // length, -(-part.stop // length)) if circular else [0]
    spans = [(max(part.start, p * length), min(part.stop, (p + 1) * length), p) for p in periods]
    return [
        (slice(low - part.start, high - part.start), slice(low - p * length, high - p * length))
        for low, high, p in spans
        if low < high
    ]


def _overlaps(where: Box, shape: Shape, circular: bool) -> list[tuple[Box, ...]]:
    return _known_overlaps(tuple([(part.start, part.stop) for part in where]), shape, circular)


@lru_cache(1024)  # solvers read the same blocks at every step
def _known_overlaps(ends: tuple[Shape, ...], shape: Shape, circular: bool) -> list[tuple[Box, ...]]:
    axes = (_pieces(slice(*part), n, circular) for part, n in zip(ends, shape, strict=True))
    return [tuple(zip(*pairs, strict=True)) for pairs in itertools.product(*axes)]


def window(array: Array, where: Box, circular: bool = False) -> Array:
    """The box on the last axes; beyond the edges the array repeats or is zero."""
    leading, shape = array.shape[: -len(where)], array.shape[-len(where) :]
    if all(part.start >= 0 and part.stop <= n for part, n in zip(where, shape, strict=True)):
        return array[trailing(where)]
    xp = arrays.namespace(array)
    result = xp.zeros((*leading, *extent(where)), dtype=array.dtype, device=array.device)
    copy_window(array, where, circular, result)
    return result


def copy_window(array: Array, where: Box, circular: bool, zeros: Array) -> None:
    """The same, into an array of the box's size."""
    for into, source in _overlaps(where, array.shape[-len(where) :], circular):
        zeros[trailing(into)] = array[trailing(source)]


def add_window(array: Array, where: Box, values: Array, circular: bool = False) -> None:
    """The adjoint of `window`, added to the array in place."""
    for source, into in _overlaps(where, array.shape[-len(where) :], circular):
        array[trailing(into)] += values[trailing(source)]
