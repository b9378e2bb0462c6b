"""Choosing among the fitters' candidates and no blur at all, by one cost."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from deblur.assessment.critic import Judgement
from deblur.assessment.verdict import VERY_LONG_BLUR
from deblur.estimation import (
    camera_motion,
    families,
    free_form,
    light_streaks,
    parametric,
    prior_refinement,
    two_tone,
    varying_blur,
)
from deblur.estimation.candidates import Candidate, Explanation
from deblur.estimation.families import ParametricPSF
from deblur.estimation.kernel_update import scatter
from deblur.estimation.problem import GOOD, MOST_SCATTER, Problem
from deblur.estimation.scoring import LEAST_CONFIDENCE
from deblur.psf.geometry import normalised, reframed, rescaled

# A fitter is given the problem and the earlier fitters' candidates.
Fitter = Callable[[Problem, Sequence[Candidate]], list[Candidate]]
FITTERS: tuple[Fitter, ...] = (
    free_form.fit,
    two_tone.fit,
    light_streaks.fit,
    parametric.fit,
    free_form.retry,
    prior_refinement.fit,
)

SURE_LOG_ERROR = -0.3  # over the input's
# A path is tried from this drift. Noise makes less than the first; the second is for a PSF that
# already does well.
LEAST_DRIFT, LARGE_DRIFT = 0.003, 0.03
SMALL_FRAME = 300  # pixels: a slight roll moves nothing in it
RESEMBLANCE = 0.05  # the share of its OTF by which a free form may miss a family that names it


def _described(problem: Problem, psf: np.ndarray) -> ParametricPSF:
    """A free form in words: as the family that it seemed, if it is like that, or as shake."""
    seeming = problem.family or problem.verdict.kind
    for family in families.LEAST_SIZE:
        if family == seeming:
            nearest, miss = families.fitted(family, psf)
            if miss < RESEMBLANCE:
                return nearest
    return ParametricPSF("shake", families.extent(psf))


def _at_full_size(problem: Problem, winner: Candidate) -> Explanation:
    scale = problem.finest.scale
    described = winner.parameters or _described(problem, winner.psf)
    described = replace(described, size=described.size / scale)
    psf = described.psf() if winner.parameters else rescaled(winner.psf, 1 / scale)
    sides = [n if n <= problem.longest else int(problem.longest - 1) | 1 for n in psf.shape]
    psf = normalised(reframed(psf, sides))
    return Explanation(psf, described.family, described.words(), described.size, described.angle)


def candidates(problem: Problem) -> list[Candidate]:
    found: list[Candidate] = []
    for fitter in FITTERS:
        found += fitter(problem, found)
    return [candidate for candidate in found if problem.family in (candidate.family, None)]


def _if_trusted(judgement: Judgement, found: Explanation) -> Explanation:
    is_trusted = judgement.confidence >= LEAST_CONFIDENCE or judgement.log_error < SURE_LOG_ERROR
    return found if is_trusted else Explanation.not_found()


def explain(problem: Problem) -> Explanation:
    """One PSF for the whole frame or, where the problem allows it and it wins, a camera path."""
    if not (found := candidates(problem)):
        return Explanation.not_found()
    winner = problem.best_of(found)
    judgement = problem.scorer.score(winner.psf).judgement
    if scatter(winner.psf) > MOST_SCATTER:
        judgement = replace(judgement, confidence=0.0, log_error=0.0)
    may_have_turned = problem.may_vary and _may_have_turned(problem, winner, judgement)
    if may_have_turned and (varying := varying_blur.explain(problem, winner.psf)):
        return varying
    return _if_trusted(judgement, _at_full_size(problem, winner))


def _may_have_turned(problem: Problem, winner: Candidate, judgement: Judgement) -> bool:
    """A path costs as much again to fit, so it is tried only where a short trial drifts."""
    if problem.size > VERY_LONG_BLUR:  # its patches would be as large as the frame
        return False
    if not {winner.family, problem.verdict.kind} & {"shake", "motion"}:
        return False
    does_well = winner.parameters or judgement.log_error < GOOD
    is_small = min(problem.frame) < SMALL_FRAME
    least = LARGE_DRIFT if does_well or is_small else LEAST_DRIFT
    return camera_motion.trial_drift(problem, winner.psf) > least
