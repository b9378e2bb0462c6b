"""The fitter for print: pages, signs and codes, whose sharp picture has just two tones.

Small print has no edges left on a coarse level, but it is still mostly bare paper. So the scene
is found by thresholding its intensity, as Pan, Hu, Su and Yang (2014) do, and not its gradients.
"""

from collections.abc import Sequence
from functools import partial

import cv2
import numpy as np

from deblur.core import threads
from deblur.estimation import kernel_update
from deblur.estimation.candidates import NO_BLUR, Candidate
from deblur.estimation.kernel_update import EdgeData
from deblur.estimation.problem import Problem
from deblur.estimation.pyramid import STEP
from deblur.networks.edges import gradients
from deblur.operators.periodic import PeriodicModel
from deblur.psf.geometry import balanced, centred, rescaled

# Found by a random search on simulated pages under shake. Levels are shares of the ink's.
FIRST_THRESHOLD, LAST_THRESHOLD, SOLID_INK = 0.6, 0.25, 0.8
COUPLING = 0.03
PROJECTIONS = 3
STEPS_PER_LEVEL = 6
FIRST_SIZE = 4  # pixels that the blur spans on the first level
FAINT, ISLAND = 0.1, 0.01
PIXELS = 70_000
HANDICAP = 0.03  # its PSF is rough
UNEVEN_PAPER = 0.1  # paper that varies more than this share of the ink's contrast is a photograph


def _paper(light: np.ndarray, blur_size: float) -> np.ndarray:
    window = (int(1.5 * max(blur_size, 6)) + 4 | 1,) * 2
    return cv2.blur(cv2.dilate(cv2.GaussianBlur(light, (0, 0), 1), np.ones(window)), window)


def _unevenness(light: np.ndarray, blur_size: float) -> float:
    paper = _paper(light, blur_size)
    shading = cv2.resize(cv2.resize(paper, (2, 2), interpolation=cv2.INTER_AREA), paper.shape[::-1])
    spread = np.ptp(np.quantile((paper - shading)[::4, ::4], (0.2, 0.8)))
    return float(spread / (np.quantile((paper - light)[::2, ::2], 0.98) + 1e-6))


def _edge_data(ink: np.ndarray, psf: np.ndarray, threshold: float) -> EdgeData:
    """From a scene that alternately fits the picture and is forced to two tones."""
    model = PeriodicModel(ink[None], psf)
    laplacian = model.laplacian_spectrum()
    observed = model.inpaint(model.smoothly_filled(), 0.01 + 0.02 * laplacian, 2)[0]
    scene = model.deconvolved(observed, COUPLING * laplacian + 1e-4)
    for projection in range(PROJECTIONS):
        if projection:
            scene += model.deconvolved(observed - model.blur.forward(scene), COUPLING)
        paper, darkest = np.quantile(model.crop(scene)[::2, ::2], (0.5, 0.98)).tolist()
        density, contrast = scene - paper, darkest - paper
        scene = paper + np.minimum(density * (density > threshold * contrast), SOLID_INK * contrast)
    residual = observed - model.blur.forward(scene)
    return EdgeData(gradients(scene[None]) * model.seen, gradients(residual[None]) * model.seen)


def fit(problem: Problem, earlier: Sequence[Candidate]) -> list[Candidate]:
    """For ink on even paper, or where all else failed: a dense code shows too little paper."""
    levels = [x for x in problem.levels if x.scale * problem.size >= FIRST_SIZE] or [problem.finest]
    size = problem.size * problem.finest.scale
    samples = problem.finest.regions(round(size), PIXELS)
    unevenness = {
        sign: np.mean([_unevenness(sign * x.values, size) for x in samples]) for sign in (1, -1)
    }
    sign = min(unevenness, key=unevenness.__getitem__)
    if unevenness[sign] > UNEVEN_PAPER and not problem.defies(earlier):
        return []

    psf = NO_BLUR
    thresholds = np.linspace(FIRST_THRESHOLD, LAST_THRESHOLD, len(levels) * STEPS_PER_LEVEL)
    for level, own in zip(levels, np.split(thresholds, len(levels)), strict=True):
        psf, size = psf if psf is NO_BLUR else rescaled(psf, STEP), problem.size * level.scale
        planes = [sign * region.values for region in level.regions(round(size), PIXELS)]
        inks = [_paper(plane, size) - plane for plane in planes]
        support = (min(int(2.2 * size) + 4 | 1, level.longest),) * 2
        for threshold in own.tolist():
            data = threads.parallel_map(partial(_edge_data, psf=psf, threshold=threshold), inks)
            psf = centred(
                kernel_update.pruned(kernel_update.updated(psf, data, support), FAINT, ISLAND)
            )
    return [Candidate(balanced(psf), "shake", handicap=HANDICAP)]
