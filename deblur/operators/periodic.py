"""A frame laid on a periodic grid, on which deconvolution is a division.

What was not observed (the margin of an open border, missing pixels) is a gap. Filling
the gaps with their most probable values makes the periodic solution the exact one (Reeves 2005).
"""

import copy
import math
from collections.abc import Callable
from functools import cached_property

import numpy as np

from deblur.core import arrays, boxes, colour, fft
from deblur.core.arrays import Array, Shape
from deblur.core.boxes import Box
from deblur.core.fft import Filter
from deblur.operators import fourier
from deblur.operators.gaps import NEGLIGIBLE, GapPart, border_strips, least_change, reach_of
from deblur.operators.protocol import Boundary, Finish
from deblur.operators.varying import PatchwiseBlur
from deblur.psf.field import Kernel, PSFField

SEAM = 8  # room between opposite margins, over which one side of the scene turns into the other
FILL_RADIUS = 1.5  # pixels, of the Poisson kernel whose long tails reach across any gap
FILL_REACH = (40, 40)
LEAST_FOR_STRIPS = 300  # pixels a side


def wiener_response(
    otf: Array, power: Array, penalty: Array | float, floor: Array | float | None = None
) -> Array:
    total = power + (penalty + NEGLIGIBLE)
    total = total if floor is None else arrays.clipped(total, floor)
    return arrays.namespace(otf).conj(otf) * (1 / total)


def _preconditioner(response: Array) -> Array:
    return 1 / arrays.namespace(response).sqrt(response + 1e-3)


class PeriodicBlur:
    """A circular `LinearBlur` in one transform, whose transfer function is at hand."""

    def __init__(self, psf: np.ndarray, shape: Shape, model: Array) -> None:
        self.psf, self.frame_shape, self.scene_shape = psf, shape, shape
        self.kernel, self.spectrum_shape = psf, shape
        self.boundary: Boundary = "circular"
        self._model = model

    @cached_property
    def otf(self) -> Array:
        return fourier.transfer(self.psf, self.frame_shape, self._model)

    @cached_property
    def power(self) -> Array:
        return fourier.power(self.otf)

    def filter(self, response: Array) -> Filter:
        return fft.periodic_filter(response, self.frame_shape)

    @cached_property
    def _forward(self) -> Filter:
        return self.filter(self.otf)

    @cached_property
    def _adjoint(self) -> Filter:
        return self.filter(arrays.namespace(self.otf).conj(self.otf))

    def forward(self, scene: Array, finish: Finish | None = None) -> Array:
        frame = self._forward(scene)
        return finish(frame, (...,)) if finish else frame

    def adjoint(self, frame: Array, finish: Finish | None = None) -> Array:
        scene = self._adjoint(frame)
        return finish(scene, (...,)) if finish else scene

    def restricted(self, box: Box) -> PeriodicBlur:
        return PeriodicBlur(self.psf, boxes.extent(box), self._model)


