"""Choosing between one PSF, a camera path, and a path that each patch may depart from."""

import numpy as np

from deblur.assessment.local_blur import Roll
from deblur.estimation import camera_motion, families, local_refinement
from deblur.estimation.candidates import Explanation
from deblur.estimation.local_refinement import Lattice
from deblur.estimation.patch_grid import PatchGrid, tidied
from deblur.estimation.problem import Problem
from deblur.estimation.scoring import LEAST_CONFIDENCE, Score
from deblur.psf.camera_path import FORWARD, ROLL, CameraPath
from deblur.psf.field import PSFField
from deblur.psf.geometry import common_shape

SMALLEST_FRAME, LEAST_CORNER_TRAVEL = 128, 2.5  # pixels
MUCH_WORSE = 0.3  # in log error: the path has grown a false branch
PATH_HANDICAP, LOCAL_HANDICAP = 0.005, 0.02  # for their many more unknowns
CRITIC_WEIGHT = 0.05
DRIFT_WEIGHT = 1.0  # noise makes no drift, so it is evidence for a path
MOST_NODE_DRIFT = 3.2  # pixels from patch to patch, beyond which they cannot follow the roll
JUDGED_PATCHES = 4  # along a side of the frame


def _beats(varying: Score, rival: Score, handicap: float) -> bool:
    is_much_worse = varying.judgement.log_error > rival.judgement.log_error + MUCH_WORSE
    return varying.cost + handicap < rival.cost and not is_much_worse


def _is_likelier(local: Score, rival: Score) -> bool:
    """The two are so alike that clipped light misleads the likelihood of both in the same way."""
    by_critic = CRITIC_WEIGHT * (local.judgement.log_error - rival.judgement.log_error)
    return local.neg_log_likelihood + by_critic + LOCAL_HANDICAP < rival.neg_log_likelihood


def _in_words(field: PSFField, path: CameraPath | None) -> Explanation:
    centre = families.extent(field.central)
    if path is None:
        sizes = [families.extent(psf) for row in field.psfs for psf in row]
        least, most = np.quantile(sizes, (0.05, 0.95))
        words = f"camera shake that varies from {least:.0f} to {most:.0f} px"
        return Explanation(field, "shake", words, centre)
    corners = [field.at(y, x) for y in (0, field.frame[0]) for x in (0, field.frame[1])]
    motion = f"{path.roll_degrees():.1f} degrees of roll"
    if path.travel(FORWARD) > path.travel(ROLL) / 2:
        motion += " and forward motion"
    sizes_seen = f"{centre:.0f} px at the centre and {max(map(families.extent, corners)):.0f}"
    return Explanation(
        field, "shake", f"camera shake with {motion}, {sizes_seen} at the corners", centre
    )


def explain(problem: Problem, rival: np.ndarray, roll: Roll | None = None) -> Explanation | None:
    """None unless a blur that varies beats the one PSF `rival` across the frame."""
    level = problem.finest
    frame = level.light.values.shape
    if min(frame) < SMALLEST_FRAME:
        return None
    path = camera_motion.fit(problem, rival, roll).rescaled(frame)
    grid = PatchGrid.on(level.light, path.length, JUDGED_PATCHES)
    lattice = Lattice.on(frame, path.length)
    best = grid.score([rival] * len(grid.places), problem.restore)
    field, starts, turn = None, [rival] * len(lattice.places), None

    if path.corner_travel() >= LEAST_CORNER_TRAVEL:
        by_path = grid.score(grid.psfs(path), problem.restore)
        if _beats(by_path, best, PATH_HANDICAP - DRIFT_WEIGHT * path.drift()):
            best, field, turn = by_path, path.field(problem.frame), path
            starts = [tidied(psf) for psf in path.psfs(lattice.places)]
    drift = turn.corner_travel() / turn.half_diagonal * lattice.step if turn else 0
    if drift < MOST_NODE_DRIFT and max(common_shape(starts)) > 1:
        psfs = local_refinement.refined(level.light, level.noise, lattice, starts)
        local = lattice.field(psfs, frame)
        by_patch = grid.score([tidied(local.at(*x)) for x in grid.places], problem.restore)
        if _is_likelier(by_patch, best):
            best, field = by_patch, lattice.field(psfs, problem.frame)
    if field is None or best.judgement.confidence < LEAST_CONFIDENCE:
        return None
    return _in_words(field, turn) if max(field.shape) <= problem.longest else None
