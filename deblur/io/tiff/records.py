"""How a TIFF file stored its images, so that the result can be stored alike."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from deblur.core.picture import Picture
from deblur.io.metadata.ifd import Directory

if TYPE_CHECKING:
    from ome_types import OME


@dataclass(frozen=True)
class Reduction:
    """A level of a pyramid, or a thumbnail."""

    scale: tuple[float, float]  # along x and y
    place: Literal["subifd", "page"]
    all_planes: bool


@dataclass(frozen=True)
class Storage:
    """Of one image, which is a page or a series of pages."""

    compression: str = "NONE"
    tile: tuple[int, int] | None = None
    planar: bool = False
    inverted: np.dtype | None = None  # the type of a min-is-white image
    alpha_from_end: int = 1  # 1 if alpha is the last sample
    colormap: np.ndarray | None = None
    resolution: tuple[tuple[float, float], Any] | None = None  # with its unit
    tags: Directory = field(default_factory=dict)
    imagej: dict[str, Any] | None = None
    shaped: dict[str, Any] | None = None  # tifffile's own description
    reductions: tuple[Reduction, ...] = ()


@dataclass(frozen=True)
class Layout:
    """Of the whole file."""

    byteorder: str | None = None
    bigtiff: bool = False
    ome: OME | None = None
    stacked: tuple[Picture, ...] = ()  # less their pixels, the images along the first axis


def storage_of(picture: Picture) -> Storage:
    return picture.extras.get("storage") or Storage()