class PeriodicModel:
    """`observed` is (channel, *space); `missing` broadcasts against it.

    A PSF with as many axes is a stack, with one for each channel.
    The grid's sides are multiples of `multiple`, and so is the frame's place on it.
    """

    def __init__(
        self,
        observed: Array,
        psf: Kernel,
        boundary: Boundary = "open",
        missing: Array | None = None,
        multiple: int = 1,
    ) -> None:
        self.xp = xp = arrays.namespace(observed)
        frame = tuple(observed.shape[1:])
        reach = psf.shape[-len(frame) :]
        self.shape = frame
        if boundary == "open":
            self.shape = tuple(
                fft.fast_length(n + size - 1 + min(2 * SEAM, n - 1), multiple)
                for n, size in zip(frame, reach, strict=True)
            )
        starts = [(whole - n) // 2 for whole, n in zip(self.shape, frame, strict=True)]
        starts = [start - start % multiple for start in starts]  # in step with the tiles
        self.frame_box = boxes.box(starts, frame)
        self.scene_box = boxes.grown(self.frame_box, [n // 2 + SEAM for n in reach], self.shape)
        self._whole = boxes.box([-start for start in starts], self.shape)
        self.observed, self._kernel = self.embed(observed), psf
        self.varies = isinstance(psf, PSFField)
        self._has_only_borders = missing is None
        self.seen: Array | None = None
        self.gaps: Array | None = None
        if boundary == "open" or missing is not None:
            seen = xp.ones_like(observed[:1, ...]) if missing is None else ~missing
            self.seen = self.embed(xp.astype(seen, observed.dtype))
            self.gaps = 1 - self.seen

    @cached_property
    def blur(self) -> PeriodicBlur | PatchwiseBlur:
        if isinstance(self._kernel, PSFField):
            return PatchwiseBlur(self._kernel, self._whole, self.observed)
        return PeriodicBlur(self._kernel, self.shape, self.observed)

    def with_psf(self, psf: np.ndarray) -> PeriodicModel:
        """The same frame and grid under another PSF that is no larger."""
        other = copy.copy(self)
        other.blur = PeriodicBlur(psf, self.shape, self.observed)
        return other

    def embed(self, frame: Array) -> Array:
        return boxes.window(frame, self._whole)

    def crop(self, planes: Array) -> Array:
        return planes[boxes.trailing(self.frame_box)]

    def laplacian_spectrum(self) -> Array:
        return fourier.laplacian_spectrum(self.blur.spectrum_shape, self.observed)

    def filter(self, response: Array) -> Filter:
        return self.blur.filter(response)

    def _in_gaps(
        self, values: Array, change: Callable[[GapPart], Array], reach: Callable[[], Shape]
    ) -> Array:
        """Work on strips along the borders, where those are the only gaps and `reach` is short."""
        assert self.gaps is not None
        parts = []
        is_large_plane = len(self.shape) == 2 and min(self.shape) > LEAST_FOR_STRIPS
        if self._has_only_borders and is_large_plane and arrays.on_host(values):
            parts = border_strips(self.gaps, self.frame_box, reach())
        values = self.xp.asarray(values, copy=True)
        for part in parts or [GapPart(self.gaps, self.shape)]:
            part.add(values, change(part))
        return values

    def smoothly_filled(self) -> Array:
        """The observation, with each gap holding a mean of what is seen nearby."""
        if self.seen is None:
            return self.observed
        known = self.observed if self._has_only_borders else self.observed * self.seen

        def nearby_mean(part: GapPart) -> Array:
            frequency = self.xp.sqrt(fourier.laplacian_spectrum(part.shape, known))
            spread = fft.periodic_filter(self.xp.exp(-FILL_RADIUS * frequency), part.shape)
            weights = arrays.at_least(spread(1 - part.gaps), 1e-5)
            return spread(part.read(known)) * (part.gaps / weights)

        return self._in_gaps(known, nearby_mean, lambda: FILL_REACH)

    def residual(self, predicted: Array) -> Array:
        """What is left to explain; nothing, in the gaps."""
        residual = self.observed - predicted
        return residual if self.seen is None else residual * self.seen

    def inpaint(self, values: Array, penalty: Array | float, iterations: int) -> Array:
        """Improve the values in the gaps, by conjugate gradients, for a Wiener `penalty`."""
        if self.gaps is None or not iterations:
            return values
        unexplained = penalty / (self.blur.power + penalty + NEGLIGIBLE)
        if isinstance(self.blur, PatchwiseBlur):
            weigh = self.blur.positive_filter(unexplained, self.gaps)
            precondition = self.blur.filter(_preconditioner(unexplained), self.gaps)
            return values + least_change(values, self.gaps, weigh, precondition, iterations)

        def change(part: GapPart) -> Array:
            own = part.sampled(unexplained)
            filters = [fft.periodic_filter(x, part.shape) for x in (own, _preconditioner(own))]
            return least_change(part.tapered(values), part.gaps, filters[0], filters[1], iterations)

        return self._in_gaps(values, change, lambda: reach_of(unexplained, self.shape))

    def inpaint_opponent(self, values: Array, penalty: Array, iterations: int) -> Array:
        """`inpaint`, from RGB to opponent colours, each of which has its own penalty."""
        if self.gaps is None or self.gaps.shape[0] == values.shape[0]:
            # Gaps that differ by red, green and blue must be filled there.
            return colour.to_opponent(self.inpaint(values, penalty[0, ...], iterations))
        values = colour.to_opponent(values)
        brightness = self.inpaint(values[:1, ...], penalty[0, ...], iterations)
        hues = self.inpaint(
            values[1:, ...], penalty[1:, ...], iterations // 3
        )  # smoother, so sooner
        return self.xp.concat([brightness, hues])

    def deconvolved(
        self, values: Array, penalty: Array | float, floor: float | None = None
    ) -> Array:
        """The x that minimises ``|otf x - values|^2 + penalty |x|^2``."""

        def response() -> Array:
            return wiener_response(self.blur.otf, self.blur.power, penalty, floor)

        if isinstance(self.blur, PatchwiseBlur):
            return self.filter(response())(values)
        return fft.filtered_once(values, response, self.shape)

    def misfit(self, residual: Array) -> float:
        """The root mean square of a residual that is zero in the gaps."""
        return math.sqrt(arrays.dot(residual, residual) / math.prod(self.crop(residual).shape))
