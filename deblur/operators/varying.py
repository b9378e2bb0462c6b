"""A blur whose PSF varies across the frame."""

from functools import cached_property
from typing import Any

import numpy as np

from deblur.core import arrays, boxes
from deblur.core.arrays import Array, Shape
from deblur.core.boxes import Box
from deblur.core.fft import Filter
from deblur.operators import fourier, morphology
from deblur.operators.patches import Patches
from deblur.operators.protocol import Boundary, Finish
from deblur.psf.field import WIDEST_BLEND, PSFField

# A Wiener filter reaches far beyond its PSF, so its blocks fade out over this many PSF lengths.
PATH_TAPER, DISK_TAPER, LEAST_TAPER = 0.8, 0.3, 12
DISK_FILL = 0.2  # a PSF that fills this much of its support is no thin path


def _fade(field: PSFField) -> int:
    length = max(field.shape)
    filled = 1 / np.square(field.psfs).sum((2, 3)).min() / length**2
    return max(round(length * (DISK_TAPER if filled > DISK_FILL else PATH_TAPER)), LEAST_TAPER)


def redundancy(field: PSFField) -> float:
    """How many times over a `PatchwiseBlur` transforms each pixel."""
    patch = field.step + min(field.step, WIDEST_BLEND)
    return ((patch + max(field.shape) + 2 * _fade(field)) / field.step) ** 2


class VaryingBlur:
    """A `LinearBlur` with an open boundary, on the last two axes."""

    def __init__(self, field: PSFField) -> None:
        self.kernel, self.psf, self.frame_shape = field, field.central, field.frame
        self.boundary: Boundary = "open"
        self.scene_shape: Shape = tuple((np.add(field.frame, field.shape) - 1).tolist())
        self._reach = tuple(n // 2 for n in field.shape)
        self._planned: dict[tuple[Any, ...], tuple[Patches, dict[int, Filter]]] = {}

    def _plan(self, is_adjoint: bool, model: Array) -> tuple[Patches, dict[int, Filter]]:
        """Planned on first use, for the precision and the device of `model`."""
        key = is_adjoint, type(model), model.dtype
        if key not in self._planned:
            patches = Patches(self.kernel, boxes.box((0, 0), self.frame_shape), self._reach, model)
            otfs = patches.transfers(model)
            otfs = arrays.namespace(model).conj(otfs) if is_adjoint else otfs
            self._planned[key] = patches, patches.filters(otfs)
        return self._planned[key]

    def forward(self, scene: Array, finish: Finish | None = None) -> Array:
        xp, (patches, filters) = arrays.namespace(scene), self._plan(False, scene)
        frame = patches.gathered(xp.reshape(scene, (-1, *self.scene_shape)), filters, self._reach)
        frame = xp.reshape(frame, (*scene.shape[:-2], *self.frame_shape))
        return finish(frame, (...,)) if finish else frame

    def adjoint(self, frame: Array, finish: Finish | None = None) -> Array:
        xp, (patches, filters) = arrays.namespace(frame), self._plan(True, frame)
        planes = xp.reshape(frame, (-1, *self.frame_shape))
        scene = patches.scattered(planes, filters, self._reach)
        scene = xp.reshape(scene, (*frame.shape[:-2], *self.scene_shape))
        return finish(scene, (...,)) if finish else scene

    def restricted(self, box: Box) -> VaryingBlur:
        return VaryingBlur(self.kernel.restricted(box))


class PatchwiseBlur:
    """What `PeriodicBlur` is for one PSF: the blur on a periodic grid, with its OTFs at hand.

    Its spectra have an axis of patches. Filtering each patch by its own Wiener response nearly
    inverts the blur (Hirsch et al. 2011), and iterating on the exact residual does the rest.
    """

    def __init__(self, field: PSFField, grid: Box, model: Array) -> None:
        """`grid` is the periodic grid, as a box in the field's frame."""
        fade = _fade(field)
        self._patches = Patches(field, grid, [n // 2 + fade for n in field.shape], model)
        self._reach = max(field.shape) // 2
        self.spectrum_shape = self._patches.block_shape
        self.otf = self._patches.transfers(model)
        self.power = fourier.power(self.otf)
        ramps = [
            np.minimum(np.arange(n) + 0.5, np.arange(n)[::-1] + 0.5) for n in self.spectrum_shape
        ]
        down, across = (np.sin(np.minimum(x / fade, 1) * np.pi / 2) ** 2 for x in ramps)
        self._taper = arrays.like(np.outer(down, across), model)

    def filter(self, response: Array, wanted: Array | None = None) -> Filter:
        """Its result holds only at the `wanted` pixels."""
        filters = self._patches.filters(response, wanted)
        return lambda x: self._patches.gathered(x, filters, circular=True, taper=self._taper)

    def positive_filter(self, response: Array, wanted: Array) -> Filter:
        """The same for a response above zero, but symmetric, as conjugate gradients need."""
        near = morphology.dilated(wanted, self._reach)
        roots = self._patches.filters(arrays.namespace(response).sqrt(response), near)

        def apply(planes: Array) -> Array:
            half = self._patches.gathered(planes, roots, circular=True, taper=self._taper)
            return self._patches.scattered(half, roots, circular=True, taper=self._taper)

        return apply

    @cached_property
    def forward(self) -> Filter:
        return self.filter(self.otf)

    @cached_property
    def adjoint(self) -> Filter:
        """Exact only where the PSF is steady, which suffices within a filter's step."""
        return self.filter(arrays.namespace(self.otf).conj(self.otf))
