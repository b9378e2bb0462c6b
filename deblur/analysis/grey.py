"""The grey plane that blur is judged and estimated on: its noise, and where its detail is."""

from functools import cached_property

import cv2
import numpy as np

from deblur.analysis import borders
from deblur.core.boxes import Box

WINDOW = 256
SMALLEST = 32  # pixels a side
CELL = 16
DULL = 0.3  # of the best window's fine detail: below this lies background
FAINTEST_STRUCTURE = 8  # rounding steps: JPEG's blocks leave this much Laplacian in a plain ramp
DRAWN_CRISPNESS, FLAT_SHARE, BLACK = 0.65, 0.25, 0.02
MOST_WINDOWS = 5
_FINEST = np.array([1, -2, 1]) / 6**0.5  # white noise keeps its deviation


def cell_means(values: np.ndarray, side: int) -> np.ndarray:
    rows, columns = (max(n // side, 1) for n in values.shape)
    whole = values[: rows * side, : columns * side]
    return cv2.resize(whole, (columns, rows), interpolation=cv2.INTER_AREA)


def best_windows(
    scores: np.ndarray, cell: int, shape: tuple[int, ...], size: tuple[int, ...], count: int
) -> list[tuple[Box, float]]:
    """Windows of `size` with the highest mean score, best first and hardly overlapping."""
    spans = [min(max(n // cell, 1), m) for n, m in zip(size, scores.shape, strict=True)]
    means = cv2.blur(scores, spans[::-1], anchor=(0, 0))
    means = means[: len(means) - spans[0] + 1, : means.shape[1] - spans[1] + 1]
    chosen: list[tuple[Box, float]] = []
    while len(chosen) < count and np.isfinite(best := means.max()):
        place = np.unravel_index(means.argmax(), means.shape)
        starts = [min(int(i) * cell, n - m) for i, n, m in zip(place, shape, size, strict=True)]
        chosen.append(
            (tuple(slice(a, a + n) for a, n in zip(starts, size, strict=True)), float(best))
        )
        reach = [3 * span // 4 for span in spans]
        near = (slice(max(int(i) - n, 0), i + n + 1) for i, n in zip(place, reach, strict=True))
        means[tuple(near)] = -np.inf
    return chosen


def noise_in(grey: np.ndarray) -> float:
    """The deviation of white noise, from the finest pattern in the calmer cells."""
    squares = cv2.sepFilter2D(grey, -1, _FINEST, _FINEST) ** 2
    powers = cell_means(squares, 8).ravel()
    live = powers[powers > 1e-12]  # clipped areas have lost their noise
    # The lower quartile of such a cell's mean square is 0.76 of the variance.
    return float(np.quantile(live, 0.25) / 0.76) ** 0.5 if live.size > powers.size / 10 else 0.0


def crispness(grey: np.ndarray) -> float:
    """The steepest steps over one pixel, as a share of those over four: 1 for a perfect edge."""
    rows = grey[::3]
    fine, coarse = (np.sort(abs(rows[:, n:] - rows[:, :-n]).max(1)) for n in (1, 4))
    steepest = len(rows) * 3 // 4
    return float(fine[steepest:].mean() / (coarse[steepest:].mean() + 1e-6))


class GreyImage:
    """`values` lie within any borders of `whole`, which is float32 and spans about 0 to 1.

    `step` is its rounding step, if it has one.
    """

    def __init__(self, whole: np.ndarray, step: float = 0.0) -> None:
        self.whole, self.step = whole, step
        self.box = borders.inside(whole[None])
        self.values = whole[self.box]

    @cached_property
    def boxes(self) -> list[Box]:
        """Where the sharpest detail is, so that a soft background does not count."""
        size = tuple(min(n, WINDOW) for n in self.values.shape)
        fine = cv2.Laplacian(cell_means(self.values, 2), -1)
        scores = cell_means(fine * fine, CELL // 2)
        scores -= np.quantile(scores[::3, ::3], 0.1)
        found = best_windows(scores, CELL, self.values.shape, size, MOST_WINDOWS)
        return [box for box, score in found if score >= min(DULL * found[0][1], found[0][1])]

    @property
    def windows(self) -> list[np.ndarray]:
        return [self.values[box] for box in self.boxes]

    @cached_property
    def noise(self) -> float:
        if min(self.values.shape) < 3:
            return 0.0
        bands = np.array_split(self.values, min(-(-self.values.size // 600_000), 12))
        rows = len(self.values) if len(bands) == 1 else 32
        return noise_in(np.concatenate([band[:rows] for band in bands]))

    @cached_property
    def is_drawn(self) -> bool:
        """Whether it is a screen or a diagram: crisp, and exactly flat over much of its area."""
        if crispness(self.windows[0]) < DRAWN_CRISPNESS:
            return False
        steps = cell_means(cv2.morphologyEx(self.values, cv2.MORPH_GRADIENT, np.ones((3, 3))), CELL)
        is_lit = cell_means(self.values, CELL) > BLACK  # a photograph's shadows may clip
        return bool(np.mean((steps == 0) & is_lit) > FLAT_SHARE)

    @cached_property
    def has_structure(self) -> bool:
        """Whether any scale holds more than noise would give it."""
        if min(self.values.shape) < SMALLEST:
            return False
        window = self.windows[0]
        noise = max(noise_in(window), self.step / 2, 1e-3)
        for side in (2, 4, 8, 16):
            if min(window.shape) // side < 4:
                break
            band = cv2.Laplacian(cell_means(window, side), -1)[1:-1, 1:-1]
            if np.abs(band).max() < FAINTEST_STRUCTURE * self.step:
                continue
            band = np.multiply(band, side / 20**0.5)  # white noise now keeps its deviation
            if band.std() > (1.6 + 4 / band.size**0.5) * noise or np.abs(band).max() > 7 * noise:
                return True
        return False
