"""Finding the most probable values for the gaps in a periodic grid."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from deblur.core import arrays, boxes
from deblur.core.arrays import Array, Shape
from deblur.core.boxes import Box
from deblur.core.fft import Filter

NEGLIGIBLE = 1e-30
TAIL = 3e-5  # of a filter's energy
LEAST_REACH = 24
PROFILES = 48
MOST_AREA = 0.8  # of the grid, in both strips


@dataclass(frozen=True)
class GapPart:
    """A whole grid, as a place to fill gaps in."""

    gaps: Array
    shape: Shape

    def read(self, planes: Array) -> Array:
        return planes

    def tapered(self, planes: Array) -> Array:
        return planes

    def sampled(self, spectrum: Any) -> Any:
        """A half spectrum of the whole grid, for this part."""
        return spectrum

    def add(self, planes: Array, change: Array) -> None:
        planes += change


@dataclass(frozen=True)
class BorderStrip(GapPart):
    """The gap between two opposite borders, on a periodic grid of its own that is far smaller.

    Its width divides the whole grid's, so its spectra are samples of the whole's.
    """

    box: Box
    strides: Shape
    taper: Array  # closes the seam between its two sides
    share: Array  # both strips hold the corners, which only one may fill

    def read(self, planes: Array) -> Array:
        return boxes.window(planes, self.box, circular=True)

    def tapered(self, planes: Array) -> Array:
        return self.read(planes) * self.taper

    def sampled(self, spectrum: Any) -> Any:
        if not getattr(spectrum, "ndim", 0):
            return spectrum
        return spectrum[..., :: self.strides[0], :: self.strides[1]]

    def add(self, planes: Array, change: Array) -> None:
        boxes.add_window(planes, self.box, change * self.share, circular=True)


def reach_of(response: Array, shape: Shape) -> Shape:
    """How far down and across a real filter reaches. A streak's zeros make it reach very far."""
    rows, columns = (slice(None, None, n // PROFILES) for n in response.shape[-2:])
    down = abs(np.fft.ifft(response[..., columns], axis=-2)).swapaxes(-1, -2)
    across = np.fft.irfft(response[..., rows, :], shape[1])

    def reach(taps: np.ndarray) -> int:
        energy = np.square(taps[..., : taps.shape[-1] // 2]).sum(tuple(range(taps.ndim - 1)))
        beyond = energy[::-1].cumsum()
        return max(int(np.count_nonzero(beyond > TAIL * beyond[-1])), LEAST_REACH)

    return reach(down), reach(across)


def border_strips(gaps: Array, frame: Box, reach: Shape) -> list[GapPart]:
    """Two strips that `reach` into the frame, or none if they would save nothing."""
    shape, strips = tuple(gaps.shape[1:]), list[GapPart]()
    for axis, (length, part) in enumerate(zip(shape, frame, strict=True)):
        gap = length - (part.stop - part.start)
        least = gap + 2 * reach[axis]
        stride = next((n for n in range(length // least, 1, -1) if length % n == 0), None)
        if not stride:
            return []
        width = length // stride
        margin = (width - gap) // 2
        across = slice(part.stop - margin, part.stop - margin + width)
        box = (across, slice(0, shape[1])) if axis == 0 else (slice(0, shape[0]), across)
        inward = np.minimum(np.arange(width), np.arange(width)[::-1]) + 0.5
        taper = np.expand_dims(
            np.sin(np.minimum(inward / margin / 0.8, 1) * np.pi / 2) ** 2, 1 - axis
        )
        # The first fills whole rows, and the second the sides of the frame's own rows.
        start, stop = (margin, margin + gap) if axis == 0 else (frame[0].start, frame[0].stop)
        rows = np.arange(boxes.extent(box)[0])[:, None]
        strips.append(
            BorderStrip(
                boxes.window(gaps, box, circular=True),
                boxes.extent(box),
                box,
                (stride, 1) if axis == 0 else (1, stride),
                arrays.like(taper, gaps),
                arrays.like((start <= rows) & (rows < stop), gaps),
            )
        )
    return strips if sum(math.prod(x.shape) for x in strips) < MOST_AREA * math.prod(shape) else []


def least_change(
    values: Array, gaps: Array, weigh: Filter, precondition: Filter, iterations: int
) -> Array:
    """What to add in the gaps to minimise ``values . weigh(values)``, by conjugate gradients."""
    xp = arrays.namespace(values)
    residual, change = -gaps * weigh(values), xp.zeros_like(values)
    direction: Array | None = None
    previous: Array | float = 1.0
    for _ in range(iterations):
        guess = precondition(residual)
        guess *= gaps
        size = abs(arrays.dots(residual, guess)) + NEGLIGIBLE
        direction = guess if direction is None else guess + size / previous * direction
        effect = weigh(direction)
        effect *= gaps
        # An exact line search, so that a rough preconditioner can do no harm.
        curvature = xp.maximum(arrays.dots(direction, effect), 1e-7 * size)
        step = arrays.dots(residual, direction) / curvature
        change += step * direction
        residual -= step * effect
        previous = size
    return change
