"""What deblur makes of simulated photographs, for the critic to learn from."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from deblur.analysis.grey import GreyImage
from deblur.analysis.light import Light
from deblur.assessment.verdict import classify
from deblur.core.tone import ToneCurve
from deblur.estimation import chooser, edge_step
from deblur.estimation.problem import Problem
from deblur.methods.tile_restorer import NO_DOUBT, Doubt, restore_region
from deblur.psf.geometry import balanced, centred
from deblur.simulation import blurs, lighting
from deblur.simulation.blurs import BlurKind
from deblur.simulation.camera import Camera, Photograph
from deblur.training import textures
from deblur.training.edge_examples import wrong_psf
from deblur.training.scenes import Scenes

SIDES = {False: 168, True: 256}  # with known PSFs, and for a blind search
MARGIN = 18
KINDS: dict[BlurKind, float] = {"shake": 0.5, "motion": 0.16, "defocus": 0.2, "gaussian": 0.14}
SIZES = {"shake": (6, 48), "motion": (4, 40), "defocus": (3, 28), "gaussian": (4, 18)}
SHARP_SHARE, PARTLY_SHARE, VARYING_SHARE = 0.1, 0.12, 0.15
SHRUNK_SHARE = 0.15  # a long blur is judged on a smaller copy
LARGEST_SHIFT = 10
SETTLING_STEPS = 3


@dataclass(frozen=True)
class Attempt:
    restored: np.ndarray
    residual: np.ndarray
    error: np.ndarray
    is_photograph: bool = False  # a sharp one, and no restoration


@dataclass(frozen=True)
class Case:
    observed: np.ndarray
    error: np.ndarray
    attempts: list[Attempt]
    is_blind: bool


def _aligned_error(picture: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """At the best shift, for a blind result has no fixed origin."""
    inner = (slice(LARGEST_SHIFT, -LARGEST_SHIFT),) * 2
    squares = cv2.matchTemplate(truth, picture[inner], cv2.TM_SQDIFF)
    fine = cv2.resize(squares, None, None, 5, 5, cv2.INTER_CUBIC)
    x, y = (np.array(cv2.minMaxLoc(fine)[2]) - 2) / 5 - LARGEST_SHIFT
    move = np.array([[1, 0, x], [0, 1, y]])
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    moved = cv2.warpAffine(truth, move, truth.shape[::-1], None, flags, cv2.BORDER_REFLECT)
    return min(picture - moved, picture - truth, key=lambda error: float(np.mean(error**2)))


def _photograph(
    scenes: Scenes, rng: np.random.Generator, camera: Camera, psf: np.ndarray, side: int
) -> Photograph:
    """Evenly blurred as a rule; otherwise sharp, blurred in part, or unevenly."""
    scene = scenes.patch(rng, side + 2 * MARGIN).mean(0, keepdims=True)
    if rng.random() < 0.3:  # as `restore` stretches it
        scene = (scene - scene.min()) / (np.ptp(scene) + 0.05)
    if rng.random() < 0.1:
        scene = textures.with_stripes(scene[0], rng)[None]
    elif rng.random() < 0.05:
        scene = textures.grained(rng, scene.shape[1])[None]
    if rng.random() < 0.12:
        scene = lighting.partly_defocused(rng, scene, rng.uniform(1.5, 6))
    choice, other, share = rng.random(), psf, rng.uniform(0.3, 0.7)
    if choice < SHARP_SHARE + PARTLY_SHARE:
        other, share = np.ones((1, 1)), 1 if choice < SHARP_SHARE else share
    elif choice < SHARP_SHARE + PARTLY_SHARE + VARYING_SHARE:
        amount = blurs.log_uniform(rng, 0.05, 0.4)
        other = wrong_psf(rng, psf) if rng.random() < 0.3 else blurs.distorted(rng, psf, amount)
    seed = rng.integers(2**32)
    first, second = (camera.photograph(scene, x, np.random.default_rng(seed)) for x in (psf, other))
    matte = 1 if share == 1 else lighting.in_focus_region(rng, scene.shape[1:], share)
    observed = first.observed + matte * (second.observed - first.observed)
    inner = (0, slice(MARGIN, -MARGIN), slice(MARGIN, -MARGIN))
    return Photograph(*(x[inner].clip(0, 1).astype(np.float32) for x in (observed, first.truth)))


def _blind_psfs(observed: np.ndarray, curve: ToneCurve, size: float) -> list[np.ndarray]:
    grey = GreyImage(observed)
    verdict = classify(grey, 0.0)
    problem = Problem(
        lambda under: Light.of([observed], under),
        restore_region,
        grey.noise,
        replace(verdict, size=min(verdict.size or size, 60)),
        grey.windows,
        curve=curve,
    )
    return [candidate.psf for candidate in chooser.candidates(problem)]


def _settled(light: Light, psf: np.ndarray, noise: float) -> np.ndarray:
    """Where a few steps of the search lead from a wrong PSF, which is harder to see through."""
    for _ in range(SETTLING_STEPS):
        psf = edge_step.next_psf([light], psf, noise, len(light.values) // 3 | 1)
    return balanced(psf)


def case(scenes: Scenes, rng: np.random.Generator, blindly: bool) -> Case:
    kind, curved = blurs.random_kind(rng, KINDS), rng.random() < 0.55
    size, side, zoom = blurs.log_uniform(rng, *SIZES[kind]), SIDES[blindly], 1.0
    if not blindly and rng.random() < SHRUNK_SHARE:
        zoom = rng.uniform(1.2, 2)
        size = SIZES[kind][1] * rng.uniform(0.55, 0.9) * zoom

    def shrunk(plane: np.ndarray) -> np.ndarray:
        return cv2.resize(plane, (side, side), interpolation=cv2.INTER_AREA)

    psf = blurs.random_psf(rng, kind, size)
    noise = blurs.log_normal(rng, 0.007, 0.8, 0.001, 0.05)
    camera = Camera.random(rng, noise, curved, night=rng.random() < 0.05 + 0.17 * curved)
    observed, truth = _photograph(scenes, rng, camera, psf, round(side * zoom))
    truth = shrunk(truth)
    error = _aligned_error(shrunk(observed), truth)
    right, wrong = ToneCurve(camera.exponent), ToneCurve(1.0 if curved else 2.25)

    def attempt(restored: np.ndarray, residual: np.ndarray, is_photograph: bool = False) -> Attempt:
        restored, residual = shrunk(restored.clip(-0.1, 1.1)), shrunk(residual)
        remaining = _aligned_error(restored.clip(0, 1), truth)
        restored, residual, remaining = np.array([restored, residual, remaining], np.float16)
        return Attempt(restored, residual, remaining, is_photograph)

    if blindly:
        trials = [(found, right) for found in _blind_psfs(observed, right, size)]
    else:
        near, far = balanced(blurs.perturbed(rng, psf)), centred(wrong_psf(rng, psf))
        settled = _settled(Light.of([observed], right), far, noise)
        trials = [(trial, right) for trial in (near, far, settled)]
    trials.append((psf, wrong if rng.random() < 0.2 else right))
    doubt = Doubt(focus=1.0) if kind == "defocus" else Doubt(rng.uniform(0.2, 1))
    doubt = doubt if rng.random() < 0.3 else NO_DOUBT
    restorations = [restore_region(Light.of([observed], curve), x, 1, doubt) for x, curve in trials]
    attempts = [attempt(x.scene, x.residual) for x in restorations]
    if rng.random() < 0.1:  # the sharp photograph itself
        attempts.append(attempt(truth, restorations[-1].residual, True))
    if rng.random() < 0.1:  # untouched blur
        attempts.append(attempt(observed, observed - cv2.blur(observed, (3, 3))))
    return Case(shrunk(observed), error, attempts, blindly)
