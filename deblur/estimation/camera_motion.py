"""The fitter of one camera path for the whole frame, from coarse to fine (Hirsch et al. 2011)."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from deblur.analysis.light import Light
from deblur.assessment.local_blur import Roll
from deblur.core import threads
from deblur.estimation import edge_step, l0_refinement, path_update, prior_refinement
from deblur.estimation.kernel_update import EdgeData
from deblur.estimation.patch_grid import FEWEST, PatchGrid
from deblur.estimation.problem import Problem
from deblur.estimation.pyramid import PyramidLevel, pyramid
from deblur.psf.camera_path import CameraPath, perspective_of, rolling
from deblur.psf.geometry import centred, rescaled

FindEdges = Callable[[list[Light], list[np.ndarray]], list[EdgeData]]


@dataclass(frozen=True)
class PathSchedule:
    """The work on one level."""

    edge_rounds: int
    flattening: float
    least_noise: float
    l0_rounds: int = 0
    prior_rounds: int = 0
    forward: bool = False
    faint: float = 0.04  # of the peak: poses with less are dropped


@dataclass(frozen=True)
class PathSearch:
    """From the first level to the last but one."""

    from_guess: bool  # or else from no blur
    coarse: PathSchedule
    fine: tuple[PathSchedule, PathSchedule]


# Too little flattening stays at one pose, and too much grows a false path; no one search suits all.
SEARCHES = (
    PathSearch(
        True,
        PathSchedule(5, 0.85, 0.008),
        (PathSchedule(5, 0.85, 0.008, 2), PathSchedule(3, 0.9, 0.004, 1)),
    ),
    PathSearch(
        False,
        PathSchedule(6, 0.8, 0.008),
        (PathSchedule(5, 0.85, 0.008, 2), PathSchedule(3, 0.9, 0.004, 1)),
    ),
    PathSearch(
        True,
        PathSchedule(8, 0.75, 0.01, faint=0.07),
        (PathSchedule(6, 0.8, 0.008, faint=0.07), PathSchedule(4, 0.85, 0.004, faint=0.07)),
    ),
)
# Around a sharp middle the pull towards no blur is strongest.
FIRM = PathSchedule(8, 0.65, 0.01, faint=0.07)
ROLLED_SEARCHES = (PathSearch(True, FIRM, (FIRM, FIRM)), SEARCHES[0])
SURE_LOG_ERROR = -1.0  # by the critic, after which no other search is tried
FINEST = PathSchedule(2, 0.92, 0.004, forward=True)
LAST = PathSchedule(0, 1, 0, prior_rounds=3, forward=True)
TRIAL, TRIAL_SIZE = PathSchedule(3, 1, 0.006, forward=True), 14
JUDGED_LENGTH = 30  # pixels; the same for every search, so that all are judged on the same patches
PERSPECTIVES = (0.0, 0.25, 0.5, 0.9)
PERSPECTIVE_COST = 0.004  # in doubt a turn is a plain shift
FIRST_SIDE, FIRST_SIZE = 64, 0.3  # pixels of the picture and of the blur, on the first level
ROLLED_SIZE = 3.5  # on a smaller level, a right guess would collapse to no blur
LONGEST_WORKED = 45  # a longer blur is found on a smaller copy, and enlarged


def _improved(
    path: CameraPath, level: PyramidLevel, find_edges: FindEdges, schedule: PathSchedule
) -> CameraPath:
    grid = PatchGrid.on(level.light, path.length)
    data = find_edges(grid.regions, grid.psfs(path))
    return path_update.updated(path, grid.places, data, schedule.forward)


def _on_level(
    problem: Problem, level: PyramidLevel, path: CameraPath, schedule: PathSchedule
) -> CameraPath:
    noise = max(level.noise, schedule.least_noise)

    by_network = partial(edge_step.in_stacks, partial(edge_step.predicted_edges, noise=noise))
    by_l0 = partial(edge_step.in_stacks, partial(l0_refinement.edge_data, noise=level.noise))

    def by_prior(regions: list[Light], psfs: list[np.ndarray]) -> list[EdgeData]:
        pairs = list(zip(regions, psfs, strict=True))
        return threads.parallel_map(lambda x: prior_refinement.edge_data(*x, problem), pairs)

    rounds: list[tuple[FindEdges, float]] = [
        (by_network, schedule.flattening)
    ] * schedule.edge_rounds
    rounds += [(by_l0, 1)] * schedule.l0_rounds + [(by_prior, 1)] * schedule.prior_rounds
    for find_edges, flattening in rounds:
        path = _improved(path, level, find_edges, schedule)
        path = path_update.pruned(path, schedule.faint, flattening)
    return path


def _with_perspective(level: PyramidLevel, path: CameraPath) -> CameraPath:
    """The focal length that makes the picture likeliest."""
    grid = PatchGrid.on(level.light, path.length, FEWEST)
    trials = [replace(path, perspective=x) for x in PERSPECTIVES]
    costs = [
        grid.neg_log_likelihood(grid.psfs(x)) + PERSPECTIVE_COST * x.perspective for x in trials
    ]
    return trials[int(np.argmin(costs))]


def trial_drift(problem: Problem, psf: np.ndarray) -> float:
    """How much roll or forward motion a few rounds find that set out from one PSF."""
    finest, size = problem.finest, max(psf.shape)
    level = next((x for x in problem.levels if x.scale / finest.scale * size >= TRIAL_SIZE), finest)
    psf = rescaled(psf, level.scale / finest.scale) if level is not finest else psf
    path = CameraPath(psf[..., None, None], level.light.values.shape)
    return _on_level(problem, level, path, TRIAL).drift()


def _searched(
    problem: Problem, levels: list[PyramidLevel], search: PathSearch, start: CameraPath
) -> CameraPath:
    path = start if search.from_guess else replace(start, weights=np.ones((1, 1, 1, 1)))
    schedules = [search.coarse] * len(levels) + list(search.fine)
    for level, schedule in zip(levels, schedules[-len(levels) :], strict=True):
        if path.length > LONGEST_WORKED:
            break
        path = _on_level(problem, level, path.rescaled(level.light.values.shape), schedule)
    return path.rescaled(levels[-1].light.values.shape)


def _best_searched(
    problem: Problem, levels: list[PyramidLevel], psf: np.ndarray, roll: Roll | None
) -> CameraPath:
    start = _guess(problem, levels[0], psf, roll)
    grid = PatchGrid.on(levels[-1].light, JUDGED_LENGTH, FEWEST)
    found = []
    for search in ROLLED_SEARCHES if roll else SEARCHES:
        path = _searched(problem, levels, search, start)
        found.append((grid.judgement(grid.psfs(path), problem.restore).log_error, path))
        if found[-1][0] < SURE_LOG_ERROR:
            break
    return min(found, key=lambda pair: pair[0])[1]


def _guess(problem: Problem, level: PyramidLevel, psf: np.ndarray, roll: Roll | None) -> CameraPath:
    frame = level.light.values.shape
    perspective = perspective_of(problem.focal_length) if problem.focal_length else 0.0
    weights = centred(rescaled(psf, level.scale))[..., None]
    if roll:
        weights = rolling(frame, roll.radians, roll.y, roll.x)
    return CameraPath(weights[..., None], frame, perspective)


def fit(problem: Problem, psf: np.ndarray, roll: Roll | None = None) -> CameraPath:
    """From a guess of the roll, or else from the best single PSF."""
    finest = problem.finest
    size, side = problem.size * finest.scale, min(finest.light.values.shape)
    least_scale = max(FIRST_SIDE / side, (ROLLED_SIZE if roll else FIRST_SIZE) / size)
    levels = pyramid(finest.light, finest.noise, least_scale, finest.longest)
    *coarser, last = [x for x in levels if x.scale * size <= LONGEST_WORKED] or levels[:1]
    coarser = coarser or [last]
    path = _best_searched(problem, coarser, psf, roll)
    if path.length > LONGEST_WORKED:
        last = coarser[-1]
    path = _on_level(
        problem, last, path.rescaled(last.light.values.shape), FIRM if roll else FINEST
    )
    if not problem.focal_length:
        path = _with_perspective(last, path)
    return _on_level(problem, last, path, LAST)
