"""The fitter that reads the PSF from the trail of a small light (Hu, Cho, Wang and Yang 2014)."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from deblur.analysis.light import Light
from deblur.core import boxes, threads
from deblur.estimation import edge_step
from deblur.estimation.candidates import Candidate
from deblur.estimation.kernel_update import likeness
from deblur.estimation.problem import Problem
from deblur.psf.geometry import balanced, normalised

THICKEST = 13  # pixels: a wider trail says too little
FAINT, BRIGHT = 0.09, 0.28  # above the background in stored values, for hysteresis
LEAST_CONTRAST = 5  # of a trail's top over the spread of its surroundings
SHORTEST = 5
MOST_STREAKS, MOST_TRIED = 24, 5
EDGE_STEPS = 4
REFINED_PIXELS = 200_000


@dataclass(frozen=True)
class Streak:
    psf: np.ndarray
    contrast: float

    @property
    def thinness(self) -> float:
        """Its length over the pixels that it fills: highest for the smallest light."""
        return float(max(self.psf.shape) * np.sum(self.psf**2))


def find_streaks(light: Light, longest: int) -> list[Streak]:
    """Bright, thin and isolated marks, the clearest first."""
    stored = light.stored
    rise = cv2.morphologyEx(stored, cv2.MORPH_TOPHAT, np.ones((THICKEST,) * 2))
    marked = cv2.dilate((rise > FAINT).astype(np.uint8), np.ones((3, 3)))
    _, labels, statistics, _ = cv2.connectedComponentsWithStats(marked)
    bright_pixels = np.bincount(labels[rise > BRIGHT], minlength=len(statistics))
    streaks = []
    for label in np.argsort(-bright_pixels[1:], kind="stable")[: 10 * MOST_STREAKS] + 1:
        left, top, width, height = statistics[label, :4].tolist()
        tight = boxes.box((top, left), (height, width))
        box = boxes.grown(tight, (4, 4), stored.shape)
        is_whole = boxes.extent(box) == (height + 8, width + 8)
        if (
            bright_pixels[label] < 3
            or not is_whole
            or not SHORTEST + 2 <= max(width, height) <= longest
        ):
            continue
        inside = labels[box] == label
        around = stored[box][~inside]
        contrast = (stored[box][inside].max() - np.median(around)) / (
            np.ptp(np.quantile(around, (0.1, 0.9))) + 0.02
        )
        if contrast > LEAST_CONTRAST:
            trail = (light.values[box] - np.median(light.values[box][~inside])).clip(0) * inside
            streaks.append(Streak(balanced(normalised(trail.astype(float))), float(contrast)))
    return sorted(streaks, key=lambda streak: -streak.contrast)[:MOST_STREAKS]


def _most_typical(streaks: list[Streak]) -> list[Streak]:
    """Every light leaves the same trail, whereas the scene's own marks differ."""

    def merit(streak: Streak) -> float:
        alike = sorted(likeness(streak.psf, x.psf) for x in streaks if x is not streak)
        return float(np.mean(alike[-3:] or [1.0])) ** 3 * streak.thinness

    return sorted(streaks, key=merit, reverse=True)[:MOST_TRIED]


def fit(problem: Problem, earlier: Sequence[Candidate]) -> list[Candidate]:
    """The likeliest trail as it is, and refined against the rest of the picture."""
    level = problem.finest
    if not (level.light.saturated.any() or problem.defies(earlier)):
        return []
    psfs = [streak.psf for streak in _most_typical(find_streaks(level.light, level.longest))]
    if not psfs:
        return []
    trail = psfs[np.argmin(threads.parallel_map(problem.scorer.coarse_neg_log_likelihood, psfs))]
    regions, refined = level.regions(max(trail.shape), REFINED_PIXELS), trail
    for _ in range(EDGE_STEPS):
        refined = edge_step.next_psf(regions, refined, level.noise, level.longest)
    return [Candidate(trail, "shake"), Candidate(balanced(refined), "shake")]
