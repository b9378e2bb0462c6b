"""The fitter of straight motion, defocus and Gaussian softness."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from deblur.analysis.cepstrum import CepstralPeaks, cepstral_peaks, mean_periodogram
from deblur.analysis.exposure import at_stored_contrast
from deblur.analysis.grey import GreyImage
from deblur.core import threads
from deblur.estimation import families
from deblur.estimation.candidates import Candidate
from deblur.estimation.families import Family, ParametricPSF
from deblur.estimation.problem import Problem

# A family is tuned if its first guess is nearly as likely as the free form, or looks like it.
PROMISING, ALIKE = 0.08, 0.03
UNLIKE, CONCEIVABLE = 0.06, 0.05  # past both, a family is not even guessed at
# The likelihood places a streak's or a disk's zeros finely. A Gaussian has none, so it takes a
# little of the scene's own softness for blur.
OWN_SOFTNESS = 3.0  # five sigmas of a sharp photograph
HANDICAP = 0.05  # unless the classifier names its family
PIXEL_STEPS = (0.6, 0.25, 0.1, 0.05)
GAUSSIAN_STEPS = (0.14, 0.1, 0.05)  # of the size


def _from_cepstrum(family: Family, peaks: CepstralPeaks, rough_size: float) -> ParametricPSF:
    if family == "motion":
        return ParametricPSF(family, peaks.length, peaks.angle)
    if family == "defocus":
        return ParametricPSF(family, 2 * peaks.radius)
    return ParametricPSF(family, max(rough_size, families.LEAST_SIZE[family]))


def tuned(problem: Problem, start: ParametricPSF) -> ParametricPSF:
    """By pattern search."""
    scorer, longest, best = problem.scorer.fine, problem.finest.longest + 1, start

    @cache
    def cost(shape: ParametricPSF) -> float:
        return scorer.neg_log_likelihood(shape.psf()) if shape.size <= longest else np.inf

    is_gaussian = best.family == "gaussian"
    for step in GAUSSIAN_STEPS if is_gaussian else [x / max(best.size, 5) for x in PIXEL_STEPS]:
        best = min([best, *best.neighbours(step)], key=cost)
    if not is_gaussian:
        return best
    squared = max(best.size**2 - OWN_SOFTNESS**2, families.LEAST_SIZE["gaussian"] ** 2)
    return ParametricPSF("gaussian", squared**0.5)


def cepstrum_of(problem: Problem) -> CepstralPeaks:
    light, size = problem.finest.light, round(problem.size * problem.finest.scale)
    windows = GreyImage(light.values).windows
    return cepstral_peaks(
        mean_periodogram([at_stored_contrast(x[None], light.curve, size)[0] for x in windows])
    )


def fit(problem: Problem, earlier: Sequence[Candidate]) -> list[Candidate]:
    """Each family starts from the best free form or from the cepstrum, whichever is likelier."""
    level, scorer, free_form = problem.finest, problem.scorer, problem.best_of(earlier).psf
    size, peaks = problem.size * level.scale, cepstrum_of(problem)
    is_unexplained = problem.defies(earlier)
    to_beat = np.inf if problem.family else scorer.coarse_neg_log_likelihood(free_form) + PROMISING

    def best_of(family: Family) -> ParametricPSF | None:
        nearest, miss = families.fitted(family, free_form)
        if miss > UNLIKE and problem.belief_in(family) < CONCEIVABLE and not is_unexplained:
            return None
        starts = [
            x for x in (nearest, _from_cepstrum(family, peaks, size)) if x.size <= level.longest + 1
        ]
        costs = {start: scorer.coarse_neg_log_likelihood(start.psf()) for start in starts}
        if not costs or (
            min(costs.values()) >= to_beat and miss > ALIKE and family != problem.verdict.kind
        ):
            return None
        return tuned(problem, min(costs, key=costs.__getitem__))

    wanted = [family for family in families.LEAST_SIZE if problem.family in (family, None)]
    found = threads.parallel_map(best_of, wanted)
    if problem.family == "gaussian":  # the likelihood makes one too wide for any other blur
        found.append(families.fitted("gaussian", free_form)[0])
    return [Candidate(shape.psf(), shape.family, shape, HANDICAP) for shape in found if shape]
