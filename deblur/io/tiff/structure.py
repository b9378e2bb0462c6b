"""Which pages of a TIFF file are images, and which only masks and smaller copies of them."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import cv2
import numpy as np
import tifffile

from deblur.core import limits
from deblur.io.tiff.records import Reduction

UNDESCRIBED = ("generic", "uniform")
ASPECT_TOLERANCE = 0.15  # thumbnails are often padded to 4:3
# An unmarked page is a smaller copy if it is at most this large, and correlates this well.
LARGEST_COPY, LEAST_CORRELATION = 0.55, 0.97
GLANCE = (24, 24)


@dataclass
class Image:
    """A page, or a series of pages that the file's description binds together."""

    source: Any
    reductions: list[Reduction] = field(default_factory=list)
    mask: Image | None = None
    thumbnail: Any = None  # a page before it, which may hold its camera's tags

    @property
    def page(self) -> tifffile.TiffPage:
        return self.source.keyframe  # type: ignore[no-any-return]

    @property
    def size(self) -> np.ndarray:
        return np.array([self.page.imagewidth, self.page.imagelength])

    @property
    def pixel_count(self) -> int:
        return math.prod(self.source.shape) // self.page.samplesperpixel


def _with_subifds(image: Image) -> Iterator[Image]:
    """TIFF/EP puts a thumbnail in the page, and the picture below it."""
    yield image
    for page in image.page.pages or () if image.page.subifds else ():
        yield Image(page)


def _candidates(file: tifffile.TiffFile) -> Iterator[Image]:
    sources: list[Any]
    if file.series[0].kind in UNDESCRIBED:
        sources = [page.aspage() for page in file.pages]
    else:
        levels = (level for series in file.series for level in series.levels)
        sources = [level for level in levels if not level.keyframe.is_subifd]
    for source in sources:
        yield from _with_subifds(Image(source))


def _glance(image: Image) -> np.ndarray:
    page = image.page
    plane = (
        np.moveaxis(page.asarray(), page.axes.index("S"), -1)
        if "S" in page.axes
        else page.asarray()
    )
    plane = np.nan_to_num(np.atleast_3d(plane).mean(-1, np.float32))
    small = cv2.resize(plane, GLANCE, interpolation=cv2.INTER_AREA).astype(float)
    return np.ravel(small - small.mean())


def _has_aspect_of(small: Image, large: Image) -> bool:
    x, y = small.size / large.size
    return bool(abs(x / y - 1) <= ASPECT_TOLERANCE + 1 / small.size.min())


def _is_copy(small: Image, large: Image) -> bool:
    """Many programs do not mark their thumbnails and levels, so the content decides."""
    is_smaller = (small.size <= LARGEST_COPY * large.size).all() and _has_aspect_of(small, large)
    if not is_smaller or max(small.page.imagedepth, large.page.imagedepth) > 1:
        return False
    limits.check_pixels(large.size.tolist())
    a, b = _glance(small), _glance(large)
    return bool(a @ b > LEAST_CORRELATION * np.linalg.norm(a) * np.linalg.norm(b))


def _attach(small: Image, large: Image, lost: list[str]) -> None:
    if not _has_aspect_of(small, large):
        lost.append("label or other small picture")
        return
    x, y = small.size / large.size
    planes = [one.pixel_count // one.size.prod() for one in (small, large)]
    below = small.page.is_subifd and not large.page.is_subifd
    place = "subifd" if below else "page"
    large.reductions.append(Reduction((x, y), place, below or planes[0] == planes[1]))  # type: ignore[arg-type]


def images(file: tifffile.TiffFile) -> tuple[list[Image], list[str]]:
    """The file's images, and words for the pages that belong to none."""
    found: list[Image] = []
    waiting: list[Image] = []  # thumbnails that come before their picture
    lost: list[str] = []
    is_listed = file.series[0].kind == "ome"  # then each series is an image
    for image in _candidates(file):
        page, last = image.page, found[-1] if found else None
        if page.is_mask or page.photometric == tifffile.PHOTOMETRIC.MASK:
            if last and (image.size == last.size).all():
                last.mask = image
            elif not page.is_reduced:
                lost.append("mask of another size")
        elif is_listed and not page.is_subifd:
            found.append(image)
        elif last and (page.is_reduced or is_listed or _is_copy(image, last)):
            _attach(image, last, lost)
        elif page.is_reduced:
            waiting.append(image)
        elif last and len(found) == 1 and not last.mask and _is_copy(last, image):
            waiting.append(last)
            found = [image]
        else:
            found.append(image)
    if not found:  # the largest will do
        waiting.sort(key=lambda image: image.pixel_count)
        found = [waiting.pop()]
    for image in waiting:
        _attach(image, found[0], lost)
        found[0].thumbnail = found[0].thumbnail or image.page
    return found, lost
