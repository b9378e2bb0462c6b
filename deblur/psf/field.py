"""A PSF that varies across the frame, and a blur with all that is known of it."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from deblur.core.arrays import Shape
from deblur.core.boxes import Box, extent
from deblur.psf.geometry import trimmed

WIDEST_BLEND = 48  # pixels over which one PSF gives way to the next; wider would only cost time


@dataclass(frozen=True, eq=False)
class PSFField:
    """PSFs on a square lattice of nodes, blended between them (Nagy and O'Leary 1998).

    Each pixel of the frame gathers its light through the PSF at its own place.
    """

    psfs: np.ndarray  # (node row, node column, y, x), each of odd size and summing to 1
    step: int  # pixels between nodes
    frame: Shape
    origin: Shape = (0, 0)  # of the frame, from the first node

    ndim = 2

    @property
    def shape(self) -> Shape:
        """Of one PSF."""
        return self.psfs.shape[2:]

    @property
    def is_defocus(self) -> bool:
        """Whether its PSFs are disks, which look the same when transposed, and not paths."""
        is_square = self.shape[0] == self.shape[1]
        return is_square and np.allclose(self.psfs, self.psfs.swapaxes(2, 3), atol=1e-4)

    def restricted(self, box: Box) -> PSFField:
        origin = tuple(n + part.start for n, part in zip(self.origin, box, strict=True))
        return replace(self, frame=extent(box), origin=origin)

    def weights(self, axis: int, places: np.ndarray) -> np.ndarray:
        """Each node's share at each place of the frame along one axis, as (node, place)."""
        count = self.psfs.shape[axis]
        along = np.clip(places + self.origin[axis], 0, (count - 1) * self.step)
        distance = abs(along - self.step * np.arange(count)[:, None])
        return (0.5 + (self.step / 2 - distance) / min(self.step, WIDEST_BLEND)).clip(0, 1)

    def at(self, y: float, x: float) -> np.ndarray:
        down, across = (self.weights(i, np.array([n]))[:, 0] for i, n in enumerate((y, x)))
        near = self.psfs[np.ix_(down > 0, across > 0)]
        return np.einsum("r,c,rcyx->yx", down[down > 0], across[across > 0], near)

    @property
    def central(self) -> np.ndarray:
        return self.at(*((n - 1) / 2 for n in self.frame))


type Kernel = np.ndarray | PSFField


def node_places(frame: Shape, step: int) -> np.ndarray:
    """The (row, column, 2) positions of the nodes that cover a frame."""
    axes = [np.arange(0, n - 1 + step, step) for n in frame]
    return np.stack(np.meshgrid(*axes, indexing="ij"), -1)


def psf_in(kernel: Kernel, box: Box) -> np.ndarray:
    """The one PSF that stands for a small part of the frame."""
    return trimmed(kernel.restricted(box).central) if isinstance(kernel, PSFField) else kernel


def central(kernel: Kernel) -> np.ndarray:
    return trimmed(kernel.central) if isinstance(kernel, PSFField) else kernel


@dataclass(frozen=True, eq=False)
class Blur:
    """What `blind` found. Given to `restore` as its PSF, it yields the same picture.

    Attributes
    ----------
    kernel
        One PSF, or a lattice of them.
    tone_exponent
        Of the curve between light and stored values; 1 if the blur happened in the latter.
    region
        A mask of the pixels that it applies to, or None for all.
    """

    kernel: Kernel
    tone_exponent: float | None = None
    region: np.ndarray | None = None

    @property
    def frame(self) -> Shape | None:
        """The size of the picture that it belongs to, unless it is the same everywhere."""
        if isinstance(self.kernel, PSFField):
            return self.kernel.frame
        return None if self.region is None else self.region.shape

    def psf_at(self, y: float, x: float) -> np.ndarray:
        if self.region is not None and not self.region[int(y), int(x)]:
            return np.ones((1, 1))
        return trimmed(self.kernel.at(y, x)) if isinstance(self.kernel, PSFField) else self.kernel

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(central(self.kernel), dtype, copy=copy)
