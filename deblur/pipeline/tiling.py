"""Cutting a frame into overlapping tiles that fit in memory."""

import math
from dataclasses import dataclass

from deblur.core import boxes
from deblur.core.arrays import Shape
from deblur.core.boxes import Box
from deblur.core.errors import DeblurError
from deblur.networks.runtime import MULTIPLE

LEAST_HALOS = 14  # in a tile's side, below which cutting for speed costs more than it gains


@dataclass(frozen=True)
class TileBox:
    """One tile: the `core` that it answers for, within the `reach` that it reads."""

    core: Box
    reach: Box

    def inner(self) -> Box:
        return boxes.within(self.core, self.reach)


def _in_step(length: int) -> int:
    """The network works in blocks; tiles that keep to their grid agree where they overlap."""
    return length + -length % MULTIPLE


def overlap(psf_shape: Shape) -> Shape:
    """How far in from a tile's open border its result differs from the whole frame's."""
    return tuple(_in_step(size + (10 if len(psf_shape) < 3 else 4)) for size in psf_shape)


def footprint(shape: Shape, psf_shape: Shape) -> int:
    """The values that a solver holds per array for a frame: it grows by the PSF's reach."""
    return math.prod(n + size for n, size in zip(shape, psf_shape, strict=True))


def cut(
    shape: Shape, psf_shape: Shape, most: float, wanted: float, circular: bool
) -> list[TileBox]:
    """Split until each tile's footprint is at most `most`, and on to `wanted` while that pays."""
    halo, counts = overlap(psf_shape), [1] * len(shape)
    while True:
        core = [min(_in_step(-(-n // count)), n) for n, count in zip(shape, counts, strict=True)]
        reach = [n + 2 * h * (count > 1) for n, h, count in zip(core, halo, counts, strict=True)]
        size = footprint(tuple(reach), psf_shape)
        axis = max(range(len(shape)), key=lambda a: core[a] / halo[a])
        slack = core[axis] / halo[axis]
        # An odd tile out would leave a core idle.
        is_odd = math.isfinite(wanted) and math.prod(counts) % 2 and size > wanted / 4
        if size <= most and ((size <= wanted and not is_odd) or slack < LEAST_HALOS):
            break
        if slack <= 1:
            raise DeblurError(
                f"The memory allowed is too little for this PSF; raise it {size / most:.1f} times."
            )
        counts[axis] += 1

    def around(part: slice, length: int, margin: int, count: int) -> slice:
        if circular and count > 1:
            return slice(part.start - margin, part.stop + margin)
        return slice(max(part.start - margin, 0), min(part.stop + margin, length))

    return [
        TileBox(where, tuple(map(around, where, shape, halo, counts, strict=True)))
        for where in boxes.covering(shape, core)
    ]
