"""The picture at successively finer scales, each cut down to its most informative regions."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from deblur.assessment.survey import CELL, cell_means, richest
from deblur.estimation.trial import Trial
from deblur.estimation.views import CLIPPED

STEP = 2**0.5
SMALLEST_SIDE = 56
BUDGET = 300_000  # pixels that one trial reads, unless a long PSF needs more
REGION_SPANS = 5  # a region's side, in PSF lengths


def _information(grey: np.ndarray) -> np.ndarray:
    """By cell: strong edges that run in more than one direction, away from clipped light."""
    soft = cell_means(grey, 2)
    x, y = cv2.Sobel(soft, -1, 1, 0), cv2.Sobel(soft, -1, 0, 1)
    xx, xy, yy = (
        cv2.blur(cell_means(a * b, CELL // 2), (3, 3)) for a, b in ((x, x), (x, y), (y, y))
    )
    unclipped = cell_means((soft < CLIPPED).astype(np.float32), CELL // 2)
    return np.maximum(xx * yy - xy * xy, 0) ** 0.25 * cv2.erode(unclipped, np.ones((3, 3))) ** 4


@dataclass
class Level:
    grey: np.ndarray
    scale: float  # of the full size
    noise: float

    @cached_property
    def _scores(self) -> np.ndarray:
        return _information(self.grey)

    def regions(self, length: int) -> list[np.ndarray]:
        """Where to try a PSF that is `length` pixels long."""
        side = max(int((BUDGET / 4) ** 0.5), REGION_SPANS * length)
        rows, columns = self.grey.shape
        count = 4 if 4 * side**2 < 1.5 * BUDGET else 2
        if self.grey.size <= 1.3 * max(BUDGET, count * side**2):
            if max(rows, columns) < 2 * side - length:
                return [self.grey]
            return np.array_split(self.grey, 2, int(columns > rows))  # one for each thread
        side = max(side, int((BUDGET / count) ** 0.5))
        size = min(side, rows), min(side, columns)
        return [
            self.grey[box] for box, _ in richest(self._scores, CELL, (rows, columns), size, count)
        ]

    def trial(self, psf: np.ndarray, length: int | None = None, least_noise: float = 0) -> Trial:
        """Trials are comparable if they were made with the same `length`."""
        return Trial(self.regions(length or max(psf.shape)), psf, max(self.noise, least_noise))


def pyramid(grey: np.ndarray, noise: float, least_scale: float) -> list[Level]:
    """From coarse to fine."""
    levels = [Level(grey, 1.0, noise)]
    while (scale := levels[-1].scale / STEP) >= max(least_scale, SMALLEST_SIDE / min(grey.shape)):
        source = levels[-3:][0]
        factor = scale / source.scale
        smaller = cv2.resize(source.grey, None, None, factor, factor, cv2.INTER_AREA)
        levels.append(Level(smaller, scale, noise * scale))
    return levels[::-1]
