"""Channels that are restored together: reading them as floats, and sampling them."""

import itertools
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from deblur.analysis.coding import Coding
from deblur.core import arrays, boxes, dtypes
from deblur.core.arrays import Array, Index, Shape
from deblur.core.boxes import Box
from deblur.core.errors import DeblurError
from deblur.core.tone import IDENTITY, ToneCurve

SUBSAMPLE = 30_000  # values that are enough to judge levels by
CLIPPED_SHARE = 3e-4  # so many values at the very top are a ceiling, not a coincidence
CEILING_MARGIN = 0.006  # of the range: compression leaves clipped values a little lower
FAR_ABOVE_WHITE = 5
DIM_QUARTILE, DIM_RANGE = 3, 64  # counts above the least value


@dataclass(frozen=True)
class Levels:
    """In the solvers' units, but for `span`, which defines them."""

    span: float
    mean: float
    least: float
    ceiling: float | None
    is_dim: bool = False  # so few counts that rounding to the nearest would change the flux


def _check_white(bright: float, white: float) -> None:
    if bright > FAR_ABOVE_WHITE * white:
        raise DeblurError(
            "Linear light takes 1 as white for floats, and these go far above; "
            "scale them to 0..1, or leave out --linear if they are linear already."
        )


class Source:
    """`pixels` is (*planes, channel, *space), and so is `missing`."""

    def __init__(
        self, pixels: Array, space: int, missing: Array | None, curve: ToneCurve = IDENTITY
    ) -> None:
        self.pixels, self.missing = pixels, missing
        self.planes: Shape = tuple(pixels.shape[: -space - 1])
        self.channels: int = pixels.shape[-space - 1]
        self.shape: Shape = tuple(pixels.shape[-space:])
        self._light = Coding(dtypes.full_scale(pixels), curve)

    @cached_property
    def coding(self) -> Coding:
        return replace(self._light, span=self.levels.span)

    @property
    def is_photographic(self) -> bool:
        """Whether a camera's tone curve and a photo editor may have been at work.

        Floats, volumes and deep grey pictures are measurements, as is colour that uses little of
        its sixteen bits.
        """
        white = self._light.white
        if len(self.shape) != 2 or white not in (255, 65535):
            return False
        return white == 255 or (self.channels == 3 and self.levels.span > white / 8)

    def part(self, box: Box) -> Source:
        """With the whole's levels, so that its samples are in the same units."""
        missing = None if self.missing is None else self.missing[boxes.trailing(box)]
        part = Source(self.pixels[boxes.trailing(box)], len(box), missing)
        part.coding, part.levels = self.coding, self.levels
        return part

    def check_white(self) -> None:
        """For a tone curve that is undone later: refuse floats whose white is plainly not 1."""
        _check_white((self.levels.least + 0.9) * self.levels.span, self._light.white)

    def peek(self, index: Index, coding: Coding | None = None) -> np.ndarray:
        """Part of the image on the host, with NaN where it is missing."""
        coding = coding or self.coding
        mask = None if self.missing is None else arrays.to_host(self.missing[index])
        values, mask = coding.decode(arrays.to_host(self.pixels[index]), mask)
        return values if mask is None else np.where(mask, np.nan, values)

    def _lattice(self, size: Shape) -> list[Index]:
        """Evenly spread windows; only a few of a lazy array, where each must be computed."""
        most = 2 if arrays.is_lazy(self.pixels) else 12 if len(size) < 3 else 4
        lengths, sizes = (*self.planes, *self.shape), (1,) * len(self.planes) + size
        starts = []
        for length, part in zip(lengths, sizes, strict=True):
            count = min(-(-length // part), most if part > 1 else min(most, 3))
            places = np.linspace(0, length - part, count)
            if count * part < length:
                places = (np.arange(count) + 0.5) * length / count - part / 2
            starts.append(places.round().astype(int).tolist())
        split = len(self.planes)
        return [
            (*corner[:split], slice(None), *boxes.box(corner[split:], size))
            for corner in itertools.product(*starts)
        ]

    def _subsample(self, index: Index, count: int) -> np.ndarray:
        """About `count` evenly spread values of a window."""
        where: Box = index[-len(self.shape) :]
        lengths = np.array(boxes.extent(where))
        axes = max((lengths > 8).sum(), 1)
        stride = int((self.channels * lengths.prod() / count) ** (1 / axes)) | 1
        sparse = (slice(part.start, part.stop, stride) for part in where)
        values = self.peek((*index[: -len(where)], *sparse), self._light)
        return values[np.isfinite(values)]

    @cached_property
    def levels(self) -> Levels:
        size = tuple(min(n, 256) for n in self.shape) if arrays.is_lazy(self.pixels) else self.shape
        lattice = self._lattice(size)
        values = np.sort(
            np.concatenate([self._subsample(i, SUBSAMPLE // len(lattice)) for i in lattice])
        )
        if not values.size:
            return Levels(1.0, 0.0, 0.0, None)
        skip, least, top = values.size // 1000, float(values[0]), float(values[-1])
        if not self._light.curve.is_identity:
            _check_white(float(values[-1 - skip]), self._light.white)
        # A sky with a few stars has its range in the stars, not in the noise between them.
        span = max(float(values[-1 - skip]) - float(values[skip]), (top - least) / 20)
        span = span / 0.9 or abs(top) or 1.0
        plateau = (values == top).sum() > max(CLIPPED_SHARE * values.size, 3)
        clips = top > least and (plateau or top == self._light.white)
        ceiling = (top - CEILING_MARGIN * (top - least)) / span if clips else None
        is_dim = values[values.size // 4] - least <= DIM_QUARTILE or top - least < DIM_RANGE
        mean = float(values.mean(dtype=float))
        return Levels(span, mean / span, least / span, ceiling, bool(is_dim))

    def spread_samples(self, size: Shape, count: int) -> list[np.ndarray]:
        """Up to `count` windows from all over the image, whatever they show."""
        lattice = self._lattice(tuple(map(min, size, self.shape, strict=True)))
        places = np.linspace(0, len(lattice) - 1, min(count, len(lattice))).round().astype(int)
        return [self.peek(lattice[place]).astype(np.float32) for place in places]

    def windows(self, size: Shape, count: int) -> list[Index]:
        """Up to `count` windows of much contrast."""
        lattice = self._lattice(tuple(map(min, size, self.shape, strict=True)))
        if len(lattice) > count:
            subsamples = (self._subsample(index, 1500) / self.levels.span for index in lattice)
            contrast = [x.std() * x.size if x.size else 0 for x in subsamples]
            order = np.argsort(contrast, kind="stable")[::-1]
            ranks = np.linspace(0, max(count, len(order) // 2), count, endpoint=False)
            lattice = [lattice[i] for i in order[ranks.astype(int)]]
        return lattice

    def samples(self, size: Shape, count: int) -> np.ndarray:
        """Their values, as (window, channel, *space) with NaN gaps."""
        return np.stack([self.peek(x) for x in self.windows(size, count)], dtype=np.float32)
