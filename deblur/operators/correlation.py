"""Correlation in cache-sized blocks, by overlap-save."""

import itertools
import math
from functools import lru_cache

import numpy as np

from deblur.core import arrays, boxes, fft, threads
from deblur.core.arrays import Array, Index, Shape
from deblur.core.boxes import Box
from deblur.operators import block_filters, fourier
from deblur.operators.block_filters import Block
from deblur.operators.protocol import Finish

# The cost model of `block_lengths`, timed on one core of a recent x86 processor.
CACHED_VALUES = 100_000  # planes up to this size transform within a core's own cache
MISS_COST = 0.25  # for each doubling beyond that
NARROW, NARROW_COST = 128, 0.75  # rows of just this length transform fastest
BLOCK_OVERHEAD = 8_000  # the interpreter's work for one plane of a block, in transformed values
DEPTH_COST = 1 / 150  # for each plane of a block, in the matrix products
SMALL_FRAME = 20_000  # values: too few to be worth cutting into blocks


@lru_cache(64)
def block_lengths(shape: Shape, taps: Shape, whole: Shape) -> Shape:
    """The cheapest transform size for an output of `shape`; `whole` holds an axis in one block."""

    def options(axis: int) -> list[tuple[int, int]]:
        length, spare = shape[axis], taps[axis] - 1
        sizes, single = {-(-length // n) + spare for n in range(2, 64)}, whole[axis]
        if axis >= len(shape) - 2:
            single = fft.fast_length(single)
            sizes = {fft.fast_length(n, 8) for n in sizes} | {n for n in (128, 256) if n > spare}
        return [(single, 1)] + [(n, -(-length // (n - spare))) for n in sizes if n < single]

    def cost(choice: tuple[tuple[int, int], ...]) -> float:
        lengths, counts = zip(*choice, strict=True)
        values, depth = math.prod(lengths[-2:]), math.prod(lengths[:-2])
        misses = MISS_COST * max(math.log2(values / CACHED_VALUES), 0)
        speed = (NARROW_COST if lengths[-1] == NARROW else 1) + misses + DEPTH_COST * depth
        count = math.prod(counts)
        if len(shape) == 2:  # two threads take a row of blocks each, and the blocks in pairs
            count = math.prod(n + n % 2 for n in counts) if count > 1 else 3
        return (values * speed + BLOCK_OVERHEAD) * depth * count

    best = min(itertools.product(*map(options, range(len(shape)))), key=cost)
    return tuple(length for length, _ in best)


class Correlation:
    """``out[i] = sum(kernel[j] * array[i + j - before])`` by overlap-save, on threads."""

    def __init__(
        self, kernel: np.ndarray, shape: Shape, before: Shape, circular: bool, model: Array
    ) -> None:
        self.shape, self.circular = shape, circular
        direct = block_filters.direct_correlation(kernel, model)
        spare = [n - 1 for n in kernel.shape]
        # The zeros that lead a lone block serve, by wrapping, as its trailing zeros too.
        shared = [0] * kernel.ndim if circular or direct else before
        whole = tuple(n + s - z for n, s, z in zip(shape, spare, shared, strict=True))
        is_small = math.prod(shape) <= SMALL_FRAME
        if circular and is_small and not direct and shape == tuple(map(fft.fast_length, shape)):
            self.lengths = whole = shape  # the transform wraps just as the frame does
        elif arrays.on_host(model):
            self.lengths = block_lengths(shape, kernel.shape, whole)
        else:
            self.lengths = tuple(map(fft.fast_length, whole))
        step = [
            n if length >= single else length - s
            for n, length, single, s in zip(shape, self.lengths, whole, spare, strict=True)
        ]
        self.rows: dict[int, list[tuple[Box, Box]]] = {}  # of blocks: what each fills, and reads
        for where in boxes.covering(shape, step):
            starts = [part.start - n for part, n in zip(where, before, strict=True)]
            self.rows.setdefault(where[0].start, []).append(
                (where, boxes.box(starts, self.lengths))
            )
        anchored = np.pad(np.flip(kernel), [(0, s) for s in spare])
        suits_opencv = arrays.on_host(model) and min(self.lengths) > 1 and self.lengths != shape
        self.filter: block_filters.BlockFilter
        self.together = 1  # blocks that the filter takes at once
        if direct:
            self.filter = direct
        elif suits_opencv and kernel.ndim == 2:
            self.filter = block_filters.paired_convolution(anchored, self.lengths, model)
            self.together = 2
        elif suits_opencv and kernel.ndim == 3:
            self.filter = block_filters.volume_convolution(anchored, self.lengths, model)
        else:
            response = fourier.transfer(anchored, self.lengths, model)
            self.filter = block_filters.one_by_one(fft.periodic_filter(response, self.lengths))

    def __call__(self, array: Array, finish: Finish | None) -> Array:
        leading = array.shape[: -len(self.shape)]
        out = arrays.namespace(array).empty((*leading, *self.shape), dtype=array.dtype)
        most = None if arrays.on_host(array) else 1

        def finish_slab(index: Index) -> None:
            slab = out[index]
            if finish and (finished := finish(slab, index)) is not slab:
                out[index] = finished

        def fill(rows: list[tuple[Index, int]]) -> None:
            blocks = [
                Block(array[*at, ...], reach, self.circular, out[*at, *where])
                for at, top in rows
                for where, reach in self.rows[top]
            ]
            threads.parallel_map(self.filter, _in_groups(blocks, self.together), most)
            for at, top in rows if finish else ():
                slabs = arrays.slabs(out[*at, ...], self.rows[top][0][0][0])
                threads.parallel_map(finish_slab, [(*at, part, ...) for part in slabs], most)

        rows = [(plane, top) for plane in np.ndindex(leading) for top in self.rows]
        is_lone = len(self.rows[0]) == 1
        threads.parallel_map(fill, _in_groups(rows, self.together if is_lone else 1), most)
        return out


def _in_groups(items: list, size: int) -> list[list]:
    return [items[start : start + size] for start in range(0, len(items), size)]
