"""Grey-scale morphology with a square window, on (channel, *space) arrays on any device."""

from collections.abc import Sequence

import cv2
import numpy as np

from deblur.core import arrays, boxes
from deblur.core.arrays import Array, Index
from deblur.core.boxes import Box

CELL = 8


def dilated(planes: Array, radius: int) -> Array:
    """The maximum within `radius` pixels along each axis."""
    xp = arrays.namespace(planes)
    for axis in range(1, planes.ndim):
        before, reached = (slice(None),) * axis, 0
        while reached < radius:  # each pass doubles the window
            shift = min(reached + 1, radius - reached)
            reached += shift
            shift = min(shift, planes.shape[axis] - 1)
            if not shift:
                break
            early: Index = (*before, slice(None, -shift), ...)
            late: Index = (*before, slice(shift, None), ...)
            wider = xp.asarray(planes, copy=True)
            wider[early] = xp.maximum(wider[early], planes[late])
            wider[late] = xp.maximum(wider[late], planes[early])
            planes = wider
    return planes


def opened(planes: Array, radius: int) -> Array:
    """Without the bright features that are narrower than the window."""
    return dilated(-dilated(-planes, radius), radius)


def boxes_around(marked: np.ndarray, margins: Sequence[int], overhead: int) -> list[Box]:
    """Disjoint boxes that hold a plane's marked pixels with `margins`, or one that holds all.

    Each box is taken to cost as much as `overhead` pixels besides its own.
    """
    shape = marked.shape
    cells: np.ndarray = np.zeros([-(-n // CELL) for n in shape], np.uint8)
    rows, columns = np.divmod(np.flatnonzero(marked), shape[1])
    cells[rows // CELL, columns // CELL] = 1
    cells = cv2.dilate(cells, np.ones([2 * -(-n // CELL) + 1 for n in margins]))
    while True:
        found = cv2.connectedComponentsWithStats(cells, connectivity=4)[2][1:].tolist()
        if all(width * height == area for _, _, width, height, area in found):
            break
        for left, top, width, height, _ in found:
            cells[top : top + height, left : left + width] = 1
    if found and cells.mean() + overhead * len(found) / marked.size > 1:
        return [boxes.box((0, 0), shape)]
    in_pixels = (np.multiply(box, CELL).tolist() for box in found)
    return [boxes.grown(boxes.box((y, x), (h, w)), (0, 0), shape) for x, y, w, h, _ in in_pixels]
