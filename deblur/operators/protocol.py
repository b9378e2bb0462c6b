"""What solvers and the pipeline ask of a blur."""

from collections.abc import Callable
from typing import Literal, Protocol

import numpy as np

from deblur.core import arrays, boxes
from deblur.core.arrays import Array, Index, Shape
from deblur.core.boxes import Box
from deblur.psf.field import Kernel

Boundary = Literal["open", "circular"]

# A solver's pointwise work, done while a block is in the cache: it is given the finished block
# and its index in the whole, and returns what is stored there.
Finish = Callable[[Array, Index], Array]


class LinearBlur(Protocol):
    """Maps a scene to the frame that a camera sees of it, on the last axes of an array.

    With an open boundary the scene is larger than the frame by the blur's reach; with a circular
    one they coincide.
    """

    boundary: Boundary
    frame_shape: Shape
    scene_shape: Shape
    psf: np.ndarray  # at the frame's centre, on a support that holds the PSF of any place

    @property
    def kernel(self) -> Kernel: ...

    def forward(self, scene: Array, finish: Finish | None = None) -> Array: ...

    def adjoint(self, frame: Array, finish: Finish | None = None) -> Array: ...

    def restricted(self, box: Box) -> LinearBlur:
        """The same blur, as the part `box` of the frame sees it."""
        ...


def _frame_box(blur: LinearBlur) -> Box:
    pairs = zip(blur.scene_shape, blur.frame_shape, strict=True)
    return tuple(slice((scene - n) // 2, (scene - n) // 2 + n) for scene, n in pairs)


def crop(blur: LinearBlur, scene: Array) -> Array:
    """The part of the scene that lies in the frame."""
    return scene[boxes.trailing(_frame_box(blur))]


def extend(blur: LinearBlur, frame: Array) -> Array:
    """Repeat the frame's outermost values, to the scene's size."""
    xp = arrays.namespace(frame)
    for axis, part in enumerate(_frame_box(blur), -len(blur.frame_shape)):
        index = np.arange(blur.scene_shape[axis]) - part.start
        frame = xp.take(frame, xp.asarray(index.clip(0, blur.frame_shape[axis] - 1)), axis=axis)
    return frame


def embed(blur: LinearBlur, frame: Array) -> Array:
    """Surround the frame with zeros, to the scene's size."""
    starts = [-part.start for part in _frame_box(blur)]
    return boxes.window(frame, boxes.box(starts, blur.scene_shape))
