"""One PSF over the whole frame."""

from typing import Any, Literal

import numpy as np

from deblur.core import arrays, boxes
from deblur.core.arrays import Array, Shape
from deblur.core.boxes import Box
from deblur.operators.correlation import Correlation
from deblur.operators.protocol import Boundary, Finish

Padding = Literal["circular", "symmetric", "replicate", "zero"]
PADDINGS = {"circular": "wrap", "symmetric": "symmetric", "replicate": "edge", "zero": "constant"}


class UniformBlur:
    """A `LinearBlur` that is a convolution. The PSF acts on the last axes of `frame_shape`."""

    def __init__(self, psf: np.ndarray, frame_shape: Shape, boundary: Boundary = "open") -> None:
        self.psf, self.kernel, self.boundary = psf, psf, boundary
        self.frame_shape: Shape = tuple(frame_shape[-psf.ndim :])
        margin = np.subtract(psf.shape, 1) * (boundary == "open")
        self.scene_shape: Shape = tuple((self.frame_shape + margin).tolist())
        self._planned: dict[tuple[Any, ...], Correlation] = {}

    def _correlation(self, is_adjoint: bool, model: Array) -> Correlation:
        """Planned on first use, for the precision and the device of `model`."""
        key, circular = (is_adjoint, type(model), model.dtype), self.boundary == "circular"
        if key not in self._planned:
            if is_adjoint:
                kernel, shape = self.psf, self.scene_shape
                before = tuple(n // 2 if circular else n - 1 for n in kernel.shape)
            else:
                kernel, shape = np.flip(self.psf), self.frame_shape
                before = tuple((n - 1) // 2 if circular else 0 for n in kernel.shape)
            self._planned[key] = Correlation(kernel, shape, before, circular, model)
        return self._planned[key]

    def forward(self, scene: Array, finish: Finish | None = None) -> Array:
        return self._correlation(False, scene)(scene, finish)

    def adjoint(self, frame: Array, finish: Finish | None = None) -> Array:
        return self._correlation(True, frame)(frame, finish)

    def restricted(self, box: Box) -> UniformBlur:
        return UniformBlur(self.psf, boxes.extent(box), self.boundary)


def convolve(frame: Array, psf: np.ndarray, padding: str, fill: float = 0) -> Array:
    """Blur the last axes, keeping their size; `padding` says what lies beyond them."""
    if padding == "circular":
        return UniformBlur(psf, frame.shape, "circular").forward(frame)
    widths = [(0, 0)] * (frame.ndim - psf.ndim) + [((n - 1) // 2, n // 2) for n in psf.shape]
    extra = {"constant_values": fill} if padding == "zero" else {}
    scene = arrays.namespace(frame).pad(frame, widths, PADDINGS[padding], **extra)
    return UniformBlur(psf, frame.shape).forward(scene)
