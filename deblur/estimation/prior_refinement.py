"""The fitter that refines the best PSF so far against the learned prior's own restoration.

The prior removes the ghosts and ringing that errors in the PSF leave, so a PSF fitted to its
result has fewer of those errors.
"""

from collections.abc import Sequence
from functools import partial

import cv2
import numpy as np

from deblur.analysis.light import Light
from deblur.core import threads
from deblur.estimation import kernel_update
from deblur.estimation.candidates import Candidate
from deblur.estimation.edge_step import local_slope
from deblur.estimation.kernel_update import EdgeData
from deblur.estimation.problem import Problem
from deblur.networks.edges import gradients
from deblur.operators.periodic import PeriodicModel
from deblur.operators.uniform import convolve
from deblur.psf.geometry import balanced, normalised, reframed

FEWEST_STEPS, MOST_STEPS = 3, 9
SETTLED = 0.013  # of the light, moved in one step
MOMENTUM = 0.7
STRENGTH = 3  # of the prior: a scene that fitted the noise too would hold the PSF where it is
GROWTH = 5  # pixels on each side
FAINT, ISLAND = 0.03, 0.01
PIXELS = 130_000
SURE = 0.7  # of a family that has won already
HEAD_START = 0.05  # it is nearly always better than its start, by more than the cost can see


def edge_data(region: Light, psf: np.ndarray, problem: Problem) -> EdgeData:
    restored = problem.restore(region, psf, STRENGTH)
    scene = region.curve.to_light(restored.scene.clip(0, 1))
    residual = restored.light - convolve(scene, psf, "symmetric")
    slope = local_slope(
        PeriodicModel(restored.light[None], psf, "circular"), restored.light, region.curve
    )
    edges, usable = gradients(scene) / slope, np.zeros_like(scene)
    edges[:, -1] = edges[:, :, -1] = 0  # these differences wrapped around
    inner = tuple(slice(n // 2 + 1, -(n // 2) - 1) for n in psf.shape)
    usable[inner] = restored.trust[inner]
    return EdgeData(edges[:, None], gradients(residual[None]) * (usable / slope))


def _moved_light(before: np.ndarray, after: np.ndarray) -> float:
    """By more than a pixel or so: the path's width never quite settles."""
    return float(abs(cv2.GaussianBlur(after - before, (0, 0), 1.5)).sum() / 2)


def refined(problem: Problem, psf: np.ndarray) -> np.ndarray:
    level = problem.finest
    regions = level.regions(max(psf.shape), PIXELS)
    support = tuple(min(n + 2 * GROWTH, level.longest) for n in psf.shape)
    psf = previous = normalised(reframed(psf, support))
    for step in range(1, MOST_STEPS + 1):
        ahead = normalised((psf + MOMENTUM * (psf - previous)).clip(0))
        data = threads.parallel_map(partial(edge_data, psf=ahead, problem=problem), regions)
        found = kernel_update.updated(ahead, data, support)
        previous, psf = psf, kernel_update.pruned(found, FAINT, ISLAND)
        if step >= FEWEST_STEPS and _moved_light(previous, psf) < SETTLED:
            break
    return balanced(psf)


def fit(problem: Problem, earlier: Sequence[Candidate]) -> list[Candidate]:
    best = problem.best_of(earlier)
    if best.parameters and problem.belief_in(best.family) > SURE:
        return []
    start = problem.best_of([x for x in earlier if not x.parameters]).psf
    return [Candidate(refined(problem, start), "shake", handicap=-HEAD_START)]
