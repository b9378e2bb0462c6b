"""The fitter of a PSF of any shape, from coarse to fine (Fergus et al. 2006; Cho and Lee 2009)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from deblur.assessment.verdict import VERY_LONG_BLUR
from deblur.core import threads
from deblur.estimation import edge_step, l0_refinement
from deblur.estimation.candidates import NO_BLUR, Candidate
from deblur.estimation.families import extent
from deblur.estimation.kernel_update import flattened, likeness, pruned_and_centred, scatter
from deblur.estimation.l0_refinement import L0Thresholds
from deblur.estimation.problem import GOOD, USELESS, Problem
from deblur.estimation.pyramid import STEP, PyramidLevel
from deblur.estimation.scoring import KernelScorer
from deblur.psf.geometry import balanced, rescaled


@dataclass(frozen=True)
class PyramidSchedule:
    """The work on each level."""

    first_size: float  # pixels that the blur roughly spans on the first level
    flattening: float  # the power that each estimate is raised to
    floor: float  # of its peak, taken off first: flattening would lift a haze of noise
    least_noise: float  # shrinking aliases fine detail, which acts as noise
    edge_steps: int
    l0_steps: int


@dataclass(frozen=True)
class Search:
    """Several schedules set out from no blur, and the best is followed to the last level."""

    first: tuple[PyramidSchedule, PyramidSchedule]
    reserve: tuple[PyramidSchedule, ...]  # for where the first two disagree
    deciding_size: float  # pixels of blur, at which a right start can be told from a wrong one
    middle: PyramidSchedule
    last: PyramidSchedule


# Tuned on simulated shake and on laboratory captures. Strong flattening gets past clipped lights
# and text; none keeps clear of grass and planks.
FIRST = PyramidSchedule(3, 0.85, 0.03, 0.01, 5, 0), PyramidSchedule(2, 0.8, 0.04, 0.02, 4, 4)
PATIENT = PyramidSchedule(2, 0.8, 0.04, 0.005, 8, 0)
USUAL_SEARCH = Search(
    FIRST,
    reserve=(PATIENT, PyramidSchedule(3, 1, 0, 0.004, 4, 3)),
    deciding_size=13,
    middle=PyramidSchedule(0, 0.9, 0.01, 0.004, 2, 4),
    last=PyramidSchedule(0, 0.9, 0, 0.004, 3, 0),
)
# A very long path is so faint that it collapses to a spike unless it is flattened throughout.
LONG_SEARCH = Search(
    FIRST,
    reserve=(PATIENT, PyramidSchedule(7, 0.75, 0.04, 0.005, 14, 0)),
    deciding_size=22,
    middle=PyramidSchedule(0, 0.8, 0.03, 0.004, 5, 0),
    last=PyramidSchedule(0, 0.85, 0.02, 0.004, 3, 0),
)
AGREEMENT = 0.9  # the likeness of two PSFs that will lead to the same end
INITIAL_PIXELS, FINAL_PIXELS = 80_000, 250_000
EXTRA_FIRST_STEPS = 2
SHORTEST_REFINED = 5
FINAL_L0_STEPS = (5, 4)
SPRAWLED, CONFINED = 0.4, 2.2  # past this scatter, a PSF is held to so many times its seeming size
ROUGH_HANDICAP = 0.03  # the critic likes the smooth result of a PSF that is too thick
FIRM_HANDICAP = 0.02  # the likelihood barely misses a tail that firm thresholds cut off
ROUGH_LOG_ODDS = 1.8  # the most that a rough PSF can say of the tone curve
AGREEMENT_WEIGHT, PEAKEDNESS_WEIGHT = 2, 0.4
SEARCH_SHARE = 0.7  # of the progress


def _on_level(
    level: PyramidLevel, psf: np.ndarray, schedule: PyramidSchedule, pixels: int
) -> np.ndarray:
    regions, noise = level.regions(max(psf.shape), pixels), max(level.noise, schedule.least_noise)
    for _ in range(schedule.edge_steps + EXTRA_FIRST_STEPS * (psf is NO_BLUR)):
        psf = edge_step.next_psf(regions, psf, noise, level.longest)
        psf = flattened((psf - schedule.floor * psf.max()).clip(0), schedule.flattening)
    if schedule.l0_steps and max(psf.shape) > SHORTEST_REFINED:
        psf = l0_refinement.refined(level, regions, psf, schedule.l0_steps, l0_refinement.COARSE)
        psf = pruned_and_centred(psf)
    return psf


def _from_no_blur(schedule: PyramidSchedule, levels: list[PyramidLevel], size: float) -> np.ndarray:
    first, *others = [x for x in levels if x.scale * size >= schedule.first_size] or levels[-1:]
    psf = _on_level(first, NO_BLUR, schedule, INITIAL_PIXELS)
    for level in others:
        psf = _on_level(level, rescaled(psf, STEP), schedule, INITIAL_PIXELS)
    return psf


def _best_start(level: PyramidLevel, starts: list[np.ndarray]) -> np.ndarray:
    """This early the likelihood favours a spike, so it counts less than that two starts agree."""
    length = int(np.median([max(psf.shape) for psf in starts]))
    scorer = KernelScorer(level, length, INITIAL_PIXELS)

    def cost(psf: np.ndarray) -> float:
        agreement = max(likeness(psf, other) for other in starts if other is not psf)
        peakedness = np.log(np.sum(psf**2) * extent(psf))
        prior = PEAKEDNESS_WEIGHT * peakedness - AGREEMENT_WEIGHT * agreement + scatter(psf)
        return scorer.neg_log_likelihood(psf) + prior

    return starts[np.argmin(threads.parallel_map(cost, starts))]


def _coarse_to_fine(problem: Problem, search: Search) -> np.ndarray:
    levels, size = problem.levels, problem.size
    cheap = sum(level.scale * size < search.deciding_size for level in levels) + 1
    cheap = max(min(cheap, len(levels) - 1 - (len(levels) > 3)), 1)
    follow = partial(_from_no_blur, levels=levels[:cheap], size=size)
    other, psf = threads.parallel_map(follow, search.first)
    if likeness(psf, other) < AGREEMENT:
        starts = [psf, other, *threads.parallel_map(follow, search.reserve)]
        psf = _best_start(levels[cheap - 1], starts)
    problem.settle_curve(levels[cheap - 1], psf, ROUGH_LOG_ODDS)
    for index, level in enumerate(problem.levels[cheap:], cheap):
        problem.progress(SEARCH_SHARE * index / len(levels))
        schedule = search.last if level is problem.finest else search.middle
        psf = _on_level(level, rescaled(psf, STEP), schedule, FINAL_PIXELS)
    problem.settle_curve(problem.finest, psf)
    return psf


def _finished(level: PyramidLevel, psf: np.ndarray, thresholds: L0Thresholds) -> np.ndarray:
    regions = level.regions(max(psf.shape), FINAL_PIXELS)
    # Centring smears the PSF and refining shifts it, so the last centring has little left to do.
    for steps in FINAL_L0_STEPS:
        psf = balanced(l0_refinement.refined(level, regions, psf, steps, thresholds))
    return psf


def _candidates(problem: Problem, rough: np.ndarray) -> list[Candidate]:
    """It as it is, one that keeps its faint tails, and one that is cleaned of specks."""
    gentle, firm = threads.parallel_map(
        lambda thresholds: _finished(problem.finest, rough, thresholds),
        (l0_refinement.GENTLE, l0_refinement.FIRM),
    )
    return [
        Candidate(balanced(rough), "shake", handicap=ROUGH_HANDICAP),
        Candidate(gentle, "shake"),
        Candidate(firm, "shake", handicap=FIRM_HANDICAP),
    ]


def fit(problem: Problem, earlier: Sequence[Candidate]) -> list[Candidate]:
    rough = _coarse_to_fine(problem, LONG_SEARCH if problem.size > VERY_LONG_BLUR else USUAL_SEARCH)
    problem.rough = rough
    return _candidates(problem, rough)


def retry(problem: Problem, earlier: Sequence[Candidate]) -> list[Candidate]:
    """By the more thorough search, for a shake that nothing has explained."""
    if problem.verdict.kind != "shake" or problem.size > VERY_LONG_BLUR:
        return []
    has_sprawled = scatter(problem.rough) > SPRAWLED
    if not problem.defies(earlier, GOOD if has_sprawled else USELESS):
        return []
    problem.forget_curve(CONFINED * problem.size if has_sprawled else np.inf)
    return _candidates(problem, _coarse_to_fine(problem, LONG_SEARCH))
