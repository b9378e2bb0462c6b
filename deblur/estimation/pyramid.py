"""The picture at successively finer scales, each cut down to its most informative regions."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from deblur.analysis.grey import CELL, best_windows, cell_means
from deblur.analysis.light import Light
from deblur.core import boxes
from deblur.core.boxes import Box

STEP = 2**0.5
SMALLEST_SIDE = 32
REGION_SPANS = 5  # a region's side, in PSF lengths


def _information(light: Light) -> np.ndarray:
    """By cell: strong edges that run in more than one direction, away from clipped light."""
    soft = light.curve.to_stored(cell_means(light.values, 2))
    x, y = cv2.Sobel(soft, -1, 1, 0), cv2.Sobel(soft, -1, 0, 1)
    xx, xy, yy = (
        cv2.blur(cell_means(a * b, CELL // 2), (3, 3)) for a, b in ((x, x), (x, y), (y, y))
    )
    unclipped = 1 - cell_means(cell_means(light.saturated, 2), CELL // 2)
    return np.maximum(xx * yy - xy * xy, 0) ** 0.25 * cv2.erode(unclipped, np.ones((3, 3))) ** 4


@dataclass
class PyramidLevel:
    light: Light
    scale: float  # of the full size
    noise: float
    longest: int  # the most that a PSF may span here

    @cached_property
    def _scores(self) -> np.ndarray:
        return _information(self.light)

    def regions(self, length: int, pixels: int) -> list[Light]:
        """Where to try a PSF that is `length` long: about so many `pixels`, or more if need be."""
        rows, columns = shape = self.light.values.shape
        count = 4 if 4 * (REGION_SPANS * length) ** 2 < 1.5 * pixels else 2
        side = max(int((pixels / count) ** 0.5), REGION_SPANS * length)
        if rows * columns <= 1.3 * count * side**2:
            if max(shape) <= max(8 * length, 360):
                return [self.light]
            half = (rows // 2, columns) if rows > columns else (rows, columns // 2)  # per thread
            corners = (0, 0), np.subtract(shape, half).tolist()
            return [self.light.part(boxes.box(corner, half)) for corner in corners]
        size = min(side, rows), min(side, columns)
        return [self.light.part(box) for box in self.best_boxes(size, count)]

    def best_boxes(self, size: tuple[int, int], count: int) -> list[Box]:
        found = best_windows(self._scores, CELL, self.light.values.shape, size, count)
        return [box for box, _ in found]


def pyramid(light: Light, noise: float, least_scale: float, longest: float) -> list[PyramidLevel]:
    """From coarse to fine. `longest` is the most that the PSF may span at full size."""

    def level(shrunk: Light, scale: float) -> PyramidLevel:
        most = min(longest * scale + 2 * (scale < 1), min(shrunk.values.shape) / 2)
        return PyramidLevel(shrunk, scale, noise * scale, int(most - 1) | 1)

    levels = [level(light, 1.0)]
    least_scale = max(least_scale, SMALLEST_SIDE / min(light.values.shape))
    while (scale := levels[-1].scale / STEP) >= least_scale:
        source = levels[-3:][0]  # shrinking in small steps would blur
        levels.append(level(source.light.shrunk(scale / source.scale), scale))
    return levels[::-1]
